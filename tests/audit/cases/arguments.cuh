// Typed arguments, and host arrays as the contents of buffers. The expected figures come from plain loops.
#pragma once

#include <numeric>
#include <random>
#include <set>

#include "support.hpp"

namespace arguments {

/// The sectors that warps of 32 threads touch, where thread i reads element `index(i)` of 4 bytes if that is not
/// negative.
template <class Index>
long long sectors(int threads, Index index) {
  std::set<std::pair<int, long long>> touched;
  for (int i = 0; i < threads; ++i)
    if (index(i) >= 0) touched.emplace(i / 32, index(i) / 8);
  return static_cast<long long>(touched.size());
}

inline std::vector<int> random_below(int limit, std::size_t count) {
  std::mt19937 engine(count);
  std::vector<int> numbers(count);
  for (int& it : numbers) it = static_cast<int>(engine() % limit);
  return numbers;
}

template <class Element>
__global__ void gather(Element* out, const Element* in, const int* index, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[index[i]];
}

TEST_CASE("a gather is exact on a host array, a bound without one, and faulty with an index past the end") {
  std::vector<int> index = random_below(300, 1000);
  co::audit_launch launch(dim3(8), dim3(128));
  float *out = launch.buffer<float>(1000), *in = launch.buffer<float>(300);
  const co::audit_report real = co::audit(gather<float>, launch, out, in, index, 1000);
  CHECK(real.kernel == "arguments::gather<float>");
  CHECK(real.exact());
  CHECK(real.faults.empty());
  CHECK(global_loads(real).transactions == 125 + sectors(1000, [&](int i) { return index[i]; }));

  const co::audit_report blind = co::audit(gather<float>, launch, out, in, launch.buffer<int>(1000), 1000);
  CHECK(global_loads(blind).certainty == co::certainty::bound);
  CHECK(global_loads(blind).transactions == 125 + 1000);
  CHECK(global_stores(blind).certainty == co::certainty::exact);

  index[777] = 300;
  const co::audit_report faulty = co::audit(gather<float>, launch, out, in, index, 1000);
  REQUIRE(faulty.faults.size() == 1);
  CHECK(faulty.faults[0].kind == "out_of_bounds");
  CHECK(faulty.faults[0].block.x == 6);
  CHECK(faulty.faults[0].thread.x == 9);
  CHECK(faulty.faults[0].address == 1200);
  CHECK(inner::ends_with(faulty.faults[0].lines.front().file, "arguments.cuh"));
}

struct sparse_rows {
  const int* starts;
  const float* values;
  short count;
};

static __global__ void sum_rows(float* out, sparse_rows rows) {
  float sum = 0;
#pragma unroll 1
  for (int at = rows.starts[threadIdx.x]; at < rows.starts[threadIdx.x + 1]; ++at) sum += rows.values[at];
  if (int(threadIdx.x) < rows.count) out[threadIdx.x] = sum;
}

TEST_CASE("a static kernel takes a struct of pointers, and its loops follow the data") {
  std::vector<int> starts = random_below(9, 65);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  co::audit_launch launch(1, 64);
  const sparse_rows rows{launch.buffer(starts), launch.buffer<float>(starts.back()), 64};
  const co::audit_report report = co::audit(sum_rows, launch, launch.buffer<float>(64), rows);
  long long expected = 0, found = 0;
  for (int turn = 0; turn < 9; ++turn)
    expected += sectors(64, [&](int i) { return starts[i] + turn < starts[i + 1] ? starts[i] + turn : -1; });
  for (const co::audited_instruction& it : report.instructions)
    if (it.buffer == "the pointer at byte 8 of argument 2") found += it.transactions;
  CHECK(report.exact());
  CHECK(found == expected);
}

namespace {
__constant__ int shifts[4];

__global__ void count_bytes(unsigned* out, const unsigned char* bytes, int step) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[bytes[threadIdx.x] + shifts[step]], threadIdx.x);
  __syncthreads();
  out[bins[threadIdx.x]] = 1;
}
}  // namespace

