// Fixes for a misaligned buffer that may not move: narrower instructions, or a peeled head. None is verified here.
#pragma once

#include <coalesce/advice/other_buffers.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class> struct use_narrower;
template <class> struct peel_a_head_up_to;
// clang-format on
}  // namespace why

namespace detail {

template <class Access>
using fastest_index = mp::mp_at_c<typename Access::site::place::coordinates, Access::site::place::traits::fastest>;

/// The same load or store, shifted by `Elements` along its row.
template <class Access, class Elements, class Place = typename Access::site::place>
using moved_along = typename Access::template at<
    site<Access::site::operation,
         place<typename buffer_at<Place>::type,
               mp::mp_append<mp::mp_take_c<typename Place::coordinates, Place::traits::fastest>,
                             mp::mp_list<decltype(fastest_index<Access>{} + Elements{})>,
                             mp::mp_drop_c<typename Place::coordinates, Place::traits::fastest + 1>>,
               typename Place::steps>>>;

/// Several instructions in place of one that is misaligned. A vector's parts become the turns of a loop named '#'.
template <class Access, integer Width, class How = typename rewriting<Access>::how>
constexpr auto narrower() {
  using tag = why::use_narrower<why::width<Width>>;
  if constexpr (!rewriting<Access>::loads_or_stores || Width >= How::width ||
                (How::length > 1 && (is_within_element<typename Access::site::place> || Width < How::bytes))) {
    return mp::mp_list<>{};
  } else if constexpr (How::length == 1) {
    return mp::mp_list<rewrite<tag, decltype(Access{}.width(number<Width>{}))>>{};
  } else {
    return mp::mp_list<rewrite<tag, decltype(moved_along<Access, loop_expr<'#', 0, How::length, Width / How::bytes>>{}
                                                 .width(number<Width>{}))>>{};
  }
}

template <class Access>
using narrower_widths =
    mp::mp_append<decltype(narrower<Access, 16>()), decltype(narrower<Access, 8>()), decltype(narrower<Access, 4>()),
                  decltype(narrower<Access, 2>()), decltype(narrower<Access, 1>())>;

/// Whether `Next`, a later value of a symbol, is one that it takes.
template <class Symbol, class Next>
struct is_reached : mp::mp_identity<always> {};
template <auto Name, class Begin, class End, class Step, class Next>
struct is_reached<expr<range_tag<Name>, Begin, End, Step>, Next> : mp::mp_identity<decltype(Next{} < End{})> {};

/// Loop peeling: shifts a contiguous access by a few elements, so that it starts on a sector. The skipped elements are
/// the head. Lanes that now fail a guard or pass the row's end leave a tail. The kernel must handle both separately.
template <class Access, class Runner,
          class First = replaced<typename Access::site::place::coordinates, becomes<Runner, number<0>>>>
struct peeling;
template <class Access, class Runner, class... First>
struct peeling<Access, Runner, mp::mp_list<First...>> {
  using it = rewriting<Access>;
  using sector = number<32>;
  using length = number<it::how::length>;
  using start = decltype(it::traits::place(it::traits::offset(First{}...)) + number<it::traits::base_offset % 32>{});
  using head = decltype((sector{} - start{} % sector{}) % sector{} / number<it::how::bytes>{});
  using next = decltype(Runner{} + (head{} + length{} - number<1>{}) / length{});

  template <class Other, class Traits = typename Other::site::place::traits,
            class Extent = mp::mp_at_c<typename Traits::extents, Traits::fastest>>
  using within_its_row = std::conditional_t<std::is_same_v<Extent, number<unbounded>>, always,
                                            decltype(fastest_index<Other>{} + head{} + length{} <= Extent{})>;
  /// Every access of the kernel that is indexed by the same lanes must be shifted by the same head.
  template <class Other>
  using of = typename moved_along<Other, head>::template with<
      mp::mp_fold<mp::mp_remove<mp::mp_list<replaced<typename Other::guard, becomes<Runner, next>>,
                                            typename is_reached<Runner, next>::type, within_its_row<Other>>,
                                always>,
                  typename Other::guard, both_guards>,
      typename Other::blocks, typename Other::grid>;

  /// If the base's alignment is unknown, the head absorbs that too, and the new base is the address after the head.
  using buffer = std::conditional_t<
      (it::traits::base_alignment >= 32), typename buffer_at<typename it::place>::type,
      typename buffer_parts<typename it::buffer>::template aligned<aligned_to<32, it::traits::base_offset>>>;
  using type = rewrite<why::peel_a_head_up_to<why::bytes<32>>, rebound<buffer, of<Access>>>;
};

template <class Access>
struct runs_along {
  template <class Symbol>
  using fn = mp::mp_bool<slope<Symbol, fastest_index<Access>> == rewriting<Access>::how::length>;
};

/// The symbols along which consecutive lanes access consecutive elements.
template <class Access>
using runners_of = mp::mp_copy_if_q<lane_symbols<Access>, runs_along<Access>>;

template <class Access, class It = rewriting<Access>>
constexpr auto peeled() {
  if constexpr (It::traits::space != space::global || !It::loads_or_stores || mp::mp_empty<runners_of<Access>>::value ||
                !mp::mp_empty<typename It::place::steps>::value || It::traits::arrangement::splits ||
                32 % It::how::bytes != 0) {
    return mp::mp_list<>{};
  } else {
    return mp::mp_list<typename peeling<Access, mp::mp_first<runners_of<Access>>>::type>{};
  }
}

}  // namespace detail
}  // namespace coalescing
