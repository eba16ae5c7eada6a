// A layout as an mdspan's layout policy. It asks nothing of the mdspan but what the standard says.
#pragma once

#include <coalesce/layout/offset_of.hpp>
#include <coalesce/layout/place.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {
namespace detail {

inline constexpr std::size_t dynamic_extent = ~std::size_t{0};

/// An `mp_list` of numbers, with `number<unbounded>` for a dynamic extent.
template <class Extents>
struct static_extents;
template <template <class, std::size_t...> class Extents, class Index, std::size_t... Sizes>
struct static_extents<Extents<Index, Sizes...>> {
  using type = numbers<(Sizes == dynamic_extent ? unbounded : static_cast<integer>(Sizes))...>;
};

template <class Layout, class Coordinates = typename Layout::extents>
struct mapping_facts;
template <class Layout, integer... Extents>
struct mapping_facts<Layout, numbers<Extents...>> {
  static constexpr integer elements = (1 * ... * Extents);

  template <class... Indices>
  COALESCE_HOST_DEVICE static constexpr integer offset(Indices... at) {
    return offset_of<global<char, Layout>>(static_cast<integer>(at)...);
  }

  template <int... Dimensions>
  COALESCE_HOST_DEVICE static constexpr integer stride(int along, mp::integer_sequence<int, Dimensions...> /*all*/) {
    return offset((Dimensions == along ? 1 : 0)...);
  }

  COALESCE_HOST_DEVICE static constexpr integer last_offset() { return offset((Extents - 1)...); }

  /// Visits every coordinate, after those that are given.
  template <class... Indices>
  COALESCE_HOST_DEVICE static constexpr integer largest_offset(Indices... at) {
    if constexpr (sizeof...(Indices) == sizeof...(Extents)) {
      return offset(at...);
    } else {
      constexpr integer extent = value_of<mp::mp_at_c<numbers<Extents...>, sizeof...(Indices)>>;
      integer largest = 0;
      for (integer i = 0; i < extent; ++i)
        if (const integer own = largest_offset(at..., i); own > largest) largest = own;
      return largest;
    }
  }
};

// What is known of a layout from its kind alone. Overloads, since `padded` and `row_major` derive from these.
template <bool RowMajor, integer Padding, class Dimensions, integer... Extents>
mp::mp_true has_strides(const dense<RowMajor, Padding, Dimensions, Extents...>*);
template <class... Dimensions>
mp::mp_true has_strides(const strided<Dimensions...>*);
mp::mp_false has_strides(const void*);

template <class Layout>
struct never_overlaps;
template <bool RowMajor, integer Padding, class Dimensions, integer... Extents>
mp::mp_true is_one_to_one(const dense<RowMajor, Padding, Dimensions, Extents...>*);
template <integer Rows, integer Columns, integer TileRows, integer TileColumns>
mp::mp_true is_one_to_one(const tiled<Rows, Columns, TileRows, TileColumns>*);
template <class Layout, integer Every, integer Gap>
never_overlaps<Layout> is_one_to_one(const skewed<Layout, Every, Gap>*);
template <class Layout, int Bits, int Base, int Shift>
never_overlaps<Layout> is_one_to_one(const swizzled<Layout, Bits, Base, Shift>*);
mp::mp_false is_one_to_one(const void*);
template <class Layout>
struct never_overlaps : decltype(detail::is_one_to_one(static_cast<const Layout*>(nullptr))) {};

/// Whether the last coordinates have the largest offset.
template <class Layout>
struct ends_at_its_last;
template <integer Rows, integer Columns, integer TileRows, integer TileColumns>
mp::mp_true only_rises(const tiled<Rows, Columns, TileRows, TileColumns>*);
template <class Layout, integer Every, integer Gap>
ends_at_its_last<Layout> only_rises(const skewed<Layout, Every, Gap>*);
mp::mp_false only_rises(const void*);
template <class Layout>
struct ends_at_its_last : mp::mp_or<decltype(detail::has_strides(static_cast<const Layout*>(nullptr))),
                                    decltype(detail::only_rises(static_cast<const Layout*>(nullptr)))> {};

/// The `layout_stride` mapping and the `array` of the library that these extents are from. mdspan.hpp says which.
template <class Extents>
struct library_of {};

/// `submdspan` accepts a mapping derived from `layout_stride`'s. CUDA's version has no customization point.
template <class Layout, class Extents, class = mp::make_integer_sequence<int, Extents::rank()>, class = void>
struct sliceable {};
template <class Layout, class Extents, int... Dimensions>
struct sliceable<Layout, Extents, mp::integer_sequence<int, Dimensions...>,
                 std::enable_if_t<decltype(detail::has_strides(static_cast<const Layout*>(nullptr)))::value &&
                                      mapping_facts<Layout>::elements <= Layout::size,
                                  std::void_t<typename library_of<Extents>::strided>>> : library_of<Extents>::strided {
  COALESCE_HOST_DEVICE constexpr sliceable() noexcept
      : library_of<Extents>::strided(
            Extents{}, typename library_of<Extents>::strides{static_cast<typename Extents::index_type>(
                           mapping_facts<Layout>::stride(Dimensions, mp::integer_sequence<int, Dimensions...>{}))...}) {
  }
};

}  // namespace detail

