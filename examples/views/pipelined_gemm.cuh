// C = A B^T in halves, with the next tiles on their way by cp.async while the tensor cores work. Needs sm_80.
// Four warps make 128 x 64 of C, 64 x 32 each.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "half_gemm.cuh"

namespace with_views {

template <long long... Extents>
using SwizzledHalves = co::shared<__half, co::swizzled<co::row_major<Extents...>, 3, 3, 3>, co::aligned_to<128>>;
// The launch gives `co::bytes_needed<Pipeline>()` bytes of dynamic shared memory: two stages of A, and two of B.
using Pipeline = co::dynamic_shared<SwizzledHalves<2, 128, 64>, SwizzledHalves<2, 64, 64>>;

// Eight threads copy a row of the tile. Rows past the matrix become zeros.
template <int Rows, class Tile, class Matrix, class Top, class Left, class Height>
__device__ __forceinline__ void fill(Tile tile, Matrix matrix, Top top, Left left, Height height) {
#pragma unroll
  for (auto j : co::each(co::loop<'j', 0, Rows, 16>)) {
    const auto y = j + tx / 8_c;
    const auto x = tx % 8_c * 8_c;
    co::copy_async_past_l1(co::as<uint4>(tile).at(y, x),
                           co::as<uint4>(matrix).when(top + y < height).at(top + y, left + x));
  }
}

__global__ void __launch_bounds__(128, 4)
    pipelined_gemm(const __half* __restrict__ a_data, const __half* __restrict__ b_data, __half* __restrict__ c_data,
                   int rows, int columns, int depth) {
  using Rows = co::extent<'m', Side>;
  using Columns = co::extent<'n', Side, co::multiple_of<16>>;
  using Product = co::global<__half, co::pitched<'n', Side, co::multiple_of<16>>, Rows, Columns, Allocated>;
  constexpr auto block = co::block<128>;
  constexpr auto grid = co::grid<512, 256>;

  const auto m = co::bind(co::param<'m', Side>, rows);
  const auto n = co::bind(co::param<'n', Side, co::multiple_of<16>>, columns);
  const auto k = co::bind(co::param<'k', Side, Steps>, depth);
  const auto a = co::view<Factor<Rows>>(a_data, block, grid, k, co::sm_80);
  const auto b = co::view<Factor<Columns>>(b_data, block, grid, k, co::sm_80);
  const auto a_stages = co::view(co::region<Pipeline, 0>(), block, co::sm_80);
  const auto b_stages = co::view(co::region<Pipeline, 1>(), block, co::sm_80);

  const auto top = by * 128_c;
  const auto left = bx * 64_c;
  const auto warp_top = warp / 2_c * 64_c;
  const auto warp_left = warp % 2_c * 32_c;
  float sums[4][4][4] = {};

  const auto fetch = [&](auto turn) {
    if (const auto exists = co::when(turn < k / 64_c)) {
      fill<128>(a_stages.slice(turn % 2_c), a.when(exists), top, turn * 64_c, m);
      fill<64>(b_stages.slice(turn % 2_c), b.when(exists), left, turn * 64_c, n);
    }
    __pipeline_commit();
  };
  fetch(0_c);
  for (auto turn : co::each(co::range<'t'>(0_c, k / 64_c))) {
    __pipeline_wait_prior(0);
    __syncthreads();
    fetch(turn + 1_c);
    const auto a_tile = a_stages.slice(turn % 2_c).window(warp_top + lane % 16_c, lane / 16_c * 8_c);
    const auto b_tile = b_stages.slice(turn % 2_c).window(warp_left + lane % 16_c, lane / 16_c * 8_c);
#pragma unroll
    for (auto step : co::each(co::loop<'s', 0, 64, 16>)) {
      unsigned down[4][4], across[2][4];
      for (auto i : co::each(co::loop<'i', 0, 4>)) a_tile.load_matrix(down[co::value_of(i)], i * 16_c, step);
      for (auto i : co::each(co::loop<'i', 0, 2>)) b_tile.load_matrix(across[co::value_of(i)], i * 16_c, step);
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) mma(sums[i][j], down[i], across[j / 2][j % 2], across[j / 2][j % 2 + 2]);
    }
  }

  // The result passes through A's stages, so that each thread can store 16 bytes of a row.
  __syncthreads();
  const auto c_tile = co::view<SwizzledHalves<128, 64>>(co::region<Pipeline, 0>(), block);
#pragma unroll
  for (auto i : co::each(co::loop<'i', 0, 8>)) {
#pragma unroll
    for (auto j : co::each(co::loop<'j', 0, 4>)) {
      const float* pair = &sums[co::value_of(i) / 2][co::value_of(j)][co::value_of(i) % 2 * 2];
      co::as<__half2>(c_tile)(warp_top + i * 8_c + lane / 4_c, warp_left + j * 8_c + lane % 4_c * 2_c) =
          __floats2half2_rn(pair[0], pair[1]);
    }
  }
  __syncthreads();
  const auto c = co::as<uint4>(co::view<Product>(c_data, block, grid, n));
#pragma unroll
  for (auto j : co::each(co::loop<'j', 0, 128, 16>)) {
    const auto y = j + tx / 8_c;
    const auto x = tx % 8_c * 8_c;
    c.when(top + y < m && left + x < n)(top + y, left + x) = co::as<uint4>(c_tile)(y, x);
  }
}

}  // namespace with_views
