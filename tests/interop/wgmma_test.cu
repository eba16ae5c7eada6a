// `wgmma_operand` against real products. An accepted operand's descriptor must give the CPU's result, and for a refused
// layout no descriptor made of the tile's own distances may.
#include <doctest/doctest.h>

#include <coalesce/interop/hopper.hpp>

#include <random>

#include "../../examples/views/hopper_instructions.cuh"
#include "device/skip.hpp"
#include "harness/device_memory.cuh"

namespace {

namespace co = coalescing;
using namespace co::symbols;
using namespace testing;

constexpr int arena_bytes = 48 * 1024, partner_at = 44 * 1024;

// The tested operand is B, 128 x 16. A is 64 x 16, in the plainest layout.
template <bool Transposed>
__global__ void multiply([[maybe_unused]] const uint4* image, [[maybe_unused]] unsigned long long b,
                         [[maybe_unused]] float* out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(1024) uint4 arena[arena_bytes / 16];
  for (unsigned i = threadIdx.x; i < arena_bytes / 16; i += 128) arena[i] = image[i];
  hopper::publish_stores();
  __syncthreads();
  const unsigned start = hopper::shared_address(arena) / 16;
  float sums[64] = {};
  hopper::pin(sums);
  hopper::begin_products();
  hopper::multiply<0, Transposed>(sums, (128ULL / 16) << 16 | (256ULL / 16) << 32 | (start + partner_at / 16),
                                  b + start);
  hopper::commit_products();
  hopper::wait_for_products<0>();
  hopper::pin(sums);
  for (int i = 0; i < 64; ++i)
    out[(threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8) * 128 + i / 4 * 8 + threadIdx.x % 4 * 2 +
        i % 2] = sums[i];
#endif
}

/// Shared memory with random elements in a tile of (N, K), and the product that the operand at (`row`, `depth`) makes.
template <class Tile>
class operand_trial {
 public:
  operand_trial(int row, int depth) : row_(row), depth_(depth) {
    std::mt19937 random(row + depth);
    for (__half& it : image_) it = static_cast<float>(random() % 16);
    for (int i = 0; i < 64 * 128; ++i)
      for (int k = 0; k < 16; ++k)
        expected_[i] +=
            static_cast<float>(image_[partner_at / 2 + i / 128 / 8 * 128 + k / 8 * 64 + i / 128 % 8 * 8 + k % 8]) *
            static_cast<float>(image_[offset(i % 128, k) / 2]);
    on_gpu_ = on_device(image_);
  }

  long long offset(int n, int k) const { return Tile::traits::base_offset + co::offset_of<Tile>(row_ + n, depth_ + k); }

  bool is_right(co::wgmma_fields with, long long start) const {
    const unsigned long long mode = with.swizzle_bytes == 128  ? 1
                                    : with.swizzle_bytes == 64 ? 2
                                    : with.swizzle_bytes == 32 ? 3
                                                               : 0;
    const unsigned long long descriptor =
        mode << 62 | with.stride_offset / 16 << 32 | with.leading_offset / 16 << 16 | start / 16;
    (with.transposed ? multiply<true> : multiply<false>)<<<1, 128>>>(reinterpret_cast<const uint4*>(on_gpu_.get()),
                                                                     descriptor, out_.get());
    return on_host(out_.get(), expected_.size()) == expected_;
  }

