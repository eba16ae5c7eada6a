// What an analysis tells its caller.
#pragma once

#include <coalesce/engine/witness/findings.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing {

/// Whether every request is aligned, in bounds and without excess.
enum class verdict { proved, refuted, undecided };

/// No figure is ever too low: one that is not known exactly is an upper bound, and a flag says so.
struct report {
  coalescing::verdict verdict;
  coalescing::cause cause;  // of the request with the most excess
  coalescing::basis basis;  // the weakest of the rules used
  int width;                // the bytes for each lane that the analysis took an instruction to move

  // Totals over the launch.
  long long requests;
  long long transactions;
  long long ideal;
  bool totals_exact;  // false where a run-time value leaves them open
  COALESCE_HOST_DEVICE constexpr long long excess() const { return transactions - ideal; }

  // Over single requests.
  int best;     // the fewest transactions seen
  double mean;  // transactions, with all permitted values equally likely
  double efficiency;
  int degree;
  int most_excess;
  bool exact;  // false if `degree`, `most_excess` or the figures of `worst` are only bounds

  witness worst;           // the request with the most transactions
  witness counterexample;  // if refuted: a faulty request, or else the one with the most excess

  bool aligned;              // proved
  bool in_bounds;            // proved, with an extent for every dimension
  bool may_leave_bounds;     // an index may be negative, or past an extent that is given
  bool upper_bound_checked;  // every dimension has an extent
  bool may_pass_32_bits;     // an index may not fit an `int`
  bool sign_matters;         // a negative operand may reach an operation that unsigned arithmetic does differently
};

namespace detail {

constexpr report report_of(const findings& all) {
  report out{};
  out.counterexample = all.outside.found ? all.outside : all.misaligned.found ? all.misaligned : all.most_excess;
  if (all.base_must_promise != 0 && !all.outside.found && all.costliest.found) {
    out.counterexample = all.costliest;
    out.counterexample.address += all.unaligned_base - all.costliest.base_offset;
    out.counterexample.base_offset = all.unaligned_base;
  }
  out.aligned = all.is_aligned();
  out.may_leave_bounds = !all.is_in_bounds();
  out.in_bounds = all.is_in_bounds() && !all.upper_bound_unchecked;
  out.verdict = out.counterexample.found                                   ? verdict::refuted
                : out.aligned && all.is_in_bounds() && all.has_no_excess() ? verdict::proved
                                                                           : verdict::undecided;
  out.cause = all.most_excess.found                        ? all.most_excess.cause
              : all.causes == any_cause || all.causes == 0 ? cause::none
                                                           : static_cast<cause>(COALESCE_DETAIL_CTZ(all.causes));
  out.basis = all.basis;
  out.width = all.width;
  out.requests = all.total.requests;
  out.transactions = all.total.transactions;
  out.ideal = all.total.ideal;
  out.totals_exact = !all.totals_open && is_finite(all.total.transactions);
  out.best = all.best;
  out.mean = all.average.weight > 0 ? all.average.transactions / all.average.weight : 0;
  out.efficiency = all.average.bytes_moved > 0 ? all.average.bytes_used / all.average.bytes_moved : 1;
  out.degree = all.bound.degree;
  out.most_excess = all.bound.excess;
  out.worst = all.costliest;
  if (all.bound.transactions > out.worst.transactions) {
    out.worst.exact = false;
    out.worst.transactions = all.bound.transactions;
    out.worst.ideal = all.bound.transactions - all.bound.excess;
    out.worst.degree = all.bound.degree;
  }
  out.exact = all.bounds_are_reached() && out.worst.exact && !all.may_fault;
  out.upper_bound_checked = !all.upper_bound_unchecked;
  out.may_pass_32_bits = all.may_pass_32_bits;
  out.sign_matters = all.sign_matters;
  return out;
}

}  // namespace detail
}  // namespace coalescing
