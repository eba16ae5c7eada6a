// Choosing the split that makes a condition decided, or an atom go away. These are heuristics: any split is exact, so
// a poor choice costs time or a proof, never a wrong answer.
//
// For `256 * b + lane < 1000`, the ranges b < 3, b == 3 and b > 3 leave the guard open in the middle one alone. For
// `k % 8`, the digits `k = 8 * high + low` make it `low`, and free `high` of the atom.
#pragma once

#include <coalesce/engine/count/symbolic.hpp>

namespace coalescing::detail {

struct splitter {
  const region_evaluator& abstract;
  const region& box;

  constexpr region_split for_condition(int at) const {
    const node& it = abstract.code->nodes[at];
    const lane_mask open = abstract.truths[at].may & ~abstract.truths[at].must;
    if (abstract.asked[at] == 0 || open == 0 || (it.variables & abstract.moving) == 0) return {};
    if (it.op == operation::logical_not) return for_condition(it.a);
    if (it.op == operation::logical_and) {
      const region_split left = for_condition(it.a);
      return left ? left : for_condition(it.b);
    }
    return for_sign(difference(abstract.forms[it.a], abstract.forms[it.b]),
                    open & abstract.valid[it.a] & abstract.valid[it.b], it.op == operation::equal);
  }

  constexpr region_split for_atoms(bit_set atoms) const {
    for (const int which : each_bit{atoms}) {
      const atom& it = abstract.atoms[which];
      if ((it.depends & every_counter) == 0) continue;
      if (const region_split how = for_node(it.node)) return how;
    }
    return {};
  }

  /// Splits into a part where `value` is negative, one where it is not (with `or_zero`: is positive), and a thin
  /// undecided part between them.
  constexpr region_split for_sign(const polynomial& value, lane_mask lanes, bool or_zero) const {
    if (value.overflowed || lanes == 0) return {};
    if (const region_split how = for_atoms(value.atoms())) return how;
    const bit_set inside_atoms = abstract.depends(value.atoms()) & every_counter;
    if (inside_atoms != 0 && (value.counters() & ~inside_atoms) != 0 && box.points(inside_atoms) <= some_points)
      return box.singles(inside_atoms);

    const lane_parts parts = abstract.by_lane(value, lanes);
    const edge wanted{parts.rest, atom_table::range_of(parts, lanes), or_zero ? 1 : 0};
    const bit_set linear = value.counters() & ~value.counters_in_products() & ~inside_atoms;
    const region_split diagonal = best_shear(wanted, linear & box.unknown);
    const region_split straight = best_ranges(wanted, diagonal ? bit(diagonal.counter) : 0);
    if (straight) return straight;
    if (diagonal) return diagonal;
    // Points are counted exactly under one flat limit only, so any other is a last resort.
    const bool countable = box.limit_count == 0 && value.counters_in_products() == 0;
    if (box.points(value.counters()) > (countable ? some_points : many_points))
      if (const region_split how = best_shear(wanted, linear)) return how;
    return {};
  }

  /// Moves the origin into the region, one counter at a time.
  constexpr region_split for_limits() const {
    for (int i = 0; i < box.limit_count; ++i) {
      const polynomial& value = box.limits[i].value;
      const integer sign = value.constant < 0 ? 1 : -1;
      const integer short_by = value.constant < 0 ? -value.constant : value.constant - box.limits[i].most;
      if (short_by <= 0) continue;
      region_split best{};
      integer furthest = 0;
      for (const term& it : value) {
        const interval span = scaled(box.range(it), sign);
        if (span.high <= furthest) continue;
        furthest = span.high;
        const int k = COALESCE_DETAIL_CTZ(it.counters);
        const integer needed = it.counters == bit(k) ? ceil_divide(short_by, sign * it.coefficient) : 1;
        const integer cut = needed < box.count[k] ? needed : box.count[k] / 2;
        best = ranges_of(k, cut, cut);
      }
      if (best) return best;
    }
    return {};
  }

 private:
  /// A split into ranges must decide about half of the counter's values, or more.
  static constexpr double most_left_undecided = 0.51;
  /// A shear that spoils the exact totals is made only for more points than this.
  static constexpr integer many_points = 128 * few_values;
  /// The values along a shear that may stay undecided.
  static constexpr integer widest_diagonal = 64 * few_values;
  /// Splitting at each step of a quotient pays only if at least this many points lie between two steps.
  static constexpr integer points_for_an_edge = 32;

