// Looks for real requests as bad as a bound allows. Finding one refutes; finding none proves nothing.
#pragma once

#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/symbolic/region.hpp>

namespace coalescing::detail {

inline constexpr int data_patterns = 24;
// The patterns are ramps; then three in which all lanes have the last, the first or the second value; then two levels.
inline constexpr int all_at_the_top = 9;
inline constexpr int all_at_the_bottom = 10;
inline constexpr int first_with_two_levels = 12;
inline constexpr int probes_per_region = 64;

/// Spread lanes make many sectors, strides of a power of two meet in a bank, and two levels switch a guard by lane.
constexpr lane_values data_pattern(const variable& data, int pattern, int warp_size) {
  const progression& values = data.values;
  const int groups = warp_size / data.group;
  const integer top = least(values.count - 1, integer{1} << 32);
  if (pattern < all_at_the_top) {
    const integer stride = pattern == 0 ? most(1, top / (groups - 1)) : integer{1} << (pattern + 4) % 8;
    return {values.first, values.step * least(stride, top), static_cast<int>(least(groups, most(2, top / stride + 1))),
            data.group};
  }
  const integer span = (values.count - 1) * values.step;
  if (pattern < first_with_two_levels)
    return {values.first + (pattern == all_at_the_top ? span : pattern == all_at_the_bottom ? 0 : values.step), 0, 0};
  const int every = 2 << (pattern - first_with_two_levels) / 2 % 6;
  return pattern % 2 == 0 ? lane_values{values.first + span, -span, -every, data.group}
                          : lane_values{values.first, span, -every, data.group};
}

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

/// Puts the data of the address in one pattern, and sets data that only guards to its last value, which lets lanes
/// through. If no data is in the address, all of it takes the pattern.
constexpr void set_data(interpreter& concrete, const job& task, int pattern) {
  const variable_set data = task.variables_with(role::data);
  const variable_set addressing = data & task.nodes[task.address].variables;
  for (variable_set rest = data; rest != 0; rest &= rest - 1) {
    const int i = __builtin_ctz(rest);
    const bool is_patterned = (addressing >> i & 1) != 0 || addressing == 0;
    concrete.set(i, data_pattern(task.variables[i], is_patterned ? pattern : all_at_the_top, task.warp_size));
  }
}

/// Probes come in three runs: scouts look for a point with many active lanes, then the data goes through its patterns
/// at the best of those points, and the rest are at random.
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
    const int k = __builtin_ctzll(rest);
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
    const int i = __builtin_ctz(data);
    const progression& values = task.variables[i].values;
    lane_values chosen =
        data_pattern(task.variables[i], static_cast<int>(random(32 + i) % data_patterns), task.warp_size);
    // A guard such as `key == 7` wants a number from the program.
    const node& any = task.nodes[(random(32 + i) >> 8) % task.size];
    const integer steps = any.op == operation::number ? (any.value - values.first) / values.step : -1;
    if (chosen.cycle <= 0 && 0 <= steps && steps < values.count)
      chosen = {values.first + steps * values.step, -steps * values.step, chosen.cycle, chosen.group};
    concrete.set(i, chosen);
  }
  return true;
}

}  // namespace coalescing::detail
