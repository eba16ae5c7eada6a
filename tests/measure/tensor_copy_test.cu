// `tma_swizzled` and `tma_box` against the tensor copy engine itself: tiles are really copied, and each element looked
// for. A box must be accepted just where the driver takes it and every element arrives where the layout says.
#include <doctest/doctest.h>

#include <coalesce/interop/hopper.hpp>

#include <cstring>

#include "../../examples/views/tensor_map.cuh"
#include "device/skip.hpp"
#include "harness/device_memory.cuh"

namespace {

namespace co = coalescing;
using namespace testing;

constexpr int arena_bytes = 40 * 1024;

struct box_copy {
  int to, column, row, bytes;
};

__global__ void copy_boxes([[maybe_unused]] const __grid_constant__ CUtensorMap map,
                           [[maybe_unused]] const box_copy* boxes, [[maybe_unused]] int count,
                           [[maybe_unused]] unsigned char* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ __align__(1024) unsigned char arena[arena_bytes];
  __shared__ unsigned long long arrival;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrival));
  memset(arena, 0xff, arena_bytes);
  asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;" ::"r"(barrier), "r"(count) : "memory");
  for (const box_copy* box = boxes; box != boxes + count; ++box) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(box->bytes) : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
        :
        : "r"(static_cast<unsigned>(__cvta_generic_to_shared(arena + box->to))), "l"(&map), "r"(box->column),
          "r"(box->row), "r"(barrier)
        : "memory");
  }
  for (int done = 0, tries = 0; done == 0 && tries < 1000; ++tries)
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p;}"
                 : "=r"(done)
                 : "r"(barrier)
                 : "memory");
  memcpy(out, arena, arena_bytes);
#endif
}

enum outcome { in_place, misplaced, driver_refuses, kernel_faults };

/// Fills a tile, box by box, from a matrix with rows `Pitch` apart. The tensor map's shape is written out by hand.
template <class Tile, int Swizzle, int BoxRows, int BoxColumns, int Pitch = 512, int GlobalOffset = 0>
void expect(outcome expected) {
  using element = typename Tile::traits::element;
  using Matrix =
      co::global<element, co::strided<co::dim<512, Pitch>, co::dim<500, 1>>, co::aligned_to<256, GlobalOffset>>;
  constexpr int size = sizeof(element), base = Tile::traits::base_offset;
  constexpr int rows = co::detail::value_of<boost::mp11::mp_first<typename Tile::traits::extents>>;
  constexpr int columns = co::detail::value_of<boost::mp11::mp_second<typename Tile::traits::extents>>;
  const co::tensor_map_shape shape{
      2, {500, 512}, {Pitch * size}, {BoxColumns, BoxRows}, Swizzle == 128 ? 3 : Swizzle / 32};
  INFO(rows << " x " << columns << " of " << size << " bytes, swizzle " << Swizzle << ", box " << BoxRows << " x "
            << BoxColumns);

  constexpr auto box = co::tma_box<Tile, Matrix, Swizzle, BoxRows, BoxColumns>;
  constexpr bool accepted = std::is_void_v<co::detail::refusal_of<std::remove_const_t<decltype(box)>>>;
  CHECK(accepted == (expected == in_place));
  if constexpr (accepted) {
    const co::tensor_map_shape own = co::shape_of(box);
    CHECK((own.rank == 2 && own.extents[0] == 500 && own.extents[1] == 512 && own.strides[0] == shape.strides[0] &&
           own.box[0] == BoxColumns && own.box[1] == BoxRows && own.swizzle == shape.swizzle));
  }

  std::vector<element> values(513 * Pitch);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t bits = i % 251 + i / 251 * 256;  // a prime, so that bytes differ too
    values[i] = static_cast<element>(bits);
  }
  const auto source = on_device(values);
  const CUtensorMapDataType types[] = {CU_TENSOR_MAP_DATA_TYPE_UINT8,
                                       CU_TENSOR_MAP_DATA_TYPE_UINT16,
                                       CU_TENSOR_MAP_DATA_TYPE_UINT32,
                                       {},
                                       CU_TENSOR_MAP_DATA_TYPE_UINT64};
  CUtensorMap map{};
  if (hopper::encode(map, types[size / 2], source.get() + GlobalOffset / size, shape) != CUDA_SUCCESS) {
    CHECK(expected == driver_refuses);
    return;
  }

  std::vector<box_copy> boxes;
  for (int row = 0; row < rows; row += BoxRows)
    for (int column = 0; column < columns; column += BoxColumns) {
      const int start = static_cast<int>(co::offset_of<Tile>(row, column));
      boxes.push_back({base + (Swizzle == 0 ? start : start / 128 * 128), column, row, BoxRows * BoxColumns * size});
    }
  const auto copied = on_device(std::vector<unsigned char>(arena_bytes));
  const auto table = on_device(boxes);
  copy_boxes<<<1, 1>>>(map, table.get(), static_cast<int>(boxes.size()), copied.get());
  if (cudaDeviceSynchronize() != cudaSuccess) {
    CHECK(expected == kernel_faults);
    return;
  }
  const std::vector<unsigned char> bytes = on_host(copied.get(), arena_bytes);
  int wrong = 0;
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column)
      wrong += std::memcmp(&bytes.at(base + co::offset_of<Tile>(row, column)),
                           &values[GlobalOffset / size + row * Pitch + column], size) != 0;
  CHECK(expected == (wrong == 0 ? in_place : misplaced));
}

