// Runs a program symbolically on a whole region: a value becomes a polynomial, and a condition becomes the masks of
// lanes in which it may and must hold. A non-polynomial value becomes an atom, which records what it depends on.
//
// Every result is exact or conservative, and is valid only for the lanes that were requested.
#pragma once

#include <coalesce/engine/count/operation_rules.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

struct truth {
  lane_mask may;
  lane_mask must;
  bit_set depends;  // none if `may` and `must` agree
  bool varies;      // false if, in any one request, all the undecided lanes go the same way
};

struct region_evaluator : operation_rules {
  integer visits_on_entry;
  lane_mask asked[max_nodes];  // the lanes for which `truths` is valid
  truth truths[max_nodes];

  constexpr void enter(const region& here) {
    box = &here;
    visits_on_entry = visits;
    size = 0;
    exhausted = false;
    varying = tabulated = undecided = hazards = moving = 0;
    hazard = -1;
    long_counters = 0;
    for (bit_set rest = here.used; rest != 0; rest &= rest - 1)
      if (here.count[COALESCE_DETAIL_CTZ(rest)] > few_values)
        long_counters |= (rest & (0 - rest)) * (1 + bit(max_counters));
    for (int at = 0, end = code->size; at < end; ++at) valid[at] = asked[at] = 0;
    for (int i = 0; i < here.variable_count; ++i) {
      origin->set(i, here.variables[i].constant);
      if (here.variables[i].size != 0 || code->variables[i].role == role::data) moving |= 1U << i;
    }
    origin->restart();
    within_limits = true;
    for (int i = 0; i < here.limit_count; ++i)
      within_limits = within_limits && contains({0, here.limits[i].most}, here.limits[i].value.constant);
  }

  constexpr truth test(int at, lane_mask lanes) {
    if (lanes == 0) return {};
    if (asked[at] == lanes) return truths[at];
    if (is_out_of_work()) return {lanes, 0, everything_in(at), true};
    const node& it = code->nodes[at];
    truth result{};
    ++visits;
    if ((it.variables & moving) == 0) {
      result.may = result.must = origin->test(at, lanes);
      if (origin_faulted(at)) result = {lanes, 0, everything_in(at), true};
    } else if (it.op == operation::logical_not) {
      const truth inner = test(it.a, lanes);
      result = {lanes & ~inner.must, lanes & ~inner.may, inner.depends, inner.varies};
    } else if (it.op == operation::logical_and) {
      const truth left = test(it.a, lanes);
      const truth right = test(it.b, left.may);
      const bool mixed = left.may != left.must && right.may != right.must && (left.must | right.must) != 0;
      result = {right.may, left.must & right.must, left.depends | right.depends, left.varies || right.varies || mixed};
    } else {
      result = compare(it, lanes);
    }
    if (result.may == result.must) result = {result.may, result.may, 0, false};
    undecided |= result.depends;
    asked[at] = lanes;
    truths[at] = result;
    return result;
  }

  /// Fills in `forms[at]` and `ranges[at]`.
  constexpr void run(int at, lane_mask lanes) {
    if ((lanes & ~valid[at]) == 0 || is_out_of_work()) return;
    const node& it = code->nodes[at];
    polynomial result{};
    ++visits;
    ranges[at] = any_integer;
    if (it.op == operation::number && is_finite(it.value)) {
      result.constant = it.value;
    } else if (it.op == operation::variable) {
      result = box->variables[it.value];
      ranges[at] = box->range(result);
      if (within_limits && box->limit_count != 0)
        ranges[at] = overlap(ranges[at], code->variables[it.value].values.span());
    } else if ((it.variables & moving) == 0 && (!it.varies || class_of(it.op) != op_class::ring)) {
      tabulate(result, at, lanes);
    } else {
      derive(result, at, lanes);
    }
    if (result.overflowed) {
      result = {};
      result.add_term(1, 0, create({ranges[at], everything_in(at), at}, it.varies, false));
    }
    if (result.size == 0) ranges[at] = {result.constant, result.constant};
    forms[at] = result;
    valid[at] = it.op == operation::number || it.op == operation::variable ? ~lane_mask{0} : lanes;
  }

 private:
  /// A node is run again whenever more lanes ask for it, which nested choices can make very often.
  static constexpr integer max_visits = 3 * max_nodes;

  constexpr bool is_out_of_work() {
    if (visits - visits_on_entry <= max_visits) return false;
    exhausted = true;
    return true;
  }

  constexpr truth compare(const node& it, lane_mask lanes) {
    run(it.a, lanes);
    run(it.b, lanes);
    const bool less = it.op == operation::less;
    const interval rough = sum(ranges[it.a], negated(ranges[it.b]));
    if (less && rough.high < 0) return {lanes, lanes, 0, false};
    if (less ? rough.low >= 0 : !contains(rough, 0)) return {};
    const polynomial gap = difference(forms[it.a], forms[it.b]);
    if (gap.overflowed) return {lanes, 0, depends(forms[it.a]) | depends(forms[it.b]), true};
    const lane_parts parts = by_lane(gap, lanes);
    const interval rest = range_within_limits(parts.rest);
    truth result{0, 0, depends(gap), varies(gap)};
    for (lane_mask left = lanes; left != 0; left &= result.varies ? left - 1 : 0) {
      const integer own = parts.per_lane[COALESCE_DETAIL_CTZ(left)];
      const lane_mask these = result.varies ? left & (0 - left) : left;
      if (less ? rest.low < -own : rest.low <= -own && -own <= rest.high) result.may |= these;
      if (less ? rest.high < -own : rest.low == -own && rest.high == -own) result.must |= these;
    }
    ++origin->work;
    return result;
  }

