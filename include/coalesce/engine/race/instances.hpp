// Encodes several threads of one block in one formula, with their variables keyed by id. Also uses that to check that
// all threads reach each barrier.
#pragma once

#include <coalesce/engine/race/encoder.hpp>
#include <coalesce/engine/race/outline.hpp>
#include <coalesce/engine/race/products.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

inline constexpr int max_ids = 64;

/// A step number for each variable.
struct assignment {
  integer steps[max_ids];
};

/// One thread's variables, each as one more than the number of an amount; 0 until it is made.
struct instance {
  short slots[max_ids];
};

constexpr bool is_block_wide(variable_kind kind) {
  return kind == variable_kind::param || kind == variable_kind::block;
}
constexpr bool is_fixed(variable_kind kind) {
  return kind == variable_kind::constant || kind == variable_kind::soa_length;
}

constexpr bool has_too_many_ids(const outline& kernel) {
  for (int at = 0; at < kernel.size; ++at)
    for (int i = 0; kernel.marks[at].code.exists && i < kernel.marks[at].code.task->variable_count; ++i)
      if (kernel.marks[at].code.uses[i].id >= max_ids) return true;
  return false;
}

struct block_encoder : encoder {
  instance uniform;  // what the whole block shares

  constexpr void set(instance& thread, int id, const amount& step) {
    if (amount_count == max_amounts) return;
    amounts[amount_count++] = step;
    thread.slots[id] = static_cast<short>(amount_count);
  }

  /// A variable that has not been set may have any of `count` steps.
  constexpr amount step_of(instance& thread, int id, integer count, bool is_param = false) {
    if (thread.slots[id] != 0) return amounts[thread.slots[id] - 1];
    const amount step = any_step(count, is_param);
    set(thread, id, step);
    return step;
  }

  constexpr translation translate_uniform(const named_job& code) {
    translation view{code.task, {}, {}, {}};
    for (int i = 0; i < code.task->variable_count; ++i, work += 4) {
      const symbol_use& use = code.uses[i];
      if (is_fixed(use.kind)) bind(view, i, exactly(code.fixed_step(i)));
      if (is_block_wide(use.kind))
        bind(view, i, step_of(uniform, use.id, code.task->variables[i].values.count, use.kind == variable_kind::param));
    }
    return view;
  }

  constexpr translation translate(const named_job& code, instance& thread) {
    translation view = translate_uniform(code);
    for (int i = 0; i < code.task->variable_count; ++i)
      if (view.variables[i] == 0) bind(view, i, step_of(thread, code.uses[i].id, code.task->variables[i].values.count));
    bind(view, lane_variable, step_of(thread, lane_id, COALESCE_DETAIL_POPCOUNT(code.task->rule.lanes)));
    return view;
  }

  /// Requires the facts that a job states about the sizes, and that the block is within its grid.
  constexpr void require_launch(const outline& kernel, const named_job& code) {
    const job& task = *code.task;
    if (task.is_number(task.given, 1) && task.grid_is != grid_kind::any) return;
    const int amounts_before = amount_count;
    const instance before = uniform;
    translation view = translate_uniform(code);
    require(holds(view, task.given, true));
    for (int axis = 0; axis < 3; ++axis) {
      const int size = task.existing(along(builtin::grid_dim_x, axis));
      if (size == no_node) continue;
      const linear_form block = step_of(uniform, block_ids + axis, kernel.most_blocks(task, axis)).form;
      require(less(block, value(view, size).form));
    }
    for (int id = 0; id < max_ids; ++id)
      if (uniform.slots[id] != before.slots[id]) return;
    amount_count = amounts_before;
  }

  /// Products are only approximated, so refine until a model has them right, up to three models.
  constexpr answer solve() {
    int models = 0;
    probing progress{};
    return solve_with_products(*this, work_of_a_question, progress,
                               [&] { return ++models == 3 || has_exact_products(*this); });
  }

  /// Copies the model's steps for those variables that an instance has.
  constexpr void read_model(const instance& thread, assignment& out) const {
    for (int id = 0; id < max_ids; ++id)
      if (thread.slots[id] != 0) out.steps[id] = amounts[thread.slots[id] - 1].form.value_at(model);
  }
};

/// Whether one thread may be out of a loop or a guard while another, of its block or of its warp, is in it.
constexpr bool may_diverge(const outline& kernel, int begin, bool within_a_warp) {
  const named_job& loop = kernel.marks[begin].code;
  const job& task = *loop.task;
  const integer threads = least(task.block.x * task.block.y * task.block.z, within_a_warp ? task.warp_size : infinity);
  variable_set per_thread = within_a_warp ? 0 : loop.variables_of(variable_kind::thread);
  for (int i = 0; i < task.variable_count; ++i)
    if (loop.uses[i].kind == variable_kind::data && least(loop.uses[i].lanes, task.warp_size) < threads)
      per_thread |= 1U << i;
  if (has_too_many_ids(kernel) || kernel.is_cut_short()) return true;
  if (!task.nodes[task.stated_guard].varies && (task.nodes[task.stated_guard].variables & per_thread) == 0)
    return false;

  block_encoder in{};
  for (int at = 0; at < kernel.size; ++at)
    if (kernel.marks[at].code.exists) in.require_launch(kernel, kernel.marks[at].code);
  instance inside{};
  instance outside{};
  translation first = in.translate(loop, inside);
  for (int i = 0; i < task.variable_count; ++i)
    if ((per_thread >> i & 1) == 0) outside.slots[loop.uses[i].id] = inside.slots[loop.uses[i].id];
  translation second = in.translate(loop, outside);
  in.require(in.holds(first, task.in_block, true));
  in.require(in.holds(second, task.in_block, true));
  in.require(in.holds(first, task.stated_guard, true));
  in.require(in.holds(second, task.stated_guard, false));
  return in.solve() != answer::no;
}

/// The item of the first loop or guard that holds a barrier which some threads may miss; else -1.
constexpr int first_divergent_item(const outline& kernel) {
  for (int begin = 0; begin < kernel.size; ++begin) {
    if (kernel.marks[begin].kind != mark_kind::loop_begin || !kernel.marks[begin].code.exists) continue;
    bool joins_warp = false;
    bool joins_block = false;
    for (int at = begin, end = kernel.end_of(begin); at < end; ++at) {
      joins_warp = joins_warp || kernel.marks[at].kind == mark_kind::sync_warp;
      joins_block = joins_block || kernel.marks[at].kind == mark_kind::sync_threads;
    }
    if ((joins_warp || joins_block) && may_diverge(kernel, begin, !joins_block)) return kernel.marks[begin].step;
  }
  return -1;
}

}  // namespace coalescing::detail::races
