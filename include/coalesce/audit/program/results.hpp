// Computes what kernels write to the stand-in's memory.
//
// That needs a second run of every block with all its arithmetic, so it is done lazily, when the bytes are needed, and
// within a budget. Whatever a launch writes after the budget is spent becomes unknown.
#pragma once

#include <coalesce/audit/program/launch_log.hpp>
#include <coalesce/audit/program/simulated_contents.hpp>

#include <cmath>

namespace coalescing::detail::auditing::programs {

/// In steps, so that a program gets the same results on every machine. A core takes about ten million in a second.
struct results_budget {
  double each = 60e6;     // for one launch
  double in_all = 300e6;  // for the program
  double repeats = 30e6;  // of that, for launches that repeat an earlier one on other data
  bool was_exceeded = false;

  static results_budget unlimited() { return {HUGE_VAL, HUGE_VAL, HUGE_VAL}; }
};

class results_queue {
 public:
  /// Called with the number of the first launch whose unknown results the host can now see.
  std::function<void(long long)> on_unknown_to_host;

  results_queue(const audit_launch& settings, results_budget& budget) : settings_(settings), budget_(budget) {}

  /// `number` counts the program's launches from 1.
  void add(launch_request request, const distinct_launch& audited, long long number) {
    pending it{std::move(request), &audited, number, {}};
    it.written = may_write(it.request, audited.found);
    if (it.written.empty()) return;
    bool uses_host = false;
    for (const allocation& each : it.request.buffers) {
      if (each.data) ++simulated(each).pending_uses;
      uses_host = uses_host || (each.data && each.is_on_host());
    }
    for (const std::size_t position : it.written) ++simulated(it.request.buffers[position]).pending_writes;
    waiting_buffers_ += it.request.buffers.size();
    it.work = work_of(audited);
    if (audited.count > 1) waiting_repeats_ += it.work;
    queue_.push_back(std::move(it));
    constexpr std::size_t most_waiting_buffers = 1 << 20;
    if (uses_host || waiting_buffers_ > most_waiting_buffers) flush();
  }

  void flush() {
    std::deque<pending> all = std::exchange(queue_, {});
    for (const pending& it : all)
      for (const allocation& each : it.request.buffers)
        if (each.data) simulated(each).pending_uses = simulated(each).pending_writes = 0;
    // Skip the repeated launches if the budget could not cover all of them on different data.
    const bool may_repeat = std::exchange(waiting_repeats_, 0) <= budget_.repeats;
    for (; !all.empty(); all.pop_front()) run(all.front(), may_repeat);
    waiting_buffers_ = 0;
  }

 private:
  struct pending {
    launch_request request;
    const distinct_launch* audited;
    long long number;
    std::vector<std::size_t> written;  // positions of buffers
    double work = 0;
  };

  /// The last results of a distinct launch.
  struct outcome {
    pages_read inputs;
    std::vector<written_buffer> written;
    std::vector<std::uint64_t> versions;  // of each written buffer, once it had these results
    std::size_t bytes = 0;
    bool was_retried = false;
  };

  /// A warp instruction is one step. Moving a word for each of its lanes takes more, and so does starting a run.
  static double work_of(const distinct_launch& it) {
    constexpr double start = 10e3, word_of_a_request = 25;
    const launch_findings& found = it.found;
    double words = 0;
    for (const audited_instruction& each : found.instructions)
      words += static_cast<double>(each.requests) * std::max(each.width / 4, 1);
    return start + word_of_a_request * words +
           static_cast<double>(found.warp_instructions) * static_cast<double>(found.grid.count()) /
               static_cast<double>(std::max(found.blocks_run, 1LL));
  }

  /// A store to an unknown address is assumed to stay within the kernel's buffers, and out of those that are `const`.
  static std::vector<std::size_t> may_write(const launch_request& request, const launch_findings& found) {
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < request.buffers.size(); ++i) {
      const auto is_this = [i](const written_buffer& it) { return it.index == static_cast<int>(i); };
      const bool is_constant =
          i < request.module->variables.size() && request.module->is_constant(*request.module->variables[i]);
      if (request.buffers[i].data && (std::any_of(found.written.begin(), found.written.end(), is_this) ||
                                      (found.writes_unknown_places && !is_constant && !request.is_read_only(i))))
        positions.push_back(i);
    }
    return positions;
  }

