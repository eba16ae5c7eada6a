// Converts traffic to time. Each level works at its own rate, and the slowest is the bottleneck.
#pragma once

#include <coalesce/forecast/demand.hpp>

#include <numeric>
#include <string>

namespace coalescing {

/// What limits a kernel's speed.
enum class bottleneck { dram, l2, l1, shared_memory, constant_memory, atomics, latency, launch, arithmetic, occupancy };

/// What L2 is assumed to hold at the start of a launch.
enum class l2_state {
  warm,       // the launch's data, if it fits, as when the launch is repeated
  cold,       // none of that data
  inherited,  // what the program's earlier launches and copies left
};

/// An estimate of a launch's time. It is never a proof.
struct estimate {
  double microseconds = 0;
  double least_microseconds = 0, most_microseconds = 0;  // they differ if addresses or branches depend on unknowns
  bool is_whole = false;  // it has the arithmetic too, as an audit's does; a description gives memory time alone
  bottleneck limited_by = bottleneck::launch;
  double microseconds_without_excess = 0;
  std::vector<double> microseconds_at_stake;  // for each step: what its excess costs

  double dram_bytes_read = 0, dram_bytes_written = 0;
  double l2_bytes_read = 0, l2_bytes_written = 0;
  double l1_cycles = 0, shared_cycles = 0;  // summed over the multiprocessors
  bool fits_l2 = false;                     // all its data does, and is taken to be there already
  l2_state l2_at_start = l2_state::warm;
  double occupancy = 0;  // a multiprocessor's warps, as a share of the most that it can have

  /// The time that each level would take alone.
  std::array<double, 10> microseconds_of{};
  double microseconds_at(bottleneck level) const { return microseconds_of[static_cast<std::size_t>(level)]; }

