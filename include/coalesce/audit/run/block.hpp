// Runs clusters on one host thread: one at a time, or several together while they wait for each other.
#pragma once

#include <coalesce/audit/run/cluster.hpp>

namespace coalescing::detail::auditing {

class block_runner {
 public:
  workspace kept;
  tallies& results = kept.results;

  explicit block_runner(const run_context& context) : kept(context), context_(context) {
    if (context.purpose == run_purpose::results) kept.global.most_words = 1 << 25;
  }

  /// Runs one cluster. Stops early if an assumption proves wrong, or after `work_allowed` steps.
  void run(long long cluster, long long work_allowed = unlimited) {
    run(
        1, [cluster](long long /*index*/) { return cluster; }, work_allowed);
  }

  /// Runs `cluster_at(0)`, `cluster_at(1)` and so on. One that waits stays resident while later ones start, as for
  /// grid.sync(). False if it stopped early.
  template <class Function>
  bool run(long long count, Function cluster_at, long long work_allowed) {
    const long long first_work = results.work;
    const auto should_stop = [&] { return context_.revised.are_needed() || results.work - first_work > work_allowed; };
    resident_ = 0;
    for (long long started = 0, idle_sweeps = 0; started < count || resident_ != 0;) {
      const bool starts = started < count && resident_ < most_resident;
      if (starts) start(cluster_at(started++));
      bool has_moved = starts;
      for (std::size_t i = starts ? resident_ - 1 : 0; i < resident_;) {
        has_moved = clusters_[i]->advance(should_stop) || has_moved;
        if (should_stop()) return false;
        clusters_[i]->is_done() ? finish(i) : void(++i);
      }
      idle_sweeps = has_moved ? 0 : idle_sweeps + 1;
      if (idle_sweeps == 0 || resident_ == 0) continue;
      const bool is_patient = clusters_[0]->may_time_out() &&
                              idle_sweeps < std::max<long long>(patience / static_cast<long long>(resident_), 8);
      if (!is_patient) clusters_[0]->resolve_standstill(started == context_.around.clusters.count());
    }
    return true;
  }

  static constexpr long long unlimited = std::numeric_limits<long long>::max();

 private:
  static constexpr std::size_t most_resident = 4096;  // more blocks than any GPU holds at once
  static constexpr long long patience = 256;          // sweeps, in each of which a wait is tried a few times

  void start(long long cluster) {
    const assumptions& assumed = context_.assumed;
    if (context_.purpose == run_purpose::counting) kept.flags.clear();
    if (resident_ == 0 && assumed.watched_buffers.empty() &&
        assumed.contested_buffers.empty()) {  // nothing refers to these
      kept.completions.clear();
      if (kept.footprints.size() > footprint_table::most_footprints / 16) {
        kept.footprints.clear();
        kept.costs.forget_footprints();
      }
    }
    if (resident_ == clusters_.size()) clusters_.push_back(std::make_unique<cluster_run>(context_, kept));
    clusters_[resident_++]->start(cluster);
  }

  void finish(std::size_t index) {
    clusters_[index]->finish();
    const auto place = clusters_.begin() + static_cast<std::ptrdiff_t>(index);
    std::rotate(place, place + 1, clusters_.begin() + static_cast<std::ptrdiff_t>(resident_--));
  }

  const run_context& context_;
  std::vector<std::unique_ptr<cluster_run>> clusters_;  // the resident ones come first
  std::size_t resident_ = 0;
};

}  // namespace coalescing::detail::auditing
