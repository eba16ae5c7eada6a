// A kernel's memory instructions, barriers, waits and loops in program order, as plain data, and what a search of them
// may find.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/race/elimination.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

inline constexpr int max_loop_depth = 6;

enum class variable_kind { constant, soa_length, param, block, thread, loop, data };

// A variable has one id in all jobs. The launch's come first, three axes each, and then the named symbols.
inline constexpr int no_id = -1;
inline constexpr int warp_ids = 0;
inline constexpr int lane_id = 3;
inline constexpr int piece_id = 4;
inline constexpr int block_ids = 5;
inline constexpr int grid_ids = 8;
inline constexpr int symbol_ids = 11;
inline constexpr int max_ids = 64;

struct symbol_use {
  variable_kind kind;
  int id;
  int lanes;                 // of data: the neighbouring lanes that share a value
  bool is_distinct;          // of data: threads of a block that do not share it have different values
  bool is_distinct_in_grid;  // and so have threads of different blocks
};

/// Which of its values a variable has, counted from 0: `plus`, and the unknown with this id if there is one.
struct step_number {
  int id;
  integer plus;
};

/// A value for each unknown.
struct assignment {
  integer steps[max_ids];

  constexpr integer operator[](step_number it) const { return it.plus + (it.id == no_id ? 0 : steps[it.id]); }
};

/// A job as one thread runs it, in terms of unknowns.
struct thread_view {
  const job* task;
  int step;  // of an instruction, its access in the sequence; of any other mark, its item
  step_number variables[max_variables], lane, block[3];
};

constexpr int grid_size_in(const job& task, int axis) { return task.existing(along(builtin::grid_dim_x, axis)); }

enum class mark_kind { instruction, sync_warp, sync_threads, commit, wait, loop_begin, loop_end };

/// How an instruction that moves whole elements names them. Its job's first `rank` indices are the coordinates.
struct element_access {
  int layout;  // equal for equal element types and layouts; 0 if it moves part of an element
  int rank, fastest;
  integer bytes;
};

/// The job of a loop has a `stated_guard` which says that it runs. A loop without a counter has no job.
struct mark : thread_view {
  mark_kind kind;
  bool has_job;  // with sanitizers, g++ cannot compare the pointer
  int variable_count;
  symbol_use uses[max_variables];
  variable_set of_block, of_thread, loops, data;  // the first has the params too

  int buffer;
  integer variable;  // within `buffer`: 0 may be any, and a negative one is all of dynamic shared memory
  bool is_global, writes, is_atomic, is_async;
  bool by_whole_warp;  // a matrix instruction: one lane names a row, and others get its bytes
  int stored_value;    // equal for stores of one constant; else 0
  int stored_type;
  element_access elements;

  int counter;      // a loop's id, or `no_id`
  integer turns;    // at most. A guard around barriers or waits is a loop of at most one turn
  bool is_fixed;    // it takes all of its `turns`
  integer pending;  // the groups that a wait leaves in flight

  /// `named` describes the job's named variables, in their order.
  constexpr void set_job(const job& code, const symbol_use* named) {
    task = &code;
    has_job = true;
    variable_count = code.variable_count;
    lane.id = lane_id;
    for (int i = 0; i < variable_count; ++i) variables[i].id = uses[i].id = no_id;
    for (int axis = 0; axis < 3; ++axis) {
      block[axis].id = block_ids + axis;
      name(code.warp_digits[axis], variable_kind::thread, warp_ids + axis);
      name(code.existing(along(builtin::bx, axis)), variable_kind::block, block_ids + axis);
      name(grid_size_in(code, axis), variable_kind::param, grid_ids + axis);
    }
    name(code.piece, variable_kind::thread, piece_id);
    for (int i = 0; i < code.named_count; ++i)
      if (const int at = name(code.named[i].turn, named[i].kind, named[i].id); at >= 0) uses[at] = named[i];
  }

  constexpr integer count_of(int at) const { return task->variables[at].values.count; }
  constexpr integer lane_count() const { return COALESCE_DETAIL_POPCOUNT(task->rule.lanes); }

  /// The variable that has an id; else -1.
  constexpr int variable_with(int id) const {
    int at = variable_count - 1;
    while (at >= 0 && uses[at].id != id) --at;
    return at;
  }

 private:
  /// No search chooses the length of an SoA. It is as long as it can be, so that its arrays lie apart.
  constexpr int name(int leaf, variable_kind is, int id) {
    const int at = task->variable_of(leaf);
    if (at < 0) return at;
    uses[at].kind = is;
    variables[at].id = uses[at].id = id;
    if (is == variable_kind::soa_length) {
      variables[at] = {no_id, least(count_of(at) - 1, int_max)};
    } else {
      (is <= variable_kind::block    ? of_block
       : is == variable_kind::thread ? of_thread
       : is == variable_kind::loop   ? loops
                                     : data) |= 1U << at;
    }
    return at;
  }
};

constexpr bool may_alias(const mark& a, const mark& b) {
  if (a.kind != mark_kind::instruction || b.kind != mark_kind::instruction) return false;
  if (a.variable < 0 && b.variable < 0) return true;
  return a.buffer == b.buffer && (a.variable == b.variable || a.variable == 0 || b.variable == 0);
}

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

}  // namespace coalescing::detail::races
