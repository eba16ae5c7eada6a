// Each memory instruction as inline PTX, so that the compiler neither widens, narrows nor removes it.
#pragma once

#include <coalesce/hardware/request.hpp>

namespace coalescing::detail {

// An address is a 64-bit offset within its memory space. `value` is opaque to the compiler. All loaded words are folded
// into the result, because ptxas narrows a vector load whose parts are unused.
using device_address = unsigned long long;

#define COALESCE_DETAIL_LOAD(prefix)                                                                     \
  if constexpr (Width == 1) asm volatile(prefix ".u8 %0, [%1];" : "=r"(a) : "l"(at));                    \
  if constexpr (Width == 2) asm volatile(prefix ".u16 %0, [%1];" : "=r"(a) : "l"(at));                   \
  if constexpr (Width == 4) asm volatile(prefix ".u32 %0, [%1];" : "=r"(a) : "l"(at));                   \
  if constexpr (Width == 8) asm volatile(prefix ".v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(at)); \
  if constexpr (Width == 16)                                                                             \
  asm volatile(prefix ".v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "l"(at))

template <space Space, int Width>
__device__ __forceinline__ unsigned issue_load(device_address at) {
  unsigned a = 0, b = 0, c = 0, d = 0;
  if constexpr (Space == space::global) {
    COALESCE_DETAIL_LOAD("ld.global");
#if __CUDA_ARCH__ >= 1000 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209
    if constexpr (Width == 32) {
      unsigned long long w = 0, x = 0, y = 0, z = 0;
      asm volatile("ld.global.v4.u64 {%0, %1, %2, %3}, [%4];" : "=l"(w), "=l"(x), "=l"(y), "=l"(z) : "l"(at));
      a = __popcll(w ^ x ^ y ^ z);
    }
#endif
  } else if constexpr (Space == space::shared) {
    COALESCE_DETAIL_LOAD("ld.shared");
  } else {
    COALESCE_DETAIL_LOAD("ld.const");
  }
  return a ^ b ^ c ^ d;
}
#undef COALESCE_DETAIL_LOAD

#define COALESCE_DETAIL_STORE(prefix)                                                             \
  if constexpr (Width == 1) asm volatile(prefix ".u8 [%0], %1;" ::"l"(at), "r"(value));           \
  if constexpr (Width == 2) asm volatile(prefix ".u16 [%0], %1;" ::"l"(at), "r"(value));          \
  if constexpr (Width == 4) asm volatile(prefix ".u32 [%0], %1;" ::"l"(at), "r"(value));          \
  if constexpr (Width == 8) asm volatile(prefix ".v2.u32 [%0], {%1, %1};" ::"l"(at), "r"(value)); \
  if constexpr (Width == 16) asm volatile(prefix ".v4.u32 [%0], {%1, %1, %1, %1};" ::"l"(at), "r"(value))

template <space Space, int Width>
__device__ __forceinline__ void issue_store(device_address at, unsigned value) {
  if constexpr (Space == space::global) {
    COALESCE_DETAIL_STORE("st.global");
#if __CUDA_ARCH__ >= 1000 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1209
    if constexpr (Width == 32)
      asm volatile("st.global.v4.u64 [%0], {%1, %1, %1, %1};" ::"l"(at), "l"(device_address{value}));
#endif
  } else {
    COALESCE_DETAIL_STORE("st.shared");
  }
}
#undef COALESCE_DETAIL_STORE

// Adds where the hardware has one of that width, and otherwise exchanges. ptxas itself drops a result that is unused.
#define COALESCE_DETAIL_ATOMIC(prefix, operation_64)                                                             \
  if constexpr (Width == 4) asm volatile(prefix ".add.u32 %0, [%1], %2;" : "=r"(word) : "l"(at), "r"(value));    \
  if constexpr (Width == 8) asm volatile(prefix operation_64 " %0, [%1], %2;" : "=l"(low) : "l"(at), "l"(wide)); \
  if constexpr (Width == 16 && has_128_bit_exchange)                                                             \
  asm volatile("{.reg .b128 v; mov.b128 v, {%3, %3}; " prefix ".exch.b128 v, [%2], v; mov.b128 {%0, %1}, v;}"    \
               : "=l"(low), "=l"(high)                                                                           \
               : "l"(at), "l"(wide))

template <space Space, int Width>
__device__ __forceinline__ unsigned issue_integer_atomic(device_address at, unsigned value) {
#if __CUDA_ARCH__ >= 900
  constexpr bool has_128_bit_exchange = true;
#else
  constexpr bool has_128_bit_exchange = false;
#endif
  unsigned word = 0;
  unsigned long long low = 0, high = 0;
  [[maybe_unused]] const unsigned long long wide = value;
  if constexpr (Space == space::global) {
    COALESCE_DETAIL_ATOMIC("atom.global", ".add.u64");
  } else {
    COALESCE_DETAIL_ATOMIC("atom.shared", ".exch.b64");
  }
  return word ^ static_cast<unsigned>((low ^ high) >> 32 ^ low ^ high);
}
#undef COALESCE_DETAIL_ATOMIC

// Adds 1, so that the value changes and a compare-and-swap loop retries as it does in real use.
#define COALESCE_DETAIL_FLOAT_ATOMIC(prefix)                                                                          \
  if constexpr (Width == 2 && has_halves) asm volatile(prefix ".add.noftz.f16 %0, [%1], %0;" : "+h"(half) : "l"(at)); \
  if constexpr (Width == 4) asm volatile(prefix ".add.f32 %0, [%1], 1.0;" : "=f"(a) : "l"(at));                       \
  if constexpr (Width == 8) asm volatile(prefix ".add.f64 %0, [%1], 1.0;" : "=d"(wide) : "l"(at))

template <space Space, int Width>
__device__ __forceinline__ unsigned issue_float_atomic(device_address at) {
  float a = 0, b = 0, c = 0, d = 0;
  double wide = 0;
  unsigned short half = 0x3c00;
#if __CUDA_ARCH__ >= 700
  constexpr bool has_halves = true;
#else
  constexpr bool has_halves = false;
#endif
  if constexpr (Space == space::global) {
    // Reset the value, because adding 1 stops changing a half at 2,048. The counters for atomics do not count this
    // store.
    if constexpr (Width == 2) issue_store<Space, 2>(at, 0);
    COALESCE_DETAIL_FLOAT_ATOMIC("atom.global");
#if __CUDA_ARCH__ >= 900
    if constexpr (Width == 16)
      asm volatile("atom.global.add.v4.f32 {%0, %1, %2, %3}, [%4], {%5, %5, %5, %5};"
                   : "=f"(a), "=f"(b), "=f"(c), "=f"(d)
                   : "l"(at), "f"(1.0F));
#endif
  } else {
    COALESCE_DETAIL_FLOAT_ATOMIC("atom.shared");
  }
  return __float_as_uint(a + b + c + d) ^ __double2hiint(wide) ^ __double2loint(wide) ^ half;
}
#undef COALESCE_DETAIL_FLOAT_ATOMIC

template <int Matrices>
__device__ __forceinline__ unsigned issue_load_matrix([[maybe_unused]] device_address at) {
  unsigned a = 0, b = 0, c = 0, d = 0;
#if __CUDA_ARCH__ >= 750
  if constexpr (Matrices == 1) asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a) : "l"(at));
  if constexpr (Matrices == 2)
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(at));
  if constexpr (Matrices == 4)
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "l"(at));
#endif
  return a ^ b ^ c ^ d;
}

