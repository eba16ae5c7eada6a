// Walks the regions of a job, depth first, and gathers the findings.
//
// Compilers limit the work of one constant evaluation, so the walk can stop at any request and go on in another: all
// that it needs is in `progress`.
#pragma once

#include <coalesce/engine/count/planner.hpp>
#include <coalesce/engine/count/progress.hpp>
#include <coalesce/engine/count/representatives.hpp>
#include <coalesce/engine/count/upper_bound.hpp>
#include <coalesce/engine/witness/region_probes.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

struct explorer {
  // Takes its large state by reference: nvcc tries to constant-evaluate every constructor call that it parses, and
  // would initialize large members for nothing.
  constexpr explorer(const job& task, const question& asked, progress& state, integer fuel, interpreter& concrete,
                     region_evaluator& abstract)
      : task_(task),
        asked_(asked),
        state_(state),
        found_(state.found),
        fuel_(fuel),
        concrete_(concrete),
        abstract_(abstract) {
    concrete_.code = abstract_.code = &task;
    concrete_.changed = ~0U;
    abstract_.origin = &concrete_;
    for (int at = 0; at < task.size; ++at) {
      const node& it = task.nodes[at];
      if (it.varies && class_of(it.op) != op_class::leaf &&
          (class_of(it.op) != op_class::ring || task.nodes[it.a].varies == task.nodes[it.b].varies))
        ++operations_;
    }
    for (int i = 0; i < task.variable_count; ++i)
      if (task.variables[i].role != role::counted) unknowns_ |= 1U << i;
  }

  constexpr void run() {
    // With nothing else unknown, each possible base gets totals of its own, and they are exact if all agree.
    const bool by_base = task_.base >= 0 && unknowns_ == 1U << task_.base && task_.grid_is != grid_kind::any;
    for (const integer bases = by_base ? task_.variables[task_.base].values.count : 1; state_.base < bases;
         ++state_.base) {
      region all = whole_region(task_);
      if (by_base) all.narrow(singles_of(task_.base), state_.base);
      if (!explore(all, 0, 0)) return;
      if (state_.pass == pass::counting) continue;
      found_.totals_open = found_.totals_open || (state_.base > 0 && !(state_.settled == found_.total));
      state_.settled.cover(found_.total);
      found_.total = {};
    }
    if (state_.pass == pass::counting && found_.flaw == flaw::none) return start_again(state_);
    conclude(task_, state_, by_base ? 0 : unknowns_);
  }

 private:
  /// If a plan needs more than `many_visits`, first try an upper bound, provided that it has at most `few_bounds`
  /// cases.
  static constexpr integer many_visits = 512;
  static constexpr integer few_bounds = 40;
  /// Slack for the overhead of regions, so that a job with exactly the maximum number of requests is not refused.
  static constexpr integer spare_requests = 256;

  constexpr bool out_of_fuel() const { return concrete_.work + 4 * abstract_.visits >= fuel_; }
  /// The limit on requests, scaled down if each one takes many loops over the lanes.
  constexpr integer request_limit() const { return asked_.work.requests * 16 / most(16, 12 + operations_); }

  /// Returns false if it paused because the fuel ran out.
  constexpr bool explore(const region& box, int depth, int shears) {
    if (found_.flaw != flaw::none) return true;
    if (depth == state_.depth) {
      if (out_of_fuel()) return false;
      if (state_.phase == phase::fresh) {
        state_.spent += 4;
        ++state_.regions;
        state_.allowed = {most(1, request_limit() + spare_requests - state_.spent),
                          depth < max_depth && shears < max_shears && state_.spent < request_limit() &&
                              state_.regions < asked_.work.regions,
                          (found_.outside.found && found_.may_be_outside) || !asked_.wants_bounds, state_.proved_checks,
                          asked_.wants_figures};
      }
      if (box.overflowed) return give_up();
      planner planning{task_, abstract_, box, state_.allowed};
      planning.make();
      const plan& planned = planning.result;
      if (planned.action != plan_action::split) return planned.action == plan_action::skip || settle(box, planned);
      if ((box.unknown & bit(planned.how.counter)) != 0) state_.open = true;
      state_.forks[state_.depth++] = {planned.how.kind, planned.how.counter, planned.how.first, planned.how.second, 0};
      if (planned.how.kind == split_kind::shear) state_.shears[shears] = planned.how;
    }
    pending_split& at = state_.forks[depth];
    region_split how{at.kind, at.counter, at.first, at.second, 0, {}};
    if (at.kind == split_kind::shear) how = state_.shears[shears++];
    for (; at.part < box.parts(how); ++at.part) {
      region part = box;
      concrete_.work += 2;
      if (part.narrow(how, at.part) && !explore(part, depth + 1, shears)) return false;
    }
    --state_.depth;
    return true;
  }

