// The sixteen barriers of a block.
#pragma once

#include <coalesce/audit/run/memory_unit.hpp>

namespace coalescing::detail::auditing {

struct block_barrier {
  lane_set arrived = 0, waiting = 0;  // a bit for each warp
  word threads = 0;                   // that it waits for; 0 for all that have not exited

  // For __syncthreads_count and its kin.
  barrier_kind kind = barrier_kind::sync;
  int result_row = -1;
  word voters = 0, ayes = 0;
  doubt vote_doubt;

  /// `in` has the guard, the barrier's number, the count of threads and the vote.
  void arrive(const step& it, const row* const* in, const warp& owner, lane_set lanes) {
    const auto how = static_cast<barrier_kind>(it.setting);
    arrived |= lane_bit(owner.number);
    threads = in[2]->lane[first_lane(lanes)];
    if (how == barrier_kind::arrive) return;
    waiting |= lane_bit(owner.number);
    kind = how;
    result_row = it.out.empty() ? -1 : it.out[0];
    voters += __builtin_popcount(lanes);
    ayes += __builtin_popcount(lanes & true_lanes(*in[3]));
    if ((lanes & ~in[3]->known) != 0) vote_doubt = in[3]->origin;
    if ((lanes & owner.doubts.ragged) != 0) vote_doubt = owner.doubts.origin;
  }

  bool is_complete(lane_set live_warps) const {
    if (threads == 0) return arrived != 0 && (live_warps & ~arrived) == 0;
    return static_cast<word>(__builtin_popcount(arrived) * warp_size) >= threads;
  }

  /// Lets its warps go on, and starts anew.
  void release(std::vector<warp>& warps) {
    const word result = kind == barrier_kind::count ? ayes : kind == barrier_kind::all ? ayes == voters : ayes != 0;
    for_each_lane(waiting, [&](int number) {
      warp& it = warps[number];
      const lane_set lanes = it.lanes_that(path::waiting::for_barrier);
      if (result_row >= 0)
        assign(it.rows[result_row], vote_doubt ? row{{}, 0, lanes, vote_doubt} : filled_with(result), lanes);
      if (lanes == it.alive && it.paths.size() == 1 && it.forks.empty()) it.regain_convergence();
      it.resume(lanes);
    });
    *this = {};
  }
};

class block_barriers {
 public:
  lane_set live_warps = 0;

  explicit block_barriers(memory_unit& memory) : memory_(memory) {}

  void start_block(std::size_t warps) {
    all_ = {};
    live_warps = every_lane >> (warp_size - warps);
    waiting_warps_ = 0;
  }

  lane_set moving_warps() const { return live_warps & ~waiting_warps_; }

  /// A barrier that may not be reached at all cannot be relied on to prevent a race.
  void arrive(const step& it, const row* const* in, const warp& owner, lane_set lanes) {
    last_ = {doubt::reason::synchronisation, it.instruction};
    if ((lanes & ~(in[0]->known & in[1]->known & in[2]->known)) != 0 || !owner.forks.empty())
      memory_.leave_open(subject::races, it.instruction, owner.forks.empty() ? last_ : owner.forks.back().origin);
    block_barrier& barrier = all_[in[1]->lane[first_lane(lanes)] % all_.size()];
    barrier.arrive(it, in, owner, lanes);
    waiting_warps_ |= barrier.waiting;
  }

  /// Only a barrier of all warps is modelled for races. `by_force` is for a block in which no warp can move: the GPU
  /// would hang, or the audit has lost count.
  void release(std::vector<warp>& warps, bool by_force) {
    for (block_barrier& it : all_) {
      if (it.arrived == 0 || !(by_force || it.is_complete(live_warps))) continue;
      if (it.waiting == live_warps) {
        memory_.pass_barrier();
      } else {
        memory_.leave_open(subject::ordering, last_.instruction, last_);
        if (by_force) memory_.leave_open(subject::races, last_.instruction, last_);
      }
      waiting_warps_ &= ~it.waiting;
      it.release(warps);
    }
  }

 private:
  memory_unit& memory_;
  std::array<block_barrier, 16> all_;
  lane_set waiting_warps_ = 0;
  doubt last_;
};

}  // namespace coalescing::detail::auditing
