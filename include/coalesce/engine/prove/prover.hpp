// Proves a job's checks as inequalities, and bounds its cost by branch and bound. No request is evaluated.
//
// A case is a set of requests. If its cost bound is above the limits, it is split, and each part is bounded in turn.
// The search can pause between any two cases: `proof` holds all of its state.
#pragma once

#include <coalesce/engine/prove/case_bound.hpp>
#include <coalesce/engine/prove/case_split.hpp>
#include <coalesce/engine/prove/run_bound.hpp>

namespace coalescing::detail {

struct proof {
  static constexpr int max_depth = 10;
  struct branch {
    case_split how;
    integer part;
  };

  bool is_defined;         // no arithmetic can fault
  unsigned proved_checks;  // a bit for each of the job's checks
  bool indices_fit, signs_do_not_matter;

  bool bound_holds;  // `bound` and `causes` cover every request, and are within the limits
  bool has_ceiling;  // `bound` covers every request, though it may be above the limits
  bool may_be_misaligned;
  cost_bound bound;
  unsigned causes;
  integer cases;
  int depth;
  branch path[max_depth];  // to the current case; after a failure, to the case that failed

  constexpr bool proved_all_checks(const job& task) const { return proved_checks == first_lanes(task.check_count); }
};

constexpr void prove_checks(normal_form& form, bool wants_figures, proof& result) {
  const job& task = *form.task;
  for (int i = 0; i < task.check_count && form.is_usable(); ++i) {
    if (form.proves_condition(task.checks[i].holds)) {
      result.proved_checks |= 1U << i;
    } else if (task.checks_demands()) {
      break;  // The check is probably false, and a probe shows that sooner.
    }
  }
  if (wants_figures) {
    result.indices_fit = true;
    for (int i = 0; i < task.index_count; ++i)
      result.indices_fit = result.indices_fit && form.proves_within(task.indices[i], int_values);
    result.signs_do_not_matter = !form.sign_may_matter;
  }
  result.is_defined =
      form.is_usable() && (is_finite(form.range(form.address)) || task.has_open_values() || task.turns != 0);
}

struct cost_prover {
  enum class result_of_case { holds, fails, paused };

  normal_form& form;
  case_forms& cases;
  question asked;
  proof& state;
  integer fuel;
  const job& task = *form.task;

  /// Returns false if it paused because the fuel ran out.
  constexpr bool run() {
    const result_of_case result = bound_case(0);
    state.has_ceiling = state.bound_holds = result == result_of_case::holds;
    if (result != result_of_case::fails) return result == result_of_case::holds;
    // The limits could not be proved. Drop them, and compute an upper bound for the whole job.
    case_split unused{};
    asked.allowed = {};
    asked.wants_figures = true;
    state.bound = {};
    state.causes = 0;
    state.has_ceiling = try_case(unused);
    // The runs are tried first, and lane forms may do better.
    const proof by_runs = state;
    asked.allowed.transactions = by_runs.bound.transactions - 1;
    asked.allowed.excess = by_runs.bound.excess;
    state.bound = {};
    if (!state.has_ceiling || !try_case(unused)) state = by_runs;
    return true;
  }

  constexpr result_of_case bound_case(int depth) {
    if (depth == state.depth) {
      if (cases.work + form.work() >= fuel) return result_of_case::paused;
      case_split how{};
      if (try_case(how)) return result_of_case::holds;
      if (!how || depth == proof::max_depth || state.cases >= asked.work.cases) return result_of_case::fails;
      state.path[state.depth++] = {how, 0};
    }
    proof::branch& at = state.path[depth];
    const domain whole = cases.domains[at.how.symbol];
    result_of_case result = result_of_case::holds;
    while (result == result_of_case::holds && at.part < at.how.parts()) {
      const domain part = at.how.part_of(whole, at.part);
      cases.restrict(at.how.symbol, part);
      if (!is_empty(congruent_part(part.values, part.modulus, part.residue))) result = bound_case(depth + 1);
      if (result == result_of_case::holds) ++at.part;
    }
    cases.restrict(at.how.symbol, whole);
    if (result == result_of_case::holds) --state.depth;
    return result;
  }

