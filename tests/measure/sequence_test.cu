// `measure` on sequences, and on the real kernels that they describe.
#include <doctest/doctest.h>

#include <cuda_fp16.h>

#include <coalesce/measure.cuh>

namespace {

namespace co = coalescing;
using namespace co::symbols;

constexpr auto n = co::param<'n'>;
constexpr auto i = bx * 256_c + tx;
using Tile = co::shared<float[512]>;

constexpr auto spread = co::sequence(co::load<co::global<const float>>(i), co::store<Tile>(2_c * tx), co::sync_threads,
                                     co::load<Tile>(510_c - 2_c * tx), co::reduction<co::global<float>>(i).when(i < n))
                            .over(co::block<256>, co::grid<1024>);

__global__ void spread_kernel(const float* in, float* out, unsigned count, unsigned stride) {
  __shared__ float tile[1024];
  const unsigned at = blockIdx.x * 256 + threadIdx.x;
  tile[stride * threadIdx.x] = in[at];
  __syncthreads();
  const float found = static_cast<volatile float*>(tile)[stride * (255 - threadIdx.x)];
  if (at < count) atomicAdd(&out[at], found);
}

__global__ void add_halves(const float* in, __half* out) {
  const unsigned at = blockIdx.x * 256 + threadIdx.x;
  atomicAdd(&out[at], __float2half(in[at]));
}

/// Runs `test` unless counters are forbidden here.
template <class Test>
void with_counters(Test test) {
  try {
    test();
  } catch (const co::measure_error& error) {
    if (error.why() != co::measure_error::reason::no_counters) throw;
    MESSAGE("skipped: ", std::string(error.what()));
  }
}

}  // namespace

TEST_CASE("each step is measured, and one may be idle") {
  with_counters([] {
    const co::sequence_measurement all = co::measure(spread, co::bind(n, 0), co::method::counters);
    INFO(all);
    REQUIRE((all.agreement == co::agreement::exact && all.steps.size() == 4));
    CHECK(all.steps[0].measured == 8192 * 4);
    CHECK(all.steps[1].measured == 8192 * 2);
    CHECK(all.steps[3].measured == 0);
  });
}

TEST_CASE("a real kernel agrees with its description, and not with another's") {
  const co::detail::device_array<float> in(1 << 18);
  const co::detail::device_array<float> out(1 << 18);
  const auto measure_with = [&](unsigned stride) {
    return co::measure(
        spread, [&] { spread_kernel<<<1024, 256>>>(in.data(), out.data(), 3200, stride); }, co::bind(n, 3200));
  };
  with_counters([&] {
    const co::kernel_measurement same = measure_with(2);
    INFO(same);
    REQUIRE((same.agreement == co::agreement::exact && same.totals.size() == 4));
    CHECK((same.totals[1].instructions == "global atomics" && same.totals[1].measured == 400));
    const co::kernel_measurement other = measure_with(4);
    INFO(other);
    CHECK((!other.agrees() && other.totals[0].agreement == co::agreement::exact));
    CHECK((other.totals[2].predicted == 8192 * 2 && other.totals[2].measured == 8192 * 4));
  });
}

TEST_CASE("the loads with which atomics on halves start are no disagreement") {
  const co::detail::device_array<float> in(1 << 18);
  const co::detail::device_array<__half> out(1 << 18);
  constexpr auto described = co::sequence(co::load<co::global<const float>>(i), co::reduction<co::global<__half>>(i));
  with_counters([&] {
    const co::kernel_measurement found = co::measure(described.over(co::block<256>, co::grid<1024>),
                                                     [&] { add_halves<<<1024, 256>>>(in.data(), out.data()); });
    INFO(found);
    CHECK(found.agreement == co::agreement::within_bound);
    CHECK(found.totals.at(0).predicted == 8192 * 4);
  });
}
