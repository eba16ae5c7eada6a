// Integer arithmetic as linear constraints.
//
// Sums, and products, quotients, shifts and masks by constants, are exact. Any other result is a new column, tied to
// its operands by facts that always hold. Equal operations share one column, so two threads agree on `k % 2`.
#pragma once

#include <coalesce/engine/ir/operation.hpp>
#include <coalesce/engine/race/formula.hpp>

namespace coalescing::detail::races {

/// The range can be narrower than the form shows: `x - 32 * q` is a remainder, from 0 to 31.
struct amount : linear_form {
  interval range;

  constexpr bool is_constant() const { return range.low == range.high && is_finite(range.low); }
};

constexpr amount exactly(integer value) { return {constant_form(value), {value, value}}; }

constexpr amount narrowed(amount x, interval range) {
  x.range = overlap(x.range, range);
  return x;
}

struct linearizer : formula {
  static constexpr int max_results = 72;
  static constexpr operation rounding_down = operation::argument;  // a key that no arithmetic has

  /// A product is listed twice, once with each operand as `y`.
  struct known_result {
    operation op;
    amount x, y, value;
    int origin;
  };
  column_set uniform_columns;  // that depend on params alone
  bool divisors_are_nonzero;   // for divisions that are sure to run
  int origin;                  // of new results: 0 if unknown, 1 or 2 for a thread, and minus that within its divisions
  int result_count;
  known_result results[max_results];
  bool is_new;  // the latest of `column_for`, whose facts are then still to be required

  bool is_assuming;  // that the amounts are within their ranges, which may be false
  int excuse;        // the clause that it is false

  constexpr void require_fact(int clause) { require(is_assuming ? either(clause, excuse) : clause); }

  /// Forgets the results from `first` on that rest on the assumption. Rounding down uses only the columns' own bounds.
  constexpr void end_assuming(int first) {
    for (int i = first; i < result_count; ++i)
      if (!is_assuming || results[i].op == rounding_down) results[first++] = results[i];
    result_count = first;
    is_assuming = false;
  }

  constexpr bool is_uniform(const amount& x) const { return (x.columns() & ~uniform_columns) == 0; }

  constexpr amount any_within(interval range) { return {new_column(range), range}; }

  /// An operation from `add` to `bit_xor`.
  constexpr amount apply(operation op, const amount& x, const amount& y) {
    work += 12;
    if (x.is_constant() && y.is_constant()) {
      const computed_value result = compute(op, x.range.low, y.range.low);
      return result.fault == fault::none ? exactly(result.value) : any_within(any_integer);
    }
    switch (op) {
      case operation::add: return plus(x, y, 1);
      case operation::subtract: return plus(x, y, -1);
      case operation::multiply: return multiply(x, y);
      case operation::divide:
      case operation::remainder: return divide(op, x, y);
      case operation::shift_left: return multiply(x, shifted_constant(op, 1, y));
      case operation::shift_right: return shifted_right(x, y);
      case operation::bit_and: return bits_in_common(x, y);
      case operation::bit_or:
      case operation::bit_xor: return with_bits(op, x, y);
      case COALESCE_DETAIL_LEAF:
      case COALESCE_DETAIL_CONDITION:
      case COALESCE_DETAIL_CONTROL:
      case COALESCE_DETAIL_SHORTHAND: break;
    }
    return any_within(any_integer);
  }

  /// `x` where the first clause holds, and `y` where the second does.
  constexpr amount choose(int first, const amount& x, int second, const amount& y) {
    const amount result = any_within(hull(x.range, y.range));
    const int takes_x = both(first, equal(result, x));
    require_fact(either(takes_x, both(second, equal(result, y))));
    return result;
  }

  /// `x + factor * y`.
  constexpr amount plus(const amount& x, const amount& y, integer factor) {
    const amount total{weighted(x, 1, y, factor), sum(x.range, scaled(y.range, factor))};
    if (total.lost) return any_within(total.range);
    return total.size < x.size + y.size ? narrowed(total, total.range_within(bounds)) : total;
  }

  /// `first + step * x`.
  constexpr amount stepped(const amount& x, integer first, integer step = 1) {
    return first == 0 && step == 1 ? x : plus(exactly(first), x, step);
  }

  constexpr amount multiply(const amount& x, const amount& y) {
    if (x.is_constant()) return stepped(y, 0, x.range.low);
    if (y.is_constant()) return stepped(x, 0, y.range.low);
    const amount value = column_for(operation::multiply, x, y);
    if (!is_new) return value;
    if (!x.equals(y)) remember(operation::multiply, y, x, value);
    bound_product(x, y, value);
    bound_product(y, x, value);
    return value;
  }

