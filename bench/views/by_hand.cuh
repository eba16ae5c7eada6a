// The kernels of examples/views, indexed by hand at the same width. Each has its twin's name and signature.
#pragma once

#include <views/nbody.cuh>

namespace by_hand {

__global__ void __launch_bounds__(512) transpose(const float* __restrict__ in, float* __restrict__ out, int height,
                                                 int width, int in_pitch, int out_pitch) {
  __shared__ float tile[64][65];
  const int tx = threadIdx.x, ty = threadIdx.y, bx = blockIdx.x, by = blockIdx.y;
  for (int j = 0; j < 64; j += 8) {
    const int row = bx * 64 + ty + j, column = by * 64 + tx;
    tile[ty + j][tx] = row < height && column < width ? in[row * in_pitch + column] : 0;
  }
  __syncthreads();
  for (int j = 0; j < 64; j += 8) {
    const int row = by * 64 + ty + j, column = bx * 64 + tx;
    if (row < width && column < height) out[row * out_pitch + column] = tile[tx][ty + j];
  }
}

template <class Arrangement>
__device__ float& field_of(void* memory, int count, int body, int field) {
  float* floats = static_cast<float*>(memory);
  if constexpr (std::is_same_v<Arrangement, coalescing::aos<>>)
    return floats[body * 7 + field];
  else if constexpr (std::is_same_v<Arrangement, coalescing::soa<>>)
    return floats[(count + 7) / 8 * 8 * field + body];
  else
    return floats[(body >> 5) * 224 + field * 32 + (body & 31)];
}

template <class Arrangement>
__global__ void accelerate(void* memory, int count) {
  __shared__ float4 sources[256];
  const auto field = [=](int body, int which) -> float& { return field_of<Arrangement>(memory, count, body, which); };
  const int tx = threadIdx.x, i = blockIdx.x * 256 + tx;
  const float3 at = i < count ? float3{field(i, 0), field(i, 1), field(i, 2)} : float3{};
  float3 sum{};
  for (int first = 0; first < count; first += 256) {
    const int source = first + tx;
    sources[tx] =
        source < count ? float4{field(source, 0), field(source, 1), field(source, 2), field(source, 3)} : float4{};
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < 256; ++j) pull(sum, at, sources[j]);
    __syncthreads();
  }
  if (i >= count) return;
  field(i, 4) += sum.x;
  field(i, 5) += sum.y;
  field(i, 6) += sum.z;
}

__global__ void reduce(const float* __restrict__ in, float* total, long long count) {
  extern __shared__ __align__(16) float sums[];
  const int tx = threadIdx.x;
  float sum = 0;
  for (long long i = blockIdx.x * 256LL + tx; i < count; i += gridDim.x * 256LL) sum += in[i];
  sums[tx] = sum;
  for (int level = 0; level < 8; ++level) {
    __syncthreads();
    const int half = 128 >> level;
    if (tx < half) sums[tx] += sums[tx + half];
  }
  if (tx == 0) atomicAdd(total, sums[0]);
}

__global__ void scan(const int* __restrict__ in, int* __restrict__ out, int count) {
  __shared__ int tree[512 + 16];
  const auto node = [&](int i) -> int& { return tree[i + (i >> 5)]; };
  const int tx = threadIdx.x, first = blockIdx.x * 512;
  for (int j = 0; j < 512; j += 256) node(j + tx) = first + j + tx < count ? in[first + j + tx] : 0;
  for (int level = 0; level < 9; ++level) {
    __syncthreads();
    const int left = ((2 * tx + 1) << level) - 1;
    if (tx < 256 >> level) node(left + (1 << level)) += node(left);
  }
  if (tx == 0) node(511) = 0;
  for (int level = 8; level > -1; --level) {
    __syncthreads();
    if (tx < 256 >> level) {
      const int left = ((2 * tx + 1) << level) - 1;
      const int below = node(left), before = node(left + (1 << level));
      node(left) = before;
      node(left + (1 << level)) = before + below;
    }
  }
  __syncthreads();
  for (int j = 0; j < 512; j += 256)
    if (first + j + tx < count) out[first + j + tx] = node(j + tx);
}

__global__ void laplacian(const float* __restrict__ in, float* __restrict__ out, int height, int width, int pitch) {
  __shared__ float tile[10][34];
  const int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * 8, left = blockIdx.x * 32;
  for (int y = ty; y < 10; y += 8) {
    for (int x = tx; x < 34; x += 32) {
      const int row = top + y - 1, column = left + x - 1;
      tile[y][x] = row >= 0 && row < height && column >= 0 && column < width ? in[row * pitch + column] : 0;
    }
  }
  __syncthreads();
  const int row = top + ty, column = left + tx;
  if (row >= height || column >= width) return;
  out[row * pitch + column] =
      tile[ty][tx + 1] + tile[ty + 2][tx + 1] + tile[ty + 1][tx] + tile[ty + 1][tx + 2] - 4 * tile[ty + 1][tx + 1];
}

__global__ void histogram(const unsigned char* __restrict__ in, unsigned* totals, int count) {
  __shared__ unsigned bins[256];
  const int tx = threadIdx.x, step = gridDim.x * 256;
  bins[tx] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + tx; i < count; i += step) atomicAdd(&bins[in[i]], 1);
  __syncthreads();
  atomicAdd(&totals[tx], bins[tx]);
}

__global__ void __launch_bounds__(256, 2)
    sgemm(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
  __shared__ __align__(16) float a_tile[8][132], b_tile[8][128];
  const auto vector = [](float& first) -> float4& { return reinterpret_cast<float4&>(first); };
  const int tx = threadIdx.x, top = blockIdx.y * 128, left = blockIdx.x * 128;
  const int y = tx / 16 * 4, x = tx % 16 * 4;
  float sums[8][8] = {};
  for (int start = 0; start < k; start += 8) {
    for (int j = 0; j < 4; ++j) {
      const int a_row = j * 32 + tx / 8, b_row = j * 2 + tx / 128;
      a_tile[tx % 8][a_row] = top + a_row < m ? a[(top + a_row) * k + start + tx % 8] : 0;
      b_tile[b_row][tx % 128] = left + tx % 128 < n ? b[(start + b_row) * n + left + tx % 128] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 8; ++step) {
      const float4 a0 = vector(a_tile[step][y]), a1 = vector(a_tile[step][y + 64]);
      const float4 b0 = vector(b_tile[step][x]), b1 = vector(b_tile[step][x + 64]);
      const float down[8] = {a0.x, a0.y, a0.z, a0.w, a1.x, a1.y, a1.z, a1.w};
      const float across[8] = {b0.x, b0.y, b0.z, b0.w, b1.x, b1.y, b1.z, b1.w};
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) sums[i][j] += down[i] * across[j];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
#pragma unroll
    for (int j = 0; j < 8; j += 4) {
      const int row = top + y + i / 4 * 64 + i % 4, column = left + x + j * 16;
      if (row < m && column < n)
        vector(c[row * n + column]) = {sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
    }
  }
}

}  // namespace by_hand
