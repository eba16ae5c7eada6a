// Decides what to do with a region: split it, visit the few requests that stand for all of it, or settle for a bound.
//
// Moving all lanes by a period changes no cost. So a counter that only moves the address needs trying up to its period
// alone, and one that moves it by whole periods needs no trying at all. A counter that decides a guard, or that is
// inside an atom, needs all its values, and splits are there to make such counters few and short.
#pragma once

#include <coalesce/engine/search/evaluate_request.hpp>
#include <coalesce/engine/symbolic/distance.hpp>
#include <coalesce/engine/symbolic/implication.hpp>
#include <coalesce/engine/symbolic/splitting.hpp>

namespace coalescing::detail {

enum class action : unsigned char { skip, split, visit, bound };

struct plan {
  detail::action action;
  split how;
  truth guard;
  bit_set in_full;               // counters whose every value must be tried, and `on_data` if that would not do
  integer period[max_counters];  // the values to try of each counter
  bit_set shifting;              // counters that only move all lanes together, and so matter through their sum alone
  bit_set multiplied;            // those of them that multiply one another
  integer requests;              // at most this many to visit
  watch_list watched;
  unsigned unsettled;  // checks that visiting cannot settle
  bit_set unsettled_on;
  bool may_pass_32_bits, sign_matters;
};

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
  symbolic& abstract;
  const region& box;
  allowance allowed;
  plan result{};
  unsigned open_checks = 0;

  /// Visiting this many requests takes less time than looking at two more regions.
  static constexpr integer cheap = 12;

  constexpr void make() {
    abstract.enter(box);
    result.guard = abstract.test(task.guard, task.rule.lanes);
    if (result.guard.may == 0 && abstract.hazard < 0 && !abstract.exhausted) return;
    if (!abstract.within_limits && take(splitter{abstract, box}.for_limits())) return;
    if (!abstract.exhausted && box.points(result.guard.depends) > 4 &&
        take(splitter{abstract, box}.for_condition(task.guard)))
      return;
    if (result.guard.may != 0) {
      if (result.guard.may != task.rule.lanes) abstract.narrow_to(result.guard.may);
      abstract.run(task.address, result.guard.may);
      if (result.guard.may != task.rule.lanes) abstract.simplify(abstract.forms[task.address]);
      if (task.other_end >= 0) abstract.run(task.other_end, result.guard.may);
    }
    const bit_set checks_on = settle_checks();
    const separation apart = find_periods(0);
    if ((result.requests > cheap || requests_with(checks_on) > cheap) && !abstract.exhausted && split_further(apart))
      return;
    if (result.requests > allowed.requests) {
      result.action = action::bound;
      if (pin_for_a_tighter_bound()) return;
    } else {
      result.action = action::visit;
    }
    if (result.action == action::visit &&
        requests_with(checks_on) <= least(allowed.requests, most(4096, 4 * result.requests))) {
      if ((checks_on & ~result.in_full) != 0) find_periods(checks_on);
    } else {
      result.unsettled = open_checks;
      result.unsettled_on = checks_on;
    }
    if (allowed.wants_flags) settle_flags();
  }

 private:
  constexpr bool take(const split& how) {
    if (!how || !allowed.may_split) return false;
    result.action = action::split;
    result.how = how;
    return true;
  }

  /// Returns what the checks that stay undecided depend on.
  constexpr bit_set settle_checks() {
    bit_set on = 0;
    const lane_mask lanes = result.guard.may;
    for (int i = 0; i < task.check_count && lanes != 0; ++i) {
      if ((allowed.proved_checks >> i & 1) != 0 || (allowed.ignore_bounds && task.checks[i].kind != overrun::torn))
        continue;
      const truth holds = abstract.test(task.checks[i].holds, lanes);
      if (holds.must == lanes ||
          (holds.depends != 0 && implication{abstract, task.guard, lanes}.proves(task.checks[i].holds)))
        continue;
      result.watched.checks |= 1U << i;
      open_checks |= 1U << i;
      on |= holds.depends;
    }
    if (!abstract.exhausted) return on;
    result.guard = {task.rule.lanes, 0, everything(), true};
    result.watched.checks = open_checks = task.check_count == 0 ? 0 : ~0U >> (32 - task.check_count);
    return everything();
  }

  constexpr bit_set everything() const {
    bit_set all = box.used;
    for (int i = 0; i < task.variable_count; ++i)
      if (task.variables[i].role == role::data) all |= on_data;
    return all;
  }

