// The lane form of each symbol in one case. A case is a part of all requests: those in which each symbol keeps to a
// part of its domain.
#pragma once

#include <coalesce/engine/algebra/symbols.hpp>
#include <coalesce/engine/cases/lane_form.hpp>

namespace coalescing::detail {

/// What is restricted depends on the symbol. For a variable it is the value. For a choice it is its test in lane 0.
/// For a remainder it is how far lane 0 is from the next multiple of the divisor, which says where a warp is cut.
struct domain {
  interval values;
  integer modulus, residue;  // for a variable
};

inline constexpr domain whole_domain{any_integer, 1, 0};

/// The restricted values from `first` to `last` that are worth a case each, `step` apart.
struct edge_values {
  integer first, last, step;
};

struct case_forms {
  const algebra* of;
  int warp_size;
  integer work;        // in loops over the lanes
  bool is_empty_case;  // the domains contradict one another
  bool too_large;      // a known part passed 61 bits, so nothing holds
  bit_set current;     // symbols whose form is for the present domains
  bit_set strides;     // what multiplies a table in the last polynomial, and so parts its classes
  domain domains[max_symbols];
  edge_values edges[max_symbols];  // with a step of 0 if no smaller domain would tell more of the symbol
  lane_form forms[max_symbols];

  constexpr void restrict(int which, const domain& to) {
    domains[which] = to;
    for (int i = 0; i < of->size; ++i)
      if ((of->symbols[i].uses >> which & 1) != 0) current &= ~bit(i);
  }

  constexpr lane_form form_of(const polynomial& value) {
    for (bit_set rest = value.counters() & ~current; rest != 0; rest &= rest - 1) update(__builtin_ctzll(rest));
    lane_form total{};
    total.constant = value.constant;
    strides = 0;
    for (int i = 0; i < value.size && !is_empty_case; ++i) add_term(total, value.terms[i]);
    return total;
  }

 private:
  static constexpr integer largest_known = infinity / 256;
  /// More cases than this for one symbol would take longer than a search of its requests.
  static constexpr integer most_edge_cases = 66;

  /// The product of `known + unknown` over the factors. What is not the product of the known parts is unknown.
  constexpr void add_term(lane_form& total, const term& it) {
    integer scale = it.coefficient;  // the known parts of the factors without a table
    integer known_factor = it.coefficient;
    integer step = 0;
    interval values{it.coefficient, it.coefficient};
    bit_set by_lane = 0;
    for (bit_set rest = it.counters; rest != 0; rest &= rest - 1) {
      const lane_form& factor = forms[__builtin_ctzll(rest) % max_symbols];
      const integer own = factor.has_table() ? gcd(factor.constant, factor.table_factor) : factor.constant;
      const integer any = factor.any_step();
      step = step == 0 ? factor_of_product(known_factor, any)
                       : gcd(factor_of_product(step, gcd(own, any)), factor_of_product(known_factor, any));
      known_factor = factor_of_product(known_factor, own);
      if (!factor.is_uniform()) by_lane |= rest & (0 - rest);
      if (!factor.has_table()) scale = times(scale, factor.constant);
      if (it.counters != (rest & (0 - rest))) values = product(values, factor.range());
    }
    too_large = too_large || magnitude(scale) >= largest_known;
    if (too_large) return;
    add_known_part(total, scale, by_lane);
    if (step == 0) return;

    if ((it.counters & (it.counters - 1)) == 0) {
      const lane_form& only = forms[__builtin_ctzll(it.counters)];
      total.add_unknown(factor_of_product(it.coefficient, only.step), {}, warp_size);
      total.add_unknown(factor_of_product(it.coefficient, only.class_step), only.classes, warp_size);
      total.unknown = sum(total.unknown, scaled(only.unknown, it.coefficient));
    } else if (by_lane == 0) {
      total.add_unknown(step, {}, warp_size);
      total.unknown = sum(total.unknown, sum(values, {-scale, -scale}));
    } else {
      add_strided_part(total, it, by_lane, step);
    }
  }

  constexpr void add_known_part(lane_form& total, integer scale, bit_set by_lane) {
    bit_set tables = 0;
    integer reach = magnitude(scale);
    for (; by_lane != 0; by_lane &= by_lane - 1) {
      const lane_form& factor = forms[__builtin_ctzll(by_lane) % max_symbols];
      if (!factor.has_table()) continue;
      tables |= by_lane & (0 - by_lane);
      reach = times(reach, magnitude(factor.constant) + factor.table_range.high - factor.table_range.low);
    }
    too_large = too_large || reach >= largest_known;
    if (too_large || scale == 0) return;
    if (tables == 0) {
      total.constant += scale;
      return;
    }
    ++work;
    if ((tables & (tables - 1)) == 0) {
      const lane_form& only = forms[__builtin_ctzll(tables) % max_symbols];
      for (int lane = 0; lane < warp_size; ++lane) total.table[lane] += scale * only.table[lane];
      total.constant += scale * only.constant;
      total.table_range = sum(total.table_range, scaled(only.table_range, scale));
      total.table_factor = gcd(total.table_factor, scale * only.table_factor);
      return;
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      integer known = scale;
      for (bit_set rest = tables; rest != 0; rest &= rest - 1) {
        const lane_form& factor = forms[__builtin_ctzll(rest) % max_symbols];
        known *= factor.constant + factor.table[lane];
      }
      total.table[lane] += known;
    }
    total.finish_table(warp_size);
  }

