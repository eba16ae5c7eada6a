// Copies a buffer into another layout, on the GPU.
#pragma once

#include <coalesce/device/view/convert.hpp>

#include <cuda_runtime.h>

namespace coalescing {
namespace detail::views {

inline constexpr int conversion_threads = 256;
inline constexpr integer largest_stage = 48 * 1024;

/// Records that lie side by side from a 16-byte boundary, so that a block can move its share as whole vectors.
template <class Traits>
inline constexpr bool is_plain_array =
    !Traits::arrangement::splits && std::is_same_v<typename Traits::layout, linear> && Traits::base_alignment >= 16 &&
    Traits::base_offset % 16 == 0 && sizeof(typename Traits::element) * conversion_threads <= largest_stage;

template <class Plan>
__global__ void __launch_bounds__(conversion_threads) convert_directly(Plan plan) {
  const integer step = integer{gridDim.x} * conversion_threads;
  for (integer i = integer{blockIdx.x} * conversion_threads + threadIdx.x; i < plan.count; i += step) plan.copy(i);
}

/// The whole block copies `bytes`, at most `Most`, between two 16-byte boundaries.
template <int Most>
__device__ __forceinline__ void copy_as_vectors(char* to, const char* from, int bytes) {
  constexpr int turns = (Most / 16 + conversion_threads - 1) / conversion_threads;
  const int first = static_cast<int>(threadIdx.x);
  uint4 held[turns];  // all loads are in flight before the first store
#pragma unroll
  for (int turn = 0, i = first; turn < turns; ++turn, i += conversion_threads)
    if (i < bytes / 16) held[turn] = reinterpret_cast<const uint4*>(from)[i];
#pragma unroll
  for (int turn = 0, i = first; turn < turns; ++turn, i += conversion_threads)
    if (i < bytes / 16) reinterpret_cast<uint4*>(to)[i] = held[turn];
  if (first < bytes % 16) to[bytes / 16 * 16 + first] = from[bytes / 16 * 16 + first];
}

/// The AoS end passes through shared memory, so that global memory sees no stride at either end.
template <bool FromAos, int PerThread, class Plan>
__global__ void __launch_bounds__(conversion_threads) convert_through_shared(Plan plan) {
  using element = typename Plan::element;
  constexpr int records = conversion_threads * PerThread;
  constexpr int size = sizeof(element);
  constexpr std::size_t alignment = alignof(element) > 16 ? alignof(element) : 16;
  __shared__ __align__(alignment) char stage[records * size];
  const integer first = integer{blockIdx.x} * records;
  const int count = plan.count - first < records ? static_cast<int>(plan.count - first) : records;

  if constexpr (FromAos) {
    copy_as_vectors<records * size>(stage, plan.from.frame.memory.base + first * size, count * size);
    __syncthreads();
  }
#pragma unroll
  for (int turn = 0, i = static_cast<int>(threadIdx.x); turn < PerThread; ++turn, i += conversion_threads) {
    if (i >= count) break;
    element& staged = reinterpret_cast<element*>(stage)[i];
    if constexpr (FromAos) {
      const element value = staged;
      Plan::location_in(plan.to, first + i).template move<false>(value);
    } else {
      element value{};
      Plan::location_in(plan.from, first + i).template move<true>(value);
      staged = value;
    }
  }
  if constexpr (!FromAos) {
    __syncthreads();
    copy_as_vectors<records * size>(plan.to.frame.memory.base + first * size, stage, count * size);
  }
}

/// Returns this launch's own status. After `<<<...>>>`, `cudaGetLastError` would return and clear an earlier call's
/// error.
template <class Plan>
cudaError_t launch_with(void (*kernel)(Plan), Plan plan, integer blocks, cudaStream_t stream) {
  void* arguments[] = {&plan};
  return cudaLaunchKernel(kernel, static_cast<unsigned>(blocks), conversion_threads, arguments, 0, stream);
}

/// `PerThread` records for each thread make a stage of about this many bytes.
inline constexpr integer preferred_stage = 16 * 1024;

template <class Plan>
cudaError_t launch_conversion(const Plan& plan, cudaStream_t stream) {
  using to = typename Plan::to_traits;
  using from = typename Plan::from_traits;
  constexpr bool from_aos = is_plain_array<from> && to::arrangement::splits;
  constexpr bool to_aos = is_plain_array<to> && from::arrangement::splits;
  if (plan.count == 0) return cudaSuccess;
  if constexpr ((from_aos || to_aos) && std::is_class_v<typename Plan::element>) {
    constexpr int per_thread =
        least(most(preferred_stage / (sizeof(typename Plan::element) * conversion_threads), 1), 8);
    const void* records = nullptr;
    if constexpr (from_aos)
      records = plan.from.frame.memory.base;
    else
      records = plan.to.frame.memory.base;
    const integer blocks = ceil_divide(plan.count, conversion_threads * per_thread);
    if (reinterpret_cast<std::size_t>(records) % 16 == 0 && blocks <= largest_grid.x)
      return launch_with(convert_through_shared<from_aos, per_thread, Plan>, plan, blocks, stream);
  }
  const integer blocks = least(ceil_divide(plan.count, conversion_threads), largest_grid.x);
  return launch_with(convert_directly<Plan>, plan, blocks, stream);
}

}  // namespace detail::views

/// As `convert`, between two buffers in the GPU's memory. It queues one kernel on the stream, and gives the launch's
/// status.
template <class To, class From, class ToMemory, class FromMemory, class... Values,
          detail::if_fine<detail::views::conversion_mistake<To, From, ToMemory&, FromMemory&, Values...>> = 0>
[[nodiscard]] cudaError_t convert_on_device(cudaStream_t stream, ToMemory&& to, FromMemory&& from, Values... values) {
  return detail::views::launch_conversion(detail::views::plan_conversion<To, From>(to, from, values...), stream);
}
template <class To, class From, class ToMemory, class FromMemory, class... Values>
detail::if_mistaken<detail::views::conversion_mistake<To, From, ToMemory&, FromMemory&, Values...>> convert_on_device(
    cudaStream_t, ToMemory&&, FromMemory&&, Values...);

}  // namespace coalescing
