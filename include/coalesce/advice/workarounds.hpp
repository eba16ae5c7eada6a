// Fixes for a misaligned buffer that may not move: narrower instructions, or a peeled head. None is verified here.
#pragma once

#include <coalesce/advice/other_buffers.hpp>

namespace coalescing::detail {

template <class Access>
using fastest_index = mp::mp_at_c<typename Access::site::place::coordinates, traits_of<Access>::fastest>;

/// The same load or store, shifted along its row.
template <class Access, class Elements>
constexpr auto moved_along(Elements elements) {
  using old = typename Access::site::place;
  using coordinates = mp::mp_replace_at_c<typename old::coordinates, old::traits::fastest,
                                          decltype(fastest_index<Access>{} + elements)>;
  return typename Access::template at<site<Access::site::operation, typename old::template at<coordinates>>>{};
}

/// Several instructions in place of one that is misaligned. A vector's parts become the turns of a loop named '#'.
template <class Access, integer Width, class How = how_of<Access>>
constexpr auto narrower() {
  using tag = why::use_narrower<why::width<Width>>;
  if constexpr (loads_or_stores<Access> && Width < How::width) {
    if constexpr (How::length == 1) {
      return rewrite<tag, decltype(Access{}.width(number<Width>{}))>{};
    } else if constexpr (!is_within_element<typename Access::site::place> && Width >= How::bytes) {
      return rewrite<
          tag, decltype(moved_along<Access>(loop<'#', 0, How::length, Width / How::bytes>).width(number<Width>{}))>{};
    }
  }
}

template <class Access, integer... Widths>
using narrower_widths = options_in<decltype(narrower<Access, Widths>())...>;

/// Whether `next`, a later value of a symbol, is one that it takes.
always is_reached(...);
template <auto Name, class Begin, class End, class Step, class Next>
auto is_reached(expr<range_tag<Name>, Begin, End, Step>, Next next) -> decltype(next < End{});

/// The symbols along which consecutive lanes access consecutive elements.
template <class Access>
struct runners_of {
  template <class Symbol>
  using runs = mp::mp_bool<slope<Symbol, fastest_index<Access>> == how_of<Access>::length>;
  using type = mp::mp_copy_if<lane_symbols<Access>, runs>;
};

/// Loop peeling: shifts a contiguous access by a few elements, so that it starts on a sector. The skipped elements are
/// the head. Lanes that now fail a guard or pass the row's end leave a tail. The kernel must handle both separately.
template <class Access, class Runner = mp::mp_first<typename runners_of<Access>::type>>
struct peeling {
  using traits = traits_of<Access>;
  using how = how_of<Access>;
  static constexpr number<32> sector{};
  static constexpr number<how::length> length{};
  using first = replaced<Access, becomes<Runner, number<0>>>;
  using start = decltype(traits::place(element_offset_of<first>{}) + number<traits::base_offset % 32>{});
  using head = decltype((sector - start{} % sector) % sector / number<how::bytes>{});
  using next = decltype(Runner{} + (head{} + length - number<1>{}) / length);

  /// Every global access of the kernel that is indexed by the same lanes must be shifted by the same head.
  template <class Other>
  struct follows : mp::mp_bool<traits_of<Other>::space == space::global &&
                               contains_any<typename Other::site::place::coordinates, Runner>> {};
  template <class Other>
  struct can_follow : mp::mp_bool<loads_or_stores<Other> && slope<Runner, fastest_index<Other>> == how::length> {};

  template <class Other>
  static constexpr auto shifted() {
    using guard = typename Other::guard;
    using extent = mp::mp_at_c<typename traits_of<Other>::extents, traits_of<Other>::fastest>;
    using within_its_row = mp::mp_if_c<std::is_same_v<extent, number<unbounded>>, always,
                                       decltype(fastest_index<Other>{} + head{} + length <= extent{})>;
    using guards =
        mp::mp_list<replaced<guard, becomes<Runner, next>>, decltype(is_reached(Runner{}, next{})), within_its_row>;
    using guarded = typename Other::template with<mp::mp_fold<mp::mp_remove<guards, always>, guard, both_guards>,
                                                  typename Other::blocks, typename Other::grid>;
    return moved_along<guarded>(head{});
  }
  template <class Other>
  using of = mp::mp_if_c<follows<Other>::value, decltype(shifted<Other>()), Other>;

  using tag = why::peel_a_head_up_to<why::bytes<32>>;
  /// If the base's alignment is unknown, the head absorbs that too, and the new base is the address after the head.
  using access = mp::mp_if_c<(traits::base_alignment >= 32), of<Access>,
                             rebound<aligned_as<buffer_of<Access>, 32, traits::base_offset>, of<Access>>>;
};

template <class Access>
constexpr auto peeled() {
  if constexpr (traits_of<Access>::space == space::global && loads_or_stores<Access> && names_no_field<Access> &&
                length_of<typename runners_of<Access>::type> != 0 && 32 % how_of<Access>::bytes == 0)
    return mp::mp_list<peeling<Access>>{};
}

}  // namespace coalescing::detail
