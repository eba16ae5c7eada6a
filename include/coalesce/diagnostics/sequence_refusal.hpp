// `check` on a sequence: every step meets its budgets, nothing races, and shared memory is written before it is read.
#pragma once

#include <coalesce/analysis/races.hpp>
#include <coalesce/diagnostics/refusal.hpp>

namespace coalescing::detail {

/// A step that has its own budgets inherits only the demands from the sequence's budgets.
template <class Item, class Budgets>
struct budgeted_step {
  using type = Item;
};
template <class Access, class... Own, class Budgets>
struct budgeted_step<step_item<Access, Own...>, Budgets> {
  using type = mp::mp_append<step_item<Access>,
                             mp::mp_if_c<sizeof...(Own) == 0, Budgets, budgets_after<Budgets, mp::mp_list<Own...>>>>;
};

template <class... Budgets, class... Items>
sequence_of<typename budgeted_step<Items, mp::mp_list<Budgets...>>::type...> give_budgets(sequence_of<Items...>);
template <class Sequence, class... Budgets>
using with_budgets = decltype(give_budgets<Budgets...>(Sequence{}));

template <class Sequence, std::size_t Number, class Access, class... Budgets>
constexpr auto describe_step(step_item<Access, Budgets...> /*step*/) {
  return first_mistake_of<
      mistake_in_step<Number, typename refusal<Access, among<Sequence, Number>, Budgets...>::type>>{};
}

/// `why::by<...>` for a thread of a fault, given as a type with a `racer` called `it`.
template <class Sequence, class Thread, bool ShowsBlock>
struct thread_figures {
  static constexpr racer it = Thread::it;
  template <class Symbol>
  using value =
      unless<is_hidden<Symbol>, why::value<symbol_traits<Symbol>::name, it.value_of(symbol_traits<Symbol>::name)>>;
  using type =
      typename followed_by<why::by<why::step<it.step>, why::thread<it.thread>>,
                           unless<!ShowsBlock, why::block<it.block.x, it.block.y, it.block.z>>,
                           mp::mp_transform<value, named_symbols<mp::mp_at_c<accesses_of<Sequence>, it.step>>>>::type;
};

template <class Sequence, bool Lenient, bool IsFirst>
struct racing_thread {
  static constexpr racer it = IsFirst ? race_in<Sequence, Lenient>.first : race_in<Sequence, Lenient>.second;
};
template <class Sequence>
struct reading_thread {
  static constexpr racer it = unwritten_in<Sequence>.read.reader;
};

template <class Sequence>
inline constexpr bool has_a_grid = mp::mp_first<accesses_of<Sequence>>::grid::kind != grid_kind::unstated;

/// The first cure that applies. For a copy in flight: its group must be committed, and a wait must leave fewer groups
/// pending than followed it.
template <class Sequence, bool Lenient>
constexpr auto describe_cure() {
  constexpr race it = race_in<Sequence, Lenient>;
  constexpr races::copy_progress copy = race_finding<Sequence, Lenient>.copy;
  using second = why::step<it.second.step>;
  return first_mistake_of<
      unless<!it.across_blocks, why::no_barrier_orders_two_blocks>,
      unless<it.cure != barrier::warp, why::put_sync_warp_before<second>>,
      unless<it.cure != barrier::threads, why::put_sync_threads_before<second>>,
      unless<it.in_flight, why::within_one_step>,
      unless<copy.groups != 0, why::commit_and_wait_for_the_copy_before<second>>,
      unless<copy.groups_at_wait != 0, why::put_wait_copies_before<why::pending<copy.groups - 1>, second>>,
      why::wait_copies_is_short_change<why::pending<copy.pending>, why::pending<copy.groups_at_wait - 1>>>{};
}

template <class Sequence, bool Lenient>
constexpr auto describe_race() {
  constexpr race it = race_in<Sequence, Lenient>;
  if constexpr (it.verdict == verdict::undecided) {
    return first_mistake_of<
        why::not_proved<why::no_race_between<why::step<it.first.step>, why::step<it.second.step>>>>{};
  } else {
    constexpr bool shows_blocks = it.in_global && has_a_grid<Sequence>;
    return followed_by<
        mp::mp_if_c<it.in_flight, why::race_with_a_copy_in_flight<>,
                    mp::mp_if_c<it.in_global, why::global_race<>, why::race<>>>,
        typename thread_figures<Sequence, racing_thread<Sequence, Lenient, true>, shows_blocks>::type,
        typename thread_figures<Sequence, racing_thread<Sequence, Lenient, false>, shows_blocks>::type,
        why::byte_offset<it.byte>, typename decltype(describe_cure<Sequence, Lenient>())::type,
        unless<!has_a_grid<Sequence> || it.in_global, why::at<why::block<it.block.x, it.block.y, it.block.z>>>>{};
  }
}

template <class Sequence, int... Dimensions>
auto unwritten_element(std::integer_sequence<int, Dimensions...>)
    -> why::element<unwritten_in<Sequence>.read.coordinates[Dimensions]...>;

template <class Sequence>
constexpr auto describe_unwritten() {
  constexpr races::answer has_fault = unwritten_in<Sequence>.has_fault;
  constexpr int step = unwritten_in<Sequence>.read.reader.step;
  if constexpr (has_fault != races::answer::yes) {
    return first_mistake_of<
        unless<has_fault == races::answer::no, why::not_proved<why::written_before<why::step<step>>>>>{};
  } else {
    constexpr int rank = traits_of<mp::mp_at_c<accesses_of<Sequence>, step>>::rank;
    return first_mistake_of<why::uninitialized<
        typename thread_figures<Sequence, reading_thread<Sequence>, has_a_grid<Sequence>>::type,
        decltype(unwritten_element<Sequence>(std::make_integer_sequence<int, rank>{})),
        why::byte_offset<unwritten_in<Sequence>.read.byte>, why::write_it_first_or_guard_the_read>>{};
  }
}

/// Whether these budgets ask only about races in shared memory. `strict` beside `lenient` asks about everything.
template <class... Budgets>
inline constexpr bool asks_leniently = (demands_of<space::shared, Budgets...>.flags & wants_layout) == 0;

template <class Sequence, bool Lenient = false>
constexpr auto describe_ordering() {
  if constexpr (verdict_on_ordering<Sequence, Lenient>() == verdict::proved) {
    return first_mistake_of<>{};
  } else if constexpr (race_in<Sequence, Lenient>.verdict == verdict_on_ordering<Sequence, Lenient>()) {
    return describe_race<Sequence, Lenient>();
  } else {
    return describe_unwritten<Sequence>();
  }
}

template <class Access, class... Budgets>
constexpr gravity gravity_of_step(step_item<Access, Budgets...> /*step*/) {
  return gravity_of_check<Access, Budgets...>();
}

struct failing_step {
  std::size_t number;
  detail::gravity gravity;
};

/// The first step with the most serious failure.
template <class... Steps>
constexpr failing_step gravest_step(mp::mp_list<Steps...> /*steps*/) {
  const gravity each[] = {gravity_of_step(Steps{})...};
  failing_step found{};
  for (std::size_t number = 0; number < sizeof...(Steps); ++number)
    if (each[number] > found.gravity) found = {number, each[number]};
  return found;
}

/// Faults are reported first, since an index out of bounds can look like a race. Races and uninitialized reads come
/// next, because they give wrong results. Costs come last.
template <class Sequence, bool Lenient>
constexpr auto find_sequence_refusal() {
  if constexpr (!is_fine<sequence_mistake<Sequence, static_mistake>>) {
    return first_mistake_of<sequence_mistake<Sequence>>{};
  } else if constexpr (constexpr failing_step step = gravest_step(typename Sequence::steps{});
                       step.gravity >= gravity::fault) {
    return describe_step<Sequence, step.number>(mp::mp_at_c<typename Sequence::steps, step.number>{});
  } else if constexpr (step.gravity == gravity::none || verdict_on_ordering<Sequence, Lenient>() == verdict::refuted) {
    return describe_ordering<Sequence, Lenient>();
  } else {
    return describe_step<Sequence, step.number>(mp::mp_at_c<typename Sequence::steps, step.number>{});
  }
}

template <class Sequence, class... Budgets>
constexpr auto find_budgeted_refusal() {
  if constexpr (is_fine<first_mistake<typename budget_mistake<Budgets>::type...>>) {
    return find_sequence_refusal<with_budgets<Sequence, Budgets...>, asks_leniently<Budgets...>>();
  } else {
    return first_mistake_of<typename budget_mistake<Budgets>::type...>{};
  }
}

template <class... Items, class... Budgets>
struct refusal<sequence_of<Items...>, Budgets...>
    : decltype(find_budgeted_refusal<sequence_of<Items...>, Budgets...>()) {};

}  // namespace coalescing::detail
