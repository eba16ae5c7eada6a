// What to do with one region: skip it, split it, visit the few requests that stand for it, or settle for a bound.
#pragma once

#include <coalesce/engine/count/symbolic.hpp>
#include <coalesce/engine/witness/evaluate_request.hpp>

namespace coalescing::detail {

enum class plan_action : unsigned char { skip, split, visit, bound };

struct plan {
  plan_action action;
  region_split how;
  truth guard;
  bit_set in_full;               // counters that must be enumerated in full, plus `on_data` if data matters too
  integer period[max_counters];  // the values to try of each counter
  bit_set shifting;              // counters that only move all lanes together, and so matter through their sum alone

  integer requests;  // at most this many to visit
  watch_list watched;
  unsigned unsettled;  // checks that visiting cannot settle
  bit_set unsettled_on;
  bool may_pass_32_bits, sign_matters;
};

}  // namespace coalescing::detail