  /// A term such as `ty * w`, whose unknown part differs between lanes that differ in `ty`.
  constexpr void add_strided_part(lane_form& total, const term& it, bit_set by_lane, integer step) {
    partition equal{};
    bool rises = it.coefficient > 0 && (by_lane & (by_lane - 1)) == 0;
    for (bit_set rest = it.counters; rest != 0; rest &= rest - 1) {
      const lane_form& factor = forms[__builtin_ctzll(rest) % max_symbols];
      if (factor.is_uniform()) {
        rises = rises && factor.constant >= 0 && factor.unknown.low >= 0;
        if (!factor.is_known()) strides |= bit(__builtin_ctzll(rest) % max_symbols);
      } else {
        work += 2;
        equal.refine(factor.equal_values(warp_size), warp_size);
        rises = rises && factor.never_falls(warp_size);
      }
    }
    const bool fell = total.unknown_may_fall;
    total.add_unknown(step, equal, warp_size);
    total.unknown_may_fall = fell || !rises;
    total.unknown = any_integer;
  }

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
      set_division(result, which);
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
    result.add_unknown(to.modulus, it.lanes == 0 ? partition{} : groups_of(it.lanes, warp_size), warp_size);
    result.unknown = sum(values, {-values.low, -values.low});
  }

  /// Adds an unknown that keeps the value within its symbol's range.
  constexpr void leave_unknown(lane_form& result, integer step, const partition& shared_by, interval values) const {
    result.add_unknown(step, shared_by, warp_size);
    if (!result.is_known())
      result.unknown = sum(values, negated(sum(result.table_range, {result.constant, result.constant})));
  }

  constexpr void set_opaque(lane_form& result, const symbol& it) {
    if (it.op == operation::call)
      return leave_unknown(result, 1, it.lanes == 0 ? partition{} : groups_of(1, warp_size), it.values);
    const lane_form a = form_of(it.a);
    const lane_form b = form_of(it.b);
    if (is_empty_case || too_large) return;
    work += 4;
    if (!a.is_known() || !b.is_known()) return leave_unknown(result, 1, equal_in_both(a, b), it.values);
    for (int lane = 0; lane < warp_size; ++lane)
      result.table[lane] = compute(it.op, a.constant + a.table[lane], b.constant + b.table[lane]).value;
    result.finish_table(warp_size);
  }

  constexpr partition equal_in_both(const lane_form& a, const lane_form& b) const {
    partition equal = a.equal_values(warp_size);
    equal.refine(b.equal_values(warp_size), warp_size);
    return equal;
  }

  constexpr void set_division(lane_form& rest, int which) {
    const symbol& it = of->symbols[which];
    const lane_form value = form_of(it.a);
    const lane_form divisor = form_of(it.b);
    if (is_empty_case || too_large) return;
    const interval quotients = of->symbols[it.other].values;
    lane_form whole{};
    work += 4;
    if (!divisor.is_uniform() || divisor.range().high < 1) {
      leave_unknown(whole, 1, equal_in_both(value, divisor), quotients);
      leave_unknown(rest, 1, whole.classes, it.values);
    } else if (divisor.is_known() && value.any_step() % divisor.constant == 0) {
      divide_exactly(value, divisor.constant, whole, rest);
    } else if (!cut_the_warp(value, divisor, which, whole, rest)) {
      // Whatever the unknown parts are, they cannot carry into the digits below their common factor.
      const integer factor = gcd(value.any_step(), gcd(divisor.constant, divisor.step));
      integer known[max_lanes] = {};
      for (int lane = 0; lane < warp_size; ++lane)
        rest.table[lane] = floor_remainder(known[lane] = value.constant + value.table[lane], factor);
      rest.finish_table(warp_size);
      partition equal = equal_lanes(known, factor, warp_size);
      equal.refine(value.classes, warp_size);
      leave_unknown(rest, factor, equal, it.values);
      leave_unknown(whole, 1, equal, quotients);
    }
    if (it.other == which - 1) forms[it.other] = whole;
  }

  /// The unknown part is whole multiples of the divisor, so it all goes into the quotient.
  constexpr void divide_exactly(const lane_form& value, integer divisor, lane_form& whole, lane_form& rest) const {
    for (int lane = 0, end = value.has_table() ? warp_size : 1; lane < end; ++lane) {
      const integer known = value.constant + value.table[lane];
      whole.table[lane] = known >= 0 ? known / divisor : floor_divide(known, divisor);
      rest.table[lane] = known - whole.table[lane] * divisor;
    }
    whole.finish_table(value.has_table() ? warp_size : 1);
    rest.finish_table(value.has_table() ? warp_size : 1);
    whole.add_unknown(value.step / divisor, {}, warp_size);
    whole.add_unknown(value.class_step / divisor, value.classes, warp_size);
    whole.unknown = quotient(value.unknown, divisor);
  }

