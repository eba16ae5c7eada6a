// Counts each request, and checks its alignment and bounds.
#pragma once

#include <coalesce/audit/run/placement.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

class request_counter {
 public:
  /// Of the last request.
  struct outcome {
    bool is_sound = false;     // all its addresses are known, aligned and in bounds
    lane_set sound_lanes = 0;  // for which that holds
    long long base = 0, lowest = 0;
    const priced* price = nullptr;
  };

  explicit request_counter(cluster_state& cluster)
      : cluster_(cluster), around_(cluster.context.around), results_(cluster.results) {}

  /// `other_end` is the rest of a copy. `stack` is the stack pointer, for local memory.
  void count(const placement& it, const warp& owner, const placement* other_end, const row& stack) {
    tally& site = results_.sites[site_of(it.index, it.memory)];
    if (it.memory == memory_kind::local) return count_local(it, owner, site, stack);
    const bool is_known = it.known == it.lanes && (other_end == nullptr || other_end->known == other_end->lanes);
    long long base = 0;
    const priced& price = add(it, owner, site, is_known, it.address, other_end ? &other_end->address : nullptr, base);
    const long long lowest = base + price.lowest, highest = base + price.highest;
    if (is_known && it.memory != memory_kind::constant) {
      site.lowest = std::min(site.lowest, lowest);
      site.highest = std::max(site.highest, highest);
    }
    const bool is_sound = is_known && (price.low_bits & (it.what().width - 1)) == 0 &&
                          is_inside(it, lowest, static_cast<long long>(0ULL + highest + it.what().width));
    last_ = {is_sound, it.lanes, base, lowest, &price};
    if (!is_sound) check_each_lane(it, owner, stack);
  }

  /// For the copy engine, whose bounds are checked apart.
  void count_traffic(const placement& it, const warp& owner) {
    tally& site = results_.sites[site_of(it.index, it.memory)];
    long long base = 0;
    const priced& price = add(it, owner, site, true, it.address, nullptr, base);
    site.lowest = std::min(site.lowest, base + price.lowest);
    site.highest = std::max(site.highest, base + price.highest);
    results_.work += 8;
  }

  /// A generic atomic passes through shared memory's pipeline wherever it goes, once for each group of lanes.
  void count_generic_atomic(const placement& it, const warp& owner, lane_set in_shared) {
    const int size = warp_size * 4 / it.what().width;
    tally& site = results_.sites[site_of(it.index, memory_kind::shared)];
    const bool is_loose = (it.lanes & owner.doubts.loose) != 0;
    for (int first = 0; first < warp_size; first += size) {
      const lane_set group = it.lanes & every_lane >> (warp_size - size) << first;
      if (group == 0 || ((group & in_shared & it.sure) != 0 && !is_loose)) continue;
      site.total.in_counter += passes_of(it.what()) * (is_loose ? __builtin_popcount(group) : 1);
      if (is_loose || (group & ~it.sure) != 0) site.weaken(certainty::bound, false, it.lanes_doubt);
    }
  }

  const outcome& last() const { return last_; }

  /// The footprint of the last request, which must be sound. Null if there is no room for it.
  const request_footprint* footprint_of(const placement& it) const {
    const request_footprint*& shape = last_.price->shape;
    if (shape == nullptr || shape->used != it.what().used_bytes())
      shape = cluster_.kept.footprints.find(it.address, last_.base, it.lanes, it.what().used_bytes());
    return shape;
  }

  /// Whether some bytes lie in memory that the kernel may use. A pointer into no known buffer is only checked against
  /// null.
  bool is_inside(const placement& it, long long first, long long end) const {
    const memory_access& what = it.what();
    if (it.memory == memory_kind::constant)
      return around_.holds_constant(what.bank, what.offset, first, static_cast<int>(end - first));
    if (it.memory == memory_kind::shared) {
      const long long reserved = around_.reserved_shared;
      const bool is_allocation_record =
          around_.architecture >= 100 && first >= 0x40 - reserved && end <= 0x60 - reserved;
      return is_allocation_record || (first >= (what.may_use_reserved ? -reserved : 0) && end <= around_.shared_size());
    }
    const int index = around_.buffer_near(first);
    if (index < 0) return first >= null_page && end > first && end < static_cast<long long>(first_buffer_address / 2);
    const buffer& near = around_.buffers[index];
    return static_cast<std::uint64_t>(first) >= near.address && !near.is_freed &&
           end - near.address <= near.size.value_or(largest_buffer);
  }

