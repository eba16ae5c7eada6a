// What a launch leaves in global memory.
#pragma once

#include <coalesce/audit/run/revised_run.hpp>

namespace coalescing::detail::auditing {

/// The buffers that were written, without their contents.
inline std::vector<written_buffer> written_buffers(const environment& around, const std::vector<char>& uses) {
  std::vector<written_buffer> all;
  const auto given = static_cast<int>(given_to(around.launch).buffers.size());
  for (int index = 0; !around.is_drivers(index); ++index)
    if ((uses[index] & (revisions::written | revisions::updated)) != 0)
      all.push_back({index < given ? index : -1, around.buffers[index].name, {}});
  return all;
}

/// The written bytes of one buffer. `pages` are in order.
inline std::vector<written_buffer::span> spans_of(const buffer& home,
                                                  const std::map<std::uint64_t, const tracked_memory::page*>& pages,
                                                  char exact) {
  constexpr std::uint64_t page_bytes = 4 * tracked_memory::page_words;
  const std::uint64_t size = home.size.value_or(largest_buffer);
  std::vector<written_buffer::span> all;
  for (auto page = pages.lower_bound(home.address / page_bytes);
       page != pages.end() && page->first * page_bytes < home.address + size; ++page) {
    for (std::uint64_t byte = 0; byte < page_bytes; ++byte) {
      const tracked_word& cell = (*page->second)[byte / 4];
      const word mask = 0xffU << 8 * (byte % 4);
      const std::uint64_t offset = page->first * page_bytes + byte - home.address;
      if ((cell.written_bytes() & mask) == 0 || offset >= size) continue;
      if (all.empty() || all.back().first + all.back().contents.size() != offset) all.push_back({offset, "", ""});
      const word_part part = cell.part(mask);
      all.back().contents += static_cast<char>(part.has_value() ? part.bits >> 8 * (byte % 4) : 0);
      all.back().known += part.is_known       ? exact
                          : part.is_plausible ? written_buffer::plausible
                                              : written_buffer::unknown;
    }
  }
  return all;
}

/// Runs every block, in one order, and computes all that it stores. The findings have nothing else.
inline launch_findings results_of(const translated_kernel& source) {
  launch_findings found;
  const environment& around = source.around;
  revised_run run;
  source.want_all_stores(run.assumed);
  for (int index = 0; index < static_cast<int>(around.buffers.size()); ++index) {
    run.assumed.watched_buffers.insert(index);
    run.assumed.logged_buffers.insert(index);
  }
  run.repeat(source, run_purpose::results, [&](const run_context& context) {
    block_runner runner(context);
    const auto cluster_at = [&](long long index) {
      if (around.launch.progress) around.launch.progress(index, around.clusters.count());
      return index;
    };
    if (!context.assumed.global_is_lost && !runner.run(around.clusters.count(), cluster_at, block_runner::unlimited))
      return;
    found.writes_unknown_places = runner.results.writes_unknown_places || context.assumed.global_is_lost;
    if (found.writes_unknown_places) return;

    const auto depends_on_order = [](const memory_access& it) {
      return is_atomic(it.operation) && (it.needs_values || it.atomic >= atomic_kind::exchange);
    };
    const bool is_one_of_many =
        given_to(around.launch).may_race ||
        std::any_of(context.code.accesses.begin(), context.code.accesses.end(), depends_on_order);
    std::map<std::uint64_t, const tracked_memory::page*> pages;
    for (const auto& [number, page] : runner.kept.global.pages()) pages[number] = &page;
    found.written = written_buffers(around, context.revised.uses());
    for (written_buffer& it : found.written) {
      const auto home = it.index >= 0 ? around.buffers.begin() + it.index
                                      : std::find_if(around.buffers.begin(), around.buffers.end(),
                                                     [&](auto& each) { return each.name == it.name; });
      it.spans = spans_of(*home, pages, is_one_of_many ? written_buffer::plausible : written_buffer::exact);
    }
  });
  return found;
}

}  // namespace coalescing::detail::auditing
