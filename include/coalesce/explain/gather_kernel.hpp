// Builds the explanation of a sequence. With bound values, it adds the time that each excess costs and each fix saves.
#pragma once

#include <coalesce/explain/gather.hpp>
#include <coalesce/explain/kernel_text.hpp>
#include <coalesce/forecast.hpp>

namespace coalescing::detail {

template <class Sequence>
std::string sentence_on_races() {
  using why = typename decltype(describe_ordering<Sequence>())::type;
  if constexpr (is_fine<why>) {
    return "Proved: nothing races, and shared memory is written before it is read.";
  } else {
    return join({cause_sentence<why>().data(), fix_sentence<why>().data()}, " ");
  }
}

/// Calls `visit` with each step's number, and each of its ends, its own first.
template <class Sequence, class Visit>
void for_each_end(Visit visit) {
  mp::mp_for_each<mp::mp_iota<mp::mp_size<typename Sequence::steps>>>([&](auto step) {
    mp::mp_for_each<mp::mp_reverse<ends_of<mp::mp_at<accesses_of<Sequence>, decltype(step)>>>>(
        [&](auto end) { visit(step, end); });
  });
}

template <class Sequence>
kernel_account account_of_kernel(std::string_view name) {
  kernel_account out{std::string(name), verdict_on_ordering<Sequence, false>(), sentence_on_races<Sequence>(), {}, {}};
  for_each_end<Sequence>([&](auto step, auto end) {
    using access = decltype(end);
    const std::string which =
        has_two_ends<access> ? std::string(", ") + name_of(access::site::place::traits::space) + " end" : "";
    end_explanation& added = out.ends.emplace_back(
        explain_end<access, among<Sequence, decltype(step)::value>>("step " + std::to_string(step) + which));
    added.step = step;
    if (out.ends.size() < 2 || out.ends.end()[-2].step != added.step) return;
    added.fixed_at_other_end = out.ends.end()[-2].fix.has_value();
    out.ends.end()[-2].fixed_at_other_end = added.fix.has_value();
  });
  return out;
}

/// Empty if the values are incompatible with the fix, as when it rounds a size up or transposes a block with bound
/// sizes.
template <class Sequence, std::size_t Step, class End, class... Values>
std::optional<double> time_with_the_fix([[maybe_unused]] const gpu_rates& gpu,
                                        [[maybe_unused]] const Values&... values) {
  if constexpr (has_a_fix<End, among<Sequence, Step>>) {
    using fixed = carried<Sequence, Step, End, fix_for<End, among<Sequence, Step>>>;
    if constexpr (is_fine<values_mistake<fixed, Values...>>) {
      try {
        return forecast(fixed{}, gpu, values...).microseconds;
      } catch (const std::invalid_argument&) {
        return std::nullopt;
      }
    }
  }
  return std::nullopt;
}

template <class Sequence, class... Values>
kernel_account account_of_timed_kernel(const gpu_rates& gpu, const Values&... values) {
  kernel_account out = account_of_kernel<Sequence>("");
  const estimate& all = out.time.emplace(forecast(Sequence{}, gpu, values...));
  auto next = out.ends.begin();
  for_each_end<Sequence>([&](auto step, auto end) {
    end_explanation& it = *next++;
    const double at_stake = it.microseconds_at_stake.emplace(it.cause.empty() ? 0 : all.microseconds_at_stake[step]);
    if (it.now.figures.most_excess > 0) it.stake = stake_sentence(all, at_stake);
    if (it.fix)
      it.fix->microseconds = time_with_the_fix<Sequence, decltype(step)::value, decltype(end)>(gpu, values...);
  });
  return out;
}

}  // namespace coalescing::detail
