// An architecture's rules, resolved for one instruction, so that costing a request looks nothing up.
#pragma once

#include <coalesce/hardware/architecture.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

enum class scheme {
  // Global memory
  sectors,
  shrinking_segments,
  ordered_segments,
  retried_sectors,
  refetched_sectors,
  // Shared memory
  banks,
  broadcast_banks,
  retried_swaps,
  copy_through_l1,
  copy_past_l1,
  // Constant memory
  serial_reads,
};

struct rule {
  bool exists = false;
  coalescing::basis basis = coalescing::basis::assumed;
  bool exact = true;      // false if the figures are only upper bounds
  lane_mask lanes = 0;    // the lanes whose addresses the instruction uses
  int shift_period = 1;   // moving all lanes by this many bytes changes only the bank numbers
  int far_period = 1;     // the same for moving a subset that stays more than this far from the rest
  int source_period = 1;  // both of these, for the other end of a copy

  detail::scheme scheme = detail::scheme::sectors;
  lane_groups groups;
  int width = 0;
  int width_shift = 0;
  int unit_shift = 0;  // the sector or segment; in shared memory, the adjacent banks that one lane fills
  int bytes = 0;       // the most that one transaction moves
  int passes = 1;      // a lane that is wider than the hardware repeats the whole request
  bool atomic = false;

  int slots = 0;  // units side by side in the banks
  int row_shift = 0;
  int banks_per_slot = 1;
  int surcharge = 0;
  bool pairs = false;
  bool pairs_when_retried = false;
  bool loads = false;
};

/// Whether every request costs the same under both rules. Their bases are ignored.
constexpr bool cost_alike(const rule& a, const rule& b) {
  for (int group = 0; group < a.groups.count; ++group)
    if (a.groups.lanes[group] != b.groups.lanes[group]) return false;
  return a.exists == b.exists && a.exact == b.exact && a.lanes == b.lanes && a.shift_period == b.shift_period &&
         a.far_period == b.far_period && a.source_period == b.source_period && a.scheme == b.scheme &&
         a.groups.count == b.groups.count && a.width == b.width && a.unit_shift == b.unit_shift && a.bytes == b.bytes &&
         a.passes == b.passes && a.atomic == b.atomic && a.slots == b.slots && a.row_shift == b.row_shift &&
         a.banks_per_slot == b.banks_per_slot && a.surcharge == b.surcharge && a.pairs == b.pairs &&
         a.pairs_when_retried == b.pairs_when_retried && a.loads == b.loads;
}

constexpr int log2_of(int power_of_two) { return COALESCE_DETAIL_CTZ(static_cast<unsigned>(power_of_two)); }
constexpr int larger(int a, int b) { return a < b ? b : a; }
constexpr int smaller(int a, int b) { return a < b ? a : b; }

/// Where an address falls in shared memory: in which of the units that lie side by side in the banks.
constexpr int slot_of(const rule& under, long long address) {
  return static_cast<int>(address >> under.unit_shift & (under.slots - 1));
}

constexpr int active_groups(const rule& under, lane_mask active) {
  int groups = 0;
  for (int group = 0; group < under.groups.count; ++group) groups += (under.groups.lanes[group] & active) != 0 ? 1 : 0;
  return groups;
}

constexpr architecture::widths widths_of(const architecture& gpu, space memory, op operation) {
  const auto row = static_cast<unsigned>(memory);
  const auto column = static_cast<unsigned>(operation);
  return row < space_count && column < op_count ? gpu.instructions[row][column] : architecture::widths{};
}

/// The most bytes that one lane moves in this instruction; 0 if the GPU lacks it.
constexpr int widest(const architecture& gpu, space memory, op operation) {
  int all = widths_of(gpu, memory, operation).all();
  while ((all & (all - 1)) != 0) all &= all - 1;
  return all;
}

