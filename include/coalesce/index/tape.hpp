// The operations and branches that a function has made on traced integers.
#pragma once

#include <coalesce/engine/ir/operation.hpp>
#include <coalesce/support/annotations.hpp>

namespace coalescing::detail::tracing {

/// Not constexpr on purpose: a call ends the constant evaluation.
COALESCE_HOST_DEVICE inline void cannot_be_traced() {}

/// A `number` has a value, a `variable` is that input of the function, and other operands are earlier entries.
struct entry {
  operation op;
  int a, b, c;
  integer value;
};

struct tape {
  static constexpr int max_entries = 160;
  static constexpr int max_branches = 8;  // on one path

  entry entries[max_entries];
  int size;
  int result;
  int conditions[max_branches];
  bool choices[max_branches];
  int chosen;  // branches whose way is fixed; later ones go the way of false
  int met;

  COALESCE_HOST_DEVICE constexpr int add(operation op, int a, int b = 0, int c = 0, integer value = 0) {
    for (int i = 0; i < size; ++i) {
      const entry& old = entries[i];
      if (old.op == op && old.a == a && old.b == b && old.c == c && old.value == value) return i;
    }
    if (size == max_entries) cannot_be_traced();
    entries[size] = {op, a, b, c, value};
    return size++;
  }
  COALESCE_HOST_DEVICE constexpr int number(integer value) { return add(operation::number, 0, 0, 0, value); }
  COALESCE_HOST_DEVICE constexpr int with(operation op, int a, integer value) { return add(op, a, number(value)); }

  COALESCE_HOST_DEVICE constexpr bool branch(int condition) {
    for (int i = 0; i < met; ++i)
      if (conditions[i] == condition) return i < chosen && choices[i];
    if (met == max_branches) cannot_be_traced();
    conditions[met++] = condition;
    return met <= chosen && choices[met - 1];
  }

  /// `&&` and `||` reach here as branches, and are put together again.
  COALESCE_HOST_DEVICE constexpr int select(int condition, int then, int otherwise) {
    if (then == otherwise) return then;
    if (then == number(1) && otherwise == number(0)) return condition;
    if (is_truth(then) && otherwise == number(0)) return add(operation::logical_and, condition, then);
    if (then == number(1) && is_truth(otherwise)) return add(operation::logical_or, condition, otherwise);
    return add(operation::select, condition, then, otherwise);
  }

  COALESCE_HOST_DEVICE constexpr bool is_truth(int at) const {
    const operation op = entries[at].op;
    return (op >= operation::less && op <= operation::logical_and) ||
           (op >= operation::greater && op <= operation::logical_or);
  }
};

}  // namespace coalescing::detail::tracing
