// Translates the nodes of jobs into linear constraints.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/race/linearize.hpp>

namespace coalescing::detail::races {

/// Stands for the lane where a variable's number is expected.
inline constexpr int lane_variable = max_variables;

/// The cached translation of a job's nodes under one binding of its variables. Each entry is 0 until it is built.
struct translation {
  const job* task;
  short variables[max_variables + 1];  // one more than the number of an amount
  short amounts[max_nodes];
  short clauses[2][max_nodes];
};

struct encoder : linearizer {
  static constexpr int max_amounts = 256;
  static constexpr int max_depth = 40;  // nvcc allows calls 200 deep

  int amount_count, depth;
  amount amounts[max_amounts];

  /// A step number from 0 to `count - 1`.
  constexpr amount any_step(integer count, bool is_param = false) {
    const amount steps = any_within({0, count > max_bound ? infinity : count - 1});
    if (is_param) uniform_columns |= steps.form.columns();
    if (is_param) loose_columns |= steps.form.columns();
    if (is_param) prefer_one |= steps.form.columns();  // 0 is a poor divisor
    return steps;
  }

  constexpr amount stepped(const amount& steps, integer first, integer step) {
    if (first == 0 && step == 1) return steps;
    const amount value{affine(steps.form, step, first), sum(scaled(steps.range, step), {first, first})};
    return value.form.lost ? any_within(value.range) : value;
  }

  /// Gives a variable its step number. One that is not bound may have any value.
  constexpr void bind(translation& view, int variable, const amount& steps) {
    if (amount_count == max_amounts) return;
    const progression values = variable == lane_variable ? progression{0, 1, 0} : view.task->variables[variable].values;
    amounts[amount_count++] = stepped(steps, values.first, values.step);
    view.variables[variable] = static_cast<short>(amount_count);
  }

  constexpr amount value(translation& view, int at) {
    const node& it = view.task->nodes[at];
    if (it.op == operation::number) return exactly(it.value);
    if (it.op == operation::lane || it.op == operation::variable || it.op == operation::data)
      view.amounts[at] = view.variables[it.op == operation::lane ? lane_variable : it.value];
    if (view.amounts[at] != 0) return amounts[view.amounts[at] - 1];
    if (amount_count == max_amounts || depth == max_depth) return any_within(any_integer);
    const int slot = amount_count++;
    ++depth;
    amounts[slot] = compute_value(view, at, it);
    --depth;
    view.amounts[at] = static_cast<short>(slot + 1);
    return amounts[slot];
  }

  /// The clause that a condition is true, or that it is false.
  constexpr int holds(translation& view, int at, bool wanted) {
    short& known = view.clauses[wanted ? 1 : 0][at];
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

  /// The number of a thread's group of neighbouring `lanes` in its block: with 1, its own index.
  constexpr amount group_of(translation& view, integer lanes) {
    const amount warp = value(view, view.task->existing(builtin::warp));
    if (lanes >= view.task->warp_size) return warp;
    const amount lane =
        view.variables[lane_variable] == 0 ? any_within(any_integer) : amounts[view.variables[lane_variable] - 1];
    return round_down(plus(lane, warp, view.task->warp_size), lanes);
  }

 private:
  constexpr amount compute_value(translation& view, int at, const node& it) {
    switch (it.op) {
      case COALESCE_DETAIL_ARITHMETIC: {
        const amount left = value(view, it.a);
        return apply(it.op, left, value(view, it.b));
      }
      case operation::step: return value(view, it.a);
      case operation::call: return call(view, it);
      case COALESCE_DETAIL_CONDITION:
      case operation::select: break;
      case COALESCE_DETAIL_LEAF:  // that is not bound
      case operation::argument:
      case COALESCE_DETAIL_SHORTHAND: return any_within(any_integer);
    }
    const bool was_sure = divisors_are_nonzero;
    divisors_are_nonzero = false;
    const amount result = conditional(view, at, it);
    divisors_are_nonzero = was_sure;
    return result;
  }

  constexpr amount conditional(translation& view, int at, const node& it) {
    const bool selects = it.op == operation::select;
    const int taken = holds(view, selects ? it.a : at, true);
    const int not_taken = holds(view, selects ? it.a : at, false);
    if (taken == nothing) return selects ? value(view, it.c) : exactly(0);
    const amount then = selects ? value(view, it.b) : exactly(1);
    if (not_taken == nothing) return then;
    return choose(taken, then, not_taken, selects ? value(view, it.c) : exactly(0));
  }

  /// A function may be undefined where a guard keeps it from being called, so only its range is used. A table is safe
  /// to read.
  constexpr amount call(translation& view, const node& it) {
    const callee& function = view.task->callees[it.value];
    const amount index = function.size > 0 ? value(view, view.task->nodes[it.a].a) : exactly(-1);
    if (!index.is_constant() || !contains({0, function.size - 1}, index.range.low)) return any_within(function.values);
    integer entry[1] = {};
    const lane_source argument{entry, 0, index.range.low};
    return function.call(function.context, &argument, 1, entry) < infinity ? exactly(entry[0])
                                                                           : any_within(function.values);
  }

  constexpr int make_clause(translation& view, const node& it, bool wanted) {
    if (it.op == operation::number) return (it.value != 0) == wanted ? anything : nothing;
    if (it.op == operation::logical_not) return holds(view, it.a, !wanted);
    if (it.op == operation::logical_and) {
      const int first = holds(view, it.a, wanted);
      const int second = holds(view, it.b, wanted);
      return wanted ? both(first, second) : either(first, second);
    }
    if (it.op != operation::less && it.op != operation::equal) return anything;
    const linear_form a = value(view, it.a).form;
    const linear_form b = value(view, it.b).form;
    if (it.op == operation::less) return wanted ? less(a, b) : at_most(b, a);
    return wanted ? equal(a, b) : differ(a, b);
  }
};

}  // namespace coalescing::detail::races
