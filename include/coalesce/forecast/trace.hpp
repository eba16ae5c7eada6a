// The requests of one block, as a forecast takes them. They may come from a description or from machine code.
#pragma once

#include <coalesce/engine/ir/launch_program.hpp>
#include <coalesce/forecast/l2_contents.hpp>
#include <coalesce/support/compiler.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace coalescing::detail::forecasting {

inline constexpr int line_bytes = 128;
inline constexpr int sector_bytes = 32;

/// Some bytes of a line: for each of its four sectors, a bit for each byte.
struct line_bytes_mask {
  std::array<std::uint32_t, 4> sectors{};

  void operator|=(const line_bytes_mask& more) {
    for (std::size_t i = 0; i < 4; ++i) sectors[i] |= more.sectors[i];
  }
  /// A bit for each sector that has any of the bytes, and for each that has all of its own.
  unsigned touched() const {
    return where([](std::uint32_t it) { return it != 0; });
  }
  unsigned whole() const {
    return where([](std::uint32_t it) { return it == ~0U; });
  }
  int count() const {
    return COALESCE_DETAIL_POPCOUNT(sectors[0] | std::uint64_t{sectors[1]} << 32) +
           COALESCE_DETAIL_POPCOUNT(sectors[2] | std::uint64_t{sectors[3]} << 32);
  }

 private:
  template <class Holds>
  unsigned where(Holds holds) const {
    return unsigned{holds(sectors[0])} | unsigned{holds(sectors[1])} << 1 | unsigned{holds(sectors[2])} << 2 |
           unsigned{holds(sectors[3])} << 3;
  }
};

/// The sectors in a set of four.
inline int count_sectors(unsigned set) { return static_cast<int>(0x4332322132212110 >> 4 * set & 15); }

/// An instruction. All those with one `memory` in one space have their addresses from one base.
struct traced_site {
  coalescing::space space;
  coalescing::op op;
  int memory;
  bool bypasses_l1 = false;
  bool is_local = false;  // its loads stay in L1, and take cycles there as in shared memory

  bool writes() const { return op != op::load && op != op::load_matrix && !(is_copy(op) && space == space::global); }
};

struct line_touch {
  integer line;  // the memory's number, and then the line's within it
  line_bytes_mask bytes;
};

inline constexpr int line_number_bits = 44;

/// Where a request stands in its warp's run.
struct moment {
  int warp;
  int round;         // the loads of one round are in flight together
  bool is_unrolled;  // it follows the warp's previous request with no branch between
  double weight;     // the requests that it stands for, where a long loop is cut short; 0 if it only marks the end
};

struct traced_request {
  int site;
  moment when;
  int place;                 // among its warp's requests of that round
  int cycles, ideal_cycles;  // in L1, shared memory or the constant cache
  int transactions, ideal;
  std::size_t first_line, end_line;
};

struct block_trace {
  std::vector<traced_request> requests;
  std::vector<line_touch> lines;
  std::map<int, interval> reach;  // the addresses of each memory
  double barriers = 0;
  integer steps = 0;  // that tracing took, with the requests in which no lane is active

  /// An estimate of the work to process this trace.
  integer size() const { return static_cast<integer>(lines.size() + 4 * requests.size()) + 2 * steps; }

  void add(int number, const traced_site& from, const moment& when, const request& asked, const cost& it) {
    interval& seen = reach.try_emplace(from.memory, interval{infinity, -infinity}).first->second;
    for (lane_mask rest = asked.active; rest != 0; rest &= rest - 1) {
      const integer address = asked.address[COALESCE_DETAIL_CTZ(rest)];
      seen = hull(seen, {address, address + asked.width - 1});
    }
    if (when.weight == 0) return;
    const auto warp = static_cast<std::size_t>(when.warp);
    places_.resize(std::max(places_.size(), warp + 1));
    if (places_[warp].first != when.round) places_[warp] = {when.round, 0};
    traced_request& added =
        requests.emplace_back(traced_request{number, when, places_[warp].second++, it.transactions, it.ideal,
                                             it.transactions, it.ideal, lines.size(), lines.size()});
    if (from.space == space::global) add_lines(from, asked, added);
  }

