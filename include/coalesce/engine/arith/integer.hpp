// Saturating integer arithmetic. A result of 2^61 or more in magnitude becomes infinite, and stays so.
#pragma once

#include <coalesce/support/compiler.hpp>

#include <cstddef>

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
  // The estimate shows whether the product fits 64 bits, without a division.
  const double estimate = static_cast<double>(a) * static_cast<double>(b);
  if (estimate < 0x1p60 && estimate > -0x1p60) return a * b;
  return estimate > 0x1p62 ? infinity : estimate < -0x1p62 ? -infinity : saturate(a * b);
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
  return a == 0 ? 1 : integer{1} << (64 - COALESCE_DETAIL_CLZ(static_cast<unsigned long long>(a)));
}

}  // namespace coalescing::detail
