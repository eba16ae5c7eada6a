// Runs an access on the GPU, and compares its measured cost with the prediction.
#pragma once

#ifndef __linux__
#error "coalesce: measure runs only on Linux. On Windows, use WSL"
#else

#include <coalesce/device/measure/kernel_expectation.hpp>
#include <coalesce/device/measure/replay.cuh>
#include <coalesce/device/measure/staged_launch.cuh>
#include <coalesce/support/mp11.hpp>
#include <map>

namespace coalescing {
namespace detail {

inline constexpr std::size_t max_timed_requests = 16384;

template <class Launch>
reading count_launch(const gpu_facts& gpu, const staged_launch<Launch>& staged) {
  const metric_plan metrics = metrics_for(Launch::traits::space, Launch::operation);
  const counter_rows rows = counter_reader(gpu, metrics.names, 2).read(2, [&] {
    staged.start_counted(1);
    staged.start_counted(2);
  });
  return metrics.between(rows[0], rows[1]);
}

/// Times each distinct request of one part once. Returns the total, or says in `why_not` why there is none.
template <class Launch, class Part>
integer time_part(const gpu_facts& gpu, const preparation& prepared, std::string& why_not) {
  std::map<std::vector<integer>, std::size_t> numbers;
  std::vector<request> distinct;
  std::vector<integer> counts;
  dry_run_share(prepared.parts[mp::mp_find<typename Launch::parts, Part>::value], {}, [&](const request& asked) {
    if (distinct.size() > max_timed_requests) return;
    std::vector<integer> lanes(warp_lanes, -1);
    for (int lane = 0; lane < warp_lanes; ++lane)
      if ((asked.active >> lane & 1) != 0) lanes[lane] = asked.address[lane];
    const auto [entry, is_new] = numbers.emplace(std::move(lanes), distinct.size());
    if (is_new) distinct.push_back(asked);
    counts.resize(distinct.size());
    ++counts[entry->second];
  });
  if (distinct.size() > max_timed_requests) {
    why_not = "there are more than " + std::to_string(max_timed_requests) + " distinct requests to time";
    return 0;
  }
  const std::vector<double> times = time_requests<ptx_of<Launch, Part>>(gpu, distinct);
  integer total = 0;
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    const integer wavefronts = read_clock(distinct[i], times[i]).transactions;
    if (wavefronts == not_counted)
      why_not = clock_can_see(distinct[i]) ? "a time fell between two whole numbers of wavefronts"
                                           : "a wide request with idle lane groups takes longer than its wavefronts";
    total += counts[i] * wavefronts;
  }
  return total;
}

template <class Launch, class... Parts>
reading time_launch([[maybe_unused]] const gpu_facts& gpu, [[maybe_unused]] const preparation& prepared,
                    std::string& note, mp::mp_list<Parts...> /*parts*/) {
  std::string why_not = "a clock can tell only the wavefronts of shared loads and stores";
  if constexpr (clock_can_see(Launch::traits::space, Launch::operation)) {
    why_not.clear();
    const integer total = (time_part<Launch, Parts>(gpu, prepared, why_not) + ...);
    if (why_not.empty()) return {total, not_counted};
  }
  note += (note.empty() ? "" : "; ") + why_not;
  return {};
}

template <class Launch>
measurement measure_staged(const gpu_facts& gpu, const preparation& prepared, const staged_launch<Launch>& staged) {
  measurement result;
  result.method = prepared.method == method::clocks ? method::clocks : method::counters;
  reading found;
  try {
    if (result.method == method::counters) found = count_launch(gpu, staged);
  } catch (const measure_error& error) {
    if (error.why() != measure_error::reason::no_counters || prepared.method == method::counters) throw;
    result.method = method::clocks;
    result.note = error.what();
  }
  if (result.method == method::clocks)
    found = time_launch<Launch>(gpu, prepared, result.note, typename Launch::parts{});

  const dry_totals& seen = prepared.seen;
  result.agreement = compare(seen.expected, found);
  result.requests = seen.requests;
  result.predicted = seen.expected.transactions;
  result.predicted_excess = seen.expected.excess;
  if (found.transactions != not_counted) result.measured = found.transactions;
  if (found.conflicts != not_counted) result.measured_excess = found.conflicts;
  result.gpu = gpu.name;
  result.target = Launch::target::rules.name;
  result.basis = seen.basis;
  result.space = Launch::traits::space;
  return result;
}

template <class Access, class... Arguments>
measurement measure_bound(Access /*access*/, const Arguments&... arguments) {
  using launch = launch_with<Access, Arguments...>;
  const preparation prepared = prepare<launch>(arguments...);
  const gpu_facts gpu = current_gpu();
  return measure_staged(gpu, prepared, staged_launch<launch>(gpu, prepared, arguments...));
}

/// All steps have their dry runs before any is launched.
template <class... Items, class... Arguments>
sequence_measurement measure_bound(sequence_of<Items...> /*sequence*/, const Arguments&... arguments) {
  using steps = steps_with<sequence_of<Items...>, Arguments...>;
  std::vector<preparation> prepared;
  for_each_step(steps{}, [&](auto access) {
    prepared.push_back(prepare_step<launch_of_step<decltype(access), Arguments...>>(arguments...));
  });
  const gpu_facts gpu = current_gpu();
  sequence_measurement all;
  for_each_step(steps{}, [&](auto access) {
    using launch = launch_of_step<decltype(access), Arguments...>;
    const preparation& own = prepared[all.steps.size()];
    all.steps.push_back(measure_staged(gpu, own, staged_launch<launch>(gpu, own, arguments...)));
    all.agreement = worse(all.agreement, all.steps.back().agreement);
  });
  return all;
}

template <class Sequence, class... Arguments>
kernel_measurement measure_kernel(const std::function<void()>& start, const Arguments&... arguments) {
  kernel_expectation expected;
  const auto add_end = [&](auto access) {
    using launch = launch_of_step<decltype(access), Arguments...>;
    expected.add(launch::traits::space, launch::operation, mp::mp_first<typename launch::parts>::how::width,
                 prepare_step<launch>(arguments...).seen.expected);
  };
  for_each_step(steps_with<Sequence, Arguments...>{}, [&](auto access) {
    add_end(access);
    if constexpr (has_two_ends<decltype(access)>) add_end(other_end_of<decltype(access)>{});
  });
  const gpu_facts gpu = current_gpu();
  // With room for a second kernel, a launch that starts several is noticed.
  kernel_measurement result = expected.compare_with(counter_reader(gpu, expected.metrics(), 2).read(1, [&] {
    cudaGetLastError();  // clears any earlier error, since `<<<...>>>` reports only through this call
    start();
    expect_success(cudaGetLastError(), "launching the kernel");
  })[0]);
  result.gpu = gpu.name;
  return result;
}

template <class... Arguments>
inline constexpr bool starts_with_a_launch = false;
template <class First, class... Rest>
inline constexpr bool starts_with_a_launch<First, Rest...> = std::is_invocable_v<const First&>;

}  // namespace detail

