// nvcc's host pass evaluates no check. Each stride of 2 here must still stop a whole build.
#include <coalesce/check.hpp>

#ifndef HIDDEN_STRIDE
#define HIDDEN_STRIDE 1
#endif
#ifndef HOST_STRIDE
#define HOST_STRIDE 1
#endif

using namespace coalescing;

template <int Stride>
constexpr auto every_nth() {
  return load<shared<float[64]>>(tx * c<Stride>).over(block<32>);
}

template <int Stride>
void on_the_host() {
  static_assert(check(every_nth<Stride>()));
}

void launch() { on_the_host<HOST_STRIDE>(); }

#ifndef __CUDA_ARCH__
static_assert(check(every_nth<HIDDEN_STRIDE>()));
#endif
