// What the program of write_sample.cpp needs. As C++, it prints each kernel's verdict with the values of its race. As
// CUDA, it reads those lines and runs each kernel: with those values, or with several if it has no race.
#pragma once

#include <cstdio>
#include <cstdlib>

#ifdef __CUDACC__
constexpr int buffer_bytes = 112 * 1024;
__device__ int sink;
__constant__ int entries[8] = {5, 2, 7, 0, 3, 6, 1, 4};

template <int Sort, int Bytes>
__device__ __forceinline__ void touch(int buffer, int index, int& sum) {
  extern __shared__ __align__(16) char memory[];
  const int offset = index * Bytes;
  if (offset < 0 || offset >= buffer_bytes) return void(printf("out of reach\n"));
  volatile int* const words = reinterpret_cast<int*>(memory + buffer * buffer_bytes + offset);
  for (int word = 0; word < Bytes / 4; ++word) {
    if (Sort == 0) sum += words[word];
    if (Sort == 1) words[word] = static_cast<int>(threadIdx.x + clock());
  }
}

inline void run(void (*kernel)(int, int, int), int threads) {
  char verdict[16] = {};
  int size = 0, block = 0;
  if (std::scanf("%*s %15s %d %d", verdict, &size, &block) != 3) std::exit(2);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 2 * buffer_bytes);
  for (const int turns : {2, 0, 10, 8}) {
    const int n = verdict[0] == 'r' ? size : 70 - 7 * turns;
    kernel<<<1, threads, 2 * buffer_bytes>>>(n, verdict[0] == 'r' ? block : n / 65, turns);
  }
  if (const cudaError_t status = cudaDeviceSynchronize()) std::puts(cudaGetErrorString(status)), std::exit(1);
}

#define RUN(seed, threads) run(kernel_##seed, threads)

#else
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

constexpr int table[8] = {5, 2, 7, 0, 3, 6, 1, 4};
constexpr auto t = tx;
constexpr auto b = bx;
constexpr auto j = co::loop<'j', 0, 3>;
constexpr auto d = co::data<'d', co::at_most<1>>;

template <int Bytes>
struct alignas(Bytes) Words {
  int word[Bytes / 4];
};
template <int Bytes, int Number>
using Buffer = co::shared<std::conditional_t<Bytes == 4, int, Words<Bytes>>, co::named<Number>>;

inline void print_verdict(int seed, const co::race& found) {
  const char* const verdicts[] = {"proved", "refuted", "undecided"};
  std::printf("kernel_%d %s %lld %lld\n", seed, verdicts[static_cast<int>(found.verdict)],
              found.first.value_of('n') | found.second.value_of('n'), found.block.x);
}

#define RUN(seed, threads) print_verdict(seed, co::race_of(sequence_##seed()))
#endif
