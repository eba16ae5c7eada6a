// Layouts that the search does not reach, because they follow from the indices and not from the buffer's type.
#pragma once

#include <coalesce/advice/rewrites.hpp>
#include <coalesce/analysis/sequence.hpp>
#include <coalesce/layout/flat_aosoa.hpp>

namespace coalescing::detail {

template <class Symbol>
struct is_fixed_counter : std::false_type {};
template <auto Name, integer... Bounds>
struct is_fixed_counter<expr<loop_tag<Name, Bounds...>>> : std::true_type {};

/// What may differ from one lane to the next.
template <class Access>
using lane_symbols = mp::mp_push_front<mp::mp_remove_if<named_symbols<Access>, is_fixed_counter>, thread_x,
                                       builtin_expr<builtin::lane>, builtin_expr<builtin::thread_index>>;

/// The offset in elements, as an expression.
template <class Access>
using element_offset_of = typename place_expressions<typename Access::site::place>::element_offset;

inline constexpr integer longest_flat_record = 256;

/// In `cell * 19 + q`, adjacent lanes have records of 19 elements. A stride alone does not imply a record: a loop or
/// the buffer's other accesses must also visit the elements in between.
template <class Offset, class... Symbols, class... Counters>
constexpr integer flat_record_length(mp::mp_list<Symbols...> /*of_lanes*/, mp::mp_list<Counters...> /*counters*/,
                                     bool has_others) {
  if constexpr (size_of<Offset>.depth < max_nesting / 4) {
    for (const integer stride : {slope<Symbols, Offset>...})
      if (stride > 1 && stride <= longest_flat_record && (has_others || ... || (slope<Counters, Offset> == 1)))
        return stride;
  }
  return 0;
}

/// The search reorders only constant extents. This is a run-time shape in the other order, or `void`.
template <class... Extents>
col_major_of<Extents...> in_other_order(mp::mp_identity<row_major_of<Extents...>>);
template <class... Extents>
row_major_of<Extents...> in_other_order(mp::mp_identity<col_major_of<Extents...>>);
void in_other_order(...);

/// The buffer in the other order, and under `flat_aosoa`, as far as they apply.
template <class Access, bool HasOthers, class Buffer = buffer_of<Access>>
struct other_buffers {
  using traits = typename Buffer::traits;
  using other_order = decltype(in_other_order(mp::mp_identity<layout_of<Buffer>>{}));
  static constexpr integer length = flat_record_length<element_offset_of<Access>>(
      lane_symbols<Access>{}, mp::mp_copy_if<named_symbols<Access>, is_counter>{}, HasOthers);

  using reordered = mp::mp_eval_if<std::is_void<other_order>, void, laid_out_as, Buffer, other_order>;
  using split =
      unless<length == 0 || traits::space != space::global || traits::arrangement::splits || traits::layout::in_bytes,
             laid_out_as<Buffer, flat_aosoa<length, 32, layout_of<Buffer>>>>;
};

/// An array's rows may end in columns that are only padding, as in `short[8][4][128 + 8]`.
template <class Buffer, class Layout = layout_of<Buffer>>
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

/// `passes` as a class, so that it is evaluated only on use.
template <class Access, class... Budgets>
struct passing : mp::mp_bool<passes<Access, Budgets...>()> {};

using no_demand = strictness<0, void>;
using no_cost_limit = budget<quantity::anything, 0>;
template <class Access>
inline constexpr bool has_no_fault = passes<Access, no_cost_limit>();

/// Cuts the rows to the roundest length that keeps every access in bounds: for 136 columns it tries 128; for 104, 64
/// and 96. Only in shared memory: other kernels may use the remaining columns of a global buffer.
template <class Buffer, integer Columns = rows_of<Buffer>::columns, integer Kept = 0, class... Accesses>
constexpr auto without_unused_columns(mp::mp_list<Accesses...> accesses) {
  constexpr integer tried = Kept + power_of_two_above(Columns - Kept) / 2;
  using cut = typename rows_of<Buffer>::template cut_to<tried>;
  if constexpr (Buffer::traits::space != space::shared || tried == Columns) {
    return Buffer{};
  } else if constexpr ((has_no_fault<rebound<cut, Accesses>> && ...)) {
    return cut{};
  } else {
    return without_unused_columns<Buffer, Columns, tried>(accesses);
  }
}

}  // namespace coalescing::detail
