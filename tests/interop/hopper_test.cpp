// What boxes and wgmma operands are refused for, and the shapes and fields that they give. tensor_copy_test.cu and
// wgmma_test.cu hold the verdicts against the GPU.
#include <doctest/doctest.h>

#include <coalesce/interop/hopper.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace {

namespace co = coalescing;
using namespace co::symbols;

template <class Subject>
std::string reason(Subject /*subject*/) {
  return doctest::toString<co::detail::refusal_of<Subject>*>().c_str();
}

#define CHECK_REASON(text, ...) CHECK_MESSAGE(reason(__VA_ARGS__).find(text) != std::string::npos, reason(__VA_ARGS__))

template <class Layout, int Span = 128, int Alignment = 1024>
using Swizzled = co::shared<short, co::tma_swizzled<Layout, Span>, co::aligned_to<Alignment>>;
using Tile = Swizzled<co::row_major<128, 64>>;
using Stages = Swizzled<co::row_major<3, 128, 64>>;
using Matrix = co::global<short, co::pitched<'p', co::multiple_of<8>>, co::extent<'h'>, co::extent<'w'>>;

constexpr auto group = co::block<128>;
constexpr auto step = co::loop<'k', 0, 64, 16>;

}  // namespace

TEST_CASE("a box gives its tensor map's shape, fastest dimension first") {
  const co::tensor_map_shape plain =
      co::shape_of(co::tma_box<Stages, Matrix, 128, 64, 64>, co::bind(co::param<'p', co::multiple_of<8>>, 1000),
                   co::bind(co::param<'h'>, 77), co::bind(co::param<'w'>, 999));
  CHECK((plain.rank == 2 && plain.extents[0] == 999 && plain.extents[1] == 77 && plain.strides[0] == 2000));
  CHECK(plain.swizzle == 3);

  // Batch, position, head and feature, of which a tile holds positions by features.
  const co::tensor_map_shape heads =
      co::shape_of(co::tma_box<Tile, co::global<short[2][512][8][64]>, 128, 1, 128, 1, 64>);
  CHECK(std::vector(heads.box, heads.box + 4) == std::vector<unsigned>{64, 1, 128, 1});
  CHECK(std::vector(heads.strides, heads.strides + 3) == std::vector<std::uint64_t>{128, 1024, 524288});

  const co::tensor_map_shape columns = co::shape_of(
      co::tma_box<Swizzled<co::col_major<32, 16>, 64>, co::global<short, co::col_major<256, 99>>, 64, 32, 16>);
  CHECK((columns.extents[0] == 256 && columns.box[0] == 32 && columns.strides[0] == 512 && columns.swizzle == 2));
}

TEST_CASE("a box is refused for its first fault") {
  using Loose = co::global<short, co::pitched<'p', co::multiple_of<4>>>;
  CHECK_REASON("tma_strides_must_be_multiples_of_16", co::tma_box<Tile, Loose, 128, 128, 64>);
  CHECK_REASON("tma_box_extents_are_from_1_to_256", co::tma_box<Tile, Matrix, 128, 0, 64>);
  CHECK_REASON("tma_swizzle_differs", co::tma_box<Tile, Matrix, 64, 128, 64>);
  CHECK_REASON("tma_boxes_do_not_cover", co::tma_box<Tile, Matrix, 128, 48, 64>);
  CHECK_REASON("tma_moves_one_type", co::tma_box<Tile, co::global<int[64][64]>, 128, 64, 32>);
  CHECK_REASON("wrong_number_of_indices", co::tma_box<Tile, Matrix, 128, 64>);
  CHECK_REASON("base_must_promise", co::tma_box<co::shared<short[8][8], co::aligned_to<16>>, Matrix, 0, 8, 8>);
  CHECK_REASON("another_stride", co::tma_box<Swizzled<co::col_major<64, 64>>, Matrix, 128, 64, 64>);
  CHECK_REASON("needs_a_shared_tile", co::tma_box<Matrix, Matrix, 0, 8, 8>);
}

TEST_CASE("a tensor is refused where no value would give a tensor map") {
  using Empty = co::global<short, co::pitched<'p', co::multiple_of<8>>, co::extent<'h', co::at_most<0>>>;
  CHECK_REASON("tma_tensor_extents", co::tma_box<Tile, Empty, 128, 128, 64>);
  CHECK_REASON("tma_tensor_extents",
               co::tma_box<Tile, co::global<short, co::row_major<(1LL << 32) + 1, 64>>, 128, 128, 64>);
  CHECK(co::check(co::tma_box<Tile, co::global<short, co::row_major<(1LL << 32), 64>>, 128, 128, 64>));
  using Overlapping = co::global<short, co::strided<co::dim<512, 64>, co::dim<65, 1>>>;
  CHECK_REASON("longer_than_its_pitch", co::tma_box<Tile, Overlapping, 128, 128, 64>);
  using Apart = co::global<short, co::strided<co::dim<2, (1LL << 39)>, co::dim<64, 1>>>;
  CHECK_REASON("below_2_to_the_40", co::tma_box<Tile, Apart, 128, 128, 64>);
}

