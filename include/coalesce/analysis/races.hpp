// Whether two threads can race, and whether one can read shared memory that nobody wrote.
#pragma once

#include <coalesce/analysis/budgets.hpp>
#include <coalesce/analysis/report.hpp>
#include <coalesce/analysis/sequence_mistakes.hpp>
#include <coalesce/engine/race/search.hpp>
#include <coalesce/engine/race/unwritten.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class...> struct by;
template <long long> struct thread;
template <class> struct put_sync_threads_before;
template <class> struct put_sync_warp_before;
struct within_one_step;
struct the_only_option_here_is_lenient;
template <class, class> struct no_race_between;
template <class...> struct global_race;
struct no_barrier_orders_two_blocks;
template <class...> struct race_with_a_copy_in_flight;
template <long long> struct pending;
template <class> struct commit_and_wait_for_the_copy_before;
template <class, class> struct put_wait_copies_before;
template <class, class> struct wait_copies_is_short_change;
template <class...> struct uninitialized;
template <long long...> struct element;
struct write_it_first_or_guard_the_read;
template <class> struct written_before;
// clang-format on
}  // namespace why

/// One of the two threads of a race: its `step`, its `thread` index, its `block`, and `value_of(name)`.
using racer = detail::races::racer;

/// What the search for a race found. It is `proved` that there is none, `refuted` by this one, or `undecided`, and then
/// only the two steps are given.
struct race {
  coalescing::verdict verdict;
  racer first, second;
  long long byte;  // that both touch, from the buffer's base
  triple block_size;
  triple block;       // of the first thread
  bool across_turns;  // the second thread is in a later turn of a loop around both
  barrier cure;       // that is missing between the two; `none` if no barrier would help
  bool in_global;
  bool across_blocks;
  bool in_flight;  // the first step is a copy that its thread has not waited for
};

