// Counts each request, and checks its alignment and bounds.
#pragma once

#include <coalesce/audit/run/placement.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

using request_observer = std::function<void(int site, const audited_request&)>;

class request_counter {
 public:
  long long block = 0;  // its number in the grid
  dimensions block_place;

  request_counter(const environment& around, tallies& results, const request_observer* observer)
      : around_(around), results_(results), observer_(observer), cache_(around.architecture) {}

  /// `other_end` is the rest of a copy. `stack` is the stack pointer, for local memory.
  void count(const placement& it, const warp& owner, const placement* other_end, const row& stack) {
    tally& site = results_.sites[site_of(it.index, it.memory)];
    if (it.memory == memory_kind::local) return count_local(it, owner, site, stack);
    const bool is_known = it.known == it.lanes && (other_end == nullptr || other_end->known == other_end->lanes);
    long long base = 0;
    const priced& price = add(it, owner, site, is_known, it.address, other_end ? &other_end->address : nullptr, base);
    last_ = {base + price.lowest, base + price.highest};
    if (it.memory == memory_kind::constant) return;
    if (is_known) {
      site.lowest = std::min(site.lowest, last_.first);
      site.highest = std::max(site.highest, last_.second);
    }
    last_was_sound_ = is_known && (price.low_bits & (it.what().width - 1)) == 0 && last_.first >= 0 &&
                      is_inside(it, last_.first, last_.second);
    if (!last_was_sound_) check_each_lane(it, owner, stack);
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

  /// Whether all addresses of the last request were known, aligned and in bounds; and if so, the lowest and the
  /// highest.
  bool last_was_sound() const { return last_was_sound_; }
  std::pair<long long, long long> last_range() const { return last_; }

  /// Whether an access lies in memory that the kernel may use. Of a real pointer, only that it is not null is known.
  bool is_inside(const placement& it, long long lowest, long long highest) const {
    const long long end = static_cast<long long>(0ULL + highest + it.what().width);
    if (it.memory == memory_kind::shared)
      return lowest >= (it.what().may_use_reserved ? -1LL * around_.reserved_shared : 0) &&
             end <= around_.shared_size();
    const int buffer = around_.buffer_near(lowest);
    if (buffer < 0) return lowest >= null_page && highest < static_cast<long long>(first_buffer_address / 2);
    const std::uint64_t start = buffer_address(buffer);
    return static_cast<std::uint64_t>(lowest) >= start &&
           end - start <= around_.buffers[buffer].size.value_or(largest_buffer);
  }

 private:
  static constexpr long long null_page = 1LL << 32;

  /// Each lane in a line and a row of its own, and all in one bank, costs the most that any addresses can.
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
    const priced& price =
        cache_.price_of(it.what(), it.memory, it.lanes, used, is_known || !other_end ? other_end : &used, base);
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

    const bool is_worst = is_known && site.is_beaten_by(price.figures.excess, block);
    if (!is_worst && observer_ == nullptr) return price;
    const audited_request seen = describe(it, owner, used, is_known ? other_end : nullptr, is_exact);
    if (observer_ != nullptr) (*observer_)(site_of(it.index, it.memory), seen);
    if (is_worst) {
      site.worst_excess = price.figures.excess;
      site.worst_block = block;
      site.worst = std::make_shared<audited_request>(seen);
    }
    return price;
  }

  audited_request describe(const placement& it, const warp& owner, const lane_addresses& addresses,
                           const lane_addresses* other_end, bool is_exact) const {
    audited_request seen;
    static_cast<request&>(seen) = blank_request(it.what(), it.memory);
    for_each_lane(it.lanes, [&](int lane) { seen.set(lane, addresses[lane], other_end ? (*other_end)[lane] : 0); });
    seen.memory = it.memory;
    seen.offset = static_cast<unsigned>(it.what().instruction) * 16;
    seen.block = block_place;
    seen.warp = owner.number;
    seen.turn = owner.turns[it.index] - 1;
    seen.exact = is_exact;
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

  void check_each_lane(const placement& it, const warp& owner, const row& stack) {
    const access& what = it.what();
    if (it.known != it.lanes) results_.leave_open(subject::bounds, what.instruction, it.address_doubt);
    for_each_lane(it.known, [&](int lane) {
      const long long address = it.address[lane];
      const bool is_in_frame =
          address + what.width <= stack_top && ((stack.known & lane_bit(lane)) == 0 || address >= stack.lane[lane]);
      const bool inside = it.memory == memory_kind::local ? is_in_frame : is_inside(it, address, address);
      for (const fault_kind kind : {fault_kind::out_of_bounds, fault_kind::misaligned}) {
        if (kind == fault_kind::misaligned ? (address & (what.width - 1)) == 0 : inside) continue;
        if ((it.sure & lane_bit(lane)) == 0)
          return results_.leave_open(subject::bounds, what.instruction, it.lanes_doubt);
        results_.add({kind, it.index, it.memory, block, owner.number * warp_size + lane, address});
      }
    });
  }

  const environment& around_;
  tallies& results_;
  const request_observer* observer_;
  cost_cache cache_;
  std::pair<long long, long long> last_;
  bool last_was_sound_ = false;
};

}  // namespace coalescing::detail::auditing
