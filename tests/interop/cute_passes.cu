// Traits that choose their atoms by __CUDA_ARCH__. nvcc's host pass sees the default copy, and must let that through.
// STATED_WIDTH adds a mistake that only the host pass sees, which must still stop the build.
#include <coalesce/interop/cute.hpp>

using namespace cute;
namespace co = coalescing;

struct traits {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  using Read = SM75_U32x4_LDSM_N;
  using Fill = SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>;
#else
  using Read = DefaultCopy;
  using Fill = AutoVectorizingCopyWithAssumedAlignment<128>;
#endif
};

using Rows = Layout<Shape<_16, _64>, Stride<_64, _1>>;
using Swizzled = decltype(composition(Swizzle<3, 3, 3>{}, Rows{}));
using Mma = decltype(make_tiled_mma(SM80_16x8x16_F16F16F16F16_TN{}));
using Read = decltype(make_tiled_copy_A(Copy_Atom<traits::Read, half_t>{}, Mma{}));
using Fill = decltype(make_tiled_copy(Copy_Atom<traits::Fill, half_t>{}, Layout<Shape<_4, _8>, Stride<_8, _1>>{},
                                      Layout<Shape<_1, _8>>{}));
template <class SmemLayout>
using Smem = co::shared<half_t, SmemLayout, co::aligned_to<128>>;

static_assert(co::check(co::load_by<Smem<Swizzled>>(Read{}), co::max_degree<1>));
static_assert(!co::conflict_free(co::load_by<Smem<Rows>>(Read{})));
static_assert(co::conflict_degree(co::load_by<Smem<Rows>>(Read{})) == 8);

constexpr auto filling = co::copy_by<Smem<Swizzled>, co::global<half_t, Rows>>(Fill{});
static_assert(co::check(filling.when(co::coordinate_of<0>(co::source_of(filling)) < co::param<'n', co::at_most<16>>)));

#if defined(STATED_WIDTH) && !defined(__CUDA_ARCH__)
static_assert(co::check(co::load_by<Smem<Rows>>(Read{}, co::c<4>)));
#endif
