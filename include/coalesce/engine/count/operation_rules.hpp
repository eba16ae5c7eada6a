// The rule of each operation on polynomials. Each keeps as much as it can out of its atom, since only counters that
// end up inside an atom must be tried one by one.
#pragma once

#include <coalesce/engine/count/node_forms.hpp>

namespace coalescing::detail {

struct operation_rules : node_forms {
 protected:
  /// The operands have been run.
  constexpr void derive_arithmetic(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    switch (it.op) {
      case operation::add:
      case operation::subtract:
        result = forms[it.a];
        result.add(forms[it.b], it.op == operation::add ? 1 : -1);
        ranges[at] = result_of(it.op, ranges[it.a], ranges[it.b]);
        break;
      case operation::multiply: derive_product(result, at, lanes); break;
      case operation::divide:
      case operation::remainder: derive_division(result, at, lanes); break;
      case operation::shift_left:
      case operation::shift_right: derive_shift(result, at, lanes); break;
      case operation::bit_and: derive_mask(result, at, lanes); break;
      case operation::step:
        result = forms[it.a];
        ranges[at] = range_of_node(it.a, lanes);
        if (contains(ranges[at], 0)) may_fault(at, depends(result));
        break;
      case operation::bit_or:
      case operation::bit_xor: derive_bits(result, at, lanes); break;
      case operation::select:
      case operation::call:
      case operation::argument:
      case COALESCE_DETAIL_LEAF:
      case COALESCE_DETAIL_CONDITION:
      case COALESCE_DETAIL_SHORTHAND: break;  // `symbolic` has these
    }
  }

 private:
  /// The largest divisor of `most` that also divides every warp-uniform term of the value.
  constexpr integer shared_step(const polynomial& value, integer most) const {
    for (int i = 0; i < value.size; ++i)
      if ((value.terms[i].atoms & varying) == 0) most = gcd(most, value.terms[i].coefficient);
    return most;
  }

  /// Writes the value as `step * high + low` with `0 <= low < step`, if it can. An operation on multiples of `step` is
  /// then independent of `low`, the part that varies by lane.
  constexpr bool divides_without_carry(const polynomial& value, integer step, lane_mask lanes, division& parts) const {
    if (step <= 1) return false;
    parts = divide_terms(value, step);
    const interval carries = quotient(range(parts.low, lanes), step);
    if (carries.low != carries.high || !is_finite(carries.low)) return false;
    parts.high.add_constant(carries.low);
    parts.low.add_constant(times(-carries.low, step));
    return true;
  }

  constexpr void derive_product(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const polynomial& x = forms[it.a];
    const polynomial& y = forms[it.b];
    if (x.size == 0 || y.size == 0) {
      result.add(y.size == 0 ? x : y, y.size == 0 ? y.constant : x.constant);
      ranges[at] = product(ranges[it.a], ranges[it.b]);
      return;
    }
    if ((depends(x) | depends(y)) == 0) return tabulate(result, at, lanes);
    result.add_product(x, y);
    ranges[at] = product(range_of_node(it.a, lanes), range_of_node(it.b, lanes));
  }

  constexpr void derive_shift(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const polynomial& x = forms[it.a];
    const polynomial& y = forms[it.b];
    interval by = range_of_node(it.b, lanes);
    if (by.low < 0 || by.high > longest_shift) {
      may_fault(at, depends(y));
      by = {0, longest_shift};
    }
    const interval powers = powers_of_two({by.low, most(by.low, by.high)});
    if (it.op == operation::shift_right) {
      ranges[at] = hull(quotient(ranges[it.a], powers.low), quotient(ranges[it.a], powers.high));
      if (powers.low == powers.high) return derive_floor(result, at, lanes, x, powers.low, false, 1);
      return add_atom(result, at, lanes, ranges[at], x, y);
    }
    ranges[at] = product(ranges[it.a], powers);
    // Overflow is a fault only if the shift causes it. If the operand is already unbounded, treat the shift as a
    // product.
    if (is_finite(ranges[it.a]) && !is_finite(ranges[at])) may_fault(at, depends(x) | depends(y));
    if (powers.low == powers.high) return result.add(x, powers.low);
    if ((depends(x) | depends(y)) == 0) return tabulate(result, at, lanes);
    result.add_multiple(x, {powers.low, 0, create({quotient(powers, powers.low), depends(y), at}, varies(y), false)});
  }

