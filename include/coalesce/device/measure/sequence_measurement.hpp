// What `measure` returns for a sequence, and for a real kernel that a sequence describes.
#pragma once

#include <algorithm>
#include <coalesce/device/measure/measurement.hpp>

namespace coalescing {

struct sequence_measurement {
  coalescing::agreement agreement = coalescing::agreement::exact;  // the worst of the steps'
  std::vector<measurement> steps;

  bool agrees() const { return agreement == agreement::exact || agreement == agreement::within_bound; }
};

/// The transactions of one kind of instruction, over a launch.
struct counter_total {
  std::string instructions;  // such as "shared loads"
  coalescing::space space;
  coalescing::agreement agreement;
  long long predicted, measured;
};

struct kernel_measurement {
  coalescing::agreement agreement = coalescing::agreement::exact;  // the worst of the totals'
  std::vector<counter_total> totals;                               // of each kind that was described or counted
  std::string gpu;

  bool agrees() const { return agreement == agreement::exact || agreement == agreement::within_bound; }
};

namespace detail {

/// A disagreement is worse than not knowing.
constexpr agreement worse(agreement a, agreement b) {
  return a == agreement::disagrees || b == agreement::disagrees ? agreement::disagrees : std::max(a, b);
}

}  // namespace detail

inline std::ostream& operator<<(std::ostream& out, const sequence_measurement& result) {
  out << detail::name_of(result.agreement);
  for (std::size_t step = 0; step < result.steps.size(); ++step)
    out << "\n  step " << step << ": " << result.steps[step];
  return out;
}

inline std::ostream& operator<<(std::ostream& out, const kernel_measurement& result) {
  out << detail::name_of(result.agreement) << " on " << result.gpu;
  for (const counter_total& it : result.totals)
    out << "\n  " << it.instructions << ": " << detail::name_of(it.agreement) << ": predicted " << it.predicted << ' '
        << detail::unit_of(it.space) << "s; measured " << it.measured;
  return out;
}

}  // namespace coalescing
