// What is asked of a job, and the bounds on cost that answer it.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/hardware/bound.hpp>

namespace coalescing::detail {

constexpr cost_bound bound_of(const cost& it) {
  return {it.transactions, it.transactions - it.ideal, it.degree, it.bytes_used, it.bytes_moved};
}

constexpr bool less_efficient(int used, int moved, int than_used, int than_moved) {
  return than_moved == 0 ? moved != 0 : integer{used} * than_moved < integer{than_used} * moved;
}

constexpr void raise(cost_bound& bound, const cost_bound& to) {
  if (to.transactions > bound.transactions) bound.transactions = to.transactions;
  if (to.excess > bound.excess) bound.excess = to.excess;
  if (to.degree > bound.degree) bound.degree = to.degree;
  if (!less_efficient(to.bytes_used, to.bytes_moved, bound.bytes_used, bound.bytes_moved)) return;
  bound.bytes_used = to.bytes_used;
  bound.bytes_moved = to.bytes_moved;
}

/// Of two bounds on the same requests, keeps the lower of each count.
constexpr void lower_to(cost_bound& bound, const cost_bound& ceiling) {
  if (ceiling.transactions == 0) return;
  bound.transactions = smaller(bound.transactions, ceiling.transactions);
  bound.excess = smaller(bound.excess, ceiling.excess);
  bound.degree = smaller(bound.degree, ceiling.degree);
  if (bound.bytes_moved == 0 ||
      !less_efficient(bound.bytes_used, bound.bytes_moved, ceiling.bytes_used, ceiling.bytes_moved))
    return;
  bound.bytes_used = ceiling.bytes_used;
  bound.bytes_moved = ceiling.bytes_moved;
}

/// A global atomic can cost more than its rule says, up to a sector per lane, if a lane returns to a line that an
/// earlier lane left. The rule reports this by lowering the cost's basis to `assumed`. If the rule's own basis is
/// already `assumed`, that is invisible, so repeat the costing with a higher one.
constexpr bool may_be_too_low(const rule& under, const request& asked, const cost& it) {
  if (!under.atomic || under.scheme != scheme::sectors || it.basis != basis::assumed) return false;
  if (under.basis != basis::assumed) return true;
  rule measured = under;
  measured.basis = basis::measured;
  return cost_under(measured, asked, false).basis == basis::assumed;
}

constexpr cost_bound lane_by_lane(const rule& under, int lanes, int bytes_used) {
  return {lanes, lanes - smaller(lanes, (lanes * under.width + 31) / 32), 1, bytes_used, lanes * 32};
}

/// The limits that every single request must meet.
struct cost_limits {
  integer degree = infinity;
  integer excess = infinity;
  integer transactions = infinity;
  integer percent = 0;  // the least efficiency
  unsigned causes = 0;  // the allowed causes; 0 allows any

  constexpr bool allow(const cost_bound& bound) const {
    return bound.degree <= degree && bound.excess <= excess && bound.transactions <= transactions &&
           !falls_short(bound.bytes_used, bound.bytes_moved);
  }

  constexpr bool allow(const cost_bound& bound, unsigned with_causes) const {
    return allow(bound) && (causes == 0 || (with_causes & ~causes) == 0);
  }

  constexpr bool limit_anything() const {
    return least(least(degree, excess), transactions) < infinity || percent != 0 || causes != 0;
  }

  constexpr bool falls_short(int used, int moved) const { return integer{100} * used < percent * moved; }
};

/// How much work one job may take.
struct work_limits {
  integer requests = 16384;  // distinct requests that may be evaluated
  integer regions = 1024;
  integer cases = 700;
  int calls_in_doubt = 3;  // calls of `advance` allowed once a proof by counting is impossible
  int random_rounds = 80;  // of probes, in all
};

struct question {
  bool wants_figures;  // compute a full report; otherwise decide only the three properties below
  bool wants_bounds;
  bool wants_alignment;
  cost_limits allowed;
  work_limits work;
};

inline constexpr question everything{true, true, true, {}, {}};

}  // namespace coalescing::detail
