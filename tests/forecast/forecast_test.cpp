// The traffic that a forecast finds, against counts made by hand.
#include <doctest/doctest.h>

#include <coalesce/forecast.hpp>
#include <sstream>

namespace co = coalescing;
using namespace co::symbols;

namespace {

using In = co::global<const float>;
using Out = co::global<float>;

constexpr auto n = co::param<'n'>;
constexpr auto i = bx * 256_c + tx;
constexpr auto field = co::loop<'f', 0, 12>;
constexpr double mebi = 1 << 20;

template <class Kernel, class... Values>
co::estimate on_blocks(int blocks, Kernel kernel, const Values&... values) {
  return co::forecast(kernel.over(co::block<256>, co::any_grid), co::h100, co::bind(co::grid_dim_x, blocks), values...);
}

doctest::Approx about(double value) { return doctest::Approx(value).epsilon(0.03); }

}  // namespace

TEST_CASE("a copy moves each byte once, unless it fits L2") {
  constexpr auto copy = co::sequence(co::load<In>(i), co::store<Out>(i));
  const co::estimate large = on_blocks(1 << 20, copy);
  CHECK(large.dram_bytes_read == about(1024 * mebi));
  CHECK(large.dram_bytes_written == about(1024 * mebi));
  CHECK(large.l1_cycles == about(2 * 8 * mebi));
  CHECK(large.microseconds_without_excess == large.microseconds);
  const co::estimate small = on_blocks(1 << 12, copy);
  CHECK(small.fits_l2);
  CHECK(small.dram_bytes_read == 0);
  CHECK(small.l2_bytes_read == about(4 * mebi));
}

TEST_CASE("the excess of reading whole structs is free, and that of writing them is not") {
  const co::estimate it =
      on_blocks(1 << 16, co::sequence(co::load<In>(i * 12_c + field), co::store<Out>(i * 12_c + field)));
  CHECK(it.limited_by == co::bottleneck::l2);
  CHECK(it.l2_bytes_read == about(768 * mebi));
  CHECK(it.l2_bytes_written == about(8 * 768 * mebi));
  CHECK(it.microseconds_at_stake.at(0) < 0.02 * it.microseconds);
  CHECK(it.microseconds_at_stake.at(1) > 0.6 * it.microseconds);
  std::ostringstream text;
  text << it;
  CHECK(text.str().find("limited by L2. This is an estimate of memory time, not a proof.") != std::string::npos);
}

TEST_CASE("blocks share rows through L2, in a flat grid too, while three rows fit there") {
  constexpr auto rows = co::load<In>(i + co::loop<'r', 0, 3> * n);
  CHECK(on_blocks(1 << 20, rows, co::bind(n, 8192)).dram_bytes_read == about(1024 * mebi));
  CHECK(on_blocks(1 << 20, rows, co::bind(n, 1 << 28)).dram_bytes_read == about(3 * 1024 * mebi));
}

TEST_CASE("a guard and a long loop count for what they run") {
  constexpr auto k = co::range<'k'>(i, n, co::grid_dim_x * 256_c);
  CHECK(on_blocks(1024, co::load<In>(k), co::bind(n, 1 << 30)).dram_bytes_read == about(4096 * mebi));
  CHECK(on_blocks(1 << 20, co::load<In>(i).when(tx < 64_c)).l2_bytes_read == about(256 * mebi));
}

TEST_CASE("bank conflicts cost cycles, and a copy counts at both its ends") {
  using Tile = co::shared<float[256][32]>;
  const co::estimate it = on_blocks(1 << 16, co::copy_async(co::store<Tile>(tx, 0_c), co::load<In>(i)));
  CHECK(it.limited_by == co::bottleneck::shared_memory);
  CHECK(it.shared_cycles == about(32 * 8 * 65536));
  CHECK(it.l2_bytes_read == about(64 * mebi));
}

TEST_CASE("a value that breaks its facts is refused, and its step is named") {
  constexpr auto key = co::data<'k', co::at_most<9>>;
  const std::vector<int> keys(256, 10);
  CHECK_THROWS_WITH_AS(
      static_cast<void>(on_blocks(1, co::sequence(co::load<In>(i), co::load<In>(key)), co::read_from(key, keys, i))),
      doctest::Contains("step 1"), std::invalid_argument);
}
