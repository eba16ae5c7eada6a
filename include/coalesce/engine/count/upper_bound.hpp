// Upper bounds for a region whose requests cannot all be visited, because they depend on data or are too many.
//
// The bound over-approximates the region: the warp-uniform part of the address takes every possible residue, and the
// rest varies independently in each lane. In `p + tx + d % 4`, with data d, that is each of the 8 positions of p in a
// sector, with each lane anywhere in its own 4 floats.
#pragma once

#include <coalesce/engine/count/plan.hpp>

namespace coalescing::detail {

struct upper_bound {
  const job& task;
  uncertain_request asked{};
  integer shift_step = task.rule.shift_period;
  bool may_be_misaligned = true;

  /// Covers any addresses in any lanes.
  constexpr void take_anything() {
    asked.maybe = task.rule.lanes;
    spread({}, any_integer, task.rule.width, 0);
  }

  /// Covers a region on which the guard and the address have been run.
  constexpr void take_region(region_evaluator& abstract, const truth& guard) {
    if (abstract.exhausted) return take_anything();
    may_be_misaligned = false;
    if (guard.may == 0) return;
    const lane_parts parts = abstract.by_lane(abstract.forms[task.address], guard.may);
    polynomial own{};
    for (const term& it : parts.rest) {
      if ((it.atoms & abstract.varying) != 0) {
        own.add_term(it.coefficient, it.counters, it.atoms);
      } else {
        shift_step = gcd(shift_step, it.coefficient);
      }
    }
    const integer start = floor_remainder(parts.rest.constant, task.rule.shift_period);
    integer low_bits = parts.rest.common_factor();
    for (const int lane : each_bit{guard.may}) low_bits |= parts.per_lane[lane] + start;
    may_be_misaligned = (low_bits & (task.rule.width - 1)) != 0;
    spread(parts, abstract.range(own), own.content(), start);
    asked.maybe = guard.may;
    asked.sure = guard.may & sure_lanes(abstract, task.guard);
  }

  /// The number of positions of the warp.
  constexpr integer size() const { return task.rule.shift_period / shift_step; }

  /// Raises the findings' bounds by one position, and returns its bound. That is kept under `ceiling`, if a bound on
  /// all requests is known already.
  constexpr cost_bound cover(integer position, findings& found, const cost_bound& ceiling = {}) const {
    if (asked.maybe != 0 && task.whole_warp && asked.sure != task.rule.lanes) found.may_fault = true;
    if (asked.maybe == 0 || !task.costs) return {};
    uncertain_request moved = asked;
    for (int lane = 0; lane < task.warp_size; ++lane) {
      moved.low[lane] += position * shift_step;
      moved.high[lane] += position * shift_step;
    }
    cost_bound it = bound_under(task.rule, moved);
    if (task.counting != counting::transactions) {
      // A rule's transaction may be larger than a sector, so these are counted anew. Any sector may be partly used.
      const bool counts_lines = task.counting == counting::lines;
      it.transactions = most_distinct(moved, moved.maybe, counts_lines ? line_shift : sector_shift);
      it.excess = counts_lines ? 0 : it.transactions;
    } else if (task.rule.atomic && task.rule.scheme == scheme::sectors) {
      raise(found.feared, lane_by_lane(task.rule, COALESCE_DETAIL_POPCOUNT(moved.maybe), task.rule.width));
    }
    lower_to(it, ceiling);
    found.raise_bound(it, it.excess == 0 ? 0 : task.possible_causes(), task.rule.basis);
    return it;
  }

 private:
  constexpr void spread(const lane_parts& parts, interval values, integer step, integer start) {
    const bool is_unbounded = largest_magnitude(values) > infinity / 4;
    asked.step = is_unbounded ? gcd(step, integer{1} << 16) : step;
    if (is_unbounded) values = {-infinity / 2, infinity / 2};
    for (int lane = 0; lane < task.warp_size; ++lane) {
      asked.low[lane] = parts.per_lane[lane] + start + values.low;
      asked.high[lane] = parts.per_lane[lane] + start + values.high;
    }
  }

  /// The lanes that pass a condition in every request that is issued.
  constexpr lane_mask sure_lanes(region_evaluator& abstract, int at) const {
    const node& it = task.nodes[at];
    if (it.op == operation::logical_and) return sure_lanes(abstract, it.a) & sure_lanes(abstract, it.b);
    const truth passes = abstract.test(at, asked.maybe);
    // A warp-uniform condition either enables all lanes or suppresses the request.
    return !passes.varies && passes.must == 0 ? passes.may : passes.must;
  }
};

/// Raises the bounds to those that hold whatever the addresses are.
constexpr void bound_any_request(const job& task, findings& found) {
  upper_bound any{task};
  any.take_anything();
  any.cover(0, found);
}

}  // namespace coalescing::detail
