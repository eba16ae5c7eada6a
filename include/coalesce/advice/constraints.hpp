// Buffers whose layout a fix may not change, and the layouts that the tensor copy engine allows.
#pragma once

#include <coalesce/advice/rebind.hpp>
#include <coalesce/layout/notes.hpp>

namespace coalescing::detail {

template <bool Wanted, class... Lists>
using only_where = std::conditional_t<Wanted, mp::mp_append<Lists...>, mp::mp_list<>>;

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

/// The layouts in which the engine can store the same tile, with rows of `Columns` or in boxes side by side.
template <class Layout>
struct engine_layouts {
  template <integer Columns, int Span>
  using with = mp::mp_list<>;
  using plain = mp::mp_list<>;
};
template <long long... Extents>
struct engine_layouts<row_major<Extents...>> {
  using own = row_major<Extents...>;
  static constexpr integer rows = own::size / own::row;
  template <integer Columns, int Span>
  using with =
      mp::mp_cond<mp::mp_bool<Columns == own::row>, mp::mp_list<tma_swizzled<own, Span>>,
                  mp::mp_bool<sizeof...(Extents) == 2 && own::row % Columns == 0>,
                  mp::mp_list<tma_swizzled<tiled<rows, own::row, rows, Columns>, Span>>, mp::mp_true, mp::mp_list<>>;
  using plain = mp::mp_list<own>;
};
template <long long Rows, long long Columns, long long BoxColumns>
struct engine_layouts<tiled<Rows, Columns, Rows, BoxColumns>> : engine_layouts<row_major<Rows, Columns>> {};
template <class Layout, int Span>
struct engine_layouts<tma_swizzled<Layout, Span>> : engine_layouts<Layout> {};
template <class Layout, int Bits, int Base, int Shift>
struct engine_layouts<swizzled<Layout, Bits, Base, Shift>> : engine_layouts<Layout> {};

/// The widest swizzle comes first, since it needs the fewest boxes.
template <class Buffer>
struct engine_buffers {
  using traits = typename Buffer::traits;
  using layouts = engine_layouts<typename traits::arrangement::layout>;
  using aligned = std::conditional_t<(traits::base_alignment >= 1024), Buffer,
                                     typename buffer_parts<Buffer>::template aligned<aligned_to<1024>>>;
  template <int Span>
  using of_span = typename layouts::template with<most(1, Span / sizeof(typename traits::element)), Span>;
  template <class Layout>
  using buffer_with = typename buffer_parts<aligned>::template with<aos<Layout>>;

  static constexpr bool has_a_choice = traits::space == space::shared && is_engine_bound<Buffer>() &&
                                       !mp::mp_contains<Buffer, fixed_layout>::value && !traits::arrangement::splits;
  using type =
      mp::mp_transform<buffer_with,
                       only_where<has_a_choice, of_span<128>, of_span<64>, of_span<32>, typename layouts::plain>>;
};

}  // namespace coalescing::detail
