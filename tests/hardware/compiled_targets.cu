// Compiled for one architecture, which is then the default target. What passes must be what ptxas accepts.
#include <coalesce/view.hpp>

namespace co = coalescing;
using namespace co::symbols;

template <class Access>
constexpr bool exists(Access access) {
  return co::detail::is_fine<co::detail::description_mistake<decltype(access.over(co::block<32>))>>;
}

using Tile = co::shared<uint4[32]>;
constexpr auto copy = co::copy_async(co::store<Tile>(tx), co::load<co::global<uint4>>(tx));
constexpr auto widest = co::load<co::global<float>>(tx * 8_c).width(32_c);

#ifdef __CUDA_ARCH__
static_assert(exists(copy) == (__CUDA_ARCH__ >= 800));
static_assert(exists(co::store_matrix<Tile, 4>(tx)) == (__CUDA_ARCH__ >= 900));
static_assert(exists(widest) == (__CUDA_ARCH__ >= 1000));
#endif
static_assert(exists(copy.on(co::sm_90)) && exists(widest.on(co::sm_100)));
static_assert(exists(copy.on(co::compiled_targets, co::sm_90)) == exists(copy));

__global__ void keep() {
  __shared__ co::storage<Tile> storage;
  const unsigned registers[4] = {};
  co::view(storage, co::block<32>).store_matrix(registers, tx);
}
