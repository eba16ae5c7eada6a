// An expression as the user wrote it, as a tree of constants, and its lowering to a program.
#pragma once

#include <coalesce/engine/ir/named_program.hpp>

namespace coalescing::detail {

/// Each comment says what a node's `value` is.
enum class syntax_kind : unsigned char {
  number,      // the number; one below `-infinity` marks a missing extent
  builtin,     // a `builtin`
  operation,   // an `operation`
  loop,        // its name
  value,       // the name of a `param` or of `data`
  range,       // its name; the operands are its begin, end and step
  large_part,  // its position among the numbered symbols; the operand defines it
  call,        // the position of the callee; the operand is the chain of arguments
  // Symbols that are not part of an expression.
  callee,
  fact,  // the operand is the condition
  grid,  // the operands are its sizes
};

struct syntax {
  syntax_kind kind;
  integer value = 0;
  int count = 0;  // of operands; for a `value`, the neighbouring lanes that share it
  const syntax* operands[3] = {};
  progression values = {};
  const callee* function = nullptr;
};

/// Returns the tree's node. Its symbols must have been declared.
constexpr int lower_tree(named_program& out, const syntax& it) {
  if (it.kind == syntax_kind::number) return it.value < -infinity ? no_node : out.number(it.value);
  if (it.kind == syntax_kind::builtin) return out.node_of(static_cast<builtin>(it.value));
  if (it.kind == syntax_kind::large_part)
    return it.value < out.numbered_count ? out.numbered[it.value] : lower_tree(out, *it.operands[0]);
  if (it.kind != syntax_kind::operation && it.kind != syntax_kind::call) return out.node_named(it.value);
  const int a = lower_tree(out, *it.operands[0]);
  if (it.kind == syntax_kind::call) return out.call(it.value < out.numbered_count ? out.numbered[it.value] : 0, a);
  if (it.count == 1) return out.unary(static_cast<operation>(it.value), a);
  const int b = lower_tree(out, *it.operands[1]);
  return it.count == 2 ? out.user_binary(static_cast<operation>(it.value), a, b)
                       : out.select(a, b, lower_tree(out, *it.operands[2]));
}

constexpr void declare_symbol(named_program& out, const syntax& it) {
  if (it.kind == syntax_kind::loop) return out.add_variable(it.value, it.values, role::counted);
  if (it.kind == syntax_kind::value)
    return out.add_variable(it.value, it.values, it.count < out.warp_size ? role::data : role::unknown, it.count);
  if (it.kind == syntax_kind::callee) return out.add_callee(*it.function);
  int operands[3] = {};
  for (int i = 0; i < it.count; ++i) operands[i] = lower_tree(out, *it.operands[i]);
  if (it.kind == syntax_kind::range) out.add_range(it.value, operands[0], operands[1], operands[2]);
  if (it.kind == syntax_kind::large_part) out.add_numbered(operands[0]);
  if (it.kind == syntax_kind::fact) out.given = out.both(out.given, operands[0]);
  for (int axis = 0; axis < 3 && it.kind == syntax_kind::grid; ++axis) out.set_grid_size(axis, operands[axis]);
}

}  // namespace coalescing::detail
