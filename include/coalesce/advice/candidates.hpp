// The layouts that advice considers, as plain values, and the order in which they are tried.
#pragma once

#include <coalesce/layout/wrappers.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// With more dimensions than this, a layout keeps its order and can only be wrapped.
inline constexpr int max_reordered_rank = 4;

/// Sets of families of layouts. Those that need no extra memory come first. The last two combine with the others.
using family_set = int;
struct family {
  static constexpr family_set plain = 1, swizzle = 2, padding = 4, skew = 8, reorder = 16, rearrange = 32, all = 63;
};

/// What the search knows of a buffer and its accesses. Sizes are in elements.
struct tile_shape {
  int rank;  // 1 unless the layout is dense: its offset is then the only coordinate
  bool reversed;
  integer extents[max_reordered_rank];
  integer row;  // of a layout that is not dense; 0 if it has none
  bool has_size;
  integer block, block_bytes;  // storage grows in blocks of this many elements
  integer most_bytes;
  family_set families;

  bool has_vectors;
  integer granule;                      // a vector stays aligned when it moves by a multiple of this
  integer word;                         // one bank
  integer cycle;                        // one row of the banks, or one sector
  integer varying[max_reordered_rank];  // the bits of each coordinate that differ within some request
};

struct candidate {
  family_set family;
  int order;  // which permutation of the dimensions; 0 is the buffer's own
  integer every, gap;
  int bits, base, shift;
};

/// Where a candidate's order and padding put the coordinates.
struct spacing {
  int dimensions[max_reordered_rank];  // the slowest first
  integer strides[max_reordered_rank];
  integer row;   // without padding
  integer size;  // with padding, without skew
  bool binary;   // each coordinate occupies its own bit field of the offset
  integer varying;
};

constexpr spacing spacing_of(const tile_shape& shape, int order, integer padding) {
  spacing out{{}, {}, shape.row, 1, true, 0};
  for (int i = 0; i < shape.rank; ++i) out.dimensions[i] = shape.reversed ? shape.rank - 1 - i : i;
  for (int i = shape.rank - 1; i > 0; --i) {
    const int other = i - order % (i + 1);
    const int moved = out.dimensions[other];
    out.dimensions[other] = out.dimensions[i];
    out.dimensions[i] = moved;
    order /= i + 1;
  }
  if (shape.rank > 1) out.row = shape.extents[out.dimensions[shape.rank - 1]];
  for (int i = shape.rank - 1; i >= 0; --i) {
    const int dimension = out.dimensions[i];
    out.strides[dimension] = out.size;
    out.binary = out.binary && is_power_of_two(out.size);
    out.varying |= shape.varying[dimension] * out.size;
    out.size *= shape.extents[dimension] + (i > 0 && i == shape.rank - 1 ? padding : 0);
  }
  if (!out.binary) out.varying = power_of_two_above(out.size - 1) - 1;
  return out;
}

/// Padding is a stride of a dense layout, and a skew of any other.
constexpr spacing spacing_of(const tile_shape& shape, const candidate& it) {
  return spacing_of(shape, it.order, it.every == 0 ? it.gap : 0);
}

constexpr integer storage_bytes(const tile_shape& shape, const candidate& it, const spacing& spaced) {
  const integer size = spaced.size + (it.every == 0 ? 0 : ceil_divide(spaced.size, it.every) * it.gap);
  return ceil_divide(size, shape.block) * shape.block_bytes;
}

/// Ranks address arithmetic: a stride is free, a swizzle or a skew takes two instructions, and a division more.
constexpr int arithmetic_of(const candidate& it) {
  return it.family == family::swizzle ? 2 : it.every == 0 ? 0 : is_power_of_two(it.every) ? 2 : 4;
}

/// Enumerates only useful swizzles. A swizzle must XOR bits that differ between lanes into the bank bits above the
/// vector. If its first or last source bit never differs, a narrower swizzle is equivalent.
constexpr bool next_swizzle(const tile_shape& shape, const spacing& spaced, candidate& it) {
  const int lowest = COALESCE_DETAIL_CTZ(most(shape.granule, shape.word));
  if (it.bits == 0) it = {family::swizzle, it.order, 0, 0, 1, lowest, 0};
  for (; integer{1} << (lowest + it.bits) <= shape.cycle; ++it.bits, it.base = lowest, it.shift = it.bits - 1) {
    for (; integer{1} << (it.base + it.bits) <= shape.cycle; ++it.base, it.shift = it.bits - 1) {
      const integer sources = spaced.varying >> it.base & spaced.varying >> (it.base + it.bits - 1);
      while (sources >> ++it.shift != 0 && it.shift <= 32)
        if ((sources >> it.shift & 1) != 0 &&
            (!shape.has_size || swizzle_stays_within(spaced.size, it.bits, it.base, it.shift)))
          return true;
    }
  }
  return false;
}

constexpr bool next_padding(const tile_shape& shape, const spacing& spaced, candidate& it) {
  if (spaced.row == 0) return false;
  it.every = shape.rank == 1 ? spaced.row : 0;
  it.gap += shape.granule - (spaced.row + it.gap) % shape.granule;
  return it.gap < shape.cycle;
}

/// Enumerates skews: a gap after every 2^k rows of the buffer, or 2^k rows of the banks.
constexpr bool next_skew(const tile_shape& shape, const spacing& spaced, candidate& it) {
  const integer step = most(shape.granule, shape.word);
  it.gap += step;
  while (it.gap >= least(shape.cycle, it.every) || it.every % shape.granule != 0) {
    integer rows = spaced.row == 0 ? infinity : 2 * spaced.row;
    while (rows <= it.every) rows *= 2;
    it.every = least(rows, most(shape.cycle, power_of_two_above(it.every)));
    it.gap = step;
    if (it.every >= (shape.has_size ? spaced.size : power_of_two_above(spaced.varying))) return false;
  }
  return true;
}

/// Vectors must stay along the fastest dimension, and the row length must keep them aligned, unless padding will.
constexpr bool suits_vectors(const tile_shape& shape, const spacing& spaced, family_set kind) {
  if (shape.rank == 1) return true;
  if (shape.has_vectors && spaced.dimensions[shape.rank - 1] != (shape.reversed ? 0 : shape.rank - 1)) return false;
  return kind == family::padding || spaced.row % shape.granule == 0;
}

inline constexpr candidate before_first_candidate{family::plain, -1, 0, 0, 0, 0, 0};

/// Moves to the next candidate, if there is one. `unpadded` is kept as the spacing of its order.
constexpr bool next_candidate(const tile_shape& shape, candidate& it, spacing& unpadded) {
  const int permutations = shape.rank == 4 ? 24 : shape.rank == 3 ? 6 : shape.rank;
  const int orders = (shape.families & family::reorder) != 0 ? permutations : 1;
  while (!(it.family == family::swizzle   ? next_swizzle(shape, unpadded, it)
           : it.family == family::padding ? next_padding(shape, unpadded, it)
                                          : it.family == family::skew && next_skew(shape, unpadded, it))) {
    do {
      const bool last = it.order + 1 == orders;
      if (last && it.family == family::skew) return false;
      it = {last ? 2 * it.family : it.family, last ? 0 : it.order + 1, 0, 0, 0, 0, 0};
      unpadded = spacing_of(shape, it.order, 0);
    } while ((shape.families & it.family) == 0 || !suits_vectors(shape, unpadded, it.family));
    if (it.family == family::plain) break;
  }
  return true;
}

}  // namespace coalescing::detail
