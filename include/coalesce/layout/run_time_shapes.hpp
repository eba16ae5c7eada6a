// Dense layouts whose extents are expressions, so that each coordinate of a tensor has a bound of its own.
#pragma once

#include <coalesce/layout/shapes.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing {
namespace detail {

template <class Extent>
using extent_from = operand_or<std::remove_cv_t<Extent>, number<1>>;

template <class Left, class Right>
using times_extent = mp::mp_if_c<std::is_same_v<Left, number<1>>, Right, decltype(Left{} * Right{})>;

/// Horner's form, from the slowest dimension: `(i * m + j) * 32 + k`.
template <class Offset>
COALESCE_HOST_DEVICE constexpr Offset by_rows(mp::mp_list<> /*extents*/, Offset offset) {
  return offset;
}
template <class Extent, class... Extents, class Offset, class Next, class... Rest>
COALESCE_HOST_DEVICE constexpr auto by_rows(mp::mp_list<Extent, Extents...> /*extents*/, Offset offset, Next next,
                                            Rest... rest) {
  return detail::by_rows(mp::mp_list<Extents...>{}, offset * Extent{} + next, rest...);
}

/// The same where the first is the fastest: `i + (j + k * m) * n`.
template <class Extent, class... Extents, class First, class... Rest>
COALESCE_HOST_DEVICE constexpr auto by_columns(mp::mp_list<Extent, Extents...> /*extents*/, First first,
                                               [[maybe_unused]] Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first;
  } else {
    return first + detail::by_columns(mp::mp_list<Extents...>{}, rest...) * Extent{};
  }
}

/// The extents as the user wrote them. Without any, the layout is refused and has one stand-in.
template <bool RowMajor, integer Padding, class... Written>
struct open_dense : layout_defaults {
  using extents = mp::mp_if_c<sizeof...(Written) == 0, numbers<1>, mp::mp_list<extent_from<Written>...>>;
  static constexpr int fastest = RowMajor ? length_of<extents> - 1 : 0;
  static constexpr bool grows_by_rows = true;

 private:
  using columns = mp::mp_at_c<extents, fastest>;
  using spans = mp::mp_replace_at_c<extents, fastest,
                                    mp::mp_if_c<Padding == 0, columns, decltype(columns{} + number<Padding>{})>>;
  template <class Dimension>
  using faster_than = mp::mp_if_c<RowMajor, mp::mp_drop_c<spans, Dimension::value + 1>, mp::mp_take<spans, Dimension>>;
  template <class Dimension>
  using stride_of = mp::mp_fold<faster_than<Dimension>, number<1>, times_extent>;

  template <class Extent>
  static constexpr integer constant_part = is_number<extent_from<Extent>> ? value_of<extent_from<Extent>> : 1;

 public:
  using strides = mp::mp_transform<stride_of, mp::mp_iota<mp::mp_size<extents>>>;
  using count = mp::mp_fold<spans, number<1>, times_extent>;
  static constexpr integer size = is_number<count> ? value_of<count> : unbounded;
  static constexpr integer row = value_of<mp::mp_at_c<spans, fastest>>;
  using mistake = first_mistake<
      operand_mistake<std::remove_cv_t<Written>...>,
      shape_mistake<volume<constant_part<Written>...>(0, sizeof...(Written), -1, 0), constant_part<Written>...>>;

  template <integer More>
  using with_padding = open_dense<RowMajor, Padding + saturate(More), Written...>;

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    if constexpr (RowMajor) {
      return detail::by_rows(mp::mp_rest<spans>{}, at...);
    } else {
      return detail::by_columns(spans{}, at...);
    }
  }
};

template <class Layout>
struct storage_end<Layout, std::enable_if_t<is_expression<typename Layout::count>>> {
  template <class... Coordinates>
  using at = typename Layout::count;
};

}  // namespace detail

/// `row_major` with the types of expressions as extents: `row_major_of<decltype(n), decltype(m), decltype(32_c)>`.
template <class... Extents>
struct row_major_of : detail::open_dense<true, 0, Extents...> {};

/// The same for `col_major`.
template <class... Extents>
struct col_major_of : detail::open_dense<false, 0, Extents...> {};

#if COALESCE_DETAIL_STANDARD >= 202002L
namespace detail {

/// The type is rebuilt from its parts: nvcc would hand `decltype(Extent)` to the host compiler under an undeclared
/// name.
template <auto Extent>
struct extent_argument : mp::mp_identity<number<Extent>> {};
template <class... Parts, expr<Parts...> Extent>
struct extent_argument<Extent> : mp::mp_identity<expr<Parts...>> {};

template <bool RowMajor, class... Extents>
struct shape_for : std::conditional<RowMajor, row_major_of<Extents...>, col_major_of<Extents...>> {};
template <bool RowMajor, integer... Extents>
struct shape_for<RowMajor, number<Extents>...>
    : std::conditional<RowMajor, row_major<Extents...>, col_major<Extents...>> {};

}  // namespace detail

/// As a C array: the last coordinate is the fastest. An extent is a constant or an expression: `row_major<n, m, 32>`.
template <auto... Extents>
using row_major = typename detail::shape_for<true, typename detail::extent_argument<Extents>::type...>::type;

/// The first coordinate is the fastest.
template <auto... Extents>
using col_major = typename detail::shape_for<false, typename detail::extent_argument<Extents>::type...>::type;
#else
// C++17 has no template arguments of class type.
using fixed::col_major;
using fixed::row_major;
#endif

}  // namespace coalescing
