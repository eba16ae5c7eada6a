// Kernels with run-time values, whose launches are far too many to enumerate.
#include <doctest/doctest.h>
#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

namespace {

using Floats = co::global<float>;
constexpr auto n = co::param<'n', co::at_least<1>>;
constexpr auto rows = co::param<'h'>;
constexpr auto pitch = co::param<'p', co::multiple_of<8>>;
using Vector = co::global<float, co::extent_of<decltype(n)>>;
using Image = co::global<float, co::pitched_by<decltype(pitch)>, co::extent<'h'>, co::extent_of<decltype(n)>>;
using Flat = co::global<float, co::extent_of<decltype(rows * n)>>;
constexpr auto i = bx * 256_c + tx;
constexpr auto x = bx * 32_c + tx;
constexpr auto y = by * 8_c + ty;

template <class Access>
constexpr co::report in_1d(Access access) {
  return co::analyze(access.over(co::block<256>, co::any_grid));
}
template <class Access>
constexpr co::report in_2d(Access access) {
  return co::analyze(access.over(co::block<32, 8>, co::any_grid));
}
constexpr bool proved(const co::report& report) { return report.verdict == co::verdict::proved; }
constexpr long long thread_of(const co::witness& seen) { return seen.block.x * 256 + seen.warp * 32LL + seen.lane; }

constexpr int swap_neighbours(int thread) { return thread ^ 1; }
constexpr int scatter(int thread, int block) { return thread * (block % 7) % 32; }

}  // namespace

TEST_CASE("a forgotten or wrong guard is refuted with values that reproduce it") {
  CHECK(proved(in_1d(co::load<Vector>(i).when(i < n))));
  constexpr co::report forgotten = in_1d(co::load<Vector>(i));
  CHECK(forgotten.verdict == co::verdict::refuted);
  CHECK(thread_of(forgotten.counterexample) >= forgotten.counterexample.value_of('n'));
  constexpr co::report off_by_one = in_1d(co::load<Vector>(i).when(i <= n));
  CHECK(thread_of(off_by_one.counterexample) == off_by_one.counterexample.value_of('n'));
  CHECK_FALSE(in_1d(co::load<Vector>(4_c * i).width(16_c).when(4_c * i < n)).in_bounds);
  CHECK(proved(in_1d(co::load<Vector>(4_c * i).width(16_c).when(i < n / 4_c))));
}

TEST_CASE("loops with run-time bounds") {
  constexpr co::report strided = in_1d(co::load<Vector>(co::range<'i'>(i, n, co::grid_dim_x * co::block_dim_x)));
  CHECK(proved(strided));
  CHECK_FALSE(strided.may_pass_32_bits);
  CHECK_FALSE(strided.totals_exact);
  constexpr auto row = co::load<Floats>(bx * pitch + co::range<'c'>(tx, n, co::block_dim_x));
  CHECK(co::coalesced(row.over(co::one_of(co::block<128>, co::block<1024>), co::any_grid)));
  constexpr co::report odd = co::analyze(row.over(co::one_of(co::block<128>, co::block<100>), co::any_grid));
  CHECK(odd.counterexample.block_size.x == 100);
  CHECK(in_1d(co::load<Vector>(co::range<'j'>(n - 1_c, -1_c, -1_c))).in_bounds);
}

TEST_CASE("images, pitched and flat") {
  CHECK(proved(in_2d(co::load<Image>(y, x).when(x < n && y < rows))));
  CHECK_FALSE(in_2d(co::load<Image>(y, x).when(x < n)).in_bounds);
  constexpr co::report flat = in_2d(co::load<Flat>(y * n + x).when(x < n && y < rows));
  CHECK(flat.in_bounds);
  CHECK(flat.cause == co::cause::off_sector);
  CHECK(flat.counterexample.value_of('n') % 8 != 0);
  CHECK_FALSE(in_2d(co::load<Flat>(y * n + x).when(y < rows)).in_bounds);
  CHECK(proved(in_1d(co::load<Flat>(i).when(i < rows * n))));
  CHECK(proved(in_2d(co::load<co::global<float, co::pitched_bytes<'b', co::multiple_of<512>>>>(y, x))));
  CHECK(proved(in_2d(co::load<Floats>(co::as_unsigned(y * co::param<'q', co::multiple_of<32>> + x)))));
}

