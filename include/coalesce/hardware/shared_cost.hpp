// Shared memory: the wavefronts in which the banks serve a request.
#pragma once

#include <coalesce/hardware/distinct.hpp>
#include <coalesce/hardware/rule.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// How one lane group falls on the banks. A slot is the adjacent banks that one lane fills.
struct bank_load {
  int ways = 1;    // the most rows in one slot
  int slot = -1;   // the first slot to have that many
  int pieces = 0;  // distinct pairs of slot and row
};

constexpr bank_load load_on_distant_rows(const rule& under, const long long* address, lane_mask lanes) {
  key_numbers pieces{};
  unsigned char ways[max_lanes] = {};
  bank_load load{};
  for (; lanes != 0; lanes &= lanes - 1) {
    const long long at = address[COALESCE_DETAIL_CTZ(lanes)];
    const auto slot = static_cast<int>(at >> under.unit_shift & (under.slots - 1));
    if (pieces.number_of((at >> under.row_shift) * under.slots + slot) < load.pieces) continue;
    ++load.pieces;
    if (++ways[slot] > load.ways) load = {ways[slot], slot, load.pieces};
  }
  return load;
}

/// Identifies rows by their low six bits, which avoids a call per lane. That is exact within a span of 8 KiB.
constexpr bank_load load_on_crowded_banks(const rule& under, const long long* address, lane_mask lanes) {
  const long long first = address[COALESCE_DETAIL_CTZ(lanes)];
  unsigned long long rows[max_lanes] = {};
  long long differing_bits = 0;
  bank_load load{};
  for (lane_mask rest = lanes; rest != 0; rest &= rest - 1) {
    const long long at = address[COALESCE_DETAIL_CTZ(rest)];
    const auto slot = static_cast<int>(at >> under.unit_shift & (under.slots - 1));
    const int ways = COALESCE_DETAIL_POPCOUNT(rows[slot] |= 1ULL << (at >> under.row_shift & 63));
    if (ways > load.ways) load = {ways, slot, 0};
    differing_bits |= at ^ first;
  }
  for (int slot = 0; slot < under.slots; ++slot) load.pieces += COALESCE_DETAIL_POPCOUNT(rows[slot]);
  const bool certain = load.pieces == COALESCE_DETAIL_POPCOUNT(lanes) || differing_bits >> under.row_shift >> 6 == 0;
  return certain ? load : load_on_distant_rows(under, address, lanes);
}

/// Lanes that access the same word are served by a broadcast. Different words of one bank are serialized.
constexpr bank_load load_on_banks(const rule& under, const long long* address, lane_mask lanes) {
  const int unit_shift = under.unit_shift;
  const int slot_mask = under.slots - 1;
  lane_mask taken = 0;
  long long last = 0;
  for (lane_mask rest = lanes; rest != 0; rest &= rest - 1) {
    const long long unit = address[COALESCE_DETAIL_CTZ(rest)] >> unit_shift;
    const lane_mask slot = lane_mask{1} << (unit & slot_mask);
    if ((taken & slot) != 0 && unit != last) return load_on_crowded_banks(under, address, lanes);
    taken |= slot;
    last = unit;
  }
  return {1, -1, COALESCE_DETAIL_POPCOUNT(taken)};
}

/// Atomics have no broadcast: all lanes of a bank are serialized.
constexpr bank_load lanes_on_banks(const rule& under, const long long* address, lane_mask lanes) {
  unsigned char ways[max_lanes] = {};
  bank_load load{};
  for (; lanes != 0; lanes &= lanes - 1) {
    const auto slot = static_cast<int>(address[COALESCE_DETAIL_CTZ(lanes)] >> under.unit_shift & (under.slots - 1));
    if (++ways[slot] > load.ways) load = {ways[slot], slot, 0};
  }
  return load;
}

constexpr lane_mask lanes_in_slot(const rule& under, const long long* address, lane_mask lanes, int slot) {
  const long long slot_bits = static_cast<long long>(under.slots - 1) << under.unit_shift;
  const long long wanted = static_cast<long long>(slot) << under.unit_shift;
  lane_mask found = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = COALESCE_DETAIL_CTZ(lanes);
    found |= static_cast<lane_mask>((address[lane] & slot_bits) == wanted) << lane;
  }
  return found;
}

