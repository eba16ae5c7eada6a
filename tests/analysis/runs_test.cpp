// Indices that wrap, mirror or flip, with every size open. Each limit is the worst that a request can have, as the
// comments count it, so one less must be refuted.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

namespace {

constexpr auto w = co::param<'w', co::at_least<1>>;
constexpr auto h = co::param<'h', co::at_least<1>>;
constexpr auto n = co::param<'n', co::at_least<1>>;
constexpr auto i = bx * 256_c + tx;
using Area = co::global<float, co::extent_of<decltype(w * h)>, co::aligned_to<256>>;

template <long long Sectors, class Access>
constexpr bool costs_up_to(Access access) {
  using launched = decltype(access.over(co::block<256>, co::any_grid));
  using namespace co::detail;
  return passes<launched, budget<quantity::transactions, Sectors>>() &&
         failure_of<launched, budget<quantity::transactions, Sectors - 1>>() == failure::transactions;
}

}  // namespace

TEST_CASE("a mirrored row stays within 32 neighbouring floats") {
  constexpr auto pad = co::param<'p'>;
  constexpr auto j = i - pad;
  constexpr auto column = select(j < 0_c, -j, select(j >= w, 2_c * (w - 1_c) - j, j));
  static_assert(costs_up_to<5>(co::load<Area>(by * w + column).when(i < w + 2_c * pad && by < h && pad < w)));
}

TEST_CASE("a periodic neighbour through a flat index is 5 sectors and one stray lane") {
  constexpr auto wide = co::param<'w', co::at_least<32>>;
  using Rows = co::global<float, co::extent_of<decltype(wide * h)>>;
  static_assert(costs_up_to<6>(co::load<Rows>(i / wide * wide + (i % wide + 1_c) % wide).when(i < wide * h)));
}

TEST_CASE("a clamped halo through a flat index is two runs, of up to 3 and 4 sectors") {
  constexpr auto q = co::range<'q'>(tx, 340_c, 256_c);
  constexpr auto column = min(max(bx * 32_c + q % 34_c - 1_c, 0_c), w - 1_c);
  constexpr auto row = min(max(by * 8_c + q / 34_c - 1_c, 0_c), h - 1_c);
  constexpr auto halo = co::load<Area>(row * w + column);
  static_assert(costs_up_to<7>(halo));
  static_assert(co::check(halo.over(co::block<256>, co::any_grid),
                          co::allow<co::cause::off_sector, co::cause::short_rows>, co::lenient));
}

TEST_CASE("the last 1 to 4 elements of a causal row share a sector") {
  constexpr auto length = co::param<'t', co::at_least<4>, co::multiple_of<4>>;
  constexpr auto row = bx * 8_c + warp;
  constexpr auto column = row % length / 4_c * 4_c + lane;
  static_assert(co::coalesced(co::load<co::global<short>>(row * length + column)
                                  .when(column <= row % length)
                                  .over(co::block<256>, co::any_grid)));
}

TEST_CASE("vectors after a head that is peeled without a branch are aligned and in bounds") {
  constexpr auto head = -(bx * w) & 3_c;
  constexpr auto vector = co::range<'j'>(tx, (w - head) / 4_c, 256_c);
  static_assert(costs_up_to<17>(co::load<Area>(bx * w + head + 4_c * vector).width(16_c).when(bx < h)));
}

TEST_CASE("a report has the tighter of two bounds") {
  // Four rows of 8 doubles, each anywhere, take up to 3 sectors each.
  constexpr auto first = co::data<'s', co::same_in_lanes<8>>;
  constexpr auto entry = co::range<'j'>(first + lane % 8_c, co::data<'e', co::same_in_lanes<8>>, 8_c);
  static_assert(co::analyze(co::load<co::global<double>>(entry).over(co::block<256>)).worst.transactions == 12);
}

TEST_CASE("bounds that need a size times itself") {
  constexpr auto column = i % (w * n);
  constexpr auto row = i / (w * n);
  constexpr auto shuffled = ((row % n * n + column % n) * h + row / n) * w + column / n;
  using Planes = co::global<float, co::extent_of<decltype(n * n * h * w)>>;
  static_assert(co::in_bounds(co::load<Planes>(shuffled).when(i < h * n * w * n).over(co::block<256>, co::any_grid)));
  static_assert(!co::in_bounds(co::load<Planes>(shuffled).when(i <= h * n * w * n).over(co::block<256>, co::any_grid)));
}
