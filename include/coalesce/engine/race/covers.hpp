// The two queries behind the search for uninitialized reads: find a read that the known stores do not cover, and decide
// whether a given store writes a given byte before the read.
#pragma once

#include <coalesce/engine/race/access_image.hpp>
#include <coalesce/engine/race/invert.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

inline constexpr int max_covers = 14;

/// A rule that names, for some reads, the thread and turn of a store that wrote the byte.
struct cover {
  enum class rule { same_thread, inverse, runs };
  int writer;  // its position in the outline
  rule by;
  assignment anchor;  // one instance of the store
  byte_runs runs;
};

/// A concrete instance of a read.
struct gap {
  assignment values;
  racer reader;
  integer byte;
  integer coordinates[max_indices];
};

/// Two instructions on one layout are compared by coordinates, so the layout itself never needs inverting.
constexpr bool compare_coordinates(const mark& a, const mark& b) {
  return a.elements.layout != 0 && a.elements.layout == b.elements.layout;
}

/// The data variable of a store, if it is a permutation of the threads. Each of its values occurs, so a proof may
/// choose one.
constexpr variable_set permutation_in(const named_job& code) {
  const job& task = *code.task;
  variable_set found = 0;
  for (int i = 0; i < task.variable_count; ++i)
    if (code.uses[i].is_distinct && code.uses[i].lanes == 1 && found == 0 &&
        task.variables[i].values.count == task.block.x * task.block.y * task.block.z)
      found = 1U << i;
  const variable_set per_thread = code.variables_of(variable_kind::thread) | code.variables_of(variable_kind::data);
  bool by_thread[max_nodes] = {};
  for (int at = 0; at < task.size && found != 0; ++at) {
    const node& it = task.nodes[at];
    by_thread[at] = it.op == operation::lane || (at != task.piece && (it.variables & per_thread & ~found) != 0) ||
                    (it.varies && it.op != operation::data && (by_thread[it.a] || by_thread[it.b] || by_thread[it.c]));
  }
  return by_thread[task.address] || by_thread[task.guard] ? 0 : found;
}

/// The variables of a store that a proof may choose, beside the lane.
constexpr variable_set free_variables(const named_job& code) {
  return code.variables_of(variable_kind::thread) | code.variables_of(variable_kind::loop) | permutation_in(code);
}

/// The loops around both of two marks.
constexpr loop_nest common_loops(const outline& kernel, int first, int second) {
  loop_nest both = kernel.loops_around(first, true);
  while (both.depth > 0 && !contains({both.begins[both.depth - 1], kernel.end_of(both.begins[both.depth - 1])}, second))
    --both.depth;
  return both;
}

/// Runs a read at its `values`, and fills in the rest. `within` is a byte of what the lane reads.
constexpr bool run_reader(const mark& read, integer within, gap& found) {
  const job& task = *read.code.task;
  const integer* steps = found.values.steps;
  const int lane = static_cast<int>(steps[lane_id]);
  interpreter concrete{};
  move_to(concrete, read.code, found.values);
  found.reader.step = read.step;
  found.reader.block = {steps[block_ids], steps[block_ids + 1], steps[block_ids + 2]};
  if (!run_lane(concrete, task, lane, found.reader, found.byte)) return false;
  found.byte += within;
  for (int i = 0; i < read.elements.rank; ++i)
    found.coordinates[i] =
        concrete.value(task.indices[i], lane) + (i == read.elements.fastest ? within / read.elements.bytes : 0);
  return concrete.fault == fault::none;
}

/// An aggregate, like `meeting_solver`.
struct cover_solver : block_encoder {
  const outline* kernel;
  int reader;
  instance threads[max_covers + 1] = {};  // the reader's, then those of the covers
  amount byte{};
  integer uncovered = 0;  // the model's byte, which the read may really miss; `infinity` if it has none
  amount coordinates[max_indices] = {};

