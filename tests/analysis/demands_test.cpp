// What `check` demands by default, at the edge of each demand. The edges are worked out by hand, in the comments.
#include <doctest/doctest.h>

#include <coalesce/check.hpp>
#include <coalesce/tally.hpp>
#include <coalesce/verify.hpp>

namespace co = coalescing;
using namespace co::symbols;

namespace {

template <class Access, class... Budgets>
constexpr bool passes(Access /*access*/, Budgets... /*budgets*/) {
  return co::detail::gravity_of_check<Access, Budgets...>() == co::detail::gravity::none;
}

constexpr auto m = co::param<'m', co::at_least<1>>;
constexpr auto n = co::param<'n', co::at_least<1>>;
constexpr auto i = bx * 256_c + tx;
constexpr auto block = co::block<256>;
constexpr auto one_warp = co::block<32>;
template <class Extent>
using array = co::global<float, co::extent_of<Extent>>;
using Row = co::global<float[32]>;

constexpr auto matrix = co::load<array<decltype(m * n)>>(by * n + i)
                            .when(i < n)
                            .over(block, co::grid_of(co::ceil_div(n, 256_c), m))
                            .given(m <= 65535_c);

}  // namespace

TEST_CASE("a product of constants is held to int") {
  // 46,341 squared is the first square past 2^31.
  static_assert(!passes(co::load<Row>(tx).when(tx < 46341_c * 46341_c).over(one_warp)));
  static_assert(passes(co::load<Row>(tx).when(tx < 46340_c * 46340_c).over(one_warp)));
  static_assert(passes(co::load<Row>(tx).when(tx < 46341_c * 46341_c).over(one_warp), co::strict_for<long long>));
}

TEST_CASE("as_unsigned in a guard excuses no signed overflow in the index") {
  constexpr auto wide = tx * co::c<1 << 27>;  // lane 16 has 2^31
  constexpr auto guard = co::as_unsigned(wide) >= 0_c;
  static_assert(passes(co::load<Row>(tx).when(guard).over(one_warp)));
  static_assert(!passes(co::load<Row>(wide / co::c<1 << 27>).when(guard).over(one_warp)));
}

TEST_CASE("a test protects only the arithmetic that comes after it") {
  constexpr auto w = co::param<'w'>;
  constexpr auto r = co::range<'r'>(tx, 64_c, 32_c);
  static_assert(!passes(co::load<Row>(tx).when(r % w < 8_c && w > 0_c).over(one_warp), co::any_cost));
  static_assert(passes(co::load<Row>(tx).when(w > 0_c && r % w < 8_c).over(one_warp), co::any_cost));
}

TEST_CASE("one fact on a tensor's size bounds every step of an index into it") {
  // The last index is m * n - 1.
  static_assert(passes(matrix.given(m * n <= 2147483648_c), co::any_cost));
  static_assert(!passes(matrix.given(m * n <= 2147483649_c), co::any_cost));
  static_assert(!passes(matrix, co::any_cost));
  static_assert(passes(matrix, co::any_cost, co::lenient));
  static_assert(co::fix_of(matrix, co::any_cost).cures);
}

TEST_CASE("in 64 bits, only an index into a buffer needs no fact") {
  constexpr auto k = co::param<'k', co::at_least<1>>;
  constexpr auto wide = co::strict_for<long long>;
  constexpr auto cube = co::load<array<decltype(m * n * k)>>((bx * n + by) * k + tx).when(bx < m && by < n && tx < k);
  static_assert(passes(cube.over(one_warp, co::any_grid), co::any_cost, wide));
  // Three ints multiply to 93 bits.
  static_assert(!passes(co::load<Row>(tx).when(tx < m * n * k).over(one_warp), wide));
  static_assert(passes(co::load<Row>(tx).when(tx < m * n).over(one_warp), wide));
}

TEST_CASE("a grid that follows from the sizes replaces a guard") {
  constexpr auto whole = co::param<'n', co::at_least<256>, co::multiple_of<256>>;
  static_assert(passes(co::load<array<decltype(whole)>>(i).over(block, co::grid_of(whole / 256_c))));
  constexpr auto ragged = co::load<array<decltype(n)>>(i).over(block, co::grid_of(co::ceil_div(n, 256_c)));
  static_assert(!passes(ragged));
  static_assert(passes(ragged.given(n % 256_c == 0_c)));
  static_assert(passes(ragged.when(i < n)));
}

TEST_CASE("in_bounds is false where nothing bounds an index") {
  static_assert(!co::in_bounds(co::load<co::global<float>>(tx).over(one_warp)));
  static_assert(co::in_bounds(co::load<Row>(tx).over(one_warp)));
}

TEST_CASE("an atomic that returns to a line is not proved on a GPU whose rule is assumed") {
  // Lanes 24 to 31 return to the first line, at offsets that lanes 16 to 23 have used in the second.
  constexpr auto index = select(tx < 8_c, tx, select(tx < 24_c, tx + 24_c, tx - 16_c));
  constexpr auto there_and_back = co::reduction<co::global<float[64]>>(index).over(one_warp);
  static_assert(!passes(there_and_back.on(co::sm_90)));
  static_assert(!passes(there_and_back.on(co::sm_80)));
}

TEST_CASE("verify and tally hold a launch to the facts and to the grid") {
  constexpr auto round = matrix.given(n % 32_c == 0_c);
  CHECK_NOTHROW(co::verify(round, co::bind(m, 4), co::bind(n, 320)));
  CHECK_THROWS_WITH(co::verify(round, co::bind(m, 4), co::bind(n, 321)), doctest::Contains("facts"));
  CHECK_THROWS(co::verify(round, co::bind(m, 65536), co::bind(n, 320)));
  CHECK_THROWS(co::verify(round, co::bind(m, 4), co::bind(n, 320), co::bind(co::grid_dim_x, 3)));
  // Four rows of ten warps.
  CHECK(co::tally(round, co::bind(m, 4), co::bind(n, 320)).requests == 40);
  CHECK_THROWS(co::tally(round, co::bind(m, 4), co::bind(n, 321)));
}
