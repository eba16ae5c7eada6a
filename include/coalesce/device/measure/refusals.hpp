// What `measure` says of a launch that it will not run.
#pragma once

#include <coalesce/device/measure/error.hpp>
#include <coalesce/engine/witness/findings.hpp>
#include <coalesce/explain/bad_values.hpp>

namespace coalescing::detail {

inline constexpr integer max_measured_requests = integer{1} << 26;

[[noreturn]] inline void refuse_argument(const std::string& reason) {
  throw measure_error(measure_error::reason::bad_argument, reason);
}

[[noreturn]] inline void refuse_thread(const std::string& reason, triple block, int thread) {
  throw measure_error(
      measure_error::reason::would_fault,
      reason + ", in thread " + std::to_string(thread) + " of block " + in_brackets(block) + "; nothing was launched");
}

inline void refuse_faulty_lanes(const findings& found) {
  using std::to_string;
  if (!found.outside.found && !found.misaligned.found) return;
  const witness& seen = found.outside.found ? found.outside : found.misaligned;
  const std::string index = "the index " + to_string(found.overrun.index);
  const std::string extent = "the extent " + to_string(found.overrun.extent);
  refuse_thread(!found.outside.found ? "the byte offset " + to_string(seen.address) +
                                           " is not a multiple of the width, " + to_string(seen.width)
                : found.overrun.index < 0                    ? index + " is negative"
                : found.overrun.index < found.overrun.extent ? "a vector from " + index + " passes " + extent
                                                             : index + " is past " + extent,
                seen.block, 32 * seen.warp + seen.lane);
}

[[noreturn]] inline void refuse_launch(const problem& it) {
  using std::to_string;
  const char* const faults[] = {"",
                                "a division by zero",
                                "a shift overflows",
                                "a lookup is outside its table",
                                "a range has a step of zero",
                                "a value passes 61 bits",
                                "popcount of a negative value"};
  const int thread = 32 * it.warp + it.lane;
  switch (it.kind) {
    case trouble::bad_value:
    case trouble::bad_element:
      refuse_argument(quoted(it.name) + " is " + to_string(it.value) + ", which its facts do not allow");
    case trouble::bad_grid:
      refuse_argument(it.facts.count == 1 ? bad_values_sentence(it)
                                          : "a grid is from 1 x 1 x 1 to 2147483647 x 65535 x 65535");
    case trouble::outside_array:
      refuse_thread(
          "element " + to_string(it.index) + " is read of the " + to_string(it.size) + " given for " + quoted(it.name),
          it.block, thread);
    case trouble::arithmetic: refuse_thread(faults[static_cast<int>(it.fault)], it.block, thread);
    case trouble::partial_warp: refuse_thread("a matrix instruction needs the whole warp", it.block, 32 * it.warp);
    case trouble::too_many_requests:
      refuse_argument("the launch makes more than " + to_string(max_measured_requests) +
                      " requests; measure a smaller one");
    default: refuse_argument(bad_values_sentence(it));
  }
}

}  // namespace coalescing::detail
