// Chooses real requests at random. Finding one refutes; finding none proves nothing.
#pragma once

#include <coalesce/engine/witness/data_patterns.hpp>

namespace coalescing::detail {

/// SplitMix64's finalizer: the same probes on every compiler.
constexpr integer scramble(unsigned long long seed) {
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
  seed = (seed ^ seed >> 27) * 0x94d049bb133111eb;
  return static_cast<integer>((seed ^ seed >> 31) >> 3);
}

/// Sets the interpreter's variables for one probe. Probe 0 has the first values, probe 1 large sizes, and probe 2 the
/// last values. Of the others, which are random, early ones have small values, since those make plainer errors.
constexpr void set_random_probe(interpreter& concrete, const job& task, int number) {
  for (int i = 0; i < task.variable_count; ++i) {
    const variable& it = task.variables[i];
    const progression& values = it.values;
    const integer random = scramble(0x9e3779b97f4a7c15 * static_cast<unsigned>(64 * number + i + 1));
    const bool is_size = it.role == role::unknown;
    // A guard passes more often if counters stay below sizes.
    const integer limit =
        integer{2} << (random >> 4) % least(1 + number / 8, (it.role == role::counted ? 4 : 10) + number / 256);
    const integer turn = number > 2    ? (random >> 16) % least(values.count, limit)
                         : number == 2 ? least(values.count - 1, int_max)
                                       : least(values.count - 1, number == 1 && is_size ? 4096 : 0);
    concrete.set(i, sum(values.first, times(turn, values.step)));
    if (it.role != role::data) continue;
    // Most probes keep data within a window, as a guard may compare it with sizes or with other data.
    variable window = it;
    const integer skipped = least(turn, values.count - 2);
    if (number % 4 != 0)
      window.values = {values.first + skipped * values.step, values.step, least(values.count - skipped, 1 + 4 * limit)};
    lane_values chosen = data_pattern(window, static_cast<int>(random % data_patterns), task.warp_size);
    // Try the program's own constants, so that a guard such as `key == 7` can pass.
    const node& any = task.nodes[(random >> 8) % task.size];
    const integer steps = any.op == operation::number ? (any.value - values.first) / values.step : -1;
    if (chosen.cycle <= 0 && 0 <= steps && steps < values.count)
      chosen = {values.first + steps * values.step, -steps * values.step, chosen.cycle, chosen.group};
    concrete.set(i, chosen);
  }
  if (number < data_patterns) set_data(concrete, task, number);
}

}  // namespace coalescing::detail
