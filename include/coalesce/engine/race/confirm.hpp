// Confirms a race by running both threads in the interpreter. Every race that is reported comes from here.
#pragma once

#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/race/meeting.hpp>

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

constexpr integer value_of_step(step_number number, const integer* unknowns) {
  return number.plus + (number.unknown == no_unknown ? 0 : unknowns[number.unknown]);
}

/// Sets a view's variables from the unknowns.
constexpr void move_to(interpreter& concrete, const thread_view& view, const integer* unknowns) {
  concrete.code = view.task;
  for (int i = 0; i < view.task->variable_count; ++i) {
    const progression& values = view.task->variables[i].values;
    concrete.set(i, sum(values.first, times(value_of_step(view.variables[i], unknowns), values.step)));
  }
  concrete.restart();
}

/// Whether a lane runs an instruction in a block that exists. If so, fills in its thread, its values and its offset.
constexpr bool run_lane(interpreter& concrete, const job& task, int lane, racer& who, integer& offset) {
  if (concrete.test(task.guard, lane_mask{1} << lane) == 0) return false;
  offset = concrete.value(task.address, lane) - concrete.value(task.base_address, lane);
  who.thread = static_cast<int>(concrete.value(task.existing(builtin::warp), lane)) * task.warp_size + lane;
  who.value_count = task.named_count;
  for (int i = 0; i < task.named_count; ++i) {
    who.names[i] = task.named[i].name;
    who.values[i] = concrete.value(task.named[i].value, lane);
  }
  return concrete.fault == fault::none;
}

/// Whether a block is within the grid, as far as this job knows the grid's size.
constexpr bool is_in_grid(interpreter& concrete, const job& task, triple block) {
  for (int axis = 0; axis < 3; ++axis)
    if (const int size = task.existing(along(builtin::grid_dim_x, axis));
        size != no_node && concrete.value(size, 0) <= along(block, axis))
      return false;
  return concrete.fault == fault::none;
}

constexpr bool are_equal(triple a, triple b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

constexpr triple block_of(const meeting& pair, int side, const integer* unknowns) {
  const auto index = [&](int axis) { return value_of_step({pair.blocks[side][axis], 0}, unknowns); };
  return {index(0), index(1), index(2)};
}

/// Whether the two threads, their iterations and their data satisfy the meeting's constraints.
constexpr bool keeps_relations(const meeting& pair, const integer* unknowns, const finding& race) {
  const int warp_size = pair.views[0].task->warp_size;
  const auto are_in_one = [&](integer lanes) {
    return are_equal(race.first.block, race.second.block) && race.first.thread / lanes == race.second.thread / lanes;
  };
  bool holds = pair.is_across_blocks()
                   ? pair.way.key.scope == scope::grid || !are_equal(race.first.block, race.second.block)
                   : pair.one_thread_can_race() || !are_in_one(pair.way.key.scope == scope::warps ? warp_size : 1);
  for (int i = 0; i < pair.way.jump_count; ++i) {
    const route::jump& it = pair.way.jumps[i];
    const integer ahead =
        value_of_step(pair.from_zero(it.to), unknowns) - value_of_step(pair.from_zero(it.from), unknowns);
    holds = holds && (it.is_exact ? ahead >= 0 : ahead == 0);
  }
  bool same_turns = pair.shares_data;
  pair.for_each_twin(variable_kind::loop, [&](int first, int second, const symbol_use& /*use*/) {
    same_turns = same_turns && unknowns[first] == unknowns[second];
  });
  pair.for_each_twin(variable_kind::data, [&](int first, int second, const symbol_use& use) {
    const bool are_same = unknowns[first] == unknowns[second];
    const bool must_differ = pair.is_across_blocks() ? use.is_distinct_in_grid : use.is_distinct;
    holds = holds && (are_in_one(least(use.lanes, warp_size)) ? are_same || !same_turns : !are_same || !must_differ);
  });
  return holds;
}

/// Whether these values of the unknowns are a race. If so, it is put in `found`.
constexpr bool confirm(const meeting& pair, const integer* unknowns, finding& found) {
  bool is_real = pair.way.is_exact;
  for (int i = 0; i < pair.unknown_count; ++i)
    is_real = is_real && contains({0, pair.unknowns[i].count - 1}, unknowns[i]);
  finding race{};
  race.first.block = block_of(pair, 0, unknowns);
  race.second.block = block_of(pair, 1, unknowns);
  integer offsets[2] = {};
  for (int view = 0; view < 2 + pair.way.condition_count && is_real; ++view) {
    const job& task = *pair.views[view].task;
    const int lane = static_cast<int>(unknowns[pair.lanes[view == 1 ? 1 : 0]]);
    interpreter concrete{};
    move_to(concrete, pair.views[view], unknowns);
    is_real = (view < 2 ? run_lane(concrete, task, lane, view == 0 ? race.first : race.second, offsets[view])
                        : (concrete.test(task.stated_guard, lane_mask{1} << lane) != 0) ==
                              pair.way.conditions[view - 2].runs) &&
              is_in_grid(concrete, task, race.first.block) && is_in_grid(concrete, task, race.second.block);
  }
  race.byte = most(offsets[0], offsets[1]);
  if (!is_real || !keeps_relations(pair, unknowns, race) ||
      race.byte >= least(offsets[0] + pair.views[0].task->rule.width, offsets[1] + pair.views[1].task->rule.width))
    return false;
  if (race.first.thread == race.second.thread && (pair.sides[0]->by_whole_warp || pair.sides[1]->by_whole_warp))
    (pair.sides[0]->by_whole_warp ? race.first : race.second).thread ^= 1;
  race.has_fault = answer::yes;
  race.first.step = pair.sides[0]->step;
  race.second.step = pair.sides[1]->step;
  race.is_global = pair.sides[0]->is_global;
  race.across_blocks = pair.is_across_blocks();
  race.across_turns = pair.way.key.across_turns;
  race.copy = pair.way.copy;
  found = race;
  return true;
}

}  // namespace coalescing::detail::races
