// Rewrites of an access that keep its layout. Each preserves the set of elements that a block touches, or adds one
// fact. None is verified here.
#pragma once

#include <coalesce/advice/rebind.hpp>
#include <coalesce/advice/substitution.hpp>
#include <coalesce/analysis/demands.hpp>
#include <coalesce/analysis/mistakes.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class...> struct use_vectors;
template <class> struct align_struct_to;
struct swap_x_and_y;
template <class> struct move_base_to;
template <class> struct put_a_block_apart;
// clang-format on
}  // namespace why

namespace detail {

/// The derivative of an expression with respect to a symbol; infinite unless it is evidently constant.
template <class Symbol, class Expression>
inline constexpr integer slope =
    std::is_same_v<Symbol, Expression>                                             ? 1
    : std::is_same_v<Expression, replaced<Expression, becomes<Symbol, number<0>>>> ? 0
                                                                                   : infinity;
template <class Symbol, class Value, class Held>
inline constexpr integer slope<Symbol, expr<holding<Value>, Held>> = slope<Symbol, Held>;

constexpr integer slope_of(operation op, integer left, integer right, integer left_value, integer right_value) {
  if (left == 0 && right == 0) return 0;
  if (!is_finite(left) || !is_finite(right)) return infinity;
  if (op == operation::multiply && (left_value != 0 || right_value != 0))
    return times(left + right, left_value + right_value);
  return op == operation::add ? left + right : op == operation::subtract ? left - right : infinity;
}
template <class Symbol, operation Operation, class Left, class Right>
inline constexpr integer slope<Symbol, expr<operation_tag<Operation>, Left, Right>> =
    slope_of(Operation, slope<Symbol, Left>, slope<Symbol, Right>, value_of<Left>, value_of<Right>);

template <class Access>
struct rewriting {
  using place = typename Access::site::place;
  using traits = typename place::traits;
  using buffer = buffer_of<Access>;
  using how = instruction<Access, place, mp::mp_first<typename Access::targets>>;
  static constexpr bool loads_or_stores = Access::site::operation <= op::store;
  /// Renumbering `tx` would not renumber these.
  static constexpr bool counts_threads = mentions<Access, builtin::lane, builtin::warp, builtin::thread_index>;

  /// The position, among the coordinates and steps, of the index along which a vector would lie.
  static constexpr std::size_t position =
      is_within_element<place> ? traits::rank + length_of<typename place::steps> - 1 : traits::fastest;
  /// The slope of that index; infinite if another index or the guard also uses the symbol.
  template <class Symbol, class Rest = mp::mp_append<typename place::coordinates, typename place::steps>>
  static constexpr integer stride_of =
      slope<Symbol, mp::mp_append<mp::mp_take_c<Rest, position>, mp::mp_drop_c<Rest, position + 1>,
                                  mp::mp_list<typename Access::guard>>> == 0
          ? slope<Symbol, mp::mp_at_c<Rest, position>>
          : infinity;
};

/// For each named variable of an access, the rewrites that it allows.
template <class Access, class Symbol>
struct rewrites_with {
  using vectors = mp::mp_list<>;
  using apart = mp::mp_list<>;
};

template <class Access, auto Name, integer Begin, integer End, integer Step>
struct rewrites_with<Access, expr<loop_tag<Name, Begin, End, Step>>> : rewrites_with<Access, void> {
  using it = rewriting<Access>;
  using turn = loop_expr<Name, Begin, End, Step>;
  static constexpr integer turns = loop_tag<Name, Begin, End, Step>::count;
  static constexpr bool is_run = it::template stride_of<turn> == 1 && Step == it::how::length;

  template <integer Width, integer Length = Width / it::how::bytes>
  static constexpr auto vectors_of() {
    if constexpr (!is_run || !it::loads_or_stores || Width <= it::how::width || Length < 2 ||
                  turns * Step % most(Length, 1) != 0 ||
                  !std::is_same_v<typename parts_of<typename it::place, Width>::type,
                                  mp::mp_list<typename it::place>>) {
      return mp::mp_list<>{};
    } else {
      using wide =
          decltype(replaced<Access, becomes<turn, loop_expr<Name, Begin, End, Length>>>{}.width(number<Width>{}));
      using tag = why::use_vectors<why::name<Name>, why::width<Width>>;
      constexpr bool is_stated = states_its_alignment<typename it::traits>;
      using base = aligned_to<is_stated ? Width : it::traits::base_alignment>;
      using aligned = typename buffer_parts<typename it::buffer>::template aligned<base>;
      return std::conditional_t < is_stated && it::traits::base_alignment >= Width, mp::mp_list<rewrite<tag, wide>>,
             mp::mp_list < rewrite < mp::mp_append<tag, mp::mp_list<base>>, rebound < aligned, wide >>>> {};
    }
  }
  using vectors = mp::mp_append<decltype(vectors_of<16>()), decltype(vectors_of<8>()), decltype(vectors_of<4>())>;

