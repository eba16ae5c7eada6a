// The arguments of a tensor map, from a box and the run-time sizes of its tensor.
#pragma once

#include <coalesce/interop/hopper/tma_box.hpp>
#include <coalesce/verify.hpp>

#include <cstdint>
#include <string>

namespace coalescing {

/// The arguments of `cuTensorMapEncodeTiled` that a description decides, each with the fastest dimension first.
struct tensor_map_shape {
  unsigned rank;
  std::uint64_t extents[5];
  std::uint64_t strides[4];  // in bytes, from the second dimension on
  unsigned box[5];
  int swizzle;  // as `CUtensorMapSwizzle` counts them
};

namespace detail {

template <class Box, class Values>
struct shape_mistake_of : first_mistake_of<why::not_a_tma_box> {};
template <class Tile, class Tensor, integer Swizzle, integer... Extents, class... Values>
struct shape_mistake_of<tma_box<Tile, Tensor, Swizzle, Extents...>, mp::mp_list<Values...>> {
  static constexpr auto find() {
    using bad_box = box_mistake<tma_box<Tile, Tensor, Swizzle, Extents...>>;
    if constexpr (!is_fine<bad_box>) {
      return first_mistake_of<bad_box>{};
    } else {
      using extents = typename Tensor::traits::extents;
      using needed = mp::mp_append<mp::mp_list<views::pack<Values...>>, extents, strides_in<typename Tensor::traits>>;
      return first_mistake_of<
          views::buffer_mistake<Tensor, Values...>,
          unless<!mp::mp_contains<extents, number<unbounded>>::value, why::buffer_has_no_size_give_it_an_extent>,
          mp::mp_apply<views::missing_values, needed>>{};
    }
  }
  using type = typename decltype(find())::type;
};

/// The rules of `find_map_mistake`, for the values. `row` is the fastest dimension's bytes.
inline void require_map_dimension(int dimension, integer extent, integer stride, bool is_fastest, integer row) {
  const std::string where = "dimension " + std::to_string(dimension) + " of a tensor map has ";
  if (extent < 1 || extent > max_map_extent)
    refuse_values(where + "an extent of " + std::to_string(extent) + ", which must be from 1 to 2^32");
  if (is_fastest) return;
  const std::string with_stride = where + "a stride of " + std::to_string(stride) + " bytes, which ";
  if (stride >= map_stride_limit) refuse_values(with_stride + "must be below 2^40");
  if (extent > 1 && stride < row) refuse_values(with_stride + "is less than a row of " + std::to_string(row));
}

template <class... Extents, class... Strides, class Tile, class Tensor, integer Swizzle, integer... Box,
          class... Values>
tensor_map_shape shape_from(mp::mp_list<Extents...> /*extents*/, mp::mp_list<Strides...> /*strides*/,
                            tma_box<Tile, Tensor, Swizzle, Box...> /*box*/, Values... values) {
  refusing_bad_values([&] { (verify_one(values), ...); });
  const integer extents[] = {views::verified_value(Extents{}, values...)...};
  const integer strides[] = {views::verified_value(Strides{}, values...)...};
  const integer row = times(saturate(extents[Tensor::traits::fastest]), sizeof(typename Tensor::traits::element));
  const integer box[] = {Box...};
  tensor_map_shape shape{sizeof...(Box), {}, {}, {}, Swizzle == 128 ? 3 : Swizzle / 32};
  for (int place = 0; place < int{sizeof...(Box)}; ++place) {
    const int dimension = dimension_in_map(place, Tensor::traits::fastest, sizeof...(Box));
    require_map_dimension(dimension, extents[dimension], strides[dimension], place == 0, row);
    shape.extents[place] = static_cast<std::uint64_t>(extents[dimension]);
    shape.box[place] = static_cast<unsigned>(box[dimension]);
    if (place > 0) shape.strides[place - 1] = static_cast<std::uint64_t>(strides[dimension]);
  }
  return shape;
}

}  // namespace detail

/// Checks the box, and gives its tensor map's shape for these bound values of the tensor's extents and pitch. Throws
/// `std::invalid_argument` for values that break their facts or the driver's rules.
template <class Tile, class Tensor, long long Swizzle, long long... Sizes, class... Values,
          detail::if_fine<typename detail::shape_mistake_of<detail::tma_box<Tile, Tensor, Swizzle, Sizes...>,
                                                            detail::unbundled<Values...>>::type> = 0>
[[nodiscard]] tensor_map_shape shape_of(detail::tma_box<Tile, Tensor, Swizzle, Sizes...> box, Values... values) {
  using traits = typename Tensor::traits;
  return detail::unbundle(
      [&](auto... each) {
        return detail::shape_from(typename traits::extents{}, detail::strides_in<traits>{}, box, each...);
      },
      values...);
}
template <class Box, class... Values>
detail::if_mistaken<typename detail::shape_mistake_of<Box, detail::unbundled<Values...>>::type> shape_of(Box,
                                                                                                         Values...);

}  // namespace coalescing
