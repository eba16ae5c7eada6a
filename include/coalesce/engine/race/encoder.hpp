// Translates the nodes of jobs into linear constraints.
#pragma once

#include <coalesce/engine/race/outline.hpp>
#include <coalesce/engine/race/products.hpp>

namespace coalescing::detail::races {

/// The cached translation of a job's nodes under one binding of its variables. Each entry is 0 until it is built.
struct translation {
  const job* task;
  short variables[max_variables];  // one more than the number of an amount
  short lane;
  short amounts[max_nodes];
  short clauses[2][max_nodes];
};

/// The step numbers of unknowns, each as one more than the number of an amount; 0 until it is made.
struct instance {
  short slots[max_ids];
};

struct encoder : product_solver {
  static constexpr short max_amounts = 256;
  static constexpr int max_depth = 40;  // nvcc allows calls 200 deep

  short amount_count;
  int depth;
  amount amounts[max_amounts];

  /// Returns the slot, which is 0 if there is no room.
  constexpr short keep(const amount& it) {
    if (amount_count == max_amounts) return 0;
    amounts[amount_count] = it;
    return ++amount_count;
  }

  /// A slot of 0 may have any value.
  constexpr amount in_slot(int slot) { return slot == 0 ? any_within(any_integer) : amounts[slot - 1]; }

  /// An unknown that has not been set may have any of these steps.
  constexpr amount step_of(instance& thread, int id, progression steps, bool is_param = false) {
    short& slot = thread.slots[id];
    if (slot != 0) return amounts[slot - 1];
    const amount number = any_within({0, steps.count > max_bound ? infinity : steps.count - 1});
    if (is_param) uniform_columns |= prefer_one |= number.columns();  // 0 is a poor divisor
    slot = keep(stepped(number, steps.first, steps.step));
    return in_slot(slot);
  }

  /// Copies the model's steps for those unknowns that an instance has.
  constexpr void read_model(const instance& thread, assignment& out) const {
    for (int id = 0; id < max_ids; ++id)
      if (thread.slots[id] != 0) out.steps[id] = amounts[thread.slots[id] - 1].value_at(model);
  }

  /// Gives a variable its step number.
  constexpr void bind(translation& view, int variable, const amount& steps) {
    const progression& values = view.task->variables[variable].values;
    view.variables[variable] = keep(stepped(steps, values.first, values.step));
    work += 4;
  }

  constexpr amount value(translation& view, int at) {
    const node& it = view.task->nodes[at];
    if (it.op == operation::number) return exactly(it.value);
    short& slot = view.amounts[at];
    if (slot == 0 && amount_count < max_amounts && depth < max_depth) {
      ++depth;
      slot = it.op == operation::lane            ? view.lane
             : class_of(it.op) == op_class::leaf ? view.variables[it.value]
                                                 : keep(compute_value(view, at, it));
      --depth;
    }
    return in_slot(slot);
  }

  /// The clause that a condition is true, or that it is false.
  constexpr int holds(translation& view, int at, bool wanted = true) {
    short& known = view.clauses[wanted][at];
    constexpr int shift = 1 - nothing;
    if (depth == max_depth) return anything;
    ++depth;
    if (known == 0) known = static_cast<short>(make_clause(view, view.task->nodes[at], wanted) + shift);
    --depth;
    return known - shift;
  }

  /// In bytes from the buffer's base.
  constexpr amount offset(translation& view) {
    const amount address = value(view, view.task->address);
    return plus(address, value(view, view.task->base_address), -1);
  }

  /// Requires that a block is within the grid, if this job knows the grid's size along the axis.
  constexpr void require_in_grid(translation& view, int axis, const amount& block) {
    if (const int size = grid_size_in(*view.task, axis); size != no_node) require(less(block, value(view, size)));
  }

 private:
  constexpr amount compute_value(translation& view, int at, const node& it) {
    if (is_arithmetic(it.op)) {
      const amount left = value(view, it.a);
      return apply(it.op, left, value(view, it.b));
    }
    if (it.op == operation::step) return value(view, it.a);
    // A function may be undefined where a guard keeps it from being called, so only its range is used.
    if (it.op == operation::call) return any_within(view.task->callees[it.value].values);
    if (it.op != operation::select && !is_condition(it.op)) return any_within(any_integer);
    // A condition counts as a choice between 1 and 0. Neither side of a choice is sure to run.
    const bool selects = it.op == operation::select;
    const bool was_sure = divisors_are_nonzero;
    divisors_are_nonzero = false;
    const int taken = holds(view, selects ? it.a : at);
    const int not_taken = holds(view, selects ? it.a : at, false);
    const amount then = selects && taken != nothing ? value(view, it.b) : exactly(1);
    const amount otherwise = selects && not_taken != nothing ? value(view, it.c) : exactly(0);
    divisors_are_nonzero = was_sure;
    return taken == nothing ? otherwise : not_taken == nothing ? then : choose(taken, then, not_taken, otherwise);
  }

  constexpr int make_clause(translation& view, const node& it, bool wanted) {
    if (it.op == operation::number) return (it.value != 0) == wanted ? anything : nothing;
    if (it.op == operation::logical_not) return holds(view, it.a, !wanted);
    if (it.op == operation::logical_and) {
      const int first = holds(view, it.a, wanted);
      return both(first, holds(view, it.b, wanted), wanted);
    }
    if (!is_condition(it.op)) return anything;
    const amount a = value(view, it.a);
    const amount b = value(view, it.b);
    return it.op == operation::less ? less(a, b, wanted) : wanted ? equal(a, b) : differ(a, b);
  }
};

}  // namespace coalescing::detail::races
