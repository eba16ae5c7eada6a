// Descriptions at the edge of what the front end can say, each with an answer that is worked out beside it.
#include <doctest/doctest.h>
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

namespace {

using Floats = co::global<float>;
constexpr auto one_warp = co::block<32>;

struct Tagged {
  char tag;
  float x;
};
COALESCE_RECORD(Tagged, tag, x);

/// Each round uses the last one twice, so as a tree it doubles.
template <int Rounds, class Expression>
constexpr auto hashed(Expression value) {
  if constexpr (Rounds == 0) {
    return value;
  } else {
    return hashed<Rounds - 1>((value ^ value >> co::c<3 + Rounds % 5>)&1023_c);
  }
}

long long hashed(long long value, int rounds) {
  for (; rounds > 0; --rounds) value = (value ^ value >> (3 + rounds % 5)) & 1023;
  return value;
}

}  // namespace

TEST_CASE("a vector across two blocks of an AoSoA is torn, even where it starts aligned") {
  // A block is 4 tags and 4 floats, so x of record 3 is at byte 16, and that of record 4 at byte 24.
  constexpr co::report torn =
      co::analyze(co::load<co::global<Tagged, co::aosoa<4>>>(3_c, co::field<&Tagged::x>).width(16_c).over(one_warp));
  CHECK_FALSE(torn.aligned);
  CHECK(torn.counterexample.address == 16);
}

TEST_CASE("the witness of a torn vector passes the guard") {
  using Skewed = co::shared<float, co::skewed<co::row_major<256>, 6, 4>, co::aligned_to<16>>;
  // Elements 4 to 7 and 16 to 19 straddle a skew, and lane 1 does not take part.
  constexpr co::report torn =
      co::analyze(co::load<Skewed>(4_c * tx).width(16_c).when(tx % 4_c == 0_c && tx < 8_c).over(one_warp));
  CHECK_FALSE(torn.aligned);
  CHECK(torn.counterexample.lane == 4);
  CHECK(torn.counterexample.active == 0x11);
}

TEST_CASE("totals are not exact where one block shape has no request") {
  constexpr auto upper_warp = co::load<Floats>(tx).when(tx >= 32_c);
  CHECK_FALSE(co::analyze(upper_warp.over(co::one_of(one_warp, co::block<64>))).totals_exact);
  CHECK_FALSE(co::analyze(upper_warp.over(co::one_of(co::block<64>, one_warp))).totals_exact);
}

TEST_CASE("on 7.5 the lanes of ldmatrix that name no row still need a valid address") {
  constexpr auto rows = co::load_matrix<co::shared<short[8][8], co::aligned_to<16>>, 1>(tx, 0_c).over(one_warp);
  CHECK_FALSE(co::in_bounds(rows.on(co::sm_75)));
  CHECK(co::in_bounds(rows.on(co::sm_80)));
}

TEST_CASE("a padded volume of any size, whose offsets pass 64 bits") {
  constexpr auto w = co::param<'w', co::at_least<1>>;
  constexpr auto h = co::param<'h', co::at_least<1>>;
  constexpr auto x = bx * 32_c + tx;
  constexpr auto y = by * 4_c + ty;
  constexpr auto plane = co::load<Floats>((co::range<'z'>(0_c, co::param<'d'>) * (h + 2_c) + y) * (w + 2_c) + x);
  CHECK(co::analyze(plane.when(x < w && y < h).over(co::block<32, 4>, co::any_grid)).worst.transactions == 5);
}

TEST_CASE("a part that is used twice in each of 20 rounds counts once") {
  co::request plain;
  for (int lane = 0; lane < 32; ++lane) plain.set(lane, 4 * hashed(lane * 29LL, 20));
  CHECK(co::analyze(co::load<Floats>(hashed<20>(tx * 29_c)).over(one_warp)).transactions ==
        co::cost_of(plain).transactions);
}

TEST_CASE("a vector is contiguous or torn, however large its index is") {
  // A tile's rows have 6 floats. Even rows start on 16 bytes, so columns 0 to 3 are one aligned vector.
  using Tiles = co::shared<float, co::tiled<8, 12, 8, 6>, co::aligned_to<16>>;
  constexpr auto row = hashed<5>(tx * 29_c) % 4_c * 2_c;
  CHECK(co::aligned(co::load<Tiles>(row, 0_c).width(16_c).over(one_warp)));
  CHECK_FALSE(co::aligned(co::load<Tiles>(row, 4_c).width(16_c).over(one_warp)));
}

TEST_CASE("an index that leaves its bounds only at the largest data is refuted") {
  constexpr auto n = co::param<'n', co::at_least<1>>;
  constexpr auto k = co::param<'k', co::at_least<1>>;
  constexpr auto x = bx * 256_c + tx;
  const auto failure = [](auto access) {
    return co::detail::failure_of<decltype(access.over(co::block<256>, co::any_grid)),
                                  std::remove_const_t<decltype(co::any_cost)>>();
  };
  // The last row with a label of k is element n * k.
  constexpr auto label = co::data<'l'>;
  using Logits = co::global<float, co::extent_of<decltype(n * k)>>;
  CHECK(failure(co::load<Logits>(x * k + label).when(x < n && label <= k)) == co::detail::failure::outside);
  CHECK(failure(co::load<Logits>(x * k + label).when(x < n && label < k)) == co::detail::failure::none);
  // So is column n of the last neighbour, for 128 * n elements.
  constexpr auto neighbour = co::range<'j'>(0_c, co::data<'c', co::at_most<128>>);
  using Lists = co::global<int, co::extent_of<decltype(128_c * n)>>;
  CHECK(failure(co::load<Lists>(neighbour * n + x).when(x <= n)) == co::detail::failure::outside);
  CHECK(failure(co::load<Lists>(neighbour * n + x).when(x < n)) == co::detail::failure::none);
}
