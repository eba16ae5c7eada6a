// Which architecture's code an audit reads.
#pragma once

#include <coalesce/audit/error.hpp>
#include <coalesce/audit/strings.hpp>

#include <set>

namespace coalescing::detail::auditing {

inline constexpr int oldest_architecture = 80, newest_architecture = 121, measured_architecture = 90;

inline std::string sm_name(int architecture) { return "sm_" + std::to_string(architecture); }

/// 90 for "sm_90", "sm_90a" or "90"; 0 for anything else.
inline int architecture_in(std::string_view name) {
  consume(name, "sm_");
  if (ends_with(name, "a") || ends_with(name, "f")) name.remove_suffix(1);
  const long long number = to_integer(name).value_or(0);
  return number > 0 && number < 1000 ? static_cast<int>(number) : 0;
}

/// How well the code for a target such as "sm_90a" suits `wanted`; 0 if it does not. A GPU also runs the code of an
/// earlier one with the same major version, unless that code has an `a`. With nothing wanted, the measured
/// architecture suits best, and then the newest.
inline int suitability(const std::string& target, const std::string& wanted) {
  const int code = architecture_in(target), gpu = architecture_in(wanted);
  const bool is_specific = ends_with(target, "a");
  if (code < oldest_architecture || code > newest_architecture) return 0;
  if (wanted.empty()) return 2 * (code == measured_architecture ? 1000 : code) + (is_specific ? 1 : 0);
  if (code != gpu && (is_specific || code > gpu || code / 10 != gpu / 10)) return 0;
  return 2 * code + (is_specific == ends_with(wanted, "a") ? 1 : 0);
}

/// The most suitable of one or more targets. It may still be unsuitable.
inline std::string best_target(const std::multiset<std::string>& present, const std::string& wanted) {
  std::string best = *present.begin();
  for (const std::string& it : present)
    if (suitability(it, wanted) > suitability(best, wanted)) best = it;
  return best;
}

/// Why none of these targets suits, as the end of a sentence about a file or a kernel.
inline std::string why_unsuitable(const std::multiset<std::string>& present, const std::string& wanted) {
  const std::set<std::string> distinct(present.begin(), present.end());
  const std::string names = joined({distinct.begin(), distinct.end()}, ", ");
  if (!wanted.empty() && suitability(wanted, wanted) != 0) return "has no code for " + wanted + ", only for " + names;
  return "has code for " + names + ", and an audit reads " + sm_name(oldest_architecture) + " to " +
         sm_name(newest_architecture) + ". Compile it with -arch=sm_90, for example";
}

}  // namespace coalescing::detail::auditing
