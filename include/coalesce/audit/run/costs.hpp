// The cost of a request under the library's rules. Most requests are a translation of an earlier one, so costs are
// cached.
#pragma once

#include <coalesce/audit/run/footprints.hpp>
#include <coalesce/audit/run/tallies.hpp>
#include <coalesce/hardware/targets.hpp>

#include <cstdint>
#include <cstring>
#include <memory>
#include <set>

namespace coalescing::detail::auditing {

/// The generations between these three have the same rules, and differ only in how those are known.
inline const architecture& rules_of(int version) {
  return version == 90 ? sm_90.rules : version < 100 ? sm_80.rules : sm_100.rules;
}

inline rule rule_of(int version, const request& asked) {
  return rule_for(rules_of(version), asked.space, asked.op, asked.width, asked.matrices);
}

/// A compare-and-swap in shared memory takes two wavefronts where another atomic takes one.
inline int passes_of(const memory_access& it) { return it.atomic == atomic_kind::swap ? 2 : 1; }

inline cost cost_on(int version, const memory_access& it, const request& asked) {
  cost found = cost_under(rule_of(version, asked), asked);
  if (asked.space == space::shared) {
    found.transactions *= passes_of(it);
    found.ideal *= passes_of(it);
  }
  return found;
}

/// Sets all of a request but its lanes. Local memory is costed a word at a time, and the hardware counts a wide
/// constant load once.
inline void set_kind(request& asked, const memory_access& it, memory_kind memory) {
  asked.space = memory == memory_kind::shared     ? space::shared
                : memory == memory_kind::constant ? space::constant
                                                  : space::global;
  asked.op = it.operation;
  asked.width = memory == memory_kind::local ? 4 : memory == memory_kind::constant ? std::min(it.width, 4) : it.width;
  asked.matrices = it.matrices;
}

struct priced {
  bool exists = false;  // whether the GPU has a rule for it
  doubt::reason only_a_bound = doubt::reason::none;
  extremes figures;
  int in_counter = 0;
  long long lowest = 0, highest = 0;                 // of the addresses
  long long low_bits = 0;                            // that any address has
  mutable const request_footprint* shape = nullptr;  // once the check for races has needed it
};

/// Each round of a spin loop spends a fixed number of wavefronts on the swap, for each group that still waits. The
/// profiler counts those as atomic, and the rest as loads.
inline int swap_part(const rule& under, const request& asked) {
  int total = 0;
  for (lane_mask waiting = asked.active; waiting != 0; waiting ^= swap_winners(under, asked.address, waiting))
    total += swap_wavefronts * active_groups(under, waiting);
  return total;
}

/// The rule of a copy past L1 gives the sectors that come from L2. L1's own counter has the sectors of shared memory
/// that each line of the source goes to: 5 for a line that lands 16 bytes off a sector, where 8 are fetched.
inline int sectors_in_l1(const request& asked) {
  std::set<std::pair<long long, long long>> pairs;
  for_each_lane(static_cast<lane_set>(asked.active),
                [&](int lane) { pairs.emplace(asked.address[lane] >> 7, asked.source[lane] >> 5); });
  return static_cast<int>(pairs.size());
}

inline priced price(int version, const memory_access& what, const request& asked) {
  const rule under = rule_of(version, asked);
  priced it;
  it.exists = under.exists;
  it.lowest = it.highest = asked.address[__builtin_ctzll(asked.active)];
  for_each_lane(static_cast<lane_set>(asked.active), [&](int lane) {
    it.lowest = std::min(it.lowest, asked.address[lane]);
    it.highest = std::max(it.highest, asked.address[lane]);
    it.low_bits |= asked.address[lane];
  });
  if (!it.exists) return it;

  cost found = cost_on(version, what, asked);
  if (!found.exact) it.only_a_bound = doubt::reason::rule;
  // An atomic whose lanes return to an earlier line can cost more than its rule says, depending on the buffer's
  // address.
  if (asked.space == space::global && is_atomic(asked.op) && cost_on(90, what, asked).basis != basis::measured) {
    it.only_a_bound = doubt::reason::placement;
    found.transactions = __builtin_popcountll(asked.active);
    found.basis = under.basis;
  }
  it.in_counter = under.scheme == scheme::retried_swaps       ? swap_part(under, asked)
                  : under.scheme == scheme::refetched_sectors ? sectors_in_l1(asked)
                                                              : found.transactions;
  it.figures = {found.excess(),
                found.transactions,
                found.degree,
                static_cast<float>(found.efficiency()),
                found.excess() > 0 ? 1U << static_cast<int>(found.cause) : 0,
                found.basis};
  return it;
}

/// No cost changes when all addresses move by a line of 128 bytes, so a request is keyed by its distance from one.
class cost_cache {
 public:
  static constexpr long long line = 128;

