// Computes the lane form of each symbol, and so of any polynomial, in one case. A form is cached until a domain that it
// uses changes.
#pragma once

#include <coalesce/engine/prove/case_division.hpp>

namespace coalescing::detail {

struct case_forms : case_division {
  constexpr void restrict(int which, const domain& to) {
    domains[which] = to;
    for (int i = 0; i < of->size; ++i)
      if ((of->symbols[i].uses >> which & 1) != 0) current &= ~bit(i);
  }

  constexpr lane_form form_of(const polynomial& value) {
    for (bit_set rest = value.counters() & ~current; rest != 0; rest &= rest - 1) update(COALESCE_DETAIL_CTZ(rest));
    lane_form total{};
    total.constant = value.constant;
    strides = 0;
    for (int i = 0; i < value.size && !is_empty_case; ++i) add_term(total, value.terms[i]);
    too_large = too_large || value.overflowed || magnitude(total.constant) >= infinity / 2;
    return total;
  }

  /// `min(x, w - 1)` and the guard `x < w` have the same test, so the case's restriction of one also narrows the other.
  constexpr lane_form form_of_condition(const polynomial& value) {
    lane_form form = form_of(value);
    for (int i = 0; i < of->size && form.class_step == 0; ++i) {
      for (integer sign = -1; sign <= 1 && of->symbols[i].kind == symbol_kind::choice; sign += 2)
        if (const polynomial gap = added(value, of->symbols[i].test, -sign); gap.is_constant())
          form.unknown = overlap(form.unknown, shifted(scaled(domains[i].values, sign), gap.constant - form.constant));
    }
    is_empty_case = is_empty_case || is_empty(form.unknown);
    return form;
  }

 private:
  constexpr void update(int which) {
    const symbol& it = of->symbols[which];
    if ((current >> which & 1) != 0 || is_empty_case) return;
    if (it.kind == symbol_kind::quotient) return update(which + 1);
    edges[which] = {};
    lane_form result{};
    if (it.kind == symbol_kind::lane) {
      for (int lane = 0; lane < warp_size; ++lane) result.table[lane] = lane;
      result.table_range = it.values;
      result.table_factor = 1;
    } else if (it.kind == symbol_kind::variable) {
      set_variable(result, it, domains[which]);
    } else if (it.kind == symbol_kind::remainder) {
      const lane_form value = form_of(it.a);
      set_division(result, which, value, form_of(it.b));
    } else if (it.kind == symbol_kind::choice) {
      set_choice(result, which);
    } else {
      set_opaque(result, it);
    }
    too_large = too_large || magnitude(result.constant) >= largest_known;
    if (is_empty_case) return;
    forms[which] = result;
    current |= bit(which) | (it.kind == symbol_kind::remainder && it.other == which - 1 ? bit(it.other) : 0);
  }

  constexpr void set_variable(lane_form& result, const symbol& it, const domain& to) {
    const interval values = congruent_part(overlap(it.values, to.values), to.modulus, to.residue);
    is_empty_case = is_empty(values);
    result.constant = values.low;
    if (values.low >= values.high) return;
    result.add_unknown(to.modulus, it.lanes == 0 ? lane_classes{} : groups_of(it.lanes, warp_size));
    result.unknown = shifted(values, -values.low);
  }

  constexpr void set_opaque(lane_form& result, const symbol& it) {
    if (it.op == operation::call)
      return leave_unknown(result, 1, it.lanes == 0 ? lane_classes{} : groups_of(1, warp_size), it.values);
    const lane_form a = form_of(it.a);
    const lane_form b = form_of(it.b);
    if (is_empty_case || too_large) return;
    work += 4;
    // If the unknown parts are multiples of 32, the low 5 bits of both operands are known, and so are those of their
    // `&`, `|` or `^`. Lanes whose operands have equal high bits also have equal high bits in the result.
    const integer steps = a.step | a.class_step | b.step | b.class_step;
    if (steps != 0 && class_of(it.op) != op_class::bits)
      return leave_unknown(result, 1, equal_in_both(a, b), it.values);
    const integer step = steps & -steps;
    for (int lane = 0; lane < warp_size; ++lane)
      result.table[lane] = compute(it.op, a.in_lane(lane) & (step - 1), b.in_lane(lane) & (step - 1)).value;
    result.finish_table(warp_size);
    if (step != 0) leave_unknown(result, step, equal_in_both(a, b, step), it.values);
  }

