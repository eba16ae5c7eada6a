// Inputs for the kernels of generated.cu, and their values as the host computes them.
#pragma once

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "operations.hpp"

namespace operations {

inline constexpr int threads = 64, warp_cases = 16;

/// Three words for each thread, and then the three that all share. Many lie at the edges of their range.
inline std::vector<u32> words_for(unsigned seed) {
  constexpr u32 edges[] = {0, 1, ~0U, 0x80000000, 0x7fffffff, 31, 32, 0xffff};
  std::mt19937 engine(seed);
  std::vector<u32> words(3 * threads + 3);
  for (u32& it : words) {
    const u32 kind = engine() % 4, bits = engine(), shift = engine() % 32;
    it = kind == 0 ? edges[shift % 8] : kind == 1 ? bits >> shift : bits;
  }
  return words;
}

/// By case, and then by thread.
template <int... Cases>
std::vector<u32> lane_values(const std::vector<u32>& words, std::integer_sequence<int, Cases...> /*cases*/) {
  std::vector<u32> all;
  const u32* shared = &words[3 * threads];
  for (u32 (*const value)(const inputs&) : {&value_of<Cases>...})
    for (int t = 0; t < threads; ++t)
      all.push_back(value({{words[3 * t], words[3 * t + 1], words[3 * t + 2], shared[0], shared[1], shared[2]}}));
  return all;
}
inline std::vector<u32> lane_values(const std::vector<u32>& words) {
  return lane_values(words, std::make_integer_sequence<int, cases>{});
}

inline std::vector<u32> warp_values(const std::vector<u32>& words) {
  std::vector<u32> all(warp_cases * threads);
  const auto in_block = [&](auto test) { return sum(threads, [&](int t) { return test(words[3 * t]); }); };
  for (int t = 0; t < threads; ++t) {
    const int lane = t % 32;
    const auto of = [&](int other) { return words[3 * (t - lane + other)]; };
    const auto ballot = [&](auto test) { return sum(32, [&](int other) { return u32(test(of(other))) << other; }); };
    u32 lowest = of(0), highest = 0, parity = 0;
    for (int other = 0; other < 32; ++other) {
      lowest = std::min(int(lowest), int(of(other)));
      highest = std::max(highest, of(other));
      parity ^= of(other);
    }
    const u32 values[] = {of(int(words[3 * t + 1] & 31)),
                          of(lane / 8 * 8 + 3),
                          of(lane % 16 < 5 ? lane : lane - 5),
                          of(lane < 29 ? lane + 3 : lane),
                          of(lane ^ 9),
                          ballot([](u32 a) { return a & 1; }),
                          ballot([](u32 a) { return a == 0; }) != 0,
                          ballot([](u32 a) { return a == 1; }) == 0,
                          ballot([&](u32 a) { return (a & 3) == (of(lane) & 3); }),
                          sum(32, of),
                          lowest,
                          highest,
                          parity,
                          in_block([](u32 a) { return a & 1; }),
                          in_block([](u32 a) { return a == 0; }) != 0,
                          in_block([](u32 a) { return a == 0; }) == 0};
    for (int i = 0; i < warp_cases; ++i) all[i * threads + t] = values[i];
  }
  return all;
}

}  // namespace operations