  void run(const pending& it, bool may_repeat) {
    const auto last = outcomes_.find(it.audited);
    if (last != outcomes_.end() && last->second.inputs.are_unchanged(it.request.buffers))
      return apply(it, last->second);

    const double work = it.work;
    const bool is_again = last != outcomes_.end();
    // A run also reads what it overwrites, so the first repeat on the same data finds a change, and the next none.
    constexpr int most_failed_retries = 8;
    const bool is_retry = is_again && !may_repeat && !last->second.was_retried && failed_retries_ < most_failed_retries;
    std::optional<outcome> fresh;
    if (it.audited->problem.empty() && work <= std::min(budget_.each, budget_.in_all) &&
        (!is_again || may_repeat || is_retry)) {
      budget_.in_all -= work;
      if (is_again && !is_retry) budget_.repeats -= work;
      fresh = compute(it);
    } else if (it.audited->problem.empty()) {
      budget_.was_exceeded = true;
    }
    if (!fresh) {
      for (const std::size_t position : it.written) forget(it, position);
      return;
    }
    apply(it, *fresh);
    fresh->was_retried = is_retry;
    if (is_retry && !fresh->inputs.are_unchanged(it.request.buffers)) ++failed_retries_;
    constexpr std::size_t most_kept_bytes = 256 << 20;
    if ((kept_bytes_ += fresh->bytes - (is_again ? last->second.bytes : 0)) > most_kept_bytes) {
      outcomes_.clear();
      kept_bytes_ = fresh->bytes;
    }
    outcomes_[it.audited] = std::move(*fresh);
  }

  std::optional<outcome> compute(const pending& it) const try {
    const launch_request& request = it.request;
    audit_launch launch = request.with_shape(settings_);
    launch.gpu.reset();
    launch.descriptions = false;
    given_to(launch).wants_results = true;
    given_to(launch).may_race = !it.audited->found.faults.empty();
    page_reader reader(launch, request.buffers, true);
    launch_findings found =
        examine(*request.code, request.module->listing_of(*request.code), launch, request.arguments);
    outcome made{std::move(reader.seen), std::exchange(found.written, {}), {}};
    if (found.writes_unknown_places)
      for (const std::size_t position : may_write(request, found))
        made.written.push_back({static_cast<int>(position), "", {}});
    for (written_buffer& buffer : made.written) {
      for (written_buffer::span& span : buffer.spans) {
        made.bytes += 2 * span.contents.size();
        if (reader.met_plausible)
          std::replace(span.known.begin(), span.known.end(), written_buffer::exact, written_buffer::plausible);
        made.inputs.note_pointers(
            std::string_view(span.contents).substr(std::min(-span.first % 8, span.contents.size())), request.buffers);
      }
    }
    return made;
  } catch (const audit_error&) {
    return {};
  }

  void apply(const pending& it, outcome& results) const {
    results.versions.resize(results.written.size());
    for (std::size_t i = 0; i < results.written.size(); ++i) {
      const written_buffer& written = results.written[i];
      if (written.index < 0 || !it.request.buffers[written.index].data) continue;
      simulated_contents& data = simulated(it.request.buffers[written.index]);
      if (data.version() != 0 && data.version() == results.versions[i]) continue;
      if (written.spans.empty()) forget(it, written.index);
      for (const written_buffer::span& span : written.spans) {
        data.write(span.first, span.contents, span.known);
        if (span.known.find(written_buffer::unknown) != std::string::npos) note_loss(it, written.index);
      }
      results.versions[i] = data.version();
    }
  }

  void forget(const pending& it, std::size_t position) const {
    simulated(it.request.buffers[position]).forget();
    note_loss(it, position);
  }

  /// Blames the unknown contents on the earliest launch that made any of this launch's inputs unknown.
  void note_loss(const pending& it, std::size_t position) const {
    long long first = it.number;
    for (const allocation& each : it.request.buffers)
      if (each.data && simulated(each).lost_by > 0) first = std::min(first, simulated(each).lost_by);
    simulated(it.request.buffers[position]).lost_by = first;
    if (it.request.buffers[position].is_on_host()) on_unknown_to_host(first);
  }

  const audit_launch& settings_;
  results_budget& budget_;
  std::deque<pending> queue_;
  std::size_t waiting_buffers_ = 0, kept_bytes_ = 0;
  double waiting_repeats_ = 0;
  int failed_retries_ = 0;
  std::map<const distinct_launch*, outcome> outcomes_;
};

}  // namespace coalescing::detail::auditing::programs
