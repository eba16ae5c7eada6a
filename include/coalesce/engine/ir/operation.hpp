// The operations of index expressions: how each is spelt, when it can fault, its value, and bounds on its value.
//
// No switch over `operation` has a default, so the compiler names each one that lacks a new operation.
#pragma once

#include <coalesce/engine/arith/interval.hpp>

namespace coalescing::detail {

enum class op_class : unsigned char {
  leaf,       // of a lowered program
  ring,       // a polynomial in its operands
  division,   // faults if its right side is 0
  shift,      // faults if its right side is negative or too long
  bits,       // bitwise
  condition,  // 0 or 1
  control,    // does not evaluate all its operands in every lane, or only checks one
  shorthand,  // lowering rewrites it with the other operations
};

/// Which operands must not be negative, for the result not to be.
enum class sign_rule : unsigned char { never, all, left, any, always };

// Each row: the name; its class; its spelling; C++'s precedence with the tightest highest, or 0 for a function; the
// right operand that leaves the left one unchanged, or -1; and its `sign_rule`.
// clang-format off
#define COALESCE_DETAIL_OPERATIONS(row)                                                                       \
  row(number,        leaf,      "",                0,  -1, never)                                             \
  row(lane,          leaf,      "",                0,  -1, never)                                             \
  row(variable,      leaf,      "",                0,  -1, never)   /* the same for all lanes */              \
  row(data,          leaf,      "",                0,  -1, never)   /* may differ by lane */                  \
  row(add,           ring,      "+",               9,  0,  all)                                               \
  row(subtract,      ring,      "-",               9,  0,  never)                                             \
  row(multiply,      ring,      "*",               10, 1,  all)                                               \
  row(divide,        division,  "/",               10, 1,  all)                                               \
  row(remainder,     division,  "%",               10, -1, left)                                              \
  row(shift_left,    shift,     "<<",              8,  0,  all)                                               \
  row(shift_right,   shift,     ">>",              8,  0,  all)                                               \
  row(bit_and,       bits,      "&",               5,  -1, any)                                               \
  row(bit_or,        bits,      "|",               3,  0,  all)                                               \
  row(bit_xor,       bits,      "^",               4,  0,  all)                                               \
  row(less,          condition, "<",               7,  -1, always)                                            \
  row(equal,         condition, "==",              6,  -1, always)                                            \
  row(logical_not,   condition, "!",               11, -1, always)                                            \
  row(logical_and,   condition, "&&",              2,  -1, always)                                            \
  row(select,        control,   "co::select",      0,  -1, all)                                               \
  row(call,          control,   "",                0,  -1, never)   /* a function or table, of `argument`s */ \
  row(argument,      control,   "",                0,  -1, all)     /* one link of a call's arguments */      \
  row(step,          control,   "",                0,  -1, all)     /* a loop's step, which must not be 0 */  \
  row(greater,       shorthand, ">",               7,  -1, never)                                             \
  row(less_equal,    shorthand, "<=",              7,  -1, never)                                             \
  row(greater_equal, shorthand, ">=",              7,  -1, never)                                             \
  row(not_equal,     shorthand, "!=",              6,  -1, never)                                             \
  row(logical_or,    shorthand, "||",              1,  -1, never)                                             \
  row(min,           shorthand, "co::min",         0,  -1, never)                                             \
  row(max,           shorthand, "co::max",         0,  -1, never)                                             \
  row(negate,        shorthand, "-",               11, -1, never)                                             \
  row(bit_not,       shorthand, "~",               11, -1, never)                                             \
  row(as_unsigned,   shorthand, "co::as_unsigned", 0,  -1, never)

// For `case` labels: a whole group of operations.
#define COALESCE_DETAIL_LEAF operation::number: case operation::lane: case operation::variable: case operation::data
#define COALESCE_DETAIL_ARITHMETIC                                                                \
  operation::add: case operation::subtract: case operation::multiply: case operation::divide:     \
  case operation::remainder: case operation::shift_left: case operation::shift_right:             \
  case operation::bit_and: case operation::bit_or: case operation::bit_xor
#define COALESCE_DETAIL_CONDITION                                                                 \
  operation::less: case operation::equal: case operation::logical_not: case operation::logical_and
#define COALESCE_DETAIL_CONTROL operation::select: case operation::call: case operation::argument: case operation::step
#define COALESCE_DETAIL_SHORTHAND                                                                 \
  operation::greater: case operation::less_equal: case operation::greater_equal: case operation::not_equal: \
  case operation::logical_or: case operation::min: case operation::max: case operation::negate:   \
  case operation::bit_not: case operation::as_unsigned
// clang-format on

#define COALESCE_DETAIL_NAME(name, ...) name,
enum class operation : unsigned char { COALESCE_DETAIL_OPERATIONS(COALESCE_DETAIL_NAME) };

struct operation_row {
  op_class is;
  const char* spelling;
  int precedence;
  int identity;
  sign_rule sign;
};
#define COALESCE_DETAIL_ROW(name, is, spelling, precedence, identity, sign) \
  {op_class::is, spelling, precedence, identity, sign_rule::sign},
inline constexpr operation_row operation_table[] = {COALESCE_DETAIL_OPERATIONS(COALESCE_DETAIL_ROW)};

#undef COALESCE_DETAIL_ROW
#undef COALESCE_DETAIL_NAME
#undef COALESCE_DETAIL_OPERATIONS

constexpr const operation_row& table_row(operation op) { return operation_table[static_cast<int>(op)]; }
constexpr op_class class_of(operation op) { return operation_table[static_cast<int>(op)].is; }
constexpr bool is_condition(operation op) { return operation_table[static_cast<int>(op)].is == op_class::condition; }
constexpr bool is_arithmetic(operation op) { return class_of(op) >= op_class::ring && class_of(op) <= op_class::bits; }

/// The operations whose result can be larger than their operands.
constexpr bool can_overflow(operation op) { return class_of(op) == op_class::ring || op == operation::shift_left; }

/// The ways in which arithmetic can be undefined.
enum class fault : unsigned char {
  none,
  division_by_zero,
  shift_overflows,
  outside_table,
  zero_step,
  too_large,
  negative_bits
};

struct computed_value {
  integer value;
  detail::fault fault;
};

inline constexpr int max_arguments = 16;

/// The value of an operation from `add` to `equal`, with C++'s rounding.
constexpr computed_value compute(operation op, integer a, integer b) {
  const op_class is = class_of(op);
  if (is == op_class::division && b == 0) return {0, fault::division_by_zero};
  if (is == op_class::shift && (b < 0 || b > longest_shift)) return {0, fault::shift_overflows};
  integer value = 0;
  switch (op) {
    case operation::add: value = a + b; break;
    case operation::subtract: value = a - b; break;
    case operation::multiply: value = times(a, b); break;
    case operation::divide: value = a / b; break;
    case operation::remainder: value = a % b; break;
    case operation::shift_left: value = times(a, integer{1} << b); break;
    case operation::shift_right: value = a >> b; break;
    case operation::bit_and: value = a & b; break;
    case operation::bit_or: value = a | b; break;
    case operation::bit_xor: value = a ^ b; break;
    case operation::less: value = a < b ? 1 : 0; break;
    case operation::equal: value = a == b ? 1 : 0; break;
    case operation::logical_not:
    case operation::logical_and:
    case COALESCE_DETAIL_LEAF:
    case COALESCE_DETAIL_CONTROL:
    case COALESCE_DETAIL_SHORTHAND: break;
  }
  if (value > -infinity && value < infinity) return {value, fault::none};
  return {0, is == op_class::shift ? fault::shift_overflows : fault::too_large};
}

/// An operation on two `int` constants that overflows is not folded, so that the overflow can be reported.
constexpr bool overflows_int(operation op, integer a, integer b) {
  return can_overflow(op) && contains(int_values, a) && contains(int_values, b) &&
         !contains(int_values, compute(op, a, b).value);
}

/// An interval that contains every result of the operation on values from these intervals.
constexpr interval result_of(operation op, interval a, interval b = {}, interval c = {}) {
  switch (op) {
    case operation::add: return sum(a, b);
    case operation::subtract: return sum(a, negated(b));
    case operation::multiply: return product(a, b);
    case operation::divide: return divided(a, b);
    case operation::remainder: return remainders(a, b);
    case operation::shift_left: return product(a, powers_of_two(b));
    case operation::shift_right: return hull(quotient(a, powers_of_two(b).low), {0, 0});
    case operation::bit_and: return masked(a, b);
    case operation::bit_or:
    case operation::bit_xor: return bit_patterns(a, b);
    case operation::min: return {least(a.low, b.low), least(a.high, b.high)};
    case operation::max: return {most(a.low, b.low), most(a.high, b.high)};
    case operation::negate: return negated(a);
    case operation::bit_not: return shifted(negated(a), -1);
    case operation::as_unsigned: return contains(unsigned_values, a) ? a : unsigned_values;
    case operation::select: return hull(b, c);
    case operation::step: return a;
    case COALESCE_DETAIL_CONDITION:
    case operation::greater:
    case operation::less_equal:
    case operation::greater_equal:
    case operation::not_equal:
    case operation::logical_or: return {0, 1};
    case COALESCE_DETAIL_LEAF:
    case operation::call:
    case operation::argument: break;
  }
  return any_integer;
}

}  // namespace coalescing::detail
