// Layouts that the search does not reach, because they follow from the indices and not from the buffer's type.
#pragma once

#include <coalesce/advice/rewrites.hpp>
#include <coalesce/analysis/sequence.hpp>
#include <coalesce/analysis/verdict.hpp>
#include <coalesce/layout/flat_aosoa.hpp>

namespace coalescing::detail {

template <class Symbol>
struct is_fixed_counter : std::false_type {};
template <auto Name, integer... Bounds>
struct is_fixed_counter<expr<loop_tag<Name, Bounds...>>> : std::true_type {};

/// What may differ from one lane to the next.
template <class Access>
using lane_symbols = mp::mp_append<
    mp::mp_list<builtin_expr<builtin::tx>, builtin_expr<builtin::lane>, builtin_expr<builtin::thread_index>>,
    mp::mp_remove_if<named_symbols<Access>, is_fixed_counter>>;

inline constexpr integer longest_flat_record = 256;

/// In `cell * 19 + q`, adjacent lanes have records of 19 elements. A stride alone does not imply a record: a loop or
/// the buffer's other accesses must also visit the elements in between.
template <class Access, bool HasOthers, class... Coordinates, class... Symbols, class... Named>
constexpr integer flat_record_length(mp::mp_list<Coordinates...> /*at*/, mp::mp_list<Symbols...> /*of_lanes*/,
                                     mp::mp_list<Named...> /*named*/) {
  using traits = typename Access::site::place::traits;
  using offset = decltype(traits::offset(Coordinates{}...));
  integer length = 0;
  if constexpr (traits::space == space::global && !traits::arrangement::splits && !traits::layout::in_bytes &&
                size_of<offset>.depth < max_nesting / 4) {
    for (const integer stride : {slope<Symbols, offset>...})
      if (length == 0 && stride > 1 && stride <= longest_flat_record) length = stride;
    if (!(HasOthers || ((slope<Named, offset> == 1) || ...))) length = 0;
  }
  return length;
}

/// A list of the access's buffer under `flat_aosoa`, or an empty one.
template <class Access, bool HasOthers, class Buffer = buffer_of<Access>,
          integer Length =
              flat_record_length<Access, HasOthers>(typename Access::site::place::coordinates{}, lane_symbols<Access>{},
                                                    mp::mp_copy_if<named_symbols<Access>, is_counter>{})>
using with_records_split =
    std::conditional_t<Length == 0, mp::mp_list<>,
                       mp::mp_list<typename buffer_parts<Buffer>::template with<
                           aos<flat_aosoa<Length, 32, typename Buffer::traits::arrangement::layout>>>>>;

/// The search reorders only constant extents. This is a list of a run-time shape in the other order, or an empty one.
template <class Buffer, class Layout = typename Buffer::traits::arrangement::layout>
struct other_order {
  using type = mp::mp_list<>;
};
template <class Buffer, class Layout>
using laid_out_as =
    typename buffer_parts<Buffer>::template with<typename Buffer::traits::arrangement::template with_layout<Layout>>;
template <class Buffer, class... Extents>
struct other_order<Buffer, row_major_of<Extents...>> {
  using type = mp::mp_list<laid_out_as<Buffer, col_major_of<Extents...>>>;
};
template <class Buffer, class... Extents>
struct other_order<Buffer, col_major_of<Extents...>> {
  using type = mp::mp_list<laid_out_as<Buffer, row_major_of<Extents...>>>;
};

/// An array's rows may end in columns that are only padding, as in `short[8][4][128 + 8]`.
template <class Buffer, class Layout = typename Buffer::traits::arrangement::layout>
struct rows_of {
  static constexpr integer columns = 0;
  template <integer Columns>
  using cut_to = Buffer;
};
template <class Buffer, long long First, long long Second, long long... Rest>
struct rows_of<Buffer, row_major<First, Second, Rest...>> {
  static constexpr integer columns = row_major<First, Second, Rest...>::row;
  template <integer Columns, std::size_t... Dimensions>
  static auto cut(std::index_sequence<Dimensions...>)
      -> row_major<value_of<mp::mp_at_c<numbers<First, Second, Rest...>, Dimensions>>..., Columns>;
  template <integer Columns>
  using cut_to = laid_out_as<Buffer, decltype(cut<Columns>(std::make_index_sequence<1 + sizeof...(Rest)>{}))>;
};

using no_cost_limit = budget<quantity::anything, 0>;
template <class Access>
inline constexpr bool has_no_fault = passes<Access, no_cost_limit>();

/// Cuts the rows to the roundest length that keeps every access in bounds: for 136 columns it tries 128; for 104, 64
/// and 96.
template <class Buffer, integer Multiple, class... Accesses>
constexpr auto find_used_columns() {
  constexpr integer columns = rows_of<Buffer>::columns;
  if constexpr (Multiple < 2 || columns % Multiple == 0) {
    return mp::mp_identity<Buffer>{};
  } else {
    using cut = typename rows_of<Buffer>::template cut_to<columns - columns % Multiple>;
    if constexpr ((has_no_fault<rebound<cut, Accesses>> && ...)) {
      return mp::mp_identity<cut>{};
    } else {
      return find_used_columns<Buffer, power_of_two_above(columns % Multiple) / 2, Accesses...>();
    }
  }
}

/// Only in shared memory: other kernels may use the remaining columns of a global buffer.
template <class Buffer, class... Accesses>
using without_unused_columns =
    typename decltype(find_used_columns < Buffer,
                      Buffer::traits::space == space::shared ? power_of_two_above(rows_of<Buffer>::columns) / 2 : 0,
                      Accesses... > ())::type;

}  // namespace coalescing::detail