 private:
  int row_, depth_;
  std::vector<__half> image_ = std::vector<__half>(arena_bytes / 2);
  std::vector<float> expected_ = std::vector<float>(64 * 128);
  std::shared_ptr<__half> on_gpu_;
  std::shared_ptr<float> out_ = on_device(expected_);
};

template <class Tile, int Row = 0, int Depth = 0>
constexpr auto operand = co::wgmma_operand<Tile, 128>(co::c<Row>, co::c<Depth>).over(co::block<128>);

template <class Tile, int Row = 0, int Depth = 0>
void expect_accepted() {
  const operand_trial<Tile> trial(Row, Depth);
  constexpr co::wgmma_fields fields = co::fields_of(operand<Tile, Row, Depth>);
  INFO("from " << Row << ", " << Depth << " under swizzle " << fields.swizzle_bytes << ", transposed "
               << fields.transposed);
  CHECK(trial.is_right(fields, trial.offset(0, 0)));
}

template <class Tile, int Row = 0, int Depth = 0>
void expect_refused() {
  static_assert(!std::is_void_v<co::detail::refusal_of<std::remove_const_t<decltype(operand<Tile, Row, Depth>)>>>);
  const operand_trial<Tile> trial(Row, Depth);
  const long long start = trial.offset(0, 0);
  const auto distance = [&](int n, int k) { return std::abs(trial.offset(n, k) - start); };
  int right = 0;
  for (const bool transposed : {false, true})
    for (const int swizzle : {0, 32, 64, 128}) {
      const long long along = transposed ? distance(std::max(swizzle / 2, 8), 0) : distance(0, 8);
      const long long across = transposed ? distance(0, 8) : distance(8, 0);
      if (start + std::max(along, across) * 16 > arena_bytes) continue;
      right += trial.is_right({along, across, swizzle, transposed}, start) +
               trial.is_right({across, along, swizzle, transposed}, start);
    }
  CHECK(right == 0);
}

template <class Layout, int Base = 0>
using Plain = co::shared<__half, Layout, co::aligned_to<1024, Base>>;
template <class Layout, int Span, int Base = 0>
using Swizzled = Plain<co::tma_swizzled<Layout, Span>, Base>;

/// Runs of `Run` neighbours along N, with all of K between one run and the next.
template <int Run, int Rows, int Depth>
using Columns = co::detail::modal<
    boost::mp11::mp_list<co::detail::digit<co::detail::number<Run>, co::detail::number<1>>,
                         co::detail::digit<co::detail::number<Rows / Run>, co::detail::number<Run * Depth>>>,
    co::detail::plain_mode<co::detail::number<Depth>, co::detail::number<Run>>>;

template <int Span>
void expect_for_span() {
  constexpr int run = Span / 2;
  expect_accepted<Swizzled<co::tiled<136, 128, 136, run>, Span>, 8, 112>();
  expect_accepted<Swizzled<co::tiled<128, 128, 8, run>, Span>, 0, 16>();
  expect_accepted<Plain<co::swizzled<Columns<run, 192, 32>, Span == 128 ? 3 : Span / 32, 3, 3>>, run, 8>();
}

}  // namespace

TEST_CASE("an accepted operand's descriptor gives the product") {
  cudaDeviceProp properties{};
  REQUIRE(cudaGetDeviceProperties(&properties, 0) == cudaSuccess);
  if (properties.major != 9) skip_program("wgmma needs compute capability 9.0");
  expect_accepted<Plain<co::tiled<136, 32, 8, 8>, 16>, 8, 8>();
  expect_accepted<Plain<co::tiled<128, 16, 128, 8>>>();
  expect_accepted<Plain<Columns<8, 136, 32>>, 8, 16>();
  expect_accepted<Swizzled<co::row_major<128, 64>, 128>, 0, 24>();
  expect_for_span<32>();
  expect_for_span<64>();
  expect_for_span<128>();
}

TEST_CASE("no descriptor gives the product of a refused layout") {
  expect_refused<Plain<co::row_major<128, 64>>>();
  expect_refused<Plain<co::padded<co::row_major<128, 64>, 8>>>();
  expect_refused<Plain<co::col_major<128, 16>>>();
  expect_refused<Swizzled<co::row_major<128, 32>, 128>>();
  expect_refused<Plain<co::swizzled<co::row_major<128, 128>, 3, 3, 4>>>();
  expect_refused<Swizzled<co::row_major<128, 64>, 128, 512>>();
}

TEST_CASE("nor that of an operand that straddles a run") {
  expect_refused<Swizzled<co::tiled<128, 128, 128, 64>, 128>, 0, 56>();
  expect_refused<Plain<co::tiled<136, 32, 8, 8>>, 4, 0>();
  expect_refused<Swizzled<co::row_major<128, 64>, 128>, 0, 4>();
}
