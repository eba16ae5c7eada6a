// The two queries behind the search for uninitialized reads: find a read that the known stores do not cover, and decide
// whether a given store writes a given byte before the read.
#pragma once

#include <coalesce/engine/race/access_image.hpp>
#include <coalesce/engine/race/invert.hpp>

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

  /// Runs the read at the `values`, and fills in the rest. `within` is a byte of what the lane reads.
  constexpr bool run(const mark& read, integer within) {
    runner thread{};
    if (!thread.run_lane(read, values)) return false;
    reader = thread.who;
    byte = thread.offset + within;
    for (int i = 0; i < read.elements.rank; ++i)
      coordinates[i] = thread.value(read.task->indices[i], reader.thread - thread.first_thread);
    coordinates[read.elements.fastest] += within / read.elements.bytes;
    return thread.fault == fault::none;
  }
};

/// Two instructions on one layout are compared by coordinates, so the layout itself never needs inverting.
constexpr bool compare_coordinates(const mark& a, const mark& b) {
  return a.elements.layout != 0 && a.elements.layout == b.elements.layout;
}

/// The data variable of a store, if it is a permutation of the threads. Each of its values occurs, so a proof may
/// choose one.
constexpr variable_set permutation_in(const mark& store) {
  const job& task = *store.task;
  variable_set found = 0;
  for (int i = 0; i < store.variable_count && found == 0; ++i)
    if (store.uses[i].is_distinct && store.uses[i].lanes == 1 &&
        store.count_of(i) == task.block.x * task.block.y * task.block.z)
      found = 1U << i;
  if (found == 0) return 0;
  bool by_thread[max_nodes] = {};
  for (int at = 0; at < task.size; ++at) {
    const node& it = task.nodes[at];
    by_thread[at] = it.op == operation::lane ||
                    (at != task.piece && (it.variables & (store.of_thread | store.data) & ~found) != 0) ||
                    (it.varies && it.op != operation::data && (by_thread[it.a] || by_thread[it.b] || by_thread[it.c]));
  }
  return by_thread[task.address] || by_thread[task.guard] ? 0 : found;
}

/// The variables of a store that a proof may choose, beside the lane.
constexpr variable_set free_variables(const mark& store) {
  return store.of_thread | store.loops | permutation_in(store);
}

/// An aggregate, like `meeting_solver`.
struct cover_solver : block_encoder {
  int reader;
  instance threads[max_covers + 1];  // the reader's, then those of the covers
  amount byte, coordinates[max_indices];
  integer uncovered;  // the model's byte, which the read may really miss; `infinity` if it has none

  /// Looks for a read that none of the covers accounts for. `yes` only once the interpreter has run it.
  constexpr answer find_gap(const cover* covers, int count, gap& found) {
    const mark& read = kernel->marks[reader];
    const job& task = *read.task;
    for (int at = 0; at < kernel->size; ++at)
      if (may_alias(kernel->marks[at], read)) require_launch(kernel->marks[at]);
    translation view = translate(read, threads[0]);
    require(holds(view, task.guard));
    for (int i = 0; i < task.check_count; ++i)  // a read out of bounds is another fault
      if (task.checks[i].kind == overrun::bounds) require(holds(view, task.checks[i].holds));
    const amount within = any_within({0, task.rule.width - 1});
    bool needs_byte = false;
    for (int i = 0; i < count; ++i)
      needs_byte = needs_byte || covers[i].by == cover::rule::runs ||
                   !compare_coordinates(read, kernel->marks[covers[i].writer]);
    if (needs_byte) byte = plus(offset(view), within, 1);
    for (int i = 0; i < read.elements.rank && read.elements.layout != 0; ++i) {
      amount& index = coordinates[i] = value(view, task.indices[i]);
      if (i == read.elements.fastest) index = plus(index, round_down(within, read.elements.bytes), 1);
    }
    for (int i = 0; i < count; ++i) require(fails(covers, i));

    const answer result = solve();
    if (result != answer::yes) return result;
    found = {};
    for (int i = 1; i <= count; ++i) read_model(threads[i], found.values);
    read_model(uniform, found.values);
    read_model(threads[0], found.values);
    uncovered = needs_byte ? byte.value_at(model) : infinity;
    work += work_of_a_run;
    return found.run(read, within.value_at(model)) ? answer::yes : answer::unknown;
  }

  /// Looks for an instance of a store that writes a read's byte before it. The model may be spurious.
  constexpr answer find_writer(int writer, const gap& read, assignment& found) {
    const mark& store = kernel->marks[writer];
    const variable_set free = free_variables(store);
    for (int i = 0; i < store.variable_count; ++i) {
      instance& owner = (store.of_block >> i & 1) != 0 ? uniform : threads[(free >> i & 1) != 0 ? 0 : 1];
      if (const int id = store.variables[i].id; id != no_id) owner.slots[id] = keep(exactly(read.values.steps[id]));
    }
    byte = exactly(read.byte);
    for (int i = 0; i < store.elements.rank; ++i) coordinates[i] = exactly(read.coordinates[i]);
    translation view = translate(store, threads[1]);
    require(touches(store, view, true));
    if (is_false) return answer::no;
    require(holds(view, store.task->guard));
    require(is_in_time(writer, threads[1], true));
    const answer result = solve();
    found = read.values;
    if (result == answer::yes) read_model(threads[1], found);
    return result;
  }

