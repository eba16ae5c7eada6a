// Proves that each byte read from shared memory was written before, or finds a read of one that was not.
//
// "For every read there is a store" is decided by counterexample-guided instantiation. The solver finds a read that no
// known store covers. If no store writes its byte in time, that read is the witness. Otherwise the store that does is
// generalised into a cover, and the solver is asked again.
#pragma once

#include <coalesce/engine/race/covers.hpp>

namespace coalescing::detail::races {

struct unwritten_finding {
  answer has_fault;
  gap read;  // if it is `unknown`, only the reader's step
};

struct unwritten_search;

struct unwritten_state {
  using search = unwritten_search;
  enum class phase { find_reader, find_gap, enumerate_reads, find_writer, enumerate_stores };

  bool done;
  unwritten_finding found;
  integer work;
  int cleared;  // no mark before this one reads unwritten memory

  // Where the search stands.
  phase next;
  int reader, last_reader, writer, writers_tried;
  bool is_in_doubt;   // a store may write the gap's byte, though none was found
  bool prefers_runs;  // inverting has failed for this reader
  int cover_count;
  cover covers[max_covers];
  gap read;
  access_image image;
};

/// Whether each part of a guard either ignores the `open` variables, or is the same for all threads and own turns.
constexpr bool is_separable(const job& task, int at, variable_set open, variable_set enumerated) {
  const node& it = task.nodes[at];
  if (it.op == operation::logical_and)
    return is_separable(task, it.a, open, enumerated) && is_separable(task, it.b, open, enumerated);
  return (it.variables & open) == 0 || (!it.varies && (it.variables & enumerated) == 0);
}

/// Whether a store writes the same bytes at all sizes and in all blocks, if it runs.
constexpr bool has_one_image(const mark& store, variable_set enumerated) {
  const job& task = *store.task;
  return store.data == 0 && (task.nodes[task.address].variables & store.of_block) == 0 &&
         is_separable(task, task.guard, store.of_block, enumerated);
}

/// Whether an instance of a store really writes a byte. An element that is moved in pieces counts as one.
constexpr bool writes_byte(const mark& store, const mark& read, assignment values, integer byte) {
  const bool is_whole = compare_coordinates(store, read);
  if (is_whole) values.steps[piece_id] = 0;
  runner thread{};
  return thread.run_lane(store, values) &&
         contains({0, most(store.task->rule.width, is_whole ? store.elements.bytes : 0) - 1}, byte - thread.offset);
}

/// Whether what is compared with a read holds an operation that `inverter` cannot undo.
constexpr bool is_opaque(const mark& store, const mark& read) {
  const job& task = *store.task;
  bool is_needed[max_nodes] = {};
  for (int i = 0; i < store.elements.rank; ++i) is_needed[task.indices[i]] = true;
  if (!compare_coordinates(store, read)) is_needed[task.address] = true;
  for (int at = task.size - 1; at >= 0; --at) {
    const node& it = task.nodes[at];
    if (!is_needed[at] || !it.varies) continue;
    if (it.op == operation::bit_xor || it.op == operation::call) return true;
    is_needed[it.a] = is_needed[it.b] = true;
  }
  return false;
}

struct unwritten_search : outline, unwritten_state {
  constexpr void go_on() {
    const bool is_hopeless = passes_a_limit(true);
    for (const integer began = work; !done && work - began < work_of_a_stage;) {
      if (next != phase::find_reader && (is_hopeless || work > work_of_a_kernel)) leave_undecided();
      switch (next) {
        case phase::find_reader: look_for_a_reader(); break;
        case phase::find_gap: look_for_a_gap(); break;
        case phase::enumerate_reads: enumerate_reads(); break;
        case phase::find_writer: look_for_a_writer(); break;
        case phase::enumerate_stores: enumerate_stores(); break;
      }
    }
  }

 private:
  /// Whether an instruction is a read that needs an earlier store. An atomic reads too. A buffer that the sequence
  /// never writes is assumed to be filled elsewhere in the kernel.
  constexpr bool needs_a_store(const mark& it) const {
    for (int at = 0; at < size && !it.is_global && (!it.writes || it.is_atomic); ++at)
      if (marks[at].writes && may_alias(marks[at], it)) return true;
    return false;
  }

  /// A loop without a counter may run zero times, so a store in it covers only the reads in the same loop.
  constexpr bool can_serve(int position) const {
    const mark& store = marks[position];
    if (!store.writes || store.is_atomic || !may_alias(store, marks[reader])) return false;
    const loop_nest loops = loops_around(position, true);
    const int common = common_loops(position, reader).depth;
    for (int depth = common; depth < loops.depth; ++depth)
      if (marks[loops.begins[depth]].counter == no_id) return false;
    return position < reader || common > 0;
  }

  /// The variables that an instruction's image ranges over: not the turns of the reader's loops, nor loops that its
  /// index ignores.
  constexpr variable_set image_variables(int position) const {
    const mark& it = marks[position];
    return it.of_thread | (it.loops & ~common_turns(position, reader) & it.task->nodes[it.task->address].variables);
  }

  constexpr void begin_image(phase kind, int position, integer byte, const assignment& values) {
    next = kind;
    image = {};
    image.begin(marks[position], byte, image_variables(position), values);
  }

