// The library's own layouts as modes, where digits and strides can express them.
#pragma once

#include <coalesce/interop/modes.hpp>

namespace coalescing::detail {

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

}  // namespace coalescing::detail
