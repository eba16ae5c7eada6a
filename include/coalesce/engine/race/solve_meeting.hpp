// Asks the linear solver whether two threads of a meeting can touch one byte. This is the two-thread reduction of
// GPUVerify: the threads are unknowns like any other, so one answer covers all of them, and all run-time values.
#pragma once

#include <coalesce/engine/race/confirm.hpp>
#include <coalesce/engine/race/encoder.hpp>

namespace coalescing::detail::races {

/// An aggregate without initializers, since nvcc zeroes those far faster.
struct meeting_solver : encoder {
  const meeting* pair;
  instance unknowns;  // a caller may narrow some beforehand
  bool has_values;    // of a model, which the interpreter may have rejected
  assignment values;

  /// `yes` only once the interpreter has confirmed the race, which is then in `found`.
  constexpr answer solve(const meeting& threads, integer most_work, finding& found) {
    pair = &threads;
    translation sides[] = {translate(0), translate(1)};
    const amount first = offset_of(sides[0], 1);
    const linear_form apart = first - offset_of(sides[1], 2);
    require(not_negative(apart + (sides[0].task->rule.width - 1)));
    require(less(apart, constant_form(sides[1].task->rule.width)));
    if (is_false) return answer::no;
    factor_out_pitches(apart);
    for (origin = 1; origin <= 2; ++origin) require(holds(sides[origin - 1], sides[origin - 1].task->guard));
    origin = 0;
    require_route();
    require_two_threads(sides);
    require_data(sides);

    if (!begin_solving(most_work)) return answer::unknown;
    for (int round = 0;; ++round) {
      const answer result = satisfy(most_work);
      if (result != answer::yes || confirm_model(found)) return result;
      if (round == 5 || !refine(round, most_work)) return answer::unknown;
    }
  }

 private:
  /// Translates divisions by a single size first, so that those by a product of sizes can reuse them. Divisors are
  /// nonzero in an active thread.
  constexpr amount offset_of(translation& view, int thread) {
    const job& task = *view.task;
    bool always_runs[max_nodes] = {};
    always_runs[task.address] = divisors_are_nonzero = true;
    origin = thread;
    for (int at = task.address; at >= 0 && task.nodes[task.address].may_fault; --at) {
      const node& it = task.nodes[at];
      if (!always_runs[at] || !is_arithmetic(it.op)) continue;
      always_runs[it.a] = always_runs[it.b] = true;
      if (it.op == operation::remainder && task.variable_of(it.b) >= 0) value(view, at);
    }
    const amount bytes = offset(view);
    divisors_are_nonzero = false;
    return bytes;
  }

  constexpr bool confirm_model(finding& found) {
    for (int i = 0; i < pair->unknown_count; ++i) values.steps[i] = pair->unknowns[i].first;
    read_model(unknowns, values);
    work += work_of_a_run;
    has_values = true;
    return confirm(*pair, values, found);
  }

  constexpr amount step(step_number number) {
    if (number.id == no_id) return exactly(number.plus);
    const meeting::unknown& it = pair->unknowns[number.id];
    return stepped(step_of(unknowns, number.id, {it.first, 1, it.count}, it.is_param), number.plus);
  }

  constexpr translation translate(int number) {
    const thread_view& view = pair->views[number];
    translation out{};
    out.task = view.task;
    for (int i = 0; i < view.task->variable_count; ++i) bind(out, i, step(view.variables[i]));
    out.lane = keep(step(view.lane));
    return out;
  }

  /// The clause that two step numbers differ.
  constexpr int steps_differ(step_number a, step_number b) {
    const amount first = step(a);
    return differ(first, step(b));
  }

  /// The number of a thread's group of neighbouring `lanes` in its block: with 1, its own index.
  constexpr amount group_of(translation& view, integer lanes) {
    const amount warp = value(view, view.task->existing(builtin::warp));
    const int warp_size = view.task->warp_size;
    return lanes >= warp_size ? warp : round_down(plus(in_slot(view.lane), warp, warp_size), lanes);
  }

  constexpr void require_route() {
    for (int i = 0; i < pair->jump_count; ++i) {
      const amount from = step(pair->jumps[i].from);
      require(at_most(from, step(pair->jumps[i].to)));
    }
    for (int i = 0; i < pair->condition_count; ++i) {
      translation loop = translate(2 + i);
      require(holds(loop, loop.task->stated_guard, pair->conditions[i].runs));
    }
  }

  constexpr void require_two_threads(translation* sides) {
    int blocks_differ = nothing;
    for (int axis = 0; axis < 3; ++axis) {
      const step_number blocks[] = {pair->views[0].block[axis], pair->views[1].block[axis]};
      if (blocks[0].id != blocks[1].id) blocks_differ = either(blocks_differ, steps_differ(blocks[0], blocks[1]));
      translation& sized = sides[grid_size_in(*sides[0].task, axis) == no_node];
      for (const step_number block : blocks) require_in_grid(sized, axis, step(block));
    }
    if (pair->scope == scope::blocks) return require(blocks_differ);
    if (pair->one_thread_can_race()) return;
    const amount first = group_of(sides[0], pair->ordered_lanes());
    const amount second = group_of(sides[1], pair->ordered_lanes());
    require(either(blocks_differ, pair->is_symmetric() ? less(first, second) : differ(first, second)));
  }

  /// Lanes that share data have one value of it within a turn, and others have different values if it is distinct.
  constexpr void require_data(translation* sides) {
    const mark& code = *pair->sides[0];
    const step_number* first = pair->views[0].variables;
    const step_number* second = pair->views[1].variables;
    for (int i = 0; i < code.variable_count; ++i) {
      const int twin = pair->twin_of(i, code.data);
      if (twin < 0) continue;
      const int lanes = code.uses[i].lanes;
      const amount groups[] = {group_of(sides[0], lanes), group_of(sides[1], lanes)};
      const bool may_share = pair->scope > scope::blocks || (pair->scope == scope::grid && lanes != 1);
      if (pair->is_distinct(code.uses[i]))
        require(either(may_share ? equal(groups[0], groups[1]) : nothing, steps_differ(first[i], second[twin])));
      if (!pair->shares_data || (lanes == 1 && !pair->one_thread_can_race())) continue;
      int excuse = differ(groups[0], groups[1]);
      for (int loop = 0; loop < code.variable_count; ++loop)
        if (const int other = pair->twin_of(loop, code.loops); other >= 0)
          excuse = either(excuse, steps_differ(first[loop], second[other]));
      require(either(equal(step(first[i]), step(second[twin])), excuse));
    }
  }
};

}  // namespace coalescing::detail::races
