// Kernels and host code that follow the released manual. They change only by the upgrade steps in docs/changelog.md.
#include <coalesce/interop/cute.hpp>
#include <coalesce/interop/mdspan.hpp>
#include <coalesce/measure.cuh>
#include <coalesce/view.hpp>
#include <cuda/std/mdspan>

#if !__has_include(<coalesce/device/measure/benchmark.cuh>) || !__has_include(<coalesce/layout/offset_of.hpp>) || \
    !__has_include(<coalesce/audit.hpp>) || !__has_include(<coalesce/interop/hana.hpp>)
#error "a released include path is gone"
#endif

namespace co = coalescing;
using namespace co::placeholders;
using co::c;

struct Body {
  float x, mass;
};
COALESCE_RECORD(Body, x, mass);

using Structs = co::global<Body, co::aos<>, co::extent<'n'>>;
using Arrays = co::global<Body, co::soa<>, co::extent<'n'>>;
using Scratch = co::dynamic_shared<co::shared<float[14]>, co::shared<float4[256]>>;
static_assert(co::region_offset<Scratch, 1>() == 64);

__global__ void with_views(void* memory, int* counts, int size) {
  constexpr auto block = co::block<256>;
  __shared__ co::storage<co::shared<float[2][256]>> storage;
  const auto sums = co::view(storage, block).slice(c<1>);
  const auto n = co::bind(co::param<'n'>, size);
  const auto i = bx * c<256> + tx;
  const auto bodies = co::view<Arrays>(memory, block, n).when(i < n);
  sums(tx) = bodies(i).mass;
  if (const auto low = co::when(tx < c<128>)) sums.when(low)(tx) += sums.when(low).window(c<128>)(tx);
  for (auto j : co::each(co::loop<'j', 0, 4>))
    co::view<co::global<int>>(counts, block, co::lenient)(j * c<256> + tx).fetch_add(1);
  co::view(co::region<Scratch, 1>(), block)(tx) = co::as<float4>(
      co::view<co::global<const float>>(static_cast<const float*>(memory), block, co::lenient))(tx * c<4>);
  sums.with(co::max_degree<2>)(tx % c<128> * c<2>) = static_cast<float>(co::value_of(i));
}

__global__ void with_an_assertion() {
#ifdef FAIL_a_column
  // error: refused
  __shared__ float tile[32][32];
  static_assert(co::check(co::load<COALESCE_SHARED(tile)>(tx, ty).over(co::block<32, 32>)));
#else
  __shared__ float tile[32][33];
  static_assert(co::check(co::load<COALESCE_SHARED(tile)>(tx, ty).over(co::block<32, 32>)));
#endif
  const cuda::std::mdspan<float, cuda::std::extents<int, 32, 32>,
                          co::mdspan_layout<co::padded<co::row_major<32, 32>, 1>>>
      span(tile[0]);
  span(threadIdx.x, threadIdx.y) = 0;
}

using Image = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;
using Pixels =
    co::global<float, co::from_mdspan<Image, decltype(co::param<'w', co::at_least<32>, co::multiple_of<8>>)>>;
static_assert(co::check(co::load<Pixels>(ty, tx).over(co::block<32, 8>), co::lenient));

using Rows = cute::Layout<cute::Shape<cute::_32, cute::_32>, cute::Stride<cute::_32, cute::_1>>;
using ByColumn = cute::Layout<cute::Shape<cute::_32, cute::_32>>;
static_assert(co::conflict_degree(co::load_by<co::shared<float, Rows>>(ByColumn{})) == 32);

bool on_the_host(void* arrays, const Body* structs, int size) {
  const auto n = co::bind(co::param<'n'>, size);
  if (co::convert_on_device<Arrays, Structs>(cudaStream_t{}, arrays, structs, n) != cudaSuccess) return false;
  try {
    const co::measurement it = co::measure(co::load<Arrays>(tx).when(tx < co::param<'n'>).over(co::block<32>), n);
    return it.agrees() && it.measured == it.predicted && it.method == co::method::counters;
  } catch (const co::measure_error& error) {
    return error.why() == co::measure_error::reason::no_gpu;
  }
}
