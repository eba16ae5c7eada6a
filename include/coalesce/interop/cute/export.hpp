// The layouts of buffers as CuTe's, so that advice can be pasted into a CuTe kernel.
#pragma once

#include <coalesce/interop/cute/layouts.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {
namespace detail {

template <class... Extents, class... Strides>
auto as_cute_mode(mp::mp_list<digit<Extents, Strides>...> /*mode*/) {
  if constexpr (sizeof...(Extents) == 0) {
    return cute::Layout<cute::_1, cute::_0>{};
  } else if constexpr (sizeof...(Extents) == 1) {
    return cute::Layout<cute::Int<int{value_of<Extents>}>..., cute::Int<int{value_of<Strides>}>...>{};
  } else {
    return cute::Layout<cute::Shape<cute::Int<int{value_of<Extents>}>...>,
                        cute::Stride<cute::Int<int{value_of<Strides>}>...>>{};
  }
}

/// The digits that one digit becomes when `Gap` is added after every `Every`, if it does not straddle those places.
template <integer Every, integer Gap>
struct skewing {
  template <class Digit, integer Extent = value_of<typename Digit::extent>,
            integer Stride = value_of<typename Digit::stride>, integer Low = Stride == 0 ? Extent : Every / Stride>
  struct of {
    static constexpr bool is_above = Stride % Every == 0;
    static constexpr bool splits = !is_above && Every % Stride == 0 && Extent > Low&& Extent % most(Low, 1) == 0;
    static constexpr integer reach_below = is_above ? 0 : ((splits ? Low : Extent) - 1) * Stride;
    using type = std::conditional_t<
        splits,
        mp::mp_list<digit<number<Low>, number<Stride>>, digit<number<Extent / most(Low, 1)>, number<Every + Gap>>>,
        plain_mode<number<Extent>, number<is_above ? Stride / Every*(Every + Gap) : Stride>>>;
  };
  template <class... Digits>
  using mode_of = mp::mp_append<typename of<Digits>::type...>;
  template <class Mode>
  using mode = mp::mp_apply<mode_of, Mode>;

  template <class... Digits>
  static constexpr bool never_carries(mp::mp_list<Digits...> /*digits*/) {
    return (0 + ... + of<Digits>::reach_below) < Every;
  }
};

// A layout as modes, or nothing where it has no such form. Overloads, since `padded` and `row_major` derive from these.
void as_modes(...);
template <class... Modes>
modal<Modes...> as_modes(const modal<Modes...>*);
template <bool RowMajor, integer Padding, class Dimensions, integer... Extents>
plain_modes<numbers<Extents...>, typename dense<RowMajor, Padding, Dimensions, Extents...>::strides> as_modes(
    const dense<RowMajor, Padding, Dimensions, Extents...>*);
template <class... Dimensions>
plain_modes<numbers<Dimensions::extent...>, numbers<Dimensions::stride...>> as_modes(const strided<Dimensions...>*);
template <integer Rows, integer Columns, integer TileRows, integer TileColumns,
          std::enable_if_t<Rows % TileRows == 0 && Columns % TileColumns == 0, int> = 0>
modal<mp::mp_list<digit<number<TileRows>, number<TileColumns>>,
                  digit<number<Rows / TileRows>, number<TileRows * Columns>>>,
      mp::mp_list<digit<number<TileColumns>, number<1>>,
                  digit<number<Columns / TileColumns>, number<TileRows * TileColumns>>>>
as_modes(const tiled<Rows, Columns, TileRows, TileColumns>*);

template <class Layout>
struct modes_of;

template <class Layout, integer Every, integer Gap, class Modes = typename modes_of<Layout>::type::modes,
          std::enable_if_t<skewing<Every, Gap>::never_carries(mp::mp_apply<mp::mp_append, Modes>{}), int> = 0>
mp::mp_apply<modal, mp::mp_transform<skewing<Every, Gap>::template mode, Modes>> as_modes(
    const skewed<Layout, Every, Gap>*);

template <class Layout>
struct modes_of {
  using type = decltype(detail::as_modes(static_cast<const Layout*>(nullptr)));
};

template <class Layout>
struct exported;

template <class... Modes>
auto cute_of_modes(modal<Modes...> /*layout*/) {
  return cute::make_layout(detail::as_cute_mode(Modes{})...);
}

template <class Layout>
auto as_cute(const void* /*layout*/) {
  using modes = typename modes_of<Layout>::type;
  constexpr bool possible = !std::is_void_v<modes> && Layout::size != unbounded;
  static_assert(possible, "coalesce: to_cute needs a layout of static shape that strides and swizzles can express");
  return detail::cute_of_modes(std::conditional_t<possible, modes, modal<mp::mp_list<>>>{});
}
template <class, class Layout, int Bits, int Base, int Shift>
cute::ComposedLayout<cute::Swizzle<Bits, Base, Shift>, cute::_0, typename exported<Layout>::type> as_cute(
    const swizzled<Layout, Bits, Base, Shift>*);
template <class, class Layout, integer Start, int Bits, int Base, int Shift>
cute::ComposedLayout<cute::Swizzle<Bits, Base, Shift>, cute::Int<int{Start}>, typename exported<Layout>::type> as_cute(
    const swizzled<starting_at<Layout, Start>, Bits, Base, Shift>*);

template <class Layout>
struct exported {
  using type = decltype(detail::as_cute<Layout>(static_cast<const Layout*>(nullptr)));
};

}  // namespace detail

/// A buffer's layout as a CuTe layout with the same offsets: `to_cute<decltype(advise(a, b))::buffer>`.
template <class Buffer>
using to_cute = typename detail::exported<typename Buffer::traits::layout>::type;

}  // namespace coalescing
