// A kernel's memory instructions, barriers, waits and loops in program order, as plain data, and what a search of them
// may find.
#pragma once

#include <coalesce/engine/race/mark.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

inline constexpr int max_loop_depth = 6;

/// The loops around a mark, outermost first, by the positions at which they begin.
struct loop_nest {
  int depth;
  int begins[max_loop_depth];

  constexpr int innermost() const { return begins[depth - 1]; }
};

struct outline {
  const mark* marks;
  int size;
  bool is_lenient;  // global memory is ignored, and a copy is an ordinary store

  /// The position of the `loop_end` of the loop that begins at `begin`.
  constexpr int end_of(int begin) const {
    int at = begin;
    for (int depth = 1; depth != 0;) {
      const mark_kind kind = marks[++at].kind;
      depth += kind == mark_kind::loop_begin ? 1 : kind == mark_kind::loop_end ? -1 : 0;
    }
    return at;
  }

  /// With `repeating_only`, guards and other loops of one turn are left out.
  constexpr loop_nest loops_around(int position, bool repeating_only = false) const {
    loop_nest open{};
    for (int at = 0; at < position; ++at) {
      if (marks[at].kind != mark_kind::loop_begin) continue;
      const int end = end_of(at);
      if (end < position) at = end;
      if (end > position && (!repeating_only || marks[at].turns > 1)) open.begins[open.depth++] = at;
    }
    return open;
  }

  /// The repeating loops around both of two marks.
  constexpr loop_nest common_loops(int first, int second) const {
    loop_nest both = loops_around(first, true);
    while (both.depth > 0 && (second < both.innermost() || second > end_of(both.innermost()))) --both.depth;
    return both;
  }

  /// The variables of the first mark that count the turns of those loops.
  constexpr variable_set common_turns(int first, int second) const {
    const loop_nest loops = common_loops(first, second);
    variable_set found = 0;
    for (int i = 0; i < loops.depth; ++i)
      if (const int at = marks[first].variable_with(marks[loops.begins[i]].counter); at >= 0) found |= 1U << at;
    return found & marks[first].loops;
  }

  /// Whether two instructions have the same enclosing loops, and no loops of their own. Data may be reloaded in every
  /// iteration, so only then does a data name have the same value in both.
  constexpr bool read_data_together(int first, int second) const {
    return repeats_only_with(first, second) && repeats_only_with(second, first);
  }

  /// The most blocks along an axis. `any_grid` extends along x, and along each other axis that the kernel mentions.
  constexpr integer most_blocks(const job& task, int axis) const {
    if (task.grid_is != grid_kind::any) return along(task.grid, axis);
    const integer largest = along(largest_grid, axis);
    if (const int stated = grid_size_in(task, axis); task.has_grid_sizes && task.nodes[stated].op == operation::number)
      return most(1, least(largest, task.nodes[stated].value));
    bool is_used = axis == 0;
    for (int at = 0; at < size && !is_used; ++at)
      is_used = marks[at].has_job && (grid_size_in(*marks[at].task, axis) != no_node ||
                                      marks[at].task->existing(along(builtin::bx, axis)) != no_node);
    return is_used ? largest : 1;
  }

  /// A job that passed a limit lacks some of its operations, so nothing can be proved from it. A search that keys its
  /// unknowns by id also needs them all below `max_ids`.
  constexpr bool passes_a_limit(bool needs_ids) const {
    for (int at = 0; at < size; ++at) {
      if (marks[at].has_job && marks[at].task->passes_a_limit()) return true;
      for (int i = 0; needs_ids && i < marks[at].variable_count; ++i)
        if (marks[at].uses[i].id >= max_ids) return true;
    }
    return false;
  }

 private:
  constexpr bool repeats_only_with(int at, int other) const {
    return common_loops(at, other).depth == loops_around(at, true).depth && common_turns(at, other) == marks[at].loops;
  }
};

/// One thread of a fault.
struct racer {
  int step;
  int thread;
  triple block;
  int value_count;
  integer names[max_named];
  integer values[max_named];

  /// A loop's or a run-time value's value in this thread.
  template <class Name>
  COALESCE_HOST_DEVICE constexpr integer value_of(Name name) const {
    for (int i = 0; i < value_count; ++i)
      if (names[i] == static_cast<integer>(name)) return values[i];
    return 0;
  }
};

/// What a thread has done about one of its asynchronous copies.
struct copy_progress {
  bool in_flight;
  integer groups;          // committed since, the copy's own included
  integer pending;         // the argument of the last wait that left it in flight
  integer groups_at_wait;  // `groups` at that wait; 0 if there was none
};

// A unit of work is about one iteration of an inner loop, or 10 microseconds of a compiler's time. A search pauses
// after each stage, so that it can be spread over many constant evaluations.
inline constexpr integer work_of_a_run = 1000;  // of one thread, in the interpreter
inline constexpr integer work_of_a_question = 40'000;
inline constexpr integer work_of_a_stage = 20'000;  // or one question more
inline constexpr integer work_of_a_kernel = 700'000;

/// One stage. A new search may skip what another has `cleared`.
template <class State>
constexpr State search_on(const outline& kernel, const State& state, int cleared = 0) {
  typename State::search search{kernel, state};
  search.cleared += cleared;
  search.go_on();
  return search;
}

}  // namespace coalescing::detail::races
