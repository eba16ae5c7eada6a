// An operand of wgmma in shared memory: a layout that a descriptor can express, and the places where it starts.
#pragma once

#include <coalesce/device/view/refusals.hpp>
#include <coalesce/interop/hopper/wgmma_layout.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class, class, class> struct wgmma_operand_must_start_at_a_multiple_of;
template <class> struct wgmma_operand_leaves_its_tile;
struct wgmma_operand_must_start_at_one_place_in_all_lanes;
// clang-format on
}  // namespace why

namespace detail {

/// Proves properties of an operand's start by encoding each as a load from a specially shaped dummy buffer.
template <class Start, class Layout, class Place = typename Start::site::place,
          class = mp::make_integer_sequence<int, Place::traits::rank>>
struct operand_starts;
template <class Start, class Traits, int Rows, int RowAxis, int DepthAxis, class Buffer, class... Coordinates,
          int... Axes>
struct operand_starts<Start, wgmma_layout<Traits, Rows, RowAxis, DepthAxis>,
                      place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<>>, mp::integer_sequence<int, Axes...>> {
  using layout = wgmma_layout<Traits, Rows, RowAxis, DepthAxis>;
  template <class Probe, integer Sectors, class... Indices>
  using asked =
      refusal_of<typename Start::template at<site<op::load, place_of<Probe, Indices...>>>,
                 std::remove_const_t<decltype(max_transactions<Sectors>)>, std::remove_const_t<decltype(lenient)>>;

  /// A dummy buffer with one sector for each start that keeps the operand inside the tile. A load of one sector per
  /// request then proves that the start is warp-uniform.
  template <int Axis>
  static constexpr integer room = layout::tile::axes[Axis].extent + 1 -
                                  (Axis == RowAxis     ? Rows
                                   : Axis == DepthAxis ? layout::depth
                                                       : 1);
  using starts = global<char, skewed<row_major<room<Axes>...>, 1, 31>>;

  /// A remainder is within an extent of 1 exactly if it is 0, so a bounds proof shows divisibility.
  template <int Axis, integer Granule>
  using off_granule =
      asked<global<char[1]>, 32, decltype(mp::mp_at_c<mp::mp_list<Coordinates...>, Axis>{} % number<Granule>{})>;

  template <int Axis, integer Granule>
  static constexpr auto find_granule_mistake() {
    if constexpr (views::factor_of<mp::mp_at_c<mp::mp_list<Coordinates...>, Axis>> % Granule == 0)
      return first_mistake_of<>{};
    else
      return first_mistake_of<unless<is_fine<off_granule<Axis, Granule>>,
                                     why::wgmma_operand_must_start_at_a_multiple_of<
                                         why::needs<Granule>, why::dimension<Axis>, off_granule<Axis, Granule>>>>{};
  }

  static constexpr auto find_mistake() {
    if constexpr (is_fine<asked<starts, 1, Coordinates...>>) {
      return first_mistake_of<typename decltype(find_granule_mistake<RowAxis, layout::row_granule>())::type,
                              typename decltype(find_granule_mistake<DepthAxis, layout::depth_granule>())::type>{};
    } else if constexpr (is_fine<asked<starts, 32, Coordinates...>>) {
      return first_mistake_of<why::wgmma_operand_must_start_at_one_place_in_all_lanes>{};
    } else {
      return first_mistake_of<description_mistake<Start>,
                              why::wgmma_operand_leaves_its_tile<asked<starts, 32, Coordinates...>>>{};
    }
  }
};

/// `Start` is a load of the operand's first element.
template <class Buffer, class Start, int Rows, int RowAxis, int DepthAxis>
struct wgmma_operand {
  template <class... Parts>
  COALESCE_HOST_DEVICE constexpr auto over(Parts... parts) const {
    return wgmma_operand<Buffer, decltype(Start{}.over(parts...)), Rows, RowAxis, DepthAxis>{};
  }
  template <class Condition>
  COALESCE_HOST_DEVICE constexpr auto when(Condition condition) const {
    return wgmma_operand<Buffer, decltype(Start{}.when(condition)), Rows, RowAxis, DepthAxis>{};
  }

