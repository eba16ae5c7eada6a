// The second run of a launch, which settles what the counting run only suspects:
//
//   - whether a value from unwritten memory or from an idle lane is used;
//   - whether two unordered stores write the same value;
//   - whether flags and atomics order the accesses that conflict, within a cluster or between clusters.
//
// It computes more, and follows one order of the threads to its end, so it is slower. Most launches do not need it.
#pragma once

#include <coalesce/audit/run/revised_run.hpp>

namespace coalescing::detail::auditing {

class checking_run {
 public:
  /// What the verdict rests on.
  struct basis {
    long long blocks = 0;  // that were run again
    bool follows_one_order = false;
    std::set<int> fresh_variables;
  };

  checking_run(const translated_kernel& source, const revised_run& counted, tallies& totals)
      : source_(source), around_(source.around), counted_(counted), totals_(totals) {}

  basis run() {
    const auto is_about_races = [](const auto& it) { return std::get<subject>(it.first) == subject::races; };
    const bool has_open_races = std::any_of(totals_.questions.begin(), totals_.questions.end(), is_about_races);
    for (std::size_t index = 0; index < counted_.code->accesses.size(); ++index) {
      const memory_access& it = counted_.code->accesses[index];
      const bool is_distrusted = counted_.assumed.distrusted_accesses.count(static_cast<int>(index)) != 0;
      if (!(is_distrusted && it.polls) && !(has_open_races && (it.decides || is_distrusted))) continue;
      result_.follows_one_order = true;
      needs_all_ = needs_all_ || it.may_touch(memory_kind::global);
    }
    needs_all_ = needs_all_ || !totals_.contested_buffers.empty();
    if (!needs_all_ && !result_.follows_one_order && totals_.suspects.empty()) return {};

    choose_clusters();
    const std::optional<tallies> found = check();
    if (found) merge(*found);
    if (!found || (needs_all_ && !is_whole_)) {
      const int instruction = first_contested_access();
      totals_.leave_open(subject::races, instruction,
                         {found ? doubt::reason::other_blocks : doubt::reason::too_large, instruction});
    }
    return result_;
  }

 private:
  // In steps of the counting run.
  static constexpr double work_for_all = 5e6, work_if_all_are_needed = 100e6, work_for_a_part = 10e6;
  static constexpr long long most_work = 1'000'000'000;

  /// Chooses all clusters if that is affordable. Otherwise the suspects and the first and last few, since a decoupled
  /// look-back needs the preceding clusters.
  void choose_clusters() {
    const long long all = around_.clusters.count();
    const double each = static_cast<double>(totals_.work + 1) /
                        static_cast<double>(std::max(totals_.blocks / around_.cluster.count(), 1LL));
    is_whole_ = around_.launch.all_blocks ||
                each * static_cast<double>(all) <= (needs_all_ ? work_if_all_are_needed : work_for_all);
    if (is_whole_) return;
    const auto most = static_cast<std::size_t>(std::max(work_for_a_part / each, 4.0));
    std::set<long long> chosen;
    for (const auto& [key, clusters] : totals_.suspects)
      if (chosen.size() < most) chosen.insert({clusters.first, clusters.second});
    for (long long index = 0;
         (needs_all_ || result_.follows_one_order) && index < std::min(all, static_cast<long long>(most)); ++index)
      chosen.insert(index);
    if (needs_all_) chosen.insert(all - 1);
    chosen_.assign(chosen.begin(), chosen.end());
    is_whole_ = static_cast<long long>(chosen_.size()) == all;
  }

  /// Empty if it takes too long.
  std::optional<tallies> check() {
    revised_run checked;
    checked.assumed = counted_.assumed;
    checked.leaner = &*counted_.code;
    checked.assumed.distrusted_accesses.clear();
    checked.assumed.global_is_lost = {};
    if (totals_.reads_unwritten) source_.want_all_stores(checked.assumed);
    for (const auto& [index, contents] : around_.initial_values)
      if ((counted_.uses[index] & (revisions::updated | revisions::read_atomically)) != 0 &&
          !around_.buffers[index].contents && !around_.launch.zero_memory && counted_.code->has_flags)
        checked.assumed.fresh_variables.insert(index);
    for (std::size_t index = 0; index < around_.buffers.size(); ++index)
      if (around_.buffers[index].pages &&
          (counted_.uses[index] & (revisions::relied_on | revisions::updated | revisions::read_atomically)) == 0 &&
          counted_.assumed.watched_buffers.count(static_cast<int>(index)) == 0 && !result_.follows_one_order)
        checked.assumed.unread_buffers.insert(static_cast<int>(index));
    result_.fresh_variables = checked.assumed.fresh_variables;

    std::optional<tallies> found;
    std::set<int> contested = totals_.contested_buffers;
    do {  // what this run alone reaches may bring up another buffer
      checked.assumed.contested_buffers.insert(contested.begin(), contested.end());
      try {
        checked.repeat(source_, run_purpose::checking, [&](const run_context& context) { found = attempt(context); });
      } catch (const endless_loop&) {
        return {};
      }
      if (found) contested = found->contested_buffers;
    } while (found && !std::includes(checked.assumed.contested_buffers.begin(), checked.assumed.contested_buffers.end(),
                                     contested.begin(), contested.end()));
    return found;
  }

  std::optional<tallies> attempt(const run_context& context) const {
    block_runner runner(context);
    const long long count = is_whole_ ? around_.clusters.count() : static_cast<long long>(chosen_.size());
    const auto cluster_at = [&](long long index) {
      if (around_.launch.progress) around_.launch.progress(index, count);
      return is_whole_ ? index : chosen_[index];
    };
    if (!runner.run(count, cluster_at, around_.launch.all_blocks ? block_runner::unlimited : most_work)) return {};
    close_questions(context, runner.results);
    return std::move(runner.results);
  }

  /// Its questions about races replace the counting run's, as far as it has run the same clusters.
  void merge(const tallies& found) {
    result_.blocks = found.blocks;
    for (auto it = totals_.questions.begin(); it != totals_.questions.end();) {
      const auto [what, why] = it->first;
      it = what == subject::races && (is_whole_ || why == doubt::reason::equal_values) ? totals_.questions.erase(it)
                                                                                       : std::next(it);
    }
    for (const auto& [key, it] : found.questions)
      if (std::get<subject>(key) == subject::races) totals_.leave_open(subject::races, it.first, it.second);
    for (const auto& [key, it] : found.faults) totals_.add(it);
  }

  int first_contested_access() const {
    for (std::size_t site = 0; site < totals_.sites.size(); site += memory_kinds) {
      const memory_access& it = counted_.code->accesses[site / memory_kinds];
      if (it.polls ||
          (it.writes() && totals_.contested_buffers.count(around_.buffer_near(totals_.sites[site].lowest)) != 0))
        return it.instruction;
    }
    return 0;
  }

  const translated_kernel& source_;
  const environment& around_;
  const revised_run& counted_;
  tallies& totals_;
  bool needs_all_ = false, is_whole_ = false;
  std::vector<long long> chosen_;  // unless it is the whole launch
  basis result_;
};

}  // namespace coalescing::detail::auditing
