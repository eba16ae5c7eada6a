// An expression as plain data. Lowering builds one from a type, and tests and searches build them at run time; all
// that follows is ordinary constexpr functions, which are far cheaper to compile than templates.
#pragma once

#include <coalesce/engine/ir/operation.hpp>
#include <coalesce/hardware/request.hpp>

namespace coalescing::detail {

inline constexpr int max_nodes = 256;
inline constexpr int max_variables = 24;
inline constexpr int max_callees = 16;
inline constexpr int max_comparisons = 1024;

/// The engine traverses a program recursively. The limit on constexpr call depth is 200 in nvcc and 512 in g++ and
/// clang, and the engine's own callers use some of it.
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
inline constexpr int max_nested_calls = 172;
#else
inline constexpr int max_nested_calls = 480;
#endif

/// The null node number.
inline constexpr int no_node = -1;

using variable_set = unsigned;

/// Operands are numbers of earlier nodes. `value` is a number, or says which variable or callee.
struct node {
  operation op;
  int a, b, c;
  integer value;
  variable_set variables;
  bool varies;  // by lane
  bool never_negative;
  bool may_fault;
  int comparisons;       // in a condition, each as often as it is used: conditions are walked as trees
  integer nested_calls;  // the call depth needed to traverse this node down to the leaves
};

enum class role : unsigned char {
  counted,  // every value occurs: a warp, a block, a loop iteration
  unknown,  // one unknown, warp-uniform value
  data,     // an unknown value in each lane
};

struct variable {
  progression values;
  detail::role role;
  int group;  // for data, the neighbouring lanes that share a value
};

/// A value in each lane: `scale * row[lane] + offset`.
struct lane_source {
  const integer* row;
  integer scale;
  integer offset;
};

struct callee {
  /// Fills in the given lanes, and returns a bound on their magnitudes.
  integer (*call)(const void* context, const lane_source* arguments, lane_mask lanes, integer* results);
  const void* context;
  interval values;
  integer size;  // of a table, which may be infinite; -1 for a function
};

/// A DAG with common subexpressions merged. Every method returns a node's number, and sets `full` if a limit is
/// exceeded.
struct program {
  int warp_size;
  int size;
  int variable_count;
  bool full;
  bool too_deep;  // for constant evaluation; run-time analysis still works
  node nodes[max_nodes];
  variable variables[max_variables];
  callee callees[max_callees];

  constexpr int number(integer value) {
    for (int at = 0; at < size; ++at)
      if (nodes[at].op == operation::number && nodes[at].value == value) return at;
    return add({operation::number, 0, 0, 0, value, 0, false, value >= 0, false, 1, 0});
  }

  constexpr int lane() {
    for (int at = 0; at < size; ++at)
      if (nodes[at].op == operation::lane) return at;
    return add({operation::lane, 0, 0, 0, 0, 0, true, true, false, 1, 0});
  }

  /// A new variable. One with a single value is a number.
  constexpr int declare(progression values, role kind, int group = 1) {
    if (values.count == 1) return number(values.first);
    full = full || variable_count == max_variables;
    if (full) return 0;
    const int index = variable_count++;
    variables[index] = {values, kind, group};
    const bool varies = kind == role::data;
    const bool never_negative = values.first >= 0 && values.step > 0;
    return add({varies ? operation::data : operation::variable, 0, 0, 0, index, 1U << index, varies, never_negative,
                false, 1, 0});
  }

  constexpr bool passes_a_limit() const { return full || too_deep; }

  constexpr bool is_number(int at, integer value) const {
    return nodes[at].op == operation::number && nodes[at].value == value;
  }

  /// The variable that a node is; -1 if it is anything else, or `no_node`.
  constexpr int variable_of(int at) const {
    const bool is_variable = at != no_node && (nodes[at].op == operation::variable || nodes[at].op == operation::data);
    return is_variable ? static_cast<int>(nodes[at].value) : -1;
  }

  /// `min` or `max` if this `select` computes one; else `select`.
  constexpr operation minimum_or_maximum(int at) const {
    const node& it = nodes[at];
    const node& test = nodes[it.a];
    if (test.op != operation::less) return operation::select;
    return test.a == it.b && test.b == it.c   ? operation::min
           : test.a == it.c && test.b == it.b ? operation::max
                                              : operation::select;
  }

  /// The condition `a != 0`.
  constexpr int condition(int a) {
    if (is_condition(nodes[a].op)) return a;
    if (nodes[a].op == operation::number) return number(nodes[a].value != 0 ? 1 : 0);
    return negation(combine(operation::equal, a, number(0)));
  }

  constexpr int negation(int a) {
    a = condition(a);
    if (nodes[a].op == operation::number) return number(1 - nodes[a].value);
    return nodes[a].op == operation::logical_not ? nodes[a].a : link(operation::logical_not, a, a, a);
  }

  constexpr int both(int a, int b) {
    a = condition(a);
    b = condition(b);
    if (is_number(a, 1) || a == b) return b;
    return is_number(b, 1) ? a : link(operation::logical_and, a, b, b);
  }

  constexpr int select(int test, int a, int b) {
    test = condition(test);
    if (nodes[test].op == operation::number) return nodes[test].value != 0 ? a : b;
    return link(operation::select, test, a, b);
  }

  constexpr int call(int which, int arguments) { return link(operation::call, arguments, arguments, arguments, which); }

  constexpr int unary(operation op, int a) { return binary(op, a, a); }

