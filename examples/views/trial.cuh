// What every example's trial is made of: arrays on the GPU, seeded data, and a comparison with the CPU.
#pragma once

#include <cuda_fp16.h>

#include <functional>
#include <memory>
#include <support/with_cuda.cuh>
#include <vector>

#include "common.cuh"

namespace trials {

namespace co = coalescing;
namespace gpu = examples::gpu;

template <class... Parameters>
struct trial {
  using kernel = void (*)(Parameters...);
  std::function<void(kernel)> launch;
  std::function<void()> reset;  // poisons the output, or restores what the kernel adds to
  std::function<bool()> matches_cpu;

  bool passes(kernel which) const {
    reset();
    launch(which);
    gpu::require(cudaGetLastError());
    return matches_cpu();
  }
};

// Scattered whole numbers from 0 to `limit - 1`. Sums of them are exact in any order.
inline int noise(std::size_t position, int limit) {
  const std::size_t mixed = (position + 1) * 0x9e3779b97f4a7c15;
  return static_cast<int>(((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 40) * limit >> 24);
}

inline unsigned blocks_for(int count, int each) { return (count + each - 1) / each; }

template <class Element>
struct array {
  std::size_t size;
  std::shared_ptr<Element> memory{static_cast<Element*>(gpu::allocate(size * sizeof(Element))), gpu::release};

  Element* data() const { return memory.get(); }
  void fill_bytes(int byte) const { gpu::require(cudaMemset(data(), byte, size * sizeof(Element))); }
  void upload(const std::vector<Element>& values) const { gpu::copy(data(), values.data(), size * sizeof(Element)); }
  std::vector<Element> download() const {
    std::vector<Element> values(size);
    gpu::copy(values.data(), data(), size * sizeof(Element));
    return values;
  }
};

template <class Element>
array<Element> noisy(std::size_t size, int limit, std::size_t seed = 0, int least = 0) {
  std::vector<Element> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<Element>(least + noise(seed + i, limit));
  const array<Element> made{size};
  made.upload(values);
  return made;
}

// C = A B^T in halves. The factors are -1, 0 and 1, so the sums stay far below 2,048 and are exact.
struct half_product {
  int m, n, k;
  array<__half> a = noisy<__half>(std::size_t{1} * m * k, 3, 0, -1);
  array<__half> b = noisy<__half>(std::size_t{1} * n * k, 3, a.size, -1);
  array<__half> c{std::size_t{1} * m * n};

  half_product(int rows, int columns, int depth) : m(rows), n(columns), k(depth) {}

  // A large product is compared at every so many places.
  bool matches_cpu() const {
    const std::vector<__half> values = c.download();
    for (std::size_t i = 0; i < values.size(); i += c.size * k >> 26 | 1) {
      int sum = 0;
      for (int j = 0; j < k; ++j) sum += (noise(i / n * k + j, 3) - 1) * (noise(a.size + i % n * k + j, 3) - 1);
      if (static_cast<float>(values[i]) != static_cast<float>(sum)) return false;
    }
    return true;
  }
};

}  // namespace trials
