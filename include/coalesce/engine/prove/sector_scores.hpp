// The most sectors, or the most wasted bytes, that a request of one case can have.
//
// Both are a score that adds up over the classes of lanes. Two rows of 16 floats, each at any multiple of 4 bytes, take
// up to 3 sectors each: 6 in all, without trying the 64 pairs of places.
#pragma once

#include <coalesce/engine/prove/guard_masks.hpp>
#include <coalesce/hardware/cost.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// A request scores `for_a_sector` per sector touched, minus `for_a_lane` per active lane. The first weight is the
/// larger.
struct score_rate {
  integer sector_bytes;
  integer for_a_sector, for_a_lane;
  bool only_partial_sectors;
};

struct sector_scores {
  const lane_form& address;
  const guard_masks& guard;
  int width;
  integer& work;

  /// The highest score of any request, or any score above `enough`.
  constexpr integer most_of(const score_rate& rate, integer enough) const {
    const bool fewer_lanes_score_more = rate.for_a_lane != 0 || rate.only_partial_sectors;
    if (rate.for_a_lane != 0 && is_cut_at_both_ends()) return most_between_two_ends(rate, enough);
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
        const bool is_anchored = address.class_step != 0 && (lanes & address.adrift) == 0;
        const integer step = is_anchored ? gcd(address.step, rate.sector_bytes) : own_step;
        add_class(rate, {lanes, own_optional, is_anchored ? 0 : shift, step}, shared, own, totals);
      }
      for (int i = 0; i < shared.size; ++i)
        if (totals[i] > highest) highest = totals[i];
    }
    return highest;
  }

 private:
  static constexpr int max_masks_in_a_class = 64;

  constexpr bool is_cut_at_both_ends() const {
    if (guard.size != 2 || guard.optional != 0 || address.class_step != 0) return false;
    const mask_choice& a = guard.choices[0];
    const mask_choice& b = guard.choices[1];
    return (guard.may & ~(a.scope & b.scope)) == 0 && a.options.size * b.options.size > max_masks_in_a_class &&
           ((a.keeps_first_lanes() && b.keeps_last_lanes()) || (b.keeps_first_lanes() && a.keeps_last_lanes()));
  }

  /// `0 <= x && x < w` enables any of 528 runs of lanes. Each is the intersection of a prefix and a suffix that
  /// together cover the warp. By inclusion-exclusion, its sectors are at most those of the prefix and the suffix minus
  /// those of the whole warp, and the same formula counts its lanes exactly. That needs only 65 scores.
  constexpr integer most_between_two_ends(const score_rate& rate, integer enough) const {
    const mask_list whole{1, {guard.may}};
    integer highest = -infinity;
    for (integer shift = 0; shift < rate.sector_bytes && highest <= enough;
         shift += gcd(address.step, rate.sector_bytes)) {
      const placed_class all{guard.may, 0, shift, rate.sector_bytes};
      integer of_ends = 0;
      integer of_whole = 0;
      add_class(rate, all, whole, guard.choices[0].options, &of_ends);
      add_class(rate, all, whole, guard.choices[1].options, &of_ends);
      add_class(rate, all, whole, whole, &of_whole);
      highest = most(highest, of_ends - of_whole);
    }
    return highest;
  }

  /// The class that contains all of a choice's lanes, or -1. Such a choice need not be combined with those of other
  /// classes.
  constexpr int class_holding(lane_mask scope) const {
    for (int i = 0; i < address.classes.size; ++i)
      if ((scope & guard.may & ~address.classes.classes[i]) == 0) return i;
    return -1;
  }

  struct placed_class {
    lane_mask lanes, optional;
    integer shift, step;  // the class's offset is `shift` plus any multiple of `step`
  };

  /// Adds the class's highest score to the total of each shared mask.
  constexpr void add_class(const score_rate& rate, const placed_class& it, const mask_list& shared,
                           const mask_list& own, integer* totals) const {
    const bool is_one_lane = (it.lanes & (it.lanes - 1)) == 0;
    const int full = rate.only_partial_sectors && address.ascends(it.lanes, true) ? 32 / width : max_lanes + 1;
    const int unit_shift = log2_of(static_cast<int>(rate.sector_bytes));
    integer best[mask_list::capacity] = {};  // biased to be positive, so that 0 means unset
    const integer least_score = -rate.for_a_lane * max_lanes - 1;
    for (integer shift = it.shift; shift < rate.sector_bytes; shift += is_one_lane ? rate.sector_bytes : it.step) {
      const lane_classes sectors = lanes_by_unit(it.lanes, address.constant + shift, unit_shift);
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
            integer points = -rate.for_a_lane * COALESCE_DETAIL_POPCOUNT(sure);
            for (int k = 0; k < sectors.size; ++k) {
              const lane_mask in_sector = sectors.classes[k];
              if ((active & in_sector) != 0 && COALESCE_DETAIL_POPCOUNT(sure & in_sector) != full)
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

  constexpr lane_classes lanes_by_unit(lane_mask lanes, integer start, int unit_shift) const {
    lane_classes units{};
    integer numbers[max_lanes] = {};
    integer highest = -infinity;
    for (; lanes != 0; lanes &= lanes - 1) {
      const integer number = (start + address.table[COALESCE_DETAIL_CTZ(lanes)]) >> unit_shift;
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