  constexpr integer requests_with(bit_set more) const {
    if (more > every_counter) return infinity;
    integer all = result.requests;
    for (more &= ~result.in_full; more != 0; more &= more - 1) {
      const int k = __builtin_ctzll(more);
      all = times(all, (result.shifting & bit(k)) != 0 ? box.count[k] : ceil_divide(box.count[k], result.period[k]));
    }
    return all;
  }

  constexpr integer period_of(const term& it, bool is_other_end) const {
    if (is_other_end) return task.rule.source_period;
    return (it.atoms & abstract.varying) != 0 ? task.rule.far_period : task.rule.shift_period;
  }

  /// The atoms of an address that can change its cost.
  constexpr bit_set atoms_that_matter(int at) const {
    bit_set atoms = 0;
    if (at < 0 || result.guard.may == 0) return atoms;
    for (int i = 0; i < abstract.forms[at].size; ++i) {
      const term& it = abstract.forms[at].terms[i];
      if ((it.atoms & abstract.varying) != 0 || it.coefficient % period_of(it, at != task.address) != 0)
        atoms |= it.atoms;
    }
    return atoms;
  }

  constexpr separation find_periods(bit_set also_in_full) {
    bit_set in_full = also_in_full | result.guard.depends | abstract.hazards |
                      abstract.depends(atoms_that_matter(task.address) | atoms_that_matter(task.other_end));
    separation apart{};
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1) result.period[__builtin_ctzll(rest)] = 1;
    bit_set not_shifting = 0;
    for (int end = 0; end < (task.other_end < 0 ? 1 : 2) && result.guard.may != 0 && !abstract.exhausted; ++end) {
      const polynomial& address = abstract.forms[end == 0 ? task.address : task.other_end];
      bit_set by_lane = 0;
      for (int i = 0; i < address.size; ++i) {
        const term& it = address.terms[i];
        const bit_set counters = it.counters & every_counter;
        if ((it.atoms & abstract.varying) != 0) by_lane |= counters;
        const integer modulus = counters == 0 ? 1 : period_of(it, end == 1);
        if (it.coefficient % modulus == 0) continue;
        if (end == 1 || it.atoms != 0) not_shifting |= counters;
        for (bit_set rest = counters; rest != 0; rest &= rest - 1) {
          integer& period = result.period[__builtin_ctzll(rest)];
          period = most(period, modulus / (it.coefficient & -it.coefficient));
        }
      }
      if ((by_lane & ~in_full) == 0) continue;
      const separation here =
          separation_of(abstract, address, ~in_full, end == 0 ? task.rule.far_period : task.rule.source_period);
      if (apart.depends == 0) apart = here;
      in_full |= here.depends;
    }
    result.in_full = in_full;
    find_shifting(not_shifting | in_full);
    return apart;
  }

  /// One value stands for many of a shifting counter, so a limit must not tell them apart.
  constexpr bit_set counters_under_limits() const {
    bit_set all = 0;
    integer last[max_counters] = {};
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1)
      last[__builtin_ctzll(rest)] = result.period[__builtin_ctzll(rest)] - 1;
    for (int i = 0; i < box.limit_count; ++i) {
      const polynomial& value = box.limits[i].value;
      interval values{value.constant, value.constant};
      for (int j = 0; j < value.size; ++j) {
        const integer furthest = value.terms[j].at(last);
        values = sum(values, {least(furthest, 0), most(furthest, 0)});
      }
      // Points under a single limit are counted exactly, one class at a time.
      if (values.low < 0 || values.high > box.limits[i].most ||
          (box.limit_count == 1 && (value.counters() & box.unknown) == 0))
        all |= value.counters();
    }
    return all;
  }

  constexpr void find_shifting(bit_set excluded) {
    bit_set varied = 0;
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1) {
      const int k = __builtin_ctzll(rest);
      if ((result.in_full & bit(k)) != 0 || result.period[k] > box.count[k]) result.period[k] = box.count[k];
      if (result.period[k] > 1) varied |= bit(k);
    }
    if (box.limit_count != 0) excluded |= counters_under_limits();
    result.shifting = varied & ~excluded;
    result.multiplied = 0;
    for (int i = 0; result.guard.may != 0 && i < abstract.forms[task.address].size; ++i) {
      const term& it = abstract.forms[task.address].terms[i];
      const bit_set own = it.counters & result.shifting * (1 + bit(max_counters));
      if ((own & (own - 1)) != 0 && it.coefficient % period_of(it, false) != 0)
        result.multiplied |= own & every_counter;
    }
    integer sums = 1;
    for (bit_set rest = result.multiplied; rest != 0; rest &= rest - 1)
      sums = times(sums, result.period[__builtin_ctzll(rest)]);
    if (sums > 256) {
      result.shifting &= ~result.multiplied;
      result.multiplied = 0;
      sums = 1;
    }
    result.requests = result.in_full > every_counter ? infinity : 1;
    for (bit_set rest = varied & ~result.multiplied; rest != 0; rest &= rest - 1) {
      const int k = __builtin_ctzll(rest);
      const integer period = result.period[k];
      // Past some size, finding the distinct sums would cost more than it saves.
      if (sums >= integer{1} << 40 || times(period, least(sums, task.rule.shift_period)) > 1024)
        result.shifting &= ~bit(k);
      integer& product = (result.shifting & bit(k)) != 0 ? sums : result.requests;
      product = times(product, period);
    }
    result.requests = times(result.requests, least(sums, task.rule.shift_period / task.rule.width));
  }

  constexpr bool split_further(const separation& apart) {
    const splitter splits{abstract, box};
    if (result.requests > cheap) {
      if (abstract.hazard >= 0 && abstract.hazards != 0 && take(splits.for_hazard(abstract.hazard))) return true;
      if (take(splits.for_atoms(atoms_that_matter(task.address) | atoms_that_matter(task.other_end)))) return true;
      if (apart.depends != 0 && take(split_for_distance(apart))) return true;
    }
    for (int i = 0; i < task.check_count; ++i) {
      if ((open_checks >> i & 1) == 0 || (abstract.truths[task.checks[i].holds].depends & ~result.in_full) == 0)
        continue;
      if (take(splits.for_condition(task.checks[i].holds))) return true;
    }
    // A check may turn on the few values of a counter that the guard needs in full anyway, or that is a factor in it.
    for (int i = 0; i < task.check_count; ++i) {
      const bit_set on = (open_checks >> i & 1) != 0 ? abstract.truths[task.checks[i].holds].depends : 0;
      if (on == 0 || on > every_counter || box.points(on) <= 4 * few_values) continue;
      const bit_set pivots =
          on & (result.guard.depends | (abstract.valid[task.checks[i].index] == 0
                                            ? 0
                                            : abstract.forms[task.checks[i].index].counters_in_products()));
      if (pivots != 0 && box.count[box.smallest(pivots)] <= few_values) return take(box.singles(pivots));
    }
    return false;
  }

  constexpr split split_for_distance(const separation& apart) const {
    const split how =
        splitter{abstract, box}.for_product(apart.lacking, apart.lacking.size == 0 ? 0 : result.guard.may, false);
    if (how) return how;
    const int k = box.smallest(apart.depends);
    if (apart.depends == bit(k) || box.count[k] > few_values || box.points(apart.depends) <= allowed.requests)
      return {};
    return singles_of(k);
  }

  /// A bound treats the lanes of an atom as independent, so it pays to fix those atoms that few values decide.
  constexpr bool pin_for_a_tighter_bound() {
    bit_set few = 0;
    for (bit_set rest = atoms_that_matter(task.address); rest != 0; rest &= rest - 1) {
      const bit_set on = abstract.atoms[__builtin_ctzll(rest)].depends;
      if (box.points(few | on) <= few_values) few |= on;
    }
    if (abstract.exhausted && box.used != 0 && box.count[box.smallest(box.used)] <= few_values) few = box.used;
    return few != 0 && take(box.singles(few));
  }

  /// True if the node may leave `allowed` in requests that will not be visited; else it is watched where it might.
  constexpr bool may_leave(int at, lane_mask lanes, interval fits, unsigned& watched, int position) {
    if (lanes == 0) return false;
    if (abstract.exhausted) return true;
    if ((abstract.valid[at] & lanes) == lanes) {
      if (contains(fits, abstract.ranges[at].low) && contains(fits, abstract.ranges[at].high)) return false;
      const interval values = abstract.range_of_node(at, lanes);
      if (contains(fits, values.low) && contains(fits, values.high)) return false;
      if (contains(fits, values.low) && lanes == result.guard.may &&
          implication{abstract, task.guard, lanes}.is_at_most(abstract.forms[at], fits.high))
        return false;
    }
    watched |= 1U << position;
    const bit_set on =
        (abstract.valid[at] & lanes) == lanes ? abstract.depends(abstract.forms[at]) : abstract.everything_in(at);
    return result.action == action::bound || (on & ~result.in_full) != 0;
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
