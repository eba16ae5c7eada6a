#include <doctest/doctest.h>
#include <coalesce/tally.hpp>
#include <coalesce/verify.hpp>

#include <algorithm>
#include <random>
#include <set>
#include <vector>

namespace co = coalescing;
using namespace co::symbols;

namespace {

constexpr auto n = co::param<'n'>;
constexpr auto key = co::data<'k', co::at_most<4095>>;
constexpr auto i = bx * 128_c + tx;
constexpr auto gather = co::load<co::global<float>>(key).when(i < n).over(co::block<128>, co::any_grid);

std::vector<int> random_keys(int count, int below) {
  std::mt19937 random(7);
  std::vector<int> keys(count);
  for (int& it : keys) it = static_cast<int>(random() % below);
  return keys;
}

/// The sum of a figure over runs of 32 keys.
template <class Figure>
long long over_warps(const std::vector<int>& keys, Figure figure) {
  long long total = 0;
  for (std::size_t first = 0; first < keys.size(); first += 32)
    total += figure(std::vector<int>(keys.data() + first, keys.data() + std::min(first + 32, keys.size())));
  return total;
}

long long sectors_of_floats(const std::vector<int>& indices) {
  std::set<int> sectors;
  for (const int it : indices) sectors.insert(it / 8);
  return static_cast<long long>(sectors.size());
}

}  // namespace

TEST_CASE("a gather with a ragged tail") {
  const std::vector<int> keys = random_keys(1001, 4096);
  const co::report report =
      co::tally(gather, co::bind(n, 1001), co::bind(co::grid_dim_x, 8), co::read_from(key, keys, i));
  CHECK(report.totals_exact);
  CHECK(report.requests == 32);
  CHECK(report.transactions == over_warps(keys, sectors_of_floats));
  CHECK(report.ideal == 31 * 4 + 2);
  CHECK(report.cause == co::cause::scattered);
  CHECK(report.verdict == co::verdict::refuted);
  const long long first = report.worst.block.x * 128 + report.worst.warp * 32LL;
  CHECK(report.worst.transactions == sectors_of_floats({keys.data() + first, keys.data() + first + 32}));
  CHECK(report.worst.value_of('k') == keys[first]);
}

TEST_CASE("a histogram in a grid-stride loop that only the array's index names") {
  const std::vector<int> keys = random_keys(5000, 256);
  constexpr auto histogram = co::atomic<co::shared<int[256]>>(key).over(co::block<128>, co::grid<3>);
  const co::report report =
      co::tally(histogram, co::bind(n, keys.size()), co::read_from(key, keys, co::range<'j'>(i, n, 384_c)));
  CHECK(report.requests == 157);
  CHECK(report.transactions == over_warps(keys, [](const std::vector<int>& warp_keys) {
          int in_bank[32] = {};
          for (const int it : warp_keys) ++in_bank[it % 32];
          return *std::max_element(std::begin(in_bank), std::end(in_bank));
        }));
  CHECK(report.in_bounds);
}

TEST_CASE("a histogram in global memory is only assumed once its lanes return to a line") {
  constexpr auto bins = co::atomic<co::global<int>>(key).over(co::block<128>, co::grid<8>);
  const auto with = [&](int count) { return co::tally(bins, co::read_from(key, random_keys(1024, count), i)); };
  CHECK(with(32).basis == co::basis::measured);
  CHECK(with(256).basis == co::basis::assumed);
}

TEST_CASE("a sparse matrix: loop bounds read from memory, under a guard that protects them") {
  const std::vector<int> starts{0, 2, 2, 5};
  const std::vector<unsigned short> columns{0, 64, 1, 65, 66};
  constexpr auto begin = co::data<'b'>;
  constexpr auto end = co::data<'e'>;
  constexpr auto x = co::load<co::global<float>>(key).when(tx < n).over(co::block<32>);
  const co::report report =
      co::tally(x, co::bind(n, 3), co::read_from(begin, starts, tx), co::read_from(end, starts, tx + 1_c),
                co::read_from(key, columns, co::range<'j'>(begin, end)));
  CHECK(report.requests == 3);  // {0, 1}, {64, 65}, {66}
  CHECK(report.transactions == 3);
  CHECK(report.verdict == co::verdict::proved);
}

TEST_CASE("a guard on an array that a loop reads stays inside the loop") {
  const std::vector<int> ones(100, 1);
  constexpr auto chosen = co::load<co::global<float>>(key).when(key != 0_c).over(co::block<32>);
  CHECK(co::tally(chosen, co::bind(n, 100), co::read_from(key, ones, co::range<'j'>(tx, n, 32_c))).requests == 4);
}

TEST_CASE("parameters alone, one of several blocks, and an index out of bounds") {
  constexpr auto rows = co::load<co::global<float, co::extent<'n'>>>(bx * co::param<'p'> + tx)
                            .over(co::one_of(co::block<32>, co::block<64>), co::any_grid);
  const auto with = [&](int size, int threads) {
    return co::tally(rows, co::bind(n, size), co::bind(co::param<'p'>, 68), co::bind(co::grid_dim_x, 2),
                     co::bind(co::block_dim_x, threads));
  };
  CHECK(with(132, 64).transactions == 4 + 4 + 5 + 5);
  CHECK(with(132, 32).transactions == 4 + 5);
  CHECK(with(132, 64).in_bounds);
  CHECK_FALSE(with(131, 64).in_bounds);
  CHECK(with(131, 64).counterexample.lane == 31);
  CHECK_THROWS_WITH_AS(with(132, 48), "coalesce: the bound block size is none of those that the access describes",
                       std::invalid_argument);
}

