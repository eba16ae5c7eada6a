// An upper bound on the cost of the requests of one case, from the lane form of their address and their masks.
//
// If all lanes form one class, the rule costs one request for each pair of a mask and a shift. Otherwise each class is
// costed separately and the results are added, as if the classes were far apart. That is an upper bound, because
// overlapping classes can only share sectors or words.
#pragma once

#include <coalesce/engine/ir/question.hpp>
#include <coalesce/engine/prove/sector_scores.hpp>

namespace coalescing::detail {

struct case_bound {
  const job& task;
  const cost_limits& allowed;
  const lane_form& address;
  const guard_masks& guard;
  integer& work;
  cost_bound bound{};
  unsigned causes = 0;

  constexpr bool is_aligned() const {
    integer low_bits = address.step | address.class_step;
    if (((address.constant | address.table_factor) & (task.rule.width - 1)) != 0)
      for (lane_mask rest = guard.may; rest != 0; rest &= rest - 1)
        low_bits |= address.constant + address.table[COALESCE_DETAIL_CTZ(rest)];
    return (low_bits & (task.rule.width - 1)) == 0;
  }

  /// Sets `bound` and `causes`. Returns false if they exceed the limits or cannot be computed; they may then be too
  /// low.
  constexpr bool keeps_to_limits() {
    const rule& under = task.rule;
    // A misaligned address counts as rounded down, which leaves it in its sector.
    const bool sectors_will_do =
        is_aligned() || (!under.atomic && allowed.percent == 0 && task.counting != counting::partial_sectors);
    if (under.scheme == scheme::sectors && under.groups.count == 1 && sectors_will_do && add_up_sectors()) return true;
    if (under.scheme == scheme::banks && is_aligned() && add_up_ways()) return true;
    return under.scheme != scheme::refetched_sectors && (task.other_end < 0 || under.scheme == scheme::sectors) &&
           address.class_step == 0 && guard.optional == 0 && cost_each_request();
  }

 private:
  /// More requests than this take too long for one case.
  static constexpr int max_requests_in_a_case = 272;

  constexpr integer most_of(const score_rate& rate, integer enough) const {
    return sector_scores{address, guard, task.rule.width, work}.most_of(rate, enough);
  }

  constexpr bool cost_each_request() {
    const integer period = task.rule.shift_period;
    const integer step = gcd(address.step, period);
    mask_list all{1, {guard.may}};
    for (const mask_choice& it : guard)
      if (!all.combine(it.options, mask_list::capacity)) return false;
    if (all.size * (period / step) > max_requests_in_a_case) return false;
    bound = {};
    causes = 0;
    request asked{};
    for (integer shift = 0; shift < period; shift += step) {
      place_lanes(asked, shift);
      for (const lane_mask active : all) {
        asked.active = active;
        work += 5;
        const cost it = task.cost_of_request(asked);
        if (may_be_too_low(task.rule, asked, it)) return false;
        raise(bound, bound_of(it));
        causes |= cause_bit(it.cause) & any_cause;
        if (!allowed.allow(bound, causes)) return false;
      }
    }
    return true;
  }

  constexpr void place_lanes(request& asked, integer shift) const {
    ++work;
    for (int lane = 0; lane < task.warp_size; ++lane)
      asked.address[lane] = address.constant + shift + address.table[lane];
  }

  /// Removing lanes never adds wavefronts, unless it lets wide loads pair up. So cost only the mask with the most
  /// lanes.
  constexpr bool add_up_ways() {
    const rule& under = task.rule;
    const integer unit = integer{1} << under.unit_shift;
    if (address.class_step % under.shift_period != 0 || under.shift_period != unit || under.surcharge != 0)
      return false;
    bound = {};
    request asked{};
    for (integer shift = 0; shift < unit; shift += gcd(address.step, unit)) {
      place_lanes(asked, shift);
      cost_bound total{};
      for (int group = 0; group < under.groups.count; ++group)
        if (const lane_mask lanes = under.groups.lanes[group] & guard.may; lanes != 0)
          add_serial_bound(under, most_ways_of_classes(asked, lanes), total);
      if (under.pairs && may_pair_up()) {
        // When loads pair up, two groups of lanes count as one, with an ideal of one wavefront.
        for (int group = 0; group + 1 < under.groups.count; group += 2) {
          const lane_mask lanes = (under.groups.lanes[group] | under.groups.lanes[group + 1]) & guard.may;
          if (lanes != 0) total.degree = larger(total.degree, most_ways_of_classes(asked, lanes));
        }
        total.excess = larger(total.excess, (total.degree - 1) * (under.groups.count / 2));
      }
      total.bytes_used = under.width;
      total.bytes_moved = total.transactions * under.bytes;
      raise(bound, total);
    }
    causes =
        bound.excess == 0 ? 0 : cause_bit(cause::bank_conflict) | (under.atomic ? cause_bit(cause::same_address) : 0);
    return allowed.allow(bound, causes);
  }

