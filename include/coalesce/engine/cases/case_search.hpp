// Branch and bound over the cases of a job. It answers most questions about open sizes without visiting their requests.
//
// The bounds checks are proved once, for all cases, as inequalities. The cost of a case is bounded; if that is too
// high, the case is split. Real requests are tried along the way, and the first that breaks the limits ends the search.
// Like the explorer it can stop between any two cases and go on later.
#pragma once

#include <coalesce/engine/cases/case_bound.hpp>
#include <coalesce/engine/cases/case_split.hpp>
#include <coalesce/engine/cases/launch_probes.hpp>
#include <coalesce/engine/search/evaluate_request.hpp>

namespace coalescing::detail {

struct case_progress {
  static constexpr int max_depth = 10;
  struct fork {
    case_split how;
    integer part;
  };
  enum class phase : unsigned char { fresh, bounding, probing, done };

  phase now;
  bool is_defined;   // no arithmetic can fault
  bool bound_holds;  // `bound` and `causes` cover every request
  bool has_ceiling;  // `bound` covers every request, though it may be above the limits
  bool may_be_misaligned;
  unsigned proved_checks;  // a bit for each of the job's checks
  bool indices_fit, signs_do_not_matter;
  cost_bound bound;
  unsigned causes;
  averages typical;  // of the requests that were tried away from any edge
  int sizes_probed;
  integer cases;
  int depth;
  fork forks[max_depth];

  constexpr bool proved_all_checks(const job& task) const { return proved_checks == first_lanes(task.check_count); }

  /// Whether nothing that was asked is still open. A proof also needs one real request, since an access that no lane
  /// ever makes is a mistake.
  constexpr bool answers(const job& task, const question& asked, const findings& found) const {
    const bool knows_bounds = proved_all_checks(task) || (task.costs && (!asked.wants_bounds || found.outside.found));
    return bound_holds && knows_bounds && (found.costliest.found || !task.costs);
  }
};

class case_search {
 public:
  constexpr case_search(const job& task, const question& asked, case_progress& state, findings& found, integer fuel,
                        normal_form& form, case_forms& cases, interpreter& concrete)
      : task_(task),
        asked_(asked),
        state_(state),
        found_(found),
        fuel_(fuel),
        form_(form),
        cases_(cases),
        concrete_(concrete) {}

  constexpr void run() {
    form_.watches_signs = asked_.wants_figures && state_.now == case_progress::phase::fresh;
    form_.build(task_);
    cases_.of = &form_;
    cases_.warp_size = task_.warp_size;
    concrete_.code = &task_;
    concrete_.changed = ~0U;
    for (domain& it : cases_.domains) it = whole_domain;
    if (state_.now == case_progress::phase::fresh) prove_checks();
    fuel_ += work();
    if (state_.now == case_progress::phase::bounding) {
      const outcome result = bound_case(0);
      if (result == outcome::paused) return;
      state_.has_ceiling = state_.bound_holds = result == outcome::holds;
      state_.now = case_progress::phase::probing;
      if (!state_.bound_holds && asked_.wants_figures) find_ceiling();
    }
    while (state_.now == case_progress::phase::probing && !is_answered() && state_.sizes_probed < probed_size_count) {
      if (work() >= fuel_) return;
      probe_next_size();
    }
    state_.now = case_progress::phase::done;
  }

 private:
  enum class outcome { holds, fails, paused };

  /// So many sizes are tried before any case is split. Most mistakes show at one of them.
  static constexpr int sizes_before_splitting = 2;

  constexpr integer work() const { return concrete_.work + cases_.work + 4 * form_.steps_taken; }

  constexpr void prove_checks() {
    for (int i = 0; i < task_.check_count && form_.is_usable(); ++i) {
      if (form_.proves_condition(task_.checks[i].holds)) state_.proved_checks |= 1U << i;
      // A demand that neither intervals nor the algebra prove is most likely false, and a probe shows that sooner.
      if (!task_.checks_demands() || (state_.proved_checks >> i & 1) != 0) continue;
      found_.overrun.kind = task_.checks[i].kind;
      break;
    }
    if (task_.checks_demands()) {
      state_.bound_holds = state_.is_defined = form_.is_usable();
      state_.now = case_progress::phase::probing;
      return;
    }
    if (asked_.wants_figures) {
      state_.indices_fit = true;
      for (int i = 0; i < task_.index_count; ++i)
        state_.indices_fit = state_.indices_fit && form_.proves_within(task_.indices[i], int_values);
      state_.signs_do_not_matter = !form_.sign_may_matter;
    }
    const interval addresses = form_.range(form_.address);
    const bool may_be_too_large = !is_finite(addresses.low) || !is_finite(addresses.high);
    state_.is_defined = form_.is_usable() && (!may_be_too_large || task_.has_open_values() || task_.turns != 0);
    state_.now = state_.is_defined ? case_progress::phase::bounding : case_progress::phase::done;
  }

