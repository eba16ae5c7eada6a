// A launch to audit: its shape, the memory that it is given, and how thoroughly to run it.
#pragma once

#include <coalesce/audit/report.hpp>
#include <coalesce/audit/tensor_map.hpp>

#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>

namespace coalescing {
namespace detail::auditing {

/// Buffers lie 2^48 bytes apart, so an address that leaves one is still nearest to it, even if a 32-bit index of whole
/// rows has overflowed. They start at 2^56, where no real pointer does.
inline constexpr int buffer_spacing_bits = 48;
inline constexpr std::uint64_t first_buffer_address = 1ULL << 56;
inline constexpr std::uint64_t largest_buffer = 1ULL << 39;

inline std::uint64_t buffer_address(std::size_t index) {
  return first_buffer_address + (std::uint64_t{index} << buffer_spacing_bits);
}

/// A page of a buffer's contents, as they are at the launch. It stays valid until the audit ends.
struct page_view {
  static constexpr std::size_t size = 4096;

  const char* bytes = nullptr;  // null if all are unknown
  const char* known = nullptr;  // 0 for each byte that is unknown; null if none is
};

struct buffer {
  std::string name;
  std::optional<std::uint64_t> size;
  std::shared_ptr<const std::string> contents;  // null if they are not given; zeros follow them
  bool is_opaque = false;                       // unknown in any case, as where the loader fills in addresses

  // For a program's real allocations.
  std::uint64_t address = 0;  // with 0, the audit chooses one
  bool is_freed = false;      // so any access to it is out of bounds
  std::string symbol = "";    // NOLINT(readability-redundant-string-init): of the variable that this buffer is
  /// If set, it replaces `contents`. It is asked only for what the audit needs, from any thread, and may throw.
  std::function<page_view(std::uint64_t index)> pages = nullptr;
};

template <class Array>
std::shared_ptr<const std::string> bytes_of(const Array& array) {
  return std::make_shared<const std::string>(reinterpret_cast<const char*>(std::data(array)),
                                             std::size(array) * sizeof *std::data(array));
}

/// The memory that a launch is given.
struct given_memory {
  std::vector<buffer> buffers;
  std::map<std::string, std::shared_ptr<const std::string>> variables;
  bool wants_results = false;  // run every block, compute all that it stores, and fill in `launch_findings::written`
  bool may_race = false;       // for those results: an audit of this launch has found a fault
  std::optional<forecasting::l2_contents> in_l2;  // if set, it replaces `audit_launch::warm_l2`

  std::uint64_t add(buffer it) {
    buffers.push_back(std::move(it));
    return buffers.back().address != 0 ? buffers.back().address : buffer_address(buffers.size() - 1);
  }
};

/// The `given_memory` of an `audit_launch`.
template <class Launch>
auto& given_to(Launch& launch) {
  return launch.memory_;
}

}  // namespace detail::auditing

class audit_launch {
 public:
  dimensions grid, block;
  std::size_t dynamic_shared;
  std::optional<dimensions> cluster;  // in blocks; by default the kernel's __cluster_dims__, or else one block
  bool cooperative = false;           // as by cudaLaunchCooperativeKernel, which grid.sync() needs

  std::string architecture;   // such as "sm_80"; by default sm_90, or else the newest in the binary
  bool zero_memory = false;   // memory whose contents are not given holds zeros
  bool all_blocks = false;    // never sample
  bool descriptions = false;  // fit a description to each instruction
  bool needs_lines = true;
  long long max_work = 100'000'000;     // warp instructions in one block, past which a loop is taken never to end
  std::optional<gpu_rates> gpu = h100;  // for the forecast, by which findings are ranked
  bool warm_l2 = false;                 // data that fits L2 is there already, as when a launch is repeated
  unsigned threads = 0;                 // one for each core

  /// Gets each global and shared request of the blocks that were run, block by block, on the calling thread.
  std::function<void(const audited_request&)> observer;
  /// Gets the blocks done and the blocks to do, now and then, from one thread at a time.
  std::function<void(long long, long long)> progress;

  audit_launch(dimensions grid_size, dimensions block_size, std::size_t dynamic_shared_bytes = 0)
      : grid(grid_size), block(block_size), dynamic_shared(dynamic_shared_bytes) {}

  /// A pointer for the kernel, to `count` elements whose values are not given. The host must not follow it.
  template <class Element>
  Element* buffer(std::size_t count) {
    return reinterpret_cast<Element*>(memory_.add({"", count * sizeof(Element), nullptr}));
  }

  /// The same, to a copy of a host array.
  template <class Array, class Element = std::decay_t<decltype(*std::data(std::declval<const Array&>()))>>
  Element* buffer(const Array& contents) {
    const auto bytes = detail::auditing::bytes_of(contents);
    return reinterpret_cast<Element*>(memory_.add({"", bytes->size(), bytes}));
  }

  /// What `cudaMemcpyToSymbol` would put at the start of a `__constant__` or `__device__` variable.
  template <class Array>
  void variable(const std::string& name, const Array& contents) {
    memory_.variables[name] = detail::auditing::bytes_of(contents);
  }

 private:
  template <class Launch>
  friend auto& detail::auditing::given_to(Launch& launch);

  detail::auditing::given_memory memory_;
};

}  // namespace coalescing
