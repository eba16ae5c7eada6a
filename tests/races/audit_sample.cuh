// What the kernels of write_audit_sample.cpp need. Accesses are inline PTX, so that the compiler keeps each one.
#pragma once

#include <cuda_pipeline_primitives.h>

constexpr int buffer_words = 24 * 1024;
__constant__ int entries[8] = {5, 2, 7, 0, 3, 6, 1, 4};

/// Each store has a value of its own, since equal values do not race, and each load reaches `sum`.
struct sample_thread {
  int next, sum;

  template <int Words>
  __device__ void load(const int* from) {
    for (int word = 0, value = 0; word < Words; ++word, sum += value)
      asm volatile("ld.s32 %0, [%1];" : "=r"(value) : "l"(from + word) : "memory");
  }
  template <int Words>
  __device__ void store(int* to) {
    for (int word = 0; word < Words; ++word) asm volatile("st.s32 [%0], %1;" ::"l"(to + word), "r"(next++) : "memory");
  }
  template <int Words>
  __device__ void add(int* to) {
    sum += atomicAdd(to, next++);
  }
  template <int Words>
  __device__ void copy(int* to, const int* from) {
    __pipeline_memcpy_async(to, from, 4 * Words);
  }

  /// A buffer that a sequence only reads was filled by another part of the kernel.
  __device__ void fill(int* buffer) {
    for (int word = threadIdx.x; word < buffer_words; word += blockDim.x) store<1>(buffer + word);
    __syncthreads();
  }
};

#define KERNEL(name) extern "C" __global__ void name(int* buffer2, const int* buffer3, int* sums, int n)
#define BEGIN                                               \
  extern __shared__ __align__(16) int buffer0[];            \
  int* const buffer1 = buffer0 + buffer_words;              \
  const int t = threadIdx.x, b = blockIdx.x, g = gridDim.x; \
  sample_thread me { (b * 1024 + t) << 16, 0 }