  /// True if the current case is within the limits. Otherwise `how` says how to split it, if there is a way.
  constexpr bool try_case(case_split& how) {
    cases.is_empty_case = false;
    ++state.cases;
    const bool wants_costs = task.costs && (asked.wants_figures || asked.allowed.limit_anything());
    // The bound by runs depends only on the ranges of variables, so retry it only after a split on a variable.
    if (task.costs && (state.depth == 0 || form.symbols[last_split()].kind == symbol_kind::variable)) {
      run_bound runs{{form, cases, 0, {}, {}, {}}, {}, 0};
      if (runs.find() && !cases.too_large && !cases.is_empty_case && asked.allowed.allow(runs.bound, runs.causes))
        return !wants_costs || accept(runs.bound, runs.causes);
    }
    guard_masks guard{task.rule.lanes, 0, 0, {}};
    unsigned open_conjuncts = 0;
    for (int i = 0; i < form.conjunct_count && guard.may != 0; ++i) {
      if (!form.guard[i].varies && state.depth == 0) continue;  // A warp-uniform conjunct enables all lanes or none.
      const lane_form value = cases.form_of_condition(form.guard[i].value);
      if (cases.too_large || cases.is_empty_case) return !cases.too_large;
      cases.work += 4;
      if (guard.add(value, form.guard[i].is_equation)) open_conjuncts |= 1U << i;
    }
    if (guard.may == 0) return true;
    const lane_form address = cases.form_of(form.address);
    const bit_set strides = cases.strides;
    if (cases.too_large || cases.is_empty_case) return !cases.too_large;
    if (task.whole_warp && (guard.may != task.rule.lanes || open_conjuncts != 0)) return false;

    case_bound bounded{task, asked.allowed, address, guard, cases.work};
    const bool is_aligned = bounded.is_aligned() || !asked.wants_alignment;
    if (is_aligned && (!wants_costs || bounded.keeps_to_limits())) {
      state.may_be_misaligned = state.may_be_misaligned || !bounded.is_aligned();
      return accept(bounded.bound, bounded.causes);
    }
    if (is_ruled_out()) return true;
    how = case_splitter{form, cases, address, strides, open_conjuncts, is_aligned}.choose();
    return false;
  }

  constexpr bool accept(const cost_bound& bound, unsigned causes) {
    raise(state.bound, bound);
    state.causes |= causes;
    return true;
  }

  constexpr int last_split() const { return state.path[state.depth - 1].how.symbol; }

  /// Whether the guard contradicts the side of a warp-uniform choice that this case takes. For example, a row that is
  /// shorter than its peeled head has no vector to read. Lane forms cannot show that, but inequalities can.
  constexpr bool is_ruled_out() {
    if (state.depth == 0) return false;
    const int last = last_split();
    const interval tested = cases.domains[last].values;
    return form.symbols[last].kind == symbol_kind::choice && form.symbols[last].lanes == 0 &&
           (tested.low >= 0 || tested.high < 0) && form.rules_out(last, tested.low >= 0);
  }
};

/// Continues the proof for about `fuel` loops over the lanes. Returns false if it is unfinished.
constexpr bool prove_costs(normal_form& form, const question& asked, proof& state, integer& fuel) {
  case_forms cases{};
  cases.of = &form;
  cases.warp_size = form.task->warp_size;
  for (int i = 0; i < form.size; ++i) cases.domains[i] = whole_domain;
  const integer before = form.work();
  const bool is_done = cost_prover{form, cases, asked, state, before + fuel}.run();
  fuel -= cases.work + form.work() - before;
  return is_done;
}

}  // namespace coalescing::detail
