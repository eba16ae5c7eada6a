// Asks the linear solver whether two threads of a meeting can touch one byte. This is the two-thread reduction of
// GPUVerify: the threads are unknowns like any other, so one answer covers all of them, and all run-time values.
#pragma once

#include <coalesce/engine/race/confirm.hpp>
#include <coalesce/engine/race/encoder.hpp>
#include <coalesce/engine/race/products.hpp>

namespace coalescing::detail::races {

/// The values that each unknown may take in one question.
struct domains {
  progression of[max_unknowns];
};

constexpr domains whole_domains(const meeting& pair) {
  domains all{};
  for (int i = 0; i < pair.unknown_count; ++i) all.of[i] = {0, 1, pair.unknowns[i].count};
  return all;
}

/// An aggregate, since nvcc zeroes those far faster: write `meeting_solver{{}, &pair, &allowed}`.
struct meeting_solver : encoder {
  const meeting* pair;
  const domains* allowed;
  probing progress{};
  bool has_values = false;  // which the interpreter may have rejected
  integer values[max_unknowns] = {};
  short slots[max_unknowns] = {};  // one more than the number of each unknown's amount

  /// `yes` only once the interpreter has confirmed the race, which is then in `found`.
  constexpr answer solve(integer most_work, finding& found) {
    translation sides[] = {translate(0), translate(1)};
    const linear_form first = offset_of(sides[0], 1);
    const linear_form apart = difference(first, offset_of(sides[1], 2));
    require(not_negative(affine(apart, 1, sides[0].task->rule.width - 1)));
    require(not_negative(affine(apart, -1, sides[1].task->rule.width - 1)));
    if (is_false) return answer::no;
    factor_out_pitches(*this, apart);
    for (origin = 1; origin <= 2; ++origin) require(holds(sides[origin - 1], sides[origin - 1].task->guard, true));
    origin = 0;
    require_route();
    require_two_threads(sides);
    require_data(sides);

    return solve_with_products(*this, most_work, progress, [&] { return confirm_model(found); });
  }

  /// Whether intervals alone show that no lane of one side is active.
  constexpr bool is_never_active(int side) {
    translation view = translate(side);
    return holds(view, view.task->guard, true) == nothing;
  }

 private:
  /// Translates divisions by a single size first, so that those by a product of sizes can reuse them. Divisors are
  /// nonzero in an active thread.
  constexpr linear_form offset_of(translation& view, int thread) {
    const job& task = *view.task;
    bool always_runs[max_nodes] = {};
    always_runs[task.address] = true;
    origin = thread;
    divisors_are_nonzero = true;
    for (int at = task.address; at >= 0 && task.nodes[task.address].may_fault; --at) {
      const node& it = task.nodes[at];
      if (!always_runs[at] || class_of(it.op) == op_class::leaf || class_of(it.op) >= op_class::condition) continue;
      always_runs[it.a] = always_runs[it.b] = true;
      if (it.op == operation::remainder && task.variable_of(it.b) >= 0) value(view, at);
    }
    const linear_form form = offset(view).form;
    divisors_are_nonzero = false;
    return form;
  }

  constexpr bool confirm_model(finding& found) {
    constexpr integer confirm_work = 1000;
    for (int i = 0; i < pair->unknown_count; ++i)
      values[i] = slots[i] != 0 ? amounts[slots[i] - 1].form.value_at(model) : allowed->of[i].first;
    work += confirm_work;
    has_values = true;
    return confirm(*pair, values, found);
  }

  constexpr amount unknown(int index) {
    if (index == no_unknown) return exactly(0);
    if (slots[index] != 0) return amounts[slots[index] - 1];
    const progression& range = allowed->of[index];
    const amount value = stepped(any_step(range.count, pair->unknowns[index].is_param), range.first, range.step);
    if (amount_count == max_amounts) return value;
    amounts[amount_count++] = value;
    slots[index] = static_cast<short>(amount_count);
    return value;
  }

  constexpr amount step(step_number number) { return stepped(unknown(number.unknown), number.plus, 1); }

  constexpr translation translate(int view) {
    translation out{pair->views[view].task, {}, {}, {}};
    for (int i = 0; i < out.task->variable_count; ++i) bind(out, i, step(pair->views[view].variables[i]));
    bind(out, lane_variable, unknown(pair->lanes[view == 1 ? 1 : 0]));
    work += 4 * out.task->variable_count;
    return out;
  }

  constexpr void require_route() {
    for (int i = 0; i < pair->way.jump_count; ++i) {
      const linear_form from = step(pair->from_zero(pair->way.jumps[i].from)).form;
      require(at_most(from, step(pair->from_zero(pair->way.jumps[i].to)).form));
    }
    for (int i = 0; i < pair->way.condition_count; ++i) {
      translation loop = translate(2 + i);
      require(holds(loop, loop.task->stated_guard, pair->way.conditions[i].runs));
    }
  }

  constexpr void require_two_threads(translation (&sides)[2]) {
    int blocks_differ = nothing;
    for (int axis = 0; axis < 3; ++axis) {
      const linear_form blocks[] = {unknown(pair->blocks[0][axis]).form, unknown(pair->blocks[1][axis]).form};
      blocks_differ = either(blocks_differ, differ(blocks[0], blocks[1]));
      for (int side = 0; side < 2; ++side) {
        const int size = sides[side].task->existing(along(builtin::grid_dim_x, axis));
        if (size == no_node) continue;
        for (const linear_form& block : blocks) require(less(block, value(sides[side], size).form));
        break;
      }
    }
    if (pair->way.key.scope == scope::blocks) return require(blocks_differ);
    if (pair->one_thread_can_race()) return;
    const integer lanes = pair->way.key.scope == scope::warps ? max_lanes : 1;
    const linear_form first = group_of(sides[0], lanes).form;
    const linear_form second = group_of(sides[1], lanes).form;
    require(either(blocks_differ, pair->is_symmetric() ? less(first, second) : differ(first, second)));
  }

  /// Lanes that share data have one value of it within a turn, and others have different values if it is distinct.
  constexpr void require_data(translation (&sides)[2]) {
    pair->for_each_twin(variable_kind::data, [&](int first, int second, const symbol_use& use) {
      const linear_form data[] = {unknown(first).form, unknown(second).form};
      const linear_form groups[] = {group_of(sides[0], use.lanes).form, group_of(sides[1], use.lanes).form};
      if (pair->is_across_blocks() ? use.is_distinct_in_grid : use.is_distinct) {
        const int together = pair->way.key.scope == scope::blocks ? nothing : equal(groups[0], groups[1]);
        require(either(pair->way.key.scope == scope::grid && use.lanes == 1 ? nothing : together,
                       differ(data[0], data[1])));
      }
      if (!pair->shares_data || (use.lanes == 1 && !pair->one_thread_can_race())) return;
      int excuse = differ(groups[0], groups[1]);
      pair->for_each_twin(variable_kind::loop, [&](int turn, int other_turn, const symbol_use& /*loop*/) {
        const linear_form mine = unknown(turn).form;
        excuse = either(excuse, differ(mine, unknown(other_turn).form));
      });
      require(either(equal(data[0], data[1]), excuse));
    });
  }
};

}  // namespace coalescing::detail::races
