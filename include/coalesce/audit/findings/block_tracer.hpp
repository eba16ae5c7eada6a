// Runs single blocks again, for a forecast: for their requests, and for the paths of their warps.
#pragma once

#include <coalesce/audit/findings/guesses.hpp>
#include <coalesce/audit/findings/schedule.hpp>
#include <coalesce/audit/findings/shared_arrays.hpp>

#include <string_view>

namespace coalescing::detail::auditing {

/// Its sites are the findings' instructions, in their order, and then the copy engine's ends in global memory.
class block_tracer {
 public:
  static constexpr long long work_of_a_block = 4'000'000;

  std::vector<forecasting::traced_site> sites;
  std::vector<int> sources;  // of each, among the run's sites

  block_tracer(const launch_run& run, const std::vector<int>& audited, guess guessed)
      : sources(audited), run_(run), guesser_(run, guessed), numbers_(run.totals->sites.size(), -1) {
    // Each buffer and each shared array is a memory, and so is whatever else is in each kind.
    std::map<std::pair<memory_kind, int>, int> memories;
    std::map<int, int> arrays;
    for (const shared_array& it : shared_arrays_of(run))
      for (const int site : it.sites) arrays[site] = it.sites.front();
    for (int site = 0; site < static_cast<int>(numbers_.size()); ++site)
      if (is_bulk(site) && run.totals->sites[site].lowest <= run.totals->sites[site].highest) sources.push_back(site);
    for (const int site : sources) {
      numbers_[site] = static_cast<int>(sites.size());
      const memory_kind memory = memory_of_site(site);
      const space where = memory == memory_kind::global     ? space::global
                          : memory == memory_kind::constant ? space::constant
                                                            : space::shared;
      const int part = arrays.count(site) != 0 ? arrays[site] : buffer_of_site(run, site);
      const memory_access& what = access_of_site(run, site);
      sites.push_back({where,
                       !is_bulk(site)  ? what.operation
                       : what.writes() ? op::store
                                       : op::load,
                       memories.try_emplace({memory, part}, static_cast<int>(memories.size())).first->second,
                       is_bulk(site) || bypasses_l1(run.text.instructions[what.instruction]),
                       memory == memory_kind::local});
    }
  }

  /// Keeps the first few executions of each instruction in each warp, as a sample of all of them.
  forecasting::block_trace trace(integer block, bool global, integer most_requests) const {
    const integer turns = most(8, most_requests / static_cast<integer>(warps() * (sites.size() + sites.empty())));
    std::vector<position> positions(warps());
    std::vector<double> seen(sites.size()), kept(sites.size());
    forecasting::block_trace out;
    const engine_observer add_bulk = [&](int site, int warp, long long address, long long bytes) {
      const int number = numbers_[site];
      if (!global || number < 0 || !is_bulk(site)) return;
      const bool is_kept = ++seen[number] <= static_cast<double>(most_requests);
      kept[number] += is_kept ? 1 : 0;
      out.add_span(number, sites[number], {warp, 0, false, is_kept ? 1.0 : 0.0}, address, bytes);
    };
    run_.replay(
        [&](int site, const audited_request& asked) {
          const int number = numbers_[site];
          if (number < 0 || !guesser_.happens(asked.is_sure, access_of_site(run_, site).instruction)) return;
          forecasting::moment when = advance(positions[asked.warp], site, asked, out);
          ++out.steps;
          if ((sites[number].space == space::global) != global) return;
          when.weight = asked.turn < turns ? 1 : 0;
          ++seen[number];
          kept[number] += when.weight;
          add(out, site, when, asked);
        },
        {block}, work_of_a_block, &add_bulk);

    out.steps += std::llround(std::min<double>(work_of_average_block(), work_of_a_block)) / 128;

    // Assume that blocks which were cut short are like the average block.
    const auto blocks = static_cast<double>(run_.around.launch.grid.count());
    for (forecasting::traced_request& it : out.requests) {
      const auto in_all = static_cast<double>(run_.totals->sites[sources[it.site]].total.requests);
      const double of_block = !is_cut_short()             ? seen[it.site]
                              : is_bulk(sources[it.site]) ? seen[it.site] * work_of_average_block() / work_of_a_block
                                                          : in_all / blocks;
      it.when.weight = of_block / kept[it.site];
    }
    return out;
  }

