// The rules of arithmetic on a region's polynomials. Each keeps as much as it can out of its atom, since only counters
// that end up inside an atom must be tried one by one. An operation without a rule becomes an atom of both operands.
#pragma once

#include <coalesce/engine/count/atoms.hpp>

namespace coalescing::detail {

struct operation_rules : atom_table {
  const program* code;
  bit_set undecided;  // what the conditions seen so far depend on
  bit_set hazards;    // what decides whether some arithmetic faults
  bool may_fault;
  lane_mask valid[max_nodes];  // the lanes for which `forms` and `ranges` hold
  interval ranges[max_nodes];
  polynomial forms[max_nodes];

  /// Tighter than `ranges`, at some cost.
  constexpr interval range_of_node(int at, lane_mask lanes) const {
    return overlap(ranges[at], range(forms[at], lanes));
  }

  constexpr bit_set everything_in(int at) const {
    bit_set all = 0;
    for (const int index : each_bit{code->nodes[at].variables})
      all |= code->variables[index].role == role::data ? on_data : box->variables[index].counters();
    return all;
  }

 protected:
  constexpr void add_hazard(bit_set on) {
    hazards |= on | undecided;
    may_fault = true;
  }

  constexpr bool origin_faulted(int at) {
    if (origin->fault == fault::none) return false;
    origin->restart();
    add_hazard(everything_in(at));
    return true;
  }

  /// The node's value at the origin, plus the terms of `moving`. Each of those has a counter, and so is zero there.
  constexpr polynomial tabulated_form(int at, lane_mask lanes, polynomial moving = {}) {
    const interval values = origin->range(at, lanes);
    if (origin_faulted(at)) return constant_polynomial(infinity);
    if (moving.size == 0) ranges[at] = values;
    moving.constant = values.low == values.high ? values.low : 0;
    if (values.low != values.high) moving.add_term(1, 0, create({values, 0, at}, true, lanes));
    return moving;
  }

  /// The node's value, as `rest` plus `factor` times an atom that is a function of `from` and `also`.
  constexpr polynomial with_atom(int at, lane_mask lanes, interval values, const polynomial& from,
                                 const polynomial& also = {}, integer factor = 1, polynomial rest = {}) {
    if (is_one_value(values)) return affine(rest, 1, times(values.low, factor));
    const bit_set on = depends(from) | depends(also);
    const polynomial moving = moving_part(rest);
    if (on == 0 && !rest.overflowed && depends(difference(rest, moving)) == 0) return tabulated_form(at, lanes, moving);
    rest.add_term(factor, 0, create({values, on, at}, varies(from) || varies(also)));
    return rest;
  }

  /// The constant, and the terms that have a counter.
  static constexpr polynomial moving_part(const polynomial& value) {
    polynomial moving{value.constant, 0, value.overflowed, {}};
    for (const term& it : value)
      if (it.counters != 0) moving.terms[moving.size++] = it;
    return moving;
  }

  /// Also sets the node's range. The operands have been run.
  constexpr polynomial arithmetic_form(int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const polynomial& x = forms[it.a];
    const polynomial& y = forms[it.b];
    if (it.op == operation::divide || it.op == operation::remainder) return division_form(at, lanes);
    ranges[at] = result_of(it.op, ranges[it.a], ranges[it.b]);
    if (it.op == operation::add || it.op == operation::subtract) return added(x, y, it.op == operation::add ? 1 : -1);
    if (it.op == operation::multiply) {
      if (y.size == 0) return affine(x, y.constant, 0);
      if ((depends(x) | depends(y)) == 0) return tabulated_form(at, lanes);
      ranges[at] = product(range_of_node(it.a, lanes), range_of_node(it.b, lanes));
      return multiplied(x, y);
    }
    if (it.op == operation::shift_left || it.op == operation::shift_right) return shift_form(at, lanes);
    if (it.op == operation::bit_and || it.op == operation::bit_or || it.op == operation::bit_xor)
      return bits_form(at, lanes);
    if (it.op == operation::step) {
      ranges[at] = range_of_node(it.a, lanes);
      if (contains(ranges[at], 0)) add_hazard(depends(x));
      return x;
    }
    add_hazard(everything_in(at));  // Only evaluating it shows whether it faults.
    return with_atom(at, lanes, ranges[at], x, y);
  }

 private:
  constexpr polynomial shift_form(int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const polynomial& x = forms[it.a];
    const polynomial& y = forms[it.b];
    interval by = range_of_node(it.b, lanes);
    if (!contains({0, longest_shift}, by) || is_empty(by)) {
      add_hazard(depends(y));
      by = {0, longest_shift};
    }
    const interval powers = powers_of_two(by);
    if (it.op == operation::shift_right) {
      ranges[at] = hull(quotient(ranges[it.a], powers.low), quotient(ranges[it.a], powers.high));
      if (by.low == by.high) return floor_form(at, lanes, x, powers.low, false);
    } else {
      ranges[at] = product(ranges[it.a], powers);
      // Overflow is a fault only if the shift causes it. An operand that is already unbounded is just multiplied.
      if (is_finite(ranges[it.a]) && !is_finite(ranges[at])) add_hazard(depends(x) | depends(y));
      if (by.low == by.high) return affine(x, powers.low, 0);
    }
    return with_atom(at, lanes, ranges[at], x, y);
  }

