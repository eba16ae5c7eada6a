// The time that an audited launch spends on memory, and what each instruction's excess costs of it.
#pragma once

#include <coalesce/audit/findings/collect.hpp>
#include <coalesce/forecast/estimate.hpp>

namespace coalescing::detail::auditing {

/// Runs single blocks again, for a forecast. Its sites are the findings' instructions, in their order.
class block_tracer {
 public:
  std::vector<forecasting::site> sites;
  bool met_unknowns = false;  // a request whose lanes or addresses only stand in for the real ones

  block_tracer(const launch_run& run, const std::vector<int>& audited) : run_(run), audited_(audited) {
    const int buffers = static_cast<int>(run.around.buffers.size());
    for (const int site : audited) {
      numbers_[site] = static_cast<int>(sites.size());
      const memory_kind memory = memory_of_site(site);
      // Local memory stays in L1, and takes cycles there as shared memory does.
      const space where = memory == memory_kind::global     ? space::global
                          : memory == memory_kind::constant ? space::constant
                                                            : space::shared;
      const int buffer = buffer_of_site(run, site);
      sites.push_back(
          {where, access_of_site(run, site).operation, buffer >= 0 ? buffer : buffers + static_cast<int>(memory)});
    }
  }

  /// Each instruction keeps its first few turns in each warp, which then stand for all.
  forecasting::block_trace trace(integer block, bool global, integer most_requests) {
    const auto warps = static_cast<std::size_t>(ceil_divide(run_.around.launch.block.count(), warp_size));
    const integer turns = most(8, most_requests / static_cast<integer>(warps * sites.size()));
    std::vector<position> positions(warps);
    std::vector<double> seen(sites.size()), kept(sites.size());
    forecasting::block_trace out;
    run_.replay(
        [&](int site, const audited_request& asked) {
          const auto found = numbers_.find(site);
          if (found == numbers_.end()) return;
          const int number = found->second;
          met_unknowns = met_unknowns || !asked.exact;
          forecasting::moment when = advance(positions[asked.warp], site, asked, out);
          ++out.steps;
          if ((sites[number].space == space::global) != global) return;
          when.weight = asked.turn < turns ? 1 : 0;
          ++seen[number];
          kept[number] += when.weight;
          out.add(number, sites[number], when, asked, when.weight == 0 ? cost{} : cost_of_request(site, asked));
        },
        {block}, work_of_a_block);

    // Blocks that are cut short are taken to be like the average one.
    const bool is_cut_short = run_.totals->work / run_.totals->blocks > work_of_a_block;
    const auto blocks = static_cast<double>(run_.around.launch.grid.count());
    for (forecasting::traced_request& it : out.requests) {
      const auto in_all = static_cast<double>(run_.totals->sites[audited_[it.site]].total.requests);
      it.when.weight = (is_cut_short ? in_all / blocks : seen[it.site]) / kept[it.site];
    }
    return out;
  }

 private:
  static constexpr long long work_of_a_block = 2'000'000;

  struct position {
    int instruction = -1;
    int round = 0;
    bool awaits_data = false;
  };

  /// A warp's loads are in flight together until it goes round a loop, passes a barrier, or needs what it has read: to
  /// store it, or for an address.
  forecasting::moment advance(position& warp, int site, const audited_request& asked,
                              forecasting::block_trace& out) const {
    const access& what = access_of_site(run_, site);
    const bool goes_back =
        what.instruction <= warp.instruction && !(is_copy(what.operation) && what.instruction == warp.instruction);
    const int barriers = barriers_after(warp.instruction, goes_back ? -1 : what.instruction);
    const bool is_fetch = asked.memory == memory_kind::global && what.reads();
    if (goes_back || barriers != 0 || (is_fetch && warp.awaits_data)) warp = {0, warp.round + 1, false};
    warp.awaits_data = warp.awaits_data || (is_fetch ? what.needs_values : !what.reads());
    warp.instruction = what.instruction;
    if (asked.warp == 0) out.barriers += barriers;
    return {asked.warp, warp.round, !goes_back, 1};
  }

  /// Up to an instruction, or with -1, up to the next branch.
  int barriers_after(int first, int end) const {
    const std::vector<instruction>& code = run_.text.instructions;
    int count = 0;
    for (int at = first + 1; at < static_cast<int>(code.size()) && (end < 0 ? code[at].opcode != "BRA" : at < end);
         ++at)
      count += code[at].opcode == "BAR" ? 1 : 0;
    return count;
  }

  /// All of local memory's cost is excess, since registers would have none.
  cost cost_of_request(int site, const audited_request& asked) const {
    cost it = cost_on(run_.around.architecture, access_of_site(run_, site), asked);
    if (asked.memory != memory_kind::local) return it;
    it.transactions = (it.transactions + 3) / 4;  // sectors, of which a cycle moves four
    it.ideal = 0;
    return it;
  }

  const launch_run& run_;
  const std::vector<int>& audited_;
  std::map<int, int> numbers_;
};

/// Leaves the findings without a time where the launch's addresses are not all known.
inline void add_time(const launch_run& run, const std::vector<int>& sites, const gpu_rates& gpu, findings& found) {
  const auto is_unknown = [](const audited_instruction& it) { return it.certainty == certainty::unknown; };
  const auto hides_traffic = [](const open_question& it) {
    return it.subject == "counters" || it.subject == "traffic";
  };
  if (sites.empty() || std::any_of(found.instructions.begin(), found.instructions.end(), is_unknown) ||
      std::any_of(found.not_checked.begin(), found.not_checked.end(), hides_traffic))
    return;
  block_tracer tracer(run, sites);
  const dimensions grid = run.around.launch.grid;
  estimate time = forecasting::estimate_of(
      {{grid.x, grid.y, grid.z},
       run.around.launch.block.count(),
       run.around.shared_size(),
       infinity,
       tracer.sites,
       [&](integer block, bool global, integer most_requests) { return tracer.trace(block, global, most_requests); }},
      gpu);
  if (tracer.met_unknowns) return;
  for (std::size_t i = 0; i < sites.size(); ++i)
    found.instructions[i].microseconds_at_stake = time.microseconds_at_stake[i];
  time.microseconds_at_stake.clear();  // the instructions are about to be ranked
  found.time = std::move(time);
}

}  // namespace coalescing::detail::auditing
