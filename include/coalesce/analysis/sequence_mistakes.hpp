// What can be wrong with the description of a sequence, before any question about its costs or races.
#pragma once

#include <coalesce/analysis/outline_of.hpp>
#include <coalesce/engine/race/search.hpp>

namespace coalescing {
namespace why {
// clang-format off
struct sequence_has_no_access;
struct steps_differ_in_their_block_grid_or_targets;
template <class> struct loops_nested_too_deeply;
template <class> struct counter_already_repeats_an_outer_loop;
template <class> struct bounds_use_a_loop_that_does_not_repeat_the_sequence;
template <class> struct threads_may_leave_a_loop_with_a_barrier_in_different_turns;
// clang-format on
}  // namespace why

namespace detail {

/// Steps are the accesses, counted from 0.
template <std::size_t Step, class Mistake>
using mistake_in_step = unless<is_fine<Mistake>, why::in_step<why::step<Step>, Mistake>>;

/// The first step for which `MistakeOf` is not `void`. Later ones are not looked at.
template <template <class> class MistakeOf, class Steps, std::size_t Number = 0>
constexpr auto first_mistaken_step() {
  if constexpr (Number == mp::mp_size<Steps>::value) {
    return first_mistake_of<>{};
  } else if constexpr (!is_fine<MistakeOf<mp::mp_at_c<Steps, Number>>>) {
    return first_mistake_of<mistake_in_step<Number, MistakeOf<mp::mp_at_c<Steps, Number>>>>{};
  } else {
    return first_mistaken_step<MistakeOf, Steps, Number + 1>();
  }
}
template <template <class> class MistakeOf, class Steps>
using mistake_of_steps = typename decltype(first_mistaken_step<MistakeOf, Steps>())::type;

template <class Item>
struct item_mistake : first_mistake_of<> {};
template <class Mistake>
struct item_mistake<mistaken_item<Mistake>> : first_mistake_of<Mistake> {};

/// Whether one thread can have left a loop while another, of its block or of its warp, is still in it. That is asked as
/// a race between the two.
template <class Counter, class Access, barrier Kind>
struct uneven_turns {
  template <class Target, class Block, bool HasLeft>
  static constexpr races::mark side{
      races::mark_kind::instruction,
      named_job_of<symbols_of<typename Access::grid, Counter>,
                   counter_job<Counter, Target, Block, typename Access::grid, HasLeft, Kind == barrier::warp>>,
      0,
      0,
      true,
      false,
      false};

  template <class Target, class Block>
  static constexpr bool are_possible() {
    const races::mark marks[] = {
        {races::mark_kind::loop_begin, side<Target, Block, false>.code, 0, 0, false, false, false},
        side<Target, Block, false>,
        side<Target, Block, true>,
        {races::mark_kind::loop_end, {}, 0, 0, false, false, false}};
    return races::may_race_in_one_turn({marks, 4}, 1, 2);
  }
  template <class Target, class Block>
  using in = mp::mp_bool<are_possible<Target, Block>()>;

