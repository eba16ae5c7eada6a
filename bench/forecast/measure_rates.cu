// Measures a `gpu_rates` for the current GPU, and prints it as source. Each rate is that of one kernel which nothing
// else limits. It needs 2 GiB of the GPU's memory, and a few seconds in which nothing else runs there.
#include <cmath>
#include <coalesce/forecast.hpp>
#include <coalesce/forecast/memory_queues.hpp>
#include <cstdio>

#include "core_rates.cuh"

namespace {

namespace co = coalescing;
using namespace timed;

constexpr long long gibibyte = 1 << 30;
constexpr int steps = 2000;

__global__ void do_nothing() {}

__global__ void read_one_bank(float* out) {
  __shared__ float words[32 * 32];
  const volatile float* const own = &words[threadIdx.x % 32 * 32];
  float sum = 0;
  for (int i = 0; i < steps; ++i) sum += *own;
  if (sum == -1.5F) *out = sum;
}

__global__ void add_to_one_line(float* out) { atomicAdd(&out[threadIdx.x % 32], 1.0F); }

/// Each load waits for the one before it. If it is volatile, it goes past L1.
template <class Float>
__global__ void chase(const Float* in, float* out, int stride) {
  int at = 0;
  for (int i = 0; i < steps; ++i) at += stride + (in[at] == -1.5F ? 1 : 0);
  if (at == -1) *out = 0;
}

__global__ void pass_round(float* out) {
  __shared__ volatile float words[256];
  for (int i = 0; i < steps; ++i) {
    if (threadIdx.x < 32) words[threadIdx.x] = words[threadIdx.x] + words[threadIdx.x + 32];
    __syncthreads();
  }
  if (words[0] == -1.5F) *out = 0;
}

/// Each thread has one load in flight, so the threads set how busy the memory is. `mask` keeps them within a power of
/// two.
template <bool Writes>
__global__ void stream(const float* in, float* out, int turns, unsigned mask) {
#pragma unroll 1
  for (unsigned at = column(); turns-- > 0; at += gridDim.x * blockDim.x) {
    float value = 0;
    asm volatile("ld.global.cg.f32 %0, [%1];" : "=f"(value) : "l"(&in[at & mask]));
    if (Writes || value == -1.5F) out[at & mask] = value;
  }
}

template <int Floats>
__global__ void copy_record(const float* in, float* out) {
  float values[Floats];
  for (int j = 0; j < Floats; ++j) values[j] = in[column() * Floats + j];
  for (int j = 0; j < Floats; ++j) out[column() * Floats + j] = values[j];
}

class rate_meter {
 public:
  co::gpu_rates gpu{};

  explicit rate_meter(const cudaDeviceProp& card) {
    gpu.multiprocessors = card.multiProcessorCount;
    gpu.resident_threads = card.maxThreadsPerMultiProcessor;
    gpu.resident_blocks = card.maxBlocksPerMultiProcessor;
    gpu.l1_kilobytes = std::ceil(static_cast<double>(card.sharedMemPerMultiprocessor) / 32768) * 32;
    for (int i = 0; i < 50; ++i) sweep(load, 32, 32, gibibyte);  // to raise the clocks
    gpu.launch_us = std::max(0.0, 2 * sweep(store, 32, 32, small_, 256) - sweep(store, 32, 32, small_, 512));
    measure_latencies(static_cast<int>(card.sharedMemPerBlockOptin));
    measure_core(card);
    measure_dram();
    measure_l2(card.l2CacheSize);
    measure_queues();
    measure_merging(std::integer_sequence<int, 2, 3, 4, 5, 6, 7, 8>{});
    measure_early_fills();
  }

 private:
  enum sides { load = 1, store = 2, both = 3 };

  /// Moves the first `used` floats of every `pitch`, through `bytes`, `laps` times over.
  double sweep(sides moved, int used, int pitch, long long bytes, int laps = 1, int start = 0) const {
    const long long turn = 256LL / used * pitch;
    const auto side = [&](sides which) {
      return affine_side{(moved & which) != 0 ? 8 : 0, 1, pitch, 8 * turn, 0, turn, start};
    };
    return memory_.time(affine_kernel{"", 4, used, 256 / used, static_cast<int>(bytes / (32 * turn)), laps, side(load),
                                      side(store), 0, 0});
  }

  double picoseconds_a_pitch(sides moved, int used, int pitch, long long bytes, int laps = 1) const {
    return (sweep(moved, used, pitch, bytes, laps) - gpu.launch_us) * 1e6 * 4 * pitch /
           static_cast<double>(bytes * laps);
  }

