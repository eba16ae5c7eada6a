// Upper bounds for a region whose requests cannot all be visited, because they depend on data or are too many.
//
// The bound over-approximates the region: the warp-uniform part of the address takes every possible residue, and the
// rest varies independently in each lane. In `p + tx + d % 4`, with data d, that is each of the 8 positions of p in a
// sector, with each lane anywhere in its own 4 floats.
#pragma once

#include <coalesce/engine/count/plan.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

struct upper_bound {
  const job& task;
  region_evaluator& abstract;

  lane_mask may, must;           // without the threshold
  lane_mask edge = 0;            // the lanes that the threshold leaves undecided
  lane_mask past_edge = 0;       // those that it surely lets through
  integer rank[max_lanes] = {};  // a lane passes the threshold only if those of lower rank do
  integer shift_step;
  integer shifts = 0;
  integer size = 0;
  bool may_be_misaligned = false;
  uncertain_request spread;

  constexpr upper_bound(const job& of, region_evaluator& run, const truth& guard)
      : task(of), abstract(run), may(guard.may), must(guard.may), shift_step(of.rule.shift_period) {
    if (abstract.exhausted || guard.may == 0) {
      must = 0;
      may_be_misaligned = guard.may != 0;
      set_spread({}, any_integer, task.rule.width);
    } else {
      take_address(abstract.forms[task.address], guard.may);
      take_condition(task.guard);
    }
    shifts = task.rule.shift_period / shift_step;
    size = shifts * (edge == 0 ? 1 : 1 + COALESCE_DETAIL_POPCOUNT(edge));
  }

  /// Raises the findings' bounds by one of `size` cases, and returns that case's bound. It is kept under
  /// `ceiling`, if a bound on all requests is known already.
  constexpr cost_bound cover(integer number, findings& found, const cost_bound& ceiling = {}) const {
    uncertain_request asked = spread;
    const lane_mask passing = threshold_case(number / shifts);
    asked.maybe = may & passing;
    asked.sure = must & asked.maybe;
    if (asked.maybe == 0) return {};
    for (int lane = 0; lane < task.warp_size; ++lane) {
      asked.low[lane] += number % shifts * shift_step;
      asked.high[lane] += number % shifts * shift_step;
    }
    if (task.whole_warp && asked.sure != task.rule.lanes) found.may_fault = true;
    if (!task.costs) return {};
    if (asked.step != 0 || asked.sure != asked.maybe || task.other_end >= 0) {
      cost_bound it = bound_under(task.rule, asked);
      if (task.counting != counting::transactions) {
        // A rule's transaction may be larger than a sector, so these are counted anew. Any sector may be partly used.
        const bool counts_lines = task.counting == counting::lines;
        it.transactions = most_distinct(asked, asked.maybe, counts_lines ? line_shift : sector_shift);
        it.excess = counts_lines ? 0 : it.transactions;
      }
      lower_to(it, ceiling);
      found.raise_bound(it, it.excess == 0 ? 0 : task.possible_causes());
      if (task.rule.basis > found.basis) found.basis = task.rule.basis;
      if (task.rule.atomic && task.rule.scheme == scheme::sectors && task.counting == counting::transactions &&
          may_cross_lines(asked))
        raise(found.feared, lane_by_lane(task.rule, COALESCE_DETAIL_POPCOUNT(asked.maybe), task.rule.width));
      return it;
    }
    request exact{};
    exact.active = asked.sure;
    for (int lane = 0; lane < task.warp_size; ++lane) exact.address[lane] = asked.low[lane];
    const cost it = task.cost_of_request(exact);
    cost_bound figures = bound_of(it);
    lower_to(figures, ceiling);
    found.raise_bound(figures, cause_bit(it.cause) & any_cause);
    if (it.basis > found.basis) found.basis = it.basis;
    if (may_be_too_low(task.rule, exact, it))
      raise(found.feared, lane_by_lane(task.rule, COALESCE_DETAIL_POPCOUNT(exact.active), it.bytes_used));
    return figures;
  }

