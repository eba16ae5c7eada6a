// Counting distinct addresses among a warp's lanes, in few steps of a constant evaluator.
//
// Here and in the cost functions, an address is taken in whole lane widths, so a misaligned one, which faults on a GPU,
// is costed as if rounded down. Lane loops call builtins directly: each call costs a constant evaluator many steps.
#pragma once

#include <coalesce/hardware/request.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

inline constexpr long long lowest_address = -0x7fffffffffffffff - 1;

/// A hash set that numbers up to `max_lanes` distinct keys from 0, in order of first appearance.
struct key_numbers {
  int size = 0;
  long long keys[max_lanes] = {};
  unsigned char table[512] = {};  // open addressing; so sparse that the probing branch is predictable

  constexpr int number_of(long long key) {
    auto slot = static_cast<unsigned long long>(key) * 0x9e3779b97f4a7c15 >> 55;
    for (; table[slot] != 0; slot = (slot + 1) % 512)
      if (keys[table[slot] - 1] == key) return table[slot] - 1;
    keys[size] = key;
    table[slot] = static_cast<unsigned char>(++size);
    return size - 1;
  }
};

constexpr int count_by_hashing(const long long* address, lane_mask lanes, int shift) {
  key_numbers seen{};
  for (; lanes != 0; lanes &= lanes - 1) seen.number_of(address[COALESCE_DETAIL_CTZ(lanes)] >> shift);
  return seen.size;
}

/// The number of distinct values of `address >> shift` among some lanes, of which there is at least one.
constexpr int count_distinct(const long long* address, lane_mask lanes, int shift) {
  long long last = address[COALESCE_DETAIL_CTZ(lanes)] >> shift;
  int count = 1;
  for (lane_mask rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1) {
    const long long key = address[COALESCE_DETAIL_CTZ(rest)] >> shift;
    if (key < last) return count_by_hashing(address, lanes, shift);
    count += static_cast<int>(key != last);
    last = key;
  }
  return count;
}

}  // namespace coalescing::detail
