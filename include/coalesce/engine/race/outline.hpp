// A kernel's memory instructions, barriers, waits and loops in program order, as plain data, and what a search of them
// may find.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/race/elimination.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

inline constexpr int max_loop_depth = 6;

enum class variable_kind { constant, param, block, thread, loop, data, soa_length };

// A variable has one id in all jobs. The launch's come first, three axes each, and then the named symbols.
inline constexpr int no_id = -1;
inline constexpr int warp_ids = 0;
inline constexpr int lane_id = 3;
inline constexpr int piece_id = 4;
inline constexpr int block_ids = 5;
inline constexpr int grid_ids = 8;
inline constexpr int symbol_ids = 11;

struct symbol_use {
  variable_kind kind;
  int id;
  int lanes;                 // of data: the neighbouring lanes that share a value
  bool is_distinct;          // of data: threads of a block that do not share it have different values
  bool is_distinct_in_grid;  // and so have threads of different blocks
};

/// A job, and the meaning of each of its variables.
struct named_job {
  const job* task;
  symbol_use uses[max_variables];
  bool exists;  // with sanitizers, g++ cannot compare the pointer

  constexpr variable_set variables_of(variable_kind kind) const {
    variable_set found = 0;
    for (int i = 0; i < task->variable_count; ++i) found |= uses[i].kind == kind ? 1U << i : 0;
    return found;
  }

  /// The step number of a variable that no search chooses. An SoA is as long as it can be, so its arrays lie apart.
  constexpr integer fixed_step(int variable) const {
    return uses[variable].kind == variable_kind::soa_length ? least(task->variables[variable].values.count - 1, int_max)
                                                            : 0;
  }
};

/// `named` describes the job's named variables, in their order.
constexpr named_job name_variables(const job& task, const symbol_use* named) {
  named_job code{&task, {}, true};
  const auto name = [&](int leaf, variable_kind kind, int id) {
    if (task.variable_of(leaf) >= 0) code.uses[task.variable_of(leaf)] = {kind, id, 0, false, false};
  };
  for (int axis = 0; axis < 3; ++axis) {
    name(task.warp_digits[axis], variable_kind::thread, warp_ids + axis);
    name(task.existing(along(builtin::bx, axis)), variable_kind::block, block_ids + axis);
    name(task.existing(along(builtin::grid_dim_x, axis)), variable_kind::param, grid_ids + axis);
  }
  name(task.piece, variable_kind::thread, piece_id);
  for (int i = 0; i < task.named_count; ++i)
    if (const int variable = task.variable_of(task.named[i].turn); variable >= 0) code.uses[variable] = named[i];
  return code;
}

enum class mark_kind { instruction, sync_warp, sync_threads, commit, wait, loop_begin, loop_end };

/// How an instruction that moves whole elements names them. Its job's first `rank` indices are the coordinates.
struct element_access {
  int layout;  // equal for equal element types and layouts; 0 if it moves part of an element
  int rank, fastest;
  integer bytes;
};

struct mark {
  mark_kind kind = mark_kind::instruction;
  int step = 0;      // of an instruction, its access in the sequence; of any other mark, its item
  named_job code{};  // of a loop, a job whose `stated_guard` says that it runs; none if it has no counter

  int buffer = 0;
  integer variable = 0;  // within `buffer`: 0 may be any, and a negative one is all of dynamic shared memory
  bool is_global = false, writes = false, is_atomic = false, is_async = false;
  bool by_whole_warp = false;  // a matrix instruction: one lane names a row, and others get its bytes
  int stored_value = 0;        // equal for stores of one constant; else 0
  int stored_type = 0;
  element_access elements{};

  int counter = no_id;
  integer turns = infinity;  // at most. A guard around barriers or waits is a loop of at most one turn
  bool is_fixed = false;     // it takes all of its `turns`
  integer pending = 0;       // the groups that a wait leaves in flight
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
    loop_nest all{};
    for (int at = 0; at < position; ++at) {
      if (marks[at].kind == mark_kind::loop_begin) all.begins[all.depth++] = at;
      if (marks[at].kind == mark_kind::loop_end) --all.depth;
    }
    loop_nest kept{};
    for (int i = 0; i < all.depth; ++i)
      if (!repeating_only || marks[all.begins[i]].turns > 1) kept.begins[kept.depth++] = all.begins[i];
    return kept;
  }

  /// Whether two instructions have the same enclosing loops, and no loops of their own. Data may be reloaded in every
  /// iteration, so only then does a data name have the same value in both.
  constexpr bool read_data_together(int first, int second) const {
    const loop_nest a = loops_around(first, true);
    const loop_nest b = loops_around(second, true);
    if (a.depth != b.depth || (a.depth != 0 && a.begins[a.depth - 1] != b.begins[b.depth - 1])) return false;
    int counters = 0;
    for (int i = 0; i < a.depth; ++i) counters += marks[a.begins[i]].counter != no_id ? 1 : 0;
    return COALESCE_DETAIL_POPCOUNT32(marks[first].code.variables_of(variable_kind::loop)) == counters &&
           COALESCE_DETAIL_POPCOUNT32(marks[second].code.variables_of(variable_kind::loop)) == counters;
  }

  /// The most blocks along an axis. `any_grid` extends along x, and along each other axis that the kernel mentions.
  constexpr integer most_blocks(const job& task, int axis) const {
    const builtin size = along(builtin::grid_dim_x, axis);
    if (task.grid_is != grid_kind::any) return along(task.grid, axis);
    if (task.has_grid_sizes && task.nodes[task.existing(size)].op == operation::number)
      return most(1, least(along(largest_grid, axis), task.nodes[task.existing(size)].value));
    bool is_used = axis == 0;
    for (int at = 0; at < this->size && !is_used; ++at)
      is_used = marks[at].code.exists && (marks[at].code.task->existing(size) != no_node ||
                                          marks[at].code.task->existing(along(builtin::bx, axis)) != no_node);
    return is_used ? along(largest_grid, axis) : 1;
  }

  /// A job that passed a limit lacks some of its operations, so nothing can be proved from it.
  constexpr bool is_cut_short() const {
    for (int at = 0; at < size; ++at)
      if (marks[at].code.exists && marks[at].code.task->passes_a_limit()) return true;
    return false;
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
inline constexpr integer work_of_a_question = 40'000;
inline constexpr integer work_of_a_stage = 20'000;  // or one question more
inline constexpr integer work_of_a_kernel = 700'000;

}  // namespace coalescing::detail::races
