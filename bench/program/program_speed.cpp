// What repeated launches cost coalesce-audit --run: 10,000 launches, of which 100 differ, against those 100 alone.
#include <benchmark/benchmark.h>
#include <coalesce/audit/binary/system.hpp>

#include <sys/resource.h>

namespace {

/// Of the command, its tools and the program together.
double processor_seconds() {
  rusage used{};
  getrusage(RUSAGE_CHILDREN, &used);
  return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
         static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

double seconds_for(const char* launches, bool is_in_place, const char* format) {
  const double before = processor_seconds();
  const auto run = coalescing::detail::auditing::run_tool(
      {AUDIT, "--run", "--no-gpu", format, "--", SCENARIOS, "repeats", launches, "100", is_in_place ? "0" : "1"});
  if (!run.succeeded) throw std::runtime_error(run.errors);
  return processor_seconds() - before;
}

void repeats(benchmark::State& state, bool is_in_place, const char* format) {
  for ([[maybe_unused]] auto _ : state) {
    const double distinct = seconds_for("100", is_in_place, format);
    state.counters["seconds_for_100"] = distinct;
    state.counters["10000_over_100"] = seconds_for("10000", is_in_place, format) / distinct;
  }
}

void once(benchmark::internal::Benchmark* it) { it->Iterations(1)->UseRealTime()->Unit(benchmark::kSecond); }

BENCHMARK_CAPTURE(repeats, same_data, false, "--brief")->Apply(once);
BENCHMARK_CAPTURE(repeats, same_data_as_json, false, "--json")->Apply(once);
BENCHMARK_CAPTURE(repeats, in_place, true, "--brief")->Apply(once);

}  // namespace

BENCHMARK_MAIN();
