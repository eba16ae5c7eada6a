// The most sectors, or the most wasted bytes, that a request of one case can have.
//
// Both are a score that adds up over the classes of lanes. Two rows of 16 floats, each at any multiple of 4 bytes, take
// up to 3 sectors each: 6 in all, without trying the 64 pairs of places.
#pragma once

#include <coalesce/engine/prove/guard_masks.hpp>
#include <coalesce/hardware/cost.hpp>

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

    const active_sets shared = masks_within(-1, guard.may, fewer_lanes_score_more);
    const integer own_step = gcd(address.class_step, rate.sector_bytes);
    integer highest = -infinity;
    for (integer shift = 0; shift < own_step && highest <= enough; shift += gcd(address.step, own_step)) {
      integer totals[mask_list::capacity] = {};
      for (int i = 0; i < address.classes.count(); ++i) {
        const lane_mask lanes = address.classes[i] & guard.may;
        if (lanes == 0) continue;
        const active_sets own = masks_within(i, ~lane_mask{0}, fewer_lanes_score_more);
        const bool is_anchored = address.class_step != 0 && (lanes & address.adrift) == 0;
        const integer step = is_anchored ? gcd(address.step, rate.sector_bytes) : own_step;
        add_class(rate, {lanes, shared.optional | own.optional, is_anchored ? 0 : shift, step}, shared.masks, own.masks,
                  totals);
      }
      for (int i = 0; i < shared.masks.size; ++i)
        if (totals[i] > highest) highest = totals[i];
    }
    return highest;
  }

 private:
  static constexpr int max_masks_in_a_class = 64;

  struct active_sets {
    mask_list masks;
    lane_mask optional;  // any of these lanes may be missing from each mask
  };

  /// Combines the choices that concern only one class; with -1, those that span several.
  constexpr active_sets masks_within(int lane_class, lane_mask lanes, bool with_choices) const {
    active_sets all{{1, {lanes}}, guard.optional};
    for (const mask_choice& it : guard)
      if (with_choices && class_holding(it.scope) == lane_class &&
          !all.masks.combine(it.options, lane_class < 0 ? mask_list::capacity : max_masks_in_a_class))
        all.optional |= it.scope;
    return all;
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
    const bool is_one_lane = !has_several(it.lanes);
    const int full = rate.only_partial_sectors && address.ascends(it.lanes, true) ? 32 / width : max_lanes + 1;

    integer best[mask_list::capacity] = {};  // biased to be positive, so that 0 means unset
    const integer least_score = -rate.for_a_lane * max_lanes - 1;
    for (integer shift = it.shift; shift < rate.sector_bytes; shift += is_one_lane ? rate.sector_bytes : it.step) {
      const lane_classes sectors = address.by_unit(it.lanes, rate.sector_bytes, shift);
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
};

}  // namespace coalescing::detail
