// Decides whether findings answer a question.
#pragma once

#include <coalesce/engine/witness/findings.hpp>

namespace coalescing::detail {

enum class failure {
  none,
  // Refuted.
  outside,
  base,
  misaligned,
  degree,
  excess,
  cause,
  transactions,
  efficiency,
  // Not proved.
  unproved_arithmetic,
  unproved_bounds,
  unproved_alignment,
  unproved_cost,
};

constexpr bool is_refutation(failure kind) { return kind != failure::none && kind < failure::unproved_arithmetic; }

struct judgement {
  detail::failure failure;
  const witness* seen;
};

constexpr judgement judge_cost(const findings& found, const cost_limits& allowed) {
  if (found.most_ways.degree > allowed.degree) return {failure::degree, &found.most_ways};
  if (found.most_excess.excess() > allowed.excess) return {failure::excess, &found.most_excess};
  const unsigned forbidden = allowed.causes == 0 ? 0 : found.causes & ~allowed.causes;
  if ((forbidden & cause_bit(found.most_excess.cause)) != 0) return {failure::cause, &found.most_excess};
  for (const witness& it : found.by_cause)
    if ((forbidden & cause_bit(it.cause)) != 0) return {failure::cause, &it};
  if (found.costliest.exact && found.costliest.transactions > allowed.transactions)
    return {failure::transactions, &found.costliest};
  if (allowed.falls_short(found.least_efficient.bytes_used, found.least_efficient.bytes_moved))
    return {failure::efficiency, &found.least_efficient};
  const bool holds =
      allowed.allow(found.safe_bound()) && forbidden == 0 && (allowed.causes == 0 || found.feared.excess == 0);
  return {holds ? failure::none : failure::unproved_cost, &found.costliest};
}

/// Reports faults before costs, and refutations before properties that are only unproved.
constexpr judgement judge(const findings& found, const question& asked) {
  if (found.flaw != flaw::none) return {failure::unproved_arithmetic, &found.outside};
  if (found.outside.found && (found.is_torn() ? asked.wants_alignment : asked.wants_bounds))
    return {failure::outside, &found.outside};
  if (asked.wants_alignment && found.base_must_promise != 0) return {failure::base, &found.costliest};
  if (asked.wants_alignment && found.misaligned.found) return {failure::misaligned, &found.misaligned};
  const judgement of_cost = judge_cost(found, asked.allowed);
  if (is_refutation(of_cost.failure)) return of_cost;
  if (found.may_fault) return {failure::unproved_arithmetic, of_cost.seen};
  if (asked.wants_bounds && !found.is_in_bounds()) return {failure::unproved_bounds, of_cost.seen};
  if (asked.wants_alignment && !found.is_aligned()) return {failure::unproved_alignment, of_cost.seen};
  return of_cost;
}

}  // namespace coalescing::detail
