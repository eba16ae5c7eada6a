// The examples as plain data, for the programs that print, time and profile them.
#pragma once

#include <coalesce/forecast/rates.hpp>
#include <functional>
#include <vector>

namespace examples {

// Predicted figures of one launch.
struct totals {
  long long requests = 0;
  long long transactions = 0;
  long long ideal = 0;

  double per_request() const { return static_cast<double>(transactions) / static_cast<double>(requests); }
  double ideal_per_request() const { return static_cast<double>(ideal) / static_cast<double>(requests); }
};

// Every memory instruction of a kernel, grouped as the GPU's counters group them.
struct traffic {
  totals global_loads{};
  totals global_stores{};
  totals shared_loads{};
  totals shared_stores{};
};

// A kernel with its data on the GPU.
struct trial {
  std::function<void()> launch;
  std::function<bool()> matches_cpu;
};

// One version of an example's kernel.
struct variant {
  const char* kernel;  // The name of the __global__ function.
  const char* layout;
  const char* unit;  // Of `featured`: sectors or wavefronts.
  totals featured;   // The access that the example is about.
  traffic predicted;
  double (*forecast)(const coalescing::gpu_rates&);  // In microseconds.
  trial (*prepare)();
};

struct example {
  const char* title;
  std::vector<variant> variants;
};

std::vector<example> catalogue();

}  // namespace examples
