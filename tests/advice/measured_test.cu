// The examples' buffers on a GPU, as first written and as advised: the counters agree with the advice's figures.
#include <doctest/doctest.h>

#include <coalesce/explain.hpp>
#include <coalesce/measure.cuh>
#include <cstdio>

#include "../../examples/advice/cases.hpp"
#include "../../examples/nbody.hpp"
#include "../../examples/neighbours.hpp"
#include "../../examples/nested_record.hpp"
#include "../../examples/off_sector.hpp"
#include "../../examples/transpose.hpp"
#include "../../examples/vector_stores.hpp"

using namespace advice_cases;

namespace {

/// -1 where the machine allows no way to measure one of them.
template <class... Accesses>
long long measured(Accesses... accesses) {
  long long total = 0;
  for (const co::measurement& it : {co::measure(accesses)...}) {
    if (!it.measured) return -1;
    total += *it.measured;
  }
  return total;
}

template <bool Cured = true, class... Accesses>
void check_on_the_gpu(const char* name, Accesses... accesses) {
  constexpr auto advice = co::advise(Accesses{}...);
  static_assert(advice.cured == Cured);
  const long long before = measured(accesses...);
  const long long after = measured(co::rebind<typename decltype(advice)::buffer>(accesses)...);
  if (before < 0) {
    std::printf("%s: skipped, since there are no counters\n", name);
    return;
  }
  std::printf("%s: measured %lld before and %lld after; ideal %lld\n", name, before, after, advice.after.ideal);
  CAPTURE(name);
  CHECK(before == advice.before.transactions);
  CHECK(after == advice.after.transactions);
  CHECK((after == advice.after.ideal) == Cured);
}

/// Where the layout is not the trouble: the access as its failed check would have it rewritten.
template <class Access>
void check_the_fix(const char* name, Access access) {
  constexpr auto fixed = co::fix_of(Access{}).fixed;
  const co::measurement before = co::measure(access);
  const co::measurement after = co::measure(fixed);
  if (!before.measured) {
    std::printf("%s: skipped, since there are no counters\n", name);
    return;
  }
  std::printf("%s: measured %lld before and %lld after\n", name, *before.measured, after.measured.value_or(-1));
  CAPTURE(name);
  CHECK(before.agreement == co::agreement::exact);
  CHECK(after.agreement == co::agreement::exact);
  CHECK(before.predicted_excess > 0);
  CHECK(after.predicted_excess == 0);
}

__global__ void advise_in_a_kernel(long long* bytes) {
  constexpr auto rows = co::store<Tile>(ty, tx).over(co::block<32, 32>);
  constexpr auto advice = co::advise(rows, co::load<Tile>(tx, ty).over(co::block<32, 32>), co::padding_only);
  static_assert(co::check(co::rebind<decltype(advice)::buffer>(rows)));
  *bytes = advice.extra_bytes;
}

}  // namespace

TEST_CASE("advised layouts measure as predicted") {
  check_on_the_gpu("transpose, 32 x 32", tile_rows, tile_columns);
  check_on_the_gpu("transpose, 16 x 16", small_rows, small_columns);
  check_on_the_gpu("attention, 64 x 64", head_fill<64>, head_as_a<64>, head_as_b<64>);
  check_on_the_gpu("reduction", sums);
  check_on_the_gpu("n-body", positions, velocities);
}

TEST_CASE("so does the advice for the six examples, in 16 blocks") {
  using namespace examples;
  constexpr auto few = co::grid<16>;
  check_on_the_gpu("1. n-body", nbody::write_own<nbody::Structs>.over(few), nbody::read_own<nbody::Structs>.over(few));
  check_on_the_gpu("2. rows of 340", off_sector::write_row<0>.over(few), off_sector::read_row<0>.over(few));
  using Records = co::global<nested_record::Inputs[16 * nested_record::threads]>;
  check_on_the_gpu("3. nested record", co::rebind<Records>(nested_record::read_record.over(few)));
  // The padding is part of this array's type, and no swizzle cures rows of 136.
  check_on_the_gpu<false>("4. 16-byte stores", vector_stores::stage<128>.over(few),
                          vector_stores::read_back<128>.over(few));
  check_the_fix("5. three floats", neighbours::write_neighbours<float, 3>.over(few));
  check_the_fix("5. two doubles", neighbours::write_neighbours<double, 2>.over(few));
  check_on_the_gpu("6. transpose", transpose::fill_tile<0>.over(few), transpose::read_column<0>.over(few));
}

TEST_CASE("a kernel reads advice") {
  long long* bytes = nullptr;
  REQUIRE(cudaMallocManaged(&bytes, sizeof *bytes) == cudaSuccess);
  advise_in_a_kernel<<<1, 1>>>(bytes);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(*bytes == 128);
  CHECK(cudaFree(bytes) == cudaSuccess);
}

TEST_CASE("the profiler knows every metric that explain names") {
  namespace detail = co::detail;
  std::vector<std::string> names;
  for (const co::space memory : {co::space::global, co::space::shared, co::space::constant}) {
    for (int operation = 0; operation < detail::op_count; ++operation) {
      detail::end_explanation it{};
      it.memory = memory;
      it.operation = static_cast<co::op>(operation);
      for (const detail::metric& counter : metrics_of(it))
        if (std::count(names.begin(), names.end(), counter.name) == 0) names.push_back(counter.name);
    }
  }
  if (co::measure(sums).method != co::method::counters) {
    std::puts("metric names: skipped, since there are no counters");
    return;
  }
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK_NOTHROW(detail::counter_reader(detail::current_gpu(), {name.c_str()}, 1));
  }
}