  /// `value / divisor` or `value % divisor`, rounding down, times a sign.
  constexpr void derive_floor(polynomial& result, int at, lane_mask lanes, const polynomial& value, integer divisor,
                              bool remainder, integer sign) {
    const division parts = divide_terms(value, divisor);
    const interval quotients = quotient(range(parts.low, lanes), divisor);
    if (!remainder) result.add(parts.high, sign);
    if (quotients.low == quotients.high && is_finite(quotients.low)) {
      if (remainder) result.add(parts.low, sign);
      return result.add_constant(times(sign * quotients.low, remainder ? -divisor : 1));
    }
    integer factor = divisor;
    for (int i = 0; i < parts.low.size; ++i) factor = gcd(factor, parts.low.terms[i].coefficient);
    const integer step = shared_step(parts.low, divisor);
    if (division within{}; step > factor && step < divisor && divides_without_carry(parts.low, step, lanes, within)) {
      if (!remainder) return add_atom(result, at, lanes, quotients, within.high, {}, sign);
      result.add(within.low, sign);
      return add_atom(result, at, lanes, {0, divisor / step - 1}, within.high, {}, sign * step);
    }
    if (!remainder) return add_atom(result, at, lanes, quotients, parts.low, {}, sign);
    // All terms and the divisor may share a factor, which the remainder keeps.
    result.constant = sign * floor_remainder(value.constant, factor);
    add_atom(result, at, lanes, {0, divisor / factor - 1}, parts.low, {}, sign * factor);
  }

  /// Handles a division whose quotient is 0 or 1, as at a periodic boundary. Returns false unless it is known in each
  /// lane.
  constexpr bool derive_wrap(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const bool remainder = it.op == operation::remainder;
    const polynomial& x = forms[it.a];
    const polynomial& y = forms[it.b];
    const polynomial once = difference(x, y);
    const interval past = range(once, lanes);
    if (past.high >= 0 && range(difference(once, y), lanes).high >= 0) return false;
    if (past.high < 0 || past.low >= 0) {
      if (remainder) result = past.high < 0 ? x : once;
      if (!remainder) result.constant = past.high < 0 ? 0 : 1;
      return true;
    }
    if (depends(once) != 0) return false;
    if (remainder) {
      result = x;
      result.add_multiple(y, {-1, 0, create({{0, 1}, 0, at}, true, false)});
    } else {
      tabulate(result, at, lanes);
    }
    return true;
  }

  constexpr void derive_division(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const polynomial& x = forms[it.a];
    const polynomial& y = forms[it.b];
    const bool remainder = it.op == operation::remainder;
    const interval top = ranges[it.a].low >= 0 ? ranges[it.a] : range_of_node(it.a, lanes);
    const interval by = y.size == 0 ? ranges[it.b] : range_of_node(it.b, lanes);
    if (contains(by, 0)) may_fault(at, depends(y));
    ranges[at] = result_of(it.op, top, by);
    if (y.size == 0 && y.constant > 0) {
      if (top.low >= 0 || x.content() % y.constant == 0)
        return derive_floor(result, at, lanes, x, y.constant, remainder, 1);
      if (top.high <= 0) return derive_floor(result, at, lanes, difference({}, x), y.constant, remainder, -1);
    } else if (top.low >= 0 && by.low > 0) {
      if (derive_wrap(result, at, lanes)) return;
      // With a common factor f, (f * high + low) / (f * rest) is high / rest.
      const integer factor = y.content();
      if (division parts{}; divides_without_carry(x, factor, lanes, parts)) {
        if (!remainder) return add_atom(result, at, lanes, ranges[at], parts.high, y);
        result = parts.low;
        return add_atom(result, at, lanes, quotient(ranges[at], factor), parts.high, y, factor);
      }
    }
    add_atom(result, at, lanes, ranges[at], x, y);
  }

