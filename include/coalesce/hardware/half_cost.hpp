// Atomics on 2 bytes, which the hardware lacks. The lanes load their 4-byte words once, and then loop on
// compare-and-swap, with one lane succeeding per word in each round. Adjacent halves share a word, so they are
// serialized.
#pragma once

#include <coalesce/hardware/global_cost.hpp>
#include <coalesce/hardware/retry_cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

inline constexpr int word_shift = 2;

/// The lanes that succeed in each round.
struct swap_rounds {
  int count = 0;
  lane_mask winners[max_lanes] = {};
};

constexpr swap_rounds rounds_of(const long long* address, lane_mask lanes) {
  key_numbers words{};
  int so_far[max_lanes] = {};
  swap_rounds rounds{};
  for (; lanes != 0; lanes &= lanes - 1) {
    const int round = so_far[words.number_of(address[COALESCE_DETAIL_CTZ(lanes)] >> word_shift)]++;
    rounds.winners[round] |= lanes & (0 - lanes);
    if (round == rounds.count) ++rounds.count;
  }
  return rounds;
}

/// A round costs two wavefronts per waiting lane of the busiest bank. Iterate backwards, so that the counts only grow.
constexpr void add_shared_half_cost(const rule& under, const long long* address, lane_mask active, bool explain,
                                    cost& total) {
  add_shared_cost(under, address, active, explain, total);  // for the degree, the cause, the lanes and the bytes
  const swap_rounds rounds = rounds_of(address, active);
  int waiting[max_lanes] = {};
  int busiest = 0;
  total.transactions = load_on_banks(under, address, active).ways;
  for (int round = rounds.count - 1; round >= 0; --round) {
    for (lane_mask rest = rounds.winners[round]; rest != 0; rest &= rest - 1)
      busiest = larger(busiest, ++waiting[slot_of(under, address[COALESCE_DETAIL_CTZ(rest)])]);
    total.transactions += swap_wavefronts * busiest;
  }
  total.ideal = 1 + swap_wavefronts;
  total.bytes_moved = total.transactions * under.bytes;
}

/// A sector whose busiest word has n lanes is loaded, and then visited n times, n - 1 times, and so on. The ideal is
/// what contiguous halves cost, which is four for each sector.
constexpr void add_global_half_cost(const rule& under, const long long* address, lane_mask active, bool explain,
                                    cost& total) {
  add_global_cost(under, address, active, explain, total);  // for the cause and the bytes
  const swap_rounds rounds = rounds_of(address, active);
  long long words[max_lanes] = {};
  for (lane_mask rest = active; rest != 0; rest &= rest - 1)
    words[COALESCE_DETAIL_CTZ(rest)] = address[COALESCE_DETAIL_CTZ(rest)] & -4;
  // If lanes return to an earlier line, the cost depends on the buffer's address. One visit per lane is an upper bound.
  total.exact = !lines_may_cross(words, active, rounds.count > 1);
  total.basis = under.basis;
  total.transactions = count_distinct(address, active, sector_shift);
  for (int round = 0; round < rounds.count; ++round) {
    const lane_mask lanes = rounds.winners[round];
    total.transactions +=
        (round + 1) * (total.exact ? count_distinct(address, lanes, sector_shift) : COALESCE_DETAIL_POPCOUNT(lanes));
  }
  total.ideal = smaller(total.transactions, 4 * fewest_transactions(under, COALESCE_DETAIL_POPCOUNT(active)));
  total.bytes_moved = total.transactions * under.bytes;
  if (total.excess() == 0) total.cause = cause::none;
  if (explain && total.excess() != 0 && total.cause == cause::none) total.cause = cause::same_address;
}

}  // namespace coalescing::detail
