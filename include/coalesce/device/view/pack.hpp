// A tuple that kernels can use: neither std::tuple nor Hana's is annotated for the device.
#pragma once

#include <coalesce/support/annotations.hpp>
#include <coalesce/support/mp11.hpp>

#include <cstddef>

// Views must be inlined completely, however long the index is.
#if defined(__CUDA_ARCH__) && !defined(__CUDACC_DEBUG__)
#define COALESCE_DETAIL_INLINE COALESCE_HOST_DEVICE __forceinline__
#else
#define COALESCE_DETAIL_INLINE COALESCE_HOST_DEVICE inline
#endif

namespace coalescing::detail::views {

template <std::size_t Position, class Item>
struct slot {
  Item item;
};

template <class Positions, class... Items>
struct slots;
template <std::size_t... Positions, class... Items>
struct slots<mp::index_sequence<Positions...>, Items...> : slot<Positions, Items>... {};

template <class... Items>
struct pack : slots<mp::index_sequence_for<Items...>, Items...> {
  static constexpr std::size_t size = sizeof...(Items);
  using positions = mp::index_sequence_for<Items...>;
};

template <class... Items>
COALESCE_DETAIL_INLINE constexpr pack<Items...> pack_of(Items... items) {
  return {{{items}...}};
}

template <std::size_t Position, class Item>
COALESCE_DETAIL_INLINE constexpr const Item& item_at(const slot<Position, Item>& in) {
  return in.item;
}

/// `Value{}`, or zero bits for a class without a default constructor.
template <class Value>
COALESCE_DETAIL_INLINE Value blank() {
  if constexpr (std::is_default_constructible_v<Value>) {
    return Value{};
  } else {
    const union {
      unsigned char bytes[sizeof(Value)];
      Value value;
    } zeros{};
    return zeros.value;
  }
}

/// A value of any type, for `decltype`.
template <class Type>
COALESCE_HOST_DEVICE Type some();

}  // namespace coalescing::detail::views
