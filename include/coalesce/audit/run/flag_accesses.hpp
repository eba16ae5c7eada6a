// The loads, stores and atomics that acquire or release. flags.hpp keeps what they hand over.
#pragma once

#include <coalesce/audit/run/placement.hpp>

namespace coalescing::detail::auditing {

class flag_accesses {
 public:
  explicit flag_accesses(cluster_state& cluster) : cluster_(cluster) {}

  /// In shared memory, the store of a volatile flag is a plain STS.
  bool releases(const placement& it) const {
    const memory_access& what = it.what();
    const bool is_strong = what.scope != atomic_scope::none ||
                           (it.memory == memory_kind::shared && cluster_.context.code.has_shared_flags);
    return what.writes() && (what.decides || (is_strong && cluster_.fences.has_any()));
  }

  /// For a write that is about to release; -1 if it writes several words.
  int completion_of(const placement& it) {
    completion done{cluster_.order.now()};
    int words = 0;
    for_each_flag(it, [&](long long flag, lane_set /*lanes*/) {
      done.flag = flag;
      ++words;
    });
    done.release = cluster_.kept.flags.next_release(done.flag);
    return words == 1 ? cluster_.add_completion(done) : -1;
  }

  /// Any atomic read acquires, as if a fence followed it: much working code has none there.
  void acquire(const placement& it) {
    for_each_flag(it, [&](long long flag, lane_set lanes) {
      cluster_.order.acquire(it.warp, lanes, cluster_.kept.flags.offered(flag, cluster_.number));
    });
  }

  void release(const placement& it) {
    if (cluster_.kept.flags.is_full())
      return cluster_.lose_order(it.what().instruction, {doubt::reason::too_large, it.what().instruction});
    const bool reaches_grid = it.memory == memory_kind::global && !cluster_.is_counting();
    for_each_flag(it, [&](long long flag, lane_set lanes) {
      cluster_.kept.flags.release(
          flag, cluster_.number, cluster_.fences.released(cluster_.order, it.warp, lanes, false),
          reaches_grid ? cluster_.fences.released(cluster_.order, it.warp, lanes, true) : nullptr);
    });
  }

 private:
  /// Calls `action(flag, lanes)` for each word that some lanes address.
  template <class Action>
  void for_each_flag(const placement& it, Action action) const {
    for (lane_set rest = it.known; rest != 0;) {
      const long long address = it.address[first_lane(rest)] & -4;
      const lane_set alike = rest & lanes_where([&](int lane) { return (it.address[lane] & -4) == address; });
      rest &= ~alike;
      action(
          it.memory == memory_kind::global ? address : ~(cluster_.block_numbers[it.rank] << 20 ^ (address & 0xfffff)),
          alike);
    }
  }

  cluster_state& cluster_;
};

}  // namespace coalescing::detail::auditing
