// Measures the pipes and the latencies of a multiprocessor, for measure_rates.cu.
#pragma once

#include <coalesce/forecast/rates.hpp>
#include <cstdint>

#include "timing.cuh"

namespace timed {

inline constexpr int operations_in_a_turn = 256;
inline constexpr int turns_of_a_rate = 64;

// Each of these is one instruction, which takes a value and gives the next. `word` is the address of a shared zero.
struct float_product {
  float value;
  __device__ void step(unsigned /*word*/) { value = value * value + 1; }
};
struct integer_shift {
  unsigned value;
  __device__ void step(unsigned word) { value = __funnelshift_l(value, word, value); }
};
struct half_product {
  unsigned value;
  __device__ void step(unsigned /*word*/) { asm volatile("fma.rn.f16x2 %0, %0, %0, %0;" : "+r"(value)); }
};
struct double_product {
  double value;
  __device__ void step(unsigned /*word*/) { value = value * value + 1; }
};
struct special_function {
  float value;
  __device__ void step(unsigned /*word*/) { asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(value)); }
};
struct matrix_product {
  static constexpr int products = 16 * 8 * 16;
  float value, rest[3];
  __device__ void step([[maybe_unused]] unsigned word) {
#if __CUDA_ARCH__ >= 800
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
        : "+f"(value), "+f"(rest[0]), "+f"(rest[1]), "+f"(rest[2])
        : "r"(word));
#endif
  }
};
struct shared_load {
  unsigned value;
  __device__ void step(unsigned word) {
    asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(value) : "r"(value + word));
  }
};
struct cached_load {
  std::uint64_t value;
  __device__ void step(unsigned /*word*/) { asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(value)); }
};
__constant__ unsigned constant_zeros[2];
struct constant_load {
  unsigned value;
  __device__ void step(unsigned /*word*/) { value = constant_zeros[value]; }
};
struct block_barrier {
  unsigned value;
  __device__ static void step(unsigned /*word*/) { __syncthreads(); }
};

/// With one chain a warp waits for each result, and with several it keeps the pipe busy.
template <class Operation, int Chains>
__global__ void repeat(Operation* memory, int turns) {
  __shared__ unsigned zero;
  zero = 0;
  const auto word = static_cast<unsigned>(__cvta_generic_to_shared(&zero));
  Operation chains[Chains];
  for (int i = 0; i < Chains; ++i) chains[i] = memory[i * (1 + threadIdx.x)];
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn)
#pragma unroll
    for (int i = 0; i < operations_in_a_turn; ++i) chains[i % Chains].step(word);
  if (turns < 0)
    for (int i = 0; i < Chains; ++i) memory[i + threadIdx.x] = chains[i];
}

inline constexpr int products_of_a_wgmma = 16 * 32 * 16;  // for each warp

/// The left operand is in registers, so that shared memory does not set the pace. It is empty but for sm_90a.
__global__ void repeat_wgmma([[maybe_unused]] float* out, [[maybe_unused]] int turns) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ alignas(128) unsigned char right[1024];
  const std::uint64_t descriptor = __cvta_generic_to_shared(right) >> 4 | 8ULL << 16 | 16ULL << 32;
  const uint4 left = reinterpret_cast<const uint4*>(out)[threadIdx.x];
  float d[16];
  for (int i = 0; i < 16; ++i) d[i] = out[i * threadIdx.x];
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
    asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll
    for (int i = 0; i < operations_in_a_turn; ++i)
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15},"
          "{%16,%17,%18,%19}, %20, 1, 1, 1, 0;"
          : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]), "+f"(d[8]),
            "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15])
          : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "l"(descriptor));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  }
  if (turns == 1)
    for (int i = 0; i < 16; ++i) out[i] = d[i];
#endif
}

class core_meter {
 public:
  coalescing::core_rates core;

  /// `gpu` has its clock already.
  core_meter(const cudaDeviceProp& card, const coalescing::gpu_rates& gpu) : gpu_(gpu) {
    core.registers = card.regsPerMultiprocessor;
    core.shared_kilobytes = static_cast<double>(card.sharedMemPerMultiprocessor) / 1024;
    expect_success(cudaMemset(memory_.data(), 0, bytes), "clearing a buffer");
    core.float_cycles = pipe_cycles<float_product>();
    core.integer_cycles = pipe_cycles<integer_shift>();
    core.half_cycles = pipe_cycles<half_product>();
    core.double_cycles = pipe_cycles<double_product>();
    core.special_cycles = pipe_cycles<special_function>();
    if (card.major >= 8) core.mma_products = matrix_product::products / pipe_cycles<matrix_product>();
    cudaFuncAttributes wgmma{};
    expect_success(cudaFuncGetAttributes(&wgmma, repeat_wgmma), "reading a kernel's attributes");
    core.wgmma_products = wgmma.sharedSizeBytes != 0
                              ? products_of_a_wgmma * warps_of_a_scheduler / cycles(repeat_wgmma, full_block)
                              : core.mma_products;
    core.address_cycles = pipe_cycles<constant_load>() / 4;
    core.special_latency = cycles(repeat<special_function, 1>, 32);
    core.shared_latency = cycles(repeat<shared_load, 1>, 32);
    core.barrier_latency = cycles(repeat<block_barrier, 1>, 128) - 4 * core.address_cycles;
    const void* const itself = memory_.data();
    expect_success(cudaMemcpy(memory_.data(), &itself, sizeof itself, cudaMemcpyHostToDevice), "making a cycle");
    core.l1_latency = cycles(repeat<cached_load, 1>, 32);
  }

 private:
  static constexpr int full_block = 512, warps_of_a_scheduler = full_block / 32 / 4;
  static constexpr std::size_t bytes = 1 << 20;

  /// For each operation of one warp. The difference between two lengths leaves out the launch.
  template <class Element>
  double cycles(void (*kernel)(Element*, int), int threads) const {
    const auto time = [&](int turns) {
      return microseconds_of(
          [&] { kernel<<<gpu_.multiprocessors, threads>>>(reinterpret_cast<Element*>(memory_.data()), turns); });
    };
    return (time(2 * turns_of_a_rate) - time(turns_of_a_rate)) * 1000 * gpu_.gigahertz /
           (turns_of_a_rate * operations_in_a_turn);
  }

  template <class Operation>
  double pipe_cycles() const {
    return cycles(repeat<Operation, 8>, full_block) / warps_of_a_scheduler;
  }

  const coalescing::gpu_rates& gpu_;
  device_array<char> memory_{bytes};
};

}  // namespace timed
