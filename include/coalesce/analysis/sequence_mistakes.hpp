// What can be wrong with the description of a sequence, before any question about its costs or races.
#pragma once

#include <coalesce/analysis/outline_of.hpp>
#include <coalesce/engine/race/instances.hpp>

namespace coalescing {
namespace why {
// clang-format off
struct sequence_has_no_access;
struct steps_differ_in_their_block_grid_or_targets;
template <class> struct loops_nested_too_deeply;
template <class> struct counter_already_repeats_an_outer_loop;
template <class> struct bounds_use_a_loop_that_does_not_repeat_the_sequence;
template <class> struct threads_may_leave_a_loop_with_a_barrier_in_different_turns;
struct divergent_barrier_under_a_guard_that_threads_may_not_share;
struct guard_uses_a_loop_that_does_not_repeat_the_sequence;
// clang-format on
}  // namespace why

namespace detail {

/// Steps are the accesses, counted from 0.
template <std::size_t Step, class Mistake>
using mistake_in_step = unless<is_fine<Mistake>, why::in_step<why::step<Step>, Mistake>>;

template <template <class> class MistakeOf, class... Steps, std::size_t... Numbers>
first_mistake_of<mistake_in_step<Numbers, MistakeOf<Steps>>...> mistakes_in_steps(mp::mp_list<Steps...>,
                                                                                  std::index_sequence<Numbers...>);
/// The first step for which `MistakeOf` is not `void`.
template <template <class> class MistakeOf, class Steps>
using mistake_of_steps =
    typename decltype(mistakes_in_steps<MistakeOf>(Steps{}, std::make_index_sequence<length_of<Steps>>{}))::type;

/// Checks the items' shapes against the counters of the enclosing loops, innermost first. A guard appears as `void`.
template <class Open, class... Shapes>
struct loop_mistake : first_mistake_of<> {};
template <class Open, class Shape, class... Rest>
struct loop_mistake<Open, Shape, Rest...> : loop_mistake<Open, Rest...> {};
template <class Ended, class... Open, bool IsGuard, class... Rest>
struct loop_mistake<mp::mp_list<Ended, Open...>, item_shape<mark_kind::loop_end, void, 0, IsGuard>, Rest...>
    : loop_mistake<mp::mp_list<Open...>, Rest...> {};
template <class... Open, class Operand, integer Turns, bool IsGuard, class... Rest>
struct loop_mistake<mp::mp_list<Open...>, item_shape<mark_kind::loop_begin, Operand, Turns, IsGuard>, Rest...> {
  using counter = mp::mp_if_c<IsGuard, void, Operand>;
  using key = typename symbol_traits<counter>::key;
  using open = mp::mp_list<counter, Open...>;
  using type = first_mistake<
      unless<(sizeof...(Open) < races::max_loop_depth),
             why::loops_nested_too_deeply<why::limit<races::max_loop_depth>>>,
      unless<std::is_void_v<counter> || !(std::is_same_v<counter, Open> || ...),
             why::counter_already_repeats_an_outer_loop<key>>,
      unless<std::is_same_v<open, mp::mp_set_union<open, mp::mp_copy_if<symbols_of<Operand>, is_counter>>>,
             mp::mp_if_c<IsGuard, why::guard_uses_a_loop_that_does_not_repeat_the_sequence,
                         why::bounds_use_a_loop_that_does_not_repeat_the_sequence<key>>>,
      symbol_mistake<symbols_of<Operand>>, typename loop_mistake<open, Rest...>::type>;
};

/// Whether a barrier follows the start of a loop or a guard that could diverge.
template <class... Shapes>
constexpr bool has_conditional_barrier() {
  bool is_past_one = false;
  return ((is_past_one = is_past_one || Shapes::has_condition,
           is_past_one && (Shapes::kind == mark_kind::sync_warp || Shapes::kind == mark_kind::sync_threads)) ||
          ...);
}

/// The mistake to report if a barrier in this loop or guard diverges.
template <class Shape>
using divergence = mp::mp_if_c<Shape::is_guard, why::divergent_barrier_under_a_guard_that_threads_may_not_share,
                               why::threads_may_leave_a_loop_with_a_barrier_in_different_turns<
                                   typename symbol_traits<typename Shape::operand>::key>>;

template <class Outline>
inline constexpr int divergent_item = Outline::answer(false, races::first_divergent_item);

template <class Mistakes, class... Outlines>
first_mistake_of<mp::mp_at_c<Mistakes, divergent_item<Outlines> + 1>...> find_divergence(mp::mp_list<Outlines...>);

template <class... Accesses>
mp::mp_set_union<mp::mp_list<>, mp::mp_append<named_symbols<Accesses>...>> unite_symbols(mp::mp_list<Accesses...>);
template <class Sequence>
using symbols_of_sequence = decltype(unite_symbols(accesses_of<Sequence>{}));

template <class Access>
using launch_in = mp::mp_list<typename Access::blocks, typename Access::grid, typename Access::targets>;

template <class First, class... Rest>
unless<(std::is_same_v<launch_in<First>, launch_in<Rest>> && ...), why::steps_differ_in_their_block_grid_or_targets>
    find_other_launch(mp::mp_list<First, Rest...>);

/// A run-time value has the same facts throughout the sequence. Different steps may reuse a name for different loops.
template <class... Symbols>
struct facts_mistake {
  using keys = mp::mp_list<typename symbol_traits<Symbols>::key...>;
  using type = first_mistake<
      unless<position_in<typename symbol_traits<Symbols>::key, keys> == position_in<Symbols, mp::mp_list<Symbols...>>,
             typename symbol_traits<Symbols>::clash>...>;
};

template <template <class> class MistakeOfAccess, class... Items>
constexpr auto find_sequence_mistake(sequence_of<Items...> sequence) {
  using accesses = decltype(list_accesses(sequence));
  using of_items =
      first_mistake<typename Items::mistake..., unless<length_of<accesses> != 0, why::sequence_has_no_access>>;
  if constexpr (!is_fine<of_items>) {
    return first_mistake_of<of_items>{};
  } else if constexpr (!is_fine<mistake_of_steps<MistakeOfAccess, accesses>>) {
    return first_mistake_of<mistake_of_steps<MistakeOfAccess, accesses>>{};
  } else {
    using symbols = mp::mp_set_union<decltype(unite_symbols(accesses{})), symbols_of<typename Items::operand...>>;
    using of_whole =
        first_mistake<decltype(find_other_launch(accesses{})),
                      typename mp::mp_apply<facts_mistake, mp::mp_copy_if<symbols, is_run_time_value>>::type,
                      typename loop_mistake<mp::mp_list<>, typename Items::shape...>::type>;
    if constexpr (!is_fine<of_whole> || !has_conditional_barrier<typename Items::shape...>()) {
      return first_mistake_of<of_whole>{};
    } else {
      return decltype(find_divergence<mp::mp_list<void, divergence<typename Items::shape>...>>(
          outlines_of<decltype(sequence)>{})){};
    }
  }
}

/// `static_mistake` serves where each step is to be checked anyway, and builds no job.
template <class Sequence, template <class> class MistakeOfAccess = description_mistake>
using sequence_mistake = typename decltype(find_sequence_mistake<MistakeOfAccess>(Sequence{}))::type;

/// For a question that takes a sequence or one access, and looks at no costs.
template <class Subject>
struct subject_mistake : first_mistake_of<description_mistake<Subject>> {};
template <class... Items>
struct subject_mistake<sequence_of<Items...>> : first_mistake_of<sequence_mistake<sequence_of<Items...>>> {};

}  // namespace detail
}  // namespace coalescing
