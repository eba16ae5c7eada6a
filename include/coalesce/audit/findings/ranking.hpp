// The order of an audit's findings. Every format lists them in this one.
#pragma once

#include <coalesce/audit/report.hpp>
#include <coalesce/audit/strings.hpp>
#include <coalesce/explain/time_phrases.hpp>

#include <algorithm>
#include <map>
#include <tuple>

namespace coalescing::detail::auditing {

/// What an instruction wastes: its excess, or in local memory everything, since registers would cost nothing.
inline long long at_stake(const audited_instruction& it) {
  return it.memory == memory_kind::local ? it.transactions : it.excess();
}

/// Whether the excess was observed in a request, and is not only an upper bound.
inline bool is_seen_to_waste(const audited_instruction& it) {
  return it.memory == memory_kind::local || it.worst_cost.excess() > 0;
}

/// Whether an access to local memory is at a constant offset from the stack pointer, as a spill is.
inline bool has_fixed_place_in_frame(const audited_instruction& it) {
  return has(it.sass, "[R1]") || has(it.sass, "[R1+0x");
}

/// The instructions of one source line that do the same to the same memory.
inline auto line_key(const audited_instruction& it) {
  return std::tie(it.lines.front().file, it.lines.front().line, it.memory, it.op);
}

/// Sorts the lines worst first, and likewise the instructions of each line: observed excess, then unknown costs, then
/// upper bounds, and last clean lines in source order. Within each class, sorts by the time at stake and then by the
/// count.
inline void rank(std::vector<audited_instruction>& all) {
  const auto weight = [](const audited_instruction& it) {
    return std::tuple(is_seen_to_waste(it)                 ? 2
                      : it.certainty == certainty::unknown ? 1
                                                           : 0,
                      it.microseconds_at_stake.value_or(0), at_stake(it));
  };
  std::map<std::tuple<std::string, int, memory_kind, op>, std::tuple<int, double, long long>> lines;
  for (const audited_instruction& it : all) {
    auto& [kind, time, total] = lines[line_key(it)];
    kind = std::max(kind, std::get<0>(weight(it)));
    time += it.microseconds_at_stake.value_or(0);
    total += at_stake(it);
  }
  std::stable_sort(all.begin(), all.end(), [&](const audited_instruction& a, const audited_instruction& b) {
    if (line_key(a) == line_key(b)) return weight(a) > weight(b);
    const auto first = lines.at(line_key(a)), second = lines.at(line_key(b));
    return first != second ? first > second : line_key(a) < line_key(b);
  });
}

/// One line's instructions, and their sums as if they were one. The sum has the worst instruction's place and request.
struct audited_line {
  audited_instruction sum;
  std::vector<const audited_instruction*> instructions;
};

inline std::vector<audited_line> lines_of(const launch_findings& launch) {
  std::vector<audited_line> lines;
  for (const audited_instruction& it : launch.instructions) {
    if (lines.empty() || line_key(lines.back().sum) != line_key(it)) {
      lines.push_back({it, {&it}});
      continue;
    }
    audited_instruction& sum = lines.back().sum;
    lines.back().instructions.push_back(&it);
    sum.requests += it.requests;
    sum.transactions += it.transactions;
    sum.ideal += it.ideal;
    if (launch.time)
      sum.microseconds_at_stake = sum.microseconds_at_stake.value_or(0) + it.microseconds_at_stake.value_or(0);
    sum.basis = std::max(sum.basis, it.basis);
    if (it.certainty > sum.certainty) {
      sum.certainty = it.certainty;
      sum.reason = it.reason;
    }
    sum.rests_on_unknowns = sum.rests_on_unknowns || it.rests_on_unknowns;
    if (sum.fix.empty()) sum.fix = it.fix;
  }
  return lines;
}

/// What a brief text says of a line's time. Empty if there is no forecast, or no waste.
inline std::string brief_stake_of(const audited_instruction& it, const launch_findings& launch) {
  if (!launch.time || !is_seen_to_waste(it)) return "";
  return " (" + stake_phrase(*launch.time, it.microseconds_at_stake.value_or(0)) + ")";
}

}  // namespace coalescing::detail::auditing
