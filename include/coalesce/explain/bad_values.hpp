// What `tally`, `verify` and `forecast` say about values that break a description.
#pragma once

#include <coalesce/engine/count/problem.hpp>

#include <stdexcept>
#include <string>

namespace coalescing::detail {

inline std::string quoted(integer name) {
  return name > ' ' && name <= '~' ? std::string{'\'', static_cast<char>(name), '\''} : "name " + std::to_string(name);
}

/// "(3, 0, 0)".
inline std::string in_brackets(triple it) {
  return "(" + std::to_string(it.x) + ", " + std::to_string(it.y) + ", " + std::to_string(it.z) + ")";
}

inline std::string bad_values_sentence(const problem& it) {
  using std::to_string;
  const std::string broken = " is " + (it.value >= infinity ? "2^61 or more" : to_string(it.value)) +
                             ", but was described as from " + to_string(it.facts.first) + " to " +
                             to_string(it.facts.span().high) + " in steps of " + to_string(it.facts.step);
  const std::string where =
      " in block " + in_brackets(it.block) + ", warp " + to_string(it.warp) + ", lane " + to_string(it.lane);
  const char* const faults[] = {"",
                                "division by zero",
                                "a shift overflows",
                                "a read outside an array or a table",
                                "a loop's step is zero",
                                "a value passes 61 bits",
                                "popcount of a negative value"};
  switch (it.kind) {
    case trouble::bad_value: return quoted(it.name) + broken;
    case trouble::bad_element: return quoted(it.name) + " at index " + to_string(it.index) + broken;
    case trouble::bad_grid: return std::string("grid_dim_") + "xyz"[it.index] + broken;
    case trouble::broken_fact: return "the values do not meet the facts that `given` states";
    case trouble::undefined_grid: return "a size of grid_of divides by zero or overflows";
    case trouble::bad_block: return "the bound block size is none of those that the access describes";
    case trouble::lanes_differ:
      return quoted(it.name) +
             (it.size == max_lanes ? " is same_in_warp, but one warp"
                                   : " is same_in_lanes<" + to_string(it.size) + ">, but one such group") +
             " reads " + to_string(it.value) + " and " + to_string(it.other_value);
    case trouble::outside_array:
    case trouble::arithmetic: return faults[static_cast<int>(it.fault)] + where;
    case trouble::partial_warp: return "a matrix instruction needs the whole warp" + where;
    case trouble::too_many_requests: return "the launch has more than " + to_string(it.size) + " requests";
    default: return "the access and its array indices have more than " + to_string(it.size) + " operations";
  }
}

[[noreturn]] inline void refuse_values(const std::string& reason) {
  throw std::invalid_argument("coalesce: " + reason);
}

inline constexpr int no_step = -1;

inline std::string in_step(int step) { return step == no_step ? "" : "in step " + std::to_string(step) + ", "; }

/// Returns what `work` does, and turns a `problem` into `std::invalid_argument`.
template <class Work>
auto refusing_bad_values(Work work, int step = no_step) {
  try {
    return work();
  } catch (const problem& it) {
    refuse_values(in_step(step) + bad_values_sentence(it));
  }
}

}  // namespace coalescing::detail