  /// Iteration `t` of thread `x` takes the element of the old iteration `i % turns` of thread `i / turns`, where `i = t
  /// * block_dim_x + x`. If the threads' runs are contiguous, that is simply element `i`.
  using x = builtin_expr<builtin::tx>;
  using item = decltype((turn{} - number<Begin>{}) / number<Step>{} * block_dim_x + tx);
  static constexpr bool end_to_end = it::template stride_of<x> == times(turns, Step);
  using new_x = std::conditional_t<end_to_end, number<0>, decltype(item{} / number<turns>{})>;
  using new_turn = std::conditional_t<end_to_end, item, decltype(item{} % number<turns>{})>;
  using spread =
      replaced<Access, becomes<x, new_x>, becomes<turn, decltype(new_turn{} * number<Step>{} + number<Begin>{})>>;
  using apart =
      std::conditional_t<is_run && !it::counts_threads,
                         mp::mp_list<rewrite<why::put_a_block_apart<why::name<Name>>, spread>>, mp::mp_list<>>;
};

template <class Access, class Symbols = named_symbols<Access>>
struct rewrites_by_symbol;
template <class Access, class... Symbols>
struct rewrites_by_symbol<Access, mp::mp_list<Symbols...>> {
  using vectors = mp::mp_append<typename rewrites_with<Access, Symbols>::vectors...>;
  using apart = mp::mp_append<typename rewrites_with<Access, Symbols>::apart...>;
};

template <class Type>
using with_x_and_y_swapped = replaced<Type, becomes<builtin_expr<builtin::tx>, builtin_expr<builtin::ty>>,
                                      becomes<builtin_expr<builtin::ty>, builtin_expr<builtin::tx>>,
                                      becomes<builtin_expr<builtin::block_dim_x>, builtin_expr<builtin::block_dim_y>>,
                                      becomes<builtin_expr<builtin::block_dim_y>, builtin_expr<builtin::block_dim_x>>>;

template <integer... SizeX, integer... SizeY, integer... SizeZ>
block_shapes<block_shape<SizeY, SizeX, SizeZ>...> turned(block_shapes<block_shape<SizeX, SizeY, SizeZ>...> /*blocks*/);

/// An access or a sequence with x and y swapped, both in its indices and in its block shapes.
template <class Described, class Blocks>
using with_axes_swapped = decltype(with_x_and_y_swapped<Described>{}.over(decltype(turned(Blocks{})){}));

template <class Access>
constexpr auto swapped_axes() {
  if constexpr (rewriting<Access>::counts_threads || !mentions<Access, builtin::tx> || !mentions<Access, builtin::ty>) {
    return mp::mp_list<>{};
  } else {
    return mp::mp_list<rewrite<why::swap_x_and_y, with_axes_swapped<Access, typename Access::blocks>>>{};
  }
}

template <std::size_t Bytes>
struct alignas(Bytes) aligned_struct {
  char bytes[Bytes];
};

template <class Access, class It = rewriting<Access>>
constexpr auto aligned_element() {
  constexpr integer bytes = power_of_two_above(It::how::bytes - 1);
  if constexpr (!It::loads_or_stores || Access::stated_width != 0 || It::traits::arrangement::splits ||
                length_of<typename It::place::steps> != 0 || !std::is_class_v<typename It::traits::element> ||
                !std::is_trivially_copyable_v<typename It::traits::element> || It::how::pieces == 1 || bytes > 32) {
    return mp::mp_list<>{};
  } else {
    using buffer = typename buffer_parts<typename It::buffer>::template with<typename It::traits::arrangement,
                                                                             aligned_struct<bytes>>;
    return mp::mp_list<rewrite<why::align_struct_to<why::bytes<bytes>>, rebound<buffer, Access>>>{};
  }
}

/// In global memory, the base that aligns the first lane of the worst request to a sector. In shared memory, if the
/// worst request depends on the base's unknown offset, a base with a fixed offset.
template <class Access, class Verdict>
constexpr auto moved_base() {
  using it = rewriting<Access>;
  constexpr bool is_global = it::traits::space == space::global;
  constexpr witness seen = Verdict::found.misaligned.found ? Verdict::found.misaligned : Verdict::found.most_excess;
  constexpr integer bytes = is_global ? 32 : most(it::how::rule.shift_period, 4);
  using base = aligned_to<bytes, is_global ? floor_remainder(seen.base_offset - seen.address, 32) : 0>;
  using moved = rebound<typename buffer_parts<typename it::buffer>::template aligned<base>, Access>;
  constexpr bool may_help =
      is_global ? seen.cause == cause::off_sector || Verdict::found.misaligned.found : seen.base_offset != 0;
  return std::conditional_t<may_help, mp::mp_list<rewrite<why::move_base_to<base>, moved>>, mp::mp_list<>>{};
}

}  // namespace detail
}  // namespace coalescing
