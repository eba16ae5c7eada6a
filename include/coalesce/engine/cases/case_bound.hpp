// An upper bound on the cost of the requests of one case, from the lane form of their address and their masks.
//
// If all lanes are one class, each mask at each shift is a request, and the rule costs it. Otherwise each class is
// costed alone and the results are added, as if the classes lay far apart. Classes that meet can only share sectors or
// words, which costs less.
#pragma once

#include <coalesce/engine/cases/guard_masks.hpp>
#include <coalesce/engine/search/question.hpp>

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
        low_bits |= address.constant + address.table[__builtin_ctzll(rest)];
    return (low_bits & (task.rule.width - 1)) == 0;
  }

  /// Sets `bound` and `causes`, False if they do not keep to the limits, or there is no way to
  /// tell; they may then be too low.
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
  static constexpr int max_masks_in_a_class = 64;

  constexpr bool is_allowed() const {
    return allowed.allow(bound) && (allowed.causes == 0 || (causes & ~allowed.causes) == 0);
  }

  constexpr bool cost_each_request() {
    const integer period = task.rule.shift_period;
    const integer step = gcd(address.step, period);
    mask_list all{1, {guard.may}};
    for (int i = 0; i < guard.size; ++i)
      if (!all.combine(guard.choices[i].options, mask_list::capacity)) return false;
    if (all.size * (period / step) > max_requests_in_a_case) return false;
    bound = {};
    causes = 0;
    request asked{};
    for (integer shift = 0; shift < period; shift += step) {
      place_lanes(asked, shift);
      for (int i = 0; i < all.size; ++i) {
        asked.active = all.masks[i];
        work += 5;
        const cost it = task.cost_of_request(asked);
        if (may_be_too_low(task.rule, it)) return false;
        raise(bound, bound_of(it));
        causes |= cause_bit(it.cause) & any_cause;
        if (!is_allowed()) return false;
      }
    }
    return true;
  }

  constexpr void place_lanes(request& asked, integer shift) const {
    ++work;
    for (int lane = 0; lane < task.warp_size; ++lane)
      asked.address[lane] = address.constant + shift + address.table[lane];
  }

  /// Fewer lanes never take more wavefronts, unless they let wide loads pair up. So only the fullest mask is costed.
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
        // Two groups then count as one, against an ideal of one.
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
    return is_allowed();
  }

  /// A class moves over the banks in steps. With steps of 8 banks, a bank can get whatever its class has in any bank 8,
  /// 16 or 24 further on, so it takes the most of those.
  constexpr int most_ways_of_classes(const request& asked, lane_mask lanes) const {
    const rule& under = task.rule;
    const auto cycle = static_cast<int>(gcd(address.class_step >> under.unit_shift, under.slots));
    int ways[max_lanes] = {};
    int most_ways = 0;
    for (int i = 0; i < address.classes.count(); ++i) {
      lane_mask in_reach[max_lanes] = {};
      lane_mask residues = 0;
      for (lane_mask rest = address.classes[i] & lanes; rest != 0; rest &= rest - 1) {
        const int residue = address.class_step == 0 ? 0 : slot_of(under, asked.address[__builtin_ctzll(rest)]) % cycle;
        in_reach[residue] |= rest & (0 - rest);
        residues |= lane_mask{1} << residue;
      }
      for (; residues != 0; residues &= residues - 1) {
        const int residue = __builtin_ctzll(residues);
        const lane_mask own = in_reach[residue];
        ways[residue] +=
            (under.atomic ? lanes_on_banks(under, asked.address, own) : load_on_banks(under, asked.address, own)).ways;
        most_ways = larger(most_ways, ways[residue]);
      }
    }
    work += 4;
    return most_ways;
  }

  /// Loads stay apart if, for each kind of partner, two lanes that are active whenever any is are known to differ.
  constexpr bool may_pair_up() const {
    lane_mask sure = guard.may & ~guard.optional;
    for (int i = 0; i < guard.size; ++i)
      for (int j = 0; j < guard.choices[i].options.size; ++j) sure &= guard.choices[i].options.masks[j];
    bool differ[3] = {};
    for (int i = 0; i < address.classes.count(); ++i)
      for (int distance = 1; distance <= 2; ++distance)
        differ[distance] =
            differ[distance] || !partners_agree(task.rule, address.table, address.classes[i] & sure, distance);
    return !differ[1] || !differ[2];
  }

  /// Whether each lane's address is above the one before, in every request. No two lanes then share an address, and
  /// none comes back to a line.
  constexpr bool ascends(lane_mask lanes, bool within_a_class) const {
    integer reached = -infinity;
    for (; lanes != 0; lanes &= lanes - 1) {
      if (address.table[__builtin_ctzll(lanes)] <= reached) return false;
      reached = address.table[__builtin_ctzll(lanes)];
    }
    return within_a_class || !address.unknown_may_fall;
  }

  /// The excess is the bytes moved, less those of the active lanes, in whole sectors. That difference adds up over the
  /// classes, so each can take its own worst shift. The same goes for what falls short of an efficiency.
  constexpr bool add_up_sectors() {
    const rule& under = task.rule;
    const integer unit = task.counting == counting::lines             ? 128
                         : task.counting == counting::partial_sectors ? 32
                                                                      : under.bytes;
    const bool needs_distinct_lanes = allowed.percent != 0 || (under.atomic && task.counting == counting::transactions);
    if (needs_distinct_lanes && !ascends(guard.may, false)) {
      if (!under.atomic) return false;
      bound = lane_by_lane(under, __builtin_popcountll(guard.may), under.width);
      bound.excess = guard.size == 0 && guard.optional == 0 ? bound.excess : bound.transactions - 1;
      causes = task.possible_causes();
      return is_allowed();
    }
    const auto sectors = static_cast<int>(most_of({unit, 1, 0, false}, allowed.transactions));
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
    return is_allowed();
  }

  /// So much for each sector that is touched, less so much for each active lane. The first is the larger.
  struct score {
    integer sector_bytes;
    integer for_a_sector, for_a_lane;
    bool only_partial_sectors;
  };

  /// The highest score of any request, or any score above `enough`.
  constexpr integer most_of(const score& rate, integer enough) const {
    const bool fewer_lanes_score_more = rate.for_a_lane != 0 || rate.only_partial_sectors;
    lane_mask optional = guard.optional;
    mask_list shared{1, {guard.may}};
    for (int i = 0; i < guard.size && fewer_lanes_score_more; ++i)
      if (class_holding(guard.choices[i].scope) < 0 && !shared.combine(guard.choices[i].options, mask_list::capacity))
        optional |= guard.choices[i].scope;

    const integer own_step = gcd(address.class_step, rate.sector_bytes);
    integer highest = -infinity;
    for (integer shift = 0; shift < own_step && highest <= enough; shift += gcd(address.step, own_step)) {
      integer totals[mask_list::capacity] = {};
      for (int i = 0; i < address.classes.count(); ++i) {
        const lane_mask lanes = address.classes[i] & guard.may;
        if (lanes == 0) continue;
        lane_mask own_optional = optional;
        mask_list own{1, {~lane_mask{0}}};
        for (int j = 0; j < guard.size && fewer_lanes_score_more; ++j)
          if (class_holding(guard.choices[j].scope) == i &&
              !own.combine(guard.choices[j].options, max_masks_in_a_class))
            own_optional |= guard.choices[j].scope;
        add_class(rate, {lanes, own_optional, shift, own_step}, shared, own, totals);
      }
      for (int i = 0; i < shared.size; ++i)
        if (totals[i] > highest) highest = totals[i];
    }
    return highest;
  }

  /// A choice within one class is that class's own, and need not be combined with those of the others. Else -1.
  constexpr int class_holding(lane_mask scope) const {
    for (int i = 0; i < address.classes.size; ++i)
      if ((scope & guard.may & ~address.classes.classes[i]) == 0) return i;
    return -1;
  }

  struct placed_class {
    lane_mask lanes, optional;
    integer shift, step;  // the class lies this far on, plus any multiple of the step
  };

  /// Adds the class's highest score to the total of each shared mask.
  constexpr void add_class(const score& rate, const placed_class& it, const mask_list& shared, const mask_list& own,
                           integer* totals) const {
    const bool is_one_lane = (it.lanes & (it.lanes - 1)) == 0;
    const int full = rate.only_partial_sectors && ascends(it.lanes, true) ? 32 / task.rule.width : max_lanes + 1;
    const int unit_shift = log2_of(static_cast<int>(rate.sector_bytes));
    integer best[mask_list::capacity] = {};  // one above the least score, so that 0 is none yet
    const integer least_score = -rate.for_a_lane * max_lanes - 1;
    for (integer shift = it.shift; shift < rate.sector_bytes; shift += is_one_lane ? rate.sector_bytes : it.step) {
      const partition sectors = lanes_by_unit(it.lanes, address.constant + shift, unit_shift);
      work += 1 + shared.size * own.size * (1 + sectors.size) / 32;
      lane_mask last = 0;
      integer highest = 0;
      for (int i = 0; i < shared.size; ++i) {
        if (i == 0 || (shared.masks[i] & it.lanes) != last) {
          last = shared.masks[i] & it.lanes;
          highest = least_score;
          for (int j = 0; j < own.size; ++j) {
            const lane_mask active = last & own.masks[j];
            const lane_mask sure = active & ~it.optional;
            integer points = -rate.for_a_lane * __builtin_popcountll(sure);
            for (int k = 0; k < sectors.size; ++k) {
              const lane_mask in_sector = sectors.classes[k];
              if ((active & in_sector) != 0 && __builtin_popcountll(sure & in_sector) != full)
                points += (sure & in_sector) != 0 ? rate.for_a_sector : rate.for_a_sector - rate.for_a_lane;
            }
            if (points > highest) highest = points;
          }
        }
        if (highest - least_score > best[i]) best[i] = highest - least_score;
      }
    }
    for (int i = 0; i < shared.size; ++i) totals[i] += best[i] + least_score;
  }

  constexpr partition lanes_by_unit(lane_mask lanes, integer start, int unit_shift) const {
    partition units{};
    integer numbers[max_lanes] = {};
    integer highest = -infinity;
    for (; lanes != 0; lanes &= lanes - 1) {
      const integer number = (start + address.table[__builtin_ctzll(lanes)]) >> unit_shift;
      int at = number > highest ? -1 : units.size - 1;
      while (at >= 0 && numbers[at] != number) --at;
      if (at < 0) numbers[at = units.size++] = number;
      if (number > highest) highest = number;
      units.classes[at] |= lanes & (0 - lanes);
    }
    return units;
  }
};

}  // namespace coalescing::detail
