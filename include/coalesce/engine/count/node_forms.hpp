// What the symbolic run knows of each node in one region, and how a value that is no polynomial becomes an atom.
#pragma once

#include <coalesce/engine/count/atoms.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

struct node_forms : atom_table {
  const program* code;
  variable_set moving;  // variables that are not constant in the region
  bit_set undecided;    // what the conditions seen so far depend on
  bit_set hazards;      // what decides whether some arithmetic faults
  int hazard;           // a node that may fault, or -1
  integer visits;
  lane_mask valid[max_nodes];  // the lanes for which `forms` and `ranges` hold
  interval ranges[max_nodes];
  polynomial forms[max_nodes];

  /// Tighter than `ranges`, at some cost.
  constexpr interval range_of_node(int at, lane_mask lanes) const {
    return overlap(ranges[at], range(forms[at], lanes));
  }

  constexpr bit_set everything_in(int at) const {
    bit_set all = 0;
    for (variable_set rest = code->nodes[at].variables; rest != 0; rest &= rest - 1) {
      const int index = COALESCE_DETAIL_CTZ(rest);
      all |= code->variables[index].role == role::data ? on_data : box->variables[index].counters();
    }
    return all;
  }

 protected:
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

  /// Adds the node's value at the origin. That covers every term without a counter, since the others are zero there.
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
};

}  // namespace coalescing::detail