  template <class Launch>
  double nanoseconds_each(double count, Launch launch) const {
    return (microseconds_of(launch) - gpu.launch_us) * 1000 / count;
  }

  void measure_latencies(int most_shared_bytes) {
    float* const in = memory_.in();
    float* const out = memory_.out();
    gpu.gigahertz = 1 / nanoseconds_each(8.0 * 32 * steps, [&] { read_one_bank<<<gpu.multiprocessors, 256>>>(out); });
    gpu.dispatch_ns = nanoseconds_each(1 << 20, [] { do_nothing<<<1 << 20, 32>>>(); });
    gpu.barrier_ns = nanoseconds_each(steps, [&] { pass_round<<<1, 256>>>(out); });
    gpu.l2_ns = nanoseconds_each(steps, [&] { chase<volatile float><<<1, 1>>>(in, out, 64); });
    int fresh = 0;
    gpu.dram_ns = nanoseconds_each(steps, [&] { chase<volatile float><<<1, 1>>>(in + (fresh++ << 22), out, 1056); });

    // With all the shared memory taken, a block cannot start until the one before it has ended.
    expect_success(cudaFuncSetAttribute(copy<1>, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes),
                   "asking for shared memory");
    gpu.block_ns =
        nanoseconds_each(
            512, [&] { copy<1><<<512 * gpu.multiprocessors, 512, most_shared_bytes>>>(in, out, nullptr, 0, 0); }) -
        gpu.dram_ns;
  }

  void measure_core(const cudaDeviceProp& card) {
    gpu.core = core_meter(card, gpu).core;
    const auto cycles_each = [this](double count, auto launch) {
      return nanoseconds_each(count, launch) * gpu.gigahertz;
    };
    gpu.core.use_latency =
        cycles_each(steps, [&] { chase<float><<<1, 1>>>(memory_.in(), memory_.out(), 0); }) - gpu.core.l1_latency;
    const auto most_shared_bytes = static_cast<int>(card.sharedMemPerBlockOptin);
    expect_success(cudaFuncSetAttribute(do_nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes),
                   "asking for shared memory");
    gpu.core.block_latency =
        cycles_each(512, [&] { do_nothing<<<512 * gpu.multiprocessors, 32, most_shared_bytes>>>(); });
  }

  void measure_dram() {
    gpu.dram_gb_per_s = 128'000 / picoseconds_a_pitch(load, 32, 32, gibibyte);
    gpu.copy_gb_per_s = 256'000 / picoseconds_a_pitch(both, 32, 32, gibibyte);
    gpu.dram_line_ps = picoseconds_a_pitch(store, 8, 32, gibibyte);
    gpu.dram_page_ps = (picoseconds_a_pitch(load, 8, 128, gibibyte) + picoseconds_a_pitch(store, 8, 128, gibibyte)) / 2;
  }

  void measure_l2(long long stated_bytes) {
    gpu.write_sector_ps = picoseconds_a_pitch(store, 32, 32, small_, 512) / 4;
    gpu.partial_sector_ps = picoseconds_a_pitch(store, 4, 8, small_, 512);
    gpu.write_line_ps = picoseconds_a_pitch(store, 8, 32, small_, 512);
    gpu.hot_atomic_ns = nanoseconds_each(4 << 16, [&] { add_to_one_line<<<1 << 13, 256>>>(memory_.out()); });

    const auto pace = [this](long long bytes) {
      return picoseconds_a_pitch(load, 32, 32, bytes, static_cast<int>(gibibyte / bytes));
    };
    const double midway = (pace(small_) + pace(gibibyte)) / 2;
    long long bytes = small_;
    while (bytes < 2 * stated_bytes && pace(bytes) < midway) bytes += 1 << 20;
    gpu.l2_megabytes = static_cast<double>(bytes >> 20);
  }

  /// What a turn takes more on a busy GPU than on a nearly idle one, scaled to a level that is two-thirds busy.
  template <bool Writes>
  double queue_ns(int threads_on_one, long long bytes, double bytes_a_ns) const {
    constexpr int turns = 400;
    const auto turn_ns = [&](int threads) {
      return nanoseconds_each(turns, [&] {
        stream<Writes><<<gpu.multiprocessors * threads / 256, 256>>>(memory_.in(), memory_.out(), turns,
                                                                     static_cast<unsigned>(bytes / 4 - 1));
      });
    };
    const auto growth = [&](int threads, double ns) {
      return co::detail::forecasting::queue_growth(
          std::min(1.0, (Writes ? 8.0 : 4.0) * threads * gpu.multiprocessors / ns / bytes_a_ns));
    };
    const double idle = turn_ns(256), busy = turn_ns(threads_on_one);
    return std::max(0.0, (busy - idle) / (growth(threads_on_one, busy) - growth(256, idle)));
  }

