// All that a launch asks of the GPU's memory.
#pragma once

#include <coalesce/forecast/sampling.hpp>

namespace coalescing::detail::forecasting {

struct demand {
  traffic load;  // of the whole launch
  double blocks, blocks_at_once;
  double waits_for_l2 = 0, waits_for_dram = 0, barriers = 0;  // one after another, in a block's longest warp
  double hot_atomics = 0;                                     // on the busiest 512 bytes
  bool fits_l2 = false;
  std::vector<double> excess{};  // of each site, in the blocks that were traced
};

/// Shared and constant memory are a block's own, so a few blocks far apart tell their cycles.
struct on_chip_demand {
  traffic load;
  std::valarray<double> excess;
  double barriers = 0;
  integer shared_bytes = 0;
};

inline on_chip_demand sample_on_chip(const setting& on) {
  on_chip_demand found{traffic(on.streams), std::valarray<double>(on.launch.sites.size()), 0, on.launch.shared_bytes};
  const block_sampler spots(on);
  int count = 0;
  for (integer work = 0; count < least(8, on.launch.blocks()) && work < work_of_a_forecast / 16; ++count) {
    block_trace trace =
        on.launch.trace(on.launch.blocks() <= 8 ? count : spots.spot(count), false, requests_of_a_block);
    work += trace.size();
    found.barriers += trace.barriers;
    integer reached = 0;
    for (const auto& [memory, seen] : trace.reach)
      for (const site& it : on.launch.sites)
        if (it.memory == memory && it.space == space::shared) {
          reached += seen.high - seen.low + 1;
          break;
        }
    found.shared_bytes = most(found.shared_bytes, reached);
    const block_summary summary = block_pass(on, std::move(trace)).run();
    found.load.all += summary.load.all;
    found.excess += summary.excess;
  }
  found.load.all /= count;
  found.barriers /= count;
  return found;
}

inline void scale(double* figures, std::initializer_list<figure> which, double factor) {
  for (const figure it : which) figures[it] *= factor;
}

/// A buffer cannot miss more than it holds. If the blocks seem to, they meet again in some way that no box showed, as
/// in a gather; a line is then found as often as the cache can hold it.
inline double share_that_misses(double bytes, double buffer_bytes, double copies, double cache_bytes) {
  if (bytes <= buffer_bytes * copies) return 1;
  return std::max(buffer_bytes * copies / bytes, 1 - cache_bytes / buffer_bytes);
}

/// Returns the room that all buffers take in L2.
inline double limit_to_buffers(const setting& on, const block_sampler& sampler, double room, traffic& load) {
  double all_buffers = 0;
  for (const auto& [memory, seen] : sampler.reach) {
    const integer lines = seen.high / line_bytes - seen.low / line_bytes + 1;
    const double bytes = static_cast<double>(lines) * line_bytes;
    all_buffers += bytes;
    // Reuse that was seen to come too late is a cycle, which keeps nothing of a buffer that does not fit.
    const double kept_in_l2 = sampler.saw_late_reuse ? bytes * on.l2_hit_share(bytes) : on.l2_bytes_kept_surely();
    double* const reads = load[stream_of(memory, false)];
    double* const writes = load[stream_of(memory, true)];
    const double copies = std::min<double>(on.gpu.multiprocessors, static_cast<double>(on.launch.blocks()));
    scale(reads, {l2_read_sectors, l2_read_cycles},
          share_that_misses(reads[l2_read_sectors] * sector_bytes, bytes, copies, bytes <= on.l1_bytes ? bytes : 0));
    reads[ideal_l2_bytes] = std::min(reads[ideal_l2_bytes], reads[l2_read_sectors] * sector_bytes);
    for (double* const stream : {reads, writes}) {
      const double moved = std::max(stream[dram_read_bytes], stream[dram_write_bytes]);
      scale(stream, {dram_read_bytes, dram_read_ps, dram_write_bytes, dram_write_ps, filled_bytes, early_fills},
            share_that_misses(moved, bytes, 1, kept_in_l2));
      stream[ideal_dram_bytes] *= share_that_misses(stream[ideal_dram_bytes], bytes, 1, kept_in_l2);
    }
  }
  return std::min(room, all_buffers);
}

/// A place is hot if blocks far apart all update it.
inline double hot_atomics_of_a_block(const block_summary& first, const block_summary& other) {
  double hottest = 0;
  for (const auto& [place, visits] : first.atomics)
    if (const auto same = other.atomics.find(place); same != other.atomics.end())
      hottest = std::max(hottest, std::min(visits, same->second));
  return hottest;
}

inline demand demand_of(const traced_launch& launch, const gpu_rates& gpu) {
  int memories = 0;
  for (const site& it : launch.sites) memories = std::max(memories, it.memory + 1);
  const auto blocks = static_cast<double>(launch.blocks());
  setting on{launch, gpu, stream_of(std::max(memories, 1), false), 1, 1, gpu.l1_kilobytes * 1024};
  const on_chip_demand on_chip = sample_on_chip(on);

  // The driver keeps a kilobyte of shared memory for each block, and L1 a little for itself.
  const double shared_bytes = on_chip.shared_bytes == 0 ? 0 : static_cast<double>(on_chip.shared_bytes) + 1024;
  const integer by_threads = least(gpu.resident_threads / round_up(launch.threads, 32),
                                   least(gpu.resident_blocks, launch.most_resident_blocks));
  on.blocks_on_one = std::max(
      1.0, std::min({static_cast<double>(by_threads), std::floor(0.9 * on.l1_bytes / std::max(shared_bytes, 1.0)),
                     std::ceil(blocks / gpu.multiprocessors)}));
  on.blocks_at_once = std::min(blocks, on.blocks_on_one * gpu.multiprocessors);
  on.l1_bytes = std::max(0.1 * on.l1_bytes, on.l1_bytes - on.blocks_on_one * shared_bytes);

  block_sampler sampler(on);
  const average_block mean = sampler.average();
  demand all{mean.load, blocks, on.blocks_at_once};
  all.load.all = blocks * (all.load.all + on_chip.load.all);
  all.barriers = on_chip.barriers;
  for (std::size_t i = 0; i < launch.sites.size(); ++i) all.excess.push_back(on_chip.excess[i] + sampler.excess[i]);
  all.hot_atomics = blocks * hot_atomics_of_a_block(sampler.block(0), sampler.block(sampler.spot(0)));
  const double misses = 1 - on.l2_hit_share(limit_to_buffers(on, sampler, blocks * mean.l2_bytes, all.load));
  all.fits_l2 = misses == 0;

  const double open_bytes = on.blocks_at_once * std::min(mean.open_lines * line_bytes, mean.l2_bytes);
  for (std::size_t stream = 0; stream < on.streams; ++stream) {
    double* const it = all.load[stream];
    scale(it,
          {dram_read_bytes, dram_read_ps, dram_write_bytes, dram_write_ps, filled_bytes, early_fills, ideal_dram_bytes},
          misses);
    // Sectors that are never filled have paid for that already.
    if (stream % 2 == 1 && it[dram_write_bytes] > 0)
      it[early_fills] *= std::max(0.0, 1 - it[dram_read_bytes] / it[dram_write_bytes]);
    it[early_fills] *= 1 - std::exp(-open_bytes / on.l2_bytes());
  }
  double fetched = 0;
  for (std::size_t stream = 0; stream < on.streams; stream += 2) fetched += all.load[stream][dram_read_bytes];
  const double waits = mean.waits_of_longest_warp;
  all.waits_for_dram =
      mean.waits == 0 ? 0 : waits * std::min(1.0, fetched / (2 * sector_bytes) / (blocks * mean.waits));
  all.waits_for_l2 = waits - all.waits_for_dram;
  return all;
}

}  // namespace coalescing::detail::forecasting