  constexpr void set_choice(lane_form& result, int which) {
    const symbol& it = of->symbols[which];
    const lane_form test = form_of(it.test);
    const lane_form a = form_of(it.a);
    const lane_form b = form_of(it.b);
    if (is_empty_case || too_large) return;
    interval first = shifted(test.unknown, test.constant);  // the test without its per-lane table
    if (test.class_step == 0) first = congruent_part(overlap(first, domains[which].values), test.step, test.constant);
    is_empty_case = is_empty(first);
    if (is_empty_case) return;

    lane_mask taken = 0;
    bool is_settled = true;
    work += 4;
    for (int lane = 0; lane < warp_size; ++lane) {
      if (first.low + test.table[lane] >= 0) taken |= lane_mask{1} << lane;
      is_settled = is_settled && (first.low + test.table[lane] >= 0 || first.high + test.table[lane] < 0);
    }
    if (!is_settled) {
      const interval edge = overlap(first, {-test.table_range.high, -test.table_range.low - 1});
      const integer step = test.has_table() ? most(test.table_factor, 1) : 1;
      if (test.class_step == 0 && (edge.high - edge.low) / step < most_edge_cases)
        edges[which] = test.has_table() ? edge_values{floor_divide(edge.low, step) * step, edge.high, step}
                                        : edge_values{0, -1, 1};
      lane_classes equal = equal_in_both(a, b);
      equal.refine(test.equal_values(warp_size));
      const integer of_a = gcd(a.any_step(), a.table_factor);
      const integer of_b = gcd(b.any_step(), b.table_factor);
      result.constant = a.constant;
      return leave_unknown(result, gcd(gcd(of_a, of_b), a.constant - b.constant), equal, it.values);
    }
    if (taken == 0 || taken == first_lanes(warp_size)) {
      result = taken == 0 ? b : a;
    } else if (first.low != first.high || !join_sides(result, it, a, b, test, first.low, taken)) {
      for (int lane = 0; lane < warp_size; ++lane)
        result.table[lane] = ((taken >> lane & 1) != 0 ? a : b).in_lane(lane);
      result.finish_table(warp_size);
      lane_classes sides{2, {taken, first_lanes(warp_size) ^ taken}};
      sides.refine(a.classes);
      sides.refine(b.classes);
      result.add_unknown(gcd(a.any_step(), b.any_step()), sides);
      result.unknown = hull(a.unknown, b.unknown);
    }
  }

  /// In a clamp, the difference of the two sides is the test itself, so a known test gives a known difference: `min(x,
  /// w - 1)` with w - 1 at lane 5 is x in lanes 0 to 5, and lane 5's x in the rest.
  constexpr bool join_sides(lane_form& result, const symbol& it, const lane_form& a, const lane_form& b,
                            const lane_form& test, integer first, lane_mask taken) const {
    polynomial gap = difference(it.a, it.b);
    const integer slope = multiple_in(gap, it.test);
    gap.add(it.test, -slope);
    if (!gap.is_constant() || test.class_step != 0 || magnitude(gap.constant) >= largest_known ||
        times(magnitude(slope), test.table_range.high - test.table_range.low + magnitude(first)) >= largest_known)
      return false;
    const bool from_a = b.any_step() != 0 && (a.any_step() == 0 || a.any_step() > b.any_step());
    result = from_a ? a : b;
    for (int lane = 0; lane < warp_size; ++lane)
      if (((taken >> lane & 1) == 0) == from_a)
        result.table[lane] += (from_a ? -1 : 1) * (slope * (first + test.table[lane]) + gap.constant);
    result.finish_table(warp_size);
    return true;
  }
};

}  // namespace coalescing::detail
