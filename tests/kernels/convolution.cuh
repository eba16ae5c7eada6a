// A separable convolution of a pitched image, clamped at its edges: a pass along rows and a pass along columns.
#pragma once

#include <coalesce/check.hpp>

namespace convolution {

namespace co = coalescing;
using namespace co::symbols;

constexpr int radius = 8;
constexpr int taps = 2 * radius + 1;
__constant__ float weights[taps];

constexpr auto block = co::block<32, 8>;
constexpr auto width = co::param<'w', co::at_least<1>>;
constexpr auto height = co::param<'h', co::at_least<1>>;
constexpr auto stride = co::param<'p', co::at_least<32>, co::multiple_of<32>>;
using Image = co::global<float, co::pitched_by<decltype(stride)>, co::extent_of<decltype(height)>,
                         co::extent_of<decltype(width)>>;

constexpr auto grid = co::grid_of(co::ceil_div(width, 32_c), co::ceil_div(height, 8_c));
constexpr auto sizes_fit = width <= stride && height <= 65535_c && height * stride <= co::c<(1 << 30)>;

constexpr auto x = bx * 32_c + tx;
constexpr auto y = by * 8_c + ty;
constexpr auto tap = co::loop<'t', 0, taps>;
constexpr auto write_pixel = co::store<Image>(y, x).when(x < width && y < height).over(block, grid).given(sizes_fit);
constexpr auto read_weight = co::load<co::constant<decltype(weights)>>(tap).over(block);

constexpr auto column = co::range<'c'>(tx, co::c<32 + 2 * radius>, 32_c);
constexpr auto read_row = co::load<Image>(y, min(max(bx * 32_c + column - co::c<radius>, 0_c), width - 1_c))
                              .when(y < height)
                              .over(block, grid)
                              .given(sizes_fit);

__global__ void along_rows(const float* in, float* out, int columns, int rows, int pitch) {
  __shared__ float tile[8][32 + 2 * radius];
  using Tile = COALESCE_SHARED(tile);
  const int row = blockIdx.y * 8 + threadIdx.y;
  const int first = blockIdx.x * 32;

  static_assert(co::check(read_row) && co::check(co::store<Tile>(ty, column).over(block)));
  for (int c = threadIdx.x; c < 32 + 2 * radius && row < rows; c += 32)
    tile[threadIdx.y][c] = in[row * pitch + min(max(first + c - radius, 0), columns - 1)];
  __syncthreads();

  static_assert(co::check(co::load<Tile>(ty, tx + tap).over(block)) && co::check(read_weight));
  float sum = 0;
  for (int t = 0; t < taps; ++t) sum += weights[t] * tile[threadIdx.y][threadIdx.x + t];

  static_assert(co::check(write_pixel));
  if (first + int(threadIdx.x) < columns && row < rows) out[row * pitch + first + threadIdx.x] = sum;
}

// The tile is kept transposed, so that a thread's taps are neighbours.
template <int Pitch>
constexpr auto read_tap = co::load<co::shared<float[32][Pitch]>>(tx, ty + tap).over(block);

constexpr auto line = co::range<'r'>(ty, co::c<8 + 2 * radius>, 8_c);
constexpr auto read_column = co::load<Image>(min(max(by * 8_c + line - co::c<radius>, 0_c), height - 1_c), x)
                                 .when(x < width)
                                 .over(block, grid)
                                 .given(sizes_fit);

__global__ void along_columns(const float* in, float* out, int columns, int rows, int pitch) {
  __shared__ float tile[32][8 + 2 * radius + 1];
  const int at = blockIdx.x * 32 + threadIdx.x;
  const int first = blockIdx.y * 8;

  static_assert(co::check(read_column) && co::check(co::store<COALESCE_SHARED(tile)>(tx, line).over(block)));
  for (int r = threadIdx.y; r < 8 + 2 * radius && at < columns; r += 8)
    tile[threadIdx.x][r] = in[min(max(first + r - radius, 0), rows - 1) * pitch + at];
  __syncthreads();

  static_assert(co::check(read_tap<8 + 2 * radius + 1>));
  float sum = 0;
  for (int t = 0; t < taps; ++t) sum += weights[t] * tile[threadIdx.x][threadIdx.y + t];
  if (at < columns && first + int(threadIdx.y) < rows) out[(first + threadIdx.y) * pitch + at] = sum;
}

}  // namespace convolution