  /// Where `moving + lanes` passes from below 0 to at least `above`.
  struct edge {
    polynomial moving;
    interval lanes;
    integer above;
  };

  /// The half-open range of t in which the sign of `coefficient * t + rest` is undecided. For `256 * t + rest >= 0`
  /// with a rest from -1000 to -745, that is [3, 4).
  static constexpr interval straddle(integer coefficient, interval rest, integer above) {
    if (coefficient < 0) return straddle(-coefficient, shifted(negated(rest), above - 1), above);
    return {rest.high == infinity ? -endless : ceil_divide(-rest.high, coefficient),
            rest.low == -infinity ? endless : ceil_divide(above - rest.low, coefficient)};
  }

  /// Cuts the one counter that leaves the smallest share of its values undecided.
  constexpr region_split best_ranges(const edge& wanted, bit_set excluded) const {
    region_split best{};
    double least_left = most_left_undecided;
    // Along a curved edge, bisection would recurse without deciding the condition.
    bit_set long_counters = 0;  // and their squares
    for (const int k : each_bit{box.used})
      if (box.count[k] > few_values) long_counters |= bit(k) | bit(k + max_counters);
    bool curved = false;
    for (const term& it : wanted.moving) curved = curved || has_several(it.counters & long_counters);
    for (int i = 0; i < wanted.moving.size; ++i) {
      const term& it = wanted.moving.terms[i];
      if (it.counters == 0 || has_several(it.counters) || (it.counters & excluded) != 0) continue;
      const int k = COALESCE_DETAIL_CTZ(it.counters);
      integer step = it.coefficient;
      if (it.atoms != 0) {  // A loop with a per-lane step ends last in the lane with the shortest step.
        if (box.count[k] < infinity / 4) continue;
        const interval steps = abstract.range(term{step, 0, it.atoms});
        step = steps.low > 0 ? steps.low : least(steps.high, 0);
        if (step == 0) continue;
      }
      polynomial rest = wanted.moving;
      rest.remove(i);
      const interval middle = straddle(step, sum(abstract.range(rest), wanted.lanes), wanted.above);
      const integer first = most(0, least(middle.low, box.count[k]));
      const integer second = most(first, least(middle.high, box.count[k]));
      const double left = static_cast<double>(second - first) / static_cast<double>(box.count[k]);
      if (left >= least_left || second == 0 || first == box.count[k] || (curved && second - first > some_points))
        continue;
      least_left = left;
      best = ranges_of(k, first, second);
    }
    return best;
  }

  /// For `32 * k + lane - n`, takes `t = n - 32 * k` in the place of n. The condition then depends on t alone.
  constexpr region_split best_shear(const edge& wanted, bit_set candidates) const {
    int k = -1;
    integer smallest = infinity;
    for (const int next : each_bit{candidates}) {
      const integer size = magnitude(wanted.moving.coefficient_of(bit(next)));
      if (box.count[next] <= few_values || size >= smallest) continue;
      smallest = size;
      k = next;
    }
    if (k < 0 || box.limit_count == max_limits) return {};
    const integer coefficient = wanted.moving.coefficient_of(bit(k));
    region_split how{split_kind::shear, k, 0, 0, 0, {}};
    interval rest = shifted(wanted.lanes, wanted.moving.constant);
    for (const term& it : wanted.moving) {
      if (it.counters == bit(k)) continue;
      if (it.atoms == 0 && it.coefficient % coefficient == 0 && how.shift_size < max_shift_terms) {
        how.shift[how.shift_size++] = {it.coefficient / coefficient, it.counters, 0};
      } else {
        rest = sum(rest, abstract.range(it));
      }
    }
    const interval middle = straddle(coefficient, rest, wanted.above);
    if (how.shift_size == 0 || !is_finite(rest) || middle.high - middle.low > widest_diagonal) return {};
    how.first = middle.low;
    how.second = most(middle.low, middle.high);
    return how;
  }

