// Asynchronous operations that their own threads wait for, in groups: cp.async, bulk stores and wgmma.
//
// The hardware counts groups for a whole warp, and cp.async and bulk stores share one counter.
#pragma once

#include <coalesce/audit/run/context.hpp>

#include <deque>

namespace coalescing::detail::auditing {

class asynchronous_groups {
 public:
  explicit asynchronous_groups(cluster_state& cluster) : cluster_(cluster), order_(cluster.order) {}

  void start() {
    if (is_used_ || warps_.empty()) warps_.assign(cluster_.warps(), {});
    is_used_ = false;
    warpgroups_.clear();
  }

  /// Each gives the index of a new completion.
  int add_copy(const warp& owner, lane_set lanes) { return add(warps_[owner.index].copies, owner, lanes); }
  int add_bulk_write(const warp& owner) { return add(warps_[owner.index].bulk_writes, owner, 0); }
  int add_bulk_read(const warp& owner, const run_fault& at_exit) {
    warps_[owner.index].last_bulk_read = {add_copy(owner, 0), at_exit};
    return warps_[owner.index].last_bulk_read->first;
  }

  /// A block's shared memory should outlast the copies that read it.
  void finish() const {
    for (std::size_t index = 0; is_used_ && !cluster_.disorder && index < warps_.size(); ++index)
      if (const auto& last = warps_[index].last_bulk_read; last && cluster_.kept.completions[last->first].time == never)
        cluster_.results.add(last->second);
  }

  void commit_copies(const warp& owner) {
    is_used_ = true;
    ++warps_[owner.index].copy_groups;
  }

  void await_copies(const warp& owner, long long groups_left, bool with_writes) {
    warp_state& it = warps_[owner.index];
    complete(it.copies, it.copy_groups - groups_left);
    if (with_writes) complete(it.bulk_writes, it.copy_groups - groups_left);
  }

  /// cp.async.mbarrier.arrive: the lanes' copies also complete for any thread whose clock reaches `value` in `slot`.
  void signal_copies(const warp& owner, lane_set lanes, int slot, instant value) {
    const std::deque<pending>& copies = warps_[owner.index].copies;
    std::size_t looked_past = 0;
    for (auto it = copies.rbegin(); it != copies.rend() && looked_past < 64; ++it) {
      completion& done = cluster_.kept.completions[it->completion];
      if (done.slot >= 0 || (it->lanes & lanes) == 0) {
        ++looked_past;
      } else {
        done.slot = slot;
        done.slot_value = value;
      }
    }
  }

  // A wait for wgmma covers the warp's own products. But the four warps issue them together, and CUTLASS lets one
  // thread of a warpgroup release a stage to the copy engine. So for the copy engine's accesses, one warp's wait covers
  // all four.

  int add_product(const warp& owner) {
    warp_state& it = warps_[owner.index];
    if (!it.products.empty() && it.products.back().group == it.product_groups) return it.products.back().completion;
    const int index =
        cluster_.add_completion({never, warpgroup_of(owner).slot, static_cast<instant>(it.product_groups + 1), true});
    it.products.push_back({index, it.product_groups, 0});
    is_used_ = true;
    return index;
  }

  void commit_products(const warp& owner, lane_set lanes) {
    is_used_ = true;
    ++warps_[owner.index].product_groups;
    order_.publish(owner.index, lanes, warpgroup_of(owner).at_commits);
    ++cluster_.events;
  }

  /// False until the other warps of the warpgroup have issued those groups too.
  bool await_products(const std::vector<warp>& all, const warp& owner, lane_set lanes, long long groups_left) {
    warp_state& it = warps_[owner.index];
    const long long groups = it.product_groups - groups_left;
    if (groups <= it.awaited_products) return true;
    const int first = owner.index - owner.number % 4,
              end = std::min(first + 4, (owner.rank + 1) * cluster_.warps_per_block);
    for (int other = first; other < end && !cluster_.skips_waits; ++other)
      if (warps_[other].product_groups < groups && all[other].alive != 0) return false;

    it.awaited_products = groups;
    complete(it.products, groups);
    order_.sync_lanes(owner.index, lanes, owner.alive);
    const warpgroup& team = warpgroup_of(owner);
    auto known = std::make_shared<vector_clock>(team.at_commits);
    known->raise(team.slot, 1, static_cast<instant>(groups));
    order_.acquire(owner.index, lanes, known);
    return true;
  }

  /// The products of tcgen05 finish in the order of their issue, so each warp's have one slot.
  int tensor_core_slot(const warp& owner) {
    is_used_ = true;
    int& slot = warps_[owner.index].tensor_core_slot;
    return slot >= 0 ? slot : slot = order_.new_slot();
  }

 private:
  struct pending {
    int completion;
    long long group;
    lane_set lanes;
  };
  struct warp_state {
    std::deque<pending> copies, bulk_writes, products;
    long long copy_groups = 0, product_groups = 0, awaited_products = 0;
    int tensor_core_slot = -1;
    std::optional<std::pair<int, run_fault>>
        last_bulk_read;  // its completion, and the warning if nothing waits for that
  };
  struct warpgroup {
    int slot = -1;
    vector_clock at_commits;
  };

  warpgroup& warpgroup_of(const warp& owner) {
    warpgroup& it = warpgroups_[owner.index - owner.number % 4];
    if (it.slot < 0) it.slot = order_.new_slot();
    return it;
  }

  int add(std::deque<pending>& queue, const warp& owner, lane_set lanes) {
    is_used_ = true;
    queue.push_back({cluster_.add_completion({}), warps_[owner.index].copy_groups, lanes});
    return queue.back().completion;
  }

  void complete(std::deque<pending>& queue, long long groups) {
    for (; !queue.empty() && queue.front().group < groups; queue.pop_front())
      cluster_.kept.completions[queue.front().completion].time = order_.now();
  }

  cluster_state& cluster_;
  clocks& order_;
  std::vector<warp_state> warps_;
  std::map<int, warpgroup> warpgroups_;  // by their first warps
  bool is_used_ = false;
};

}  // namespace coalescing::detail::auditing
