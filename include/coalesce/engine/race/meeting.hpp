// A meeting is two threads at the ends of a route, described by the unknowns of each and the unknowns that they share.
#pragma once

#include <coalesce/engine/race/route.hpp>

namespace coalescing::detail::races {

inline constexpr int both_sides = 2;

struct meeting : route {
  /// The views refer to an unknown by its place in `unknowns`.
  struct unknown {
    integer first, count;
    int side;  // 0, 1 or `both_sides`
    int id;    // of its symbol, if other views may share it
    bool is_param;
  };

  const mark* sides[2];
  bool shares_data = false;  // one name of data has one value in both threads, if they are lanes that share it
  int unknown_count = 0;
  unknown unknowns[max_ids] = {};
  thread_view views[2 + max_conditions] = {};  // the two instructions, and then the route's conditions

  constexpr meeting(const outline& kernel, const route& way)
      : route(way), sides{kernel.marks + first, kernel.marks + second} {
    for (int i = 0; i < turn_count; ++i) {
      add_unknown(no_id, 0, turns[i].high - turns[i].low + 1);
      unknowns[i].first = turns[i].low;
    }
    for (int i = 0; i < ends[1].depth; ++i)
      if (const int turn = ends[1].turns[i].id; turn != no_id)
        unknowns[turn].side = i < ends[0].depth && ends[0].turns[i].id == turn ? both_sides : 1;
    for (int side = 0; side < 2; ++side) views[side] = view_of(kernel, *sides[side], side, ends[side], true);
    for (int i = 0; i < condition_count; ++i) {
      const condition& it = conditions[i];
      views[2 + i] = view_of(kernel, kernel.marks[it.when.innermost()], 0, it.when, it.shares_data);
    }
    shares_data = !is_across_blocks() && !across_turns && sides[0]->data != 0 &&
                  (sides[0]->step == sides[1]->step || kernel.read_data_together(first, second));
  }

  /// Whether a thread can race with itself. A matrix row's bytes go to other lanes than the one that supplies its
  /// address, and a copy in flight is unordered with its own thread.
  constexpr bool one_thread_can_race() const {
    return scope == scope::threads &&
           (copy.in_flight || (first != second && (sides[0]->by_whole_warp || sides[1]->by_whole_warp)));
  }

  /// The size of the groups of neighbouring threads within which nothing races.
  constexpr int ordered_lanes() const { return scope == scope::warps ? views[0].task->warp_size : 1; }

  /// Whether the two threads are interchangeable, so that the first may be assumed to be the lower.
  constexpr bool is_symmetric() const { return first == second && !across_turns && !is_across_blocks(); }

  /// The second thread's variable for one of the first's, if it is among these; else -1.
  constexpr int twin_of(int variable, variable_set among) const {
    return (among >> variable & 1) == 0 ? -1 : sides[1]->variable_with(sides[0]->uses[variable].id);
  }

  /// Whether threads that do not share this data have different values of it.
  constexpr bool is_distinct(const symbol_use& data) const {
    return is_across_blocks() ? data.is_distinct_in_grid : data.is_distinct;
  }

 private:
  constexpr step_number add_unknown(int id, int side, integer count, bool is_param = false) {
    for (int i = 0; i < unknown_count && id != no_id; ++i)
      if (unknowns[i].id == id && unknowns[i].side == side) return {i, 0};
    is_too_large = is_too_large || unknown_count == max_ids;
    if (is_too_large) return {};
    unknowns[unknown_count] = {0, count, side, id, is_param};
    return {unknown_count++, 0};
  }

  constexpr thread_view view_of(const outline& kernel, const mark& it, int side, const iteration& when,
                                bool keeps_data) {
    thread_view view = it;
    const int block_side = is_across_blocks() ? side : both_sides;
    view.lane = add_unknown(lane_id, side, it.lane_count());
    for (int axis = 0; axis < 3; ++axis) {
      const integer count = kernel.most_blocks(*it.task, axis);
      view.block[axis] = count == 1 ? step_number{no_id, 0} : add_unknown(block_ids + axis, block_side, count);
    }
    for (int i = 0; i < it.variable_count; ++i) {
      const variable_kind kind = it.uses[i].kind;
      const int id = view.variables[i].id;
      if (id == no_id) continue;
      int depth = 0;
      while (depth < when.depth && kernel.marks[when.begins[depth]].counter != id) ++depth;
      const bool is_param = kind == variable_kind::param;
      const int owner = is_param ? both_sides : kind == variable_kind::block ? block_side : side;
      view.variables[i] = depth < when.depth ? when.turns[depth]
                                             : add_unknown(kind == variable_kind::data && !keeps_data ? no_id : id,
                                                           owner, it.count_of(i), is_param);
    }
    return view;
  }
};

}  // namespace coalescing::detail::races
