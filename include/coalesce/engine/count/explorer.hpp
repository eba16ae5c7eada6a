// Walks the regions of a job, depth first, and gathers the findings.
//
// Compilers limit the work of one constant evaluation, so the walk can stop at any request and go on in another: all
// that it needs is in `progress`.
#pragma once

#include <coalesce/engine/count/planner.hpp>
#include <coalesce/engine/count/progress.hpp>
#include <coalesce/engine/count/representatives.hpp>
#include <coalesce/engine/count/upper_bound.hpp>

namespace coalescing::detail {

struct explorer {
  const job& task;
  const question& asked;
  progress& state;
  integer fuel;
  interpreter& concrete;
  region_evaluator& abstract;
  findings& found = state.found;
  variable_set unknowns = 0;
  integer request_limit = 0;

  constexpr void run() {
    unknowns = task.variables_with(role::unknown) | task.variables_with(role::data);
    request_limit = scaled_limit();
    // With nothing else unknown, each possible base gets totals of its own, and they are exact if all agree.
    const bool by_base = task.base >= 0 && unknowns == 1U << task.base && task.grid_is != grid_kind::any;
    for (const integer bases = by_base ? task.variables[task.base].values.count : 1; state.base < bases; ++state.base) {
      region all = whole_region(task);
      if (by_base) all.narrow(singles_of(task.base), state.base);
      if (!explore(all, 0, 0)) return;
      if (state.pass == pass::counting) continue;
      found.totals_open = found.totals_open || (state.base > 0 && !(state.settled == found.total));
      state.settled.cover(found.total);
      found.total = {};
    }
    if (state.pass == pass::counting && found.flaw == flaw::none) return start_again(state);
    conclude(task, state, by_base ? 0 : unknowns);
  }

 private:
  /// A region with more visits than this is preceded by a dry run.
  static constexpr integer many_visits = 512;
  /// Slack for the overhead of regions, so that a job with exactly the maximum number of requests is not refused.
  static constexpr integer spare_requests = 256;

  constexpr bool out_of_fuel() const { return concrete.work + 4 * abstract.visits >= fuel; }

  /// The limit on requests, scaled down if each one takes many loops over the lanes.
  constexpr integer scaled_limit() const {
    integer loops = 0;
    for (int at = 0; at < task.size; ++at) {
      const node& it = task.nodes[at];
      const op_class is = it.varies ? class_of(it.op) : op_class::leaf;
      if (is == op_class::ring ? task.nodes[it.a].varies == task.nodes[it.b].varies : is != op_class::leaf) ++loops;
    }
    return asked.work.requests * 16 / most(16, 12 + loops);
  }

  constexpr planner plan_for(const region& box) const {
    planner planned{{{}, task, abstract, box}, state.allowed};
    planned.make();
    return planned;
  }

  /// Returns false if it paused because the fuel ran out.
  constexpr bool explore(const region& box, int depth, int shears) {
    if (found.flaw != flaw::none) return true;
    if (depth == state.depth) {
      if (out_of_fuel()) return false;
      if (state.phase == phase::fresh) {
        state.spent += 4;
        ++state.regions;
        state.allowed = {most(1, request_limit + spare_requests - state.spent),
                         depth < max_depth && shears < max_shears && state.spent < request_limit &&
                             state.regions < asked.work.regions,
                         (found.outside.found && found.may_be_outside) || !asked.wants_bounds, state.proved_checks,
                         asked.wants_figures};
      }
      if (box.overflowed) return give_up();
      const planner planned = plan_for(box);
      if (planned.action != plan_action::split) return planned.action == plan_action::skip || settle(box, planned);
      if (has_bit(box.unknown, planned.how.counter)) state.open = true;
      state.forks[state.depth++] = {planned.how.kind, planned.how.counter, planned.how.first, planned.how.second, 0};
      if (planned.how.kind == split_kind::shear) state.shears[shears] = planned.how;
    }
    pending_split& at = state.forks[depth];
    region_split how{at.kind, at.counter, at.first, at.second, 0, {}};
    if (at.kind == split_kind::shear) how = state.shears[shears++];
    for (; at.part < box.parts(how); ++at.part) {
      region part = box;
      concrete.work += 2;
      if (part.narrow(how, at.part) && !explore(part, depth + 1, shears)) return false;
    }
    --state.depth;
    return true;
  }

  constexpr bool settle(const region& box, const plan& planned) {
    found.may_pass_32_bits |= planned.may_pass_32_bits;
    found.sign_matters |= planned.sign_matters;
    if (state.phase == phase::fresh) enter(planned.action == plan_action::bound ? phase::bounding : phase::visiting);
    if (state.phase == phase::visiting && !visit(box, planned)) return false;
    if (state.phase == phase::bounding && !bound(box, planned)) return false;

    enter(phase::fresh);
    return true;
  }

  constexpr void enter(phase next) {
    state.phase = next;
    state.position = 0;
  }

