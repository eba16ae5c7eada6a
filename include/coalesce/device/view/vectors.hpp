// Moves the bits of any type in one instruction.
#pragma once

#include <coalesce/device/view/pack.hpp>
#include <coalesce/support/mp11.hpp>

#include <cstring>

namespace coalescing::detail::views {

/// The word that one instruction moves. A struct of the user's might be moved member by member.
template <std::size_t Bytes>
struct alignas(Bytes) word_of {
  unsigned words[Bytes / 4];
};
#ifdef __CUDACC__
template <std::size_t Bytes>
using vector_word = mp::mp_cond<mp::mp_bool<Bytes == 1>, unsigned char, mp::mp_bool<Bytes == 2>, unsigned short,
                                mp::mp_bool<Bytes == 4>, unsigned, mp::mp_bool<Bytes == 8>, uint2,
                                mp::mp_bool<Bytes == 16>, uint4, mp::mp_true, word_of<Bytes>>;
#endif

template <class Vector>
COALESCE_DETAIL_INLINE void load_vector(Vector& into, const char* from) {
#ifdef __CUDA_ARCH__
  const vector_word<sizeof(Vector)> bits = *reinterpret_cast<const vector_word<sizeof(Vector)>*>(from);
  memcpy(static_cast<void*>(&into), &bits, sizeof(Vector));
#else
  std::memcpy(static_cast<void*>(&into), from, sizeof(Vector));
#endif
}

template <class Vector>
COALESCE_DETAIL_INLINE void store_vector(char* into, const Vector& from) {
#ifdef __CUDA_ARCH__
  vector_word<sizeof(Vector)> bits;
  memcpy(&bits, static_cast<const void*>(&from), sizeof(Vector));
  *reinterpret_cast<vector_word<sizeof(Vector)>*>(into) = bits;
#else
  std::memcpy(into, static_cast<const void*>(&from), sizeof(Vector));
#endif
}

}  // namespace coalescing::detail::views
