// The analysis's integers: signed, and unbounded in effect, since ranges saturate where values would overflow.
#pragma once

#include <cstddef>  // Under NVRTC this also brings the builtins that count bits.

namespace coalescing::detail {

using integer = long long;

/// Exact values stay below this in magnitude, so that a sum of two, or of four, never overflows.
inline constexpr integer infinity = integer{1} << 61;
inline constexpr integer int_max = 0x7fffffff;

constexpr integer least(integer a, integer b) { return a < b ? a : b; }
constexpr integer most(integer a, integer b) { return a < b ? b : a; }
constexpr integer magnitude(integer a) { return a < 0 ? -a : a; }
constexpr bool is_finite(integer a) { return -infinity < a && a < infinity; }
constexpr bool is_power_of_two(integer a) { return a > 0 && (a & (a - 1)) == 0; }
constexpr integer saturate(integer a) { return a > infinity ? infinity : a < -infinity ? -infinity : a; }

/// Takes any `long long`, as a user may give one.
constexpr integer times(integer a, integer b) {
  const integer size_a = a >= 0 ? a : a < -infinity ? infinity : -a;
  const integer size_b = b >= 0 ? b : b < -infinity ? infinity : -b;
  if ((size_a | size_b) >> 30 == 0 || size_a == 0 || size_b == 0 || size_a <= (infinity - 1) / size_b) return a * b;
  return (a < 0) == (b < 0) ? infinity : -infinity;
}

/// Saturation is sticky: an infinite operand gives an infinite result, whatever the other is. Never apply `+` or `-` to
/// a value that may have saturated.
constexpr integer sum(integer a, integer b) { return !is_finite(a) ? saturate(a) : saturate(is_finite(b) ? a + b : b); }

// For a positive divisor.
constexpr integer floor_divide(integer a, integer b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr integer ceil_divide(integer a, integer b) { return a / b + (a % b > 0 ? 1 : 0); }
constexpr integer floor_remainder(integer a, integer b) { return a % b + (a % b < 0 ? b : 0); }
constexpr integer round_up(integer a, integer b) { return times(ceil_divide(a, b), b); }

constexpr integer gcd(integer a, integer b) {
  while (b != 0) {
    const integer rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

/// The least power of two above a value that is not negative.
constexpr integer power_of_two_above(integer a) {
  if (a >= infinity) return infinity;
  return a == 0 ? 1 : integer{1} << (64 - __builtin_clzll(static_cast<unsigned long long>(a)));
}

/// Both ends are included. An infinite `high`, or minus infinite `low`, is no bound at all.
struct interval {
  integer low;
  integer high;
};

inline constexpr interval any_integer{-infinity, infinity};
inline constexpr interval int_values{-int_max - 1, int_max};
inline constexpr interval unsigned_values{0, 2 * int_max + 1};

constexpr interval sum(interval a, interval b) {
  return {a.low == -infinity || b.low == -infinity ? -infinity : saturate(a.low + b.low),
          a.high == infinity || b.high == infinity ? infinity : saturate(a.high + b.high)};
}

constexpr interval negated(interval a) { return {-a.high, -a.low}; }
constexpr interval hull(interval a, interval b) { return {least(a.low, b.low), most(a.high, b.high)}; }
constexpr interval overlap(interval a, interval b) { return {most(a.low, b.low), least(a.high, b.high)}; }
constexpr bool contains(interval a, integer value) { return a.low <= value && value <= a.high; }
constexpr bool contains(interval a, interval part) { return a.low <= part.low && part.high <= a.high; }
constexpr bool is_empty(interval a) { return a.low > a.high; }
constexpr bool is_finite(interval a) { return is_finite(a.low) && is_finite(a.high); }

constexpr interval scaled(interval a, integer factor) {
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

}  // namespace coalescing::detail
