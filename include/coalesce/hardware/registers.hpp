// How NVIDIA's multiprocessors give registers to warps.
#pragma once

namespace coalescing::detail {

/// Each of the four schedulers has a quarter of the registers, and gives them to a warp in units of 256.
constexpr long long warps_that_fit(long long registers, long long registers_per_thread) {
  const long long units = registers_per_thread < 1 ? 1 : (registers_per_thread * 32 + 255) / 256;
  return registers / 4 / (units * 256) * 4;
}

}  // namespace coalescing::detail
