// Budgets, and whether findings keep to them. Each bounds every single request, and all that are given must hold.
#pragma once

#include <coalesce/engine/search/findings.hpp>
#include <coalesce/support/why.hpp>

namespace coalescing {
namespace detail {

enum class quantity { degree, excess, transactions, efficiency, cause };

template <quantity What, integer Limit>
struct budget {};

struct limits {
  integer degree = infinity;
  integer excess = infinity;
  integer transactions = infinity;
  integer percent = 0;
  unsigned causes = 0;  // that are allowed; none means that the cause does not matter
  bool excuses_excess = false;

  /// A global request has no degree, so a budget for the degree excuses nothing there.
  template <quantity What, integer Limit>
  constexpr void add(budget<What, Limit> /*budget*/, space memory) {
    if (What == quantity::degree) degree = least(degree, Limit);
    if (What == quantity::excess) excess = least(excess, Limit);
    if (What == quantity::transactions) transactions = least(transactions, Limit);
    if (What == quantity::efficiency) percent = most(percent, Limit);
    if (What == quantity::cause) causes |= static_cast<unsigned>(Limit);
    excuses_excess = excuses_excess || What != quantity::degree || memory != space::global;
  }
};

template <space Space, class... Budgets>
constexpr limits limits_of() {
  limits all{};
  (all.add(Budgets{}, Space), ...);
  if (!all.excuses_excess) all.excess = 0;
  return all;
}

template <class Type>
struct budget_mistake : first_mistake_of<why::not_a_budget<Type>> {};
template <quantity What, integer Limit>
struct budget_mistake<budget<What, Limit>>
    : first_mistake_of<unless<(Limit >= (What == quantity::degree || What == quantity::transactions ? 1 : 0) &&
                               (What != quantity::efficiency || Limit <= 100)),
                              why::no_request_can_meet_the_budget<why::limit<Limit>>>> {};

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

struct judgement {
  detail::failure failure;
  witness seen;
};

constexpr bool falls_short(int used, int moved, integer percent) { return integer{100} * used < percent * moved; }

constexpr judgement judge(const findings& found, const limits& allowed) {
  if (found.outside.found) return {failure::outside, found.outside};
  if (found.base_must_promise != 0) return {failure::base, found.costliest};
  if (found.misaligned.found) return {failure::misaligned, found.misaligned};
  if (found.most_ways.degree > allowed.degree) return {failure::degree, found.most_ways};
  if (found.most_excess.excess() > allowed.excess) return {failure::excess, found.most_excess};
  const unsigned forbidden = allowed.causes == 0 ? 0 : found.causes & ~allowed.causes;
  if ((forbidden & cause_bit(found.most_excess.cause)) != 0) return {failure::cause, found.most_excess};
  for (const witness& it : found.by_cause)
    if ((forbidden & cause_bit(it.cause)) != 0) return {failure::cause, it};
  if (found.costliest.exact && found.costliest.transactions > allowed.transactions)
    return {failure::transactions, found.costliest};
  if (falls_short(found.least_efficient.bytes_used, found.least_efficient.bytes_moved, allowed.percent))
    return {failure::efficiency, found.least_efficient};

  if (found.may_fault) return {failure::unproved_arithmetic, {}};
  if (!found.is_in_bounds()) return {failure::unproved_bounds, {}};
  if (!found.is_aligned()) return {failure::unproved_alignment, {}};
  const cost_bound bound = found.safe_bound();
  if (bound.degree > allowed.degree || bound.excess > allowed.excess || forbidden != 0 ||
      (allowed.causes != 0 && found.feared.excess != 0) || bound.transactions > allowed.transactions ||
      falls_short(bound.bytes_used, bound.bytes_moved, allowed.percent))
    return {failure::unproved_cost, {}};
  return {};
}

}  // namespace detail

/// At most this many wavefronts in one lane group, or addresses in one constant read.
template <long long Ways>
inline constexpr detail::budget<detail::quantity::degree, Ways> max_degree{};

/// At most this many transactions above the ideal. A stencil's `in[i + 1]` keeps to 1; a stride of 2 does not.
template <long long Transactions>
inline constexpr detail::budget<detail::quantity::excess, Transactions> max_excess{};

template <long long Transactions>
inline constexpr detail::budget<detail::quantity::transactions, Transactions> max_transactions{};

/// Distinct bytes asked for, as a percentage of the bytes moved.
template <long long Percent>
inline constexpr detail::budget<detail::quantity::efficiency, Percent> min_efficiency{};

/// Excess is accepted if it has one of the allowed causes.
template <cause Cause, cause... More>
inline constexpr detail::budget<detail::quantity::cause, (detail::cause_bit(Cause) | ... | detail::cause_bit(More))>
    allow{};

}  // namespace coalescing
