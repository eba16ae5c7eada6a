// What `measure` settles on the host: the prediction for one concrete launch, and each refusal.
#include <doctest/doctest.h>

#include <algorithm>
#include <coalesce/device/measure/preparation.hpp>
#include <numeric>
#include <random>

namespace {

namespace co = coalescing;
using namespace co::symbols;
using Floats = co::global<float>;

struct Pair {
  float x, y;
};
COALESCE_RECORD(Pair, x, y);

template <class Access, class... Arguments>
co::detail::dry_totals dry_run(Access /*access*/, const Arguments&... arguments) {
  return co::detail::prepare<co::detail::launch_with<Access, Arguments...>>(arguments...).seen;
}

template <class... Arguments>
std::string refusal(const Arguments&... arguments) {
  try {
    dry_run(arguments...);
  } catch (const co::measure_error& error) {
    const std::string message = error.what();
    return message.substr(10, message.find("; nothing") - 10);
  }
  return "none";
}

constexpr auto n = co::param<'n'>;
constexpr auto key = co::data<'d'>;
constexpr auto gather = co::load<Floats>(key).over(co::block<32>);
constexpr int table[] = {3, 1, 2};

}  // namespace

TEST_CASE("run-time values decide the prediction") {
  constexpr auto i = bx * 256_c + tx;
  const auto tail = dry_run(co::load<Floats>(i).when(i < n).over(co::block<256>, co::any_grid), co::bind(n, 1001),
                            co::bind(co::grid_dim_x, 5));
  CHECK((tail.requests == 32 && tail.expected.transactions == 126 && tail.reach == 4004));

  const auto large = dry_run(co::load<Floats>(i + n).over(co::block<256>, co::grid<1001>), co::bind(n, 1));
  CHECK((large.requests == 8008 && large.expected.transactions == 5 * 8008 && large.reach == 4 * 256257));

  std::vector<short> indices(32);
  std::iota(indices.begin(), indices.end(), short{1});
  CHECK(dry_run(gather, co::read_from(key, indices, tx)).expected.transactions == 5);
  CHECK(dry_run(gather, co::read_from(key, indices, tx / 8_c)).expected.transactions == 1);
  CHECK(dry_run(gather, co::bind(key, 7)).reach == 32);

  constexpr auto chunks = co::load<Floats>(co::data<'s', co::same_in_warp> + lane).over(co::block<40>);
  CHECK(
      dry_run(chunks, co::read_from(co::data<'s', co::same_in_warp>, std::vector{1, 64}, warp)).expected.transactions ==
      5 + 1);
}

TEST_CASE("grid_of gives the grid, and values must meet the facts") {
  constexpr auto rows =
      co::load<Floats>(bx * 64_c + tx).over(co::block<64>, co::grid_of(co::ceil_div(n, 64_c))).given(n <= 1000_c);
  CHECK(dry_run(rows, co::bind(n, 129)).requests == 6);
  CHECK(refusal(rows, co::bind(n, 1001)).find("fact") != std::string::npos);
  CHECK(refusal(rows, co::bind(n, 0)).find("grid") != std::string::npos);
}

TEST_CASE("lanes take the turns of a range together") {
  // Rows of a sparse matrix, of 3, 0 and 1 entries, a thread for each.
  const std::vector<int> starts{0, 3, 3, 4};
  constexpr auto entry = co::range<'j'>(co::data<'b'>, co::data<'e'>);
  const auto rows = dry_run(co::load<Floats>(co::data<'c'>).over(co::block<3>),
                            co::read_from(co::data<'b'>, starts, tx), co::read_from(co::data<'e'>, starts, tx + 1_c),
                            co::read_from(co::data<'c'>, std::vector{0, 8, 16, 100}, entry));
  CHECK((rows.requests == 3 && rows.expected.transactions == 2 + 1 + 1));

  const auto down = dry_run(co::load<Floats>(co::range<'j'>(n, tx, -8_c)).over(co::block<32>), co::bind(n, 20));
  CHECK((down.requests == 3 && down.reach == 84));
}

TEST_CASE("the dry run, by the full rule, and tally count alike") {
  std::vector<unsigned char> keys(20000);
  std::generate(keys.begin(), keys.end(), std::minstd_rand{3});
  constexpr auto i = co::range<'i'>((by * co::grid_dim_x + bx) * 105_c + co::thread_index, n, 630_c);
  constexpr auto histogram =
      co::atomic<co::shared<float[256][3]>>(key, tz).when(i % 5_c != ty).over(co::block<7, 5, 3>, co::grid<2, 3>);
  const co::report counted = co::tally(histogram, co::bind(n, 19999), co::read_from(key, keys, i));
  const auto walked = dry_run(histogram, co::bind(n, 19999), co::read_from(key, keys, i));
  CHECK((walked.requests == counted.requests && walked.requests > 600));
  CHECK((walked.expected.transactions == counted.transactions && walked.expected.excess == counted.excess()));
}

TEST_CASE("every piece and part of an element is a request") {
  const auto pieces = dry_run(co::load<co::global<Pair>>(tx + n).over(co::block<32>), co::bind(n, 0));
  CHECK((pieces.requests == 2 && pieces.expected.transactions == 16 && pieces.reach == 256));
  const auto parts = dry_run(co::load<co::global<Pair, co::soa<>>>(tx + n).over(co::block<32>), co::bind(n, 0));
  CHECK((parts.requests == 2 && parts.expected.transactions == 8));
  CHECK(parts.reach >= 256);  // the arrays of an SoA without a size do not overlap
}

