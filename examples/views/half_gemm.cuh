// C = A B^T on tensor cores, from halves to floats: swizzled tiles in two stages, ldmatrix and mma. Needs sm_80.
// Four warps make 64 x 64 of C, 32 x 32 each.
#pragma once

#include <cuda_fp16.h>

#include "common.cuh"

// Adds the product of a 16 x 16 and a 16 x 8 fragment.
__device__ inline void mma(float (&sum)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#endif
}

namespace with_views {

using Steps = co::multiple_of<64>;
template <class Rows>
using Factor = co::global<const __half, co::pitched<'k', Side, Steps>, Rows, co::extent<'k', Side, Steps>, Allocated>;

// Asking for only four blocks a multiprocessor lets ptxas keep all eight loads of a turn in flight.
__global__ void __launch_bounds__(128, 4)
    half_gemm(const __half* __restrict__ a_data, const __half* __restrict__ b_data, float* __restrict__ c_data,
              int rows, int columns, int depth) {
  using Rows = co::extent<'m', Side>;
  using Columns = co::extent<'n', Side, WholeSectors>;
  using Product = co::global<float, co::pitched<'n', Side, WholeSectors>, Rows, Columns, Allocated>;
  // A row fills all 32 banks. The swizzle sends the same 16 bytes of eight rows to eight different places.
  using Stages = co::shared<__half, co::swizzled<co::row_major<2, 64, 64>, 3, 3, 3>, co::aligned_to<16>>;
  constexpr auto block = co::block<128>;
  constexpr auto grid = co::grid<512, 512>;

  const auto m = co::bind(co::param<'m', Side>, rows);
  const auto n = co::bind(co::param<'n', Side, WholeSectors>, columns);
  const auto k = co::bind(co::param<'k', Side, Steps>, depth);
  const auto a = co::view<Factor<Rows>>(a_data, block, grid, k);
  const auto b = co::view<Factor<Columns>>(b_data, block, grid, k);
  const auto c = co::view<Product>(c_data, block, grid, n);
  __shared__ co::storage<Stages> a_storage, b_storage;

  const auto top = by * 64_c;
  const auto left = bx * 64_c;
  const auto warp_top = warp / 2_c * 32_c;
  const auto warp_left = warp % 2_c * 32_c;
  float sums[2][4][4] = {};

  // With two stages, one barrier a turn is enough: fast warps fill one stage while slow ones still read the other.
  for (auto turn : co::each(co::range<'t'>(0_c, k / 64_c))) {
    const auto a_tile = co::view(a_storage, block).slice(turn % 2_c);
    const auto b_tile = co::view(b_storage, block).slice(turn % 2_c);
    for (auto j : co::each(co::loop<'j', 0, 64, 16>)) {
      const auto y = j + tx / 8_c;
      const auto x = tx % 8_c * 8_c;
      co::as<uint4>(a_tile)(y, x) = co::as<uint4>(a).when(top + y < m)(top + y, turn * 64_c + x);
      co::as<uint4>(b_tile)(y, x) = co::as<uint4>(b).when(left + y < n)(left + y, turn * 64_c + x);
    }
    __syncthreads();
#pragma unroll
    for (auto step : co::each(co::loop<'s', 0, 64, 16>)) {
      unsigned down[2][4], across[2][4];
      for (auto i : co::each(co::loop<'i', 0, 2>)) {
        a_tile.load_matrix(down[co::value_of(i)], warp_top + i * 16_c + lane % 16_c, step + lane / 16_c * 8_c);
        // In this order the two registers of each mma are neighbours, as the instruction needs them.
        b_tile.load_matrix(across[co::value_of(i)], warp_left + i * 16_c + lane / 16_c * 8_c + lane % 8_c,
                           step + lane / 8_c % 2_c * 8_c);
      }
      for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 4; ++j) mma(sums[i][j], down[i], across[j / 2][j % 2 * 2], across[j / 2][j % 2 * 2 + 1]);
    }
  }

#pragma unroll
  for (auto i : co::each(co::loop<'i', 0, 4>)) {
#pragma unroll
    for (auto j : co::each(co::loop<'j', 0, 4>)) {
      const auto row = top + warp_top + i * 8_c + lane / 4_c;
      const auto column = left + warp_left + j * 8_c + lane % 4_c * 2_c;
      const float* pair = &sums[co::value_of(i) / 2][co::value_of(j)][co::value_of(i) % 2 * 2];
      co::as<float2>(c).when(row < m && column < n)(row, column) = {pair[0], pair[1]};
    }
  }
}

}  // namespace with_views