  /// Succeeds if the case says after which lanes the quotient steps up. For `i / 57` with consecutive i, a distance of
  /// 5 from lane 0 to the next multiple puts lanes 0 to 4 in one row and the others in the next.
  constexpr bool cut_the_warp(const lane_form& value, const lane_form& divisor, int which, lane_form& whole,
                              lane_form& rest) {
    const interval divisors = overlap(divisor.range(), {1, infinity});
    const bool is_fixed = divisor.is_known();
    if (value.class_step != 0 || (!is_fixed && (value.table_range.low < 0 || value.table_range.high >= divisors.low)))
      return false;
    const integer step = gcd(value.step, gcd(divisor.constant, divisor.step));
    const interval distance = congruent_part(overlap(domains[which].values, {1, divisors.high}), step, -value.constant);
    is_empty_case = is_empty(distance);
    if (is_empty_case) return true;

    bool is_settled = true;
    lane_mask past_the_cut = 0;
    for (int lane = 0, end = value.has_table() ? warp_size : 1; lane < end && is_settled; ++lane) {
      const integer least_past = value.table[lane] - distance.high;
      const integer most_past = value.table[lane] - distance.low;
      whole.table[lane] = 1 + (is_fixed ? floor_divide(least_past, divisors.low) : least_past < 0 ? -1 : 0);
      is_settled = whole.table[lane] == 1 + (is_fixed ? floor_divide(most_past, divisors.low) : most_past < 0 ? -1 : 0);
      rest.table[lane] = is_fixed ? least_past + (1 - whole.table[lane]) * divisors.low : value.table[lane];
      if (whole.table[lane] != 0) past_the_cut |= lane_mask{1} << lane;
    }
    const bool wraps_often = is_fixed && (value.table_range.low < 0 || !value.has_table());
    const integer last = wraps_often ? distance.high : least(distance.high, value.table_range.high);
    if (distance.low < distance.high && (!is_settled || wraps_often) && (last - distance.low) / step < most_edge_cases)
      edges[which] = {distance.low, last, step};
    if (!is_settled) {
      whole = rest = {};
      return false;
    }

    whole.finish_table(warp_size);
    leave_unknown(whole, 1, {}, of->symbols[of->symbols[which].other].values);
    rest.finish_table(value.has_table() ? warp_size : 1);
    if (is_fixed) {
      rest.add_unknown(distance.low == distance.high ? 0 : step, {}, warp_size);
      rest.unknown = {0, distance.high - distance.low};
    } else {
      rest.constant += floor_remainder(value.constant, step);
      const partition rows{2, {first_lanes(warp_size) & ~past_the_cut, past_the_cut}};
      leave_unknown(rest, step, past_the_cut == 0 ? partition{} : rows, of->symbols[which].values);
    }
    return true;
  }

  constexpr void set_choice(lane_form& result, int which) {
    const symbol& it = of->symbols[which];
    const lane_form test = form_of(it.test);
    const lane_form a = form_of(it.a);
    const lane_form b = form_of(it.b);
    if (is_empty_case || too_large) return;
    interval first = sum(test.unknown, {test.constant, test.constant});  // the test, less its table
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
      partition equal = equal_in_both(a, b);
      equal.refine(test.equal_values(warp_size), warp_size);
      const integer of_a = gcd(a.any_step(), a.table_factor);
      const integer of_b = gcd(b.any_step(), b.table_factor);
      result.constant = a.constant;
      return leave_unknown(result, gcd(gcd(of_a, of_b), a.constant - b.constant), equal, it.values);
    }
    if (taken == 0 || taken == first_lanes(warp_size)) {
      result = taken == 0 ? b : a;
    } else if (first.low != first.high || !join_sides(result, it, a, b, test, first.low, taken)) {
      for (int lane = 0; lane < warp_size; ++lane)
        result.table[lane] = (taken >> lane & 1) != 0 ? a.constant + a.table[lane] : b.constant + b.table[lane];
      result.finish_table(warp_size);
      partition sides{2, {taken, first_lanes(warp_size) ^ taken}};
      sides.refine(a.classes, warp_size);
      sides.refine(b.classes, warp_size);
      result.add_unknown(gcd(a.any_step(), b.any_step()), sides, warp_size);
      result.unknown = hull(a.unknown, b.unknown);
    }
  }

  /// In a clamp the two sides differ by the test itself. Where that is known, so is how far apart they lie:
  /// `min(x, w - 1)` with w - 1 at lane 5 is x in lanes 0 to 5, and lane 5's x in the rest.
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
