// What only a GPU can show of views: atomics, matrix instructions, memory spaces, huge indices and conversions.
// The cases that are marked to be skipped may have to be, so CMakeLists.txt runs each as a test of its own.
#define COALESCE_TARGETS sm_90  // so that this builds for older GPUs too

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <doctest/doctest.h>

#include <coalesce/view.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "device/skip.hpp"
#include "harness/device_memory.cuh"

namespace co = coalescing;
using namespace co::symbols;
using namespace testing;

namespace {

__global__ void contend(long long* memory) {
  const auto cells = co::view<co::global<long long[8]>>(memory, co::block<64>, co::max_transactions<32>);
  const long long own = threadIdx.x;
  cells(0_c).atomic_add(-own);
  cells(1_c).fetch_min(5 - own);
  cells(2_c).fetch_max(own - 5);
  cells(3_c).fetch_or(1LL << own % 40);
  cells(4_c).fetch_and(~(1LL << own % 40));
  cells.when(tx < 3_c)(5_c).fetch_xor(1 << own);
  if (cells(6_c).compare_and_swap(0, 9) == 0) cells(7_c).fetch_add(1);
}

// Each of 32 lanes adds 1 to its own element and to the one that all share.
template <class Number>
__global__ void add_floats(Number* memory, Number one) {
  __shared__ co::storage<co::shared<Number[32]>> storage;
  const auto near = co::view(storage, co::block<32>, co::max_excess<2000>);
  const auto far = co::view<co::global<Number[32]>>(memory, co::block<32>, co::max_excess<2000>);
  near(tx) = far(tx);
  __syncwarp();
  near(tx).atomic_add(one), near(0_c).fetch_add(one);
  __syncwarp();
  far(tx).atomic_add(near(tx)), far(0_c).fetch_add(one);
}

template <class Number>
void expect_sums(Number one) {
  const auto sums = on_device(std::vector<Number>(32));
  add_floats<<<1, 32>>>(sums.get(), one);
  const std::vector<Number> got = on_host(sums.get(), 32);
  Number sum{};
  for (int i = 0; i < 65; ++i) sum += one;
  CHECK((got[0] == sum && got[1] == one && got[31] == one));
}

__global__ void swap_bits(float* floats, unsigned short* shorts) {
  const auto cells = co::view<co::global<float[64]>>(floats, co::block<32>);
  cells(tx + 32_c) = cells(tx).exchange(2.5F);
  cells(tx).compare_and_swap(threadIdx.x == 1 ? 2.5F : 0, -1);
  co::view<co::global<unsigned short[32]>>(shorts, co::block<32>)(tx).compare_and_swap(threadIdx.x % 2, 9);
}

// Rows past `rows` become zeros, and the last warp copies nothing.
template <bool PastL1>
__global__ void copy_rows(const float* in, float4* out, int rows) {
  constexpr auto block = co::block<96>;
  __shared__ co::storage<co::shared<float[12][32], co::aligned_to<128>>> storage;
  const auto tile = co::as<float4>(co::view(storage, block)).window(tx / 8_c, tx % 8_c * 4_c);
  const auto n = co::bind(co::param<'n'>, rows);
  const auto from =
      co::as<float4>(co::view<co::global<const float[][32], co::extent<'n'>, co::aligned_to<256>>>(in, block));
  tile(0_c, 0_c) = {-1, -1, -1, -1};
  const auto idle = co::when(warp == 2_c);
  [[maybe_unused]] const auto to = tile.when(!idle).at(0_c, 0_c);
  [[maybe_unused]] const auto source = from.when(tx / 8_c < n).at(tx / 8_c, tx % 8_c * 4_c);
#if __CUDA_ARCH__ >= 800
  if constexpr (PastL1)
    co::copy_async_past_l1(to, source);
  else
    co::copy_async(to, source);
#endif
  __pipeline_commit();
  __pipeline_wait_prior(0);
  const auto results = co::view<co::global<float4[96]>>(out, block);
  results(tx) = tile(0_c, 0_c);
  results.with(co::allow<co::cause::stride, co::cause::record_gaps>)(tx).w = tile(0_c, 0_c).x;
}

// Element (y, x) of a 16 x 16 tile goes through the registers and comes back.
__global__ void through_matrices(const unsigned short* in, unsigned* plain, unsigned* transposed, unsigned short* out) {
  using Tile = co::shared<unsigned short, co::padded<co::row_major<16, 16>, 8>, co::aligned_to<16>>;
  __shared__ co::storage<Tile> storage;
  const auto tile = co::view(storage, co::block<32>);
  for (unsigned i = threadIdx.x; i < 256; i += 32) tile.unchecked(i / 16, i % 16) = in[i];
  __syncwarp();
  unsigned four[4], two[2];
  tile.load_matrix(four, lane % 16_c, lane / 16_c * 8_c);
  tile.load_matrix_transposed(two, lane % 16_c, 8_c);
  for (int m = 0; m < 4; ++m) plain[m * 32 + threadIdx.x] = four[m];
  for (int m = 0; m < 2; ++m) transposed[m * 32 + threadIdx.x] = two[m];
#if __CUDA_ARCH__ >= 900
  __syncwarp();
  const unsigned one[1] = {four[3]};
  tile.store_matrix_transposed(four, lane % 8_c + lane / 16_c * 8_c, lane / 8_c % 2_c * 8_c);
  __syncwarp();
  tile.store_matrix(one, lane % 8_c, 0_c);
  __syncwarp();
#endif
  for (unsigned i = threadIdx.x; i < 256; i += 32) out[i] = tile.unchecked(i / 16, i % 16);
}

using Weights = co::constant<float[4]>;
__constant__ co::storage<Weights> weights;

using Warps = co::extent<'w', co::at_most<32>>;
using Far = co::shared<float[32], co::aligned_to<1024>>;
using Scratch = co::dynamic_shared<co::shared<float, Warps>, co::shared<float4[32]>, Far>;

__global__ void through_regions(float4* out, int warps) {
  constexpr auto block = co::block<32>;
  __shared__ volatile char ahead[3];  // so that dynamic memory does not start on 1024 bytes by luck
  ahead[0] = 1;
  const auto w = co::bind(co::param<'w', co::at_most<32>>, warps);
  const auto sums = co::view(co::region<Scratch, 0>(w), block).when(tx < w);
  const auto vectors = co::view(co::region<Scratch, 1>(w), block);
  const auto far = co::view(co::region<Scratch, 2>(w), block);
  sums(tx) = 7;
  vectors(tx) = {0, 1.0F * threadIdx.x, 0, 0};
  far(tx) = co::view(weights, block)(2_c);
  __syncwarp();
  const float other = float4(vectors(31_c - tx)).y;
  out[threadIdx.x] = {sums(tx), other, far(tx),
                      ahead[0] * __ldg(co::view<co::global<float4[33]>>(out, block).load_pointer(32_c)).x};
}

__global__ void mark_rows(unsigned char* memory, int pitch) {
  constexpr auto stride = co::param<'p', co::at_least<32>, co::multiple_of<32>>;
  using Rows = co::global<unsigned char, co::pitched_by<decltype(stride)>, co::extent_of<decltype(8_c)>,
                          co::extent_of<decltype(32_c)>>;
  co::view<Rows>(memory, co::block<32>, co::grid<8>, co::bind(stride, pitch))(bx, tx) = 1 + blockIdx.x;
}

std::vector<unsigned short> numbered_tile() {
  std::vector<unsigned short> tile(256);
  std::iota(tile.begin(), tile.end(), 0);
  return tile;
}

struct Mixed {
  float x;
  short pair[2];
  unsigned char flag;
};
COALESCE_RECORD(Mixed, x, pair, flag);

struct Odd {
  char a, b, c;
};
COALESCE_RECORD(Odd, a, b, c);

template <class To, class From>
void require_as_on_host(int count, int misalignment = 0) {
  const auto n = co::bind(co::param<'n'>, count);
  std::mt19937 random(count);
  std::vector<char> source(co::bytes_needed<From>(n) + misalignment), converted(co::bytes_needed<To>(n) + 64, 'x');
  std::generate(source.begin(), source.end(), [&] { return static_cast<char>(random()); });
  const auto from = on_device(source), to = on_device(converted);
  REQUIRE(co::convert_on_device<To, From>(nullptr, to.get(), from.get() + misalignment, n) == cudaSuccess);
  converted = on_host(to.get(), converted.size());
  CHECK(std::count(converted.end() - 64, converted.end(), 'x') == 64);
  // Padding is not kept, so both sides are compared in a form whose padding stays zero.
  using Leaves = co::global<typename To::traits::element, co::aosoa<1>, co::extent<'n'>>;
  std::vector<char> expected(co::bytes_needed<Leaves>(n)), got(expected.size());
  co::convert<Leaves, From>(expected.data(), source.data() + misalignment, n);
  co::convert<Leaves, To>(got.data(), converted.data(), n);
  CHECK(got == expected);
}

}  // namespace

