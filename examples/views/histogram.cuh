// Counts bytes. The bin comes from memory, so the budget is the worst that any input can do.
#pragma once

#include "common.cuh"

namespace with_views {

__global__ void histogram(const unsigned char* __restrict__ in, unsigned* totals, int count) {
  using Count = co::at_most<(1 << 30)>;
  constexpr auto block = co::block<256>;
  constexpr auto grid = co::grid<1024>;
  const auto n = co::bind(co::param<'n', Count>, count);
  const auto bytes = co::view<co::global<const unsigned char, co::extent<'n', Count>>>(in, block, grid);
  __shared__ co::storage<co::shared<unsigned[256]>> storage;
  const auto bins = co::view(storage, block, co::sm_80);  // before 8.0, lanes that name one bin take turns

  bins(tx) = 0;
  __syncthreads();
  for (auto i : co::each(co::range<'i'>(bx * 256_c + tx, n, co::grid_dim_x * 256_c), block, grid)) {
    const auto bin = co::bind(co::data<'b', co::at_most<255>>, bytes(i));
    bins.with(co::max_degree<8>)(bin).atomic_increment();  // eight bins share each bank
  }
  __syncthreads();
  co::view<co::global<unsigned[256]>>(totals, block)(tx).atomic_add(bins(tx));
}

}  // namespace with_views