  constexpr void derive_mask(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const bool swapped = forms[it.a].size == 0;
    const polynomial& x = forms[swapped ? it.b : it.a];
    const polynomial& y = forms[swapped ? it.a : it.b];
    const interval right = ranges[swapped ? it.a : it.b];
    ranges[at] = masked(ranges[it.a], ranges[it.b]);
    if (y.size != 0) {
      // In `x & y`, the bits of x above the highest bit of y do not matter.
      const bool narrow = right.low >= 0 && right.high < infinity / 2;
      return add_atom(result, at, lanes, ranges[at], narrow ? divide_terms(x, power_of_two_above(right.high)).low : x,
                      y);
    }
    const integer mask = y.constant;
    if (mask == 0) return;
    const integer lowest = mask & -mask;
    if (mask == -lowest) return derive_floor(result, at, lanes, x, lowest, false, lowest);  // rounds down
    const integer period = power_of_two_above(mask < 0 ? ~mask : mask);
    if (period >= infinity) return add_atom(result, at, lanes, ranges[at], x);
    if (mask == period - 1) return derive_floor(result, at, lanes, x, period, true, 1);
    if (mask < 0) return derive_bits(result, at, lanes);
    polynomial low = divide_terms(x, period).low;
    const interval above = quotient(range(low, lanes), lowest);
    if (above.low == above.high && is_finite(times(above.low, lowest)))
      return result.add_constant(above.low * lowest & mask);
    if (division parts{}; divides_without_carry(low, shared_step(low, lowest), lanes, parts)) low = parts.high;
    add_atom(result, at, lanes, {0, ranges[at].high / lowest}, low, {}, lowest);
  }

  /// `|`, `^`, and `&` with a negative mask, change only the low bits of one side, so its high terms pass through.
  constexpr void derive_bits(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const bool clears = it.op == operation::bit_and;
    interval left = range_of_node(it.a, lanes);
    interval right = range_of_node(it.b, lanes);
    const bool swapped = clears ? forms[it.a].size == 0 : left.low >= 0 && (right.low < 0 || left.high < right.high);
    if (swapped) {
      const interval other = left;
      left = right;
      right = other;
    }
    const polynomial& x = forms[swapped ? it.b : it.a];
    const polynomial& y = forms[swapped ? it.a : it.b];
    const integer period = clears          ? power_of_two_above(~y.constant)
                           : right.low < 0 ? infinity
                                           : power_of_two_above(right.high);
    if (period >= infinity) return add_atom(result, at, lanes, any_integer, x, y);
    const auto widened = [period](interval values) {
      return sum(scaled(quotient(values, period), period), {0, period - 1});
    };
    ranges[at] = widened(left);
    if (!clears && x.content() % period == 0) {  // the two sides share no bit
      result = x;
      return result.add(y, 1);
    }
    const division parts = divide_terms(x, period);
    result.add(parts.high, period);
    // The bits below the other operand's lowest set bit also pass through.
    const integer untouched = (clears ? ~y.constant : y.content()) | period;
    const integer step = shared_step(parts.low, untouched & -untouched);
    if (division within{}; divides_without_carry(parts.low, step, lanes, within)) {
      result.add(within.low, 1);
      return add_atom(result, at, lanes, quotient(widened(range(parts.low, lanes)), step), within.high, y, step);
    }
    // Bits that are zero on both sides stay zero.
    const integer both = parts.low.content() | (clears ? 0 : y.content()) | period;
    add_atom(result, at, lanes, quotient(widened(range(parts.low, lanes)), both & -both), parts.low, y, both & -both);
  }
};

}  // namespace coalescing::detail
