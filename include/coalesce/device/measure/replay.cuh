// Issues recorded requests again, one at a time, under the counters or under a clock.
#pragma once

#include <algorithm>
#include <coalesce/device/measure/arena.cuh>
#include <coalesce/device/measure/clock.hpp>
#include <coalesce/device/measure/counters.cuh>

namespace coalescing::detail {

inline constexpr int warp_lanes = 32;

/// One request as a kernel reads it. For a copy, `at` is the shared end.
struct replayed_request {
  int at[warp_lanes];  // negative for an inactive lane
  int from[warp_lanes];
};

inline constexpr int clock_warps = 16;  // enough to keep shared memory busy
inline constexpr int clock_repeats = 256;

template <class Instruction>
__global__ void replay_kernel(arena memory, const replayed_request* asked, int repeats) {
  const int lane = static_cast<int>(threadIdx.x);
  const int offset = asked->at[lane];
  const device_address from = memory.global + asked->from[lane];
  const unsigned zero = memory.zero * lane;
  device_address at = memory.base<Instruction::memory>() + offset;
  unsigned loaded = 0;
  memory.prepare<Instruction>(lane, warp_lanes);
#pragma unroll 1
  for (int left = offset < 0 ? 0 : repeats; left > 0; --left, at += zero) loaded ^= Instruction::issue(at, from, zero);
  Instruction::finish();
  memory.keep(loaded ^ static_cast<unsigned>(from));  // so that the table is read even with no repeats
}

/// Each block times one request.
template <class Instruction>
__global__ void clock_kernel(arena memory, const replayed_request* asked, long long* cycles) {
  const int lane = static_cast<int>(threadIdx.x) % warp_lanes;
  const int offset = asked[blockIdx.x].at[lane];
  const unsigned zero = memory.zero * lane;
  device_address at = memory.base<space::shared>() + offset;
  unsigned loaded = 0;
  __syncthreads();
  const long long start = clock64();
  if (offset >= 0) {
#pragma unroll 16
    for (int i = 0; i < clock_repeats; ++i, at += zero) loaded ^= Instruction::issue(at, 0, zero);
  }
  memory.keep(loaded);
  __syncthreads();
  if (threadIdx.x == 0) cycles[blockIdx.x] = clock64() - start;
}

struct replay_plan {
  std::vector<replayed_request> requests;
  long long reach = 0;  // bytes past offset 0, in any memory
};

inline replay_plan plan_replay(const std::vector<request>& requests) {
  replay_plan plan{std::vector<replayed_request>(requests.size())};
  for (std::size_t i = 0; i < requests.size(); ++i) {
    const request& asked = requests[i];
    const bool reversed = is_copy(asked.op) && asked.space == space::global;
    for (int lane = 0; lane < warp_lanes; ++lane) {
      const bool active = (asked.active >> lane & 1) != 0;
      const long long at = reversed ? asked.source[lane] : asked.address[lane];
      const long long from = reversed ? asked.address[lane] : asked.source[lane];
      // A lane that supplies no row must still execute a matrix instruction, or the warp hangs.
      plan.requests[i].at[lane] = active ? static_cast<int>(at) : is_matrix(asked.op) ? 0 : -1;
      plan.requests[i].from[lane] = active ? static_cast<int>(from) : 0;
      if (active) plan.reach = std::max({plan.reach, at + asked.width, from + asked.width});
    }
  }
  return plan;
}

/// Reads each request's counters. The requests are all of this instruction, aligned, and at small offsets.
template <class Instruction>
std::vector<reading> count_requests(const gpu_facts& gpu, const std::vector<request>& requests) {
  const auto kernel = replay_kernel<Instruction>;
  require_instruction<Instruction>(gpu, kernel);
  if (requests.empty()) return {};
  const replay_plan plan = plan_replay(requests);
  const device_array<replayed_request> table(plan.requests);
  const device_array<char> global(static_cast<std::size_t>(plan.reach));
  const long long shared_bytes = Instruction::memory == space::shared ? plan.reach : 0;
  const std::size_t asked_bytes = reserve_shared(gpu, kernel, shared_bytes);
  const arena memory{reinterpret_cast<device_address>(global.data()), static_cast<int>(shared_bytes)};

  // Range 0 issues no request, and so measures the kernel's own overhead.
  constexpr std::size_t batch = 512;
  const metric_plan metrics = metrics_for(requests.front().space, Instruction::operation);
  counter_reader reader(gpu, metrics.names, batch + 1);
  std::vector<reading> readings;
  for (std::size_t first = 0; first < requests.size(); first += batch) {
    const std::size_t count = std::min(batch, requests.size() - first);
    const counter_rows rows = reader.read(count + 1, [&] {
      start_kernel(kernel, 1, warp_lanes, asked_bytes, memory, table.data(), 0);
      for (std::size_t i = 0; i < count; ++i)
        start_kernel(kernel, 1, warp_lanes, asked_bytes, memory, table.data() + first + i, 1);
    });
    for (std::size_t i = 1; i <= count; ++i) readings.push_back(metrics.between(rows[0], rows[i]));
  }
  return readings;
}

/// The cycles of each request. Takes the minimum of a few tries, since interruptions only add time.
template <class Instruction>
std::vector<double> cycles_of(const gpu_facts& gpu, const std::vector<request>& requests) {
  const auto kernel = clock_kernel<Instruction>;
  require_instruction<Instruction>(gpu, kernel);
  const replay_plan plan = plan_replay(requests);
  const device_array<replayed_request> table(plan.requests);
  const device_array<long long> cycles(requests.size());
  // All of a multiprocessor's shared memory, so that no two blocks share one.
  const std::size_t bytes = reserve_shared(gpu, kernel, std::max(plan.reach, gpu.shared_bytes - shared_boundary));
  std::vector<double> least(requests.size(), HUGE_VAL);
  for (int attempt = 0; attempt < 3 && !requests.empty(); ++attempt) {
    start_kernel(kernel, static_cast<unsigned>(requests.size()), clock_warps * warp_lanes, bytes, arena{}, table.data(),
                 cycles.data());
    finish_kernels();
    const std::vector<long long> taken = cycles.to_host();
    for (std::size_t i = 0; i < taken.size(); ++i)
      least[i] = std::min(least[i], static_cast<double>(taken[i]) / (clock_warps * clock_repeats));
  }
  return least;
}

/// The cycles of one wavefront on this GPU, from 32 and from 16 lanes reading different words of one bank.
template <class WordLoad = ptx_instruction<space::shared, op::load, 4>>
double cycles_of_a_wavefront(const gpu_facts& gpu) {
  std::vector<request> columns(2, request{space::shared, op::load, 4});
  for (int lane = 0; lane < warp_lanes; ++lane) {
    columns[0].set(lane, 128LL * lane);
    columns[1].set(lane, 128LL * (lane % 16));
  }
  const std::vector<double> cycles = cycles_of<WordLoad>(gpu, columns);
  return std::max(1.0, std::round((cycles[0] - cycles[1]) / 16));
}

/// Each request's time, in wavefronts.
template <class Instruction>
std::vector<double> time_requests(const gpu_facts& gpu, const std::vector<request>& requests) {
  const double unit = cycles_of_a_wavefront(gpu);
  std::vector<double> times = cycles_of<Instruction>(gpu, requests);
  for (double& time : times) time /= unit;
  return times;
}

}  // namespace coalescing::detail
