// Integer arithmetic as linear constraints.
//
// Sums, and products, quotients, shifts and masks by constants, are exact. Any other result is a new column, tied to
// its operands by facts that always hold. Equal operations share one column, so two threads agree on `k % 2`.
#pragma once

#include <coalesce/engine/ir/operation.hpp>
#include <coalesce/engine/race/formula.hpp>

namespace coalescing::detail::races {

/// The range can be narrower than the form shows: `x - 32 * q` is a remainder, from 0 to 31.
struct amount {
  linear_form form;
  interval range;

  constexpr bool is_constant() const { return range.low == range.high && is_finite(range.low); }
};

constexpr amount exactly(integer value) { return {constant_form(value), {value, value}}; }

struct linearizer : formula {
  constexpr linearizer() : formula{} {}

  constexpr amount any_within(interval range) { return {new_column(range), range}; }

  /// An operation from `add` to `bit_xor`.
  constexpr amount apply(operation op, const amount& x, const amount& y) {
    work += 12;
    if (x.is_constant() && y.is_constant()) {
      const computed_value result = compute(op, x.range.low, y.range.low);
      return result.fault == fault::none ? exactly(result.value) : any_within(any_integer);
    }
    const bool by_bits = y.is_constant() && contains({0, longest_shift}, y.range.low);
    switch (op) {
      case operation::add: return plus(x, y, 1);
      case operation::subtract: return plus(x, y, -1);
      case operation::multiply: return multiply(x, y);
      case operation::divide:
      case operation::remainder: return divide(op, x, y);
      case operation::shift_left:
        return multiply(x, by_bits ? exactly(integer{1} << y.range.low) : shifted_constant(op, exactly(1), y));
      case operation::shift_right:
        if (by_bits) return round_down(x, integer{1} << y.range.low);
        return x.is_constant() ? shifted_constant(op, x, y) : result_of(op, x, y, hull(x.range, {0, 0}));
      case operation::bit_and: return bits_in_common(x, y);
      default: return with_bits(op, x, y);
    }
  }

  /// `x` where the first clause holds, and `y` where the second does.
  constexpr amount choose(int first, const amount& x, int second, const amount& y) {
    const amount result = any_within(hull(x.range, y.range));
    const int takes_x = both(first, equal(result.form, x.form));
    require(either(takes_x, both(second, equal(result.form, y.form))));
    return result;
  }

 private:
  static constexpr int max_results = 40;
  static constexpr operation rounding_down = operation::argument;  // a key that no arithmetic has
  struct known_result {
    operation op;
    amount x, y, value;
  };
  int result_count_ = 0;
  known_result results_[max_results] = {};
  bool is_new_ = false;  // the latest of `result_of`, whose facts are then still to be required

  constexpr amount result_of(operation op, const amount& x, const amount& y, interval range) {
    is_new_ = false;
    work += result_count_;
    for (int i = 0; i < result_count_ && !x.form.lost && !y.form.lost; ++i)
      if (results_[i].op == op && results_[i].x.form.equals(x.form) && results_[i].y.form.equals(y.form))
        return results_[i].value;
    const amount value = any_within(range);
    if (result_count_ < max_results && !x.form.lost && !y.form.lost) results_[result_count_++] = {op, x, y, value};
    is_new_ = true;
    return value;
  }

  /// `x + factor * y`.
  constexpr amount plus(const amount& x, const amount& y, integer factor) {
    amount total{weighted(x.form, 1, y.form, factor), sum(x.range, scaled(y.range, factor))};
    if (total.form.lost) return any_within(total.range);
    if (total.form.size < x.form.size + y.form.size)
      total.range = overlap(total.range, total.form.range_within(bounds));
    return total;
  }

  /// The stride of a tree, such as `128 >> level`: one case for each level, if there are few.
  constexpr amount shifted_constant(operation op, const amount& x, const amount& bits) {
    const interval shifts = overlap(bits.range, {0, longest_shift});
    const computed_value first = compute(op, x.range.low, shifts.low);
    const computed_value last = compute(op, x.range.low, shifts.high);
    if (first.fault != fault::none || last.fault != fault::none) return any_within(any_integer);
    const amount value = result_of(op, x, bits, hull({first.value, first.value}, {last.value, last.value}));
    if (!is_new_ || bits.range.low < 0 || bits.range.high > longest_shift || shifts.high - shifts.low > 12)
      return value;
    int cases = nothing;
    for (integer shift = shifts.high; shift >= shifts.low; --shift) {
      const int is_this = is_zero(affine(bits.form, 1, -shift));
      cases = either(both(is_this, is_zero(affine(value.form, 1, -compute(op, x.range.low, shift).value))), cases);
    }
    require(cases);
    return value;
  }

