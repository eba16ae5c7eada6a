// 6. A direct transpose writes columns. A shared tile makes the writes rows, but then a column of the tile lies in one
// bank. One float of padding for each row cures that too.
#pragma once

#include "support/example.hpp"

namespace examples::transpose {

constexpr int size = 4096;
constexpr auto block = co::block<32, 8>;
constexpr auto grid = co::grid<size / 32, size / 32>;
constexpr auto row = ty + co::loop<'j', 0, 32, 8>;

using In = co::global<const float, co::row_major<size, size>>;
using Out = co::global<float, co::row_major<size, size>>;
template <int Padding>
using Tile = co::shared<float, co::padded<co::row_major<32, 32>, Padding>>;

constexpr auto read_rows = co::load<In>(by * 32_c + row, bx * 32_c + tx).over(block, grid);
constexpr auto write_columns = co::store<Out>(bx * 32_c + tx, by * 32_c + row).over(block, grid);
constexpr auto write_rows = co::store<Out>(bx * 32_c + row, by * 32_c + tx).over(block, grid);
template <int Padding>
constexpr auto fill_tile = co::store<Tile<Padding>>(row, tx).over(block, grid);
template <int Padding>
constexpr auto read_column = co::load<Tile<Padding>>(tx, row).over(block, grid);

constexpr auto directly = co::sequence(read_rows, write_columns);
template <int Padding>
constexpr auto through_a_tile = co::sequence(read_rows, fill_tile<Padding>, co::sync_threads, read_column<Padding>,
                                             write_rows);
static_assert(co::race_free(through_a_tile<0>) && co::check(through_a_tile<1>));

static __global__ void transpose_directly(const float* in, float* out) {
  static_assert(co::check(read_rows) && costs(write_columns, 32, 4));
  const unsigned x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[x * size + y + j] = in[(y + j) * size + x];
}

template <int Padding>
__global__ void transpose_tiled(const float* in, float* out) {
  __shared__ float tile[32][32 + Padding];
  const unsigned left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x, y = threadIdx.y;

  static_assert(co::check(read_rows) && co::check(fill_tile<Padding>));
  for (int j = 0; j < 32; j += 8) tile[y + j][x] = in[(top + y + j) * size + left + x];
  __syncthreads();

  static_assert(co::check(write_rows));
  if constexpr (Padding == 0) {
    static_assert(co::conflict_degree(read_column<Padding>) == 32);
  } else {
    static_assert(co::check(read_column<Padding>));
  }
  for (int j = 0; j < 32; j += 8) out[(left + y + j) * size + top + x] = tile[x][y + j];
}

template <void (*Kernel)(const float*, float*)>
trial prepare() {
  const device_array<float> in(random_numbers<float>(size * size, 1 << 24)), out(size * size);
  const auto launch = [=] { gpu::launch(Kernel, dim3(size / 32, size / 32), dim3(32, 8), in.get(), out.get()); };
  const auto matches_cpu = [=] {
    const std::vector<float> before = in.download(), after = out.download();
    return for_all(size * size, [&](int i) { return after[i] == before[i % size * size + i / size]; });
  };
  return {launch, matches_cpu};
}

template <int Padding>
variant tiled(const char* layout) {
  const traffic predicted{sum(read_rows), sum(write_rows), sum(read_column<Padding>), sum(fill_tile<Padding>)};
  return {"transpose_tiled",
          layout,
          "wavefronts",
          predicted.shared_loads,
          predicted,
          forecast_of<through_a_tile<Padding>>,
          prepare<transpose_tiled<Padding>>};
}

inline example describe() {
  const traffic direct{sum(read_rows), sum(write_columns)};
  return {"The tiled transpose",
          {{"transpose_directly", "no tile", "sectors", direct.global_stores, direct, forecast_of<directly>,
            prepare<transpose_directly>},
           tiled<0>("tile [32][32]"),
           tiled<1>("tile [32][33]")}};
}

}  // namespace examples::transpose
