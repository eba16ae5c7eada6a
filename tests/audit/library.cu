// The audit, called from C++. Its cases are in one translation unit because the header is slow to compile.
#include <doctest/doctest.h>

#define N 512  // as a kernel's author might

#include <coalesce/audit.hpp>

#include "cases/arguments.cuh"
#include "cases/descriptions.cuh"
#include "cases/fixes.cuh"
#include "cases/opcodes.hpp"
#include "cases/readers.hpp"
#include "cases/sampling.cuh"
#include "cases/unknowns.cuh"
