// Checks findings against budgets. Anything unknown fails, unless the gate accepts that kind of doubt.
#pragma once

#include <coalesce/audit/error.hpp>
#include <coalesce/audit/findings/doubts.hpp>

#include <optional>

namespace coalescing {

/// The budgets of `check`: each bounds every request, and all that are given must hold. With none, no excess passes.
struct audit_gate {
  std::optional<int> max_excess, max_transactions, max_degree, min_efficiency;
  std::vector<cause> allow;
  std::optional<long long> max_local;  // sectors of local memory in the whole launch

  bool accept_estimates = false;    // from sampled blocks
  bool accept_unknown = false;      // unknown figures, bounds over a budget, and what was not checked
  std::vector<std::string> accept;  // single kinds of doubt, such as "races" or "sizes"
};

namespace detail::auditing {

struct gate_failure {
  source_line at;
  std::string message;
  bool is_fault = false;   // which is reported with or without a gate
  std::string doubt = {};  // its kind, for something that is not known, rather than seen to be wrong
};

inline void check_kind_of_doubt(const std::string& name) {
  if (has(name, " ") || !is_one_of(name, kinds_of_doubt))
    throw audit_error(in_quotes(name) + " is no kind of doubt to accept. They are: " + kinds_of_doubt);
}

inline bool accepts(const audit_gate& gate, const std::string& doubt) {
  return !doubt.empty() && ((doubt == "estimates" ? gate.accept_estimates : gate.accept_unknown) ||
                            std::count(gate.accept.begin(), gate.accept.end(), doubt) != 0);
}

inline std::vector<gate_failure> not_accepted(const audit_gate& gate,
                                              const std::vector<std::vector<gate_failure>>& lists) {
  std::vector<gate_failure> all;
  for (const std::vector<gate_failure>& list : lists)
    for (const gate_failure& it : list)
      if (!accepts(gate, it.doubt)) all.push_back(it);
  return all;
}

/// Empty if an instruction's figures meet the budgets.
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

/// At most one failure for each line.
inline std::vector<gate_failure> budget_failures(const launch_findings& launch, const audit_gate& gate) {
  std::vector<gate_failure> all;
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
      if (seen.empty() && (accepts(gate, "costs") || (possible.empty() && it->certainty != certainty::unknown)))
        continue;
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

inline std::vector<gate_failure> fault_failures(const launch_findings& launch) {
  std::vector<gate_failure> all;
  for (const audited_fault& it : launch.faults) all.push_back({it.lines.front(), it.message, true});
  return all;
}

inline std::vector<gate_failure> sampling_failures(const launch_findings& launch) {
  if (!is_sampled(launch)) return {};
  const std::string share = std::to_string(launch.blocks_run) + " of " + counted(launch.grid.count(), "block");
  return {{{}, "only " + share + " were run. Run them all, or accept estimates", false, "estimates"}};
}

inline std::vector<gate_failure> size_failures(const launch_findings& launch) {
  if (launch.unsized.empty()) return {};
  return {{{},
           "bounds are not checked for these buffers, which have no size: " + joined(launch.unsized, ", ") +
               ". Give each its size, as in ptr:4096, or accept sizes",
           false,
           "sizes"}};
}

/// A gate always fails on a fault.
inline std::vector<gate_failure> failures_of(const launch_findings& launch, const audit_gate& gate) {
  for (const std::string& name : gate.accept) check_kind_of_doubt(name);
  std::vector<gate_failure> questions;
  for (const open_question& it : launch.not_checked)
    questions.push_back({it.at, question_phrase(it), false, it.subject});
  return not_accepted(gate, {fault_failures(launch), budget_failures(launch, gate), sampling_failures(launch),
                             size_failures(launch), questions});
}

}  // namespace detail::auditing
}  // namespace coalescing
