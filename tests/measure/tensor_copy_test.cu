// `tma_swizzled` against the tensor copy engine itself: a tile is really copied, and each element looked for.
#include <cuda.h>
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <coalesce/device/measure/arena.cuh>
#include <coalesce/layout/offset_of.hpp>
#include <coalesce/layout/place.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

namespace co = coalescing;
using co::detail::device_array;

constexpr int rows = 32;

__global__ void copy_tile([[maybe_unused]] const __grid_constant__ CUtensorMap map, [[maybe_unused]] int base,
                          [[maybe_unused]] int bytes, [[maybe_unused]] unsigned char* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ unsigned long long arrival;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrival));
  const auto tile = static_cast<unsigned>(co::detail::arena{}.base<co::space::shared>()) + base;
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %3}], [%2];" ::"r"(
          tile),
      "l"(&map), "r"(barrier), "r"(0)
      : "memory");
  for (int done = 0; done == 0;)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p;}"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
  for (int i = 0; i < bytes; ++i)
    out[i] = static_cast<unsigned char>(co::detail::issue_load<co::space::shared, 1>(tile + i));
#endif
}

void skip_without_the_engine() {
  cudaFuncAttributes compiled{};
  if (cudaFuncGetAttributes(&compiled, copy_tile) == cudaSuccess && compiled.ptxVersion >= 90) return;
  std::puts("skipped: the tensor copy engine needs sm_90 or later");
  std::exit(77);
}

/// The elements that are not where the layout says, after a copy to `base` bytes past a 1,024-byte boundary.
template <class Element, int Span>
int misplaced(CUtensorMapDataType type, CUtensorMapSwizzle swizzle, int base) {
  constexpr int columns = Span / int{sizeof(Element)};
  using tile = co::shared<Element, co::tma_swizzled<co::row_major<rows, columns>, Span>, co::aligned_to<8 * Span>>;
  std::vector<Element> values(rows * columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t label = i % 251 + i / 251 * 256;  // a prime, so that single bytes differ within a row as well
    values[i] = static_cast<Element>(label);
  }
  const device_array<Element> source(values);
  const device_array<unsigned char> copied(rows * Span);

  const auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeTiled"));
  REQUIRE((encode != nullptr));
  CUtensorMap map{};
  const cuuint64_t extents[] = {columns, rows};
  const cuuint64_t pitch[] = {Span};
  const cuuint32_t box[] = {columns, rows};
  const cuuint32_t steps[] = {1, 1};
  REQUIRE(encode(&map, type, 2, source.data(), extents, pitch, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                 CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
  copy_tile<<<1, 1, co::detail::shared_boundary + base + rows * Span>>>(map, base, rows * Span, copied.data());
  co::detail::finish_kernels();

  const std::vector<unsigned char> bytes = copied.to_host();
  int wrong = 0;
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column)
      wrong += std::memcmp(&bytes.at(co::offset_of<tile>(row, column)), &values[row * columns + column],
                           sizeof(Element)) != 0;
  return wrong;
}

template <int Span>
void check_span(CUtensorMapSwizzle swizzle) {
  CAPTURE(Span);
  for (const int base : {0, 8 * Span}) {
    CHECK(misplaced<unsigned char, Span>(CU_TENSOR_MAP_DATA_TYPE_UINT8, swizzle, base) == 0);
    CHECK(misplaced<unsigned short, Span>(CU_TENSOR_MAP_DATA_TYPE_UINT16, swizzle, base) == 0);
    CHECK(misplaced<unsigned, Span>(CU_TENSOR_MAP_DATA_TYPE_UINT32, swizzle, base) == 0);
    CHECK(misplaced<unsigned long long, Span>(CU_TENSOR_MAP_DATA_TYPE_UINT64, swizzle, base) == 0);
  }
  // The swizzle acts on absolute addresses: on any lesser alignment than the layout demands, every element moves.
  for (const int base : {128, 4 * Span})
    CHECK(misplaced<unsigned, Span>(CU_TENSOR_MAP_DATA_TYPE_UINT32, swizzle, base) == rows * Span / 4);
}

}  // namespace

TEST_CASE("the engine puts each element where the layout says") {
  skip_without_the_engine();
  check_span<32>(CU_TENSOR_MAP_SWIZZLE_32B);
  check_span<64>(CU_TENSOR_MAP_SWIZZLE_64B);
  check_span<128>(CU_TENSOR_MAP_SWIZZLE_128B);
}
