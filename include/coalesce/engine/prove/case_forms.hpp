// Computes the lane form of each symbol, and so of any polynomial, in one case. A form is cached until a domain that it
// uses changes.
#pragma once

#include <coalesce/engine/prove/case_division.hpp>
#include <coalesce/support/compiler.hpp>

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

  constexpr lane_form form_of_condition(const polynomial& value) {
    lane_form form = form_of(value);
    narrow_by_choices(form, value);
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
    result.add_unknown(to.modulus, it.lanes == 0 ? lane_classes{} : groups_of(it.lanes, warp_size), warp_size);
    result.unknown = sum(values, {-values.low, -values.low});
  }

  constexpr void set_opaque(lane_form& result, const symbol& it) {
    if (it.op == operation::call)
      return leave_unknown(result, 1, it.lanes == 0 ? lane_classes{} : groups_of(1, warp_size), it.values);
    const lane_form a = form_of(it.a);
    const lane_form b = form_of(it.b);
    if (is_empty_case || too_large) return;
    work += 4;
    if (!a.is_known() || !b.is_known())
      return it.op == operation::shift_left ? leave_unknown(result, 1, equal_in_both(a, b), it.values)
                                            : set_low_bits(result, it, a, b);
    for (int lane = 0; lane < warp_size; ++lane)
      result.table[lane] = compute(it.op, a.constant + a.table[lane], b.constant + b.table[lane]).value;
    result.finish_table(warp_size);
  }

  /// If the unknown parts are multiples of 32, the low 5 bits of both operands are known, and so are those of their
  /// `&`, `|` or `^`. Lanes whose operands have equal high bits also have equal high bits in the result.
  constexpr void set_low_bits(lane_form& result, const symbol& it, const lane_form& a, const lane_form& b) const {
    const integer steps = a.step | a.class_step | b.step | b.class_step;
    const integer step = steps & -steps;
    integer left[max_lanes] = {};
    integer right[max_lanes] = {};
    for (int lane = 0; lane < warp_size; ++lane) {
      left[lane] = a.constant + a.table[lane];
      right[lane] = b.constant + b.table[lane];
      result.table[lane] = compute(it.op, left[lane] & (step - 1), right[lane] & (step - 1)).value;
    }
    result.finish_table(warp_size);
    lane_classes equal = equal_lanes(left, step, warp_size);
    equal.refine(equal_lanes(right, step, warp_size), warp_size);
    equal.refine(a.classes, warp_size);
    equal.refine(b.classes, warp_size);
    leave_unknown(result, step, equal, it.values);
  }

  /// `min(x, w - 1)` and the guard `x < w` have the same test, so the case's restriction of one also narrows the other.
  constexpr void narrow_by_choices(lane_form& form, const polynomial& value) const {
    for (int i = 0; i < of->size && form.class_step == 0; ++i) {
      const symbol& it = of->symbols[i];
      const interval tested = domains[i].values;
      if (it.kind != symbol_kind::choice || (!is_finite(tested.low) && !is_finite(tested.high))) continue;
      for (integer sign = -1; sign <= 1; sign += 2) {
        polynomial gap = value;
        gap.add(it.test, -sign);
        if (gap.size != 0 || gap.overflowed) continue;
        const integer offset = gap.constant - form.constant;
        form.unknown = overlap(form.unknown, sum(scaled(tested, sign), {offset, offset}));
      }
    }
  }

  constexpr void set_choice(lane_form& result, int which) {
    const symbol& it = of->symbols[which];
    const lane_form test = form_of(it.test);
    const lane_form a = form_of(it.a);
    const lane_form b = form_of(it.b);
    if (is_empty_case || too_large) return;
    interval first = sum(test.unknown, {test.constant, test.constant});  // the test without its per-lane table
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
      equal.refine(test.equal_values(warp_size), warp_size);
      const integer of_a = gcd(a.any_step(), a.table_factor);
      const integer of_b = gcd(b.any_step(), b.table_factor);
      result.constant = a.constant;
      return leave_unknown(result, gcd(gcd(of_a, of_b), a.constant - b.constant), equal, it.values);
    }
    if (taken == 0 || taken == first_lanes(warp_size)) {
      result = taken == 0 ? b : a;
    } else if (const lane_form gap = form_of(difference(it.a, it.b)); gap.is_known()) {
      result = b;
      for (lane_mask rest = taken; rest != 0; rest &= rest - 1)
        result.table[COALESCE_DETAIL_CTZ(rest)] += gap.constant + gap.table[COALESCE_DETAIL_CTZ(rest)];
      result.finish_table(warp_size);
    } else if (first.low != first.high || !join_sides(result, it, a, b, test, first.low, taken)) {
      for (int lane = 0; lane < warp_size; ++lane)
        result.table[lane] = (taken >> lane & 1) != 0 ? a.constant + a.table[lane] : b.constant + b.table[lane];
      result.finish_table(warp_size);
      lane_classes sides{2, {taken, first_lanes(warp_size) ^ taken}};
      sides.refine(a.classes, warp_size);
      sides.refine(b.classes, warp_size);
      result.add_unknown(gcd(a.any_step(), b.any_step()), sides, warp_size);
      result.unknown = hull(a.unknown, b.unknown);
    }
  }

  /// In a clamp, the difference of the two sides is the test itself, so a known test gives a known difference: `min(x,
  /// w - 1)` with w - 1 at lane 5 is x in lanes 0 to 5, and lane 5's x in the rest.
  constexpr bool join_sides(lane_form& result, const symbol& it, const lane_form& a, const lane_form& b,
                            const lane_form& test, integer first, lane_mask taken) const {
    polynomial gap = difference(it.a, it.b);
    const integer slope = gap.coefficient_of(it.test.terms[0].counters) / it.test.terms[0].coefficient;
    gap.add(it.test, -slope);
    if (gap.size != 0 || gap.overflowed || test.class_step != 0 || magnitude(gap.constant) >= largest_known ||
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
