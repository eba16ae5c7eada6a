// Chooses real requests to try within a region, whose cost is only bounded. Finding one refutes; finding none proves
// nothing.
#pragma once

#include <coalesce/engine/ir/region.hpp>
#include <coalesce/engine/witness/data_patterns.hpp>
#include <coalesce/support/compiler.hpp>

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

/// Probes run in three phases: scouts search for a point with many active lanes, then each data pattern is tried at the
/// best point, and the remaining probes are random.
inline constexpr int scouts = 8;

/// Sets the interpreter's variables for one probe; false if there is none with this number.
constexpr bool set_probe(interpreter& concrete, const job& task, const region& box, int number, int best_scout) {
  const bool in_order = number < scouts + data_patterns;
  const int place = in_order && number >= scouts ? best_scout : number;
  const auto random = [place](int salt) {
    return scramble(0x9e3779b97f4a7c15 * static_cast<unsigned>(64 * place + salt + 1));
  };
  variable_set data = task.variables_with(role::data);
  if ((place != number && data == 0) || (number > 0 && number < scouts && box.used == 0)) return false;

  integer point[max_counters] = {};
  for (bit_set rest = place == 0 ? 0 : box.used; rest != 0; rest &= rest - 1) {
    const int k = COALESCE_DETAIL_CTZ(rest);
    const integer count = least(box.count[k], integer{1} << 32);
    const bool at_end = place == 1 ? (box.unknown & bit(k)) != 0 : place == 2 || random(k) % 8 == 0;
    point[k] = at_end       ? count - 1
               : place == 1 ? 0
                            : (random(k) >> 16) % least(count, integer{2} << (random(k) >> 3) % 12);
    if (place == 1) point[k] = least(point[k], 4096);
  }
  if (!box.contains(point)) return false;
  move_to(concrete, task, box, point);

  if (in_order) {
    const bool only_guards = (data & task.nodes[task.address].variables) == 0;
    set_data(concrete, task, number >= scouts ? number - scouts : only_guards ? all_at_the_top : 0);
    return true;
  }
  for (; data != 0; data &= data - 1) {
    const int i = COALESCE_DETAIL_CTZ(data);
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
