// Holds forecasts against the times of real kernels, and prints the error. bench/forecast/time_kernels.cu records them.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include "../../bench/forecast/descriptions.hpp"

namespace {

using namespace timed;

const std::string folder = COALESCE_SOURCE_DIR "/tests/forecast/";

double factor(double a, double b) { return std::max(a / b, b / a); }

void expect_error(const std::string& title, std::vector<double> factors, double most_for_any) {
  REQUIRE(factors.size() > 80);
  std::sort(factors.begin(), factors.end());
  const double median = factors[factors.size() / 2];
  const double ninth = factors[factors.size() * 9 / 10];
  std::printf("%s, %zu kernels: off by %.2f at the median, %.2f for 9 in 10, %.2f at worst\n", title.c_str(),
              factors.size(), median, ninth, factors.back());
  CHECK(median <= 1.14);
  CHECK(ninth <= 1.5);
  CHECK(factors.back() <= most_for_any);
}

std::map<std::string, double> read_times(const std::string& name) {
  std::ifstream file(folder + name);
  std::string kernel;
  std::getline(file, kernel);
  std::map<std::string, double> times;
  for (double microseconds = 0; file >> kernel >> microseconds;) times[kernel] = microseconds;
  return times;
}

struct outcome {
  kernel_case kernel;
  double measured, forecast;
};

/// Any change of block shape that gains under 5% must be forecast to gain less than any that gains over 30%.
void expect_gains_told_apart(const std::vector<outcome>& all) {
  std::vector<double> small, large;
  for (const outcome& before : all)
    for (const outcome& after : all) {
      const kernel_case& it = before.kernel;
      if (it.kind < kind::stencil_2d || it.kind > kind::stencil_3d || it.kind != after.kernel.kind ||
          it.size != after.kernel.size)
        continue;
      const double gain = before.measured / after.measured;
      if (gain < 1.05) small.push_back(before.forecast / after.forecast);
      if (gain > 1.3) large.push_back(before.forecast / after.forecast);
    }
  REQUIRE(large.size() > 20);
  const double best_small = *std::max_element(small.begin(), small.end());
  const double worst_large = *std::min_element(large.begin(), large.end());
  std::printf("stencils: %zu small gains are forecast as at most %.2f, and %zu large ones as at least %.2f\n",
              small.size(), best_small, large.size(), worst_large);
  CHECK(best_small < worst_large);
}

void expect_everyday_kernels(const co::gpu_rates& gpu, const std::map<std::string, double>& times) {
  std::vector<outcome> all;
  std::vector<double> factors;
  for (const kernel_case& it : all_cases()) {
    if (times.at(it.name) < 15) continue;  // the host cannot enqueue launches that quickly
    all.push_back({it, times.at(it.name), forecast_of(it, gpu, keys_of(it)).microseconds});
    factors.push_back(factor(all.back().measured, all.back().forecast));
  }
  expect_error(std::string("everyday kernels on ") + gpu.name, factors, 6.5);
  expect_gains_told_apart(all);
}

void expect_affine_kernels(const char* table, const co::gpu_rates& gpu, const std::map<std::string, double>& times) {
  std::vector<double> factors;
  for (const affine_kernel& it : read_affine_table(folder + table))
    factors.push_back(factor(forecast_of(it, gpu).microseconds, times.at(it.name)));
  expect_error(table + std::string(" on ") + gpu.name, factors, 2.5);
}

}  // namespace

TEST_CASE("affine kernels on an H100: times, and the bytes that loads read from DRAM") {
  std::vector<double> factors;
  for (const affine_kernel& it : read_affine_table(folder + "h100-traffic.tsv")) {
    CAPTURE(it.name);
    const co::estimate found = forecast_of(it, co::h100);
    factors.push_back(factor(found.microseconds, it.microseconds));
    if (it.store.turns == 0) CHECK(factor(found.dram_bytes_read, it.dram_bytes_read) <= 1.25);
  }
  expect_error("h100-traffic.tsv on H100", factors, 2.5);
}

TEST_CASE("affine kernels that the model was not developed on") {
  std::vector<double> factors;
  for (const affine_kernel& it : read_affine_table(folder + "h100-random.tsv"))
    factors.push_back(factor(forecast_of(it, co::h100).microseconds, it.microseconds));
  expect_error("h100-random.tsv on H100", factors, 2.5);
}

TEST_CASE("everyday kernels on an H100") { expect_everyday_kernels(co::h100, read_times("h100-times.tsv")); }

TEST_CASE("the same model with the measured rates of an H200") {
  const std::map<std::string, double> times = read_times("h200-times.tsv");
  expect_affine_kernels("h100-traffic.tsv", co::h200, times);
  expect_affine_kernels("random-kernels.tsv", co::h200, times);
  expect_everyday_kernels(co::h200, times);
}
