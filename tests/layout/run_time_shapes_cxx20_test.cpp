// Shapes with run-time extents, against C++'s own arrays.
#include <doctest/doctest.h>
#include <coalesce/check.hpp>
#include <coalesce/explain.hpp>
#include <coalesce/verify.hpp>
#include <coalesce/view.hpp>

#include <string>

namespace co = coalescing;
using namespace co::symbols;

namespace {

constexpr auto n = co::param<'n', co::at_least<1>, co::at_most<1024>>;
constexpr auto m = co::param<'m', co::at_least<1>, co::at_most<1024>>;
using Tensor = co::global<float, co::row_major<n, m, 32>>;
constexpr auto block = co::block<32, 4>;
constexpr auto element = co::load<Tensor>(bx, ty, tx).over(block, co::grid<1024>);

static_assert(std::is_same_v<co::row_major<32, 33>, co::row_major<32_c, 33ULL>>);
static_assert(std::is_same_v<co::row_major<32, 33>, co::shared<float[32][33]>::traits::layout>);

/// How many elements a view of 3 x 5 x 4 puts elsewhere than `place` does.
template <class Layout, class Array, class Place>
int misplaced(Array& array, Place place) {
  using Buffer = co::global<int, Layout, co::aligned_to<4>>;
  CHECK(co::bytes_needed<Buffer>(co::bind(n, 3), co::bind(m, 5)) == sizeof array);
  const auto view = co::host_view<Buffer>(&array[0][0][0], co::bind(n, 3), co::bind(m, 5));
  int count = 0;
  for (int at = 0; at < 60; ++at) {
    view(at / 20, at / 4 % 5, at % 4) = at + 1;
    count += place(at / 20, at / 4 % 5, at % 4) != at + 1;
  }
  return count;
}

}  // namespace

TEST_CASE("elements lie as in an array") {
  int rows[3][5][4] = {}, columns[4][5][3] = {}, spaced[4][5][5] = {};
  CHECK(misplaced<co::row_major<n, m, 4>>(rows, [&](int i, int j, int k) { return rows[i][j][k]; }) == 0);
  CHECK(misplaced<co::col_major<n, m, 4>>(columns, [&](int i, int j, int k) { return columns[k][j][i]; }) == 0);
  CHECK(misplaced<co::padded<co::col_major<n, m, 4>, 2>>(spaced,
                                                         [&](int i, int j, int k) { return spaced[k][j][i]; }) == 0);
}

TEST_CASE("each coordinate has its own bound") {
  CHECK(co::check(element.when(bx < n && ty < m)));
  CHECK_FALSE(co::in_bounds(element.when(bx < n)));
  CHECK_FALSE(co::in_bounds(element.when(bx * m + ty < n * m)));
  CHECK_NOTHROW(co::verify(element.when(bx < n && ty < m), co::bind(n, 3), co::bind(m, 5)));
  CHECK_THROWS(co::verify(element.when(bx < n && ty < m), co::bind(n, 3), co::bind(m, 0)));
}

TEST_CASE("a column of a matrix is cured by the other order") {
  constexpr auto rows = co::param<'r', co::at_least<32>, co::at_most<1024>, co::multiple_of<32>>;
  constexpr auto column = co::load<co::global<float, co::row_major<rows, m>>>(tx, 0_c).over(co::block<32>);
  using Columns = co::global<float, co::col_major<rows, m>>;
  CHECK(std::is_same_v<decltype(co::advise(column))::buffer, Columns>);
  CHECK(std::is_same_v<decltype(co::fix_of(column))::buffer, Columns>);
  CHECK(co::check(co::rebind<Columns>(column)));
}

TEST_CASE("advice keeps the extents, and source spells them") {
  using Tiles = co::shared<float, co::row_major<co::param<'s', co::at_least<1>, co::at_most<4>>, 32, 32>>;
  constexpr auto column = co::load<Tiles>(0_c, tx, ty).over(block);
  constexpr auto advice = co::advise(column);
  CHECK(advice.cured);
  CHECK(co::check(co::rebind<decltype(advice)::buffer>(column)));
  CHECK(co::explanation_of(column).text().find("co::row_major_of<decltype(co::param<'s', co::at_least<1>, "
                                               "co::at_most<4>>), decltype(32_c), decltype(32_c)>") !=
        std::string::npos);
}
