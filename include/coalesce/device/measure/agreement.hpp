// Compares a prediction with a measurement.
#pragma once

#include <coalesce/device/measure/metrics.hpp>
#include <coalesce/hardware/targets.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing {

enum class agreement {
  exact,         // the GPU counted what was predicted
  within_bound,  // the rule gives only a bound here, and the GPU kept to it
  disagrees,
  inconclusive,  // the method could not tell
};

namespace detail {

struct expectation {
  long long transactions = 0;
  long long excess = 0;
  bool may_be_less = false;
  bool may_be_more = false;

  constexpr void add(const expectation& more) {
    transactions += more.transactions;
    excess += more.excess;
    may_be_less = may_be_less || more.may_be_less;
    may_be_more = may_be_more || more.may_be_more;
  }
};

constexpr agreement compare(const expectation& expected, const reading& measured) {
  if (measured.transactions == not_counted) return agreement::inconclusive;
  if (measured.transactions < expected.transactions)
    return expected.may_be_less ? agreement::within_bound : agreement::disagrees;
  if (measured.transactions > expected.transactions)
    return expected.may_be_more ? agreement::within_bound : agreement::disagrees;
  const bool conflicts_agree = measured.conflicts == not_counted || measured.conflicts == expected.excess;
  return conflicts_agree ? agreement::exact : agreement::disagrees;
}

/// True for the global atomics that can cost more than predicted, depending on where the buffer lies.
constexpr bool depends_on_base(const request& asked) {
  if (asked.space != space::global || !is_atomic(asked.op) || asked.active == 0) return false;
  const bool repeats = count_distinct(asked.address, asked.active, 0) < COALESCE_DETAIL_POPCOUNT(asked.active);
  return lines_may_cross(asked.address, asked.active, repeats);
}

constexpr expectation expectation_of(const architecture& gpu, const request& asked) {
  const cost predicted = checked_cost(gpu, asked);
  return {predicted.transactions, predicted.excess(), !predicted.exact, depends_on_base(asked)};
}

}  // namespace detail
}  // namespace coalescing
