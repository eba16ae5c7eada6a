// Compiles an expression into the steps that compute it. Each step uses 32 bits if its range allows, and else 64.
#pragma once

#include <coalesce/device/view/given.hpp>
#include <coalesce/device/view/ranges.hpp>
#include <coalesce/device/view/steps.hpp>
#include <coalesce/support/compiler.hpp>
#include <coalesce/support/mp11.hpp>

#include <cstddef>

namespace coalescing::detail::views {

template <class Expression>
inline constexpr bool holds_values = false;
template <class Tag, class... Operands>
inline constexpr bool holds_values<expr<Tag, Operands...>> = (holds_values<Operands> || ...);
template <class Value, class Symbol>
inline constexpr bool holds_values<expr<holding<Value>, Symbol>> = true;

/// Records where an expression's values are stored. A field, or an expression without values, needs no location.
template <class Expression, int Object, std::size_t Offset = 0>
using stored = std::conditional_t<holds_values<Expression>, expr<stored_tag<Object, Offset>, Expression>, Expression>;

/// Pushes the storage location of an operation down to its operands.
template <class Expression>
struct opened : mp::mp_identity<Expression> {};
template <int Object, std::size_t Offset, class Tag, class First>
struct opened<expr<stored_tag<Object, Offset>, expr<Tag, First>>> {
  using node = expr<Tag, First>;
  using type = expr<Tag, stored<First, Object, Offset + offsetof(node, first)>>;
};
template <int Object, std::size_t Offset, class Tag, class First, class Second>
struct opened<expr<stored_tag<Object, Offset>, expr<Tag, First, Second>>> {
  using node = expr<Tag, First, Second>;
  using type = expr<Tag, stored<First, Object, Offset + offsetof(node, first)>,
                    stored<Second, Object, Offset + offsetof(node, second)>>;
};
template <int Object, std::size_t Offset, class Tag, class First, class Second, class Third>
struct opened<expr<stored_tag<Object, Offset>, expr<Tag, First, Second, Third>>> {
  using node = expr<Tag, First, Second, Third>;
  using type = expr<Tag, stored<First, Object, Offset + offsetof(node, first)>,
                    stored<Second, Object, Offset + offsetof(node, second)>,
                    stored<Third, Object, Offset + offsetof(node, third)>>;
};

/// Whether evaluating an expression on invalid values could fault, rather than only give a wrong result.
template <class Expression>
inline constexpr bool may_fault = false;
template <class Tag, class... Operands>
inline constexpr bool may_fault<expr<Tag, Operands...>> = (size_of<expr<Tag>>.has_seals || ... || may_fault<Operands>);
template <class Callee, class Arguments>
inline constexpr bool may_fault<expr<call_tag<Callee>, Arguments>> = true;
template <operation Operation, class Left, class Right>
inline constexpr bool may_fault<expr<operation_tag<Operation>, Left, Right>> =
    ((Operation == operation::divide || Operation == operation::remainder) && value_of<Right> <= 0) ||
    may_fault<Left> || may_fault<Right>;

/// The shift that divides by a constant power of two; -1 for any other divisor.
template <class Divisor>
inline constexpr int shift_for = is_power_of_two(value_of<Divisor>) ? COALESCE_DETAIL_CTZ(value_of<Divisor>) : -1;

/// `Given` is a pack with the values of symbols that hold none. Its items are the first objects of the computation.
template <class Known, class Given, class Expression, class Node = typename opened<Expression>::type, class = void>
struct planned {
  using held = mp::mp_at_c<Given, position_in<Node, Given>>;
  using type = stored_step<integer_for<Known, Node>, decltype(held::tag.value), position_in<Node, Given>, 0>;
};
template <class Known, class Given, class Expression>
using plan_for = typename planned<Known, Given, Expression>::type;

template <class Known, class Given, class Expression, integer Value>
struct planned<Known, Given, Expression, number<Value>> {
  using type = constant_step<std::conditional_t<(magnitude(Value) <= int_max), int, integer>, Value>;
};
template <class Known, class Given, class Expression, builtin Which>
struct planned<Known, Given, Expression, builtin_expr<Which>> {
  using type = builtin_step<typename Known::launch, Which>;
};
template <class Known, class Given, int Object, std::size_t Offset, class Held, class Value, class Symbol>
struct planned<Known, Given, expr<stored_tag<Object, Offset>, Held>, expr<holding<Value>, Symbol>> {
  using type = stored_step<integer_for<Known, Held>, Value, Object, Offset>;
};

template <class Known, class Given, class Expression, class Tag>
struct planned<Known, Given, Expression, expr<Tag>, std::void_t<typename Tag::sealed>>
    : planned<Known, Given, typename Tag::sealed> {};

/// Takes the arguments of a call off their chain.
template <class Known, class Given, class Call, class Chain>
struct with_arguments : mp::mp_identity<Call> {};
template <class Known, class Given, class Call, class First, class Rest>
struct with_arguments<Known, Given, Call, expr<operation_tag<operation::argument>, First, Rest>>
    : with_arguments<Known, Given, mp::mp_push_back<Call, plan_for<Known, Given, First>>, typename opened<Rest>::type> {
};
template <class Known, class Given, class Expression, class Callee, class Chain>
struct planned<Known, Given, Expression, expr<call_tag<Callee>, Chain>>
    : with_arguments<Known, Given, call_step<integer_for<Known, Expression>, Callee>, typename opened<Chain>::type> {};

template <class Known, class Given, class Expression, operation Operation, class... Operands>
struct planned<Known, Given, Expression, expr<operation_tag<Operation>, Operands...>> {
  using type = operation_step<Operation, integer_for<Known, Expression>, integer_for<Known, Expression, Operands...>,
                              plan_for<Known, Given, Operands>...>;
};

template <class Known, class Given, class Expression, operation Operation, class First, class Second>
struct planned<Known, Given, Expression, expr<operation_tag<Operation>, First, Second>> {
  static constexpr interval left = range_of<First, Known>;
  static constexpr interval right = range_of<Second, Known>;
  static constexpr bool shifts_far =
      (Operation == operation::shift_left || Operation == operation::shift_right) && right.high > 31;
  // INT_MIN % -1 fits an int, but its intermediate quotient overflows.
  static constexpr bool divides_far = Operation == operation::remainder && left.low == -int_max - 1 && right.low < 0;
  using wide = std::conditional_t<shifts_far || divides_far, integer, integer_for<Known, Expression, First, Second>>;

