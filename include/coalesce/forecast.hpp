// How long a kernel's memory accesses take, and whether their excess costs any of that. For host code; needs no GPU.
#pragma once

#include <coalesce/support/hide_macros.inc>

#include <coalesce/check.hpp>
#include <coalesce/explain/bad_values.hpp>
#include <coalesce/explain/time_phrases.hpp>
#include <coalesce/forecast/from_sequence.hpp>
#include <coalesce/forecast/kernel_tracer.hpp>

#include <coalesce/support/restore_macros.inc>

namespace coalescing {
namespace detail::forecasting {

inline estimate estimate_described(const described_kernel& kernel, const gpu_rates& gpu) {
  kernel_tracer tracer(kernel);
  const triple block = kernel.jobs[0]->block;
  const triple grid = kernel.jobs[0]->grid;
  const traced_launch launch{
      grid, block.x * block.y * block.z, kernel.sites,
      [&](integer number, bool global, integer most) { return tracer.trace(number, global, most); }};
  try {
    estimate out = estimate_of(launch, gpu);
    std::vector<double> by_step(static_cast<std::size_t>(kernel.steps.back()) + 1);
    for (std::size_t i = 0; i < kernel.steps.size(); ++i)
      by_step[static_cast<std::size_t>(kernel.steps[i])] += out.microseconds_at_stake[i];
    out.microseconds_at_stake = by_step;
    return out;
  } catch (const problem& it) {
    refuse_values(in_step(tracer.step_in_hand) + bad_values_sentence(it));
  }
}

template <class Described, class... Bindings>
estimate forecast_bound(const gpu_rates& gpu, const Bindings&... bindings) {
  using sequence = sequence_with_indices<sequence_from<Described>, Bindings...>;
  const described_kernel kernel =
      refusing_bad_values([&] { return sequence_reader<sequence, Bindings...>::read(bindings...); });
  return estimate_described(kernel, gpu);
}

}  // namespace detail::forecasting

/// An estimate for a sequence or one access, on a GPU such as `h100`, with values as for `tally`. Throws
/// `std::invalid_argument` if a value that it meets breaks its facts.
template <class Described, class... Values, detail::if_fine<detail::values_mistake<Described, Values...>> = 0>
[[nodiscard]] estimate forecast(Described /*kernel*/, const gpu_rates& gpu, const Values&... values) {
  return detail::unbundle(
      [&gpu](const auto&... bindings) { return detail::forecasting::forecast_bound<Described>(gpu, bindings...); },
      values...);
}
template <class Described, class... Values,
          class Why = detail::if_mistaken<detail::values_mistake<Described, Values...>>>
detail::refusal_instead_of<Why, estimate> forecast(Described, const gpu_rates&, const Values&...);

}  // namespace coalescing
