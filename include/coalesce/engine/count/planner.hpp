// Makes the plan for a region. It takes the first of these steps that applies:
//
//  1. Skip the region if no lane passes the guard.
//  2. Split it so that the guard is decided in most of it, as `i < n` is on either side of its edge.
//  3. Find the periods. If they leave many requests, split off what keeps a counter from being periodic.
//  4. Visit the requests that are left, if the limit of work allows.
//  5. Otherwise settle for an upper bound.
#pragma once

#include <coalesce/engine/count/periods.hpp>
#include <coalesce/engine/count/splitting.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// What the plan may assume of the analysis so far.
struct allowance {
  integer requests;
  bool may_split;
  bool ignore_bounds;  // they are already refuted
  unsigned proved_checks;
  bool wants_flags;  // `may_pass_32_bits` and `sign_matters`
};

struct planner {
  const job& task;
  region_evaluator& abstract;
  const region& box;
  allowance allowed;
  plan result{};
  unsigned open_checks = 0;

  /// Visiting this many requests takes less time than looking at two more regions.
  static constexpr integer cheap = 12;
  /// A guard that depends on at most this many points is evaluated at each of them, without a split.
  static constexpr integer few_guard_points = 4;
  /// To settle open bounds checks, the visits may grow to this number or by this factor. Beyond both, the checks stay
  /// open.
  static constexpr integer visits_for_checks = 4096;
  static constexpr integer growth_for_checks = 4;

  constexpr void make() {
    abstract.enter(box);
    result.guard = abstract.test(task.guard, task.rule.lanes);
    if (result.guard.may == 0 && abstract.hazard < 0 && !abstract.exhausted) return;
    if (!abstract.within_limits && take(splitter{abstract, box}.for_limits())) return;
    if (!abstract.exhausted && box.points(result.guard.depends) > few_guard_points &&
        take(splitter{abstract, box}.for_condition(task.guard)))
      return;
    if (result.guard.may != 0) {
      if (result.guard.may != task.rule.lanes) abstract.narrow_to(result.guard.may);
      abstract.run(task.address, result.guard.may);
      if (result.guard.may != task.rule.lanes) abstract.simplify(abstract.forms[task.address]);
      if (task.other_end >= 0) abstract.run(task.other_end, result.guard.may);
    }
    const bit_set checks_on = settle_checks();
    const separation apart = periods().find(0);
    if ((result.requests > cheap || requests_with(checks_on) > cheap) && !abstract.exhausted && split_further(apart))
      return;
    if (result.requests > allowed.requests) {
      result.action = plan_action::bound;
      if (pin_for_a_tighter_bound()) return;
    } else {
      result.action = plan_action::visit;
    }
    if (result.action == plan_action::visit &&
        requests_with(checks_on) <=
            least(allowed.requests, most(visits_for_checks, growth_for_checks * result.requests))) {
      if ((checks_on & ~result.in_full) != 0) periods().find(checks_on);
    } else {
      result.unsettled = open_checks;
      result.unsettled_on = checks_on;
    }
    if (allowed.wants_flags) settle_flags();
  }

 private:
  constexpr period_finder periods() { return {task, abstract, box, result}; }

  constexpr bool take(const region_split& how) {
    if (!how || !allowed.may_split) return false;
    result.action = plan_action::split;
    result.how = how;
    return true;
  }

  /// Decides the bounds checks that hold in the whole region. Returns what the checks that stay undecided depend on.
  constexpr bit_set settle_checks() {
    bit_set on = 0;
    const lane_mask lanes = result.guard.may;
    for (int i = 0; i < task.check_count && lanes != 0; ++i) {
      if ((allowed.proved_checks >> i & 1) != 0 || (allowed.ignore_bounds && task.checks[i].kind != overrun::torn))
        continue;
      const truth holds = abstract.test(task.checks[i].holds, lanes);
      const bool is_settled = holds.must == lanes || is_below_in_guard(task.guard, task.checks[i].holds);
      // An extent is no part of the address, so only evaluating the check shows a fault in its arithmetic.
      if (!is_settled || abstract.hazard >= 0) result.watched.checks |= 1U << i;
      if (is_settled) continue;
      open_checks |= 1U << i;
      on |= holds.depends;
    }
    if (!abstract.exhausted) return on;
    result.guard = {task.rule.lanes, 0, everything(), true};
    result.watched.checks = open_checks = task.check_count == 0 ? 0 : ~0U >> (32 - task.check_count);
    return everything();
  }

  /// Whether a part of the guard is `a < b`, where the check is `a < c` and b is never above c. The prover settles such
  /// checks too, but only where it can show that no arithmetic faults.
  constexpr bool is_below_in_guard(int part, int check) const {
    const node& it = task.nodes[part];
    const node& wanted = task.nodes[check];
    if (it.op == operation::logical_and) return is_below_in_guard(it.a, check) || is_below_in_guard(it.b, check);
    return it.op == operation::less && wanted.op == operation::less && it.a == wanted.a &&
           (result.guard.may & ~(abstract.valid[it.b] & abstract.valid[wanted.b])) == 0 &&
           abstract.range(difference(abstract.forms[wanted.b], abstract.forms[it.b])).low >= 0;
  }