  /// Looks for a read that none of the covers accounts for. `yes` only once the interpreter has run it.
  constexpr answer find_gap(const cover* covers, int count, gap& found) {
    const mark& read = kernel->marks[reader];
    const job& task = *read.code.task;
    for (int at = 0; at < kernel->size; ++at)
      if (may_alias(kernel->marks[at], read)) require_launch(*kernel, kernel->marks[at].code);
    translation view = translate(read.code, threads[0]);
    require(holds(view, task.guard, true));
    for (int i = 0; i < task.check_count; ++i)  // a read out of bounds is another fault
      if (task.checks[i].kind == overrun::bounds) require(holds(view, task.checks[i].holds, true));
    const amount within = any_step(task.rule.width);
    bool needs_byte = false;
    for (int i = 0; i < count; ++i)
      needs_byte = needs_byte || covers[i].by == cover::rule::runs ||
                   !compare_coordinates(read, kernel->marks[covers[i].writer]);
    if (needs_byte) byte = plus(offset(view), within, 1);
    for (int i = 0; i < read.elements.rank && compare_coordinates(read, read); ++i)
      coordinates[i] = value(view, task.indices[i]);
    if (compare_coordinates(read, read))
      coordinates[read.elements.fastest] =
          plus(coordinates[read.elements.fastest], round_down(within, read.elements.bytes), 1);
    for (int i = 0; i < count; ++i) require(fails(covers, i));

    const answer result = solve();
    if (result != answer::yes) return result;
    found = {};
    for (int i = 1; i <= count; ++i) read_model(threads[i], found.values);
    read_model(uniform, found.values);
    read_model(threads[0], found.values);
    uncovered = needs_byte ? byte.form.value_at(model) : infinity;
    work += 1000;
    return run_reader(read, within.form.value_at(model), found) ? answer::yes : answer::unknown;
  }

  /// Looks for an instance of a store that writes a read's byte before it. The model may be spurious.
  constexpr answer find_writer(int writer, const gap& read, assignment& found) {
    const named_job& code = kernel->marks[writer].code;
    const variable_set free = free_variables(code);
    for (int i = 0; i < code.task->variable_count; ++i) {
      const int id = code.uses[i].id;
      if (is_fixed(code.uses[i].kind)) continue;
      set(is_block_wide(code.uses[i].kind) ? uniform : threads[(free >> i & 1) != 0 ? 0 : 1], id,
          exactly(read.values.steps[id]));
    }
    byte = exactly(read.byte);
    for (int i = 0; i < kernel->marks[reader].elements.rank; ++i) coordinates[i] = exactly(read.coordinates[i]);
    translation view = translate(code, threads[1]);
    require(touches(writer, view, true));
    if (is_false) return answer::no;
    require(holds(view, code.task->guard, true));
    require(is_in_time(writer, threads[1], true));
    const answer result = solve();
    found = read.values;
    if (result == answer::yes) read_model(threads[1], found);
    return result;
  }

 private:
  /// The clause that `start <= target < start + length`, or its negation.
  constexpr int spans(const amount& start, integer length, const amount& target, bool wanted) {
    const linear_form past = difference(target.form, start.form);
    const int first = not_negative(wanted ? past : affine(past, -1, -1));
    const int second = not_negative(wanted ? affine(past, -1, length - 1) : affine(past, 1, -length));
    return wanted ? both(first, second) : either(first, second);
  }

  constexpr int touches(int writer, translation& view, bool wanted) {
    const mark& store = kernel->marks[writer];
    const integer width = view.task->rule.width;
    if (!compare_coordinates(store, kernel->marks[reader])) return spans(offset(view), width, byte, wanted);
    int all = wanted ? anything : nothing;
    for (int i = 0; i < store.elements.rank; ++i) {
      const integer length = i == store.elements.fastest ? most(1, width / store.elements.bytes) : 1;
      const int one = spans(value(view, view.task->indices[i]), length, coordinates[i], wanted);
      all = wanted ? both(all, one) : either(all, one);
    }
    return all;
  }

  /// The clause that a store precedes the read in program order, or its negation. A missing barrier between them is
  /// reported as a race instead. In a loop without a counter, the first iteration is the worst case.
  constexpr int is_in_time(int writer, instance& thread, bool wanted) {
    const loop_nest loops = common_loops(*kernel, writer, reader);
    int clause = (writer < reader) == wanted ? anything : nothing;
    for (int depth = loops.depth - 1; depth >= 0; --depth) {
      const mark& loop = kernel->marks[loops.begins[depth]];
      if (loop.counter == no_id) continue;
      const linear_form written = step_of(thread, loop.counter, loop.turns).form;
      const linear_form ahead =
          affine(difference(step_of(threads[0], loop.counter, loop.turns).form, written), wanted ? 1 : -1);
      clause = clause == anything ? not_negative(ahead) : both(not_negative(ahead), clause);
      clause = either(not_negative(affine(ahead, 1, -1)), clause);
    }
    return clause;
  }

