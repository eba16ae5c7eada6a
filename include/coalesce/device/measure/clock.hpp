// Measurement by timing, for when counters are forbidden: saturated shared memory serves one wavefront in a fixed time.
#pragma once

#include <cmath>
#include <coalesce/device/measure/metrics.hpp>

namespace coalescing::detail {

/// Timing cannot count sectors, because of caches, nor atomics and copies, whose time includes more than their
/// wavefronts.
constexpr bool clock_can_see(space memory, op operation) {
  return memory == space::shared && (operation == op::load || operation == op::store || is_matrix(operation));
}

/// Accesses wider than a word move to and from registers 128 bytes at a time, and an inactive part of the warp still
/// takes its time slot. Time is then no longer proportional to wavefronts.
constexpr bool clock_can_see(const request& asked) {
  if (!clock_can_see(asked.space, asked.op)) return false;
  if (asked.width <= 4 || is_matrix(asked.op)) return true;
  const int part = 128 / asked.width;
  for (int first = 0; first < 32; first += part)
    if ((asked.active >> first & first_lanes(part)) == 0) return false;
  return true;
}

/// `time` is that of one request, in units of one wavefront. A time far from a whole number is inconclusive.
inline reading read_clock(const request& asked, double time) {
  constexpr double tolerance = 0.4;
  const long long nearest = std::llround(time);
  if (!clock_can_see(asked) || nearest < 1 || std::abs(time - static_cast<double>(nearest)) > tolerance) return {};
  return {nearest, not_counted};
}

}  // namespace coalescing::detail
