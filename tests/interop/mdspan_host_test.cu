#include <cuda/std/array>
#include <cuda/std/mdspan>

namespace md = cuda::std;

#include "mdspan_cases.hpp"

// A policy must also compile in a kernel, where nvcc refuses a function that is for the host alone.
__global__ void transpose_tile(float* data) {
  namespace co = coalescing;
  using Padded = co::padded<co::row_major<32, 32>, 1>;
  __shared__ float memory[32 * 33];
  const md::mdspan<float, md::extents<int, 32, 32>, co::mdspan_layout<Padded>> tile(memory);
  tile(threadIdx.y, threadIdx.x) = data[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  using Tile = co::shared<float, co::from_mdspan<decltype(tile)>>;
  static_assert(co::check(co::load<Tile>(co::tx, co::ty).over(co::block<32, 32>)));
  data[threadIdx.y * 32 + threadIdx.x] = tile(threadIdx.x, threadIdx.y);
}

#if __has_include(<cuda/std/__mdspan/submdspan_mapping.h>)
TEST_CASE("a padded layout can be sliced") {
  float memory[8 * 33] = {};
  const mdspan_cases::Tile<coalescing::padded<coalescing::row_major<8, 32>, 1>> tile(memory);
  CHECK(&md::submdspan(tile, 2, md::full_extent)(5) == &memory[2 * 33 + 5]);
  CHECK(&md::submdspan(tile, md::pair{1, 4}, md::pair{8, 16})(2, 3) == &memory[3 * 33 + 11]);
}
#endif