  constexpr bool settle(const region& box, const plan& planned) {
    if (state_.phase == phase::fresh) begin(box, planned);
    if (state_.phase == phase::visiting && !visit(box, planned)) return false;
    if (state_.phase == phase::bounding && !bound(box, planned)) return false;
    if (state_.phase == phase::probing && !probe(box)) return false;
    enter(phase::fresh);
    return true;
  }

  constexpr void enter(phase next) {
    state_.phase = next;
    state_.position = state_.best_scout = state_.scouted_lanes = 0;
  }

  constexpr void begin(const region& box, const plan& planned) {
    found_.may_pass_32_bits = found_.may_pass_32_bits || planned.may_pass_32_bits;
    found_.sign_matters = found_.sign_matters || planned.sign_matters;
    // If exact totals are impossible anyway, a bound with no excess is as good as many visits.
    const bool hopeless = task_.grid_is == grid_kind::any || (planned.in_full & box.unknown) != 0;
    const bool may_try =
        hopeless && planned.requests > many_visits && abstract_.hazard < 0 && planned.watched.checks == 0;
    enter(planned.action == plan_action::bound || (may_try && has_clean_bound(planned)) ? phase::bounding
                                                                                        : phase::visiting);
  }

  constexpr bool has_clean_bound(const plan& planned) {
    const upper_bound around(task_, abstract_, planned.guard);
    findings trial{};
    for (integer i = 0; i < around.size && around.size <= few_bounds && trial.bound.excess == 0; ++i)
      around.cover(i, trial);
    concrete_.work += 8 * least(around.size, few_bounds);
    return around.size <= few_bounds && trial.has_no_excess() && !around.may_be_misaligned;
  }

  constexpr bool visit(const region& box, const plan& planned) {
    const polynomial address = planned.guard.may == 0 ? polynomial{} : abstract_.forms[task_.address];
    representatives chosen(box, planned, address, task_.rule.shift_period);
    if (((chosen.tried | planned.shifting) & box.unknown) != 0) state_.open = true;
    if (!chosen.counts_exactly()) state_.open = state_.rough = true;
    // Before the first long visit, make a dry run that only counts the visits, to refuse at once if there are too many.
    // The dry run also finds any undecided region before time is spent on visits.
    const bool is_long = task_.has_open_values() ? !asked_.wants_figures && state_.spent + chosen.size > 2 * many_visits
                                                 : chosen.size > many_visits;
    if (state_.pass == pass::first && is_long) state_.pass = pass::counting;
    if (state_.pass == pass::counting) {
      // Otherwise some representatives have zero weight, and counting them could refuse a job that is within the limit.
      if (planned.shifting == 0 && box.limit_count == 0) state_.spent += chosen.size;
      if (task_.has_open_values()) leave_unsettled(box, planned.unsettled, planned.unsettled_on);
      enter(phase::fresh);
      return true;
    }
    request_evaluator watching{task_, concrete_, found_, {}};
    for (const integer first = state_.position; state_.position < chosen.size && found_.flaw == flaw::none;
         ++state_.position) {
      concrete_.work += 2 + chosen.work;
      chosen.work = 0;
      if (state_.position > first && out_of_fuel()) return false;
      const weight stands_for = chosen.choose(state_.position);
      if (stands_for.count == 0) continue;
      ++state_.spent;
      const containment where = box.limit_count == 0 ? containment::inside : chosen.place();
      if (where == containment::outside) continue;
      if (where == containment::unknown) return fall_back(box);
      move_to(concrete_, task_, box, chosen.point);
      const cost it = watching.observe(planned.watched);
      if (concrete_.fault == fault::too_large && unknowns_ != 0) return fall_back(box);
      if (concrete_.fault != fault::none) watching.record_fault();
      if (it.transactions == 0 || !task_.costs) continue;
      if (!it.exact) found_.totals_open = true;
      found_.total.add({stands_for.count, times(stands_for.count, it.transactions), times(stands_for.count, it.ideal)});
      found_.average.add_request(bound_of(it), stands_for.share);
    }
    enter(planned.unsettled == 0 ? phase::fresh : phase::probing);
    leave_unsettled(box, planned.unsettled, planned.unsettled_on);
    return true;
  }

