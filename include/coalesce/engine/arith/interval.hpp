// Interval arithmetic, with congruences. The provers, the race solver and views all bound values with these rules.
#pragma once

#include <coalesce/engine/arith/integer.hpp>

namespace coalescing::detail {

/// Both ends are included. An infinite `high`, or minus infinite `low`, is no bound at all.
struct interval {
  integer low;
  integer high;
};

inline constexpr interval any_integer{-infinity, infinity};
inline constexpr interval int_values{-int_max - 1, int_max};
inline constexpr interval unsigned_values{0, 2 * int_max + 1};

constexpr interval sum(interval a, interval b) {
  const integer low = a.low + b.low;
  const integer high = a.high + b.high;
  return {a.low == -infinity || b.low == -infinity || low < -infinity ? -infinity
          : low > infinity                                            ? infinity
                                                                      : low,
          a.high == infinity || b.high == infinity || high > infinity ? infinity
          : high < -infinity                                          ? -infinity
                                                                      : high};
}

constexpr interval shifted(interval a, integer by) { return sum(a, {by, by}); }
constexpr interval negated(interval a) { return {-a.high, -a.low}; }
constexpr interval hull(interval a, interval b) { return {least(a.low, b.low), most(a.high, b.high)}; }
constexpr interval overlap(interval a, interval b) { return {most(a.low, b.low), least(a.high, b.high)}; }
constexpr bool contains(interval a, integer value) { return a.low <= value && value <= a.high; }
constexpr bool contains(interval a, interval part) { return a.low <= part.low && part.high <= a.high; }
constexpr bool is_empty(interval a) { return a.low > a.high; }
constexpr bool is_one_value(interval a) { return a.low == a.high && is_finite(a.low); }
constexpr bool is_finite(interval a) { return is_finite(a.low) && is_finite(a.high); }

constexpr interval scaled(interval a, integer factor) {
  if (factor == 1) return a;
  if (factor == -1) return {-a.high, -a.low};
  return factor < 0 ? interval{times(a.high, factor), times(a.low, factor)}
                    : interval{times(a.low, factor), times(a.high, factor)};
}

constexpr interval product(interval a, interval b) {
  if (a.low >= 0 && b.low >= 0) return {times(a.low, b.low), times(a.high, b.high)};
  return hull(scaled(a, b.low), scaled(a, b.high));
}

/// Rounds down, by a positive divisor.
constexpr interval quotient(interval a, integer divisor) {
  return {a.low == -infinity ? -infinity : floor_divide(a.low, divisor),
          a.high == infinity ? infinity : floor_divide(a.high, divisor)};
}

/// The values `first`, `first + step`, and so on.
struct progression {
  integer first;
  integer step;
  integer count;

  constexpr interval span() const {
    const integer last = sum(first, times(count - 1, step));
    return {least(first, last), most(first, last)};
  }
};

/// The first and last values of an interval that are `residue` past a multiple of `step`; with a step of 0, `residue`.
constexpr interval congruent_part(interval values, integer step, integer residue = 0) {
  if (step == 1) return values;
  if (step == 0) return overlap(values, {residue, residue});
  return {values.low == -infinity ? -infinity : values.low + floor_remainder(residue - values.low, step),
          values.high == infinity ? infinity : values.high - floor_remainder(values.high - residue, step)};
}

constexpr integer largest_magnitude(interval a) { return most(magnitude(a.low), magnitude(a.high)); }

/// C++'s division, which rounds towards zero.
constexpr interval divided(interval a, interval b) {
  if (b.low < 0) return {-largest_magnitude(a), largest_magnitude(a)};
  const integer least_divisor = most(b.low, 1);
  const auto nearest_to_zero = [&](integer end) { return b.high == infinity ? 0 : end / most(b.high, 1); };
  return {a.low == -infinity ? -infinity
          : a.low < 0        ? a.low / least_divisor
                             : nearest_to_zero(a.low),
          a.high == infinity ? infinity
          : a.high > 0       ? a.high / least_divisor
                             : nearest_to_zero(a.high)};
}

constexpr interval remainders(interval a, interval b) {
  const integer largest = sum(most(largest_magnitude(b), 1), -1);
  return overlap(hull(a, {0, 0}), {-largest, largest});
}

inline constexpr int longest_shift = 60;

constexpr interval powers_of_two(interval shift) {
  return {shift.low > longest_shift ? infinity : integer{1} << most(shift.low, 0),
          shift.high > longest_shift ? infinity : integer{1} << most(shift.high, 0)};
}

/// An interval that contains `a & b`, `a | b` and `a ^ b`.
constexpr interval bit_patterns(interval a, interval b) {
  const interval both = hull(a, b);
  const integer limit = power_of_two_above(most(both.high, -both.low - 1));
  if (limit == infinity || both.low == -infinity) return {both.low >= 0 ? 0 : -infinity, infinity};
  return {both.low >= 0 ? 0 : -limit, limit - 1};
}

/// An interval that contains `a & b`.
constexpr interval masked(interval a, interval b) {
  if (a.low < 0 && b.low < 0) return bit_patterns(a, b);
  return {0, least(a.low >= 0 ? a.high : infinity, b.low >= 0 ? b.high : infinity)};
}

}  // namespace coalescing::detail
