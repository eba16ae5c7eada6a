// Fits a description to each instruction's addresses. The fit uses a thinned trace, so the launch is then run again,
// and a description is kept only if it reproduces exactly the same requests, lane for lane.
#pragma once

#include <coalesce/audit/findings/trace.hpp>
#include <coalesce/audit/fit/addresses.hpp>
#include <coalesce/audit/fit/guards.hpp>
#include <coalesce/audit/fit/source.hpp>

namespace coalescing::detail::auditing {

class describer {
 public:
  explicit describer(const launch_run& run)
      : run_(run),
        grid_(run.around.launch.grid),
        block_(run.around.launch.block),
        seen_(run, std::numeric_limits<long long>::max()) {
    divisors_ = sizes_among_arguments(run.around);
    for (long long divisor = 2; divisor <= 1 << 12; divisor += divisor < 40 ? 1 : divisor < 64 ? 8 : divisor)
      divisors_.insert(divisor);
    for (const auto& [site, requests] : seen_.sites)
      if (auto found = fit(site)) fitted_.emplace(site, std::move(*found));
    drop_those_that_differ();
  }

  std::string description_of(int site, const launch_findings& launch) const {
    const bool has_two_ends = is_copy(access_of_site(run_, site).operation);
    if (has_two_ends) site = site_of(site / memory_kinds, memory_kind::shared);
    if (fitted_.count(site) == 0) return "";
    const int most_excess = std::max(run_.totals->sites[site].most.excess,
                                     has_two_ends ? run_.totals->sites[twin_of(site)].most.excess : 0);
    const std::size_t identity =
        std::hash<std::string>()(launch.symbol + launch.arguments + in_brackets(grid_) + in_brackets(block_));
    const std::string target = is_one_of(launch.architecture, "sm_88 sm_101 sm_110")
                                   ? rules_of(run_.around.architecture).name
                                   : launch.architecture;
    return description_writer(fitted_.at(site), "offsets_" + hexadecimal(identity % 0x1000000 << 16 | site).substr(2))
        .assertion(grid_, block_, target, most_excess);
  }

 private:
  /// The prover tries requests one by one where a quotient mixes threads with blocks, and has a limit for that.
  static constexpr long long most_irregular_requests = 4096;

  static int twin_of(int site) { return site_of(site / memory_kinds, memory_kind::global); }

  lane_set lanes_of(int warp, const memory_access& what) const {
    const long long count =
        std::min<long long>(block_.count() - warp * warp_size, what.matrices != 0 ? 8 * what.matrices : warp_size);
    return every_lane >> (warp_size - count);
  }
  int warps() const { return static_cast<int>((block_.count() + warp_size - 1) / warp_size); }

  bool is_sound(int site) const {
    const auto is_here = [&](const auto& entry) {
      return entry.second.side.access == site / memory_kinds && entry.second.kind <= fault_kind::misaligned;
    };
    return run_.totals->sites[site].of_transactions == certainty::exact &&
           access_of_site(run_, site).agent == agent::thread &&
           std::none_of(run_.totals->faults.begin(), run_.totals->faults.end(), is_here);
  }

  std::optional<fitted_access> fit(int site) const {
    const memory_access& what = access_of_site(run_, site);
    const memory_kind memory = memory_of_site(site);
    const bool has_two_ends = is_copy(what.operation);
    if (!is_sound(site) || (has_two_ends && (memory == memory_kind::global || !is_sound(twin_of(site))))) return {};
    if ((is_atomic(what.operation) && what.width > 8) || (memory == memory_kind::constant && what.width > 4)) return {};
    fitted_access found{what.operation, what.width, what.matrices, {}, {}, 0};
    for (const traced_lanes& it : seen_.sites.at(site)) found.turns = std::max(found.turns, it.turn + 1);
    std::set<long long> hints;
    for (const int end : has_two_ends ? std::vector{site, twin_of(site)} : std::vector{site}) {
      const int buffer = buffer_of_site(run_, end);
      const long long base = buffer >= 0 ? static_cast<long long>(run_.around.buffers[buffer].address)
                             : memory_of_site(end) == memory_kind::global ? run_.totals->sites[end].lowest & -256
                                                                          : 0;
      if (seen_.sites.count(end) == 0 || (buffer < 0 && run_.totals->sites[end].highest - base > 1LL << 38)) return {};
      const std::optional<index_formula> index = fit_index(end, base, found.element_bytes());
      if (!index) return {};
      found.ends.push_back({memory_of_site(end), base, *index});
      for (const auto& [weight, each] : index->terms)
        for (const auto& [unit, other] : index->terms)
          if (other.weights[thread_x] + other.weights[thread_y] + other.weights[thread_z] != 0 && weight % unit == 0 &&
              weight / unit > 1)
            hints.insert(weight / unit);
    }
    const auto guard =
        guard_fitter(turns_of(site, found.turns), block_).fit(likely_quantities(block_, grid_, found.turns > 1, hints));
    if (!guard) return {};
    found.guard = *guard;
    return found;
  }

