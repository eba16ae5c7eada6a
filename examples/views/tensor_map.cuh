// Makes a tensor map from a checked box's shape. The runtime finds the driver's function, so nothing links to the
// driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <coalesce/interop/hopper.hpp>

namespace hopper {

inline CUresult encode(CUtensorMap& map, CUtensorMapDataType type, void* memory,
                       const coalescing::tensor_map_shape& shape) {
  void* function = nullptr;
  if (cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, cudaEnableDefault) != cudaSuccess)
    return CUDA_ERROR_NOT_FOUND;
  const cuuint32_t every_element[] = {1, 1, 1, 1, 1};
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function)(
      &map, type, shape.rank, memory, shape.extents, shape.strides, shape.box, every_element,
      CU_TENSOR_MAP_INTERLEAVE_NONE, static_cast<CUtensorMapSwizzle>(shape.swizzle), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

}  // namespace hopper
