// 1 + 1 is 2 in each library's halves and bfloats, under the flags with which PyTorch builds its extensions.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF2_OPERATORS__
#define __CUDA_NO_HALF_CONVERSIONS__
#define __CUDA_NO_BFLOAT16_CONVERSIONS__
// NOLINTEND(bugprone-reserved-identifier)

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cutlass/array.h>
#include <cutlass/bfloat16.h>
#include <cutlass/half.h>
#include <doctest/doctest.h>

#include <coalesce/view.hpp>

#include <vector>

#include "harness/device_memory.cuh"

// Stand-ins with the names of PyTorch's types.
struct c10::Half {
  unsigned short x;
};
struct c10::BFloat16 {
  unsigned short x;
};

struct Brain {
  __host__ __device__ explicit Brain(unsigned short bits) : bits(bits) {}
  unsigned short bits;
};
template <>
struct coalescing::adds_as<Brain> {
  using type = __nv_bfloat16;
};

namespace {

namespace co = coalescing;
using namespace co::symbols;
using namespace testing;

// 1 and 2, in IEEE 754's binary16 and in the upper half of its binary32.
constexpr unsigned short half_one = 0x3c00, bfloat_one = 0x3f80, two = 0x4000;

/// Before 9.0, a view for `sm_90` adds bfloats by CUDA's loop.
template <class Number>
__global__ void double_the_first(Number* memory) {
  const auto cells = co::view<co::global<Number[2]>>(memory, co::block<1>, co::max_transactions<32>, co::sm_90);
  const Number one = cells(0_c);
  cells(0_c).atomic_add(one);
  if constexpr (sizeof(Number) == 2)
    cells(1_c).atomic_increment();
  else
    cells(1_c).atomic_add(one);
}

template <class Number>
void expect_two(unsigned short one) {
  constexpr std::size_t count = sizeof(Number);  // of halves in two numbers
  const auto memory = on_device(std::vector<unsigned short>(count, one));
  double_the_first<<<1, 1>>>(reinterpret_cast<Number*>(memory.get()));
  CHECK(on_host(memory.get(), count) == std::vector<unsigned short>(count, two));
}

}  // namespace

TEST_CASE("halves") {
  expect_two<__half>(half_one);
  expect_two<__half2>(half_one);
  expect_two<cutlass::half_t>(half_one);
  expect_two<cutlass::AlignedArray<cutlass::half_t, 2>>(half_one);
  expect_two<c10::Half>(half_one);
}

TEST_CASE("bfloats") {
  expect_two<__nv_bfloat16>(bfloat_one);
  expect_two<__nv_bfloat162>(bfloat_one);
  expect_two<cutlass::bfloat16_t>(bfloat_one);
  expect_two<cutlass::AlignedArray<cutlass::bfloat16_t, 2>>(bfloat_one);
  expect_two<c10::BFloat16>(bfloat_one);
  expect_two<Brain>(bfloat_one);
}
