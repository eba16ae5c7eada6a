// Happens-before among the threads of one cluster, as vector clocks. Every kind of synchronisation is built from the
// four operations here: publish, acquire, sync_lanes and sync_block.
//
// A single counter gives the time, and advances at each synchronisation. A clock has a slot for each thread, and one
// for each other source of progress: an mbarrier's phases, the cluster barrier's phases, a tensor core's products.
// Lanes with equal clocks share one immutable object. __syncwarp and __syncthreads, by far the most common, only raise
// a lower bound called the floor.
#pragma once

#include <coalesce/audit/code/row.hpp>

#include <algorithm>
#include <memory>
#include <vector>

namespace coalescing::detail::auditing {

using instant = word;
inline constexpr instant never = ~instant{0};

/// How many releases of each flag are known, sorted by flag. See flags.hpp.
using flag_counts = std::vector<std::pair<long long, word>>;

inline std::shared_ptr<const flag_counts> merged(const std::shared_ptr<const flag_counts>& a,
                                                 const std::shared_ptr<const flag_counts>& b) {
  if (!a || !b || a == b) return a ? a : b;
  flag_counts all(a->size() + b->size());
  std::merge(a->begin(), a->end(), b->begin(), b->end(), all.begin());
  const auto kept = std::unique(all.rbegin(), all.rend(), [](auto& x, auto& y) { return x.first == y.first; });
  all.erase(all.begin(), kept.base());
  return all == *a ? a : all == *b ? b : std::make_shared<const flag_counts>(std::move(all));
}

struct vector_clock {
  std::vector<instant> slots;
  std::shared_ptr<const flag_counts> flags;

  instant at(int slot) const { return static_cast<std::size_t>(slot) < slots.size() ? slots[slot] : 0; }

  bool has_seen(long long flag, word release) const {
    if (!flags) return false;
    const auto place = std::lower_bound(flags->begin(), flags->end(), std::pair(flag, release));
    return place != flags->end() && place->first == flag;
  }

  void raise(int first, int count, instant time) {
    if (slots.size() < static_cast<std::size_t>(first) + count) slots.resize(first + count);
    for (instant *it = &slots[first], *end = it + count; it != end; ++it) *it = std::max(*it, time);
  }

  void join(const vector_clock& other) {
    if (slots.size() < other.slots.size()) slots.resize(other.slots.size());
    std::transform(other.slots.begin(), other.slots.end(), slots.begin(), slots.begin(),
                   [](instant a, instant b) { return a < b ? b : a; });
    flags = merged(flags, other.flags);
  }
};

/// A null clock has seen no events.
using shared_clock = std::shared_ptr<const vector_clock>;

inline shared_clock joined(const shared_clock& a, const shared_clock& b) {
  if (!a || !b || a == b) return a ? a : b;
  auto both = std::make_shared<vector_clock>(*a);
  both->join(*b);
  const auto equals = [&](const shared_clock& it) { return both->slots == it->slots && both->flags == it->flags; };
  return equals(b) ? b : equals(a) ? a : both;
}

/// When an access completes. An asynchronous one is complete once its own thread has waited for it, or for any thread
/// whose clock has `slot_value` in `slot`.
struct completion {
  instant time = never;
  int slot = -1;
  instant slot_value = 0;
  bool is_only_for_copies = false;  // the slot orders it only before the copy engine's accesses

  // An atomic write is also complete for any thread that has read it, or a later value of its word.
  long long flag = 0;
  word release = 0;
};

/// The lanes of a warp whose access does not happen before this clock.
inline lane_set unknown_to(const vector_clock* clock, int warp, lane_set lanes, const completion& done) {
  if (clock == nullptr) return lanes;
  if (done.slot >= 0 && clock->at(done.slot) >= done.slot_value) return 0;
  if (done.release != 0 && clock->has_seen(done.flag, done.release)) return 0;
  if (clock->slots.size() < static_cast<std::size_t>(warp + 1) * warp_size) return lanes;
  const instant* const known = &clock->slots[static_cast<std::size_t>(warp) * warp_size];
  return lanes & lanes_where([&](int lane) { return known[lane] < done.time; });
}

/// Warps are numbered through the whole cluster here.
class clocks {
 public:
  struct lane_group {
    lane_set lanes;
    shared_clock clock;
  };

  void start(int blocks, int warps_per_block) {
    warps_per_block_ = warps_per_block;
    warps_.resize(static_cast<std::size_t>(blocks) * warps_per_block);
    for (std::size_t index = 0; index < warps_.size(); ++index) {
      warps_[index].groups.resize(1);
      warps_[index].groups[0] = {every_lane, nullptr};
      warps_[index].floor = 0;
      warps_[index].rank = static_cast<int>(index) / warps_per_block;
    }
    floors_.assign(blocks, 0);
    next_slot_ = cluster_barrier_slot() + 1;
    now_ = 1;
  }

