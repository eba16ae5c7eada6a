// When two instructions can run with no barrier between them, and which values their two threads then have in common.
//
// The first thread runs instruction A and the second runs B, either in the same turn of all the loops around both, or
// in a later turn of one of them. The way from A to B may pass loops that hold barriers:
//
//     loop k { A  sync }  B      never meet
//     loop k { sync  A }  B      meet only if A is in the last turn
//     A  loop k { sync }  B      meet only if the loop has no turn
//     A  loop k { B  sync }      meet only if B is in the first turn
//     loop k { B  sync  A }      meet only if B is in the very next turn
#pragma once

#include <coalesce/engine/race/outline.hpp>

namespace coalescing::detail::races {

inline constexpr int max_unknowns = 48;
inline constexpr int no_unknown = -1;
inline constexpr int both_sides = 2;
inline constexpr int same_turn = -1;

/// Says which meeting is meant.
struct meeting_key {
  int first, second;  // positions in the outline
  int later_in;       // the depth of the loop in which the second is in a later turn, or `same_turn`
  bool across_warps;  // only threads of different warps, which `sync_warp` does not hold apart
};

/// A variable of a job is at its step number `unknown + plus`.
struct step_number {
  int unknown;
  integer plus;
};

/// A job as one of the two threads runs it.
struct thread_view {
  const job* task;
  int side;
  step_number variables[max_variables];
};

struct meeting {
  /// A number from 0 to `count - 1` that the search chooses.
  struct unknown {
    integer count;
    int side;  // 0, 1 or `both_sides`
    bool is_param;
  };

  meeting_key key;
  const mark* sides[2];
  bool is_possible = true;
  bool saw_sync_warp = false;
  bool is_exact = true;  // false if it may include cases that a barrier does hold apart
  int unknown_count = 0;
  unknown unknowns[max_unknowns] = {};
  int lanes[2] = {};
  int turns[2] = {no_unknown, no_unknown};  // if there are any, the second is greater
  bool only_next_turn_is_exact = false;
  // The two instructions, and then loops that must not be running.
  int view_count = 2;
  thread_view views[2 + max_loop_depth] = {};

  constexpr meeting(const outline& kernel, meeting_key which)
      : key(which), sides{kernel.marks + which.first, kernel.marks + which.second}, kernel_(kernel) {
    for (int side = 0; side < 2; ++side) nests_[side] = loops_around(kernel, side == 0 ? key.first : key.second);
    while (common_ < nests_[0].depth && common_ < nests_[1].depth &&
           nests_[0].begins[common_] == nests_[1].begins[common_])
      ++common_;
    if (key.later_in == same_turn ? key.first > key.second : key.later_in >= common_) {
      is_possible = false;
      return;
    }
    if (key.later_in != same_turn) common_ = key.later_in;
    for (int depth = 0; depth < common_; ++depth) share_counter(nests_[0].begins[depth], 0);
    key.later_in == same_turn ? walk(key.first, key.second, 0) : walk_into_a_later_turn();
    for (int side = 0; side < 2 && is_possible; ++side) {
      lanes[side] = add_unknown(__builtin_popcountll(sides[side]->code.task->rule.lanes), side);
      views[side] = view_of(sides[side]->code, side);
    }
  }

  /// Whether one name of data has one value in both threads, if they are lanes that share it. In another turn of any
  /// loop it may have been read anew.
  constexpr bool is_one_turn() const {
    return key.later_in == same_turn && common_ == nests_[0].depth && common_ == nests_[1].depth;
  }

  /// Past the limit of unknowns, nothing can be said.
  constexpr bool is_too_large() const { return too_large_; }

 private:
  /// What a symbol, by its id, or a built-in index, by a negative number, stands for on one side.
  struct meaning {
    int id;
    int side;
    step_number number;
  };
  enum class barrier_in_loop { none, in_some_turns, in_every_turn };

  outline kernel_;
  loop_nest nests_[2] = {};
  int common_ = 0;  // the loops in whose same turn both threads are
  int meaning_count_ = 0;
  meaning meanings_[2 * max_unknowns] = {};
  bool too_large_ = false;

  constexpr int add_unknown(integer count, int side, bool is_param = false) {
    too_large_ = too_large_ || unknown_count == max_unknowns;
    if (too_large_) return 0;
    unknowns[unknown_count] = {count, side, is_param};
    return unknown_count++;
  }

  constexpr void give_meaning(int id, int side, step_number number) {
    too_large_ = too_large_ || meaning_count_ == 2 * max_unknowns;
    if (!too_large_) meanings_[meaning_count_++] = {id, side, number};
  }

  constexpr step_number meaning_of(int id, int side, integer count, bool is_param = false) {
    for (int i = 0; i < meaning_count_; ++i)
      if (meanings_[i].id == id && meanings_[i].side == side) return meanings_[i].number;
    const step_number number{add_unknown(count, side, is_param), 0};
    give_meaning(id, side, number);
    return number;
  }

  /// A variable that is given no unknown, such as the buffer's base, keeps its first value.
  constexpr thread_view view_of(const named_job& code, int side) {
    const job& task = *code.task;
    thread_view view{&task, side, {}};
    for (int i = 0; i < task.variable_count; ++i) view.variables[i].unknown = no_unknown;
    const auto connect = [&](int leaf, int id, int to_side, bool is_param) {
      if (const int i = task.variable_of(leaf); i >= 0)
        view.variables[i] = meaning_of(id, to_side, task.variables[i].values.count, is_param);
    };
    for (int axis = 0; axis < 3; ++axis) {
      connect(task.warp_digits[axis], -1 - axis, side, false);
      connect(task.existing(along(builtin::bx, axis)), -4 - axis, both_sides, false);
      connect(task.existing(along(builtin::grid_dim_x, axis)), -7 - axis, both_sides, false);
    }
    connect(task.piece, -10, side, false);
    for (int i = 0; i < task.named_count; ++i) {
      const symbol_use& use = code.uses[i];
      const bool is_param = use.kind == symbol_kind::param;
      if (use.kind != symbol_kind::soa_length) {
        connect(task.named[i].turn, use.id, is_param ? both_sides : side, is_param);
      } else {
        view.variables[task.variable_of(task.named[i].turn)].plus = 1 << 16;  // so that its arrays lie apart
      }
    }
    return view;
  }

