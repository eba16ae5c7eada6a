// The device that the stand-in reports: its properties, attributes and limits.
#pragma once

#include <coalesce/audit/program/stand_in/common.hpp>

#include <algorithm>
#include <map>
#include <utility>

namespace coalescing::detail::auditing::programs::stand_in {

struct gpu_model {
  int architecture;
  const char* name;
  int multiprocessors, resident_threads, resident_blocks, shared_kilobytes;  // the last three for each multiprocessor
  int memory_gigabytes, l2_megabytes, bus_bits, megahertz, memory_megahertz;
};

// The limits are those of the programming guide for each compute capability, and the rest those of one product.
// clang-format off
inline constexpr gpu_model gpu_models[] = {
  { 80, "A100",     108, 2048, 32, 164,  80,  40, 5120, 1410,  1593},
  { 86, "RTX 3090",  82, 1536, 16, 100,  24,   6,  384, 1695,  9751},
  { 87, "Orin",      16, 1536, 16, 164,  64,   4,  256, 1300,  1300},
  { 89, "RTX 4090", 128, 1536, 24, 100,  24,  72,  384, 2520, 10501},
  { 90, "H200",     132, 2048, 32, 228, 140,  60, 6016, 1980,  3201},
  { 90, "H100",     132, 2048, 32, 228,  80,  50, 5120, 1980,  2619},
  {100, "B200",     148, 2048, 32, 228, 180, 126, 7680, 1965,  3996},
  {110, "Thor",      20, 1536, 24, 228, 128,  32,  256, 1575,  4266},
  {120, "RTX 5090", 170, 1536, 24, 100,  32,  96,  512, 2407, 14001}};
// clang-format on

/// The one of that name and architecture, or else the last that is no newer.
inline gpu_model choose_model(int architecture, std::string_view name) {
  gpu_model chosen = gpu_models[0];
  for (const gpu_model& it : gpu_models)
    if (it.architecture <= architecture && (chosen.name != name || chosen.architecture != architecture)) chosen = it;
  chosen.architecture = architecture;
  return chosen;
}

/// Each figure is stored once, for both `cudaGetDeviceProperties` and `cudaDeviceGetAttribute`.
struct device {
  cudaDeviceProp properties{};
  std::map<cudaDeviceAttr, int> attributes;  // any other is 0
  std::map<cudaLimit, std::size_t> limits = {
      {cudaLimitStackSize, 1024}, {cudaLimitPrintfFifoSize, 1 << 20}, {cudaLimitMallocHeapSize, 8 << 20}};
  unsigned flags = 0;

  device() {
    check_version();
    message greeting = the<client>().greeting();
    const int architecture = greeting.take<int>();
    const gpu_model model = choose_model(architecture, greeting.take<std::string_view>());
    std::snprintf(properties.name, sizeof properties.name, "NVIDIA %s (stand-in)", model.name);
    set_model(model);
    set_common();
  }

 private:
  template <class Field>
  void set(Field& field, cudaDeviceAttr attribute, int value) {
    field = static_cast<Field>(attributes[attribute] = value);
  }

  void set_model(const gpu_model& model) {
    cudaDeviceProp& it = properties;
    it.totalGlobalMem = std::size_t{1} * model.memory_gigabytes << 30;
    set(it.major, cudaDevAttrComputeCapabilityMajor, model.architecture / 10);
    set(it.minor, cudaDevAttrComputeCapabilityMinor, model.architecture % 10);
    set(it.multiProcessorCount, cudaDevAttrMultiProcessorCount, model.multiprocessors);
    set(it.maxThreadsPerMultiProcessor, cudaDevAttrMaxThreadsPerMultiProcessor, model.resident_threads);
    set(it.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor, model.resident_blocks);
    set(it.sharedMemPerMultiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor, model.shared_kilobytes << 10);
    set(it.sharedMemPerBlockOptin, cudaDevAttrMaxSharedMemoryPerBlockOptin, (model.shared_kilobytes - 1) << 10);
    set(it.l2CacheSize, cudaDevAttrL2CacheSize, model.l2_megabytes << 20);
    set(it.persistingL2CacheMaxSize, cudaDevAttrMaxPersistingL2CacheSize, it.l2CacheSize / 8 * 5);
    set(it.memoryBusWidth, cudaDevAttrGlobalMemoryBusWidth, model.bus_bits);
    set(it.clusterLaunch, cudaDevAttrClusterLaunch, model.architecture >= 90);
    attributes[cudaDevAttrClockRate] = 1000 * model.megahertz;
    attributes[cudaDevAttrMemoryClockRate] = 1000 * model.memory_megahertz;
    attributes[cudaDevAttrSingleToDoublePrecisionPerfRatio] = model.resident_threads == 2048 ? 2 : 64;
    attributes[cudaDevAttrGpuOverlap] = 1;
#if CUDART_VERSION < 13000
    it.clockRate = 1000 * model.megahertz;
    it.memoryClockRate = 1000 * model.memory_megahertz;
    it.deviceOverlap = 1;
#endif
  }

