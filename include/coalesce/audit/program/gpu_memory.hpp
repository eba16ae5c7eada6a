// The memory of a program on a GPU, while it waits at one launch. Only the pages that are asked for are copied.
#pragma once

#include <coalesce/audit/program/memory.hpp>

namespace coalescing::detail::auditing::programs {

template <class... Values>
message ask(channel& program, topic what, const Values&... values) {
  program.send(what, values...);
  message reply = program.receive();
  if (reply.take<topic>() != topic::reply) throw broken_channel();
  return reply;
}

class gpu_contents : public contents {
 public:
  gpu_contents(channel& program, const range& place) : program_(program), place_(place) {}

  /// Each copy has a fixed cost, so while pages are read in order, each copy is twice as long as the last.
  page_view page(std::uint64_t index) override {
    if (pages_.count(index) == 0) {
      constexpr std::uint64_t most_pages = 64;
      run_ = index == next_ ? std::min(2 * run_, most_pages) : 1;
      next_ = index + run_;
      const std::uint64_t first = index * page_view::size, size = std::min(run_ * page_view::size, place_.size - first);
      const auto bytes = ask(program_, topic::peek, place_.start + first, size).take<std::string>();
      pages_[index];
      for (std::size_t at = 0; at < bytes.size(); at += page_view::size)
        if (std::string& it = pages_[index + at / page_view::size].bytes; it.empty())
          (it = bytes.substr(at, page_view::size)).resize(page_view::size);
    }
    return pages_[index].view();
  }

 private:
  channel& program_;
  const range place_;
  std::unordered_map<std::uint64_t, saved_page> pages_;
  std::uint64_t next_ = ~0ULL, run_ = 1;
};

class gpu_memory : public process_memory {
 public:
  gpu_memory(channel& program, bool has_contents) : program_(program), has_contents_(has_contents) {}

  allocation allocation_for(const range& place, std::string_view symbol = {}) const {
    return {place, symbol,
            has_contents_ && !place.is_freed ? std::make_shared<gpu_contents>(program_, place) : nullptr};
  }

  std::vector<allocation> find(const std::vector<address>& words) override {
    std::vector<allocation> found;
    if (words.empty()) return found;
    for (const range& it : ask(program_, topic::find_ranges, words).take<std::vector<range>>())
      found.push_back(allocation_for(it));
    return found;
  }

 private:
  channel& program_;
  const bool has_contents_;
};

}  // namespace coalescing::detail::auditing::programs