  constexpr bool visit(const region& box, const plan& planned) {
    representatives chosen{box, planned};
    chosen.list(abstract.forms[task.address], task.rule.shift_period);
    if (((chosen.tried | planned.shifting) & box.unknown) != 0) state.open = true;
    if (!chosen.counts_exactly()) state.open = state.rough = true;
    // Before the first long visit, make a dry run that only counts the visits, to refuse at once if there are too many.
    // It also finds any undecided region before time is spent on visits.
    const bool is_long = task.has_open_values() ? !asked.wants_figures && state.spent + chosen.size > 2 * many_visits
                                                : chosen.size > many_visits;
    if (state.pass == pass::first && is_long) state.pass = pass::counting;
    leave_unsettled(box, planned.unsettled, planned.unsettled_on);
    if (state.pass == pass::counting) {
      // Under a limit some representatives have no weight, and counting them could refuse a job that is small enough.
      if (box.limit_count == 0) state.spent += chosen.size;
      return true;
    }
    request_evaluator watching{task, concrete, found, {}};
    for (const integer first = state.position; state.position < chosen.size && found.flaw == flaw::none;
         ++state.position) {
      concrete.work += 2 + chosen.work;
      chosen.work = 0;
      if (state.position > first && out_of_fuel()) return false;
      const weight stands_for = chosen.choose(state.position);
      if (stands_for.count == 0) continue;
      ++state.spent;
      const containment where = box.limit_count == 0 ? containment::inside : chosen.place();
      if (where == containment::outside) continue;
      if (where == containment::unknown) return fall_back(box);
      for (int i = 0; i < box.variable_count; ++i) concrete.set(i, box.variables[i].at(chosen.point));
      const cost it = watching.observe(planned.watched);
      if (concrete.fault == fault::too_large && unknowns != 0) return fall_back(box);
      if (concrete.fault != fault::none) watching.record_fault();
      if (it.transactions == 0 || !task.costs) continue;
      if (!it.exact) found.totals_open = true;
      found.total.add({stands_for.count, times(stands_for.count, it.transactions), times(stands_for.count, it.ideal)});
      found.average.add_request(bound_of(it), stands_for.share);
    }
    return true;
  }

  /// A representative could not be evaluated, so fall back to a bound for the whole region. Replan to restore its
  /// origin.
  constexpr bool fall_back(const region& box) {
    plan_for(box);
    enter(phase::bounding);
    return true;
  }

  constexpr bool bound(const region& box, const plan& planned) {
    upper_bound around{task};
    around.take_region(abstract, planned.guard);
    double share = 1.0 / static_cast<double>(around.size());
    for (const int k : each_bit{box.used}) share *= static_cast<double>(box.count[k]);
    const bool is_fixed_launch = task.grid_is != grid_kind::any && (planned.in_full & (box.unknown | on_data)) == 0;
    for (const integer first = state.position; state.position < around.size(); ++state.position) {
      if (state.position > first && out_of_fuel()) return false;
      concrete.work += 24;
      ++state.spent;
      const cost_bound it = around.cover(state.position, found, state.ceiling);
      if (it.transactions != 0) found.average.add_request(it, share);
      if (it.excess != 0 && is_fixed_launch && planned.action == plan_action::bound) found.flaw = flaw::too_much_work;
    }
    state.open = state.rough = true;
    if (around.may_be_misaligned && !task.is_number(task.address, 0))
      note(found.may_be_misaligned, box, planned.in_full, remedy::give_multiple);
    if (abstract.may_fault || abstract.exhausted) note(found.may_fault, box, abstract.hazards, remedy::bound_it);
    leave_unsettled(box, planned.watched.checks, planned.unsettled_on | planned.in_full);
    if (bool costlier = false; !found.bounds_are_reached()) note(costlier, box, planned.in_full, remedy::share_it);
    if (planned.watched.indices != 0) found.may_pass_32_bits = true;
    if (planned.watched.suspects != 0) found.sign_matters = true;

    return true;
  }

  /// The fallback for a region whose polynomials overflowed.
  constexpr bool give_up() {
    bound_any_request(task, found);
    state.open = state.rough = found.may_fault = found.may_pass_32_bits = true;
    return true;
  }

  constexpr void leave_unsettled(const region& box, unsigned checks, bit_set on) {
    for (const int i : each_bit{checks})
      note(task.checks[i].kind == overrun::torn ? found.may_be_torn : found.may_be_outside, box, on, remedy::bound_it);
  }

  constexpr void note(bool& doubt, const region& box, bit_set on, remedy cure) {
    doubt = true;
    if (found.in_the_way.remedy == remedy::none) found.in_the_way = blame(task, box, on, cure);
  }
};

/// Continues the walk for about `fuel` loops over the lanes.
constexpr void explore_regions(const job& task, const question& asked, progress& state, integer fuel) {
  interpreter concrete{};
  region_evaluator abstract{};
  concrete.code = abstract.code = &task;
  concrete.changed = ~0U;
  abstract.origin = &concrete;
  explorer{task, asked, state, fuel, concrete, abstract}.run();
}

}  // namespace coalescing::detail
