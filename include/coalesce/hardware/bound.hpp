// Upper bounds on the cost of a request whose addresses or active lanes depend on data.
#pragma once

#include <coalesce/hardware/cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// Each active lane independently takes any address `low + j * step <= high`; exactly `low` if the step is 0. Any set
/// of lanes from `sure` to `maybe` is active. Magnitudes stay below 2^61. A copy's other end is unknown.
struct uncertain_request {
  lane_mask sure = 0;
  lane_mask maybe = 0;
  long long low[max_lanes] = {};
  long long high[max_lanes] = {};
  long long step = 0;
};

struct cost_bound {
  int transactions = 0;
  int excess = 0;
  int degree = 0;
  int bytes_used = 0;  // divided by bytes_moved, a lower bound on the efficiency
  int bytes_moved = 0;
};

/// The units (sectors, words) that lanes can reach, as progressions with one step, each shared by some lanes.
struct reach {
  struct unit_run {
    long long first = 0, last = 0;
    int lanes = 0;
  };
  long long step = 1;
  int count = 0;
  unit_run parts[max_lanes] = {};
};

constexpr long long highest_address(const uncertain_request& asked, int lane) {
  if (asked.step == 0 || asked.high[lane] <= asked.low[lane]) return asked.low[lane];
  return asked.high[lane] - (asked.high[lane] - asked.low[lane]) % asked.step;
}

/// Lanes whose ranges overlap share a progression. With `only_equal`, only lanes with equal ranges do.
constexpr reach reach_of(const uncertain_request& asked, lane_mask lanes, int shift, bool only_equal = false) {
  reach found{};
  if (asked.step != 0 && asked.step % (1LL << shift) == 0) found.step = asked.step >> shift;
  long long top = lowest_address;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = COALESCE_DETAIL_CTZ(lanes);
    const long long first = asked.low[lane] >> shift;
    long long last = highest_address(asked, lane) >> shift;
    int i = first > top ? -1 : found.count - 1;
    for (; i >= 0; --i) {
      const reach::unit_run& part = found.parts[i];
      if (only_equal ? first == part.first && last == part.last
                     : first <= part.last && last >= part.first && (first - part.first) % found.step == 0)
        break;
    }
    if (i < 0) found.parts[i = found.count++] = {first, last, 0};
    reach::unit_run& part = found.parts[i];
    part = {first < part.first ? first : part.first, last > part.last ? last : part.last, part.lanes + 1};
    if (last > top) top = last;
  }
  return found;
}

constexpr int at_most_lanes(long long units, int lanes) { return units < lanes ? static_cast<int>(units) : lanes; }

constexpr int most_distinct(const uncertain_request& asked, lane_mask lanes, int shift) {
  reach found = reach_of(asked, lanes, shift);
  int units = 0;
  for (int i = 0; i < found.count; ++i)
    units += at_most_lanes((found.parts[i].last - found.parts[i].first) / found.step + 1, found.parts[i].lanes);
  return units;
}

constexpr bool never_share_an_address(const rule& under, const uncertain_request& asked, lane_mask lanes) {
  return reach_of(asked, lanes, under.width_shift).count == COALESCE_DETAIL_POPCOUNT(lanes);
}

constexpr int most_global_transactions(const rule& under, const uncertain_request& asked, lane_mask lanes) {
  if (lanes == 0) return 0;
  if (under.scheme == scheme::refetched_sectors) return COALESCE_DETAIL_POPCOUNT(lanes);
  if (under.scheme == scheme::ordered_segments)
    return asked.step == 0 ? ordered_segments(under, asked.low, lanes).units : 16;
  int units = most_distinct(asked, lanes, under.unit_shift);
  if (!under.atomic || never_share_an_address(under, asked, lanes)) return units;
  return asked.step == 0 ? units + repeated_visits(under, asked.low, lanes) : COALESCE_DETAIL_POPCOUNT(lanes);
}