  constexpr void derive(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    if (it.op == operation::data) {
      const progression& values = code->variables[it.value].values;
      result.constant = values.first;
      result.add_term(values.step, 0, create({{0, values.count - 1}, on_data, at}, true, false));
      ranges[at] = range(result);
    } else if (is_condition(it.op)) {
      derive_flag(result, at, lanes);
    } else if (it.op == operation::select) {
      derive_select(result, at, lanes);
    } else if (it.op == operation::call) {
      derive_call(result, at, lanes);
    } else {
      run(it.a, lanes);
      run(it.b, lanes);
      derive_arithmetic(result, at, lanes);
    }
  }

  /// Leaves out the terms that have no counter, and widens `fixed` to hold their sum.
  constexpr polynomial without_fixed_atoms(const polynomial& value, interval& fixed) const {
    polynomial kept{value.constant, 0, value.overflowed, {}};
    for (int i = 0; i < value.size; ++i)
      if (value.terms[i].counters != 0) kept.terms[kept.size++] = value.terms[i];
    fixed = hull(fixed, range(difference(value, kept)));
    return kept;
  }

  constexpr void derive_flag(polynomial& result, int at, lane_mask lanes) {
    const truth flag = test(at, lanes);
    ranges[at] = {0, 1};
    if (flag.may == 0 || flag.must == lanes) {
      result.constant = flag.may == 0 ? 0 : 1;
    } else if (flag.may == flag.must) {
      tabulate(result, at, lanes);
    } else {
      result.add_term(1, 0,
                      create({{0, 1}, flag.depends, at}, flag.varies || flag.may != lanes || flag.must != 0, false));
    }
  }

  constexpr void derive_select(polynomial& result, int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const truth taken = test(it.a, lanes);
    const lane_mask others = lanes & ~taken.must;
    run(it.b, taken.may);
    const polynomial x = forms[it.b];
    const interval x_range = taken.may == 0 ? any_integer : range_of_node(it.b, taken.may);
    run(it.c, others);
    if (taken.may == 0 || others == 0) {
      result = others == 0 ? x : forms[it.c];
      ranges[at] = others == 0 ? x_range : ranges[it.c];
      return;
    }
    const polynomial y = forms[it.c];
    const interval y_range = range_of_node(it.c, others);
    ranges[at] = hull(x_range, y_range);
    const operation op = code->minimum_or_maximum(at);
    if (op == operation::min) ranges[at].high = least(ranges[at].high, result_of(op, ranges[it.b], ranges[it.c]).high);
    if (op == operation::max) ranges[at].low = most(ranges[at].low, result_of(op, ranges[it.b], ranges[it.c]).low);

    // Counters that both sides share pass through.
    for (int i = 0; i < x.size; ++i) {
      const term& shared = x.terms[i];
      if (shared.counters != 0 && y.coefficient_of(shared.counters, shared.atoms) == shared.coefficient)
        result.terms[result.size++] = shared;
    }
    const polynomial x_rest = difference(x, result);
    const polynomial y_rest = difference(y, result);
    if (taken.may == taken.must && depends(x_rest.atoms() | y_rest.atoms()) == 0) {
      if ((x_rest.counters() | y_rest.counters()) == 0) return tabulate(result, at, lanes);
      // Each lane always takes the same side. The value is y + flag * (x - y), with the sides' own atoms merged into
      // one.
      interval fixed{infinity, -infinity};
      const polynomial x_moving = without_fixed_atoms(x_rest, fixed);
      const polynomial y_moving = without_fixed_atoms(y_rest, fixed);
      result.add(y_moving, 1);
      result.add_multiple(difference(x_moving, y_moving), {1, 0, create({{0, 1}, 0, it.a}, true, false)});
      return result.add_term(1, 0, create({fixed, 0, at}, true, false));
    }
    const interval values = result.size == 0 ? ranges[at] : hull(range(x_rest, taken.may), range(y_rest, others));
    const integer factor = most(1, gcd(x_rest.content(), y_rest.content()));
    const bool differs = taken.varies || taken.may != lanes || taken.must != 0 || varies(x_rest) || varies(y_rest);
    result.add_term(
        factor, 0,
        create({quotient(values, factor), taken.depends | depends(x_rest) | depends(y_rest), at}, differs, false));
  }

  constexpr void derive_call(polynomial& result, int at, lane_mask lanes) {
    const callee& function = code->callees[code->nodes[at].value];
    bit_set on = 0;
    bool differs = false;
    for (int link = code->nodes[at].a; code->nodes[link].op == operation::argument; link = code->nodes[link].b) {
      const int argument = code->nodes[link].a;
      run(argument, lanes);
      on |= depends(forms[argument]);
      differs = differs || varies(forms[argument]);
      if (function.size < 0) continue;
      const interval index = range_of_node(argument, lanes);
      if (index.low < 0 || index.high >= function.size) may_fault(at, on);
    }
    ranges[at] = function.values;
    if (on == 0) return tabulate(result, at, lanes);
    result.add_term(1, 0, create({function.values, on, at}, differs, false));
  }
};

}  // namespace coalescing::detail