  constexpr amount multiply(const amount& x, const amount& y) {
    if (x.is_constant()) return plus(exactly(0), y, x.range.low);
    if (y.is_constant()) return plus(exactly(0), x, y.range.low);
    const int earlier = result_count_;
    const amount value = result_of(operation::multiply, x, y, product(x.range, y.range));
    if (!is_new_) return value;
    relate_products(x, y, value, earlier);
    relate_products(y, x, value, earlier);
    return value;
  }

  /// For rows of a run-time pitch: a later row starts at least one pitch further on.
  constexpr void relate_products(const amount& row, const amount& pitch, const amount& start, int earlier) {
    if (pitch.range.low < 0) return;
    if (contains({-1024, 1024}, row.range.low))
      require(not_negative(weighted(start.form, 1, pitch.form, -row.range.low)));
    if (contains({-1024, 1024}, row.range.high))
      require(not_negative(weighted(pitch.form, row.range.high, start.form, -1)));
    for (int i = 0; i < earlier; ++i) {
      const known_result& other = results_[i];
      const bool pitch_is_first = other.x.form.equals(pitch.form);
      if (other.op != operation::multiply || (!pitch_is_first && !other.y.form.equals(pitch.form))) continue;
      const linear_form rows_apart = difference(row.form, (pitch_is_first ? other.y : other.x).form);
      const linear_form apart = difference(start.form, other.value.form);
      const int same = both(is_zero(rows_apart), is_zero(apart));
      const int later = both(not_negative(affine(rows_apart, 1, -1)), at_most(pitch.form, apart));
      const int sooner = both(not_negative(affine(rows_apart, -1, -1)), at_most(pitch.form, affine(apart, -1)));
      require(either(same, either(later, sooner)));
    }
  }

  /// `floor(x / divisor)`. Whole multiples come out first: `(32 * warp + lane) / 8` is `4 * warp + lane / 8`.
  constexpr amount round_down(const amount& x, integer divisor) {
    const interval range = quotient(x.range, divisor);
    if (range.low == range.high) return exactly(range.low);
    if (x.form.lost) return any_within(range);
    linear_form whole = constant_form(floor_divide(x.form.constant, divisor));
    linear_form rest = constant_form(floor_remainder(x.form.constant, divisor));
    for (int i = 0; i < x.form.size; ++i) {
      const term it = x.form.terms[i];
      it.factor % divisor == 0 ? whole.terms[whole.size++] = {it.column, static_cast<int>(it.factor / divisor)}
                               : rest.terms[rest.size++] = it;
    }
    const interval rest_range = rest.range_within(bounds);
    const amount part = result_of(rounding_down, {rest, rest_range}, exactly(divisor), quotient(rest_range, divisor));
    if (is_new_ && !part.is_constant()) {
      const linear_form remainder = weighted(rest, 1, part.form, -divisor);
      require(equal(remainder, new_column({0, divisor - 1})));
    }
    return {weighted(whole, 1, part.form, 1), range};
  }

  constexpr amount low_part(const amount& x, integer modulus) {
    amount rest = plus(x, round_down(x, modulus), -modulus);
    rest.range = overlap(rest.range, {0, modulus - 1});
    return rest;
  }

