// A sum of integer unknowns times constants. The unknowns are called columns, as in a matrix of constraints.
#pragma once

#include <coalesce/engine/arith/interval.hpp>

namespace coalescing::detail::races {

inline constexpr int max_columns = 64;
inline constexpr int max_terms = 16;

// With these limits, 16 terms and a constant do not overflow.
inline constexpr integer max_factor = integer{1} << 44;
inline constexpr integer max_bound = integer{1} << 32;
inline constexpr integer max_constant = integer{1} << 58;  // and the largest term

using column_set = unsigned long long;

struct linear_term {
  int column;
  integer factor;
};

struct linear_form {
  integer constant;
  int size;
  bool lost;                     // it passed a limit, and says nothing
  linear_term terms[max_terms];  // by column

  constexpr integer factor_of(int column) const {
    for (int i = 0; i < size; ++i)
      if (terms[i].column == column) return terms[i].factor;
    return 0;
  }

  constexpr column_set columns() const {
    column_set all = 0;
    for (int i = 0; i < size; ++i) all |= 1ULL << terms[i].column;
    return all;
  }

  /// The greatest common divisor of the factors; 0 for a constant.
  constexpr integer content() const {
    integer divisor = 0;
    for (int i = 0; i < size && divisor != 1; ++i)
      divisor = terms[i].factor == 1 || terms[i].factor == -1 ? 1 : gcd(terms[i].factor, divisor);
    return divisor;
  }

  /// By a divisor of all the factors. The constant is rounded down.
  constexpr void divide_by(integer divisor) {
    constant = floor_divide(constant, divisor);
    for (int i = 0; i < size; ++i) terms[i].factor /= divisor;
  }

  /// Whether the terms are those of `other` times `sign`.
  constexpr bool has_terms_of(const linear_form& other, int sign = 1) const {
    if (size != other.size) return false;
    for (int i = 0; i < size; ++i)
      if (terms[i].column != other.terms[i].column || terms[i].factor != sign * other.terms[i].factor) return false;
    return true;
  }

  constexpr bool equals(const linear_form& other) const {
    return !lost && !other.lost && constant == other.constant && has_terms_of(other);
  }

  /// `infinity` if a term is too large.
  constexpr integer value_at(const integer* columns) const {
    integer total = constant;
    for (int i = 0; i < size; ++i) {
      const integer part = times(terms[i].factor, columns[terms[i].column]);
      if (part > max_constant || part < -max_constant) return infinity;
      total += part;
    }
    return saturate(total);
  }

  constexpr interval range_within(const interval* bounds) const {
    integer low = constant;
    integer high = constant;
    bool no_low = lost;
    bool no_high = lost;
    for (int i = 0; i < size; ++i) {
      const integer factor = terms[i].factor;
      const interval& bound = bounds[terms[i].column];
      const integer lowering = factor > 0 ? bound.low : bound.high;
      const integer raising = factor > 0 ? bound.high : bound.low;
      const integer limit = max_constant / (factor > 0 ? factor : -factor);
      lowering > limit || lowering < -limit ? no_low = true : low += factor * lowering;
      raising > limit || raising < -limit ? no_high = true : high += factor * raising;
    }
    return {no_low ? -infinity : saturate(low), no_high ? infinity : saturate(high)};
  }
};

constexpr linear_form constant_form(integer value) { return {value, 0, magnitude(value) > max_constant, {}}; }
constexpr linear_form column_form(int column) { return {0, 1, false, {{column, 1}}}; }

/// `p * a + q * b`.
constexpr linear_form weighted(const linear_form& a, integer p, const linear_form& b, integer q) {
  // Nearly all numbers are small, and then need no calls, which are most of the cost of constant evaluation.
  const bool is_small = p / (1 << 17) == 0 && q / (1 << 17) == 0;
  linear_form out{};
  out.constant = is_small && a.constant / max_bound == 0 && b.constant / max_bound == 0
                     ? p * a.constant + q * b.constant
                     : sum(times(p, a.constant), times(q, b.constant));
  out.lost = a.lost || b.lost || out.constant > max_constant || out.constant < -max_constant;
  for (int i = 0, j = 0; !out.lost && (i < a.size || j < b.size);) {
    const int left = i < a.size ? a.terms[i].column : max_columns;
    const int right = j < b.size ? b.terms[j].column : max_columns;
    const integer of_a = left <= right ? a.terms[i++].factor : 0;
    const integer of_b = right <= left ? b.terms[j++].factor : 0;
    const integer factor = is_small ? p * of_a + q * of_b : sum(times(p, of_a), times(q, of_b));
    if (factor == 0) continue;
    out.lost = out.size == max_terms || factor > max_factor || factor < -max_factor;
    if (!out.lost) out.terms[out.size++] = {left < right ? left : right, factor};
  }
  return out;
}

constexpr linear_form operator-(const linear_form& a, const linear_form& b) { return weighted(a, 1, b, -1); }
constexpr linear_form operator*(const linear_form& a, integer factor) { return weighted(a, factor, {}, 0); }

constexpr linear_form operator+(linear_form a, integer more) {
  a.constant = saturate(a.constant + saturate(more));
  a.lost = a.lost || a.constant > max_constant || a.constant < -max_constant;
  return a;
}

/// Widens a column's bounds to what `range_within` can take.
constexpr interval as_bounds(interval range) {
  return {range.low < -max_bound ? -infinity : least(range.low, max_bound),
          range.high > max_bound ? infinity : most(range.high, -max_bound)};
}

}  // namespace coalescing::detail::races
