// Runs a launch: all of its blocks or a sample, on every core, and again whenever an assumption has to be revised.
#pragma once

#include <coalesce/audit/code/translate.hpp>
#include <coalesce/audit/run/block.hpp>
#include <coalesce/audit/run/sampling.hpp>

#include <future>
#include <thread>

namespace coalescing::detail::auditing {

class launch_run {
 public:
  const environment& around;
  const listing& text;
  std::optional<tallies> totals;  // scaled up, if the blocks were sampled

  launch_run(const environment& its_environment, const listing& its_text)
      : around(its_environment), text(its_text), program_(translate(around, text)), flow_(text, program_) {
    for (int attempts = 1; !totals; ++attempts) {
      if (attempts == attempts_before_computing_all)
        for (const access& it : program_.accesses) assumed_.wanted_stores.insert(it.instruction);
      code_.emplace(text, flow_, program_, assumed_.wanted_stores);
      revisions revised(assumed_, around.buffers.size());
      attempt(context_for(revised, nullptr));
      assumed_ = revised.revised();
    }
  }

  const executable& code() const { return *code_; }
  bool is_sampled() const { return totals->blocks < around.launch.grid.count(); }

  /// Gives the number of each block that was run, in the order of the launch.
  void for_each_block(const std::function<void(long long)>& action) const {
    if (is_sampled()) {
      for (const long long block : sample(std::numeric_limits<long long>::max())) action(block);
    } else {
      for (long long block = 0; block < around.launch.grid.count(); ++block) action(block);
    }
  }

  /// Runs those blocks again, on this thread, for an observer.
  void replay(const request_observer& observer) const {
    revisions revised(assumed_, around.buffers.size());
    const run_context context = context_for(revised, &observer);
    block_runner runner(context);
    for_each_block([&runner](long long block) { runner.run(block); });
  }

  /// The same for some blocks, each cut off after so much work.
  void replay(const request_observer& observer, const std::vector<long long>& blocks, long long work_each) const {
    revisions revised(assumed_, around.buffers.size());
    const run_context context = context_for(revised, &observer);
    block_runner runner(context);
    for (const long long block : blocks) runner.run(block, work_each);
  }

  /// Some of the blocks that were run, in order: at most so many of each stratum.
  std::vector<long long> sample(long long most_of_each) const {
    return is_sampled() ? chosen_->blocks(most_of_each) : spread_over(around.launch.grid, most_of_each);
  }

 private:
  run_context context_for(revisions& revised, const request_observer* observer) const {
    const auto is_matrix_product = [](const instruction& it) { return ends_with(it.opcode, "MMA"); };
    return {around,   *code_,  std::any_of(text.instructions.begin(), text.instructions.end(), is_matrix_product),
            assumed_, revised, observer};
  }

  using runner_list = std::vector<std::unique_ptr<block_runner>>;

  /// The sampler's blocks show how much work the launch is. Leaves `totals` empty if it has to be run again.
  void attempt(const run_context& context) {
    const audit_launch& launch = around.launch;
    const unsigned cores = launch.threads != 0 ? launch.threads : std::max(std::thread::hardware_concurrency(), 1U);
    runner_list runners(assumed_.watched_buffers.empty() || assumed_.global_is_lost ? cores : 1);
    tallies found(code_->accesses.size());
    chosen_.reset();
    if (!launch.all_blocks)
      chosen_.emplace(launch.grid,
                      [&](const std::vector<long long>& blocks) { return observe(context, runners, blocks, found); });
    if (chosen_ && !chosen_->wants_all()) {
      chosen_->scale(found);
    } else {
      const auto run_unless_sampled = [&](block_runner& runner, long long block) {
        if (!chosen_ || !chosen_->has_run(block)) runner.run(block);
      };
      in_parallel(context, runners, launch.grid.count(), run_unless_sampled, launch.progress);
      for (const auto& runner : runners)
        if (runner) found.add(runner->results);
    }
    if (!context.revised.are_needed()) totals = std::move(found);
  }

  /// Runs some blocks, adds them to `found`, and tells what each did.
  std::vector<behaviour> observe(const run_context& context, runner_list& runners, const std::vector<long long>& blocks,
                                 tallies& found) const {
    std::vector<behaviour> seen(blocks.size());
    std::mutex mutex;
    const auto run_one = [&](block_runner& runner, long long index) {
      runner.run(blocks[index]);
      const tallies own = std::exchange(runner.results, tallies(code_->accesses.size()));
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

  static constexpr int attempts_before_computing_all = 12;
  static constexpr long long work_between_locks = 100'000;

  const program program_;
  const control_flow flow_;
  assumptions assumed_;
  std::optional<executable> code_;
  std::optional<sampler> chosen_;  // empty if the launch asks for all blocks
};

}  // namespace coalescing::detail::auditing