  constexpr int binary(operation op, int a, int b) {
    switch (op) {
      case COALESCE_DETAIL_ARITHMETIC:
      case operation::less:
      case operation::equal: return combine(op, a, b);
      case operation::negate: return combine(operation::subtract, number(0), a);
      case operation::bit_not: return combine(operation::subtract, number(-1), a);
      case operation::as_unsigned: return combine(operation::bit_and, a, number(0xffffffff));
      case operation::logical_not: return negation(a);
      case operation::greater: return combine(operation::less, b, a);
      case operation::less_equal: return negation(combine(operation::less, b, a));
      case operation::greater_equal: return negation(combine(operation::less, a, b));
      case operation::not_equal: return negation(combine(operation::equal, a, b));
      case operation::logical_and: return both(a, b);
      case operation::logical_or: return negation(both(negation(a), negation(b)));
      case operation::min: return select(combine(operation::less, a, b), a, b);
      case operation::max: return select(combine(operation::less, a, b), b, a);
      case COALESCE_DETAIL_LEAF:
      case COALESCE_DETAIL_CONTROL: break;
    }
    return link(op, a, b, b);
  }

  constexpr int plus(int a, int b) { return combine(operation::add, a, b); }
  constexpr int scale(int a, integer factor) { return combine(operation::multiply, a, number(factor)); }

 protected:
  /// The operation as it stands, with no simplification.
  constexpr int verbatim(operation op, int a, int b) { return link(op, a, b, b); }

 private:
  constexpr int add(const node& wanted) {
    full = full || size == max_nodes;
    if (full) return 0;
    nodes[size] = wanted;
    return size++;
  }

  /// It takes three more calls to turn a condition into 0 or 1.
  static constexpr integer calls_for_value(const node& it) { return it.nested_calls + (is_condition(it.op) ? 3 : 0); }

  constexpr int link(operation op, int a, int b, int c, integer value = 0) {
    for (int at = (a > b ? a : b) + 1; at < size; ++at)
      if (const node& it = nodes[at]; it.op == op && it.a == a && it.b == b && it.c == c && it.value == value)
        return at;
    const node& x = nodes[a];
    const node& y = nodes[b];
    const node& z = nodes[c];
    const operation_row& row = table_row(op);
    const op_class is = row.is;
    const bool never_negative = op == operation::call         ? callees[value].values.low >= 0
                                : row.sign == sign_rule::all  ? x.never_negative && y.never_negative && z.never_negative
                                : row.sign == sign_rule::any  ? x.never_negative || y.never_negative
                                : row.sign == sign_rule::left ? x.never_negative
                                                              : row.sign == sign_rule::always;
    const bool partial =
        op == operation::call || op == operation::step ||
        ((is == op_class::division || is == op_class::shift) && (y.op != operation::number || y.value <= 0));
    const int comparisons = op == operation::logical_and   ? x.comparisons + y.comparisons
                            : op == operation::logical_not ? x.comparisons
                                                           : 1;
    full = full || comparisons > max_comparisons;
    const bool tests_first = op == operation::select || op == operation::logical_not || op == operation::logical_and;
    const integer calls =
        (op == operation::select || op == operation::call || op == operation::step ? 3 : 2) +
        most(tests_first ? x.nested_calls : calls_for_value(x),
             tests_first && op != operation::select ? y.nested_calls : most(calls_for_value(y), calls_for_value(z)));
    too_deep = too_deep || calls > max_nested_calls;
    return add({op, a, b, c, value, x.variables | y.variables | z.variables, x.varies || y.varies || z.varies,
                never_negative, partial || x.may_fault || y.may_fault || z.may_fault, comparisons, calls});
  }

  constexpr int combine(operation op, int a, int b) {
    const bool left_is_number = nodes[a].op == operation::number;
    if (left_is_number && nodes[b].op == operation::number) {
      const computed_value result = compute(op, nodes[a].value, nodes[b].value);
      if (result.fault == fault::none) return number(result.value);
    } else if (left_is_number && (op == operation::add || op == operation::multiply || op == operation::bit_and)) {
      return combine(op, b, a);
    }
    if (nodes[b].op == operation::number) {
      const integer right = nodes[b].value;
      if (right >= 0 && right == table_row(op).identity) return a;
      if (right < 0 && op == operation::divide) return unary(operation::negate, combine(op, a, number(-right)));
      if (right < 0 && op == operation::remainder) return combine(op, a, number(-right));
    } else if (op == operation::add) {
      if (const int whole = rejoined(a, b); whole >= 0) return whole;
      if (const int whole = rejoined(b, a); whole >= 0) return whole;
    }
    return link(op, a, b, b);
  }

  /// Simplifies `i / n * n + i % n` to `i`, as when a dense layout recombines a flat index. Returns -1 if there is no
  /// match.
  constexpr int rejoined(int rows, int columns) {
    if (nodes[columns].op != operation::remainder || nodes[rows].op != operation::multiply) return -1;
    const int whole = nodes[columns].a;
    const int divisor = nodes[columns].b;
    const int row = nodes[rows].b == divisor ? nodes[rows].a : nodes[rows].a == divisor ? nodes[rows].b : -1;
    if (row < 0 || nodes[row].op != operation::divide || nodes[row].a != whole || nodes[row].b != divisor) return -1;
    // If the divisor may be zero, keep the division, multiplied by zero, so that the fault is still found.
    return nodes[divisor].op == operation::number && nodes[divisor].value != 0 ? whole : plus(whole, scale(row, 0));
  }
};

}  // namespace coalescing::detail
