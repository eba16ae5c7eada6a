// Transposes a matrix of any size through a padded tile. Without the padding, the last line is refused.
#pragma once

#include "common.cuh"

namespace with_views {

__global__ void __launch_bounds__(512) transpose(const float* __restrict__ in, float* __restrict__ out, int height,
                                                 int width, int in_pitch, int out_pitch) {
  using In =
      co::global<const float, co::pitched<'p', Side, WholeSectors>, co::extent<'h', Side>, co::extent<'w', Side>>;
  using Out = co::global<float, co::pitched<'q', Side, WholeSectors>, co::extent<'w', Side>, co::extent<'h', Side>>;
  using Tile = co::shared<float, co::padded<co::row_major<64, 64>, 1>>;
  constexpr auto block = co::block<64, 8>;
  constexpr auto grid = co::grid<512, 512>;

  const auto h = co::bind(co::param<'h', Side>, height);
  const auto w = co::bind(co::param<'w', Side>, width);
  const auto p = co::bind(co::param<'p', Side, WholeSectors>, in_pitch);
  const auto q = co::bind(co::param<'q', Side, WholeSectors>, out_pitch);
  const auto from = co::view<In>(in, block, grid, p).given(w <= p);
  const auto to = co::view<Out>(out, block, grid, q).given(h <= q);
  __shared__ co::storage<Tile> storage;
  const auto tile = co::view(storage, block);

  // `bx` goes down the input, so that blocks which run together write next to each other. That is the faster way.
  for (auto j : co::each(co::loop<'j', 0, 64, 8>)) {
    const auto row = bx * 64_c + ty + j;
    const auto column = by * 64_c + tx;
    tile(ty + j, tx) = from.when(row < h && column < w)(row, column);
  }
  __syncthreads();
  for (auto j : co::each(co::loop<'j', 0, 64, 8>)) {
    const auto row = by * 64_c + ty + j;
    const auto column = bx * 64_c + tx;
    to.when(row < w && column < h)(row, column) = tile(tx, ty + j);
  }
}

}  // namespace with_views
