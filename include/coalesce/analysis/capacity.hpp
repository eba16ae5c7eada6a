// Detects impossible buffers: larger than the GPU's memory of that kind, or with rows that the copy engine cannot
// swizzle.
#pragma once

#include <coalesce/hardware/architecture.hpp>
#include <coalesce/layout/place.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class, class> struct buffer_is_larger_than_this_memory;
template <class, class> struct tma_row_is_longer_than_its_swizzle_so_tile_it_into_boxes;
// clang-format on
}  // namespace why

namespace detail {

constexpr integer capacity_of(const architecture& gpu, space memory) {
  const int bytes = memory == space::shared ? gpu.shared_bytes : memory == space::constant ? gpu.constant_bytes : 0;
  return bytes == 0 ? infinity : bytes;
}

template <class Target, space Space, integer Bytes, integer Capacity = capacity_of(Target::rules, Space)>
using capacity_mistake =
    unless<(Bytes <= Capacity), why::buffer_is_larger_than_this_memory<why::bytes<Bytes>, why::limit<Capacity>>>;

/// A tensor map's swizzle allows a box no wider than its span. A flat buffer has no rows, and may hold any boxes.
template <class Layout, integer ElementBytes>
struct tma_row_mistake : first_mistake_of<> {};
template <class Layout, int Span, integer ElementBytes>
struct tma_row_mistake<tma_swizzled<Layout, Span>, ElementBytes> {
  using extents = typename Layout::extents;
  using fastest = mp::mp_at_c<extents, (Layout::fastest < 0 ? length_of<extents> - 1 : Layout::fastest)>;
  static constexpr integer row = ElementBytes * (Layout::row != 0 ? Layout::row : most(value_of<fastest>, 0));
  using type = unless<length_of<extents> == 1 || row <= Span,
                      why::tma_row_is_longer_than_its_swizzle_so_tile_it_into_boxes<why::bytes<row>, why::limit<Span>>>;
};

/// A size that is not a constant counts as 0. Global memory has no limit, and its size is not even computed.
template <class Traits, bool = Traits::space != space::global>
inline constexpr integer limited_bytes = 0;
template <class Traits>
inline constexpr integer limited_bytes<Traits, true> = value_of<folded<decltype(find_bytes<Traits>())>>;

template <class Traits, class Target>
using buffer_fit_mistake = first_mistake<
    capacity_mistake<Target, Traits::space, limited_bytes<Traits>>,
    typename tma_row_mistake<typename Traits::arrangement::layout, sizeof(typename Traits::element)>::type>;

}  // namespace detail
}  // namespace coalescing
