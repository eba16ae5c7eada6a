// The loops, run-time values and functions that a user names, as nodes of a program.
#pragma once

#include <coalesce/engine/ir/launch_program.hpp>

namespace coalescing::detail {

inline constexpr int max_named = 12;
inline constexpr int max_suspects = 32;

/// A loop or a run-time value, and where a program keeps it.
struct named_node {
  integer name;
  int value;
  int turn;              // a `range`'s iteration counter; else the same as `value`
  int running;           // for a `range`, the condition that it has not ended; else -1
  int begin, end, step;  // of a `range`
};

/// If this operand is negative, the operation gives another result in unsigned arithmetic.
struct signed_operand {
  int operand;
  int of;
};

/// A program under construction, with what a launch and its named variables add to it.
struct named_program : launch_program {
  int numbered[max_nodes];  // for each symbol that has no name: its node, or a callee's number
  int numbered_count;
  int callee_count;
  int named_count;
  int suspect_count;
  bool has_more_suspects;  // some did not fit in `suspects`
  variable_set turns;      // the iteration counters of all ranges
  named_node named[max_named];
  signed_operand suspects[max_suspects];

  constexpr void add_numbered(int at) {
    full = full || numbered_count == max_nodes;
    if (numbered_count < max_nodes) numbered[numbered_count++] = at;
  }

  constexpr void add_named(const named_node& it) {
    full = full || named_count == max_named;
    if (!full) named[named_count++] = it;
  }

  /// A name is missing only from a program that is full.
  constexpr int node_named(integer name) {
    for (int i = 0; i < named_count; ++i)
      if (named[i].name == name) return named[i].value;
    full = true;
    return 0;
  }

  constexpr void add_variable(integer name, progression values, role kind, int group = 1) {
    const int at = declare(values, kind, group);
    add_named({name, at, at, no_node, no_node, no_node, no_node});
  }

  constexpr void add_range(integer name, int begin, int end, int step) {
    const int turn = declare({0, 1, infinity / 2}, role::counted);
    const bool fixed = nodes[step].op == operation::number;
    const int checked = fixed && nodes[step].value != 0 ? step : unary(operation::step, step);
    const int value = plus(begin, binary(operation::multiply, turn, checked));
    const bool rises = nodes[step].never_negative;
    int running = binary(rises ? operation::less : operation::greater, value, end);
    if (!rises && !fixed)
      running = select(binary(operation::greater, checked, number(0)), binary(operation::less, value, end), running);
    add_named({name, value, turn, running, begin, end, checked});
    turns |= nodes[turn].variables;
  }

  constexpr void add_callee(const callee& function) {
    full = full || callee_count == max_callees;
    if (full) return;
    callees[callee_count] = function;
    add_numbered(callee_count++);
  }

  constexpr int user_binary(operation op, int a, int b) {
    const bool compares = table_row(op).precedence == table_row(operation::less).precedence || op == operation::min ||
                          op == operation::max;
    const bool divides = class_of(op) == op_class::division || op == operation::shift_right;
    const bool is_constant = nodes[a].op == operation::number && nodes[b].op == operation::number;
    if (is_constant && overflows_int(op, nodes[a].value, nodes[b].value)) return verbatim(op, a, b);
    const int at = binary(op, a, b);
    if ((!compares && !divides) || (nodes[a].never_negative && nodes[b].never_negative)) return at;
    suspect(a, at);
    suspect(b, at);
    return at;
  }

 private:
  constexpr void suspect(int operand, int of) {
    if (nodes[operand].never_negative || nodes[of].op == operation::number) return;
    if (nodes[of].op == operation::logical_not || nodes[of].op == operation::select) of = nodes[of].a;
    for (int i = 0; i < suspect_count; ++i)
      if (suspects[i].operand == operand && suspects[i].of == of) return;
    has_more_suspects = has_more_suspects || suspect_count == max_suspects;
    if (!has_more_suspects) suspects[suspect_count++] = {operand, of};
  }
};

}  // namespace coalescing::detail