TEST_CASE("rows that a warp spans are apart only if the pitch says so") {
  constexpr auto narrow = [](auto with) {
    return co::analyze(co::load<Floats>(ty * with + tx).over(co::block<16, 16>));
  };
  CHECK(proved(narrow(pitch)));
  CHECK(narrow(co::param<'p'>).worst.transactions == 6);
  CHECK(narrow(co::param<'p'>).best == 2);
  CHECK(in_1d(co::load<Floats>(tx * n + bx)).worst.transactions == 32);
}

TEST_CASE("one size as width and pitch: a square, and the epilogue of a matrix product") {
  constexpr auto side = co::param<'s', co::multiple_of<32>>;
  using Square = co::global<float, co::extent_of<decltype(side * side)>>;
  CHECK(proved(in_2d(co::load<Square>(y * side + x).when(x < side && by * 8_c < side))));
  using Product = co::global<float, co::pitched_by<decltype(pitch)>, co::extent<'h'>, co::extent_of<decltype(pitch)>>;
  constexpr auto turn = co::loop<'t', 0, 8>;
  constexpr auto row = by * 128_c + tx / 16_c * 4_c + turn / 4_c * 64_c + turn % 4_c;
  constexpr auto column = bx * 128_c + tx % 16_c * 4_c + co::loop<'j', 0, 128, 64>;
  CHECK(proved(in_1d(co::store<Product>(row, column).width(16_c).when(row < rows && column < pitch))));
}

TEST_CASE("division by run-time values, clamps and periodic boundaries") {
  constexpr auto width = co::param<'w', co::at_least<32>, co::multiple_of<32>>;
  CHECK(proved(in_1d(co::load<Floats>(i / width * pitch + i % width))));
  CHECK(proved(in_2d(co::load<Floats>((bx / n * 8_c + ty) * pitch + bx % n * 32_c + tx))));
  constexpr auto one_more_sector = [](const co::report& it) { return it.in_bounds && it.exact && it.most_excess == 1; };
  CHECK(one_more_sector(in_1d(co::load<Vector>(co::min(co::max(i - 1_c, 0_c), n - 1_c)))));
  CHECK(one_more_sector(in_1d(co::load<Vector>((i + 1_c) % n).when(i < n))));
  CHECK(one_more_sector(in_1d(co::load<Vector>(co::select(i == 0_c, n - 1_c, i - 1_c)).when(i < n))));
  CHECK(proved(in_1d(co::load<Floats>(i ^ (1_c << co::loop<'s', 0, 20>)))));
}

TEST_CASE("a bias that wraps within a warp starts again at a sector") {
  // At n = 41, elements 39 and 40 lie in two sectors, and the 30 that follow from 0 in four.
  constexpr auto bias = co::load<Vector>(i - i / n * n).when(i < rows * n).over(co::block<256>, co::any_grid);
  CHECK(co::check(bias, co::max_transactions<6>, co::lenient));
  CHECK_FALSE(co::detail::passes<std::decay_t<decltype(bias)>, std::decay_t<decltype(co::max_transactions<5>)>>());
}

