// The value of an expression in the running thread. Each step takes 32 bits if its range allows, and else 64.
#pragma once

#include <coalesce/device/view/errors.hpp>
#include <coalesce/device/view/ranges.hpp>
#include <coalesce/index/evaluate.hpp>
#include <coalesce/index/lowering.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

template <class Type>
struct bound_symbol {
  using type = void;
};
template <class Value, class Symbol>
struct bound_symbol<expr<holding<Value>, Symbol>> : without_values<Symbol> {};
template <class Type>
using bound_symbol_t = typename bound_symbol<Type>::type;

/// Where a pack holds a value for a symbol; its size if it holds none.
template <class Symbol, class Given>
inline constexpr std::size_t position_in =
    mp::mp_find<mp::mp_transform<bound_symbol_t, Given>, typename without_values<Symbol>::type>::value;

/// The first symbol of an expression that holds no value and is given none.
template <class Expression, class Given>
struct missing_value : first_mistake_of<> {};
template <class Given, class... Expressions>
using missing_values = first_mistake<typename missing_value<Expressions, Given>::type...>;

template <auto Name, class Symbol, class Given>
struct missing_name
    : first_mistake_of<
          unless<(position_in<Symbol, Given> < Given::size), why::no_value_for_use_bind_or_each<why::name<Name>>>> {};

template <operation Operation, class... Operands, class Given>
struct missing_value<expr<operation_tag<Operation>, Operands...>, Given>
    : first_mistake_of<missing_values<Given, Operands...>> {};
template <class Callee, class Arguments, class Given>
struct missing_value<expr<call_tag<Callee>, Arguments>, Given> : missing_value<Arguments, Given> {};
template <class Mistake, class Given>
struct missing_value<expr<mistaken_tag<Mistake>>, Given> : first_mistake_of<Mistake> {};
template <class Value, class Mistake, class Given>
struct missing_value<expr<holding<Value>, expr<mistaken_tag<Mistake>>>, Given> : first_mistake_of<Mistake> {};
template <auto Name, integer... Bounds, class Given>
struct missing_value<expr<loop_tag<Name, Bounds...>>, Given>
    : missing_name<Name, expr<loop_tag<Name, Bounds...>>, Given> {};
template <auto Name, class... Bounds, class Given>
struct missing_value<expr<range_tag<Name>, Bounds...>, Given>
    : missing_name<Name, expr<range_tag<Name>, Bounds...>, Given> {};
template <auto Name, sharing Sharing, integer... Facts, class Given>
struct missing_value<expr<value_tag<Name, Sharing, Facts...>>, Given>
    : missing_name<Name, expr<value_tag<Name, Sharing, Facts...>>, Given> {};

/// The shift that divides by a constant power of two; -1 for any other divisor.
template <class Divisor>
inline constexpr int shift_for = is_power_of_two(value_of<Divisor>) ? __builtin_ctzll(value_of<Divisor>) : -1;

/// `Given` is a pack with the values of symbols that hold none, such as a pitch.
template <class Known, class Given>
struct computation {
  using known = Known;
  const Given& given;

  template <class Expression>
  COALESCE_DETAIL_INLINE integer_for<Known, Expression> operator()(Expression node) const {
    return static_cast<integer_for<Known, Expression>>(value(node));
  }

 private:
  template <integer Value>
  COALESCE_DETAIL_INLINE integer value(number<Value> /*node*/) const {
    return Value;
  }
  template <builtin Which>
  COALESCE_DETAIL_INLINE int value(builtin_expr<Which> /*node*/) const {
    return Known::launch::template read<Which>();
  }
  template <class Value, class Symbol>
  COALESCE_DETAIL_INLINE Value value(expr<holding<Value>, Symbol> node) const {
    return node.tag.value;
  }
  template <class Tag, class... Bounds>
  COALESCE_DETAIL_INLINE auto value(expr<Tag, Bounds...> /*symbol*/) const {
    return item_at<position_in<expr<Tag, Bounds...>, Given>>(given).tag.value;
  }
  template <class Callee, class Arguments>
  COALESCE_DETAIL_INLINE integer value(expr<call_tag<Callee>, Arguments> node) const {
    return call<Callee>(node.first);
  }

  template <operation Operation, class First>
  COALESCE_DETAIL_INLINE auto value(expr<operation_tag<Operation>, First> node) const {
    return apply_unary<Operation, integer_for<Known, decltype(node), First>>((*this)(node.first));
  }

  template <operation Operation, class First, class Second>
  COALESCE_DETAIL_INLINE auto value(expr<operation_tag<Operation>, First, Second> node) const {
    constexpr bool shifts_far = (Operation == operation::shift_left || Operation == operation::shift_right) &&
                                range_of<Second, Known>.high > 31;
    // The least int modulo -1 fits an int, but the quotient on the way does not.
    constexpr bool divides_far = Operation == operation::remainder && range_of<First, Known>.low == -int_max - 1 &&
                                 range_of<Second, Known>.low < 0;
    using wide =
        std::conditional_t<shifts_far || divides_far, integer, integer_for<Known, decltype(node), First, Second>>;
    constexpr bool never_negative = range_of<First, Known>.low >= 0 && range_of<Second, Known>.low >= 0;
    const wide first = (*this)(node.first);
    if constexpr (Operation == operation::logical_and) {
      return first != 0 && (*this)(node.second) != 0;
    } else if constexpr (Operation == operation::logical_or) {
      return first != 0 || (*this)(node.second) != 0;
    } else if constexpr (never_negative && Operation == operation::divide && shift_for<Second> >= 0) {
      return first >> shift_for<Second>;
    } else if constexpr (never_negative && (Operation == operation::divide || Operation == operation::remainder)) {
      // Unsigned, these need no correction for the sign.
      return apply_binary<Operation, std::make_unsigned_t<wide>>(first, (*this)(node.second));
    } else {
      return apply_binary<Operation, wide>(first, (*this)(node.second));
    }
  }

  template <class Condition, class Then, class Else>
  COALESCE_DETAIL_INLINE auto value(expr<operation_tag<operation::select>, Condition, Then, Else> node) const {
    return (*this)(node.first) != 0 ? (*this)(node.second) : (*this)(node.third);
  }

  template <class Callee, class Chain, class... Integers>
  COALESCE_DETAIL_INLINE integer call([[maybe_unused]] Chain chain, Integers... done) const {
    if constexpr (is_number<Chain>) {
      return Callee::call(done...);
    } else {
      return call<Callee>(chain.second, done..., (*this)(chain.first));
    }
  }
};

template <class Launch, class Expression, class Given>
COALESCE_DETAIL_INLINE auto value_in(Expression expression, const Given& given) {
  return computation<typename known_given<Launch, Given>::type, Given>{given}(expression);
}

}  // namespace coalescing::detail::views
