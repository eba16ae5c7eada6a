// Ends a test program that cannot go on here, with the status that CTest lists as skipped.
#pragma once

#include <cstdio>
#include <cstdlib>

[[noreturn]] inline void skip_program(const char* reason) {
  std::printf("skipped: %s\n", reason);
  std::exit(77);
}
