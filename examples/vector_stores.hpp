// 4. Each lane stages sixteen 16-bit results in shared memory as two 16-byte stores, and the warp reads them back in
// order. Over the whole warp, rows of 128 + 8 use every bank four times, which looks ideal. But 16-byte accesses are
// served eight lanes at a time, and those eight share one row, which no padding can help. Rows of 64 + 8 split them.
#pragma once

#include <cstdint>

#include "support/example.hpp"

namespace examples::vector_stores {

constexpr int warps = 8;
constexpr int threads = 32 * warps;
constexpr int blocks = 1 << 13;
constexpr int rounds = 16;
constexpr auto block = co::block<threads>;
constexpr auto grid = co::grid<blocks>;

template <int Columns>
using TileArray = std::uint16_t[warps][512 / Columns][Columns + 8];
template <int Columns>
using Tile = co::shared<TileArray<Columns>, co::aligned_to<16>>;

constexpr auto each_round = co::loop<'r', 0, rounds>;  // It moves no address, but the totals must count it.
constexpr auto staged = lane * 16_c + co::loop<'h', 0, 2> * 8_c;
constexpr auto in_order = lane * 8_c + co::loop<'h', 0, 2> * 256_c;

template <int Columns>
constexpr auto stage = co::store<Tile<Columns>>(warp, staged / co::c<Columns>, staged % co::c<Columns>)
                           .width(16_c)
                           .over(block, grid, each_round);
template <int Columns>
constexpr auto read_back = co::load<Tile<Columns>>(warp, in_order / co::c<Columns>, in_order % co::c<Columns>)
                               .width(16_c)
                               .over(block, grid, each_round);
constexpr auto write_sum =
    co::store<co::global<unsigned[blocks * threads]>>(bx * co::c<threads> + tx).over(block, grid);

// Stands for a computation that leaves eight results in registers. `element` is the first one's place in the output.
__host__ __device__ inline uint4 results(unsigned element, unsigned round) {
  const unsigned seed = element * 2654435761U + round;
  return {seed, seed ^ 0x5555U, seed + 3, ~seed};
}

__host__ __device__ inline unsigned checksum(unsigned sum, uint4 v) { return sum * 31 + (v.x ^ v.y) + (v.z ^ v.w); }

template <int Columns>
__global__ void stage_vectors(unsigned* sums) {
  alignas(16) __shared__ TileArray<Columns> tile;
  if constexpr (Columns == 128) {
    static_assert(costs(stage<Columns>, 8, 4) && co::conflict_degree(stage<Columns>) == 2);
  } else {
    static_assert(co::check(stage<Columns>));
  }
  static_assert(co::check(read_back<Columns>));

  const unsigned thread = blockIdx.x * threads + threadIdx.x, own_lane = thread % 32;
  const auto vector_at = [&](unsigned element) {
    return reinterpret_cast<uint4*>(&tile[threadIdx.x / 32][element / Columns][element % Columns]);
  };
  unsigned sum = 0;
  for (int round = 0; round < rounds; ++round) {
    for (int half = 0; half < 2; ++half) *vector_at(own_lane * 16 + half * 8) = results(thread * 16 + half * 8, round);
    __syncwarp();
    for (int half = 0; half < 2; ++half) sum = checksum(sum, *vector_at(own_lane * 8 + half * 256));
    __syncwarp();
  }
  sums[thread] = sum;
}

template <int Columns>
trial prepare() {
  const device_array<unsigned> out(blocks * threads);
  const auto launch = [=] { gpu::launch(stage_vectors<Columns>, blocks, threads, out.get()); };
  const auto matches_cpu = [=] {
    const std::vector<unsigned> sums = out.download();
    return for_all(blocks * threads, [&](int thread) {
      unsigned sum = 0;
      for (int step = 0; step < 2 * rounds; ++step)
        sum = checksum(sum, results(thread / 32 * 512 + thread % 32 * 8 + step % 2 * 256, step / 2));
      return sums[thread] == sum;
    });
  };
  return {launch, matches_cpu};
}

template <int Columns>
constexpr auto all_rounds = co::sequence(
    co::sequence(stage<Columns>, co::sync_warp, read_back<Columns>, co::sync_warp).repeated(each_round), write_sum);

template <int Columns>
variant version(const char* layout) {
  const traffic predicted{{}, sum(write_sum), sum(read_back<Columns>), sum(stage<Columns>)};
  return {"stage_vectors", layout, "wavefronts", predicted.shared_stores, predicted, forecast_of<all_rounds<Columns>>,
          prepare<Columns>};
}

inline example describe() {
  return {"16-byte stores into a 16-bit tile", {version<128>("[8][4][128+8]"), version<64>("[8][8][64+8]")}};
}

}  // namespace examples::vector_stores
