// A box of the tensor copy engine, against the driver's rules for a tensor map and against the tile that it fills.
#pragma once

#include <coalesce/device/view/make_view.hpp>
#include <coalesce/interop/hopper/shared_tile.hpp>

namespace coalescing {
namespace why {
// clang-format off
struct tma_needs_a_global_layout_of_up_to_5_strides_one_of_them_1;
struct not_a_tma_box;
struct tma_moves_one_type_of_1_2_4_or_8_bytes;
template <class> struct tma_strides_must_be_multiples_of_16_bytes_below_2_to_the_40;
template <class, class> struct tma_tensor_extents_are_from_1_to_2_to_the_32;
template <class, class> struct tma_tensor_row_is_longer_than_its_pitch;
template <class, class> struct tma_box_extents_are_from_1_to_256;
template <class> struct tma_box_rows_must_be_multiples_of_16_bytes;
template <class, class> struct tma_swizzle_differs_from_the_tiles;
template <class> struct tma_boxes_do_not_cover_the_tile_exactly;
template <class, class> struct tma_writes_a_box_with_another_stride;
template <class> struct tma_box_must_start_on_128_bytes;
// clang-format on
}  // namespace why

namespace detail {

template <class Tile, class Tensor, integer Swizzle, integer... Extents>
struct tma_box {};

// The strides of a global layout in bytes, as expressions; `void` if it has none.
template <integer Bytes, class... Extents, class... Strides>
mp::mp_list<decltype(Strides{} * number<Bytes>{})...> byte_strides(modal<plain_mode<Extents, Strides>...>*);
template <integer Bytes>
void byte_strides(const void*);

template <integer Bytes, class... Strides>
mp::mp_list<decltype(Strides{} * number<Bytes>{})...> in_bytes(mp::mp_list<Strides...>);

template <class Layout, integer Bytes, class = void>
struct global_strides
    : mp::mp_identity<decltype(byte_strides<Bytes>(static_cast<typename modes_of<Layout>::type*>(nullptr)))> {};
template <class Layout, integer Bytes>
struct global_strides<Layout, Bytes, std::void_t<typename Layout::strides>>
    : mp::mp_identity<decltype(in_bytes<Bytes>(typename Layout::strides{}))> {};
template <class Pitch, integer Bytes>
struct global_strides<pitched_by<Pitch>, Bytes>
    : mp::mp_identity<mp::mp_list<decltype(operand_type<std::remove_cv_t<Pitch>>{} * number<Bytes>{}), number<Bytes>>> {
};
template <auto Name, class... Facts, integer Bytes>
struct global_strides<pitched_bytes<Name, Facts...>, Bytes>
    : mp::mp_identity<mp::mp_list<param_expr<Name, Facts...>, number<Bytes>>> {};

template <class Traits>
using strides_in = typename global_strides<typename Traits::layout, sizeof(typename Traits::element)>::type;

/// A tensor map lists the contiguous dimension first. The others follow in reverse order if that is the last, else in
/// order.
constexpr int dimension_in_map(int place, int fastest, int rank) {
  if (fastest == rank - 1) return rank - 1 - place;
  return place == 0 ? fastest : place <= fastest ? place - 1 : place;
}

/// What is wrong with a box in a tile, if anything.
struct box_fault {
  enum { none, cover, stride, start } kind = none;
  int dimension = 0;
  integer bytes = 0;
};

/// `box` and `strides` are the engine's, for those dimensions of the tensor that the tile has too. The tile's further
/// dimensions are stages, and are those with the longest strides.
template <int Rank>
constexpr box_fault find_box_fault(const tile_axis (&axes)[Rank], int shared, const integer* box,
                                   const integer* strides) {
  for (int axis = 0, next = 0; axis < Rank; ++axis) {
    const tile_axis& it = axes[axis];
    int inner = 0;
    for (int other = 0; other < Rank; ++other)
      if (axes[other].extent > 1 && (it.extent == 1 || axes[other].offset(1) < it.offset(1))) ++inner;
    const bool is_stage = inner >= shared || next == shared;
    const integer length = is_stage ? 1 : box[next];
    const integer stride = is_stage ? 0 : strides[next++];
    if (it.extent % length != 0 || (axis == Rank - 1 && next < shared)) return {box_fault::cover, axis};
    for (integer first = 0; first < it.extent; first += length) {
      if (!it.lies_in_runs(first, length, length, stride, 0)) return {box_fault::stride, axis, stride};
      if (it.offset(first) % 128 != 0) return {box_fault::start, axis, it.offset(first)};
    }
  }
  return {};
}

template <class Box>
struct box_in_tile;
template <class Tile, class Tensor, integer Swizzle, integer... Extents>
struct box_in_tile<tma_box<Tile, Tensor, Swizzle, Extents...>> {
  using tile = shared_tile<typename Tile::traits>;
  static constexpr int rank = sizeof...(Extents);
  static constexpr int fastest = Tensor::traits::fastest;
  static constexpr integer extents[sizeof...(Extents)] = {Extents...};
  static constexpr integer row = extents[fastest] * tile::element_bytes;

