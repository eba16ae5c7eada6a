// Rivals take turns on the same memory, and each figure is a median.
#pragma once

#include <algorithm>
#include <cstdio>
#include <views/trial.cuh>

namespace trials {

inline bool all_right = true;

inline void require(bool right, const char* name) {
  if (!right) std::printf("error: %s differs from the CPU\n", name);
  all_right = all_right && right;
}

inline std::vector<double> median_milliseconds(const std::vector<std::function<void()>>& rivals) {
  constexpr int rounds = 31;
  std::vector<std::vector<double>> seconds(rivals.size());
  for (int round = 0; round < rounds; ++round)
    for (std::size_t i = 0; i < rivals.size(); ++i) seconds[i].push_back(gpu::seconds_of(rivals[i]));
  std::vector<double> medians;
  for (std::vector<double>& times : seconds) {
    std::sort(times.begin(), times.end());
    medians.push_back(1000 * times[rounds / 2]);
  }
  return medians;
}

inline constexpr const char* build_kind = COALESCE_VERIFY == 0 ? "with NDEBUG" : "with promises verified";

}  // namespace trials
