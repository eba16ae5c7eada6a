// The kernels that a description generates.
#pragma once

#include <coalesce/device/measure/arena.cuh>
#include <coalesce/device/measure/preparation.hpp>
#include <coalesce/device/measure/walk.cuh>

namespace coalescing::detail {

template <class Launch, class Part>
using ptx_of =
    ptx_instruction<has_two_ends<typename Launch::access> ? space::shared : Launch::traits::space, Part::how::operation,
                    static_cast<int>(Part::how::width), Launch::access::site::matrices>;

/// One thread's part of a warp. Under the counters, a converged warp issues each request `repeats` times. With `Timed`,
/// it issues each once, with the loops unrolled as in a hand-written kernel.
template <class Launch, bool Timed>
struct device_warp {
  using launch = Launch;
  static constexpr int unrolling = Timed ? 8 : 1;
  const arena& memory;
  int repeats;
  unsigned present;  // the lanes that exist
  unsigned zero;
  device_address base;
  thread_state<Launch> own;
  unsigned loaded = 0;
  unsigned long long sum = 0;

  __device__ __forceinline__ bool any(bool holds) const { return __any_sync(present, holds) != 0; }

  template <class... Parts>
  __device__ __forceinline__ void visit(mp::mp_list<Parts...> /*parts*/) {
    (visit<Parts>(), ...);
  }

  template <class Place>
  __device__ __forceinline__ integer offset_at() const {
    return own.value(typename place_expressions<Place>::byte_offset{}) + Place::traits::base_offset;
  }

  template <class Part>
  __device__ __forceinline__ lane_offsets offsets() const {
    lane_offsets at{offset_at<typename Part::place>(), 0};
    if constexpr (has_two_ends<typename Launch::access>) at.other = offset_at<typename Part::other_end>();
    return at;
  }

  template <class Part>
  __device__ __forceinline__ void visit() {
    using ptx = ptx_of<Launch, Part>;
    const bool names_a_row = ptx::matrices == 0 || (own.thread & 31) < 8 * ptx::matrices;
    bool active = own.stopped == 0 && names_a_row && own.value(typename Launch::access::guard{}) != 0;
    lane_offsets at{};
    if (active) at = offsets<Part>();
    if (active && !Timed) sum += fingerprint(at, own.thread);
    // The ballot also reconverges lanes that diverged while computing their addresses.
    unsigned together = present;
    if constexpr (!Timed || ptx::matrices != 0) together = __ballot_sync(present, active);
    if constexpr (ptx::matrices != 0) active = together != 0;
    if (!active) return;
    constexpr bool reversed = ptx::copies && Launch::traits::space == space::global;
    for (int piece = 0; piece < Part::how::pieces; ++piece) {
      const device_address from = memory.global + (reversed ? at.own : at.other) + piece * ptx::width;
#pragma unroll 1
      for (int left = Timed ? 1 : repeats; left > 0; --left) {
        loaded ^= ptx::issue(base + (reversed ? at.other : at.own) + piece * ptx::width, from, zero);
        base += zero;
        // Hide the mask from ptxas, which would otherwise drop the barrier and let lanes leave a retry loop diverged.
        if constexpr (ptx::retries && !Timed) __syncwarp(together ^ zero);
      }
    }
  }
};

template <class Launch>
using first_ptx = ptx_of<Launch, mp::mp_first<typename Launch::parts>>;

/// Each block is one warp, which emulates the launch's warps one after another. It runs alone on its multiprocessor,
/// because the shared-memory counters would count other traffic as conflicts. With no repeats it only sums the
/// fingerprint.
template <class Launch>
__global__ void __launch_bounds__(32)
    counted_kernel(const launch_inputs inputs, const arena memory, int repeats, unsigned long long* fingerprint_sum) {
  using ptx = first_ptx<Launch>;
  const int lane = static_cast<int>(threadIdx.x);
  const unsigned zero = memory.zero * lane;
  memory.prepare<ptx>(lane, 32);
  device_warp<Launch, false> warp{memory, repeats, ~0U, zero, memory.base<ptx::memory>() + zero, {inputs}};
  const integer warps = inputs.grid.x * inputs.grid.y * inputs.grid.z * Launch::warps;
#pragma unroll 1
  for (integer number = blockIdx.x; number < warps; number += gridDim.x) {
    warp.own.play(number / Launch::warps, static_cast<int>(number % Launch::warps) * 32 + lane);
    walker<typename Launch::loops>::run(warp);
  }
  ptx::finish();
  memory.keep(warp.loaded);
  if (repeats == 0) atomicAdd(fingerprint_sum, warp.sum);
}

/// The launch as it was described.
template <class Launch>
__global__ void __launch_bounds__(Launch::threads) timed_kernel(const launch_inputs inputs, const arena memory) {
  using ptx = first_ptx<Launch>;
  constexpr auto threads = static_cast<int>(Launch::threads);
  const auto narrow = [](auto index) { return static_cast<int>(index); };
  const int thread = narrow(threadIdx.x + Launch::size_x * (threadIdx.y + Launch::size_y * threadIdx.z));
  const unsigned present = (thread | 31) < threads ? ~0U : (1U << threads % 32) - 1;
  const unsigned zero = memory.zero * thread;
  memory.prepare<ptx>(thread, threads);
  const thread_state<Launch> own{inputs,
                                 thread,
                                 narrow(threadIdx.x),
                                 narrow(threadIdx.y),
                                 narrow(threadIdx.z),
                                 narrow(blockIdx.x),
                                 narrow(blockIdx.y),
                                 narrow(blockIdx.z)};
  device_warp<Launch, true> warp{memory, 1, present, zero, memory.base<ptx::memory>() + zero, own};
  walker<typename Launch::loops>::run(warp);
  ptx::finish();
  memory.keep(warp.loaded);
}

}  // namespace coalescing::detail
