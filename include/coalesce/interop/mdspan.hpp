// mdspan's mappings as the layouts of buffers, and layouts as mdspan's policies. It serves `cuda::std::mdspan` and
// `std::mdspan`, whichever the compiler has.
#pragma once

#include <coalesce/check.hpp>
#include <coalesce/interop/mdspan_layout.hpp>
#include <coalesce/interop/modes.hpp>
#include <coalesce/support/compiler.hpp>
#include <coalesce/support/mp11.hpp>

#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/array>
#include <cuda/std/mdspan>
#endif
#if COALESCE_DETAIL_STANDARD > 202002L && __has_include(<mdspan>)
#include <array>
#include <mdspan>
#endif

namespace coalescing {
namespace why {
template <class>
struct not_a_left_right_or_strided_mapping;
}  // namespace why

namespace detail {

enum class ordering { unknown, left, right, strided };

template <class Policy>
inline constexpr ordering ordering_of = ordering::unknown;

#if __has_include(<cuda/std/mdspan>)
template <>
inline constexpr ordering ordering_of<cuda::std::layout_left> = ordering::left;
template <>
inline constexpr ordering ordering_of<cuda::std::layout_right> = ordering::right;
template <>
inline constexpr ordering ordering_of<cuda::std::layout_stride> = ordering::strided;
template <class Index, std::size_t... Sizes>
struct library_of<cuda::std::extents<Index, Sizes...>> {
  using strided = cuda::std::layout_stride::mapping<cuda::std::extents<Index, Sizes...>>;
  using strides = cuda::std::array<Index, sizeof...(Sizes)>;
};
#endif
#ifdef __cpp_lib_mdspan
template <>
inline constexpr ordering ordering_of<std::layout_left> = ordering::left;
template <>
inline constexpr ordering ordering_of<std::layout_right> = ordering::right;
template <>
inline constexpr ordering ordering_of<std::layout_stride> = ordering::strided;
template <class Index, std::size_t... Sizes>
struct library_of<std::extents<Index, Sizes...>> {
  using strided = std::layout_stride::mapping<std::extents<Index, Sizes...>>;
  using strides = std::array<Index, sizeof...(Sizes)>;
};
#endif

template <class... Factors>
using stride_from = decltype((c<1> * ... * Factors{}));

/// The strides of extents that lie one within another, the first of them fastest.
template <class Extents>
struct nested_strides {
  template <class Dimension>
  using at = mp::mp_apply<stride_from, mp::mp_take<Extents, Dimension>>;
  using type = mp::mp_transform<at, mp::mp_iota<mp::mp_size<Extents>>>;
};

/// Left and right mappings. The extents that make up strides are `Params` where they are dynamic.
template <bool Right, class Extents, class... Params>
struct open_mapping {
  template <class List>
  using fastest_first = std::conditional_t<Right, mp::mp_reverse<List>, List>;
  using inner = fastest_first<mp::mp_pop_back<fastest_first<Extents>>>;
  using mistake = params_mistake<mp::mp_count<inner, number<unbounded>>::value, Params...>;

  using filled = typename fill_extents<mp::mp_list<>, inner,
                                       mp::mp_list<mp::mp_eval_or<number<1>, operand_type, Params>...>>::type;
  using extents = mp::mp_push_back<fastest_first<filled>, mp::mp_back<fastest_first<Extents>>>;
  using type =
      std::conditional_t<is_fine<mistake>,
                         plain_modes<fastest_first<extents>, fastest_first<typename nested_strides<extents>::type>>,
                         mistaken_layout<mistake>>;
};

template <bool Right, class Extents, class... Params>
struct nested_mapping : open_mapping<Right, Extents, Params...> {};
/// With static extents they are the library's own layouts, which can be padded.
template <bool Right, integer... Extents>
struct nested_mapping<Right, mp::mp_list<number<Extents>...>>
    : std::conditional_t<((Extents != unbounded) && ...),
                         mp::mp_identity<std::conditional_t<Right, row_major<Extents...>, col_major<Extents...>>>,
                         open_mapping<Right, numbers<Extents...>>> {};

template <class Extents, class... Params>
using strided_mapping = plain_modes<Extents, mp::mp_list<operand_type<Params>...>>;

template <class Policy>
struct own_layout : mp::mp_identity<mistaken_layout<why::not_a_left_right_or_strided_mapping<Policy>>> {};
template <class Layout>
struct own_layout<mdspan_layout<Layout>> : mp::mp_identity<Layout> {};

template <class Policy, class Extents, class... Params>
constexpr auto layout_of_mapping() {
  constexpr ordering order = ordering_of<Policy>;
  if constexpr (order == ordering::unknown) {
    return own_layout<Policy>{};
  } else if constexpr (mp::mp_empty<Extents>::value) {
    return mp::mp_identity<mistaken_layout<why::extents_must_be_positive>>{};
  } else if constexpr (order != ordering::strided) {
    return nested_mapping<order == ordering::right, Extents, Params...>{};
  } else {
    using mistake = params_mistake<mp::mp_size<Extents>::value, Params...>;
    return mp::mp_identity<
        mp::mp_eval_if_c<!is_fine<mistake>, mistaken_layout<mistake>, strided_mapping, Extents, Params...>>{};
  }
}

}  // namespace detail

/// The layout of an `mdspan` or of its mapping. `Params` are the types of expressions: for `layout_stride`, each
/// stride; for `layout_left` and `layout_right`, each dynamic extent but the slowest.
template <class Mapping, class... Params>
using from_mdspan =
    typename decltype(detail::layout_of_mapping<typename Mapping::layout_type,
                                                typename detail::static_extents<typename Mapping::extents_type>::type,
                                                std::remove_cv_t<Params>...>())::type;

}  // namespace coalescing
