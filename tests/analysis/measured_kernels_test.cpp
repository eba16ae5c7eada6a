// Launches whose totals Nsight Compute counted on an H100, and others whose totals follow from the rules by hand.
#include <doctest/doctest.h>
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

namespace {

#define CHECK_TOTALS(expected_transactions, expected_ideal, ...) \
  do {                                                           \
    constexpr co::report report = co::analyze(__VA_ARGS__);      \
    CHECK(report.totals_exact);                                  \
    CHECK(report.transactions == (expected_transactions));       \
    CHECK(report.ideal == (expected_ideal));                     \
  } while (false)

using half = unsigned short;
using Floats = co::global<float>;
template <class... Description>
using Shared16 = co::shared<Description..., co::aligned_to<16>>;
constexpr auto one_warp = co::block<32>;

struct Body {
  float x, y, z, vx, vy, vz;
};
COALESCE_RECORD(Body, x, y, z, vx, vy, vz);

}  // namespace

TEST_CASE("counted on an H100") {
  CHECK_TOTALS(1024, 32, co::load<co::shared<float[32][32]>>(tx, ty + co::loop<'j', 0, 32, 8>).over(co::block<32, 8>));
  CHECK_TOTALS(16, 8, co::store<co::shared<float[16][17]>>(tx, ty).over(co::block<16, 16>));
  CHECK_TOTALS(192, 32, co::load<co::global<Body>>(tx, co::field<&Body::x>).over(co::block<256>));
  CHECK_TOTALS(144, 24, co::load<co::global<Body>>(tx).over(one_warp));
  CHECK_TOTALS(4800, 4300,
               co::load<co::global<int>>(bx * 340_c + tx).when(tx < 340_c).over(co::block<512>, co::grid<100>));
  CHECK_TOTALS(
      64, 32,
      co::store<Shared16<half[8][4][136]>>(warp, lane / 8_c, lane * 16_c % 128_c).width(16_c).over(co::block<256>));
  CHECK_TOTALS(2, 2, co::load<Shared16<float>>(tx / 8_c * 4_c).width(16_c).over(one_warp));
  constexpr auto slot = (2_c << co::loop<'s', 0, 8>)*tx;
  CHECK_TOTALS(47, 12, co::load<co::shared<float>>(slot).when(slot < 256_c).over(co::block<256>));
  CHECK_TOTALS(4, 2, co::load_matrix<Shared16<half[16][16]>, 2>(lane % 16_c, 0_c).over(one_warp));
}

TEST_CASE("launches of every shape") {
  CHECK_TOTALS(4 + 4 + 4 + 2, 14, co::load<Floats>(co::thread_index).over(co::block<5, 7, 3>));
  CHECK_TOTALS(4 * 30 * 7, 840, co::load<Floats>(tx).over(one_warp, co::grid<2, 3, 5>, co::loop<'k', 7, 0, -1>));
  CHECK_TOTALS(4LL << 38, 4LL << 38,
               co::load<Floats>((by * 1048576_c + bx) * 1024_c + tx).over(co::block<1024>, co::grid<1048576, 8192>));
  CHECK_TOTALS(4, 1, co::load<co::constant<float[4]>>(tx / 8_c).over(one_warp));
  CHECK_TOTALS(32, 1, co::atomic<co::shared<int[1]>>(0_c).over(one_warp));
  // The same access on two GPUs is as bad as on the worse one.
  static_assert(co::conflict_degree(co::load<co::shared<float>>(tx * 16_c).over(one_warp).on(co::sm_90, co::sm_13)) ==
                16);
  static_assert(co::analyze(co::load<Floats>(tx).over(one_warp).on(co::sm_90, co::sm_13)).basis ==
                co::basis::published);
}

TEST_CASE("tails, halos and triangles keep exact totals at any size") {
  constexpr auto i = bx * 256_c + tx;
  CHECK_TOTALS(12500001, 12500001, co::load<Floats>(i).when(i < 100000007_c).over(co::block<256>, co::grid<400000>));
  CHECK_TOTALS(
      12500001, 12500001,
      co::load<Floats>(co::range<'i'>(i, 100000007_c, co::grid_dim_x * 256_c)).over(co::block<256>, co::grid<132>));
  // Every warp but the first reaches back into a fifth sector.
  CHECK_TOTALS(5 * 800000 - 1, 4 * 800000,
               co::load<Floats>(i - 1_c).when(i > 0_c).over(co::block<256>, co::grid<100000>));
  // Row r has r + 1 floats: 8 rows of each number of sectors from 1 to 12,500.
  constexpr long long triangle = 8LL * 12500 * 12501 / 2;
  CHECK_TOTALS(
      triangle, triangle,
      co::load<Floats>(bx * 100000_c + co::range<'c'>(tx, bx + 1_c, 128_c)).over(co::block<128>, co::grid<100000>));
}