  constexpr bool is_refuted() const { return !asked_.wants_figures && is_refutation(judge(found_, asked_).failure); }

  constexpr bool is_answered() const {
    if (found_.flaw != flaw::none || is_refuted() || (found_.costliest.found && !may_refute())) return true;
    return state_.answers(task_, asked_, found_);
  }

  /// Without run-time values the explorer finds the worst request, which makes a better error than the first one.
  constexpr bool may_refute() const { return task_.has_open_values(); }

  constexpr bool wants_costs() const {
    return task_.costs && (asked_.wants_figures || asked_.allowed.limit_anything());
  }

  /// For figures, the limits are the worst that has been seen: if no case can pass them, they are exact.
  constexpr cost_limits limits() const {
    if (!asked_.wants_figures || state_.now == case_progress::phase::probing) return asked_.allowed;
    return {larger(found_.most_ways.degree, 1), found_.most_excess.excess(), found_.costliest.transactions, 0, 0};
  }

  constexpr outcome bound_case(int depth) {
    if (depth == state_.depth) {
      if (work() >= fuel_) return outcome::paused;
      if (asked_.wants_figures) probe_first_sizes();
      case_split how{};
      bool holds = try_case(how);
      if (!holds && depth == 0) probe_first_sizes();
      if (!holds && !how && may_refute()) holds = probe_this_case() && try_case(how);
      if (holds) return outcome::holds;
      if (!how || is_refuted() || depth == case_progress::max_depth || state_.cases >= asked_.work.cases)
        return outcome::fails;
      state_.forks[state_.depth++] = {how, 0};
    }
    case_progress::fork& at = state_.forks[depth];
    const domain whole = cases_.domains[at.how.symbol];
    outcome result = outcome::holds;
    while (result == outcome::holds && at.part < at.how.parts()) {
      const domain part = at.how.part_of(whole, at.part);
      cases_.restrict(at.how.symbol, part);
      result =
          is_empty(congruent_part(part.values, part.modulus, part.residue)) ? outcome::holds : bound_case(depth + 1);
      if (result == outcome::holds) ++at.part;
    }
    cases_.restrict(at.how.symbol, whole);
    if (result == outcome::holds) --state_.depth;
    return result;
  }

  /// True if the present case keeps to the limits. Otherwise `how` says how to split it, if there is a way.
  constexpr bool try_case(case_split& how) {
    cases_.is_empty_case = false;
    guard_masks guard{task_.rule.lanes, 0, 0, {}};
    unsigned open_conjuncts = 0;
    for (int i = 0; i < form_.conjunct_count && guard.may != 0; ++i) {
      const lane_form value = cases_.form_of_condition(form_.guard[i].value);
      if (cases_.too_large || cases_.is_empty_case) return !cases_.too_large;
      cases_.work += 4;
      if (guard.add(value, form_.guard[i].is_equation)) open_conjuncts |= 1U << i;
    }
    if (guard.may == 0) return true;
    const lane_form address = cases_.form_of(form_.address);
    const bit_set strides = cases_.strides;
    if (cases_.too_large || cases_.is_empty_case) return !cases_.too_large;
    ++state_.cases;
    if (task_.whole_warp && (guard.may != task_.rule.lanes || open_conjuncts != 0)) return false;

    const cost_limits allowed = limits();
    case_bound bounded{task_, allowed, address, guard, cases_.work};
    const bool is_aligned = bounded.is_aligned() || !asked_.wants_alignment || found_.misaligned.found;
    if (is_aligned && (!wants_costs() || bounded.keeps_to_limits())) {
      state_.may_be_misaligned = state_.may_be_misaligned || !bounded.is_aligned();
      raise(state_.bound, bounded.bound);
      state_.causes |= bounded.causes;
      return true;
    }
    if (is_ruled_out()) return true;
    how = case_splitter{form_, cases_, address, strides, open_conjuncts, is_aligned}.choose();
    return false;
  }

  /// A row that is shorter than its peeled head has no vector left to read. Lane forms cannot see that; the algebra
  /// can.
  constexpr bool is_ruled_out() {
    if (state_.depth == 0) return false;
    const int last = state_.forks[state_.depth - 1].how.symbol;
    const interval tested = cases_.domains[last].values;
    return form_.symbols[last].kind == symbol_kind::choice && form_.symbols[last].lanes == 0 &&
           (tested.low >= 0 || tested.high < 0) && form_.rules_out(last, tested.low >= 0);
  }

