// Answers the command's questions about the GPU's memory: where the allocations are, and what they hold.
#pragma once

#include <coalesce/audit/program/recorder/driver.hpp>
#include <coalesce/audit/tensor_map_encoding.hpp>

#include <chrono>
#include <deque>
#include <map>
#include <unordered_map>

namespace coalescing::detail::auditing::programs::recorder {

/// The driver's encoding of a tensor map is private, so it is only recognised, and replaced by the audit's own.
class tensor_maps {
 public:
  void add(const CUtensorMap* encoded, const tensor_map& meaning) { known_[key_of(encoded)] = meaning; }

  std::optional<tensor_map> find(const void* encoded) const {
    const auto found = known_.find(key_of(encoded));
    return found != known_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// A map is aligned to 64 bytes.
  void translate(std::string& bytes) const {
    for (std::size_t at = 0; !known_.empty() && at + tensor_map::size <= bytes.size(); at += 64)
      if (const auto meaning = find(&bytes[at])) bytes.replace(at, tensor_map::size, meaning->bytes());
  }

 private:
  /// Without the one bit that CUTLASS clears after the driver has encoded a map.
  static std::string key_of(const void* encoded) {
    std::string key(static_cast<const char*>(encoded), tensor_map::size);
    key[10] = static_cast<char>(key[10] & ~0x20);
    return key;
  }

  std::unordered_map<std::string, tensor_map> known_;
};

/// Empty if the address is in no live allocation.
inline range live_range_at(address it) {
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  range found{0, 0, residence::device};
  void* values[] = {&found.start, &found.size};
  return COALESCE_DETAIL_DRIVER(cuPointerGetAttributes, 2, names, values, it) && found.holds(it) ? found : range{};
}

/// The latest allocations that were freed, newest first.
class freed_ranges {
 public:
  void add(range it) {
    constexpr std::size_t most = 256;
    it.is_freed = true;
    if (it.size != 0) ranges_.push_front(it);
    if (ranges_.size() > most) ranges_.pop_back();
  }

  /// Empty if any of its addresses may be in use again.
  range at(address place) const {
    for (const range& it : ranges_)
      if (it.holds(place))
        return live_range_at(it.start).size + live_range_at(it.start + it.size - 1).size == 0 ? it : range{};
    return {};
  }

 private:
  std::deque<range> ranges_;
};

inline std::vector<range> ranges_at(const std::vector<address>& places) {
  std::vector<range> found;
  for (const address place : places) {
    if (!found.empty() && found.back().holds(place)) continue;
    range it = live_range_at(place);
    if (it.size == 0) it = the<freed_ranges>().at(place);
    if (it.size != 0) found.push_back(it);
  }
  return found;
}

/// The memory that one launch is about to find. Its stream is only waited for if something is read.
class launch_memory {
 public:
  launch_memory(CUmodule home, CUstream stream) : home_(home), stream_(stream) {}

  void operator()(topic what, message& asked) {
    if (what == topic::find_ranges) the<client>().tell(topic::reply, ranges_at(asked.take<std::vector<address>>()));
    if (what == topic::find_globals) the<client>().tell(topic::reply, globals(asked.take<std::vector<std::string>>()));
    if (what != topic::peek) return;
    const auto start = asked.take<address>();
    the<client>().tell(topic::reply, contents(start, asked.take<std::uint64_t>()));
  }

 private:
  std::vector<range> globals(const std::vector<std::string>& symbols) const {
    std::vector<range> found;
    for (const std::string& symbol : symbols) {
      CUdeviceptr start = 0;
      std::size_t size = 0;
      const bool exists = COALESCE_DETAIL_DRIVER(cuModuleGetGlobal, &start, &size, home_, symbol.c_str());
      found.push_back(exists ? range{start, size, residence::variable} : range{});
    }
    return found;
  }

  /// An earlier kernel may be waiting for one that another thread or process cannot launch until this one is audited.
  bool stream_has_finished() const {
    while (!COALESCE_DETAIL_DRIVER(cuStreamQuery, stream_)) {
      if (std::chrono::steady_clock::now() > deadline_) return false;
      usleep(100);
    }
    return true;
  }

  /// Another stream may be capturing meanwhile, which forbids waiting unless this thread is in the relaxed mode.
  std::string contents(address start, std::uint64_t size) const {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    (void)COALESCE_DETAIL_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    std::string bytes(size, '\0');
    if (!stream_has_finished() ||
        !COALESCE_DETAIL_DRIVER(cuMemcpyAsync, address_of(bytes.data()), start, size, stream_) ||
        !COALESCE_DETAIL_DRIVER(cuStreamSynchronize, stream_))
      bytes.clear();
    (void)COALESCE_DETAIL_DRIVER(cuThreadExchangeStreamCaptureMode, &mode);
    the<tensor_maps>().translate(bytes);
    return bytes;
  }

  CUmodule home_;
  CUstream stream_;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + std::chrono::seconds(10);
};

}  // namespace coalescing::detail::auditing::programs::recorder