/// Generates a kernel from an access, or from each step of a sequence, and runs it on the current GPU. The arguments
/// are those of `tally`, and optionally a `method`. Throws `measure_error`, before any launch for an access that would
/// fault. Of a copy it measures the shared end, and of `source_of(copy)` the global one.
template <class Described, class... Arguments, detail::if_fine<detail::launch_mistake<Described, Arguments...>> = 0>
[[nodiscard]] auto measure(Described described, const Arguments&... arguments) {
  return detail::unbundle([described](const auto&... parts) { return detail::measure_bound(described, parts...); },
                          arguments...);
}
template <class Described, class... Arguments, std::enable_if_t<!detail::starts_with_a_launch<Arguments...>, int> = 0,
          class Why = detail::if_mistaken<detail::launch_mistake<Described, Arguments...>>>
detail::refusal_instead_of<Why, measurement> measure(Described, Arguments...);

/// Compares a real kernel with its description. `launch()` starts it once, and is called again for each pass that the
/// profiler needs. There must be counters.
template <class Described, class Launch, class... Values,
          std::enable_if_t<detail::starts_with_a_launch<Launch>, int> = 0,
          detail::if_fine<detail::launch_mistake<Described, Values...>> = 0>
[[nodiscard]] kernel_measurement measure(Described /*kernel*/, const Launch& launch, const Values&... values) {
  return detail::unbundle(
      [&](const auto&... parts) { return detail::measure_kernel<detail::sequence_from<Described>>(launch, parts...); },
      values...);
}
template <class Described, class Launch, class... Values,
          std::enable_if_t<detail::starts_with_a_launch<Launch>, int> = 0,
          class Why = detail::if_mistaken<detail::launch_mistake<Described, Values...>>>
detail::refusal_instead_of<Why, kernel_measurement> measure(Described, Launch, Values...);

}  // namespace coalescing

#endif
