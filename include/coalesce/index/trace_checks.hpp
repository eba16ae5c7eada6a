// A function can distinguish a traced integer from a real one by `sizeof` or a type trait, which makes its trace wrong.
// Two further runs detect that.
#pragma once

#include <coalesce/support/compiler.hpp>

#if COALESCE_DETAIL_STANDARD >= 202002L

#include <coalesce/index/tracing.hpp>

namespace coalescing::detail::tracing {

/// A nested class has no template arguments for argument-dependent lookup to search. Those of `Function` would bring in
/// `std::min` and `std::max`, and the second run would call other functions than the first.
template <class Function>
struct finished {
  /// Replays one path of the tape, and fails at any step that differs. It holds no pointer, so a traced integer that
  /// contains it has the size and alignment of the real integer.
  struct proofreader {
    branch_path path;

    COALESCE_HOST_DEVICE constexpr const tape& written() const { return tape_of<Function>; }
    COALESCE_HOST_DEVICE constexpr void note(bool tape::* /*fact*/) const {}

    COALESCE_HOST_DEVICE constexpr int add(const entry& next) const {
      const int at = written().find(next);
      if (at == written().size) cannot_be_traced();
      return at;
    }

    COALESCE_HOST_DEVICE constexpr bool branch(int condition) const {
      const int choice = written().choice_on(path, condition);
      if (choice < 0) cannot_be_traced();
      return choice != 0;
    }
  };
};

template <class Function>
constexpr bool holds_at_real_sizes() {
  const tape& on = tape_of<Function>;
  for (branch_path path = 1; path < tape::max_paths; ++path)
    if (on.returns[path] && result_of_run<Function>(typename finished<Function>::proofreader{path}) != on.after[path])
      return false;
  return true;
}

/// Infinite where the analysis would report a fault.
constexpr integer value_of_entry(const entry& it, const integer* earlier, const integer* inputs) {
  if (it.op <= operation::variable) return it.op == operation::number ? it.value : inputs[it.a];
  const integer a = earlier[it.a];
  const integer b = earlier[it.b];
  if (a == infinity) return infinity;
  if (it.op == operation::as_unsigned) return a & 0xffffffff;
  if (it.op == operation::select) return a != 0 ? b : earlier[it.c];
  if (it.op == operation::logical_and) return a != 0 ? b : 0;
  if (it.op == operation::logical_or) return a != 0 ? 1 : b;
  if (b == infinity) return infinity;
  if (it.op == operation::greater) return a > b;
  if (it.op == operation::less_equal) return a <= b;
  if (it.op == operation::greater_equal) return a >= b;
  if (it.op == operation::not_equal) return a != b;
  const computed_value result = compute(it.op, a, b);
  return result.fault == fault::none ? result.value : infinity;
}

/// Whether the trace and a call with real integers give different results, with variables from `First` up.
template <class Function, integer First, int... Inputs>
constexpr bool differs_from_a_call(std::integer_sequence<int, Inputs...> /*all*/) {
  const tape& on = tape_of<Function>;
  const integer inputs[] = {(Inputs < 3 * Function::triples ? magnitude(First) + Inputs : First + Inputs % 3)..., 0};
  integer values[tape::max_entries] = {};
  for (int at = 0; at < on.size; ++at) values[at] = value_of_entry(on.entries[at], values, inputs);
  const integer called = Function::call(inputs[Inputs]...);
  return is_finite(called) && is_finite(values[on.result]) && called != values[on.result];
}

/// An undefined call, such as a division by zero, is not a constant expression, and so refutes nothing.
template <class Function, integer First>
concept is_refuted_from = requires {
  typename std::enable_if_t<differs_from_a_call<Function, First>(std::make_integer_sequence<int, Function::arity>{})>;
};

template <class Function>
concept is_traceable = requires {
  typename std::enable_if_t<(trace<Function>().size > 0)>;
};

/// Only traced integers have a constexpr `min` and `max`.
template <class Function>
COALESCE_HOST_DEVICE constexpr bool needs_its_trace() {
  if constexpr (is_traceable<Function>) {
    return tape_of<Function>.has_min_or_max;
  } else {
    return false;
  }
}

/// Independence of `sizeof` is proved. Dependence on type traits shows only with real integers, so it is tested at a
/// few values, unless that call would not compile or would cause a signedness warning.
template <class Function>
COALESCE_HOST_DEVICE constexpr bool has_true_trace() {
  if constexpr (!is_traceable<Function>) {
    return false;
  } else if constexpr (!requires { typename std::enable_if_t<holds_at_real_sizes<Function>()>; }) {
    return false;
  } else if constexpr (needs_its_trace<Function>() || tape_of<Function>.compares_signed_with_unsigned) {
    return true;
  } else {
    return !is_refuted_from<Function, 0> && !is_refuted_from<Function, 13> && !is_refuted_from<Function, -7>;
  }
}

}  // namespace coalescing::detail::tracing

#endif
