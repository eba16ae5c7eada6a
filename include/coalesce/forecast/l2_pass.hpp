// Models L2 for several blocks, and counts what each adds to the DRAM traffic.
//
// A read fetches 64 aligned bytes. A written sector is written back once, and if it is still partial by then, the rest
// of it is read first. Each block is charged only its marginal cost. That is negative for a block that completes a
// neighbour's half-written sector, since the read is no longer needed.
#pragma once

#include <coalesce/forecast/block_pass.hpp>

namespace coalescing::detail::forecasting {

class l2_pass {
 public:
  traffic load;
  double bytes_of_new_lines = 0;  // the room that the counted blocks take in L2

  explicit l2_pass(const launch_setting& on) : load(on.streams), on_(on) {}

  /// An uncounted block only warms the cache for the counted ones.
  void add(const block_summary& block, bool is_counted) {
    if (is_counted) load.all += block.load.all;
    for (const line_use& use : block.lines) {
      page& both = pages_[use.line >> 1];
      const page before = both;
      line_state& now = both[static_cast<std::size_t>(use.line & 1)];
      const line_state& old = before[static_cast<std::size_t>(use.line & 1)];
      const unsigned wanted = use.fetched & ~now.written.whole();
      now.fetched |= wanted | (wanted & 0b0101) << 1 | (wanted & 0b1010) >> 1;
      now.read |= use.read;
      now.written |= use.written;
      if (!is_counted) continue;
      if ((old.fetched | old.written.touched()) == 0) bytes_of_new_lines += use.weight * line_bytes;
      double* const reads = load[stream_of(memory_of_line(use.line), false)];
      double* const writes = load[stream_of(memory_of_line(use.line), true)];
      charge(use.read.touched() != 0 ? reads : writes, dram_read_bytes, use.weight, before, both,
             [](const line_state& it) { return it.fetched; });
      reads[ideal_dram_bytes] += use.weight * (now.read.count() - old.read.count());
      if (use.written.touched() == 0) continue;
      charge(writes, dram_write_bytes, use.weight, before, both,
             [](const line_state& it) { return it.written.touched(); });
      writes[filled_bytes] += charge(writes, dram_read_bytes, use.weight, before, both, [](const line_state& it) {
        return it.written.touched() & ~it.written.whole() & ~it.fetched;
      });
      writes[ideal_dram_bytes] += use.weight * (now.written.count() - old.written.count());
      count_open_sectors(use, old, writes);
    }
  }

 private:
  struct line_state {
    unsigned fetched = 0;
    line_bytes_mask read, written;
  };
  using page = std::array<line_state, 2>;

  /// DRAM takes the longest of three times: for the bytes, for the lines, and for opening their page.
  double picoseconds(unsigned first_line, unsigned second_line) const {
    if ((first_line | second_line) == 0) return 0;
    const auto of_line = [this](unsigned sectors) {
      return sectors == 0 ? 0 : std::max(count_sectors(sectors) * sector_ps_, on_.gpu.dram_line_ps);
    };
    return std::max(of_line(first_line) + of_line(second_line), on_.gpu.dram_page_ps);
  }

  /// Adds the change in the bytes that `moved` gives, and in their time, which is the next figure. Returns the first.
  template <class Moved>
  double charge(double* to, figure bytes, double weight, const page& before, const page& after, Moved moved) const {
    const unsigned old[] = {moved(before[0]), moved(before[1])};
    const unsigned now[] = {moved(after[0]), moved(after[1])};
    if (old[0] == now[0] && old[1] == now[1]) return 0;
    const double more = weight * sector_bytes *
                        (count_sectors(now[0]) + count_sectors(now[1]) - count_sectors(old[0]) - count_sectors(old[1]));
    to[bytes + 1] += weight * (picoseconds(now[0], now[1]) - picoseconds(old[0], old[1]));
    to[bytes] += more;
    return more;
  }

  /// L2 writes a line back at an unpredictable time. The more lines the running blocks have partly written, the more
  /// likely a write-back falls between a sector's first write and the one that completes it.
  static void count_open_sectors(const line_use& use, const line_state& old, double* writes) {
    const unsigned opened = use.left_open & ~old.written.touched() & ~old.fetched;
    if (opened != 0)
      writes[early_fills] += use.weight * use.opening_writes * count_sectors(opened) / count_sectors(use.left_open);
  }

  const launch_setting& on_;
  double sector_ps_ = sector_bytes * 1000 / on_.gpu.dram_gb_per_s;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<integer, page> pages_{4096, &arena_};
};

}  // namespace coalescing::detail::forecasting