template <int Matrices>
__device__ __forceinline__ void issue_store_matrix([[maybe_unused]] device_address at,
                                                   [[maybe_unused]] unsigned value) {
#if __CUDA_ARCH__ >= 900
  if constexpr (Matrices == 1)
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"l"(at), "r"(value));
  if constexpr (Matrices == 2)
    asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %1};" ::"l"(at), "r"(value));
  if constexpr (Matrices == 4)
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};" ::"l"(at), "r"(value));
#endif
}

template <op Op, int Width>
__device__ __forceinline__ void issue_copy([[maybe_unused]] device_address to, [[maybe_unused]] device_address from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Op == op::copy_async) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"l"(to), "l"(from), "n"(Width));
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"l"(to), "l"(from));
  }
#endif
}

/// One instruction as a type. Where the GPU compiled for lacks it, nothing is issued: callers check that on the host.
template <space Space, op Op, int Width, int Matrices = 0>
struct ptx_instruction {
  static constexpr space memory = Space;
  static constexpr op operation = Op;
  static constexpr int width = Width;
  static constexpr int matrices = Matrices;
  static constexpr bool retries = Space == space::shared && (Op == op::float_atomic || Op == op::float_reduction);
  static constexpr bool copies = Op == op::copy_async || Op == op::copy_async_past_l1;

  static __device__ __forceinline__ unsigned issue(device_address at, [[maybe_unused]] device_address source,
                                                   [[maybe_unused]] unsigned value) {
    unsigned result = 0;
    if constexpr (Op == op::load) result = issue_load<Space, Width>(at);
    if constexpr (Op == op::store) issue_store<Space, Width>(at, value);
    if constexpr (Op == op::atomic) result = issue_integer_atomic<Space, Width>(at, value);
    if constexpr (Op == op::reduction) issue_integer_atomic<Space, Width>(at, value);
    if constexpr (Op == op::increment) issue_integer_atomic<Space, Width>(at, 1);
    if constexpr (Op == op::float_atomic) result = issue_float_atomic<Space, Width>(at);
    if constexpr (Op == op::float_reduction) issue_float_atomic<Space, Width>(at);
    if constexpr (Op == op::load_matrix) result = issue_load_matrix<Matrices>(at);
    if constexpr (Op == op::store_matrix) issue_store_matrix<Matrices>(at, value);
    if constexpr (copies) issue_copy<Op, Width>(at, source);
    return result;
  }

  /// Waits for what the thread has issued.
  static __device__ __forceinline__ void finish() {
#if __CUDA_ARCH__ >= 800
    if constexpr (copies) asm volatile("cp.async.wait_all;");
#endif
  }
};

}  // namespace coalescing::detail
