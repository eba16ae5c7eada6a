// The sixteen barriers of a block. They count whole warps, and do not wait for those that have exited.
#pragma once

#include <coalesce/audit/run/context.hpp>

namespace coalescing::detail::auditing {

struct block_barrier {
  lane_set arrived = 0, waiting = 0;        // a bit for each warp
  word arrivals = 0;                        // in threads
  word threads = 0;                         // that it waits for; 0 for all that have not exited
  std::unique_ptr<vector_clock> published;  // by bar.arrive

  // For __syncthreads_count, __syncthreads_and and __syncthreads_or.
  barrier_kind kind = barrier_kind::sync;
  int result_row = -1;
  word voters = 0, ayes = 0;
  doubt vote_doubt;

  /// `in` has the guard, the barrier's number, the count of threads and the vote.
  void arrive(const step& it, const row* const* in, const warp& owner, lane_set lanes) {
    const auto how = static_cast<barrier_kind>(it.setting);
    if ((waiting & lane_bit(owner.number)) == 0) arrivals += warp_size;
    arrived |= lane_bit(owner.number);
    threads = in[2]->lane[first_lane(lanes)];
    if (how == barrier_kind::arrive) return;
    waiting |= lane_bit(owner.number);
    kind = how;
    result_row = it.out.empty() ? -1 : it.out[0];
    if (result_row < 0) return;
    voters += __builtin_popcount(lanes);
    ayes += __builtin_popcount(lanes & true_lanes(*in[3]));
    if ((lanes & ~in[3]->known) != 0) vote_doubt = in[3]->origin;
    if ((lanes & owner.doubts.ragged) != 0) vote_doubt = owner.doubts.origin;
  }

  bool is_complete(lane_set live_warps, int warps) const {
    if (threads == 0) return (live_warps & ~arrived) == 0;
    return arrivals >= threads || (waiting == live_warps && threads <= static_cast<word>(warps * warp_size));
  }

  /// Releases the waiting warps and resets the barrier. `warps` points to the block's first warp.
  void release(warp* warps) {
    const word result = kind == barrier_kind::count ? ayes : kind == barrier_kind::all ? ayes == voters : ayes != 0;
    for_each_lane(waiting, [&](int number) {
      warp& it = warps[number];
      const lane_set lanes = it.lanes_that(lane_path::waiting::for_barrier);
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

  explicit block_barriers(cluster_state& cluster) : cluster_(&cluster) {}

  void start() {
    for_each_lane(std::exchange(in_use_, 0), [&](int id) { all_[id] = {}; });
    live_warps = every_lane >> (warp_size - cluster_->warps_per_block);
    waiting_warps_ = 0;
  }

  lane_set moving_warps() const { return live_warps & ~waiting_warps_; }

  /// A barrier that may not be reached at all cannot be relied on to prevent a race.
  void arrive(const step& it, const row* const* in, const warp& owner, lane_set lanes) {
    if ((lanes & ~(in[0]->known & in[1]->known & in[2]->known)) != 0 || !owner.forks.empty())
      cluster_->lose_order(it.instruction, owner.forks.empty() ? doubt{doubt::reason::synchronisation, it.instruction}
                                                               : owner.forks.back().origin);
    const word id = in[1]->lane[first_lane(lanes)] % all_.size();
    block_barrier& barrier = all_[id];
    in_use_ |= 1U << id;
    barrier.arrive(it, in, owner, lanes);
    waiting_warps_ |= barrier.waiting;
    ++cluster_->events;
    if (static_cast<barrier_kind>(it.setting) != barrier_kind::arrive) return;
    if (!barrier.published) barrier.published = std::make_unique<vector_clock>();
    cluster_->order.publish(owner.index, every_lane, *barrier.published);
  }

  /// Ends the barriers that are complete, or `by_force` all of them. `warps` is the block's first.
  void release(warp* warps, bool by_force = false) {
    for_each_lane(in_use_, [&](int id) {
      block_barrier& it = all_[id];
      if (!by_force && !it.is_complete(live_warps, cluster_->warps_per_block)) return;
      order(it, warps);
      waiting_warps_ &= ~it.waiting;
      in_use_ &= ~(1U << id);
      it.release(warps);
      ++cluster_->events;
    });
  }

  /// The threads that have come to the barrier at which a warp waits, and those that it waits for.
  std::array<long long, 2> threads_with(const warp& owner) const {
    for (const block_barrier& it : all_)
      if ((it.waiting & lane_bit(owner.number)) != 0)
        return {it.arrivals, it.threads != 0 ? it.threads : __builtin_popcount(live_warps) * word{warp_size}};
    return {};
  }

 private:
  void order(block_barrier& it, const warp* warps) const {
    clocks& order = cluster_->order;
    if (it.waiting == live_warps) return order.sync_block(warps->rank);
    const std::shared_ptr<vector_clock> all = it.published ? std::move(it.published) : std::make_unique<vector_clock>();
    for_each_lane(it.waiting, [&](int number) { order.publish(warps[number].index, every_lane, *all); });
    for_each_lane(it.waiting, [&](int number) { order.acquire(warps[number].index, every_lane, all); });
  }

  cluster_state* cluster_;
  std::array<block_barrier, 16> all_;
  word in_use_ = 0;  // a bit for each
  lane_set waiting_warps_ = 0;
};

}  // namespace coalescing::detail::auditing
