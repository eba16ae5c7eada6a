// Encodes several threads of one block in one formula, with their variables keyed by id. Also uses that to check that
// all threads reach each barrier.
#pragma once

#include <coalesce/engine/race/encoder.hpp>

namespace coalescing::detail::races {

struct block_encoder : encoder {
  const outline* kernel;
  instance uniform;  // what the whole block shares

  /// Binds only these variables, and the lane only along with all of them.
  constexpr translation translate(const mark& code, instance& thread, variable_set only = ~0U) {
    translation view{};
    view.task = code.task;
    for (int i = 0; i < code.variable_count; ++i) {
      const auto [id, fixed] = code.variables[i];
      if (id == no_id) {
        bind(view, i, exactly(fixed));
      } else if ((only >> i & 1) != 0) {
        instance& owner = (code.of_block >> i & 1) != 0 ? uniform : thread;
        bind(view, i, step_of(owner, id, {0, 1, code.count_of(i)}, code.uses[i].kind == variable_kind::param));
      }
    }
    if (only == ~0U) view.lane = keep(step_of(thread, lane_id, {0, 1, code.lane_count()}));
    return view;
  }

  /// Requires the facts that a job states about the sizes, and that the block is within its grid.
  constexpr void require_launch(const mark& code) {
    const job& task = *code.task;
    if (task.is_number(task.given, 1) && task.grid_is != grid_kind::any) return;
    const short amounts_before = amount_count;
    translation view = translate(code, uniform, code.of_block);
    require(holds(view, task.given));
    for (int axis = 0; axis < 3; ++axis)
      if (grid_size_in(task, axis) != no_node)
        require_in_grid(view, axis, step_of(uniform, block_ids + axis, {0, 1, kernel->most_blocks(task, axis)}));
    // Only the variables that were made here need their room any longer.
    amount_count = amounts_before;
    for (const short slot : uniform.slots)
      if (slot > amount_count) amount_count = slot;
  }

  /// Products are only approximated, so refine until a model has them right, up to three models.
  constexpr answer solve() {
    if (!begin_solving(work_of_a_question)) return answer::unknown;
    for (int round = 0;; ++round) {
      const answer result = satisfy(work_of_a_question);
      if (result != answer::yes || round == 2 || !refine(round, work_of_a_question)) return result;
    }
  }
};

/// Whether one thread may be out of a loop or a guard while another, of its block or of its warp, is in it.
constexpr bool may_diverge(const outline& kernel, const mark& loop, bool within_a_warp) {
  const job& task = *loop.task;
  const integer threads = least(task.block.x * task.block.y * task.block.z, within_a_warp ? task.warp_size : infinity);
  variable_set per_thread = within_a_warp ? 0 : loop.of_thread;
  for (int i = 0; i < loop.variable_count; ++i)
    if (smaller(loop.uses[i].lanes, task.warp_size) < threads) per_thread |= loop.data & 1U << i;
  if (kernel.passes_a_limit(true)) return true;
  if (const node& guard = task.nodes[task.stated_guard]; !guard.varies && (guard.variables & per_thread) == 0)
    return false;

  block_encoder in{};
  in.kernel = &kernel;
  for (int at = 0; at < kernel.size; ++at)
    if (kernel.marks[at].has_job) in.require_launch(kernel.marks[at]);
  instance thread{};
  for (int is_inside = 0; is_inside < 2; ++is_inside) {
    translation view = in.translate(loop, thread);
    in.require(in.holds(view, task.in_block));
    in.require(in.holds(view, task.stated_guard, is_inside == 1));
    thread.slots[lane_id] = 0;
    for (int i = 0; i < loop.variable_count; ++i)
      if ((per_thread >> i & 1) != 0) thread.slots[loop.uses[i].id] = 0;
  }
  return in.solve() != answer::no;
}

/// The item of the first loop or guard that holds a barrier which some threads may miss; else -1.
constexpr int first_divergent_item(const outline& kernel) {
  for (int begin = 0; begin < kernel.size; ++begin) {
    const mark& loop = kernel.marks[begin];
    if (loop.kind != mark_kind::loop_begin || !loop.has_job) continue;
    bool joins_warp = false;
    bool joins_block = false;
    for (int at = begin, end = kernel.end_of(begin); at < end; ++at) {
      joins_warp = joins_warp || kernel.marks[at].kind == mark_kind::sync_warp;
      joins_block = joins_block || kernel.marks[at].kind == mark_kind::sync_threads;
    }
    if ((joins_warp || joins_block) && may_diverge(kernel, loop, !joins_block)) return loop.step;
  }
  return -1;
}

}  // namespace coalescing::detail::races
