// Chooses the values of a meeting's unknowns to enumerate when the solver cannot decide: XOR swizzles, tables,
// products.
#pragma once

#include <coalesce/engine/ir/node_ranges.hpp>
#include <coalesce/engine/race/meeting.hpp>

namespace coalescing::detail::races {

/// The variables of a view that depend on some unknowns, which have a bit each.
constexpr variable_set variables_on(const thread_view& view, unsigned long long unknowns) {
  variable_set found = 0;
  for (int i = 0; i < view.task->variable_count; ++i)
    if (const int id = view.variables[i].id; id != no_id && (unknowns >> id & 1) != 0) found |= 1U << i;
  return found;
}

/// How much the address grows when variables move on by `period` steps; `infinity` if that is not a constant. With a
/// period of 2, `k + 1` grows by 2, `(k + 1) % 2` by 0, and so does any function of that.
constexpr integer address_growth(const job& task, variable_set moved, integer period) {
  integer growth[max_nodes] = {};
  for (int at = 0; at <= task.address; ++at) {
    const node& it = task.nodes[at];
    if ((it.variables & moved) == 0) continue;
    if (class_of(it.op) == op_class::leaf) {
      growth[at] = times(period, task.variables[it.value].values.step);
      continue;
    }
    const integer a = growth[it.a];
    const integer b = growth[it.b];
    if (a == 0 && b == 0 && growth[it.c] == 0) continue;
    const bool is_sum = it.op == operation::add || it.op == operation::subtract;
    const integer by = task.nodes[it.b].op == operation::number ? task.nodes[it.b].value : -1;
    // The operation is additive for growths that are multiples of this; 0 if for none.
    const integer unit = is_sum                            ? 1
                         : by < 0                          ? 0
                         : can_overflow(it.op)             ? 1
                         : it.op == operation::shift_right ? powers_of_two({by, by}).low
                         : it.op == operation::bit_and     ? power_of_two_above(by)
                         : class_of(it.op) == op_class::division && task.nodes[it.a].never_negative ? by
                                                                                                    : 0;
    const bool is_additive = unit != 0 && is_finite(a) && is_finite(b) && a % unit == 0;
    const computed_value result = compute(it.op, is_additive ? a : 0, is_additive && is_sum ? b : by);
    growth[at] = is_additive && result.fault == fault::none ? result.value : infinity;
  }
  return growth[task.address];
}

/// The first few values of each unknown, and how they stand for the rest.
struct samples {
  integer counts[max_ids];
  unsigned long long periodic;  // the distance between the two addresses repeats, though the guards may not
  bool is_partial;              // some unknown does not repeat: finding a race refutes, but finding none proves nothing

  /// Returns the work done.
  constexpr integer choose(const meeting& pair) {
    constexpr integer few = 16;    // so many values are all tried, even if only a guard uses them
    constexpr integer many = 256;  // and so many, if the addresses do not repeat sooner
    constexpr integer sample_size = 3;
    constexpr integer periods[] = {1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64};
    const job& a = *pair.views[0].task;
    const job& b = *pair.views[1].task;
    integer work = 20 * (a.size + b.size);
    for (int i = 0; i < pair.unknown_count; ++i) counts[i] = pair.unknowns[i].count;
    for (int side = 0; side < 2; ++side) keep_active_steps(pair, pair.views[side]);
    for (int i = 0; i < pair.unknown_count; ++i) {
      const variable_set first = variables_on(pair.views[0], 1ULL << i);
      const variable_set second = variables_on(pair.views[1], 1ULL << i);
      const auto is_in = [&](int of_a, int of_b) {
        return ((a.nodes[of_a].variables & first) | (b.nodes[of_b].variables & second)) != 0;
      };
      if (pair.unknowns[i].id == lane_id || is_in(a.existing(builtin::warp), b.existing(builtin::warp)) ||
          (counts[i] <= few && is_in(a.guard, b.guard)))
        continue;
      for (const integer period : periods) {
        if (period >= counts[i]) break;
        work += a.size + b.size;
        const integer growth = address_growth(a, first, period);
        if (!is_finite(growth) || growth != address_growth(b, second, period)) continue;
        counts[i] = period;
        periodic |= 1ULL << i;
      }
      if (counts[i] <= many) continue;
      counts[i] = sample_size;
      is_partial = true;
    }
    return work;
  }

 private:
  /// Leaves out the last values of an unknown, if intervals show that no lane passes the guard there. A request covers
  /// all lanes at once.
  constexpr void keep_active_steps(const meeting& pair, const thread_view& view) {
    const job& task = *view.task;
    node_ranges ranges{};
    ranges.code = &task;
    ranges.version = 1;
    ranges.assume(task.guard);
    counts[view.lane.id] = 1;
    for (int at = 0; at < task.size; ++at) {
      const int variable = task.variable_of(at);
      if (variable < 0) continue;
      const auto [id, plus] = view.variables[variable];
      const progression& values = task.variables[variable].values;
      if (id == no_id || values.step < 0) continue;
      const integer last = (ranges.of(at).values.high - values.first) / values.step - plus - pair.unknowns[id].first;
      counts[id] = least(counts[id], most(last, 0) + 1);
    }
  }
};

}  // namespace coalescing::detail::races
