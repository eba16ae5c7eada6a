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
