// Buffers whose layout a fix may not change, and the layouts that the tensor copy engine allows.
#pragma once

#include <coalesce/advice/options.hpp>
#include <coalesce/advice/rebind.hpp>
#include <coalesce/layout/notes.hpp>

namespace coalescing::detail {

/// The span in bytes of the copy engine's swizzle that a layout spells out by hand; 0 if it is none of them. The
/// engine moves chunks of 16 bytes within rows that are one span long.
constexpr integer engine_span(const void* /*layout*/, integer /*element_bytes*/) { return 0; }
template <class Layout, int Bits, int Base, int Shift>
constexpr integer engine_span(const swizzled<Layout, Bits, Base, Shift>* /*layout*/, integer element_bytes) {
  const integer span = integer{16} << Bits;
  const bool has_such_rows = Layout::row == 0 || Layout::row * element_bytes == span;
  return Bits >= 1 && Bits <= 3 && Shift == 3 && element_bytes << Base == 16 && has_such_rows ? span : 0;
}

/// The engine swizzles absolute addresses, so its buffers are aligned to eight spans, as `tma_swizzled` and CuTe's GMMA
/// layouts require. An equivalent plain swizzle with that alignment is assumed to belong to the engine too.
template <class Buffer, class Traits = typename Buffer::traits>
constexpr bool is_engine_bound() {
  const integer span =
      engine_span(static_cast<const typename Traits::layout*>(nullptr), sizeof(typename Traits::element));
  return mp::mp_contains<Buffer, for_copy_engine>::value || Traits::layout::base_alignment > 1 ||
         (Traits::space == space::shared && span != 0 && Traits::base_alignment >= 8 * span);
}

template <class Buffer>
inline constexpr bool keeps_its_layout = mp::mp_contains<Buffer, fixed_layout>::value || is_engine_bound<Buffer>();

/// Whether two buffers put each element in the same place, from their bases.
template <class First, class Second>
inline constexpr bool are_laid_out_alike =
    std::is_same_v<typename First::traits::element, typename Second::traits::element>&&
        std::is_same_v<typename First::traits::arrangement, typename Second::traits::arrangement>;

/// The row-major tile that an engine's layout stores; `void` for any other layout.
template <class Layout>
struct engine_tile : mp::mp_identity<void> {};
template <long long... Extents>
struct engine_tile<row_major<Extents...>> : mp::mp_identity<row_major<Extents...>> {};
template <long long Rows, long long Columns, long long BoxColumns>
struct engine_tile<tiled<Rows, Columns, Rows, BoxColumns>> : engine_tile<row_major<Rows, Columns>> {};
template <template <class, int, int...> class Swizzle, class Layout, int First, int... Rest>
struct engine_tile<Swizzle<Layout, First, Rest...>> : engine_tile<Layout> {};

/// The layouts in which the engine can store the same tile: in rows of one span, or in such boxes side by side. The
/// widest swizzle comes first, since it needs the fewest boxes.
template <class Buffer, class Tile = typename engine_tile<layout_of<Buffer>>::type>
struct engine_buffers {
  using traits = typename Buffer::traits;
  using aligned = mp::mp_if_c<(traits::base_alignment >= 1024), Buffer, aligned_as<Buffer, 1024>>;
  static constexpr integer rows = Tile::size / Tile::row;

  template <int Span, integer Columns = most(1, Span / sizeof(typename traits::element))>
  using of_span = only_where<
      Columns == Tile::row || (traits::rank == 2 && Tile::row % Columns == 0),
      arranged_as<aligned, aos<tma_swizzled<
                               mp::mp_if_c<Columns == Tile::row, Tile, tiled<rows, Tile::row, rows, Columns>>, Span>>>>;
  using type = only_where<traits::space == space::shared && is_engine_bound<Buffer>() &&
                              !mp::mp_contains<Buffer, fixed_layout>::value && !traits::arrangement::splits,
                          of_span<128>, of_span<64>, of_span<32>, arranged_as<aligned, aos<Tile>>>;
};
template <class Buffer>
struct engine_buffers<Buffer, void> : listed<void> {};

}  // namespace coalescing::detail
