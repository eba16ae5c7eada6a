// A buffer: an element type in a memory space, with a layout and facts about its base and size.
#pragma once

#include <coalesce/hardware/request.hpp>
#include <coalesce/layout/arrangements.hpp>

namespace coalescing {

/// The base address is `Offset` bytes past a multiple of `Bytes`.
template <long long Bytes, long long Offset = 0>
struct aligned_to {};

/// A fact for a region placed by hand: it starts this far into dynamic shared memory, which starts on 16 bytes.
template <long long Offset>
using at_byte = aligned_to<16, Offset % 16>;

/// Bounds the next unbounded dimension by an expression of constants and params: `extent_of<decltype(n)>`.
template <class Expression>
struct extent_of {};

/// Bounds the next unbounded dimension by `param<Name, Facts...>`.
template <auto Name, class... Facts>
using extent = extent_of<detail::size_named<Name, Facts...>>;

namespace detail {

template <class Argument>
struct is_alignment : std::false_type {};
template <long long Bytes, long long Offset>
struct is_alignment<aligned_to<Bytes, Offset>> : std::true_type {};

/// Parses the arguments of a buffer. Each specialization consumes one.
template <class Mistake, class Arrangement, class Alignment, class Extents, class... Rest>
struct buffer_arguments {
  using mistake = Mistake;
  using arrangement = Arrangement;
  using alignment = Alignment;
  using extents = Extents;
};
template <class Arrangement, class Alignment, class Extents, long long Bytes, long long Offset, class... Rest>
    struct buffer_arguments<void, Arrangement, Alignment, Extents, aligned_to<Bytes, Offset>, Rest...>
    : buffer_arguments < unless<is_fine<Alignment> && is_power_of_two(Bytes) && 0 <= Offset &&
                                    Offset<Bytes, why::alignment_must_be_one_power_of_two_above_its_offset>,
                                Arrangement, numbers<Bytes, Offset>, Extents, Rest...> {};
template <class Arrangement, class Alignment, class Extents, class Expression, class... Rest>
struct buffer_arguments<void, Arrangement, Alignment, Extents, extent_of<Expression>, Rest...>
    : buffer_arguments<operand_mistake<std::remove_cv_t<Expression>>, Arrangement, Alignment,
                       mp::mp_append<Extents, mp::mp_list<folded<operand_or<std::remove_cv_t<Expression>, number<1>>>>>,
                       Rest...> {};

/// An adapter specializes these: for another library's layouts, and for its elements that are packed below a byte.
template <class Type>
struct foreign_layout {
  using type = Type;
};
template <class Element, class = void>
inline constexpr bool is_packed = false;

template <class Type>
using as_arrangement = mp::mp_if_c<std::is_base_of_v<arrangement_base, Type>, Type,
                                   aos<typename foreign_layout<std::remove_cv_t<Type>>::type>>;
template <class Type>
using layout_in = typename as_arrangement<Type>::layout;

/// The base class of facts that do not affect offsets, such as a name. Their users search the buffer's arguments.
struct note_base {};

template <class Arrangement, class Alignment, class Extents, class Next, class... Rest>
struct buffer_arguments<void, Arrangement, Alignment, Extents, Next, Rest...>
    : mp::mp_if_c<std::is_base_of_v<note_base, Next>, buffer_arguments<void, Arrangement, Alignment, Extents, Rest...>,
                  buffer_arguments<first_mistake<unless<is_layout<layout_in<Next>>,
                                                        why::not_a_layout_or_a_fact_about_a_buffer<layout_in<Next>>>,
                                                 unless<is_fine<Arrangement>, why::buffer_has_two_layouts>>,
                                   mp::mp_if_c<is_layout<layout_in<Next>>, as_arrangement<Next>, void>, Alignment,
                                   Extents, Rest...>> {};

/// `float[32][33]` is floats in `row_major<32, 33>`, and `float[]` floats in `linear`.
template <class Type, integer... Extents>
struct array_shape {
  using element = Type;
  using layout = mp::mp_if_c<sizeof...(Extents) == 0, linear, row_major<Extents...>>;
};
template <class Type, std::size_t Size, integer... Extents>
struct array_shape<Type[Size], Extents...> : array_shape<Type, Extents..., Size> {};

/// `float[][33]`, as `extern __shared__` declares it.
template <class Rows>
struct open_rows : layout_defaults {
  using extents = mp::mp_append<numbers<unbounded>, typename Rows::extents>;
  static constexpr bool grows_by_rows = true;