TEST_CASE("atomics on signed 64-bit integers") {
  const auto cells = on_device<long long>({0, 0, 0, 0, -1, 1, 0, 0});
  contend<<<1, 64>>>(cells.get());
  CHECK(on_host(cells.get(), 8) == std::vector<long long>{-2016, -58, 58, (1LL << 40) - 1, -(1LL << 40), 6, 9, 1});
}

TEST_CASE("adds of halves and bfloats, alone and in pairs") {
  expect_sums(__half{1.0F});
  expect_sums(__half2{1.0F, 2.0F});
  expect_sums(__nv_bfloat16{1.0F});
  expect_sums(__nv_bfloat162{1.0F, 2.0F});
}

TEST_CASE("swaps move the bits of any type") {
  const auto floats = on_device(std::vector<float>(64, 7));
  const auto shorts = on_device(std::vector<unsigned short>(32, 1));
  swap_bits<<<1, 32>>>(floats.get(), shorts.get());
  const auto got = on_host(floats.get(), 64);
  CHECK((got[0] == 2.5F && got[1] == -1 && got[32] == 7));
  CHECK(on_host(shorts.get(), 4) == std::vector<unsigned short>{1, 9, 1, 9});
}

TEST_CASE("copies between views fill with zeros" * doctest::skip()) {
  cudaFuncAttributes attributes{};
  REQUIRE(cudaFuncGetAttributes(&attributes, copy_rows<true>) == cudaSuccess);
  if (attributes.ptxVersion < 80) skip_program("cp.async needs code for sm_80");
  std::vector<float> values(5 * 32);
  std::iota(values.begin(), values.end(), 1);
  const auto in = on_device(values);
  for (const auto kernel : {copy_rows<false>, copy_rows<true>}) {
    const auto out = on_device(std::vector<float4>(96));
    kernel<<<1, 96>>>(in.get(), out.get(), 5);
    const auto got = on_host(out.get(), 96);
    for (int i = 0; i < 96; ++i) CHECK((got[i].y == (i < 40 ? 4 * i + 2 : i < 64 ? 0 : -1) && got[i].w == got[i].x));
  }
}