constexpr void add_global_bound(const rule& under, const uncertain_request& asked, lane_mask lanes, cost_bound& total) {
  int most = most_global_transactions(under, asked, lanes);
  const lane_mask sure = lanes & asked.sure;
  const int sure_count = COALESCE_DETAIL_POPCOUNT(sure);
  const int of_sure =
      sure == lanes || under.scheme == scheme::ordered_segments ? most : most_global_transactions(under, asked, sure);
  // Fewer lanes lower the ideal too, so try every number of lanes. Each further lane adds at most one transaction.
  int excess = 0;
  for (int count = larger(sure_count, 1); count <= COALESCE_DETAIL_POPCOUNT(lanes); ++count)
    excess = larger(excess, smaller(most, of_sure + count - sure_count) - fewest_transactions(under, count));
  total.transactions += most;
  total.excess += excess;
  total.degree = 1;
}

/// Bounds the conflict degree. For each slot, takes the smaller of the lanes that can hit it and the words that it can
/// hold.
constexpr int most_ways(const rule& under, const uncertain_request& asked, lane_mask lanes) {
  const bool every_lane_counts = under.atomic || under.scheme == scheme::broadcast_banks;
  reach found = reach_of(asked, lanes, under.unit_shift, every_lane_counts);
  const long long lowest_bit = found.step & -found.step;
  const int period = lowest_bit >= under.slots ? 1 : under.slots / static_cast<int>(lowest_bit);
  int ways[max_lanes] = {};
  int most = 0;
  for (int i = 0; i < found.count; ++i) {
    const reach::unit_run& part = found.parts[i];
    const long long steps = (part.last - part.first) / found.step;
    for (int j = 0; j < period && j <= steps; ++j) {
      int& slot = ways[(part.first + j * found.step) & (under.slots - 1)];
      slot += every_lane_counts ? part.lanes : at_most_lanes((steps - j) / period + 1, part.lanes);
      if (slot > most) most = slot;
    }
  }
  return most;
}

constexpr void add_serial_bound(const rule& under, int ways, cost_bound& total) {
  total.transactions += ways * under.passes;
  total.excess += (ways - 1) * under.passes;
  total.degree = larger(total.degree, ways);
}

/// False if two lanes `l` and `l ^ distance` are surely active and surely differ.
constexpr bool partners_may_agree(const rule& under, const uncertain_request& asked, int distance) {
  const bool whole_steps = asked.step != 0 && asked.step % under.width == 0;
  for (lane_mask rest = asked.sure; rest != 0; rest &= rest - 1) {
    const int lane = COALESCE_DETAIL_CTZ(rest);
    const int partner = lane ^ distance;
    if ((asked.sure >> partner & 1) == 0) continue;
    const long long first = asked.low[lane] >> under.width_shift;
    if (first > highest_address(asked, partner) >> under.width_shift) return false;
    if (whole_steps && (first - (asked.low[partner] >> under.width_shift)) % (asked.step / under.width) != 0)
      return false;
  }
  return true;
}

/// Paired loads take no more wavefronts than unpaired ones, but their ideal is lower, so the excess can be higher.
constexpr void allow_for_pairing(const rule& under, const uncertain_request& asked, cost_bound& total) {
  if (!partners_may_agree(under, asked, 1) && !partners_may_agree(under, asked, 2)) return;
  cost_bound paired{};
  for (int group = 0; group < under.groups.count; group += 2) {
    const lane_mask both = under.groups.lanes[group] | under.groups.lanes[group + 1];
    if ((both & asked.maybe) == 0) continue;
    const int ways = smaller(most_ways(under, asked, both & asked.maybe), (COALESCE_DETAIL_POPCOUNT(both) + 1) / 2);
    add_serial_bound(under, ways + under.surcharge, paired);
  }
  const bool always = asked.step == 0 && (partners_agree(under, asked.low, asked.maybe, 1) ||
                                          partners_agree(under, asked.low, asked.maybe, 2));
  if (always) total = paired;
  total.excess = larger(total.excess, paired.excess);
  total.degree = larger(total.degree, paired.degree);
}