  std::string gpu;
};

namespace detail::forecasting {

// The exponents of the p-norm that combines two times. Memory levels overlap almost perfectly. Latency overlaps less
// well, since a level is idle whenever the few requests in flight are all at other levels.
inline constexpr double overlap_of_levels = 10;
inline constexpr double overlap_of_waiting = 3;
// L2 and DRAM overlap least while requests wait for room in L1.
inline constexpr double overlap_when_crowded = 2;

/// The p-norm of two times: a soft maximum that exceeds the larger mainly when they are similar, as queueing does.
inline double overlapped(double a, double b, double power) {
  return std::pow(std::pow(a, power) + std::pow(b, power), 1 / power);
}

inline double& at(estimate& in, bottleneck level) { return in.microseconds_of[static_cast<std::size_t>(level)]; }

inline bottleneck slowest_of(const estimate& it) {
  return static_cast<bottleneck>(std::max_element(it.microseconds_of.begin(), it.microseconds_of.end()) -
                                 it.microseconds_of.begin());
}

/// From 0 if DRAM only reads or only writes, to 1 if it does as much of each.
inline double turning_share(const traffic& load) {
  const double reading = load.total(dram_read_ps), writing = load.total(dram_write_ps);
  return reading + writing == 0 ? 0 : 2 * std::min(reading, writing) / (reading + writing);
}

/// The microseconds that one cycle in every block adds. The multiprocessor with the most blocks finishes last.
inline double cycle_microseconds(const demand& asked, const gpu_rates& gpu) {
  return std::ceil(asked.blocks / gpu.multiprocessors) / asked.blocks / (1000 * gpu.gigahertz);
}

struct level_times {
  double l2, dram;  // in microseconds
};

inline level_times times_of_stream(const demand& asked, std::size_t stream, const gpu_rates& gpu) {
  const double* const it = asked.load[stream];
  const double turning = 1 + turning_share(asked.load) * (gpu.dram_gb_per_s / gpu.copy_gb_per_s - 1);
  const double refilling = 2 * it[early_fills] * sector_bytes * 1000 / gpu.copy_gb_per_s;
  // Reading the rest of a partly written sector from DRAM costs L2 one more partial write.
  const double filling = it[filled_bytes] / sector_bytes * gpu.partial_sector_ps + it[early_fills] * gpu.early_fill_ps;
  const figure writing = asked.load.total(l2_sector_ps) > asked.load.total(l2_line_ps) ? l2_sector_ps : l2_line_ps;
  // L2 sends each multiprocessor a sector a cycle, and two if others are idle.
  const double sending = std::max(cycle_microseconds(asked, gpu) / 2, 1 / (1000 * gpu.gigahertz * gpu.multiprocessors));
  return {it[l2_read_cycles] * sending + (it[writing] + filling) / 1e6,
          ((it[dram_read_ps] + it[dram_write_ps]) * turning + refilling) / 1e6};
}

inline estimate time_for(const demand& asked, const gpu_rates& gpu) {
  const traffic& load = asked.load;
  estimate out;
  out.gpu = gpu.name;
  out.fits_l2 = asked.fits_l2;
  out.occupancy = asked.occupancy;
  const double fills = load.total(early_fills);
  out.dram_bytes_read = load.total(dram_read_bytes) + fills * sector_bytes;
  out.dram_bytes_written = load.total(dram_write_bytes) + fills * sector_bytes;
  out.l2_bytes_read = load.total(l2_read_sectors) * sector_bytes;
  out.l2_bytes_written = load.total(l2_write_sectors) * sector_bytes;
  out.l1_cycles = load.total(l1_cycles);
  out.shared_cycles = load.total(shared_cycles);

  for (std::size_t stream = 0; stream < load.streams(); ++stream) {
    const level_times it = times_of_stream(asked, stream, gpu);
    at(out, bottleneck::l2) += it.l2;
    at(out, bottleneck::dram) += it.dram;
  }
  const double cycle_us = cycle_microseconds(asked, gpu);
  const double block_ns = gpu.block_ns + asked.waits_for_l2 * gpu.l2_ns + asked.waits_for_dram * gpu.dram_ns +
                          asked.barriers * gpu.barrier_ns;
  at(out, bottleneck::l1) = out.l1_cycles * cycle_us;
  at(out, bottleneck::shared_memory) = out.shared_cycles * cycle_us;
  at(out, bottleneck::constant_memory) = load.total(constant_cycles) * cycle_us;
  at(out, bottleneck::atomics) = asked.hot_atomics * gpu.hot_atomic_ns / 1000;
  at(out, bottleneck::latency) = asked.blocks / asked.blocks_at_once * block_ns / 1000;
  const double dispatching = asked.blocks * gpu.dispatch_ns / 1000;
  at(out, bottleneck::launch) = gpu.launch_us + dispatching;

  // L1 and shared memory are one unit. With too few requests in flight no level is kept busy.
  double busiest = overlapped(at(out, bottleneck::dram), at(out, bottleneck::l2),
                              asked.crowds_l1 ? overlap_when_crowded : overlap_of_levels);
  for (const double level : {at(out, bottleneck::l1) + at(out, bottleneck::shared_memory),
                             at(out, bottleneck::constant_memory), at(out, bottleneck::atomics)})
    busiest = overlapped(busiest, level, overlap_of_levels);
  out.microseconds =
      gpu.launch_us + std::max(dispatching, overlapped(busiest, at(out, bottleneck::latency), overlap_of_waiting));
  out.limited_by = slowest_of(out);
  return out;
}

/// Gives one stream the traffic that it would have without excess.
inline void remove_excess(demand& from, std::size_t stream, const gpu_rates& gpu) {
  double* const it = from.load[stream];
  from.is_ideal[stream] = true;
  if (stream % 2 == 0 && it[l1_cycles] > 2 * it[ideal_cycles]) from.crowds_l1 = false;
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

/// Sets the time, and what it would be without each excess. A stream's gain from losing its excess is shared among its
/// sites, by the excess of each.
template <class Timer>
void add_stakes(estimate& out, const demand& asked, const std::vector<traced_site>& sites, const gpu_rates& gpu,
                Timer microseconds_of) {
  out.least_microseconds = out.most_microseconds = out.microseconds = microseconds_of(asked);
  out.microseconds_at_stake.assign(sites.size(), 0);
  demand ideal = asked;
  int streams = 0;
  double gain = 0;
  for (std::size_t stream = 0; stream < asked.load.streams(); ++stream) {
    std::vector<double> excess = asked.excess;
    for (std::size_t i = 0; i < excess.size(); ++i)
      if (stream_of(sites[i].memory, sites[i].writes()) != stream) excess[i] = 0;
    const double all = std::accumulate(excess.begin(), excess.end(), 0.0);
    if (all == 0) continue;
    demand better = asked;
    remove_excess(better, stream, gpu);
    remove_excess(ideal, stream, gpu);
    ++streams;
    gain = std::max(0.0, out.microseconds - microseconds_of(better));
    for (std::size_t i = 0; i < excess.size(); ++i) out.microseconds_at_stake[i] += gain * excess[i] / all;
  }
  out.microseconds_without_excess =
      streams < 2 ? out.microseconds - gain : std::min(out.microseconds, microseconds_of(ideal));
}

inline estimate estimate_of(const traced_launch& launch, const gpu_rates& gpu) {
  const demand asked = demand_of(launch, gpu);
  estimate out = time_for(asked, gpu);
  add_stakes(out, asked, launch.sites, gpu, [&gpu](const demand& it) { return time_for(it, gpu).microseconds; });
  return out;
}

}  // namespace detail::forecasting
}  // namespace coalescing