  void measure_queues() {
    gpu.core.l2_queue_ns = queue_ns<false>(gpu.resident_threads, small_, 32 * gpu.multiprocessors * gpu.gigahertz);
    gpu.core.dram_queue_ns = queue_ns<false>(gpu.resident_threads, gibibyte, gpu.dram_gb_per_s);
    gpu.core.copy_queue_ns = queue_ns<true>(gpu.resident_threads / 2, gibibyte, gpu.copy_gb_per_s);
  }

  /// Stores count as merged while their time is nearer to that of whole sectors than to that of sending each.
  template <int... Floats>
  void measure_merging(std::integer_sequence<int, Floats...> /*sizes*/) {
    const auto merges = [this](int floats, void (*kernel)(const float*, float*)) {
      const double each =
          1000 * nanoseconds_each(floats << 20, [&] { kernel<<<1 << 15, 256>>>(memory_.in(), memory_.out()); });
      return each * each < 64'000 / gpu.copy_gb_per_s * floats * gpu.partial_sector_ps;
    };
    gpu.merged_store_lines = std::max({(merges(Floats, copy_record<Floats>) ? Floats : 1)...});
  }

  /// No counter says how many lines are filled early. So this is the cost at which the model gives the time of stores
  /// that are one float off a sector.
  void measure_early_fills() {
    using namespace co::symbols;
    constexpr auto off_sector = co::store<co::global<float>>(bx * 2048_c + co::loop<'j', 0, 2048, 256> + tx + 1_c)
                                    .over(co::block<256>, co::grid<gibibyte / 8192>);
    const double measured = sweep(store, 32, 32, gibibyte, 1, 1);
    gpu.name = "";
    for (double step = 512; step >= 1; step /= 2) {
      gpu.early_fill_ps += step;
      if (co::forecast(off_sector, gpu).microseconds > measured) gpu.early_fill_ps -= step;
    }
  }

  buffers memory_{gibibyte + 4096};
  long long small_ = 2 << 20;  // bytes that any L2 holds
};

}  // namespace

int main() {
  return on_a_gpu([](const auto& found) {
    cudaDeviceProp card{};
    expect_success(cudaGetDeviceProperties(&card, found.device), "reading the GPU's properties");
    const co::gpu_rates it = rate_meter(card).gpu;
    std::printf("inline constexpr coalescing::gpu_rates my_gpu{\"%s\",\n", card.name);
    std::printf("    %d, %d, %d, %.0f, %.2f, %d,\n", it.multiprocessors, it.resident_threads, it.resident_blocks,
                it.l1_kilobytes, it.gigahertz, it.merged_store_lines);
    std::printf("    %.0f, %.1f, %.1f, %.1f, %.2f,\n", it.l2_megabytes, it.write_sector_ps, it.partial_sector_ps,
                it.write_line_ps, it.hot_atomic_ns);
    std::printf("    %.0f, %.0f, %.1f, %.1f, %.0f,\n", it.dram_gb_per_s, it.copy_gb_per_s, it.dram_line_ps,
                it.dram_page_ps, it.early_fill_ps);
    std::printf("    %.1f, %.2f, %.0f, %.0f, %.0f, %.0f,\n", it.launch_us, it.dispatch_ns, it.block_ns, it.l2_ns,
                it.dram_ns, it.barrier_ns);
    const co::core_rates& core = it.core;
    std::printf("    {%d, %.0f,\n", core.registers, core.shared_kilobytes);
    std::printf("     %.2f, %.2f, %.2f, %.2f, %.2f, %.2f, %.0f, %.0f,\n", core.float_cycles, core.integer_cycles,
                core.half_cycles, core.double_cycles, core.special_cycles, core.address_cycles, core.mma_products,
                core.wgmma_products);
    std::printf("     %.0f, %.0f, %.0f, %.0f, %.0f, %.0f,\n", core.special_latency, core.shared_latency,
                core.l1_latency, core.use_latency, core.barrier_latency, core.block_latency);
    std::printf("     %.0f, %.0f, %.0f}};\n", core.l2_queue_ns, core.dram_queue_ns, core.copy_queue_ns);
  });
}
