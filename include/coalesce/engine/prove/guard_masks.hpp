// The active masks that a guard can produce in one case.
//
// Each conjunct of the guard is handled separately, so a box is treated one dimension at a time. In a block of 16 x 16,
// `x < w` enables the first 1 to 16 lanes of each row, and `y < h` enables the first row or both.
#pragma once

#include <coalesce/engine/prove/lane_form.hpp>

namespace coalescing::detail {

/// Alternative masks: each request has one of them.
struct mask_list {
  static constexpr int capacity = 256;
  int size;
  lane_mask masks[capacity];

  constexpr const lane_mask* begin() const { return masks; }
  constexpr const lane_mask* end() const { return masks + size; }

  /// Replaces the list by its pairwise intersections with `other`. Returns false, unchanged, if there would be over
  /// `limit`.
  constexpr bool combine(const mask_list& other, int limit) {
    if (size * other.size > limit) return false;
    const mask_list before = *this;
    size = 0;
    for (const lane_mask a : before)
      for (const lane_mask b : other)
        if (const lane_mask both = a & b; both != 0 && (size == 0 || both != masks[size - 1])) masks[size++] = both;
    return true;
  }
};

/// The effect of one conjunct of the guard on one class of lanes. Lanes outside `scope` are active in every mask.
struct mask_choice {
  lane_mask scope;
  mask_list options;

  /// Under `i < n && i < m`, the intersection of two options is always one of them. So two such choices merge into one
  /// with the options of both. Returns false for any other pair.
  constexpr bool absorb(const mask_choice& other) {
    if (scope != other.scope) return false;
    mask_list all = options;
    for (const lane_mask added : other.options) {
      bool is_new = true;
      for (const lane_mask own : options) {
        if ((own & ~added) != 0 && (added & ~own) != 0) return false;
        is_new = is_new && own != added;
      }
      if (is_new) all.masks[all.size++] = added;
    }
    options = all;
    return true;
  }
};

struct guard_masks {
  static constexpr int max_choices = 16;
  /// With more classes than this, as for a guard on data, assume that each lane passes or fails independently.
  static constexpr int max_classes = 8;

  lane_mask may;
  lane_mask optional;  // any subset of these lanes may also be inactive
  int size;
  mask_choice choices[max_choices];

  constexpr const mask_choice* begin() const { return choices; }
  constexpr const mask_choice* end() const { return choices + size; }

  /// Adds the conjunct `value >= 0`, or `value == 0`. Returns whether it can produce more than one mask.
  constexpr bool add(const lane_form& value, bool is_equation) {
    const interval all = value.range();
    if (all.high < 0 || (is_equation && all.low > 0)) may = 0;
    if (may == 0 || (all.low >= 0 && (!is_equation || all.high == 0))) return false;
    if (value.classes.size > max_classes || size + value.classes.count() > max_choices) {
      optional = may;
      return true;
    }
    bool leaves_a_choice = false;
    for (int i = 0; i < value.classes.count(); ++i)
      leaves_a_choice = add_class(value, is_equation, value.classes[i] & may) || leaves_a_choice;
    return leaves_a_choice;
  }

 private:
  constexpr bool add_class(const lane_form& value, bool is_equation, lane_mask scope) {
    // The distinct known parts, highest first, and the lanes that have each.
    integer known[max_lanes] = {};
    lane_mask lanes[max_lanes] = {};
    int count = 0;
    const bool from_last =
        scope != 0 && value.table[COALESCE_DETAIL_CTZ(scope)] < value.table[63 - COALESCE_DETAIL_CLZ(scope)];
    for (lane_mask rest = scope; rest != 0;) {
      const int lane = from_last ? 63 - COALESCE_DETAIL_CLZ(rest) : COALESCE_DETAIL_CTZ(rest);
      const integer own = value.constant + value.table[lane];
      rest ^= lane_mask{1} << lane;
      int at = count;
      while (at > 0 && known[at - 1] < own) --at;
      if (at > 0 && known[at - 1] == own) {
        lanes[at - 1] |= lane_mask{1} << lane;
        continue;
      }
      for (int i = count++; i > at; --i) {
        known[i] = known[i - 1];
        lanes[i] = lanes[i - 1];
      }
      known[at] = own;
      lanes[at] = lane_mask{1} << lane;
    }

    // The lanes down to `known[i]` pass, and no others, if the unknown part is from -known[i] to below -known[i + 1].
    const integer step = value.any_step();
    mask_choice choice{scope, {}};
    lane_mask passing = 0;
    lane_mask ever = 0;
    for (int i = 0; i < count; ++i) {
      passing = is_equation ? lanes[i] : passing | lanes[i];
      const integer top = is_equation ? -known[i] : i + 1 == count ? infinity : -known[i + 1] - 1;
      if (is_empty(congruent_part(overlap(value.unknown, {-known[i], top}), step))) continue;
      choice.options.masks[choice.options.size++] = passing | ~scope;
      ever |= passing;
    }
    // With a single class, omit the mask in which no lane passes: it issues no request.
    if (value.classes.size > 1 && ever != 0 && (is_equation || value.unknown.low < -known[0]))
      choice.options.masks[choice.options.size++] = ~scope;
    may &= ever | ~scope;
    if (choice.options.size < 2) return false;
    for (int i = 0; i < size; ++i)
      if (choices[i].absorb(choice)) return true;
    choices[size++] = choice;
    return true;
  }
};

}  // namespace coalescing::detail
