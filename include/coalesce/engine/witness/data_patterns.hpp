// The values that probes give to per-lane data.
#pragma once

#include <coalesce/engine/arith/bit_set.hpp>
#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/ir/job.hpp>

namespace coalescing::detail {

inline constexpr int data_patterns = 24;
// The patterns are ramps; then three in which all lanes have the last, the first or the second value; then two levels.
inline constexpr int all_at_the_top = 9;
inline constexpr int all_at_the_bottom = 10;
inline constexpr int first_with_two_levels = 12;

/// Wide ramps touch many sectors, power-of-two strides cause bank conflicts, and two levels make a guard diverge.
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
    return {values.first + (pattern == all_at_the_top      ? span
                            : pattern == all_at_the_bottom ? 0
                                                           : values.step),
            0, 0, 1};
  const int every = 2 << (pattern - first_with_two_levels) / 2 % 6;
  return pattern % 2 == 0 ? lane_values{values.first + span, -span, -every, data.group}
                          : lane_values{values.first, span, -every, data.group};
}

/// Gives the pattern to the data in the address. Data that occurs only in the guard gets its last value, which enables
/// lanes. If the address uses no data, all data gets the pattern.
constexpr void set_data(interpreter& concrete, const job& task, int pattern) {
  const variable_set data = task.variables_with(role::data);
  const variable_set addressing = data & task.nodes[task.address].variables;
  for (const int i : each_bit{data}) {
    const bool is_patterned = has_bit(addressing, i) || addressing == 0;
    concrete.set(i, data_pattern(task.variables[i], is_patterned ? pattern : all_at_the_top, task.warp_size));
  }
}

}  // namespace coalescing::detail
