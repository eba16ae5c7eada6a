// Global memory: the sectors or segments that a request moves.
#pragma once

#include <coalesce/hardware/global_cause.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

inline constexpr int sector_shift = 5;
inline constexpr int line_shift = 7;  // an L1 line and a row of the banks are both 128 bytes

/// What one lane group moves.
struct group_traffic {
  int units = 0;  // transactions, leaving out repeats for atomics
  int addresses = 0;
  int bytes = 0;
};

constexpr group_traffic unordered_sectors(const rule& under, const long long* address, lane_mask lanes) {
  const int units = count_by_hashing(address, lanes, under.unit_shift);
  const bool all_apart = units == COALESCE_DETAIL_POPCOUNT(lanes);
  return {units, all_apart ? units : count_by_hashing(address, lanes, under.width_shift), units * under.bytes};
}

constexpr group_traffic sectors(const rule& under, const long long* address, lane_mask lanes) {
  const int shift = under.width_shift;
  const int to_unit = under.unit_shift - shift;
  long long last = address[COALESCE_DETAIL_CTZ(lanes)] >> shift;
  int units = 1;
  int addresses = 1;
  for (lane_mask rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1) {
    const long long element = address[COALESCE_DETAIL_CTZ(rest)] >> shift;
    if (element <= last) {
      if (element == last) continue;
      return unordered_sectors(under, address, lanes);
    }
    ++addresses;
    if ((element ^ last) >> to_unit != 0) ++units;
    last = element;
  }
  return {units, addresses, units * under.bytes};
}

/// 1.2 and 1.3: each segment shrinks to the half, or the 32 bytes, that holds all its lanes.
constexpr group_traffic shrinking_segments(const rule& under, const long long* address, lane_mask lanes) {
  group_traffic moved = sectors(under, address, lanes);
  key_numbers segments{};
  int quarters[max_lanes] = {};
  for (; lanes != 0; lanes &= lanes - 1) {
    const long long at = address[COALESCE_DETAIL_CTZ(lanes)];
    quarters[segments.number_of(at >> under.unit_shift)] |= 1 << (at >> 5 & 3);
  }
  moved.bytes = 0;
  for (int i = 0; i < segments.size; ++i) {
    const int used = quarters[i];
    moved.bytes += (used & (used - 1)) == 0 ? 32 : used == 0b0011 || used == 0b1100 ? 64 : 128;
  }
  return moved;
}

/// 1.0 and 1.1: lane k of the half-warp takes word k of one aligned block, or sixteen transactions are issued.
constexpr group_traffic ordered_segments(const rule& under, const long long* address, lane_mask lanes) {
  const int addresses = count_distinct(address, lanes, under.width_shift);
  const long long block = address[COALESCE_DETAIL_CTZ(lanes)] >> under.width_shift >> 4;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = COALESCE_DETAIL_CTZ(lanes);
    const long long word = address[lane] >> under.width_shift;
    if (under.width < 4 || word >> 4 != block || (word & 15) != lane % 16) return {16, addresses, 16 * 32};
  }
  return {16 * under.width / under.bytes, addresses, 16 * under.width};
}

/// An atomic visits a sector once per repeat of its most repeated address. Returns the number of visits after the
/// first.
constexpr int repeated_visits(const rule& under, const long long* address, lane_mask lanes) {
  key_numbers addresses{};
  key_numbers units{};
  int repeats[max_lanes] = {};
  int visits[max_lanes] = {};
  int total = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const long long at = address[COALESCE_DETAIL_CTZ(lanes)];
    const int repeat = ++repeats[addresses.number_of(at >> under.width_shift)];
    int& so_far = visits[units.number_of(at >> under.unit_shift)];
    if (repeat <= so_far) continue;
    so_far = repeat;
    ++total;
  }
  return total - units.size;
}

/// An atomic also waits behind an earlier lane at the same offset of another 128-byte line, if a hash of the two lines
/// is equal. That can split a sector, but only if the lanes leave a line and come back to it.
constexpr bool lines_may_cross(const long long* address, lane_mask lanes, bool repeats) {
  key_numbers lines{};
  unsigned char latest[128] = {};  // for each offset, the highest line number (from 1) that has used it
  bool returns = false;
  bool shares_offset = false;
  for (; lanes != 0; lanes &= lanes - 1) {
    const long long at = address[COALESCE_DETAIL_CTZ(lanes)];
    const int line = lines.number_of(at >> 7) + 1;
    unsigned char& other = latest[at & 127];
    if (other > line) return true;
    returns = returns || line < lines.size;
    shares_offset = shares_offset || (other != 0 && other != line);
    other = static_cast<unsigned char>(line);
  }
  return repeats && returns && shares_offset;
}

/// The fewest transactions that this many lanes of one group can take, if they do not share addresses.
constexpr int fewest_transactions(const rule& under, int lanes) {
  if (under.scheme == scheme::ordered_segments) lanes = 16;
  return (lanes * under.width + under.bytes - 1) >> under.unit_shift;
}

constexpr void add_global_cost(const rule& under, const long long* address, lane_mask active, bool explain,
                               cost& total) {
  int worst_excess = 0;
  int addresses = 0;
  for (int group = 0; group < under.groups.count; ++group) {
    const lane_mask lanes = under.groups.lanes[group] & active;
    if (lanes == 0) continue;
    group_traffic moved = under.scheme == scheme::ordered_segments     ? ordered_segments(under, address, lanes)
                          : under.scheme == scheme::shrinking_segments ? shrinking_segments(under, address, lanes)
                                                                       : sectors(under, address, lanes);
    const int count = COALESCE_DETAIL_POPCOUNT(lanes);
    const bool repeats = under.atomic && moved.addresses < count && under.scheme != scheme::ordered_segments;
    int visits = repeats ? repeated_visits(under, address, lanes) : 0;
    const int ideal = smaller(moved.units + visits, fewest_transactions(under, count));
    total.transactions += moved.units + visits;
    total.ideal += ideal;
    total.bytes_moved += moved.bytes + visits * 32;
    addresses = moved.addresses;
    if (under.atomic && moved.units > 1 && lines_may_cross(address, lanes, repeats)) total.basis = basis::assumed;
    if (!explain || moved.units + visits - ideal <= worst_excess) continue;
    worst_excess = moved.units + visits - ideal;
    total.cause = moved.units > ideal ? global_cause(under, address, lanes, moved.units, ideal) : cause::same_address;
  }
  total.degree = 1;
  total.bytes_used =
      under.width * (under.groups.count == 1 ? addresses : count_distinct(address, active, under.width_shift));
}

/// Adds the lines and the partly used sectors of a global request. They are computed separately because they need
/// another pass over the lanes, and few questions ask for them.
constexpr void add_footprint(const rule& under, const request& asked, cost& total) {
  const lane_mask active = asked.active & under.lanes;
  if (active == 0 || under.scheme > scheme::refetched_sectors) return;
  key_numbers sectors{};
  unsigned long long bytes[max_lanes] = {};  // of each sector, a bit for each byte
  for (lane_mask rest = active; rest != 0; rest &= rest - 1) {
    const long long at = asked.address[COALESCE_DETAIL_CTZ(rest)] & -under.width;
    bytes[sectors.number_of(at >> sector_shift)] |= first_lanes(under.width) << (at & 31);
  }
  total.lines = count_distinct(asked.address, active, line_shift);
  total.partial_sectors = 0;
  for (int i = 0; i < sectors.size; ++i) total.partial_sectors += bytes[i] == first_lanes(32) ? 0 : 1;
}

}  // namespace coalescing::detail
