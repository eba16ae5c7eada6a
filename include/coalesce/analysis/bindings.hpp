// Real values for a description's run-time symbols, and what can be wrong with a list of them.
#pragma once

#include <coalesce/analysis/sequence_mistakes.hpp>
#include <coalesce/index/bind.hpp>

#include <iterator>

namespace coalescing {
namespace why {
struct give_repeated_a_counter_so_that_its_turns_can_be_counted;
}

namespace detail {

template <class Symbol, class Element, class Index>
struct array_binding {
  const Element* elements;
  integer size;
};

/// What a binding names, and the expression through which it is read.
template <class Binding>
struct binding_traits {
  using mistake = why::not_a_binding<Binding>;
  using symbol = void;
  using index = void;
};
template <class Value, class Symbol>
struct binding_traits<expr<holding<Value>, Symbol>> {
  using mistake = void;
  using symbol = Symbol;
  using index = number<0>;
};
template <class Symbol, class Element, class Index>
struct binding_traits<array_binding<Symbol, Element, Index>> {
  using mistake = unless<is_plain_integer<Element>, why::bind_takes_an_integer<Element>>;
  using symbol = Symbol;
  using index = Index;
};

template <class Binding>
using symbol_bound_by = typename binding_traits<Binding>::symbol;

template <class Symbol>
struct run_time_value : std::false_type {};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct run_time_value<expr<value_tag<Name, Sharing, First, Step, Count>>>
    : std::bool_constant<!std::is_same_v<decltype(Name), hidden>> {
  static constexpr integer name = static_cast<integer>(Name);
  static constexpr progression facts{First, Step, Count};
  static constexpr sharing shared = Sharing;
};

template <class Symbol>
inline constexpr bool is_launch_size = false;
template <builtin Which>
inline constexpr bool is_launch_size<builtin_expr<Which>> = Which >= builtin::grid_dim_x ||
                                                            (Which >= builtin::block_dim_x &&
                                                             Which <= builtin::block_dim_z);

/// The block's or the grid's sizes as they are bound, from `block_dim_x` or `grid_dim_x` on; else as `stated`.
template <builtin First, class... Bindings>
triple bound_sizes(triple stated, [[maybe_unused]] const Bindings&... bindings) {
  [[maybe_unused]] const auto take = [&stated](const auto& binding) {
    using symbol = symbol_bound_by<std::decay_t<decltype(binding)>>;
    if constexpr (std::is_same_v<symbol, builtin_expr<First>>) stated.x = result_as_integer(binding.tag.value);
    if constexpr (std::is_same_v<symbol, builtin_expr<along(First, 1)>>)
      stated.y = result_as_integer(binding.tag.value);
    if constexpr (std::is_same_v<symbol, builtin_expr<along(First, 2)>>)
      stated.z = result_as_integer(binding.tag.value);
  };
  (take(bindings), ...);
  return stated;
}

constexpr bool same_sizes(triple a, triple b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

/// Whether a block of this shape agrees with whichever of its sizes are bound.
template <class... Bindings>
bool fits_bound_block(triple shape, const Bindings&... bindings) {
  return same_sizes(bound_sizes<builtin::block_dim_x>(shape, bindings...), shape);
}

/// The access, repeated by any loop that only an array's index names.
template <class Access, class... Bindings>
using with_indices = launched<Access, typename binding_traits<Bindings>::index...>;

/// In a sequence, an array's index repeats only the steps that read it, directly or through another array's index.
template <class Symbols, class... Bindings>
struct indices_read {
  template <class Binding>
  using index = std::conditional_t<mp::mp_contains<Symbols, symbol_bound_by<Binding>>::value,
                                   typename binding_traits<Binding>::index, number<0>>;
  using wider = mp::mp_set_union<Symbols, symbols_of<index<Bindings>...>>;
  using type =
      typename std::conditional_t<std::is_same_v<wider, Symbols>, mp::mp_identity<mp::mp_list<index<Bindings>...>>,
                                  indices_read<wider, Bindings...>>::type;
};

template <class... Bindings>
struct index_change {
  template <class Access>
  using of =
      typename mp::mp_apply<launch_from,
                            typename indices_read<named_symbols<Access>, Bindings...>::type>::template onto<Access>;
};

template <class Sequence, class... Bindings>
using sequence_with_indices = typename Sequence::template changed<index_change<Bindings...>>;

/// `Symbols` need a value each, and so does the size of `any_grid`.
template <class Symbols, class Grid, class... Bindings>
struct binding_check {
  using bound = mp::mp_list<symbol_bound_by<Bindings>...>;
  template <class Symbol>
  using missing = unless<!run_time_value<Symbol>::value || mp::mp_contains<bound, Symbol>::value,
                         why::no_value_bound_for<typename symbol_traits<Symbol>::key>>;
  template <class Symbol>
  using unwanted =
      unless<(run_time_value<Symbol>::value || is_launch_size<Symbol>)&&mp::mp_count<bound, Symbol>::value == 1,
             why::bind_each_param_data_or_launch_size_once<Symbol>>;
  using type = first_mistake<
      mp::mp_apply<first_mistake, mp::mp_append<mp::mp_transform<unwanted, bound>, mp::mp_transform<missing, Symbols>>>,
      unless<!std::is_same_v<Grid, every_grid> || mp::mp_contains<bound, builtin_expr<builtin::grid_dim_x>>::value,
             why::any_grid_needs_grid_dim_x_bound>>;
};

template <class Sequence, class... Bindings>
constexpr auto find_sequence_values_mistake() {
  using of_parts = first_mistake<sequence_mistake<Sequence>, typename binding_traits<Bindings>::mistake...,
                                 unless<!mp::mp_contains<Sequence, loop_begin<void>>::value,
                                        why::give_repeated_a_counter_so_that_its_turns_can_be_counted>>;
  if constexpr (!is_fine<of_parts>) {
    return first_mistake_of<of_parts>{};
  } else if constexpr (!is_fine<sequence_mistake<sequence_with_indices<Sequence, Bindings...>>>) {
    return first_mistake_of<sequence_mistake<sequence_with_indices<Sequence, Bindings...>>>{};
  } else {
    return first_mistake_of<
        typename binding_check<symbols_of_sequence<sequence_with_indices<Sequence, Bindings...>>,
                               typename mp::mp_first<accesses_of<Sequence>>::grid, Bindings...>::type>{};
  }
}

template <class Access, class... Bindings>
constexpr auto find_values_mistake(mp::mp_list<Bindings...> /*bindings*/) {
  if constexpr (is_sequence<Access>) {
    return find_sequence_values_mistake<Access, Bindings...>();
  } else if constexpr (!is_access<Access> || !is_fine<first_mistake<typename binding_traits<Bindings>::mistake...>>) {
    return first_mistake_of<unless<is_access<Access>, why::not_an_access<Access>>,
                            typename binding_traits<Bindings>::mistake...>{};
  } else if constexpr (!is_fine<description_mistake<with_indices<Access, Bindings...>>>) {
    return first_mistake_of<description_mistake<with_indices<Access, Bindings...>>>{};
  } else {
    return first_mistake_of<typename binding_check<named_symbols<with_indices<Access, Bindings...>>,
                                                   typename Access::grid, Bindings...>::type>{};
  }
}

/// `void` if the description is valid, and the arguments bind each of its run-time values exactly once.
template <class Access, class... Arguments>
using values_mistake = typename decltype(find_values_mistake<Access>(unbundled<Arguments...>{}))::type;

}  // namespace detail

/// Says that a `data` value is `elements[index]`. The array is on the host, and must outlive the call that takes it.
template <class Symbol, class Element, class... Index>
detail::array_binding<Symbol, Element, detail::expr<Index...>> read_from(Symbol /*data*/, const Element* elements,
                                                                         long long size,
                                                                         detail::expr<Index...> /*index*/) {
  return {elements, size};
}
template <class Symbol, class Container, class... Index>
auto read_from(Symbol symbol, const Container& elements, detail::expr<Index...> index) {
  return coalescing::read_from(symbol, std::data(elements), static_cast<long long>(std::size(elements)), index);
}

}  // namespace coalescing