 private:
  /// The clause that `start <= target < start + length`, or its negation.
  constexpr int spans(const linear_form& start, integer length, const amount& target, bool wanted) {
    return both(less(target, start, !wanted), less(target, start + length, wanted), wanted);
  }

  constexpr int touches(const mark& store, translation& view, bool wanted) {
    const integer width = store.task->rule.width;
    if (!compare_coordinates(store, kernel->marks[reader])) return spans(offset(view), width, byte, wanted);
    int all = wanted ? anything : nothing;
    for (int i = 0; i < store.elements.rank; ++i) {
      const integer length = i == store.elements.fastest ? most(1, width / store.elements.bytes) : 1;
      all = both(all, spans(value(view, store.task->indices[i]), length, coordinates[i], wanted), wanted);
    }
    return all;
  }

  /// The clause that a store precedes the read in program order, or its negation. A missing barrier between them is
  /// reported as a race instead. In a loop without a counter, the first iteration is the worst case.
  constexpr int is_in_time(int writer, instance& thread, bool wanted) {
    const loop_nest loops = kernel->common_loops(writer, reader);
    int clause = (writer < reader) == wanted ? anything : nothing;
    for (int i = loops.depth - 1; i >= 0; --i) {
      const mark& loop = kernel->marks[loops.begins[i]];
      if (loop.counter == no_id) continue;
      const amount written = step_of(thread, loop.counter, {0, 1, loop.turns});
      const linear_form ahead = (step_of(threads[0], loop.counter, {0, 1, loop.turns}) - written) * (wanted ? 1 : -1);
      clause = either(not_negative(ahead + -1), both(not_negative(ahead), clause));
    }
    return clause;
  }

  /// Gives a variable of a cover the reader's step, if the rule asks for that and it is possible; else the anchor's.
  constexpr void start_at(const cover& it, instance& thread, int id, integer count) {
    const short own = threads[0].slots[id];
    const bool copies =
        it.by == cover::rule::same_thread && own != 0 && (id > piece_id || in_slot(own).range.high < count);
    thread.slots[id] = copies ? own : keep(exactly(it.anchor.steps[id]));
  }

  /// The clause that a cover does not account for the read. Data that the store uses may have any value.
  constexpr int fails(const cover* covers, int number) {
    const cover& it = covers[number];
    const mark& store = kernel->marks[it.writer];
    const job& task = *store.task;
    const variable_set free = free_variables(store);
    instance& thread = threads[number + 1];
    start_at(it, thread, lane_id, store.lane_count());
    for (int i = 0; i < store.variable_count; ++i)
      if ((free >> i & 1) != 0) start_at(it, thread, store.uses[i].id, store.count_of(i));
    translation view = translate(store, thread);
    excuse = nothing;
    if (it.by == cover::rule::inverse) {
      inverter guess(*this, store, free, view, thread);
      const bool by_coordinates = compare_coordinates(store, kernel->marks[reader]);
      for (int i = 0; i < store.elements.rank && by_coordinates; ++i) guess.aim(task.indices[i], coordinates[i]);
      if (!by_coordinates) guess.aim(task.address, plus(byte, value(view, task.base_address), 1));
      guess.finish();
      excuse = guess.is_outside;
      view = translate(store, thread);
    }
    is_assuming = excuse != nothing;
    const int results_before = result_count;
    for (int other = 0; other <= number && store.data != 0 && permutation_in(store) == 0; ++other)
      require_same_data(it.writer, thread, other == 0 ? reader : covers[other - 1].writer, threads[other]);
    int wrong = it.by == cover::rule::runs ? misses(it.runs) : touches(store, view, false);
    wrong = either(wrong, holds(view, task.guard, false));
    wrong = either(wrong, is_in_time(it.writer, thread, false));
    end_assuming(results_before);
    return either(excuse, wrong);
  }

  constexpr int misses(const byte_runs& runs) {
    const int outside = spans(constant_form(runs.first), (runs.count - 1) * runs.period + runs.length, byte, false);
    if (runs.count == 1) return outside;
    return either(outside, not_negative(low_part(stepped(byte, -runs.first), runs.period) + -runs.length));
  }

  /// Requires that a thread's data has a single value within one iteration, as in both branches of an `if`.
  constexpr void require_same_data(int writer, const instance& thread, int position, const instance& other) {
    const mark& store = kernel->marks[writer];
    if (!kernel->read_data_together(writer, position) ||
        (position != reader && permutation_in(kernel->marks[position]) != 0))
      return;
    const auto apart = [&](int id) {
      return thread.slots[id] == 0 || other.slots[id] == 0 ? constant_form(infinity)  // which is lost
                                                           : in_slot(thread.slots[id]) - in_slot(other.slots[id]);
    };
    int is_another = differ(apart(lane_id), {});
    for (int i = 0; i < store.variable_count; ++i)
      if (((store.loops | store.of_thread) >> i & 1) != 0 && store.uses[i].id != piece_id)
        is_another = either(is_another, differ(apart(store.uses[i].id), {}));
    for (int i = 0; i < store.variable_count; ++i)
      if ((store.data >> i & 1) != 0) require(either(is_zero(apart(store.uses[i].id)), is_another));
  }
};

}  // namespace coalescing::detail::races
