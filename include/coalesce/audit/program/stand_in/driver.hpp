// The few functions of the driver that programs on the runtime call, chiefly for tensor maps.
#pragma once

#include <coalesce/audit/program/stand_in/device.hpp>
#include <coalesce/audit/tensor_map_encoding.hpp>

#include <cuda.h>

namespace coalescing::detail::auditing::programs::stand_in {

inline CUresult for_driver(cudaError_t status) {
  return status == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// A function that the stand-in lacks is found too, and says so if it is called.
inline cudaError_t find_entry_point(const char* name, void** function, cudaDriverEntryPointQueryResult* result) {
  void* const found = dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
  if (result != nullptr) *result = found != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  return answer(function, found);
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long,
                                    cudaDriverEntryPointQueryResult* result) {
  return find_entry_point(name, function, result);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult* result) {
  return find_entry_point(name, function, result);
}

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) { return for_driver(cudaDriverGetVersion(version)); }
CUresult cuDeviceGetCount(int* count) { return for_driver(cudaGetDeviceCount(count)); }
CUresult cuDeviceGet(CUdevice* it, int number) {
  return for_driver(number == 0 ? answer(it, 0) : cudaErrorInvalidDevice);
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice it) {
  return for_driver(cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), it));
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* into, CUtensorMapDataType type, cuuint32_t rank, void* start,
                                const cuuint64_t* extents, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill fill) try {
  const tensor_map map =
      encode_tiled(type, rank, address_of(start), extents, strides, box, element_strides, interleave, swizzle, fill);
  std::memcpy(into, map.bytes().data(), tensor_map::size);
  return CUDA_SUCCESS;
} catch (const audit_error&) {
  if (static_cast<std::size_t>(type) >= std::size(tensor_elements)) lacks("cuTensorMapEncodeTiled for a padded type");
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* in, void* start) {
  std::optional<tensor_map> map = tensor_map::from(in);
  if (!map || address_of(start) % 16 != 0) return CUDA_ERROR_INVALID_VALUE;
  map->address = address_of(start);
  std::memcpy(in, map->bytes().data(), tensor_map::size);
  return CUDA_SUCCESS;
}
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