  static constexpr bool value =
      mp::mp_apply<mp::mp_any, mp::mp_product<in, typename Access::targets,
                                              mp::mp_rename<typename Access::blocks, mp::mp_list>>>::value;
};
template <auto Name, integer... Bounds, class Access, barrier Kind>
struct uneven_turns<expr<loop_tag<Name, Bounds...>>, Access, Kind> : std::false_type {};

/// Goes through the items with the counters of the loops that are open, innermost first.
template <class Access, class Open, class... Items>
struct loop_mistake : first_mistake_of<> {};
template <class Access, class Open, class Item, class... Rest>
struct loop_mistake<Access, Open, Item, Rest...> : loop_mistake<Access, Open, Rest...> {};
template <class Access, class Open, class... Rest>
struct loop_mistake<Access, Open, loop_end, Rest...> : loop_mistake<Access, mp::mp_rest<Open>, Rest...> {};

template <class Counter, class Open>
struct counter_mistake {
  using key = typename symbol_traits<Counter>::key;
  using with_it = mp::mp_push_front<Open, Counter>;
  using loops = mp::mp_copy_if<symbols_of<Counter>, is_counter>;
  using type =
      first_mistake<unless<!mp::mp_contains<Open, Counter>::value, why::counter_already_repeats_an_outer_loop<key>>,
                    unless<mp::mp_size<mp::mp_unique<mp::mp_append<with_it, loops>>>::value ==
                               mp::mp_size<mp::mp_unique<with_it>>::value,
                           why::bounds_use_a_loop_that_does_not_repeat_the_sequence<key>>>;
};
template <class Open>
struct counter_mistake<void, Open> : first_mistake_of<> {};

template <class Access, class Open, class Counter, class... Rest>
struct loop_mistake<Access, Open, loop_begin<Counter>, Rest...>
    : first_mistake_of<unless<(length_of<Open> < races::max_loop_depth),
                              why::loops_nested_too_deeply<why::limit<races::max_loop_depth>>>,
                       typename counter_mistake<Counter, Open>::type,
                       typename loop_mistake<Access, mp::mp_push_front<Open, Counter>, Rest...>::type> {};

template <class Access, barrier Kind>
struct barrier_in_loop {
  template <class Counter>
  using mistake =
      unless<!uneven_turns<Counter, Access, Kind>::value,
             why::threads_may_leave_a_loop_with_a_barrier_in_different_turns<typename symbol_traits<Counter>::key>>;
};
template <class Access, class Open, barrier Kind, class... Rest>
struct loop_mistake<Access, Open, barrier_item<Kind>, Rest...>
    : first_mistake_of<mp::mp_apply<first_mistake, mp::mp_transform<barrier_in_loop<Access, Kind>::template mistake,
                                                                    mp::mp_remove<Open, void>>>,
                       typename loop_mistake<Access, Open, Rest...>::type> {};

template <class Access>
using launch_in = mp::mp_list<typename Access::blocks, typename Access::grid, typename Access::targets>;

/// A run-time value has one set of facts in the whole sequence. Each step may have its own loop of a name.
template <class... Symbols>
struct facts_mistake {
  using keys = mp::mp_list<typename symbol_traits<Symbols>::key...>;
  using type = first_mistake<unless<mp::mp_count<keys, typename symbol_traits<Symbols>::key>::value == 1,
                                    typename symbol_traits<Symbols>::clash>...>;
};

template <class... Items>
constexpr auto find_sequence_mistake(sequence_of<Items...> /*sequence*/) {
  using accesses = accesses_of<sequence_of<Items...>>;
  using of_items = first_mistake<typename item_mistake<Items>::type...,
                                 unless<!mp::mp_empty<accesses>::value, why::sequence_has_no_access>>;
  if constexpr (!is_fine<of_items>) {
    return first_mistake_of<of_items>{};
  } else if constexpr (!is_fine<mistake_of_steps<description_mistake, accesses>>) {
    return first_mistake_of<mistake_of_steps<description_mistake, accesses>>{};
  } else {
    using values = mp::mp_remove_if<symbols_of_sequence<sequence_of<Items...>>, is_counter>;
    return first_mistake_of<unless<mp::mp_apply<mp::mp_same, mp::mp_transform<launch_in, accesses>>::value,
                                   why::steps_differ_in_their_block_grid_or_targets>,
                            typename mp::mp_apply<facts_mistake, values>::type,
                            typename loop_mistake<mp::mp_first<accesses>, mp::mp_list<>, Items...>::type>{};
  }
}

template <class Sequence>
using sequence_mistake = typename decltype(find_sequence_mistake(Sequence{}))::type;

/// For a question that takes a sequence or one access, and looks at no costs.
template <class Subject>
struct subject_mistake : first_mistake_of<description_mistake<Subject>> {};
template <class... Items>
struct subject_mistake<sequence_of<Items...>> : first_mistake_of<sequence_mistake<sequence_of<Items...>>> {};

}  // namespace detail
}  // namespace coalescing
