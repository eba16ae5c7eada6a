// Interval arithmetic: bounds on an operation's result, from bounds on its operands.
#pragma once

#include <coalesce/engine/ir/operation.hpp>

namespace coalescing::detail {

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

constexpr interval powers_of_two(interval shift) {
  return {shift.low > longest_shift ? infinity : integer{1} << most(shift.low, 0),
          shift.high > longest_shift ? infinity : integer{1} << most(shift.high, 0)};
}

constexpr interval of_bits(operation op, interval a, interval b) {
  if (op == operation::bit_and && (a.low >= 0 || b.low >= 0))
    return {0, least(a.low >= 0 ? a.high : infinity, b.low >= 0 ? b.high : infinity)};
  const interval both = hull(a, b);
  const integer limit = power_of_two_above(most(both.high, -both.low - 1));
  if (limit == infinity || both.low == -infinity) return {both.low >= 0 ? 0 : -infinity, infinity};
  return {both.low >= 0 ? 0 : -limit, limit - 1};
}

/// Holds every result that an operation has on values from these intervals.
constexpr interval result_of(operation op, interval a, interval b = {}, interval c = {}) {
  switch (op) {
    case operation::add: return sum(a, b);
    case operation::subtract: return sum(a, negated(b));
    case operation::multiply: return product(a, b);
    case operation::divide: return divided(a, b);
    case operation::remainder: return remainders(a, b);
    case operation::shift_left: return product(a, powers_of_two(b));
    case operation::shift_right: return hull(quotient(a, powers_of_two(b).low), {0, 0});
    case operation::bit_and:
    case operation::bit_or:
    case operation::bit_xor: return of_bits(op, a, b);
    case operation::min: return {least(a.low, b.low), least(a.high, b.high)};
    case operation::max: return {most(a.low, b.low), most(a.high, b.high)};
    case operation::negate: return negated(a);
    case operation::bit_not: return sum(negated(a), {-1, -1});
    case operation::as_unsigned: return contains(unsigned_values, a) ? a : unsigned_values;
    case operation::select: return hull(b, c);
    default: return {0, 1};
  }
}

}  // namespace coalescing::detail