  // Nonnegative operands need no sign correction.
  static constexpr bool is_plain_division =
      (Operation == operation::divide || Operation == operation::remainder) && left.low >= 0 && right.low >= 0;
  using type =
      std::conditional_t<is_plain_division && Operation == operation::divide && shift_for<Second> >= 0,
                         operation_step<operation::shift_right, integer_for<Known, Expression>, wide,
                                        plan_for<Known, Given, First>, constant_step<int, shift_for<Second>>>,
                         operation_step<Operation, integer_for<Known, Expression>,
                                        std::conditional_t<is_plain_division, std::make_unsigned_t<wide>, wide>,
                                        plan_for<Known, Given, First>, plan_for<Known, Given, Second>>>;
};

/// Runs a plan on the items of `given` and then on these objects.
template <class Plan, std::size_t... Positions, class... Items, class... Others>
COALESCE_DETAIL_INLINE auto run([[maybe_unused]] const slots<mp::index_sequence<Positions...>, Items...>& given,
                                const Others&... others) {
  const void* const all[] = {&static_cast<const slot<Positions, Items>&>(given).item..., &others..., nullptr};
  return Plan::of(all);
}

template <class Launch, class Expression, class Given>
COALESCE_DETAIL_INLINE auto value_in(const Expression& expression, const Given& given) {
  using known = typename known_given<Launch, Given>::type;
  return static_cast<integer_for<known, Expression>>(
      views::run<plan_for<known, Given, stored<Expression, Given::size>>>(given, expression));
}

}  // namespace coalescing::detail::views
