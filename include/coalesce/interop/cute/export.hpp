// The layouts of buffers as CuTe's, so that advice can be pasted into a CuTe kernel.
#pragma once

#include <coalesce/interop/as_modes.hpp>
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
