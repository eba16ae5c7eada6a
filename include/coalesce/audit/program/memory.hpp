// A process's memory as the audit sees it, whether it is simulated, on a GPU, or stored in a file.
#pragma once

#include <coalesce/audit/launch.hpp>
#include <coalesce/audit/program/protocol.hpp>

#include <algorithm>
#include <mutex>
#include <unordered_map>

namespace coalescing::detail::auditing::programs {

/// Thrown where contents are needed that an earlier launch has written, and its results are still to be computed.
struct stale_contents : std::exception {};

/// What one allocation holds. One thread at a time asks.
class contents {
 public:
  virtual ~contents() = default;

  virtual page_view page(std::uint64_t index) = 0;

  /// Two equal versions have the same bytes. 0 if they may change unseen.
  virtual std::uint64_t version() const { return 0; }
};

struct allocation : range {
  std::string_view symbol;         // of a variable
  std::shared_ptr<contents> data;  // null if nothing is known

  std::uint64_t pages() const { return (size + page_view::size - 1) / page_view::size; }
};

class process_memory {
 public:
  virtual ~process_memory() = default;

  /// The allocations that any of these words point to.
  virtual std::vector<allocation> find(const std::vector<address>& words) = 0;

  /// Whether the memory is the stand-in's: then every allocation is known, and reading it is cheap.
  virtual bool is_simulated() const { return false; }
};

/// Calls `action` with the offset and the value of each aligned word that might be a pointer.
template <class Action>
void for_each_pointer(std::string_view bytes, Action action) {
  for (std::size_t at = 0; at + sizeof(address) <= bytes.size(); at += sizeof(address)) {
    address word = 0;
    std::memcpy(&word, bytes.data() + at, sizeof word);
    if (word >> 16 != 0 && word >> 57 == 0) action(at, word);
  }
}

/// A copy of a page.
struct saved_page {
  std::string bytes, known;  // each empty where the view has null

  saved_page() = default;
  explicit saved_page(page_view it)
      : bytes(it.bytes != nullptr ? std::string(it.bytes, page_view::size) : ""),
        known(it.bytes != nullptr && it.known != nullptr ? std::string(it.known, page_view::size) : "") {}

  page_view view() const { return {bytes.empty() ? nullptr : bytes.data(), known.empty() ? nullptr : known.data()}; }
};

inline std::size_t hash_of(page_view it) {
  const auto hash = [](const char* bytes) { return std::hash<std::string_view>()({bytes, page_view::size}); };
  return it.bytes == nullptr ? 0 : hash(it.bytes) + (it.known != nullptr ? 31 * hash(it.known) : 0);
}

/// The pages that one run of a kernel read. If they are unchanged, a launch with the same arguments behaves
/// identically.
class pages_read {
 public:
  struct of_buffer {
    std::uint64_t version = 0;
    std::map<std::uint64_t, std::size_t> hashes;  // by the page's index
  };
  std::map<std::size_t, of_buffer> buffers;  // by the buffer's position in the launch

  /// A run that reads or writes a pointer to one of its buffers depends on that buffer's address.
  void note_pointers(std::string_view bytes, const std::vector<allocation>& all) {
    address least = ~address{0}, most = 0;
    for (const allocation& it : all) {
      least = std::min(least, it.start);
      most = std::max(most, it.start + it.size);
    }
    for_each_pointer(bytes, [&](std::size_t, address word) {
      const auto is_in = [word](const allocation& it) { return it.holds(word, 0); };
      if (starts_.empty() && word >= least && word <= most && std::any_of(all.begin(), all.end(), is_in))
        for (const allocation& it : all) starts_.push_back(it.start);
    });
  }

  bool are_unchanged(const std::vector<allocation>& now) {
    for (std::size_t i = 0; i < starts_.size(); ++i)
      if (starts_[i] != now[i].start) return false;
    for (auto& [position, it] : buffers) {
      contents* const data = now[position].data.get();
      if (data == nullptr) return false;
      if (it.version != 0 && it.version == data->version()) continue;
      for (const auto& [index, hash] : it.hashes)
        if (hash_of(data->page(index)) != hash) return false;
      it.version = data->version();
    }
    return true;
  }

 private:
  std::vector<address> starts_;  // of the buffers, if they matter
};

/// Gives a launch its buffers, and notes the pages that it reads. It must outlive the run.
class page_reader {
 public:
  pages_read seen;
  bool met_plausible = false;

  /// A plausible byte is good enough for computing results, but not for a finding.
  page_reader(audit_launch& launch, const std::vector<allocation>& buffers, bool trusts_plausible)
      : buffers_(buffers), views_(buffers.size()), trusts_plausible_(trusts_plausible) {
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      buffer it{"", buffers[i].size, nullptr};
      it.address = buffers[i].start;
      it.is_freed = buffers[i].is_freed;
      it.symbol = buffers[i].symbol;
      if (buffers[i].kind == residence::none) it.name = "host memory that is neither pinned nor managed";
      it.pages = [this, i](std::uint64_t index) { return page(i, index); };
      given_to(launch).add(std::move(it));
    }
  }

  /// As the run saw it.
  page_view page(std::size_t position, std::uint64_t index) {
    const allocation& it = buffers_[position];
    if (!it.data || index >= it.pages()) return {};
    const std::lock_guard lock(mutex_);
    if (const auto found = views_[position].find(index); found != views_[position].end()) return found->second;
    page_view view = it.data->page(index);
    seen.buffers[position].version = it.data->version();
    seen.buffers[position].hashes[index] = hash_of(view);
    if (view.bytes != nullptr) seen.note_pointers({view.bytes, page_view::size}, buffers_);
    if (view.known != nullptr && std::memchr(view.known, written_buffer::plausible, page_view::size) != nullptr) {
      met_plausible = true;
      std::string& mask = *masks_.emplace_back(std::make_unique<std::string>(view.known, page_view::size));
      std::replace(mask.begin(), mask.end(), written_buffer::plausible,
                   trusts_plausible_ ? written_buffer::exact : written_buffer::unknown);
      view.known = mask.data();
    }
    return views_[position][index] = view;
  }

 private:
  const std::vector<allocation>& buffers_;
  std::vector<std::unordered_map<std::uint64_t, page_view>> views_;
  std::vector<std::unique_ptr<std::string>> masks_;
  const bool trusts_plausible_;
  std::mutex mutex_;
};

}  // namespace coalescing::detail::auditing::programs
