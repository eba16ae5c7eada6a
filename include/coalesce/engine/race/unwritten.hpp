// Proves that each byte read from shared memory was written before, or finds a read of one that was not.
//
// "For every read there is a store" is decided by counterexample-guided instantiation. The solver finds a read that no
// known store covers. If no store writes its byte in time, that read is the witness. Otherwise the store that does is
// generalised into a cover, and the solver is asked again.
#pragma once

#include <coalesce/engine/race/covers.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

struct unwritten_finding {
  answer has_fault;
  gap read;  // if it is `unknown`, only the reader's step
};

struct unwritten_state {
  enum class phase { find_gap, enumerate_reads, find_writer, enumerate_stores };

  bool done;
  unwritten_finding found;
  integer work;

  // Where the search stands.
  phase next;
  int reader, writer, writers_tried;
  bool is_in_doubt;   // a store may write the gap's byte, though none was found
  bool prefers_runs;  // inverting has failed for this reader
  int cover_count;
  cover covers[max_covers];
  gap read;
  access_image image;
};

/// Whether an instruction is a read that needs an earlier store. An atomic reads too. A buffer that the sequence never
/// writes is assumed to be filled elsewhere in the kernel.
constexpr bool needs_a_store(const outline& kernel, int at) {
  const mark& read = kernel.marks[at];
  if (read.kind != mark_kind::instruction || read.is_global || (read.writes && !read.is_atomic)) return false;
  for (int other = 0; other < kernel.size; ++other)
    if (kernel.marks[other].writes && may_alias(kernel.marks[other], read)) return true;
  return false;
}

/// A loop without a counter may run zero times, so a store in it covers only the reads in the same loop.
constexpr bool can_serve(const outline& kernel, int writer, int reader) {
  const mark& store = kernel.marks[writer];
  if (!store.writes || store.is_atomic || !may_alias(store, kernel.marks[reader])) return false;
  const loop_nest loops = kernel.loops_around(writer, true);
  const int common = common_loops(kernel, writer, reader).depth;
  for (int depth = common; depth < loops.depth; ++depth)
    if (kernel.marks[loops.begins[depth]].counter == no_id) return false;
  return writer < reader || common > 0;
}

/// The variables of a store that count the turns of loops around the read too.
constexpr variable_set common_turns(const outline& kernel, int writer, int reader) {
  const named_job& code = kernel.marks[writer].code;
  const loop_nest loops = common_loops(kernel, writer, reader);
  variable_set found = 0;
  for (int depth = 0; depth < loops.depth; ++depth)
    for (int i = 0; i < code.task->variable_count; ++i)
      if (code.uses[i].kind == variable_kind::loop && code.uses[i].id == kernel.marks[loops.begins[depth]].counter)
        found |= 1U << i;
  return found;
}

/// Whether each part of a guard either ignores the `open` variables, or is the same for all threads and own turns.
constexpr bool is_separable(const job& task, int at, variable_set open, variable_set enumerated) {
  const node& it = task.nodes[at];
  if (it.op == operation::logical_and)
    return is_separable(task, it.a, open, enumerated) && is_separable(task, it.b, open, enumerated);
  return (it.variables & open) == 0 || (!it.varies && (it.variables & enumerated) == 0);
}

/// Whether a store writes the same bytes at all sizes and in all blocks, if it runs.
constexpr bool has_one_image(const named_job& code, variable_set enumerated) {
  const job& task = *code.task;
  const variable_set data = code.variables_of(variable_kind::data);
  const variable_set open = code.variables_of(variable_kind::param) | code.variables_of(variable_kind::block);
  return data == 0 && (task.nodes[task.address].variables & open) == 0 &&
         is_separable(task, task.guard, open, enumerated);
}

/// The variables that an instruction's image ranges over: not the `pinned` turns, nor loops that its index ignores.
constexpr variable_set image_variables(const named_job& code, variable_set pinned) {
  const variable_set loops = code.variables_of(variable_kind::loop) & ~pinned;
  return code.variables_of(variable_kind::thread) | (loops & code.task->nodes[code.task->address].variables);
}

constexpr void begin_image(unwritten_state& state, const named_job& code, integer byte, variable_set enumerated,
                           const assignment& values) {
  state.image = {byte, enumerated, values, 0, false, false, false, {}, {}};
  for (; enumerated != 0; enumerated &= enumerated - 1)
    state.image.cursor.steps[code.uses[COALESCE_DETAIL_CTZ(enumerated)].id] = 0;
}