  // A loop's counter.

  constexpr const named_job& loop_at(int begin) const { return kernel_.marks[begin].code; }
  constexpr bool has_counter(int begin) const { return loop_at(begin).exists; }
  constexpr const named_node& counter_of(int begin) const {
    return loop_at(begin).task->named[loop_at(begin).task->named_count - 1];
  }
  constexpr int counter_id(int begin) const { return loop_at(begin).uses[loop_at(begin).task->named_count - 1].id; }
  constexpr bool is_fixed(int begin) const { return has_counter(begin) && counter_of(begin).running < 0; }
  constexpr integer most_turns(int begin) const {
    const int variable = loop_at(begin).task->variable_of(counter_of(begin).turn);
    return variable < 0 ? 1 : loop_at(begin).task->variables[variable].values.count;
  }

  /// The second thread is `ahead` turns further than the first.
  constexpr void share_counter(int begin, integer ahead) {
    if (!has_counter(begin)) return;
    is_possible = is_possible && most_turns(begin) > ahead;
    const int turn = add_unknown(most_turns(begin) - ahead, both_sides);
    give_meaning(counter_id(begin), 0, {turn, 0});
    give_meaning(counter_id(begin), 1, {turn, ahead});
  }

  /// Requires that a `range` has ended by this turn.
  constexpr void require_ended(int begin, int side, step_number turn) {
    is_exact = is_exact && view_count < 2 + max_loop_depth;
    if (view_count == 2 + max_loop_depth) return;
    const int meanings = meaning_count_;
    thread_view& view = views[view_count++] = view_of(loop_at(begin), side);
    view.variables[view.task->variable_of(counter_of(begin).turn)] = turn;
    // A step outside this loop may have a loop of its own by the same name.
    for (int i = meanings; i < meaning_count_; ++i)
      if (meanings_[i].id == counter_id(begin)) meanings_[i].side = -1;
  }

  // The way from the first instruction to the second.

  constexpr bool is_barrier(int at) {
    const mark_kind kind = kernel_.marks[at].kind;
    saw_sync_warp = saw_sync_warp || kind == mark_kind::sync_warp;
    return kind == mark_kind::sync_threads || (kind == mark_kind::sync_warp && !key.across_warps);
  }

  constexpr barrier_in_loop barrier_in(int begin) {
    barrier_in_loop found = barrier_in_loop::none;
    for (int at = begin + 1; kernel_.marks[at].kind != mark_kind::loop_end; ++at) {
      if (is_barrier(at)) return barrier_in_loop::in_every_turn;
      if (kernel_.marks[at].kind != mark_kind::loop_begin) continue;
      const barrier_in_loop inner = barrier_in(at);
      if (inner == barrier_in_loop::in_every_turn && is_fixed(at)) return inner;
      if (inner != barrier_in_loop::none) found = barrier_in_loop::in_some_turns;
      at = kernel_.end_of(at);
    }
    return found;
  }

  /// Whether the way may pass no whole turn of a loop.
  constexpr bool allows_no_turn(int begin) {
    const barrier_in_loop found = barrier_in(begin);
    is_exact = is_exact && found != barrier_in_loop::in_some_turns;
    return found == barrier_in_loop::in_every_turn;
  }

  /// Goes through the marks between two positions. `side` is the thread whose outer loops they are in.
  constexpr void walk(int from, int to, int side) {
    for (int at = from + 1, depth = nests_[0].depth; at < to && is_possible; ++at) {
      if (is_barrier(at)) is_possible = false;
      if (kernel_.marks[at].kind == mark_kind::loop_end) leave(nests_[0].begins[--depth]);
      if (kernel_.marks[at].kind != mark_kind::loop_begin) continue;
      const int end = kernel_.end_of(at);
      if (end > to) {
        side = 1;
        if (allows_no_turn(at) && has_counter(at)) give_meaning(counter_id(at), 1, {no_unknown, 0});
      } else {
        if (allows_no_turn(at) && has_counter(at))
          is_fixed(at) ? void(is_possible = false) : require_ended(at, side, {no_unknown, 0});
        at = end;
      }
    }
  }

  constexpr void leave(int begin) {
    if (!allows_no_turn(begin) || !has_counter(begin)) return;
    if (is_fixed(begin)) return give_meaning(counter_id(begin), 0, {no_unknown, most_turns(begin) - 1});
    require_ended(begin, 0, {meaning_of(counter_id(begin), 0, most_turns(begin)).unknown, 1});
  }

  constexpr void walk_into_a_later_turn() {
    const int begin = nests_[0].begins[common_];
    const barrier_in_loop found = barrier_in(begin);
    if (found == barrier_in_loop::in_every_turn) {
      share_counter(begin, 1);
    } else if (has_counter(begin)) {
      for (int side = 0; side < 2; ++side) turns[side] = meaning_of(counter_id(begin), side, most_turns(begin)).unknown;
      only_next_turn_is_exact = found == barrier_in_loop::in_some_turns;
    }
    walk(key.first, kernel_.end_of(begin), 0);
    walk(begin, key.second, 1);
  }
};

}  // namespace coalescing::detail::races
