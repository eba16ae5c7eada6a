// One tile of attention in CuTe: softmax(Q K') V for 64 queries and 64 keys of one head, on tensor cores.
#include <coalesce/interop/cute.hpp>

#include <doctest/doctest.h>
#include <cute/tensor.hpp>

#include <cmath>
#include <random>

#include "harness/device_memory.cuh"

namespace attention {

using namespace cute;
namespace co = coalescing;

using TileShape = Shape<_64, _64>;
using Plain = Layout<TileShape, Stride<_64, _1>>;
using Swizzled =
    decltype(tile_to_shape(composition(Swizzle<3, 3, 3>{}, Layout<Shape<_8, _64>, Stride<_64, _1>>{}), TileShape{}));
template <class SmemLayout>
using Transposed = decltype(composition(SmemLayout{}, Plain{}));

using Mma = decltype(make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_4, _1>>{}, Tile<_64, _16, _16>{}));
using Fill = decltype(make_tiled_copy(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL<uint128_t>, half_t>{},
                                      Layout<Shape<_16, _8>, Stride<_8, _1>>{}, Layout<Shape<_1, _8>>{}));
using ReadRows = decltype(make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{}));
using ReadKeys = decltype(make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{}));
using ReadValues = decltype(make_tiled_copy_B(Copy_Atom<SM75_U16x8_LDSM_T, half_t>{}, Mma{}));
using WritePairs = decltype(make_tiled_copy_C(Copy_Atom<UniversalCopy<uint32_t>, half_t>{}, Mma{}));

template <class SmemLayout>
using Smem = co::shared<half_t, SmemLayout, co::aligned_to<128>>;
using HeadLayout = Layout<Shape<int, _64>, Stride<int, _1>>;
constexpr auto positions = co::param<'n', co::at_least<64>, co::at_most<(1 << 17)>, co::multiple_of<64>>;
constexpr auto grid = co::grid_of(positions / co::c<64>);
using Head = co::global<
    half_t,
    co::from_cute<HeadLayout, decltype(co::param<'p', co::at_least<64>, co::at_most<8192>, co::multiple_of<64>>)>,
    co::extent_of<decltype(positions)>, co::aligned_to<256>>;
constexpr auto own_tile = co::tile_of(TileShape{}, co::bx, _0{});

template <class Copy, class From, class To>
__device__ void copy_tile(Copy tiled, From from, To to) {
  const auto own = tiled.get_slice(threadIdx.x);
  copy(tiled, own.partition_S(from), own.partition_D(to));
}

template <class ReadRight, class Left, class Right>
__device__ auto multiply(Left left, Right right) {
  const auto own = Mma{}.get_slice(threadIdx.x);
  auto a = own.partition_fragment_A(left);
  auto b = own.partition_fragment_B(right);
  const auto rows = ReadRows{}.get_slice(threadIdx.x);
  const auto columns = ReadRight{}.get_slice(threadIdx.x);
  copy(ReadRows{}, rows.partition_S(left), rows.retile_D(a));
  copy(ReadRight{}, columns.partition_S(right), columns.retile_D(b));
  auto product = partition_fragment_C(Mma{}, TileShape{});
  clear(product);
  gemm(Mma{}, a, b, product);
  return product;
}

template <class Fragment, class To>
__device__ void write_as_half(const Fragment& fragment, To to) {
  auto halves = make_fragment_like<half_t>(fragment);
  for (int i = 0; i < size(fragment); ++i) halves(i) = half_t(fragment(i));
  const auto own = WritePairs{}.get_slice(threadIdx.x);
  copy(WritePairs{}, own.retile_S(halves), own.partition_D(to));
}

// A thread holds parts of two rows, and four neighbouring lanes hold the rest of them.
template <class Scores>
__device__ void softmax(Scores& scores) {
  for (int half = 0; half < 2; ++half) {
    auto row = scores(make_coord(_, half), _, _);
    float top = row(0), total = 0;
    for (int i = 0; i < size(row); ++i) top = fmaxf(top, row(i));
    for (int other = 1; other < 4; other *= 2) top = fmaxf(top, __shfl_xor_sync(~0U, top, other));
    for (int i = 0; i < size(row); ++i) total += row(i) = __expf((row(i) - top) / 8);
    for (int other = 1; other < 4; other *= 2) total += __shfl_xor_sync(~0U, total, other);
    for (int i = 0; i < size(row); ++i) row(i) /= total;
  }
}

