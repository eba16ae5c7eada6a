// What the audit's cases share.
#pragma once

#include <doctest/doctest.h>

#include <coalesce/audit.hpp>

#ifndef CUBIN_DIR
#define CUBIN_DIR "."
#endif

namespace co = coalescing;
namespace inner = co::detail::auditing;

/// The sums of the instructions that do one thing to one memory.
inline co::audited_instruction total_of(const co::audit_report& report, co::memory_kind memory, co::op operation) {
  co::audited_instruction sum;
  for (const co::audited_instruction& it : report.instructions) {
    if (it.memory != memory || it.op != operation) continue;
    sum.requests += it.requests;
    sum.transactions += it.transactions;
    sum.ideal += it.ideal;
    sum.certainty = std::max(sum.certainty, it.certainty);
    sum.reason += it.reason;
    sum.fix += it.fix;
  }
  return sum;
}

inline co::audited_instruction global_loads(const co::audit_report& it) {
  return total_of(it, co::memory_kind::global, co::op::load);
}
inline co::audited_instruction global_stores(const co::audit_report& it) {
  return total_of(it, co::memory_kind::global, co::op::store);
}

inline bool mentions(const std::vector<std::string>& messages, const std::string& words) {
  return inner::has(inner::joined(messages, "\n"), words);
}

/// The message of the `audit_error` that an action throws; empty if it throws none.
template <class Action>
std::string refusal_of(Action action) try {
  action();
  return "";
} catch (const co::audit_error& problem) {
  return problem.what();
}

/// A kernel of tests/audit/kernels, read once.
struct built_kernel {
  inner::kernel code;
  inner::listing text;

  built_kernel(const std::string& file, const std::string& name) {
    const auto kernels = inner::kernels_in(CUBIN_DIR "/" + file + ".cubin", "");
    const auto found = inner::matching(kernels, name);
    code = *found.at(0);
    text = inner::disassembler(found).listing_of(code, true);
  }

  template <class... Arguments>
  co::audit_report audit(const co::audit_launch& launch, const Arguments&... arguments) const {
    return {inner::examine(code, text, launch,
                           {std::string(reinterpret_cast<const char*>(&arguments), sizeof arguments)...})};
  }
};
