// What a block asks of each level of memory.
#pragma once

#include <coalesce/forecast/rates.hpp>
#include <coalesce/forecast/trace.hpp>

#include <valarray>

namespace coalescing::detail::forecasting {

enum figure : std::size_t {
  l1_cycles,
  shared_cycles,
  constant_cycles,
  l2_read_sectors,
  l2_read_cycles,
  l2_write_sectors,
  l2_sector_ps,  // writes are bound by their sectors or by their lines, whichever take longer
  l2_line_ps,
  dram_read_bytes,
  dram_read_ps,
  dram_write_bytes,
  dram_write_ps,
  filled_bytes,  // read only to complete sectors that are written in part
  early_fills,   // the same, in lines, for sectors that a later write would have completed
  // The same, if every request had no excess: only the bytes that are wanted would move.
  ideal_cycles,
  ideal_l2_bytes,
  ideal_dram_bytes,
  figure_count,
};

/// The reads of one memory are a stream, and so are its writes. A change of layout changes a whole stream.
inline std::size_t stream_of(int memory, bool writes) {
  return 2 * static_cast<std::size_t>(memory) + (writes ? 1 : 0);
}
inline int memory_of_line(integer line) { return static_cast<int>(line >> line_number_bits); }

/// The figures of each stream, in one row of numbers that can be added and scaled.
class traffic {
 public:
  std::valarray<double> all;

  explicit traffic(std::size_t streams) : all(streams * figure_count) {}

  std::size_t streams() const { return all.size() / figure_count; }
  double* operator[](std::size_t stream) { return &all[stream * figure_count]; }
  const double* operator[](std::size_t stream) const { return &all[stream * figure_count]; }
  double total(figure which) const {
    return std::valarray<double>(all[std::slice(which, streams(), figure_count)]).sum();
  }
};

/// A launch on a GPU.
struct launch_setting {
  const traced_launch& launch;
  const gpu_rates& gpu;
  std::size_t streams;
  double blocks_on_one;  // resident blocks per multiprocessor
  double blocks_at_once;
  double l1_bytes;  // that shared memory leaves

  double l2_bytes() const { return gpu.l2_megabytes * (1 << 20); }
  double l2_bytes_kept_surely() const { return 0.75 * l2_bytes(); }  // where `l2_hit_share` begins to fall

  /// The probability that L2 still has a line after this many other bytes. Eviction is partly random, so it falls
  /// gradually.
  double l2_hit_share(double bytes_between) const { return std::clamp(2.5 - 2 * bytes_between / l2_bytes(), 0.0, 1.0); }
};

}  // namespace coalescing::detail::forecasting
