// Layouts that move the offsets of another: padding, skew and XOR swizzles.
#pragma once

#include <coalesce/layout/run_time_shapes.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing {
namespace detail {

/// A base class for wrappers that keep a layout's coordinates and change only its offsets.
template <class Layout>
struct wrapping : layout_defaults {
  using extents = typename Layout::extents;
  static constexpr int fastest = Layout::fastest;
  static constexpr bool may_leave = Layout::may_leave;
  static constexpr integer base_alignment = Layout::base_alignment;
  using inner_mistake =
      first_mistake<typename Layout::mistake, unless<!Layout::in_bytes, why::pitch_in_bytes_needs_a_plain_aos_layout>>;
};

/// Only the last, partial block of a swizzle's pattern can be sent past the end.
constexpr bool swizzle_stays_within(integer size, int bits, int base, int shift) {
  const int source = base + (shift > 0 ? shift : 0);
  const int target = base - (shift < 0 ? shift : 0);
  const integer chunk = integer{1} << base;
  for (integer first = size >> (target + bits) << (target + bits); first < size; first += chunk) {
    const integer last = least(first + chunk, size) - 1;
    if ((last ^ (last >> source & ((integer{1} << bits) - 1)) << target) >= size) return false;
  }
  return true;
}

}  // namespace detail

/// Leaves `Gap` elements unused after every `Every`.
template <class Layout, long long Every, long long Gap>
struct skewed : detail::wrapping<Layout> {
  static constexpr long long size =
      Layout::size == detail::unbounded
          ? detail::unbounded
          : detail::saturate(Layout::size + detail::times(detail::ceil_divide(Layout::size, detail::most(Every, 1)),
                                                          detail::most(Gap, 0)));
  static constexpr long long intact =
      Gap <= 0 || Every <= 0 ? Layout::intact : detail::gcd(Layout::intact, detail::gcd(Every, Gap));
  using mistake = detail::first_mistake<typename detail::wrapping<Layout>::inner_mistake,
                                        detail::unless<(Gap >= 0), why::padding_must_not_be_negative>,
                                        detail::shape_mistake<detail::most(size, detail::most(Every, Gap)), Every>>;

  static constexpr bool grows_by_rows = Layout::grows_by_rows;
  using inner_layout = Layout;
  template <class Count>
  using grown = decltype(Count{} + (Count{} + detail::number<detail::most(Every, 1) - 1>{}) / detail::number<Every>{} *
                                       detail::number<Gap>{});

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    const auto inner = Layout::offset(at...);
    return inner + inner / detail::number<Every>{} * detail::number<Gap>{};
  }
};

namespace detail {

template <class Layout, integer Padding, class = void>
struct padding_of {
  using type = skewed<Layout, Layout::row, Padding>;
  static constexpr bool has_rows = Layout::row > 0;
};
template <class Layout, integer Padding>
struct padding_of<Layout, Padding, std::void_t<typename Layout::template with_padding<Padding>>> {
  using type = typename Layout::template with_padding<Padding>;
  static constexpr bool has_rows = true;
};

}  // namespace detail

/// Adds `Padding` unused elements to the fastest extent; for `tiled`, to each row of a tile.
template <class Layout, long long Padding>
struct padded : detail::padding_of<Layout, Padding>::type {
  static constexpr long long row = Layout::row == 0 ? 0 : Layout::row + detail::saturate(Padding);
  using mistake = detail::first_mistake<
      typename Layout::mistake, detail::unless<(Padding >= 0), why::padding_must_not_be_negative>,
      detail::unless<detail::padding_of<Layout, Padding>::has_rows, why::layout_has_no_rows_to_pad>,
      typename detail::padding_of<Layout, Padding>::type::mistake>;
};

/// CuTe's `Swizzle<Bits, Base, Shift>`, on offsets in elements:
///
///     offset   ...yyy....zzz....      Bits of y, Shift above Bits of z, above Base bits that stay
///     result   ...yyy....www....      w = z ^ y
///
/// A negative shift takes y from below z.
template <class Layout, int Bits, int Base, int Shift>
struct swizzled : detail::wrapping<Layout> {
 private:
  static constexpr bool in_range =
      Bits >= 0 && Base >= 0 && Bits - detail::least(Shift, 0) <= 12 && Shift <= 32 && Base <= 16;
  static constexpr bool stays =
      !in_range || Layout::size <= 0 || detail::swizzle_stays_within(Layout::size, Bits, Base, Shift);
  static constexpr long long mask = in_range ? ((1LL << Bits) - 1) << Base : 0;

 public:
  static constexpr long long size = Layout::size;
  static constexpr long long row = Layout::row;
  static constexpr long long intact = mask == 0 ? Layout::intact : detail::gcd(Layout::intact, mask & -mask);
  using mistake = detail::first_mistake<typename detail::wrapping<Layout>::inner_mistake,
                                        detail::unless<in_range, why::swizzle_parameters_out_of_range>,
                                        detail::unless<Shift != 0 || Bits == 0, why::swizzle_is_not_one_to_one>,
                                        detail::unless<stays, why::swizzle_leaves_the_buffer<why::extent<size>>>>;

  /// An element stays within its block, so storage of a run-time size is whole blocks.
  static constexpr bool grows_by_rows = Layout::grows_by_rows;
  using inner_layout = Layout;
  template <class Count, long long Block = detail::power_of_two_above(mask << (in_range && Shift < 0 ? -Shift : 0))>
  using grown = decltype((Count{} + detail::number<Block - 1>{}) / detail::number<Block>{} * detail::number<Block>{});

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    const auto inner = Layout::offset(at...);
    if constexpr (Shift >= 0) {
      return inner ^ ((inner >> detail::number<Shift>{}) & detail::number<mask>{});
    } else {
      return inner ^ ((inner & detail::number<mask>{}) << detail::number<-Shift>{});
    }
  }
};

/// The tensor copy engine's swizzle of 32, 64 or 128 bytes. It acts on absolute addresses, so the buffer must promise
/// a base aligned to eight times its span. It depends on the element's size, so it must be the outermost layout.
template <class Layout, int SpanBytes>
struct tma_swizzled : detail::wrapping<Layout> {
  using mistake = why::tma_swizzle_must_be_the_outermost_layout_of_an_aos;
};

namespace detail {

template <class Layout, int SpanBytes, integer ElementBytes>
struct tma_swizzle_of
    : swizzled<Layout, SpanBytes == 128 ? 3 : SpanBytes / 32, COALESCE_DETAIL_CTZ(most(16 / ElementBytes, 1)), 3> {
  static constexpr integer base_alignment = 8 * SpanBytes;
  using mistake =
      first_mistake<unless<(SpanBytes == 32 || SpanBytes == 64 || SpanBytes == 128) && 16 % ElementBytes == 0,
                           why::tma_swizzle_spans_32_64_or_128_bytes_of_elements_up_to_16>,
                    typename tma_swizzle_of::swizzled::mistake>;
};

template <class Layout, integer ElementBytes>
struct for_element {
  using type = Layout;
};
template <class Layout, int SpanBytes, integer ElementBytes>
struct for_element<tma_swizzled<Layout, SpanBytes>, ElementBytes> {
  using type = tma_swizzle_of<Layout, SpanBytes, ElementBytes>;
};

}  // namespace detail
}  // namespace coalescing
