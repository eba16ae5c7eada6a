// When lanes move apart as a counter grows, as the rows of a warp do with a run-time pitch, the cost is periodic only
// once they are too far apart to share a sector or a word.
//
// Take the floats `ty * p + tx` in a block 16 wide. With p = 4 the two rows overlap, and with p = 12 they share fewer
// sectors, though both are 4 past a multiple of 8. From about p = 40 on they share none, and only `p % 8` matters.
#pragma once

#include <coalesce/engine/count/atoms.hpp>

namespace coalescing::detail {

/// A margin that is not negative wherever the lanes that a stride with `free` counters parts are more than `gap` bytes
/// apart. It has overflowed if there are several such strides, unless they are multiples of one.
constexpr polynomial margin_between_rows(const atom_table& abstract, polynomial address, bit_set free, integer gap) {
  polynomial pitch{};  // every such stride is a multiple of it
  integer row_length = 0;
  while (abstract.varies(address)) {
    bit_set by_lane = 0;
    polynomial stride{};
    for (int i = address.size - 1; i >= 0; --i) {
      const term it = address.terms[i];
      if (by_lane == 0) by_lane = it.atoms & abstract.varying;
      if (by_lane == 0 || (it.atoms & abstract.varying) != by_lane) continue;
      stride.add_term(it.coefficient, it.counters, it.atoms & ~by_lane);
      address.remove(i);
    }
    const interval values = abstract.range_within_limits(stride);
    if ((stride.counters() & free) == 0) {
      const interval lanes = abstract.range(term{1, 0, by_lane});
      row_length = sum(row_length, times(sum(lanes, negated(lanes)).high, largest_magnitude(values)));
      continue;
    }
    if (values.low < 0 && values.high > 0) return stride;
    if (values.high <= 0) stride = affine(stride, -1, 0);
    const integer own = stride.content();
    const integer other = pitch.size == 0 ? own : pitch.content();
    const polynomial unlike = added(affine(stride, other, 0), pitch.size == 0 ? stride : pitch, -own);
    if (!unlike.is_constant() || unlike.constant != 0) return constant_polynomial(infinity);
    pitch = in_units_of(own / gcd(own, other), stride);
  }
  // Require twice a row's length, so that no two steps between lanes coincide, which would change the reported cause.
  return affine(pitch, 1, -sum(times(row_length, 2), gap + 1));
}

}  // namespace coalescing::detail