  static constexpr auto find_mistake() {
    using bad_layout = typename decltype(find_wgmma_layout_mistake<Buffer, Rows, RowAxis, DepthAxis>())::type;
    if constexpr (!is_fine<bad_layout>)
      return first_mistake_of<bad_layout>{};
    else
      return operand_starts<Start, wgmma_layout_of<Buffer, Rows, RowAxis, DepthAxis>>::find_mistake();
  }
};
template <class Operand>
using wgmma_mistake = typename decltype(Operand::find_mistake())::type;

template <class Buffer, class Start, int Rows, int RowAxis, int DepthAxis>
struct refusal<wgmma_operand<Buffer, Start, Rows, RowAxis, DepthAxis>>
    : first_mistake_of<wgmma_mistake<wgmma_operand<Buffer, Start, Rows, RowAxis, DepthAxis>>> {};

template <class Location, int Rows, int RowAxis, int DepthAxis>
using operand_at = wgmma_operand<typename Location::buffer, typename Location::template described<op::load, 0, 0>, Rows,
                                 RowAxis, DepthAxis>;

}  // namespace detail

/// What a descriptor must hold, beside the operand's address.
struct wgmma_fields {
  long long leading_offset;  // in bytes; 0 where the instruction does not use it
  long long stride_offset;
  long long swizzle_bytes;
  bool transposed;  // the instruction's own flag: the contiguous axis is M or N
};

/// `Rows` of M or N by 32 bytes of K, from this element of a tile on. Those two are the tile's last dimensions, unless
/// `RowDimension` and `DepthDimension` say otherwise. `.over` and `.when` follow, as on an access.
template <class Tile, int Rows, int RowDimension = -2, int DepthDimension = -1, class... Start,
          detail::if_fine<detail::place_mistake<Tile, Start...>> = 0>
COALESCE_HOST_DEVICE constexpr auto wgmma_operand(Start... start) {
  return detail::wgmma_operand<Tile, decltype(load<Tile>(start...)), Rows, RowDimension, DepthDimension>{};
}
template <class Tile, int Rows, int RowDimension = -2, int DepthDimension = -1, class... Start>
COALESCE_HOST_DEVICE detail::if_mistaken<detail::place_mistake<Tile, Start...>> wgmma_operand(Start...);

/// Checks the operand, and gives the fields of its descriptor.
template <class Tile, class Start, int Rows, int RowAxis, int DepthAxis,
          detail::if_fine<detail::wgmma_mistake<detail::wgmma_operand<Tile, Start, Rows, RowAxis, DepthAxis>>> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr wgmma_fields fields_of(
    detail::wgmma_operand<Tile, Start, Rows, RowAxis, DepthAxis> /*operand*/) {
  using layout = detail::wgmma_layout_of<Tile, Rows, RowAxis, DepthAxis>;
  return {layout::leading_offset, layout::stride_offset, layout::tile::span, layout::transposed};
}
template <class Operand, class Why = detail::if_mistaken<detail::wgmma_mistake<Operand>>>
COALESCE_DETAIL_REFUSES(Why, fields_of(Operand))

/// The checked descriptor of the operand that starts at `view.at(...)`.
template <int Rows, int RowDimension = -2, int DepthDimension = -1, class Location,
          detail::if_fine<detail::wgmma_mistake<detail::operand_at<Location, Rows, RowDimension, DepthDimension>>> = 0>
[[nodiscard]] COALESCE_DETAIL_INLINE unsigned long long wgmma_descriptor(const detail::views::unread<Location>& start) {
  using layout = detail::wgmma_layout_of<typename Location::buffer, Rows, RowDimension, DepthDimension>;
  // An operand starts in the first row of the swizzle's pattern, where the swizzle moves nothing.
#ifdef __CUDA_ARCH__
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(start.at.any_address()));
#else
  const auto address = static_cast<unsigned>(reinterpret_cast<std::size_t>(start.at.any_address()));
#endif
  return layout::fields | (address >> 4 & 0x3fff);
}
template <int Rows, int RowDimension = -2, int DepthDimension = -1, class Location>
COALESCE_HOST_DEVICE
    detail::rejection<detail::wgmma_mistake<detail::operand_at<Location, Rows, RowDimension, DepthDimension>>>
    wgmma_descriptor(const detail::views::unread<Location>&);

}  // namespace coalescing
