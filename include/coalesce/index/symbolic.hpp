// Runs a program on a whole region at once: a value becomes a polynomial, and a condition the lanes in which it may
// and must hold. What is not polynomial becomes an atom, which says what it depends on.
//
// Everything here is exact or errs towards knowing less. It holds for the lanes that it was asked about.
#pragma once

#include <coalesce/index/atoms.hpp>

namespace coalescing::detail {

struct truth {
  lane_mask may;
  lane_mask must;
  bit_set depends;  // none if `may` and `must` agree
  bool varies;      // false if, in any one request, all the undecided lanes go the same way
};

/// A value as `divisor * high + low`.
struct division {
  polynomial high;
  polynomial low;
};

constexpr division divide_terms(const polynomial& value, integer divisor) {
  division parts{};
  parts.low.constant = value.constant;
  for (int i = 0; i < value.size; ++i) {
    const term& it = value.terms[i];
    if (it.coefficient % divisor == 0) {
      parts.high.terms[parts.high.size++] = {it.coefficient / divisor, it.counters, it.atoms};
    } else {
      parts.low.terms[parts.low.size++] = it;
    }
  }
  return parts;
}

COALESCE_DETAIL_LAZY_STRUCT(symbolic)
struct lazy_symbolic : atom_table {
  const program* code;
  variable_set moving;  // variables that are not constant in the region
  bit_set undecided;    // what the conditions seen so far depend on
  bit_set hazards;      // what decides whether some arithmetic faults
  int hazard;           // a node that may fault, or -1
  integer visits;
  lane_mask valid[max_nodes];  // the lanes for which `forms` and `ranges` hold
  lane_mask asked[max_nodes];  // the same for `truths`
  interval ranges[max_nodes];
  truth truths[max_nodes];
  polynomial forms[max_nodes];

  constexpr void enter(const region& here) {
    box = &here;
    size = 0;
    exhausted = false;
    varying = tabulated = undecided = hazards = moving = 0;
    hazard = -1;
    long_counters = 0;
    for (bit_set rest = here.used; rest != 0; rest &= rest - 1)
      if (here.count[__builtin_ctzll(rest)] > few_values)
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

  /// Tighter than `ranges`, at some cost.
  constexpr interval range_of_node(int at, lane_mask lanes) const {
    return overlap(ranges[at], range(forms[at], lanes));
  }

  constexpr truth test(int at, lane_mask lanes) {
    if (lanes == 0) return {};
    if (asked[at] == lanes) return truths[at];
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
    if ((lanes & ~valid[at]) == 0) return;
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
    } else if ((it.variables & moving) == 0 && (!it.varies || it.op < operation::add || it.op > operation::multiply)) {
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

  constexpr bit_set everything_in(int at) const {
    bit_set all = 0;
    for (variable_set rest = code->nodes[at].variables; rest != 0; rest &= rest - 1) {
      const int index = __builtin_ctz(rest);
      all |= code->variables[index].role == role::data ? on_data : box->variables[index].counters();
    }
    return all;
  }

 private:
  constexpr void may_fault(int at, bit_set on) {
    hazards |= on | undecided;
    if (hazard < 0) hazard = at;
  }

  constexpr bool origin_faulted(int at) {
    if (origin->fault == fault::none) return false;
    origin->restart();
    may_fault(at, everything_in(at));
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
      const integer known = parts.known[__builtin_ctzll(left)];
      const lane_mask these = result.varies ? left & (0 - left) : left;
      if (less ? rest.low < -known : rest.low <= -known && -known <= rest.high) result.may |= these;
      if (less ? rest.high < -known : rest.low == -known && rest.high == -known) result.must |= these;
    }
    ++origin->work;
    return result;
  }

  /// Adds the node's value at the origin: all of it but terms with a counter, which vanish there.
  constexpr void tabulate(polynomial& result, int at, lane_mask lanes) {
    const interval values = origin->range(at, lanes);
    if (origin_faulted(at)) {
      result.overflowed = true;
      return;
    }
    if (result.size == 0) ranges[at] = values;
    if (values.low == values.high) return result.add_constant(values.low);
    result.add_term(1, 0, create({values, 0, at}, true, true));
  }

  /// Adds `factor` times an atom that is a function of `from` and `also`, so that `result` is the node's value.
  constexpr void add_atom(polynomial& result, int at, lane_mask lanes, interval values, const polynomial& from,
                          const polynomial& also = {}, integer factor = 1) {
    if (values.low == values.high && is_finite(values.low)) return result.add_constant(times(values.low, factor));
    const bit_set on = depends(from) | depends(also);
    polynomial moving_part{};
    bool rest_is_fixed = on == 0;
    for (int i = 0; i < result.size && rest_is_fixed; ++i) {
      const term& it = result.terms[i];
      if (it.counters != 0) moving_part.terms[moving_part.size++] = it;
      rest_is_fixed = it.counters != 0 || depends(it.atoms) == 0;
    }
    if (rest_is_fixed && !result.overflowed) {
      result = moving_part;
      tabulate(result, at, lanes);
    } else {
      result.add_term(factor, 0, create({values, on, at}, varies(from) || varies(also), false));
    }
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

  /// The largest step, dividing `most`, in which the part of a value that all lanes share can move.
  constexpr integer shared_step(const polynomial& value, integer most) const {
    for (int i = 0; i < value.size; ++i)
      if ((value.terms[i].atoms & varying) == 0) most = gcd(most, value.terms[i].coefficient);
    return most;
  }

  /// Writes the value as `step * high + low` with `0 <= low < step`, if it can. Then nothing that works on whole steps
  /// sees `low`, which is where the lanes differ.
  constexpr bool divides_without_carry(const polynomial& value, integer step, lane_mask lanes, division& parts) const {
    if (step <= 1) return false;
    parts = divide_terms(value, step);
    const interval carries = quotient(range(parts.low, lanes), step);
    if (carries.low != carries.high || !is_finite(carries.low)) return false;
    parts.high.add_constant(carries.low);
    parts.low.add_constant(times(-carries.low, step));
    return true;
  }

  /// Leaves out the terms that have no counter, and widens `fixed` to hold their sum.
  constexpr polynomial without_fixed_atoms(const polynomial& value, interval& fixed) const {
    polynomial kept{value.constant, 0, value.overflowed, {}};
    for (int i = 0; i < value.size; ++i)
      if (value.terms[i].counters != 0) kept.terms[kept.size++] = value.terms[i];
    fixed = hull(fixed, range(difference(value, kept)));
    return kept;
  }

  constexpr bool derive_wrap(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_arithmetic(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_product(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_shift(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_division(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_floor(polynomial& result, int at, lane_mask lanes, const polynomial& value, integer divisor,
                              bool remainder, integer sign);
  constexpr void derive_mask(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_bits(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_flag(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_select(polynomial& result, int at, lane_mask lanes);
  constexpr void derive_call(polynomial& result, int at, lane_mask lanes);
};

}  // namespace coalescing::detail

#include <coalesce/index/derivation.hpp>  // NOLINT(misc-header-include-cycle): the members declared above