  /// The paths alone, with no requests.
  forecasting::block_paths paths(const revised_run& of, integer block) const {
    forecasting::block_paths out{std::vector<forecasting::warp_path>(warps()), {}};
    const path_observer note = [&](int warp, int first, int end, bool is_sure) {
      if (is_issued(first, end, is_sure)) out.warps[warp].stretches.push_back({first, end, 0});
    };
    run_.replay(of, nullptr, block, work_of_a_block, note);
    return out;
  }

  /// The stretches of those paths that are `kept`, with their requests.
  forecasting::block_paths paths_with_requests(const revised_run& of, integer block,
                                               const std::vector<std::vector<bool>>& kept) const {
    forecasting::block_paths out{std::vector<forecasting::warp_path>(warps()), {}};
    std::vector<std::size_t> passed(warps());
    const auto is_kept = [&](int warp) { return passed[warp] < kept[warp].size() && kept[warp][passed[warp]]; };
    const path_observer note = [&](int warp, int first, int end, bool is_sure) {
      forecasting::warp_path& path = out.warps[warp];
      const bool counts = is_issued(first, end, is_sure);
      if (counts && is_kept(warp)) path.stretches.push_back({first, end, path.requests.size()});
      path.requests.resize(path.stretches.empty() ? 0 : path.stretches.back().end_request);
      passed[warp] += counts ? 1 : 0;
    };
    const request_observer keep = [&](int site, const audited_request& asked) {
      const int instruction = access_of_site(run_, site).instruction;
      if (numbers_[site] < 0 || !is_kept(asked.warp) || !guesser_.happens(asked.is_sure, instruction)) return;
      out.warps[asked.warp].requests.push_back({instruction, out.trace.requests.size()});
      add(out.trace, site, {asked.warp, 0, false, 1}, asked);
    };
    run_.replay(of, &keep, block, work_of_a_block, note);
    return out;
  }

  bool has_guessed() const { return guesser_.was_asked; }

  /// Whether blocks are too long to be replayed in full.
  bool is_cut_short() const { return work_of_average_block() > work_of_a_block; }

 private:
  double work_of_average_block() const {
    return static_cast<double>(run_.totals->work) / static_cast<double>(run_.totals->blocks);
  }

  bool is_bulk(int site) const {
    return memory_of_site(site) == memory_kind::global && access_of_site(run_, site).agent == agent::copy_engine;
  }

  std::size_t warps() const {
    return static_cast<std::size_t>(ceil_divide(run_.around.launch.block.count(), warp_size));
  }

  /// Code that runs off its end exits one instruction past the listing.
  bool is_issued(int first, int end, bool is_sure) const {
    return first < end && end <= static_cast<int>(run_.text.instructions.size()) && guesser_.happens(is_sure, first);
  }

  struct position {
    int instruction = -1;
    int round = 0;
    bool awaits_data = false;
  };

  /// A warp's loads are in flight together until it goes round a loop, passes a barrier, or needs what it has read: to
  /// store it, or for an address.
  forecasting::moment advance(position& warp, int site, const audited_request& asked,
                              forecasting::block_trace& out) const {
    const memory_access& what = access_of_site(run_, site);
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
    const std::vector<sass_instruction>& code = run_.text.instructions;
    constexpr std::string_view branch = "BRA", barrier = "BAR";
    int count = 0;
    for (int at = first + 1; at < static_cast<int>(code.size()) && (end < 0 ? code[at].opcode != branch : at < end);
         ++at)
      count += code[at].opcode == barrier ? 1 : 0;
    return count;
  }

  void add(forecasting::block_trace& to, int site, const forecasting::moment& when,
           const audited_request& asked) const {
    const auto add_as = [&](const audited_request& it) {
      to.add(numbers_[site], sites[numbers_[site]], when, it, when.weight == 0 ? cost{} : cost_of_request(site, it));
    };
    asked.has_addresses ? add_as(asked) : add_as(guesser_.with_addresses(site, asked));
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
  guesser guesser_;
  std::vector<int> numbers_;  // of each of the run's sites, among `sites`
};

}  // namespace coalescing::detail::auditing
