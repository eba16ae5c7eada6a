// `measure` on a real GPU. The expected totals are what Nsight Compute counted on an H100, or plain arithmetic.
#define COALESCE_TARGETS sm_90  // so that this builds for older GPUs too

#include <doctest/doctest.h>

#include <coalesce/measure.cuh>
#include <random>
#include <set>

namespace {

namespace co = coalescing;
using namespace co::symbols;
using Floats = co::global<float>;
using SharedFloats = co::shared<float, co::aligned_to<128>>;

struct Body {
  float x, y, z, vx, vy, vz;
};
COALESCE_RECORD(Body, x, y, z, vx, vy, vz);

__host__ __device__ constexpr int reversed(int index) { return 63 - 2 * index; }
constexpr int for_the_host_alone(int index) { return 63 - 2 * index; }
constexpr int banks[] = {0, 32, 64, 1};
constexpr auto column = co::load<co::shared<float[32][32]>>(tx, ty + co::loop<'j', 0, 32, 8>).over(co::block<32, 8>);
constexpr auto two_matrices =
    co::load_matrix<co::shared<short[16][16], co::aligned_to<16>>, 2>(lane, 0_c).over(co::block<32>);

struct sixteen_banks {
  static constexpr co::architecture rules = [] {
    co::architecture gpu = co::sm_90.rules.assumed_for("sixteen_banks");
    gpu.shared.load[0].banks = 16;
    return gpu;
  }();
};

/// Where counters are forbidden, an inconclusive answer must own up to being one.
void expect(const co::measurement& result, long long transactions) {
  INFO(result);
  CHECK(result.predicted == transactions);
  if (result.method == co::method::clocks && !result.measured) {
    CHECK((result.agreement == co::agreement::inconclusive && !result.note.empty()));
    return;
  }
  CHECK(result.agreement == co::agreement::exact);
  CHECK(result.measured.value_or(-1) == transactions);
}

template <class... Arguments>
bool is_refused(co::measure_error::reason why, const Arguments&... arguments) {
  try {
    static_cast<void>(co::measure(arguments...));
  } catch (const co::measure_error& error) {
    return error.why() == why;
  }
  return false;
}

}  // namespace

TEST_CASE("static accesses") {
  expect(co::measure(column), 1024);
  expect(co::measure(co::load<co::global<int>>(bx * 340_c + tx).when(tx < 340_c).over(co::block<512>, co::grid<100>)),
         4800);
  expect(co::measure(co::load<co::global<Body>>(tx).over(co::block<32>)), 144);
  expect(co::measure(co::store<co::global<Body, co::soa<>>>(tx).over(co::block<40>)), 6 * 5);
  expect(co::measure(co::load<co::constant<float>>(tx % 4_c).over(co::block<64>)), 8);
  expect(co::measure(co::load<SharedFloats>(co::lookup<banks>(tx % 4_c)).over(co::block<32>)), 3);
  expect(co::measure(co::load<Floats>(co::apply<reversed>(tx)).over(co::block<32>)), 8);
  expect(co::measure(two_matrices), 4);
}

TEST_CASE("atomics") {
  expect(co::measure(co::reduction<Floats>(tx / 2_c).over(co::block<64>, co::grid<3>)), 6 * 4);
  expect(co::measure(co::atomic<SharedFloats>(4_c * lane).over(co::block<64>, co::loop<'r', 0, 3>)), 6 * 18);
}

TEST_CASE("copies, at both ends") {
  if (co::detail::current_gpu().version < 80) return;
  constexpr auto to = co::store<SharedFloats>(4_c * tx);
  constexpr auto from = co::load<Floats>(4_c * (2_c * (tx % 16_c) + tx / 16_c));
  constexpr auto past_l1 = co::copy_async_past_l1(to, from).width(16_c).over(co::block<32>);
  expect(co::measure(co::source_of(past_l1)), 32);
  CHECK(co::measure(past_l1).agreement != co::agreement::disagrees);
  expect(
      co::measure(
          co::copy_async(to, co::load<Floats>(bx * 1024_c + 4_c * tx)).width(16_c).over(co::block<256>, co::grid<64>)),
      64 * 8 * 4);
}

TEST_CASE("run-time values and index arrays") {
  std::mt19937 random(6);
  std::vector<int> indices(4096);
  for (int& index : indices) index = static_cast<int>(random() % 2000);
  constexpr int count = 4001;
  std::set<std::pair<int, int>> sectors;
  for (int i = 0; i < count; ++i) sectors.emplace(i / 32, indices[i] / 8);

  constexpr auto i = co::range<'i'>(bx * 128_c + tx, co::param<'n'>, co::grid_dim_x * 128_c);
  expect(co::measure(co::load<Floats>(co::data<'d'>).over(co::block<128>, co::any_grid), co::bind(co::grid_dim_x, 3),
                     co::bind(co::param<'n'>, count), co::read_from(co::data<'d'>, indices, i)),
         static_cast<long long>(sectors.size()));
}

TEST_CASE("reading an index array adds no conflicts to shared memory") {
  std::vector<int> keys(1 << 20);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<int>(i % 32 * 2);
  expect(co::measure(co::reduction<co::shared<int>>(co::data<'d'>).over(co::block<256>, co::grid<4096>),
                     co::read_from(co::data<'d'>, keys, bx * 256_c + tx)),
         2 << 15);
}

TEST_CASE("clocks tell shared loads, and say when they cannot") {
  const co::measurement timed = co::measure(column, co::method::clocks);
  CHECK((timed.method == co::method::clocks && timed.measured == 1024));
  CHECK(co::measure(two_matrices, co::method::clocks).measured.value_or(-1) == 4);
  const co::measurement sectors = co::measure(co::load<co::global<Body>>(tx).over(co::block<32>), co::method::clocks);
  CHECK((sectors.agreement == co::agreement::inconclusive && !sectors.measured && !sectors.agrees()));
}

TEST_CASE("a wrong rule disagrees") {
  const co::measurement result = co::measure(co::load<SharedFloats>(tx).over(co::block<32>).on(sixteen_banks{}));
  CHECK((result.agreement == co::agreement::disagrees && result.predicted == 2 && result.measured == 1));
}

TEST_CASE("what cannot be run is refused, and the GPU is still usable") {
  using reason = co::measure_error::reason;
  constexpr auto far = co::param<'o', co::at_most<1LL << 50>>;
  CHECK(is_refused(reason::out_of_memory, co::load<Floats>(far + tx).over(co::block<32>), co::bind(far, 1LL << 45)));
  CHECK(
      is_refused(reason::out_of_memory, co::load<SharedFloats>(far + tx).over(co::block<32>), co::bind(far, 1 << 20)));
  CHECK(is_refused(reason::unsupported, co::load<Floats>(co::apply<for_the_host_alone>(tx)).over(co::block<32>)));
  expect(co::measure(column), 1024);
}