template <class Element, class Layout, int Base = 0>
using Plain = co::shared<Element, Layout, co::aligned_to<1024, Base>>;
template <class Element, class Layout, int Span, int Base = 0>
using Swizzled = Plain<Element, co::tma_swizzled<Layout, Span>, Base>;

template <int Span>
void expect_for_span() {
  expect<Swizzled<unsigned char, co::row_major<32, Span>, Span>, Span, 32, Span>(in_place);
  expect<Swizzled<short, co::row_major<32, Span / 2>, Span, 8 * Span % 1024>, Span, 32, Span / 2>(in_place);
  expect<Swizzled<int, co::row_major<32, Span / 4>, Span>, Span, 16, Span / 4>(in_place);
  expect<Swizzled<long long, co::row_major<32, Span / 8>, Span>, Span, 32, Span / 8>(in_place);
  // The swizzle acts on absolute addresses.
  expect<Swizzled<int, co::row_major<32, Span / 4>, Span, 4 * Span>, Span, 32, Span / 4>(misplaced);
}

void skip_without_the_engine() {
  cudaFuncAttributes compiled{};
  if (cudaFuncGetAttributes(&compiled, copy_boxes) != cudaSuccess || compiled.ptxVersion < 90)
    skip_program("the tensor copy engine needs sm_90 or later");
}

}  // namespace

TEST_CASE("the engine puts each element where the layout says") {
  skip_without_the_engine();
  expect_for_span<32>();
  expect_for_span<64>();
  expect_for_span<128>();
  expect<Plain<short, co::row_major<16, 24>>, 0, 8, 24>(in_place);
  expect<Swizzled<short, co::tiled<32, 128, 16, 64>, 128>, 128, 16, 64>(in_place);
  expect<Swizzled<short, co::row_major<16, 64>, 128>, 128, 2, 64>(in_place);
  expect<Plain<short, co::swizzled<co::row_major<16, 32>, 2, 3, 3>>, 64, 16, 32>(in_place);
}

TEST_CASE("under a swizzle a short row still takes the whole span") {
  expect<Swizzled<short, co::padded<co::row_major<16, 32>, 32>, 128>, 128, 16, 32>(in_place);
  expect<Swizzled<short, co::padded<co::row_major<16, 8>, 8>, 32>, 32, 16, 8>(in_place);
  expect<Swizzled<short, co::row_major<16, 32>, 128>, 128, 16, 32>(misplaced);
}

TEST_CASE("the driver refuses what breaks its rules") {
  expect<Plain<short, co::swizzled<co::row_major<16, 128>, 3, 3, 3>>, 128, 16, 128>(driver_refuses);
  expect<Plain<short, co::row_major<16, 12>>, 0, 16, 12>(driver_refuses);
  expect<Plain<short, co::row_major<264, 8>>, 0, 264, 8>(driver_refuses);
  expect<Plain<short, co::row_major<16, 64>>, 0, 16, 64, 516>(driver_refuses);
  expect<Plain<short, co::row_major<16, 64>>, 0, 16, 64, 512, 8>(driver_refuses);
}

TEST_CASE("a tile that the engine fills otherwise is refused") {
  expect<Plain<short, co::padded<co::row_major<16, 64>, 8>>, 0, 16, 64>(misplaced);
  expect<Plain<short, co::row_major<16, 64>>, 128, 16, 64>(misplaced);
  expect<Swizzled<short, co::row_major<16, 32>, 64>, 128, 16, 32>(misplaced);
  expect<Plain<short, co::swizzled<co::row_major<16, 64>, 3, 3, 4>>, 128, 16, 64>(misplaced);
  expect<Plain<short, co::row_major<16, 128>>, 0, 16, 64>(misplaced);
  // Last, since the fault ends the context.
  expect<Plain<short, co::row_major<8, 16>>, 0, 2, 16>(kernel_faults);
}