  /// C++ rounds towards zero.
  constexpr amount divide(operation op, const amount& x, const amount& y) {
    const bool gives_remainder = op == operation::remainder;
    if (!y.is_constant() || y.range.low <= 0) {
      const integer size = most(magnitude(x.range.low), magnitude(x.range.high));
      const bool is_plain = x.range.low >= 0 && y.range.low >= 0 && y.range.high > 0;
      const amount value =
          result_of(op, x, y,
                    {is_plain ? 0 : -size,
                     is_plain && gives_remainder && is_finite(y.range.high) ? least(size, y.range.high - 1) : size});
      if (is_new_ && is_plain) require(at_most(value.form, x.form));
      if (is_new_ && is_plain && gives_remainder) require(either(less(value.form, y.form), is_zero(y.form)));
      return value;
    }
    const integer divisor = y.range.low;
    if (x.range.low >= 0) return gives_remainder ? low_part(x, divisor) : round_down(x, divisor);
    const amount if_positive = round_down(x, divisor);
    const amount if_negative = round_down(plus(x, exactly(divisor - 1), 1), divisor);
    const int is_positive = not_negative(x.form);
    const amount whole = choose(is_positive, if_positive, not_negative(affine(x.form, -1, -1)), if_negative);
    if (!gives_remainder) return whole;
    amount rest = plus(x, whole, -divisor);
    rest.range = overlap(rest.range, {1 - divisor, divisor - 1});
    return rest;
  }

  /// Each run of ones is a difference of two remainders: `x & 0b11000` is `x % 32 - x % 8`.
  constexpr amount masked(const amount& x, integer mask) {
    if (mask < 0) return plus(x, masked(x, ~mask), -1);
    amount total = exactly(0);
    for (integer rest = mask; rest != 0 && (x.range.low < 0 || (rest & -rest) <= x.range.high);) {
      const integer lowest = rest & -rest;
      const integer above = (rest + lowest) & ~rest;
      total = plus(total, low_part(round_down(x, lowest), above / lowest), lowest);
      rest &= -above;
    }
    return total;
  }

  constexpr amount bits_in_common(const amount& x, const amount& y) {
    if (x.is_constant() || y.is_constant()) return x.is_constant() ? masked(y, x.range.low) : masked(x, y.range.low);
    const integer limit = least(x.range.low < 0 ? infinity : x.range.high, y.range.low < 0 ? infinity : y.range.high);
    return result_of(operation::bit_and, x, y, x.range.low < 0 && y.range.low < 0 ? any_integer : interval{0, limit});
  }

  /// A swizzle replaces one field of bits and leaves the rest, so each row stays where it is:
  ///
  ///     x        ....rrrfff...
  ///     mask     .......mmm000
  ///     x ^ mask ....rrrsss...      s = f ^ m is a new column
  ///
  /// Under one mask it is one-to-one: two results differ, or their masks do, or else their fields are equal.
  constexpr amount swizzled(const amount& x, const amount& mask) {
    const integer modulus = power_of_two_above(mask.range.high);
    const integer factors = mask.form.lost ? 1 : gcd(mask.form.content(), mask.form.constant) | modulus;
    const integer unit = factors & -factors;
    const amount field = low_part(round_down(x, unit), modulus / unit);
    const amount by = round_down(mask, unit);
    const int earlier = result_count_;
    const amount result = result_of(operation::bit_xor, field, by, {0, modulus / unit - 1});
    for (int i = 0; i < earlier && is_new_; ++i) {
      const known_result& other = results_[i];
      if (other.op != operation::bit_xor) continue;
      const int masks_differ = differ(by.form, other.y.form);
      const int results_differ = differ(result.form, other.value.form);
      require(either(equal(field.form, other.x.form), either(results_differ, masks_differ)));
    }
    return plus(x, plus(result, field, -1), unit);
  }

  /// `x | y` is `x + y - (x & y)`, and `x ^ y` takes the common bits away once more.
  constexpr amount with_bits(operation op, const amount& x, const amount& y) {
    const bool x_is_smaller = x.range.low >= 0 && (y.range.low < 0 || x.range.high < y.range.high);
    const amount& small = x_is_smaller ? x : y;
    const bool is_swizzle = op == operation::bit_xor && !x.is_constant() && !y.is_constant() && small.range.low >= 0 &&
                            small.range.high < max_factor;
    amount value = is_swizzle ? swizzled(x_is_smaller ? y : x, small)
                              : plus(plus(x, y, 1), bits_in_common(x, y), op == operation::bit_or ? -1 : -2);
    if (const integer limit = power_of_two_above(most(0, most(x.range.high, y.range.high)));
        x.range.low >= 0 && y.range.low >= 0)
      value.range = overlap(value.range, {0, limit == infinity ? infinity : limit - 1});
    return value;
  }
};

}  // namespace coalescing::detail::races
