// C++'s integer, bit, comparison and logical operators on expressions, and `min`, `max`, `select`, `as_unsigned`.
#pragma once

#include <coalesce/index/expression.hpp>

namespace coalescing {
namespace detail {

template <class Type>
struct plain_operand
    : std::enable_if<(std::is_arithmetic_v<Type> || std::is_enum_v<Type>)&&!is_fine<operator_mistake<Type>>,
                     typename operand_of<Type>::mistake> {};

/// Has a `type`, which names the mistake, if one side is an expression and the other a plain number.
template <class Left, class Right>
struct mixed_with_int {};
template <class... Left, class Right>
struct mixed_with_int<expr<Left...>, Right>
    : mp::mp_if_c<std::is_class_v<Right>, std::enable_if<false>, plain_operand<Right>> {};
template <class Left, class... Right>
struct mixed_with_int<Left, expr<Right...>>
    : mp::mp_if_c<std::is_class_v<Left>, std::enable_if<false>, plain_operand<Left>> {};
template <class... Left, class... Right>
struct mixed_with_int<expr<Left...>, expr<Right...>> {};

/// Has a `type` if both sides are operands. A signature that names a class costs less than one that names aliases.
template <operation Operation, class Left, class Right, class = void>
struct binary {};
template <operation Operation, class Left, class Right>
struct binary<Operation, Left, Right,
              std::void_t<operand_type<operator_argument<Left>>, operand_type<operator_argument<Right>>>>
    : combine<Operation, operand_type<operator_argument<Left>>, operand_type<operator_argument<Right>>> {};

/// Replaces `enable_if`, because clang prints a failed condition in full, including the whole expression type.
template <class Type>
struct unless_expression : mp::mp_identity<int> {};
template <class... Parts>
struct unless_expression<expr<Parts...>> {};

// Naming `expr` in each signature makes these better matches than the catch-all operators of Hana and CuTe.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define COALESCE_DETAIL_BINARY(function, name)                                                          \
  template <class... Left, class Right>                                                                 \
  COALESCE_HOST_DEVICE constexpr typename binary<operation::name, expr<Left...>, Right>::type function( \
      expr<Left...> left, Right right) {                                                                \
    return make<operation::name>(left, right);                                                          \
  }                                                                                                     \
  template <class Left, class... Right, typename unless_expression<Left>::type = 0>                     \
  COALESCE_HOST_DEVICE constexpr typename binary<operation::name, Left, expr<Right...>>::type function( \
      Left left, expr<Right...> right) {                                                                \
    return make<operation::name>(left, right);                                                          \
  }                                                                                                     \
  template <class Left, class Right>                                                                    \
  COALESCE_HOST_DEVICE typename mixed_with_int<Left, Right>::type function(Left, Right);

#define COALESCE_DETAIL_UNARY(function, name)                                                               \
  template <class... Parts>                                                                                 \
  COALESCE_HOST_DEVICE constexpr combined<operation::name, expr<Parts...>> function(expr<Parts...> value) { \
    return make<operation::name>(value);                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_BINARY(operator+, add)
COALESCE_DETAIL_BINARY(operator-, subtract)
COALESCE_DETAIL_BINARY(operator*, multiply)
COALESCE_DETAIL_BINARY(operator/, divide)
COALESCE_DETAIL_BINARY(operator%, remainder)
COALESCE_DETAIL_BINARY(operator<<, shift_left)
COALESCE_DETAIL_BINARY(operator>>, shift_right)
COALESCE_DETAIL_BINARY(operator&, bit_and)
COALESCE_DETAIL_BINARY(operator|, bit_or)
COALESCE_DETAIL_BINARY(operator^, bit_xor)
COALESCE_DETAIL_BINARY(operator<, less)
COALESCE_DETAIL_BINARY(operator>, greater)
COALESCE_DETAIL_BINARY(operator<=, less_equal)
COALESCE_DETAIL_BINARY(operator>=, greater_equal)
COALESCE_DETAIL_BINARY(operator==, equal)
COALESCE_DETAIL_BINARY(operator!=, not_equal)
COALESCE_DETAIL_BINARY(operator&&, logical_and)
COALESCE_DETAIL_BINARY(operator||, logical_or)
COALESCE_DETAIL_UNARY(operator-, negate)
COALESCE_DETAIL_UNARY(operator~, bit_not)
COALESCE_DETAIL_UNARY(operator!, logical_not)

#undef COALESCE_DETAIL_BINARY
#undef COALESCE_DETAIL_UNARY

template <class... Parts>
COALESCE_HOST_DEVICE constexpr expr<Parts...> operator+(expr<Parts...> value) {
  return value;
}

}  // namespace detail

// Functions, not objects, so that they overload with CUDA's `min` and `max` and POSIX's `select` under a
// using-directive.
// The parentheses keep the macros of windows.h from expanding.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define COALESCE_DETAIL_FUNCTION(name, arity)                                                                 \
  template <class... Types, std::enable_if_t<sizeof...(Types) == (arity), int> = 0>                           \
  COALESCE_HOST_DEVICE constexpr detail::combined<detail::operation::name, Types...>(name)(Types... values) { \
    return detail::make<detail::operation::name>(values...);                                                  \
  }                                                                                                           \
  template <class... Types, class Why = detail::if_mistaken<detail::operator_mistake<Types...>>,              \
            std::enable_if_t<(arity) == 1 || (detail::is_expression<Types> || ...), int> = 0>                 \
  COALESCE_HOST_DEVICE Why(name)(Types...);
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_FUNCTION(min, 2)
COALESCE_DETAIL_FUNCTION(max, 2)
/// `select(condition, a, b)` is `condition ? a : b`; a lane computes only the side that it takes.
COALESCE_DETAIL_FUNCTION(select, 3)
/// The value modulo 2^32, as `unsigned` arithmetic on `threadIdx` gives it.
COALESCE_DETAIL_FUNCTION(as_unsigned, 1)

#undef COALESCE_DETAIL_FUNCTION

/// `(count + (size - 1)) / size`: how many groups of `size` hold `count` items.
template <class Count, class Size, detail::if_fine<detail::operand_mistake<Count, Size>> = 0>
COALESCE_HOST_DEVICE constexpr auto ceil_div(Count count, Size size) {
  const auto divisor = detail::as_operand(size);
  return (detail::as_operand(count) + (divisor - detail::number<1>{})) / divisor;
}
template <class Count, class Size, class Why = detail::if_mistaken<detail::operand_mistake<Count, Size>>,
          std::enable_if_t<detail::is_expression<Count> || detail::is_expression<Size>, int> = 0>
COALESCE_HOST_DEVICE Why ceil_div(Count, Size);

namespace detail {
// For argument-dependent lookup: `min(tx, 3_c)` needs no prefix.
using coalescing::max;
using coalescing::min;
using coalescing::select;
}  // namespace detail
}  // namespace coalescing
