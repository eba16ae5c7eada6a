// The tensor-core kernels of examples/views, indexed by hand. Each has its twin's name and signature.
#pragma once

#include <views/pipelined_gemm.cuh>

namespace by_hand {

__device__ inline void load_matrices(unsigned (&r)[4], const __half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row)))
               : "memory");
}

__global__ void __launch_bounds__(128, 4)
    half_gemm(const __half* __restrict__ a, const __half* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
  __shared__ __align__(16) __half a_tiles[2 * 64 * 64], b_tiles[2 * 64 * 64];
  const int tx = threadIdx.x, lane = tx & 31, top = blockIdx.y * 64, left = blockIdx.x * 64;
  const int warp_top = (tx >> 6) * 32, warp_left = (tx >> 5 & 1) * 32;
  float sums[2][4][4] = {};
  for (int turn = 0; turn < k >> 6; ++turn) {
    const auto swizzled = [=](int y, int x) { return (turn & 1) * 4096 + y * 64 + (x ^ (y & 7) * 8); };
    for (int j = 0; j < 64; j += 16) {
      const int y = j + (tx >> 3), x = (tx & 7) * 8;
      reinterpret_cast<uint4&>(a_tiles[swizzled(y, x)]) =
          top + y < m ? reinterpret_cast<const uint4&>(a[(top + y) * k + turn * 64 + x]) : uint4{};
      reinterpret_cast<uint4&>(b_tiles[swizzled(y, x)]) =
          left + y < n ? reinterpret_cast<const uint4&>(b[(left + y) * k + turn * 64 + x]) : uint4{};
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 64; step += 16) {
      unsigned down[2][4], across[2][4];
      for (int i = 0; i < 2; ++i) {
        load_matrices(down[i], &a_tiles[swizzled(warp_top + i * 16 + (lane & 15), step + (lane >> 4) * 8)]);
        load_matrices(
            across[i],
            &b_tiles[swizzled(warp_left + i * 16 + (lane >> 4) * 8 + (lane & 7), step + (lane >> 3 & 1) * 8)]);
      }
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 4; ++j) mma(sums[i][j], down[i], across[j / 2][j % 2 * 2], across[j / 2][j % 2 * 2 + 1]);
    }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const int row = top + warp_top + i * 8 + (lane >> 2), column = left + warp_left + j * 8 + (lane & 3) * 2;
      const float* pair = &sums[i / 2][j][i % 2 * 2];
      if (row < m && column < n) reinterpret_cast<float2&>(c[row * n + column]) = {pair[0], pair[1]};
    }
  }
}

__device__ inline int swizzled(int y, int x) { return y * 64 + (x ^ (y & 7) * 8); }

template <int Rows>
__device__ __forceinline__ void fill(__half* tile, const __half* matrix, int top, int left, int height, int k) {
#pragma unroll
  for (int j = 0; j < Rows; j += 16) {
    const int y = j + threadIdx.x / 8, x = threadIdx.x % 8 * 8;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile + swizzled(y, x)))),
                   "l"(matrix + (top + y) * k + left + x), "r"(top + y < height ? 16 : 0)
                 : "memory");
  }
}

__global__ void __launch_bounds__(128, 4) pipelined_gemm(const __half* __restrict__ a, const __half* __restrict__ b,
                                                         __half* __restrict__ c, int m, int n, int k) {
  extern __shared__ __align__(128) __half stages[];
  __half *const a_stages = stages, *const b_stages = stages + 2 * 128 * 64;
  const int tx = threadIdx.x, lane = tx & 31, top = blockIdx.y * 128, left = blockIdx.x * 64;
  const int warp_top = (tx >> 6) * 64, warp_left = (tx >> 5 & 1) * 32;
  float sums[4][4][4] = {};
  const auto fetch = [&](int turn) {
    if (turn < k >> 6) {
      fill<128>(a_stages + (turn & 1) * 8192, a, top, turn * 64, m, k);
      fill<64>(b_stages + (turn & 1) * 4096, b, left, turn * 64, n, k);
    }
    __pipeline_commit();
  };
  fetch(0);
  for (int turn = 0; turn < k >> 6; ++turn) {
    __pipeline_wait_prior(0);
    __syncthreads();
    fetch(turn + 1);
#pragma unroll
    for (int step = 0; step < 64; step += 16) {
      unsigned down[4][4], across[2][4];
      const int own = swizzled(lane & 15, step + (lane >> 4) * 8);
      for (int i = 0; i < 4; ++i) load_matrices(down[i], a_stages + (turn & 1) * 8192 + (warp_top + i * 16) * 64 + own);
      for (int i = 0; i < 2; ++i)
        load_matrices(across[i], b_stages + (turn & 1) * 4096 + (warp_left + i * 16) * 64 + own);
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) mma(sums[i][j], down[i], across[j / 2][j % 2], across[j / 2][j % 2 + 2]);
    }
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 8; ++i) {
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const float* pair = &sums[i / 2][j][i % 2 * 2];
      __half& first = stages[swizzled(warp_top + i * 8 + (lane >> 2), warp_left + j * 8 + (lane & 3) * 2)];
      reinterpret_cast<__half2&>(first) = __floats2half2_rn(pair[0], pair[1]);
    }
  }
  __syncthreads();
#pragma unroll
  for (int j = 0; j < 128; j += 16) {
    const int y = j + (tx >> 3), x = (tx & 7) * 8;
    if (top + y < m && left + x < n)
      reinterpret_cast<uint4&>(c[(top + y) * n + left + x]) = reinterpret_cast<uint4&>(stages[swizzled(y, x)]);
  }
}

}  // namespace by_hand
