// Float adds in shared memory, which are a loop of a load and a compare-and-swap.
#pragma once

#include <coalesce/hardware/shared_cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

inline constexpr int swap_wavefronts = 2;  // for each lane group, whatever its conflicts

/// The lanes that succeed in one round. In each group, the first lane of each bank attempts the swap, and the first
/// attempt at each address succeeds.
constexpr lane_mask swap_winners(const rule& under, const long long* address, lane_mask waiting) {
  lane_mask winners = 0;
  for (int group = 0; group < under.groups.count; ++group) {
    const lane_mask earlier_winners = winners;
    lane_mask taken = 0;
    for (lane_mask rest = under.groups.lanes[group] & waiting; rest != 0; rest &= rest - 1) {
      const long long unit = address[COALESCE_DETAIL_CTZ(rest)] >> under.unit_shift;
      const lane_mask slot = lane_mask{1} << (unit & (under.slots - 1));
      bool wins = (taken & slot) == 0;
      taken |= slot;
      for (lane_mask other = earlier_winners; wins && other != 0; other &= other - 1)
        wins = address[COALESCE_DETAIL_CTZ(other)] >> under.unit_shift != unit;
      if (wins) winners |= rest & (0 - rest);
    }
  }
  return winners;
}

/// The cost without contention from other warps, which would add rounds. The degree is the number of rounds.
constexpr void add_retry_cost(const rule& under, const long long* address, lane_mask active, bool explain,
                              cost& total) {
  add_shared_cost(under, address, active, explain, total);  // for the cause, the lanes and the bytes
  rule load = under;
  load.atomic = false;
  load.pairs = under.pairs_when_retried;
  total.transactions = total.degree = 0;
  for (lane_mask waiting = active; waiting != 0; waiting ^= swap_winners(under, address, waiting)) {
    cost loading{};
    add_shared_cost(load, address, waiting, false, loading);
    total.transactions += loading.transactions + swap_wavefronts * active_groups(under, waiting);
    ++total.degree;
  }
  total.ideal = smaller(total.transactions, (1 + swap_wavefronts) * active_groups(under, active));
  total.bytes_moved = total.transactions * under.bytes;
  if (explain && total.degree > 1 && total.cause == cause::none) total.cause = cause::same_address;
}

}  // namespace coalescing::detail
