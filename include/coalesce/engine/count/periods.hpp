// Finds how many values of each counter must be tried, so that every request of a region costs what one of them does.
//
// Why this is sound. A rule's cost does not change when all lanes move by its `shift_period`: 32 bytes for sectors,
// and one word for banks, which only renames them. So take a counter k that has no part in the guard, and is in no atom
// that matters. If its term in the address is `4 * k`, then k + 8 gives the same lanes, all 32 bytes further on, and
// the same cost. Its period is 8. With the term `128 * k` the period is 1, and k needs no trying. Periods are powers of
// two, so of a counter in several terms the largest is a multiple of the others.
//
// A term such as `4 * k * ty` moves some lanes and not others, and that can change which lanes share a sector or a
// word. Such a counter is periodic only where distance.hpp shows that those lanes are too far apart to share anything.
// Its period then comes from `far_period`, which keeps each lane in its bank.
//
// Every other counter is tried in full. Splits are there to make those few and short.
#pragma once

#include <coalesce/engine/count/distance.hpp>
#include <coalesce/engine/count/plan.hpp>

namespace coalescing::detail {

/// The guard and the address have been run on the region.
struct period_finder : plan {
  const job& task;
  region_evaluator& abstract;
  const region& box;
  bit_set atoms_that_matter = 0;  // those of the addresses that can change the cost
  polynomial lacking{};           // a margin that would make more counters periodic, if it were not negative

  constexpr void find_periods(bit_set also_in_full) {
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1) period[COALESCE_DETAIL_CTZ(rest)] = 1;
    shifting = box.used;
    for (int i = 0; i < box.limit_count; ++i) shifting &= ~box.limits[i].value.counters();
    bit_set parting[2] = {};
    const int ends[] = {task.address, task.other_end};
    for (int end = 0; end < 2 && ends[end] >= 0 && guard.may != 0 && !abstract.exhausted; ++end)
      for (const term& it : abstract.forms[ends[end]]) parting[end] |= take_term(it, end == 1);
    in_full = also_in_full | guard.depends | abstract.hazards | abstract.depends(atoms_that_matter);
    for (int end = 0; end < 2; ++end) {
      if ((parting[end] & ~in_full) == 0) continue;
      const polynomial margin = margin_between_rows(abstract, abstract.forms[ends[end]], ~in_full,
                                                    end == 0 ? task.rule.far_period : task.rule.source_period);
      if (abstract.range_within_limits(margin).low >= 0) continue;
      lacking = margin;
      in_full |= parting[end];
    }
    count_requests();
  }

 private:
  /// Listing the distinct sums of shifting counters saves visits, but past this size it costs more than it saves.
  static constexpr integer most_sums_to_combine = 1024;
  /// The shifting counters' values are stored as the digits of one number, which must not overflow.
  static constexpr integer most_choices = integer{1} << 40;

  /// Returns the term's counters if they move lanes apart.
  constexpr bit_set take_term(const term& it, bool is_other_end) {
    const bool varies = (it.atoms & abstract.varying) != 0;
    const integer modulus = is_other_end ? task.rule.source_period
                            : varies     ? task.rule.far_period
                                         : task.rule.shift_period;
    const bool moves = it.coefficient % modulus != 0;
    const bit_set counters = it.counters & every_counter;
    if (varies || moves) atoms_that_matter |= it.atoms;
    if (moves && (is_other_end || it.atoms != 0 || has_several(it.counters))) shifting &= ~counters;
    for (bit_set rest = moves ? counters : 0; rest != 0; rest &= rest - 1) {
      integer& own = period[COALESCE_DETAIL_CTZ(rest)];
      own = most(own, modulus / (it.coefficient & -it.coefficient));
    }
    return varies ? counters : 0;
  }

  /// In `4 * j + 12 * k`, both counters have a period of 8, which makes 64 points. But they only move the warp as a
  /// whole, to one of 8 places in a sector, so 8 requests will do.
  constexpr void count_requests() {
    integer sums = 1;
    requests = in_full > every_counter ? infinity : 1;
    shifting &= ~in_full;
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1) {
      const int k = COALESCE_DETAIL_CTZ(rest);
      if ((in_full >> k & 1) != 0 || period[k] > box.count[k]) period[k] = box.count[k];
      if (period[k] == 1 || sums >= most_choices ||
          times(period[k], least(sums, task.rule.shift_period)) > most_sums_to_combine)
        shifting &= ~bit(k);
      integer& product = (shifting >> k & 1) != 0 ? sums : requests;
      product = times(product, period[k]);
    }
    requests = times(requests, least(sums, task.rule.shift_period / task.rule.width));
  }
};

}  // namespace coalescing::detail