__global__ void attend(const half_t* queries, const half_t* keys, const half_t* values, half_t* out, int length,
                       int pitch) {
  __shared__ __align__(128) half_t memory[3][cosize_v<Swizzled>];
  const auto tile = [&](auto* head) {
    const auto all = make_tensor(make_gmem_ptr(head), HeadLayout{{length, {}}, {pitch, {}}});
    return local_tile(all, TileShape{}, make_coord(blockIdx.x, 0));
  };
  const auto q = make_tensor(make_smem_ptr(&memory[0][0]), Swizzled{});
  const auto k = make_tensor(make_smem_ptr(&memory[1][0]), Swizzled{});
  const auto v = make_tensor(make_smem_ptr(&memory[2][0]), Swizzled{});

  static_assert(co::check(co::copy_by<Smem<Swizzled>, Head>(Fill{}, own_tile).over(grid).on(co::sm_80)));
  copy_tile(Fill{}, tile(queries), q);
  copy_tile(Fill{}, tile(keys), k);
  copy_tile(Fill{}, tile(values), v);
  cp_async_fence();
  cp_async_wait<0>();
  __syncthreads();

  static_assert(co::check(co::load_by<Smem<Swizzled>>(ReadRows{})) &&
                co::check(co::load_by<Smem<Swizzled>>(ReadKeys{})));
  auto scores = multiply<ReadKeys>(q, k);
  softmax(scores);

  static_assert(co::check(co::store_by<Smem<Swizzled>>(WritePairs{})));
  write_as_half(scores, q);
  __syncthreads();

  static_assert(co::check(co::load_by<Smem<Transposed<Swizzled>>>(ReadValues{})));
  const auto result = multiply<ReadValues>(q, make_tensor(v.data(), Transposed<Swizzled>{}));

  // Straight from the fragments, each of eight rows gets half a sector.
  static_assert(co::check(co::store_by<Head>(WritePairs{}, own_tile).over(grid), co::max_transactions<8>));
  write_as_half(result, tile(out));
}

// Without the swizzle, the eight rows of a fragment share their banks.
static_assert(co::conflict_degree(co::load_by<Smem<Plain>>(ReadRows{})) == 8);
static_assert(co::conflict_degree(co::load_by<Smem<Transposed<Plain>>>(ReadValues{})) == 8);
static_assert(co::conflict_degree(co::store_by<Smem<Plain>>(WritePairs{})) == 8);
static_assert(!co::coalesced(co::store_by<Head>(WritePairs{}, own_tile).over(grid)));

// Each warp reads its own queries, but all of the keys.
constexpr int bytes_of_a_request = 4 * 8 * 16;
static_assert(co::analyze(co::load_by<Smem<Swizzled>>(ReadRows{})).requests == 64 * 64 * 2 / bytes_of_a_request);
static_assert(co::analyze(co::load_by<Smem<Swizzled>>(ReadKeys{})).requests == 4 * 64 * 64 * 2 / bytes_of_a_request);

TEST_CASE("the tile's results are the CPU's") {
  constexpr int length = 192, pitch = 128, head = length * pitch;
  std::mt19937 random(5);
  std::vector<half_t> all(3 * head);
  for (half_t& it : all) it = half_t(static_cast<float>(random() % 33) / 16 - 1);
  const auto in = testing::on_device(all);
  const auto out = testing::on_device(std::vector<half_t>(head));
  attend<<<length / 64, 128>>>(in.get(), in.get() + head, in.get() + 2 * head, out.get(), length, pitch);
  const std::vector<half_t> got = testing::on_host(out.get(), head);

  const auto at = [&](int matrix, int row, int column) { return float(all[matrix * head + row * pitch + column]); };
  double worst = 0;
  for (int query = 0; query < length; ++query) {
    double weighted[64] = {}, total = 0;
    for (int key = query / 64 * 64; key < query / 64 * 64 + 64; ++key) {
      double score = 0;
      for (int i = 0; i < 64; ++i) score += at(0, query, i) * at(1, key, i);
      total += std::exp(score / 8);
      for (int i = 0; i < 64; ++i) weighted[i] += std::exp(score / 8) * at(2, key, i);
    }
    for (int i = 0; i < 64; ++i)
      if (const double error = std::abs(weighted[i] / total - float(got[query * pitch + i])); !(error <= worst))
        worst = error;
  }
  CHECK(worst < 2e-3);
}

}  // namespace attention
