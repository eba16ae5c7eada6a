// The time of a launch with its arithmetic and its waiting: a few waves of blocks on one multiprocessor, scaled up.
#pragma once

#include <coalesce/forecast/estimate.hpp>
#include <coalesce/forecast/multiprocessor.hpp>

namespace coalescing::detail::forecasting {

/// The warp instructions of one simulation. It takes about 50 ns for each.
inline constexpr double work_of_a_simulation = 1e6;
/// The first wave ramps up and the last ramps down, so a steady state needs at least three.
inline constexpr double fewest_waves = 3, most_waves = 16;

inline double fewest_simulated(const demand& asked, const gpu_rates& gpu) {
  return std::min(std::ceil(asked.blocks / gpu.multiprocessors), asked.blocks_on_one * fewest_waves);
}

class launch_timer {
 public:
  launch_timer(const launch_paths& paths, const std::vector<traced_site>& sites, const demand& asked,
               const gpu_rates& gpu)
      : paths_(paths),
        sites_(sites),
        asked_(asked),
        gpu_(gpu),
        turns_(std::ceil(asked.blocks / gpu.multiprocessors)),
        common_lines_(common_lines()) {
    double instructions = 1;
    for (const block_paths& it : paths.blocks) instructions += it.instructions() / samples();
    const double waves = std::floor(work_of_a_simulation / instructions / asked.blocks_on_one);
    simulated_ = std::min(turns_, asked.blocks_on_one * std::clamp(waves, fewest_waves, most_waves));

    // A first run counts the sectors that leave L1. It has the latencies, and no limit on bandwidth.
    sectors_.assign(asked.load.streams(), 0);
    const simulation first = simulation_of(asked);
    sectors_ = multiprocessor(first, static_cast<std::size_t>(simulated_)).memory.sectors;
  }

  /// The time of the launch under this demand, which is its own except for streams whose excess has been removed.
  double microseconds(const demand& asked) const {
    const estimate levels = time_for(asked, gpu_);
    const double hot_atomics = levels.microseconds_at(bottleneck::atomics);
    // The simulation lacks the copy engine's traffic, and any stream that thinning has dropped.
    const double least = std::max(levels.microseconds_at(bottleneck::dram), levels.microseconds_at(bottleneck::l2));
    return gpu_.launch_us +
           std::max(least, overlapped(scaled_up(simulation_of(asked)), hot_atomics, overlap_of_levels));
  }

  estimate whole_estimate() const {
    estimate out = time_for(asked_, gpu_);
    out.is_whole = true;
    // At low occupancy, more warps would hide the latency, so report occupancy as the bottleneck.
    at(out, bottleneck::latency) = 0;
    at(out, out.occupancy <= 0.5 ? bottleneck::occupancy : bottleneck::latency) = waiting_microseconds();
    at(out, bottleneck::arithmetic) = arithmetic_microseconds();
    out.limited_by = slowest_of(out);
    add_stakes(out, asked_, sites_, gpu_, [this](const demand& it) { return microseconds(it); });
    return out;
  }

 private:
  /// What the busiest pipe, or else the schedulers, would take alone.
  double arithmetic_microseconds() const {
    std::array<double, pipe_count> cycles{};
    for (const block_paths& block : paths_.blocks)
      for (const warp_path& warp : block.warps)
        for (const stretch& it : warp.stretches) {
          for (int at = it.first; at < it.end; ++at) {
            const timed_instruction& what = paths_.code[static_cast<std::size_t>(at)];
            cycles[0] += issue_cycles(what);
            if (what.pipe < pipe::load_store)
              cycles[static_cast<std::size_t>(what.pipe)] += busy_cycles(what, gpu_.core);
          }
        }
    return in_microseconds(*std::max_element(cycles.begin(), cycles.end()) / multiprocessor::schedulers / samples() *
                           turns_);
  }

