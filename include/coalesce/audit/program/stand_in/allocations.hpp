// Allocating and freeing: device, pitched, pinned, managed and stream-ordered memory, and arrays for textures.
#pragma once

#include <coalesce/audit/program/stand_in/device.hpp>
#include <coalesce/audit/program/stand_in/streams.hpp>

namespace coalescing::detail::auditing::programs::stand_in {

struct memory_state {
  std::map<address, range> on_host;  // by start
  std::uint64_t device_bytes = 0;
};

/// Whether an address is in pinned, managed or registered memory.
inline bool is_shared_with_kernels(address it) {
  const auto turn = take_turn();
  const auto& all = the<memory_state>().on_host;
  const auto after = all.upper_bound(it);
  return after != all.begin() && std::prev(after)->second.holds(it);
}

/// Unused bytes follow each mapping, so that a kernel's overrun does not land in the next one.
inline range map_on_host(std::size_t size, residence kind) {
  constexpr std::size_t gap = 1 << 20;
  if (size > the<device>().properties.totalGlobalMem) return {};
  void* const start =
      mmap(nullptr, size + gap, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return {};
  const auto turn = take_turn();
  return the<memory_state>().on_host[address_of(start)] = {address_of(start), size, kind};
}

inline cudaError_t allocate(void** pointer, std::size_t size, residence kind) {
  const auto turn = take_turn();
  if (size == 0 || pointer == nullptr) return answer(pointer, nullptr);
  std::uint64_t& used = the<memory_state>().device_bytes;
  const bool fits = size <= the<device>().properties.totalGlobalMem - used;
  range it = kind != residence::device ? map_on_host(size, kind) : fits ? range{0, size, kind} : range{};
  if (it.size != 0) it = ask(topic::allocate, it).take<range>();
  if (kind == residence::device) used += it.size;
  *pointer = pointer_to(it.start);
  return require(it.size != 0, cudaErrorMemoryAllocation);
}

/// A freed mapping keeps its addresses, so that a later use of them can be reported.
inline cudaError_t release(const void* pointer) {
  const auto turn = take_turn();
  if (pointer == nullptr) return cudaSuccess;
  const auto it = ask(topic::release, address_of(pointer)).take<range>();
  the<memory_state>().on_host.erase(it.start);
  if (it.kind == residence::device) the<memory_state>().device_bytes -= it.size;
  if (it.kind == residence::pinned || it.kind == residence::managed)
    mmap(pointer_to(it.start), it.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
  return require(it.kind != residence::none);
}

inline std::size_t pitch_for(std::size_t width) { return (width + 511) / 512 * 512; }

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

cudaError_t cudaMalloc(void** it, std::size_t size) { return allocate(it, size, residence::device); }
cudaError_t cudaMallocManaged(void** it, std::size_t size, unsigned) { return allocate(it, size, residence::managed); }
cudaError_t cudaMallocHost(void** it, std::size_t size) { return allocate(it, size, residence::pinned); }
cudaError_t cudaHostAlloc(void** it, std::size_t size, unsigned) { return cudaMallocHost(it, size); }
cudaError_t cudaMallocAsync(void** it, std::size_t size, cudaStream_t) { return cudaMalloc(it, size); }
cudaError_t cudaMallocFromPoolAsync(void** it, std::size_t size, cudaMemPool_t, cudaStream_t) {
  return cudaMalloc(it, size);
}

cudaError_t cudaMallocPitch(void** it, std::size_t* pitch, std::size_t width, std::size_t height) {
  std::size_t size = 0;
  if (pitch_for(width) < width || __builtin_mul_overflow(pitch_for(width), height, &size))
    return noted(cudaErrorMemoryAllocation);
  return answer(pitch, pitch_for(width)) != cudaSuccess ? last_error : cudaMalloc(it, size);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* it, cudaExtent size) {
  if (answer(it, cudaPitchedPtr{nullptr, 0, size.width, size.height}) != cudaSuccess) return last_error;
  return cudaMallocPitch(&it->ptr, &it->pitch, size.width, size.height * size.depth);
}

cudaError_t cudaFree(void* it) { return release(it); }
cudaError_t cudaFreeHost(void* it) { return release(it); }

/// What a graph allocates and frees is kept, for the graph's next launch.
cudaError_t cudaFreeAsync(void* it, cudaStream_t stream) {
  return copy_of_state(stream).capture != nullptr ? cudaSuccess : release(it);
}

cudaError_t cudaHostRegister(void* pointer, std::size_t size, unsigned) {
  const auto turn = take_turn();
  if (pointer == nullptr || size == 0) return noted(cudaErrorInvalidValue);
  const auto it = ask(topic::allocate, range{address_of(pointer), size, residence::registered}).take<range>();
  if (it.size != 0) the<memory_state>().on_host[it.start] = it;
  return require(it.size != 0, cudaErrorHostMemoryAlreadyRegistered);
}
cudaError_t cudaHostUnregister(void* it) { return release(it); }

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  return is_shared_with_kernels(address_of(on_host)) ? answer(on_device, on_host) : noted(cudaErrorInvalidValue);
}
cudaError_t cudaHostGetFlags(unsigned* flags, void*) { return answer(flags, unsigned{cudaHostAllocMapped}); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const auto it = ask(topic::locate, address_of(pointer)).take<range>();
  cudaPointerAttributes found{};
  found.device = cudaInvalidDeviceId;
  if (it.kind != residence::none) {
    found.type = it.kind == residence::managed ? cudaMemoryTypeManaged
                 : it.is_on_host()             ? cudaMemoryTypeHost
                                               : cudaMemoryTypeDevice;
    found.device = 0;
    found.devicePointer = const_cast<void*>(pointer);
  }
  if (!is_device_address(address_of(pointer))) found.hostPointer = const_cast<void*>(pointer);
  return answer(attributes, found);
}

cudaError_t cudaMemGetInfo(std::size_t* available, std::size_t* total) {
  const auto turn = take_turn();
  const std::size_t all = the<device>().properties.totalGlobalMem;
  if (available != nullptr) *available = all - the<memory_state>().device_bytes;
  if (total != nullptr) *total = all;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  const auto turn = take_turn();
  ask(topic::reset);
  the<memory_state>().device_bytes = 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int) { return answer(pool, cudaMemPool_t(16)); }
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int number) { return cudaDeviceGetDefaultMemPool(pool, number); }
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) { return new_handle(pool); }

