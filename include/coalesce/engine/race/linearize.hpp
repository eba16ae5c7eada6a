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
  static constexpr int max_results = 48;
  static constexpr operation rounding_down = operation::argument;  // a key that no arithmetic has

  struct known_result {
    operation op;
    amount x, y, value;
    int origin;

    constexpr bool is_product() const { return op == operation::multiply && value.form.size == 1; }
    constexpr int column() const { return value.form.terms[0].column; }
    constexpr const amount& operand(int which) const { return which == 0 ? x : y; }
  };
  column_set uniform_columns;  // that depend on params alone
  bool divisors_are_nonzero;   // for divisions that are sure to run
  int origin;                  // of new results: 0 if unknown, 1 or 2 for a thread, and minus that within its divisions
  int result_count;
  known_result results[max_results];
  bool is_new;  // the latest of `column_for`, whose facts are then still to be required

  int excuse;  // while `is_assuming`, the clause that an amount is outside its range
  bool is_assuming;
  int results_before;

  /// From here on, the amounts' ranges are assumed only where the clause `outside` is false.
  constexpr void begin_assuming(int outside) {
    excuse = outside;
    is_assuming = outside != nothing;
    results_before = result_count;
  }

  /// Forgets the results that rest on those ranges. Rounding down uses only the columns' own bounds.
  constexpr void end_assuming() {
    int kept = results_before;
    for (int i = kept; i < result_count; ++i)
      if (!is_assuming || results[i].op == rounding_down) results[kept++] = results[i];
    result_count = kept;
    is_assuming = false;
  }

  constexpr void require_fact(int clause) { require(is_assuming ? either(clause, excuse) : clause); }

  constexpr bool is_uniform(const amount& x) const { return (x.form.columns() & ~uniform_columns) == 0; }

  constexpr amount any_within(interval range) { return {new_column(range), range}; }

  /// An operation from `add` to `bit_xor`.
  constexpr amount apply(operation op, const amount& x, const amount& y) {
    work += 12;
    if (x.is_constant() && y.is_constant()) {
      const computed_value result = compute(op, x.range.low, y.range.low);
      return result.fault == fault::none ? exactly(result.value) : any_within(any_integer);
    }
    const bool by_bits = y.is_constant() && contains({0, longest_shift}, y.range.low);
    if (op == operation::add || op == operation::subtract) return plus(x, y, op == operation::add ? 1 : -1);
    if (op == operation::multiply) return multiply(x, y);
    if (op == operation::divide || op == operation::remainder) return divide(op, x, y);
    if (op == operation::shift_left)
      return multiply(x, by_bits ? exactly(integer{1} << y.range.low) : shifted_constant(op, exactly(1), y));
    if (op == operation::shift_right && by_bits) return round_down(x, integer{1} << y.range.low);
    if (op == operation::shift_right && x.is_constant()) return shifted_constant(op, x, y);
    if (op == operation::shift_right && x.range.low >= 0)
      return divide(operation::divide, x, shifted_constant(operation::shift_left, exactly(1), y));
    if (op == operation::bit_and) return bits_in_common(x, y);
    return op == operation::bit_or || op == operation::bit_xor ? with_bits(op, x, y) : column_for(op, x, y);
  }

  /// `x` where the first clause holds, and `y` where the second does.
  constexpr amount choose(int first, const amount& x, int second, const amount& y) {
    const amount result = any_within(hull(x.range, y.range));
    const int takes_x = both(first, equal(result.form, x.form));
    require_fact(either(takes_x, both(second, equal(result.form, y.form))));
    return result;
  }

  constexpr amount column_for(operation op, const amount& x, const amount& y) {
    return column_for(op, x, y, result_of(op, x.range, y.range));
  }

  constexpr amount column_for(operation op, const amount& x, const amount& y, interval range) {
    is_new = false;
    work += result_count;
    for (int i = 0; i < result_count && !x.form.lost && !y.form.lost; ++i)
      if (results[i].op == op && results[i].x.form.equals(x.form) && results[i].y.form.equals(y.form))
        return results[i].value;
    const amount value = any_within(range);
    if (result_count < max_results && !x.form.lost && !y.form.lost) results[result_count++] = {op, x, y, value, origin};
    if (is_uniform(x) && is_uniform(y)) uniform_columns |= value.form.columns();
    if (op == operation::multiply || class_of(op) == op_class::division) loose_columns |= value.form.columns();
    is_new = true;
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

  /// The stride of a tree, such as `128 >> level`: one case for each of the first levels.
  constexpr amount shifted_constant(operation op, const amount& x, const amount& bits) {
    const interval shifts = overlap(bits.range, {0, longest_shift});
    const computed_value first = compute(op, x.range.low, shifts.low);
    const computed_value last = compute(op, x.range.low, shifts.high);
    if (first.fault != fault::none || last.fault != fault::none) return any_within(any_integer);
    const amount value = column_for(op, x, bits, hull({first.value, first.value}, {last.value, last.value}));
    if (!is_new) return value;
    const integer last_case = least(shifts.high, shifts.low + 12);
    int cases = less(constant_form(last_case), bits.form);
    cases = either(cases, less(bits.form, constant_form(0)));
    for (integer shift = last_case; shift >= shifts.low; --shift) {
      const int is_this = is_zero(affine(bits.form, 1, -shift));
      cases = either(both(is_this, is_zero(affine(value.form, 1, -compute(op, x.range.low, shift).value))), cases);
    }
    require_fact(cases);
    return value;
  }

  constexpr amount multiply(const amount& x, const amount& y) {
    if (x.is_constant()) return plus(exactly(0), y, x.range.low);
    if (y.is_constant()) return plus(exactly(0), x, y.range.low);
    for (int i = 0; i < result_count && !x.form.lost && !y.form.lost; ++i)
      if (results[i].is_product() && results[i].x.form.equals(y.form) && results[i].y.form.equals(x.form))
        return results[i].value;
    const amount value = column_for(operation::multiply, x, y);
    if (!is_new) return value;
    bound_product(x, y, value);
    bound_product(y, x, value);
    return value;
  }

  constexpr void bound_product(const amount& row, const amount& pitch, const amount& start) {
    if (pitch.range.low < 0) return;
    if (contains({-1024, 1024}, row.range.low))
      require_fact(not_negative(weighted(start.form, 1, pitch.form, -row.range.low)));
    if (contains({-1024, 1024}, row.range.high))
      require_fact(not_negative(weighted(pitch.form, row.range.high, start.form, -1)));
  }

  /// `floor(x / divisor)`. Whole multiples come out first: `(32 * warp + lane) / 8` is `4 * warp + lane / 8`.
  constexpr amount round_down(const amount& x, integer divisor) {
    if (divisor == 1) return x;
    const interval range = quotient(x.range, divisor);
    if (range.low == range.high) return exactly(range.low);
    if (x.form.lost) return any_within(range);
    linear_form whole = constant_form(floor_divide(x.form.constant, divisor));
    linear_form rest = constant_form(floor_remainder(x.form.constant, divisor));
    for (int i = 0; i < x.form.size; ++i) {
      const linear_term it = x.form.terms[i];
      it.factor % divisor == 0 ? whole.terms[whole.size++] = {it.column, it.factor / divisor}
                               : rest.terms[rest.size++] = it;
    }
    const interval rest_range = rest.range_within(bounds);
    const amount part = column_for(rounding_down, {rest, rest_range}, exactly(divisor), quotient(rest_range, divisor));
    if (is_new && !part.is_constant()) {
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

  /// `x == whole * y + rest`, where `x` is not negative and `y` is positive.
  constexpr void relate_division(const amount& x, const amount& y, const amount& whole, const amount& rest) {
    origin = -origin;
    int facts = equal(x.form, plus(multiply(whole, y), rest, 1).form);
    origin = -origin;
    facts = both(facts, less(rest.form, y.form));
    facts = both(facts, not_negative(rest.form));
    facts = both(facts, not_negative(whole.form));
    facts = either(facts, less(x.form, constant_form(0)));
    require_fact(either(facts, less(y.form, constant_form(divisors_are_nonzero ? 0 : 1))));
  }

  /// C++ rounds towards zero.
  constexpr amount divide(operation op, const amount& x, const amount& y) {
    const bool gives_remainder = op == operation::remainder;
    // `i / (h * w)` is `i / w / h`, which shares the columns of an earlier `i / w`.
    for (int i = 0; i < 2 * result_count && !gives_remainder && y.form.size == 1 && !x.form.lost; ++i) {
      const known_result& sizes = results[i / 2];
      if (!sizes.is_product() || !sizes.value.form.equals(y.form)) continue;
      for (int j = 0; j < result_count; ++j)
        if (results[j].op == op && results[j].x.form.equals(x.form) &&
            results[j].y.form.equals(sizes.operand(i % 2).form))
          return divide(op, results[j].value, sizes.operand(1 - i % 2));
    }
    if (!y.is_constant() || y.range.low <= 0) {
      const amount whole = column_for(operation::divide, x, y);
      const amount rest = column_for(operation::remainder, x, y);
      if (is_new) relate_division(x, y, whole, rest);
      return gives_remainder ? rest : whole;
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
    // `x & (stride - 1)` is `x % stride` if the stride is a power of two.
    for (int i = 0; i < result_count && x.range.low >= 0; ++i) {
      const known_result& it = results[i];
      if (it.op == operation::shift_left || it.op == operation::shift_right)
        if (it.x.is_constant() && is_power_of_two(it.x.range.low) && it.value.range.low > 0 &&
            it.value.form.equals(affine(y.form, 1, 1)))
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
    const integer factors = mask.form.lost ? 1 : gcd(mask.form.content(), mask.form.constant) | modulus;
    const integer unit = factors & -factors;
    const amount field = low_part(round_down(x, unit), modulus / unit);
    const amount by = round_down(mask, unit);
    const int earlier = result_count;
    const amount result = column_for(operation::bit_xor, field, by, {0, modulus / unit - 1});
    for (int i = 0; i < earlier && is_new; ++i) {
      const known_result& other = results[i];
      if (other.op != operation::bit_xor) continue;
      const int masks_differ = differ(by.form, other.y.form);
      const int results_differ = differ(result.form, other.value.form);
      require_fact(either(equal(field.form, other.x.form), either(results_differ, masks_differ)));
      for (int turn = 0; turn < 2 && masks_differ == nothing; ++turn) {
        const int is_other = turn == 0 ? differ(field.form, other.value.form) : differ(result.form, other.x.form);
        require_fact(
            either(turn == 0 ? equal(result.form, other.x.form) : equal(field.form, other.value.form), is_other));
      }
    }
    return plus(x, plus(result, field, -1), unit);
  }

  /// `x | y` is `x + y - (x & y)`, and `x ^ y` takes the common bits away once more.
  constexpr amount with_bits(operation op, const amount& x, const amount& y) {
    const bool x_is_smaller = x.range.low >= 0 && (y.range.low < 0 || x.range.high < y.range.high);
    const amount& smaller = x_is_smaller ? x : y;
    const bool is_swizzle = op == operation::bit_xor && !x.is_constant() && !y.is_constant() &&
                            smaller.range.low >= 0 && smaller.range.high < max_factor;
    amount value = is_swizzle ? swizzled(x_is_smaller ? y : x, smaller)
                              : plus(plus(x, y, 1), bits_in_common(x, y), op == operation::bit_or ? -1 : -2);
    value.range = overlap(value.range, result_of(op, x.range, y.range));
    return value;
  }
};

}  // namespace coalescing::detail::races