TEST_CASE("matrix instructions give each lane the elements that PTX says") {
  const auto in = on_device(numbered_tile()), out = on_device(numbered_tile());
  const auto registers = on_device(std::vector<unsigned>(192));
  through_matrices<<<1, 32>>>(in.get(), registers.get(), registers.get() + 128, out.get());
  const auto got = on_host(registers.get(), 192);
  for (unsigned i = 0; i < 128; ++i) {
    const unsigned m = i / 32, row = i % 32 / 4, column = i % 4 * 2;
    const unsigned first = (m % 2 * 8 + row) * 16 + m / 2 * 8 + column, turned = (m * 8 + column) * 16 + 8 + row;
    CHECK(got[i] == (first | (first + 1) << 16));
    if (m < 2) CHECK(got[128 + i] == (turned | (turned + 16) << 16));
  }
}

TEST_CASE("stmatrix puts each lane's elements where PTX says" * doctest::skip()) {
  cudaFuncAttributes attributes{};
  REQUIRE(cudaFuncGetAttributes(&attributes, through_matrices) == cudaSuccess);
  if (attributes.ptxVersion < 90) skip_program("stmatrix needs code for sm_90");
  const auto in = on_device(numbered_tile()), out = on_device(numbered_tile());
  const auto registers = on_device(std::vector<unsigned>(192));
  through_matrices<<<1, 32>>>(in.get(), registers.get(), registers.get() + 128, out.get());
  const auto stored = on_host(out.get(), 256);
  for (int i = 0; i < 256; ++i) CHECK(stored[i] == (i / 16 < 8 && i % 16 < 8 ? i + 136 : i % 16 * 16 + i / 16));
}

