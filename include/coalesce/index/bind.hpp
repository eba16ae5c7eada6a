// Gives a run-time symbol its value.
#pragma once

#include <coalesce/index/expression.hpp>

namespace coalescing {
namespace detail {

/// The type that gets bound: the value's own, or for the result of a view, the type that the view read.
template <class Value, class = void>
struct bindable {
  using type = Value;
};
template <class Value>
struct bindable<Value, std::void_t<typename Value::coalesce_value_type>> {
  using type = typename Value::coalesce_value_type;
};

template <class Symbol, class Value>
using bind_mistake =
    first_mistake<unless<is_expression<Symbol> && !is_number<Symbol>, why::bind_takes_a_symbol<Symbol>>,
                  unless<is_plain_integer<Value>, why::bind_takes_an_integer<Value>>>;

/// A hook. Views add a more specialized overload, which verifies the value in a kernel.
template <class... Anything>
COALESCE_HOST_DEVICE constexpr void on_binding(const Anything&... /*bound*/) {}

struct binder {
  template <class Symbol, class Value, class Plain = typename bindable<Value>::type,
            if_fine<bind_mistake<Symbol, Plain>> = 0>
  COALESCE_HOST_DEVICE constexpr expr<holding<Plain>, Symbol> operator()(Symbol symbol, Value value) const {
    const Plain plain = value;
    const expr<holding<Plain>, Symbol> bound{{plain}, symbol};
    on_binding(bound);
    return bound;
  }
  template <class Symbol, class Value, class Why = if_mistaken<bind_mistake<Symbol, typename bindable<Value>::type>>>
  COALESCE_HOST_DEVICE Why operator()(Symbol, Value) const;
};

/// An argument that stands for several, as a Hana map of bound values does. An adapter specializes this.
template <class Argument, class = void>
struct bundle {
  using parts = mp::mp_list<Argument>;

  template <class Then>
  static decltype(auto) open(const Argument& argument, Then then) {
    return then(argument);
  }
};

/// The types of the arguments, with each bundle's parts in its place.
template <class... Arguments>
using unbundled = mp::mp_append<typename bundle<Arguments>::parts...>;

/// Unpacks the first argument and rotates its parts to the end. After `Left` rotations, the original order is restored.
template <std::size_t Left, class Then, class First, class... Rest>
decltype(auto) open_in_turn(Then then, const First& first, const Rest&... rest) {
  return bundle<First>::open(first, [&](const auto&... parts) -> decltype(auto) {
    if constexpr (Left == 1) {
      return then(rest..., parts...);
    } else {
      return detail::open_in_turn<Left - 1>(then, rest..., parts...);
    }
  });
}

/// Calls `then` with arguments of the types `unbundled<Arguments...>`. For host code.
template <class Then, class... Arguments>
decltype(auto) unbundle(Then then, const Arguments&... arguments) {
  if constexpr (std::is_same_v<unbundled<Arguments...>, mp::mp_list<Arguments...>>) {
    return then(arguments...);
  } else {
    return detail::open_in_turn<sizeof...(Arguments)>(then, arguments...);
  }
}

}  // namespace detail

/// `bind(param<'n'>, size)` is the symbol n to the analysis, and has the value `size` at run time. It is a function
/// object, so that argument-dependent lookup never finds `std::bind` instead.
COALESCE_FUNCTION_OBJECT detail::binder bind{};

}  // namespace coalescing
