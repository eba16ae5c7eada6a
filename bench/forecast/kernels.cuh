// The kernels of cases.hpp, as people write them, and the one that a table of affine kernels describes.
#pragma once

#include "affine_table.hpp"
#include "cases.hpp"

namespace timed {

// All take the same arguments. The input holds the second operand of a product after the first.
using kernel = void (*)(const float* in, float* out, const int* keys, int size, int other);
#define TIMED_KERNEL(name)                                                                       \
  __global__ void name([[maybe_unused]] const float* __restrict__ in, float* __restrict__ out,   \
                       [[maybe_unused]] const int* __restrict__ keys, [[maybe_unused]] int size, \
                       [[maybe_unused]] int other)

__device__ inline int column() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }
__device__ inline int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

template <int Each>
TIMED_KERNEL(copy) {
  const unsigned first = blockIdx.x * blockDim.x * Each + threadIdx.x;
  float values[Each];
  for (int j = 0; j < Each; ++j) values[j] = in[first + j * blockDim.x];
  for (int j = 0; j < Each; ++j) out[first + j * blockDim.x] = values[j];
}

TIMED_KERNEL(strided_loop) {
  for (int i = column(); i < size; i += other * 256) out[i] = in[i];
}

TIMED_KERNEL(stencil_2d) {
  const int x = column(), y = row(), at = y * size + x;
  if (x < 1 || y < 1 || x >= size - 1 || y >= size - 1) return;
  out[at] = in[at - size] + in[at - 1] + in[at] + in[at + 1] + in[at + size];
}

TIMED_KERNEL(box_2d) {
  const int x = column(), y = row();
  if (x < 1 || y < 1 || x >= size - 1 || y >= size - 1) return;
  float sum = 0;
  for (int j = -1; j < 2; ++j)
    for (int i = -1; i < 2; ++i) sum += in[(y + j) * size + x + i];
  out[y * size + x] = sum;
}

TIMED_KERNEL(stencil_3d) {
  const int x = column(), y = row(), z = static_cast<int>(blockIdx.z), at = (z * size + y) * size + x;
  if (x < 1 || y < 1 || z < 1 || x >= size - 1 || y >= size - 1 || z >= size - 1) return;
  out[at] =
      in[at - size * size] + in[at - size] + in[at - 1] + in[at] + in[at + 1] + in[at + size] + in[at + size * size];
}

TIMED_KERNEL(transpose) { out[column() * size + row()] = in[row() * size + column()]; }
TIMED_KERNEL(gather) { out[column()] = in[keys[column()]]; }
TIMED_KERNEL(scatter) { out[keys[column()]] = in[column()]; }
TIMED_KERNEL(histogram) { atomicAdd(reinterpret_cast<int*>(out) + keys[column()], size + column()); }
TIMED_KERNEL(rows) { out[column()] = in[keys[column() / 128] * 128 + column() % 128]; }

template <bool ByColumns>
TIMED_KERNEL(matrix_vector) {
  float sum = 0;
  for (int k = 0; k < size; ++k) sum += in[ByColumns ? k * size + column() : column() * size + k] * in[size * size + k];
  out[column()] = sum;
}

template <bool DownAColumn>
TIMED_KERNEL(sgemm) {
  const int y = DownAColumn ? column() : row(), x = DownAColumn ? row() : column();
  float sum = 0;
  for (int k = 0; k < size; ++k) sum += in[y * size + k] * in[(size + k) * size + x];
  out[y * size + x] = sum;
}

TIMED_KERNEL(tiled_sgemm) {
  __shared__ float left[32][32], right[32][32];
  const int tx = static_cast<int>(threadIdx.x), ty = static_cast<int>(threadIdx.y);
  float sum = 0;
  for (int k = 0; k < size; k += 32) {
    left[ty][tx] = in[row() * size + k + tx];
    right[ty][tx] = in[(size + k + ty) * size + column()];
    __syncthreads();
    for (int i = 0; i < 32; ++i) sum += left[ty][i] * right[i][tx];
    __syncthreads();
  }
  out[row() * size + column()] = sum;
}

template <bool Doubling>
TIMED_KERNEL(reduction) {
  __shared__ float sums[256];
  const int tx = static_cast<int>(threadIdx.x);
  sums[tx] = in[column()];
  __syncthreads();
  for (int level = 0; level < 8; ++level) {
    const int at = Doubling ? tx << (level + 1) : tx;
    if (tx < 128 >> level) sums[at] += sums[at + (Doubling ? 1 << level : 128 >> level)];
    __syncthreads();
  }
  if (tx == 0) out[blockIdx.x] = sums[0];
}

template <int Floats>
TIMED_KERNEL(read_record) {
  float sum = 0;
  for (int j = 0; j < Floats; ++j) sum += in[column() * Floats + j];
  out[column()] = sum;
}

template <int Floats>
TIMED_KERNEL(write_record) {
  for (int j = 0; j < Floats; ++j) out[column() * Floats + j] = static_cast<float>(column() + j);
}

#undef TIMED_KERNEL

template <int Choice = 0>
kernel record_kernel(const kernel_case& it) {
  if constexpr (Choice + 1 < static_cast<int>(std::size(record_sizes)))
    if (it.other != record_sizes[Choice]) return record_kernel<Choice + 1>(it);
  return it.kind == kind::read_record ? read_record<record_sizes[Choice]> : write_record<record_sizes[Choice]>;
}

inline kernel kernel_of(const kernel_case& it) {
  const bool flag = it.other == 1;
  const kernel by_kind[] = {flag ? copy<1> : copy<4>,
                            strided_loop,
                            stencil_2d,
                            box_2d,
                            stencil_3d,
                            transpose,
                            gather,
                            scatter,
                            histogram,
                            rows,
                            flag ? matrix_vector<true> : matrix_vector<false>,
                            flag ? sgemm<true> : sgemm<false>,
                            tiled_sgemm,
                            flag ? reduction<true> : reduction<false>};
  return it.kind >= kind::read_record ? record_kernel(it) : by_kind[static_cast<int>(it.kind)];
}

__device__ inline long long first_element(const affine_side& it) {
  return it.x * threadIdx.x + it.y * threadIdx.y + it.bx * blockIdx.x + it.by * blockIdx.y + it.start;
}

template <int Bytes>
__global__ void affine(const element<Bytes>* in, element<Bytes>* out, affine_side load, affine_side store) {
  element<Bytes> sum{};
  in += first_element(load);
#pragma unroll 8
  for (int j = 0; j < load.turns; ++j) {
    const element<Bytes> next = in[j * load.j];
    for (int part = 0; part < Bytes / 4; ++part) sum.parts[part] += next.parts[part];
  }
  if (store.turns == 0 && sum.parts[0] == -1) *out = sum;  // never, but the loads must stay
  out += first_element(store);
#pragma unroll 8
  for (int j = 0; j < store.turns; ++j) out[j * store.j] = sum;
}

}  // namespace timed