  /// Splits for an operation that depends only on `value % modulus`. `steps` means that it is piecewise linear.
  constexpr region_split for_modulus(const polynomial& value, lane_mask lanes, integer modulus, bool steps) const {
    polynomial low = divide_terms(value, modulus).low;
    for (const term& it : low) {
      // Split off the part of a counter that moves its term by whole multiples of the modulus.
      const integer period = modulus / gcd(modulus, it.coefficient);
      for (const int k : each_bit{it.counters & every_counter})
        if (box.count[k] >= 2 * period && box.used != every_counter) return {split_kind::digits, k, period, 0, 0, {}};
    }
    const interval quotients = quotient(abstract.range(low, lanes), modulus);
    const integer edges = quotients.high - quotients.low;
    if (!steps || edges <= 0 || edges > some_points || edges * points_for_an_edge > box.points(low.counters()))
      return {};
    low.add_constant(times(-quotients.low - (edges + 1) / 2, modulus));
    return for_sign(low, lanes, false);
  }

  /// For `x / y` or `x % y` where x is hardly ever as much as `2 * y`.
  constexpr region_split for_wrap(const polynomial& x, const polynomial& y, lane_mask lanes) const {
    const polynomial once = difference(x, y);
    const polynomial twice = difference(once, y);
    const integer beyond = abstract.range(twice, lanes).high;
    if (beyond > few_values) return {};
    const polynomial& open = beyond >= 0 ? twice : once;
    if (const region_split how = for_sign(open, lanes, false)) return how;
    const bit_set on = open.counters();
    return on != 0 && box.count[box.smallest(on)] <= few_values ? box.singles(on) : region_split{};
  }

  constexpr region_split for_node(int at) const {
    const node& it = abstract.code->nodes[at];
    if (is_condition(it.op)) return for_condition(at);
    if (it.op == operation::select) return for_condition(it.a);
    if (it.op == operation::call) {
      bit_set atoms = 0;
      for (int link = it.a; abstract.code->nodes[link].op == operation::argument; link = abstract.code->nodes[link].b)
        atoms |= atoms_of(abstract.code->nodes[link].a);
      return for_atoms(atoms);
    }
    const lane_mask lanes = abstract.valid[at] & abstract.valid[it.a] & abstract.valid[it.b];
    if (class_of(it.op) == op_class::leaf || lanes == 0) return {};
    if (const region_split how = for_atoms(atoms_of(it.a) | atoms_of(it.b))) return how;
    return for_arithmetic(it, lanes);
  }

  constexpr bit_set atoms_of(int at) const { return abstract.valid[at] == 0 ? 0 : abstract.forms[at].atoms(); }

  constexpr region_split for_arithmetic(const node& it, lane_mask lanes) const {
    const bool commutes = class_of(it.op) == op_class::bits || it.op == operation::multiply;
    const bool swapped = commutes && abstract.ranges[it.a].high < abstract.ranges[it.b].high &&
                         abstract.ranges[it.a].low >= 0 && abstract.forms[it.b].size != 0;
    const polynomial& x = abstract.forms[swapped ? it.b : it.a];
    const polynomial& y = abstract.forms[swapped ? it.a : it.b];
    const interval right = abstract.ranges[swapped ? it.a : it.b];
    region_split how{};
    if (class_of(it.op) == op_class::division) {
      const interval top = abstract.range_of_node(it.a, lanes);
      if (top.low < 0 && top.high > 0) how = for_sign(x, lanes, false);
      if (!how && right.low > 0 && y.size != 0) how = for_wrap(x, y, lanes);
      if (!how && right.low > 0) how = for_modulus(x, lanes, y.content(), y.size == 0);
    } else if (it.op == operation::shift_right && y.size == 0 && contains({0, longest_shift}, y.constant)) {
      how = for_modulus(x, lanes, integer{1} << y.constant, true);
    } else if (class_of(it.op) == op_class::bits && (right.low >= 0 || y.size == 0)) {
      const integer period = power_of_two_above(right.low >= 0 ? right.high : ~y.constant);
      if (period < infinity) how = for_modulus(x, lanes, period, it.op == operation::bit_and && y.size == 0);
    }
    // With its right side fixed, the operation may turn linear.
    const bit_set on = abstract.depends(y);
    if (!how && on != 0 && box.points(on) <= few_values && (abstract.depends(x) & ~on & every_counter) != 0)
      how = box.singles(on);
    return how;
  }
};

}  // namespace coalescing::detail
