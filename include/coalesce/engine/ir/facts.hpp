// Narrows the range of each size to the values that the job's facts allow. `given(n % 32 == 0 && n <= 4096)` then
// proves as much as the same facts on the `param` would. The facts also stay in the guard, so no information is lost.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/ir/node_ranges.hpp>

namespace coalescing::detail {

/// Keeps the values that are `residue` past a multiple of `modulus`, if there are any.
constexpr void keep_residue(progression& values, integer modulus, integer residue) {
  constexpr integer longest_search = 1 << 16;
  const integer period = modulus / gcd(modulus, values.step);
  for (integer skipped = 0; skipped < least(least(period, values.count), longest_search); ++skipped) {
    const integer first = values.first + skipped * values.step;
    if (floor_remainder(first, modulus) != residue) continue;
    const integer count = ceil_divide(values.count - skipped, period);
    values = {first, count == 1 ? 1 : values.step * period, count};
    return;
  }
}

/// Applies each fact of the form `n % 4 == 0` or `(n & 3) == 0`.
constexpr void narrow_by_remainders(job& task, int facts) {
  const node& it = task.nodes[facts];
  if (it.op == operation::logical_and) {
    narrow_by_remainders(task, it.a);
    return narrow_by_remainders(task, it.b);
  }
  const bool is_reversed = task.nodes[it.a].op == operation::number;
  const node& rest = task.nodes[is_reversed ? it.b : it.a];
  const node& residue = task.nodes[is_reversed ? it.a : it.b];
  const node& by = task.nodes[rest.b];
  const integer modulus = rest.op == operation::remainder                                  ? by.value
                          : rest.op == operation::bit_and && is_power_of_two(by.value + 1) ? by.value + 1
                                                                                           : 0;
  if (it.op == operation::equal && modulus > 0 && by.op == operation::number && residue.op == operation::number &&
      task.nodes[rest.a].op == operation::variable)
    keep_residue(task.variables[task.nodes[rest.a].value].values, modulus, floor_remainder(residue.value, modulus));
}

constexpr void narrow_sizes(job& task) {
  if (task.nodes[task.given].op == operation::number || task.passes_a_limit()) return;
  narrow_by_remainders(task, task.given);
  node_ranges ranges{&task, 1, 0, {}, {}};
  ranges.assume(task.given);
  for (int at = 0; at < task.size; ++at) {
    if (task.nodes[at].op != operation::variable || (task.nodes[at].variables & task.nodes[task.given].variables) == 0)
      continue;
    progression& values = task.variables[task.nodes[at].value].values;
    const interval allowed = ranges.of(at).values;
    const integer first = ceil_divide(allowed.low - values.first, values.step);
    const integer last = floor_divide(allowed.high - values.first, values.step);
    if (first <= last) values = {values.first + first * values.step, values.step, last - first + 1};
  }
}

}  // namespace coalescing::detail