  void set_common() {
    cudaDeviceProp& it = properties;
    set(it.warpSize, cudaDevAttrWarpSize, 32);
    set(it.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock, 1024);
    set(it.maxThreadsDim[0], cudaDevAttrMaxBlockDimX, 1024);
    set(it.maxThreadsDim[1], cudaDevAttrMaxBlockDimY, 1024);
    set(it.maxThreadsDim[2], cudaDevAttrMaxBlockDimZ, 64);
    set(it.maxGridSize[0], cudaDevAttrMaxGridDimX, 0x7fffffff);
    set(it.maxGridSize[1], cudaDevAttrMaxGridDimY, 0xffff);
    set(it.maxGridSize[2], cudaDevAttrMaxGridDimZ, 0xffff);
    set(it.regsPerBlock, cudaDevAttrMaxRegistersPerBlock, 1 << 16);
    set(it.regsPerMultiprocessor, cudaDevAttrMaxRegistersPerMultiprocessor, 1 << 16);
    set(it.sharedMemPerBlock, cudaDevAttrMaxSharedMemoryPerBlock, 48 << 10);
    set(it.reservedSharedMemPerBlock, cudaDevAttrReservedSharedMemoryPerBlock, 1 << 10);
    set(it.totalConstMem, cudaDevAttrTotalConstantMemory, 64 << 10);
    set(it.memPitch, cudaDevAttrMaxPitch, 0x7fffffff);
    set(it.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize, 128 << 20);
    set(it.textureAlignment, cudaDevAttrTextureAlignment, 512);
    set(it.texturePitchAlignment, cudaDevAttrTexturePitchAlignment, 32);
    set(it.maxTexture1D, cudaDevAttrMaxTexture1DWidth, 1 << 17);
    set(it.maxTexture2D[0], cudaDevAttrMaxTexture2DWidth, 1 << 17);
    set(it.maxTexture2D[1], cudaDevAttrMaxTexture2DHeight, 1 << 16);
    set(it.asyncEngineCount, cudaDevAttrAsyncEngineCount, 3);
    set(it.concurrentKernels, cudaDevAttrConcurrentKernels, 1);
    set(it.unifiedAddressing, cudaDevAttrUnifiedAddressing, 1);
    set(it.canMapHostMemory, cudaDevAttrCanMapHostMemory, 1);
    set(it.hostRegisterSupported, cudaDevAttrHostRegisterSupported, 1);
    set(it.canUseHostPointerForRegisteredMem, cudaDevAttrCanUseHostPointerForRegisteredMem, 1);
    set(it.managedMemory, cudaDevAttrManagedMemory, 1);
    set(it.concurrentManagedAccess, cudaDevAttrConcurrentManagedAccess, 1);
    set(it.memoryPoolsSupported, cudaDevAttrMemoryPoolsSupported, 1);
    set(it.cooperativeLaunch, cudaDevAttrCooperativeLaunch, 1);
    set(it.computePreemptionSupported, cudaDevAttrComputePreemptionSupported, 1);
    set(it.streamPrioritiesSupported, cudaDevAttrStreamPrioritiesSupported, 1);
    set(it.globalL1CacheSupported, cudaDevAttrGlobalL1CacheSupported, 1);
    set(it.localL1CacheSupported, cudaDevAttrLocalL1CacheSupported, 1);
  }
};

inline cudaError_t check_device(int number) { return require(number == 0, cudaErrorInvalidDevice); }

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }
const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaSuccess ? "no error" : cudaGetErrorName(status);
}
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* number) { return answer(number, 0); }
cudaError_t cudaChooseDevice(int* number, const cudaDeviceProp*) { return answer(number, 0); }
cudaError_t cudaSetDevice(int number) { return check_device(number); }
cudaError_t cudaInitDevice(int number, unsigned, unsigned) { return check_device(number); }
cudaError_t cudaDeviceCanAccessPeer(int* can, int, int) { return answer(can, 0); }
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) { return answer(config, cudaFuncCachePreferNone); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int number) {
  return number != 0 ? check_device(number) : answer(properties, the<device>().properties);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int number) {
  const auto& all = the<device>().attributes;
  return number != 0 ? check_device(number) : answer(value, all.count(attribute) != 0 ? all.at(attribute) : 0);
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int number) {
  std::snprintf(text, static_cast<std::size_t>(std::max(size, 0)), "0000:00:00.0");
  return check_device(number);
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  const auto turn = take_turn();
  return answer(&the<device>().limits[limit], value);
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  const auto turn = take_turn();
  return answer(value, the<device>().limits[limit]);
}

cudaError_t cudaSetDeviceFlags(unsigned flags) { return answer(&the<device>().flags, flags); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) { return answer(flags, the<device>().flags | cudaDeviceMapHost); }

COALESCE_DETAIL_ACCEPT(cudaDeviceSynchronize)
COALESCE_DETAIL_ACCEPT(cudaDeviceSetCacheConfig)
COALESCE_DETAIL_ACCEPT(cudaDeviceSetSharedMemConfig)
COALESCE_DETAIL_ACCEPT(cudaCtxResetPersistingL2Cache)
COALESCE_DETAIL_ACCEPT(cudaProfilerStart)
COALESCE_DETAIL_ACCEPT(cudaProfilerStop)
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
