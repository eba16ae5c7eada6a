// The time of an audited launch, and what each instruction's excess costs of it.
#pragma once

#include <coalesce/audit/findings/block_tracer.hpp>
#include <coalesce/audit/findings/schedule.hpp>
#include <coalesce/forecast/whole_launch.hpp>

namespace coalescing::detail::auditing {

/// Blocks from all over the grid, as many as a forecast can afford. It takes two to tell which lines all blocks read.
inline std::vector<long long> blocks_to_simulate(const launch_run& run) {
  const dimensions grid = run.around.launch.grid;
  const double each = 1 + static_cast<double>(run.totals->instructions) / static_cast<double>(run.totals->blocks);
  const auto count = static_cast<int>(std::clamp(forecasting::work_of_a_simulation / 4 / each, 2.0, 24.0));
  std::vector<long long> blocks;
  for (int i = 0; i < least(count, grid.count()); ++i)
    blocks.push_back(grid.count() <= count ? i : forecasting::spot({grid.x, grid.y, grid.z}, i));
  return blocks;
}

/// The longest block comes first, since a launch of one wave lasts as long as that does.
inline forecasting::launch_paths paths_of(const launch_run& run, const block_tracer& tracer,
                                          const revised_run& followed, const std::vector<long long>& blocks,
                                          double simulated_blocks) {
  std::vector<std::pair<integer, forecasting::block_paths>> sample;
  double instructions = 0;
  for (const long long number : blocks)
    instructions += sample.emplace_back(number, tracer.paths(followed, number)).second.instructions();
  const auto is_shorter = [](const auto& a, const auto& b) {
    return a.second.instructions() < b.second.instructions();
  };
  std::iter_swap(sample.begin(), std::max_element(sample.begin(), sample.end(), is_shorter));

  forecasting::launch_paths all{schedule_of(run.around.code, run.text), {}};
  const double each = instructions / static_cast<double>(sample.size());
  const double share = std::min(1.0, forecasting::work_of_a_simulation / (each * simulated_blocks));
  double kept = 0;
  for (const auto& [number, whole] : sample)
    kept +=
        all.blocks
            .emplace_back(tracer.paths_with_requests(followed, number, forecasting::thinned(whole, all.code, share)))
            .instructions();
  if (tracer.is_cut_short())
    instructions *= static_cast<double>(run.totals->instructions) / static_cast<double>(run.totals->blocks) / each;
  if (kept > 0) all.kept = kept / instructions;
  return all;
}

inline forecasting::traced_launch launch_to_trace(const launch_run& run, const block_tracer& tracer) {
  const std::vector<int>& sites = tracer.sources;
  const audit_launch& given = run.around.launch;
  forecasting::traced_launch launch{{given.grid.x, given.grid.y, given.grid.z},
                                    given.block.count(),
                                    tracer.sites,
                                    [&tracer](integer block, bool global, integer most_requests) {
                                      return tracer.trace(block, global, most_requests);
                                    },
                                    run.around.shared_size(),
                                    run.around.code.registers};
  launch.in_l2 = given_to(given).in_l2;
  if (!launch.in_l2 && !given.warm_l2) launch.in_l2.emplace();
  for (std::size_t i = 0; i < sites.size(); ++i) {
    if (buffer_of_site(run, sites[i]) < 0) continue;
    const tally& seen = run.totals->sites[sites[i]];
    const interval own{seen.lowest, seen.highest + access_of_site(run, sites[i]).width - 1};
    interval& all = launch.reach.try_emplace(tracer.sites[i].memory, own).first->second;
    all = hull(all, own);
  }
  return launch;
}

/// Adds no time if the audit could not count all the traffic.
inline void add_time(const launch_run& run, const std::vector<int>& sites, const gpu_rates& gpu,
                     launch_findings& found) {
  const auto is_unknown = [](const audited_instruction& it) { return it.certainty == certainty::unknown; };
  const auto hides_traffic = [](const open_question& it) {
    return it.subject == "counters" || it.subject == "traffic";
  };
  if (std::any_of(found.instructions.begin(), found.instructions.end(), is_unknown) ||
      std::any_of(found.not_checked.begin(), found.not_checked.end(), hides_traffic))
    return;

  const std::vector<long long> blocks = blocks_to_simulate(run);
  const revised_run followed = run.with_detours(blocks, block_tracer::work_of_a_block);
  bool has_guessed = false;
  std::optional<forecasting::demand> certain;  // if only arithmetic depends on unknowns
  const auto forecast_with = [&](guess guessed) {
    const block_tracer tracer(run, sites, guessed);
    const forecasting::traced_launch launch = launch_to_trace(run, tracer);
    const forecasting::demand asked = certain ? *certain : forecasting::demand_of(launch, gpu);
    if (!tracer.has_guessed()) certain = asked;
    const forecasting::launch_paths paths =
        paths_of(run, tracer, followed, blocks, forecasting::fewest_simulated(asked, gpu));
    has_guessed = tracer.has_guessed();
    const forecasting::launch_timer timer(paths, launch.sites, asked, gpu);
    if (guessed != guess::likely) return timer.microseconds(asked);
    found.time = timer.whole_estimate();
    for (const auto& [memory, used] : asked.footprint)
      if (launch.reach.count(memory) != 0) found.footprint.push_back(used);
    return found.time->microseconds;
  };
  const double likely = forecast_with(guess::likely);
  estimate& time = *found.time;
  if (has_guessed) {
    time.least_microseconds = std::min(likely, forecast_with(guess::cheapest));
    time.most_microseconds = std::max(likely, forecast_with(guess::dearest));
  }
  const audit_launch& launch = run.around.launch;
  time.l2_at_start = given_to(launch).in_l2 ? l2_state::inherited : launch.warm_l2 ? l2_state::warm : l2_state::cold;
  for (std::size_t i = 0; i < sites.size(); ++i)
    found.instructions[i].microseconds_at_stake = time.microseconds_at_stake[i];
  time.microseconds_at_stake.clear();  // the instructions are about to be ranked
}

}  // namespace coalescing::detail::auditing
