// A place in a buffer: coordinates, then a path into the element.
#pragma once

#include <coalesce/layout/buffer.hpp>

namespace coalescing {
namespace detail {

/// An index as an expression; a field as it is.
template <class Type>
struct step_of : operand_of<Type> {};
template <auto Pointer>
struct step_of<field_tag<Pointer>> {
  using mistake = void;
  using type = field_tag<Pointer>;
};

template <class Type>
COALESCE_HOST_DEVICE constexpr typename step_of<Type>::type as_step(Type value) {
  if constexpr (is_field<Type>) {
    return value;
  } else {
    return detail::as_operand(value);
  }
}

template <class Buffer, class Coordinates, class Steps>
struct place;
template <class Buffer, class... Coordinates, class... Steps>
struct place<Buffer, mp::mp_list<Coordinates...>, mp::mp_list<Steps...>> {
  using traits = typename Buffer::traits;
  using coordinates = mp::mp_list<Coordinates...>;
  using steps = mp::mp_list<Steps...>;
  using path = detail::path<typename traits::element, Steps...>;
  template <class Others>
  using at = place<Buffer, Others, steps>;

  /// In bytes. Under SoA and AoSoA, the path must lead to a leaf.
  COALESCE_HOST_DEVICE static constexpr auto offset(Coordinates... at, Steps... within) {
    return traits::place(traits::offset(at...), within...);
  }
};

/// Divides arguments into coordinates and steps.
template <bool HasSteps>
struct place_from {
  template <class Buffer, class Arguments>
  using type =
      place<Buffer, mp::mp_take_c<Arguments, Buffer::traits::rank>, mp::mp_drop_c<Arguments, Buffer::traits::rank>>;
};
template <>
struct place_from<false> {
  template <class Buffer, class Arguments>
  using type = place<Buffer, Arguments, mp::mp_list<>>;
};

template <class Buffer, class... Arguments>
using place_of =
    typename place_from<sizeof...(Arguments) != Buffer::traits::rank>::template type<Buffer, mp::mp_list<Arguments...>>;

template <class... Arguments>
constexpr int count_leading_indices() {
  int count = 0;
  static_cast<void>(((!is_field<Arguments> && ++count != 0) && ...));
  return count;
}

/// Detects a shape given twice: `shared<float[32][32], swizzled<row_major<32, 32>, ...>>` makes each of 1,024 elements
/// a whole array. Arrays may be elements, but a large one that is accessed whole and has the layout's size is a
/// mistake.
constexpr bool repeats_shape(integer bytes, integer scalar_bytes, integer size, integer places, space memory) {
  constexpr integer more_than_any_gpu_has = 1 << 18;
  const integer count = bytes / scalar_bytes;
  return count > 16 &&
         (count == size || count == places ||
          (memory != space::global && times(size == unbounded ? count : size, bytes) > more_than_any_gpu_has));
}

template <class Traits, class Element = typename Traits::element, class Extents = typename Traits::extents>
inline constexpr bool has_its_shape_twice = false;
template <class Traits, class Row, std::size_t Rows, class... Extents>
inline constexpr bool has_its_shape_twice<Traits, Row[Rows], mp::mp_list<Extents...>> =
    repeats_shape(sizeof(Row[Rows]), sizeof(std::remove_all_extents_t<Row>), Traits::layout::size,
                  volume<most(value_of<Extents>, 0)...>(0, sizeof...(Extents), -1, 0), Traits::space);

template <class Buffer, class... Arguments>
constexpr auto find_place_mistake() {
  if constexpr (!is_buffer<Buffer>) {
    return first_mistake_of<why::not_a_buffer<Buffer>>{};
  } else if constexpr (!is_fine<
                           first_mistake<typename Buffer::traits::mistake, typename step_of<Arguments>::mistake...>>) {
    return first_mistake_of<typename Buffer::traits::mistake, typename step_of<Arguments>::mistake...>{};
  } else {
    constexpr int given = count_leading_indices<Arguments...>();
    constexpr int rank = Buffer::traits::rank;
    if constexpr (given < rank || given > rank + int{std::rank_v<typename Buffer::traits::element>}) {
      return first_mistake_of<why::wrong_number_of_indices<why::given<given>, why::needs<rank>>>{};
    } else if constexpr (sizeof...(Arguments) == rank && has_its_shape_twice<typename Buffer::traits>) {
      return first_mistake_of<why::an_array_type_and_a_layout_both_give_the_shape_so_name_only_the_element>{};
    } else {
      return first_mistake_of<typename place_of<Buffer, typename step_of<Arguments>::type...>::path::mistake>{};
    }
  }
}

template <class Buffer, class... Arguments>
using place_mistake = typename decltype(find_place_mistake<Buffer, Arguments...>())::type;

template <class Traits>
constexpr auto find_bytes() {
  using rows = mp::mp_first<typename Traits::extents>;
  if constexpr (Traits::layout::in_bytes && !std::is_same_v<rows, number<unbounded>>) {
    return Traits::offset(rows{}, number<0>{});
  } else if constexpr (std::is_same_v<decltype(Traits::count()), number<unbounded>>) {
    return number<unbounded>{};
  } else {
    return Traits::arrangement::template bytes<typename Traits::element>(Traits::count());
  }
}

/// The bytes of a buffer, as an expression of its pitch and extents; `number<unbounded>` if they do not tell.
template <class Buffer>
using bytes_expression = folded<decltype(find_bytes<typename Buffer::traits>())>;

template <class Buffer>
inline constexpr bool has_size = !std::is_same_v<bytes_expression<Buffer>, number<unbounded>>;
template <class Buffer>
inline constexpr bool has_static_size = has_size<Buffer>&& is_number<bytes_expression<Buffer>>;

template <class Buffer>
constexpr integer static_bytes() {
  static_assert(has_static_size<Buffer>, "coalesce: this buffer has no size at compile time");
  return value_of<bytes_expression<Buffer>>;
}

}  // namespace detail

/// The storage that a buffer of static size takes, padding included.
template <class Buffer>
inline constexpr long long size_in_bytes = detail::static_bytes<Buffer>();

}  // namespace coalescing
