// What `advise` returns. The layouts expected here are the published ones (CUTLASS's swizzles, the CUDA samples'
// padding) or follow from counting banks by hand; search_test.cpp covers optimality at large.
#include <doctest/doctest.h>

#include <coalesce/view.hpp>

#include "../../examples/advice/cases.hpp"

using namespace advice_cases;
using co::block;
using co::load;
using co::store;

namespace {

template <class Expected, class Advice>
constexpr bool gives(Advice advice) {
  return std::is_same_v<Expected, typename Advice::buffer> && advice.cured && advice.complete &&
         advice.after.excess() == 0;
}

template <class Layout>
using Floats = co::shared<float, Layout>;
template <class Layout>
using Halves = co::shared<unsigned short, Layout, co::aligned_to<16>>;

template <int Columns, int Bits, int Shift>
constexpr bool attention_gets() {
  constexpr auto advice = co::advise(head_fill<Columns>, head_as_a<Columns>, head_as_b<Columns>);
  return gives<Halves<co::swizzled<co::row_major<64, Columns>, Bits, 3, Shift>>>(advice) && advice.extra_bytes == 0;
}

struct Cell {
  float heat;
  float flow[3];
};
COALESCE_RECORD(Cell, heat, flow);

struct Wide {
  float values[32];
};
COALESCE_RECORD(Wide, values);

constexpr int by_columns(int y, int x) { return x * 32 + y; }

}  // namespace

TEST_CASE("attention tiles are cured without memory") {
  CHECK(attention_gets<32, 2, 3>());
  CHECK(attention_gets<64, 3, 3>());
  CHECK(attention_gets<128, 3, 4>());
}

TEST_CASE("a swizzle beats padding, unless only padding is allowed") {
  constexpr auto free = co::advise(tile_rows, tile_columns);
  CHECK(gives<Floats<co::swizzled<co::row_major<32, 32>, 5, 0, 5>>>(free));
  CHECK(free.before.transactions == 32 + 1024);
  CHECK(free.before.degree == 32);
  CHECK(free.after.transactions == 64);
  CHECK(free.after.totals_exact);

  constexpr auto padded = co::advise(tile_rows, co::padding_only, tile_columns);
  CHECK(gives<Floats<co::padded<co::row_major<32, 32>, 1>>>(padded));
  CHECK(padded.extra_bytes == 128);
  CHECK(
      gives<Halves<co::padded<co::row_major<64, 64>, 8>>>(co::advise(head_fill<64>, head_as_a<64>, co::padding_only)));
}

TEST_CASE("a cap on memory is respected, and the advice says when nothing cures") {
  constexpr auto capped = co::advise(tile_rows, tile_columns, co::padding_only, co::max_extra_bytes<127>);
  CHECK(std::is_same_v<decltype(capped)::buffer, Tile>);
  CHECK_FALSE(capped.cured);
  CHECK(capped.after.excess() == 992);
  CHECK(co::advise(tile_rows, tile_columns, co::padding_only, co::max_extra_bytes<128>).cured);

  // Every padding leaves two ways in one of the two accesses: eight requests.
  constexpr auto small = co::advise(small_rows, small_columns, co::padding_only);
  CHECK_FALSE(small.cured);
  CHECK(small.after.excess() == 8);
  CHECK(small.after.degree == 2);
}

TEST_CASE("a buffer that nothing beats is kept, and needless padding is given back") {
  CHECK(gives<Tile>(co::advise(tile_rows)));
  using Padded = Floats<co::padded<co::row_major<32, 32>, 1>>;
  constexpr auto advice = co::advise(co::rebind<Padded>(tile_rows), co::rebind<Padded>(tile_columns));
  CHECK(advice.cured);
  CHECK(advice.extra_bytes == -128);
}

TEST_CASE("dimensions are reordered") {
  CHECK(gives<Floats<co::col_major<32, 32>>>(co::advise(tile_columns)));
  using Cube = co::global<const float[4][32][8]>;
  using Middle = co::global<const float, co::strided<co::dim<4, 256>, co::dim<32, 1>, co::dim<8, 32>>>;
  CHECK(gives<Middle>(co::advise(load<Cube>(bx, tx, ty).over(block<32, 8>, co::grid<4>))));
}

TEST_CASE("other layouts are wrapped") {
  CHECK(gives<Floats<co::swizzled<co::row_major<256>, 3, 0, 5>>>(co::advise(sums)));
  using Mapped = co::mapped<by_columns, 1024, 32, 32>;
  CHECK(gives<Floats<co::swizzled<Mapped, 5, 0, 5>>>(
      co::advise(co::rebind<Floats<Mapped>>(tile_rows), co::rebind<Floats<Mapped>>(tile_columns))));
  constexpr auto open = co::advise(co::rebind<co::shared<float[][32]>>(tile_columns), co::padding_only);
  CHECK(open.cured);
  CHECK(open.extra_bytes == 32 * 4);
}

