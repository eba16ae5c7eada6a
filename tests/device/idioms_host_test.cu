// Ordinary CUDA around a view's values must compile as it does around plain ones. The kernels are not run.
#include <cuda_fp16.h>
#include <doctest/doctest.h>

#define N 512
#include <coalesce/view.hpp>

namespace co = coalescing;
using namespace co::symbols;

COALESCE_RECORD(float3, x, y, z);

constexpr int order[4] = {3, 1, 0, 2};
__host__ __device__ constexpr int mirrored(int i) { return 31 - i; }

template <class Element>
__global__ void arithmetic(Element* memory, int choice) {
  const auto v = co::view<co::global<Element, co::row_major<N>>>(memory, co::block<32>);
  v(tx) = v(tx) * v(tx + 32_c) - Element(v(tx + 64_c));
  v(tx) += v(tx + 32_c);
  if (v(tx) < v(tx + 32_c)) v(tx) = choice != 0 ? Element(v(tx + 64_c)) : Element(1);
  v.unchecked(threadIdx.x).atomic_add(__shfl_down_sync(~0U, v(tx), 1));
}
template __global__ void arithmetic(float*, int);
template __global__ void arithmetic(unsigned long long*, int);
template __global__ void arithmetic(__half*, int);

__global__ void functions(float* memory, void* records, int choice) {
  const auto v = co::view<co::global<float[N]>>(memory, co::block<32>);
  const auto points = co::view<co::global<float3, co::aosoa<32, co::row_major<N>>>>(records, co::block<32>);
  v(tx) = max(v(tx), 0.0F) + sqrtf(points(tx).x) + min(points(tx).y, points(tx).z) + (choice != 0 ? v(tx) : 0.5F);
  points(tx) = make_float3(-points(tx).z, v(co::apply<mirrored>(tx)), v(co::lookup<order>(tx / 8_c) * 8_c + tx % 8_c));
}

// The analysis could not call this function, so the kernel compiles only while unused fields go unanalysed.
__host__ __device__ int opaque(int i) { return i; }
__global__ void unused_fields(float3* memory) {
  [[maybe_unused]] const auto point = co::view<co::global<float3[N]>>(memory, co::block<32>)(co::apply<opaque>(tx));
}

TEST_CASE("a host view takes CUDA's own types") {
  __half halves[2] = {};
  const auto view = co::host_view<co::global<__half[2]>>(halves);
  view(1) = 1.5F;
  CHECK(__half2float(view(1)) == 1.5F);
  CHECK(static_cast<float>(view(1)) == 1.5F);
}