 private:
  /// Lanes whose addresses ascend never return to an earlier line.
  static constexpr bool may_cross_lines(const uncertain_request& asked) {
    integer reached = -infinity;
    for (lane_mask rest = asked.maybe; rest != 0; rest &= rest - 1) {
      if (asked.low[COALESCE_DETAIL_CTZ(rest)] < reached) return true;
      reached = asked.high[COALESCE_DETAIL_CTZ(rest)];
    }
    return false;
  }

  constexpr void take_address(const polynomial& address, lane_mask lanes) {
    const lane_parts parts = abstract.by_lane(address, lanes);
    polynomial own{};
    integer low_bits = 0;
    for (int i = 0; i < parts.rest.size; ++i) {
      const term& it = parts.rest.terms[i];
      low_bits |= it.coefficient;
      if ((it.atoms & abstract.varying) != 0) {
        own.add_term(it.coefficient, it.counters, it.atoms);
      } else {
        shift_step = gcd(shift_step, it.coefficient);
      }
    }
    const integer start = floor_remainder(parts.rest.constant, task.rule.shift_period);
    for (lane_mask rest = lanes; rest != 0; rest &= rest - 1)
      low_bits |= parts.per_lane[COALESCE_DETAIL_CTZ(rest)] + start;
    may_be_misaligned = (low_bits & (task.rule.width - 1)) != 0;
    set_spread(parts, sum(abstract.range(own), {start, start}), own.content(), start);
  }

  constexpr void set_spread(const lane_parts& parts, interval values, integer step, integer start = 0) {
    // Treat a range this wide as unbounded.
    if (values.low < -infinity / 4 || values.high > infinity / 4) {
      step = gcd(step, integer{1} << 16);
      values = {start - infinity / 2, start + infinity / 2};
    }
    spread.step = step;
    for (int lane = 0; lane < task.warp_size; ++lane) {
      spread.low[lane] = parts.per_lane[lane] + values.low;
      spread.high[lane] = parts.per_lane[lane] + values.high;
    }
  }

  constexpr void take_condition(int at) {
    const node& it = task.nodes[at];
    if (it.op == operation::logical_and) {
      take_condition(it.a);
      return take_condition(it.b);
    }
    const truth passes = abstract.test(at, may);
    may &= passes.may;
    // A warp-uniform condition either enables all lanes or suppresses the request.
    if (!passes.varies && passes.must == 0) return;
    if (passes.may == passes.must || !take_threshold(at, passes)) must &= passes.must;
  }

  /// Recognizes a threshold: a comparison of a per-lane constant with a warp-uniform value, such as `i < rows *
  /// columns`.
  constexpr bool take_threshold(int at, const truth& passes) {
    const bool negated = task.nodes[at].op == operation::logical_not;
    const node& it = task.nodes[negated ? task.nodes[at].a : at];
    if (edge != 0 || spread.step != 0 || it.op != operation::less || abstract.exhausted ||
        (may & ~(abstract.valid[it.a] & abstract.valid[it.b])) != 0)
      return false;
    const lane_parts parts = abstract.by_lane(difference(abstract.forms[it.a], abstract.forms[it.b]), may);
    if (parts.rest.overflowed || abstract.varies(parts.rest)) return false;
    for (int lane = 0; lane < task.warp_size; ++lane)
      rank[lane] = negated ? -parts.per_lane[lane] : parts.per_lane[lane];
    edge = passes.may & ~passes.must;
    past_edge = passes.must;
    return true;
  }

  constexpr lane_mask threshold_case(integer number) const {
    if (edge == 0) return ~lane_mask{0};
    lane_mask last = edge;
    for (; number > 0; --number) last &= last - 1;
    lane_mask passing = past_edge;
    for (lane_mask rest = last == 0 ? 0 : edge; rest != 0; rest &= rest - 1)
      if (rank[COALESCE_DETAIL_CTZ(rest)] <= rank[COALESCE_DETAIL_CTZ(last)]) passing |= rest & (0 - rest);
    return passing;
  }
};

/// Raises the bounds to those that hold whatever the addresses are.
COALESCE_DETAIL_OUT_OF_LINE constexpr void bound_any_request(const job& task, findings& found) {
  region_evaluator unknown{};
  unknown.exhausted = true;
  upper_bound(task, unknown, {task.rule.lanes, 0, 0, true}).cover(0, found);
}

}  // namespace coalescing::detail