COALESCE_DETAIL_ACCEPT(cudaDeviceSetMemPool)
COALESCE_DETAIL_ACCEPT(cudaMemPoolSetAttribute)
COALESCE_DETAIL_ACCEPT(cudaMemPoolSetAccess)
COALESCE_DETAIL_ACCEPT(cudaMemPoolTrimTo)
COALESCE_DETAIL_ACCEPT(cudaMemPoolDestroy)
COALESCE_DETAIL_ACCEPT(cudaMemAdvise)
COALESCE_DETAIL_ACCEPT(cudaMemAdvise_v2)
COALESCE_DETAIL_ACCEPT(cudaMemPrefetchAsync)
COALESCE_DETAIL_ACCEPT(cudaMemPrefetchAsync_v2)

// To the audit, whatever a kernel fetches from a texture is unknown. So an array needs no contents, as long as the
// program does not copy them back.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}
cudaError_t cudaMallocArray(cudaArray_t* it, const cudaChannelFormatDesc*, std::size_t, std::size_t, unsigned) {
  return new_handle(it);
}
cudaError_t cudaMalloc3DArray(cudaArray_t* it, const cudaChannelFormatDesc*, cudaExtent, unsigned) {
  return new_handle(it);
}
cudaError_t cudaCreateTextureObject(cudaTextureObject_t* it, const cudaResourceDesc*, const cudaTextureDesc*,
                                    const cudaResourceViewDesc*) {
  return new_handle(it);
}
COALESCE_DETAIL_ACCEPT(cudaMemcpyToArray)
COALESCE_DETAIL_ACCEPT(cudaMemcpy2DToArray)
COALESCE_DETAIL_ACCEPT(cudaMemcpy2DToArrayAsync)
COALESCE_DETAIL_ACCEPT(cudaDestroyTextureObject)
COALESCE_DETAIL_ACCEPT(cudaFreeArray)
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace coalescing::detail::auditing::programs::stand_in
