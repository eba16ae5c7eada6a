// Names a fix only after costing the launch's own addresses with it, for every instruction that it would touch.
#pragma once

#include <coalesce/audit/findings/proposals.hpp>

namespace coalescing::detail::auditing {

class fix_finder {
 public:
  explicit fix_finder(const launch_run& run) : run_(run), seen_(run, work_of_a_block), cache_(run.around.architecture) {
    for (const auto& [site, requests] : seen_.sites)
      for (const traced& it : requests) before_[site].add(cost_of_lanes(site, it.lanes, it.address, other_end_of(it)));
  }

  /// The first proposal that removes all the excess, or else the first that removes most of it. None may make another
  /// instruction dearer. Empty if there is none.
  std::string fix_for(int site, const audited_instruction& it) {
    if (before_.count(site) == 0 || before_[site].excess == 0) return "";
    const array whole = array_of(site);
    const bool is_shared = it.memory == memory_kind::shared;
    std::set<long long> pitches;
    for (const long long size : sizes_among_arguments(run_.around)) pitches.insert(size * whole.unit);
    for (const long long step : distances_between_requests(site)) pitches.insert(step);

    std::string best;
    long long least = before_[site].excess / 2 + 1;
    for (const proposal& change :
         is_shared ? shared_proposals(it, whole.unit, whole.span)
                   : global_proposals(it, whole.unit, whole.span, pitches, run_.around.launch.block)) {
      if (change.is == proposal::kind::layout && !helps(site, it.worst, whole, change)) continue;
      const auto key = std::tuple(change.is == proposal::kind::swap_x_and_y ? -1
                                  : change.is == proposal::kind::layout     ? whole.sites.front()
                                                                            : site,
                                  change.sentence);
      const figures& after = tried_.count(key) != 0 ? tried_[key] : tried_[key] = attempt(site, whole, change);
      if (after.count(site) == 0 || after.at(site).excess >= least) continue;
      least = after.at(site).excess;
      best = change.sentence + " " + evidence(after, it.memory);
      if (least == 0 || (!is_shared && 4 * least <= before_[site].excess)) break;
    }
    return best;
  }

 private:
  static constexpr long long work_of_a_block = 300'000;

  using figures = std::map<int, sums>;  // by site

  /// The sites of one buffer. In shared memory, where variables have no names, those whose addresses overlap.
  struct array {
    std::vector<int> sites;
    long long start, span, unit;
  };

  array array_of(int site) const {
    const std::vector<tally>& all = run_.totals->sites;
    long long lowest = all[site].lowest, end = all[site].highest + 1;
    const int buffer = buffer_of_site(run_, site);
    if (buffer >= 0) lowest = static_cast<long long>(run_.around.buffers[buffer].address);
    array found{};
    for (std::size_t before = 1; before != found.sites.size();) {
      before = std::exchange(found.sites, {}).size();
      for (const auto& [other, requests] : seen_.sites) {
        const bool overlaps = all[other].lowest < end && all[other].highest >= lowest;
        if (memory_of_site(other) != memory_of_site(site) ||
            !(buffer >= 0 ? buffer_of_site(run_, other) == buffer : overlaps))
          continue;
        found.sites.push_back(other);
        found.unit = std::max<long long>(found.unit, access_of_site(run_, other).width);
        lowest = std::min(lowest, all[other].lowest);
        end = std::max(end, all[other].highest + 1);
      }
    }
    found.start = lowest & -found.unit;
    found.span = end - found.start;
    return found;
  }

  std::set<long long> distances_between_requests(int site) const {
    const std::vector<traced>& all = seen_.sites.at(site);
    std::set<long long> found;
    for (std::size_t i = 1; i < all.size() && found.size() < 4; ++i)
      if ((all[i].lanes & all[i - 1].lanes & 1) != 0)
        found.insert(std::llabs(all[i].address[0] - all[i - 1].address[0]));
    return found;
  }

  static std::optional<lane_addresses> other_end_of(const traced& it) {
    if (it.other_end.empty()) return {};
    lane_addresses addresses;
    std::copy(it.other_end.begin(), it.other_end.end(), addresses.begin());
    return addresses;
  }

  sums cost_of_lanes(int site, lane_set lanes, const lane_addresses& addresses,
                     const std::optional<lane_addresses>& other_end, int width = 0) {
    access what = access_of_site(run_, site);
    if (width != 0) what.width = width;
    long long base = 0;
    const extremes& price =
        cache_.price_of(what, memory_of_site(site), lanes, addresses, other_end ? &*other_end : nullptr, base).figures;
    return {1, price.transactions, price.excess, 0};
  }

  static lane_addresses moved(lane_addresses addresses, lane_set lanes, const array& whole, const proposal& change) {
    for_each_lane(lanes, [&](int lane) { addresses[lane] = whole.start + change.move(addresses[lane] - whole.start); });
    return addresses;
  }

  /// A quick test on one request.
  bool helps(int site, const request& worst, const array& whole, const proposal& change) {
    const auto lanes = static_cast<lane_set>(worst.active);
    lane_addresses addresses, other;
    std::copy_n(worst.address, warp_size, addresses.begin());
    std::copy_n(worst.source, warp_size, other.begin());
    const auto other_end = is_copy(worst.op) ? std::optional(other) : std::nullopt;
    return 2 * cost_of_lanes(site, lanes, moved(addresses, lanes, whole, change), other_end).excess <=
           cost_of_lanes(site, lanes, addresses, other_end).excess;
  }