/// A bank with n lanes needs n rounds, whose loads have conflict degrees from n down to 1. It needs more if another
/// lane group wins the same addresses first.
constexpr void add_retry_bound(const rule& under, const uncertain_request& asked, cost_bound& total) {
  const lane_mask active = asked.maybe & under.lanes;
  bool independent = active_groups(under, active) == 1 || never_share_an_address(under, asked, active);
  int ways[8] = {};
  for (int group = 0; group < under.groups.count; ++group) {
    ways[group] = most_ways(under, asked, under.groups.lanes[group] & active);
    total.degree = independent ? larger(total.degree, ways[group]) : total.degree + ways[group];
  }
  int rounds = 0;
  for (const int own : ways) {
    if (own == 0) continue;
    rounds = independent ? own : rounds + own;
    const int wavefronts = (rounds - own) * own + own * (own + 1) / 2 + rounds * swap_wavefronts;
    total.transactions += wavefronts;
    total.excess += wavefronts - 1 - swap_wavefronts;
  }
}

/// After the load, a compare-and-swap costs at most one transaction per lane, or in shared memory two per lane of the
/// busiest bank. Each round has at least one lane fewer.
constexpr void add_half_bound(const rule& under, const uncertain_request& asked, cost_bound& total) {
  const lane_mask active = asked.maybe & under.lanes;
  if (active == 0) return;
  if (under.scheme == scheme::retried_swaps) {
    const int ways = total.degree = most_ways(under, asked, active);
    total.transactions = ways + swap_wavefronts * ways * (ways + 1) / 2;
    total.excess = total.transactions - 1 - swap_wavefronts;
    return;
  }
  const int lanes = COALESCE_DETAIL_POPCOUNT(active);
  const int rounds = lanes - reach_of(asked, active, word_shift).count + 1;
  total.transactions = lanes + rounds * lanes - rounds * (rounds - 1) / 2;
  total.excess = total.transactions - 2;
  total.degree = 1;
}

constexpr cost_bound bound_under(const rule& under, const uncertain_request& asked) {
  cost_bound total{};
  const bool retries = under.scheme == scheme::retried_swaps || under.scheme == scheme::retried_sectors;
  for (int group = 0; group < under.groups.count; ++group) {
    const lane_mask lanes = under.groups.lanes[group] & asked.maybe;
    if (lanes == 0 || retries) continue;
    if (under.scheme == scheme::copy_through_l1 || under.scheme == scheme::copy_past_l1) {
      add_serial_bound(under, COALESCE_DETAIL_POPCOUNT(lanes), total);
    } else if (under.scheme == scheme::serial_reads) {
      add_serial_bound(under, most_distinct(asked, lanes, under.width_shift), total);
    } else if (under.scheme == scheme::banks || under.scheme == scheme::broadcast_banks) {
      add_serial_bound(under, most_ways(under, asked, lanes) + under.surcharge, total);
    } else {
      add_global_bound(under, asked, lanes, total);
    }
  }
  if (retries) (under.width == 2 ? add_half_bound : add_retry_bound)(under, asked, total);
  if (total.transactions == 0) return total;
  if (under.pairs) allow_for_pairing(under, asked, total);

  const lane_mask sure = asked.sure & under.lanes;
  int addresses = 1;
  if (sure != 0 && asked.step == 0) addresses = count_distinct(asked.low, sure, under.width_shift);
  if (sure != 0 && asked.step != 0 && never_share_an_address(under, asked, sure))
    addresses = COALESCE_DETAIL_POPCOUNT(sure);
  // If the warp is one lane group and no sector is visited twice, each transaction carries at least one distinct
  // address.
  const bool own_address = under.scheme == scheme::sectors && under.groups.count == 1 &&
                           (!under.atomic || never_share_an_address(under, asked, asked.maybe & under.lanes));
  total.bytes_used = under.width * (own_address ? larger(addresses, total.transactions) : addresses);
  total.bytes_moved = total.transactions * under.bytes;
  return total;
}

}  // namespace coalescing::detail
