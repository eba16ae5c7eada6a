// Splits a case whose bound is too high into smaller ones. The parts always cover it, so a poor choice costs time or a
// proof, never a wrong answer.
#pragma once

#include <coalesce/engine/prove/case_forms.hpp>
#include <coalesce/engine/prove/normal_form.hpp>

namespace coalescing::detail {

struct case_split {
  int symbol;
  integer radix;     // splits a variable by its residue if it is not 0
  edge_values edge;  // otherwise split into the values below the edge, each step of it, and the values above

  constexpr explicit operator bool() const { return radix != 0 || edge.step != 0; }

  constexpr integer parts() const {
    return radix != 0 ? radix : 2 + ceil_divide(edge.last + 1 - edge.first, edge.step);
  }

  /// The part above the edge comes first: it has the ordinary sizes, and so the best counterexamples.
  constexpr domain part_of(domain whole, integer part) const {
    if (radix != 0) return {whole.values, whole.modulus * radix, whole.residue + whole.modulus * part};
    const integer from = edge.first + (parts() - 2 - part) * edge.step;
    whole.values =
        overlap(whole.values, {part == parts() - 1 ? -infinity : from, part == 0 ? infinity : from + edge.step - 1});
    return whole;
  }
};

struct case_splitter {
  const normal_form& form;
  case_forms& cases;
  const lane_form& address;
  bit_set strides;          // of the address
  unsigned open_conjuncts;  // those that leave a choice of masks
  bool is_aligned;

  constexpr case_split choose() const {
    const bit_set in_address = form.uses(form.address);
    bit_set in_guard = 0;
    for (const int i : each_bit{open_conjuncts}) in_guard |= form.uses(form.guard[i].value);
    if (const case_split how = within_a_swizzle(in_address)) return how;
    if (const case_split how = at_an_edge(in_address, !is_aligned)) return how;
    if (!is_aligned) return by_few_values(in_address);
    if (const case_split how = by_an_operand(in_address)) return how;
    if (const case_split how = at_an_edge(in_guard, false)) return how;
    if (const case_split how = by_a_conjunct()) return how;
    if (const case_split how = by_a_stride()) return how;
    if (const case_split how = at_an_edge(in_address, true)) return how;
    return by_few_values(in_address | in_guard);
  }

 private:
  /// A variable with at most this many values is worth a case for each.
  static constexpr integer few = 16;

  /// The warp-uniform variables among some symbols that have several values in this case.
  constexpr bit_set free_variables(bit_set among) const {
    for (const int which : each_bit{among})
      if (const symbol& it = form.symbols[which];
          it.kind != symbol_kind::variable || it.lanes != 0 || cases.forms[which].is_known())
        among ^= bit(which);
    return among;
  }

  constexpr integer values_of(int variable) const {
    return cases.forms[variable].unknown.high / cases.forms[variable].step + 1;
  }

  /// A case for each value of a variable up to `last`, and one for the others.
  constexpr case_split each_value(int variable, integer last = infinity) const {
    const lane_form& it = cases.forms[variable];
    return {variable, 0, {it.constant, least(last, it.range().high), it.step}};
  }

  /// The bits of `(16 s + x) ^ 8 y` are known once s is. The tile's other loops only move the address by whole rows, so
  /// they need no cases. Split this way only if a few values determine the result.
  constexpr case_split within_a_swizzle(bit_set among) const {
    for (const int result : each_bit{among & cases.current}) {
      const symbol& it = form.symbols[result];
      if (it.kind != symbol_kind::opaque || it.op == operation::call) continue;
      integer combinations = 1;
      for (const int which : each_bit{free_variables(it.uses)}) combinations = times(combinations, values_of(which));
      if (const case_split how = by_few_values(it.uses); how && combinations <= 4 * few) return how;
    }
    return {};
  }

