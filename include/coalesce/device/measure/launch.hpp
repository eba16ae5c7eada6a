// One concrete launch of an access: its first block shape, under its first target, with values bound as for `tally`.
#pragma once

#include <coalesce/device/measure/measurement.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/tally.hpp>

namespace coalescing {
namespace why {
struct only_targets_of_32_lanes_can_be_measured;
}  // namespace why

namespace detail {

template <class Symbol>
using symbol_key = typename symbol_traits<Symbol>::key;

/// A `method` argument is not a binding, so it is ignored here.
template <class Symbols>
void give(bound_job& /*to*/, method /*chosen*/) {}

template <class Symbol>
struct is_range : mp::mp_false {};
template <auto Name, class... Bounds>
struct is_range<expr<range_tag<Name>, Bounds...>> : mp::mp_true {};

template <class Symbol>
struct is_fixed_loop : mp::mp_false {};
template <auto Name, integer Begin, integer End, integer Step>
struct is_fixed_loop<expr<loop_tag<Name, Begin, End, Step>>> : mp::mp_true {};

/// What a launch reads at run time. The arrays are on the host or on the device, wherever it runs.
struct launch_inputs {
  triple grid{1, 1, 1};
  integer granules = 1;             // the length of an SoA that states none
  integer numbers[max_named] = {};  // by the order of the bindings: a number, or an array
  const void* arrays[max_named] = {};
};

/// The access already counts the loops and threads that its arrays' indices use.
template <class Access, class... Bindings>
struct launch_of {
  using access = Access;
  using target = mp::mp_first<typename access::targets>;
  using block = mp::mp_first<typename access::blocks>;
  using traits = typename access::site::place::traits;
  template <class Place>
  using part = job_of<access, Place, target, block>;
  using parts = mp::mp_transform<part, typename parts_of<typename access::site::place, access::stated_width>::type>;

  template <class Part>
  using symbols_of_part = typename Part::symbols;
  using symbols =
      mp::mp_copy_if<mp::mp_unique<mp::mp_apply<mp::mp_append, mp::mp_transform<symbols_of_part, parts>>>, is_named>;
  using loops = mp::mp_append<mp::mp_copy_if<symbols, is_fixed_loop>, mp::mp_copy_if<symbols, is_range>>;
  template <auto Name>
  static constexpr int loop_slot = mp::mp_find<mp::mp_transform<symbol_key, loops>, why::name<Name>>::value;

  /// The bindings of the run-time values that the launch reads.
  template <class Binding>
  using is_read = mp::mp_contains<symbols, symbol_bound_by<Binding>>;
  using bindings = mp::mp_copy_if<mp::mp_list<Bindings...>, is_read>;
  template <class Symbol>
  static constexpr int value_slot = mp::mp_find<mp::mp_transform<symbol_bound_by, bindings>, Symbol>::value;

  static constexpr integer threads = block::threads;
  static constexpr integer warps = (threads + 31) / 32;
  static constexpr integer size_x = block::size.x, size_y = block::size.y, size_z = block::size.z;
  static constexpr op operation = mp::mp_first<parts>::how::operation;
  static constexpr bool sizes_an_soa = mp::mp_contains<symbols, soa_length>::value;
};

template <class Access, class... Arguments>
using access_and_bindings = mp::mp_remove<mp::mp_push_front<unbundled<Arguments...>, Access>, method>;

template <class Access, class... Arguments>
using launch_of_step = mp::mp_apply<launch_of, access_and_bindings<Access, Arguments...>>;

template <class Access, class... Arguments>
using launch_with = launch_of_step<mp::mp_apply<with_indices, access_and_bindings<Access, Arguments...>>, Arguments...>;

template <class Sequence, class... Arguments>
using steps_with = accesses_of<mp::mp_apply<sequence_with_indices, access_and_bindings<Sequence, Arguments...>>>;

template <class Access>
using length_mistake = mp::mp_apply<too_long_to_compute, expressions_of<Access>>;

template <class Access, class... Bindings>
constexpr auto find_launch_mistake(mp::mp_list<Access, Bindings...> /*arguments*/) {
  if constexpr (!is_fine<values_mistake<Access, Bindings...>>) {
    return first_mistake_of<values_mistake<Access, Bindings...>>{};
  } else {
    using accesses = accesses_of<sequence_from<Access>>;
    return first_mistake_of<unless<mp::mp_first<typename mp::mp_first<accesses>::targets>::rules.lanes == 32,
                                   why::only_targets_of_32_lanes_can_be_measured>,
                            mp::mp_apply<first_mistake, mp::mp_transform<length_mistake, accesses>>>{};
  }
}

template <class Access, class... Arguments>
using launch_mistake = typename decltype(find_launch_mistake(access_and_bindings<Access, Arguments...>{}))::type;

}  // namespace detail
}  // namespace coalescing
