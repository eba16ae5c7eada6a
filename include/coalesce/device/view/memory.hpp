// What a view can stand on: a pointer, `storage`, or one pointer for each field of an SoA.
#pragma once

#include <coalesce/device/view/address.hpp>
#include <coalesce/device/view/ledger.hpp>
#include <coalesce/layout/regions.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing {

/// The bytes of a buffer, aligned as it promises: `__shared__ storage<Tile> storage;`. Nothing is constructed in them.
template <class Buffer>
struct alignas(detail::alignment_to_give<Buffer>) storage {
  unsigned char bytes[Buffer::traits::base_offset + size_in_bytes<Buffer>];
};

namespace detail::views {

/// The types at the leaves of a record, in the order listed, an array's once for each element.
template <class Type, bool = is_record<Type>>
struct leaf_types {
  using type = mp::mp_list<Type>;
};
template <class Element, std::size_t Size>
struct leaf_types<Element[Size], false> {
  using type = mp::mp_repeat_c<typename leaf_types<Element>::type, Size>;
};
template <class Member>
using leaves_in = typename leaf_types<typename Member::type>::type;
template <class Members>
using leaves_in_all = mp::mp_apply<mp::mp_append, mp::mp_transform<leaves_in, Members>>;
template <class Record>
struct leaf_types<Record, true> {
  using type = leaves_in_all<member_list<Record>>;
};

/// Which of those leaves a path leads to, as an expression.
template <class Type>
COALESCE_DETAIL_INLINE number<0> leaf_number() {
  return {};
}
template <class Type, class Step, class... Rest>
COALESCE_DETAIL_INLINE auto leaf_number([[maybe_unused]] Step step, Rest... rest) {
  using next = typename path<Type, Step>::type;
  if constexpr (is_field<Step>) {
    using before = leaves_in_all<mp::mp_take<member_list<Type>, member_number<Type, Step>>>;
    return number<mp::mp_size<before>::value>{} + leaf_number<next>(rest...);
  } else {
    return step * number<mp::mp_size<typename leaf_types<next>::type>::value>{} + leaf_number<next>(rest...);
  }
}

template <class Arrangement>
inline constexpr bool is_soa = false;
template <class Layout>
inline constexpr bool is_soa<soa<Layout>> = true;

COALESCE_DETAIL_INLINE char* as_bytes(const void* pointer) { return static_cast<char*>(const_cast<void*>(pointer)); }

/// One allocation, which the buffer's arrangement divides.
struct one_base {
  char* base;

  template <class Traits, class Given>
  using mistake = std::conditional_t<is_soa<typename Traits::arrangement>,
                                     first_mistake<unless<!std::is_same_v<decltype(Traits::count()), number<unbounded>>,
                                                          why::soa_needs_an_extent_or_one_pointer_for_each_field>,
                                                   missing_values<Given, decltype(Traits::count())>>,
                                     void>;

  /// Which of the memory's pointers a place is relative to, and its byte offset from that pointer.
  template <class Traits, class... Steps>
  using pointer_for = number<0>;
  template <class Traits, class Offset, class... Steps>
  using bytes_to = decltype(Traits::place(Offset{}, Steps{}...));

  template <class Traits>
  COALESCE_DETAIL_INLINE void verify() const {
    verify_base<Traits>(base);
  }
};

template <class... Leaves>
struct field_arrays {
  char* bases[sizeof...(Leaves)];

  template <class Traits, class Given>
  using mistake = void;

  template <class Traits, class... Steps>
  using pointer_for = decltype(leaf_number<typename Traits::element>(Steps{}...));
  template <class Traits, class Offset, class... Steps>
  using bytes_to = decltype(Offset{} * leaf_bytes<typename Traits::element, Steps...>{});

