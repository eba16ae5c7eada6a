// The operations of index expressions, and their value on two integers.
#pragma once

#include <coalesce/engine/ir/integer.hpp>

namespace coalescing::detail {

enum class operation : unsigned char {
  // Leaves of a lowered program.
  number,
  lane,
  variable,  // the same for all lanes
  data,      // may differ by lane
  // Arithmetic.
  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  // Conditions.
  less,
  equal,
  logical_not,
  logical_and,
  // The rest of a lowered program.
  select,
  call,      // a user's function or table, of a chain of arguments
  argument,  // one link of that chain
  step,      // a loop's step, which must not be zero
  // Lowering spells these with those above.
  greater,
  less_equal,
  greater_equal,
  not_equal,
  logical_or,
  min,
  max,
  negate,
  bit_not,
  as_unsigned,
};

constexpr bool is_condition(operation op) { return op >= operation::less && op <= operation::logical_and; }

/// The operations whose result can be larger than their operands.
constexpr bool can_overflow(operation op) {
  return (op >= operation::add && op <= operation::multiply) || op == operation::shift_left;
}

/// Arithmetic that has no value.
enum class fault : unsigned char {
  none,
  division_by_zero,
  shift_overflows,
  outside_table,
  zero_step,
  too_large,
  negative_bits
};

struct outcome {
  integer value;
  detail::fault fault;
};

inline constexpr int longest_shift = 60;
inline constexpr int max_arguments = 16;

/// An operation from `add` to `equal`, with C++'s rounding.
constexpr outcome compute(operation op, integer a, integer b) {
  integer value = 0;
  switch (op) {
    case operation::add: value = a + b; break;
    case operation::subtract: value = a - b; break;
    case operation::multiply: value = times(a, b); break;
    case operation::divide:
    case operation::remainder:
      if (b == 0) return {0, fault::division_by_zero};
      value = op == operation::divide ? a / b : a % b;
      break;
    case operation::shift_left:
    case operation::shift_right:
      if (b < 0 || b > longest_shift) return {0, fault::shift_overflows};
      value = op == operation::shift_left ? times(a, integer{1} << b) : a >> b;
      if (!is_finite(value)) return {0, fault::shift_overflows};
      break;
    case operation::bit_and: value = a & b; break;
    case operation::bit_or: value = a | b; break;
    case operation::bit_xor: value = a ^ b; break;
    case operation::less: value = a < b ? 1 : 0; break;
    default: value = a == b ? 1 : 0;
  }
  if (value <= -infinity || value >= infinity) return {0, fault::too_large};
  return {value, fault::none};
}

/// An operation on two `int` constants that overflows is not folded, so that the overflow can be reported.
constexpr bool overflows_int(operation op, integer a, integer b) {
  return can_overflow(op) && contains(int_values, a) && contains(int_values, b) &&
         !contains(int_values, compute(op, a, b).value);
}

}  // namespace coalescing::detail
