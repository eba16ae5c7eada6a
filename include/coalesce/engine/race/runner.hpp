// Runs a thread's job in the interpreter, with given values for the unknowns.
#pragma once

#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/race/outline.hpp>

namespace coalescing::detail::races {

/// The work of one of the interpreter's loops over the lanes.
inline constexpr integer lane_loop_work = 24;

struct runner : interpreter {
  const job* task;
  integer addresses[max_lanes], base;  // after `run_warp`
  int first_thread;
  racer who;  // after `run_lane`
  integer offset;

  constexpr void move_to(const thread_view& view, const assignment& at) {
    code = task = view.task;
    for (int i = 0; i < task->variable_count; ++i) {
      const progression& range = task->variables[i].values;
      set(i, sum(range.first, times(at[view.variables[i]], range.step)));
    }
    restart();
  }

  /// False if the arithmetic faults.
  constexpr bool run_warp(lane_mask active) {
    if (active != 0) values(task->address, active, addresses);
    base = value(task->base_address, 0);
    first_thread = static_cast<int>(value(task->existing(builtin::warp), 0)) * task->warp_size;
    return fault == fault::none;
  }

  /// Whether the view's lane runs its instruction.
  constexpr bool run_lane(const thread_view& view, const assignment& at) {
    const int lane = static_cast<int>(at[view.lane]);
    move_to(view, at);
    if (test(task->guard, 1ULL << lane) == 0) return false;
    run_warp(1ULL << lane);
    offset = addresses[lane] - base;
    who = {view.step,
           first_thread + lane,
           {at[view.block[0]], at[view.block[1]], at[view.block[2]]},
           task->named_count,
           {},
           {}};
    for (int i = 0; i < task->named_count; ++i) {
      who.names[i] = task->named[i].name;
      who.values[i] = value(task->named[i].value, lane);
    }
    return fault == fault::none;
  }
};

}  // namespace coalescing::detail::races
