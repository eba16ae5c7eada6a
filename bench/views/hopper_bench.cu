// Times the Hopper GEMM beside its hand-indexed twin and cuBLAS, on 4,096 cubed.
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

#include <views/hopper_trial.cuh>

#include "timing.cuh"

namespace by_hand {

// Rows of 128 bytes under the 128-byte swizzle, so 1,024 bytes from one group of eight to the next.
__device__ inline unsigned long long descriptor(const __half* start) {
  return 1ULL << 62 | (1024ULL / 16) << 32 | (hopper::shared_address(start) >> 4 & 0x3fff);
}

__global__ void __launch_bounds__(288)
    hopper_gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                const __grid_constant__ CUtensorMap c, int depth) {
  extern __shared__ __align__(1024) __half stages[];
  __shared__ hopper::barrier filled[4], emptied[4];
  if (threadIdx.x < 4) filled[threadIdx.x].init(1), emptied[threadIdx.x].init(8);
  __syncthreads();

  __half *const a_stages = stages, *const b_stages = stages + 4 * 128 * 64;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, turns = (depth + 63) >> 6;
  const int top = blockIdx.y * 128, left = blockIdx.x * 256;
  if (warp == 8) {
    if (lane != 0) return;
    for (int t = 0; t < turns; ++t) {
      emptied[t % 4].wait(t / 4 % 2 ^ 1);
      filled[t % 4].arrive_and_expect((128 + 256) * 64 * sizeof(__half));
      hopper::load_box(a_stages + t % 4 * 128 * 64, a, top, t * 64, filled[t % 4]);
      hopper::load_box(b_stages + t % 4 * 256 * 64, b, left, t * 64, filled[t % 4]);
    }
    return;
  }

  const int own_top = warp / 4 * 64;
  float sums[2][64] = {};
  for (auto& half : sums) hopper::pin(half);
  for (int t = 0; t < turns; ++t) {
    filled[t % 4].wait(t / 4 % 2);
    hopper::begin_products();
#pragma unroll
    for (int step = 0; step < 64; step += 16) {
#pragma unroll
      for (int half = 0; half < 2; ++half)
        hopper::multiply(sums[half], descriptor(a_stages + (t % 4 * 128 + own_top) * 64 + step),
                         descriptor(b_stages + (t % 4 * 256 + half * 128) * 64 + step));
    }
    hopper::commit_products();
    hopper::wait_for_products<1>();
    if (t > 0 && lane == 0) emptied[(t - 1) % 4].arrive();
  }
  hopper::wait_for_products<0>();
  for (auto& half : sums) hopper::pin(half);

  hopper::sync_first<256>();
  __half* const own_boxes = b_stages + own_top * 256;
#pragma unroll
  for (int j = 0; j < 16; ++j) {
    unsigned pairs[4];
    hopper::as_halves(pairs, &sums[j / 8][j % 8 * 8]);
    const int y = warp % 4 * 16 + lane % 16, x = j % 4 * 16 + lane / 16 * 8;
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(hopper::shared_address(own_boxes + j / 4 * 4096 + y * 64 + (x ^ lane % 8 * 8))), "r"(pairs[0]),
                   "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
  }
  hopper::publish_stores();
  hopper::sync_first<256>();
  if (threadIdx.x % 128 != 0) return;
  for (int column = 0; column < 256; column += 64)
    hopper::store_box(c, top + own_top, left + column, own_boxes + column * 64);
  hopper::finish_stores();
}

}  // namespace by_hand

int main() {
  using namespace trials;
  if (gpu::why_unavailable() != nullptr || !runs_hopper_gemm()) {
    std::printf("skipped: no GPU of compute capability 9.0, so nothing was measured\n");
    return 77;
  }
  const half_product data(4096, 4096, 4096);
  const auto trial = hopper_gemm(data);
  require(trial.passes(with_views::hopper_gemm) && trial.passes(by_hand::hopper_gemm), "Hopper GEMM");
  std::vector<std::function<void()>> rivals{[&] { trial.launch(with_views::hopper_gemm); },
                                            [&] { trial.launch(by_hand::hopper_gemm); }};
#ifdef WITH_CUBLAS
  cublasHandle_t handle = nullptr;
  require(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS, "cublasCreate");
  rivals.emplace_back([&] {  // cuBLAS is column-major, so it is asked for the transpose, B A^T
    const float one = 1, zero = 0;
    require(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, data.n, data.m, data.k, &one, data.b.data(), CUDA_R_16F,
                         data.k, data.a.data(), CUDA_R_16F, data.k, &zero, data.c.data(), CUDA_R_16F, data.n,
                         CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_SUCCESS,
            "cublasGemmEx");
  });
  trial.reset();
  rivals.back()();
  require(data.matches_cpu(), "cuBLAS");
#endif
  const std::vector<double> times = median_milliseconds(rivals);
  const char* const names[] = {"views", "by hand", "cuBLAS"};
  std::printf("%s, %s\n", gpu::name(), build_kind);
  for (std::size_t i = 0; i < times.size(); ++i)
    std::printf("%-8s %7.4f ms %5.0f TFLOP/s\n", names[i], times[i], 2e-9 * data.m * data.n * data.k / times[i]);
  return all_right ? 0 : 1;
}
