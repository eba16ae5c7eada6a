// The library that coalesce-audit --run preloads in the place of the CUDA runtime and driver, where there is no GPU.
#include <coalesce/audit/program/stand_in/driver.hpp>
#include <coalesce/audit/program/stand_in/graphs.hpp>

// audit_libraries.cmake defines every other function of the toolkit's headers as a call to one of these.
extern "C" {
void coalesce_lacks(const char* name, const void*) { coalescing::detail::auditing::programs::stand_in::lacks(name); }
void coalesce_needs_driver(const char* name, const void* caller) {
  coalescing::detail::auditing::programs::stand_in::needs_driver(name, caller);
}
}