  /// Empty if some site would cost more.
  figures attempt(int site, const array& whole, const proposal& change) {
    figures after;
    if (change.is == proposal::kind::layout) {
      for (const int each : whole.sites) try_layout(each, whole, change, after);
    } else if (change.is == proposal::kind::vector) {
      try_vector(site, whole, change.record, after);
    } else if (change.is == proposal::kind::staging) {
      try_renumbering(site, false, after);
    } else {
      for (const auto& [each, requests] : seen_.sites) try_renumbering(each, true, after);
    }
    for (const auto& [each, sum] : after)
      if (sum.transactions > before_[each].transactions || sum.requests == 0) return {};
    return after;
  }

  /// Moving one end of a copy changes the cost of both.
  void try_layout(int site, const array& whole, const proposal& change, figures& after) {
    for (const traced& it : seen_.sites.at(site))
      after[site].add(cost_of_lanes(site, it.lanes, moved(it.address, it.lanes, whole, change), other_end_of(it)));
    const int twin = site ^ static_cast<int>(memory_kind::shared);
    if (!is_copy(access_of_site(run_, site).operation) || seen_.sites.count(twin) == 0) return;
    for (const traced& it : seen_.sites.at(twin))
      after[twin].add(cost_of_lanes(twin, it.lanes, it.address, moved(*other_end_of(it), it.lanes, whole, change)));
  }

  /// The sites must take every field of the same records, which must be aligned. The first field's site pays for all.
  void try_vector(int site, const array& whole, long long record, figures& after) {
    const access& what = access_of_site(run_, site);
    const auto records_of = [&](int each) {
      std::set<std::pair<lane_set, lane_addresses>> all;
      for (traced it : seen_.sites.at(each)) {
        for (long long& address : it.address) address &= -record;
        all.emplace(it.lanes, it.address);
      }
      return all;
    };
    const auto records = records_of(site);
    std::set<long long> fields;
    for (const int each : whole.sites) {
      const access& other = access_of_site(run_, each);
      if (other.operation != what.operation || other.width != what.width || records_of(each) != records) continue;
      for (const traced& it : seen_.sites.at(each)) {
        const long long field = it.address[first_lane(it.lanes)] % record;
        fields.insert(field);
        after[each].add(field == 0 ? cost_of_lanes(each, it.lanes, it.address, {}, static_cast<int>(record)) : sums{1});
      }
    }
    long long saved = 0;
    for (const auto& [each, sum] : after) saved += before_[each].transactions - sum.transactions;
    if (static_cast<long long>(fields.size()) * what.width != record || saved <= 0) after.clear();
  }

  /// Deals the addresses of each turn of a block out again: with x and y swapped, or else in ascending order.
  void try_renumbering(int site, bool swaps, figures& after) {
    const access& what = access_of_site(run_, site);
    const dimensions size = run_.around.launch.block;
    after[site] = {};
    if (what.matrices != 0 || is_copy(what.operation)) return;  // their lanes have fixed parts
    std::map<std::tuple<unsigned, unsigned, unsigned, long long>, std::map<long long, long long>> turns;
    for (const traced& it : seen_.sites.at(site)) {
      auto& by_thread = turns[{it.block.x, it.block.y, it.block.z, it.turn}];
      for_each_lane(it.lanes, [&](int lane) {
        const dimensions at = place_of(it.warp * warp_size + lane, size);
        by_thread[swaps ? at.y + size.y * (at.x + size.x * at.z) : it.address[lane]] = it.address[lane];
      });
    }
    for (const auto& [turn, by_thread] : turns) {
      std::map<long long, std::pair<lane_set, lane_addresses>> warps;
      long long next = 0;
      for (const auto& [key, address] : by_thread) {
        const long long thread = swaps ? key : next++;
        warps[thread / warp_size].first |= lane_bit(thread % warp_size);
        warps[thread / warp_size].second[thread % warp_size] = address;
      }
      for (const auto& [number, it] : warps) after[site].add(cost_of_lanes(site, it.first, it.second, {}));
    }
  }

  std::string evidence(const figures& after, memory_kind memory) {
    sums was, now;
    long long in_launch = 0, instructions = 0;
    for (const auto& [site, sum] : after) {
      if (memory_of_site(site) != memory) continue;
      was.add(before_[site]);
      now.add(sum);
      in_launch += run_.totals->sites[site].total.requests;
      ++instructions;
    }
    const std::string all = in_launch == 1 ? "the " : "all ";
    return "Tried on " + (was.requests == in_launch ? all : std::to_string(was.requests) + " of the ") +
           counted(in_launch, "request") + " of " + counted(instructions, "instruction") + ": " +
           counted(now.transactions, memory == memory_kind::shared ? "wavefront" : "sector") + " instead of " +
           std::to_string(was.transactions) + ".";
  }

  const launch_run& run_;
  const trace seen_;
  cost_cache cache_;
  figures before_;
  std::map<std::tuple<int, std::string>, figures> tried_;
};

inline void add_fixes(const launch_run& run, const std::vector<int>& sites, findings& found) {
  std::optional<fix_finder> finder;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    audited_instruction& it = found.instructions[i];
    if (it.worst_cost.excess() == 0 || it.memory > memory_kind::shared || it.worst_cost.cause == cause::same_address)
      continue;
    if (!finder) finder.emplace(run);
    it.fix = finder->fix_for(sites[i], it);
  }
}

}  // namespace coalescing::detail::auditing
