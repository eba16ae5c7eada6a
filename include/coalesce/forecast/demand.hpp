// All that a launch asks of the GPU's memory.
#pragma once

#include <coalesce/forecast/sampling.hpp>
#include <coalesce/hardware/registers.hpp>

namespace coalescing::detail::forecasting {

struct demand {
  traffic load;  // of the whole launch
  double blocks, blocks_at_once;
  double blocks_on_one = 1, occupancy = 0, l1_bytes = 0;      // of a multiprocessor
  double waits_for_l2 = 0, waits_for_dram = 0, barriers = 0;  // one after another, in a block's longest warp
  double hot_atomics = 0;                                     // on the busiest 512 bytes
  bool fits_l2 = false;
  bool crowds_l1 = false;                // it has no room for the lines that are in flight or are needed again
  std::vector<double> excess{};          // of each site, in the blocks that were traced
  std::vector<bool> is_ideal{};          // per stream: its excess has been removed
  std::map<int, l2_region> footprint{};  // of each global memory
};

/// Shared and constant accesses do not depend on other blocks, so a few widely spaced blocks suffice to estimate them.
struct on_chip_demand {
  traffic load;
  std::valarray<double> excess;
  double barriers = 0;
  integer shared_bytes = 0;
};

inline on_chip_demand sample_on_chip(const launch_setting& on) {
  on_chip_demand found{traffic(on.streams), std::valarray<double>(on.launch.sites.size()), 0,
                       on.launch.shared_bytes.value_or(0)};
  int count = 0;
  for (integer work = 0; count < least(8, on.launch.blocks()) && work < work_of_a_forecast / 16; ++count) {
    block_trace trace =
        on.launch.trace(on.launch.blocks() <= 8 ? count : spot(on.launch.grid, count), false, requests_of_a_block);
    work += trace.size();
    found.barriers += trace.barriers;
    integer reached = 0;
    for (const auto& [memory, seen] : trace.reach)
      for (const traced_site& it : on.launch.sites)
        if (it.memory == memory && it.space == space::shared) {
          reached += seen.high - seen.low + 1;
          break;
        }
    if (!on.launch.shared_bytes) found.shared_bytes = most(found.shared_bytes, reached);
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

/// If the sampled blocks imply more misses than the buffer has bytes, they reuse lines in a way that no box showed, as
/// in a gather. The hit rate is then the fraction of the buffer that fits the cache.
inline double share_that_misses(double bytes, double buffer_bytes, double copies, double cache_bytes) {
  if (bytes <= buffer_bytes * copies) return 1;
  return std::max(buffer_bytes * copies / bytes, 1 - cache_bytes / buffer_bytes);
}

/// The addresses that a launch reaches in a memory, and the bytes that it uses of them.
inline l2_region region_of(const traced_launch& launch, int memory, interval sampled, const traffic& load) {
  const auto known = launch.reach.find(memory);
  const interval seen = known == launch.reach.end() ? sampled : known->second;
  const double moved =
      std::max(load[stream_of(memory, false)][dram_read_bytes], load[stream_of(memory, true)][dram_write_bytes]);
  return {static_cast<std::uint64_t>(seen.low), static_cast<std::uint64_t>(seen.high) + 1,
          std::min(moved, static_cast<double>(seen.high - seen.low + 1))};
}

/// The fraction of a region that hits in L2, if the launch's whole working set takes `room` bytes there.
inline double share_found(const launch_setting& on, const l2_region& it, double room) {
  if (!on.launch.in_l2) return on.l2_hit_share(room);
  double found = 0;
  for (const l2_contents::reuse& earlier : on.launch.in_l2->reuses_of(it))
    found += earlier.share * on.l2_hit_share(std::max(earlier.bytes_between, room));
  return found;
}

/// Returns the room that all buffers take in L2.
inline double limit_to_buffers(const launch_setting& on, const block_sampler& sampler, double room, traffic& load) {
  double all_buffers = 0;
  for (const auto& [memory, seen] : sampler.reach) {
    const integer lines = seen.high / line_bytes - seen.low / line_bytes + 1;
    const double bytes = static_cast<double>(lines) * line_bytes;
    all_buffers += bytes;
    // Reuse at a distance beyond L2's capacity indicates a cyclic pattern, which gets no hits in a buffer that does not
    // fit.
    const double kept_in_l2 = sampler.saw_late_reuse ? bytes * on.l2_hit_share(bytes) : on.l2_bytes_kept_surely();
    double* const reads = load[stream_of(memory, false)];
    double* const writes = load[stream_of(memory, true)];
    const double copies = std::min<double>(on.gpu.multiprocessors, static_cast<double>(on.launch.blocks()));
    const auto bypasses = [own = memory](const traced_site& it) { return it.memory == own && it.bypasses_l1; };
    if (bytes <= on.l1_bytes && std::none_of(on.launch.sites.begin(), on.launch.sites.end(), bypasses))
      scale(reads, {l2_read_sectors, l2_read_cycles},
            share_that_misses(reads[l2_read_sectors] * sector_bytes, bytes, copies, bytes));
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

/// The most atomics that two blocks both have on one place.
inline double common_atomics(const block_summary& first, const block_summary& other) {
  double hottest = 0;
  for (const auto& [place, visits] : first.atomics)
    if (const auto same = other.atomics.find(place); same != other.atomics.end())
      hottest = std::max(hottest, std::min(visits, same->second));
  return hottest;
}

/// The number of serialized atomics. If distant blocks update the same address, all their atomics are serialized. If
/// only runs of adjacent blocks do, the runs that are resident together proceed in parallel.
inline double hot_atomics(const launch_setting& on, block_sampler& sampler) {
  const integer blocks = on.launch.blocks(), middle = spot(on.launch.grid, 0);
  const block_summary& own = sampler.block(middle);
  if (own.atomics.empty()) return 0;
  double run_of_blocks = common_atomics(own, own);
  for (const integer way : {-1, 1}) {
    double along = 0;
    for (integer step = 1;
         step <= static_cast<integer>(on.blocks_at_once) && contains({0, blocks - 1}, middle + way * step); step *= 2) {
      const double common = common_atomics(own, sampler.block(middle + way * step));
      if (common == 0) break;
      along = common * static_cast<double>(step);
    }
    run_of_blocks += along;
  }
  const double share = std::max(common_atomics(own, sampler.block(0)),
                                std::min(common_atomics(own, own), run_of_blocks / on.blocks_at_once));
  return static_cast<double>(blocks) * share;
}

/// The blocks that fit on one multiprocessor.
inline double resident_blocks(const traced_launch& launch, double shared_bytes, const gpu_rates& gpu) {
  const integer warps = ceil_divide(launch.threads, 32);
  const integer by_registers = warps_that_fit(gpu.core.registers, launch.registers) / warps;
  const integer blocks = least(least(gpu.resident_threads / 32 / warps, gpu.resident_blocks), by_registers);
  const double by_shared =
      std::floor(std::min(gpu.core.shared_kilobytes, gpu.l1_kilobytes) * 1024 / std::max(shared_bytes, 1.0));
  return std::max(1.0, std::min(static_cast<double>(blocks), by_shared));
}

inline demand demand_of(const traced_launch& launch, const gpu_rates& gpu) {
  int memories = 0;
  for (const traced_site& it : launch.sites) memories = std::max(memories, it.memory + 1);
  const auto blocks = static_cast<double>(launch.blocks());
  launch_setting on{launch, gpu, stream_of(std::max(memories, 1), false), 1, 1, gpu.l1_kilobytes * 1024};
  const on_chip_demand on_chip = sample_on_chip(on);

  // The driver keeps a kilobyte of shared memory for each block.
  const double shared_bytes =
      on_chip.shared_bytes == 0 ? 0 : static_cast<double>(round_up(on_chip.shared_bytes, 128)) + 1024;
  on.blocks_on_one = std::min(resident_blocks(launch, shared_bytes, gpu), std::ceil(blocks / gpu.multiprocessors));
  on.blocks_at_once = std::min(blocks, on.blocks_on_one * gpu.multiprocessors);
  on.l1_bytes = std::max(0.1 * on.l1_bytes, on.l1_bytes - on.blocks_on_one * shared_bytes);

  block_sampler sampler(on);
  const average_block mean = sampler.average();
  demand all{mean.load, blocks, on.blocks_at_once};
  all.load.all = blocks * (all.load.all + on_chip.load.all);
  all.blocks_on_one = on.blocks_on_one;
  all.occupancy = on.blocks_on_one * static_cast<double>(round_up(launch.threads, 32)) / gpu.resident_threads;
  all.l1_bytes = on.l1_bytes;
  all.is_ideal.resize(on.streams);
  all.crowds_l1 = sampler.block(spot(launch.grid, 0)).reread_lines * line_bytes * on.blocks_on_one > 0.75 * on.l1_bytes;
  all.barriers = on_chip.barriers;
  for (std::size_t i = 0; i < launch.sites.size(); ++i) all.excess.push_back(on_chip.excess[i] + sampler.excess[i]);
  all.hot_atomics = hot_atomics(on, sampler);
  const double room = limit_to_buffers(on, sampler, blocks * mean.l2_bytes, all.load);
  // What is written stays in L2 if there is room, whatever was there before.
  std::vector<double> misses(on.streams, 1 - on.l2_hit_share(room));
  for (const auto& [memory, seen] : sampler.reach) {
    const l2_region& used = all.footprint[memory] = region_of(launch, memory, seen, all.load);
    if (all.load[stream_of(memory, false)][dram_read_bytes] > 0)
      misses[stream_of(memory, false)] = std::max(0.0, 1 - share_found(on, used, room));
  }
  all.fits_l2 = *std::max_element(misses.begin(), misses.end()) < 1e-3;

  const double open_bytes = on.blocks_at_once * std::min(mean.open_lines * line_bytes, mean.l2_bytes);
  for (std::size_t stream = 0; stream < on.streams; ++stream) {
    double* const it = all.load[stream];
    scale(it,
          {dram_read_bytes, dram_read_ps, dram_write_bytes, dram_write_ps, filled_bytes, early_fills, ideal_dram_bytes},
          misses[stream]);
    // Sectors that are never completely written have already been charged for their last write.
    if (stream % 2 == 1 && it[dram_write_bytes] > 0)
      it[early_fills] *=
          std::max(0.0, 1 - it[dram_read_bytes] / std::max(it[dram_write_bytes], it[l2_write_sectors] * sector_bytes));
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
