// The time that a forecast takes, for each kernel of cases.hpp and for one stencil on ever larger grids.
#include <benchmark/benchmark.h>

#include "descriptions.hpp"

namespace {

void add(const timed::kernel_case& it) {
  benchmark::RegisterBenchmark(it.name.c_str(),
                               [it](benchmark::State& state) {
                                 const std::vector<int> keys = timed::keys_of(it);
                                 for ([[maybe_unused]] auto turn : state)
                                   benchmark::DoNotOptimize(timed::forecast_of(it, coalescing::h100, keys));
                               })
      ->Unit(benchmark::kMillisecond)
      ->MinTime(0.1);
}

}  // namespace

int main(int argc, char** argv) {
  for (const timed::kernel_case& it : timed::all_cases()) add(it);
  for (const int size : {1 << 6, 1 << 10, 1 << 14, 1 << 18})
    add({"grid_of_" + std::to_string(size) + "_squared", timed::kind::box_2d, 32, 8, size, 0});
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
