// The control-flow paths from one instruction, A, to another, B, along which nothing orders the two.
//
// An ordinary access is ordered by the next barrier. An asynchronous copy first needs a commit, then a wait that covers
// its group, and only then a barrier. A route follows that state machine through the outline. It chooses at each loop
// whether to take another turn, and records what the choice implies about the turn numbers:
//
//     loop k { A  sync }  B      no route
//     loop k { sync  A }  B      A is in the last turn
//     A  loop k { sync }  B      the loop has no turn
//     loop k { B  sync  A }      B is in the very next turn
//
// The state only advances, so routes are finite: iterations that leave it unchanged are skipped in one jump of any
// length.
#pragma once

#include <coalesce/engine/race/outline.hpp>

namespace coalescing::detail::races {

/// Which two threads are meant.
enum class scope {
  grid,     // any two, ignoring all ordering; if these never conflict, the other scopes can be skipped
  blocks,   // of different blocks, which nothing orders
  threads,  // of one block
  warps,    // of different warps of one block, which `sync_warp` does not order
};

struct route_key {
  int first, second;  // positions in the outline
  races::scope scope;
  bool across_turns;           // the second is in a later turn of a loop around both
  unsigned long long choices;  // one bit for each, the first lowest

  /// Whether each thread has a block index of its own.
  constexpr bool is_across_blocks() const { return scope <= scope::blocks; }
};

struct route : route_key {
  static constexpr int max_choices = 63;
  static constexpr int max_turns = 20;
  static constexpr int max_conditions = 10;

  /// The turn of each loop around a mark.
  struct iteration : loop_nest {
    step_number turns[max_loop_depth];
  };
  /// The innermost loop of `when` runs in that turn, or has ended.
  struct condition {
    iteration when;
    bool runs;
    bool shares_data;  // with the first instruction, which is inside that very loop
  };
  /// `to` is at least `from`.
  struct jump {
    step_number from, to;
    bool is_exact;  // if not, the turns between had conditions of their own, and only a jump of 0 is sure to be real
  };

  bool arrives = false;
  bool is_too_large = false;
  bool is_exact = true;  // false if it may include cases that are ordered
  bool saw_sync_warp = false;
  integer work = 20;
  copy_progress copy{};
  iteration ends[2] = {};
  int turn_count = 0, condition_count = 0, jump_count = 0;
  interval turns[max_turns] = {};  // the unknowns
  condition conditions[max_conditions] = {};
  jump jumps[max_turns] = {};

  constexpr route(const outline& kernel, route_key which) : route_key(which), kernel_(kernel) {
    now_ = ends[0] = any_iteration(first);
    if (is_across_blocks()) {
      now_ = any_iteration(second);
      arrives = true;
    } else {
      copy.in_flight = kernel.marks[first].is_async && !kernel.is_lenient;
      for (int at = 0; at < kernel.size && copy.in_flight; ++at)
        most_groups_ = most(most_groups_, kernel.marks[at].pending + 1);
      walk();
    }
    ends[1] = now_;
  }

  /// The choices of the next route in depth-first order; 0 after the last.
  constexpr unsigned long long next_choices() const {
    for (int bit = choice_count_ - 1; bit >= 0; --bit)
      if ((choices >> bit & 1) == 0) return (choices & ((1ULL << bit) - 1)) | 1ULL << bit;
    return 0;
  }

 private:
  /// The state of an open loop. It is all zero in the iteration of the first instruction.
  struct loop_state {
    bool is_whole_turn, was_entered;
    integer state_at_start, state_at_jump;
    int conditions_at_start;
  };

  outline kernel_;
  iteration now_{};
  loop_state open_[max_loop_depth] = {};
  int choice_count_ = 0, conditions_met_ = 0;
  integer most_groups_ = 1;
  bool is_dead_ = false, went_round_ = false, must_arrive_ = false;

  /// Never 0.
  constexpr integer state() const { return copy.in_flight ? copy.groups + 1 : -1; }

  constexpr bool choose() {
    is_too_large = is_too_large || choice_count_ == max_choices;
    return !is_too_large && (choices >> choice_count_++ & 1) != 0;
  }

  constexpr step_number any_turn(const mark& loop) {
    if (loop.counter == no_id || loop.turns == 1) return {no_id, 0};
    is_too_large = is_too_large || turn_count == max_turns;
    if (is_too_large) return {no_id, 0};
    turns[turn_count] = {0, loop.turns - 1};
    return {turn_count++, 0};
  }

  constexpr iteration any_iteration(int position) {
    iteration any{kernel_.loops_around(position), {}};
    for (int i = 0; i < any.depth; ++i) any.turns[i] = any_turn(kernel_.marks[any.begins[i]]);
    work += position;
    return any;
  }

  constexpr step_number& turn() { return now_.turns[now_.depth - 1]; }

