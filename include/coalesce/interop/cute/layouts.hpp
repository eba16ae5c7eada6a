// CuTe's layouts as the layouts of buffers.
#pragma once

#include <coalesce/interop/cute/short_names.hpp>
#include <coalesce/interop/modes.hpp>
#include <coalesce/layout/buffer.hpp>
#include <coalesce/support/compiler.hpp>
#include <coalesce/support/mp11.hpp>

#include <cute/tensor.hpp>

namespace coalescing {
namespace why {
template <class>
struct not_a_cute_layout_or_a_swizzle_of_one;
struct only_the_last_extent_of_a_mode_may_be_dynamic;
template <class, class>
struct swizzled_pointer_is_for_another_element_size;
}  // namespace why

template <class Layout, class... Params>
struct from_cute;

namespace detail {

/// The integers of a nested shape or stride, as an `mp_list`.
template <class Type>
struct flat {
  using type = mp::mp_list<Type>;
};
template <class... Parts>
struct flat<cute::tuple<Parts...>> {
  using type = mp::mp_append<typename flat<Parts>::type...>;
};

template <class Type>
struct top_modes {
  using type = mp::mp_list<Type>;
};
template <class... Parts>
struct top_modes<cute::tuple<Parts...>> {
  using type = mp::mp_list<Parts...>;
};

template <class Type>
using is_dynamic = mp::mp_bool<!std::is_empty_v<Type>>;
template <class Type>
using count_dynamic = mp::mp_count_if<typename flat<Type>::type, is_dynamic>;

/// Adds a digit to a mode, and merges it with the previous digit if the two are contiguous.
template <class Mode, class Digit, class Last = mp::mp_back<mp::mp_push_front<Mode, void>>, class = void>
struct with_digit : mp::mp_identity<mp::mp_push_back<Mode, Digit>> {};
template <class Mode, integer Extent, integer Stride, integer LastExtent, integer LastStride>
struct with_digit<Mode, digit<number<Extent>, number<Stride>>, digit<number<LastExtent>, number<LastStride>>,
                  std::enable_if_t<Extent != unbounded && Stride == LastExtent * LastStride>>
    : mp::mp_identity<mp::mp_push_back<mp::mp_pop_back<Mode>, digit<number<LastExtent * Extent>, number<LastStride>>>> {
};

/// Converts the digits of one mode. Each run-time stride consumes one of `Params`.
template <class Done, class Extents, class Strides, class Params>
struct take_digits {
  using type = Done;
  using unused = Params;
};
template <class Done, class Extent, class... Extents, class Stride, class... Strides, class Params>
struct take_digits<Done, mp::mp_list<Extent, Extents...>, mp::mp_list<Stride, Strides...>, Params> {
  using extent = mp::mp_eval_if<is_dynamic<Extent>, number<unbounded>, operand_type, Extent>;
  using stride = operand_type<mp::mp_eval_if_not<is_dynamic<Stride>, Stride, mp::mp_first, Params>>;
  using rest = take_digits<
      mp::mp_if<std::is_same<extent, number<1>>, Done, typename with_digit<Done, digit<extent, stride>>::type>,
      mp::mp_list<Extents...>, mp::mp_list<Strides...>, mp::mp_drop<Params, mp::mp_int<is_dynamic<Stride>::value>>>;
  using type = typename rest::type;
  using unused = typename rest::unused;
};

template <class Done, class Shapes, class Strides, class Params>
struct take_modes {
  using type = typename simplest<mp::mp_rename<Done, modal>>::type;
};
template <class Done, class Shape, class... Shapes, class Stride, class... Strides, class Params>
struct take_modes<Done, mp::mp_list<Shape, Shapes...>, mp::mp_list<Stride, Strides...>, Params> {
  using mode = take_digits<mp::mp_list<>, typename flat<Shape>::type, typename flat<Stride>::type, Params>;
  using type = typename take_modes<mp::mp_push_back<Done, typename mode::type>, mp::mp_list<Shapes...>,
                                   mp::mp_list<Strides...>, typename mode::unused>::type;
};

template <class Shape>
using is_open_only_at_the_end = mp::mp_none_of<mp::mp_pop_back<typename flat<Shape>::type>, is_dynamic>;

/// A layout that starts `Start` elements in.
template <class Layout, integer Start>
struct starting_at : wrapping<Layout> {
  static constexpr integer size = Layout::size == unbounded ? unbounded : Layout::size + Start;
  static constexpr integer intact = Layout::intact == 0 ? 0 : gcd(Layout::intact, Start);
  using mistake = first_mistake<typename Layout::mistake, unless<(Start >= 0), why::padding_must_not_be_negative>>;

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    return Layout::offset(at...) + number<Start>{};
  }
};

/// CuTe's GMMA swizzles act on absolute byte addresses, so the base must be aligned to the swizzle's period.
template <class Layout, int Bits, int Base, int Shift, int ElementBits>
struct address_swizzle : swizzled<Layout, Bits, Base + 3 - COALESCE_DETAIL_CTZ(ElementBits), Shift> {
  static constexpr integer base_alignment = Bits == 0 ? 1 : integer{1} << (Base + magnitude(Shift) + Bits);
};

template <class Layout, int Bits, int Base, int Shift, int ElementBits, integer ElementBytes>
struct for_element<address_swizzle<Layout, Bits, Base, Shift, ElementBits>, ElementBytes> {
  using type =
      std::conditional_t<ElementBits == 8 * ElementBytes, address_swizzle<Layout, Bits, Base, Shift, ElementBits>,
                         mistaken_layout<why::swizzled_pointer_is_for_another_element_size<
                             why::bytes<ElementBytes>, why::needs<ElementBits / 8>>>>;
};

template <class Type, class... Params>
struct cute_layout {
  using type = mistaken_layout<why::not_a_cute_layout_or_a_swizzle_of_one<if_short<Type>>>;
};
template <class Shape, class Stride, class... Params>
struct cute_layout<cute::Layout<Shape, Stride>, Params...> {
  using shapes = typename top_modes<Shape>::type;
  using mistake = first_mistake<params_mistake<count_dynamic<Stride>::value, Params...>,
                                unless<mp::mp_all_of<shapes, is_open_only_at_the_end>::value,
                                       why::only_the_last_extent_of_a_mode_may_be_dynamic>>;
  using type = typename std::conditional_t<
      is_fine<mistake>, take_modes<mp::mp_list<>, shapes, typename top_modes<Stride>::type, mp::mp_list<Params...>>,
      mp::mp_identity<mistaken_layout<mistake>>>::type;
};

/// The same layout, under a name that an error or advice can show and a user can paste.
template <class Type, class... Params>
struct named_cute_layout {
  using plain = typename cute_layout<Type, Params...>::type;
  using type = std::conditional_t<mp::mp_similar<plain, modal<>>::value, from_cute<Type, Params...>, plain>;
};

template <int Bits, int Base, int Shift, auto Start, class Inner, class... Params>
struct cute_layout<cute::ComposedLayout<cute::Swizzle<Bits, Base, Shift>, cute::C<Start>, Inner>, Params...> {
  using inner = typename named_cute_layout<Inner, Params...>::type;
  using type = swizzled<std::conditional_t<Start == 0, inner, starting_at<inner, Start>>, Bits, Base, Shift>;
};
template <int Bits, int Base, int Shift, int ElementBits, class Inner, class... Params>
struct cute_layout<cute::ComposedLayout<cute::Swizzle<Bits, Base, Shift>, cute::smem_ptr_flag_bits<ElementBits>, Inner>,
                   Params...> {
  using type = address_swizzle<typename named_cute_layout<Inner, Params...>::type, Bits, Base, Shift, ElementBits>;
};

}  // namespace detail

/// A CuTe layout, with one coordinate for each of its top-level modes. `Params` are the types of the expressions that
/// stand for its run-time strides, in order. A layout without those may be given to a buffer as it is.
template <class Layout, class... Params>
struct from_cute : detail::cute_layout<std::decay_t<Layout>, std::remove_cv_t<Params>...>::type {};

namespace detail {

template <class Shape, class Stride>
struct foreign_layout<cute::Layout<Shape, Stride>> : named_cute_layout<cute::Layout<Shape, Stride>> {};
template <class Outer, class Start, class Inner>
struct foreign_layout<cute::ComposedLayout<Outer, Start, Inner>>
    : cute_layout<cute::ComposedLayout<Outer, Start, Inner>> {};

template <class Layout, class... Params, integer ElementBytes>
struct for_element<from_cute<Layout, Params...>, ElementBytes>
    : for_element<typename cute_layout<std::decay_t<Layout>, std::remove_cv_t<Params>...>::type, ElementBytes> {};

// CUTLASS packs its 4-bit types, so `sizeof` would put their elements in the wrong places.
template <class Element>
inline constexpr bool is_packed<Element, std::enable_if_t<cute::is_subbyte_v<Element>>> = true;

}  // namespace detail
}  // namespace coalescing