TEST_CASE("values that give no tensor map are refused in every build") {
  const auto shape = [](long long pitch, long long height, long long width) {
    return co::shape_of(co::tma_box<Tile, Matrix, 128, 128, 64>, co::bind(co::param<'p', co::multiple_of<8>>, pitch),
                        co::bind(co::param<'h'>, height), co::bind(co::param<'w'>, width));
  };
  CHECK(shape(64, 2, 64).strides[0] == 128);
  CHECK_THROWS_WITH(shape(64, 0, 64), doctest::Contains("dimension 0 of a tensor map has an extent of 0"));
  CHECK_THROWS_WITH(shape(64, 2, 0), doctest::Contains("dimension 1 of a tensor map has an extent of 0"));
  CHECK_THROWS_WITH(shape(64, 2, 65), doctest::Contains("128 bytes, which is less than a row of 130"));
  CHECK_THROWS_AS(shape(64, (1LL << 33) + 2, 64), std::invalid_argument);
  CHECK_THROWS_AS(shape(68, 2, 64), std::invalid_argument);

  constexpr auto batch = co::param<'b', co::at_most<(1LL << 40)>>;
  constexpr auto length = co::param<'s'>;
  using Heads = co::global<short, co::row_major_of<decltype(batch), decltype(length), decltype(8_c), decltype(64_c)>>;
  const auto heads = [=](long long batches, int positions) {
    return co::shape_of(co::tma_box<Tile, Heads, 128, 1, 128, 1, 64>, co::bind(batch, batches),
                        co::bind(length, positions));
  };
  const co::tensor_map_shape some = heads(1LL << 32, 512);
  CHECK(std::vector(some.strides, some.strides + 3) == std::vector<std::uint64_t>{128, 1024, 524288});
  CHECK_THROWS_WITH(heads(1LL << 33, 512), doctest::Contains("from 1 to 2^32"));
  CHECK_THROWS_WITH(heads(2, 1 << 30), doctest::Contains("below 2^40"));
}

TEST_CASE("an operand gives the distances of its layout") {
  constexpr co::wgmma_fields rows =
      co::fields_of(co::wgmma_operand<Stages, 64>(co::loop<'s', 0, 3>, warp / 4_c * 64_c, step).over(co::block<256>));
  CHECK((rows.stride_offset == 1024 && rows.swizzle_bytes == 128 && !rows.transposed));
  // The same tile with K down its rows, as V is in attention.
  constexpr co::wgmma_fields columns = co::fields_of(co::wgmma_operand<Tile, 64, 1, 0>(step, 0_c).over(group));
  CHECK((columns.stride_offset == 1024 && columns.transposed));
}

TEST_CASE("an operand is refused for its first fault") {
  CHECK_REASON("leaves_its_tile", co::wgmma_operand<Tile, 64>(warp / 4_c * 64_c, step).over(co::block<288>));
  CHECK(co::check(co::wgmma_operand<Tile, 64>(warp / 4_c * 64_c, step).over(co::block<288>).when(warp < 8_c)));
  CHECK_REASON("one_place_in_all_lanes", co::wgmma_operand<Tile, 64>(lane / 16_c * 64_c, 0_c).over(group));
  CHECK_REASON("start_at_a_multiple_of", co::wgmma_operand<Tile, 64>(co::param<'r', co::at_most<8>>, 0_c).over(group));
  CHECK_REASON("8_to_256_rows", co::wgmma_operand<Tile, 12>(0_c, 0_c).over(group));
  CHECK_REASON("larger_than_its_tile", co::wgmma_operand<Tile, 256>(0_c, 0_c).over(group));
  CHECK_REASON("needs_runs",
               co::wgmma_operand<co::shared<short[64][64], co::aligned_to<16>>, 64>(0_c, 0_c).over(group));
  using Floats = co::shared<float, co::tma_swizzled<co::row_major<32, 32>, 128>, co::aligned_to<1024>>;
  CHECK_REASON("transposes_only", co::wgmma_operand<Floats, 32, 1, 0>(0_c, 0_c).over(group));
}
