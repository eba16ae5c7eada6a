// A kernel's attributes, and its occupancy by the toolkit's own calculator. CUB and others choose their grids by these.
#pragma once

#include <coalesce/audit/program/stand_in/modules.hpp>

#include <cuda_occupancy.h>

namespace coalescing::detail::auditing::programs::stand_in {

struct occupancy_question {
  cudaOccDeviceProp properties;
  cudaOccFuncAttributes attributes;
  cudaOccDeviceState state;

  explicit occupancy_question(const registered_kernel& it)
      : properties(the<device>().properties), attributes(it.attributes) {
    attributes.numBlockBarriers = it.facts.barriers;
    attributes.maxThreadsPerBlock = properties.maxThreadsPerBlock;
    state.carveoutConfig = it.attributes.preferredShmemCarveout;
  }
};

/// On one multiprocessor.
inline int resident_blocks(const registered_kernel& it, int threads, std::size_t dynamic_shared) {
  const occupancy_question asked(it);
  cudaOccResult result{};
  cudaOccMaxActiveBlocksPerMultiprocessor(&result, &asked.properties, &asked.attributes, &asked.state, threads,
                                          dynamic_shared);
  return result.activeBlocksPerMultiprocessor;
}

inline unsigned long long product(launch_extent it) { return 1ULL * it[0] * it[1] * it[2]; }

inline launch_shape shape_of(dim3 grid, dim3 block, std::size_t dynamic_shared) {
  return {{grid.x, grid.y, grid.z},
          {block.x, block.y, block.z},
          {},
          static_cast<unsigned>(std::min<std::size_t>(dynamic_shared, ~0U))};
}

inline launch_shape shape_of(const cudaLaunchConfig_t& config) {
  launch_shape shape = shape_of(config.gridDim, config.blockDim, config.dynamicSmemBytes);
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    const cudaLaunchAttribute& it = config.attrs[i];
    if (it.id == cudaLaunchAttributeCooperative) shape.is_cooperative = it.val.cooperative != 0;
    if (it.id == cudaLaunchAttributeClusterDimension)
      shape.cluster = {it.val.clusterDim.x, it.val.clusterDim.y, it.val.clusterDim.z};
  }
  return shape;
}

/// The launch's cluster size, or else the kernel's own. Zeros if neither has one.
inline launch_extent cluster_of(const registered_kernel& it, const launch_shape& shape) {
  const cudaFuncAttributes& own = it.attributes;
  if (shape.cluster[0] != 0 || own.requiredClusterWidth == 0) return shape.cluster;
  const auto size = [](int given) { return static_cast<unsigned>(std::max(given, 1)); };
  return {size(own.requiredClusterWidth), size(own.requiredClusterHeight), size(own.requiredClusterDepth)};
}

inline int largest_cluster(const registered_kernel& it) {
  return the<device>().properties.clusterLaunch == 0 ? 1 : it.attributes.nonPortableClusterSizeAllowed != 0 ? 16 : 8;
}

/// Calls `action` with the kernel, if the address is one.
template <class Action>
cudaError_t with_kernel(const void* function, Action action) {
  const auto turn = take_turn();
  registered_kernel* const it = kernel_at(function);
  return it != nullptr ? action(*it) : noted(cudaErrorInvalidDeviceFunction);
}

inline cudaError_t set_attribute(cudaFuncAttributes& it, cudaFuncAttribute attribute, int value) {
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      if (value < 0 || value + it.sharedSizeBytes > the<device>().properties.sharedMemPerBlockOptin)
        return noted(cudaErrorInvalidValue);
      return answer(&it.maxDynamicSharedSizeBytes, value);
    case cudaFuncAttributePreferredSharedMemoryCarveout: return answer(&it.preferredShmemCarveout, value);
    case cudaFuncAttributeRequiredClusterWidth: return answer(&it.requiredClusterWidth, value);
    case cudaFuncAttributeRequiredClusterHeight: return answer(&it.requiredClusterHeight, value);
    case cudaFuncAttributeRequiredClusterDepth: return answer(&it.requiredClusterDepth, value);
    case cudaFuncAttributeNonPortableClusterSizeAllowed: return answer(&it.nonPortableClusterSizeAllowed, value);
    default: return cudaSuccess;
  }
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return with_kernel(function, [&](registered_kernel& it) { return answer(attributes, it.attributes); });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return with_kernel(function, [&](registered_kernel& it) { return set_attribute(it.attributes, attribute, value); });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return with_kernel(function, [&](registered_kernel& it) { return answer(name, it.symbol.c_str()); });
}

cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* size) {
  return with_kernel(function, [&](registered_kernel& it) {
    if (index < it.sizes.size() && size != nullptr) *size = it.sizes[index];
    return index < it.sizes.size() ? answer(offset, it.offsets[index]) : noted(cudaErrorInvalidValue);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t dynamic_shared) {
  return with_kernel(function, [&](registered_kernel& it) {
    return threads > 0 ? answer(blocks, resident_blocks(it, threads, dynamic_shared)) : noted(cudaErrorInvalidValue);
  });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t dynamic_shared, unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, dynamic_shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function, int blocks, int threads) {
  return with_kernel(function, [&](registered_kernel& it) {
    const occupancy_question asked(it);
    return require(cudaOccAvailableDynamicSMemPerBlock(bytes, &asked.properties, &asked.attributes, &asked.state,
                                                       blocks, threads) == CUDA_OCC_SUCCESS);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* function, const cudaLaunchConfig_t*) {
  return with_kernel(function, [&](registered_kernel& it) { return answer(size, largest_cluster(it)); });
}

/// An upper bound: on a real GPU, each cluster must also fit one processing cluster, whose size varies.
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* config) {
  return with_kernel(function, [&](registered_kernel& it) {
    const launch_shape shape = shape_of(*config);
    const int blocks = resident_blocks(it, static_cast<int>(product(shape.block)), shape.dynamic_shared),
              size = static_cast<int>(std::max(product(cluster_of(it, shape)), 1ULL));
    return answer(clusters, blocks * the<device>().properties.multiProcessorCount / size);
  });
}

COALESCE_DETAIL_ACCEPT(cudaFuncSetCacheConfig)
COALESCE_DETAIL_ACCEPT(cudaFuncSetSharedMemConfig)
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