  /// The engine writes a box densely, but under a swizzle a shorter row still takes the whole span.
  static constexpr box_fault find_fault() {
    integer strides[rank] = {};
    integer next = tile::element_bytes;
    for (int place = 0; place < rank; ++place) {
      const int dimension = dimension_in_map(place, fastest, rank);
      strides[dimension] = next;
      next = place == 0 ? most(row, Swizzle) : next * extents[dimension];
    }
    // A tile has no dimension for one in which the box takes a single element, such as a batch.
    integer box[rank] = {};
    int shared = 0;
    for (int dimension = 0; dimension < rank; ++dimension) {
      if (extents[dimension] == 1) continue;
      box[shared] = extents[dimension];
      strides[shared++] = strides[dimension];
    }
    return find_box_fault(tile::axes, shared, box, strides);
  }
  static constexpr box_fault fault = find_fault();

  using mistake = first_mistake<
      unless<row % 16 == 0, why::tma_box_rows_must_be_multiples_of_16_bytes<why::bytes<row>>>,
      unless<Swizzle == tile::span,
             why::tma_swizzle_differs_from_the_tiles<why::given<Swizzle>, why::needs<tile::span>>>,
      unless<Swizzle == 0 || row <= Swizzle,
             why::tma_row_is_longer_than_its_swizzle_so_tile_it_into_boxes<why::bytes<row>, why::limit<Swizzle>>>,
      typename tile::template base_mistake<128>,
      unless<fault.kind != box_fault::cover,
             why::tma_boxes_do_not_cover_the_tile_exactly<why::dimension<fault.dimension>>>,
      unless<fault.kind != box_fault::stride,
             why::tma_writes_a_box_with_another_stride<why::dimension<fault.dimension>, why::bytes<fault.bytes>>>,
      unless<fault.kind != box_fault::start, why::tma_box_must_start_on_128_bytes<why::byte_offset<fault.bytes>>>>;
};

inline constexpr integer max_map_extent = integer{1} << 32;
inline constexpr integer map_stride_limit = integer{1} << 40;

/// What the facts say of an extent or a stride. A box is refused if no value would do; `shape_of` checks the real one.
template <class Size>
inline constexpr interval size_range = views::range_of<Size, views::known<views::launch<>>>;
template <>
inline constexpr interval size_range<number<unbounded>>{0, infinity};

template <class Stride>
inline constexpr bool is_map_stride =
    views::factor_of<Stride> % 16 == 0 && size_range<Stride>.low >= 0 && size_range<Stride>.low < map_stride_limit;

template <int Dimension, class Extent, integer Least = size_range<Extent>.low, integer Most = size_range<Extent>.high>
using map_extent_mistake =
    unless<(Most >= 1 && Least <= max_map_extent),
           why::tma_tensor_extents_are_from_1_to_2_to_the_32<why::dimension<Dimension>,
                                                             why::extent<(Most < 1 ? Most : Least)>>>;

template <integer Row, class Extent, class Stride, integer Pitch = size_range<Stride>.high>
using map_pitch_mistake = unless<(Row <= Pitch || size_range<Extent>.high == 1),
                                 why::tma_tensor_row_is_longer_than_its_pitch<why::bytes<Row>, why::limit<Pitch>>>;

template <class Traits, integer... Extents, class... Strides, int... Dimensions>
constexpr auto find_map_mistake(mp::mp_list<Strides...> /*strides*/, mp::integer_sequence<int, Dimensions...> /*all*/) {
  using tensor = typename Traits::extents;
  constexpr integer bytes = sizeof(typename Traits::element);
  constexpr integer row = times(size_range<mp::mp_at_c<tensor, Traits::fastest>>.low, bytes);
  return first_mistake_of<
      unless<Traits::rank <= 5 && ((Dimensions != Traits::fastest || value_of<Strides> == bytes) && ...),
             why::tma_needs_a_global_layout_of_up_to_5_strides_one_of_them_1>,
      unless<Traits::base_alignment >= 16 && Traits::base_offset % 16 == 0, why::base_must_promise<aligned_to<16>>>,
      map_extent_mistake<Dimensions, mp::mp_at_c<tensor, Dimensions>>...,
      unless<Dimensions == Traits::fastest || is_map_stride<Strides>,
             why::tma_strides_must_be_multiples_of_16_bytes_below_2_to_the_40<why::dimension<Dimensions>>>...,
      unless<Dimensions == Traits::fastest, map_pitch_mistake<row, mp::mp_at_c<tensor, Dimensions>, Strides>>...,
      unless<(Extents >= 1 && Extents <= 256),
             why::tma_box_extents_are_from_1_to_256<why::dimension<Dimensions>, why::extent<Extents>>>...>{};
}

template <class Tile, class Tensor, integer Swizzle, integer... Extents>
constexpr auto find_box_mistake(tma_box<Tile, Tensor, Swizzle, Extents...> box) {
  using bad_buffer = first_mistake<tile_mistake<Tile>, views::buffer_mistake<Tensor>>;
  if constexpr (!is_fine<bad_buffer>) {
    return first_mistake_of<bad_buffer>{};
  } else {
    using traits = typename Tensor::traits;
    constexpr integer bytes = sizeof(typename traits::element);
    using bad_kind = first_mistake<
        unless<traits::space == space::global && !traits::arrangement::splits && !std::is_void_v<strides_in<traits>>,
               why::tma_needs_a_global_layout_of_up_to_5_strides_one_of_them_1>,
        unless<std::is_same_v<typename Tile::traits::element, typename traits::element> && is_power_of_two(bytes) &&
                   bytes <= 8,
               why::tma_moves_one_type_of_1_2_4_or_8_bytes>,
        unless<sizeof...(Extents) == traits::rank,
               why::wrong_number_of_indices<why::given<sizeof...(Extents)>, why::needs<traits::rank>>>>;
    if constexpr (!is_fine<bad_kind>) {
      return first_mistake_of<bad_kind>{};
    } else {
      using bad_map = typename decltype(find_map_mistake<traits, Extents...>(
          strides_in<traits>{}, mp::make_integer_sequence<int, traits::rank>{}))::type;
      if constexpr (!is_fine<bad_map>)
        return first_mistake_of<bad_map>{};
      else
        return first_mistake_of<typename box_in_tile<decltype(box)>::mistake>{};
    }
  }
}
template <class Box>
using box_mistake = typename decltype(find_box_mistake(Box{}))::type;

template <class Tile, class Tensor, integer Swizzle, integer... Extents>
struct refusal<tma_box<Tile, Tensor, Swizzle, Extents...>>
    : first_mistake_of<box_mistake<tma_box<Tile, Tensor, Swizzle, Extents...>>> {};

}  // namespace detail

/// Copies between `Tile` in shared memory and `Tensor` in global memory, under a swizzle of 0, 32, 64 or 128 bytes. The
/// box has an extent for each of the tensor's dimensions, in their order.
template <class Tile, class Tensor, long long SwizzleBytes, long long... Extents>
inline constexpr detail::tma_box<Tile, Tensor, SwizzleBytes, Extents...> tma_box{};

}  // namespace coalescing
