// A lane form describes a value in all lanes of a warp, for many requests at once. It is a known part for each lane,
// plus an unknown part that is equal within each class of lanes.
//
// In a block of 16 x 16, `y * w + x` has two classes, one for each row of the warp. Within a class the known part
// counts from 0 to 15. If w is a multiple of 8, so is the unknown part.
#pragma once

#include <coalesce/engine/arith/bit_set.hpp>
#include <coalesce/engine/arith/interval.hpp>
#include <coalesce/hardware/request.hpp>

namespace coalescing::detail {

/// A partition of a warp's lanes into classes. An empty list means a single class of all lanes.
struct lane_classes {
  int size;
  lane_mask classes[max_lanes];

  constexpr int count() const { return size == 0 ? 1 : size; }
  constexpr lane_mask operator[](int which) const { return size == 0 ? ~lane_mask{0} : classes[which]; }

  /// Keeps two lanes together only if `other` does too.
  constexpr void refine(const lane_classes& other) {
    if (other.size < 2) return;
    if (size < 2) {
      *this = other;
      return;
    }
    const lane_classes before = *this;
    size = 0;
    for (int i = 0; i < before.size; ++i) {
      lane_mask rest = before.classes[i];
      for (int j = 0; j < other.size && (rest & (rest - 1)) != 0; ++j) {
        if ((rest & other.classes[j]) != 0) classes[size++] = rest & other.classes[j];
        rest &= ~other.classes[j];
      }
      if (rest != 0) classes[size++] = rest;
    }
  }
};

constexpr lane_classes groups_of(int lanes, int warp_size) {
  lane_classes groups{};
  for (int first = 0; first < warp_size; first += lanes) groups.classes[groups.size++] = first_lanes(lanes) << first;
  return groups;
}

/// A number that divides `a * b`: that product, unless it is too large.
constexpr integer factor_of_product(integer a, integer b) {
  return is_finite(times(a, b)) ? magnitude(a * b) : most(magnitude(a), magnitude(b));
}

/// The value in a lane is `constant + table[lane]`, plus an unknown warp-uniform multiple of `step`, plus an unknown
/// multiple of `class_step` that is equal within the lane's class.
struct lane_form {
  integer constant;
  integer step;
  integer class_step;
  interval unknown;       // holds the sum of the two multiples
  interval table_range;   // holds every entry; {0, 0} if there is no table
  integer table_factor;   // divides every entry
  bool unknown_may_fall;  // from one lane to a later one
  lane_mask adrift;       // outside these lanes the multiple of `class_step` is 0
  lane_classes classes;
  integer table[max_lanes];

  constexpr bool has_table() const { return table_factor != 0; }
  constexpr bool is_known() const { return step == 0 && class_step == 0; }
  constexpr bool is_uniform() const { return table_factor == 0 && class_step == 0; }
  constexpr integer any_step() const { return class_step == 0 ? step : gcd(step, class_step); }

  /// The known part in one lane.
  constexpr integer in_lane(int lane) const { return constant + table[lane]; }

  constexpr interval range() const { return shifted(sum(table_range, unknown), constant); }

  /// Call after filling in the table. Moves its first entry into the constant, so that a table of one value vanishes.
  constexpr void finish_table(int warp_size) {
    const integer first = table[0];
    constant += first;
    integer low = 0;
    integer high = 0;
    integer factor = 0;
    for (int lane = 0; lane < warp_size; ++lane) {
      const integer entry = table[lane] -= first;
      if (entry < low) low = entry;
      if (entry > high) high = entry;
      if (factor != 1 && entry != 0) factor = gcd(entry, factor);
    }
    table_range = {low, high};
    table_factor = factor;
  }

  /// Adds an unknown multiple of `of`, which the lanes of each class share. It is 0 in the classes outside `only_in`.
  constexpr void add_unknown(integer of, const lane_classes& shared_by = {}, lane_mask only_in = ~lane_mask{0}) {
    if (shared_by.size < 2) {
      step = gcd(step, of);
    } else if (of != 0) {
      class_step = gcd(class_step, of);
      classes.refine(shared_by);
      unknown_may_fall = true;
      adrift |= only_in;
    }
  }

  /// Groups some lanes by their known part plus `shift`, in whole units.
  constexpr lane_classes by_unit(lane_mask lanes, integer unit, integer shift = 0) const {
    lane_classes equal{};
    integer keys[max_lanes] = {};
    integer highest = -infinity;
    for (shift += constant; lanes != 0; lanes &= lanes - 1) {
      const integer known = shift + table[COALESCE_DETAIL_CTZ(lanes)];
      const integer key = known >= 0 ? known / unit : floor_divide(known, unit);
      int at = key > highest ? -1 : equal.size - 1;
      while (at >= 0 && keys[at] != key) --at;
      if (at < 0) keys[at = equal.size++] = key;
      if (key > highest) highest = key;
      equal.classes[at] |= lanes & (0 - lanes);
    }
    return equal;
  }

  /// The lanes that are sure to have the same value, in whole units. The unit divides the unknown part.
  constexpr lane_classes equal_values(int warp_size, integer unit = 1) const {
    lane_classes equal = has_table() ? by_unit(first_lanes(warp_size), unit) : lane_classes{};
    equal.refine(classes);
    return equal;
  }

  /// Whether each lane's address is above the one before, in every request. No two lanes then share an address, and
  /// none comes back to a line.
  constexpr bool ascends(lane_mask lanes, bool within_a_class) const {
    integer reached = -infinity;
    for (; lanes != 0; lanes &= lanes - 1) {
      if (table[COALESCE_DETAIL_CTZ(lanes)] <= reached) return false;
      reached = table[COALESCE_DETAIL_CTZ(lanes)];
    }
    return within_a_class || !unknown_may_fall;
  }

  constexpr bool never_falls(int warp_size) const {
    for (int lane = 1; lane < warp_size && has_table(); ++lane)
      if (table[lane] < table[lane - 1]) return false;
    return !unknown_may_fall;
  }
};

}  // namespace coalescing::detail
