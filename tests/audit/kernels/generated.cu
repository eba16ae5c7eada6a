// Kernels that compute addresses with every operation of operations.hpp, and with each warp-wide instruction.
//
// With `written`, a thread writes its addresses out, as on a GPU. Without, it stores to them, so that an audit sees
// them: case k of a thread goes to `base` + k * 2^32 + its value.
#include <utility>

#include "operations.hpp"

using operations::u32;

static __device__ __forceinline__ void use(int number, u32 value, char* base, u32* written) {
  if (written != nullptr) {
    written[number * blockDim.x + threadIdx.x] = value;
  } else {
    base[operations::wide(number, value)] = 0;
  }
}

template <int... Cases>
static __device__ __forceinline__ void use_all(const operations::inputs& in, char* base, u32* written,
                                               std::integer_sequence<int, Cases...> /*cases*/) {
  (use(Cases, operations::value_of<Cases>(in), base, written), ...);
}

extern "C" __global__ void lane_operations(char* base, u32* written, const u32* words, u32 p, u32 q, u32 r) {
  const u32* own = words + 3 * threadIdx.x;
  use_all({{own[0], own[1], own[2], p, q, r}}, base, written, std::make_integer_sequence<int, operations::cases>{});
}

extern "C" __global__ void warp_operations(char* base, u32* written, const u32* words) {
  constexpr u32 all = 0xffffffff;
  const u32 a = words[3 * threadIdx.x], b = words[3 * threadIdx.x + 1];
  const u32 values[] = {
      __shfl_sync(all, a, b & 31),   __shfl_sync(all, a, 3, 8),           __shfl_up_sync(all, a, 5, 16),
      __shfl_down_sync(all, a, 3),   __shfl_xor_sync(all, a, 9),          __ballot_sync(all, a & 1),
      u32(__any_sync(all, a == 0)),  u32(__all_sync(all, a != 1)),        __match_any_sync(all, a & 3),
      __reduce_add_sync(all, a),     u32(__reduce_min_sync(all, int(a))), __reduce_max_sync(all, a),
      __reduce_xor_sync(all, a),     u32(__syncthreads_count(a & 1)),     u32(__syncthreads_or(a == 0)),
      u32(__syncthreads_and(a != 0))};
#pragma unroll
  for (int i = 0; i < 16; ++i) use(i, values[i], base, written);
}
