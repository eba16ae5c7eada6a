// A program that follows the released manual. It changes only by the upgrade steps in docs/changelog.md.
#include <doctest/doctest.h>
#include <coalesce/check.hpp>
#include <coalesce/explain.hpp>
#include <coalesce/forecast.hpp>
#include <coalesce/hardware/amd.hpp>
#include <coalesce/interop/hopper.hpp>
#include <coalesce/tally.hpp>
#include <coalesce/verify.hpp>
#include <coalesce/version.hpp>
#include <coalesce/view.hpp>

#include <vector>

namespace co = coalescing;
using namespace co::symbols;

namespace {

using Floats = co::global<float>;
using Tile = co::shared<float[16][16]>;
constexpr auto one_warp = co::block<32>;
constexpr auto n = co::param<'n'>;
constexpr auto i = bx * 256_c + tx;
constexpr auto columns = co::load<Tile>(tx, ty).over(co::block<16, 16>);

struct Body {
  float x, mass;
};
COALESCE_RECORD(Body, x, mass);

constexpr int reversed(int thread) { return 31 - thread; }
constexpr int table[] = {0, 32};

struct sixteen_banks {
  static constexpr co::architecture rules = [] {
    co::architecture gpu = co::sm_90.rules.assumed_for("sixteen_banks");
    gpu.shared.load[0] = {co::lane_groups::of(16, 32), 16};
    gpu.add(co::space::shared, co::op::load, 1 | 2 | 4, co::basis::published);
    return gpu;
  }();
};

// `lenient` is the released default: no extent is needed, an index may pass 32 bits, and a base is on 256 bytes.
static_assert(co::check(co::load<Floats>(i).over(co::block<256>, co::any_grid), co::lenient));
static_assert(co::analyze(co::load<Floats>(i).over(co::block<256>, co::any_grid)).may_pass_32_bits);
static_assert(!co::analyze(co::load<Floats>(tx).over(one_warp)).upper_bound_checked);
static_assert(co::analyze(co::load<Floats>(tx).over(one_warp)).basis == co::basis::measured);

// A later `.over`, `.on` or `.width` replaces an earlier one, and guards add up.
static_assert(co::in_bounds(co::load<co::shared<float[32]>>(tx).over(co::block<64>).over(one_warp)));
static_assert(co::conflict_free(co::load<co::shared<float>>(tx).over(one_warp).on(co::sm_13).on(co::sm_80, co::sm_90)));
static_assert(co::analyze(co::load<Floats>(4_c * tx).width(8_c).width(16_c).over(one_warp)).width == 16);
static_assert(co::analyze(co::load<Floats>(tx).when(tx >= 8_c).when(tx < 16_c).over(one_warp)).transactions == 1);

static_assert(co::check(
    co::load<Floats>(co::apply<reversed>(tx) + co::lookup<table>(co::loop<'j', 0, 2>)).over(one_warp), co::lenient));
static_assert(co::check(co::load<Floats>(tx + 1_c).over(one_warp), co::max_excess<1>, co::max_transactions<5>,
                        co::min_efficiency<80>, co::allow<co::cause::off_sector>, co::lenient));
static_assert(co::check(columns, co::max_degree<8>) && co::conflict_degree(columns) == 8);
static_assert(co::check(co::reduction<co::global<int>>(tx + 8_c * co::data<'d', co::same_in_warp>).over(one_warp),
                        co::lenient));
static_assert(co::check(co::increment<co::shared<int[1]>>(0_c).over(co::one_of(one_warp, co::block<64>))));
static_assert(co::check(co::load_matrix<co::shared<short[32][8], co::aligned_to<16>>, 4>(tx, 0_c).over(one_warp)));
static_assert(co::check(co::copy_async(co::store<co::shared<float[32]>>(tx), co::load<Floats>(tx)).over(one_warp),
                        co::lenient));
static_assert(co::conflict_free(co::load<co::shared<float>>(tx).over(co::block<64>).on(co::cdna3)));

constexpr auto best = co::advise(co::store<Tile>(ty, tx).over(co::block<16, 16>), columns, co::max_extra_bytes<256>);
static_assert(best.cured && best.before.excess() == 56 && best.after.excess() == 0 && best.extra_bytes <= 256);
static_assert(co::check(co::rebind<decltype(best)::buffer>(columns)));

}  // namespace

TEST_CASE("a report and its witnesses") {
  constexpr co::report anywhere = co::analyze(co::load<co::global<double>>(co::param<'s'> + tx).over(one_warp));
  CHECK(anywhere.verdict == co::verdict::refuted);
  CHECK(anywhere.cause == co::cause::off_sector);
  CHECK((anywhere.best == 8 && anywhere.mean == 8.75 && anywhere.worst.transactions == 9 && anywhere.exact));
  CHECK(anywhere.counterexample.value_of('s') % 4 != 0);

  constexpr co::report all = co::analyze(columns);
  CHECK((all.requests == 8 && all.transactions == 64 && all.ideal == 8 && all.totals_exact && all.most_excess == 7));
  const co::witness& seen = all.worst;
  CHECK((seen.found && seen.degree == 8 && seen.block_size.y == 16 && seen.active == 0xffffffff));
  CHECK(seen.lanes[1] - seen.lanes[0] == 2);
}