TEST_CASE("values that break the description are refused by name") {
  std::vector<int> keys(64);
  const auto with = [&](long long size, long long blocks) {
    return co::tally(gather, co::bind(n, size), co::bind(co::grid_dim_x, blocks), co::read_from(key, keys, i));
  };
  CHECK(with(0, 1).requests == 0);
  CHECK_THROWS_WITH(with(-1, 1), "coalesce: 'n' is -1, but was described as from 0 to 2147483647 in steps of 1");
  CHECK_THROWS_WITH(with(64, 0), "coalesce: grid_dim_x is 0, but was described as from 1 to 2147483647 in steps of 1");
  CHECK_THROWS_WITH(with(65, 1), "coalesce: a read outside an array or a table in block (0, 0, 0), warp 2, lane 0");
  CHECK_THROWS_WITH(with(64, 2000000000), "coalesce: the launch has more than 4294967296 requests");
  keys[5] = 4096;
  CHECK_THROWS_WITH(with(64, 1), "coalesce: 'k' at index 5 is 4096, but was described as from 0 to 4095 in steps of 1");

  constexpr auto row = co::data<'r', co::same_in_warp>;
  constexpr auto by_row = co::load<co::global<float>>(row * 32_c + lane).over(co::block<64>);
  CHECK(co::tally(by_row, co::read_from(row, keys, warp * 5_c)).transactions == 8);
  CHECK_THROWS_WITH(co::tally(by_row, co::read_from(row, keys, tx)),
                    "coalesce: 'r' is same_in_warp, but one warp reads 0 and 4096");
}

TEST_CASE("data that neighbouring lanes share") {
  constexpr auto page = co::data<'p', co::same_in_lanes<8>>;
  constexpr auto rows = co::load<co::global<float>>(page * 8_c + tx % 8_c).over(co::block<64>);
  std::vector<int> pages(64);
  for (int at = 0; at < 64; ++at) pages[at] = at / 8 * 5;
  CHECK(co::tally(rows, co::read_from(page, pages, tx)).transactions == 8);
  pages[43] = 1;
  CHECK_THROWS_WITH(co::tally(rows, co::read_from(page, pages, tx)),
                    "coalesce: 'p' is same_in_lanes<8>, but one such group reads 1 and 25");
  CHECK(co::tally(rows.when(tx != 43_c), co::read_from(page, pages, tx)).transactions == 8);
}

TEST_CASE("verify holds arguments to their facts, whatever the size of the launch") {
  using Rows = co::global<float, co::pitched<'p', co::multiple_of<8>>>;
  constexpr auto pitch = co::param<'p', co::multiple_of<8>>;
  constexpr auto rows = co::load<Rows>(bx, tx + key).over(co::one_of(co::block<32>, co::block<64>), co::any_grid);
  const auto good = co::bind(pitch, 1000);
  alignas(256) static const float memory[8] = {};
  CHECK_NOTHROW(co::verify(rows, good, co::bind(co::grid_dim_x, 2000000000), co::base_of<Rows>(memory)));
  CHECK_THROWS_WITH_AS(co::verify(rows, co::bind(pitch, 1001)),
                       "coalesce: 'p' is 1001, but was described as from 0 to 2147483640 in steps of 8",
                       std::invalid_argument);
  CHECK_THROWS_WITH(co::verify(rows, good, co::base_of<Rows>(memory + 1)),
                    "coalesce: a base is 4 bytes past a multiple of 256, but was described as 0 past one; aligned_to "
                    "says what a base promises");
  CHECK_THROWS(co::verify(rows, good, co::bind(co::block_dim_x, 48)));
  CHECK_THROWS(co::verify(rows, good, co::bind(co::grid_dim_y, 65536)));
  CHECK_THROWS(co::verify(rows.over(co::grid<4>), good, co::bind(co::grid_dim_x, 5)));
  CHECK_THROWS_WITH(co::verify(rows, good, co::read_from(key, std::vector{0, 4096}, tx)),
                    "coalesce: 'k' at index 1 is 4096, but was described as from 0 to 4095 in steps of 1");
}

TEST_CASE("a sequence has its values once, and an array repeats only the steps that read it") {
  using Bins = co::shared<int[256]>;
  constexpr auto at = co::range<'j'>(i, n, 384_c);
  constexpr auto histogram =
      co::sequence(co::store<Bins>(tx), co::sync_threads, co::load<co::global<int>>(at), co::load<Bins>(key))
          .over(co::block<128>, co::grid<3>);
  const std::vector<int> keys(5000, 7);
  const auto all = co::tally(histogram, co::bind(n, 5000), co::read_from(key, keys, at));
  CHECK((all.steps[0].requests == 12 && all.steps[1].requests == 157 && all.steps[2].requests == 157));
  CHECK((all.in_shared.transactions == 12 + 157 && all.in_global.transactions == 625 && all.in_global.exact));
  CHECK(all.verdict == co::verdict::proved);
  CHECK_THROWS_WITH(co::tally(histogram, co::bind(n, 5001), co::read_from(key, keys, at)),
                    "coalesce: in step 2, a read outside an array or a table in block (0, 0, 0), warp 0, lane 8");
  CHECK_NOTHROW(co::verify(histogram, co::bind(n, 5000)));
  CHECK_THROWS(co::verify(histogram, co::bind(n, -1)));
}