  constexpr void jump_ahead(const mark& loop, bool is_exact_jump) {
    const step_number to = any_turn(loop);
    if (to.id == no_id) return;
    jumps[jump_count++] = {turn(), to, is_exact_jump};
    turn() = to;
  }

  /// Requires that the innermost loop runs in the current turn, or has ended with the one before.
  constexpr void require(const mark& loop, bool runs) {
    if (loop.is_fixed) {
      interval only{0, 0};
      interval& allowed = turn().id == no_id ? only : turns[turn().id];
      const integer left = loop.turns - turn().plus;
      allowed = overlap(allowed, runs ? interval{0, left - 1} : interval{left, left});
      is_dead_ = is_dead_ || is_empty(allowed);
    } else if (loop.has_job) {
      ++conditions_met_;
      const bool shares_data = !open_[now_.depth - 1].was_entered;
      is_exact = is_exact && condition_count < max_conditions && (shares_data || loop.data == 0);
      if (condition_count < max_conditions) conditions[condition_count++] = {now_, runs, shares_data};
    }
  }

  constexpr bool advances_state(const mark& it) {
    if (copy.in_flight)
      return it.kind == mark_kind::commit ? copy.groups < most_groups_
                                          : it.kind == mark_kind::wait && copy.groups > it.pending;
    saw_sync_warp = saw_sync_warp || it.kind == mark_kind::sync_warp;
    return it.kind == mark_kind::sync_threads || (it.kind == mark_kind::sync_warp && scope == scope::threads);
  }

  /// Whether nothing in a loop can advance the state.
  constexpr bool is_idle(int begin, int end) {
    work += 2 * (end - begin);
    for (int at = begin; at < end; ++at)
      if (advances_state(kernel_.marks[at])) return false;
    return true;
  }

  constexpr void walk() {
    arrives = first == second && !across_turns;
    if (arrives) copy.in_flight = false;  // within one step, only two threads can race
    for (int at = first + 1; !arrives && !is_dead_ && !is_too_large; ++at, work += 2) {
      if (at > second && now_.depth == 0) return;
      const mark& it = kernel_.marks[at];
      if (at == second) {
        arrives = went_round_ == across_turns && (must_arrive_ || now_.depth == 0 || !choose());
        is_dead_ = !arrives && must_arrive_;
      } else if (it.kind == mark_kind::loop_begin) {
        at = begin_loop(at);
      } else if (it.kind == mark_kind::loop_end) {
        at = end_turn(at);
      } else if (!advances_state(it)) {
        if (it.kind == mark_kind::wait) copy = {copy.in_flight, copy.groups, it.pending, copy.groups};
      } else if (it.kind == mark_kind::commit) {
        ++copy.groups;
      } else {
        is_dead_ = !copy.in_flight;
        copy.in_flight = false;
      }
    }
  }

  // Both of these return the position after which the walk goes on.

  constexpr int begin_loop(int begin) {
    const mark& loop = kernel_.marks[begin];
    const int end = kernel_.end_of(begin);
    const bool idle = is_idle(begin, end);
    const bool holds_second = begin < second && second < end;
    if (idle && (!holds_second || (!must_arrive_ && now_.depth != 0 && choose()))) return end;
    open_[now_.depth] = {true, true, state(), 0, conditions_met_};
    now_.begins[now_.depth++] = begin;
    turn() = idle ? any_turn(loop) : step_number{no_id, 0};
    must_arrive_ = idle;
    if (idle || loop.is_fixed || !choose()) return begin;
    require(loop, false);
    --now_.depth;
    return end;
  }

  constexpr int end_turn(int end) {
    const int begin = now_.innermost();
    const mark& loop = kernel_.marks[begin];
    loop_state& open = open_[now_.depth - 1];
    const bool idle = loop.turns == 1 || is_idle(begin, end);
    if (!idle && open.is_whole_turn && open.state_at_start == state()) {
      is_dead_ = open.state_at_jump == state();  // the earlier jump covers this turn
      open.state_at_jump = state();
      jump_ahead(loop, open.conditions_at_start == conditions_met_);
    }
    const bool holds_second = begin < second && second < end;
    const bool goes_round = holds_second && !open.was_entered;
    const bool may_repeat = loop.turns > 1 && (holds_second || !idle) && (!goes_round || across_turns);
    if (is_dead_ || !may_repeat || choose()) {
      if (open.is_whole_turn) require(loop, true);
      ++turn().plus;
      if (!idle) require(loop, false);
      --now_.depth;
      return end;
    }
    went_round_ = went_round_ || goes_round;
    open = {true, open.was_entered, state(), open.state_at_jump, conditions_met_};
    ++turn().plus;
    if (loop.is_fixed) require(loop, true);
    if (idle) jump_ahead(loop, true);
    must_arrive_ = idle;
    return begin;
  }
};

}  // namespace coalescing::detail::races
