// The bytes that a request touches, as a mask for each line of 128 bytes. Requests that differ only by a shift of whole
// lines share one footprint, so the check for races seldom has to look at single lanes.
#pragma once

#include <coalesce/audit/code/row.hpp>

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

namespace coalescing::detail::auditing {

using lane_addresses = std::array<long long, warp_size>;

inline constexpr long long line_bytes = 128;
__extension__ using line_mask = unsigned __int128;

/// Bytes `first` to `end` of a line.
inline line_mask bytes_between(long long first, long long end) {
  return ~line_mask{0} >> (line_bytes - (end - first)) << first;
}

inline int first_byte(line_mask bytes) {
  const auto low = static_cast<std::uint64_t>(bytes);
  return low != 0 ? __builtin_ctzll(low) : 64 + __builtin_ctzll(static_cast<std::uint64_t>(bytes >> 64));
}

/// Calls `action(line, mask)` for each line of a range, with the line's address.
template <class Action>
void for_each_line(long long address, long long bytes, Action action) {
  for (const long long end = address + bytes; address < end; address = (address & -line_bytes) + line_bytes) {
    const long long line = address & -line_bytes;
    action(line, bytes_between(address - line, std::min(end - line, line_bytes)));
  }
}

/// Addresses count from a base that is a multiple of a line.
struct request_footprint {
  lane_addresses distance{};
  lane_set lanes = 0;
  word used = 0;  // a bit for each byte from a lane's address
  struct part {
    line_mask bytes;
    long long line;
    lane_set lanes;
  };
  std::vector<part> lines;
  long long lowest_line = 0, highest_line = 0;
  bool overlaps = false;  // two lanes touch one byte

  line_mask bytes_of(int lane, long long line) const {
    return (distance[lane] & -line_bytes) == line ? line_mask{used} << (distance[lane] & (line_bytes - 1)) : 0;
  }
  bool operator<(const request_footprint& other) const {
    return std::tie(lanes, used, distance) < std::tie(other.lanes, other.used, other.distance);
  }
};

class footprint_table {
 public:
  static constexpr std::size_t most_footprints = 1 << 18;

  /// Null past the limit. There must be a lane, and none may cross the end of a line.
  const request_footprint* find(const lane_addresses& addresses, long long base, lane_set lanes, word used) {
    request_footprint wanted{{}, lanes, used, {}};
    for_each_lane(lanes, [&](int lane) { wanted.distance[lane] = addresses[lane] - base; });
    const auto place = all_.lower_bound(wanted);
    if (place != all_.end() && !(wanted < *place)) return &*place;
    if (all_.size() == most_footprints) return nullptr;

    for_each_lane(lanes, [&](int lane) {
      const long long line = wanted.distance[lane] & -line_bytes;
      const auto found =
          std::find_if(wanted.lines.rbegin(), wanted.lines.rend(), [&](auto& each) { return each.line == line; });
      request_footprint::part& it =
          found == wanted.lines.rend() ? wanted.lines.emplace_back(request_footprint::part{0, line, 0}) : *found;
      wanted.overlaps = wanted.overlaps || (it.bytes & wanted.bytes_of(lane, line)) != 0;
      it.bytes |= wanted.bytes_of(lane, line);
      it.lanes |= lane_bit(lane);
    });
    const auto [lowest, highest] =
        std::minmax_element(wanted.lines.begin(), wanted.lines.end(), [](auto& a, auto& b) { return a.line < b.line; });
    wanted.lowest_line = lowest->line;
    wanted.highest_line = highest->line;
    return &*all_.insert(place, std::move(wanted));
  }

  std::size_t size() const { return all_.size(); }
  void clear() { all_.clear(); }

 private:
  std::set<request_footprint> all_;
};

}  // namespace coalescing::detail::auditing
