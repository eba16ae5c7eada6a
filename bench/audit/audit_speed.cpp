// The speed and the memory of coalesce-audit, run as its users run it. So each time includes half a second of nvdisasm.
#include <benchmark/benchmark.h>
#include <coalesce/audit/binary/system.hpp>

#include <sys/resource.h>

#include <chrono>

namespace {

namespace inner = coalescing::detail::auditing;

struct launch {
  const char *kernel, *grid, *block, *arguments;
};

struct result {
  std::string json;
  double seconds, processor_seconds, peak_bytes;

  double number(const std::string& key) const {
    return std::stod(json.substr(json.find(key + "\":") + key.size() + 2));
  }
};

/// The peak is the highest of all children so far.
result used_by_children() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  const auto seconds = [](timeval it) {
    return static_cast<double>(it.tv_sec) + static_cast<double>(it.tv_usec) / 1e6;
  };
  return {"", std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(),
          seconds(used.ru_utime) + seconds(used.ru_stime), 1024.0 * static_cast<double>(used.ru_maxrss)};
}

result audit(const launch& it, const std::vector<std::string>& options) {
  std::vector<std::string> command = {AUDIT,   CUBIN,     "--json", "--kernel",    it.kernel,   "--grid",
                                      it.grid, "--block", it.block, "--arguments", it.arguments};
  command.insert(command.end(), options.begin(), options.end());
  const result before = used_by_children();
  const inner::tool_result run = inner::run_tool(command);
  if (!run.succeeded) throw std::runtime_error(run.errors);
  const result after = used_by_children();
  return {run.output, after.seconds - before.seconds, after.processor_seconds - before.processor_seconds,
          after.peak_bytes};
}

void memory(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    const result small = audit({"strided_store", "1", "32", "ptr,ptr,32,1,0"}, {"--all-blocks"});
    const result large = audit({"strided_store", "4194304", "32", "ptr,ptr,134217728,1,0"}, {"--all-blocks"});
    state.counters["peak"] = {small.peak_bytes, {}, benchmark::Counter::kIs1024};
    state.counters["growth"] = large.peak_bytes / small.peak_bytes;
  }
}

void all_blocks(benchmark::State& state, launch it) {
  for ([[maybe_unused]] auto _ : state) {
    const result one = audit(it, {"--all-blocks", "--threads", "1"}), all = audit(it, {"--all-blocks"});
    state.counters["warp_instructions/s/core"] = one.number("warp_instructions") / one.processor_seconds;
    state.counters["gain_on_all_cores"] = one.seconds / all.seconds;
  }
}

void sampled_sgemm(benchmark::State& state) {
  for ([[maybe_unused]] auto _ : state) {
    const result it = audit({"sgemm_register_tiled", "64,64", "256", "ptr,ptr,ptr,4096,4096,0.5"}, {});
    state.counters["processor_seconds"] = it.processor_seconds;
    state.counters["of_H200's_sectors"] = it.number("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum") / 276'824'064;
  }
}

void once(benchmark::internal::Benchmark* it) { it->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond); }

BENCHMARK(memory)->Apply(once);  // first, since no peak can be reset
BENCHMARK(sampled_sgemm)->Apply(once);
BENCHMARK_CAPTURE(all_blocks, sgemm, launch{"sgemm_register_tiled", "24,24", "256", "ptr,ptr,ptr,1536,1536,0.5"})
    ->Apply(once);
BENCHMARK_CAPTURE(all_blocks, transpose, launch{"transpose_tiled", "256,256", "32,8", "ptr,ptr,8192,8192"})
    ->Apply(once);
BENCHMARK_CAPTURE(all_blocks, stencil, launch{"stencil_2d", "512,512", "16,16", "ptr,ptr,8191,8191"})->Apply(once);
BENCHMARK_CAPTURE(all_blocks, reduction, launch{"reduce_shuffle", "131072", "256", "ptr,ptr,67108864"})->Apply(once);
BENCHMARK_CAPTURE(all_blocks, division, launch{"permute_divmod", "131072", "256", "ptr,ptr,32,64,128,128"})
    ->Apply(once);

}  // namespace

BENCHMARK_MAIN();
