// Times a launch, on buffers that are far larger than any cache.
#pragma once

#include <algorithm>
#include <coalesce/device/measure/gpu.cuh>

#include "kernels.cuh"

namespace timed {

using coalescing::detail::device_array;
using coalescing::detail::expect_success;

/// The median of seven. Each follows an untimed launch, so that the GPU is busy while the host enqueues it.
template <class Launch>
double microseconds_of(Launch launch) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  expect_success(cudaEventCreate(&start), "making an event");
  expect_success(cudaEventCreate(&stop), "making an event");
  float times[7] = {};
  for (float& milliseconds : times) {
    launch();
    cudaEventRecord(start);
    launch();
    cudaEventRecord(stop);
    expect_success(cudaGetLastError(), "launching a kernel");
    expect_success(cudaEventSynchronize(stop), "running a kernel");
    cudaEventElapsedTime(&milliseconds, start, stop);
  }
  cudaEventDestroy(start);
  cudaEventDestroy(stop);
  std::sort(std::begin(times), std::end(times));
  return 1000.0 * times[3];
}

class buffers {
 public:
  /// Not zeros, which a GPU may compress.
  explicit buffers(std::size_t bytes) : in_(bytes / sizeof(float)), out_(bytes / sizeof(float)) {
    for (float* it : {in(), out()}) expect_success(cudaMemset(it, 0x3c, bytes), "filling a buffer");
  }

  float* in() const { return in_.data(); }
  float* out() const { return out_.data(); }

  double time(const affine_kernel& it) const {
    return it.width == 4 ? time_affine<4>(it) : it.width == 8 ? time_affine<8>(it) : time_affine<16>(it);
  }

  double time(const kernel_case& it) const {
    const device_array<int> keys(keys_of(it));
    const grid_size grid = grid_of(it);
    return microseconds_of([&] {
      kernel_of(it)<<<dim3(grid.x, grid.y, grid.z), dim3(it.block_x, it.block_y)>>>(in(), out(), keys.data(), it.size,
                                                                                    it.other);
    });
  }

 private:
  template <int Bytes>
  double time_affine(const affine_kernel& it) const {
    return microseconds_of([&] {
      affine<Bytes><<<dim3(it.grid_x, it.grid_y), dim3(it.block_x, it.block_y)>>>(
          reinterpret_cast<const element<Bytes>*>(in()), reinterpret_cast<element<Bytes>*>(out()), it.load, it.store);
    });
  }

  device_array<float> in_, out_;
};

/// Runs `work`, and returns the exit status of a program: 77 if there is no GPU.
template <class Work>
int on_a_gpu(Work work) {
  try {
    work(coalescing::detail::current_gpu());
    return 0;
  } catch (const coalescing::measure_error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return error.why() == coalescing::measure_error::reason::no_gpu ? 77 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace timed
