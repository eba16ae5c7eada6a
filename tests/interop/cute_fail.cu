#include <coalesce/interop/cute.hpp>

using namespace cute;
namespace co = coalescing;

using Rows = Layout<Shape<_32, _64>, Stride<_64, _1>>;
using Read =
    decltype(make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, make_tiled_mma(SM80_16x8x16_F16F16F16F16_TN{})));

template <class SmemLayout, class Copy>
__global__ void kernel(SmemLayout, Copy) {
  using Tile = co::shared<half_t, SmemLayout, co::aligned_to<16>>;
#ifdef FAIL_rows_share_their_banks
  // error: bank_conflict<ways<8>.*compose_with<Swizzle<3, 3, 3>
  static_assert(co::check(co::load_by<Tile>(Copy{})));
#else
  static_assert(co::check(co::load_by<Tile>(Copy{}), co::max_degree<8>));
#endif
}
template __global__ void kernel(Rows, Read);

using Fill = decltype(make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, half_t>{},
                                      Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{}));
using Destination = co::shared<half_t, Rows, co::aligned_to<128>>;
#ifdef FAIL_ends_differ
// error: ends_of_the_copy_differ_in_shape
static_assert(co::check(co::copy_by<Destination, co::global<half_t[64][64], co::aligned_to<256>>>(Fill{})));
#else
static_assert(co::check(co::copy_by<Destination, co::global<half_t[32][64], co::aligned_to<256>>>(Fill{})));
#endif