  /// Consecutive bytes of global memory that the copy engine moves. They take no cycle in L1.
  void add_span(int number, const traced_site& from, const moment& when, integer address, integer bytes) {
    interval& seen = reach.try_emplace(from.memory, interval{infinity, -infinity}).first->second;
    seen = hull(seen, {address, address + bytes - 1});
    if (when.weight == 0) return;
    const std::size_t first_line = lines.size();
    for (integer at = address; at < address + bytes; at = (at | (sector_bytes - 1)) + 1) {
      if (at == address || at % line_bytes == 0) lines.push_back({line_of(from, at), {}});
      const integer length = least(sector_bytes - at % sector_bytes, address + bytes - at);
      lines.back().bytes.sectors[static_cast<std::size_t>(at >> 5 & 3)] = ~0U >> (sector_bytes - length) << (at & 31);
    }
    requests.push_back({number, when, static_cast<int>(requests.size()), 0, 0, 0, 0, first_line, lines.size()});
  }

 private:
  static integer line_of(const traced_site& from, integer address) {
    return (integer{from.memory} << line_number_bits) + (address >> 7 & ((integer{1} << line_number_bits) - 1));
  }

  /// L1 spreads a line over the same 32 banks as shared memory, looks up four lines per cycle if their numbers differ
  /// in the low two bits, and delivers 128 bytes per cycle to the registers. The slowest of the three determines the
  /// cycles.
  void add_lines(const traced_site& from, const request& asked, traced_request& added) {
    const int width = std::min(asked.width, sector_bytes);
    const std::uint32_t lane_bytes = ~0U >> (sector_bytes - width);
    const std::uint32_t lane_words = ~0U >> (sector_bytes - std::max(width, 4));
    int in_bank[32] = {}, in_set[4] = {}, ways = 0;
    interval seen{infinity, -infinity};
    for (lane_mask rest = asked.active; rest != 0; rest &= rest - 1) {
      const integer address = asked.address[COALESCE_DETAIL_CTZ(rest)] & -width;
      const integer line = line_of(from, address);
      std::size_t at = contains(seen, line) ? lines.size() : added.first_line;
      while (at != added.first_line && lines[at - 1].line != line) --at;
      if (at == added.first_line) {
        lines.push_back({line, {}});
        at = lines.size();
        seen = hull(seen, {line, line});
        ways = std::max(ways, ++in_set[line & 3]);
      }
      std::uint32_t& bytes = lines[at - 1].bytes.sectors[static_cast<std::size_t>(address >> 5 & 3)];
      if ((bytes & lane_words << (address & 28)) == 0) ways = std::max(ways, ++in_bank[address >> 2 & 31]);
      bytes |= lane_bytes << (address & 31);
    }
    added.end_line = lines.size();
    added.ideal_cycles =
        static_cast<int>(ceil_divide(COALESCE_DETAIL_POPCOUNT(asked.active) * integer{asked.width}, line_bytes));
    added.cycles = std::max(ways, added.ideal_cycles);
  }

  std::vector<std::pair<int, int>> places_;  // of each warp: its round, and its requests in that
};

/// A launch whose blocks can be traced one by one. Blocks are numbered as they are started, with x the fastest.
struct traced_launch {
  triple grid;
  integer threads;
  std::vector<traced_site> sites;
  /// The block's requests to global memory, or all its others. It may cut long loops short, to about `most_requests`.
  std::function<block_trace(integer block, bool global, integer most_requests)> trace;

  // What machine code tells, and a description does not.
  std::optional<integer> shared_bytes{};  // of a block; by default what its requests reach
  integer registers = 0;                  // of a thread
  std::map<int, interval> reach{};        // the addresses of each memory, in all blocks
  std::optional<l2_contents> in_l2{};     // by default the launch's own data, as far as it fits

  integer blocks() const { return grid.x * grid.y * grid.z; }
};

}  // namespace coalescing::detail::forecasting
