// Chooses the values of a meeting's unknowns to enumerate when the solver cannot decide: XOR swizzles, tables,
// products.
#pragma once

#include <coalesce/engine/race/solve_meeting.hpp>

namespace coalescing::detail::races {

/// The variables of a view that depend on an unknown.
constexpr variable_set variables_on(const thread_view& view, int unknown) {
  variable_set found = 0;
  for (int i = 0; i < view.task->variable_count; ++i) found |= view.variables[i].unknown == unknown ? 1U << i : 0;
  return found;
}

/// How much the address grows when variables move on by `period` steps; `infinity` if that is not a constant. With a
/// period of 2, `k + 1` grows by 2, `(k + 1) % 2` by 0, and so does any function of that.
constexpr integer address_growth(const job& task, variable_set moved, integer period) {
  integer growth[max_nodes] = {};
  for (int at = 0; at <= task.address; ++at) {
    const node& it = task.nodes[at];
    if ((it.variables & moved) == 0) continue;
    if (it.op == operation::variable || it.op == operation::data) {
      growth[at] = times(period, task.variables[it.value].values.step);
      continue;
    }
    const integer a = growth[it.a];
    const integer b = growth[it.b];
    const integer by = task.nodes[it.b].op == operation::number ? task.nodes[it.b].value : -1;
    const bool shifts = by >= 0 && by <= longest_shift;
    const bool divides = by > 0 && a % by == 0 && task.nodes[it.a].never_negative;
    growth[at] = a == 0 && b == 0 && growth[it.c] == 0                               ? 0
                 : !is_finite(a) || !is_finite(b)                                    ? infinity
                 : it.op == operation::add                                           ? sum(a, b)
                 : it.op == operation::subtract                                      ? sum(a, -b)
                 : it.op == operation::multiply && by >= 0                           ? times(a, by)
                 : it.op == operation::shift_left && shifts                          ? times(a, integer{1} << by)
                 : it.op == operation::shift_right && shifts && a % (1LL << by) == 0 ? a >> by
                 : it.op == operation::divide && divides                             ? a / by
                 : it.op == operation::remainder && divides                          ? 0
                 : it.op == operation::bit_and && by >= 0 && a % power_of_two_above(by) == 0 ? 0
                                                                                             : infinity;
  }
  return growth[task.address];
}

/// How the first few values of an unknown stand for all of them.
enum class coverage : unsigned char {
  all,       // there are no more, or with more no lane is active
  periodic,  // the distance between the two addresses repeats, though the guards may not
  sample,    // it does not repeat: finding a race refutes, but finding none proves nothing
};

struct samples {
  integer counts[max_unknowns];
  coverage covers[max_unknowns];
  bool is_complete;
};

/// The turns after which intervals show that no lane of an instruction is active; `infinity` if they do not.
constexpr integer last_active_step(const meeting& pair, int unknown, integer limit, integer& work) {
  domains later = whole_domains(pair);
  const int side = pair.unknowns[unknown].side == 1 ? 1 : 0;
  const auto is_over_by = [&](integer count) {
    later.of[unknown] = {count, 1, pair.unknowns[unknown].count - count};
    meeting_solver solver{{}, &pair, &later};
    const bool is_over = solver.is_never_active(side);
    work += solver.work;
    return is_over;
  };
  if (!is_over_by(limit)) return infinity;
  while (limit > 1 && is_over_by(limit / 2)) limit /= 2;
  return limit;
}

constexpr samples choose_samples(const meeting& pair, integer& work) {
  constexpr integer few = 16;    // so many values are all tried, even if only a guard uses them
  constexpr integer many = 256;  // and so many, if the addresses do not repeat sooner
  constexpr integer sample_size = 3;
  constexpr integer periods[] = {1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64};
  samples chosen{{}, {}, true};
  for (int i = 0; i < pair.unknown_count; ++i) {
    const variable_set first = variables_on(pair.views[0], i);
    const variable_set second = variables_on(pair.views[1], i);
    const job& a = *pair.views[0].task;
    const job& b = *pair.views[1].task;
    const bool is_warp = ((a.nodes[a.existing(builtin::warp)].variables & first) |
                          (b.nodes[b.existing(builtin::warp)].variables & second)) != 0;
    const bool in_guard = ((a.nodes[a.guard].variables & first) | (b.nodes[b.guard].variables & second)) != 0;
    integer count = pair.unknowns[i].count;
    if (count > many && in_guard) count = least(count, last_active_step(pair, i, many, work));
    chosen.counts[i] = count;
    if (is_warp || (count <= few && in_guard)) continue;
    for (const integer period : periods) {
      work += a.size + b.size;
      if (period >= count) break;
      const integer growth = address_growth(a, first, period);
      if (!is_finite(growth) || growth != address_growth(b, second, period)) continue;
      chosen.counts[i] = period;
      chosen.covers[i] = coverage::periodic;
      break;
    }
    if (chosen.counts[i] <= many) continue;
    chosen.counts[i] = sample_size;
    chosen.covers[i] = coverage::sample;
    chosen.is_complete = false;
  }
  return chosen;
}

}  // namespace coalescing::detail::races