  template <class First, class... Rest>
  COALESCE_HOST_DEVICE static constexpr auto offset(First first, Rest... rest) {
    return first * number<Rows::size>{} + Rows::offset(rest...);
  }
};
template <class Type>
struct array_shape<Type[]> {
  using element = typename array_shape<Type>::element;
  using layout = mp::mp_if_c<std::is_array_v<Type>, open_rows<typename array_shape<Type>::layout>, linear>;
};

/// Puts the stated extents in the places of the unbounded ones.
template <class Done, class Extents, class Stated>
struct fill_extents {
  using type = mp::mp_append<Done, Extents>;
  using mistake = unless<length_of<Stated> == 0, why::more_extents_than_unbounded_dimensions>;
};
template <class... Done, class Extent, class... Extents, class Next, class... Stated>
struct fill_extents<mp::mp_list<Done...>, mp::mp_list<Extent, Extents...>, mp::mp_list<Next, Stated...>>
    : mp::mp_if_c<std::is_same_v<Extent, number<unbounded>>,
                  fill_extents<mp::mp_list<Done..., Next>, mp::mp_list<Extents...>, mp::mp_list<Stated...>>,
                  fill_extents<mp::mp_list<Done..., Extent>, mp::mp_list<Extents...>, mp::mp_list<Next, Stated...>>> {};

/// An array type gives the shape, unless a layout does; then the whole array is one element.
template <class Type, class Arrangement, class Layout = typename Arrangement::layout>
struct shaped_by {
  using element = Type;
  using arrangement = typename Arrangement::template with_layout<Layout>;
};
template <class Type, class Arrangement>
struct shaped_by<Type, Arrangement, linear> {
  using element = typename array_shape<Type>::element;
  using arrangement = typename Arrangement::template with_layout<typename array_shape<Type>::layout>;
};

/// Intermediate types are default parameters, because nvcc expands every use of an alias in full for the host compiler.
template <
    space Space, class Type, class Said,
    class Shaped = shaped_by<Type, mp::mp_if_c<is_fine<typename Said::arrangement>, aos<>, typename Said::arrangement>>,
    class Element = std::remove_cv_t<typename Shaped::element>, class Arrangement = typename Shaped::arrangement,
    class Layout = mp::mp_if_c<Arrangement::splits, typename Arrangement::layout,
                               typename for_element<typename Arrangement::layout, sizeof(Element)>::type>,
    class Filled = fill_extents<mp::mp_list<>, typename Layout::extents, typename Said::extents>,
    class Alignment = mp::mp_if_c<is_fine<typename Said::alignment>,
                                  numbers<Space == space::global ? most(256, alignof(Element)) : alignof(Element), 0>,
                                  typename Said::alignment>>
struct resolved_buffer {
  using element = Element;
  /// With the layout as the user wrote it.
  using arrangement = Arrangement;
  using layout = Layout;
  static constexpr coalescing::space space = Space;
  static constexpr bool is_const = std::is_const_v<typename Shaped::element>;

  /// One expression for each dimension; `number<unbounded>` where there is no bound.
  using extents = typename Filled::type;
  static constexpr int rank = length_of<extents>;
  static constexpr int fastest = layout::fastest < 0 ? rank - 1 : layout::fastest;
  static constexpr integer base_alignment = value_of<mp::mp_first<Alignment>>;
  static constexpr integer base_offset = value_of<mp::mp_at_c<Alignment, 1>>;

