// The current GPU, and memory on it.
#pragma once

#include <cuda_runtime.h>

#include <coalesce/device/measure/error.hpp>
#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace coalescing::detail {

inline void expect_success(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // reported here, so the caller's next check does not meet it again
  throw measure_error(measure_error::reason::cuda, std::string(doing) + " failed: " + cudaGetErrorString(status));
}

/// Unlike `<<<...>>>`, this call returns its own status. `cudaGetLastError` may hold the error of a user's earlier
/// call.
template <class... Parameters>
void start_kernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes,
                  std::common_type_t<Parameters>... arguments) {
  void* addresses[] = {&arguments..., nullptr};
  expect_success(cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, addresses, shared_bytes, nullptr),
                 "launching a kernel");
}

inline void finish_kernels() { expect_success(cudaDeviceSynchronize(), "running a kernel"); }

struct gpu_facts {
  int device = 0;
  std::string name;
  int version = 0;  // ten times the compute capability
  int multiprocessors = 0;
  long long shared_bytes = 0;  // the most that a block can ask for
  long long l2_bytes = 0;
};

inline gpu_facts current_gpu() {
  gpu_facts gpu;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    cudaGetLastError();
    throw measure_error(measure_error::reason::no_gpu,
                        std::string("no usable GPU, so nothing was measured (") + cudaGetErrorString(status) + ")");
  }
  cudaDeviceProp properties{};
  expect_success(cudaGetDevice(&gpu.device), "finding the current GPU");
  expect_success(cudaGetDeviceProperties(&properties, gpu.device), "reading the GPU's properties");
  expect_success(cudaFree(nullptr), "starting CUDA");
  gpu.name = properties.name;
  gpu.version = 10 * properties.major + properties.minor;
  gpu.multiprocessors = properties.multiProcessorCount;
  gpu.shared_bytes = static_cast<long long>(properties.sharedMemPerBlockOptin);
  gpu.l2_bytes = properties.l2CacheSize;
  return gpu;
}

/// Global memory that starts as zeros, or as a copy of the host's.
template <class Element>
class device_array {
 public:
  explicit device_array(std::size_t size) : size_(size) {
    const std::size_t bytes = (size == 0 ? 1 : size) * sizeof(Element);
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) refuse(bytes);
    expect_success(status, "allocating GPU memory");
    memory_.reset(static_cast<Element*>(memory));
    expect_success(cudaMemset(memory, 0, bytes), "clearing GPU memory");
  }

  device_array(const Element* values, std::size_t size) : device_array(size) {
    expect_success(cudaMemcpy(data(), values, size * sizeof(Element), cudaMemcpyHostToDevice), "copying to the GPU");
  }
  explicit device_array(const std::vector<Element>& values) : device_array(values.data(), values.size()) {}

  Element* data() const { return memory_.get(); }

  std::vector<Element> to_host() const {
    std::vector<Element> values(size_);
    expect_success(cudaMemcpy(values.data(), data(), size_ * sizeof(Element), cudaMemcpyDefault), "reading the GPU");
    return values;
  }

 private:
  [[noreturn]] static void refuse(std::size_t bytes) {
    std::size_t available = 0;
    std::size_t total = 0;
    cudaGetLastError();
    cudaMemGetInfo(&available, &total);
    throw measure_error(measure_error::reason::out_of_memory, "measuring needs " + std::to_string(bytes) +
                                                                  " bytes of global memory, and the GPU has " +
                                                                  std::to_string(available) + " free");
  }

  struct release {
    void operator()(Element* memory) const { cudaFree(memory); }
  };
  std::size_t size_;
  std::unique_ptr<Element, release> memory_;
};

}  // namespace coalescing::detail