  /// Splits on a division or a choice that may differ within the warp; with `uniform_too`, also on a warp-uniform one.
  /// Prefers the one with the most lane classes: once a tile's columns are clamped, its rows may need no cases.
  constexpr case_split at_an_edge(bit_set among, bool uniform_too) const {
    case_split best{};
    for (const int which : each_bit{among & cases.current}) {
      const symbol& it = form.symbols[which];
      const edge_values& edge = cases.edges[which];
      if (it.kind == symbol_kind::quotient || edge.step == 0) continue;
      if (it.lanes == 0 && (!uniform_too || (edge.last - edge.first) / edge.step >= few)) continue;
      if (!best || cases.forms[which].classes.size > cases.forms[best.symbol].classes.size) best = {which, 0, edge};
    }
    return best;
  }

  /// In `i ^ 1 << s`, each value of s gets a case. In `i % w`, the widths that wrap more than once in a warp are first
  /// separated from the others, and then tried one by one.
  constexpr case_split by_an_operand(bit_set among) const {
    for (const int result : each_bit{among & cases.current}) {
      const symbol& it = form.symbols[result];
      if ((it.kind != symbol_kind::opaque && it.kind != symbol_kind::remainder) || it.b.size != 1) continue;
      const int which = COALESCE_DETAIL_CTZ(it.b.terms[0].counters);
      const integer slope = it.b.coefficient_of(bit(which));
      if (slope <= 0 || free_variables(bit(which)) == 0) continue;
      const lane_form& operand = cases.forms[which];

      const integer long_enough = ceil_divide(cases.warp_size - it.b.constant, slope);
      if (it.kind == symbol_kind::opaque ? operand.unknown.high <= longest_shift
                                         : it.lanes != 0 && operand.range().high < long_enough)
        return each_value(which);
      if (it.kind == symbol_kind::remainder && it.lanes != 0 && operand.constant < long_enough)
        return {which, 0, {long_enough, long_enough - 1, 1}};
    }
    return {};
  }

  /// `x > 0` diverges only in the first block, so that block gets its own case.
  constexpr case_split by_a_conjunct() const {
    for (const int i : each_bit{open_conjuncts}) {
      const polynomial& value = form.guard[i].value;
      bit_set moving = 0;
      for (const int which : each_bit{value.counters()})
        if (!cases.forms[which].is_known()) moving |= bit(which);
      if (has_several(moving) || free_variables(moving & ~value.counters_in_products()) == 0) continue;
      const int which = COALESCE_DETAIL_CTZ(moving);
      const lane_form here = cases.form_of(value);
      const interval at_first = shifted(here.table_range, here.constant);
      const integer slope = value.coefficient_of(moving);
      const integer steps = slope > 0 ? ceil_divide(-at_first.low, slope) : floor_divide(at_first.high, -slope) + 1;
      const integer first = cases.forms[which].constant;
      if (steps > 0 && steps <= 2) return {which, 0, {first, first + steps - 1, 1}};
    }
    return {};
  }

  /// Splits on the pitch between the rows of a warp. The pitch's residue relates the rows' alignments, and together
  /// with the width's residue, their ends. A pitch so small that rows may share a sector is tried value by value.
  constexpr case_split by_a_stride() const {
    const integer period = form.task->rule.shift_period;
    const integer radix = period / gcd(period, address.class_step);
    int coarsest = -1;
    for (const int which : each_bit{free_variables(strides)})
      if (coarsest < 0 || cases.forms[which].step < cases.forms[coarsest].step) coarsest = which;
    if (coarsest < 0) return {};
    const lane_form& pitch = cases.forms[coarsest];
    if (radix > 1 && pitch.step < period) return {coarsest, radix, {}};
    const integer far_enough = form.task->block.x + period / form.task->rule.width;
    if (pitch.constant >= far_enough || (far_enough - pitch.constant) / pitch.step > 4 * few) return {};
    return each_value(coarsest, far_enough - 1);
  }

  constexpr case_split by_few_values(bit_set among) const {
    for (const int which : each_bit{free_variables(among & cases.current)})
      if (values_of(which) <= few) return each_value(which);
    return {};
  }
};

}  // namespace coalescing::detail
