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

namespace coalescing::detail {

/// What the plan may assume of the analysis so far.
struct allowance {
  integer requests;
  bool may_split;
  bool ignore_bounds;  // they are already refuted
  unsigned proved_checks;
  bool wants_flags;  // `may_pass_32_bits` and `sign_matters`
};

struct planner : period_finder {
  allowance allowed;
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
    if (box.used == 0 && !task.has_data()) {  // One request is quicker to evaluate than to plan.
      action = plan_action::visit;
      watched = allowed.wants_flags ? watch_everything : watch_list{~allowed.proved_checks, 0, 0};
      abstract.exhausted = true;
      return;
    }
    abstract.enter(box);
    guard = abstract.test(task.guard, task.rule.lanes);
    if (guard.may == 0 && !abstract.may_fault && !abstract.exhausted) return;
    const splitter splits{abstract, box};
    if (!abstract.within_limits && take(splits.for_limits())) return;
    if (!abstract.exhausted && box.points(guard.depends) > few_guard_points && take(splits.for_condition(task.guard)))
      return;
    abstract.run(task.address, guard.may);
    if (task.other_end >= 0) abstract.run(task.other_end, guard.may);
    const bit_set checks_on = settle_checks();
    find_periods(0);
    const integer with_checks = requests_with(checks_on);
    if (with_checks > cheap && !abstract.exhausted && split_further(splits)) return;
    if (requests > allowed.requests && pin_for_a_tighter_bound()) return;
    action = requests > allowed.requests ? plan_action::bound : plan_action::visit;
    if (with_checks > least(allowed.requests, most(visits_for_checks, times(growth_for_checks, requests)))) {
      unsettled = open_checks;
      unsettled_on = checks_on;
    } else if ((checks_on & ~in_full) != 0) {
      find_periods(checks_on);
    }
    if (allowed.wants_flags) settle_flags();
  }

 private:
  constexpr bool take(const region_split& split) {
    if (!split || !allowed.may_split) return false;
    action = plan_action::split;
    how = split;
    return true;
  }

  /// Decides the bounds checks that hold in the whole region. Returns what the checks that stay undecided depend on.
  constexpr bit_set settle_checks() {
    bit_set on = 0;
    const lane_mask lanes = guard.may;
    for (int i = 0; i < task.check_count && lanes != 0; ++i) {
      if ((allowed.proved_checks >> i & 1) != 0 || (allowed.ignore_bounds && task.checks[i].kind != overrun::torn))
        continue;
      const truth holds = abstract.test(task.checks[i].holds, lanes);
      const bool is_settled = holds.must == lanes || is_below_in_guard(task.guard, task.checks[i].holds);
      // An extent is no part of the address, so only evaluating the check shows a fault in its arithmetic.
      if (!is_settled || abstract.may_fault) watched.checks |= 1U << i;
      if (is_settled) continue;
      open_checks |= 1U << i;
      on |= holds.depends;
    }
    if (!abstract.exhausted) return on;
    guard = {task.rule.lanes, 0, box.used | (task.has_data() ? on_data : 0), true};
    watched.checks = open_checks = static_cast<unsigned>(first_lanes(task.check_count));
    return guard.depends;
  }

  /// Whether a part of the guard is `a < b`, where the check is `a < c` and b is never above c. The prover settles such
  /// checks too, but only where it can show that no arithmetic faults.
  constexpr bool is_below_in_guard(int part, int check) const {
    const node& it = task.nodes[part];
    const node& wanted = task.nodes[check];
    if (it.op == operation::logical_and) return is_below_in_guard(it.a, check) || is_below_in_guard(it.b, check);
    return it.op == operation::less && wanted.op == operation::less && it.a == wanted.a &&
           (guard.may & ~(abstract.valid[it.b] & abstract.valid[wanted.b])) == 0 &&
           abstract.range(difference(abstract.forms[wanted.b], abstract.forms[it.b])).low >= 0;
  }

  /// The visits that it would take to try some more counters in full.
  constexpr integer requests_with(bit_set more) const {
    if (more > every_counter) return infinity;
    integer all = requests;
    for (const int k : each_bit{more & ~in_full})
      all = times(all, has_bit(shifting, k) ? box.count[k] : ceil_divide(box.count[k], period[k]));
    return all;
  }

  constexpr bool split_further(const splitter& splits) {
    if (requests > cheap &&
        (take(splits.for_atoms(atoms_that_matter)) || take(splits.for_sign(lacking, guard.may, false))))
      return true;
    for (const int i : each_bit{open_checks})
      if (const int holds = task.checks[i].holds;
          (abstract.truths[holds].depends & ~in_full) != 0 && take(splits.for_condition(holds)))
        return true;
    return false;
  }

  /// An upper bound treats an atom as independent in each lane. To tighten it, enumerate atoms that depend on few
  /// values.
  constexpr bool pin_for_a_tighter_bound() {
    bit_set few = 0;
    for (const int which : each_bit{atoms_that_matter})
      if (const bit_set on = few | abstract.atoms[which].depends; box.points(on) <= few_values) few = on;
    if (abstract.exhausted && box.used != 0 && box.count[box.smallest(box.used)] <= few_values) few = box.used;
    return few != 0 && take(box.singles(few));
  }

  /// Whether the node may leave `fits` in a request that will not be visited. Also marks it to be checked in the
  /// visited ones.
  constexpr bool may_leave(int at, lane_mask lanes, interval fits, unsigned& marks, int position) const {
    if (lanes == 0 || abstract.exhausted) return lanes != 0;
    const bool was_run = (abstract.valid[at] & lanes) == lanes;
    if (was_run && (contains(fits, abstract.ranges[at]) || contains(fits, abstract.range_of_node(at, lanes))))
      return false;
    marks |= 1U << position;
    const bit_set on = was_run ? abstract.depends(abstract.forms[at]) : abstract.everything_in(at);
    return action == plan_action::bound || (on & ~in_full) != 0;
  }

  constexpr void settle_flags() {
    for (int i = 0; i < task.index_count; ++i)
      may_pass_32_bits |= may_leave(task.indices[i], guard.may, int_values, watched.indices, i);
    for (int i = 0; i < task.suspect_count; ++i) {
      const signed_operand& it = task.suspects[i];
      const lane_mask lanes = abstract.valid[it.of] | abstract.asked[it.of] | abstract.origin->reached[it.of];
      sign_matters |= may_leave(it.operand, lanes, {0, infinity}, watched.suspects, i);
    }
  }
};

}  // namespace coalescing::detail
