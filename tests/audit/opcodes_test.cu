// The GPU writes out the addresses of the generated kernels, and they are the values that the host computes. The audit
// is held against the same values in cases/opcodes.hpp, so each opcode that they use agrees with the hardware.
#include <doctest/doctest.h>

#include "kernels/expected.hpp"
#include "kernels/generated.cu"

namespace {

template <class Launch>
std::vector<u32> written_by(const std::vector<u32>& words, std::size_t count, Launch launch) {
  u32* memory = nullptr;
  REQUIRE(cudaMalloc(&memory, (count + words.size()) * sizeof(u32)) == cudaSuccess);
  REQUIRE(cudaMemcpy(memory + count, words.data(), words.size() * sizeof(u32), cudaMemcpyDefault) == cudaSuccess);
  launch(memory, memory + count);
  std::vector<u32> written(count);
  REQUIRE(cudaMemcpy(written.data(), memory, count * sizeof(u32), cudaMemcpyDefault) == cudaSuccess);
  cudaFree(memory);
  return written;
}

TEST_CASE("the GPU computes the addresses that the host does") {
  using operations::threads;
  for (unsigned seed = 0; seed < 50; ++seed) {
    const std::vector<u32> words = operations::words_for(seed);
    const u32* shared = &words[3 * threads];
    CHECK(operations::lane_values(words) == written_by(words, operations::cases * threads, [&](u32* out, u32* in) {
            lane_operations<<<1, threads>>>(nullptr, out, in, shared[0], shared[1], shared[2]);
          }));
    CHECK(operations::warp_values(words) == written_by(words, operations::warp_cases * threads, [](u32* out, u32* in) {
            warp_operations<<<1, threads>>>(nullptr, out, in);
          }));
  }
}

}  // namespace
