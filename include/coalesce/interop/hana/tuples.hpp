// Hana's tuples as the indices of an access, and as the shape of a buffer, a block or a grid.
#pragma once

#include <coalesce/analysis/access.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/hana/integral_constant.hpp>
#include <boost/hana/tuple.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

namespace coalescing {
namespace detail {

/// A tuple of constants is the layout of a C array with those extents.
template <class... Extents>
struct foreign_layout<boost::hana::tuple<Extents...>> {
  using type = row_major<Extents::value...>;
};

}  // namespace detail

/// `block_of(hana::tuple_c<int, 32, 8>)` is `block<32, 8>`.
template <class... Sizes>
COALESCE_HOST_DEVICE constexpr auto block_of(const boost::hana::tuple<Sizes...>& /*sizes*/) {
  return block<Sizes::value...>;
}

template <class... Sizes>
COALESCE_HOST_DEVICE constexpr auto grid_of(const boost::hana::tuple<Sizes...>& /*sizes*/) {
  return grid<Sizes::value...>;
}

// An access reads only the types of its indices, so the tuple's own are not taken out.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define COALESCE_DETAIL_FROM_TUPLE(name)                                                                          \
  template <class Buffer, class... Indices, class... Path>                                                        \
  COALESCE_HOST_DEVICE constexpr typename detail::access_to<op::name, 0, Buffer, Indices..., Path...>::type name( \
      boost::hana::tuple<Indices...>, Path...) {                                                                  \
    return {};                                                                                                    \
  }                                                                                                               \
  template <class Buffer, class... Indices, class... Path>                                                        \
  COALESCE_HOST_DEVICE typename detail::access_to<op::name, 0, Buffer, Indices..., Path...>::mistake name(        \
      boost::hana::tuple<Indices...>, Path...);
#define COALESCE_DETAIL_MATRIX_FROM_TUPLE(name)                                                                 \
  template <class Buffer, int Matrices, class... Indices>                                                       \
  COALESCE_HOST_DEVICE constexpr typename detail::access_to<op::name, Matrices, Buffer, Indices...>::type name( \
      boost::hana::tuple<Indices...>) {                                                                         \
    return {};                                                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

COALESCE_DETAIL_FROM_TUPLE(load)
COALESCE_DETAIL_FROM_TUPLE(store)
COALESCE_DETAIL_FROM_TUPLE(atomic)
COALESCE_DETAIL_FROM_TUPLE(reduction)
COALESCE_DETAIL_FROM_TUPLE(increment)
COALESCE_DETAIL_MATRIX_FROM_TUPLE(load_matrix)
COALESCE_DETAIL_MATRIX_FROM_TUPLE(store_matrix)

#undef COALESCE_DETAIL_FROM_TUPLE
#undef COALESCE_DETAIL_MATRIX_FROM_TUPLE

}  // namespace coalescing
