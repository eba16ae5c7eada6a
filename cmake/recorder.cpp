// The library through which coalesce-audit --run follows a program on a GPU.
#include <coalesce/audit/program/recorder/callbacks.hpp>

/// The driver calls this as it starts, in each process.
extern "C" int InitializeInjection() {
  coalescing::detail::auditing::programs::recorder::start_recording();
  return 1;
}
