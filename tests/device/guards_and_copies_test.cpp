// Opposite guards, copies, vectors' components and assertions beside a view, on the host's simulated threads.
#include <doctest/doctest.h>

#include <device/simulation.hpp>

#include <numeric>

namespace co = coalescing;
using namespace co::symbols;

namespace {

struct alignas(16) Vector {
  float x, y, z, w;
};

struct alignas(256) Floats {
  float at[512];
  Floats() { std::iota(at, at + 512, 1.0F); }
};

}  // namespace

TEST_CASE("the opposite of a guard covers the other threads") {
  Floats low, high;
  simulate({}, {96}, [&] {
    constexpr auto block = co::block<96>;
    const auto first = co::when(warp == 0_c, block);
    // Each index is within its buffer only under its own guard.
    co::view<co::global<float[32]>>(low.at, block, first)(tx) = -1;
    co::view<co::global<float[64]>>(high.at, block).when(!first)(tx - 32_c) = -2;
    co::view<co::global<float[32]>>(low.at, block, !!first)(tx) -= 2;
    const bool other = !first;
    CHECK(other == (co::value_of(tx) >= 32));
  });
  CHECK((low.at[0] == -3 && low.at[31] == -3 && low.at[32] == 33));
  CHECK((high.at[0] == -2 && high.at[63] == -2 && high.at[64] == 65));
}

TEST_CASE("a copy goes through the swizzle, fills with zeros and skips guarded threads") {
  using Tile = co::shared<float, co::swizzled<co::row_major<12, 32>, 3, 2, 3>, co::aligned_to<128>>;
  Floats in, tile;
  simulate({}, {96}, [&] {
    constexpr auto block = co::block<96>;
    const auto row = tx / 8_c;
    const auto column = tx % 8_c * 4_c;
    const auto to = co::as<Vector>(co::view<Tile>(tile.at, block)).when(warp < 2_c);
    const auto from = co::as<Vector>(co::view<co::global<const float[8][64], co::aligned_to<256>>>(in.at, block));
    co::copy_async_past_l1(to.at(row, column), from.when(row < co::bind(co::param<'n'>, 5)).at(row, column));
  });
  for (int i = 0; i < 12 * 32; ++i) {
    const int row = i / 32, column = i % 32 ^ row % 8 * 4;
    REQUIRE(tile.at[i] == (row < 5 ? row * 64 + column + 1 : row < 8 ? 0 : i + 1));
  }
}

TEST_CASE("a vector's components are read and written") {
  Floats memory;
  simulate({}, {32}, [&] {
    const auto vectors =
        co::as<Vector>(co::view<co::global<float[512], co::aligned_to<256>>>(memory.at, co::block<32>)).when(tx < 16_c);
    const auto any = vectors.with(co::max_excess<32>);
    any(tx * 4_c).y = vectors(tx * 4_c).x + 2 * vectors(tx * 4_c).w;
    any(tx * 4_c).z += 100;
  });
  CHECK((memory.at[4] == 5 && memory.at[5] == 5 + 2 * 8 && memory.at[6] == 107 && memory.at[7] == 8));
  CHECK(memory.at[65] == 66);
}

TEST_CASE("run-time indices and guards stand in an assertion") {
  using Tile = co::shared<float[32][32]>;
  become_thread({}, {32}, {0, 0, 0}, {0, 0, 0});
  const auto inside = co::when(tx < co::bind(co::param<'n', co::at_most<8>>, 5));
  for (auto j : co::each(co::loop<'j', 0, 32>)) {
    constexpr auto column = COALESCE_SYMBOLIC(co::load<Tile>(tx, j)).over(co::block<32>);
    static_assert(co::check(co::load<Tile>(COALESCE_SYMBOLIC(j), tx).over(co::block<32>)));
    CHECK(co::conflict_degree(column) == 32);
    CHECK(co::conflict_degree(column.when(COALESCE_SYMBOLIC(inside))) == 8);
    CHECK(co::conflict_degree(column.when(COALESCE_SYMBOLIC(!inside))) == 32);
  }
}

TEST_CASE("data that a group of lanes shares keeps its rows whole") {
  Floats in, out;
  simulate({}, {32}, [&] {
    const auto rows = co::view<co::global<const float[64][8]>>(in.at, co::block<32>, co::strict);
    const auto row = co::bind(co::data<'r', co::at_most<63>, co::same_in_lanes<8>>, co::value_of(tx) / 8 * 20);
    co::view<co::global<float[32]>>(out.at, co::block<32>, co::require_extents, co::steps_fit<int>)(tx) =
        rows(row, tx % 8_c);
  });
  CHECK((out.at[7] == 8 && out.at[25] == 60 * 8 + 2));
}
