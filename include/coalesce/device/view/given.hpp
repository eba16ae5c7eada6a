// Finds the values of symbols that hold none, such as a pitch, among those that a view was given.
#pragma once

#include <coalesce/device/view/rejection.hpp>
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
template <class Expression, class Given, class = void>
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
template <class Tag, class Given>
struct missing_value<expr<Tag>, Given, std::void_t<typename Tag::sealed>>
    : first_mistake_of<too_long_to_compute<expr<Tag>>, missing_values<Given, typename Tag::sealed>> {};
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
template <auto Name, sharing Sharing, integer First, integer Step, integer Count, class Given>
struct missing_value<expr<value_tag<Name, Sharing, First, Step, Count>>, Given>
    : missing_name<Name, expr<value_tag<Name, Sharing, First, Step, Count>>, Given> {};

}  // namespace coalescing::detail::views
