// Holds findings against budgets. What is not known does not pass, unless the gate says that it may.
#pragma once

#include <coalesce/audit/findings/ranking.hpp>
#include <coalesce/audit/strings.hpp>

#include <optional>

namespace coalescing {

/// The budgets of `check`: each bounds every request, and all that are given must hold. With none, no excess passes.
struct audit_gate {
  std::optional<int> max_excess, max_transactions, max_degree, min_efficiency;
  std::vector<cause> allow;
  std::optional<long long> max_local;  // sectors of local memory in the whole launch

  bool accept_estimates = false;  // from sampled blocks
  bool accept_unknown = false;    // unknown figures, bounds over a budget, and what was not checked
};

namespace detail::auditing {

struct failure {
  source_line at;
  std::string message;
  bool is_fault = false;    // which is reported with or without a gate
  bool is_unknown = false;  // something that is not known, rather than seen to be wrong
};

inline bool has_request_budget(const audit_gate& gate) {
  return gate.max_excess || gate.max_transactions || gate.max_degree || gate.min_efficiency || !gate.allow.empty();
}

/// Empty if an instruction's figures keep to the budgets.
inline std::string over_budget(const audited_instruction& it, const audit_gate& gate) {
  const auto over = [](const std::string& what, int limit) {
    return "a request " + what + ", and the budget is " + std::to_string(limit);
  };
  const bool is_global = it.memory == memory_kind::global || it.memory == memory_kind::local;
  const bool excuses_excess =
      gate.max_transactions || gate.min_efficiency || !gate.allow.empty() || (gate.max_degree && !is_global);
  if (gate.max_degree && !is_global && it.degree > *gate.max_degree)
    return over("has a degree of " + std::to_string(it.degree), *gate.max_degree);
  if ((gate.max_excess || !excuses_excess) && it.most_excess > gate.max_excess.value_or(0))
    return over("has an excess of " + std::to_string(it.most_excess), gate.max_excess.value_or(0));
  if (gate.max_transactions && it.most_transactions > *gate.max_transactions)
    return over("takes " + counted(it.most_transactions, "transaction"), *gate.max_transactions);
  const auto percent = static_cast<int>(100 * it.least_efficiency + 1e-4);
  if (gate.min_efficiency && percent < *gate.min_efficiency)
    return over("uses " + std::to_string(percent) + " percent of the bytes that it moves", *gate.min_efficiency);
  const auto is_allowed = [&](cause why) { return std::count(gate.allow.begin(), gate.allow.end(), why) != 0; };
  if (!gate.allow.empty() &&
      (!std::all_of(it.causes.begin(), it.causes.end(), is_allowed) || it.most_excess > it.worst_cost.excess()))
    return "a request has excess whose cause is not allowed";
  return "";
}

/// The same instruction with only what its worst known request shows.
inline audited_instruction as_seen(audited_instruction it) {
  const cost& seen = it.worst_cost;
  it.most_excess = seen.excess();
  it.most_transactions = seen.transactions;
  it.degree = seen.degree;
  it.least_efficiency = seen.efficiency();
  it.causes.assign(seen.excess() > 0 ? 1 : 0, seen.cause);
  return it;
}

/// A gate always fails on a fault. It has at most one failure for each line.
inline std::vector<failure> budget_failures(const findings& launch, const audit_gate& gate) {
  std::vector<failure> all;
  long long local = 0;
  const audited_instruction* first_local = nullptr;
  for (const audited_line& line : lines_of(launch)) {
    for (const audited_instruction* it : line.instructions) {
      if (it->memory == memory_kind::local) {
        local += it->transactions;
        first_local = first_local ? first_local : it;
      }
    }
    for (const audited_instruction* it : line.instructions) {
      const std::string seen = over_budget(it->rests_on_unknowns ? as_seen(*it) : *it, gate),
                        possible = over_budget(*it, gate);
      if (seen.empty() && (gate.accept_unknown || (possible.empty() && it->certainty != certainty::unknown))) continue;
      all.push_back({it->lines.front(),
                     !seen.empty() ? seen : "the cost is not known to keep to the budget, because " + it->reason});
      break;
    }
  }
  if (gate.max_local && local > *gate.max_local)
    all.push_back({first_local->lines.front(), "the launch moves " + counted(local, "sector") +
                                                   " of local memory, and the budget is " +
                                                   std::to_string(*gate.max_local)});
  return all;
}

inline std::string question_phrase(const open_question& it) {
  const std::string what = it.subject == "counters"  ? "the counters are unknown"
                           : it.subject == "traffic" ? "some traffic is not counted"
                                                     : it.subject + " are not checked";
  return what + ", because " + it.reason;
}

inline std::vector<failure> sampling_failures(const findings& launch, const audit_gate& gate) {
  if (gate.accept_estimates || launch.blocks_run == launch.grid.count()) return {};
  return {{{},
           "only " + std::to_string(launch.blocks_run) + " of " + counted(launch.grid.count(), "block") +
               " were run. Run them all, or accept estimates"}};
}

inline std::vector<failure> failures_of(const findings& launch, const audit_gate& gate) {
  std::vector<failure> all;
  for (const audited_fault& it : launch.faults) all.push_back({it.lines.front(), it.message, true});
  for (const std::vector<failure>& more : {budget_failures(launch, gate), sampling_failures(launch, gate)})
    all.insert(all.end(), more.begin(), more.end());
  for (const open_question& it : launch.not_checked)
    if (!gate.accept_unknown) all.push_back({it.at, question_phrase(it)});
  return all;
}

}  // namespace detail::auditing
}  // namespace coalescing