TEST_CASE("a shared base is only as aligned as its element") {
  // Two bytes past a word, 64 neighbours span 33 words, and the last is in the first one's bank.
  constexpr auto ends = co::select(tx == 0_c, 0_c, 63_c);
  static_assert(!co::conflict_free(co::load<co::shared<half[64]>>(ends).over(one_warp)));
  static_assert(co::analyze(co::load<co::shared<half[64]>>(ends).over(one_warp)).counterexample.base_offset == 2);
  static_assert(!co::analyze(co::load<co::shared<half[64]>>(ends).over(one_warp)).totals_exact);
  CHECK_TOTALS(1, 1, co::load<co::shared<half[64], co::aligned_to<4>>>(ends).over(one_warp));
  CHECK_TOTALS(5, 4, co::load<co::global<float, co::aligned_to<256, 16>>>(tx).over(one_warp));
  constexpr co::report vectors = co::analyze(co::load<co::shared<float[128]>>(4_c * tx).width(16_c).over(one_warp));
  CHECK(vectors.verdict == co::verdict::refuted);
  CHECK(vectors.counterexample.address == 4);
}

TEST_CASE("a global atomic that may cost more than its rule says is not proved") {
  static_assert(co::coalesced(co::atomic<co::global<int>>(tx).over(one_warp)));
  // Lanes alternate between two lines, and meet at the same offsets of both.
  constexpr co::report alternating =
      co::analyze(co::atomic<co::global<int>>(tx % 2_c * 32_c + (tx / 2_c + tx % 2_c * 8_c) % 16_c).over(one_warp));
  CHECK(alternating.excess() == 0);
  CHECK(alternating.basis == co::basis::assumed);
  CHECK(alternating.verdict == co::verdict::undecided);
}

TEST_CASE("vectors must stay whole") {
  using Chunks = Shared16<half, co::swizzled<co::row_major<8, 64>, 3, 3, 3>>;
  using Pairs = Shared16<half, co::swizzled<co::row_major<8, 64>, 3, 1, 5>>;
  static_assert(co::aligned(co::load<Chunks>(tx / 8_c, tx % 8_c * 8_c).width(16_c).over(co::block<64>)));
  static_assert(!co::aligned(co::load<Pairs>(tx / 8_c, tx % 8_c * 8_c).width(16_c).over(co::block<64>)));
  static_assert(co::aligned(co::load<Pairs>(0_c, tx * 8_c).width(16_c).over(co::block<8>)));  // row 0 is not moved
  static_assert(!co::aligned(co::load<Shared16<float, co::strided<co::dim<32, 4>>>>(0_c).width(8_c).over(one_warp)));
  static_assert(co::aligned(
      co::load<Shared16<float, co::col_major<32, 4>>>(tx % 8_c * 4_c, tx / 8_c).width(16_c).over(one_warp)));
  CHECK_FALSE(co::in_bounds(co::load<Shared16<float[8][6]>>(0_c, 4_c).width(16_c).over(one_warp)));
  CHECK_FALSE(
      co::aligned(co::load<co::global<Body, co::aosoa<6>>>(4_c, co::field<&Body::x>).width(16_c).over(one_warp)));
  CHECK(co::aligned(co::load<co::global<Body>>(tx, co::field<&Body::z>).width(8_c).over(one_warp)));
  CHECK_FALSE(co::in_bounds(co::load<co::global<Body[2]>>(0_c, co::field<&Body::vy>).width(16_c).over(one_warp)));
}

TEST_CASE("the report flags what a kernel's own integers would get wrong") {
  constexpr auto flags = [](auto access) { return co::analyze(access.over(co::block<256>, co::grid<16777216>)); };
  CHECK(flags(co::load<Floats>(bx * 256_c + tx)).may_pass_32_bits);
  CHECK_FALSE(flags(co::load<Floats>(bx * 128_c + tx % 128_c)).may_pass_32_bits);
  CHECK(flags(co::load<Floats>(co::max(tx - 1_c, 0_c))).sign_matters);
  CHECK(flags(co::load<Floats>((tx - 1_c) / 2_c)).sign_matters);
  CHECK_FALSE(flags(co::load<Floats>((tx - 1_c) / 2_c).when(tx > 0_c)).sign_matters);
  CHECK_FALSE(flags(co::load<Floats>(tx - 1_c + 1_c)).sign_matters);
  CHECK(flags(co::load<Floats>(tx - 1_c)).may_leave_bounds);
  CHECK_FALSE(flags(co::load<Floats>(tx)).upper_bound_checked);
  CHECK(flags(co::load<co::global<float[256]>>(tx)).upper_bound_checked);
}
