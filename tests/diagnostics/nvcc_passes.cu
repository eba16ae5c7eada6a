// Each stride of 2 here must stop a whole build, whichever of nvcc's passes is the one to see it.
#include <coalesce/check.hpp>

#ifndef HIDDEN_STRIDE
#define HIDDEN_STRIDE 1
#endif
#ifndef KERNEL_STRIDE
#define KERNEL_STRIDE 1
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

__global__ void kernel() {
#ifndef __CUDA_ARCH__
  static_assert(check(load<shared<float[64]>>(tx * c<KERNEL_STRIDE>).over(block<32>)));
#endif
}
