// Runs a program symbolically on a whole region: a value becomes a polynomial, and a condition becomes the masks of
// lanes in which it may and must hold. A non-polynomial value becomes an atom, which records what it depends on.
//
// Every result is exact or conservative, and is valid only for the lanes that were requested.
#pragma once

#include <coalesce/engine/count/operation_rules.hpp>

namespace coalescing::detail {

struct truth {
  lane_mask may;
  lane_mask must;
  bit_set depends;  // none if `may` and `must` agree
  bool varies;      // false if, in any one request, all the undecided lanes go the same way
};

struct region_evaluator : operation_rules {
  variable_set moving;  // variables that are not constant in the region
  integer visits, visits_on_entry;
  lane_mask asked[max_nodes];  // the lanes for which `truths` is valid
  truth truths[max_nodes];

  constexpr void enter(const region& here) {
    box = &here;
    visits_on_entry = visits;
    size = 0;
    exhausted = may_fault = false;
    varying = tabulated = undecided = hazards = moving = 0;
    for (int at = visits == 0 ? 0 : code->size; at-- > 0;) valid[at] = asked[at] = 0;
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
    ranges[at] = any_integer;
    forms[at] = derive(at, lanes);
    if (forms[at].overflowed) forms[at] = atom_polynomial(1, create({ranges[at], everything_in(at), at}, it.varies));
    if (forms[at].size == 0) ranges[at] = {forms[at].constant, forms[at].constant};
    valid[at] = it.op == operation::number || it.op == operation::variable ? ~lane_mask{0} : lanes;
  }

 private:
  /// A node is run again whenever more lanes ask for it, which nested choices can make very often.
  static constexpr integer max_visits = 3 * max_nodes;

  constexpr bool is_out_of_work() {
    if (++visits - visits_on_entry <= max_visits) return false;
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

  constexpr polynomial derive(int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    if (it.op == operation::number && is_finite(it.value)) return {it.value, 0, false, {}};
    if (it.op == operation::variable) {
      ranges[at] = box->range(box->variables[it.value]);
      if (within_limits && box->limit_count != 0)
        ranges[at] = overlap(ranges[at], code->variables[it.value].values.span());
      return box->variables[it.value];
    }
    const op_class is = class_of(it.op);
    if ((it.variables & moving) == 0 && (!it.varies || is != op_class::ring)) return tabulated_form(at, lanes);
    if (it.op == operation::data) {
      const progression& values = code->variables[it.value].values;
      ranges[at] = values.span();
      return affine(atom_polynomial(1, create({{0, values.count - 1}, on_data, at}, true)), values.step, values.first);
    }
    if (is == op_class::condition) return flag_form(at, lanes);
    if (it.op == operation::select) return select_form(at, lanes);
    if (it.op == operation::call) return call_form(at, lanes);
    run(it.a, lanes);
    run(it.b, lanes);
    return arithmetic_form(at, lanes);
  }

  static constexpr bool may_diverge(const truth& it, lane_mask lanes) {
    return it.varies || it.may != lanes || it.must != 0;
  }

  constexpr polynomial flag_form(int at, lane_mask lanes) {
    const truth flag = test(at, lanes);
    ranges[at] = {0, 1};
    if (flag.may == 0 || flag.must == lanes) return constant_polynomial(flag.may == 0 ? 0 : 1);
    if (flag.may == flag.must) return tabulated_form(at, lanes);
    return atom_polynomial(1, create({{0, 1}, flag.depends, at}, may_diverge(flag, lanes)));
  }

  constexpr polynomial select_form(int at, lane_mask lanes) {
    const node& it = code->nodes[at];
    const truth taken = test(it.a, lanes);
    const lane_mask others = lanes & ~taken.must;
    run(it.b, taken.may);
    polynomial x = forms[it.b];
    if (taken.may != 0) ranges[at] = range_of_node(it.b, taken.may);
    if (others == 0) return x;
    run(it.c, others);
    polynomial y = forms[it.c];
    ranges[at] = taken.may == 0 ? ranges[it.c] : hull(ranges[at], range_of_node(it.c, others));
    if (taken.may == 0) return y;

    // Counters that both sides share pass through.
    polynomial shared{};
    for (const term& part : x)
      if (part.counters != 0 && y.coefficient_of(part.counters, part.atoms) == part.coefficient)
        shared.terms[shared.size++] = part;
    x.add(shared, -1);
    y.add(shared, -1);
    if (taken.may == taken.must && depends(x.atoms() | y.atoms()) == 0) {
      if ((x.counters() | y.counters()) == 0) return tabulated_form(at, lanes, shared);
      // Each lane always takes the same side. The value is y + flag * (x - y), with the sides' own atoms merged into
      // one.
      const polynomial x_moving = moving_part(x);
      const polynomial y_moving = moving_part(y);
      const interval fixed = hull(range(difference(x, x_moving)), range(difference(y, y_moving)));
      shared.add_multiple(difference(x_moving, y_moving), {1, 0, create({{0, 1}, 0, it.a}, true)});
      shared.add_term(1, 0, create({fixed, 0, at}, true));
      return added(shared, y_moving);
    }
    const interval values = shared.size == 0 ? ranges[at] : hull(range(x, taken.may), range(y, others));
    const bool differs = may_diverge(taken, lanes) || varies(x) || varies(y);
    shared.add_term(1, 0, create({values, taken.depends | depends(x) | depends(y), at}, differs));
    return shared;
  }

  constexpr polynomial call_form(int at, lane_mask lanes) {
    const callee& function = code->callees[code->nodes[at].value];
    bit_set on = 0;
    bool differs = false;
    for (int link = code->nodes[at].a; code->nodes[link].op == operation::argument; link = code->nodes[link].b) {
      const int argument = code->nodes[link].a;
      run(argument, lanes);
      on |= depends(forms[argument]);
      differs = differs || varies(forms[argument]);
      if (function.size >= 0 && !contains({0, function.size - 1}, range_of_node(argument, lanes))) add_hazard(on);
    }
    ranges[at] = function.values;
    return on == 0 ? tabulated_form(at, lanes) : atom_polynomial(1, create({function.values, on, at}, differs));
  }
};

}  // namespace coalescing::detail