  /// `floor(x / divisor)`. Whole multiples come out first: `(32 * warp + lane) / 8` is `4 * warp + lane / 8`.
  constexpr amount round_down(const amount& x, integer divisor) {
    if (divisor == 1) return x;
    const interval range = quotient(x.range, divisor);
    if (range.low == range.high || x.lost) return any_within(range);
    linear_form whole = constant_form(floor_divide(x.constant, divisor));
    amount rest = exactly(floor_remainder(x.constant, divisor));
    for (int i = 0; i < x.size; ++i) {
      const linear_term it = x.terms[i];
      it.factor % divisor == 0 ? whole.terms[whole.size++] = {it.column, it.factor / divisor}
                               : rest.terms[rest.size++] = it;
    }
    rest.range = rest.range_within(bounds);
    const amount part = column_for(rounding_down, rest, exactly(divisor), quotient(rest.range, divisor));
    if (is_new && !part.is_constant()) require(equal(weighted(rest, 1, part, -divisor), new_column({0, divisor - 1})));
    return {weighted(whole, 1, part, 1), range};
  }

  constexpr amount low_part(const amount& x, integer modulus) {
    return narrowed(plus(x, round_down(x, modulus), -modulus), {0, modulus - 1});
  }

  /// C++ rounds towards zero.
  constexpr amount divide(operation op, const amount& x, const amount& y) {
    const bool gives_remainder = op == operation::remainder;
    if (const integer divisor = y.range.low; y.is_constant() && divisor > 0) {
      amount whole = round_down(x, divisor);
      if (x.range.low < 0) {
        const amount if_negative = round_down(stepped(x, divisor - 1), divisor);
        whole = choose(not_negative(x), whole, less(x, {}), if_negative);
      }
      return gives_remainder ? narrowed(plus(x, whole, -divisor), remainders(x.range, y.range)) : whole;
    }
    // `i / (h * w)` is `i / w / h`, which shares the columns of an earlier `i / w`.
    for (int i = 0; i < result_count && !gives_remainder; ++i) {
      const known_result& sizes = results[i];
      if (sizes.op != operation::multiply || !sizes.value.equals(y)) continue;
      if (const int first = find(op, x, sizes.x); first >= 0) return divide(op, results[first].value, sizes.y);
    }
    const amount whole = column_for(operation::divide, x, y);
    const amount rest = column_for(operation::remainder, x, y);
    if (is_new) relate_division(x, y, whole, rest);
    return gives_remainder ? rest : whole;
  }

 private:
  /// The number of a known result; else -1.
  constexpr int find(operation op, const amount& x, const amount& y) const {
    int at = result_count - 1;
    while (at >= 0 && !(results[at].op == op && results[at].x.equals(x) && results[at].y.equals(y))) --at;
    return at;
  }

  constexpr void remember(operation op, const amount& x, const amount& y, const amount& value) {
    if (result_count < max_results && !x.lost && !y.lost && value.size == 1)
      results[result_count++] = {op, x, y, value, origin};
  }

  constexpr amount column_for(operation op, const amount& x, const amount& y) {
    return column_for(op, x, y, result_of(op, x.range, y.range));
  }

  constexpr amount column_for(operation op, const amount& x, const amount& y, interval range) {
    const int known = find(op, x, y);
    work += result_count;
    is_new = known < 0;
    if (!is_new) return results[known].value;
    const amount value = any_within(range);
    remember(op, x, y, value);
    if (is_uniform(x) && is_uniform(y)) uniform_columns |= value.columns();
    return value;
  }

  /// The stride of a tree, such as `128 >> level`: one case for each of the first levels.
  constexpr amount shifted_constant(operation op, integer x, const amount& bits) {
    const interval shifts = overlap(bits.range, {0, longest_shift});
    const computed_value first = compute(op, x, shifts.low);
    const computed_value last = compute(op, x, shifts.high);
    if (first.fault != fault::none || last.fault != fault::none) return any_within(any_integer);
    if (first.value == last.value) return exactly(first.value);
    const amount value =
        column_for(op, exactly(x), bits, {least(first.value, last.value), most(first.value, last.value)});
    if (!is_new) return value;
    const integer last_case = least(shifts.high, shifts.low + 12);
    int cases = either(less(constant_form(last_case), bits), less(bits, {}));
    for (integer shift = last_case; shift >= shifts.low; --shift)
      cases = either(both(is_zero(bits + -shift), is_zero(value + -compute(op, x, shift).value)), cases);
    require_fact(cases);
    return value;
  }

