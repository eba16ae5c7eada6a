// What `measure` returns.
#pragma once

#include <coalesce/device/measure/agreement.hpp>
#include <coalesce/explain/names.hpp>

#include <optional>
#include <ostream>
#include <string>

namespace coalescing {

enum class method {
  automatic,  // counters if available, else clocks
  counters,
  clocks,
};

/// Totals over one launch.
struct measurement {
  coalescing::agreement agreement = coalescing::agreement::inconclusive;
  long long requests = 0;
  long long predicted = 0;  // transactions
  long long predicted_excess = 0;
  std::optional<long long> measured;         // empty if inconclusive
  std::optional<long long> measured_excess;  // the bank-conflict counter, where there is one
  coalescing::method method = coalescing::method::counters;
  std::string note;  // why clocks were used, and why they were inconclusive
  std::string gpu;
  std::string target;  // whose rules made the prediction
  coalescing::basis basis = coalescing::basis::measured;
  coalescing::space space = coalescing::space::global;

  /// Also false if the measurement was inconclusive.
  bool agrees() const { return agreement == agreement::exact || agreement == agreement::within_bound; }
};

namespace detail {

inline const char* name_of(agreement outcome) {
  const char* const names[] = {"exact", "within bound", "DISAGREES", "inconclusive"};
  return names[static_cast<int>(outcome)];
}

inline const char* name_of(method used) { return used == method::clocks ? "clocks" : "counters"; }

}  // namespace detail

inline std::ostream& operator<<(std::ostream& out, const measurement& result) {
  const auto excess = [&](long long count) { return " (excess " + std::to_string(count) + ")"; };
  out << detail::name_of(result.agreement) << ": predicted " << result.predicted << ' ' << detail::unit_of(result.space)
      << 's' << excess(result.predicted_excess) << " in " << result.requests << " requests by the "
      << detail::name_of(result.basis) << " rules of " << result.target << "; measured "
      << (result.measured ? std::to_string(*result.measured) : "nothing")
      << (result.measured_excess ? excess(*result.measured_excess) : "") << " by " << detail::name_of(result.method)
      << " on " << result.gpu;
  return result.note.empty() ? out : out << " [" << result.note << ']';
}

}  // namespace coalescing
