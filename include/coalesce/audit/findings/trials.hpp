// Costs a launch's own requests as they would be after a change.
#pragma once

#include <coalesce/audit/findings/proposals.hpp>

namespace coalescing::detail::auditing {

class trials {
 public:
  using figures = std::map<int, sums>;  // by site

  const trace seen;
  figures before;

  explicit trials(const launch_run& run) : seen(run, work_of_a_block), run_(run), cache_(run.around.architecture) {
    for (const auto& [site, requests] : seen.sites)
      for (const traced_lanes& it : requests)
        before[site].add(cost_of_lanes(site, it.lanes, it.address, other_end_of(it)));
  }

  /// A quick test on one request.
  bool helps(int site, const request& worst, const audited_array& whole, const fix_proposal& change) {
    const auto lanes = static_cast<lane_set>(worst.active);
    lane_addresses addresses, other;
    std::copy_n(worst.address, warp_size, addresses.begin());
    std::copy_n(worst.source, warp_size, other.begin());
    const auto other_end = is_copy(worst.op) ? std::optional(other) : std::nullopt;
    return 2 * cost_of_lanes(site, lanes, moved(addresses, lanes, whole, change), other_end).excess <=
           cost_of_lanes(site, lanes, addresses, other_end).excess;
  }

  /// The figures of each site that the change touches; none if it does not apply.
  figures attempt(int site, const audited_array& whole, const fix_proposal& change) {
    figures after;
    switch (change.is) {
      case fix_proposal::kind::layout:
        for (const int each : whole.sites) try_layout(each, whole, change, after);
        break;
      case fix_proposal::kind::vector: try_vector(site, whole, change.record, after); break;
      case fix_proposal::kind::swap_x_and_y:
        for (const auto& [each, requests] : seen.sites) try_renumbering(each, true, after);
        break;
      case fix_proposal::kind::staging:
        for (const int each : whole.sites) try_renumbering(each, false, after);
        break;
      case fix_proposal::kind::warp_a_record: try_warp_a_record(whole, after); break;
    }
    return after;
  }

 private:
  static constexpr long long work_of_a_block = 300'000;

  static std::optional<lane_addresses> other_end_of(const traced_lanes& it) {
    if (it.other_end.empty()) return {};
    lane_addresses addresses;
    std::copy(it.other_end.begin(), it.other_end.end(), addresses.begin());
    return addresses;
  }

  sums cost_of_lanes(int site, lane_set lanes, const lane_addresses& addresses,
                     const std::optional<lane_addresses>& other_end, int width = 0) {
    memory_access what = access_of_site(run_, site);
    if (width != 0) what.width = width;
    long long base = 0;
    const extremes& price =
        cache_.price_of(what, memory_of_site(site), lanes, addresses, other_end ? &*other_end : nullptr, base).figures;
    return {1, price.transactions, price.excess, 0};
  }

  static lane_addresses moved(lane_addresses addresses, lane_set lanes, const audited_array& whole,
                              const fix_proposal& change) {
    for_each_lane(lanes, [&](int lane) { addresses[lane] = whole.start + change.move(addresses[lane] - whole.start); });
    return addresses;
  }

  /// Moving one end of a copy changes the cost of both.
  void try_layout(int site, const audited_array& whole, const fix_proposal& change, figures& after) {
    for (const traced_lanes& it : seen.sites.at(site))
      after[site].add(cost_of_lanes(site, it.lanes, moved(it.address, it.lanes, whole, change), other_end_of(it)));
    const int twin = site ^ static_cast<int>(memory_kind::shared);
    if (!is_copy(access_of_site(run_, site).operation) || seen.sites.count(twin) == 0) return;
    for (const traced_lanes& it : seen.sites.at(twin))
      after[twin].add(cost_of_lanes(twin, it.lanes, it.address, moved(*other_end_of(it), it.lanes, whole, change)));
  }

