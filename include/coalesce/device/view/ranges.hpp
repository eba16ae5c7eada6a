// The values that each node of an expression can take, and so whether 32 bits hold it.
#pragma once

#include <coalesce/device/view/thread.hpp>
#include <coalesce/engine/ir/operation.hpp>
#include <coalesce/index/functions.hpp>
#include <coalesce/index/threads.hpp>
#include <coalesce/index/variables.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

/// `expr<holding<Value>, expr<plain_tag<Position>>>` is a plain integer among the indices of an unchecked access.
template <std::size_t Position>
struct plain_tag {};

/// `expr<stored_tag<Object, Offset>, Expression>` is that expression, with its nodes stored `Offset` bytes into one of
/// a computation's objects. Layouts can then compose and decompose it purely as a type.
template <int Object, std::size_t Offset>
struct stored_tag {};

/// A guard or an extent keeps this expression within these values.
template <class Subject, integer Low, integer High>
struct limit {};

/// What is known wherever an expression is computed.
template <class Launch, class... Limits>
struct known {
  using launch = Launch;
};

template <class Expression, class Known>
struct own_range {
  static constexpr interval value = any_integer;
};

template <class... Intervals>
constexpr interval common_to(interval values, Intervals... others) {
  ((values = overlap(values, others)), ...);
  return values;
}

template <class Expression, class Known>
inline constexpr interval range_of = own_range<Expression, Known>::value;
template <class Expression, class Launch, class... Subjects, integer... Lows, integer... Highs>
inline constexpr interval range_of<Expression, known<Launch, limit<Subjects, Lows, Highs>...>> =
    common_to(own_range<Expression, known<Launch, limit<Subjects, Lows, Highs>...>>::value,
              (std::is_same_v<Expression, Subjects> ? interval{Lows, Highs} : any_integer)...);

template <integer Value, class Known>
struct own_range<number<Value>, Known> {
  static constexpr interval value{Value, Value};
};
template <builtin Which, class Known>
struct own_range<builtin_expr<Which>, Known> {
  static constexpr interval value = Known::launch::template values<Which>;
};
template <auto Name, integer Begin, integer End, integer Step, class Known>
struct own_range<expr<loop_tag<Name, Begin, End, Step>>, Known> {
  static constexpr integer last = Begin + most(loop_tag<Name, Begin, End, Step>::count - 1, 0) * Step;
  static constexpr interval value{least(Begin, last), most(Begin, last)};
};
template <auto Name, class Begin, class End, class Step, class Known>
struct own_range<expr<range_tag<Name>, Begin, End, Step>, Known> {
  static constexpr interval value = range_of<Step, Known>.low >= 0
                                        ? interval{range_of<Begin, Known>.low, sum(range_of<End, Known>, {-1, -1}).high}
                                        : hull(range_of<Begin, Known>, range_of<End, Known>);
};
/// Without `at_most`, the analysis assumes that a value fits an `int`. Here the bound value's type decides instead, so
/// that a wider value is never truncated.
template <auto Name, sharing Sharing, integer First, integer Step, integer Count, class Known>
struct own_range<expr<value_tag<Name, Sharing, First, Step, Count>>, Known> {
  static constexpr integer last = First + (Count - 1) * Step;
  static constexpr interval value{First, (last <= int_max && last + Step > int_max) ? infinity : last};
};
template <int Object, std::size_t Offset, class Expression, class Known>
struct own_range<expr<stored_tag<Object, Offset>, Expression>, Known> {
  static constexpr interval value = range_of<Expression, Known>;
};
template <class Callee, class Arguments, class Known>
struct own_range<expr<call_tag<Callee>, Arguments>, Known> {
  static constexpr interval value = Callee::values;
};
template <operation Operation, class... Operands, class Known>
struct own_range<expr<operation_tag<Operation>, Operands...>, Known> {
  static constexpr interval value = result_of(Operation, range_of<Operands, Known>...);
};

template <class Value>
using integer_behind = mp::mp_eval_if_c<!std::is_enum_v<Value>, Value, std::underlying_type_t, Value>;

