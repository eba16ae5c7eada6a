// What earlier launches and copies have left in L2.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace coalescing::detail::forecasting {

/// Some bytes that lie between two addresses.
struct l2_region {
  std::uint64_t begin, end;
  double bytes;
};

/// An LRU stack of regions, which gives each region its reuse distance.
class l2_contents {
 public:
  struct reuse {
    double share;          // of the region that was asked about
    double bytes_between;  // that were used since, with the earlier region's own
  };

  void use(const l2_region& it) {
    const auto is_covered = [&it](const l2_region& old) { return it.begin <= old.begin && old.end <= it.end; };
    regions_.erase(std::remove_if(regions_.begin(), regions_.end(), is_covered), regions_.end());
    regions_.insert(regions_.begin(), it);
    if (regions_.size() > most_regions) regions_.pop_back();
  }

  /// The earlier uses of a region, the latest first.
  std::vector<reuse> reuses_of(const l2_region& it) const {
    std::vector<reuse> found;
    double between = 0, left = 1;
    for (const l2_region& old : regions_) {
      between += old.bytes;
      const std::uint64_t begin = std::max(it.begin, old.begin), end = std::min(it.end, old.end);
      if (begin >= end) continue;
      const double common = old.bytes * static_cast<double>(end - begin) / static_cast<double>(old.end - old.begin);
      found.push_back({std::min(left, common / std::max(it.bytes, 1.0)), between});
      left -= found.back().share;
    }
    return found;
  }

 private:
  static constexpr std::size_t most_regions = 1024;
  std::vector<l2_region> regions_;
};

}  // namespace coalescing::detail::forecasting
