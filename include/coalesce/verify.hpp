// A proof holds for the values that a description's facts allow. `verify` checks real arguments against those facts.
#pragma once

#include <coalesce/analysis/bound_launch.hpp>
#include <coalesce/explain/bad_values.hpp>

#include <cstdint>

namespace coalescing {
namespace why {
template <class>
struct no_access_of_the_description_is_to;
}

namespace detail {

template <class Buffer>
struct base_binding {
  std::uintptr_t address;
};

template <class Argument>
using is_base_binding = mp::mp_similar<Argument, base_binding<void>>;

template <class Argument, class Buffers>
struct argument_mistake : first_mistake_of<typename binding_traits<Argument>::mistake> {};
template <class Buffer, class Buffers>
struct argument_mistake<base_binding<Buffer>, Buffers>
    : first_mistake_of<
          unless<mp::mp_contains<Buffers, Buffer>::value, why::no_access_of_the_description_is_to<Buffer>>> {};

template <class Value, class Symbol>
void verify_one([[maybe_unused]] expr<holding<Value>, Symbol> bound) {
  if constexpr (run_time_value<Symbol>::value) {
    const integer value = result_as_integer(bound.tag.value);
    if (!allows(run_time_value<Symbol>::facts, value))
      throw_broken_facts(trouble::bad_value, run_time_value<Symbol>::name, run_time_value<Symbol>::facts, value);
  }
}

template <class Symbol, class Element, class Index>
void verify_one(array_binding<Symbol, Element, Index> array) {
  constexpr progression facts = run_time_value<Symbol>::facts;
  for (integer at = 0; at < array.size; ++at)
    if (const integer value = result_as_integer(array.elements[at]); !allows(facts, value))
      throw_broken_facts(trouble::bad_element, run_time_value<Symbol>::name, facts, value, at);
}

template <class Buffer>
void verify_one(base_binding<Buffer> base) {
  using traits = typename Buffer::traits;
  const auto past = static_cast<integer>(base.address % traits::base_alignment);
  if (past != traits::base_offset)
    refuse_values("a base is " + std::to_string(past) + " bytes past a multiple of " +
                  std::to_string(traits::base_alignment) + ", but was described as " +
                  std::to_string(traits::base_offset) + " past one; aligned_to says what a base promises");
}

/// Of several block shapes, the first that has the bound sizes is taken.
template <class Grid, class Facts, class... Shapes, class... Bindings>
void verify_launch(block_shapes<Shapes...> /*blocks*/, const Bindings&... bindings) {
  for (const triple shape : {Shapes::size...})
    if (fits_bound_block(shape, bindings...)) return void(launched_grid<Grid, Facts>(shape, bindings...));
  throw problem(trouble::bad_block);
}

template <class Access>
using facts_of_step = mp::mp_copy_if<symbols_of<typename Access::guard>, is_fact>;
template <class Described>
using facts_of =
    mp::mp_unique<mp::mp_apply<mp::mp_append, mp::mp_transform<facts_of_step, accesses_of<sequence_from<Described>>>>>;

template <class Fact>
struct uses_the_grid;
template <class Condition>
struct uses_the_grid<given_tag<Condition>> : mp::mp_bool<!is_of_sizes<Condition, builtin::block_dim_z>> {};

template <class Symbol>
struct is_param : std::false_type {};
template <auto Name, integer First, integer Step, integer Count>
struct is_param<expr<value_tag<Name, sharing::launch, First, Step, Count>>> : std::true_type {};

template <class Access, bool = has_two_ends<Access>>
struct buffers_in {
  using type = mp::mp_list<typename buffer_at<typename Access::site::place>::type>;
};
template <class Access>
struct buffers_in<Access, true> {
  using type = mp::mp_push_back<typename buffers_in<Access, false>::type,
                                typename buffer_at<typename Access::site::other_end>::type>;
};

template <class Access>
using buffers_of_step = typename buffers_in<Access>::type;

/// As for `tally`, but data, which is often on the device, may be left out. So may the size of `any_grid`, unless a
/// fact is about it.
template <class Described, class... Arguments>
constexpr auto find_verify_mistake(mp::mp_list<Arguments...> /*arguments*/) {
  if constexpr (!is_fine<typename subject_mistake<Described>::type>) {
    return subject_mistake<Described>{};
  } else {
    using sequence = sequence_from<Described>;
    using buffers = mp::mp_apply<mp::mp_append, mp::mp_transform<buffers_of_step, accesses_of<sequence>>>;
    using bindings = mp::mp_remove_if<mp::mp_list<Arguments...>, is_base_binding>;
    using params = mp::mp_copy_if<symbols_of_sequence<sequence>, is_param>;
    using grid = std::conditional_t<mp::mp_any_of<facts_of<Described>, uses_the_grid>::value,
                                    typename mp::mp_first<accesses_of<sequence>>::grid, no_grid>;
    return first_mistake_of<typename argument_mistake<Arguments, buffers>::type...,
                            typename mp::mp_apply<binding_check, mp::mp_push_front<bindings, params, grid>>::type>{};
  }
}

template <class Described, class... Arguments>
using verify_mistake = typename decltype(find_verify_mistake<Described>(unbundled<Arguments...>{}))::type;

}  // namespace detail

/// Where a buffer starts, for `verify`. The pointer is never dereferenced, so it may be the device's.
template <class Buffer>
detail::base_binding<Buffer> base_of(const void* pointer) {
  return {reinterpret_cast<std::uintptr_t>(pointer)};
}

/// Throws `std::invalid_argument` unless the values satisfy the facts of an access or a sequence. It visits no request,
/// so it is cheap enough to call before every launch.
template <class Access, class... Values, detail::if_fine<detail::verify_mistake<Access, Values...>> = 0>
void verify(Access /*access*/, const Values&... values) {
  const auto verify_all = [](const auto&... bindings) {
    (detail::verify_one(bindings), ...);
    using first = detail::mp::mp_first<detail::accesses_of<detail::sequence_from<Access>>>;
    detail::verify_launch<typename first::grid, detail::facts_of<Access>>(typename first::blocks{}, bindings...);
  };
  detail::refusing_bad_values([&] { detail::unbundle(verify_all, values...); });
}
template <class Access, class... Values, class Why = detail::if_mistaken<detail::verify_mistake<Access, Values...>>>
detail::refusal_instead_of<Why> verify(Access, const Values&...);

}  // namespace coalescing