/// A layout of static size as a policy: `mdspan<float, extents<int, 32, 32>, mdspan_layout<Padded>>`.
template <class Layout>
struct mdspan_layout {
  template <class Extents>
  class mapping : public detail::sliceable<Layout, Extents> {
    static_assert(detail::is_fine<typename Layout::mistake> && Layout::size != detail::unbounded,
                  "coalesce: mdspan_layout takes a valid layout of static size");
    static_assert(std::is_same_v<typename detail::static_extents<Extents>::type, typename Layout::extents>,
                  "coalesce: the extents of an mdspan must be those of its layout, and static");
    using facts = detail::mapping_facts<Layout>;
    static constexpr int rank = detail::mp::mp_size<typename Layout::extents>::value;

   public:
    using extents_type = Extents;
    using index_type = typename Extents::index_type;
    using size_type = typename Extents::size_type;
    using rank_type = typename Extents::rank_type;
    using layout_type = mdspan_layout;
    static_assert(static_cast<index_type>(Layout::size) == Layout::size,
                  "coalesce: the index type is too small for this layout");

    constexpr mapping() noexcept = default;
    COALESCE_HOST_DEVICE constexpr mapping(const Extents& /*extents*/) noexcept {}

    COALESCE_HOST_DEVICE constexpr const Extents& extents() const noexcept { return extents_; }
    /// One past the largest offset, so without the padding after the last row.
    COALESCE_HOST_DEVICE constexpr index_type required_span_size() const noexcept {
      if constexpr (detail::ends_at_its_last<Layout>::value) {
        return static_cast<index_type>(facts::last_offset() + 1);
      } else {
        return static_cast<index_type>(is_always_exhaustive() ? facts::elements : facts::largest_offset() + 1);
      }
    }

    template <class... Indices>
    COALESCE_HOST_DEVICE constexpr index_type operator()(Indices... at) const noexcept {
      return static_cast<index_type>(facts::offset(at...));
    }
    /// Only where `is_strided()`.
    COALESCE_HOST_DEVICE constexpr index_type stride(rank_type dimension) const noexcept {
      return static_cast<index_type>(
          facts::stride(static_cast<int>(dimension), detail::mp::make_integer_sequence<int, rank>{}));
    }

    // mdspan lets a mapping answer false where the truth is hard to find.
    COALESCE_HOST_DEVICE static constexpr bool is_always_unique() noexcept {
      return detail::never_overlaps<Layout>::value;
    }
    COALESCE_HOST_DEVICE static constexpr bool is_always_exhaustive() noexcept {
      constexpr bool is_known = detail::ends_at_its_last<Layout>::value;
      return is_always_unique() && facts::elements == (is_known ? facts::last_offset() + 1 : Layout::size);
    }
    COALESCE_HOST_DEVICE static constexpr bool is_always_strided() noexcept {
      return decltype(detail::has_strides(static_cast<const Layout*>(nullptr)))::value;
    }
    COALESCE_HOST_DEVICE static constexpr bool is_unique() noexcept { return is_always_unique(); }
    COALESCE_HOST_DEVICE static constexpr bool is_exhaustive() noexcept { return is_always_exhaustive(); }
    COALESCE_HOST_DEVICE static constexpr bool is_strided() noexcept { return is_always_strided(); }

    COALESCE_HOST_DEVICE friend constexpr bool operator==(mapping /*left*/, mapping /*right*/) noexcept { return true; }
    COALESCE_HOST_DEVICE friend constexpr bool operator!=(mapping /*left*/, mapping /*right*/) noexcept {
      return false;
    }

   private:
    Extents extents_;
  };
};

}  // namespace coalescing
