// Sorts the terms of an offset by how often they change, so that the thread's part is computed once and the part of an
// unrolled loop becomes the instruction's constant.
//
// The compiler does that for a plain sum, but not through a swizzle or a skew. With 64 columns and `i` a loop:
//
//     o = (16 i + lane) * 64 + x
//     o ^ (o >> 3 & 56)   is   1024 i + (p ^ (p >> 3 & 56)),   where p = lane * 64 + x
//
// since a multiple of 512 neither reaches the bits that the swizzle reads nor those that it changes.
#pragma once

#include <coalesce/device/view/compute.hpp>

namespace coalescing::detail::views {

/// What an expression depends on, as a set.
enum dependence : unsigned { on_nothing = 0, on_loop = 1, on_range = 2, on_launch = 4, on_thread = 8 };

template <class Expression>
inline constexpr unsigned dependence_of = on_nothing;
template <class Tag, class... Operands>
inline constexpr unsigned dependence_of<expr<Tag, Operands...>> =
    ((size_of<expr<Tag>>.has_seals ? on_thread : on_nothing) | ... | dependence_of<Operands>);
template <builtin Which>
inline constexpr unsigned dependence_of<builtin_expr<Which>> = Which <= builtin::thread_index ? on_thread : on_launch;
template <auto Name, integer... Bounds>
inline constexpr unsigned dependence_of<expr<loop_tag<Name, Bounds...>>> = on_loop;
template <auto Name, class... Bounds>
inline constexpr unsigned dependence_of<expr<range_tag<Name>, Bounds...>> = on_range;
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
inline constexpr unsigned dependence_of<expr<value_tag<Name, Sharing, First, Step, Count>>> =
    Sharing == sharing::launch ? on_launch : on_thread;
template <std::size_t Position>
inline constexpr unsigned dependence_of<expr<plain_tag<Position>>> = on_thread;

/// Whether some operation other than a sum or a product takes both the thread and a loop.
template <class Expression>
inline constexpr bool mixes_thread_and_loop = false;
template <class Tag, class... Operands>
inline constexpr bool mixes_thread_and_loop<expr<Tag, Operands...>> = (mixes_thread_and_loop<Operands> || ...);
template <operation Operation, class Left, class Right>
inline constexpr bool mixes_thread_and_loop<expr<operation_tag<Operation>, Left, Right>> =
    Operation > operation::multiply&& Operation != operation::shift_left
        ? (dependence_of<Left>& on_thread) != 0 && (dependence_of<Left> & (on_loop | on_range)) != 0
        : mixes_thread_and_loop<Left> || mixes_thread_and_loop<Right>;

/// A number that divides every value of an expression; 0 only for 0 itself.
template <class Expression>
inline constexpr integer factor_of = 1;
template <integer Value>
inline constexpr integer factor_of<number<Value>> = magnitude(Value);
template <auto Name, integer Begin, integer End, integer Step>
inline constexpr integer factor_of<expr<loop_tag<Name, Begin, End, Step>>> = gcd(Begin, Step);
template <auto Name, class Begin, class End, class Step>
inline constexpr integer factor_of<expr<range_tag<Name>, Begin, End, Step>> = gcd(factor_of<Begin>, factor_of<Step>);
template <auto Name, sharing Sharing, integer First, integer Step, integer Count>
inline constexpr integer factor_of<expr<value_tag<Name, Sharing, First, Step, Count>>> = gcd(First,
                                                                                             Count == 1 ? 0 : Step);
template <class Value, class Symbol>
inline constexpr integer factor_of<expr<holding<Value>, Symbol>> = factor_of<Symbol>;
template <int Object, std::size_t Offset, class Expression>
inline constexpr integer factor_of<expr<stored_tag<Object, Offset>, Expression>> = factor_of<Expression>;
template <operation Operation, class Left, class Right>
inline constexpr integer factor_of<expr<operation_tag<Operation>, Left, Right>> =
    Operation == operation::multiply
        ? (is_finite(times(factor_of<Left>, factor_of<Right>)) ? times(factor_of<Left>, factor_of<Right>) : 1)
    : Operation == operation::add || Operation == operation::subtract ? gcd(factor_of<Left>, factor_of<Right>)
                                                                      : 1;

template <operation Operation, class Left, class Right>
using node_of = typename combine<Operation, Left, Right>::type;

/// Leaves out what changes nothing.
template <class Left, class Right>
using plus = std::conditional_t<
    std::is_same_v<Left, number<0>>, Right,
    std::conditional_t<std::is_same_v<Right, number<0>>, Left, node_of<operation::add, Left, Right>>>;

template <class Terms, class Sum = number<0>>
struct sum_of_terms : mp::mp_identity<Sum> {};
template <class First, class... Rest, class Sum>
struct sum_of_terms<mp::mp_list<First, Rest...>, Sum> : sum_of_terms<mp::mp_list<Rest...>, plus<Sum, First>> {};
template <class Terms>
using sum_of = typename sum_of_terms<Terms>::type;

/// The order in which terms are added: per-thread terms; warp-uniform products of a loop variable and a run-time size;
/// terms that depend on a `range`; and terms that are constant once the loops are unrolled.
constexpr int rank_of(unsigned depends) {
  if (depends == on_nothing || depends == on_loop) return 3;
  if ((depends & on_range) != 0) return 2;
  return (depends & (on_loop | on_thread)) == on_loop ? 1 : 0;
}

/// The sum of the terms at each rank, less those that are 0.
template <class Terms, class Own = number<0>, class Sized = number<0>, class Ranged = number<0>,
          class Fixed = number<0>>
struct sorted_terms {
  using type = mp::mp_append<
      kept_unless<std::is_same_v<Own, number<0>>, Own>, kept_unless<std::is_same_v<Sized, number<0>>, Sized>,
      kept_unless<std::is_same_v<Ranged, number<0>>, Ranged>, kept_unless<std::is_same_v<Fixed, number<0>>, Fixed>>;
};
template <class Term, class... Rest, class Own, class Sized, class Ranged, class Fixed>
struct sorted_terms<mp::mp_list<Term, Rest...>, Own, Sized, Ranged, Fixed> {
  template <int Rank, class Sum>
  using with_term = mp::mp_eval_if_c<rank_of(dependence_of<Term>) != Rank, Sum, plus, Sum, Term>;
  using type = typename sorted_terms<mp::mp_list<Rest...>, with_term<0, Own>, with_term<1, Sized>, with_term<2, Ranged>,
                                     with_term<3, Fixed>>::type;
};

/// The terms of a sum, as an `mp_list`. A subexpression that depends on no loop is not split.
template <class Known, class Expression, class Node = typename opened<Expression>::type,
          bool Splits = (dependence_of<Expression> & (on_loop | on_range)) != 0>
struct split : mp::mp_identity<mp::mp_list<Expression>> {};
template <class Known, class Expression>
using terms_of = typename split<Known, Expression>::type;

template <operation Operation, class Terms, class Right>
struct each_by;
template <operation Operation, class... Terms, class Right>
struct each_by<Operation, mp::mp_list<Terms...>, Right>
    : mp::mp_identity<mp::mp_list<node_of<Operation, Terms, Right>...>> {};

/// Partitions the terms into thread-independent multiples of `Period`, and the sum of the rest.
template <class Terms, integer Period>
struct parted;
template <class... Terms, integer Period>
struct parted<mp::mp_list<Terms...>, Period> {
  template <class Term>
  static constexpr bool is_whole = (dependence_of<Term> & on_thread) == 0 && factor_of<Term> % Period == 0;
  using whole = mp::mp_append<kept_unless<!is_whole<Terms>, Terms>...>;
  using rest = sum_of<mp::mp_append<kept_unless<is_whole<Terms>, Terms>...>>;
};

template <class Known, class Expression, operation Operation, class Left, class Right>
constexpr auto split_operation() {
  constexpr integer by = value_of<Right>;
  constexpr interval right = range_of<Right, Known>;
  if constexpr (Operation == operation::add) {
    return mp::mp_append<terms_of<Known, Left>, terms_of<Known, Right>>{};
  } else if constexpr (Operation == operation::subtract) {
    return mp::mp_append<terms_of<Known, Left>,
                         typename each_by<operation::multiply, terms_of<Known, Right>, number<-1>>::type>{};
  } else if constexpr ((Operation == operation::multiply || Operation == operation::shift_left) && is_number<Right>) {
    return typename each_by<Operation, terms_of<Known, Left>, Right>::type{};
  } else if constexpr (Operation == operation::multiply && (dependence_of<Right> & ~on_launch) == 0) {
    return typename each_by<Operation, typename sorted_terms<terms_of<Known, Left>>::type, Right>::type{};
  } else if constexpr (Operation == operation::multiply && is_number<Left>) {
    return typename each_by<Operation, terms_of<Known, Right>, Left>::type{};
  } else if constexpr (Operation == operation::bit_and && is_number<Right> && by > 0) {
    using left = parted<terms_of<Known, Left>, power_of_two_above(by)>;
    return mp::mp_list<node_of<Operation, typename left::rest, Right>>{};
  } else if constexpr (Operation == operation::bit_xor && right.low >= 0 && right.high <= int_max) {
    using left = parted<terms_of<Known, Left>, power_of_two_above(right.high)>;
    return mp::mp_push_back<typename left::whole,
                            node_of<Operation, typename left::rest, sum_of<terms_of<Known, Right>>>>{};
  } else if constexpr (Operation == operation::shift_right && by > 0 && by < 31) {
    using left = parted<terms_of<Known, Left>, integer{1} << by>;
    return mp::mp_push_back<typename each_by<Operation, typename left::whole, Right>::type,
                            node_of<Operation, typename left::rest, Right>>{};
  } else if constexpr ((Operation == operation::divide || Operation == operation::remainder) && by > 0) {
    // Division rounds towards zero, so a multiple can be factored out only if nothing is negative.
    using left = parted<terms_of<Known, Left>, by>;
    using rest = node_of<Operation, typename left::rest, Right>;
    if constexpr (range_of<Left, Known>.low < 0 || range_of<typename left::rest, Known>.low < 0)
      return mp::mp_list<Expression>{};
    else if constexpr (Operation == operation::remainder)
      return mp::mp_list<rest>{};
    else
      return mp::mp_push_back<typename each_by<Operation, typename left::whole, Right>::type, rest>{};
  } else {
    return mp::mp_list<Expression>{};
  }
}

template <class Known, class Expression, operation Operation, class Left, class Right>
struct split<Known, Expression, expr<operation_tag<Operation>, Left, Right>, true> {
  using type = decltype(split_operation<Known, Expression, Operation, Left, Right>());
};

}  // namespace coalescing::detail::views
