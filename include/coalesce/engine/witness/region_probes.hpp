// Chooses real requests to try within a region: the whole launch, or a part whose cost is only bounded. Finding one
// refutes; finding none proves nothing.
#pragma once

#include <coalesce/engine/ir/region.hpp>
#include <coalesce/engine/witness/data_patterns.hpp>

namespace coalescing::detail {

inline constexpr int probes_per_region = 64;

/// SplitMix64's finalizer: the same probes on every compiler.
constexpr integer scramble(unsigned long long seed) {
  seed = (seed ^ seed >> 30) * 0xbf58476d1ce4e5b9;
  seed = (seed ^ seed >> 27) * 0x94d049bb133111eb;
  return static_cast<integer>((seed ^ seed >> 31) >> 3);
}

constexpr void move_to(interpreter& concrete, const job& task, const region& box,
                       const integer (&point)[max_counters]) {
  for (int i = 0; i < box.variable_count; ++i)
    if (task.variables[i].role != role::data) concrete.set(i, box.variables[i].at(point));
}

/// Sets the interpreter's variables for one probe; false if it falls outside the region. Probe 0 is at the origin,
/// probe 1 has large sizes, and probe 2 is the last corner. The others are random.
constexpr bool set_probe(interpreter& concrete, const job& task, const region& box, integer number, integer seed) {
  const auto random = [seed](int salt) {
    return scramble(0x9e3779b97f4a7c15 * static_cast<unsigned>(64 * seed + salt + 1));
  };
  integer point[max_counters] = {};
  for (const int k : each_bit{number == 0 ? 0 : number == 1 ? box.used & box.unknown : box.used}) {
    // Low seeds give small values, which make plainer errors. A guard passes more often if counters stay below sizes.
    const integer most_bits = least(1 + seed / 8, has_bit(box.unknown, k) ? 10 : 4);
    const integer drawn = random(k);
    const integer count = least(box.count[k], number == 1 ? 4097 : integer{1} << 32);
    point[k] = number <= 2 ? count - 1 : (drawn >> 16) % least(count, integer{2} << (drawn >> 4) % most_bits);
  }
  if (!box.contains(point)) return false;
  move_to(concrete, task, box, point);

  set_data(concrete, task, static_cast<int>(number % data_patterns));
  for (const int i : each_bit{number < data_patterns ? 0 : task.variables_with(role::data)}) {
    const progression& values = task.variables[i].values;
    lane_values chosen =
        data_pattern(task.variables[i], static_cast<int>(random(32 + i) % data_patterns), task.warp_size);
    // Try the program's own constants, so that a guard such as `key == 7` can pass.
    const node& any = task.nodes[(random(32 + i) >> 8) % task.size];
    const integer steps = any.op == operation::number ? (any.value - values.first) / values.step : -1;
    if (chosen.cycle <= 0 && 0 <= steps && steps < values.count)
      chosen = {values.first + steps * values.step, -steps * values.step, chosen.cycle, chosen.group};
    concrete.set(i, chosen);
  }
  return true;
}

}  // namespace coalescing::detail
