// A warp's lanes, as paths that diverge at branches and reconverge where the code says so.
//
// The count of requests depends on which lanes are together, so BSSY, BSYNC, BREAK and WARPSYNC are followed literally.
#pragma once

#include <coalesce/audit/run/faults.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

namespace coalescing::detail::auditing {

/// Lanes that issue together.
struct lane_path {
  enum class waiting : char { no, for_the_others, for_convergence, for_lanes, for_barrier, for_memory };

  int next = 0;  // instruction
  lane_set lanes = 0;
  waiting waits = waiting::no;
  int barrier_row = 0;                         // each lane's entry there has the lanes that it waits for
  bool is_retrying = false, may_fail = false;  // the instruction at which it waited for memory
};

/// What is not known of a warp's control flow, since it passed a branch on unknown data.
struct lane_doubts {
  lane_set maybe = 0;   // may not be executing this code at all
  lane_set ragged = 0;  // the subset that may be inactive independently of the rest of the warp
  lane_set loose = 0;   // may have diverged from the rest of their path
  doubt origin;
};

/// A branch on unknown data, whose sides are run one after the other. See forks.hpp.
struct fork {
  int branch, join;
  lane_set undecided;
  bool is_uniform;
  doubt origin;
  lane_path second_side;
  std::vector<lane_path> outside;  // the warp's other paths, which wait meanwhile
  std::vector<row> other_rows;
  lane_doubts before;
  lane_set arrived[2] = {};
  int arrivals = 0;
  lane_set trapped = 0, loose_at_join = 0, maybe_at_join = 0;
  int side = 0;
  lane_set plausible = 0, would_jump = 0;  // of the undecided lanes
};

/// Lanes that reconverge after a wait, and the first and the last of their paths.
struct reconvergence {
  lane_set lanes, missing;
  lane_path first, last;
};

struct warp {
  int index = 0, rank = 0, number = 0;  // in the cluster, its block's, and in the block
  std::vector<row> rows;
  std::vector<lane_path> paths;
  std::vector<fork> forks;
  lane_set alive = 0;
  lane_doubts doubts;
  doubt has_yielded;                           // with other lanes waiting, since it was last all together
  int open_ends = 0;                           // how often lanes may have left for good on unknown data
  std::vector<long long> turns;                // how often it has reached each access
  std::map<int, row> overflows;                // the multiples of 2^32 that each watched product has lost, if any
  std::pair<int, lane_set> last_store{-1, 0};  // its instruction and its lanes
  std::pair<int, lane_set> last_store_of_exited{-1, 0};  // that lanes made on their own, before they exited
  int last_poll = -1;                                    // the instruction
  run_fault last_wait{};                                 // reported as a deadlock if it never ends
  bool has_met_apart = false;  // lanes that came to different instructions passed its last WARPSYNC

  bool is_done() const { return paths.empty() && forks.empty(); }

  void regain_convergence() {
    doubts.loose = 0;
    has_yielded = {};
  }

  /// The compiler puts YIELD in loops that might wait for other lanes. Lanes at a BSYNC may then continue without those
  /// in the loop, depending on the GPU's scheduler. So from here on, no BSYNC guarantees reconvergence.
  void end_yield() {
    const lane_set yielding = lanes_that(lane_path::waiting::for_the_others);
    for (lane_path& it : paths) {
      if ((it.lanes & yielding) == 0) continue;
      it.waits = lane_path::waiting::no;
      if (it.lanes != alive || (doubts.loose | doubts.ragged) != 0) has_yielded = {doubt::reason::yield, it.next - 1};
      if (it.lanes != yielding) {  // groups in one loop may join
        doubts.loose |= yielding;
        doubts.origin = has_yielded;
      }
    }
  }

  lane_set lanes_that(lane_path::waiting waits) const {
    lane_set found = 0;
    for (const lane_path& it : paths) found |= it.waits == waits ? it.lanes : 0;
    return found;
  }

  /// Makes the last path wait for the lanes of its masks; with `parts`, as one path for each mask.
  void await_lanes(const row& masks, int barrier_row, bool parts) {
    const lane_path whole = paths.back();
    paths.pop_back();
    assign(rows[barrier_row], masks, whole.lanes);
    if ((whole.lanes & ~masks.known) != 0) doubts.origin = masks.origin;
    for (lane_set rest = whole.lanes; rest != 0; rest &= ~paths.back().lanes) {
      const lane_set lanes = parts ? rest & lanes_equal_to(masks, masks.lane[first_lane(rest)]) : rest;
      paths.push_back({whole.next, lanes, lane_path::waiting::for_lanes, barrier_row});
    }
  }

  /// BREAK: removes these lanes from the convergence barrier, so that the other lanes no longer wait for them.
  void leave_barrier(int barrier_row, lane_set lanes) {
    row& barrier = rows[barrier_row];
    for_each_lane(lanes, [&](int lane) {
      const lane_set members = barrier.lane[lane];
      for_each_lane(members & lanes_equal_to(barrier, members), [&](int member) { barrier.lane[member] &= ~lanes; });
      barrier.lane[lane] = 0;
    });
  }

  /// Resumes the waiting paths among `lanes`, and merges those that are at the same instruction.
  void resume(lane_set lanes) {
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if ((paths[i].lanes & lanes) == 0) continue;
      paths[i].waits = lane_path::waiting::no;
      for (std::size_t j = paths.size(); --j > i;) {
        if ((paths[j].lanes & lanes) == 0 || paths[j].next != paths[i].next) continue;
        paths[i].lanes |= paths[j].lanes;
        paths.erase(paths.begin() + static_cast<std::ptrdiff_t>(j));
      }
    }
  }

  /// Resumes one group whose lanes have all arrived, if there is one. With `by_force` it does not wait for lanes that
  /// cannot arrive, such as those on the other side of a fork. The GPU might have reconverged those, so all are marked
  /// loose.
  std::optional<reconvergence> resume_a_group(lane_path::waiting waits, bool by_force) {
    for (const lane_path& it : paths) {
      if (it.waits != waits) continue;
      row& barrier = rows[it.barrier_row];
      lane_set expected = it.lanes, present = 0;  // a lane that has exited is not waited for
      for_each_lane(it.lanes, [&](int lane) { expected |= barrier.lane[lane] & alive; });
      int count = 0;
      lane_path last = it;
      for (const lane_path& other : paths) {
        if (other.waits != it.waits || other.barrier_row != it.barrier_row || (other.lanes & expected) == 0) continue;
        // In a recursion, lanes wait at the same barrier on several levels. Their masks distinguish the levels.
        if ((it.lanes & lanes_equal_to(barrier, barrier.lane[first_lane(other.lanes & expected)])) == 0) continue;
        present |= other.lanes;
        ++count;
        if (other.next != it.next) last = other;
      }
      const lane_set missing = expected & ~present;
      if (missing != 0 && !by_force) continue;

      const bool is_convergence = it.waits == lane_path::waiting::for_convergence;
      if (missing != 0 || (present & ~barrier.known) != 0) {
        doubts.loose |= expected;
        forget(barrier, missing, doubts.origin);
      } else if (is_convergence && has_yielded) {
        if (count > 1) {
          doubts.loose |= present;
          doubts.origin = has_yielded;
        }
      } else if (is_convergence) {
        doubts.loose &= ~present;
      } else if (barrier.lane[first_lane(present)] == every_lane && forks.empty()) {
        regain_convergence();
      }
      const reconvergence met{present, missing, it, last};
      resume(present);
      return met;
    }
    return {};
  }
};

}  // namespace coalescing::detail::auditing
