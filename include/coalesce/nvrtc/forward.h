// NVRTC has no standard library. With this folder on its include path, the few standard headers that the library and
// Boost ask for lead to CUDA's own.
#pragma once

#include <cuda/std/cstddef>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

namespace std {
using namespace ::cuda::std;
}

// NVRTC's own `offsetof` is no constant expression.
#undef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
