// Small kernels and their hand-indexed twins, for machine_code.py. They are compiled and never run.
#include <cuda_fp16.h>

#include <coalesce/view.hpp>

namespace co = coalescing;
using namespace co::symbols;

// nvcc copies this one member by member.
struct HalfPairs {
  __half2 v[4];
};

struct alignas(16) Sample {
  float x, y;
  int tags[2];
};
COALESCE_RECORD(Sample, x, y, tags);

__device__ void store_streaming(float* to, float value) {
  asm volatile("st.global.cs.f32 [%0], %1;" : : "l"(to), "f"(value) : "memory");
}

namespace with_views {

constexpr auto block = co::block<128>;
template <class Element>
using Array = co::global<Element[1024], co::aligned_to<256>>;

__global__ void vectors(const __half* __restrict__ in, __half* out) {
  const auto from = co::as<HalfPairs>(co::view<Array<const __half>>(in, block));
  HalfPairs pairs = from(tx * 8_c);
  for (__half2& pair : pairs.v) pair = __hadd2(pair, pair);
  co::as<HalfPairs>(co::view<Array<__half>>(out, block))(tx * 8_c) = pairs;
}

__global__ void whole_records(Sample* memory) {
  const auto samples = co::view<Array<Sample>>(memory, block);
  samples(tx) = samples(tx + 128_c);
}

__global__ void one_field(Sample* memory, int which) {
  const auto samples = co::view<Array<Sample>>(memory, block, co::allow<co::cause::record_gaps>);
  samples(tx).y = samples(tx).tags[co::bind(co::param<'w', co::at_most<1>>, which)];
}

__global__ void separate_arrays(float* __restrict__ x, float* __restrict__ y, int* first, int* second) {
  const auto samples =
      co::view<co::global<Sample, co::soa<co::row_major<(1LL << 38)>>>>(co::arrays(x, y, first, second), block);
  samples(bx * 128_c + tx).y = samples(bx * 128_c + tx).x;
}

__global__ void cache_hints(const float* in, float* out) {
  const float4 four = __ldg(co::as<float4>(co::view<Array<const float>>(in, block)).load_pointer(tx * 4_c));
  store_streaming(co::view<Array<float>>(out, block).store_pointer(tx), four.x + four.y + four.z + four.w);
}

}  // namespace with_views

namespace by_hand {

__global__ void vectors(const __half* __restrict__ in, __half* out) {
  uint4 bits = reinterpret_cast<const uint4*>(in)[threadIdx.x];
  for (__half2& pair : reinterpret_cast<HalfPairs&>(bits).v) pair = __hadd2(pair, pair);
  reinterpret_cast<uint4*>(out)[threadIdx.x] = bits;
}

__global__ void whole_records(Sample* memory) { memory[threadIdx.x] = memory[threadIdx.x + 128]; }

__global__ void one_field(Sample* memory, int which) { memory[threadIdx.x].y = memory[threadIdx.x].tags[which]; }

__global__ void separate_arrays(float* __restrict__ x, float* __restrict__ y, int* /*first*/, int* /*second*/) {
  y[blockIdx.x * 128LL + threadIdx.x] = x[blockIdx.x * 128LL + threadIdx.x];
}

__global__ void cache_hints(const float* in, float* out) {
  const float4 four = __ldg(reinterpret_cast<const float4*>(in) + threadIdx.x);
  store_streaming(out + threadIdx.x, four.x + four.y + four.z + four.w);
}

}  // namespace by_hand
