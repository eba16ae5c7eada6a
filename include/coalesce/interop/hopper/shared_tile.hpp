// A shared buffer as Hopper's engines see one: strides in bytes, and one of their swizzles on top.
#pragma once

#include <coalesce/analysis/capacity.hpp>
#include <coalesce/hardware/targets.hpp>
#include <coalesce/interop/as_modes.hpp>

namespace coalescing {
namespace why {
// clang-format off
struct needs_a_shared_tile_of_constant_strides;
template <int, int, int> struct hardware_has_no_such_swizzle;
// clang-format on
}  // namespace why

namespace detail {

/// Where the coordinates of one dimension lie. Each digit of a coordinate, the fastest first, has a stride in bytes.
struct tile_axis {
  static constexpr int max_digits = 8;
  integer extent = 1;
  int digits = 0;
  integer radix[max_digits] = {};
  integer stride[max_digits] = {};

  constexpr integer offset(integer coordinate) const {
    integer bytes = 0;
    for (int i = 0; i < digits; coordinate /= radix[i++]) bytes += coordinate % radix[i] * stride[i];
    return bytes;
  }

  /// Whether `count` coordinates from `first` lie in runs of `run`, each `step` after the last, with the runs `jump`
  /// apart.
  constexpr bool lies_in_runs(integer first, integer count, integer run, integer step, integer jump) const {
    const integer start = offset(first);
    for (integer i = 1; i < count; ++i)
      if (offset(first + i) - start != i % run * step + i / run * jump) return false;
    return true;
  }
};

template <integer ElementBytes, class... Digits>
constexpr tile_axis axis_of(mp::mp_list<Digits...> /*mode*/) {
  tile_axis axis{(1 * ... * value_of<typename Digits::extent>),
                 sizeof...(Digits),
                 {value_of<typename Digits::extent>...},
                 {ElementBytes * value_of<typename Digits::stride>...}};
  return axis;
}

/// A layout's outermost swizzle, and what lies under it. Overloads, since CuTe's and `tma_swizzled` derive from this.
template <class Layout, int Bits, int Base, int Shift>
struct swizzle_parts {
  using inner = Layout;
  static constexpr int bits = Bits, base = Base, shift = Shift;
};
template <class, class Layout, int Bits, int Base, int Shift>
swizzle_parts<Layout, Bits, Base, Shift> take_swizzle_off(const swizzled<Layout, Bits, Base, Shift>*);
template <class Layout>
swizzle_parts<Layout, 0, 0, 0> take_swizzle_off(const void*);
template <class Layout>
using swizzle_of = decltype(detail::take_swizzle_off<Layout>(static_cast<const Layout*>(nullptr)));

template <class Traits>
using modes_under_swizzle = typename modes_of<typename swizzle_of<typename Traits::layout>::inner>::type;

template <class Traits, class Modes = modes_under_swizzle<Traits>>
struct shared_tile;
template <class Traits, class... Modes>
struct shared_tile<Traits, modal<Modes...>> {
  using swizzle = swizzle_of<typename Traits::layout>;
  static constexpr integer element_bytes = sizeof(typename Traits::element);
  static constexpr tile_axis axes[sizeof...(Modes)] = {axis_of<element_bytes>(Modes{})...};

  /// The engines XOR 1, 2 or 3 bits of an address from bit 7 into those from bit 4, within a span of 32, 64 or 128
  /// bytes.
  static constexpr integer span = swizzle::bits == 0 ? 0 : 16 << swizzle::bits;
  using swizzle_mistake =
      unless<swizzle::bits == 0 || (swizzle::bits <= 3 && swizzle::shift == 3 && element_bytes << swizzle::base == 16),
             why::hardware_has_no_such_swizzle<swizzle::bits, swizzle::base, swizzle::shift>>;

  /// A layout swizzles offsets from its base, but an engine swizzles addresses. So the base must be aligned to the
  /// pattern.
  template <integer Unswizzled, integer Bytes = span == 0 ? Unswizzled : 8 * span>
  using base_mistake = unless<Traits::base_alignment >= Bytes && Traits::base_offset % Bytes == 0,
                              why::base_must_promise<aligned_to<Bytes>>>;
};

/// Why a type is no `shared_tile` that an engine could use.
template <class Buffer>
constexpr auto find_tile_mistake() {
  if constexpr (!is_buffer<Buffer>) {
    return first_mistake_of<why::not_a_buffer<Buffer>>{};
  } else if constexpr (!is_fine<typename Buffer::traits::mistake>) {
    return first_mistake_of<typename Buffer::traits::mistake>{};
  } else if constexpr (Buffer::traits::space != space::shared || Buffer::traits::arrangement::splits ||
                       !has_static_size<Buffer> || std::is_void_v<modes_under_swizzle<typename Buffer::traits>>) {
    return first_mistake_of<why::needs_a_shared_tile_of_constant_strides>{};
  } else {
    return first_mistake_of<capacity_mistake<sm<90>, space::shared, size_in_bytes<Buffer>>,
                            typename shared_tile<typename Buffer::traits>::swizzle_mistake>{};
  }
}
template <class Buffer>
using tile_mistake = typename decltype(find_tile_mistake<Buffer>())::type;

}  // namespace detail
}  // namespace coalescing