TEST_CASE("a warp of two rows has exact figures for any pitch") {
  constexpr auto column = bx * 16_c + tx;
  constexpr auto row = by * 16_c + ty;
  constexpr auto inside = column < co::param<'c'> && row < rows;
  constexpr auto block = co::block<16, 16>;
  // Sixteen pairs of floats, an odd pitch apart: two of them straddle a sector.
  constexpr co::report transposed =
      co::analyze(co::store<Floats>(column * rows + row).when(inside).over(block, co::any_grid));
  CHECK(transposed.worst.transactions == 18);
  CHECK(transposed.exact);
  // A matrix product reads one float of each row.
  constexpr auto depth = co::param<'d', co::at_most<5>>;
  constexpr co::report left =
      co::analyze(co::load<Floats>(row * depth + co::range<'k'>(0_c, depth)).when(inside).over(block, co::any_grid));
  CHECK(left.worst.transactions == 2);
  CHECK(left.exact);
}

TEST_CASE("a ragged edge shows a typical request, and its causes can be allowed together") {
  constexpr auto edge = co::load<Floats>(ty * 64_c + tx).when(tx < n).over(co::block<16, 16>);
  CHECK(co::analyze(edge).cause == co::cause::short_rows);
  CHECK(co::check(edge, co::allow<co::cause::short_rows, co::cause::stride>, co::lenient));
}

TEST_CASE("a loop whose step differs by lane ends with its slowest lane") {
  using Line = co::shared<float[64]>;
  constexpr co::report up = co::analyze(co::load<Line>(co::range<'i'>(0_c, 64_c, tx % 2_c + 1_c)).over(co::block<32>));
  CHECK((up.requests == 64 && up.in_bounds));
  CHECK(co::analyze(co::load<Line>(co::range<'i'>(63_c, -1_c, -2_c - tx % 3_c)).over(co::block<32>)).requests == 32);
}

TEST_CASE("an unknown start has a best, a worst and a mean") {
  constexpr co::report chunk =
      co::analyze(co::load<co::global<double>>(co::data<'s', co::same_in_warp> + tx).over(co::block<32>));
  CHECK(chunk.best == 8);
  CHECK(chunk.worst.transactions == 9);
  CHECK(chunk.mean == 8.75);
  CHECK(chunk.requests == 1);
  CHECK_FALSE(chunk.totals_exact);
  CHECK(co::analyze(co::load<Floats>(pitch + tx).over(co::block<64>)).totals_exact);
}

TEST_CASE("indices and guards that are read from memory") {
  constexpr auto key = co::data<'d', co::at_most<255>>;
  constexpr auto in_warp = [](auto access) { return co::analyze(access.over(co::block<32>)); };
  CHECK(proved(in_warp(co::load<co::shared<float>>(32_c * key + lane))));
  constexpr co::report table = in_warp(co::load<co::shared<float[256]>>(key));
  CHECK(table.degree == 8);
  CHECK(table.exact);
  const co::witness& seen = table.counterexample;
  CHECK(seen.value_of('d', seen.lanes[0]) % 32 == seen.value_of('d', seen.lanes[1]) % 32);
  CHECK_FALSE(in_warp(co::load<co::shared<float[255]>>(key)).in_bounds);
  CHECK(in_warp(co::load<Vector>(co::min(key, n - 1_c))).in_bounds);
  CHECK(in_warp(co::load<Vector>(key % n)).in_bounds);
  CHECK(in_warp(co::load<co::shared<double>>(tx).when(key != 0_c)).verdict == co::verdict::refuted);
}

TEST_CASE("a function of thread indices stays provable; one of the block may not be") {
  CHECK(proved(in_1d(co::load<Floats>(co::apply<swap_neighbours>(tx) + bx * 256_c))));
  constexpr co::report opaque = in_1d(co::load<co::shared<float>>(co::apply<scatter>(tx, bx)));
  CHECK(opaque.verdict == co::verdict::undecided);
  CHECK_FALSE(opaque.exact);
  CHECK(opaque.degree == 32);
}

TEST_CASE("one bad block in four million") {
  constexpr co::report late =
      co::analyze(co::load<Floats>(co::select(bx == 4000000_c, 2_c * tx, tx)).over(co::block<256>, co::grid<4194304>));
  CHECK(late.worst.block.x == 4000000);
  CHECK(late.excess() == 8 * 4);
}