  constexpr bit_set everything() const {
    bit_set all = box.used;
    for (int i = 0; i < task.variable_count; ++i)
      if (task.variables[i].role == role::data) all |= on_data;
    return all;
  }

  /// The visits that it would take to try some more counters in full.
  constexpr integer requests_with(bit_set more) const {
    if (more > every_counter) return infinity;
    integer all = result.requests;
    for (more &= ~result.in_full; more != 0; more &= more - 1) {
      const int k = COALESCE_DETAIL_CTZ(more);
      all = times(all, (result.shifting & bit(k)) != 0 ? box.count[k] : ceil_divide(box.count[k], result.period[k]));
    }
    return all;
  }

  constexpr bool split_further(const separation& apart) {
    const splitter splits{abstract, box};
    if (result.requests > cheap) {
      if (abstract.hazard >= 0 && abstract.hazards != 0 && take(splits.for_hazard(abstract.hazard))) return true;
      if (take(splits.for_atoms(periods().atoms_that_matter(task.address) |
                                periods().atoms_that_matter(task.other_end))))
        return true;
      if (apart.depends != 0 && take(split_for_distance(apart))) return true;
    }
    for (int i = 0; i < task.check_count; ++i) {
      if ((open_checks >> i & 1) == 0 || (abstract.truths[task.checks[i].holds].depends & ~result.in_full) == 0)
        continue;
      if (take(splits.for_condition(task.checks[i].holds))) return true;
    }
    // A check may become decidable once a short counter is fixed: one that the guard depends on, or a factor of the
    // index.
    for (int i = 0; i < task.check_count; ++i) {
      const bit_set on = (open_checks >> i & 1) != 0 ? abstract.truths[task.checks[i].holds].depends : 0;
      if (on == 0 || on > every_counter || box.points(on) <= some_points) continue;
      const bit_set pivots =
          on & (result.guard.depends | (abstract.valid[task.checks[i].index] == 0
                                            ? 0
                                            : abstract.forms[task.checks[i].index].counters_in_products()));
      if (pivots != 0 && box.count[box.smallest(pivots)] <= few_values) return take(box.singles(pivots));
    }
    return false;
  }

  constexpr region_split split_for_distance(const separation& apart) const {
    const region_split how =
        splitter{abstract, box}.for_product(apart.lacking, apart.lacking.size == 0 ? 0 : result.guard.may, false);
    if (how) return how;
    const int k = box.smallest(apart.depends);
    if (apart.depends == bit(k) || box.count[k] > few_values || box.points(apart.depends) <= allowed.requests)
      return {};
    return singles_of(k);
  }

  /// An upper bound treats an atom as independent in each lane. To tighten it, enumerate atoms that depend on few
  /// values.
  constexpr bool pin_for_a_tighter_bound() {
    bit_set few = 0;
    for (bit_set rest = periods().atoms_that_matter(task.address); rest != 0; rest &= rest - 1) {
      const bit_set on = abstract.atoms[COALESCE_DETAIL_CTZ(rest)].depends;
      if (box.points(few | on) <= few_values) few |= on;
    }
    if (abstract.exhausted && box.used != 0 && box.count[box.smallest(box.used)] <= few_values) few = box.used;
    return few != 0 && take(box.singles(few));
  }

  /// Whether the node may leave `fits` in a request that will not be visited. Also marks it to be checked in the
  /// visited ones.
  constexpr bool may_leave(int at, lane_mask lanes, interval fits, unsigned& watched, int position) {
    if (lanes == 0) return false;
    if (abstract.exhausted) return true;
    if ((abstract.valid[at] & lanes) == lanes) {
      if (contains(fits, abstract.ranges[at]) || contains(fits, abstract.range_of_node(at, lanes))) return false;
    }
    watched |= 1U << position;
    const bit_set on =
        (abstract.valid[at] & lanes) == lanes ? abstract.depends(abstract.forms[at]) : abstract.everything_in(at);
    return result.action == plan_action::bound || (on & ~result.in_full) != 0;
  }

  constexpr void settle_flags() {
    for (int i = 0; i < task.index_count; ++i)
      if (may_leave(task.indices[i], result.guard.may, int_values, result.watched.indices, i))
        result.may_pass_32_bits = true;
    for (int i = 0; i < task.suspect_count; ++i) {
      const signed_operand& it = task.suspects[i];
      const lane_mask lanes = abstract.valid[it.of] | abstract.asked[it.of] | abstract.origin->reached[it.of];
      if (!may_leave(it.operand, lanes, {0, infinity}, result.watched.suspects, i)) continue;
      result.sign_matters = true;
    }
  }
};

}  // namespace coalescing::detail
