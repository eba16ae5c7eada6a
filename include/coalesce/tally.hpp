// The same description, evaluated at run time on the host with real values: exact totals for gathers and histograms.
#pragma once

#include <coalesce/check.hpp>
#include <coalesce/engine/enumerate.hpp>
#include <coalesce/index/bind.hpp>
#include <coalesce/support/mp11.hpp>

#include <algorithm>
#include <iterator>
#include <memory>

namespace coalescing {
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

template <class Symbol>
struct run_time_value : std::false_type {};
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
struct run_time_value<expr<value_tag<Name, Sharing, First, Step, Count>>>
    : std::bool_constant<!std::is_same_v<decltype(Name), hidden>> {
  static constexpr progression facts{First, Step, Count};
  static constexpr sharing shared = Sharing;
};

template <class Symbol>
inline constexpr bool is_launch_size = false;
template <builtin Which>
inline constexpr bool is_launch_size<builtin_expr<Which>> = Which >= builtin::grid_dim_x ||
                                                            (Which >= builtin::block_dim_x &&
                                                             Which <= builtin::block_dim_z);

inline bool is_ramp(const lane_source& index) {
  static constexpr integer ramp[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  return index.scale == 1 && std::equal(std::begin(ramp), std::end(ramp), index.row);
}

template <class Symbol, class Element>
integer read_array(const void* context, const lane_source* arguments, lane_mask lanes, integer* results) {
  constexpr progression facts = run_time_value<Symbol>::facts;
  const auto* elements = static_cast<const Element*>(context);
  const lane_source index = *arguments;
  // The usual case: a whole warp reads neighbours, and their bits alone show that they keep to the facts.
  if (lanes == first_lanes(32) && facts.step == 1 && facts.first <= 0 && is_ramp(index)) {
    const Element* const run = elements + index.offset;
    decltype(+Element{}) bits = 0;
    for (int lane = 0; lane < 32; ++lane) {
      results[lane] = static_cast<integer>(run[lane]);
      bits |= +run[lane];
    }
    if (contains({0, facts.span().high}, result_as_integer(bits))) return result_as_integer(bits);
  }
  integer reach = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = __builtin_ctzll(lanes);
    const integer at = index.scale * index.row[lane] + index.offset;
    results[lane] = result_as_integer(elements[at]);
    if (!allows(facts, results[lane]))
      refuse_element(static_cast<integer>(symbol_traits<Symbol>::name), at, facts, results[lane]);
    reach = most(reach, magnitude(results[lane]));
  }
  return reach;
}

template <class Symbols, class Value, class Symbol>
void give(enumerator& to, expr<holding<Value>, Symbol> bound) {
  const integer value = result_as_integer(bound.tag.value);
  if constexpr (run_time_value<Symbol>::value) {
    if constexpr (mp::mp_contains<Symbols, Symbol>::value)
      to.give(lower<Symbols, Symbol>::into(to.task()), value,
              quoted(static_cast<integer>(symbol_traits<Symbol>::name)));
  }
}

template <class Symbols, class Symbol, class Element, class Index>
void give(enumerator& to, array_binding<Symbol, Element, Index> array) {
  if constexpr (mp::mp_contains<Symbols, Symbol>::value) {
    const int index = lower<Symbols, Index>::into(to.task());
    to.give_array(lower<Symbols, Symbol>::into(to.task()), index,
                  {&read_array<Symbol, Element>, array.elements, any_integer, most(array.size, 0)},
                  static_cast<integer>(symbol_traits<Symbol>::name), run_time_value<Symbol>::shared != sharing::none);
  }
}

/// The value bound to a block or grid size, or `otherwise`.
template <builtin Which, class... Bindings>
integer bound_size(integer otherwise, [[maybe_unused]] const Bindings&... bindings) {
  [[maybe_unused]] const auto take = [&otherwise](const auto& binding) {
    if constexpr (std::is_same_v<typename binding_traits<std::decay_t<decltype(binding)>>::symbol, builtin_expr<Which>>)
      otherwise = result_as_integer(binding.tag.value);
  };
  (take(bindings), ...);
  return otherwise;
}

template <class Job, class... Bindings>
findings enumerate_job(const Bindings&... bindings) {
  const auto visits = std::make_unique<enumerator>(compiled<Job>);
  (give<typename Job::symbols>(*visits, bindings), ...);
  const triple stated = compiled<Job>.grid;
  visits->give_grid(0, bound_size<builtin::grid_dim_x>(stated.x, bindings...));
  visits->give_grid(1, bound_size<builtin::grid_dim_y>(stated.y, bindings...));
  visits->give_grid(2, bound_size<builtin::grid_dim_z>(stated.z, bindings...));
  findings found = visits->run();
  found.demand(Job::demand);
  return found;
}

/// Alternatives whose block is not the bound one are left out.
template <class Access, class... Bindings>
findings enumerate_access(const Bindings&... bindings) {
  findings all{};
  bool block_exists = false;
  mp::mp_for_each<alternatives_of<Access>>([&](auto jobs) {
    const triple block = compiled<mp::mp_first<decltype(jobs)>>.block;
    if (bound_size<builtin::block_dim_x>(block.x, bindings...) != block.x ||
        bound_size<builtin::block_dim_y>(block.y, bindings...) != block.y ||
        bound_size<builtin::block_dim_z>(block.z, bindings...) != block.z)
      return;
    block_exists = true;
    findings sequence{};
    mp::mp_for_each<decltype(jobs)>(
        [&](auto each) { sequence.merge(enumerate_job<decltype(each)>(bindings...), false); });
    all.merge(sequence, true);
  });
  if (!block_exists) refuse_values("the bound block size is none of those that the access describes");
  return all;
}

template <class Access, class... Bindings>
using with_indices = typename launched<Access, typename binding_traits<Bindings>::index...>::type;

template <class Access, class... Bindings>
struct binding_check {
  using bound = mp::mp_list<typename binding_traits<Bindings>::symbol...>;
  using symbols = named_symbols<Access>;
  template <class Symbol>
  using missing = unless<!run_time_value<Symbol>::value || mp::mp_contains<bound, Symbol>::value,
                         why::no_value_bound_for<typename symbol_traits<Symbol>::key>>;
  template <class Symbol>
  using unwanted =
      unless<(run_time_value<Symbol>::value || is_launch_size<Symbol>)&&mp::mp_count<bound, Symbol>::value == 1,
             why::bind_each_param_data_or_launch_size_once<Symbol>>;
  using type = first_mistake<
      mp::mp_apply<first_mistake, mp::mp_append<mp::mp_transform<unwanted, bound>, mp::mp_transform<missing, symbols>>>,
      unless<Access::grid::kind != grid_kind::any || mp::mp_contains<bound, builtin_expr<builtin::grid_dim_x>>::value,
             why::any_grid_needs_grid_dim_x_bound>>;
};

template <class Access, class... Bindings>
constexpr auto find_tally_mistake() {
  if constexpr (!is_access<Access> || !is_fine<first_mistake<typename binding_traits<Bindings>::mistake...>>) {
    return first_mistake_of<unless<is_access<Access>, why::not_an_access<Access>>,
                            typename binding_traits<Bindings>::mistake...>{};
  } else if constexpr (!is_fine<description_mistake<with_indices<Access, Bindings...>>>) {
    return first_mistake_of<description_mistake<with_indices<Access, Bindings...>>>{};
  } else {
    return first_mistake_of<typename binding_check<with_indices<Access, Bindings...>, Bindings...>::type>{};
  }
}

template <class Access, class... Bindings>
using tally_mistake = typename decltype(find_tally_mistake<Access, Bindings...>())::type;

}  // namespace detail

/// Says that a `data` value is `elements[index]`. The array is on the host, and must outlive the `tally`.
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

/// Visits every request of the launch. Each run-time value is given by `bind` or `read_from`, and `any_grid` by binding
/// `grid_dim_x` and, unless they are 1, the others. Throws `std::invalid_argument` if a value breaks its facts.
template <class Access, class... Bindings, detail::if_fine<detail::tally_mistake<Access, Bindings...>> = 0>
report tally(Access /*access*/, const Bindings&... bindings) {
  using whole = detail::with_indices<Access, Bindings...>;
  const report own = detail::report_of(detail::enumerate_access<whole>(bindings...));
  if constexpr (detail::has_two_ends<whole>) {
    return detail::with_other_end(
        own, detail::report_of(detail::enumerate_access<detail::other_end_of<whole>>(bindings...)));
  } else {
    return own;
  }
}
template <class Access, class... Bindings, class Why = detail::if_mistaken<detail::tally_mistake<Access, Bindings...>>>
Why tally(Access, const Bindings&...);

}  // namespace coalescing