  /// Reports a lane that is not `inside` or not aligned. False if it is either.
  bool check(const placement& it, const warp& owner, int lane, long long address, long long bytes, int alignment,
             bool inside) {
    const bool is_aligned = (address & (alignment - 1)) == 0;
    if (inside && is_aligned) return true;
    if ((it.sure & lane_bit(lane)) == 0) {
      results_.leave_open(subject::bounds, it.what().instruction, it.lanes_doubt);
      return false;
    }
    run_fault found{fault_kind::out_of_bounds,
                    cluster_.side(it.what().instruction, it.index, owner, lane),
                    {},
                    circumstance::none,
                    it.memory,
                    address,
                    {bytes, alignment}};
    if (!inside) results_.add(found);
    found.kind = fault_kind::misaligned;
    if (!is_aligned) results_.add(found);
    return false;
  }

  /// Reports an address whose 32-bit product overflowed, if the buffer is large enough to contain the intended address.
  void check_overflow(const placement& it, const warp& owner) {
    for (const auto& [instruction, shifts] : it.what().products) {
      const auto found = owner.overflows.find(instruction);
      if (found == owner.overflows.end()) continue;
      const row& lost = found->second;
      for (lane_set rest = it.known & it.sure & lost.known & true_lanes(lost); rest != 0; rest &= rest - 1) {
        const int lane = first_lane(rest), index = around_.buffer_near(it.address[lane]);
        if (index < 0) continue;
        const std::uint64_t offset = it.address[lane] - around_.buffers[index].address,
                            missing = std::uint64_t{lost.lane[lane]} << 32;
        if (offset / (shifts ? 1 : it.what().width) >= missing ||
            offset + missing >= around_.buffers[index].size.value_or(0))
          continue;
        return results_.add({fault_kind::out_of_bounds,
                             cluster_.side(it.what().instruction, it.index, owner, lane),
                             cluster_.side(instruction, -1, owner, lane),
                             circumstance::wrapped,
                             it.memory,
                             it.address[lane],
                             {it.what().width}});
      }
    }
  }

 private:
  static constexpr long long null_page = 1LL << 32;

  /// Placeholder addresses for the worst case: each lane in its own line and row, and all in one bank.
  static const lane_addresses& stand_ins(bool is_uniform) {
    static const lane_addresses together{}, apart = [] {
      lane_addresses all{};
      for (int lane = 0; lane < warp_size; ++lane) all[lane] = lane * cost_cache::line;
      return all;
    }();
    return is_uniform ? together : apart;
  }

  /// Fewer lanes never take more transactions, but they can waste more: one float from each of 4 sectors has excess 3.
  static void allow_for_any_subset(const placement& it, extremes& figures) {
    const int width = it.memory == memory_kind::local ? 4 : it.what().width;
    if (it.memory == memory_kind::global || it.memory == memory_kind::local) {
      figures.excess = std::max(figures.excess, figures.transactions - (figures.transactions * width + 31) / 32);
    } else if (width >= 8 && it.what().operation == op::load) {  // fewer lanes may pair up, and then collide
      figures.excess = figures.transactions - 1;
      figures.degree = std::min(figures.transactions, 2 * figures.degree);
    }
    figures.efficiency = std::min(figures.efficiency, width / (it.memory == memory_kind::shared ? 128.0F : 32.0F));
  }

  const priced& add(const placement& it, const warp& owner, tally& site, bool is_known, const lane_addresses& addresses,
                    const lane_addresses* other_end, long long& base) {
    const bool is_one_address = it.is_uniform && other_end == nullptr;
    const lane_addresses& used = is_known ? addresses : stand_ins(is_one_address);
    const priced& price = cluster_.kept.costs.price_of(it.what(), it.memory, it.lanes, used,
                                                       is_known || !other_end ? other_end : &used, base);
    extremes figures = price.figures;
    sums amount{1, figures.transactions, 0, price.in_counter};
    const bool is_loose = (it.lanes & owner.doubts.loose) != 0;
    const bool is_exact = is_known && it.sure == it.lanes && !is_loose;
    if (!price.exists) site.weaken(certainty::unknown, false, {doubt::reason::rule, it.what().instruction});
    if (price.only_a_bound != doubt::reason::none && is_known)
      site.weaken(certainty::bound, false, {price.only_a_bound, it.what().instruction});
    if (!is_exact) {
      if (!is_known && !is_one_address) {
        site.weaken(certainty::bound, false,
                    it.known != it.lanes ? it.address_doubt : doubt{doubt::reason::contents, it.what().instruction});
        figures.causes = 0;
      }
      if (it.sure != it.lanes) site.weaken(certainty::bound, true, it.lanes_doubt);
      if (is_loose || (it.is_ragged && it.sure != it.lanes)) allow_for_any_subset(it, figures);
      if (is_loose) {  // at worst each lane makes a request of its own
        const int lanes = __builtin_popcount(it.lanes);
        const bool spins = it.what().atomic == atomic_kind::spin;
        const int each = spins ? swap_wavefronts : it.memory == memory_kind::shared ? passes_of(it.what()) : 1;
        site.weaken(certainty::bound, true, owner.doubts.origin);
        amount = {lanes, lanes * (each + spins), 0, lanes * each};
        if (spins) {
          amount.transactions += figures.transactions;
          amount.in_counter += price.in_counter;
        }
      }
    }
    amount.excess = is_loose && figures.excess > 0 ? amount.transactions - 1 : figures.excess;
    site.total.add(amount);
    site.most.add(figures);

    const long long block = cluster_.block_numbers[owner.rank];
    const request_observer* observer = cluster_.context.watching.requests;
    if (observer != nullptr && (it.what().agent != agent::thread || !cluster_.is_observed(owner))) observer = nullptr;
    const bool is_worst = is_known && site.is_beaten_by(price.figures.excess, block);
    if (!is_worst && observer == nullptr) return price;
    const audited_request& seen = describe(it, owner, used, is_known ? other_end : nullptr, is_exact);
    if (observer != nullptr) (*observer)(site_of(it.index, it.memory), seen);
    if (is_worst) {
      site.worst_excess = price.figures.excess;
      site.worst_block = block;
      site.worst = std::make_shared<audited_request>(seen);
    }
    return price;
  }

