// Promises that a debug build verifies on the GPU, at both levels. promises_test.cpp has the rest.
#ifndef COALESCE_VERIFY
#define COALESCE_VERIFY 1
#endif
#include <coalesce/view.hpp>

#include <device/child_process.hpp>

namespace co = coalescing;
using namespace co::symbols;

namespace {

constexpr auto one_warp = co::block<32>;
__device__ co::storage<co::global<float[4096]>> memory;

void require_success() { REQUIRE(cudaDeviceSynchronize() == cudaSuccess); }

__global__ void shifted(bool by_lane) {
  const auto shift =
      co::bind(co::param<'s', co::at_most<1024>, co::multiple_of<32>>, by_lane ? threadIdx.x / 16 * 32 : 64);
  co::view(memory, one_warp)(shift + tx) = 1;
}

// The value reaches no view but through a guard.
__global__ void limited(int count) {
  co::view(memory, one_warp).when(tx < co::bind(co::param<'n', co::at_most<64>>, count))(tx) = 1;
}

__global__ void sized(int count, int limit) {
  const auto n = co::bind(co::param<'n', co::at_least<1>>, count);
  const auto most = co::bind(co::param<'m', co::at_most<4096>>, limit);
  co::view(memory, one_warp, co::grid_of(co::ceil_div(n, 32_c))).given(n <= most)(bx * 32_c + tx) = 1;
}

// What a thread that the guard keeps out has bound does not matter.
__global__ void gathered(int step, int lanes) {
  const auto row =
      co::bind(co::data<'r', co::at_most<7>, co::same_in_lanes<8>>, threadIdx.x < 24 ? threadIdx.x / lanes * step : 99);
  co::view(memory, one_warp).when(tx < 24_c)(row * 8_c + tx % 8_c) = 1;
}

#if COALESCE_VERIFY >= 2
__global__ void nested(int turns) {
  for (auto outer : co::each(co::range<'j'>(0_c, co::bind(co::param<'t', co::at_most<4>>, turns))))
    for (auto inner : co::each(co::range<'j'>(0_c, co::bind(co::param<'t', co::at_most<4>>, turns))))
      co::view(memory, one_warp)(tx * (outer - inner + 1_c)) = 1;
}
#endif

__global__ void elsewhere(bool in_global) {
  __shared__ float tile[32];
  co::view<co::shared<float[32]>>(in_global ? reinterpret_cast<float*>(&memory) : tile, one_warp)(tx) = 1;
}

__global__ void carved() { co::view(co::region<co::dynamic_shared<co::shared<float[32]>>, 0>(), one_warp)(tx) = 1; }

}  // namespace

TEST_CASE("a param that differs within a warp") {
  require_broken("'s' is both 0 and 32 in one warp", [](bool wrong) { shifted<<<1, 32>>>(wrong), require_success(); });
}

TEST_CASE("a block of another shape") {
  require_broken("the block is 16 x 2 x 1",
                 [](bool wrong) { shifted<<<1, wrong ? dim3(16, 2) : dim3(32)>>>(false), require_success(); });
}

TEST_CASE("a param outside its facts") {
  require_broken("'n' is 65, but its facts",
                 [](bool wrong) { limited<<<1, 32>>>(wrong ? 65 : 64), require_success(); });
}

TEST_CASE("a grid that grid_of does not give") {
  require_broken("but grid_of gives 3 x 1 x 1",
                 [](bool wrong) { sized<<<wrong ? 2 : 3, 32>>>(65, 65), require_success(); });
}

TEST_CASE("sizes that break a fact") {
  require_broken("the sizes do not meet a fact",
                 [](bool wrong) { sized<<<3, 32>>>(65, wrong ? 64 : 65), require_success(); });
}

TEST_CASE("data outside its facts") {
  require_broken("'r' is 8, but its facts",
                 [](bool wrong) { gathered<<<1, 32>>>(wrong ? 4 : 3, 8), require_success(); });
}

TEST_CASE("data that differs within its group of lanes") {
  require_broken("'r' is both 0 and 1 in one group of 8 lanes",
                 [](bool wrong) { gathered<<<1, 32>>>(1, wrong ? 4 : 8), require_success(); });
}

#if COALESCE_VERIFY >= 2
TEST_CASE("nested loops of one name") {
  require_broken("'j' is both 0 and 1 in one access",
                 [](bool wrong) { nested<<<1, 32>>>(wrong ? 2 : 1), require_success(); });
}
#endif

TEST_CASE("a pointer into another memory") {
  require_broken("not in the buffer's memory space",
                 [](bool wrong) { elsewhere<<<1, 32>>>(wrong), require_success(); });
}

TEST_CASE("too little dynamic shared memory") {
  require_broken("gave 64 bytes of dynamic shared memory, of 128",
                 [](bool wrong) { carved<<<1, 32, wrong ? 64 : 128>>>(), require_success(); });
}
