// The atoms of one region, and the range of a polynomial that uses them.
//
// An atom stands for a value that is no polynomial in the counters, such as the lane, `k % 3` or a table's entry. Only
// its range is kept, with the counters that it depends on and whether it varies by lane.
#pragma once

#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/ir/region.hpp>

namespace coalescing::detail {

inline constexpr int max_atoms = 64;

/// A counter with at most this many values is tried value by value.
inline constexpr integer few_values = 64;
/// Several counters are enumerated together, or an edge is followed, only if they span at most this many points.
inline constexpr integer some_points = 4 * few_values;

/// An extra bit in a set of counters: the value also depends on per-lane data.
inline constexpr bit_set on_data = bit(max_counters);

struct atom {
  interval values;
  bit_set depends;  // none if the atom is the same in every request of the region
  int node;
};

constexpr polynomial atom_polynomial(integer factor, bit_set which) { return {0, 1, false, {{factor, 0, which}}}; }

/// A polynomial lane by lane: `per_lane[lane]`, plus something in `rest`.
struct lane_parts {
  integer per_lane[max_lanes];
  polynomial rest;
};

struct atom_table {
  const region* box;
  interpreter* origin;  // set to the point where all counters are 0
  bool within_limits;   // the origin belongs to the region, so the limits may be assumed
  bool exhausted;       // there were too many atoms, so everything derived from them is invalid
  int size;

  bit_set varying;    // by lane
  bit_set tabulated;  // the value in each lane is that of the atom's node at the origin
  atom atoms[max_atoms];
  lane_mask exact_for[max_atoms];  // the lanes over which a tabulated atom reaches both ends of its range

  constexpr bit_set create(const atom& wanted, bool varies, lane_mask tabulated_for = 0) {
    exhausted = exhausted || size == max_atoms;
    if (exhausted) return 1;
    atoms[size] = wanted;
    if (varies) varying |= bit(size);
    if (tabulated_for != 0) tabulated |= bit(size);
    exact_for[size] = tabulated_for;
    return bit(size++);
  }

  constexpr bit_set depends(bit_set which) const {
    bit_set all = 0;
    for (; which != 0; which &= which - 1) all |= atoms[COALESCE_DETAIL_CTZ(which)].depends;
    return all;
  }

  constexpr bit_set depends(const polynomial& value) const { return value.counters() | depends(value.atoms()); }
  constexpr bool varies(const polynomial& value) const { return (value.atoms() & varying) != 0; }

  constexpr interval range(const term& it) const {
    interval all = box->range(it);
    for (bit_set rest = it.atoms; rest != 0; rest &= rest - 1)
      all = product(all, atoms[COALESCE_DETAIL_CTZ(rest)].values);
    return all;
  }

  /// Over the whole box and all lanes.
  constexpr interval range(const polynomial& value) const {
    if (value.overflowed) return any_integer;
    interval all{value.constant, value.constant};
    for (int i = 0; i < value.size; ++i) all = sum(all, range(value.terms[i]));
    return all;
  }

  /// A multiple of a limit may cancel what is otherwise unbounded.
  constexpr interval range_within_limits(const polynomial& value) const {
    interval all = range(value);
    for (int i = 0; within_limits && i < box->limit_count; ++i) {
      const region_limit& limit = box->limits[i];
      integer tried = 0;
      for (const term& it : limit.value) {
        const integer match = value.coefficient_of(it.counters);
        if (match == 0 || match % it.coefficient != 0 || match / it.coefficient == tried) continue;
        tried = match / it.coefficient;
        all = overlap(all, sum(range(added(value, limit.value, -tried)), scaled({0, limit.most}, tried)));
      }
    }
    return all;
  }

  constexpr lane_parts by_lane(const polynomial& value, lane_mask lanes) const {
    lane_parts parts{{}, value};
    integer reach = 0;
    for (int i = value.size - 1; i >= 0; --i) {
      const term& it = value.terms[i];
      if (it.counters != 0 || (it.atoms & tabulated) == 0 || has_several(it.atoms)) continue;
      const int at = atoms[COALESCE_DETAIL_CTZ(it.atoms)].node;
      origin->run(at, lanes);
      const lane_view view = origin->views[at];
      reach = sum(reach, times(magnitude(it.coefficient), view.reach));
      if (reach >= infinity / 4) break;
      ++origin->work;
      for (int lane = 0, end = origin->code->warp_size; lane < end; ++lane)
        parts.per_lane[lane] += it.coefficient * (view.scale * origin->rows[view.row][lane] + view.offset);
      parts.rest.remove(i);
    }
    return parts;
  }

  /// Over the region and the given lanes alone.
  constexpr interval range(const polynomial& value, lane_mask lanes) const {
    const bit_set tables = value.atoms() & tabulated;
    if (tables == 0 || lanes == 0 || (!has_several(tables) && exact_for[COALESCE_DETAIL_CTZ(tables)] == lanes))
      return range_within_limits(value);
    const lane_parts parts = by_lane(value, lanes);
    return sum(range_within_limits(parts.rest), range_of(parts, lanes));
  }

  static constexpr interval range_of(const lane_parts& parts, lane_mask lanes) {
    interval all{infinity, -infinity};
    for (; lanes != 0; lanes &= lanes - 1) {
      const integer value = parts.per_lane[COALESCE_DETAIL_CTZ(lanes)];
      if (value < all.low) all.low = value;
      if (value > all.high) all.high = value;
    }
    return all;
  }
};

}  // namespace coalescing::detail
