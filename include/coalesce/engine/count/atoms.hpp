// The atoms of one region, and the range of a polynomial that uses them.
//
// An atom stands for a value that is no polynomial in the counters, such as the lane, `k % 3` or a table's entry. Only
// its range is kept, with the counters that it depends on and whether it varies by lane.
#pragma once

#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/ir/region.hpp>
#include <coalesce/support/compiler.hpp>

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
  bit_set long_counters;  // with more than a few values, and their squares
  bit_set varying;        // by lane
  bit_set tabulated;      // the value in each lane is that of the atom's node at the origin
  atom atoms[max_atoms];

  constexpr bit_set create(const atom& wanted, bool varies, bool from_origin) {
    exhausted = exhausted || size == max_atoms;
    if (exhausted) return 1;
    atoms[size] = wanted;
    if (varies) varying |= bit(size);
    if (from_origin) tabulated |= bit(size);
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

  /// Over the whole box and all lanes. Terms with the same long counters are taken together: `(row - 2) * k` is not
  /// positive if `row` is below 2, which its two terms alone would not show.
  constexpr interval range(const polynomial& value) const {
    if (value.overflowed) return any_integer;
    interval all{value.constant, value.constant};
    bit_set done = 0;
    for (int i = 0; i < value.size; ++i) {
      const term& it = value.terms[i];
      const bit_set of_long = it.counters & long_counters;
      if (of_long == 0 || (it.atoms == 0 && it.counters == of_long) || (done >> i & 1) != 0) continue;
      interval factor{0, 0};
      for (int j = 0; j < value.size; ++j) {
        const term& other = value.terms[j];
        if ((other.counters & long_counters) != of_long) continue;
        factor = sum(factor, range(term{other.coefficient, other.counters ^ of_long, other.atoms}));
        done |= bit(j);
      }
      all = sum(all, product(factor, box->range(term{1, of_long, 0})));
    }
    for (int i = 0; i < value.size; ++i)
      if ((done >> i & 1) == 0) all = sum(all, range(value.terms[i]));
    return all;
  }

  /// Narrows the atoms' ranges to these lanes. Later queries must use no others.
  constexpr void narrow_to(lane_mask lanes) {
    for (bit_set rest = tabulated; rest != 0; rest &= rest - 1) {
      atom& it = atoms[COALESCE_DETAIL_CTZ(rest)];
      if ((lanes & ~origin->computed[it.node]) == 0) it.values = overlap(it.values, origin->range(it.node, lanes));
    }
  }

  /// Substitutes the value of each atom that is constant.
  constexpr void simplify(polynomial& value) const {
    for (bit_set rest = value.atoms(); rest != 0; rest &= rest - 1) {
      const bit_set which = rest & (0 - rest);
      const interval values = atoms[COALESCE_DETAIL_CTZ(rest)].values;
      if (values.low != values.high) continue;
      polynomial simpler{value.constant, 0, value.overflowed, {}};
      for (int i = 0; i < value.size; ++i) {
        const term& it = value.terms[i];
        simpler.add_term((it.atoms & which) != 0 ? times(it.coefficient, values.low) : it.coefficient, it.counters,
                         it.atoms & ~which);
      }
      if (!simpler.overflowed) value = simpler;
    }
  }

  /// The range, given that `fact` lies within `allowed`: a multiple of the fact may cancel what is otherwise unbounded.
  constexpr interval range_given(const polynomial& value, const polynomial& fact, interval allowed) const {
    interval all = any_integer;
    integer tried = 0;
    for (int i = 0; i < fact.size && !fact.overflowed; ++i) {
      const term& it = fact.terms[i];
      const integer match = value.coefficient_of(it.counters, it.atoms);
      if (match == 0 || match % it.coefficient != 0 || match / it.coefficient == tried) continue;
      tried = match / it.coefficient;
      polynomial rest = value;
      rest.add(fact, -tried);
      all = overlap(all, sum(range(rest), scaled(allowed, tried)));
    }
    return all;
  }

  constexpr interval range_within_limits(const polynomial& value) const {
    interval all = range(value);
    for (int i = 0; within_limits && i < box->limit_count; ++i)
      all = overlap(all, range_given(value, box->limits[i].value, {0, box->limits[i].most}));
    return all;
  }

  constexpr bool is_tabulated(const term& it) const {
    return it.counters == 0 && (it.atoms & (it.atoms - 1)) == 0 && (it.atoms & tabulated) != 0;
  }

  constexpr lane_parts by_lane(const polynomial& value, lane_mask lanes) const {
    lane_parts parts{{}, value};
    integer reach = 0;
    for (int i = value.size - 1; i >= 0; --i) {
      const term& it = value.terms[i];
      if (!is_tabulated(it)) continue;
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
    if ((value.atoms() & tabulated) == 0 || lanes == 0) return range_within_limits(value);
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
