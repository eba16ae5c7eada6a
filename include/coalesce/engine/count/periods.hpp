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
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// The guard and the address have been run on the region.
struct period_finder {
  const job& task;
  region_evaluator& abstract;
  const region& box;
  plan& result;

  constexpr integer period_of(const term& it, bool is_other_end) const {
    if (is_other_end) return task.rule.source_period;
    return (it.atoms & abstract.varying) != 0 ? task.rule.far_period : task.rule.shift_period;
  }

  /// The atoms of an address that can change its cost.
  constexpr bit_set atoms_that_matter(int at) const {
    bit_set atoms = 0;
    if (at < 0 || result.guard.may == 0) return atoms;
    for (int i = 0; i < abstract.forms[at].size; ++i) {
      const term& it = abstract.forms[at].terms[i];
      if ((it.atoms & abstract.varying) != 0 || it.coefficient % period_of(it, at != task.address) != 0)
        atoms |= it.atoms;
    }
    return atoms;
  }

  /// Computes the periods. Returns what must still be proved for the counters that move lanes apart to be periodic too.
  constexpr separation find(bit_set also_in_full) {
    bit_set in_full = also_in_full | result.guard.depends | abstract.hazards |
                      abstract.depends(atoms_that_matter(task.address) | atoms_that_matter(task.other_end));
    separation apart{};
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1) result.period[COALESCE_DETAIL_CTZ(rest)] = 1;
    bit_set not_shifting = 0;
    for (int end = 0; end < (task.other_end < 0 ? 1 : 2) && result.guard.may != 0 && !abstract.exhausted; ++end) {
      const polynomial& address = abstract.forms[end == 0 ? task.address : task.other_end];
      bit_set by_lane = 0;
      for (int i = 0; i < address.size; ++i) {
        const term& it = address.terms[i];
        const bit_set counters = it.counters & every_counter;
        if ((it.atoms & abstract.varying) != 0) by_lane |= counters;
        const integer modulus = counters == 0 ? 1 : period_of(it, end == 1);
        if (it.coefficient % modulus == 0) continue;
        if (end == 1 || it.atoms != 0) not_shifting |= counters;
        for (bit_set rest = counters; rest != 0; rest &= rest - 1) {
          integer& period = result.period[COALESCE_DETAIL_CTZ(rest)];
          period = most(period, modulus / (it.coefficient & -it.coefficient));
        }
      }
      if ((by_lane & ~in_full) == 0) continue;
      const separation here =
          separation_of(abstract, address, ~in_full, end == 0 ? task.rule.far_period : task.rule.source_period);
      if (apart.depends == 0) apart = here;
      in_full |= here.depends;
    }
    result.in_full = in_full;
    find_shifting(not_shifting | in_full);
    return apart;
  }

 private:
  /// Listing the distinct sums of shifting counters saves visits, but past these sizes it costs more than it saves.
  static constexpr integer most_products_to_list = 256;
  static constexpr integer most_sums_to_combine = 1024;
  /// The shifting counters' values are stored as the digits of one number, which must not overflow.
  static constexpr integer most_choices = integer{1} << 40;

  /// Only one point is kept for each sum. Under the limit `j + k <= 2`, the point (3, 0) might be kept in place of (0,
  /// 1). It is outside the region, so it would be dropped, and a real request would be missed. So if a limit can
  /// distinguish the values of some counters within their periods, try all their combinations.
  constexpr bit_set counters_under_limits() const {
    bit_set all = 0;
    integer last[max_counters] = {};
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1)
      last[COALESCE_DETAIL_CTZ(rest)] = result.period[COALESCE_DETAIL_CTZ(rest)] - 1;
    for (int i = 0; i < box.limit_count; ++i) {
      const polynomial& value = box.limits[i].value;
      interval values{value.constant, value.constant};
      for (int j = 0; j < value.size; ++j) {
        const integer furthest = value.terms[j].at(last);
        values = sum(values, {least(furthest, 0), most(furthest, 0)});
      }
      // Points under a single limit are counted exactly, one class at a time.
      if (values.low < 0 || values.high > box.limits[i].most ||
          (box.limit_count == 1 && (value.counters() & box.unknown) == 0))
        all |= value.counters();
    }
    return all;
  }

  /// In `4 * j + 12 * k`, both counters have a period of 8, which makes 64 points. But they only move the warp as a
  /// whole, to one of 8 places in a sector, so 8 requests will do.
  constexpr void find_shifting(bit_set excluded) {
    bit_set varied = 0;
    for (bit_set rest = box.used; rest != 0; rest &= rest - 1) {
      const int k = COALESCE_DETAIL_CTZ(rest);
      if ((result.in_full & bit(k)) != 0 || result.period[k] > box.count[k]) result.period[k] = box.count[k];
      if (result.period[k] > 1) varied |= bit(k);
    }
    if (box.limit_count != 0) excluded |= counters_under_limits();
    result.shifting = varied & ~excluded;
    result.multiplied = 0;
    for (int i = 0; result.guard.may != 0 && i < abstract.forms[task.address].size; ++i) {
      const term& it = abstract.forms[task.address].terms[i];
      const bit_set own = it.counters & result.shifting * (1 + bit(max_counters));
      if ((own & (own - 1)) != 0 && it.coefficient % period_of(it, false) != 0)
        result.multiplied |= own & every_counter;
    }
    integer sums = 1;
    for (bit_set rest = result.multiplied; rest != 0; rest &= rest - 1)
      sums = times(sums, result.period[COALESCE_DETAIL_CTZ(rest)]);
    if (sums > most_products_to_list) {
      result.shifting &= ~result.multiplied;
      result.multiplied = 0;
      sums = 1;
    }
    result.requests = result.in_full > every_counter ? infinity : 1;
    for (bit_set rest = varied & ~result.multiplied; rest != 0; rest &= rest - 1) {
      const int k = COALESCE_DETAIL_CTZ(rest);
      const integer period = result.period[k];
      // Past some size, finding the distinct sums would cost more than it saves.
      if (sums >= most_choices || times(period, least(sums, task.rule.shift_period)) > most_sums_to_combine)
        result.shifting &= ~bit(k);
      integer& product = (result.shifting & bit(k)) != 0 ? sums : result.requests;
      product = times(product, period);
    }
    result.requests = times(result.requests, least(sums, task.rule.shift_period / task.rule.width));
  }
};

}  // namespace coalescing::detail