  /// The time if warps never contended for any resource.
  double waiting_microseconds() const {
    simulation alone = simulation_of(asked_);
    alone.has_limits = false;
    alone.dispatch_cycles = alone.memory.link_cycles = 0;
    for (sector_price& it : alone.memory.prices) it.l2_cycles = it.dram_cycles = 0;
    return scaled_up(alone);
  }

  double samples() const { return static_cast<double>(paths_.blocks.size()); }
  double in_cycles(double nanoseconds) const { return nanoseconds * gpu_.gigahertz; }
  double in_microseconds(double cycles) const { return cycles / paths_.kept / gpu_.gigahertz / 1000; }

  /// The lines that most of the sampled blocks touch.
  std::set<integer> common_lines() const {
    std::unordered_map<integer, std::pair<const block_paths*, std::size_t>> seen;
    std::set<integer> common;
    for (const block_paths& block : paths_.blocks)
      for (const line_touch& it : block.trace.lines) {
        auto& [latest, count] = seen[it.line];
        if (std::exchange(latest, &block) != &block && ++count == paths_.blocks.size() / 2 + 1 && count > 1)
          common.insert(it.line);
      }
    return common;
  }

  simulation simulation_of(const demand& asked) const {
    const core_rates& core = gpu_.core;
    const double dram_queue =
        core.dram_queue_ns + turning_share(asked.load) * (core.copy_queue_ns - core.dram_queue_ns);
    memory_setting memory{std::vector<sector_price>(asked.load.streams()),
                          common_lines_,
                          asked.l1_bytes,
                          core.l1_latency,
                          0.5,  // 64 bytes a cycle
                          {in_cycles(gpu_.l2_ns) - core.use_latency, in_cycles(core.l2_queue_ns)},
                          {in_cycles(gpu_.dram_ns) - core.use_latency, in_cycles(dram_queue)}};
    // The multiprocessor with the most blocks has L2 and DRAM to itself for its part of the launch.
    const double share = simulated_ / turns_ * paths_.kept;
    for (std::size_t stream = 0; stream < sectors_.size(); ++stream) {
      const level_times it = times_of_stream(asked, stream, gpu_);
      const double each = sectors_[stream] == 0 ? 0 : in_cycles(1000) * share / sectors_[stream];
      const double* const load = asked.load[stream];
      const double from_dram =
          std::min(1.0, load[dram_read_bytes] / std::max(load[l2_read_sectors] * sector_bytes, 1.0));
      memory.prices[stream] = {it.l2 * each, it.dram * each, from_dram};
    }
    return {paths_,
            sites_,
            core,
            std::move(memory),
            static_cast<std::size_t>(asked.blocks_on_one),
            in_cycles(gpu_.dispatch_ns) * gpu_.multiprocessors * paths_.kept,
            core.block_latency * paths_.kept,
            asked.is_ideal};
  }

  /// Extrapolates to the blocks that were not simulated, at the rate of the middle waves.
  double scaled_up(const simulation& on) const {
    const multiprocessor done(on, static_cast<std::size_t>(simulated_));
    if (simulated_ == turns_) return in_microseconds(done.end);
    const std::size_t wave = on.resident_blocks, waves = done.starts.size() / wave, first = (waves + 3) / 4;
    const auto mean_start = [&](std::size_t number) {
      const auto from = done.starts.begin() + static_cast<std::ptrdiff_t>(number * wave);
      return std::accumulate(from, from + static_cast<std::ptrdiff_t>(wave), 0.0) / static_cast<double>(wave);
    };
    const double pace = (mean_start(waves - 1) - mean_start(first)) / static_cast<double>((waves - 1 - first) * wave);
    return in_microseconds(done.end + (turns_ - simulated_) * pace);
  }

  const launch_paths& paths_;
  const std::vector<traced_site>& sites_;
  const demand& asked_;
  const gpu_rates& gpu_;
  double turns_;  // the blocks of the multiprocessor that has the most
  std::set<integer> common_lines_;
  double simulated_ = 0;
  std::vector<double> sectors_;
};

}  // namespace coalescing::detail::forecasting
