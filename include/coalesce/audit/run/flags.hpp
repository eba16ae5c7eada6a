// Ordering through memory: a fence and an atomic write release, and an atomic read of that word acquires.
//
// Within a cluster, a flag carries a vector clock. Between clusters that would need a slot for each thread of the grid.
// So there a thread only counts the releases of each flag that it has seen, and each cluster stores its own releases.
#pragma once

#include <coalesce/audit/run/clocks.hpp>

#include <map>
#include <unordered_map>

namespace coalescing::detail::auditing {

class flag_table {
 public:
  static constexpr std::size_t most_releases = 1 << 18;

  void clear() {
    if (!flags_.empty()) *this = {};
  }
  bool is_full() const { return releases_ + flags_.size() >= most_releases; }

  word next_release(long long flag) const {
    const auto found = flags_.find(flag);
    return found == flags_.end() ? 1 : found->second.count + 1;
  }

  /// `in_cluster` is what the write releases to its own cluster, and `in_grid` to all others. Either may be null.
  void release(long long flag, long long cluster, const shared_clock& in_cluster, const shared_clock& in_grid) {
    state& it = flags_[flag];
    it.implied = merged(it.implied, std::make_shared<const flag_counts>(1, std::pair(flag, ++it.count)));
    if (in_cluster) it.within[cluster] = joined(it.within[cluster], in_cluster);
    if (!in_grid) return;
    ++releases_;
    by_cluster_[cluster].push_back({flag, it.count, in_grid});
    it.implied = merged(it.implied, in_grid->flags);
  }

  /// What a thread of a cluster learns by reading a flag.
  shared_clock offered(long long flag, long long cluster) const {
    const auto found = flags_.find(flag);
    if (found == flags_.end()) return nullptr;
    const auto own = found->second.within.find(cluster);
    const shared_clock near = own == found->second.within.end() ? nullptr : own->second;
    return joined(near, std::make_shared<const vector_clock>(vector_clock{{}, found->second.implied}));
  }

  /// The lanes of another cluster's access that do not happen before this clock.
  lane_set unordered(const vector_clock* clock, long long cluster, int warp, lane_set lanes,
                     const completion& done) const {
    if (clock == nullptr || !clock->flags) return lanes;
    if (done.release != 0 && clock->has_seen(done.flag, done.release)) return 0;
    const auto found = by_cluster_.find(cluster);
    if (found == by_cluster_.end()) return lanes;
    for (auto it = found->second.rbegin(); it != found->second.rend() && lanes != 0; ++it)
      if (clock->has_seen(it->flag, it->number)) lanes = unknown_to(it->clock.get(), warp, lanes, done);
    return lanes;
  }

 private:
  struct state {
    word count = 0;
    std::shared_ptr<const flag_counts> implied;  // its own releases, and those that its releasers had seen
    std::map<long long, shared_clock> within;    // by cluster
  };
  struct released {
    long long flag;
    word number;
    shared_clock clock;
  };

  std::unordered_map<long long, state> flags_;
  std::unordered_map<long long, std::vector<released>> by_cluster_;
  std::size_t releases_ = 0;
};

/// The fences of one cluster.
///
/// A write releases the earlier accesses that any fence has covered. That is slightly more lenient than the PTX model,
/// which requires the fence in the writing thread. It also accepts the common idiom in which all threads fence, call
/// __syncthreads(), and one sets the flag.
class fences {
 public:
  void start(std::size_t warps) {
    covered_[0] = covered_[1] = {};
    proxy_fences_.resize(warps);
    for (auto& it : proxy_fences_) it.clear();
  }

  void add(clocks& order, int warp, lane_set lanes, bool reaches_device) {
    order.publish(warp, lanes, covered_[0]);
    if (reaches_device) order.publish(warp, lanes, covered_[1]);
  }
  void add_for_proxy(clocks& order, int warp, lane_set lanes) { proxy_fences_[warp].emplace_back(order.tick(), lanes); }

  bool has_any() const { return !covered_[0].slots.empty(); }

  shared_clock released(clocks& order, int warp, lane_set lanes, bool to_device) const {
    const vector_clock& covered = covered_[to_device ? 1 : 0];
    if (covered.slots.empty()) return nullptr;
    auto it = std::make_shared<vector_clock>();
    order.publish(warp, lanes, *it);
    for (std::size_t slot = 0; slot < it->slots.size(); ++slot)
      it->slots[slot] = std::min(it->slots[slot], covered.at(static_cast<int>(slot)));
    return it;
  }

  /// Whether a warp has made a proxy fence since a time.
  bool has_proxy_fence(int warp, instant time) const {
    return !proxy_fences_[warp].empty() && proxy_fences_[warp].back().first >= time;
  }

  /// The lanes of a warp that have no proxy fence after a time, and before what a thread does now.
  lane_set without_proxy_fence(const clocks& order, int warp, lane_set lanes, instant time, int observer,
                               int its_lane) const {
    const auto& all = proxy_fences_[warp];
    for (auto it = std::lower_bound(all.begin(), all.end(), std::pair(time, lane_set{0}));
         it != all.end() && lanes != 0; ++it) {
      if (order.is_below_floor(warp, it->first, observer)) {
        lanes &= ~it->second;
        continue;
      }
      const lane_set unknown = unknown_to(order.clock_of(observer, its_lane), warp, it->second, {it->first});
      lanes &= ~(it->second & ~(unknown & ~(warp == observer ? lane_bit(its_lane) : 0)));
    }
    return lanes;
  }

 private:
  vector_clock covered_[2];  // by any fence, and by those for the whole device
  std::vector<std::vector<std::pair<instant, lane_set>>> proxy_fences_;  // of each warp, in order
};

}  // namespace coalescing::detail::auditing
