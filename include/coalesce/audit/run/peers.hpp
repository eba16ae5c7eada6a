// Checks between the blocks of a cluster: the cluster barrier, and that a block is alive while others use its shared
// memory.
#pragma once

#include <coalesce/audit/run/placement.hpp>

namespace coalescing::detail::auditing {

class cluster_peers {
 public:
  explicit cluster_peers(cluster_state& cluster) : cluster_(cluster), order_(cluster.order) {}

  void start() {
    arrived_.assign(cluster_.warps(), 0);
    phases_ = 0;
    gathered_ = {};
    completed_ = nullptr;
    visits_.clear();
    at_exit_.assign(cluster_.blocks > 1 ? cluster_.blocks : 0, {});
  }

  void arrive(const warp& owner, lane_set lanes, bool releases) {
    arrived_[owner.index] |= lanes;
    if (releases) order_.publish(owner.index, lanes, gathered_);
    ++cluster_.events;
  }

  /// False if some thread has neither arrived nor exited.
  bool wait(const std::vector<warp>& all, const warp& owner, lane_set lanes) {
    if ((arrived_[owner.index] & lanes) != 0) {
      const auto is_missing = [this](const warp& it) { return (it.alive & ~arrived_[it.index]) != 0; };
      if (!cluster_.skips_waits && std::any_of(all.begin(), all.end(), is_missing)) return false;
      gathered_.raise(order_.cluster_barrier_slot(), 1, ++phases_);
      completed_ = std::make_shared<const vector_clock>(gathered_);
      arrived_.assign(arrived_.size(), 0);
      ++cluster_.events;
    }
    order_.acquire(owner.index, lanes, completed_);
    return true;
  }

  /// When a thread's current access completes, if even a relaxed arrival at the next barrier orders it.
  completion by_next_barrier(int warp_index, lane_set lanes) const {
    return {order_.now(), order_.cluster_barrier_slot(), phases_ + ((arrived_[warp_index] & lanes) != 0 ? 2 : 1)};
  }

  /// Some lanes touch the shared memory of another block. `done` is given if that is asynchronous.
  void visit(const placement& it, const warp& owner, lane_set lanes, long long address,
             const completion* done = nullptr) {
    lanes &= it.sure;
    if (lanes == 0 || address < 0) return;
    run_fault found{fault_kind::race,
                    cluster_.side(it.what().instruction, it.index, owner, first_lane(lanes)),
                    {-1, -1, cluster_.block_numbers[it.rank]},
                    circumstance::not_started,
                    memory_kind::shared,
                    address};
    if (!has_started(it.rank, order_.clock_of(owner.index, first_lane(lanes)))) report(found);
    found.circumstance = circumstance::may_have_ended;
    visits_.insert_or_assign({it.rank, owner.index, it.index, lanes},
                             std::pair(found, done != nullptr ? *done : by_next_barrier(owner.index, lanes)));
  }

  void note_exit(const warp& owner, lane_set lanes) {
    if (cluster_.blocks > 1) order_.publish(owner.index, lanes, at_exit_[owner.rank]);
  }

  /// A block is alive as long as any of its threads is.
  void finish() {
    for (const auto& [key, visit] : visits_) {
      const auto& [rank, warp_index, access_index, lanes] = key;
      if (unknown_to(&at_exit_[rank], warp_index, lanes, visit.second) != 0) report(visit.first);
    }
  }

 private:
  bool has_started(int rank, const vector_clock* clock) const {
    if (clock == nullptr) return false;
    const int threads = cluster_.warps_per_block * warp_size;
    bool knows_any = clock->at(order_.cluster_barrier_slot()) != 0;
    for (int thread = 0; thread < threads && !knows_any; ++thread) knows_any = clock->at(rank * threads + thread) != 0;
    return knows_any;
  }

  void report(const run_fault& it) {
    cluster_.disorder ? cluster_.results.leave_open(subject::races, it.side.instruction, cluster_.disorder)
                      : cluster_.results.add(it);
  }

  cluster_state& cluster_;
  clocks& order_;
  std::vector<lane_set> arrived_;  // of each warp, in the current phase
  instant phases_ = 0;
  vector_clock gathered_;
  shared_clock completed_;
  std::map<std::tuple<int, int, int, lane_set>, std::pair<run_fault, completion>>
      visits_;                         // the last, by block, warp, access and lanes
  std::vector<vector_clock> at_exit_;  // what any thread of each block knew when it exited
};

}  // namespace coalescing::detail::auditing