  constexpr void look_for_a_reader() {
    for (; reader < size && (reader < cleared || !needs_a_store(marks[reader])); ++reader) work += size;
    done = reader == size;
    next = phase::find_gap;
    prefers_runs = false;
    // The covers of one read usually serve the next read of that buffer too.
    int kept = 0;
    for (int i = 0; i < cover_count && !done; ++i)
      if (const int store = covers[i].writer;
          can_serve(store) && common_turns(store, reader) == common_turns(store, last_reader))
        covers[kept++] = covers[i];
    cover_count = kept <= max_covers / 2 ? kept : 0;
  }

  constexpr void finish_reader() {
    last_reader = reader++;
    if (found.has_fault == answer::no) cleared = reader;
    next = phase::find_reader;
  }

  constexpr void leave_undecided() {
    if (found.has_fault == answer::no) found.read.reader.step = marks[reader].step;
    found.has_fault = answer::unknown;
    finish_reader();
  }

  /// Starts over with enumeration, unless that has been tried.
  constexpr void give_up() {
    cover_count = 0;
    next = phase::find_gap;
    if (prefers_runs) leave_undecided();
    prefers_runs = true;
  }

  /// Adds a cover. Each rule is tried at most once for each store and anchor.
  constexpr void add_cover(const assignment& anchor, byte_runs runs = {}) {
    cover added{writer, runs.count == 0 ? cover::rule::inverse : cover::rule::runs, anchor, runs};
    bool is_repeated = false;
    bool tries_same_thread = prefers_runs && runs.count == 0;
    for (int i = 0; i < cover_count; ++i) {
      const cover& other = covers[i];
      if (other.writer != writer) continue;
      bool is_same = other.by == added.by;
      for (int id = 0; id < max_ids && is_same; ++id) is_same = other.anchor.steps[id] == anchor.steps[id];
      is_repeated = is_repeated || is_same;
      tries_same_thread = tries_same_thread && other.by != cover::rule::same_thread;
    }
    if (tries_same_thread) added.by = cover::rule::same_thread;
    if ((is_repeated && !tries_same_thread) || cover_count == max_covers) return give_up();
    covers[cover_count++] = added;
    next = phase::find_gap;
  }

  constexpr void look_for_a_gap() {
    cover_solver solver{};
    solver.kernel = this;
    solver.reader = reader;
    const answer result = solver.find_gap(covers, cover_count, read);
    work += solver.work;
    if (result != answer::yes) return result == answer::no ? finish_reader() : give_up();
    next = phase::find_writer;
    writers_tried = 0;
    is_in_doubt = false;
    // If the solver only approximates this index, look for a thread that really reads the byte that it found.
    if (is_finite(solver.uncovered) && solver.uncovered != read.byte)
      begin_image(phase::enumerate_reads, reader, solver.uncovered, read.values);
  }

  constexpr void enumerate_reads() {
    work += image.go_on(marks[reader]);
    if (!image.is_done) return;
    next = phase::find_writer;
    gap real{};
    real.values = image.toucher;
    if (image.is_touched && real.run(marks[reader], image.byte % image.width)) read = real;
  }

  constexpr void look_for_a_writer() {
    if (writers_tried++ == size) {
      if (is_in_doubt) return give_up();
      found = {answer::yes, read};
      done = true;
      return;
    }
    writer = (writer + 1) % size;
    ++work;
    if (!can_serve(writer)) return;
    const mark& store = marks[writer];
    // A witness gives all threads the same data, which distinct data cannot have.
    for (int i = 0; i < store.variable_count; ++i) is_in_doubt = is_in_doubt || store.uses[i].is_distinct;
    cover_solver solver{};
    solver.kernel = this;
    solver.reader = reader;
    assignment anchor{};
    const answer result = solver.find_writer(writer, read, anchor);
    work += solver.work + (result == answer::no ? 100 : work_of_a_run);
    is_in_doubt = is_in_doubt || result == answer::unknown;
    if (result != answer::yes) return;
    const bool wants_runs =
        (prefers_runs || is_opaque(store, marks[reader])) && has_one_image(store, image_variables(writer));
    if (!wants_runs && writes_byte(store, marks[reader], anchor, read.byte)) return add_cover(anchor);
    begin_image(phase::enumerate_stores, writer, read.byte, anchor);
  }

  constexpr void enumerate_stores() {
    const mark& store = marks[writer];
    const job& task = *store.task;
    work += image.go_on(store);
    if (!image.is_done) return;
    if (image.is_touched) {
      work += 2 * work_of_a_run;
      return add_cover(image.toucher, has_one_image(store, image.enumerated) ? image.runs() : byte_runs{});
    }
    // The turns that were not enumerated could make a difference, if the index or the stated guard uses them.
    const variable_set pinned = free_variables(store) & ~image.enumerated;
    is_in_doubt = is_in_doubt || !image.is_whole || !is_separable(task, task.guard, pinned, image.enumerated) ||
                  ((task.nodes[task.address].variables | task.nodes[task.stated_guard].variables) & pinned) != 0;
    next = phase::find_writer;
  }
};

}  // namespace coalescing::detail::races