TEST_CASE("one request") {
  co::request asked{co::space::shared, co::op::load, 4};
  for (int lane = 0; lane < 32; ++lane) asked.set(lane, 64LL * lane);
  CHECK(co::cost_of(asked).degree == 16);
  CHECK(co::cost_of(asked, sixteen_banks{}).transactions == 32);
  asked.width = 3;
  CHECK_THROWS_AS(co::cost_of(asked, co::sm_90), co::invalid_request);
}

TEST_CASE("tally") {
  const std::vector<int> keys(64, 5);
  constexpr auto key = co::data<'k', co::at_most<255>>;
  constexpr auto count = co::atomic<co::shared<int[256]>>(key).when(tx < n).over(co::block<64>);
  CHECK(co::tally(count, co::bind(n, 40), co::read_from(key, keys, tx)).transactions == 40);
  CHECK_THROWS_AS(co::tally(count, co::bind(n, -1), co::read_from(key, keys, tx)), std::invalid_argument);
}

TEST_CASE("sequences, verify and forecast") {
  using Vector = co::global<float, co::extent<'n'>>;
  constexpr auto read = co::load<Vector>(i).when(i < n).over(co::block<256>, co::grid<1 << 23>);
  CHECK(co::check(read, co::strict));
  CHECK(co::check(read.over(co::any_grid), co::require_extents, co::strict_for<long long>));
  CHECK_THROWS_AS(co::verify(read, co::bind(n, -1)), std::invalid_argument);
  CHECK(co::forecast(read.over(co::grid<64>), co::h100, co::bind(n, 1 << 14)).microseconds > 0);

  constexpr auto fill = co::store<Tile>(ty, tx);
  constexpr auto turn = co::load<Tile>(tx, ty);
  CHECK(co::race_free(co::sequence(fill, co::sync_threads, turn).over(co::block<16, 16>)));
  CHECK(co::race_of(co::sequence(fill, turn).over(co::block<16, 16>)).cure == co::barrier::threads);
}

TEST_CASE("a tensor map's shape") {
  using Stage = co::shared<short, co::tma_swizzled<co::row_major<128, 64>, 128>, co::aligned_to<1024>>;
  using Matrix = co::global<short, co::pitched<'p', co::multiple_of<8>>, co::extent<'h'>, co::extent<'w'>>;
  constexpr auto box = co::tma_box<Stage, Matrix, 128, 128, 64>;
  CHECK(co::check(box));
  CHECK(co::shape_of(box, co::bind(co::param<'h'>, 7), co::bind(co::param<'w'>, 99),
                     co::bind(co::param<'p', co::multiple_of<8>>, 104))
            .strides[0] == 208);
}

TEST_CASE("host views and conversions") {
  using Structs = co::global<Body, co::aos<>, co::extent<'n'>, co::aligned_to<4>>;
  using Arrays = co::global<Body, co::soa<>, co::extent<'n'>, co::aligned_to<4>>;
  const Body bodies[] = {{1, 2}, {3, 4}, {5, 6}};
  std::vector<float> arrays(co::bytes_needed<Arrays>(co::bind(n, 3)) / sizeof(float));
  co::convert<Arrays, Structs>(static_cast<void*>(arrays.data()), bodies, co::bind(n, 3));
  co::host_view<Arrays>(static_cast<void*>(arrays.data()), co::bind(n, 3))(0).mass = 7;
  CHECK(arrays == std::vector<float>{1, 3, 5, 0, 0, 0, 0, 0, 7, 4, 6, 0, 0, 0, 0, 0});
}

TEST_CASE("version 1 of the JSON keeps its keys") {
  const co::explanation read = co::explanation_of(columns, "read");
  const std::string json = read.json();
  for (const std::string key :
       {"name",       "buffer",       "access",    "space",  "instruction", "width", "basis",    "verdict",
        "aligned",    "in_bounds",    "cause",     "degree", "most_excess", "exact", "sentence", "totals",
        "requests",   "transactions", "ideal",     "excess", "metrics",     "worst", "where",    "target",
        "bytes_used", "bytes_moved",  "addresses", "groups", "fix",         "code",  "notes",    "other_end"})
    CHECK_MESSAGE(json.find('"' + key + "\":") != std::string::npos, key);
  CHECK(read.tile_svg().has_value());
  CHECK(co::html_page("Tile", {read}).find(read.svg().substr(0, 4)) != std::string::npos);
}
