// Layouts that place coordinates directly. A layout maps coordinates to an offset in elements.
//
// `offset` builds an expression, so one definition serves the analysis, a kernel and, through `offset_of`, plain
// integers. The offsets are a stored format: they never change.
#pragma once

#include <coalesce/index/functions.hpp>
#include <coalesce/index/operators.hpp>
#include <coalesce/index/variables.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {
namespace detail {

/// Marks an unknown extent or size. No constant can equal it, since constants saturate at `-infinity`.
inline constexpr integer unbounded = -infinity - 1;
inline constexpr integer max_elements = integer{1} << 48;

/// The defaults for a layout's properties. Each layout also has `extents`, an `mp_list` of numbers, and `offset`.
struct layout_defaults {
  using mistake = void;
  static constexpr integer size = unbounded;  // elements of storage, padding included
  static constexpr int fastest = -1;          // the dimension along which a vector lies; -1 is the last
  static constexpr integer row = 0;           // elements after which padding goes; 0 if there is no such place
  static constexpr integer intact = 0;        // aligned vectors are contiguous if their length divides this (0: always)
  static constexpr bool in_bytes = false;     // the offset counts rows in bytes, so the element's size is an argument
  static constexpr bool is_affine = false;    // the offset is the sum of the coordinates times `strides`
  static constexpr bool may_leave = false;    // offsets are not known to stay within `size`
  static constexpr bool grows_by_rows = false;  // with n as the first extent, storage ends where row n would start
  static constexpr integer base_alignment = 1;  // bytes that the layout needs of the base
};

/// The elements of storage of a layout that `grows_by_rows`, given its number of rows and then zeros.
template <class Layout, class = void>
struct storage_end {
  template <class... Coordinates>
  using at = decltype(Layout::offset(Coordinates{}...));
};
template <class Layout>
struct storage_end<Layout, std::void_t<typename Layout::inner_layout>> {
  template <class... Coordinates>
  using at =
      typename Layout::template grown<typename storage_end<typename Layout::inner_layout>::template at<Coordinates...>>;
};

template <class Type>
inline constexpr bool is_layout = std::is_base_of_v<layout_defaults, Type>;

/// The `param` that an extent or a pitch names. `extent<1024>` would be a run-time value whose name is 1024.
template <auto Name, class... Facts>
using size_named =
    mp::mp_if_c<(std::is_integral_v<decltype(Name)> && sizeof(Name) > 1 && !std::is_same_v<decltype(Name), wchar_t>),
                expr<mistaken_tag<why::extent_and_pitched_take_a_name_so_for_a_constant_use_row_major<
                    why::given<static_cast<integer>(Name)>>>>,
                param_expr<Name, Facts...>>;

template <integer... Extents>
using numbers = mp::mp_list<number<Extents>...>;

template <integer... Extents>
inline constexpr bool are_positive = sizeof...(Extents) != 0 && ((Extents > 0) && ...);

template <integer Size, integer... Extents>
using shape_mistake = first_mistake<unless<are_positive<Extents...>, why::extents_must_be_positive>,
                                    unless<(Size <= max_elements), why::buffer_too_large<why::limit<max_elements>>>>;

/// The product of the extents from `begin` to `end`, with `padding` added to the one at `padded`.
template <integer... Extents>
constexpr integer volume(int begin, int end, int padded, integer padding) {
  const integer extents[] = {saturate(Extents)..., 0};
  integer all = 1;
  for (int i = begin; i < end; ++i) all = times(all, saturate(extents[i] + (i == padded ? saturate(padding) : 0)));
  return all;
}

template <bool RowMajor, integer Padding, class Dimensions, integer... Extents>
struct dense;
template <bool RowMajor, integer Padding, int... Dimensions, integer... Extents>
struct dense<RowMajor, Padding, std::integer_sequence<int, Dimensions...>, Extents...> : layout_defaults {
 private:
  static constexpr int rank = sizeof...(Extents);

 public:
  using extents = numbers<Extents...>;
  static constexpr bool is_affine = true;
  static constexpr int fastest = RowMajor ? rank - 1 : 0;
  static constexpr integer size = volume<Extents...>(0, rank, fastest, Padding);
  static constexpr integer row = rank == 0 ? 0 : volume<Extents...>(fastest, fastest + 1, fastest, Padding);
  using mistake = shape_mistake<size, Extents...>;
  using strides =
      numbers<volume<Extents...>(RowMajor ? Dimensions + 1 : 0, RowMajor ? rank : Dimensions, fastest, Padding)...>;

  template <integer More>
  using with_padding = dense<RowMajor, Padding + saturate(More), std::integer_sequence<int, Dimensions...>, Extents...>;

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    return (... + (at * mp::mp_at_c<strides, Dimensions>{}));
  }
};

template <bool RowMajor, integer... Extents>
using dense_of = dense<RowMajor, 0, std::make_integer_sequence<int, sizeof...(Extents)>, Extents...>;

/// The last dimension of stride 1, or -1.
template <integer... Strides>
constexpr int unit_dimension() {
  int found = -1;
  int dimension = 0;
  ((found = Strides == 1 ? dimension : found, ++dimension), ...);
  return found;
}

}  // namespace detail

