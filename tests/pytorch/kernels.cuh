// The kernels of extension.cu, for any 16-bit `Scalar` that converts to and from `float`.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <coalesce/verify.hpp>
#include <coalesce/view.hpp>

namespace co = coalescing;
using namespace co::symbols;

// ---- Views, through shared memory.

constexpr auto side = co::param<'n', co::at_least<32>, co::at_most<32768>, co::multiple_of<32>>;
template <class Scalar>
using Square = co::global<Scalar, co::extent_of<decltype(side * side)>>;

template <int Padding, class Scalar>
__global__ void transpose(const Scalar* in, Scalar* out, int size) {
  constexpr auto block = co::block<32, 8>;
  __shared__ co::storage<co::shared<Scalar, co::padded<co::row_major<32, 32>, Padding>>> storage;
  const auto tile = co::view(storage, block);
  const auto n = co::bind(side, size);
  const auto grid = co::grid_of(n / 32_c, n / 32_c);
  const auto from = co::view<Square<const Scalar>>(in, block, grid);
  const auto to = co::view<Square<Scalar>>(out, block, grid);

  for (auto j : co::each(co::loop<'j', 0, 32, 8>)) tile(ty + j, tx) = from((by * 32_c + ty + j) * n + bx * 32_c + tx);
  __syncthreads();
  for (auto j : co::each(co::loop<'j', 0, 32, 8>)) to((bx * 32_c + ty + j) * n + by * 32_c + tx) = tile(tx, ty + j);
}

template <int Padding, class Scalar>
void launch_transpose(const Scalar* in, Scalar* out, int size, cudaStream_t stream) {
  transpose<Padding><<<dim3(size / 32, size / 32), dim3(32, 8), 0, stream>>>(in, out, size);
}

// ---- Arithmetic on what a view gives, under a guard.

constexpr auto length = co::param<'l', co::at_most<(1 << 30)>>;
template <class Scalar>
using Values = co::global<Scalar, co::aligned_to<32>, co::extent_of<decltype(length)>>;

/// x becomes 3x.
template <class Scalar>
__global__ void triple(Scalar* memory, int count) {
  const auto n = co::bind(length, count);
  const auto i = bx * 256_c + tx;
  const auto values = co::view<Values<Scalar>>(memory, co::block<256>, n).when(i < n);
  const Scalar before = values(i);
  values(i) = 2 * float(values(i));
  values(i) += before;
}

template <class Scalar>
void launch_triple(Scalar* memory, int count, cudaStream_t stream) {
  triple<<<(count + 255) / 256, 256, 0, stream>>>(memory, count);
}

// ---- A plain kernel with a check beside it, and `verify` before its launch.

template <class Scalar>
struct alignas(16) Eight {
  Scalar values[8];
};

constexpr auto rows = co::param<'r', co::at_least<1>, co::at_most<65535>>;
constexpr auto columns = co::param<'c', co::at_least<16>, co::at_most<2048>, co::multiple_of<16>>;
constexpr auto pitch = co::param<'p', co::at_most<16384>, co::multiple_of<16>>;
template <class Scalar>
using Rows = co::global<Scalar, co::aligned_to<32>, co::extent_of<decltype((rows - 1_c) * pitch + columns)>>;
template <class Scalar>
constexpr auto row_vectors = co::load<Rows<Scalar>>(bx* pitch + tx * 8_c)
                                 .width(16_c)
                                 .when(tx * 8_c < columns)
                                 .over(co::block<256>, co::grid_of(rows))
                                 .given(columns <= pitch);

template <class Scalar>
__global__ void scale_rows(Scalar* matrix, int width, int stride, float factor) {
  if (static_cast<int>(threadIdx.x) * 8 >= width) return;
  auto* place = reinterpret_cast<Eight<Scalar>*>(matrix + blockIdx.x * stride + threadIdx.x * 8);
  Eight<Scalar> eight = *place;
  for (Scalar& value : eight.values) value = static_cast<float>(value) * factor;
  *place = eight;
}

template <class Scalar>
void launch_scale(Scalar* matrix, long long height, long long width, long long stride, float factor,
                  cudaStream_t stream) {
  static_assert(co::check(row_vectors<Scalar>));
  co::verify(row_vectors<Scalar>, co::bind(rows, height), co::bind(columns, width), co::bind(pitch, stride),
             co::base_of<Rows<Scalar>>(matrix));
  scale_rows<<<height, 256, 0, stream>>>(matrix, width, stride, factor);
}

// ---- Atomics, whose instruction depends on the type's format.

template <class Scalar>
__global__ void add_rows(const Scalar* matrix, Scalar* sums, int height) {
  const auto r = co::bind(rows, height);
  const auto from =
      co::view<co::global<const Scalar, co::extent_of<decltype(rows * 64_c)>>>(matrix, co::block<64>, co::grid_of(r));
  // Before 9.0, a view for `sm_90` adds bfloats by CUDA's loop.
  co::view<co::global<Scalar[64]>>(sums, co::block<64>, co::sm_90)(tx).atomic_add(from(bx * 64_c + tx));
}

template <class Scalar>
void launch_column_sums(const Scalar* matrix, Scalar* sums, int height, cudaStream_t stream) {
  add_rows<<<height, 64, 0, stream>>>(matrix, sums, height);
}
