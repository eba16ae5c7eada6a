// The memory that a measuring kernel accesses, and what it must do before and after.
#pragma once

#include <coalesce/device/measure/gpu.cuh>
#include <coalesce/device/measure/instruction.cuh>
#include <coalesce/hardware/targets.hpp>

namespace coalescing::detail {

inline constexpr int measured_constant_bytes = 32768;

// A template, so that only a program that measures constant memory allocates this array.
template <space Space>
__constant__ __align__(16) unsigned char constant_bytes[measured_constant_bytes];

/// Shared offsets count from this boundary, the longest period of any rule or swizzle.
inline constexpr int shared_boundary = 1024;

struct arena {
  device_address global = 0;  // where global offset 0 lies
  int shared_bytes = 0;
  unsigned zero = 0;  // a zero that is opaque to the compiler, so that it cannot hoist or merge requests
  unsigned* sink = nullptr;

  template <space Space>
  __device__ __forceinline__ device_address base() const {
    if constexpr (Space == space::shared) {
      extern __shared__ unsigned char measured_shared_bytes[];
      const device_address start = __cvta_generic_to_shared(measured_shared_bytes);
      return (start + shared_boundary - 1) / shared_boundary * shared_boundary;
    } else if constexpr (Space == space::constant) {
      return __cvta_generic_to_constant(constant_bytes<Space>);
    } else {
      return global;
    }
  }

  /// Zeroes shared memory. A compare-and-swap loop retries only if the float add changes the value, which is not
  /// guaranteed for uninitialized bits.
  template <class Instruction>
  __device__ __forceinline__ void prepare(int thread, int threads) const {
    if constexpr (Instruction::retries) {
      for (int offset = 4 * thread; offset < shared_bytes; offset += 4 * threads)
        issue_store<space::shared, 4>(base<space::shared>() + offset, 0);
      __syncthreads();
    }
  }

  /// Keeps the loaded value live, so that the compiler cannot remove the load.
  __device__ __forceinline__ void keep(unsigned loaded) const {
    if ((loaded & zero) != 0) *sink = loaded;
  }
};

/// Refuses an instruction that the GPU, or the architecture that `kernel` was compiled for, lacks.
template <class Instruction, class Kernel>
void require_instruction(const gpu_facts& gpu, Kernel* kernel) {
  const auto has_it = [](int version) {
    return rule_for(nvidia(version, ""), Instruction::memory, Instruction::operation, Instruction::width,
                    Instruction::matrices)
        .exists;
  };
  if (!has_it(gpu.version))
    throw measure_error(measure_error::reason::unsupported, "the " + gpu.name + " lacks this instruction");
  cudaFuncAttributes compiled{};
  expect_success(cudaFuncGetAttributes(&compiled, kernel), "finding the measuring kernel for this GPU");
  if (!has_it(compiled.ptxVersion))
    throw measure_error(measure_error::reason::unsupported,
                        "compiled for sm_" + std::to_string(compiled.ptxVersion) +
                            ", which lacks this instruction; compile with -arch=sm_" + std::to_string(gpu.version));
}

/// Lets `kernel` reach `bytes` of shared memory past the boundary. Returns what its launch must ask for.
template <class Kernel>
std::size_t reserve_shared(const gpu_facts& gpu, Kernel* kernel, long long bytes) {
  if (bytes == 0) return 0;
  if (bytes > gpu.shared_bytes - shared_boundary)
    throw measure_error(measure_error::reason::out_of_memory,
                        "the access reaches " + std::to_string(bytes) + " bytes of shared memory, and on the " +
                            gpu.name + " a measuring block has " + std::to_string(gpu.shared_bytes - shared_boundary));
  const int asked = static_cast<int>(bytes) + shared_boundary;
  expect_success(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, asked),
                 "reserving shared memory");
  return static_cast<std::size_t>(asked);
}

}  // namespace coalescing::detail
