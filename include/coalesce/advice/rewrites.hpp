// Rewrites of an access that keep its layout. Each preserves the set of elements that a block touches, or adds one
// fact. None is verified here. A function that finds no rewrite returns `void`.
#pragma once

#include <coalesce/advice/rebind.hpp>
#include <coalesce/advice/substitution.hpp>
#include <coalesce/analysis/demands.hpp>

namespace coalescing::detail {

/// The derivative of an expression with respect to a symbol; infinite unless it is evidently constant.
template <class Symbol, class Expression>
inline constexpr integer slope = std::is_same_v<Symbol, Expression> ? 1
                                 : contains_any<Expression, Symbol> ? infinity
                                                                    : 0;
template <class Symbol, class Value, class Held>
inline constexpr integer slope<Symbol, expr<holding<Value>, Held>> = slope<Symbol, Held>;

/// `factor` is the value of a constant operand, or 0.
constexpr integer slope_of(operation op, integer left, integer right, integer factor) {
  if (left == 0 && right == 0) return 0;
  if (!is_finite(left) || !is_finite(right)) return infinity;
  if (op == operation::multiply && factor != 0) return times(left + right, factor);
  return op == operation::add ? left + right : op == operation::subtract ? left - right : infinity;
}
template <class Symbol, operation Operation, class Left, class Right>
inline constexpr integer slope<Symbol, expr<operation_tag<Operation>, Left, Right>> =
    slope_of(Operation, slope<Symbol, Left>, slope<Symbol, Right>, value_of<Left> + value_of<Right>);

using thread_x = builtin_expr<builtin::tx>;
using thread_y = builtin_expr<builtin::ty>;

template <class Access>
using how_of = instruction<Access, typename Access::site::place, mp::mp_first<typename Access::targets>>;

template <class Access>
inline constexpr bool loads_or_stores = Access::site::operation <= op::store;

/// Whether a whole element is moved, and not a field of it.
template <class Access>
inline constexpr bool names_no_field =
    length_of<typename Access::site::place::steps> == 0 && !traits_of<Access>::arrangement::splits;

/// Renumbering `tx` would not renumber these.
template <class Described>
inline constexpr bool counts_threads = mentions<Described, builtin::lane, builtin::warp, builtin::thread_index>;

template <class Access>
inline constexpr bool uses_two_axes =
    !counts_threads<Access> && contains_any<Access, thread_x> && contains_any<Access, thread_y>;

/// The rewrites of a loop whose turns visit adjacent elements.
template <class Access, class Symbol>
struct loop_rewrites {
  using vectors = void;
  using apart = void;
};
template <class Access, auto Name, integer Begin, integer End, integer Step>
struct loop_rewrites<Access, expr<loop_tag<Name, Begin, End, Step>>> {
  using traits = traits_of<Access>;
  using how = how_of<Access>;
  using place = typename Access::site::place;
  using turn = loop_expr<Name, Begin, End, Step>;
  static constexpr integer turns = loop_tag<Name, Begin, End, Step>::count;

  /// The slope of the index along which a vector would lie; infinite if another index or the guard uses the symbol.
  using expressions = expressions_of<Access>;
  static constexpr std::size_t position = is_within_element<place> ? length_of<expressions> - 2 : traits::fastest;
  using others = mp::mp_replace_at_c<expressions, position, void>;
  template <class Symbol>
  static constexpr integer stride_of =
      contains_any<others, Symbol> ? infinity : slope<Symbol, mp::mp_at_c<expressions, position>>;
  static constexpr bool is_run = stride_of<turn> == 1 && Step == how::length;

  template <integer Width, integer Length = Width / how::bytes>
  static constexpr auto vectors_of() {
    if constexpr (is_run && loads_or_stores<Access> && Width > how::width && Length > 1 &&
                  turns * Step % most(Length, 1) == 0 &&
                  std::is_same_v<typename parts_of<place, Width>::type, mp::mp_list<place>>) {
      using wide =
          decltype(replaced<Access, becomes<turn, loop_expr<Name, Begin, End, Length>>>{}.width(number<Width>{}));
      using tag = why::use_vectors<why::name<Name>, why::width<Width>>;
      constexpr integer base = states_its_alignment<traits> ? Width : traits::base_alignment;
      using on_aligned_base =
          rewrite<mp::mp_push_back<tag, aligned_to<base>>, rebound<aligned_as<buffer_of<Access>, base>, wide>>;
      return mp::mp_if_c<(states_its_alignment<traits> && traits::base_alignment >= Width), rewrite<tag, wide>,
                         on_aligned_base>{};
    }
  }
  using vectors = options_in<decltype(vectors_of<16>()), decltype(vectors_of<8>()), decltype(vectors_of<4>())>;

