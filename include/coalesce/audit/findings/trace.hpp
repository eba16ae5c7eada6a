// A launch's requests with their addresses, to try fixes on and to fit descriptions to. A large launch is thinned.
#pragma once

#include <coalesce/audit/findings/collect.hpp>

namespace coalescing::detail::auditing {

struct traced_lanes {
  dimensions block;
  int warp;
  long long turn;
  lane_set lanes;
  lane_addresses address;
  std::vector<long long> other_end;  // of a copy
};

struct trace {
  static constexpr long long most_requests = 100'000;

  std::map<int, std::vector<traced_lanes>> sites;  // in the order of blocks, and of turns within a warp
  std::vector<long long> blocks;
  long long turns =
      std::numeric_limits<long long>::max();  // a warp's turns from this one on are left out, but its last

  std::set<int> with_unknown_addresses;  // of the sites, those that have any such request

  bool has_unknown_addresses(int site) const { return with_unknown_addresses.count(site) != 0; }

  /// Only exact requests are kept. Each block is cut off after `work_each` steps.
  trace(const launch_run& run, long long work_each) {
    long long requests = 0, in_use = 0;
    for (const tally& it : run.totals->sites) {
      requests += it.total.requests;
      in_use += it.total.requests != 0;
    }
    const bool takes_all = requests <= most_requests && !run.is_sampled();
    blocks = run.sample(takes_all ? most_requests : 2);
    const long long warps = (run.around.launch.block.count() + warp_size - 1) / warp_size;
    if (!takes_all)
      turns = std::max(most_requests / (std::max(in_use, 1LL) * warps * static_cast<long long>(blocks.size())), 2LL);

    std::map<std::pair<int, int>, std::size_t> latest;  // of each site and warp, past `turns`
    const auto keep = [&](int site, const audited_request& seen) {
      if (!seen.has_addresses) with_unknown_addresses.insert(site);
      if (!seen.exact || seen.memory == memory_kind::local) return;
      std::vector<traced_lanes>& kept = sites[site];
      std::size_t place = kept.size();
      if (seen.turn >= turns) {
        std::size_t& last = latest.try_emplace({site, seen.warp}, place).first->second;
        if (last < kept.size() && std::memcmp(&kept[last].block, &seen.block, sizeof seen.block) != 0) last = place;
        place = last;
      }
      if (place == kept.size()) kept.emplace_back();
      traced_lanes& it = kept[place] = {seen.block, seen.warp, seen.turn, static_cast<lane_set>(seen.active), {}, {}};
      std::copy_n(seen.address, warp_size, it.address.begin());
      if (is_copy(seen.op)) it.other_end.assign(seen.source, seen.source + warp_size);
    };
    run.replay(keep, blocks, takes_all ? std::numeric_limits<long long>::max() : work_each);
  }
};

/// The kernel's arguments that look like sizes. Pitches and divisors are usually among them.
inline std::set<long long> sizes_among_arguments(const environment& around) {
  std::set<long long> sizes;
  for (const parameter& it : around.code.parameters)
    for (std::size_t at = 0; at + 4 <= it.size && sizes.size() < 16; at += 4)
      if (const word size = around.banks[0].read(around.code.parameter_base + it.offset + at, 4).value_or(0);
          size > 1 && size < 1 << 16 << 4 && size >> 16 != first_buffer_address >> 48)
        sizes.insert(size);
  return sizes;
}

}  // namespace coalescing::detail::auditing
