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
inline constexpr typename Outline::marks stored_marks = Outline::stored();

// A chain of constant evaluations, as in stages.hpp. `State` says which search it is.
template <class State, class Outline, bool Lenient, int Stage>
inline constexpr State search_stage = races::search_on(stored_marks<Outline>.view(Lenient),
                                                       search_stage<State, Outline, Lenient, Stage - 1>);
template <class State, class Outline, bool Lenient>
inline constexpr State search_stage<State, Outline, Lenient, 0> = races::search_on(stored_marks<Outline>.view(Lenient),
                                                                                   State{});

template <class State, class Outline, bool Lenient, int Stage = 0,
          bool Done = search_stage<State, Outline, Lenient, Stage>.done>
struct finished_search {
  static constexpr const auto& found = search_stage<State, Outline, Lenient, Stage>.found;
};
template <class State, class Outline, bool Lenient, int Stage>
struct finished_search<State, Outline, Lenient, Stage, false> : finished_search<State, Outline, Lenient, Stage + 1> {};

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
  const finding each[] = {{finished_search<State, Outlines, Lenient>::found, Outlines::block_size}...};
  finding gravest{};
  for (const finding& it : each)
    if (gravest.has_fault == races::answer::no ||
        (gravest.has_fault == races::answer::unknown && it.has_fault == races::answer::yes))
      gravest = it;
  return gravest;
}

template <class Sequence, bool Lenient>
inline constexpr auto race_finding = gravest_finding<races::search_state, Lenient>(outlines_of<Sequence>{});
template <class Sequence>
inline constexpr auto unwritten_in = gravest_finding<races::unwritten_state, false>(outlines_of<Sequence>{});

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

/// Whether the first stage of each search proves an outline sound. That is the usual case, and it stores no constant.
constexpr bool is_proved_in_one_stage(const races::outline& kernel) {
  const races::search_state raced = races::search_on(kernel, races::search_state{});
  if (!raced.done || raced.found.has_fault != races::answer::no) return false;
  if (kernel.is_lenient) return true;
  const races::unwritten_state read = races::search_on(kernel, races::unwritten_state{});
  return read.done && read.found.has_fault == races::answer::no;
}

template <bool Lenient, class... Outlines,
          std::enable_if_t<(Outlines::answer(Lenient, is_proved_in_one_stage) && ...), int> = 0>
std::true_type proved_at_once(mp::mp_list<Outlines...>);
template <bool Lenient>
std::false_type proved_at_once(...);

/// The verdict on races and on unwritten memory together.
template <class Sequence, bool Lenient>
constexpr verdict verdict_on_ordering() {
  if constexpr (decltype(proved_at_once<Lenient>(outlines_of<Sequence>{}))::value) {
    return verdict::proved;
  } else if constexpr (constexpr verdict raced = race_in<Sequence, Lenient>.verdict;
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
