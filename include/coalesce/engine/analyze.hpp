// The engine's first entry: answers a question about a job, within limits of work. The second is enumerate.hpp.
//
// There are two methods. The search of cases works on the whole job at once, and is quick where sizes are open; it
// gives no totals. The explorer visits the requests that stand for all others, and gives exact totals and means; it is
// quick where few requests differ. A verdict starts with the first, and figures with the second. Each falls back on the
// other, and either can stop after so much work and go on later.
#pragma once

#include <coalesce/engine/cases/case_search.hpp>
#include <coalesce/engine/search/explorer.hpp>

namespace coalescing::detail {

struct analysis {
  bool done;
  int explorer_turns;
  int turns_in_doubt;
  case_progress cases;
  progress walk;

  constexpr const findings& found() const { return walk.found; }
};

constexpr flaw flaw_in(const job& task) {
  return task.passes_a_limit()                                       ? flaw::too_many_operations
         : task.needed_a_grid && task.grid_is == grid_kind::unstated ? flaw::no_grid
                                                                     : flaw::none;
}

/// The explorer's figures are the better ones, so it has so many turns before the search of cases is asked for any.
inline constexpr int head_start = 2;

/// Data that a few lanes share is beyond the explorer, which takes each lane on its own.
constexpr bool has_grouped_data(const job& task) {
  for (int i = 0; i < task.variable_count; ++i)
    if (task.variables[i].role == role::data && task.variables[i].group > 1) return true;
  return false;
}

/// Where run-time values decide which lanes take part, the totals are only bounds and the means only estimates.
constexpr bool has_rough_figures(const job& task) {
  return (task.nodes[task.guard].variables & ~task.variables_with(role::counted)) != 0;
}

/// A shared tile has few requests that differ. So where its cases multiply, as under a skew, the explorer gets its head
/// start after all.
constexpr bool is_quicker_to_visit(const job& task, const analysis& state) {
  constexpr integer many_cases = 48;
  return task.rule.scheme == scheme::banks && state.cases.cases > many_cases && state.explorer_turns < head_start &&
         !state.walk.done;
}

constexpr bool is_turn_of_cases(const job& task, const question& asked, const analysis& state) {
  if (state.cases.now == case_progress::phase::done || is_quicker_to_visit(task, state)) return false;
  if (!asked.wants_figures || has_grouped_data(task) || state.walk.done) return true;
  return state.explorer_turns >= head_start && has_rough_figures(task);
}

/// Ends the analysis with what the search of cases has shown.
constexpr void conclude_from_cases(const job& task, analysis& state) {
  findings& found = state.walk.found;
  const bool is_torn = !task.costs && task.check_count != 0 && task.checks[0].kind == overrun::torn;
  found.bound = {};
  found.feared = {};
  found.causes = state.cases.causes;
  found.raise_bound(state.cases.bound, 0);
  found.raise_bound(bound_of(found.costliest), 0);
  found.may_be_misaligned = state.cases.may_be_misaligned;
  (is_torn ? found.may_be_torn : found.may_be_outside) = !state.cases.proved_all_checks(task);
  found.may_fault = false;
  found.may_pass_32_bits = !state.cases.indices_fit;
  found.sign_matters = !state.cases.signs_do_not_matter;
  found.totals_open = state.walk.open = state.walk.rough = true;
  found.average = state.cases.typical;
  if (found.average.weight == 0) found.average.add_request(bound_of(found.costliest), 1);
  conclude(task, state.walk, ~0U);
}

constexpr bool leaves_doubts(const findings& found) {
  return found.flaw == flaw::none &&
         (found.may_fault || !found.bounds_are_reached() || (found.may_be_outside && !found.outside.found) ||
          (found.may_be_misaligned && !found.misaligned.found));
}

/// Takes from the explorer's findings the doubts that the search of cases has settled.
constexpr void remove_doubts(const job& task, const case_progress& cases, findings& found) {
  if (!cases.is_defined) return;
  found.may_fault = found.may_fault && task.whole_warp;
  if (cases.proved_all_checks(task)) found.may_be_outside = found.may_be_torn = false;
  if (!cases.has_ceiling) return;
  found.may_be_misaligned = found.may_be_misaligned && cases.may_be_misaligned;
  if (cases.bound.transactions == 0) return;  // no cost was asked for
  lower_to(found.bound, cases.bound);
  found.feared = {};
  found.causes &= cases.causes;
}

/// Once one region is in doubt, no proof can follow. The search for a counterexample then gets so many more turns.
inline constexpr int most_turns_in_doubt = 6;

constexpr bool is_past_proving(const job& task, const question& asked, const analysis& state) {
  findings so_far = state.found();
  remove_doubts(task, state.cases, so_far);
  return judge(so_far, asked).failure != failure::none;
}

/// Goes on for about `fuel` loops over the lanes.
constexpr void advance(const job& task, const question& asked, analysis& state, integer fuel) {
  findings& found = state.walk.found;
  if (found.flaw == flaw::none) found.flaw = flaw_in(task);
  if (found.flaw != flaw::none) {
    state.done = true;
    return;
  }
  if (is_turn_of_cases(task, asked, state)) {
    search_cases(task, asked, state.cases, found, fuel);
    if (state.cases.now == case_progress::phase::done && !state.walk.done && state.cases.answers(task, asked, found))
      conclude_from_cases(task, state);
  } else {
    if (state.explorer_turns++ == 0 && state.cases.is_defined) {
      state.walk.proved_checks = state.cases.proved_checks;
      if (state.cases.has_ceiling) state.walk.ceiling = state.cases.bound;
    }
    explore_regions(task, asked, state.walk, fuel);
  }
  const bool has_cases = state.cases.now == case_progress::phase::done;
  if (state.walk.done && has_cases) remove_doubts(task, state.cases, found);
  state.done = state.walk.done && (has_cases || !leaves_doubts(found));
  if (state.done || asked.wants_figures) return;
  if (is_refutation(judge(found, asked).failure)) {
    // One counterexample is the whole answer. Nothing is known of the requests that were never reached.
    found.may_fault = state.done = true;
  } else if (has_cases && is_past_proving(task, asked, state) && ++state.turns_in_doubt > most_turns_in_doubt) {
    bound_any_request(task, found);  // for the regions that were never reached
    remove_doubts(task, state.cases, found);
    state.done = true;
  }
}

/// The whole analysis at once, for a program that runs.
constexpr findings analyze_job(const job& task, const question& asked, integer fuel_for_a_turn = 1600) {
  analysis state{};
  while (!state.done) advance(task, asked, state, fuel_for_a_turn);
  return state.found();
}

}  // namespace coalescing::detail
