// Whether the threads of a block can race on shared memory.
#pragma once

#include <coalesce/analysis/report.hpp>
#include <coalesce/analysis/sequence_mistakes.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class...> struct by;
template <long long> struct thread;
template <class> struct put_sync_threads_before;
template <class> struct put_sync_warp_before;
struct within_one_step;
template <class, class> struct no_race_between;
// clang-format on
}  // namespace why

/// One of the two threads of a race: its `step`, its `thread` index in the block, and `value_of(name)`.
using racer = detail::races::racer;

/// What the search for a race found. It is `proved` that there is none, `refuted` by this one, or `undecided`, and then
/// only the two steps are given.
struct race {
  coalescing::verdict verdict;
  racer first, second;
  long long byte;  // that both touch, from the buffer's base
  triple block_size;
  triple block;
  bool across_turns;  // the second thread is in a later turn of a loop around both
  barrier cure;       // that is missing between the two; `none` if both are in one turn of one step
};

namespace detail {

// A chain of constant evaluations, as in stages.hpp.
template <class Outline, int Stage>
inline constexpr races::search_state race_stage = races::search_on(Outline::make(), race_stage<Outline, Stage - 1>);
template <class Outline>
inline constexpr races::search_state race_stage<Outline, 0> = races::search_on(Outline::make(), {});

template <class Outline, int Stage = 0, bool Done = race_stage<Outline, Stage>.done>
struct last_race_stage {
  static constexpr const races::finding& found = race_stage<Outline, Stage>.found;
};
template <class Outline, int Stage>
struct last_race_stage<Outline, Stage, false> : last_race_stage<Outline, Stage + 1> {};

constexpr race race_from(const races::finding& found, triple block_size) {
  if (found.has_race == races::answer::no) return {};
  const bool in_one_step = found.first.step == found.second.step && !found.across_turns;
  return {found.has_race == races::answer::yes ? verdict::refuted : verdict::undecided,
          found.first,
          found.second,
          found.byte,
          block_size,
          found.block,
          found.across_turns,
          in_one_step           ? barrier::none
          : found.within_a_warp ? barrier::warp
                                : barrier::threads};
}

/// A race under any of the launches, or else a doubt.
template <class Sequence, class... Targets, class... Blocks>
constexpr race graver_race(mp::mp_list<mp::mp_list<Targets, Blocks>...> /*launches*/) {
  const race each[] = {race_from(last_race_stage<outline_of<Sequence, Targets, Blocks>>::found, Blocks::size)...};
  race gravest{};
  for (const race& it : each)
    if (gravest.verdict == verdict::proved || (gravest.verdict == verdict::undecided && it.verdict == verdict::refuted))
      gravest = it;
  return gravest;
}

template <class Sequence, class Access = mp::mp_first<accesses_of<Sequence>>>
inline constexpr race race_in =
    graver_race<Sequence>(mp::mp_product<mp::mp_list, mp::mp_unique_if<typename Access::targets, have_equal_warps>,
                                         mp::mp_rename<typename Access::blocks, mp::mp_list>>{});

}  // namespace detail

/// Takes a sequence, or one access, which can race with itself.
template <class Sequence, detail::if_fine<typename detail::subject_mistake<Sequence>::type> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr race race_of(Sequence /*sequence*/) {
  constexpr race found = detail::race_in<detail::sequence_from<Sequence>>;
  return found;
}
template <class Sequence, class Why = detail::if_mistaken<typename detail::subject_mistake<Sequence>::type>>
COALESCE_DETAIL_REFUSES(Why, race_of(Sequence))
COALESCE_HOST_DEVICE race race_of(detail::after_an_error);

/// True only if it is proved, for every block, turn and permitted value, that no two threads touch one byte of shared
/// memory with no barrier between, one of them writing and not both atomically.
template <class Sequence, detail::if_fine<typename detail::subject_mistake<Sequence>::type> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr bool race_free(Sequence /*sequence*/) {
  constexpr verdict found = detail::race_in<detail::sequence_from<Sequence>>.verdict;
  return found == verdict::proved;
}
template <class Sequence, class Why = detail::if_mistaken<typename detail::subject_mistake<Sequence>::type>>
COALESCE_DETAIL_REFUSES(Why, race_free(Sequence))
COALESCE_HOST_DEVICE bool race_free(detail::after_an_error);

}  // namespace coalescing