  using mistake =
      first_mistake<typename Said::mistake, typename layout::mistake, typename arrangement_mistake<arrangement>::type,
                    typename Filled::mistake,
                    unless<!is_packed<element>, why::element_is_under_a_byte_so_describe_its_bytes<element>>,
                    unless<!arrangement::splits || !std::is_class_v<element> || is_record<element>,
                           why::record_not_declared_with_COALESCE_RECORD<element>>,
                    unless<!arrangement::splits || !layout::in_bytes, why::pitch_in_bytes_needs_a_plain_aos_layout>>;

  /// The elements of storage, as an expression; `number<unbounded>` if that is not known.
  COALESCE_HOST_DEVICE static constexpr auto count() {
    using outer = mp::mp_first<extents>;
    if constexpr (layout::size != unbounded) {
      return number<layout::size>{};
    } else if constexpr (std::is_same_v<outer, number<unbounded>> || !layout::grows_by_rows) {
      return number<unbounded>{};
    } else {
      return past_the_end(outer{}, mp::mp_drop_c<extents, 1>{});
    }
  }

  /// The offset in bytes, from the layout's offset and a path.
  template <class Offset, class... Steps>
  COALESCE_HOST_DEVICE static constexpr auto place(Offset offset, Steps... steps) {
    if constexpr (layout::in_bytes) {
      return offset + path<element, Steps...>::template offset<0>(steps...);
    } else {
      return arrangement::template place<element>(count(), offset, steps...);
    }
  }

  template <class... Coordinates>
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at) {
    if constexpr (layout::in_bytes) {
      return layout::offset(number<sizeof(element)>{}, at...);
    } else {
      return layout::offset(at...);
    }
  }

 private:
  template <class Outer, class... Inner>
  COALESCE_HOST_DEVICE static constexpr auto past_the_end(Outer /*outer*/, mp::mp_list<Inner...> /*inner*/) {
    return typename storage_end<layout>::template at<Outer, mp::mp_first<mp::mp_list<number<0>, Inner>>...>{};
  }
};

template <class Type, class = void>
inline constexpr bool is_an_element = false;
template <class Type>
inline constexpr bool is_an_element<
    Type, std::enable_if_t<std::is_object_v<Type>, std::void_t<decltype(sizeof(std::remove_all_extents_t<Type>))>>> =
    true;

/// A type without a size is an error. `char` replaces it until that is reported.
template <space Space, class Type, class... Arguments>
struct buffer_traits
    : resolved_buffer<
          Space, mp::mp_if_c<is_an_element<std::remove_reference_t<Type>>, std::remove_reference_t<Type>, char>,
          buffer_arguments<
              unless<is_an_element<std::remove_reference_t<Type>>, why::element_must_be_a_complete_type<Type>>, void,
              void, mp::mp_list<>, Arguments...>> {};

struct buffer_base {};

template <class Type>
inline constexpr bool is_buffer = std::is_base_of_v<buffer_base, Type>;

}  // namespace detail

// Only the compiler can refuse `shared<float, 32, 32>`, or `soa` without its brackets. g++ prints the parameters of the
// declarations here when it does, so their name says what to write.
template <class Element, class... TypesOnly_PutSizesInAnArrayType_AndBracketsAfterSoa>
struct global;
template <class Element, class... TypesOnly_PutSizesInAnArrayType_AndBracketsAfterSoa>
struct shared;
template <class Element, class... TypesOnly_PutSizesInAnArrayType_AndBracketsAfterSoa>
struct constant;

/// Global memory. The base is on a 256-byte boundary, as `cudaMalloc` gives, unless `aligned_to` says otherwise.
template <class Element, class... LayoutAndFacts>
struct global : detail::buffer_base {
  using traits = detail::buffer_traits<space::global, Element, LayoutAndFacts...>;
};

/// Shared memory. The base is aligned only as the element is, unless `aligned_to` says more.
template <class Element, class... LayoutAndFacts>
struct shared : detail::buffer_base {
  using traits = detail::buffer_traits<space::shared, Element, LayoutAndFacts...>;
};

/// Constant memory, aligned as shared memory is.
template <class Element, class... LayoutAndFacts>
struct constant : detail::buffer_base {
  using traits = detail::buffer_traits<space::constant, Element, LayoutAndFacts...>;
};

}  // namespace coalescing
