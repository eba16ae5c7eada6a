// The lane forms of a quotient and its remainder in one case.
#pragma once

#include <coalesce/engine/prove/case_terms.hpp>

namespace coalescing::detail {

struct case_division : case_terms {
 protected:
  /// `which` is the remainder's symbol. Its quotient's form is set too.
  constexpr void set_division(lane_form& rest, int which, const lane_form& value, const lane_form& divisor) {
    const symbol& it = of->symbols[which];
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
      // The unknown parts are multiples of a common factor, so the remainder modulo that factor is known.
      const integer factor = gcd(value.any_step(), gcd(divisor.constant, divisor.step));
      for (int lane = 0; lane < warp_size; ++lane)
        rest.table[lane] = floor_remainder(value.constant + value.table[lane], factor);
      rest.finish_table(warp_size);
      const lane_classes equal = value.equal_values(warp_size, factor);
      leave_unknown(rest, factor, equal, overlap(it.values, shifted({-infinity, divisor.range().high}, -1)));
      leave_unknown(whole, 1, equal, quotients);
    }
    if (it.other == which - 1) forms[it.other] = whole;
  }

 private:
  /// The unknown part is whole multiples of the divisor, so it all goes into the quotient.
  constexpr void divide_exactly(const lane_form& value, integer divisor, lane_form& whole, lane_form& rest) const {
    const int lanes = value.has_table() ? warp_size : 1;
    for (int lane = 0; lane < lanes; ++lane) {
      const integer known = value.constant + value.table[lane];
      whole.table[lane] = known >= 0 ? known / divisor : floor_divide(known, divisor);
      rest.table[lane] = known - whole.table[lane] * divisor;
    }
    whole.finish_table(lanes);
    rest.finish_table(lanes);
    whole.add_unknown(value.step / divisor);
    whole.add_unknown(value.class_step / divisor, value.classes);
    whole.unknown = quotient(value.unknown, divisor);
  }

  /// Succeeds if the case determines the lanes at which the quotient increases. For `i / 57` with consecutive i, a
  /// distance of 5 from lane 0 to the next multiple puts lanes 0 to 4 in one row and the others in the next.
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
    const int lanes = value.has_table() ? warp_size : 1;
    for (int lane = 0; lane < lanes && is_settled; ++lane) {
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
    rest.finish_table(lanes);
    const lane_classes rows{2, {first_lanes(warp_size) & ~past_the_cut, past_the_cut}};
    if (is_fixed) {
      rest.add_unknown(distance.low == distance.high ? 0 : step);
      rest.unknown = {0, distance.high - distance.low};
    } else if (past_the_cut != 0 && distance.low == distance.high) {
      // The new row starts at 0, so the remainders after the cut are known. Those before the cut are one divisor
      // higher.
      rest.constant -= distance.low;
      rest.add_unknown(gcd(divisor.constant, divisor.step), rows, rows[0]);
      rest.unknown = {0, divisors.high};
    } else {
      rest.constant += floor_remainder(value.constant, step);
      leave_unknown(rest, step, past_the_cut == 0 ? lane_classes{} : rows, of->symbols[which].values);
    }
    return true;
  }
};

}  // namespace coalescing::detail
