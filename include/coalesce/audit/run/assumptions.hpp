// A run starts from the quickest assumptions about memory. One that proves wrong is revised, and the run starts again:
//
//   1. A buffer that decides addresses is taken to be read-only, so blocks can run in parallel and keep nothing.
//   2. If it is also written, it is watched: its contents are tracked, and blocks run one at a time.
//   3. What stores write is not computed, until a load needs it.
//   4. If a load reads a word that another warp changes, with no barrier between, its results are unknown.
//
// Each revision gives something up for good, so the runs come to an end.
#pragma once

#include <coalesce/audit/code/row.hpp>

#include <atomic>
#include <mutex>
#include <set>
#include <vector>

namespace coalescing::detail::auditing {

struct assumptions {
  std::set<int> watched_buffers;
  std::set<int> wanted_stores;  // instructions
  std::set<int> distrusted_accesses;
  doubt global_is_lost;  // a store may go anywhere, or too much is written to track
};

/// Shared by the threads of one run.
class revisions {
 public:
  revisions(assumptions start, std::size_t buffers) : next_(std::move(start)), uses_(buffers) {}

  bool are_needed() const { return are_needed_.load(std::memory_order_relaxed); }
  const assumptions& revised() const { return next_; }

  void distrust(int access_index) {
    revise(kind::distrust, [=](assumptions& it) { it.distrusted_accesses.insert(access_index); });
  }
  void lose_global(doubt why) {
    revise(kind::loss, [=](assumptions& it) { it.global_is_lost = why; });
  }
  void want_store(int instruction) {
    revise(kind::tracking, [=](assumptions& it) { it.wanted_stores.insert(instruction); });
  }

  enum use : char { read = 1, written = 2 };

  /// Of a buffer that is not watched.
  void note(int buffer, use how) {
    std::atomic<char>& uses = uses_[buffer];
    if ((uses.load(std::memory_order_relaxed) & how) != 0 || (uses.fetch_or(how) | how) != (read | written)) return;
    revise(kind::tracking, [=](assumptions& it) { it.watched_buffers.insert(buffer); });
  }

 private:
  enum class kind { tracking, distrust, loss };

  /// A run goes on a little after its first revision. What else it then loses track of may be only for want of that
  /// one.
  template <class Change>
  void revise(kind what, Change change) {
    const std::lock_guard lock(mutex_);
    if (are_needed_ && what != first_) return;
    change(next_);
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
