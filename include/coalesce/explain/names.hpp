// What the enumerations are called in reports.
#pragma once

#include <coalesce/analysis/report.hpp>

#include <string>

namespace coalescing::detail {

inline std::string unit_of(space memory) {
  return memory == space::shared ? "wavefront" : memory == space::global ? "sector" : "read";
}

inline const char* name_of(space memory) {
  return memory == space::shared ? "shared" : memory == space::global ? "global" : "constant";
}

inline const char* name_of(verdict it) {
  return it == verdict::proved ? "proved" : it == verdict::refuted ? "refuted" : "undecided";
}

inline const char* name_of(basis it) {
  return it == basis::measured ? "measured" : it == basis::published ? "published" : "assumed";
}

inline const char* name_of(cause it) {
  const char* const names[] = {"none",         "off_sector",         "short_rows", "idle_lanes",
                               "stride",       "record_gaps",        "scattered",  "bank_conflict",
                               "same_address", "distinct_addresses", "split_copy"};
  return names[static_cast<int>(it)];
}

}  // namespace coalescing::detail