constexpr void resolve_global(const architecture& gpu, op operation, rule& found) {
  const global_rules& global = gpu.global;
  int group = gpu.issue_lanes;
  if (global.group_bytes != 0) group = smaller(group, global.group_bytes / found.width);
  found.groups = lane_groups::of(group, gpu.lanes);
  found.bytes = operation == op::load ? global.load_bytes : global.store_bytes;
  found.shift_period = larger(found.bytes, found.width);
  if (global.scheme == global_rules::coalescer::shrinking) {
    found.scheme = scheme::shrinking_segments;
    found.shift_period = found.bytes = smaller(32 * found.width, 128);
  } else if (global.scheme == global_rules::coalescer::in_order) {
    found.scheme = scheme::ordered_segments;
    found.shift_period = larger(16 * found.width, 32);
    found.bytes = smaller(found.shift_period, 128);
  }
  if (operation == op::copy_async_past_l1) {
    found.scheme = scheme::refetched_sectors;
    found.source_period = 32;
  }
  if (found.atomic && found.width == 2) found.scheme = scheme::retried_sectors;
  if (found.atomic) found.shift_period = larger(found.shift_period, 128);  // `lines_may_cross` looks at lines
  found.unit_shift = log2_of(found.bytes);
  found.far_period = found.shift_period;
}

constexpr void resolve_shared(const architecture& gpu, op operation, int matrices, rule& found) {
  const shared_rules& shared = gpu.shared;
  found.loads = operation == op::load;
  const bank_rules& banks = (found.loads ? shared.load : shared.store)[found.width <= 4 ? 0 : found.width == 8 ? 1 : 2];
  const int unit = larger(found.width, shared.bank_bytes);
  found.scheme = shared.one_broadcast ? scheme::broadcast_banks : scheme::banks;
  found.groups = banks.groups;
  found.unit_shift = log2_of(unit);
  found.banks_per_slot = unit / shared.bank_bytes;
  found.slots = banks.banks / found.banks_per_slot;
  found.bytes = banks.banks * shared.bank_bytes * shared.words_at_once;
  found.row_shift = log2_of(found.bytes);
  found.surcharge = banks.surcharge;
  found.passes = shared.one_broadcast ? found.banks_per_slot : 1;
  found.pairs = found.loads && shared.pairs_loads && found.width >= 8;
  found.exact = banks.surcharge == 0;
  found.shift_period = shared.words_at_once > 1 ? found.bytes : unit;
  found.far_period = found.bytes;
  if (operation == op::increment && shared.merges_increments) found.atomic = false;
  if ((operation == op::float_atomic || operation == op::float_reduction) && shared.adds_by_swapping) {
    found.scheme = scheme::retried_swaps;
    found.pairs_when_retried = shared.pairs_loads && found.width >= 8;
  }
  if (is_copy(operation)) {
    found.scheme = operation == op::copy_async ? scheme::copy_through_l1 : scheme::copy_past_l1;
    found.source_period = 128;
    if (operation == op::copy_async_past_l1) found.shift_period = 128;
  }
  if (is_matrix(operation)) {
    found.groups = lane_groups::of(8, 8 * matrices);
    found.lanes = first_lanes(8 * matrices);
  }
}

constexpr void resolve_constant(const architecture& gpu, rule& found) {
  found.scheme = scheme::serial_reads;
  found.groups = lane_groups::of(gpu.issue_lanes, gpu.lanes);
  found.bytes = 4;
  found.passes = larger(found.width / 4, 1);
  found.shift_period = found.far_period = found.width;
}

constexpr bool is_matrix_count(int matrices) { return matrices == 1 || matrices == 2 || matrices == 4; }

/// A copy has a rule for each end. Its requests hold that end in `address`, and the other in `source`.
constexpr rule rule_for(const architecture& gpu, space memory, op operation, int width, int matrices) {
  rule found{};
  const architecture::widths has = widths_of(gpu, memory, operation);
  if (width <= 0 || (width & (width - 1)) != 0 || (has.all() & width) == 0) return found;
  if (is_matrix(operation) && !is_matrix_count(matrices)) return found;
  found.exists = true;
  found.basis = (has.measured & width) != 0    ? basis::measured
                : (has.published & width) != 0 ? basis::published
                                               : basis::assumed;
  found.lanes = first_lanes(gpu.lanes);
  found.width = width;
  found.width_shift = log2_of(width);
  found.atomic = is_atomic(operation);
  if (memory == space::global) resolve_global(gpu, operation, found);
  if (memory == space::shared) resolve_shared(gpu, operation, matrices, found);
  if (memory == space::constant) resolve_constant(gpu, found);
  return found;
}

}  // namespace coalescing::detail
