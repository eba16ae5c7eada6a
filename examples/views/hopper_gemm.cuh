// C = A B^T in halves on Hopper. One warp feeds four stages through the tensor copy engine, and two warpgroups multiply
// them with wgmma, 64 x 256 of C each. Every box, operand and store is checked against the tile that it uses.
#pragma once

#include <coalesce/interop/hopper.hpp>

#include "common.cuh"
#include "hopper_instructions.cuh"

namespace with_views {

template <class Layout>
using HopperTile = co::shared<__half, co::tma_swizzled<Layout, 128>, co::aligned_to<1024>>;
using StagesOfA = HopperTile<co::row_major<4, 128, 64>>;
using StagesOfB = HopperTile<co::row_major<4, 256, 64>>;
using TileOfC = HopperTile<co::tiled<128, 256, 64, 64>>;  // a box is no wider than its swizzle
using HopperStages = co::dynamic_shared<StagesOfA, StagesOfB>;

// Any matrix whose rows start on 16 bytes. The engine reads zeros past its edges, and writes nothing there.
using Halves =
    co::global<__half, co::pitched<'w', co::multiple_of<8>>, co::extent<'h'>, co::extent<'w', co::multiple_of<8>>>;

// The host makes its tensor maps from these, with `co::shape_of`, which checks them.
constexpr auto box_of_a = co::tma_box<StagesOfA, Halves, 128, 128, 64>;
constexpr auto box_of_b = co::tma_box<StagesOfB, Halves, 128, 256, 64>;
constexpr auto box_of_c = co::tma_box<TileOfC, Halves, 128, 64, 64>;

__global__ void __launch_bounds__(288)
    hopper_gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                const __grid_constant__ CUtensorMap c, int depth) {
  constexpr auto block = co::block<288>;
  __shared__ hopper::barrier filled[4], emptied[4];
  if (threadIdx.x < 4) filled[threadIdx.x].init(1), emptied[threadIdx.x].init(8);
  __syncthreads();

  const auto a_stages = co::view(co::region<HopperStages, 0>(), block);
  const auto b_stages = co::view(co::region<HopperStages, 1>(), block);
  const auto turns = co::range<'t'>(0_c, (co::bind(co::param<'k', Side>, depth) + 63_c) / 64_c);
  const int top = blockIdx.y * 128, left = blockIdx.x * 256;

  const auto producer = co::when(warp == 8_c, block);
  if (producer) {
    if (threadIdx.x % 32 != 0) return;
    for (auto turn : co::each(turns)) {
      const int t = co::value_of(turn);
      emptied[t % 4].wait(t / 4 % 2 ^ 1);
      filled[t % 4].arrive_and_expect((128 + 256) * 64 * sizeof(__half));
      hopper::load_box(a_stages.store_pointer(turn % 4_c, 0_c, 0_c), a, top, t * 64, filled[t % 4]);
      hopper::load_box(b_stages.store_pointer(turn % 4_c, 0_c, 0_c), b, left, t * 64, filled[t % 4]);
    }
    return;
  }

  const auto own_top = warp / 4_c * 64_c;
  float sums[2][64] = {};
  for (auto& half : sums) hopper::pin(half);
  for (auto turn : co::each(turns)) {
    const int t = co::value_of(turn);
    const auto a_tile = a_stages.when(!producer).slice(turn % 4_c);
    const auto b_tile = b_stages.slice(turn % 4_c);
    filled[t % 4].wait(t / 4 % 2);
    hopper::begin_products();
#pragma unroll
    for (auto step : co::each(co::loop<'s', 0, 64, 16>)) {
#pragma unroll
      for (auto half : co::each(co::loop<'h', 0, 2>))
        hopper::multiply(sums[co::value_of(half)], co::wgmma_descriptor<64>(a_tile.at(own_top, step)),
                         co::wgmma_descriptor<128>(b_tile.at(half * 128_c, step)));
    }
    hopper::commit_products();
    hopper::wait_for_products<1>();  // so the last turn's stage is free
    if (t > 0 && threadIdx.x % 32 == 0) emptied[(t - 1) % 4].arrive();
  }
  hopper::wait_for_products<0>();
  for (auto& half : sums) hopper::pin(half);

  // The result leaves through B's stages, once both warpgroups have finished with them.
  hopper::sync_first<256>();
  const auto c_tile = co::view<TileOfC>(co::region<HopperStages, 1>(), block, !producer);
#pragma unroll
  for (auto j : co::each(co::loop<'j', 0, 16>)) {
    unsigned pairs[4];
    hopper::as_halves(pairs, &sums[co::value_of(j) / 8][co::value_of(j) % 8 * 8]);
    c_tile.store_matrix(pairs, warp * 16_c + lane % 16_c, j * 16_c + lane / 16_c * 8_c);
  }
  hopper::publish_stores();
  hopper::sync_first<256>();
  if (threadIdx.x % 128 != 0) return;
  for (auto column : co::each(co::loop<'c', 0, 256, 64>))
    hopper::store_box(c, top + co::value_of(own_top), left + co::value_of(column),
                      c_tile.load_pointer(own_top, column));
  hopper::finish_stores();
}

}  // namespace with_views
