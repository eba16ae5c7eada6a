// Prints what coalesce predicts for each example. With a GPU, also checks each kernel against the CPU and times it.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <string_view>

#include "support/catalogue.hpp"
#include "support/gpu.hpp"

namespace {

using namespace examples;

constexpr int skipped = 77;

double median_seconds(const trial& run) {
  std::vector<double> times(21);
  for (double& time : times) time = gpu::seconds_of(run.launch);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// Returns whether the kernel's result is right.
bool run_and_print(const variant& version, bool timed) {
  const trial run = version.prepare();
  run.launch();
  const bool right = run.matches_cpu();
  if (timed) std::printf(", measured %5.1f us", median_seconds(run) * 1e6);
  std::printf("  %s", right ? "matches the CPU" : "DIFFERS FROM THE CPU");
  return right;
}

int show(bool timed) {
  const char* const obstacle = gpu::why_unavailable();
  if (obstacle == nullptr && !timed) gpu::run_blocks_alone();
  const bool is_h200 = obstacle == nullptr && std::string_view(gpu::name()).find("H200") != std::string_view::npos;
  const coalescing::gpu_rates& rates = is_h200 ? coalescing::h200 : coalescing::h100;
  bool all_right = true;
  int number = 0;
  for (const example& each : catalogue()) {
    std::printf("%d. %s\n", ++number, each.title);
    for (const variant& version : each.variants) {
      const totals& cost = version.featured;
      std::printf("   %-18s  %-22s  %5.2f %-10s a request, %5.2f x ideal", version.kernel, version.layout,
                  cost.per_request(), version.unit, cost.per_request() / cost.ideal_per_request());
      std::printf(", forecast %5.1f us", version.forecast(rates));
      if (obstacle == nullptr && !run_and_print(version, timed)) all_right = false;
      std::printf("\n");
    }
  }
  std::printf("A forecast is an estimate of memory time, here for an %s.\n", rates.name);
  if (obstacle != nullptr) {
    std::printf("These are predictions. Nothing was measured: %s.\n", obstacle);
    return skipped;
  }
  std::printf("Run on: %s\n", gpu::name());
  return all_right ? 0 : 1;
}

void print_predictions() {
  std::printf("kernel\tlayout\taccess\trequests\ttransactions\tideal\n");
  for (const example& each : catalogue()) {
    for (const variant& version : each.variants) {
      const auto print = [&](const char* access, const totals& cost) {
        std::printf("%s\t%s\t%s\t%lld\t%lld\t%lld\n", version.kernel, version.layout, access, cost.requests,
                    cost.transactions, cost.ideal);
      };
      print("global_op_ld", version.predicted.global_loads);
      print("global_op_st", version.predicted.global_stores);
      print("shared_op_ld", version.predicted.shared_loads);
      print("shared_op_st", version.predicted.shared_stores);
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view option = argc == 2 ? argv[1] : "";
  if (argc == 1 || option == "--once") return show(/*timed=*/argc == 1);
  if (option == "--predictions") {
    print_predictions();
    return 0;
  }
  std::fprintf(stderr,
               "usage: %s [--once | --predictions]\n"
               "  --once         launch each kernel once, one block to a multiprocessor, for a profiler\n"
               "  --predictions  print each kernel's totals as tab-separated values\n",
               argv[0]);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "\nerror: %s\n", error.what());
  return 1;
}
