// A tape: the record of the operations and branches that a function executed on traced integers.
#pragma once

#include <coalesce/engine/ir/operation.hpp>
#include <coalesce/support/annotations.hpp>

namespace coalescing::detail::tracing {

/// Not constexpr on purpose: a call ends the constant evaluation.
COALESCE_HOST_DEVICE inline void cannot_be_traced() {}

/// A `number` has a value, a `variable` is that input of the function, and other operands are earlier entries.
struct entry {
  operation op;
  int a = 0, b = 0, c = 0;
  integer value = 0;
};

/// A path through a function's branches: a leading 1, then a bit for each branch. 0b110 is true at the first branch and
/// false at the second. So paths are the indices of a binary heap whose root is 1.
using branch_path = unsigned short;

struct tape {
  static constexpr int max_entries = 160;
  static constexpr int max_branches = 8;  // on one path
  static constexpr int max_paths = 2 << max_branches;

  entry entries[max_entries];
  int size;
  int result;
  unsigned char after[max_paths];  // the entry that each path tests next, or that it returns
  bool returns[max_paths];
  bool has_min_or_max;
  bool compares_signed_with_unsigned;

  /// The entry's number, or `size` if there is none.
  COALESCE_HOST_DEVICE constexpr int find(const entry& wanted) const {
    int at = 0;
    for (; at < size; ++at) {
      const entry& old = entries[at];
      if (old.op == wanted.op && old.a == wanted.a && old.b == wanted.b && old.c == wanted.c &&
          old.value == wanted.value)
        break;
    }
    return at;
  }

  COALESCE_HOST_DEVICE constexpr int add(const entry& wanted) {
    const int at = find(wanted);
    if (at == max_entries) cannot_be_traced();
    if (at == size) entries[size++] = wanted;
    return at;
  }

  /// 1 or 0 if the path has tested this condition, and else -1.
  COALESCE_HOST_DEVICE constexpr int choice_on(branch_path path, int condition) const {
    for (; path > 1; path /= 2)
      if (after[path / 2] == condition) return path % 2;
    return -1;
  }

  /// `&&` and `||` are traced as branches. Turn those back into logical operations.
  COALESCE_HOST_DEVICE constexpr int select(int condition, int then, int otherwise) {
    if (then == otherwise) return then;
    if (is_number(then, 1) && is_number(otherwise, 0)) return condition;
    if (is_truth(then) && is_number(otherwise, 0)) return add({operation::logical_and, condition, then});
    if (is_number(then, 1) && is_truth(otherwise)) return add({operation::logical_or, condition, otherwise});
    return add({operation::select, condition, then, otherwise});
  }

  COALESCE_HOST_DEVICE constexpr bool is_number(int at, integer value) const {
    return entries[at].op == operation::number && entries[at].value == value;
  }

  COALESCE_HOST_DEVICE constexpr bool is_truth(int at) const {
    const operation op = entries[at].op;
    return (op >= operation::less && op <= operation::logical_and) ||
           (op >= operation::greater && op <= operation::logical_or);
  }
};

/// One run of a function that is being traced. It takes the branches of `wanted`, and all later ones as false.
struct recording {
  tape& on;
  branch_path wanted;
  branch_path so_far = 1;
};

/// What a traced integer holds in order to write on the tape.
struct writer {
  recording* run;

  COALESCE_HOST_DEVICE constexpr const tape& written() const { return run->on; }
  COALESCE_HOST_DEVICE constexpr int add(const entry& next) const { return run->on.add(next); }
  COALESCE_HOST_DEVICE constexpr void note(bool tape::*fact) const { run->on.*fact = true; }

  COALESCE_HOST_DEVICE constexpr bool branch(int condition) const {
    if (const int earlier = run->on.choice_on(run->so_far, condition); earlier >= 0) return earlier != 0;
    if (2 * run->so_far >= tape::max_paths) cannot_be_traced();
    run->on.after[run->so_far] = static_cast<unsigned char>(condition);
    int next = run->wanted;
    while (next > 2 * run->so_far + 1) next /= 2;
    run->so_far = static_cast<branch_path>(next > run->so_far ? next : 2 * run->so_far);
    return run->so_far % 2 != 0;
  }
};

}  // namespace coalescing::detail::tracing