TEST_CASE("records are rearranged") {
  CHECK(gives<co::global<Body, co::soa<co::row_major<1024>>>>(co::advise(positions, velocities)));

  constexpr auto flow =
      load<co::shared<Cell[32][32]>>(tx, ty, co::field<&Cell::flow>, co::loop<'k', 0, 3>).over(block<32, 2>);
  constexpr auto heat = store<co::shared<Cell[32][32]>>(ty, tx, co::field<&Cell::heat>).over(block<32, 2>);
  CHECK(gives<co::shared<Cell, co::soa<co::swizzled<co::row_major<32, 32>, 5, 0, 5>>>>(co::advise(flow, heat)));

  // Four values of eight records are 32 neighbours only in blocks of eight.
  constexpr auto eights = load<co::shared<Wide[64]>>(tx % 8_c, co::field<&Wide::values>, tx / 8_c).over(block<32>);
  CHECK(gives<co::shared<Wide, co::aosoa<8, co::row_major<64>>>>(co::advise(eights)));

  // Under SoA this vector would hold the x of two bodies, not x and y of one.
  constexpr auto pair = load<Bodies>(tx, co::field<&Body::x>).width(8_c).over(block<256>);
  CHECK(std::is_same_v<decltype(co::advise(pair))::buffer, Bodies>);
}

TEST_CASE("both ends of a copy count") {
  using Staged = co::shared<unsigned short[64][64], co::aligned_to<128>>;
  constexpr auto row = tx / 8_c + co::loop<'r', 0, 64, 16>;
  constexpr auto copy =
      co::copy_async_past_l1(store<Staged>(row, tx % 8_c * 8_c),
                             load<co::global<unsigned short[64][64], co::aligned_to<256>>>(row, tx % 8_c * 8_c))
          .width(16_c)
          .over(block<128>);
  constexpr auto read = co::rebind<Staged>(head_as_a<64>);
  using Swizzled = co::shared<unsigned short, co::swizzled<co::row_major<64, 64>, 3, 3, 3>, co::aligned_to<128>>;
  CHECK(gives<Swizzled>(co::advise(copy, read)));
  CHECK(co::check(co::rebind<Swizzled>(copy)));
  CHECK_FALSE(co::advise(copy, read, co::padding_only).cured);
}

TEST_CASE("a rare request is not missed") {
  // Samples of so many blocks see only rows, and would give the padding back.
  using Padded = Floats<co::padded<co::row_major<32, 32>, 1>>;
  constexpr auto rare = bx == 4000000_c;
  constexpr auto access =
      load<Padded>(co::select(rare, tx, 0_c), co::select(rare, 0_c, tx)).over(block<32>, co::grid<4194304>);
  CHECK(gives<Floats<co::swizzled<co::row_major<32, 32>, 5, 0, 5>>>(co::advise(access)));
}

TEST_CASE("run-time values and other GPUs are covered") {
  constexpr auto column =
      load<Tile>(tx, co::param<'c', co::at_most<31>>).when(tx < co::param<'n'>).over(block<32>, co::any_grid);
  constexpr auto advice = co::advise(tile_rows, column);
  CHECK(advice.cured);
  CHECK_FALSE(advice.before.totals_exact);

  // Sixteen banks serve half a warp, so four bits are enough.
  CHECK(gives<Floats<co::swizzled<co::row_major<32, 32>, 4, 0, 5>>>(
      co::advise(tile_rows.on(co::sm_13), tile_columns.on(co::sm_13))));
}

TEST_CASE("what no layout cures keeps its buffer") {
  constexpr auto outside = co::advise(load<Tile>(tx + 1_c, ty).over(block<32, 8>));
  CHECK(std::is_same_v<decltype(outside)::buffer, Tile>);
  CHECK_FALSE(outside.cured);
  CHECK_FALSE(co::advise(load<co::constant<float[32]>>(tx).over(block<32>)).cured);
  CHECK_FALSE(co::advise(co::atomic<co::shared<int[32]>>(tx / 2_c).over(block<32>)).cured);

  using Tma = co::shared<unsigned short, co::tma_swizzled<co::tiled<64, 64, 64, 16>, 32>, co::aligned_to<1024>>;
  CHECK(std::is_same_v<decltype(co::advise(co::rebind<Tma>(head_as_a<64>)))::buffer, Tma>);
}

TEST_CASE("what a check cannot prove is not called cured") {
  // The lanes alternate between two lines, where the rule for atomics may count too few sectors.
  constexpr auto alternating =
      co::atomic<co::global<int[64]>>(tx % 2_c * 32_c + (tx / 2_c + tx % 2_c * 8_c) % 16_c).over(block<32>);
  constexpr auto advice = co::advise(alternating);
  CHECK(advice.before.most_excess > 0);
  CHECK(advice.cured == co::coalesced(co::rebind<decltype(advice)::buffer>(alternating)));
}

TEST_CASE("padding realigns vectors") {
  constexpr auto torn = store<co::shared<unsigned short[8][65], co::aligned_to<16>>>(lane / 8_c, lane % 8_c * 8_c)
                            .width(16_c)
                            .over(block<32>);
  CHECK_FALSE(co::aligned(torn));
  CHECK(gives<Halves<co::padded<co::row_major<8, 65>, 7>>>(co::advise(torn)));
}

TEST_CASE("an advised buffer is a view's type") {
  using Better = decltype(co::advise(small_rows, small_columns))::buffer;
  float elements[256] = {};
  const auto tile = co::host_view<Better>(elements);
  for (int i = 0; i < 256; ++i) tile(i / 16, i % 16) = static_cast<float>(i);
  for (int i = 0; i < 256; ++i) CHECK(elements[i ^ (i >> 4 & 14)] == static_cast<float>(i));
}
