// Runs the Hopper GEMM at tiny, ragged and whole sizes, and compares it with the CPU.
#include <cstdio>

#include "hopper_trial.cuh"

int main() {
  using namespace trials;
  const char* obstacle = gpu::why_unavailable();
  if (obstacle == nullptr && !runs_hopper_gemm()) obstacle = "no GPU of compute capability 9.0";
  if (obstacle != nullptr) {
    std::printf("Every box and operand of examples/views/hopper_gemm.cuh was checked as it compiled.\n");
    std::printf("skipped: %s, so it was not run\n", obstacle);
    return 77;
  }
  bool right = true;
  for (const half_product& data : {half_product(1, 8, 8), half_product(301, 520, 712), half_product(256, 256, 128)})
    right = right && hopper_gemm(data).passes(with_views::hopper_gemm);
  std::printf("On %s:\nHopper GEMM      %s the CPU at 3 sizes\n", gpu::name(), right ? "matches" : "DIFFERS FROM");
  return right ? 0 : 1;
}