/// One index, with no upper bound.
struct linear : detail::layout_defaults {
  using extents = detail::numbers<detail::unbounded>;
  using strides = detail::numbers<1>;
  static constexpr bool is_affine = true;
  static constexpr bool grows_by_rows = true;

  template <class Index>
  COALESCE_HOST_DEVICE static constexpr Index offset(Index index) {
    return index;
  }
};

// `coalescing::row_major` and `col_major` are in run_time_shapes.hpp. They are these, where all extents are constants.
namespace fixed {

/// As a C array: the last coordinate is the fastest.
template <long long... Extents>
struct row_major : detail::dense_of<true, Extents...> {};

/// The first coordinate is the fastest.
template <long long... Extents>
struct col_major : detail::dense_of<false, Extents...> {};

}  // namespace fixed

namespace detail {
using fixed::col_major;
using fixed::row_major;
}  // namespace detail

/// One dimension of `strided`.
template <long long Extent, long long Stride>
struct dim {
  static constexpr long long extent = Extent;
  static constexpr long long stride = Stride;
};

/// `strided<dim<4, 100>, dim<32, 2>>`: each coordinate has a stride of its own, in elements.
template <class... Dimensions>
struct strided : detail::layout_defaults {
  using extents = detail::numbers<Dimensions::extent...>;
  static constexpr long long size =
      (1 + ... +
       detail::least(detail::times(detail::most(Dimensions::extent, 1) - 1, detail::most(Dimensions::stride, 0)),
                     detail::max_elements));
  static constexpr int fastest = detail::unit_dimension<Dimensions::stride...>();
  static constexpr long long intact = fastest < 0 ? 1 : 0;
  using mistake =
      detail::first_mistake<detail::unless<((Dimensions::stride >= 0) && ...), why::strides_must_not_be_negative>,
                            detail::shape_mistake<size, Dimensions::extent...>>;

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    return (... + (at * detail::number<Dimensions::stride>{}));
  }
};

/// A matrix stored tile after tile, both row-major. Tiles at a ragged edge are stored whole.
template <long long Rows, long long Columns, long long TileRows, long long TileColumns>
struct tiled : detail::layout_defaults {
 private:
  static constexpr long long tile = detail::times(TileRows, TileColumns);
  static constexpr long long band = detail::times(tile, detail::ceil_divide(Columns, detail::most(TileColumns, 1)));

 public:
  using extents = detail::numbers<Rows, Columns>;
  static constexpr long long size = detail::times(band, detail::ceil_divide(Rows, detail::most(TileRows, 1)));
  static constexpr long long row = TileColumns;
  static constexpr long long intact = TileColumns;
  using mistake = detail::shape_mistake<size, Rows, Columns, TileRows, TileColumns>;

  template <class Row, class Column>
  COALESCE_HOST_DEVICE static constexpr auto offset(Row y, Column x) {
    using detail::number;
    return y / number<TileRows>{} * number<band>{} + x / number<TileColumns>{} * number<tile>{} +
           y % number<TileRows>{} * number<TileColumns>{} + x % number<TileColumns>{};
  }
};

/// Rows and columns, with rows an expression's value apart, in elements: `pitched_by<decltype(pitch)>`.
template <class Pitch>
struct pitched_by : detail::layout_defaults {
  using extents = detail::numbers<detail::unbounded, detail::unbounded>;
  using mistake = detail::operand_mistake<std::remove_cv_t<Pitch>>;
  static constexpr bool grows_by_rows = true;

  template <class Row, class Column>
  COALESCE_HOST_DEVICE static constexpr auto offset(Row y, Column x) {
    return y * detail::operand_type<std::remove_cv_t<Pitch>>{} + x;
  }
};

/// The pitch is `param<Name, Facts...>`.
template <auto Name, class... Facts>
using pitched = pitched_by<detail::size_named<Name, Facts...>>;

/// The pitch is `param<Name, Facts...>` bytes, as `cudaMallocPitch` gives it.
template <auto Name, class... Facts>
struct pitched_bytes : detail::layout_defaults {
  using extents = detail::numbers<detail::unbounded, detail::unbounded>;
  static constexpr bool in_bytes = true;

  template <class Size, class Row, class Column>
  COALESCE_HOST_DEVICE static constexpr auto offset(Size element_bytes, Row y, Column x) {
    return y * detail::size_named<Name, Facts...>{} + x * element_bytes;
  }
};

/// A user's own map: a constexpr function from plain coordinates within `Extents` to an offset below `Size`.
template <auto Function, long long Size, long long... Extents>
struct mapped : detail::layout_defaults {
  using extents = detail::numbers<Extents...>;
  static constexpr long long size = Size;
  static constexpr long long intact = 1;
  static constexpr bool may_leave = true;
  using mistake =
      detail::first_mistake<detail::shape_mistake<Size, Size, Extents...>,
                            detail::call_mistake<detail::function_callee<Function>, detail::number<Extents>...>>;

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    return detail::make_call<detail::function_callee<Function>>(at...);
  }
};

}  // namespace coalescing
