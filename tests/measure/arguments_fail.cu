#include <coalesce/hardware/amd.hpp>
#include <coalesce/measure.cuh>

namespace co = coalescing;
using namespace co::symbols;

constexpr auto shifted = co::load<co::shared<float>>(tx + co::param<'n'>).over(co::block<32>);

co::measurement without_a_value() {
#ifdef FAIL_missing_value
  // error: no_value_bound_for<name<.*'n'
  return co::measure(shifted);
#else
  return co::measure(shifted, co::bind(co::param<'n'>, 1));
#endif
}

co::measurement on_another_target() {
#ifdef FAIL_wide_warp
  // error: only_targets_of_32_lanes_can_be_measured
  return co::measure(shifted.on(co::cdna3), co::bind(co::param<'n'>, 1));
#else
  return co::measure(shifted.on(co::sm_90), co::bind(co::param<'n'>, 1));
#endif
}

template <int Rounds, class Index>
constexpr auto hashed(Index index) {
  if constexpr (Rounds == 0)
    return index;
  else
    return hashed<Rounds - 1>(index ^ index >> 1_c);
}

co::measurement of_a_long_hash() {
#ifdef FAIL_too_long_to_compute
  // error: too_many_operations<limit<16384>
  return co::measure(co::load<co::shared<float>>(hashed<20>(tx)).over(co::block<32>));
#else
  return co::measure(co::load<co::shared<float>>(hashed<9>(tx)).over(co::block<32>));
#endif
}
