// The layouts that a wgmma descriptor can express, from "Shared Memory Matrix Layout" in the PTX ISA.
//
// An operand is `Rows` by 32 bytes of depth. One of those two axes is contiguous in memory. With S the swizzle's span,
// or 16 bytes without one:
//
//     along the neighbours     runs of S bytes, each `along` bytes after the last
//     across them              runs of 8, S bytes apart, each run `across` bytes after the last
//
// A descriptor holds the start, the swizzle, and those two distances as its leading and stride offsets.
#pragma once

#include <coalesce/interop/hopper/shared_tile.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class> struct wgmma_takes_8_to_256_rows_in_steps_of_8;
struct wgmma_needs_two_different_dimensions_of_the_tile;
template <class> struct wgmma_elements_have_1_2_or_4_bytes;
struct wgmma_transposes_only_elements_of_2_bytes;
template <class, class> struct wgmma_operand_is_larger_than_its_tile;
template <class, class> struct wgmma_needs_runs_with_this_stride;
template <class> struct wgmma_runs_must_start_on_multiples_of;
// clang-format on
}  // namespace why

namespace detail {

/// How the hardware walks one axis of an operand, and whether the tile agrees.
struct operand_axis {
  integer count;  // of coordinates in one instruction
  integer run;
  integer step;
  integer jump = 0;     // the tile's own distance between runs
  integer granule = 0;  // operands that start at multiples of this have the same layout; 0 if even the first is wrong

  /// `pattern` is the period of the swizzle. An operand starts less than `slack` bytes into one.
  constexpr operand_axis in(const tile_axis& axis, integer least_granule, integer pattern, integer slack) const {
    operand_axis found = *this;
    found.jump = count > run ? axis.offset(run) : 0;
    const auto starts_at = [&](integer first) {
      return axis.lies_in_runs(first, count, run, step, found.jump) && axis.offset(first) % pattern < slack;
    };
    if (!starts_at(0)) return found;
    for (found.granule = least_granule;; found.granule += least_granule) {
      integer first = found.granule;
      while (first + count <= axis.extent && starts_at(first)) first += found.granule;
      if (first + count > axis.extent) return found;
    }
  }
};

/// Any other dimension moves the whole operand, so its strides must be multiples of the swizzle's period.
constexpr bool keeps_to(const tile_axis& axis, integer pattern) {
  for (int i = 0; i < axis.digits; ++i)
    if (axis.radix[i] > 1 && axis.stride[i] % pattern != 0) return false;
  return true;
}

template <class Traits, int Rows, int RowAxis, int DepthAxis>
struct wgmma_layout {
  using tile = shared_tile<Traits>;
  static constexpr integer bytes = tile::element_bytes;
  static constexpr integer depth = 32 / bytes;
  static constexpr integer span = most(tile::span, 16);
  static constexpr integer pattern = tile::span == 0 ? 16 : 8 * span;
  static constexpr bool transposed = tile::axes[RowAxis].offset(1) == bytes;

  static constexpr int along_axis = transposed ? RowAxis : DepthAxis;
  static constexpr int across_axis = transposed ? DepthAxis : RowAxis;
  static constexpr operand_axis along = operand_axis{transposed ? Rows : depth, span / bytes, bytes}.in(
      tile::axes[along_axis], 16 / bytes, pattern, tile::span == 0 ? 1 : span);
  static constexpr operand_axis across =
      operand_axis{transposed ? depth : Rows, 8, span}.in(tile::axes[across_axis], 8, pattern, 1);
  static constexpr integer row_granule = (transposed ? along : across).granule;
  static constexpr integer depth_granule = (transposed ? across : along).granule;

  // Only the transposed layout without a swizzle has the two the other way round.
  static constexpr bool swapped = transposed && tile::span == 0;
  static constexpr integer leading_offset = (swapped ? across : along).jump;
  static constexpr integer stride_offset = (swapped ? along : across).jump;

  static constexpr bool keeps_to_pattern() {
    for (int axis = 0; axis < Traits::rank; ++axis)
      if (axis != RowAxis && axis != DepthAxis && !keeps_to(tile::axes[axis], pattern)) return false;
    return along.jump % pattern == 0 && across.jump % pattern == 0;
  }

  using mistake = first_mistake<
      unless<!transposed || bytes == 2, why::wgmma_transposes_only_elements_of_2_bytes>,
      unless<across.granule != 0,
             why::wgmma_needs_runs_with_this_stride<why::dimension<across_axis>, why::bytes<span>>>,
      unless<along.granule != 0, why::wgmma_needs_runs_with_this_stride<why::dimension<along_axis>, why::bytes<bytes>>>,
      unless<keeps_to_pattern(), why::wgmma_runs_must_start_on_multiples_of<why::bytes<pattern>>>,
      typename tile::template base_mistake<16>>;

  /// All of the descriptor but the start. Distances count 16 bytes, and the swizzles are numbered from the widest.
  static constexpr unsigned long long fields = static_cast<unsigned long long>(leading_offset / 16) << 16 |
                                               static_cast<unsigned long long>(stride_offset / 16) << 32 |
                                               (tile::span == 0 ? 0ULL : 4ULL - tile::swizzle::bits) << 62;
};

/// Negative dimensions count from the end.
constexpr int counted_from_front(int dimension, int rank) { return dimension < 0 ? dimension + rank : dimension; }

template <class Buffer, int Rows, int RowAxis, int DepthAxis, int Rank = Buffer::traits::rank>
using wgmma_layout_of =
    wgmma_layout<typename Buffer::traits, Rows, counted_from_front(RowAxis, Rank), counted_from_front(DepthAxis, Rank)>;

template <class Buffer, int Rows, int RowAxis, int DepthAxis>
constexpr auto find_wgmma_layout_mistake() {
  if constexpr (!is_fine<tile_mistake<Buffer>>) {
    return first_mistake_of<tile_mistake<Buffer>>{};
  } else {
    using tile = shared_tile<typename Buffer::traits>;
    constexpr int rank = Buffer::traits::rank;
    constexpr int rows = counted_from_front(RowAxis, rank), depth = counted_from_front(DepthAxis, rank);
    if constexpr (rows == depth || least(rows, depth) < 0 || most(rows, depth) >= rank) {
      return first_mistake_of<why::wgmma_needs_two_different_dimensions_of_the_tile>{};
    } else {
      constexpr integer bytes = tile::element_bytes;
      using bad_size = first_mistake<
          unless<(Rows >= 8 && Rows <= 256 && Rows % 8 == 0),
                 why::wgmma_takes_8_to_256_rows_in_steps_of_8<why::given<Rows>>>,
          unless<bytes == 1 || bytes == 2 || bytes == 4, why::wgmma_elements_have_1_2_or_4_bytes<why::bytes<bytes>>>,
          unless<(Rows <= tile::axes[rows].extent),
                 why::wgmma_operand_is_larger_than_its_tile<why::dimension<rows>, why::needs<Rows>>>,
          unless<(32 <= bytes * tile::axes[depth].extent),
                 why::wgmma_operand_is_larger_than_its_tile<why::dimension<depth>, why::needs<32 / bytes>>>>;
      if constexpr (!is_fine<bad_size>)
        return first_mistake_of<bad_size>{};
      else
        return first_mistake_of<typename wgmma_layout_of<Buffer, Rows, RowAxis, DepthAxis>::mistake>{};
    }
  }
}

}  // namespace detail
}  // namespace coalescing
