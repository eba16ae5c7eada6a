// The engine's first entry: answers a question about a job, within limits of work. The second is enumerate.hpp.
//
// A job goes through each step at most once, in an order that depends on the question, and stops as soon as it has an
// answer. Any step can pause when its fuel (a budget of work) runs out, and resume in a later call.
#pragma once

#include <coalesce/engine/count/explorer.hpp>
#include <coalesce/engine/witness/witness_search.hpp>

namespace coalescing::detail {

enum class engine_step : unsigned char { prove_checks, prove_costs, find_witnesses, count, probe_further };
inline constexpr int engine_steps = 5;

/// The rounds of random probes before a count. The rest come last, if a verdict is still open.
inline constexpr int first_random_rounds = 16;

struct analysis {
  bool done;
  int steps_taken;
  int calls_in_doubt;
  proof proved;
  probing probed;
  progress walk;  // holds the findings
};

constexpr flaw flaw_in(const job& task) {
  return task.passes_a_limit()                                       ? flaw::too_many_operations
         : task.needed_a_grid && task.grid_is == grid_kind::unstated ? flaw::no_grid
                                                                     : flaw::none;
}

/// Counting gives only estimates where run-time values decide which lanes take part, or where groups of lanes share
/// data.
constexpr bool can_be_counted(const job& task) {
  for (int i = 0; i < task.variable_count; ++i)
    if (task.variables[i].role == role::data && task.variables[i].group > 1) return false;
  return (task.nodes[task.guard].variables & ~task.variables_with(role::counted)) == 0;
}

constexpr engine_step step_for(const job& task, const question& asked, int number) {
  using step = engine_step;
  if (number == engine_steps - 1) return step::probe_further;
  constexpr step for_a_verdict[] = {step::prove_checks, step::prove_costs, step::find_witnesses, step::count};
  // A bound is exact once a witness attains it. So when figures are wanted, the witnesses' costs are the limits to
  // prove.
  constexpr step for_totals[] = {step::count, step::prove_checks, step::find_witnesses, step::prove_costs};
  constexpr step for_the_worst[] = {step::prove_checks, step::find_witnesses, step::prove_costs, step::count};
  return (!asked.wants_figures ? for_a_verdict : can_be_counted(task) ? for_totals : for_the_worst)[number];
}

constexpr question question_of_costs(const job& task, question asked, const findings& found) {
  // A shared tile has few distinct requests. Where its cases multiply, as under a skew, counting is quicker.
  constexpr integer most_cases_of_a_tile = 48;
  if (task.rule.scheme == scheme::banks && task.has_few_requests(asked.work.requests))
    asked.work.cases = most_cases_of_a_tile;
  if (asked.wants_figures)
    asked.allowed = {larger(found.most_ways.degree, 1), found.most_excess.excess(), found.costliest.transactions, 0, 0};
  asked.wants_alignment = asked.wants_alignment && !found.misaligned.found;
  return asked;
}

/// If the prover failed only on divisors shorter than a warp, `at_least` on that size is the remedy.
constexpr obstacle short_divisor(const normal_form& form, const proof& proved) {
  const proof::branch& first = proved.path[0];
  if (proved.depth == 0 || first.part == 0 || first.how.edge.last >= first.how.edge.first || first.how.radix != 0)
    return {};
  const symbol& divisor = form.symbols[first.how.symbol];
  for (int i = 0; i < form.task->named_count && divisor.kind == symbol_kind::variable; ++i)
    if (form.task->variable_of(form.task->named[i].value) == divisor.other)
      return {remedy::give_at_least, form.task->named[i].name};
  return {};
}

/// Ends the analysis without counting.
constexpr void conclude_from_proof(const job& task, analysis& state) {
  findings& found = state.walk.found;
  const bool is_torn = !task.costs && task.check_count != 0 && task.checks[0].kind == overrun::torn;
  found.bound = state.proved.bound;
  found.feared = {};
  found.causes = state.proved.causes;
  raise(found.bound, bound_of(found.costliest));
  if (state.probed.has_a_request) raise(found.bound, {1});  // The bound is empty if no cost was asked for.
  found.may_be_misaligned = state.proved.may_be_misaligned;
  (is_torn ? found.may_be_torn : found.may_be_outside) = !state.proved.proved_all_checks(task);
  found.may_pass_32_bits = !state.proved.indices_fit;
  found.sign_matters = !state.proved.signs_do_not_matter;
  found.totals_open = state.walk.open = state.walk.rough = state.done = true;
  found.average = state.probed.typical;
  if (found.average.weight == 0) found.average.add_request(bound_of(found.costliest), 1);
  conclude(task, state.walk, ~0U);
}

constexpr bool leaves_doubts(const findings& found) {
  return found.may_fault || !found.bounds_are_reached() || (found.may_be_outside && !found.outside.found) ||
         (found.may_be_misaligned && !found.misaligned.found);
}

/// Clears the doubts that counting left and the proof settles.
constexpr void remove_doubts(const job& task, const proof& proved, findings& found) {
  if (!proved.is_defined) return;
  found.may_fault = found.may_fault && task.whole_warp;
  if (proved.proved_all_checks(task)) found.may_be_outside = found.may_be_torn = false;
  if (!proved.has_ceiling) return;
  found.may_be_misaligned = found.may_be_misaligned && proved.may_be_misaligned;
  if (proved.bound.transactions == 0) return;  // no cost was asked for
  lower_to(found.bound, proved.bound);
  lower_to(found.feared, proved.bound);
  found.causes &= proved.causes;
}

constexpr void advance_count(const job& task, const question& asked, analysis& state, integer fuel) {
  findings& found = state.walk.found;
  if (state.proved.is_defined) state.walk.proved_checks = state.proved.proved_checks;
  if (state.proved.has_ceiling) state.walk.ceiling = state.proved.bound;
  explore_regions(task, asked, state.walk, fuel);
  if (!state.walk.done) {
    if (asked.wants_figures) return;
    // Once one region is undecided, a proof is impossible. Allow a few more calls to visit a counterexample.
    findings so_far = found;
    remove_doubts(task, state.proved, so_far);
    if (judge(so_far, asked).failure == failure::none || ++state.calls_in_doubt <= asked.work.calls_in_doubt) return;
    bound_any_request(task, found);  // for the regions that were never reached
    state.walk.done = true;
  }
  ++state.steps_taken;
  remove_doubts(task, state.proved, found);
  state.done = asked.wants_figures ? !leaves_doubts(found) : judge(found, asked).failure < failure::unproved_arithmetic;
}

/// Takes the steps that work on the normal form, up to the next count.
constexpr void advance_proof(const job& task, const question& asked, analysis& state, integer fuel) {
  findings& found = state.walk.found;
  proof& proved = state.proved;
  normal_form form{};
  form.build(task, asked.wants_figures && step_for(task, asked, state.steps_taken) == engine_step::prove_checks);
  for (; state.steps_taken < engine_steps; ++state.steps_taken) {
    const engine_step step = step_for(task, asked, state.steps_taken);
    if (step == engine_step::count) break;
    if (step == engine_step::prove_checks) {
      prove_checks(form, asked.wants_figures, proved);
    } else if (step != engine_step::prove_costs) {
      const bool is_last_resort = step == engine_step::probe_further && !asked.wants_figures;
      const int rounds =
          is_last_resort ? asked.work.random_rounds : smaller(asked.work.random_rounds, first_random_rounds);
      if (!find_witnesses(form, asked, proved, state.probed, found, rounds, fuel)) return;
    } else if (task.checks_demands()) {
      proved.bound_holds = proved.is_defined;
    } else if (proved.is_defined && !prove_costs(form, question_of_costs(task, asked, found), proved, fuel)) {
      return;
    }
  }
  if (found.in_the_way.remedy == remedy::none) found.in_the_way = short_divisor(form, proved);
  if (state.walk.done) {
    state.done = true;
    remove_doubts(task, proved, found);
  } else if (proved.bound_holds && settles_checks(task, asked, proved, found) &&
             (found.costliest.found || state.probed.has_a_request || !task.costs)) {
    conclude_from_proof(task, state);
  }
}

/// Continues the analysis for about `fuel` loops over the lanes.
constexpr void advance(const job& task, const question& asked, analysis& state, integer fuel) {
  findings& found = state.walk.found;
  found.flaw = flaw_in(task);
  if (found.flaw == flaw::none) {
    const bool counts = step_for(task, asked, state.steps_taken) == engine_step::count;
    counts ? advance_count(task, asked, state, fuel) : advance_proof(task, asked, state, fuel);
  }
  if (task.checks_demands() && !found.outside.found)
    found.overrun.kind =
        task.checks[least(COALESCE_DETAIL_CTZ(~state.proved.proved_checks), task.check_count - 1)].kind;
  // One counterexample answers the question, so stop. Nothing is then known about the requests that were not visited.
  if (!state.done && !asked.wants_figures && is_refutation(judge(found, asked).failure))
    found.may_fault = state.done = true;
  state.done = state.done || found.flaw != flaw::none;
}

/// Runs the whole analysis without pausing, for use at run time.
constexpr findings analyze_job(const job& task, const question& asked, integer fuel_for_a_call = 1600) {
  analysis state{};
  while (!state.done) advance(task, asked, state, fuel_for_a_call);
  return state.walk.found;
}

}  // namespace coalescing::detail
