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

/// The one that is asked for; or else the measured one, or the newest that can be read.
inline int choose_architecture(const std::set<int>& present, int wanted) {
  std::vector<std::string> names;
  int newest = 0;
  for (const int it : present) {
    names.push_back(sm_name(it));
    if (it >= oldest_architecture && it <= newest_architecture) newest = it;
  }
  if (wanted != 0 && present.count(wanted) == 0)
    throw audit_error("has no code for " + sm_name(wanted) + ", only for " + joined(names, ", "));
  const int chosen = wanted != 0 ? wanted : present.count(measured_architecture) != 0 ? measured_architecture : newest;
  if (chosen < oldest_architecture || chosen > newest_architecture)
    throw audit_error("has code for " + joined(names, ", ") + ", and an audit reads " + sm_name(oldest_architecture) +
                      " to " + sm_name(newest_architecture) + ". Compile it with -arch=sm_90, for example");
  return chosen;
}

}  // namespace coalescing::detail::auditing
