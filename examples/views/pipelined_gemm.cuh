// C = A B^T in halves, with the next tiles on their way by cp.async while the tensor cores work. Needs sm_80.
// Four warps make 128 x 64 of C, 64 x 32 each. Each access is a small lambda, which the kernel runs and its sequence
// describes, so no index is written twice.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "half_gemm.cuh"

namespace with_views {

// The name says which accesses share memory: the result passes through A's stages.
template <char Name, long long... Extents>
using SwizzledHalves =
    co::shared<__half, co::swizzled<co::row_major<Extents...>, 3, 3, 3>, co::aligned_to<128>, co::named<Name>>;
// The launch gives `co::bytes_needed<Pipeline>()` bytes of dynamic shared memory: two stages of A, and two of B.
using Pipeline = co::dynamic_shared<SwizzledHalves<'A', 2, 128, 64>, SwizzledHalves<'B', 2, 64, 64>>;

using RowsOfC = co::extent<'m', Side>;
using ColumnsOfC = co::extent<'n', Side, co::multiple_of<16>>;
using HalfProduct = co::global<__half, co::pitched<'n', Side, co::multiple_of<16>>, RowsOfC, ColumnsOfC, Allocated>;

__global__ void __launch_bounds__(128, 4)
    pipelined_gemm(const __half* __restrict__ a_data, const __half* __restrict__ b_data, __half* __restrict__ c_data,
                   int rows, int columns, int depth) {
  constexpr auto block = co::block<128>;
  constexpr auto grid = co::grid<512, 256>;

  const auto m = co::bind(co::param<'m', Side>, rows);
  const auto n = co::bind(co::param<'n', Side, co::multiple_of<16>>, columns);
  const auto k = co::bind(co::param<'k', Side, Steps>, depth);
  const auto a = co::view<Factor<RowsOfC>>(a_data, block, grid, k, co::sm_80);
  const auto b = co::view<Factor<ColumnsOfC>>(b_data, block, grid, k, co::sm_80);
  const auto a_stages = co::view(co::region<Pipeline, 0>(), block, co::sm_80);
  const auto b_stages = co::view(co::region<Pipeline, 1>(), block, co::sm_80);
  const auto c = co::as<uint4>(co::view<HalfProduct>(c_data, block, grid, n, co::sm_80));
  const auto c_tile = co::view<SwizzledHalves<'A', 128, 64>>(co::region<Pipeline, 0>(), block, co::sm_80);

  const auto top = by * 128_c;
  const auto left = bx * 64_c;
  const auto warp_top = warp / 2_c * 64_c;
  const auto warp_left = warp % 2_c * 32_c;
  const auto y = tx / 8_c;  // eight threads move a row of a tile
  const auto x = tx % 8_c * 8_c;
  const auto turns = co::range<'t'>(0_c, k / 64_c);
  constexpr auto a_rows = co::loop<'j', 0, 128, 16>;
  constexpr auto b_rows = co::loop<'j', 0, 64, 16>;
  constexpr auto steps = co::loop<'s', 0, 64, 16>;
  constexpr auto a_fragments = co::loop<'i', 0, 4>;
  constexpr auto b_fragments = co::loop<'i', 0, 2>;
  constexpr auto c_rows = co::loop<'i', 0, 8>;
  constexpr auto c_columns = co::loop<'j', 0, 4>;

  // Rows past the matrix become zeros.
  const auto copy = [&](auto stages, auto matrix, auto row, auto height, auto turn, auto j) {
    const auto exists = co::when(turn < k / 64_c);
    const auto from = co::as<uint4>(matrix).when(exists).when(row + j + y < height);
    return co::copy_async_past_l1(co::as<uint4>(stages).when(exists).at(turn % 2_c, j + y, x),
                                  from.at(row + j + y, turn * 64_c + x));
  };
  const auto read = [&](unsigned(&fragment)[4], auto stages, auto row, auto turn, auto step, auto i) {
    const auto tile = stages.slice(turn % 2_c).window(row + lane % 16_c, lane / 16_c * 8_c);
    return tile.load_matrix(fragment, i * 16_c, step);
  };
  const auto staged_pair = [&](auto i, auto j) {
    return co::as<__half2>(c_tile)(warp_top + i * 8_c + lane / 4_c, warp_left + j * 8_c + lane % 4_c * 2_c);
  };
  const auto staged_row = [&](auto j) { return co::as<uint4>(c_tile)(j + y, x); };
  const auto result = [&](auto j) { return c.when(top + j + y < m && left + x < n)(top + j + y, left + x); };

  const auto fetch = [&](auto turn) {
    if (co::when(turn < k / 64_c)) {
#pragma unroll
      for (auto j : co::each(a_rows)) copy(a_stages, a, top, m, turn, j);
#pragma unroll
      for (auto j : co::each(b_rows)) copy(b_stages, b, left, n, turn, j);
    }
    __pipeline_commit();
  };
  float sums[4][4][4] = {};
  unsigned down[4][4], across[2][4];
  fetch(0_c);
  for (auto turn : co::each(turns)) {
    __pipeline_wait_prior(0);
    __syncthreads();
    fetch(turn + 1_c);
#pragma unroll
    for (auto step : co::each(steps)) {
      for (auto i : co::each(a_fragments)) read(down[co::value_of(i)], a_stages, warp_top, turn, step, i);
      for (auto i : co::each(b_fragments)) read(across[co::value_of(i)], b_stages, warp_left, turn, step, i);
      for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j) mma(sums[i][j], down[i], across[j / 2][j % 2], across[j / 2][j % 2 + 2]);
    }
  }

  // The result passes through shared memory, so that each thread can store 16 bytes of a row.
  __syncthreads();
#pragma unroll
  for (auto i : co::each(c_rows)) {
#pragma unroll
    for (auto j : co::each(c_columns)) {
      const float* pair = &sums[co::value_of(i) / 2][co::value_of(j)][co::value_of(i) % 2 * 2];
      staged_pair(i, j) = __floats2half2_rn(pair[0], pair[1]);
    }
  }
  __syncthreads();
#pragma unroll
  for (auto j : co::each(a_rows)) result(j) = staged_row(j);

  // The same order as a sequence: nothing races, every copy is waited for, and all that is read was written.
  const auto any = [](auto loop) { return co::bind(loop, 0); };
  [[maybe_unused]] const auto fetched = [&](auto turn) {
    return co::sequence(copy(a_stages, a, top, m, turn, any(a_rows)), copy(b_stages, b, left, n, turn, any(b_rows)),
                        co::commit_copies);
  };
  constexpr auto main_loop =
      COALESCE_SYMBOLIC(co::sequence(co::wait_copies<0>, co::sync_threads, fetched(any(turns) + 1_c),
                                     read(down[0], a_stages, warp_top, any(turns), any(steps), any(a_fragments)),
                                     read(across[0], b_stages, warp_left, any(turns), any(steps), any(b_fragments)))
                            .repeated(turns));
  constexpr auto whole = COALESCE_SYMBOLIC(
      co::sequence(fetched(0_c), main_loop, co::sync_threads, co::store(staged_pair(any(c_rows), any(c_columns))),
                   co::sync_threads, co::load(staged_row(any(a_rows))), co::store(result(any(a_rows)))));
  static_assert(co::check(whole.over(block, grid)));
}

}  // namespace with_views