  std::optional<index_formula> fit_index(int site, long long base, int element_bytes) const {
    std::vector<address_sample> samples;
    for (const traced_lanes& it : seen_.sites.at(site))
      for_each_lane(it.lanes, [&](int lane) {
        samples.push_back({point_at(block_, it.warp * warp_size + lane, it.block, it.turn),
                           (it.address[lane] - base) / element_bytes});
      });
    const auto order = [](const address_sample& it) {
      return std::tie(it.at[turn], it.at[block_z], it.at[block_y], it.at[block_x], it.at[thread]);
    };
    std::sort(samples.begin(), samples.end(),
              [&](const address_sample& a, const address_sample& b) { return order(a) < order(b); });

    std::vector<index_term> plain;
    for (const coordinate which : {thread_x, thread_y, thread_z, block_x, block_y, block_z, turn})
      plain.push_back(index_term::of(which));
    const index_term own = index_term::of(block_.count() == block_.x ? thread_x : thread);
    std::vector<index_term> counters = {own, index_term::of(turn), index_term::of(block_x), index_term::of(block_y),
                                        index_term::of(block_z)};
    if (block_.count() != block_.x)
      counters.insert(counters.begin(), {index_term::of(thread_x), index_term::of(thread_y)});
    if (run_.totals->sites[site].total.requests <= most_irregular_requests) {
      const index_term in_grid = index_term::of(thread_x).plus(block_.x, block_x);
      counters.insert(counters.end(),
                      {own.plus(block_.count(), turn), in_grid, in_grid.plus(1LL * block_.x * grid_.x, turn),
                       index_term::of(thread_y).plus(block_.y, block_y)});
    }
    if (const auto found = fit_quotients(plain, samples, counters, divisors_)) return as_digits(*found);
    return fit_table(samples, block_.count());
  }

  /// Every turn of the traced blocks for which it is known who took part.
  std::vector<warp_turn> turns_of(int site, long long turns) const {
    std::map<std::tuple<unsigned, unsigned, unsigned, int>, std::map<long long, lane_set>> active;
    for (const traced_lanes& it : seen_.sites.at(site))
      active[{it.block.x, it.block.y, it.block.z, it.warp}][it.turn] = it.lanes;
    std::vector<warp_turn> all;
    for (const long long number : seen_.blocks) {
      const dimensions block = place_of(number, grid_);
      for (int warp = 0; warp < warps(); ++warp) {
        std::map<long long, lane_set>& own = active[{block.x, block.y, block.z, warp}];
        if (!own.empty() && own.rbegin()->first + 1 < turns) own[own.rbegin()->first + 1];
        for (long long early = 0; early < std::min(turns, seen_.turns); ++early) own[early];
        for (const auto& [when, lanes] : own)
          all.push_back({block, warp, when, lanes, lanes_of(warp, access_of_site(run_, site)) & ~lanes});
      }
    }
    return all;
  }

  lane_set lanes_passing(int site, dimensions block, int warp, long long when) const {
    const std::vector<condition>& guard = fitted_.at(site).guard;
    lane_set lanes = lanes_of(warp, access_of_site(run_, site));
    for_each_lane(guard.empty() ? 0 : lanes, [&](int lane) {
      const point at = point_at(block_, warp * warp_size + lane, block, when);
      if (!std::all_of(guard.begin(), guard.end(), [&](const condition& it) { return it.holds(at); }))
        lanes &= ~lane_bit(lane);
    });
    return lanes;
  }

  /// Each request that was made must be the description's, and their numbers must agree, so that it has no others.
  void drop_those_that_differ() {
    std::map<int, long long> unmatched;
    run_.replay([&](int site, const audited_request& seen) {
      const bool is_source = is_copy(seen.op) && seen.memory == memory_kind::global;
      const auto found = fitted_.find(is_source ? site_of(site / memory_kinds, memory_kind::shared) : site);
      if (found == fitted_.end()) return;
      const fitted_access& it = found->second;
      const fitted_end& end = it.ends[is_source ? 1 : 0];
      bool agrees =
          seen.turn < it.turns && seen.active == lanes_passing(found->first, seen.block, seen.warp, seen.turn);
      for_each_lane(static_cast<lane_set>(seen.active), [&](int lane) {
        agrees = agrees && seen.address[lane] ==
                               end.base + it.element_bytes() * end.index(point_at(block_, seen.warp * warp_size + lane,
                                                                                  seen.block, seen.turn));
      });
      unmatched[found->first] -= 1;
      if (!agrees) fitted_.erase(found);
    });
    for (auto it = fitted_.begin(); it != fitted_.end();) {
      long long& count = unmatched[it->first];
      run_.for_each_block([&](long long number) {
        for (int warp = 0; warp < warps(); ++warp)
          for (long long when = 0; when < it->second.turns && count <= 0; ++when)
            if (lanes_passing(it->first, place_of(number, grid_), warp, when) != 0)
              count += static_cast<long long>(it->second.ends.size());
      });
      it = count == 0 ? std::next(it) : fitted_.erase(it);
    }
  }

  const launch_run& run_;
  const dimensions grid_, block_;
  const trace seen_;
  std::set<long long> divisors_;
  std::map<int, fitted_access> fitted_;
};

inline void add_descriptions(const launch_run& run, const std::vector<int>& sites, launch_findings& found) {
  const describer fits(run);
  for (std::size_t i = 0; i < sites.size(); ++i)
    found.instructions[i].description = fits.description_of(sites[i], found);
}

}  // namespace coalescing::detail::auditing