  /// The sites must together access every field of the same aligned records. The first field's site gets the whole
  /// cost.
  void try_vector(int site, const audited_array& whole, long long record, figures& after) {
    const memory_access& what = access_of_site(run_, site);
    const auto records_of = [&](int each) {
      std::set<std::pair<lane_set, lane_addresses>> all;
      for (traced_lanes it : seen.sites.at(each)) {
        for (long long& address : it.address) address &= -record;
        all.emplace(it.lanes, it.address);
      }
      return all;
    };
    const auto records = records_of(site);
    std::set<long long> fields;
    for (const int each : whole.sites) {
      const memory_access& other = access_of_site(run_, each);
      if (other.operation != what.operation || other.width != what.width || records_of(each) != records) continue;
      for (const traced_lanes& it : seen.sites.at(each)) {
        const long long field = it.address[first_lane(it.lanes)] % record;
        fields.insert(field);
        after[each].add(field == 0 ? cost_of_lanes(each, it.lanes, it.address, {}, static_cast<int>(record)) : sums{1});
      }
    }
    long long saved = 0;
    for (const auto& [each, sum] : after) saved += before[each].transactions - sum.transactions;
    if (static_cast<long long>(fields.size()) * what.width != record || saved <= 0) after.clear();
  }

  /// Reassigns the addresses of each iteration to the block's threads: with x and y swapped, or else in ascending
  /// order.
  void try_renumbering(int site, bool swaps, figures& after) {
    const memory_access& what = access_of_site(run_, site);
    const dimensions size = run_.around.launch.block;
    if (what.matrices != 0 || is_copy(what.operation)) return;  // their lanes have fixed parts
    std::map<std::tuple<unsigned, unsigned, unsigned, long long>, std::map<long long, long long>> turns;
    for (const traced_lanes& it : seen.sites.at(site)) {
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

  /// A warp takes its threads' records one after another. The unrolled instructions of a source line count as one, and
  /// each lane must walk consecutive elements there.
  void try_warp_a_record(const audited_array& whole, figures& after) {
    std::map<std::tuple<int, op, int>, std::vector<int>> lines;
    for (const int site : whole.sites) {
      const memory_access& what = access_of_site(run_, site);
      const int line = authors_lines(run_.text.instructions[what.instruction]).front().line;
      if (before[site].excess != 0) lines[{line, what.operation, what.width}].push_back(site);
    }
    for (const auto& [key, sites] : lines) {
      const std::optional<long long> transactions = cost_by_records(sites);
      if (!transactions) continue;
      long long was = 0;
      for (const int site : sites) was += before[site].transactions;
      for (const int site : sites) {
        const sums& own = before[site];
        const long long share = ceil_divide(own.transactions * *transactions, was);
        after[site] = {own.requests, share, std::max(0LL, share - own.transactions + own.excess), 0};
      }
    }
  }

  std::optional<long long> cost_by_records(const std::vector<int>& sites) {
    constexpr long long shortest_run = 6;
    const int width = access_of_site(run_, sites[0]).width;
    std::map<std::tuple<unsigned, unsigned, unsigned, int>, std::vector<long long>> threads;
    for (const int site : sites)
      for (const traced_lanes& it : seen.sites.at(site))
        for_each_lane(it.lanes, [&](int lane) {
          threads[{it.block.x, it.block.y, it.block.z, it.warp * warp_size + lane}].push_back(it.address[lane]);
        });
    long long elements = 0, requests = 0, transactions = 0;
    for (auto& [thread, all] : threads) {
      std::sort(all.begin(), all.end());
      const auto passes = static_cast<long long>(all.size());
      all.erase(std::unique(all.begin(), all.end()), all.end());
      long long own = 0;
      for (std::size_t at = 0; at < all.size(); ++requests) {
        lane_addresses addresses{};
        int lanes = 0;
        while (at < all.size() && lanes < warp_size && (lanes == 0 || all[at] == all[at - 1] + width))
          addresses[lanes++] = all[at++];
        own += cost_of_lanes(sites[0], every_lane >> (warp_size - lanes), addresses, {}).transactions;
      }
      elements += static_cast<long long>(all.size());
      transactions += own * passes / static_cast<long long>(all.size());
    }
    if (elements < shortest_run * requests) return {};
    return transactions;
  }

  const launch_run& run_;
  cost_cache cache_;
};

}  // namespace coalescing::detail::auditing