  /// `value / divisor` or `value % divisor`, rounded down, times a sign.
  constexpr polynomial floor_form(int at, lane_mask lanes, const polynomial& value, integer divisor, bool remainder,
                                  integer sign = 1) {
    const division parts = divide_terms(value, divisor);
    const interval quotients = quotient(range(parts.low, lanes), divisor);
    if (!remainder) return with_atom(at, lanes, quotients, parts.low, {}, sign, affine(parts.high, sign, 0));
    if (is_one_value(quotients)) return affine(parts.low, sign, times(quotients.low, -sign * divisor));
    return with_atom(at, lanes, {0, divisor - 1}, parts.low, {}, sign);
  }

  constexpr polynomial division_form(int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const polynomial& x = forms[it.a];
    const polynomial& y = forms[it.b];
    const bool remainder = it.op == operation::remainder;
    const interval top = ranges[it.a].low >= 0 ? ranges[it.a] : range_of_node(it.a, lanes);
    const interval by = y.size == 0 ? ranges[it.b] : range_of_node(it.b, lanes);
    if (contains(by, 0)) add_hazard(depends(y));
    ranges[at] = result_of(it.op, top, by);
    if (y.size == 0 && y.constant > 0) {
      if (top.low >= 0) return floor_form(at, lanes, x, y.constant, remainder);
      if (top.high <= 0) return floor_form(at, lanes, affine(x, -1, 0), y.constant, remainder, -1);
    } else if (top.low >= 0 && by.low > 0) {
      // At a periodic boundary the quotient is 0 or 1, and may be known in each lane.
      const polynomial once = difference(x, y);
      const interval past = range(once, lanes);
      if (past.high < 0) return remainder ? x : polynomial{};
      if (range(difference(once, y), lanes).high < 0) {
        if (past.low >= 0) return remainder ? once : constant_polynomial(1);
        if (depends(once) == 0)
          return remainder ? multiplied(y, atom_polynomial(-1, create({{0, 1}, 0, at}, true)), x)
                           : tabulated_form(at, lanes);
      }
    }
    return with_atom(at, lanes, ranges[at], x, y);
  }

  /// The narrower operand has only low bits. So the high terms of the other pass through, or under `&` vanish.
  constexpr polynomial bits_form(int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const bool is_and = it.op == operation::bit_and;
    const interval left = range_of_node(it.a, lanes);
    const interval right = range_of_node(it.b, lanes);
    const bool swapped = left.low >= 0 && (right.low < 0 || left.high < right.high) && forms[it.b].size != 0;
    const polynomial& x = forms[swapped ? it.b : it.a];
    const polynomial& y = forms[swapped ? it.a : it.b];
    // A negative mask clears low bits, and keeps the high ones.
    const bool clears = is_and && y.size == 0 && y.constant < 0;
    const interval changed = clears ? interval{0, ~y.constant} : swapped ? left : right;
    const integer period = changed.low < 0 ? infinity : power_of_two_above(changed.high);
    ranges[at] = result_of(it.op, left, right);
    if (period >= infinity) return with_atom(at, lanes, ranges[at], x, y);
    const division parts = divide_terms(x, period);
    if (is_and && !clears)
      return y.size == 0 && y.constant == period - 1 ? floor_form(at, lanes, x, period, true)
                                                     : with_atom(at, lanes, ranges[at], parts.low, y);

    const auto widened = [period](interval values) {
      return sum(scaled(quotient(values, period), period), {0, period - 1});
    };
    ranges[at] = widened(swapped ? right : left);
    const interval values = widened(range(parts.low, lanes));
    const polynomial high = affine(parts.high, period, 0);
    // In a swizzle the bits below y's lowest pass through too. If they hold all that varies by lane, and never carry,
    // the atom is warp-uniform.
    integer step = (clears ? ~y.constant : y.content()) | period;
    for (const term& part : parts.low)
      if ((part.atoms & varying) == 0) step |= part.coefficient;
    step &= -step;
    const division within = divide_terms(parts.low, step);
    const interval carries = quotient(range(within.low, lanes), step);
    if (!is_one_value(carries)) return with_atom(at, lanes, values, parts.low, y, 1, high);
    return with_atom(at, lanes, quotient(values, step), within.high, y, step,
                     added(high, within.low, 1, times(-carries.low, step)));
  }
};

}  // namespace coalescing::detail
