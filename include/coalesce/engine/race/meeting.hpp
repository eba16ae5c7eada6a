// A meeting is two threads at the ends of a route, described by the unknowns of each and the unknowns that they share.
#pragma once

#include <coalesce/engine/race/route.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

inline constexpr int max_unknowns = 56;
inline constexpr int both_sides = 2;

/// A job as one of the two threads runs it.
struct thread_view {
  const job* task;
  step_number variables[max_variables];
};

struct meeting {
  /// A number from 0 to `count - 1`.
  struct unknown {
    integer count;
    int side;  // 0, 1 or `both_sides`
    bool is_param;
  };

  const route& way;
  const mark* sides[2];
  bool is_too_large = false;
  bool shares_data = false;  // one name of data has one value in both threads, if they are lanes that share it
  int unknown_count = 0;
  unknown unknowns[max_unknowns] = {};
  int lanes[2] = {};
  int blocks[2][3] = {};
  thread_view views[2 + route::max_conditions] = {};  // the two instructions, and then the route's conditions

  constexpr meeting(const outline& kernel, const route& along_it)
      : way(along_it), sides{kernel.marks + way.key.first, kernel.marks + way.key.second} {
    for (int i = 0; i < way.turn_count; ++i) add_unknown(way.turns[i].high - way.turns[i].low + 1, 0);
    for (int i = 0; i < way.ends[1].loops.depth; ++i)
      if (const int turn = way.ends[1].turns[i].unknown; turn != no_unknown)
        unknowns[turn].side = i < way.ends[0].loops.depth && way.ends[0].turns[i].unknown == turn ? both_sides : 1;
    for (int side = 0; side < 2; ++side) {
      const job& task = *sides[side]->code.task;
      lanes[side] = add_unknown(COALESCE_DETAIL_POPCOUNT(task.rule.lanes), side);
      for (int axis = 0; axis < 3; ++axis) {
        const integer count = kernel.most_blocks(task, axis);
        blocks[side][axis] = count == 1 ? no_unknown : unknown_for(block_ids + axis, block_side(side), count);
      }
      views[side] = view_of(kernel, sides[side]->code, side, way.ends[side], true);
    }
    for (int i = 0; i < way.condition_count; ++i) {
      const route::iteration& when = way.conditions[i].when;
      const mark& loop = kernel.marks[when.loops.begins[when.loops.depth - 1]];
      views[2 + i] = view_of(kernel, loop.code, 0, when, way.conditions[i].shares_data);
    }
    shares_data = !is_across_blocks() && !way.key.across_turns && sides[0]->code.task->named_count != 0 &&
                  (sides[0]->step == sides[1]->step || kernel.read_data_together(way.key.first, way.key.second));
  }

  /// Whether each thread has a block index of its own.
  constexpr bool is_across_blocks() const { return way.key.scope <= scope::blocks; }

  /// Whether a thread can race with itself. A matrix row's bytes go to other lanes than the one that supplies its
  /// address, and a copy in flight is unordered with its own thread.
  constexpr bool one_thread_can_race() const {
    return way.key.scope == scope::threads &&
           (way.copy.in_flight ||
            (way.key.first != way.key.second && (sides[0]->by_whole_warp || sides[1]->by_whole_warp)));
  }

  /// Whether the two threads are interchangeable, so that the first may be assumed to be the lower.
  constexpr bool is_symmetric() const {
    return way.key.first == way.key.second && !way.key.across_turns && !is_across_blocks();
  }

  /// A route's unknown turn starts at the low end of its interval, and a meeting's at 0.
  constexpr step_number from_zero(step_number turn) const {
    return {turn.unknown, turn.plus + (turn.unknown == no_unknown ? 0 : way.turns[turn.unknown].low)};
  }

  /// For each symbol of this kind that is private to each side, calls `action` with its two unknowns and its use.
  template <class Action>
  constexpr void for_each_twin(variable_kind kind, Action action) const {
    for (variable_set rest = sides[0]->code.variables_of(kind); rest != 0; rest &= rest - 1) {
      const symbol_use& use = sides[0]->code.uses[COALESCE_DETAIL_CTZ(rest)];
      const int first = views[0].variables[COALESCE_DETAIL_CTZ(rest)].unknown;
      for (int j = 0; j < views[1].task->variable_count; ++j)
        if (sides[1]->code.uses[j].id == use.id && views[1].variables[j].unknown != first)
          action(first, views[1].variables[j].unknown, use);
    }
  }

 private:
  int ids_[max_unknowns] = {};  // one more than that of each unknown; 0 if it has none

  constexpr int block_side(int side) const { return is_across_blocks() ? side : both_sides; }

  constexpr int add_unknown(integer count, int side, bool is_param = false) {
    is_too_large = is_too_large || unknown_count == max_unknowns;
    if (is_too_large) return 0;
    unknowns[unknown_count] = {count, side, is_param};
    return unknown_count++;
  }

  constexpr int unknown_for(int id, int side, integer count, bool is_param = false) {
    for (int i = 0; i < unknown_count; ++i)
      if (ids_[i] == id + 1 && unknowns[i].side == side) return i;
    const int added = add_unknown(count, side, is_param);
    ids_[added] = id + 1;
    return added;
  }

  constexpr thread_view view_of(const outline& kernel, const named_job& code, int side, const route::iteration& when,
                                bool keeps_data) {
    thread_view view{code.task, {}};
    for (int i = 0; i < code.task->variable_count; ++i) {
      const symbol_use& use = code.uses[i];
      const integer count = code.task->variables[i].values.count;
      const bool is_param = use.kind == variable_kind::param;
      int depth = use.kind == variable_kind::loop ? 0 : when.loops.depth;
      while (depth < when.loops.depth && kernel.marks[when.loops.begins[depth]].counter != use.id) ++depth;
      if (depth < when.loops.depth) {
        view.variables[i] = from_zero(when.turns[depth]);
      } else if (use.kind == variable_kind::constant || use.kind == variable_kind::soa_length) {
        view.variables[i] = {no_unknown, code.fixed_step(i)};
      } else if (use.kind == variable_kind::data && !keeps_data) {
        view.variables[i] = {add_unknown(count, side), 0};
      } else {
        const int owner = is_param ? both_sides : use.kind == variable_kind::block ? block_side(side) : side;
        view.variables[i] = {unknown_for(use.id, owner, count, is_param), 0};
      }
    }
    return view;
  }
};

}  // namespace coalescing::detail::races
