// Goes through every meeting of two instructions that could race: first with the solver, and where that cannot tell,
// by enumeration. It stops after a given amount of work and can go on from there, so that a compiler can spread it over
// many constant evaluations.
#pragma once

#include <coalesce/engine/race/enumerate_meeting.hpp>

namespace coalescing::detail::races {

// A unit of work is about one turn of an inner loop, or 10 microseconds of a compiler's time.
inline constexpr integer work_of_a_question = 40'000;
inline constexpr integer work_of_a_stage = 20'000;  // or one question more
inline constexpr integer work_of_a_meeting = 300'000;
inline constexpr integer work_of_a_kernel = 700'000;

struct search_state {
  bool done;
  finding found;  // a race, or else the first pair that stayed undecided
  bool had_a_doubt;
  integer work;

  // Where the search stands.
  meeting_key at{0, 0, same_turn, false};
  bool is_enumerating;
  batches plan;
  integer task, cleared, meeting_began;
  bool is_in_doubt;
};

constexpr bool may_alias(const mark& a, const mark& b) {
  if (a.variable < 0 && b.variable < 0) return true;
  return a.buffer == b.buffer && (a.variable == b.variable || a.variable == 0 || b.variable == 0);
}

constexpr bool could_race(const mark& a, const mark& b) {
  return a.kind == mark_kind::instruction && b.kind == mark_kind::instruction && may_alias(a, b) &&
         (a.writes || b.writes) && !(a.is_atomic && b.is_atomic);
}

constexpr void note_doubt(const outline& kernel, search_state& state) {
  state.had_a_doubt = true;
  state.found.within_a_warp = false;
  if (state.found.has_race != answer::no) return;
  state.found.has_race = answer::unknown;
  state.found.first.step = kernel.marks[state.at.first].step;
  state.found.second.step = kernel.marks[state.at.second].step;
}

/// Races within one turn come first, as they are the easier to understand.
constexpr void move_to_next_meeting(const outline& kernel, search_state& state) {
  meeting_key& at = state.at;
  at.across_warps = state.found.has_race == answer::yes;
  ++state.work;
  if (++at.second < kernel.size && kernel.marks[at.first].kind == mark_kind::instruction) return;
  at.second = 0;
  if (++at.first < kernel.size) return;
  at.first = 0;
  int deepest = 0;
  for (int i = 0, depth = 0; i < kernel.size; ++i) {
    depth += kernel.marks[i].kind == mark_kind::loop_begin ? 1 : kernel.marks[i].kind == mark_kind::loop_end ? -1 : 0;
    deepest = larger(deepest, depth);
  }
  state.done = ++at.later_in == deepest;
}

/// A meeting is asked about all threads, which every barrier holds apart, and again about threads of different warps if
/// a `sync_warp` was in the way. After a race within a warp the search goes on for one across warps, since only without
/// any is `sync_warp` a cure.
constexpr void conclude(const outline& kernel, const meeting& pair, answer result, search_state& state) {
  state.is_enumerating = false;
  if (result == answer::unknown) note_doubt(kernel, state);
  if (result == answer::yes) {
    const int warp_size = pair.sides[0]->code.task->warp_size;
    state.done = state.found.first.thread / warp_size != state.found.second.thread / warp_size;
    state.found.within_a_warp = !state.done && !state.had_a_doubt;
  }
  if ((result == answer::yes || pair.saw_sync_warp) && !state.at.across_warps) {
    state.at.across_warps = true;
  } else if (!state.done) {
    move_to_next_meeting(kernel, state);
  }
}

constexpr void ask_the_solver(const outline& kernel, const meeting& pair, search_state& state) {
  if (!pair.is_possible || pair.is_too_large())
    return conclude(kernel, pair, pair.is_possible ? answer::unknown : answer::no, state);
  domains allowed = whole_domains(pair);
  meeting_solver solver(pair, allowed);
  answer result = solver.solve(work_of_a_question, state.found);
  state.work += solver.work();
  if (result == answer::unknown && solver.has_model) {
    // Products of run-time values were only approximated. With the model's own values for those, they are exact.
    for (int i = 0; i < pair.unknown_count; ++i)
      if (pair.unknowns[i].is_param) allowed.of[i] = {solver.model[i], 1, 1};
    meeting_solver with_numbers(pair, allowed);
    if (with_numbers.solve(work_of_a_question / 4, state.found) == answer::yes) result = answer::yes;
    state.work += with_numbers.work();
  }
  if (result != answer::unknown) return conclude(kernel, pair, result, state);
  state.is_enumerating = true;
  state.task = -1;
}

constexpr void enumerate_a_batch(const outline& kernel, const meeting& pair, search_state& state) {
  if (state.task < 0) {
    state.meeting_began = state.work;
    state.plan = plan_batches(pair, state.work);
    state.task = state.cleared = 0;
    state.is_in_doubt = !state.plan.chosen.is_complete;
    return;
  }
  batch_search search(pair, state.plan, state.cleared);
  const answer result = search.run(state.task, work_of_a_question, state.found);
  state.work += search.work;
  state.is_in_doubt = state.is_in_doubt || result == answer::unknown;
  state.cleared = search.is_unfinished ? search.cleared : 0;
  if (!search.is_unfinished) ++state.task;
  // Once no proof is possible, only a short search for a race is worth the user's wait.
  const integer spent = state.work - state.meeting_began;
  const bool is_hopeless = state.is_in_doubt || spent / (state.task + 1) > work_of_a_meeting / state.plan.tasks();
  if (result == answer::yes || state.task == state.plan.tasks())
    return conclude(kernel, pair, result != answer::yes && state.is_in_doubt ? answer::unknown : result, state);
  if (spent > (is_hopeless ? work_of_a_meeting / 4 : work_of_a_meeting)) conclude(kernel, pair, answer::unknown, state);
}

/// One question for the solver alone.
constexpr bool may_race_in_one_turn(const outline& kernel, int first, int second) {
  const meeting pair(kernel, {first, second, same_turn, false});
  const domains allowed = whole_domains(pair);
  finding found{};
  return pair.is_too_large() || meeting_solver(pair, allowed).solve(work_of_a_question, found) != answer::no;
}

/// A job that passed a limit lacks some of its operations, so nothing can be proved from it.
constexpr bool is_cut_short(const outline& kernel) {
  for (int at = 0; at < kernel.size; ++at)
    if (const mark& it = kernel.marks[at]; it.code.exists && it.code.task->passes_a_limit()) return true;
  return false;
}

constexpr search_state search_on(const outline& kernel, search_state state) {
  state.done = state.done || kernel.size == 0;
  const bool is_whole = !is_cut_short(kernel);
  for (const integer began = state.work; !state.done && state.work - began < work_of_a_stage;) {
    if (!could_race(kernel.marks[state.at.first], kernel.marks[state.at.second])) {
      move_to_next_meeting(kernel, state);
    } else if (state.work > work_of_a_kernel || !is_whole) {
      note_doubt(kernel, state);
      state.done = true;
    } else {
      const meeting pair(kernel, state.at);
      state.work += kernel.size + (pair.is_possible ? 300 : 10);
      state.is_enumerating ? enumerate_a_batch(kernel, pair, state) : ask_the_solver(kernel, pair, state);
    }
  }
  return state;
}

}  // namespace coalescing::detail::races
