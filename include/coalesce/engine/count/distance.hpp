// When lanes move apart as a counter grows, as the rows of a warp do with a run-time pitch, the cost is periodic only
// once they are too far apart to share a sector or a word.
//
// Take the floats `ty * p + tx` in a block 16 wide. With p = 4 the two rows overlap, and with p = 12 they share fewer
// sectors, though both are 4 past a multiple of 8. From about p = 40 on they share none, and only `p % 8` matters.
#pragma once

#include <coalesce/engine/count/atoms.hpp>

namespace coalescing::detail {

/// Lanes whose addresses differ by multiples of one stride.
struct stride_group {
  polynomial stride;  // positive; an address moves by `unit * stride` at least, and by `span * stride` at most
  integer unit;
  integer span;
};

/// How an address spreads over the lanes: strides that depend on free counters, and a bounded rest.
struct lane_spread {
  static constexpr int max_groups = 4;
  int size;
  bool unknown;
  integer rest;
  stride_group groups[max_groups];

  constexpr void add(const polynomial& stride, integer span) {
    const integer content = stride.content();
    polynomial primitive = stride;
    primitive.constant /= content;
    for (int i = 0; i < primitive.size; ++i) primitive.terms[i].coefficient /= content;
    for (int i = 0; i < size; ++i) {
      const polynomial gap = difference(groups[i].stride, primitive);
      if (gap.overflowed || gap.size != 0 || gap.constant != 0) continue;
      groups[i].unit = gcd(groups[i].unit, content);
      groups[i].span = sum(groups[i].span, times(content, span));
      return;
    }
    unknown = unknown || size == max_groups;
    if (!unknown) groups[size++] = {primitive, content, times(content, span)};
  }
};

/// `lacking` is a margin that may be negative. Proving it nonnegative would show that the lanes stay apart.
struct separation {
  bit_set depends;  // the counters of strides that are not known to be long enough
  polynomial lacking;
};

constexpr separation separation_of(const atom_table& abstract, const polynomial& address, bit_set free, integer gap) {
  lane_spread spread{};
  separation result{};
  polynomial left = address;
  bit_set strided = 0;
  while (abstract.varies(left)) {
    int first = 0;
    while ((left.terms[first].atoms & abstract.varying) == 0) ++first;
    const bit_set by_lane = left.terms[first].atoms & abstract.varying;
    polynomial stride{};
    for (int i = left.size - 1; i >= 0; --i) {
      if ((left.terms[i].atoms & abstract.varying) != by_lane) continue;
      stride.add_term(left.terms[i].coefficient, left.terms[i].counters, left.terms[i].atoms & ~by_lane);
      left.remove(i);
    }
    const interval lanes = abstract.range(term{1, 0, by_lane});
    const integer span = sum(lanes, negated(lanes)).high;
    const interval values = abstract.range_within_limits(stride);
    strided |= stride.counters() & free;
    if ((stride.counters() & free) == 0) {
      spread.rest = sum(spread.rest, times(span, most(magnitude(values.low), magnitude(values.high))));
    } else if (values.low < 0 && values.high > 0) {
      result.lacking = stride;
      spread.unknown = true;
    } else {
      spread.add(values.low < 0 ? difference({}, stride) : stride, span);
    }
  }
  // As in a mixed-radix number, each stride must exceed the span of all smaller ones. Require twice the span, so that
  // no two steps between lanes coincide, which would change the reported cause.
  while (spread.size > 0 && !spread.unknown) {
    int largest = -1;
    for (int i = 0; i < spread.size && largest < 0; ++i) {
      polynomial margin{};
      margin.add(spread.groups[i].stride, spread.groups[i].unit);
      margin.add_constant(-sum(times(spread.rest, 2), gap + 1));
      for (int other = 0; other < spread.size; ++other)
        if (other != i) margin.add(spread.groups[other].stride, times(spread.groups[other].span, -2));
      const interval values = abstract.range_within_limits(margin);
      if (values.low >= 0) largest = i;
      if (values.low < 0 && values.high >= 0 && margin.size >= result.lacking.size) result.lacking = margin;
    }
    spread.unknown = largest < 0;
    if (largest < 0) break;
    const stride_group last = spread.groups[--spread.size];
    spread.groups[largest] = last;
    result.lacking = {};
  }
  result.depends = spread.unknown ? strided : 0;
  return result;
}

}  // namespace coalescing::detail
