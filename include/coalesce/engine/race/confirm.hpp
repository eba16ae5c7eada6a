// Confirms a race by running both threads in the interpreter. Every race that is reported comes from here.
#pragma once

#include <coalesce/engine/race/elimination.hpp>
#include <coalesce/engine/race/meeting.hpp>
#include <coalesce/engine/race/runner.hpp>

namespace coalescing::detail::races {

struct finding {
  answer has_fault;
  racer first, second;  // if it is `unknown`, only their steps
  integer byte;
  bool is_global;
  bool across_blocks;
  bool across_turns;   // the second thread is in a later turn of a loop around both
  bool within_a_warp;  // no two threads of different warps race
  copy_progress copy;  // of the first
};

/// Whether the two threads, their iterations and their data satisfy the meeting's constraints.
constexpr bool keeps_relations(const meeting& pair, const assignment& at, int first_thread, int second_thread) {
  const mark& code = *pair.sides[0];
  const thread_view& first = pair.views[0];
  const thread_view& second = pair.views[1];
  bool in_one_block = true;
  for (int axis = 0; axis < 3; ++axis) in_one_block = in_one_block && at[first.block[axis]] == at[second.block[axis]];
  const auto are_in_one = [&](int lanes) { return in_one_block && first_thread / lanes == second_thread / lanes; };
  bool holds = pair.is_across_blocks() ? pair.scope == scope::grid || !in_one_block
                                       : pair.one_thread_can_race() || !are_in_one(pair.ordered_lanes());
  for (int i = 0; i < pair.unknown_count; ++i)
    holds = holds && contains({0, pair.unknowns[i].count - 1}, at.steps[i] - pair.unknowns[i].first);
  for (int i = 0; i < pair.jump_count; ++i) {
    const route::jump& it = pair.jumps[i];
    holds = holds && (it.is_exact ? at[it.to] >= at[it.from] : at[it.to] == at[it.from]);
  }
  bool same_turns = pair.shares_data;
  for (int i = 0; i < code.variable_count; ++i)
    if (const int twin = pair.twin_of(i, code.loops); twin >= 0)
      same_turns = same_turns && at[first.variables[i]] == at[second.variables[twin]];
  for (int i = 0; i < code.variable_count; ++i)
    if (const int twin = pair.twin_of(i, code.data); twin >= 0) {
      const bool are_same = at[first.variables[i]] == at[second.variables[twin]];
      holds = holds && (are_in_one(smaller(code.uses[i].lanes, code.task->warp_size))
                            ? are_same || !same_turns
                            : !are_same || !pair.is_distinct(code.uses[i]));
    }
  return holds;
}

/// Whether these values of the unknowns are a race. If so, it is put in `found`.
constexpr bool confirm(const meeting& pair, const assignment& at, finding& found) {
  racer threads[2] = {};
  interval common = any_integer;  // the bytes that both touch
  for (int i = 0; i < 2 + pair.condition_count; ++i) {
    const thread_view& view = pair.views[i];
    runner run{};
    if (i < 2) {
      if (!run.run_lane(view, at)) return false;
      threads[i] = run.who;
      common = overlap(common, {run.offset, run.offset + view.task->rule.width - 1});
    } else {
      run.move_to(view, at);
      if ((run.test(view.task->stated_guard, 1ULL << at[view.lane]) != 0) != pair.conditions[i - 2].runs) return false;
    }
    for (int axis = 0; axis < 3; ++axis)
      if (const int size = grid_size_in(*view.task, axis);
          size != no_node && run.value(size, 0) <= most(at[pair.views[0].block[axis]], at[pair.views[1].block[axis]]))
        return false;
    if (run.fault != fault::none) return false;
  }
  if (!pair.is_exact || is_empty(common) || !keeps_relations(pair, at, threads[0].thread, threads[1].thread))
    return false;
  // A matrix row's bytes go to other lanes, so name one of those.
  for (int side = 0; side < 2; ++side)
    if (threads[0].thread == threads[1].thread && pair.sides[side]->by_whole_warp) threads[side].thread ^= 1;
  found = {answer::yes,       threads[0], threads[1], common.low, pair.sides[0]->is_global, pair.is_across_blocks(),
           pair.across_turns, false,      pair.copy};
  return true;
}

}  // namespace coalescing::detail::races
