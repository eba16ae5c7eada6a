// A layer norm in half precision: a block for each row, eight values for each load, any length of row.
#pragma once

#include <cuda_fp16.h>
#include <coalesce/check.hpp>

namespace layer_norm {

namespace co = coalescing;
using namespace co::symbols;

struct alignas(16) Eight {
  __half value[8];
};

constexpr auto block = co::one_of(co::block<128>, co::block<256>, co::block<1024>);

template <int Multiple>
constexpr auto hidden = co::param<'h', co::at_least<1>, co::at_most<(1 << 30)>, co::multiple_of<Multiple>>;
constexpr auto rows = co::param<'r', co::at_least<1>>;
template <class Size>
using Halves = co::global<__half, co::extent_of<Size>, co::aligned_to<256>>;
template <int Multiple>
constexpr auto feature = co::range<'i'>(8_c * tx, hidden<Multiple>, 8_c * co::block_dim_x);
template <int Multiple>
constexpr auto read_row = co::load<Halves<decltype(rows * hidden<Multiple>)>>(bx* hidden<Multiple> + feature<Multiple>)
                              .width(16_c)
                              .over(block, co::grid_of(rows));
constexpr auto read_scale = co::load<Halves<decltype(hidden<8>)>>(feature<8>).width(16_c).over(block);

__device__ inline float2 warp_sum(float2 sums) {
  for (int distance = 16; distance > 0; distance /= 2) {
    sums.x += __shfl_xor_sync(~0U, sums.x, distance);
    sums.y += __shfl_xor_sync(~0U, sums.y, distance);
  }
  return sums;
}

__global__ void normalize(const Eight* in, const Eight* scale, Eight* out, int features) {
  __shared__ float2 partial[32];
  const int vectors = features / 8;
  const size_t row = size_t{blockIdx.x} * vectors;

  // A row of 8 values more starts half a sector later.
  static_assert(co::check(read_row<16>, co::strict_for<long long>));
  static_assert(co::check(read_row<8>, co::strict_for<long long>, co::allow<co::cause::off_sector>));
  float2 sums{0, 0};
  for (int i = threadIdx.x; i < vectors; i += blockDim.x) {
    const Eight eight = in[row + i];
    for (const float value : eight.value) sums = {sums.x + value, sums.y + value * value};
  }

  using Partial = COALESCE_SHARED(partial);
  static_assert(co::check(co::store<Partial>(warp).when(lane == 0_c).over(block)));
  static_assert(co::check(co::load<Partial>(lane).when(lane < co::block_dim_x / 32_c).over(block)));
  sums = warp_sum(sums);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sums;
  __syncthreads();
  sums = warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : float2{0, 0});
  const float mean = sums.x / features;
  const float gain = rsqrtf(sums.y / features - mean * mean + 1e-5F);

  static_assert(co::check(read_scale));
  for (int i = threadIdx.x; i < vectors; i += blockDim.x) {
    Eight eight = in[row + i];
    const Eight by = scale[i];
    for (int j = 0; j < 8; ++j) eight.value[j] = (float(eight.value[j]) - mean) * gain * float(by.value[j]);
    out[row + i] = eight;
  }
}

}  // namespace layer_norm