  /// Each class has an unknown offset that is a multiple of a step. With a step of 8 banks, a bank can receive the
  /// words that the class has 8, 16 or 24 banks further on, so take the maximum of those.
  constexpr int most_ways_of_classes(const request& asked, lane_mask lanes) const {
    const rule& under = task.rule;
    const auto cycle = static_cast<int>(gcd(address.class_step >> under.unit_shift, under.slots));
    int ways[max_lanes] = {};
    int most_ways = 0;
    for (int i = 0; i < address.classes.count(); ++i) {
      lane_mask in_reach[max_lanes] = {};
      lane_mask residues = 0;
      for (lane_mask rest = address.classes[i] & lanes; rest != 0; rest &= rest - 1) {
        const int residue =
            address.class_step == 0 ? 0 : slot_of(under, asked.address[COALESCE_DETAIL_CTZ(rest)]) % cycle;
        in_reach[residue] |= rest & (0 - rest);
        residues |= lane_mask{1} << residue;
      }
      for (const int residue : each_bit{residues}) {
        const lane_mask own = in_reach[residue];
        ways[residue] +=
            (under.atomic ? lanes_on_banks(under, asked.address, own) : load_on_banks(under, asked.address, own)).ways;
        most_ways = larger(most_ways, ways[residue]);
      }
    }
    work += 4;
    return most_ways;
  }

  /// Loads cannot pair up if, for each partner distance, two always-active partner lanes are known to differ in
  /// address.
  constexpr bool may_pair_up() const {
    lane_mask sure = guard.may & ~guard.optional;
    for (const mask_choice& it : guard)
      for (const lane_mask option : it.options) sure &= option;
    bool differ[3] = {};
    for (int i = 0; i < address.classes.count(); ++i)
      for (int distance = 1; distance <= 2; ++distance)
        differ[distance] =
            differ[distance] || !partners_agree(task.rule, address.table, address.classes[i] & sure, distance);
    return !differ[1] || !differ[2];
  }

  /// The excess is the bytes moved minus the bytes of the active lanes, in whole sectors. It is additive over the
  /// classes, so each class can be maximized over its own shifts. The same holds for the shortfall from a required
  /// efficiency.
  constexpr bool add_up_sectors() {
    const rule& under = task.rule;
    const integer unit = task.counting == counting::lines             ? 128
                         : task.counting == counting::partial_sectors ? 32
                                                                      : under.bytes;
    const bool needs_distinct_lanes = allowed.percent != 0 || (under.atomic && task.counting == counting::transactions);
    if (needs_distinct_lanes && !address.ascends(guard.may, false)) {
      if (!under.atomic) return false;
      bound = lane_by_lane(under, COALESCE_DETAIL_POPCOUNT(guard.may), under.width);
      bound.excess = guard.size == 0 && guard.optional == 0 ? bound.excess : bound.transactions - 1;
      causes = task.possible_causes();
      return allowed.allow(bound, causes);
    }
    // If all addresses lie in a short span, as in `i % w` for a small w, the span bounds the number of sectors.
    const interval span = address.range();
    const integer in_span = is_finite(span) ? (span.high - span.low) / unit + 2 : infinity;
    const auto sectors = static_cast<int>(
        least(in_span, most_of({unit, 1, 0, false}, in_span <= allowed.transactions ? in_span : allowed.transactions)));
    bound = {sectors, sectors - 1, 1, under.width, static_cast<int>(sectors * unit)};
    if (sectors > allowed.transactions) return false;
    if (task.counting == counting::partial_sectors) {
      bound.excess = static_cast<int>(most_of({unit, 1, 0, true}, allowed.excess));
    } else if (allowed.excess < bound.excess || allowed.causes != 0 || allowed.transactions == infinity) {
      const integer enough = allowed.excess < bound.excess ? (allowed.excess + 1) * unit - 1 : infinity;
      bound.excess = static_cast<int>(most(0, most_of({unit, unit, under.width, false}, enough)) / unit);
    }
    if (allowed.percent != 0 && bound.excess <= allowed.excess &&
        (allowed.percent * unit <= integer{100} * under.width ||
         most_of({unit, allowed.percent * unit, integer{100} * under.width, false}, 0) <= 0)) {
      bound.bytes_used = static_cast<int>(allowed.percent);
      bound.bytes_moved = 100;
    }
    causes = bound.excess == 0 ? 0 : task.possible_causes();
    return allowed.allow(bound, causes);
  }
};

}  // namespace coalescing::detail
