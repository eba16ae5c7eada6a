// From traffic to time: each level works at its own rate, and the slowest sets the pace.
#pragma once

#include <coalesce/forecast/demand.hpp>

#include <numeric>
#include <string>

namespace coalescing {

/// What sets a kernel's pace.
enum class bottleneck { dram, l2, l1, shared_memory, constant_memory, atomics, latency, launch };

/// An estimate of the time that a launch spends on memory. It is never a proof, and knows nothing of arithmetic.
struct estimate {
  double microseconds = 0;
  bottleneck limited_by = bottleneck::launch;
  double microseconds_without_excess = 0;
  std::vector<double> microseconds_at_stake;  // for each step: what its excess costs

  double dram_bytes_read = 0, dram_bytes_written = 0;
  double l2_bytes_read = 0, l2_bytes_written = 0;
  double l1_cycles = 0, shared_cycles = 0;  // summed over the multiprocessors
  bool fits_l2 = false;                     // all its data does, and is taken to be there already

  /// The time that each level would take alone.
  std::array<double, 8> microseconds_of{};
  double microseconds_at(bottleneck level) const { return microseconds_of[static_cast<std::size_t>(level)]; }

  std::string gpu;
};

namespace detail::forecasting {

// How well two times hide behind each other. Levels of memory nearly do. Waiting hides less well, since a level idles
// whenever the few requests in flight are all at other levels.
inline constexpr double overlap_of_levels = 10;
inline constexpr double overlap_of_waiting = 3;

/// The p-norm of two times. It is near the larger unless they are alike, as the time of a queue is.
inline double overlapped(double a, double b, double power) {
  return std::pow(std::pow(a, power) + std::pow(b, power), 1 / power);
}

inline estimate time_for(const demand& asked, const gpu_rates& gpu) {
  const traffic& load = asked.load;
  estimate out;
  out.gpu = gpu.name;
  out.fits_l2 = asked.fits_l2;
  const double fills = load.total(early_fills);
  out.dram_bytes_read = load.total(dram_read_bytes) + fills * sector_bytes;
  out.dram_bytes_written = load.total(dram_write_bytes) + fills * sector_bytes;
  out.l2_bytes_read = load.total(l2_read_sectors) * sector_bytes;
  out.l2_bytes_written = load.total(l2_write_sectors) * sector_bytes;
  out.l1_cycles = load.total(l1_cycles);
  out.shared_cycles = load.total(shared_cycles);

  // The multiprocessor with the most blocks finishes last.
  const double cycle_us = std::ceil(asked.blocks / gpu.multiprocessors) / asked.blocks / (1000 * gpu.gigahertz);
  const double reading = load.total(dram_read_ps), writing = load.total(dram_write_ps);
  const double turning = 2 * std::min(reading, writing) * (gpu.dram_gb_per_s / gpu.copy_gb_per_s - 1);
  const double block_ns = gpu.block_ns + asked.waits_for_l2 * gpu.l2_ns + asked.waits_for_dram * gpu.dram_ns +
                          asked.barriers * gpu.barrier_ns;
  const auto at = [&out](bottleneck level) -> double& { return out.microseconds_of[static_cast<std::size_t>(level)]; };
  at(bottleneck::dram) = (reading + writing + turning + 2 * fills * sector_bytes * 1000 / gpu.copy_gb_per_s) / 1e6;
  // The rest of a partly written sector comes from DRAM as one more partial write.
  const double filling = load.total(filled_bytes) / sector_bytes * gpu.partial_sector_ps + fills * gpu.early_fill_ps;
  at(bottleneck::l2) = load.total(l2_read_cycles) * cycle_us +
                       (std::max(load.total(l2_sector_ps), load.total(l2_line_ps)) + filling) / 1e6;
  at(bottleneck::l1) = out.l1_cycles * cycle_us;
  at(bottleneck::shared_memory) = out.shared_cycles * cycle_us;
  at(bottleneck::constant_memory) = load.total(constant_cycles) * cycle_us;
  at(bottleneck::atomics) = asked.hot_atomics * gpu.hot_atomic_ns / 1000;
  at(bottleneck::latency) = asked.blocks / asked.blocks_at_once * block_ns / 1000;
  const double dispatching = asked.blocks * gpu.dispatch_ns / 1000;
  at(bottleneck::launch) = gpu.launch_us + dispatching;

  // L1 and shared memory are one unit. With too few requests in flight no level is kept busy.
  double busiest = 0;
  for (const double level :
       {at(bottleneck::dram), at(bottleneck::l2), at(bottleneck::l1) + at(bottleneck::shared_memory),
        at(bottleneck::constant_memory), at(bottleneck::atomics)})
    busiest = overlapped(busiest, level, overlap_of_levels);
  out.microseconds =
      gpu.launch_us + std::max(dispatching, overlapped(busiest, at(bottleneck::latency), overlap_of_waiting));
  out.limited_by = static_cast<bottleneck>(std::max_element(out.microseconds_of.begin(), out.microseconds_of.end()) -
                                           out.microseconds_of.begin());
  return out;
}

/// Gives one stream the traffic that it would have without excess.
inline void remove_excess(demand& from, std::size_t stream, const gpu_rates& gpu) {
  double* const it = from.load[stream];
  for (const figure cycles : {l1_cycles, shared_cycles, constant_cycles})
    it[cycles] = std::min(it[cycles], it[ideal_cycles]);
  const double sectors = it[ideal_l2_bytes] / sector_bytes;
  const double dram_ps = it[ideal_dram_bytes] * 1000 / gpu.dram_gb_per_s;
  it[l2_read_cycles] = std::min(it[l2_read_cycles], sectors);
  it[l2_sector_ps] = std::min(it[l2_sector_ps], sectors * gpu.write_sector_ps);
  it[l2_line_ps] = it[filled_bytes] = it[early_fills] = 0;
  it[dram_read_ps] = stream % 2 == 0 ? std::min(it[dram_read_ps], dram_ps) : 0;
  it[dram_write_ps] = std::min(it[dram_write_ps], dram_ps);
}

/// A stream's gain from losing its excess is shared among its sites, by the excess of each.
inline estimate estimate_of(const traced_launch& launch, const gpu_rates& gpu) {
  const demand asked = demand_of(launch, gpu);
  estimate out = time_for(asked, gpu);
  out.microseconds_at_stake.assign(launch.sites.size(), 0);
  demand ideal = asked;
  for (std::size_t stream = 0; stream < asked.load.streams(); ++stream) {
    std::vector<double> excess = asked.excess;
    for (std::size_t i = 0; i < excess.size(); ++i)
      if (stream_of(launch.sites[i].memory, launch.sites[i].writes()) != stream) excess[i] = 0;
    const double all = std::accumulate(excess.begin(), excess.end(), 0.0);
    if (all == 0) continue;
    demand better = asked;
    remove_excess(better, stream, gpu);
    remove_excess(ideal, stream, gpu);
    const double gain = out.microseconds - time_for(better, gpu).microseconds;
    for (std::size_t i = 0; i < excess.size(); ++i) out.microseconds_at_stake[i] += gain * excess[i] / all;
  }
  out.microseconds_without_excess = time_for(ideal, gpu).microseconds;
  return out;
}

}  // namespace detail::forecasting
}  // namespace coalescing