  template <class Traits>
  COALESCE_DETAIL_INLINE void verify() const {
    for (const char* base : bases) verify_base<Traits>(base);
  }
};

template <class Type>
inline constexpr bool is_raw = std::is_void_v<Type> || std::is_same_v<Type, char> ||
                               std::is_same_v<Type, unsigned char> || std::is_same_v<Type, std::byte>;

template <class Buffer, class... Pointees>
using const_mistake =
    unless<Buffer::traits::is_const || Buffer::traits::space == space::constant || !(std::is_const_v<Pointees> || ...),
           why::const_memory_needs_a_const_element>;

/// Converts the first argument of a view to its memory. `storage` is passed by address.
template <class Buffer, class Source>
struct memory_from {
  using mistake = why::pointer_does_not_match_the_element<Source, typename Buffer::traits::element>;
};
template <class Buffer, class Pointee>
struct memory_from<Buffer, Pointee*> {
  using element = typename Buffer::traits::element;
  using plain = std::remove_const_t<std::remove_all_extents_t<Pointee>>;
  using type = one_base;
  using mistake = first_mistake<unless<is_raw<plain> || std::is_same_v<plain, std::remove_all_extents_t<element>>,
                                       why::pointer_does_not_match_the_element<Pointee*, element>>,
                                const_mistake<Buffer, Pointee>>;

  COALESCE_DETAIL_INLINE static type from(Pointee* pointer) { return type{as_bytes(pointer)}; }
};
template <class Buffer, class... Leaves>
struct memory_from<Buffer, field_arrays<Leaves...>> {
  using expected = typename leaf_types<typename Buffer::traits::element>::type;
  using type = field_arrays<Leaves...>;
  using mistake = first_mistake<unless<is_soa<typename Buffer::traits::arrangement>, why::arrays_are_for_soa>,
                                unless<std::is_same_v<expected, mp::mp_list<std::remove_const_t<Leaves>...>>,
                                       why::arrays_must_point_to<expected>>,
                                const_mistake<Buffer, Leaves...>>;

  COALESCE_DETAIL_INLINE static type from(const type& arrays) { return arrays; }
};

/// Whether the bytes that were set aside for `Owner` can hold `Buffer`.
template <class Buffer, class Owner>
constexpr auto find_reuse_mistake() {
  using traits = typename Buffer::traits;
  using owner = typename Owner::traits;
  if constexpr (std::is_same_v<Buffer, Owner>) {
    return first_mistake_of<>{};
  } else if constexpr (traits::space != owner::space) {
    return first_mistake_of<why::storage_is_in_another_memory_space>{};
  } else if constexpr (traits::base_alignment > alignment_to_give<Owner> ||
                       owner::base_offset % traits::base_alignment != traits::base_offset) {
    return first_mistake_of<
        why::storage_is_not_aligned_as_the_buffer_promises<aligned_to<alignment_to_give<Owner>, owner::base_offset>,
                                                           aligned_to<traits::base_alignment, traits::base_offset>>>{};
  } else if constexpr (!has_static_size<Buffer> || !has_static_size<Owner>) {
    return first_mistake_of<why::only_buffers_of_constant_size_can_share_storage>{};
  } else {
    return first_mistake_of<
        unless<size_in_bytes<Buffer> <= size_in_bytes<Owner>,
               why::storage_too_small<why::given<size_in_bytes<Owner>>, why::needs<size_in_bytes<Buffer>>>>>{};
  }
}

template <class Buffer, class Owner, class Storage>
struct memory_from_storage {
  using type = one_base;
  using mistake =
      first_mistake<typename decltype(find_reuse_mistake<Buffer, Owner>())::type, const_mistake<Buffer, Storage>>;

  COALESCE_DETAIL_INLINE static type from(Storage* kept) {
    return type{as_bytes(kept->bytes) + Owner::traits::base_offset};
  }
};
template <class Buffer, class Owner>
struct memory_from<Buffer, storage<Owner>*> : memory_from_storage<Buffer, Owner, storage<Owner>> {};
template <class Buffer, class Owner>
struct memory_from<Buffer, const storage<Owner>*> : memory_from_storage<Buffer, Owner, const storage<Owner>> {};

}  // namespace detail::views

/// An SoA that is one array for each leaf, in the order of `COALESCE_RECORD`: `view<Bodies>(arrays(x, y, z), block)`.
template <class... Leaves>
COALESCE_DETAIL_INLINE detail::views::field_arrays<Leaves...> arrays(Leaves*... pointers) {
  return {{detail::views::as_bytes(pointers)...}};
}

}  // namespace coalescing
