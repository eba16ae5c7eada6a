// The extensions that compilers spell differently or lack. MSVC and NVRTC have none of GCC's builtins, and take the
// portable path. Tests force that path with COALESCE_DETAIL_PORTABLE.
#pragma once

#include <coalesce/support/annotations.hpp>

#if defined(__CUDACC_RTC__) || !(defined(__GNUC__) || defined(__clang__))
#define COALESCE_DETAIL_PORTABLE 1
#endif

// Population count, and the counts of trailing and leading zeros, whose operand must not be 0. All take 64 bits, unless
// named for 32. They are macros because they stand in the engine's inner loops, where a call would count against the
// compiler's limits on constant evaluation.
#ifndef COALESCE_DETAIL_PORTABLE
#define COALESCE_DETAIL_POPCOUNT __builtin_popcountll
#define COALESCE_DETAIL_POPCOUNT32 __builtin_popcount
#define COALESCE_DETAIL_CTZ __builtin_ctzll
#define COALESCE_DETAIL_CLZ __builtin_clzll
#define COALESCE_DETAIL_IS_CONSTANT(expression) __builtin_constant_p(expression)
#else
namespace coalescing::detail::portable {

// The intrinsics of MSVC and CUDA are not constexpr. This adds the bits in pairs, then in nibbles, then in bytes.
COALESCE_HOST_DEVICE constexpr int popcount(unsigned long long bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}
COALESCE_HOST_DEVICE constexpr int popcount32(unsigned bits) { return popcount(bits); }
COALESCE_HOST_DEVICE constexpr int ctz(unsigned long long bits) { return popcount(~bits & (bits - 1)); }
COALESCE_HOST_DEVICE constexpr int clz(unsigned long long bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits |= bits >> shift;
  return popcount(~bits);
}

}  // namespace coalescing::detail::portable
#define COALESCE_DETAIL_POPCOUNT ::coalescing::detail::portable::popcount
#define COALESCE_DETAIL_POPCOUNT32 ::coalescing::detail::portable::popcount32
#define COALESCE_DETAIL_CTZ ::coalescing::detail::portable::ctz
#define COALESCE_DETAIL_CLZ ::coalescing::detail::portable::clz
#define COALESCE_DETAIL_IS_CONSTANT(expression) false
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#define COALESCE_DETAIL_SIGNATURE __FUNCSIG__
#define COALESCE_DETAIL_ALIGNMENT_OF __alignof
#define COALESCE_DETAIL_UNREACHABLE() __assume(false)
#else
#define COALESCE_DETAIL_SIGNATURE __PRETTY_FUNCTION__
#define COALESCE_DETAIL_ALIGNMENT_OF __alignof__
#define COALESCE_DETAIL_UNREACHABLE __builtin_unreachable
#endif

// `std::is_constant_evaluated`, which every compiler has under this name in C++17. MSVC has it from 19.25.
#define COALESCE_DETAIL_IN_CONSTANT_EVALUATION __builtin_is_constant_evaluated

// MSVC's `__cplusplus` is 199711 unless it is given a flag.
#ifdef _MSVC_LANG
#define COALESCE_DETAIL_STANDARD _MSVC_LANG
#else
#define COALESCE_DETAIL_STANDARD __cplusplus
#endif
