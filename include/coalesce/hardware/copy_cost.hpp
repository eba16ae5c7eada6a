// cp.async, whose cost depends on both ends at once. docs/reference/hardware.md has the rules.
#pragma once

#include <coalesce/hardware/global_cost.hpp>
#include <coalesce/hardware/shared_cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// The subset of `lanes` with the same `address >> shift` as the first of them.
constexpr lane_mask alike_lanes(const long long* address, lane_mask lanes, int shift) {
  const long long first = address[COALESCE_DETAIL_CTZ(lanes)];
  lane_mask alike = 0;
  for (; lanes != 0; lanes &= lanes - 1)
    if ((address[COALESCE_DETAIL_CTZ(lanes)] ^ first) >> shift == 0) alike |= lanes & (0 - lanes);
  return alike;
}

struct copy_queue {
  int wavefronts = 0;
  int waiting = 0;  // lanes that had to wait
  int lanes[2] = {-1, -1};
};

/// Through L1, a lane waits for every earlier lane that reads its bank of the line or writes its bank of shared memory.
constexpr copy_queue queue_through_l1(const rule& under, const request& asked, lane_mask lanes) {
  int turn[max_lanes] = {};  // of the last lane in each slot: 32 for reading, then 32 for writing
  int owner[max_lanes] = {};
  copy_queue queue{};
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = COALESCE_DETAIL_CTZ(lanes);
    const auto reads = static_cast<int>((asked.source[lane] & 127) >> under.width_shift);
    const auto writes = static_cast<int>((asked.address[lane] & 127) >> under.width_shift) + 32;
    const int busier = turn[reads] > turn[writes] ? reads : writes;
    const int own_turn = turn[busier] + 1;
    if (own_turn > 1 && queue.waiting++ == 0) queue = {queue.wavefronts, 1, {owner[busier], lane}};
    turn[reads] = turn[writes] = own_turn;
    owner[reads] = owner[writes] = lane;
    if (own_turn > queue.wavefronts) queue.wavefronts = own_turn;
  }
  return queue;
}

/// Exact if each group reads one line. Otherwise a hash of the addresses decides whether two lines are served together,
/// and this assumes the more expensive outcome.
constexpr void add_copy_through_l1(const rule& under, const request& asked, lane_mask active, cost& total) {
  for (int group = 0; group < under.groups.count; ++group) {
    const lane_mask lanes = under.groups.lanes[group] & active;
    if (lanes == 0) continue;
    const copy_queue together = queue_through_l1(under, asked, lanes);
    int lines = 0;
    int apart = 0;
    bool interleaved = false;
    for (lane_mask rest = lanes; rest != 0; ++lines) {
      const lane_mask line = alike_lanes(asked.source, rest, line_shift);
      apart += line == lanes ? together.wavefronts : queue_through_l1(under, asked, line).wavefronts;
      rest ^= line;
      interleaved = interleaved || (rest != 0 && (rest & (0 - rest)) < line);
    }
    int wavefronts = apart;
    if (interleaved && lines == 2) wavefronts = larger(apart, together.wavefronts);
    if (interleaved && lines > 2) wavefronts = smaller(lines + together.waiting, COALESCE_DETAIL_POPCOUNT(lanes));
    total.exact = total.exact && lines == 1;
    total.transactions += wavefronts;
    // The profiler does not count the serialization of different lines as a bank conflict.
    total.ideal += together.waiting == 0 ? wavefronts : 1;
    const int degree = together.waiting == 0 ? 1 : wavefronts;
    if (degree <= total.degree) continue;
    total.degree = degree;
    total.lanes[0] = together.lanes[0];
    total.lanes[1] = together.lanes[1];
  }
}

/// When L1 is bypassed, L2 answers in pieces. A piece is the data that one source sector supplies to one sector of
/// shared memory, with its two halves either in order or swapped. Returns the lanes of the first lane's piece.
constexpr lane_mask first_piece(const long long* from, const long long* to, lane_mask lanes) {
  const int first = COALESCE_DETAIL_CTZ(lanes);
  lane_mask piece = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = COALESCE_DETAIL_CTZ(lanes);
    const long long apart = (from[lane] ^ from[first]) >> 4;
    if ((apart == 0 || apart == 1) && (to[lane] ^ to[first]) >> 4 == apart) piece |= lanes & (0 - lanes);
  }
  return piece;
}

/// A cell: the lanes with the same source line and shared-memory row as the first. No piece or wavefront spans two
/// cells.
constexpr lane_mask first_cell(const long long* from, const long long* to, lane_mask lanes) {
  return alike_lanes(to, alike_lanes(from, lanes, line_shift), line_shift);
}