  /// The worst request was not found, but the bound of the whole job still holds.
  constexpr void find_ceiling() {
    case_split unused{};
    state_.bound = {};
    state_.causes = 0;
    state_.has_ceiling = try_case(unused);
  }

  constexpr void probe_first_sizes() {
    while (state_.sizes_probed < (asked_.wants_figures ? 2 : 1) * sizes_before_splitting && !is_refuted() &&
           may_refute())
      probe_next_size();
  }

  constexpr void probe_next_size() {
    const int number = state_.sizes_probed++;
    if (!task_.checks_demands()) return probe_at(probed_sizes[number], number == 0, 3);
    const integer size = sizes_for_demands[number];
    if (size >= 0) return probe_at(size, false, 2);
    for (bit_set rest = launch_probe{form_, cases_.domains, cases_.work}.sizes(); rest != 0 && !is_refuted();
         rest &= rest - 1)
      probe_at(-size, false, 1, ~(rest & (0 - rest)));
  }

  /// Tries the sizes of a case that cannot be split. True if that raised the limits.
  constexpr bool probe_this_case() {
    const cost_limits before = limits();
    for (integer size = 1000; size < 1040 && !is_refuted(); size += 5) probe_at(size, false, 1);
    const cost_limits after = limits();
    return after.transactions + after.excess + after.degree > before.transactions + before.excess + before.degree;
  }

  /// The first request, some in the interior, and those at each edge and in the corner. Each comes in some
  /// variants, with the warps and loops a step further on.
  constexpr void probe_at(integer size, bool with_all_data, integer variants, bit_set small = 0) {
    polynomial bounds[4] = {};
    int bound_count = 0;
    for (int i = 0; i < task_.check_count && bound_count < 4; ++i)
      if ((state_.proved_checks >> i & 1) == 0 && task_.checks[i].kind != overrun::wide_step)
        bounds[bound_count++] = form_.conjunct_of(task_.checks[i].holds, true).value;
    // The bounds may have added symbols, so no probe starts before this.
    const launch_probe fresh{form_, cases_.domains, cases_.work};
    launch_probe starts[] = {fresh, fresh, fresh, fresh};
    for (integer ahead = 0; ahead <= variants; ++ahead) {
      starts[ahead].start(size, ahead, small);
      try_request(starts[ahead], with_all_data && ahead < 2 && task_.has_data() ? data_patterns : 1, true);
      if (is_answered() && !is_refuted()) return;
    }
    const bit_set counters = fresh.counters();
    bit_set long_counters = 0;
    for (bit_set rest = counters; rest != 0; rest &= rest - 1)
      if (form_.symbols[__builtin_ctzll(rest)].rank == elimination_rank::long_counter)
        long_counters |= rest & (0 - rest);
    for (bit_set rest = long_counters;; rest &= rest - 1) {
      for (integer ahead = 0; ahead < (rest == 0 ? 1 : variants) && !is_refuted(); ++ahead) {
        launch_probe probe = starts[ahead];
        probe.move_to_the_edge(rest == 0 ? counters : rest & (0 - rest), bounds, bound_count);
        try_request(probe, 1, false);
        if (task_.checks_demands() && task_.has_data()) try_request(probe, 1, false, all_at_the_top);
      }
      if (rest == 0) break;
    }
  }

  constexpr void try_request(const launch_probe& probe, int patterns, bool is_typical, int first_pattern = 0) {
    request_evaluator evaluator{task_, concrete_, found_, {}};
    const watch_list watched{~state_.proved_checks, 0, 0};
    for (int pattern = first_pattern; pattern < first_pattern + patterns && found_.flaw == flaw::none; ++pattern) {
      concrete_.work += 8;
      probe.set(concrete_, pattern);
      const cost it = evaluator.observe(watched);
      if (is_typical && it.transactions != 0 && task_.costs) state_.typical.add_request(bound_of(it), 1);
      if (concrete_.fault != fault::none && concrete_.fault != fault::too_large) evaluator.record_fault();
    }
  }

  const job& task_;
  const question& asked_;
  case_progress& state_;
  findings& found_;
  integer fuel_;
  normal_form& form_;
  case_forms& cases_;
  interpreter& concrete_;
};

/// Goes on for about `fuel` loops over the lanes.
constexpr void search_cases(const job& task, const question& asked, case_progress& state, findings& found,
                            integer fuel) {
  normal_form form{};
  case_forms cases{};
  interpreter concrete{};
  case_search(task, asked, state, found, fuel, form, cases, concrete).run();
}

}  // namespace coalescing::detail
