// Each cause gets its fix, and a kernel with the fix in place passes.
#pragma once

#include "support.hpp"

namespace fixes {

__global__ void through_tile(float* out, int pitch) {
  __shared__ float tile[32 * 40];
  tile[threadIdx.y * pitch + threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x * pitch + threadIdx.y];
}

TEST_CASE("a column of a tile gets padding") {
  co::audit_launch launch(1, {32, 32});
  float* out = launch.buffer<float>(1024);
  const co::audit_report before = co::audit(through_tile, launch, out, 32);
  CHECK(before.instructions.front().degree == 32);
  CHECK(before.instructions.front().fix ==
        "The array 'tile' has rows of 128 bytes, in elements of 4 bytes. "
        "Pad each row by 1 element, to 132 bytes: element i moves to i + i / 32. "
        "Tried on all 64 requests of 2 instructions: 64 wavefronts instead of 1056.");
  CHECK(co::audit(through_tile, launch, out, 33).failures().empty());
}

__global__ void vectors_then_column(float* out, int mask) {
  __shared__ float4 tile[32 * 8];
  const auto place = [mask](int i) { return i ^ (i >> 3 & mask); };
  tile[place(threadIdx.x)] = {1, 2, 3, float(mask)};
  __syncthreads();
  const float4 it = tile[place(threadIdx.x % 32 * 8 + threadIdx.x / 32)];
  out[threadIdx.x] = it.x + it.y + it.z + it.w;
}

TEST_CASE("a fix in shared memory keeps the array's vectors whole") {
  co::audit_launch launch(1, 256);
  const std::string fix = co::audit(vectors_then_column, launch, launch.buffer<float>(256), 0).instructions.front().fix;
  CHECK(inner::has(fix, "Pad each row by 1 element, to 144 bytes"));
  CHECK(inner::ends_with(fix, "64 wavefronts instead of 288."));
}

__global__ void copy_strided(float* out, const float* in, int out_x, int out_y, int in_x, int in_y, int start) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * out_x + y * out_y + start] = in[x * in_x + y * in_y];
}

TEST_CASE("each cause in global memory gets its fix") {
  co::audit_launch launch({2, 2}, {32, 32});
  float *out = launch.buffer<float>(1 << 16), *in = launch.buffer<float>(1 << 16);
  const auto fix_for = [&](auto... steps) {
    return global_stores(co::audit(copy_strided, launch, out, in, steps...)).fix;
  };
  CHECK(fix_for(1, 64, 1, 64, 0).empty());
  CHECK(inner::starts_with(fix_for(64, 1, 64, 1, 0), "Swap x and y"));
  CHECK(inner::starts_with(fix_for(64, 1, 1, 64, 0),
                           "Stage it through shared memory"));  // a swap would hurt the load
  CHECK(inner::starts_with(fix_for(1, 67, 1, 64, 0), "Round the pitch of argument 1 up from 268 to 288 bytes"));
  CHECK(fix_for(1, 72, 1, 64, 0).empty());
  CHECK(inner::starts_with(fix_for(1, 64, 1, 64, 1), "Start argument 1 at 28 bytes past a multiple of 32"));
  CHECK(inner::starts_with(fix_for(6, 384, 1, 64, 0), "Give each field of the 24-byte records of argument 1"));
}

}  // namespace fixes