/// Pieces of the same shape share a wavefront if a single XOR or rotation maps all their source sectors to their
/// destinations.
constexpr int wavefronts_of_cell(const request& asked, lane_mask lanes, bool& exact) {
  if (count_distinct(asked.source, lanes, 4) < COALESCE_DETAIL_POPCOUNT(lanes)) {
    exact = false;
    return COALESCE_DETAIL_POPCOUNT(lanes);
  }
  constexpr int shapes = 6;  // low half, high half or both; kept or swapped
  int pieces[shapes] = {};
  unsigned xors[shapes] = {};
  unsigned rotations[shapes] = {};
  while (lanes != 0) {
    const lane_mask piece = first_piece(asked.source, asked.address, lanes);
    const auto from = static_cast<int>(asked.source[COALESCE_DETAIL_CTZ(lanes)] >> 4 & 7);
    const auto to = static_cast<int>(asked.address[COALESCE_DETAIL_CTZ(lanes)] >> 4 & 7);
    const int shape = ((piece & (piece - 1)) != 0 ? 2 : from % 2) * 2 + (from ^ to) % 2;
    ++pieces[shape];
    xors[shape] |= 1U << ((from ^ to) / 2);
    rotations[shape] |= 1U << ((to / 2 - from / 2 + 4) % 4);
    lanes ^= piece;
  }
  int wavefronts = 0;
  for (int shape = 0; shape < shapes; ++shape) {
    const bool merge =
        COALESCE_DETAIL_POPCOUNT32(xors[shape]) == 1 || COALESCE_DETAIL_POPCOUNT32(rotations[shape]) == 1;
    wavefronts += merge ? 1 : pieces[shape];
    exact = exact && (merge || pieces[shape] == 0);
  }
  return wavefronts;
}

constexpr void add_copy_past_l1(const rule& under, const request& asked, lane_mask active, cost& total) {
  // Lanes that write one address race, and the hardware drops some of them.
  const bool race = count_distinct(asked.address, active, 4) < COALESCE_DETAIL_POPCOUNT(active);
  total.exact = total.exact && !race;
  for (lane_mask rest = active; rest != 0;) {
    const lane_mask cell = first_cell(asked.source, asked.address, rest);
    total.transactions += race ? COALESCE_DETAIL_POPCOUNT(cell) : wavefronts_of_cell(asked, cell, total.exact);
    rest ^= cell;
  }
  // Each source line needs its own wavefront, whatever the shared layout. The ideal also allows two wavefronts per
  // group: 64-byte rows cannot avoid them, and measurement shows that concurrent loads hide them.
  const int lines = count_distinct(asked.source, active, line_shift);
  total.ideal = smaller(total.transactions, larger(2 * active_groups(under, active), lines));
  total.degree = (total.transactions + total.ideal - 1) / total.ideal;
}

/// The shared end of a copy.
constexpr void add_copy_cost(const rule& under, const request& asked, lane_mask active, cost& total) {
  if (under.scheme == scheme::copy_through_l1) {
    add_copy_through_l1(under, asked, active, total);
  } else {
    add_copy_past_l1(under, asked, active, total);
  }
  const int first = total.lanes[0];
  const bool same_bank =
      first >= 0 && ((asked.address[first] ^ asked.address[total.lanes[1]]) & 127) >> under.width_shift == 0;
  if (same_bank)
    total.bank = static_cast<int>(asked.address[first] >> under.width_shift & (under.slots - 1)) * under.banks_per_slot;
  if (total.degree > 1) total.cause = same_bank ? cause::bank_conflict : cause::split_copy;
  total.bytes_used = under.width * count_distinct(asked.address, active, under.width_shift);
  total.bytes_moved = total.transactions * under.bytes;
}

/// The global end of a copy that bypasses L1. With no cache in between, a sector is fetched once for each of its
/// pieces.
constexpr void add_refetched_sectors(const rule& under, const request& asked, lane_mask active, cost& total) {
  const int sectors_once = total.transactions;
  int pieces = 0;
  for (lane_mask rest = active; rest != 0; ++pieces) {
    // Fast path: two adjacent lanes usually form one piece.
    const int lane = COALESCE_DETAIL_CTZ(rest);
    const bool pair = (rest >> lane & 2) != 0 && (asked.address[lane] ^ asked.address[lane + 1]) >> 4 == 1 &&
                      (asked.source[lane] ^ asked.source[lane + 1]) >> 4 == 1;
    rest ^= pair ? lane_mask{3} << lane : first_piece(asked.address, asked.source, rest);
  }
  total.exact = total.exact && count_distinct(asked.source, active, 4) == COALESCE_DETAIL_POPCOUNT(active);
  total.transactions = pieces;
  total.ideal = smaller(pieces, fewest_transactions(under, COALESCE_DETAIL_POPCOUNT(active)));
  total.bytes_moved = pieces * under.bytes;
  if (sectors_once <= total.ideal && pieces > total.ideal) total.cause = cause::split_copy;
}

}  // namespace coalescing::detail
