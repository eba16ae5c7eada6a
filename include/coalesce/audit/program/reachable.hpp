// Finds the allocations that a kernel reaches through pointers in memory, and not through its arguments.
#pragma once

#include <coalesce/audit/program/request.hpp>

namespace coalescing::detail::auditing::programs {

inline void collect_pointers(contents& data, std::uint64_t page, std::vector<address>& into) {
  // Allocations lie above 4 GiB, and 64-bit indices below.
  if (const char* const bytes = data.page(page).bytes)
    for_each_pointer({bytes, page_view::size}, [&](std::size_t, address word) {
      if (word >> 32 != 0) into.push_back(word);
    });
}

/// To any depth. Only simulated memory is cheap enough to search whole.
inline void add_all_reachable(launch_request& request, process_memory& memory) {
  for (std::size_t i = 0; i < request.buffers.size(); ++i) {
    const allocation it = request.buffers[i];
    for (std::uint64_t page = 0; it.data && page < it.pages(); ++page) {
      std::vector<address> words;
      collect_pointers(*it.data, page, words);
      request.add(memory.find(words));
    }
  }
}

/// After a run that read these pages. Whether any buffer was added, so that the launch must be run again.
inline bool add_reachable_buffers(launch_request& request, const launch_findings& found, const pages_read& seen,
                                  process_memory& memory) {
  std::vector<address> words;
  for (const auto& [position, read] : seen.buffers)
    for (const auto& [page, hash] : read.hashes) collect_pointers(*request.buffers[position].data, page, words);
  // A reverse iterator holds the end of its buffer, which on a GPU may be the start of the next one.
  for (std::size_t i = 0; i < request.arguments.size() && !found.faults.empty(); ++i)
    if (has(request.code->parameters[i].type, "reverse_iterator"))
      for_each_pointer(request.arguments[i], [&](std::size_t, address word) { words.push_back(word - 1); });

  const std::size_t before = request.buffers.size();
  const bool has_more = request.add(memory.find(words));
  if (memory.is_simulated() && (has_more || found.writes_unknown_places)) add_all_reachable(request, memory);
  return request.buffers.size() != before;
}

}  // namespace coalescing::detail::auditing::programs
