// A matrix-vector product with 4-bit weights, stored in 18-byte groups of a scale and 32 weights. A block unpacks a
// tile of 32 rows by 8 groups into shared memory, and then each lane takes a row.
#pragma once

#include <cuda_fp16.h>
#include <coalesce/check.hpp>

namespace quantised {

namespace co = coalescing;
using namespace co::symbols;

struct Group {
  __half scale;
  unsigned short nibbles[8];
};
COALESCE_RECORD(Group, scale, nibbles);

constexpr auto block = co::block<32, 8>;
constexpr auto groups = co::param<'g', co::at_least<8>, co::multiple_of<8>>;
constexpr auto rows = co::param<'m', co::at_least<32>, co::multiple_of<32>>;
constexpr auto grid = co::grid_of(rows / 32_c);
using Weights = co::global<Group, co::row_major_of<decltype(rows), decltype(groups)>>;

// A warp unpacks a row at a time, four lanes to a group.
constexpr auto row = ty + co::loop<'r', 0, 32, 8>;
constexpr auto group = co::range<'k'>(0_c, groups, 8_c) + tx / 4_c;
constexpr auto word = tx % 4_c + co::loop<'w', 0, 8, 4>;
constexpr auto read_scale = co::load<Weights>(bx * 32_c + row, group, co::field<&Group::scale>).over(block, grid);
constexpr auto read_nibbles =
    co::load<Weights>(bx * 32_c + row, group, co::field<&Group::nibbles>, word).over(block, grid);

// The 16 levels of the code are a table that the weights themselves index.
constexpr auto code = co::data<'q', co::at_most<15>>;
constexpr auto level_in_shared = co::load<co::shared<float[16]>>(code).over(block);
constexpr auto level_in_constant = co::load<co::constant<float[16]>>(code).over(block);

// Four unpacked weights are one float4.
template <int Pitch>
constexpr auto write_tile = co::store<co::shared<float4[32][Pitch]>>(row, tx / 4_c * 8_c + word).over(block);
template <int Pitch>
constexpr auto read_tile = co::load<co::shared<float4[32][Pitch]>>(tx, ty * 8_c + co::loop<'i', 0, 8>).over(block);

__global__ void multiply(const Group* weights, const float* code_book, const float4* in, float* out, int row_groups) {
  __shared__ float levels[16];
  __shared__ float4 tile[32][65];
  if (threadIdx.y == 0 && threadIdx.x < 16) levels[threadIdx.x] = code_book[threadIdx.x];

  float sum = 0;
  for (int k = 0; k < row_groups; k += 8) {
    __syncthreads();
    // Eight groups are 144 bytes, which touch five sectors.
    static_assert(co::check(read_scale, co::max_transactions<5>, co::strict_for<long long>));
    static_assert(co::check(read_nibbles, co::max_transactions<5>, co::strict_for<long long>));
    static_assert(co::check(level_in_shared) && co::check(write_tile<65>, co::max_degree<2>));
    for (int r = threadIdx.y; r < 32; r += 8) {
      const Group& own = weights[(size_t{blockIdx.x} * 32 + r) * row_groups + k + threadIdx.x / 4];
      const float scale = own.scale;
      for (int w = threadIdx.x % 4; w < 8; w += 4) {
        const int bits = own.nibbles[w];
        tile[r][threadIdx.x / 4 * 8 + w] = {scale * levels[bits & 15], scale * levels[bits >> 4 & 15],
                                            scale * levels[bits >> 8 & 15], scale * levels[bits >> 12]};
      }
    }
    __syncthreads();

    static_assert(co::check(read_tile<65>));
    for (int i = threadIdx.y * 8; i < int(threadIdx.y) * 8 + 8; ++i) {
      const float4 a = tile[threadIdx.x][i];
      const float4 b = in[k * 8 + i];
      sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
  }
  static_assert(
      co::check(co::reduction<co::global<float, co::extent_of<decltype(rows)>>>(bx * 32_c + tx).over(block, grid)));
  atomicAdd(&out[blockIdx.x * 32 + threadIdx.x], sum);
}

}  // namespace quantised