/// 1.x: each step serves one lane of every bank, and all lanes of one word. Which word is unspecified, so this is the
/// worst choice: a bank gets the broadcast only once the others have finished. Stores merge equal addresses only.
constexpr bank_load load_with_one_broadcast(const rule& under, const long long* address, lane_mask lanes) {
  bank_load load{};
  for (lane_mask rest = lanes; rest != 0;) {
    const auto slot = static_cast<int>(address[COALESCE_DETAIL_CTZ(rest)] >> under.unit_shift & (under.slots - 1));
    lane_mask own = lanes_in_slot(under, address, rest, slot);
    rest ^= own;
    int ways = COALESCE_DETAIL_POPCOUNT(own);
    if (ways > 1 && !under.loads) ways = count_distinct(address, own, under.width_shift);
    if (ways > 1 && under.loads) {
      const int others = own == lanes ? 0 : lanes_on_banks(under, address, lanes ^ own).ways;
      ways = smaller(ways, others + count_distinct(address, own, under.unit_shift));
    }
    if (ways > load.ways) load = {ways, slot, 0};
  }
  return load;
}

/// True if no two active lanes `l` and `l ^ distance` differ in address.
constexpr bool partners_agree(const rule& under, const long long* address, lane_mask active, int distance) {
  lane_mask lower = active & active >> distance & (distance == 1 ? 0x5555555555555555 : 0x3333333333333333);
  for (; lower != 0; lower &= lower - 1) {
    const int lane = COALESCE_DETAIL_CTZ(lower);
    if ((address[lane] ^ address[lane + distance]) >> under.width_shift != 0) return false;
  }
  return true;
}

/// Whether each group of lanes is served together with the next, as wide loads are when lanes share addresses in pairs.
constexpr bool groups_pair_up(const rule& under, const long long* address, lane_mask active) {
  return under.pairs && (partners_agree(under, address, active, 1) || partners_agree(under, address, active, 2));
}

/// Whether two lanes of one group and one slot are served in the same wavefront.
constexpr bool share_a_wavefront(const rule& under, long long address, long long other) {
  return !under.atomic && (address ^ other) >> under.row_shift == 0;
}

/// Reports two colliding lanes: the first in the slot, and the next in a different row, or failing that the next in the
/// slot.
constexpr void name_collision(const rule& under, const long long* address, lane_mask lanes, int slot, cost& total) {
  lane_mask others = lanes_in_slot(under, address, lanes, slot);
  const int first = COALESCE_DETAIL_CTZ(others);
  others &= others - 1;
  lane_mask apart = others;
  while (apart != 0 && (address[COALESCE_DETAIL_CTZ(apart)] ^ address[first]) >> under.row_shift == 0)
    apart &= apart - 1;
  total.lanes[0] = first;
  total.lanes[1] = COALESCE_DETAIL_CTZ(apart != 0 ? apart : others);
  total.bank = slot * under.banks_per_slot;
}

constexpr void add_shared_cost(const rule& under, const long long* address, lane_mask active, bool explain,
                               cost& total) {
  const bool paired = groups_pair_up(under, address, active);
  bank_load worst{};
  lane_mask worst_lanes = 0;
  bool words_collide = false;
  int pieces = 0;
  for (int group = 0; group < under.groups.count; ++group) {
    lane_mask lanes = under.groups.lanes[group] & active;
    if (paired && ++group < under.groups.count) lanes |= under.groups.lanes[group] & active;
    if (lanes == 0) continue;
    bank_load load = load_on_banks(under, address, lanes);
    pieces = lanes == active ? load.pieces : 0;
    words_collide = words_collide || load.ways > 1;
    if (load.pieces < COALESCE_DETAIL_POPCOUNT(lanes)) {  // some lanes share a word
      const int word_ways = load.ways;
      if (under.atomic) {
        load = lanes_on_banks(under, address, lanes);
      } else if (under.scheme == scheme::broadcast_banks) {
        load = load_with_one_broadcast(under, address, lanes);
        total.exact = total.exact && (load.ways == word_ways || !under.loads);
      }
    }
    total.transactions += (load.ways + under.surcharge) * under.passes;
    total.ideal += under.passes;
    if (load.ways <= worst.ways) continue;
    worst = load;
    worst_lanes = lanes;
  }
  total.degree = worst.ways + under.surcharge;
  if (explain && total.degree > 1)
    total.cause = under.atomic && !words_collide ? cause::same_address : cause::bank_conflict;
  if (explain && worst.ways > 1) name_collision(under, address, worst_lanes, worst.slot, total);
  const bool pieces_are_addresses = pieces != 0 && under.width * under.slots == under.bytes;
  total.bytes_used = under.width * (pieces_are_addresses ? pieces : count_distinct(address, active, under.width_shift));
  total.bytes_moved = total.transactions * under.bytes;
}

}  // namespace coalescing::detail
