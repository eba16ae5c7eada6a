// Runs each kernel that is written with views, at tiny, ragged and whole sizes, and compares it with the CPU.
#include <cstdio>

#include "trials.cuh"

namespace co = coalescing;

namespace {

bool all_right = true;

template <class Kernel, class... Trials>
void run(const char* name, Kernel kernel, const Trials&... sizes) {
  const bool right = (sizes.passes(kernel) && ...);
  std::printf("%-16s %s the CPU at %zu sizes\n", name, right ? "matches" : "DIFFERS FROM", sizeof...(sizes));
  all_right = all_right && right;
}

template <class Arrangement>
void run_nbody(const char* name) {
  run(name, with_views::accelerate<Arrangement>, trials::nbody<Arrangement>(1), trials::nbody<Arrangement>(777),
      trials::nbody<Arrangement>(1024));
}

}  // namespace

int main() {
  using namespace trials;
  if (const char* obstacle = gpu::why_unavailable()) {
    std::printf("Every access of the kernels in examples/views was checked as they compiled.\n");
    std::printf("skipped: %s, so they were not run\n", obstacle);
    return 77;
  }
  std::printf("On %s:\n", gpu::name());
  run("transpose", with_views::transpose, transpose(1, 1), transpose(333, 1001), transpose(256, 128));
  run_nbody<co::aos<>>("n-body, AoS");
  run_nbody<co::soa<>>("n-body, SoA");
  run_nbody<co::aosoa<32>>("n-body, AoSoA");
  run("reduction", with_views::reduce, reduce(1), reduce(1000003), reduce(1 << 19));
  run("scan", with_views::scan, scan(1), scan(5003), scan(2048));
  run("stencil", with_views::laplacian, laplacian(1, 1), laplacian(123, 457), laplacian(64, 64));
  run("histogram", with_views::histogram, histogram(1), histogram(1000003), histogram(1 << 19));
  run("SGEMM", with_views::sgemm, gemm<float>(1, 8, 8), gemm<float>(301, 200, 72), gemm<float>(256, 128, 64));
  if (runs_half_gemm()) {
    run("half GEMM", with_views::half_gemm, gemm<__half>(1, 8, 64), gemm<__half>(301, 200, 320),
        gemm<__half>(128, 64, 128));
    run("pipelined GEMM", with_views::pipelined_gemm, pipelined_gemm({1, 16, 64}), pipelined_gemm({301, 208, 320}),
        pipelined_gemm({128, 64, 128}));
  } else {
    std::printf("half GEMMs       skipped: they need code for sm_80 or later\n");
  }
  return all_right ? 0 : 1;
}