  /// The result is valid until the next call.
  const audited_request& describe(const placement& it, const warp& owner, const lane_addresses& addresses,
                                  const lane_addresses* other_end, bool is_exact) {
    audited_request& seen = described_;
    set_kind(seen, it.what(), it.memory);
    seen.active = it.lanes;
    std::memcpy(seen.address, addresses.data(), sizeof addresses);
    std::memcpy(seen.source, (other_end != nullptr ? *other_end : stand_ins(true)).data(), sizeof addresses);
    for_each_lane(~it.lanes, [&](int lane) { seen.address[lane] = seen.source[lane] = 0; });
    seen.memory = it.memory;
    seen.offset = static_cast<unsigned>(it.what().instruction) * 16;
    seen.block = place_of(cluster_.block_numbers[owner.rank], around_.launch.grid);
    seen.warp = owner.number;
    seen.turn = owner.turns[it.index] - 1;
    seen.exact = is_exact;
    seen.has_addresses = it.known == it.lanes;
    seen.is_sure = it.sure != 0;
    return seen;
  }

  /// The lanes' words are interleaved, so word w of lane l lies at 128 * w + 4 * l, and each word is a request.
  void count_local(const placement& it, const warp& owner, tally& site, const row& stack) {
    for (int part = 0; part < (it.what().width + 3) / 4; ++part) {
      lane_addresses interleaved;
      for (int lane = 0; lane < warp_size; ++lane)
        interleaved[lane] = it.is_uniform ? 4 * lane : ((it.address[lane] >> 2) + part) * cost_cache::line + 4 * lane;
      long long base = 0;
      add(it, owner, site, it.known == it.lanes || it.is_uniform, interleaved, nullptr, base);
    }
    check_each_lane(it, owner, stack);
  }

  /// Only the bytes that the source asks for count: not those that the compiler adds to a load of shared memory or to
  /// an atomic on a half, nor those that a copy's size leaves out.
  void check_each_lane(const placement& it, const warp& owner, const row& stack) {
    const memory_access& what = it.what();
    if (it.known != it.lanes && (it.memory != memory_kind::constant || what.bank == 3))
      results_.leave_open(subject::bounds, what.instruction, it.address_doubt);
    const int width = it.memory == memory_kind::shared          ? 32 - __builtin_clz(what.used_bytes())
                      : what.may_be_narrower && what.width == 4 ? 2
                                                                : what.width;
    last_.is_sound = false;
    last_.sound_lanes = 0;
    for_each_lane(it.known, [&](int lane) {
      const long long address = it.address[lane], bytes = width - it.unread[lane];
      const bool is_in_frame = address >= 0 && address + bytes <= stack_top &&
                               ((stack.known & lane_bit(lane)) == 0 || address >= stack.lane[lane]);
      const bool inside = it.memory == memory_kind::local
                              ? is_in_frame
                              : is_inside(it, address, static_cast<long long>(0ULL + address + bytes));
      if (check(it, owner, lane, address, what.width - it.unread[lane], what.width, inside))
        last_.sound_lanes |= lane_bit(lane);
    });
  }

  cluster_state& cluster_;
  const environment& around_;
  tallies& results_;
  outcome last_;
  audited_request described_;  // reused, since clearing a new one costs more than counting the request
};

}  // namespace coalescing::detail::auditing