  /// The clause that a cover does not account for the read. Data that the store uses may have any value.
  constexpr int fails(const cover* covers, int number) {
    const cover& it = covers[number];
    const named_job& code = kernel->marks[it.writer].code;
    const variable_set free = free_variables(code);
    instance& thread = threads[number + 1];
    const auto start = [&](int id, integer count) {
      const bool copies = it.by == cover::rule::same_thread && threads[0].slots[id] != 0 &&
                          (id > piece_id || amounts[threads[0].slots[id] - 1].range.high < count);
      copies ? void(thread.slots[id] = threads[0].slots[id]) : set(thread, id, exactly(it.anchor.steps[id]));
    };
    start(lane_id, COALESCE_DETAIL_POPCOUNT(code.task->rule.lanes));
    for (int i = 0; i < code.task->variable_count; ++i)
      if ((free >> i & 1) != 0) start(code.uses[i].id, code.task->variables[i].values.count);
    translation view = translate(code, thread);
    int outside = nothing;
    if (it.by == cover::rule::inverse) {
      inverter guess(*this, code, free, view, thread);
      const mark& store = kernel->marks[it.writer];
      const bool by_coordinates = compare_coordinates(store, kernel->marks[reader]);
      for (int i = 0; i < store.elements.rank && by_coordinates; ++i) guess.aim(code.task->indices[i], coordinates[i]);
      if (!by_coordinates) guess.aim(code.task->address, plus(byte, value(view, code.task->base_address), 1));
      guess.finish();
      outside = guess.is_outside;
    }
    begin_assuming(outside);
    if (it.by == cover::rule::inverse) view = translate(code, thread);
    for (int other = 0; other <= number && permutation_in(code) == 0; ++other)
      require_same_data(it.writer, thread, other == 0 ? reader : covers[other - 1].writer, threads[other]);
    int wrong = it.by == cover::rule::runs ? misses(it.runs) : touches(it.writer, view, false);
    wrong = either(wrong, holds(view, code.task->guard, false));
    wrong = either(wrong, is_in_time(it.writer, thread, false));
    end_assuming();
    return either(outside, wrong);
  }

  constexpr int misses(const byte_runs& runs) {
    const int outside = spans(exactly(runs.first), (runs.count - 1) * runs.period + runs.length, byte, false);
    if (runs.count == 1) return outside;
    const amount in_period = low_part(plus(byte, exactly(runs.first), -1), runs.period);
    return either(outside, at_most(constant_form(runs.length), in_period.form));
  }

  /// Requires that a thread's data has a single value within one iteration, as in both branches of an `if`.
  constexpr void require_same_data(int writer, const instance& thread, int position, const instance& other) {
    const named_job& code = kernel->marks[writer].code;
    if (code.variables_of(variable_kind::data) == 0 || !kernel->read_data_together(writer, position) ||
        (position != reader && permutation_in(kernel->marks[position].code) != 0))
      return;
    const auto differs = [&](int id) {
      return thread.slots[id] == 0 || other.slots[id] == 0
                 ? anything
                 : differ(amounts[thread.slots[id] - 1].form, amounts[other.slots[id] - 1].form);
    };
    int excuse = differs(lane_id);
    for (int i = 0; i < code.task->variable_count; ++i)
      if (const symbol_use& use = code.uses[i];
          use.kind == variable_kind::loop || (use.kind == variable_kind::thread && use.id != piece_id))
        excuse = either(excuse, differs(use.id));
    for (int i = 0; i < code.task->variable_count; ++i)
      if (const int id = code.uses[i].id;
          code.uses[i].kind == variable_kind::data && thread.slots[id] != 0 && other.slots[id] != 0)
        require(either(equal(amounts[thread.slots[id] - 1].form, amounts[other.slots[id] - 1].form), excuse));
  }
};

}  // namespace coalescing::detail::races