  constexpr amount shifted_right(const amount& x, const amount& bits) {
    if (x.is_constant()) return shifted_constant(operation::shift_right, x.range.low, bits);
    const amount power = shifted_constant(operation::shift_left, 1, bits);
    if (power.is_constant()) return round_down(x, power.range.low);
    return x.range.low >= 0 ? divide(operation::divide, x, power) : column_for(operation::shift_right, x, bits);
  }

  constexpr void bound_product(const amount& row, const amount& pitch, const amount& start) {
    if (pitch.range.low >= 0 && magnitude(row.range.high) <= 1024) require_fact(at_most(start, pitch * row.range.high));
  }

  /// `x == whole * y + rest`, where `x` is not negative and `y` is positive.
  constexpr void relate_division(const amount& x, const amount& y, const amount& whole, const amount& rest) {
    origin = -origin;
    int facts = equal(x, plus(multiply(whole, y), rest, 1));
    origin = -origin;
    facts = both(facts, less(rest, y));
    facts = both(facts, not_negative(rest));
    facts = both(facts, not_negative(whole));
    facts = either(facts, less(x, {}));
    require_fact(either(facts, less(y, constant_form(divisors_are_nonzero ? 0 : 1))));
  }

  /// Each run of ones is a difference of two remainders: `x & 0b11000` is `x % 32 - x % 8`.
  constexpr amount masked(const amount& x, integer mask) {
    if (mask < 0) return plus(x, masked(x, ~mask), -1);
    amount total{};
    for (integer rest = mask; rest != 0 && (x.range.low < 0 || (rest & -rest) <= x.range.high);) {
      const integer lowest = rest & -rest;
      const integer above = (rest + lowest) & ~rest;
      total = plus(total, low_part(round_down(x, lowest), above / lowest), lowest);
      rest &= -above;
    }
    return total;
  }

  constexpr amount bits_in_common(const amount& x, const amount& y) {
    if (x.is_constant()) return masked(y, x.range.low);
    if (y.is_constant()) return masked(x, y.range.low);
    // `x & (stride - 1)` is `x % stride` if the stride is a power of two.
    for (int i = 0; i < result_count && x.range.low >= 0; ++i) {
      const known_result& it = results[i];
      if (class_of(it.op) == op_class::shift && it.x.is_constant() && is_power_of_two(it.x.range.low) &&
          it.value.range.low > 0 && it.value.equals(y + 1))
        return divide(operation::remainder, x, it.value);
    }
    return column_for(operation::bit_and, x, y);
  }

  /// A swizzle replaces one field of bits and leaves the rest, so each row stays where it is:
  ///
  ///     x        ....rrrfff...
  ///     mask     .......mmm000
  ///     x ^ mask ....rrrsss...      s = f ^ m is a new column
  ///
  /// For a fixed mask, XOR is injective: equal results and equal masks imply equal fields. It is also its own inverse,
  /// which pairs the threads of a butterfly.
  constexpr amount swizzled(const amount& x, const amount& mask) {
    const integer modulus = power_of_two_above(mask.range.high);
    const integer factors = mask.lost ? 1 : gcd(mask.content(), mask.constant) | modulus;
    const integer unit = factors & -factors;
    const amount field = low_part(round_down(x, unit), modulus / unit);
    const amount by = round_down(mask, unit);
    const int earlier = result_count;
    const amount result = column_for(operation::bit_xor, field, by, {0, modulus / unit - 1});
    for (int i = 0; i < earlier && is_new; ++i) {
      const known_result& other = results[i];
      if (other.op != operation::bit_xor) continue;
      const int masks_differ = differ(by, other.y);
      require_fact(either(equal(field, other.x), either(differ(result, other.value), masks_differ)));
      if (masks_differ != nothing) continue;
      require_fact(either(equal(result, other.x), differ(field, other.value)));
      require_fact(either(equal(field, other.value), differ(result, other.x)));
    }
    return plus(x, plus(result, field, -1), unit);
  }

  /// `x | y` is `x + y - (x & y)`, and `x ^ y` takes the common bits away once more.
  constexpr amount with_bits(operation op, const amount& x, const amount& y) {
    const bool x_is_smaller = x.range.low >= 0 && (y.range.low < 0 || x.range.high < y.range.high);
    const amount& smaller = x_is_smaller ? x : y;
    const interval range = bit_patterns(x.range, y.range);
    if (op == operation::bit_xor && !x.is_constant() && !y.is_constant() && contains({0, max_factor}, smaller.range))
      return narrowed(swizzled(x_is_smaller ? y : x, smaller), range);
    const amount total = plus(x, y, 1);
    return narrowed(plus(total, bits_in_common(x, y), op == operation::bit_or ? -1 : -2), range);
  }
};

}  // namespace coalescing::detail::races
