// Registers an access with Google Benchmark. Apart from <coalesce/measure.cuh>, which does not need that library.
#pragma once

#include <benchmark/benchmark.h>

#include <coalesce/measure.cuh>

namespace coalescing {
namespace detail {

class event_timer {
 public:
  event_timer() : start_(make()), stop_(make()) {}

  /// The seconds that the GPU spends on what `launch` starts.
  template <class Launch>
  double seconds(Launch launch) const {
    expect_success(cudaEventRecord(start_.get()), "recording an event");
    launch();
    expect_success(cudaEventRecord(stop_.get()), "recording an event");
    finish_kernels();
    float milliseconds = 0;
    expect_success(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading an event");
    return milliseconds / 1e3;
  }

 private:
  using event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

  static event make() {
    cudaEvent_t created = nullptr;
    expect_success(cudaEventCreate(&created), "creating an event");
    return {created, [](cudaEvent_t done) { return cudaEventDestroy(done); }};
  }

  event start_;
  event stop_;
};

/// A benchmark runs long after it is registered, so it keeps a copy of each array.
template <class Other>
void keep_array(Other& /*not_an_array*/, std::vector<std::shared_ptr<void>>& /*kept*/) {}
template <class Symbol, class Element, class Index>
void keep_array(array_binding<Symbol, Element, Index>& array, std::vector<std::shared_ptr<void>>& kept) {
  const std::shared_ptr<Element[]> copy(new Element[static_cast<std::size_t>(most(array.size, 0))]);
  std::copy_n(array.elements, most(array.size, 0), copy.get());
  array.elements = copy.get();
  kept.emplace_back(copy, copy.get());
}

inline void report_costs(benchmark::State& state, const measurement& result) {
  state.counters["requests"] = static_cast<double>(result.requests);
  state.counters["predicted"] = static_cast<double>(result.predicted);
  state.counters["ideal"] = static_cast<double>(result.predicted - result.predicted_excess);
  if (result.measured) state.counters["measured"] = static_cast<double>(*result.measured);
  state.SetLabel(std::string(name_of(result.agreement)) + " by " + name_of(result.method) + " on " + result.gpu);
}

template <class Access, class... Arguments>
auto* add_benchmark(const std::string& name, Arguments... arguments) {
  using launch = launch_with<Access, Arguments...>;
  // Google Benchmark calls a function several times to settle on a number of iterations; the costs are found once.
  struct kept_between_calls {
    std::vector<std::shared_ptr<void>> arrays;
    std::optional<preparation> prepared;
    std::optional<measurement> result;
  };
  const auto once = std::make_shared<kept_between_calls>();
  (keep_array(arguments, once->arrays), ...);
  const auto run = [once, arguments...](benchmark::State& state) {
    try {
      const gpu_facts gpu = current_gpu();
      if (!once->prepared) once->prepared = prepare<launch>(arguments...);
      const staged_launch<launch> staged(gpu, *once->prepared, arguments...);
      if (!once->result) once->result = measure_staged(gpu, *once->prepared, staged);
      const event_timer timer;
      const auto start = [&] { staged.start_timed(); };
      timer.seconds(start);  // loads the kernel and warms the caches
      while (state.KeepRunning()) state.SetIterationTime(timer.seconds(start));
      report_costs(state, *once->result);
    } catch (const measure_error& error) {
      state.SkipWithError(error.what());
    }
  };
  return benchmark::RegisterBenchmark(name.c_str(), run)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

}  // namespace detail

/// Adds a benchmark of the kernel that `measure(access, arguments...)` generates. Its time is the GPU's; its counters
/// are the launch's `requests`, and its `predicted`, `ideal` and `measured` transactions.
template <class Access, class... Arguments, detail::if_fine<detail::launch_mistake<Access, Arguments...>> = 0>
auto* register_benchmark(const std::string& name, Access /*access*/, Arguments... arguments) {
  return detail::unbundle([&](const auto&... parts) { return detail::add_benchmark<Access>(name, parts...); },
                          arguments...);
}
template <class Access, class... Arguments,
          class Why = detail::if_mistaken<detail::launch_mistake<Access, Arguments...>>>
detail::refusal_instead_of<Why> register_benchmark(const std::string&, Access, Arguments...);

}  // namespace coalescing

/// At namespace scope: `COALESCE_BENCHMARK(column, access);`, or with the further arguments of `measure`.
#define COALESCE_BENCHMARK(name, ...) \
  [[maybe_unused]] static auto* const coalesce_benchmark_##name = ::coalescing::register_benchmark(#name, __VA_ARGS__)