  explicit cost_cache(int version) : version_(version), entries_(size) {}

  /// The addresses in the result count from `base`. `other_end` is null unless the access is a copy.
  const priced& price_of(const memory_access& it, memory_kind memory, lane_set lanes, const lane_addresses& addresses,
                         const lane_addresses* other_end, long long& base) {
    key wanted;
    wanted.kind = static_cast<word>(memory) | static_cast<word>(it.operation) << 4 | it.width << 12 |
                  it.matrices << 20 | passes_of(it) << 24;
    wanted.lanes = lanes;
    base = addresses[first_lane(lanes)] & -line;
    bool fits = distances(addresses, base, lanes, wanted.distance);
    if (other_end != nullptr)
      fits &= distances(*other_end, (*other_end)[first_lane(lanes)] & -line, lanes, wanted.other_distance);
    const std::size_t compared = other_end != nullptr ? sizeof(key) : offsetof(key, other_distance);
    const auto matches = [&](const entry* each) {
      return each != nullptr && std::memcmp(&each->of, &wanted, compared) == 0;
    };

    entry* slot = &uncached_;
    if (fits) {
      entry*& latest = latest_[static_cast<std::size_t>(it.instruction) % latest_.size()];
      if (matches(latest) || matches(latest = &slot_for(wanted, other_end != nullptr))) return latest->result;
      slot = latest;
    }
    request asked;
    set_kind(asked, it, memory);
    for_each_lane(lanes, [&](int lane) {
      asked.set(lane, static_cast<long long>(0ULL + addresses[lane] - base),
                other_end != nullptr ? (*other_end)[lane] : 0);
    });
    std::memcpy(&slot->of, &wanted, compared);
    return slot->result = price(version_, it, asked);
  }

  void forget_footprints() {
    for (const std::unique_ptr<entry>& it : entries_)
      if (it) it->result.shape = nullptr;
  }

 private:
  static constexpr std::size_t size = 4096;

  struct key {
    word kind, lanes;
    word distance[warp_size], other_distance[warp_size];
  };
  struct entry {
    key of{};
    priced result;
  };

  entry& slot_for(const key& wanted, bool is_copy) {
    word hash = mixed(wanted.distance) + wanted.kind * 31 + wanted.lanes * 0x2545f491;
    if (is_copy) hash += 3 * mixed(wanted.other_distance);
    std::unique_ptr<entry>& slot = entries_[(hash * 0x9e3779b1 >> 20) % size];
    if (!slot) slot = std::make_unique<entry>();
    return *slot;
  }

  /// False if some distance needs more than 32 bits.
  static bool distances(const lane_addresses& addresses, long long base, lane_set lanes, word* out) {
    std::uint64_t overflow = 0;
    word found[warp_size];  // writing to `out` directly would stop vectorisation, since it might alias `addresses`
    for (int lane = 0; lane < warp_size; ++lane) {
      found[lane] = static_cast<word>(0ULL + addresses[lane] - base);
      overflow |= 0ULL + addresses[lane] - base + 0x80000000;
    }
    for (int lane = 0; lane < warp_size; ++lane) out[lane] = found[lane];
    if (lanes != every_lane) {
      overflow = 0;
      for_each_lane(lanes, [&](int lane) { overflow |= 0ULL + addresses[lane] - base + 0x80000000; });
      for (int lane = 0; lane < warp_size; ++lane) out[lane] &= (lanes & lane_bits[lane]) != 0 ? yes : 0;
    }
    return overflow >> 32 == 0;
  }

  /// A hash. The sum distinguishes most patterns, and a few individual lanes distinguish their permutations.
  static word mixed(const word* distance) {
    word sum = 0;
    for (int lane = 0; lane < warp_size; ++lane) sum += distance[lane];
    for (const int lane : {0, 1, 2, 4, 8, 16}) sum = sum * 0x10dcd + distance[lane];
    return sum;
  }

  int version_;
  std::vector<std::unique_ptr<entry>> entries_;  // made on demand, since a short run needs few
  std::array<entry*, 1024> latest_{};            // of each instruction, which is tried before hashing
  entry uncached_;
};

}  // namespace coalescing::detail::auditing