namespace detail {

template <class Outline>
inline constexpr auto stored_marks = Outline::stored();
template <class Outline, bool Lenient>
inline constexpr races::outline stored_outline{stored_marks<Outline>.all, Outline::size, Lenient};

inline constexpr int all_cleared = -1;

/// Runs the first stage of a search. `State` says which search it is.
template <class State>
constexpr int clear_in_one_stage(const races::outline& kernel) {
  const State state = races::search_on(kernel, State{});
  return state.done && state.found.has_fault == races::answer::no ? all_cleared : state.cleared;
}

// That stage usually proves the whole outline, and stores no constant. It also builds the jobs, so it may pass a
// compiler's limits, and then clears nothing.
template <class State, class Outline, bool Lenient, int Cleared = Outline::answer(Lenient, clear_in_one_stage<State>)>
mp::mp_int<Cleared> cleared_at_once(int);
template <class State, class Outline, bool Lenient>
mp::mp_int<0> cleared_at_once(long);

template <class State, class Outline, bool Lenient>
inline constexpr int cleared_in = decltype(cleared_at_once<State, Outline, Lenient>(0))::value;

// The rest is a chain of constant evaluations, as in stages.hpp.
template <class State, class Outline, bool Lenient, int Stage>
inline constexpr State search_stage = races::search_on(stored_outline<Outline, Lenient>,
                                                       search_stage<State, Outline, Lenient, Stage - 1>);
template <class State, class Outline, bool Lenient>
inline constexpr State search_stage<State, Outline, Lenient, 0> = races::search_on(stored_outline<Outline, Lenient>,
                                                                                   State{},
                                                                                   cleared_in<State, Outline, Lenient>);

template <class State, class Outline, bool Lenient, int Stage = 0>
constexpr auto finish_search() {
  if constexpr (cleared_in<State, Outline, Lenient> == all_cleared) {
    return decltype(State::found){};
  } else if constexpr (search_stage<State, Outline, Lenient, Stage>.done) {
    return search_stage<State, Outline, Lenient, Stage>.found;
  } else {
    return finish_search<State, Outline, Lenient, Stage + 1>();
  }
}

constexpr verdict verdict_from(races::answer has_fault) {
  return has_fault == races::answer::no    ? verdict::proved
         : has_fault == races::answer::yes ? verdict::refuted
                                           : verdict::undecided;
}

template <class Finding>
struct finding_in_block : Finding {
  triple block_size;
};

/// The first fault under any of the launches, or else the first undecided result.
template <class State, bool Lenient, class... Outlines>
constexpr auto gravest_finding(mp::mp_list<Outlines...> /*outlines*/) {
  using finding = finding_in_block<decltype(State::found)>;
  const finding each[] = {{finish_search<State, Outlines, Lenient>(), Outlines::block_size}...};
  finding gravest{};
  for (const finding& it : each)
    if (gravest.has_fault == races::answer::no ||
        (gravest.has_fault == races::answer::unknown && it.has_fault == races::answer::yes))
      gravest = it;
  return gravest;
}

template <class Sequence, bool Lenient>
inline constexpr auto race_finding = gravest_finding<races::search_state, Lenient>(outlines_of<Sequence>{});
/// Like a lenient search for races, this one ignores global memory.
template <class Sequence>
inline constexpr auto unwritten_in = gravest_finding<races::unwritten_state, true>(outlines_of<Sequence>{});

constexpr race race_from(const finding_in_block<races::finding>& found) {
  if (found.has_fault == races::answer::no) return {};
  const bool in_one_step = found.first.step == found.second.step && !found.across_turns;
  return {verdict_from(found.has_fault),
          found.first,
          found.second,
          found.byte,
          found.block_size,
          found.first.block,
          found.across_turns,
          in_one_step || found.across_blocks || found.copy.in_flight ? barrier::none
          : found.within_a_warp                                      ? barrier::warp
                                                                     : barrier::threads,
          found.is_global,
          found.across_blocks,
          found.copy.in_flight};
}

/// With `Lenient`, only in shared memory, and a copy has landed by the next barrier.
template <class Sequence, bool Lenient = false>
inline constexpr race race_in = race_from(race_finding<Sequence, Lenient>);

/// The verdict on races and on unwritten memory together.
template <class Sequence, bool Lenient>
constexpr verdict verdict_on_ordering() {
  if constexpr (constexpr verdict raced = verdict_from(race_finding<Sequence, Lenient>.has_fault);
                Lenient || raced == verdict::refuted) {
    return raced;
  } else {
    constexpr verdict unwritten = verdict_from(unwritten_in<Sequence>.has_fault);
    return unwritten == verdict::proved ? raced : unwritten;
  }
}

template <class Subject, class... Options>
using race_mistake = first_mistake<unless<(is_lenient<Options>::value && ...), why::the_only_option_here_is_lenient>,
                                   typename subject_mistake<Subject>::type>;

}  // namespace detail

/// Takes a sequence, or one access, which can race with itself.
template <class Sequence, class... Lenient, detail::if_fine<detail::race_mistake<Sequence, Lenient...>> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr race race_of(Sequence /*sequence*/, Lenient... /*lenient*/) {
  constexpr race found = detail::race_in<detail::sequence_from<Sequence>, sizeof...(Lenient) != 0>;
  return found;
}
template <class Sequence, class... Lenient, class Why = detail::if_mistaken<detail::race_mistake<Sequence, Lenient...>>>
COALESCE_DETAIL_REFUSES(Why, race_of(Sequence, Lenient...))
COALESCE_HOST_DEVICE race race_of(detail::after_an_error, ...);

/// True only if it is proved, for every block, iteration and permitted value, that no two unordered accesses touch the
/// same byte, unless both only read or both are atomic.
template <class Sequence, class... Lenient, detail::if_fine<detail::race_mistake<Sequence, Lenient...>> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr bool race_free(Sequence /*sequence*/, Lenient... /*lenient*/) {
  constexpr verdict found = detail::race_in<detail::sequence_from<Sequence>, sizeof...(Lenient) != 0>.verdict;
  return found == verdict::proved;
}
template <class Sequence, class... Lenient, class Why = detail::if_mistaken<detail::race_mistake<Sequence, Lenient...>>>
COALESCE_DETAIL_REFUSES(Why, race_free(Sequence, Lenient...))
COALESCE_HOST_DEVICE bool race_free(detail::after_an_error, ...);

}  // namespace coalescing