  /// Iteration `t` of thread `x` takes the element of the old iteration `i % turns` of thread `i / turns`, where `i = t
  /// * block_dim_x + x`. If the threads' runs are contiguous, that is simply element `i`.
  using item = decltype((turn{} - number<Begin>{}) / number<Step>{} * block_dim_x + tx);
  static constexpr bool end_to_end = stride_of<thread_x> == times(turns, Step);
  using new_x = mp::mp_if_c<end_to_end, number<0>, decltype(item{} / number<turns>{})>;
  using new_turn = mp::mp_if_c<end_to_end, item, decltype(item{} % number<turns>{})>;
  using spread = replaced<Access, becomes<thread_x, new_x>,
                          becomes<turn, decltype(new_turn{} * number<Step>{} + number<Begin>{})>>;
  using apart = unless<!is_run || counts_threads<Access>, rewrite<why::put_a_block_apart<why::name<Name>>, spread>>;
};

template <class Access, class Symbols = named_symbols<Access>>
struct rewrites_of_loops;
template <class Access, class... Symbols>
struct rewrites_of_loops<Access, mp::mp_list<Symbols...>> {
  using vectors = options_in<typename loop_rewrites<Access, Symbols>::vectors...>;
  using apart = options_in<typename loop_rewrites<Access, Symbols>::apart...>;
};

/// An access or a sequence with x and y swapped, both in its indices and in its block shapes.
template <class Described, integer... SizeX, integer... SizeY, integer... SizeZ>
constexpr auto swap_axes(block_shapes<block_shape<SizeX, SizeY, SizeZ>...> /*blocks*/) {
  using size_x = builtin_expr<builtin::block_dim_x>;
  using size_y = builtin_expr<builtin::block_dim_y>;
  return replaced<Described, becomes<thread_x, thread_y>, becomes<thread_y, thread_x>, becomes<size_x, size_y>,
                  becomes<size_y, size_x>>{}
      .over(block_shapes<block_shape<SizeY, SizeX, SizeZ>...>{});
}

template <class Access>
constexpr auto swapped_axes() {
  if constexpr (uses_two_axes<Access>)
    return rewrite<why::swap_x_and_y, decltype(swap_axes<Access>(typename Access::blocks{}))>{};
}

template <std::size_t Bytes>
struct alignas(Bytes) aligned_struct {
  char bytes[Bytes];
};

template <class Access, class How = how_of<Access>>
constexpr auto aligned_element() {
  using element = typename traits_of<Access>::element;
  constexpr integer bytes = power_of_two_above(How::bytes - 1);
  if constexpr (loads_or_stores<Access> && Access::stated_width == 0 && names_no_field<Access> &&
                std::is_class_v<element> && std::is_trivially_copyable_v<element> && How::pieces > 1 && bytes <= 32) {
    using buffer = typename buffer_parts<buffer_of<Access>>::template with<typename traits_of<Access>::arrangement,
                                                                           aligned_struct<bytes>>;
    return rewrite<why::align_struct_to<why::bytes<bytes>>, rebound<buffer, Access>>{};
  }
}

/// In global memory, the base that aligns the first lane of the failing request to a sector. In shared memory, if the
/// failing request depends on the base's unknown offset, a base with a fixed offset.
template <class Access, class Verdict>
constexpr auto moved_base() {
  constexpr bool is_global = Verdict::memory == space::global;
  constexpr witness seen = Verdict::seen;
  constexpr integer bytes = is_global ? 32 : most(how_of<Access>::rule.shift_period, 4);
  constexpr integer offset = is_global ? floor_remainder(seen.base_offset - seen.address, 32) : 0;
  if constexpr (is_global ? seen.cause == cause::off_sector || Verdict::result == failure::misaligned
                          : seen.base_offset != 0)
    return rewrite<why::move_base_to<aligned_to<bytes, offset>>,
                   rebound<aligned_as<buffer_of<Access>, bytes, offset>, Access>>{};
}

}  // namespace coalescing::detail