template <class Value, class Symbol, class Known>
struct own_range<expr<holding<Value>, Symbol>, Known> {
  static constexpr interval value = overlap(values_of_type<integer_behind<Value>>, range_of<Symbol, Known>);
};

/// What the type of a value that a view was given says about its symbol, as an `mp_list` of limits.
template <class Setting>
struct limit_by_type {
  using type = mp::mp_list<>;
};
template <class Value, class Symbol>
struct limit_by_type<expr<holding<Value>, Symbol>> {
  static constexpr interval values = values_of_type<integer_behind<Value>>;
  using type = mp::mp_list<limit<Symbol, values.low, values.high>>;
};

template <class Launch, class Given>
struct known_given;
template <class Launch, class... Given>
struct known_given<Launch, pack<Given...>> {
  using type = mp::mp_append<known<Launch>, typename limit_by_type<Given>::type...>;
};

template <class Expression, class Known>
inline constexpr bool fits_int =
    range_of<Expression, Known>.low >= -int_max - 1 && range_of<Expression, Known>.high <= int_max;

/// Whether every step is a nonnegative `int`, so that further facts could not make the code cheaper.
template <class Expression, class Known>
inline constexpr bool is_simple = range_of<Expression, Known>.low >= 0 && range_of<Expression, Known>.high <= int_max;
template <int Object, std::size_t Offset, class Expression, class Known>
inline constexpr bool is_simple<expr<stored_tag<Object, Offset>, Expression>, Known> = is_simple<Expression, Known>;
template <operation Operation, class... Operands, class Known>
inline constexpr bool is_simple<expr<operation_tag<Operation>, Operands...>, Known> =
    range_of<expr<operation_tag<Operation>, Operands...>, Known>.low >= 0 &&
    range_of<expr<operation_tag<Operation>, Operands...>, Known>.high <= int_max && (is_simple<Operands, Known> && ...);

/// The narrowest type that holds all of these expressions.
template <class Known, class... Expressions>
using integer_for = std::conditional_t<(fits_int<Expressions, Known> && ...), int, integer>;

/// What a guard that has passed says about the two sides of its comparisons, as an `mp_list` of limits.
template <class Guard, class Launch>
struct limits_from {
  using type = mp::mp_list<>;
};
template <class Small, class Large, integer Gap, class Launch>
struct ordered {
  static constexpr integer top = sum(range_of<Large, known<Launch>>, {-Gap, -Gap}).high;
  static constexpr integer bottom = sum(range_of<Small, known<Launch>>, {Gap, Gap}).low;
  using type = mp::mp_list<limit<Small, -infinity, top>, limit<Large, bottom, infinity>>;
};
template <class Left, class Right, class Launch>
struct limits_from<expr<operation_tag<operation::less>, Left, Right>, Launch> : ordered<Left, Right, 1, Launch> {};
template <class Left, class Right, class Launch>
struct limits_from<expr<operation_tag<operation::less_equal>, Left, Right>, Launch> : ordered<Left, Right, 0, Launch> {
};
template <class Left, class Right, class Launch>
struct limits_from<expr<operation_tag<operation::greater>, Left, Right>, Launch> : ordered<Right, Left, 1, Launch> {};
template <class Left, class Right, class Launch>
struct limits_from<expr<operation_tag<operation::greater_equal>, Left, Right>, Launch>
    : ordered<Right, Left, 0, Launch> {};
template <class Left, class Right, class Launch>
struct limits_from<
    expr<operation_tag<operation::logical_not>, expr<operation_tag<operation::greater_equal>, Left, Right>>, Launch>
    : ordered<Left, Right, 1, Launch> {};
template <class Left, class Right, class Launch>
struct limits_from<expr<operation_tag<operation::logical_and>, Left, Right>, Launch> {
  using type = mp::mp_append<typename limits_from<Left, Launch>::type, typename limits_from<Right, Launch>::type>;
};

}  // namespace coalescing::detail::views
