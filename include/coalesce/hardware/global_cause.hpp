// Names the pattern behind a global request's excess.
#pragma once

#include <coalesce/hardware/distinct.hpp>
#include <coalesce/hardware/rule.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// The transactions that the lanes would need if each contiguous run of their bytes began on a boundary.
constexpr int transactions_if_runs_were_aligned(const rule& under, const long long* address, lane_mask lanes) {
  long long sorted[max_lanes] = {};
  int count = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const long long element = address[COALESCE_DETAIL_CTZ(lanes)] >> under.width_shift;
    int place = count++;
    for (; place > 0 && sorted[place - 1] > element; --place) sorted[place] = sorted[place - 1];
    sorted[place] = element;
  }
  int transactions = 1;
  int filled = under.width;
  for (int i = 1; i < count; ++i) {
    if (sorted[i] == sorted[i - 1]) continue;
    if (sorted[i] - 1 != sorted[i - 1] || filled >= under.bytes) {
      ++transactions;
      filled = 0;
    }
    filled += under.width;
  }
  return transactions;
}

/// The cause for one lane group that touches more than its `ideal` of `units`.
constexpr cause global_cause(const rule& under, const long long* address, lane_mask lanes, int units, int ideal) {
  // A run that starts off a boundary touches one unit more, so at most twice as many.
  const bool any_order = under.scheme != scheme::ordered_segments;
  if (any_order && units <= 2 * ideal && transactions_if_runs_were_aligned(under, address, lanes) <= ideal)
    return cause::off_sector;

  const int shift = under.width_shift;
  int previous_lane = COALESCE_DETAIL_CTZ(lanes);
  auto previous = static_cast<unsigned long long>(address[previous_lane] >> shift);
  unsigned long long stride = 0;
  bool follows_lanes = true;
  int equal_steps = 0;
  int steps = 0;
  int adjacent_steps = 0;
  for (lane_mask rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1) {
    const int lane = COALESCE_DETAIL_CTZ(rest);
    const unsigned long long step = static_cast<unsigned long long>(address[lane] >> shift) - previous;
    follows_lanes = follows_lanes && step == static_cast<unsigned long long>(lane - previous_lane);
    previous += step;
    previous_lane = lane;
    if (step == 0) continue;
    if (steps++ == 0) stride = step;
    equal_steps += static_cast<int>(step == stride);
    adjacent_steps += static_cast<int>(step + 1 <= 2);  // one element up or down
  }
  if (follows_lanes) return any_order ? cause::idle_lanes : under.width < 4 ? cause::stride : cause::off_sector;
  if (equal_steps == steps) return cause::stride;
  if (2 * adjacent_steps > steps) return any_order ? cause::short_rows : cause::scattered;
  return 2 * equal_steps > steps && equal_steps > 2 ? cause::stride : cause::scattered;  // a narrow block, down columns
}

}  // namespace coalescing::detail
