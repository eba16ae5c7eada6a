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

template <integer Pending>
struct item_mistake<wait_item<Pending>>
    : first_mistake_of<unless<(Pending >= 0 && Pending <= int_max), why::wait_copies_takes_a_count_from_0_up>> {};

/// Checks the items against the counters of the enclosing loops, innermost first. An enclosing guard appears as `void`.
template <class Open, class... Items>
struct loop_mistake : first_mistake_of<> {};
template <class Open, class Item, class... Rest>
struct loop_mistake<Open, Item, Rest...> : loop_mistake<Open, Rest...> {};
template <class Open, class... Rest>
struct loop_mistake<Open, loop_end, Rest...> : loop_mistake<mp::mp_rest<Open>, Rest...> {};
template <class Open, class... Rest>
struct loop_mistake<Open, branch_end, Rest...> : loop_mistake<mp::mp_rest<Open>, Rest...> {};

template <class Expression, class Open>
inline constexpr bool uses_only_loops_of =
    mp::mp_empty<mp::mp_set_difference<mp::mp_copy_if<symbols_of<Expression>, is_counter>, mp::mp_unique<Open>>>::value;

template <class Counter, class Open>
struct counter_mistake {
  using key = typename symbol_traits<Counter>::key;
  using type =
      first_mistake<unless<!mp::mp_contains<Open, Counter>::value, why::counter_already_repeats_an_outer_loop<key>>,
                    unless<uses_only_loops_of<Counter, mp::mp_push_front<Open, Counter>>,
                           why::bounds_use_a_loop_that_does_not_repeat_the_sequence<key>>,
                    symbol_mistake<symbols_of<Counter>>>;
};
template <class Open>
struct counter_mistake<void, Open> : first_mistake_of<> {};

template <class Open, class Counter, class... Rest>
struct loop_mistake<Open, loop_begin<Counter>, Rest...>
    : first_mistake_of<unless<(length_of<Open> < races::max_loop_depth),
                              why::loops_nested_too_deeply<why::limit<races::max_loop_depth>>>,
                       typename counter_mistake<Counter, Open>::type,
                       typename loop_mistake<mp::mp_push_front<Open, Counter>, Rest...>::type> {};
template <class Open, class Condition, class... Rest>
struct loop_mistake<Open, branch_begin<Condition>, Rest...>
    : first_mistake_of<
          unless<uses_only_loops_of<Condition, Open>, why::guard_uses_a_loop_that_does_not_repeat_the_sequence>,
          symbol_mistake<symbols_of<Condition>>, typename loop_mistake<Open, loop_begin<void>, Rest...>::type> {};

/// The mistake to report if a loop or a guard has a divergent barrier; `void` for an item that cannot diverge.
template <class Item>
struct divergence : first_mistake_of<> {};
template <auto Name, class... Bounds>
struct divergence<loop_begin<expr<range_tag<Name>, Bounds...>>>
    : first_mistake_of<why::threads_may_leave_a_loop_with_a_barrier_in_different_turns<why::name<Name>>> {};
template <class Condition>
struct divergence<branch_begin<Condition>>
    : first_mistake_of<why::divergent_barrier_under_a_guard_that_threads_may_not_share> {};

/// Whether a barrier follows the start of a loop or a guard that could diverge.
template <class... Items>
constexpr bool has_conditional_barrier() {
  const bool are_barriers[] = {is_barrier<Items>::value...};
  const bool may_diverge[] = {!is_fine<typename divergence<Items>::type>...};
  bool is_past_one = false;
  for (std::size_t at = 0; at < sizeof...(Items); ++at) {
    if (is_past_one && are_barriers[at]) return true;
    is_past_one = is_past_one || may_diverge[at];
  }
  return false;
}

template <class Outline>
inline constexpr int divergent_item = Outline::answer(false, races::first_divergent_item);

template <class... Items, class... Outlines>
constexpr auto find_divergence(sequence_of<Items...> /*sequence*/, mp::mp_list<Outlines...> /*outlines*/) {
  using each = mp::mp_list<void, typename divergence<Items>::type...>;
  return first_mistake_of<mp::mp_at_c<each, divergent_item<Outlines> + 1>...>{};
}

template <class Item>
struct condition_symbols : mp::mp_identity<mp::mp_list<>> {};
template <template <class> class Begin, class... Parts>
struct condition_symbols<Begin<expr<Parts...>>>
    : mp::mp_identity<mp::mp_copy_if<symbols_of<expr<Parts...>>, is_run_time_value>> {};

template <class Access>
using launch_in = mp::mp_list<typename Access::blocks, typename Access::grid, typename Access::targets>;

/// A run-time value has the same facts throughout the sequence. Different steps may reuse a name for different loops.
template <class... Symbols>
struct facts_mistake {
  using keys = mp::mp_list<typename symbol_traits<Symbols>::key...>;
  using type = first_mistake<unless<mp::mp_count<keys, typename symbol_traits<Symbols>::key>::value == 1,
                                    typename symbol_traits<Symbols>::clash>...>;
};

template <template <class> class MistakeOfAccess, class... Items>
constexpr auto find_sequence_mistake(sequence_of<Items...> /*sequence*/) {
  using accesses = accesses_of<sequence_of<Items...>>;
  using of_items = first_mistake<typename item_mistake<Items>::type...,
                                 unless<!mp::mp_empty<accesses>::value, why::sequence_has_no_access>>;
  if constexpr (!is_fine<of_items>) {
    return first_mistake_of<of_items>{};
  } else if constexpr (!is_fine<mistake_of_steps<MistakeOfAccess, accesses>>) {
    return first_mistake_of<mistake_of_steps<MistakeOfAccess, accesses>>{};
  } else {
    using values =
        mp::mp_unique<mp::mp_append<mp::mp_copy_if<symbols_of_sequence<sequence_of<Items...>>, is_run_time_value>,
                                    typename condition_symbols<Items>::type...>>;
    using of_whole = first_mistake<unless<mp::mp_apply<mp::mp_same, mp::mp_transform<launch_in, accesses>>::value,
                                          why::steps_differ_in_their_block_grid_or_targets>,
                                   typename mp::mp_apply<facts_mistake, values>::type,
                                   typename loop_mistake<mp::mp_list<>, Items...>::type>;
    if constexpr (!is_fine<of_whole> || !has_conditional_barrier<Items...>()) {
      return first_mistake_of<of_whole>{};
    } else {
      return find_divergence(sequence_of<Items...>{}, outlines_of<sequence_of<Items...>>{});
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
