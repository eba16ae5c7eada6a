// Runs a launch: all of its blocks or a sample, on every core, and again whenever an assumption has to be revised.
#pragma once

#include <coalesce/audit/code/translate.hpp>
#include <coalesce/audit/run/block.hpp>
#include <coalesce/audit/run/sampling.hpp>

#include <cmath>
#include <future>
#include <thread>

namespace coalescing::detail::auditing {

class launch_run {
 public:
  const environment& around;
  const listing& text;
  std::optional<tallies> totals;  // scaled up, if the blocks were sampled

  launch_run(const environment& its_environment, const listing& its_text)
      : around(its_environment),
        text(its_text),
        program_(translate(around, text)),
        flow_(text, program_),
        strata_(strata_of(around.launch.grid)) {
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

  /// The blocks that were run, in order, but at most so many of each box.
  std::vector<long long> sample(long long most_of_each) const {
    std::vector<long long> blocks;
    for (std::size_t box = 0; box < strata_.size(); ++box)
      for (long long i = 0; i < std::min(sizes_[box], most_of_each); ++i) blocks.push_back(strata_[box].block(i));
    std::sort(blocks.begin(), blocks.end());
    return blocks;
  }

 private:
  run_context context_for(revisions& revised, const request_observer* observer) const {
    const auto is_matrix_product = [](const instruction& it) { return ends_with(it.opcode, "MMA"); };
    return {around,   *code_,  std::any_of(text.instructions.begin(), text.instructions.end(), is_matrix_product),
            assumed_, revised, observer};
  }

  /// One block of each box shows how much work the launch is. Leaves `totals` empty if it has to be run again.
  void attempt(const run_context& context) {
    const unsigned cores =
        around.launch.threads != 0 ? around.launch.threads : std::max(std::thread::hardware_concurrency(), 1U);
    std::vector<std::unique_ptr<block_runner>> runners(
        assumed_.watched_buffers.empty() || assumed_.global_is_lost ? cores : 1);
    std::vector<tallies> found(strata_.size(), tallies(code_->accesses.size()));
    sizes_.assign(strata_.size(), 1);
    run_samples(context, runners, 0, found);
    std::vector<long long> work;
    for (const tallies& box : found) work.push_back(box.work);
    sizes_ = sample_sizes(strata_, work, around.launch.all_blocks);
    run_samples(context, runners, 1, found);
    if (context.revised.are_needed()) return;

    totals.emplace(code_->accesses.size());
    for (std::size_t box = 0; box < strata_.size(); ++box) {
      const long double weight = static_cast<long double>(strata_[box].count()) / sizes_[box];
      for (tally& site : found[box].sites)
        for (long long* figure :
             {&site.total.requests, &site.total.transactions, &site.total.excess, &site.total.in_counter})
          *figure = std::llround(std::min(*figure * weight, largest_figure));
      totals->add(found[box]);
    }
  }

  /// Runs each box's samples from `first` on. The threads take a few blocks at a time.
  void run_samples(const run_context& context, std::vector<std::unique_ptr<block_runner>>& runners, long long first,
                   std::vector<tallies>& found) const {
    const long long all = std::accumulate(sizes_.begin(), sizes_.end(), 0LL);
    long long done = first * static_cast<long long>(strata_.size());
    std::vector<long long> next(strata_.size(), first);
    std::mutex mutex;
    std::atomic<bool> has_failed{false};

    const auto work = [&](std::unique_ptr<block_runner>& runner) {
      if (!runner) runner = std::make_unique<block_runner>(context);
      std::unique_lock lock(mutex);
      for (std::size_t box = 0; box < strata_.size(); ++box) {
        for (long long count = 1; next[box] < sizes_[box] && !has_failed && !context.revised.are_needed();) {
          const long long begin = next[box], end = next[box] = std::min(begin + count, sizes_[box]),
                          before = runner->results.work;
          lock.unlock();
          for (long long i = begin; i < end && !context.revised.are_needed(); ++i) runner->run(strata_[box].block(i));
          if (runner->results.work - before < work_between_locks) count *= 2;
          lock.lock();
          done += end - begin;
          if (first != 0 && around.launch.progress) around.launch.progress(done, all);
        }
        found[box].add(std::exchange(runner->results, tallies(code_->accesses.size())));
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
    for (std::size_t i = 1; i < runners.size() && static_cast<long long>(i) < all - done; ++i)
      helpers.push_back(std::async(std::launch::async, guarded, std::ref(runners[i])));
    guarded(runners[0]);
    for (std::future<void>& it : helpers) it.get();
  }

  static constexpr int attempts_before_computing_all = 12;
  static constexpr long long work_between_locks = 100'000;
  static constexpr long double largest_figure = 1e16L;  // so that no sum of them overflows

  const program program_;
  const control_flow flow_;
  const std::vector<stratum> strata_;
  assumptions assumed_;
  std::optional<executable> code_;
  std::vector<long long> sizes_;  // how many blocks of each box were run
};

}  // namespace coalescing::detail::auditing