constexpr void move_to_next_reader(const outline& kernel, unwritten_state& state) {
  const int previous = state.reader;
  while (++state.reader < kernel.size && !needs_a_store(kernel, state.reader)) state.work += kernel.size;
  state.done = state.reader == kernel.size;
  state.next = unwritten_state::phase::find_gap;
  state.prefers_runs = false;
  // The covers of one read usually serve the next read of that buffer too.
  int kept = 0;
  for (int i = 0; i < state.cover_count && !state.done; ++i) {
    const int writer = state.covers[i].writer;
    if (can_serve(kernel, writer, state.reader) &&
        common_turns(kernel, writer, state.reader) == common_turns(kernel, writer, previous))
      state.covers[kept++] = state.covers[i];
  }
  state.cover_count = kept <= max_covers / 2 ? kept : 0;
}

/// Starts over with enumeration, and after that leaves this read undecided.
constexpr void give_up(const outline& kernel, unwritten_state& state) {
  state.cover_count = 0;
  state.next = unwritten_state::phase::find_gap;
  if (!state.prefers_runs) return void(state.prefers_runs = true);
  if (state.found.has_fault == answer::no) state.found.read.reader.step = kernel.marks[state.reader].step;
  state.found.has_fault = answer::unknown;
  move_to_next_reader(kernel, state);
}

constexpr bool are_equal(const assignment& a, const assignment& b) {
  for (int id = 0; id < max_ids; ++id)
    if (a.steps[id] != b.steps[id]) return false;
  return true;
}

/// Adds a cover. Each rule is tried at most once for each store and anchor.
constexpr void add_cover(const outline& kernel, unwritten_state& state, cover added) {
  bool is_repeated = false;
  bool has_tried_same_thread = false;
  for (int i = 0; i < state.cover_count; ++i) {
    const cover& other = state.covers[i];
    if (other.writer != added.writer) continue;
    is_repeated = is_repeated || (other.by == added.by && are_equal(other.anchor, added.anchor));
    has_tried_same_thread = has_tried_same_thread || other.by == cover::rule::same_thread;
  }
  const named_job& code = kernel.marks[added.writer].code;
  const bool uses_data = (code.variables_of(variable_kind::data) & code.task->nodes[code.task->address].variables &
                          ~permutation_in(code)) != 0;
  if (added.by == cover::rule::inverse && !has_tried_same_thread && (uses_data || state.prefers_runs)) {
    added.by = cover::rule::same_thread;
  } else if (is_repeated) {
    return give_up(kernel, state);
  }
  if (state.cover_count == max_covers) return give_up(kernel, state);
  state.covers[state.cover_count++] = added;
  state.next = unwritten_state::phase::find_gap;
}

constexpr void look_for_a_gap(const outline& kernel, unwritten_state& state) {
  cover_solver solver{{}, &kernel, state.reader};
  const answer result = solver.find_gap(state.covers, state.cover_count, state.read);
  state.work += solver.work;
  if (result != answer::yes) return result == answer::no ? move_to_next_reader(kernel, state) : give_up(kernel, state);
  state.next = unwritten_state::phase::find_writer;
  state.writers_tried = 0;
  state.is_in_doubt = false;
  if (!is_finite(solver.uncovered) || solver.uncovered == state.read.byte) return;
  // The solver only approximates this index, so look for a thread that really reads the byte that it found.
  const named_job& code = kernel.marks[state.reader].code;
  begin_image(state, code, solver.uncovered, image_variables(code, common_turns(kernel, state.reader, state.reader)),
              state.read.values);
  state.next = unwritten_state::phase::enumerate_reads;
}

constexpr void enumerate_reads(const outline& kernel, unwritten_state& state) {
  const mark& read = kernel.marks[state.reader];
  state.work += state.image.go_on(read.code);
  if (!state.image.is_done) return;
  state.next = unwritten_state::phase::find_writer;
  gap found{state.image.toucher, {}, 0, {}};
  if (state.image.is_touched && run_reader(read, state.image.byte % read.code.task->rule.width, found))
    state.read = found;
}

/// Whether an instance of a store really writes a byte. An element that is moved in pieces counts as one.
constexpr bool writes_byte(const mark& store, const mark& read, assignment values, integer byte) {
  const bool is_whole = compare_coordinates(store, read);
  if (is_whole) values.steps[piece_id] = 0;
  interpreter concrete{};
  move_to(concrete, store.code, values);
  racer unused{};
  integer offset = 0;
  return run_lane(concrete, *store.code.task, static_cast<int>(values.steps[lane_id]), unused, offset) &&
         contains({0, most(store.code.task->rule.width, is_whole ? store.elements.bytes : 0) - 1}, byte - offset);
}