  /// A representative could not be evaluated, so fall back to a bound for the whole region. Replan to restore its
  /// origin.
  constexpr bool fall_back(const region& box) {
    planner again{task_, abstract_, box, state_.allowed};
    again.make();
    enter(phase::bounding);
    return true;
  }

  constexpr bool bound(const region& box, const plan& planned) {
    const upper_bound around(task_, abstract_, planned.guard);
    double share = 1.0 / static_cast<double>(around.size);
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1)
      share *= static_cast<double>(box.count[COALESCE_DETAIL_CTZ(rest)]);
    const bool is_fixed_launch = task_.grid_is != grid_kind::any && (planned.in_full & (box.unknown | on_data)) == 0;
    for (const integer first = state_.position; state_.position < around.size; ++state_.position) {
      if (state_.position > first && out_of_fuel()) return false;
      concrete_.work += 24;
      ++state_.spent;
      const cost_bound it = around.cover(state_.position, found_, state_.ceiling);
      if (it.transactions != 0) found_.average.add_request(it, share);
      if (it.excess != 0 && is_fixed_launch && planned.action == plan_action::bound) found_.flaw = flaw::too_much_work;
    }
    state_.open = state_.rough = true;
    if (around.may_be_misaligned && !task_.is_number(task_.address, 0))
      note(found_.may_be_misaligned, box, planned.in_full, remedy::give_multiple);
    if (abstract_.hazard >= 0 || abstract_.exhausted) note(found_.may_fault, box, abstract_.hazards, remedy::bound_it);
    leave_unsettled(box, planned.watched.checks, planned.unsettled_on | planned.in_full);
    if (bool costlier = false; !found_.bounds_are_reached()) note(costlier, box, planned.in_full, remedy::share_it);
    if (planned.watched.indices != 0) found_.may_pass_32_bits = true;
    if (planned.watched.suspects != 0) found_.sign_matters = true;
    enter(phase::probing);
    return true;
  }

  constexpr bool probe(const region& box) {
    request_evaluator watching{task_, concrete_, found_, {}};
    for (const integer first = state_.position; state_.position < probes_per_region && state_.probes < max_probes;
         ++state_.position) {
      const bool faults_are_known = !found_.may_fault && (found_.misaligned.found || !found_.may_be_misaligned) &&
                                    (found_.outside.found || !(found_.may_be_outside || found_.may_be_torn));
      if (found_.flaw != flaw::none || (faults_are_known && found_.bounds_are_reached())) break;
      if (state_.position > first && out_of_fuel()) return false;
      if (!set_probe(concrete_, task_, box, static_cast<int>(state_.position), state_.best_scout)) continue;
      concrete_.work += 4;
      ++state_.probes;
      watching.observe({~state_.proved_checks, 0, 0});
      if (const int active = COALESCE_DETAIL_POPCOUNT(watching.asked.active);
          state_.position < scouts && active > state_.scouted_lanes) {
        state_.best_scout = static_cast<int>(state_.position);
        state_.scouted_lanes = active;
        if (watching.asked.active == task_.rule.lanes && !found_.may_be_outside) state_.position = scouts - 1;
      }
      if (concrete_.fault != fault::none && concrete_.fault != fault::too_large) watching.record_fault();
    }
    return true;
  }

  /// The fallback for a region whose polynomials overflowed.
  constexpr bool give_up() {
    bound_any_request(task_, found_);
    state_.open = state_.rough = found_.may_fault = found_.may_pass_32_bits = true;
    return true;
  }

  constexpr void leave_unsettled(const region& box, unsigned checks, bit_set on) {
    for (; checks != 0; checks &= checks - 1)
      note(task_.checks[COALESCE_DETAIL_CTZ(checks)].kind == overrun::torn ? found_.may_be_torn : found_.may_be_outside,
           box, on, remedy::bound_it);
  }

  constexpr void note(bool& doubt, const region& box, bit_set on, remedy cure) {
    doubt = true;
    if (found_.in_the_way.remedy == remedy::none) found_.in_the_way = blame(task_, box, on, cure);
  }

  const job& task_;
  const question& asked_;
  progress& state_;
  findings& found_;
  integer fuel_;
  interpreter& concrete_;
  region_evaluator& abstract_;
  integer operations_ = 0;
  variable_set unknowns_ = 0;
};

/// Continues the walk for about `fuel` loops over the lanes.
constexpr void explore_regions(const job& task, const question& asked, progress& state, integer fuel) {
  interpreter concrete{};
  region_evaluator abstract{};
  explorer(task, asked, state, fuel, concrete, abstract).run();
}

}  // namespace coalescing::detail
