// What makes a race, and the check of one by running both threads. Every race that is reported comes from here.
#pragma once

#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/race/meeting.hpp>

namespace coalescing::detail::races {

/// A matrix row's bytes belong to other lanes than the one that names it.
constexpr bool one_thread_can_race(const meeting& pair) {
  return pair.key.first != pair.key.second && (pair.sides[0]->by_whole_warp || pair.sides[1]->by_whole_warp);
}

/// The two threads can change places, so the first may be taken to be the lower.
constexpr bool is_symmetric(const meeting& pair) {
  return pair.key.first == pair.key.second && pair.key.later_in == same_turn;
}

/// Of a loop's job.
constexpr int running_of(const thread_view& loop) { return loop.task->named[loop.task->named_count - 1].running; }

/// The unknown behind a named variable of one side, or `no_unknown`.
constexpr int unknown_named(const meeting& pair, int side, int named) {
  const thread_view& view = pair.views[side];
  const node& leaf = view.task->nodes[view.task->named[named].turn];
  return leaf.op == operation::number ? no_unknown : view.variables[leaf.value].unknown;
}

/// Gives the unknowns of each symbol of a kind that both sides have, each for itself, and the lanes that share it.
template <class Action>
constexpr void for_each_twin(const meeting& pair, symbol_kind kind, Action action) {
  for (int i = 0; i < pair.views[0].task->named_count; ++i) {
    const symbol_use& use = pair.sides[0]->code.uses[i];
    for (int j = 0; j < pair.views[1].task->named_count && use.kind == kind; ++j) {
      if (pair.sides[1]->code.uses[j].id != use.id || unknown_named(pair, 0, i) == unknown_named(pair, 1, j)) continue;
      action(unknown_named(pair, 0, i), unknown_named(pair, 1, j), use.lanes);
    }
  }
}

template <class Action>
constexpr void for_each_own_loop(const meeting& pair, Action action) {
  for_each_twin(pair, symbol_kind::loop, [&](int first, int second, int /*lanes*/) { action(first, second); });
}

constexpr bool has_own_loop(const meeting& pair, int side) {
  for (int i = 0; i < pair.views[side].task->named_count; ++i) {
    const int turn = unknown_named(pair, side, i);
    if (pair.sides[side]->code.uses[i].kind == symbol_kind::loop && turn != no_unknown &&
        pair.unknowns[turn].side != both_sides)
      return true;
  }
  return false;
}

/// Data may be read anew in each turn of each loop. So only within one step, or between two that have no loops of their
/// own, are the lanes that share it sure to agree.
template <class Action>
constexpr void for_each_shared_data(const meeting& pair, Action action) {
  if (!pair.is_one_turn() ||
      (pair.sides[0]->step != pair.sides[1]->step && (has_own_loop(pair, 0) || has_own_loop(pair, 1))))
    return;
  for_each_twin(pair, symbol_kind::data, [&](int first, int second, int lanes) {
    if (lanes > 1) action(first, second, static_cast<int>(least(lanes, pair.views[0].task->warp_size)));
  });
}

/// Sets a view's variables from the unknowns.
constexpr void move_to(interpreter& concrete, const thread_view& view, const integer* unknowns) {
  for (int i = 0; i < view.task->variable_count; ++i) {
    const step_number number = view.variables[i];
    const progression& values = view.task->variables[i].values;
    concrete.set(
        i, values.first + (number.plus + (number.unknown == no_unknown ? 0 : unknowns[number.unknown])) * values.step);
  }
  concrete.restart();
}

/// Whether an instruction's thread is active, or a loop has ended. An instruction's thread and offset are filled in.
constexpr bool run_view(const meeting& pair, int number, const integer* unknowns, racer& who, integer& offset) {
  const thread_view& view = pair.views[number];
  const job& task = *view.task;
  const int lane = static_cast<int>(unknowns[pair.lanes[view.side]]);
  interpreter concrete{};
  concrete.code = &task;
  move_to(concrete, view, unknowns);
  const bool holds = concrete.test(number < 2 ? task.guard : running_of(view), lane_mask{1} << lane) != 0;
  if (holds != (number < 2) || number >= 2) return holds == (number < 2) && concrete.fault == fault::none;
  offset = concrete.value(task.address, lane) - concrete.value(task.base_address, lane);
  who.step = pair.sides[number]->step;
  who.thread = static_cast<int>(concrete.value(task.existing(builtin::warp), lane)) * task.warp_size + lane;
  who.value_count = task.named_count;
  for (int i = 0; i < task.named_count; ++i) {
    who.names[i] = task.named[i].name;
    who.values[i] = concrete.value(task.named[i].value, lane);
  }
  return concrete.fault == fault::none;
}

/// The block's index along an axis, or the grid's size, in whichever view has it; else -1.
constexpr integer launch_value(const meeting& pair, builtin which, const integer* unknowns) {
  for (int side = 0; side < 2; ++side) {
    const thread_view& view = pair.views[side];
    if (view.task->existing(which) == no_node) continue;
    const node& leaf = view.task->nodes[view.task->existing(which)];
    if (leaf.op == operation::number) return leaf.value;
    if (leaf.op != operation::variable) continue;  // a size of `grid_of`, which the guard compares with the index
    return view.task->variables[leaf.value].values.first + unknowns[view.variables[leaf.value].unknown];
  }
  return -1;
}

constexpr bool keeps_relations(const meeting& pair, const integer* unknowns, const finding& race) {
  const int lanes = pair.key.across_warps ? pair.views[0].task->warp_size : 1;
  bool holds = race.first.thread / lanes != race.second.thread / lanes || (lanes == 1 && one_thread_can_race(pair));
  if (pair.turns[0] != no_unknown) {
    const integer ahead = unknowns[pair.turns[1]] - unknowns[pair.turns[0]];
    holds = holds && (pair.only_next_turn_is_exact ? ahead == 1 : ahead > 0);
  }
  for (int axis = 0; axis < 3; ++axis) {
    const integer blocks = launch_value(pair, along(builtin::grid_dim_x, axis), unknowns);
    holds = holds && (blocks < 0 || along(race.block, axis) < blocks);
  }
  bool same_turns = true;
  for_each_own_loop(pair, [&](int first, int second) {
    same_turns = same_turns && first != no_unknown && second != no_unknown && unknowns[first] == unknowns[second];
  });
  for_each_shared_data(pair, [&](int first, int second, int group) {
    holds = holds && (!same_turns || race.first.thread / group != race.second.thread / group ||
                      unknowns[first] == unknowns[second]);
  });
  return holds;
}

/// Whether these values of the unknowns are a race. If so, it is put in `found`.
constexpr bool confirm(const meeting& pair, const integer* unknowns, finding& found) {
  bool is_real = pair.is_exact;
  for (int i = 0; i < pair.unknown_count; ++i)
    is_real = is_real && contains({0, pair.unknowns[i].count - 1}, unknowns[i]);
  finding race{};
  integer offsets[2] = {};
  for (int view = 0; view < pair.view_count; ++view)
    is_real =
        is_real && run_view(pair, view, unknowns, view == 0 ? race.first : race.second, offsets[view == 0 ? 0 : 1]);
  if (!is_real) return false;
  race.byte = most(offsets[0], offsets[1]);
  race.block = {most(0, launch_value(pair, builtin::bx, unknowns)), most(0, launch_value(pair, builtin::by, unknowns)),
                most(0, launch_value(pair, builtin::bz, unknowns))};
  if (race.byte >= least(offsets[0] + pair.views[0].task->rule.width, offsets[1] + pair.views[1].task->rule.width) ||
      !keeps_relations(pair, unknowns, race))
    return false;
  if (race.first.thread == race.second.thread) (pair.sides[0]->by_whole_warp ? race.first : race.second).thread ^= 1;
  race.has_race = answer::yes;
  race.across_turns = pair.key.later_in != same_turn;
  found = race;
  return true;
}

}  // namespace coalescing::detail::races
