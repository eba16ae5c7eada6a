// One entry of a kernel's outline: a memory instruction, a barrier, a wait, or an end of a loop.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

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

}  // namespace coalescing::detail::races
