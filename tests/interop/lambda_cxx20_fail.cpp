#include <coalesce/check.hpp>

namespace co = coalescing;
using Row = co::shared<float[64]>;
constexpr auto block = co::block<32>;

#ifdef __CUDACC__
#define KERNEL __global__
#else
#define KERNEL
#endif

// Under nvcc these lambdas are for the device alone.
template <int Stride>
KERNEL void kernel() {
#ifdef FAIL_conflict
  // error: bank_conflict<ways<2>
  static_assert(co::check(co::load<Row>([](auto threadIdx) { return threadIdx.x * 2 * Stride; }).over(block)));
#else
  static_assert(co::check(co::load<Row>([](auto threadIdx) { return threadIdx.x * Stride; }).over(block)));
  static_assert(co::check(co::load<Row>([](auto threadIdx) { return int(threadIdx.x) * Stride; }).over(block)));
#endif
}
template KERNEL void kernel<1>();

void mistakes() {
#ifdef FAIL_capture
  // error: lambda_must_not_capture
  static_assert(co::check(co::load<Row>([&](auto threadIdx) { return threadIdx.x + 1; }).over(block)));
#else
  static_assert(co::check(co::load<Row>(co::formula([](auto threadIdx, auto by) { return threadIdx.x + by; },
                                                    co::param<'s', co::at_most<8>>))
                              .over(block)));
#endif

#ifdef FAIL_fraction
  // error: lambda_must_return_an_integer
  static_assert(co::check(co::load<Row>([](auto threadIdx) { return threadIdx.x * 0.5; }).over(block)));
#else
  static_assert(co::check(co::load<Row>([](auto threadIdx) { return threadIdx.x / 2; }).over(block)));
#endif

#ifdef FAIL_too_few_parameters
  // error: lambda_takes_threadIdx_blockIdx_blockDim_gridDim_then_the_variables
  static_assert(co::check(
      co::load<Row>(co::formula([](auto j) { return j; }, co::loop<'j', 0, 4>, co::param<'n', co::at_most<8>>))
          .over(block)));
#else
  static_assert(co::check(co::load<Row>(co::formula([](auto j, auto n) { return j + n; }, co::loop<'j', 0, 4>,
                                                    co::param<'n', co::at_most<8>>))
                              .over(block)));
#endif
}

#ifdef FAIL_wide_unsigned_below_zero
// error: value_passes_61_bits
static_assert(co::check(co::load<Row>([](auto threadIdx) { return (threadIdx.x - 1ULL) % 64; }).over(block)));
#else
static_assert(co::check(co::load<Row>([](auto threadIdx) { return (threadIdx.x + 1ULL) % 64; }).over(block)));
#endif

#ifdef FAIL_shift_past_the_width
// error: shift_overflows
static_assert(co::check(co::load<Row>([](auto threadIdx) { return 64 >> (threadIdx.x + 1); }).over(block)));
#else
static_assert(co::check(co::load<Row>([](auto threadIdx) { return 31 >> threadIdx.x; }).over(block)));
#endif

#ifdef FAIL_size_beside_min
// error: lambda_with_min_or_max_must_not_use_sizeof_its_arguments
static_assert(co::check(co::load<Row>([](auto threadIdx) { return min(threadIdx.x, sizeof threadIdx); }).over(block)));
#else
static_assert(co::check(co::load<Row>([](auto threadIdx) { return min(threadIdx.x, sizeof(int)); }).over(block)));
#endif
