// Runs a launch: first for counting, on all of its clusters or a sample and on every core; and then, if that leaves
// suspicions, for checking.
#pragma once

#include <coalesce/audit/run/checking.hpp>
#include <coalesce/audit/run/sampling.hpp>

#include <future>
#include <thread>

namespace coalescing::detail::auditing {

class launch_run {
 public:
  const environment& around;
  const listing& text;
  std::optional<tallies> totals;  // scaled up, if the blocks were sampled

  checking_run::basis checked;

  launch_run(const environment& its_environment, const listing& its_text)
      : around(its_environment), text(its_text), source_(around, text) {
    counted_.repeat(source_, run_purpose::counting, [this](const run_context& context) { attempt(context); });
    checked = checking_run(source_, counted_, *totals).run();
  }

  const translated_kernel& source() const { return source_; }
  const executable& code() const { return *counted_.code; }
  const std::vector<char>& buffer_uses() const { return counted_.uses; }
  bool is_sampled() const { return totals->blocks < around.launch.grid.count(); }

  /// Gives the number of each block that was run, cluster by cluster.
  void for_each_block(const std::function<void(long long)>& action) const {
    for_each_cluster([&](long long cluster) {
      for (int rank = 0; rank < around.cluster.count(); ++rank) action(around.block_of(cluster, rank));
    });
  }

  /// Runs those blocks again, on this thread, for an observer.
  void replay(const request_observer& observer) const {
    revisions revised(counted_.assumed, around.buffers.size());
    const run_context context{around, code(), run_purpose::counting, counted_.assumed, revised, nullptr, {&observer}};
    block_runner runner(context);
    for_each_cluster([&runner](long long cluster) { runner.run(cluster); });
  }

  /// The same for some blocks, each cut off after `work_each` steps.
  void replay(const request_observer& observer, const std::vector<long long>& blocks, long long work_each,
              const engine_observer* engines = nullptr) const {
    revisions revised(counted_.assumed, around.buffers.size());
    run_blocks(
        {around, code(), run_purpose::counting, counted_.assumed, revised, nullptr, {&observer, nullptr, engines}},
        blocks, work_each);
  }

  /// A run that also goes through the branches which only compute. It holds for these blocks alone.
  revised_run with_detours(const std::vector<long long>& blocks, long long work_each) const {
    revised_run all{counted_.assumed, {}, &code(), {}, true};
    all.repeat(source_, run_purpose::counting,
               [&](const run_context& context) { run_blocks(context, blocks, work_each); });
    return all;
  }

  /// `observer` is null if only the paths are wanted.
  void replay(const revised_run& of, const request_observer* observer, long long block, long long work,
              const path_observer& paths) const {
    revisions revised(of.assumed, around.buffers.size());
    run_blocks({around, *of.code, run_purpose::counting, of.assumed, revised, nullptr, {observer, &paths}}, {block},
               work);
  }

  /// Some of the blocks that were run, in order: those of at most `most_of_each` clusters of each stratum.
  std::vector<long long> sample(long long most_of_each) const {
    std::vector<long long> blocks;
    for (const long long cluster :
         is_sampled() ? chosen_->blocks(most_of_each) : spread_over(around.clusters, most_of_each))
      for (int rank = 0; rank < around.cluster.count(); ++rank) blocks.push_back(around.block_of(cluster, rank));
    std::sort(blocks.begin(), blocks.end());
    return blocks;
  }

 private:
  void run_blocks(run_context context, const std::vector<long long>& blocks, long long work_each) const {
    block_runner runner(context);
    for (const long long block : blocks) {
      context.watching.block = block;
      runner.run(around.cluster_of(block), std::min(work_each, block_runner::unlimited / 16) * around.cluster.count());
    }
  }

  void for_each_cluster(const std::function<void(long long)>& action) const {
    if (is_sampled()) {
      for (const long long cluster : chosen_->blocks(block_runner::unlimited)) action(cluster);
    } else {
      for (long long cluster = 0; cluster < around.clusters.count(); ++cluster) action(cluster);
    }
  }

  using runner_list = std::vector<std::unique_ptr<block_runner>>;

  /// The sampler's blocks show how much work the launch is.
  void attempt(const run_context& context) {
    const audit_launch& launch = around.launch;
    const unsigned cores = launch.threads != 0 ? launch.threads : std::max(std::thread::hardware_concurrency(), 1U);
    runner_list runners(context.assumed.watched_buffers.empty() || context.assumed.global_is_lost ? cores : 1);
    tallies found(context.code.accesses.size());
    chosen_.reset();
    if (!launch.all_blocks)
      chosen_.emplace(around.clusters,
                      [&](const std::vector<long long>& blocks) { return observe(context, runners, blocks, found); });
    if (chosen_ && !chosen_->wants_all()) {
      chosen_->scale(found);
    } else {
      const auto run_unless_sampled = [&](block_runner& runner, long long block) {
        if (!chosen_ || !chosen_->has_run(block)) runner.run(block);
      };
      in_parallel(context, runners, around.clusters.count(), run_unless_sampled, launch.progress);
      for (const auto& runner : runners)
        if (runner) found.add(runner->results);
    }
    close_questions(context, found);
    totals = std::move(found);
  }

  /// Runs some blocks, adds them to `found`, and tells what each did.
  std::vector<behaviour> observe(const run_context& context, runner_list& runners, const std::vector<long long>& blocks,
                                 tallies& found) const {
    std::vector<behaviour> seen(blocks.size());
    std::mutex mutex;
    const auto run_one = [&](block_runner& runner, long long index) {
      runner.run(blocks[index]);
      const tallies own = std::exchange(runner.results, tallies(context.code.accesses.size()));
      seen[index] = behaviour(own);
      const std::lock_guard lock(mutex);
      found.add(own);
    };
    in_parallel(context, runners, static_cast<long long>(blocks.size()), run_one, {});
    return seen;
  }

  /// Calls `action` with each index below `all`. The threads take a few at a time.
  static void in_parallel(const run_context& context, runner_list& runners, long long all,
                          const std::function<void(block_runner&, long long)>& action,
                          const std::function<void(long long, long long)>& progress) {
    long long next = 0, done = 0;
    std::mutex mutex;
    std::atomic<bool> has_failed{false};
    const auto work = [&](std::unique_ptr<block_runner>& runner) {
      if (!runner) runner = std::make_unique<block_runner>(context);
      std::unique_lock lock(mutex);
      for (long long count = 1; next < all && !has_failed && !context.revised.are_needed();) {
        const long long begin = next, end = next += std::min(count, all - next), before = runner->results.work;
        lock.unlock();
        for (long long i = begin; i < end && !context.revised.are_needed(); ++i) action(*runner, i);
        if (const long long spent = runner->results.work - before; spent > 0 && spent < work_between_locks) count *= 2;
        lock.lock();
        done += end - begin;
        if (progress) progress(done, all);
      }
    };
    const auto guarded = [&](std::unique_ptr<block_runner>& runner) {
      try {
        work(runner);
      } catch (...) {
        has_failed = true;
        throw;
      }
    };
    std::vector<std::future<void>> helpers;
    for (std::size_t i = 1; i < runners.size() && static_cast<long long>(i) < all; ++i)
      helpers.push_back(std::async(std::launch::async, guarded, std::ref(runners[i])));
    guarded(runners[0]);
    for (std::future<void>& it : helpers) it.get();
  }

  static constexpr long long work_between_locks = 100'000;

  const translated_kernel source_;
  revised_run counted_;
  std::optional<sampler> chosen_;  // empty if the launch asks for all blocks
};

}  // namespace coalescing::detail::auditing
