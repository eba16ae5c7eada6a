// C = A B in floats. A block makes 128 x 128 of C, and each thread keeps 8 x 8 of that in registers.
#pragma once

#include "common.cuh"

namespace with_views {

template <class Element, char Rows, char Columns, class... RowFacts>
using Matrix = co::global<Element, co::pitched<Columns, Side, WholeSectors>, co::extent<Rows, Side, RowFacts...>,
                          co::extent<Columns, Side, WholeSectors>, Allocated>;

__global__ void __launch_bounds__(256, 2) sgemm(const float* __restrict__ a_data, const float* __restrict__ b_data,
                                                float* __restrict__ c_data, int rows, int columns, int depth) {
  // A's tile is stored transposed, so that a thread's four rows are one vector. The padding keeps its stores clean.
  using TileA = co::shared<float, co::padded<co::row_major<8, 128>, 4>, co::aligned_to<16>>;
  using TileB = co::shared<float, co::row_major<8, 128>, co::aligned_to<16>>;
  constexpr auto block = co::block<256>;
  constexpr auto grid = co::grid<256, 256>;

  const auto m = co::bind(co::param<'m', Side>, rows);
  const auto n = co::bind(co::param<'n', Side, WholeSectors>, columns);
  const auto k = co::bind(co::param<'k', Side, WholeSectors>, depth);
  const auto a = co::view<Matrix<const float, 'm', 'k'>>(a_data, block, grid, k);
  const auto b = co::view<Matrix<const float, 'k', 'n', WholeSectors>>(b_data, block, grid, n);
  const auto c = co::view<Matrix<float, 'm', 'n'>>(c_data, block, grid, n);
  __shared__ co::storage<TileA> a_storage;
  __shared__ co::storage<TileB> b_storage;
  const auto a_tile = co::view(a_storage, block);
  const auto b_tile = co::view(b_storage, block);

  const auto top = by * 128_c;
  const auto left = bx * 128_c;
  const auto y = tx / 16_c * 4_c;  // a thread has four rows and columns here, and four more 64 further on
  const auto x = tx % 16_c * 4_c;
  float sums[8][8] = {};

  for (auto start : co::each(co::range<'s'>(0_c, k, 8_c))) {
    for (auto j : co::each(co::loop<'j', 0, 4>)) {
      const auto a_row = j * 32_c + tx / 8_c;
      const auto b_row = j * 2_c + tx / 128_c;
      a_tile(tx % 8_c, a_row) = a.when(top + a_row < m)(top + a_row, start + tx % 8_c);
      b_tile(b_row, tx % 128_c) = b.when(left + tx % 128_c < n)(start + b_row, left + tx % 128_c);
    }
    __syncthreads();
#pragma unroll
    for (auto step : co::each(co::loop<'t', 0, 8>)) {
      const auto a_line = co::as<float4>(a_tile.slice(step));
      const auto b_line = co::as<float4>(b_tile.slice(step));
      const float4 a0 = a_line(y), a1 = a_line(y + 64_c), b0 = b_line(x), b1 = b_line(x + 64_c);
      const float down[8] = {a0.x, a0.y, a0.z, a0.w, a1.x, a1.y, a1.z, a1.w};
      const float across[8] = {b0.x, b0.y, b0.z, b0.w, b1.x, b1.y, b1.z, b1.w};
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) sums[i][j] += down[i] * across[j];
    }
    __syncthreads();
  }

#pragma unroll
  for (auto i : co::each(co::loop<'i', 0, 8>)) {
#pragma unroll
    for (auto j : co::each(co::loop<'j', 0, 8, 4>)) {
      const auto row = top + y + i / 4_c * 64_c + i % 4_c;
      const auto column = left + x + j * 16_c;
      const float* four = &sums[co::value_of(i)][co::value_of(j)];
      co::as<float4>(c).when(row < m && column < n)(row, column) = {four[0], four[1], four[2], four[3]};
    }
  }
}

}  // namespace with_views
