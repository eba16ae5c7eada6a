// A fault as a run sees it. findings/faults.hpp puts it into words.
#pragma once

#include <coalesce/audit/code/program.hpp>

namespace coalescing::detail::auditing {

/// In the order of the report, where causes come before their effects.
enum class fault_kind {
  out_of_bounds,
  misaligned,
  divergent_barrier,
  race,
  missing_proxy_fence,
  uninitialized,
  trap,
  deadlock
};

inline constexpr const char* fault_names[] = {
    "out_of_bounds", "misaligned", "divergent_barrier", "race", "missing_proxy_fence",
    "uninitialized", "trap",       "deadlock"};

/// The further cases that the message of a fault must distinguish.
enum class circumstance {
  none,
  wrapped,  // an index overflowed, and the address is inside its buffer all the same
  // Races. One with no circumstance lacks a barrier.
  in_flight,
  not_started,
  may_have_ended,
  unawaited_at_exit,

  // Uninitialized values, by where they go.
  to_store,
  to_address,
  to_branch,
  to_mbarrier,
  // Divergent barriers.
  split_warp,
  outside_mask,
  absent_lanes,
  // Deadlocks, by what is waited for.
  on_barrier,
  on_mbarrier,
  on_flag,
  on_others,
  // Traps.
  null_call,
};

struct fault_side {
  int instruction = -1;
  int access = -1;  // -1 if the instruction makes none
  long long block = 0;
  int thread = 0;
};

struct run_fault {
  fault_kind kind;
  fault_side side, other = {};
  auditing::circumstance circumstance = auditing::circumstance::none;
  memory_kind memory = memory_kind::global;
  long long address = 0;
  /// Bytes and alignment of an access; a mask; a barrier's threads that came and that it wants; or the arrivals and the
  /// bytes that an mbarrier still expects.
  std::array<long long, 2> figures = {};
  bool is_warning = false;  // a violation of the PTX ISA that is common in working code
};

}  // namespace coalescing::detail::auditing
