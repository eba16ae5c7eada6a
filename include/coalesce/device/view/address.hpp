// Adds a byte offset to a pointer the way hand-written code does: with array subscripts, which compile to a widening
// multiply-add, and constants, which become the instruction's immediate offset.
#pragma once

#include <coalesce/device/view/terms.hpp>

namespace coalescing::detail::views {

/// A sum of a constant and of terms that vary. `unit` divides the latter, and `in<Unit>` counts them in such units.
template <class Offset>
struct scaled_sum {
  static constexpr integer constant = 0;
  static constexpr integer unit = 1;
  static constexpr int varying = 1;
  template <integer Unit>
  using in = Offset;
};
template <integer Bytes>
struct scaled_sum<number<Bytes>> {
  static constexpr integer constant = Bytes;
  static constexpr integer unit = 0;
  static constexpr int varying = 0;
  template <integer Unit>
  using in = number<0>;
};
template <class Index, integer Bytes>
struct scaled_sum<expr<operation_tag<operation::multiply>, Index, number<Bytes>>> {
  static constexpr integer constant = 0;
  static constexpr integer unit = magnitude(Bytes);
  static constexpr int varying = Bytes == 0 ? 0 : 1;
  template <integer Unit>
  using in = std::conditional_t<Bytes == Unit, Index, node_of<operation::multiply, Index, number<Bytes / Unit>>>;
};
template <class Left, class Right>
struct scaled_sum<expr<operation_tag<operation::add>, Left, Right>> {
  static constexpr integer constant = scaled_sum<Left>::constant + scaled_sum<Right>::constant;
  static constexpr integer unit = gcd(scaled_sum<Left>::unit, scaled_sum<Right>::unit);
  static constexpr int varying = scaled_sum<Left>::varying + scaled_sum<Right>::varying;
  template <integer Unit>
  using in = plus<typename scaled_sum<Left>::template in<Unit>, typename scaled_sum<Right>::template in<Unit>>;
};

template <integer Bytes>
struct chunk {
  char bytes[Bytes];
};

template <integer Unit, class Count, integer Constant>
struct subscript {
  COALESCE_DETAIL_INLINE static char* after(char* base, objects in) {
    return reinterpret_cast<char*>(reinterpret_cast<chunk<Unit>*>(base) + Count::of(in)) + Constant;
  }
};

template <class Offset>
inline constexpr integer unit_of =
    scaled_sum<Offset>::unit > 0 && scaled_sum<Offset>::unit <= int_max ? scaled_sum<Offset>::unit : 1;
template <class Offset>
using count_of = typename scaled_sum<Offset>::template in<unit_of<Offset>>;

/// Add several varying terms in 32 bits if they fit. Added separately, each would keep a 64-bit pointer in registers.
template <class Known, class Given, class Offset,
          bool Together = (scaled_sum<Offset>::varying >= 2 && fits_int<count_of<Offset>, Known>)>
struct subscripts_of {
  using type =
      mp::mp_list<subscript<unit_of<Offset>, plan_for<Known, Given, count_of<Offset>>, scaled_sum<Offset>::constant>>;
};
template <class Known, class Given, class Left, class Right>
struct subscripts_of<Known, Given, expr<operation_tag<operation::add>, Left, Right>, false> {
  using type = mp::mp_append<typename subscripts_of<Known, Given, Left>::type,
                             typename subscripts_of<Known, Given, Right>::type>;
};

template <class Known, class Given, class Groups>
struct subscripts_by_group;
template <class Known, class Given, class... Groups>
struct subscripts_by_group<Known, Given, mp::mp_list<Groups...>> {
  using type = mp::mp_list<subscript<1, plan_for<Known, Given, Groups>, 0>...>;
};

/// The compiler reassociates a plain 32-bit sum well. It needs help with a swizzle, and where it would keep a 64-bit
/// pointer for each iteration of an unrolled loop.
template <class Known, class Given, class Offset>
constexpr auto find_subscripts() {
  constexpr bool is_wide_in_a_loop = (dependence_of<Offset> & on_loop) != 0 && !fits_int<count_of<Offset>, Known>;
  if constexpr (mixes_thread_and_loop<Offset> || is_wide_in_a_loop) {
    return typename subscripts_by_group<Known, Given, typename sorted_terms<terms_of<Known, Offset>>::type>::type{};
  } else {
    return typename subscripts_of<Known, Given, Offset>::type{};
  }
}

/// A plan whose result is an address. The last of its objects is the array of bases, and `Which` picks one.
template <class Which, class Subscripts, int Bases>
struct address_plan;
template <class Which, class... Subscripts, int Bases>
struct address_plan<Which, mp::mp_list<Subscripts...>, Bases> {
  COALESCE_DETAIL_INLINE static char* of(objects in) {
    char* at = static_cast<char* const*>(in[Bases])[Which::of(in)];
    ((at = Subscripts::after(at, in)), ...);
    return at;
  }
};

}  // namespace coalescing::detail::views
