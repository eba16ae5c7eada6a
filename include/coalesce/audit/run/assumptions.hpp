// A run starts with optimistic assumptions about memory. If one proves wrong, it is revised and the run restarts:
//
//   1. A buffer is taken to be used in one way only, so its reads and its atomics cannot race and are not logged.
//   2. A buffer that decides addresses is taken to be read-only, so blocks can run in parallel and keep nothing.
//   3. If it is also written, it is watched: its contents are tracked, and blocks run one at a time.
//   4. What stores write is not computed, until a load needs it.
//   5. If a load reads a word that another warp changes, with no order between them, its results are unknown.
//
// Each revision permanently drops an assumption, so the restarts terminate.
#pragma once

#include <coalesce/audit/code/row.hpp>

#include <atomic>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

namespace coalescing::detail::auditing {

struct assumptions {
  std::set<int> logged_buffers, watched_buffers;
  std::set<int> wanted_stores;  // instructions
  std::set<int> distrusted_accesses;
  doubt global_is_lost;  // a store may go anywhere, or too much is written to track

  // For checking.
  std::set<int> contested_buffers;  // in which clusters conflict, unless they are ordered
  std::set<int> fresh_variables;    // counters and flags that are taken to hold their initial values
  std::set<int> unread_buffers;     // whose contents would have to be fetched, and decide nothing
};

/// Shared by the threads of one run.
class revisions {
 public:
  revisions(assumptions start, std::size_t buffers) : next_(std::move(start)), uses_(buffers) {}

  bool are_needed() const { return are_needed_.load(std::memory_order_relaxed); }
  const assumptions& revised() const { return next_; }

  void distrust(int access_index) {
    revise(kind::distrust, [=](assumptions& it) { return it.distrusted_accesses.insert(access_index).second; });
  }
  void lose_global(doubt why) {
    revise(kind::loss, [=](assumptions& it) { return !std::exchange(it.global_is_lost, why); });
  }
  void want_store(int instruction) {
    revise(kind::tracking, [=](assumptions& it) { return it.wanted_stores.insert(instruction).second; });
  }
  void watch(int buffer) {
    revise(kind::tracking, [=](assumptions& it) {
      it.logged_buffers.insert(buffer);
      return it.watched_buffers.insert(buffer).second;
    });
  }

  /// The first four are a bit for each `touch_kind`.
  enum use : char { read = 1, written = 2, read_atomically = 4, updated = 8, relied_on = 16 };

  std::vector<char> uses() const { return {uses_.begin(), uses_.end()}; }

  void note(int buffer, use how) {
    if ((uses_[buffer].load(std::memory_order_relaxed) & how) != 0) return;
    const int uses = uses_[buffer].fetch_or(how) | how;
    if ((uses & relied_on) != 0 && (uses & (written | updated)) != 0) watch(buffer);
    if ((uses & written) != 0 ? (uses & (read | read_atomically | updated)) != 0
                              : (uses & read) != 0 && (uses & updated) != 0)
      revise(kind::tracking, [=](assumptions& it) { return it.logged_buffers.insert(buffer).second; });
  }

 private:
  enum class kind { tracking, distrust, loss };

  /// A run continues briefly after its first revision. Ignore revisions of other kinds, which may only be consequences
  /// of the first. `change` returns whether it changed anything.
  template <class Change>
  void revise(kind what, Change change) {
    const std::lock_guard lock(mutex_);
    if ((are_needed_ && what != first_) || !change(next_)) return;
    first_ = what;
    are_needed_ = true;
  }

  std::mutex mutex_;
  kind first_ = kind::tracking;
  assumptions next_;
  std::vector<std::atomic<char>> uses_;
  std::atomic<bool> are_needed_{false};
};

}  // namespace coalescing::detail::auditing