TEST_CASE("an access that would fault is refused, by its first faulty thread") {
  constexpr auto block = co::block<64>;
  const auto one = co::bind(n, 1);
  CHECK(refusal(co::load<Floats>(4_c * tx + n).width(16_c).over(block), one) ==
        "the byte offset 4 is not a multiple of the width, 16, in thread 0 of block (0, 0, 0)");
  CHECK(refusal(co::load<co::shared<float[2][64]>>(0_c, tx + n).over(block), one) ==
        "the index 64 is past the extent 64, in thread 63 of block (0, 0, 0)");
  CHECK(refusal(co::load<Floats>(tx - by * n).over(block, co::grid<1, 2>), one) ==
        "the index -1 is negative, in thread 0 of block (0, 1, 0)");
  CHECK(refusal(co::load<Floats>(64_c / (n - tx)).over(block), one) ==
        "a division by zero, in thread 1 of block (0, 0, 0)");
  CHECK(refusal(co::load<Floats>(64_c / tx).when(tx >= n).over(block), one) == "none");
  CHECK(refusal(co::load<Floats>(co::lookup<table>(tx + n)).over(block), one) ==
        "a lookup is outside its table, in thread 2 of block (0, 0, 0)");
  CHECK(refusal(co::load<Floats>(co::range<'j'>(0_c, 4_c, n)).over(block), co::bind(n, 0)) ==
        "a range has a step of zero, in thread 0 of block (0, 0, 0)");
  CHECK(refusal(co::load<co::shared<float>>(4_c * tx).width(16_c).over(block)) ==
        "the buffer's base must promise aligned_to<16>");
  CHECK(refusal(co::load_matrix<co::shared<short, co::aligned_to<16>>, 2>(8_c * tx).when(tx < n).over(block), one) ==
        "a matrix instruction needs the whole warp, in thread 0 of block (0, 0, 0)");
}

TEST_CASE("arguments that do not fit are refused") {
  CHECK(refusal(gather, co::read_from(key, std::vector<int>(31), tx)) ==
        "element 31 is read of the 31 given for 'd', in thread 31 of block (0, 0, 0)");
  CHECK(refusal(gather, co::read_from(key, std::vector<int>(32, -1), tx)) == "'d' is -1, which its facts do not allow");
  constexpr auto anywhere = co::load<Floats>(tx).when(tx < n).over(co::block<32>, co::any_grid);
  const auto one = co::bind(n, 1);
  CHECK(refusal(anywhere, one, co::bind(co::grid_dim_x, 1), co::bind(co::block_dim_x, 64)) ==
        "a bound size is not that of the access's grid, or of its first block");
  CHECK(refusal(anywhere, one, co::bind(co::grid_dim_x, 0)) ==
        "a grid is from 1 x 1 x 1 to 2147483647 x 65535 x 65535");
  CHECK(refusal(anywhere, one, co::bind(co::grid_dim_x, 1 << 30), co::bind(co::grid_dim_z, 65535)) ==
        "the launch makes more than 67108864 requests; measure a smaller one");
  CHECK(refusal(anywhere, co::bind(n, 0), co::bind(co::grid_dim_x, 1)) ==
        "no lane ever passes the guard, so there is nothing to measure");
}

TEST_CASE("lanes that are said to share a value must") {
  constexpr auto page = co::data<'p', co::same_in_lanes<8>>;
  constexpr auto rows = co::load<Floats>(page * 8_c + tx % 8_c).over(co::block<32>);
  const std::vector<int> pages{9, 2, 7, 4, 0, 0, 0, 0};
  CHECK(dry_run(rows, co::read_from(page, pages, tx / 8_c)).expected.transactions == 4);
  CHECK(refusal(rows, co::read_from(page, pages, tx / 4_c)) ==
        "'p' is same_in_lanes<8>, but one such group reads 2 and 9");
}

TEST_CASE("a range's bounds are checked in every thread, since the measuring kernel computes them there") {
  constexpr auto row = co::load<Floats>(co::range<'j'>(0_c, key)).when(tx < 3_c).over(co::block<32>);
  CHECK(refusal(row, co::read_from(key, std::vector{1, 2, 3}, tx)) ==
        "element 3 is read of the 3 given for 'd', in thread 3 of block (0, 0, 0)");
}

TEST_CASE("a measurement is held against a bound only on the bound's side") {
  using co::detail::compare;
  CHECK(compare({8, 4}, {8, 4}) == co::agreement::exact);
  CHECK(compare({8, 4}, {8, 3}) == co::agreement::disagrees);
  CHECK(compare({8, 4}, {7}) == co::agreement::disagrees);
  CHECK(compare({8, 4, true, false}, {7}) == co::agreement::within_bound);
  CHECK(compare({8, 4, true, false}, {9}) == co::agreement::disagrees);
  CHECK(compare({8, 4, false, true}, {7}) == co::agreement::disagrees);
  CHECK(compare({8, 4, true, true}, {}) == co::agreement::inconclusive);
  CHECK_FALSE(co::measurement{}.agrees());
}
