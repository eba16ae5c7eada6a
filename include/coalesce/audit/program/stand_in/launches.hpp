// Every way to launch a kernel. A launch that a GPU would refuse gets the runtime's error, and is reported.
#pragma once

#include <coalesce/audit/program/stand_in/occupancy.hpp>

namespace coalescing::detail::auditing::programs::stand_in {

struct launch_refusal {
  cudaError_t status = cudaSuccess;
  const char* reason = "";
};

inline launch_refusal check_shape(const registered_kernel& it, const launch_shape& shape) {
  const cudaDeviceProp& limits = the<device>().properties;
  for (int axis = 0; axis < 3; ++axis) {
    if (shape.grid[axis] - 1 >= static_cast<unsigned>(limits.maxGridSize[axis]))
      return {cudaErrorInvalidValue, "its grid is empty or too large"};
    if (shape.block[axis] - 1 >= static_cast<unsigned>(limits.maxThreadsDim[axis]) || product(shape.block) > 1024)
      return {cudaErrorInvalidValue, "its block is empty or too large"};
    if (shape.cluster[0] != 0 && (shape.cluster[axis] == 0 || shape.grid[axis] % shape.cluster[axis] != 0))
      return {cudaErrorInvalidClusterSize, "its grid is not a whole number of clusters"};
  }
  const int threads = static_cast<int>(product(shape.block));
  if (it.facts.most_threads != 0 && threads > it.facts.most_threads)
    return {cudaErrorInvalidValue, "its block has more threads than its __launch_bounds__ allow"};
  if (threads > it.attributes.maxThreadsPerBlock)
    return {cudaErrorLaunchOutOfResources, "its block needs more registers than a multiprocessor has"};
  if (shape.dynamic_shared > static_cast<unsigned>(it.attributes.maxDynamicSharedSizeBytes))
    return {cudaErrorInvalidValue, "its dynamic shared memory is over cudaFuncAttributeMaxDynamicSharedMemorySize"};
  if (product(shape.cluster) > static_cast<unsigned>(largest_cluster(it)))
    return {cudaErrorInvalidClusterSize, "its cluster is too large"};
  if (shape.is_cooperative != 0 &&
      product(shape.grid) > 1ULL * limits.multiProcessorCount * resident_blocks(it, threads, shape.dynamic_shared))
    return {cudaErrorCooperativeLaunchTooLarge, "it is cooperative, and its blocks cannot all be resident"};
  return {};
}

/// Checks a launch and copies its arguments, so that a graph can run it later.
inline cudaError_t prepare_launch(const void* function, launch_shape shape, void** arguments, stream_work& into) {
  return with_kernel(function, [&](registered_kernel& it) {
    shape.cluster = cluster_of(it, shape);
    if (const launch_refusal why = check_shape(it, shape); why.status != cudaSuccess) {
      the<client>().tell(topic::skipped, std::string("a GPU refuses it: ") + why.reason, it.symbol);
      return noted(why.status);
    }
    if (arguments == nullptr && !it.sizes.empty()) return noted(cudaErrorInvalidValue);
    std::vector<std::string> bytes;
    for (std::size_t i = 0; i < it.sizes.size(); ++i) bytes.emplace_back(static_cast<char*>(arguments[i]), it.sizes[i]);
    into = [shape, module = it.home->number(), symbol = it.symbol, bytes = std::move(bytes),
            is_first = !std::exchange(it.was_launched, true)] {
      // The program continues without waiting, unless the kernel must first be disassembled or may use host-accessible
      // memory.
      const auto turn = take_turn();
      const launch_header header{shape, module, true, is_first || !the<memory_state>().on_host.empty()};
      if (header.wants_reply) ask(topic::launch, header, symbol, bytes);
      if (!header.wants_reply) the<client>().tell(topic::launch, header, symbol, bytes);
      return cudaSuccess;
    };
    return cudaSuccess;
  });
}

inline cudaError_t launch(const void* function, const launch_shape& shape, void** arguments, cudaStream_t stream) {
  stream_work run;
  const cudaError_t status = prepare_launch(function, shape, arguments, run);
  return status != cudaSuccess ? status : enqueue(stream, std::move(run));
}

/// What `<<<...>>>` has pushed. An argument's expression may launch another kernel first.
inline thread_local std::vector<cudaLaunchConfig_t> configurations;

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t dynamic_shared, cudaStream_t stream) {
  configurations.push_back({grid, block, dynamic_shared, stream, nullptr, 0});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* dynamic_shared, void* stream) {
  if (configurations.empty()) return noted(cudaErrorMissingConfiguration);
  const cudaLaunchConfig_t it = configurations.back();
  configurations.pop_back();
  *grid = it.gridDim;
  *block = it.blockDim;
  *dynamic_shared = it.dynamicSmemBytes;
  *static_cast<cudaStream_t*>(stream) = it.stream;
  return cudaSuccess;
}

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* function) {
  return answer(handle, static_cast<cudaKernel_t>(const_cast<void*>(function)));
}
cudaError_t __cudaGetKernel(cudaKernel_t* handle, const void* function) { return cudaGetKernel(handle, function); }

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t dynamic_shared,
                             cudaStream_t stream) {
  return launch(function, shape_of(grid, block, dynamic_shared), arguments, stream);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t handle, dim3 grid, dim3 block, void** arguments, size_t dynamic_shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(handle, grid, block, arguments, dynamic_shared, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return launch(function, shape_of(*config), arguments, config->stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t dynamic_shared, cudaStream_t stream) {
  launch_shape shape = shape_of(grid, block, dynamic_shared);
  shape.is_cooperative = 1;
  return launch(function, shape, arguments, stream);
}
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