/// Whether an index holds an operation that `inverter` cannot undo.
constexpr bool is_opaque(const job& task, int at) {
  bool opaque[max_nodes] = {};
  for (int i = 0; i <= at; ++i) {
    const node& it = task.nodes[i];
    if (class_of(it.op) != op_class::leaf)
      opaque[i] =
          (it.varies && (it.op == operation::bit_xor || it.op == operation::call)) || opaque[it.a] || opaque[it.b];
  }
  return opaque[at];
}

constexpr void look_for_a_writer(const outline& kernel, unwritten_state& state) {
  if (state.writers_tried++ == kernel.size) {
    if (state.is_in_doubt) return give_up(kernel, state);
    state.found = {answer::yes, state.read};
    state.done = true;
    return;
  }
  state.writer = (state.writer + 1) % kernel.size;
  ++state.work;
  if (!can_serve(kernel, state.writer, state.reader)) return;
  const mark& store = kernel.marks[state.writer];
  const mark& read = kernel.marks[state.reader];
  const job& task = *store.code.task;
  // A witness gives all threads the same data, which distinct data cannot have.
  for (int i = 0; i < task.variable_count; ++i) state.is_in_doubt = state.is_in_doubt || store.code.uses[i].is_distinct;
  cover_solver solver{{}, &kernel, state.reader};
  assignment anchor{};
  const answer result = solver.find_writer(state.writer, state.read, anchor);
  state.work += solver.work + (result == answer::no ? 100 : 1000);
  if (result == answer::no) return;
  const variable_set enumerated = image_variables(store.code, common_turns(kernel, state.writer, state.reader));
  bool wants_runs = state.prefers_runs || (!compare_coordinates(store, read) && is_opaque(task, task.address));
  for (int i = 0; i < store.elements.rank; ++i) wants_runs = wants_runs || is_opaque(task, task.indices[i]);
  if (result == answer::yes && !(wants_runs && has_one_image(store.code, enumerated)) &&
      writes_byte(store, read, anchor, state.read.byte))
    return add_cover(kernel, state, {state.writer, cover::rule::inverse, anchor, {}});
  if (result != answer::yes) return void(state.is_in_doubt = true);
  begin_image(state, store.code, state.read.byte, enumerated, anchor);
  state.next = unwritten_state::phase::enumerate_stores;
}

constexpr void enumerate_stores(const outline& kernel, unwritten_state& state) {
  const named_job& code = kernel.marks[state.writer].code;
  const job& task = *code.task;
  access_image& image = state.image;
  state.work += image.go_on(code);
  if (!image.is_done) return;
  if (image.is_touched) {
    const byte_runs runs = has_one_image(code, image.enumerated) ? image.runs(task.rule.width) : byte_runs{};
    state.work += 2000;
    return add_cover(kernel, state,
                     {state.writer, runs.count == 0 ? cover::rule::inverse : cover::rule::runs, image.toucher, runs});
  }
  // The turns that were not enumerated could make a difference, if the index or the stated guard uses them.
  const variable_set used = task.nodes[task.address].variables | task.nodes[task.stated_guard].variables;
  state.is_in_doubt = state.is_in_doubt || !image.is_whole || (used & free_variables(code) & ~image.enumerated) != 0 ||
                      !is_separable(task, task.guard, free_variables(code) & ~image.enumerated, image.enumerated);
  state.next = unwritten_state::phase::find_writer;
}

/// One stage.
constexpr unwritten_state search_on(const outline& kernel, unwritten_state state) {
  if (state.work++ == 0) {
    state.reader = -1;
    move_to_next_reader(kernel, state);
  }
  const bool is_hopeless = !state.done && (kernel.is_cut_short() || has_too_many_ids(kernel));
  for (const integer began = state.work; !state.done && state.work - began < work_of_a_stage;) {
    if (is_hopeless || state.work > work_of_a_kernel) {
      state.prefers_runs = true;
      give_up(kernel, state);
      continue;
    }
    switch (state.next) {
      case unwritten_state::phase::find_gap: look_for_a_gap(kernel, state); break;
      case unwritten_state::phase::enumerate_reads: enumerate_reads(kernel, state); break;
      case unwritten_state::phase::find_writer: look_for_a_writer(kernel, state); break;
      case unwritten_state::phase::enumerate_stores: enumerate_stores(kernel, state); break;
    }
  }
  return state;
}

}  // namespace coalescing::detail::races
