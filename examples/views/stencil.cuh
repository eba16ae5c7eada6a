// The five-point Laplacian of an image, through a tile with a halo. Outside the image, the guard reads zeros.
#pragma once

#include "common.cuh"

namespace with_views {

template <class Pixel>
using Image = co::global<Pixel, co::pitched<'p', Side, WholeSectors>, co::extent<'h', Side>, co::extent<'w', Side>>;

__global__ void laplacian(const float* __restrict__ in, float* __restrict__ out, int height, int width, int pitch) {
  constexpr auto block = co::block<32, 8>;
  constexpr auto grid = co::grid<1024, 4096>;
  const auto h = co::bind(co::param<'h', Side>, height);
  const auto w = co::bind(co::param<'w', Side>, width);
  const auto p = co::bind(co::param<'p', Side, WholeSectors>, pitch);
  // The halo starts each row one float before a sector, which costs one sector more.
  const auto from = co::view<Image<const float>>(in, block, grid, p, co::max_excess<1>).given(w <= p);
  const auto to = co::view<Image<float>>(out, block, grid, p).given(w <= p);
  __shared__ co::storage<co::shared<float[10][34]>> storage;
  const auto tile = co::view(storage, block, grid);

  for (auto y : co::each(co::range<'y'>(ty, 10_c, 8_c))) {
    for (auto x : co::each(co::range<'x'>(tx, 34_c, 32_c))) {
      const auto row = by * 8_c + y - 1_c;
      const auto column = bx * 32_c + x - 1_c;
      tile(y, x) = from.when(row >= 0_c && row < h && column >= 0_c && column < w)(row, column);
    }
  }
  __syncthreads();

  const auto row = by * 8_c + ty;
  const auto column = bx * 32_c + tx;
  const auto inside = co::when(row < h && column < w, block, grid);
  if (!inside) return;
  const auto near = tile.when(inside).window(ty + 1_c, tx + 1_c);
  to.when(inside)(row, column) =
      near(-1_c, 0_c) + near(1_c, 0_c) + near(0_c, -1_c) + near(0_c, 1_c) - 4 * near(0_c, 0_c);
}

}  // namespace with_views
