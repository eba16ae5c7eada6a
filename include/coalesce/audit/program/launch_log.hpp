// Audits a program's launches, and keeps them in order. A launch that repeats an earlier one shares its findings.
#pragma once

#include <coalesce/audit/findings/examine.hpp>
#include <coalesce/audit/program/reachable.hpp>

#include <deque>

namespace coalescing::detail::auditing::programs {

struct distinct_launch {
  launch_request request;  // without the buffers' contents
  std::size_t argument_buffers = 0;
  pages_read evidence;  // the memory contents that its findings depend on

  launch_findings found;
  std::string problem;  // why it could not be audited
  bool is_picked = true;
  long long count = 0;
  long long number = 0;   // of its first launch, from 1
  std::size_t first = 0;  // the place of that among the picked launches
};

class launch_log {
 public:
  audit_launch settings;
  std::deque<distinct_launch> distinct;
  std::vector<distinct_launch*> picked;  // in the order of the program
  long long launches = 0;                // picked or not
  forecasting::l2_contents l2;

  /// For --write-launches: each page that a picked launch has read, by its hash.
  std::optional<std::unordered_map<std::size_t, saved_page>> pages;

  explicit launch_log(audit_launch its_settings) : settings(std::move(its_settings)) {}

  /// Adds to the request the buffers that the kernel reaches through others. May throw `stale_contents`.
  distinct_launch& audit(launch_request& request, process_memory& memory, bool is_picked) {
    // Contents may differ in each of thousands of launches, so only the latest few are tried.
    constexpr std::size_t most_tried = 16;
    std::deque<distinct_launch*>& alike = by_key_[request.key()];
    for (distinct_launch* it : alike)
      if (is_repeat(*it, request, memory)) return note(*it);
    if (alike.size() == most_tried) alike.pop_back();
    alike.push_front(&distinct.emplace_back(examined(request, memory, is_picked)));
    return note(*alike.front());
  }

  /// For a launch whose kernel cannot even be read.
  distinct_launch& skip(const std::string& symbol, const launch_shape& shape, const std::string& problem) {
    std::deque<distinct_launch*>& alike = by_key_[message::of(symbol, shape, problem).bytes];
    if (alike.empty()) {
      alike.push_back(&distinct.emplace_back());
      alike[0]->request.shape = shape;
      give_up(*alike[0], symbol, problem);
    }
    return note(*alike[0]);
  }

  /// Adds one more launch like this.
  distinct_launch& note(distinct_launch& it) {
    ++launches;
    if (it.count++ == 0) std::tie(it.number, it.first) = std::pair(launches, picked.size());
    for (const forecasting::l2_region& each : it.found.footprint) l2.use(each);
    if (it.is_picked) picked.push_back(&it);
    return it;
  }

  /// Drops the launches of some kernels from those that are picked.
  template <class Predicate>
  void unpick(Predicate is_dropped) {
    for (distinct_launch& it : distinct) it.is_picked = it.is_picked && !is_dropped(it.found.symbol);
    picked.erase(std::remove_if(picked.begin(), picked.end(), [](const auto* it) { return !it->is_picked; }),
                 picked.end());
    for (std::size_t i = picked.size(); i-- > 0;) picked[i]->first = i;
  }

 private:
  static bool is_repeat(distinct_launch& earlier, launch_request& request, process_memory& memory) {
    const std::vector<allocation>& before = earlier.request.buffers;
    std::vector<address> starts;
    for (std::size_t i = earlier.argument_buffers; i < before.size(); ++i) starts.push_back(before[i].start);
    if (starts.empty()) return earlier.evidence.are_unchanged(request.buffers);

    // The earlier launch followed pointers in memory, so the buffers' real addresses must match too.
    launch_request whole = request;
    whole.add(memory.find(starts));
    const auto is_same = [](const allocation& a, const allocation& b) {
      return a.start == b.start && a.size == b.size && a.is_freed == b.is_freed;
    };
    if (!std::equal(before.begin(), before.end(), whole.buffers.begin(), whole.buffers.end(), is_same) ||
        !earlier.evidence.are_unchanged(whole.buffers))
      return false;
    request = std::move(whole);
    return true;
  }

  /// A kernel gets only the allocations that it has pointers to, so an overrun into any other is out of bounds.
  void examine_into(distinct_launch& it, process_memory& memory) {
    launch_request& request = it.request;
    const listing& text = request.module->listing_of(*request.code);
    constexpr int most_levels = 8;
    for (int level = 1;; ++level) {
      audit_launch launch = request.with_shape(settings);
      if (!it.is_picked) launch.gpu.reset();
      if (!launch.warm_l2) given_to(launch).in_l2 = l2;
      page_reader reader(launch, request.buffers, false);
      it.found = examine(*request.code, text, launch, request.arguments, request.arguments_as_text());
      if (add_reachable_buffers(request, it.found, reader.seen, memory)) {
        if (level == most_levels) throw audit_error("it follows a chain of more than 8 allocations");
        continue;
      }
      it.evidence = reader.seen;
      if (!pages || !it.is_picked) return;
      for (const auto& [position, read] : it.evidence.buffers)
        for (const auto& [index, hash] : read.hashes) pages->try_emplace(hash, reader.page(position, index));
      return;
    }
  }

  distinct_launch examined(launch_request& request, process_memory& memory, bool is_picked) {
    distinct_launch it;
    it.request = request;
    it.argument_buffers = request.buffers.size();
    it.is_picked = is_picked;
    std::string problem;
    try {
      examine_into(it, memory);
    } catch (const audit_error& refusal) {
      problem = refusal.what();
    } catch (const std::logic_error& failure) {
      problem = std::string("its code is not of a form that the audit expects (") + failure.what() + ")";
    } catch (const std::bad_alloc&) {
      problem = "the audit ran out of memory";
    }
    if (!problem.empty()) {
      give_up(it, request.code->symbol, problem);
      it.found.architecture = request.module->file->target();
      it.found.arguments = request.arguments_as_text();
      add_reachable_buffers(it.request, it.found, {}, memory);
    }
    request.buffers = it.request.buffers;
    for (allocation& each : it.request.buffers) each.data = nullptr;
    return it;
  }

  static void give_up(distinct_launch& it, const std::string& symbol, const std::string& problem) {
    it.problem = problem;
    launch_findings& found = it.found = {};
    found.symbol = symbol;
    found.kernel = demangled(symbol).name;
    found.grid = dimensions_of(it.request.shape.grid);
    found.block = dimensions_of(it.request.shape.block);
    found.dynamic_shared = it.request.shape.dynamic_shared;
    found.writes_unknown_places = true;
    for (const char* subject : {"counters", "bounds", "races"})
      found.not_checked.push_back({subject, {}, "the launch was not audited: " + problem});
  }

  std::unordered_map<std::string, std::deque<distinct_launch*>> by_key_;
};

}  // namespace coalescing::detail::auditing::programs
