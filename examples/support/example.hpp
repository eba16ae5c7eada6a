// What the six examples share: a kernel's prediction, and a way to run it and compare its result with the CPU's.
#pragma once

#include <coalesce/forecast.hpp>

#include <memory>
#include <random>
#include <vector>

#include "catalogue.hpp"
#include "gpu.hpp"

namespace examples {

namespace co = coalescing;
using namespace co::symbols;

template <class... Accesses>
__host__ __device__ constexpr totals sum(Accesses... accesses) {
  return {(co::analyze(accesses).requests + ...), (co::analyze(accesses).transactions + ...),
          (co::analyze(accesses).ideal + ...)};
}

// Whether the mean request of an access costs this many sectors or wavefronts, where `ideal` would do.
template <class Access>
__host__ __device__ constexpr bool costs(Access access, int transactions, int ideal) {
  const totals total = sum(access);
  return total.transactions == transactions * total.requests && total.ideal == ideal * total.requests;
}

template <const auto& Kernel>
double forecast_of(const co::gpu_rates& gpu) {
  return co::forecast(Kernel, gpu).microseconds;
}

// An array on the GPU. Copies share it, so that a trial's two functions can both hold it.
template <class Element>
class device_array {
 public:
  explicit device_array(std::size_t size)
      : size_(size), elements_(static_cast<Element*>(gpu::allocate(size * sizeof(Element))), gpu::release) {}

  explicit device_array(const std::vector<Element>& values) : device_array(values.size()) {
    gpu::copy(get(), values.data(), size_ * sizeof(Element));
  }

  Element* get() const { return elements_.get(); }

  std::vector<Element> download() const {
    std::vector<Element> values(size_);
    gpu::copy(values.data(), get(), size_ * sizeof(Element));
    return values;
  }

 private:
  std::size_t size_;
  std::shared_ptr<Element> elements_;
};

// Seeded whole numbers below `limit`. Small ones add and multiply exactly as floats, so results can be compared with
// ==.
template <class Number>
std::vector<Number> random_numbers(std::size_t count, unsigned limit) {
  std::minstd_rand engine(count);
  std::vector<Number> numbers(count);
  for (Number& number : numbers) number = static_cast<Number>(engine() % limit);
  return numbers;
}

// Whether `holds(i)` for each i below `count`.
template <class Predicate>
bool for_all(int count, Predicate holds) {
  for (int i = 0; i < count; ++i)
    if (!holds(i)) return false;
  return true;
}

}  // namespace examples
