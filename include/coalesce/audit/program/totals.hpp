// A program's findings summed over its launches: by source line, and by kernel.
#pragma once

#include <coalesce/audit/findings/ranking.hpp>
#include <coalesce/audit/program/launch_log.hpp>

namespace coalescing::detail::auditing::programs {

/// The names of CUB and PyTorch fill a screen, so a long one loses its template arguments, and then inner namespaces.
inline std::string short_name(const std::string& whole) {
  constexpr std::size_t longest = 48;
  if (whole.size() <= longest) return whole;
  const std::string name(split(whole, " ", "<>(){}[]").back());  // without a template's return type
  std::string bare = name.substr(0, name.find('<'));
  if (const std::size_t first = bare.find("::"), last = bare.rfind("::"); bare.size() > longest - 8 && first != last)
    bare.replace(first, last - first, "::...");
  return bare + (has(name, "<") ? "<...>" : "");
}

struct kernel_total {
  std::string name;
  long long launches = 0, timed_launches = 0;  // the latter have a forecast
  double microseconds = 0;
};

class program_totals {
 public:
  struct line_use {
    std::set<std::string> kernels;
    long long launches = 0;
    bool has_forecast = false;
    const distinct_launch* last = nullptr;
  };

  launch_findings whole;              // each instruction of each kernel once, worst first, and the sum of the times
  std::vector<kernel_total> kernels;  // longest first

  explicit program_totals(const launch_log& log) {
    whole.time.emplace();
    std::map<std::string, int> numbers;  // of kernels, by symbol
    for (const distinct_launch& it : log.distinct) {
      if (!it.is_picked) continue;
      const int number = numbers.emplace(it.found.symbol, static_cast<int>(kernels.size())).first->second;
      if (number == static_cast<int>(kernels.size())) kernels.push_back({it.found.kernel});
      const double microseconds = it.found.time ? it.found.time->microseconds * static_cast<double>(it.count) : 0;
      kernels[number].launches += it.count;
      kernels[number].timed_launches += it.found.time ? it.count : 0;
      kernels[number].microseconds += microseconds;
      whole.time->microseconds += microseconds;
      for (const audited_instruction& each : it.found.instructions) add(it, each, number);
    }
    rank(whole.instructions);
    std::stable_sort(kernels.begin(), kernels.end(),
                     [](const auto& a, const auto& b) { return a.microseconds > b.microseconds; });
  }

  const line_use& use_of(const audited_instruction& it) const { return uses_.at(line_key(it)); }

  /// A kernel's share of the forecast time, from 0 to 1.
  std::optional<double> share_of(const kernel_total& it) const {
    return it.timed_launches != 0 && whole.time->microseconds > 0
               ? std::optional(it.microseconds / whole.time->microseconds)
               : std::nullopt;
  }

 private:
  void add(const distinct_launch& launch, audited_instruction it, int kernel_number) {
    // Code without lines is kept apart by kernel.
    if (it.lines.front().file.empty()) it.lines.front().line = kernel_number;
    for (long long* figure : {&it.requests, &it.transactions, &it.ideal}) *figure = times(*figure, launch.count);
    if (it.microseconds_at_stake) *it.microseconds_at_stake *= static_cast<double>(launch.count);

    line_use& use = uses_[line_key(it)];
    use.has_forecast = use.has_forecast || launch.found.time;
    use.kernels.insert(short_name(launch.found.kernel));
    if (std::exchange(use.last, &launch) != &launch) use.launches += launch.count;

    const auto [place, is_new] =
        places_.emplace(std::tuple(launch.request.code, it.offset, it.memory), whole.instructions.size());
    if (is_new) return whole.instructions.push_back(std::move(it));
    // The sum shows the request and the fix of the launch that wastes most in one request.
    audited_instruction& sum = whole.instructions[place->second];
    if (it.worst_cost.excess() > sum.worst_cost.excess()) std::swap(it, sum);
    sum.requests = std::min(sum.requests + it.requests, largest_figure);
    sum.transactions = std::min(sum.transactions + it.transactions, largest_figure);
    sum.ideal = std::min(sum.ideal + it.ideal, largest_figure);
    if (it.microseconds_at_stake)
      sum.microseconds_at_stake = sum.microseconds_at_stake.value_or(0) + *it.microseconds_at_stake;
    if (it.certainty > sum.certainty) std::tie(sum.certainty, sum.reason) = std::tie(it.certainty, it.reason);
    sum.rests_on_unknowns = sum.rests_on_unknowns || it.rests_on_unknowns;
  }

  static constexpr long long largest_figure = 10'000'000'000'000'000;  // so that no sum of them overflows
  static long long times(long long figure, long long count) { return std::min(figure, largest_figure / count) * count; }

  std::map<std::tuple<const kernel*, unsigned, memory_kind>, std::size_t> places_;
  std::map<std::tuple<std::string, int, memory_kind, op>, line_use> uses_;
};

}  // namespace coalescing::detail::auditing::programs