  instant now() const { return now_; }
  instant floor_of_block(int rank) const { return floors_[rank]; }
  int rank_of(int warp) const { return warps_[warp].rank; }
  int cluster_barrier_slot() const { return static_cast<int>(warps_.size()) * warp_size; }
  int new_slot() { return next_slot_++; }
  const std::vector<lane_group>& groups_of(int warp) const { return warps_[warp].groups; }

  /// Whether all that a warp did up to a time precedes all that `observer` does from now on.
  bool is_below_floor(int warp, instant time, int observer) const {
    const warp_clocks& it = warps_[observer];
    return (time <= floors_[it.rank] && warps_[warp].rank == it.rank) || (warp == observer && time <= it.floor);
  }

  /// Whether what thread `lane` of a warp did up to a time precedes what another thread does from now on.
  bool precedes(int warp, int lane, instant time, int observer, int its_lane) const {
    if ((warp == observer && lane == its_lane) || is_below_floor(warp, time, observer)) return true;
    const vector_clock* clock = clock_of(observer, its_lane);
    return clock != nullptr && clock->at(warp * warp_size + lane) >= time;
  }

  const vector_clock* clock_of(int warp, int lane) const {
    for (const lane_group& it : warps_[warp].groups)
      if ((it.lanes & lane_bit(lane)) != 0) return it.clock.get();
    return nullptr;
  }

  /// Advances the time for an event that is not an access, so that later accesses can be ordered after it.
  instant tick() { return now_++; }

  /// Release: joins the history of some lanes, and everything that happens before it, into a clock.
  void publish(int warp, lane_set lanes, vector_clock& into) {
    const warp_clocks& it = warps_[warp];
    for (const lane_group& group : it.groups)
      if ((group.lanes & lanes) != 0 && group.clock) into.join(*group.clock);
    const int threads = warps_per_block_ * warp_size;
    if (floors_[it.rank] != 0) into.raise(it.rank * threads, threads, floors_[it.rank]);
    into.raise(warp * warp_size, warp_size, lanes == every_lane ? now_ : it.floor);
    for_each_lane(lanes == every_lane ? 0 : lanes, [&](int lane) { into.slots[warp * warp_size + lane] = now_; });
    ++now_;
  }

  void acquire(int warp, lane_set lanes, const shared_clock& clock) {
    if (!clock) return;
    std::vector<lane_group>& groups = warps_[warp].groups;
    for (std::size_t i = 0, count = groups.size(); i < count; ++i) {
      const lane_set inside = groups[i].lanes & lanes;
      if (inside == 0) continue;
      shared_clock more = joined(groups[i].clock, clock);
      if (more == groups[i].clock) continue;
      groups[i].lanes &= ~inside;
      const auto alike =
          std::find_if(groups.begin(), groups.end(), [&](const lane_group& it) { return it.clock == more; });
      alike == groups.end() ? groups.push_back({inside, std::move(more)}) : void(alike->lanes |= inside);
    }
    groups.erase(std::remove_if(groups.begin(), groups.end(), [](const lane_group& it) { return it.lanes == 0; }),
                 groups.end());
  }

  /// Orders some lanes among themselves. Lanes that have exited count as having taken part, if all others do.
  void sync_lanes(int warp, lane_set lanes, lane_set alive) {
    if ((alive & ~lanes) == 0) {
      warp_clocks& it = warps_[warp];
      if (it.groups.size() > 1) it.groups.assign(1, {every_lane, known_to_any(warp, nullptr)});
      it.floor = now_++;
    } else if ((lanes & (lanes - 1)) != 0) {
      auto together = std::make_shared<vector_clock>();
      publish(warp, lanes, *together);
      acquire(warp, lanes, together);
    }
  }

  void sync_block(int rank) {
    const int first = rank * warps_per_block_, end = first + warps_per_block_;
    shared_clock all;
    for (int warp = first; warp < end; ++warp) all = known_to_any(warp, all);
    for (int warp = first; warp < end && all; ++warp) warps_[warp].groups.assign(1, {every_lane, all});
    floors_[rank] = now_++;
  }

 private:
  struct warp_clocks {
    std::vector<lane_group> groups;
    instant floor = 0;
    int rank = 0;
  };

  shared_clock known_to_any(int warp, shared_clock all) const {
    for (const lane_group& it : warps_[warp].groups) all = joined(all, it.clock);
    return all;
  }

  std::vector<warp_clocks> warps_;
  std::vector<instant> floors_;  // of each block
  int warps_per_block_ = 0, next_slot_ = 0;
  instant now_ = 1;
};

}  // namespace coalescing::detail::auditing
