#include <coalesce/check.hpp>

namespace co = coalescing;

__global__ void clear(float* data) {
  static_assert(co::check(co::store<co::global<float[256]>>(co::tx).over(co::block<256>)));
  data[threadIdx.x] = 0;
}
