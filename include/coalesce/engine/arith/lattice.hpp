// Counting the points of a box that lie under a plane, without visiting them: the totals of a triangular loop.
//
// With j and k from 0 to 9, `j + 3 * k <= 7` holds at 8 + 5 + 2 points. The two longest axes are summed in closed form,
// and any others row by row.
#pragma once

#include <coalesce/engine/arith/polynomial.hpp>

namespace coalescing::detail {

/// The sum of `(slope * i + start) / divisor` for i below `count`, by Euclid's reduction. Nothing is negative.
constexpr integer sum_of_quotients(integer count, integer slope, integer start, integer divisor) {
  integer total = 0;
  while (count > 0) {
    const integer pairs = count % 2 == 0 ? times(count / 2, count - 1) : times(count, (count - 1) / 2);
    total = sum(total, sum(times(pairs, slope / divisor), times(count, start / divisor)));
    slope %= divisor;
    const integer top = sum(times(slope, count), start % divisor);
    if (top >= infinity) return infinity;
    count = top / divisor;
    start = top % divisor;
    const integer old_divisor = divisor;
    divisor = slope;
    slope = old_divisor;
  }
  return total;
}

/// A box of integer points `0 <= x[i] < count[i]`, and a linear function on it with positive slopes.
struct lattice {
  int size;
  integer offset;  // the plane's value at the origin
  integer slope[max_counters];
  integer count[max_counters];

  /// Keeps the two longest axes first. Reverses an axis with a negative slope.
  constexpr void add_axis(integer rise, integer length) {
    if (length == 1) return;
    if (!is_finite(rise)) offset = infinity;
    if (rise < 0) offset = sum(offset, times(rise, length - 1));
    int at = size++;
    for (; at > 0 && count[at - 1] < length; --at) {
      slope[at] = slope[at - 1];
      count[at] = count[at - 1];
    }
    slope[at] = magnitude(rise);
    count[at] = length;
  }

  /// The steps that `points_up_to` takes.
  constexpr integer work() const {
    integer all = 1;
    for (int i = 2; i < size; ++i) all = times(all, count[i]);
    return all;
  }

  /// The points at which the plane is at most `top`; infinite if they cannot be counted in 61 bits.
  constexpr integer points_up_to(integer top) const { return is_finite(offset) ? below(size, top - offset) : infinity; }

 private:
  constexpr integer below(int axes, integer room) const {
    if (room < 0) return 0;
    if (axes == 0) return 1;
    const integer rise = slope[axes - 1];
    const integer rows = least(count[axes - 1], room / rise + 1);
    if (axes == 1) return rows;
    if (axes == 2) {
      const integer span = times(slope[0], count[0] - 1);
      const integer full = room < span ? 0 : least(rows, (room - span) / rise + 1);
      const integer partial = sum_of_quotients(rows - full, rise, room - rise * (rows - 1), slope[0]);
      return sum(sum(times(full, count[0]), rows - full), partial);
    }
    integer total = 0;
    for (integer row = 0; row < rows; ++row) total = sum(total, below(axes - 1, room - rise * row));
    return total;
  }
};

}  // namespace coalescing::detail