TEST_CASE("dynamic regions, constant memory and a checked pointer") {
  const float values[4] = {0, 0, 2.5F, 0};
  REQUIRE(cudaMemcpyToSymbol(weights, values, sizeof values) == cudaSuccess);
  const auto out = on_device(std::vector<float4>(33, {4, 0, 0, 0}));
  through_regions<<<1, 32, co::bytes_needed<Scratch>(co::bind(co::param<'w', co::at_most<32>>, 14))>>>(out.get(), 14);
  const auto got = on_host(out.get(), 32);
  for (int i = 0; i < 32; ++i)
    CHECK((got[i].x == (i < 14 ? 7 : 0) && got[i].y == 31 - i && got[i].z == 2.5F && got[i].w == 4));
}

TEST_CASE("a conversion gives its own status, and leaves an earlier error to its owner") {
  using Aos = co::global<Odd, co::extent<'n'>>;
  const auto from = on_device(std::vector<Odd>(8)), to = on_device(std::vector<Odd>(8));
  REQUIRE(cudaSetDevice(-1) == cudaErrorInvalidDevice);
  CHECK(co::convert_on_device<Aos, Aos>(nullptr, to.get(), from.get(), co::bind(co::param<'n'>, 8)) == cudaSuccess);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}

TEST_CASE("addresses past 2^32 elements" * doctest::skip()) {
  constexpr std::size_t pitch = (1 << 30) + 32, size = 4 * pitch + 32;
  unsigned char* memory = nullptr;
  if (cudaMalloc(&memory, size) != cudaSuccess) skip_program("the GPU has no 4 GiB free");
  const std::shared_ptr<unsigned char> owner(memory, release);
  REQUIRE(cudaMemset(memory, 0, size) == cudaSuccess);
  mark_rows<<<5, 32>>>(memory, pitch);
  for (int row = 0; row < 5; ++row) CHECK(on_host(memory + row * pitch, 32) == std::vector<unsigned char>(32, 1 + row));
}

TEST_CASE_TEMPLATE("conversion on the device agrees with the host's", Record, Mixed, Odd) {
  using Aos = co::global<Record, co::extent<'n'>>;
  using Soa = co::global<Record, co::soa<>, co::extent<'n'>>;
  using Aosoa = co::global<Record, co::aosoa<32>, co::extent<'n'>>;
  for (const int count : {1, 255, 2048, 10007}) {
    require_as_on_host<Soa, Aos>(count);
    require_as_on_host<Soa, Aos>(count, 4);
    require_as_on_host<Aos, Aosoa>(count);
    require_as_on_host<Aosoa, Soa>(count);
  }
}
