// The cost of one request under one rule.
#pragma once

#include <coalesce/hardware/copy_cost.hpp>
#include <coalesce/hardware/global_cost.hpp>
#include <coalesce/hardware/half_cost.hpp>
#include <coalesce/hardware/retry_cost.hpp>
#include <coalesce/hardware/shared_cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// Constant memory reads one address at a time, even within one word.
constexpr void add_constant_cost(const rule& under, const long long* address, lane_mask active, cost& total) {
  for (int group = 0; group < under.groups.count; ++group) {
    lane_mask lanes = under.groups.lanes[group] & active;
    if (lanes == 0) continue;
    const int addresses = count_distinct(address, lanes, under.width_shift);
    total.transactions += addresses * under.passes;
    total.ideal += under.passes;
    if (addresses <= total.degree) continue;
    total.degree = addresses;
    if (addresses == 1) continue;
    total.cause = cause::distinct_addresses;
    total.lanes[0] = COALESCE_DETAIL_CTZ(lanes);
    while ((address[COALESCE_DETAIL_CTZ(lanes)] ^ address[total.lanes[0]]) >> under.width_shift == 0)
      lanes &= lanes - 1;
    total.lanes[1] = COALESCE_DETAIL_CTZ(lanes);
  }
  total.bytes_used =
      under.width * (under.groups.count == 1 ? total.degree : count_distinct(address, active, under.width_shift));
  total.bytes_moved = total.transactions * under.bytes;
}

/// Reads only the request's lanes and addresses; the rule defines the instruction. A request with no active lane costs
/// nothing. Without `explain` it is faster, and may leave the cause, the lanes and the bank unset.
constexpr cost cost_under(const rule& under, const request& asked, bool explain = true) {
  cost total{};
  total.basis = under.basis;
  total.exact = under.exact;
  const lane_mask active = asked.active & under.lanes;
  if (active == 0) return total;
  switch (under.scheme) {
    case scheme::banks:
    case scheme::broadcast_banks: add_shared_cost(under, asked.address, active, explain, total); break;
    case scheme::serial_reads: add_constant_cost(under, asked.address, active, total); break;
    case scheme::retried_sectors: add_global_half_cost(under, asked.address, active, explain, total); break;
    case scheme::retried_swaps:
      (under.width == 2 ? add_shared_half_cost : add_retry_cost)(under, asked.address, active, explain, total);
      break;
    case scheme::copy_through_l1:
    case scheme::copy_past_l1: add_copy_cost(under, asked, active, total); break;
    default: add_global_cost(under, asked.address, active, explain, total);
  }
  if (under.scheme == scheme::refetched_sectors) add_refetched_sectors(under, asked, active, total);
  return total;
}

/// As `cost_under`, but validates the request first.
constexpr cost checked_cost(const architecture& gpu, const request& asked) {
  if (widest(gpu, asked.space, asked.op) == 0) target_lacks_this_instruction();
  if (is_matrix(asked.op) && !is_matrix_count(asked.matrices)) matrices_must_be_1_2_or_4();
  if ((asked.active & ~first_lanes(gpu.lanes)) != 0) lane_is_outside_the_warp();
  const rule under = rule_for(gpu, asked.space, asked.op, asked.width, asked.matrices);
  if (!under.exists) target_lacks_this_width();
  cost total = cost_under(under, asked);
  add_footprint(under, asked, total);
  return total;
}

}  // namespace coalescing::detail