TEST_CASE("a histogram's wavefronts, and the counts that it leaves in shared memory, follow the data") {
  const std::vector<int> numbers = random_below(200, 256);
  const std::vector<unsigned char> bytes(numbers.begin(), numbers.end());
  co::audit_launch launch(1, 256);
  unsigned* out = launch.buffer<unsigned>(4096);
  CHECK_FALSE(co::audit(count_bytes, launch, out, bytes, 2).exact());  // nothing says what `shifts` holds

  launch.variable("shifts", std::array{0, 0, 7});
  const co::audit_report report = co::audit(count_bytes, launch, out, bytes, 2);
  long long wavefronts = 0;
  int bins[256] = {};
  for (int warp = 0; warp < 8; ++warp) {
    int in_bank[32] = {};
    for (int i = 32 * warp; i < 32 * warp + 32; ++i) ++in_bank[(numbers[i] + 7) % 32];
    wavefronts += *std::max_element(in_bank, in_bank + 32);
  }
  for (int i = 0; i < 256; ++i) bins[numbers[i] + 7] += i;
  CHECK(report.exact());
  CHECK(total_of(report, co::memory_kind::shared, co::op::reduction).transactions == wavefronts);
  CHECK(global_stores(report).transactions == sectors(256, [&](int i) { return bins[i]; }));

  launch.variable("shift", std::array{1});
  CHECK(inner::has(refusal_of([&] { co::audit(count_bytes, launch, out, bytes, 2); }), "is named 'shift'"));
}

TEST_CASE("a real pointer keeps its alignment, and has no bounds") {
  auto* const device = reinterpret_cast<float*>(0x7f0000000000);
  const std::vector<int> zeros(32);
  const co::audit_report report = co::audit(gather<float>, {1, 32}, device + 1, device, zeros, 32);
  CHECK(global_stores(report).transactions == 5);
  CHECK(report.faults.empty());
  CHECK(mentions(report.assumptions, "real pointer"));
  CHECK(co::audit(gather<float>, {1, 32}, nullptr, device, zeros, 32).faults.size() == 1);
}

TEST_CASE("a tensor map has what cuTensorMapEncodeTiled is given, from C++ and from text") {
  co::audit_launch launch(1, 32);
  const std::uint64_t dim[] = {500, 300}, strides[] = {1024};
  const std::uint32_t box[] = {64, 128}, ones[] = {1, 1};
  std::array<char, 128> bytes{};
  const auto encode = [&](const char* address, unsigned swizzle) {
    co::audit_tensor_map(&bytes, /*type=*/6, 2, address, dim, strides, box, ones, 0, swizzle, 0, 0);  // of halves
  };
  const char* const address = launch.buffer<char>(1 << 20);
  encode(address, 3);
  const inner::tensor_map map = inner::tensor_map::from(bytes.data()).value();
  CHECK(map.address == reinterpret_cast<std::uintptr_t>(address));
  CHECK(std::tuple(map.rank, map.element_bits, map.swizzle, map.strides[0]) == std::tuple(2, 16, 128, 1024U));
  CHECK(std::tuple(map.extents[0], map.extents[1], map.box[0], map.box[1]) == std::tuple(500U, 300U, 64, 128));
  CHECK(inner::has(refusal_of([&] { encode(address + 8, 3); }), "a multiple of 16"));
  CHECK(inner::has(refusal_of([&] { encode(address, 2); }), "128 bytes, which is more than the swizzle"));

  inner::given_memory memory;
  inner::argument_reader reader(memory, "");
  const std::string member =
      reader.contents("{1; tensormap{type=f16; dim={500;300}; strides=1024; box={64;128}; swizzle=128}}");
  CHECK(member.substr(64) == map.bytes());
  CHECK(memory.buffers.at(0).size == 299 * 1024 + 1000);
  for (const auto& it : std::vector<std::pair<std::string, std::string>>{
           {"type=f16; dim={500;300}; box={64;128}", "a multiple of 16 bytes below 2^40, not 1000"},
           {"type=f32; dim=1000; box=512", "1 to 256 elements, not 512"},
           {"type=f32; dim=1000; box=2", "8 bytes, which is no multiple of 16"},
           {"type=f32; dim={8;8}; box=8", "box needs 2 numbers, and has 1"},
           {"type=u8; dim=64; box=16; oob_fill=nan", "only floating-point"},
           {"type=f32; dim={4;1;1;1;1;1}; box={4;1;1;1;1;1}", "1 to 5 dimensions"},
           {"type=f32; dim=64", "needs a field 'box'"},
           {"type=real; dim=64; box=8", "not one of: u8"},
           {"size=3", "is no field"}})
    CHECK_MESSAGE(inner::has(refusal_of([&] { reader.contents("tensormap{" + it.first + "}"); }), it.second),
                  it.second);
}

inline void no_kernel() {}

TEST_CASE("what cannot be audited is refused with its cause") {
  CHECK(inner::has(refusal_of([] { co::audit(no_kernel, {1, 1}); }), "is no kernel"));
  CHECK(inner::has(refusal_of([] { co::audit(gather<float>, {1, 2048}, nullptr, nullptr, nullptr, 0); }), "1024"));
  CHECK(inner::has(refusal_of([] { co::audit(CUBIN_DIR "/ordinary.90.cubin", "transpose", {1, 1}); }), "several"));
}

}  // namespace arguments
