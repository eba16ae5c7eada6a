// Checks in a HIP kernel, for AMD's targets. It is compiled for the device and never run.
#include <hip/hip_runtime.h>

#include <coalesce/check.hpp>
#include <coalesce/hardware/amd.hpp>

namespace co = coalescing;
using namespace co::symbols;

template <int Pitch>
__global__ void transpose(const float* in, float* out) {
  __shared__ float tile[64][Pitch];
  constexpr auto block = co::block<64, 16>;
  constexpr auto j = co::loop<'j', 0, 64, 16>;
  static_assert(co::check(co::load<co::global<float[64][64]>>(ty + j, tx).over(block).on(co::cdna3, co::rdna3)));
  for (int row = threadIdx.y; row < 64; row += 16) tile[row][threadIdx.x] = in[row * 64 + threadIdx.x];
  __syncthreads();
  constexpr auto column = co::load<COALESCE_SHARED(tile)>(tx, ty + j).over(block).on(co::cdna3);
  static_assert(co::conflict_degree(column) == (Pitch == 65 ? 1 : 32));
  for (int row = threadIdx.y; row < 64; row += 16) out[row * 64 + threadIdx.x] = tile[threadIdx.x][row];
}
template __global__ void transpose<64>(const float*, float*);
template __global__ void transpose<65>(const float*, float*);

static_assert(co::check(co::reduction<co::shared<float2[64]>>(tx).width(4_c).over(co::block<64>).on(co::cdna3),
                        co::max_degree<2>));
