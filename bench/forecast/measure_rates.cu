// Measures a `gpu_rates` for the current GPU, and prints it as source. Each rate is that of one kernel which nothing
// else limits. It needs 2 GiB of the GPU's memory, and a few seconds in which nothing else runs there.
#include <cmath>
#include <coalesce/forecast.hpp>
#include <cstdio>

#include "timing.cuh"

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

/// Each load waits for the one before it. Being volatile, it goes past L1.
__global__ void chase(const volatile float* in, float* out, int stride) {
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
    measure_dram();
    measure_l2(card.l2CacheSize);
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
    gpu.l2_ns = nanoseconds_each(steps, [&] { chase<<<1, 1>>>(in, out, 64); });
    int fresh = 0;
    gpu.dram_ns = nanoseconds_each(steps, [&] { chase<<<1, 1>>>(in + (fresh++ << 22), out, 1056); });

    // With all the shared memory taken, a block cannot start until the one before it has ended.
    expect_success(cudaFuncSetAttribute(copy<1>, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared_bytes),
                   "asking for shared memory");
    gpu.block_ns =
        nanoseconds_each(
            512, [&] { copy<1><<<512 * gpu.multiprocessors, 512, most_shared_bytes>>>(in, out, nullptr, 0, 0); }) -
        gpu.dram_ns;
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
    std::printf("    %.1f, %.2f, %.0f, %.0f, %.0f, %.0f};\n", it.launch_us, it.dispatch_ns, it.block_ns, it.l2_ns,
                it.dram_ns, it.barrier_ns);
  });
}
