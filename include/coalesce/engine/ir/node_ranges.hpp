// An interval for each node of a program, in the lanes that meet the conditions assumed so far.
//
// Intervals go forward from operands to results, and backward from a condition to its operands, as in the HC4
// contractor of constraint programming. From `y * w + x < n`, with nothing negative, it follows that `y * w < n`.
#pragma once

#include <coalesce/engine/ir/program.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

struct node_ranges {
  static constexpr int max_products = 8;
  static constexpr int max_factors = 12;

  struct node_bounds {
    int version;    // of the assumptions that it was computed under; 0 if it has not been
    bool is_input;  // the kernel does not compute it from its operands
    interval values;
    interval steps;    // covers 0 and every intermediate result that can overflow
    double magnitude;  // an upper bound that stays valid where `values` saturates
  };

  const program* code;
  int version;  // starts at 1
  int product_count;
  int products[max_products];  // products of sizes that an assumption has bounded
  node_bounds entries[max_nodes];

  constexpr const node_bounds& of(int at) {
    if (entries[at].version != version) update(at);
    return entries[at];
  }

  constexpr void assume(int condition, bool holds = true) {
    const node& it = code->nodes[condition];
    if (it.op == operation::logical_not) return assume(it.a, !holds);
    if (it.op == operation::logical_and && holds) {
      assume(it.a);
      assume(it.b);
    } else if (it.op == operation::less) {
      holds ? assume_order(it.a, it.b, 1) : assume_order(it.b, it.a, 0);
    } else if (it.op == operation::equal && holds) {
      assume_order(it.a, it.b, 0);
      assume_order(it.b, it.a, 0);
    }
  }

  /// Assumes that a node lies within `allowed`. Ignores a contradiction, since the code is then unreachable.
  constexpr void restrict(int at, interval allowed) {
    const interval before = of(at).values;
    const interval values = overlap(before, allowed);
    if (is_empty(values) || contains(values, before)) return;
    entries[at].values = values;
    ++version;
    const node& it = code->nodes[at];
    if (it.op == operation::add || it.op == operation::subtract) {
      const integer sign = it.op == operation::add ? 1 : -1;
      restrict(it.a, sum(values, scaled(of(it.b).values, -sign)));
      restrict(it.b, scaled(sum(values, negated(of(it.a).values)), sign));
    } else if (it.op == operation::multiply && of(it.a).values.low >= 0 && of(it.b).values.low >= 0) {
      if (values.high < before.high && is_of_sizes(it)) remember_product(at);
      restrict(it.a, factors_of(values, of(it.b).values));
      restrict(it.b, factors_of(values, of(it.a).values));
      restrict(it.a, factors_of(values, of(it.b).values));
    } else if (it.op == operation::divide && of(it.a).values.low >= 0 && of(it.b).values.low >= 1) {
      restrict(it.a, sum(product(sum(values, {0, 1}), of(it.b).values), {0, -1}));
    }
  }

 private:
  /// Covers the rounding of one operation on doubles.
  static constexpr double rounding = 1 + 0x1p-50;
  static constexpr double unlimited = 0x1p200;

  /// Assumes `small + gap <= large`.
  constexpr void assume_order(int smaller, int larger, integer gap) {
    restrict(smaller, {-infinity, sum(of(larger).values.high, -gap)});
    restrict(larger, {sum(of(smaller).values.low, gap), infinity});
    if (of(smaller).values.low >= 0 && of(larger).magnitude < of(smaller).magnitude) {
      entries[smaller].magnitude = of(larger).magnitude;
      ++version;
    }
  }

  /// The values of one factor of a product, given the other. Nothing is negative.
  static constexpr interval factors_of(interval products, interval other) {
    const integer low = products.low < 1         ? 0
                        : other.high == infinity ? 1
                                                 : ceil_divide(products.low, most(other.high, 1));
    return {low, other.low < 1 ? infinity : quotient(products, other.low).high};
  }

  constexpr void update(int at) {
    const node& it = code->nodes[at];
    node_bounds now{version, entries[at].is_input, {it.value, it.value}, {0, 0}, unlimited};
    if (it.op == operation::lane) {
      now.values = {0, code->warp_size - 1};
    } else if (it.op == operation::variable || it.op == operation::data) {
      now.values = code->variables[it.value].values.span();
    } else if (it.op != operation::number) {
      if (entries[it.a].version != version) update(it.a);
      if (entries[it.b].version != version) update(it.b);
      if (entries[it.c].version != version) update(it.c);
      derive(now, at);
    }
    if (const node_bounds& before = entries[at]; before.version != 0 && !is_empty(overlap(now.values, before.values))) {
      now.values = overlap(now.values, before.values);
      if (before.magnitude < now.magnitude) now.magnitude = before.magnitude;
    }
    if (is_finite(now.values)) now.magnitude = static_cast<double>(largest_magnitude(now.values)) * rounding;
    if (can_overflow(it.op) || it.op == operation::divide) now.steps = hull(now.steps, now.values);
    if (now.is_input) now.steps = {0, 0};
    entries[at] = now;
  }

  /// The operands are up to date.
  constexpr void derive(node_bounds& now, int at) const {
    const node& it = code->nodes[at];
    const node_bounds& a = entries[it.a];
    const node_bounds& b = entries[it.b];
    const node_bounds& c = entries[it.c];
    now.steps = hull(hull(a.steps, b.steps), c.steps);
    if (it.op == operation::select) {
      const operation op = code->minimum_or_maximum(at);
      now.values = op == operation::select ? hull(b.values, c.values) : result_of(op, b.values, c.values);
      now.magnitude = b.magnitude < c.magnitude ? c.magnitude : b.magnitude;
      return;
    }
    now.values = it.op == operation::call ? code->callees[it.value].values : result_of(it.op, a.values, b.values);
    if (it.op == operation::multiply && product_count != 0 && is_of_sizes(it))
      now.values.high = least(now.values.high, most(now.values.low, bound_from_products(at)));
    if (class_of(it.op) == op_class::shift && b.values.high > 31) now.steps = any_integer;
    now.magnitude = magnitude_of(it.op, a, b);
  }

  static constexpr double magnitude_of(operation op, const node_bounds& a, const node_bounds& b) {
    const double result = op == operation::add || op == operation::subtract ? a.magnitude + b.magnitude
                          : op == operation::multiply                       ? a.magnitude * b.magnitude
                          : op == operation::shift_left && b.values.high <= longest_shift
                              ? a.magnitude * static_cast<double>(powers_of_two(b.values).high)
                          : op == operation::divide ? a.magnitude / static_cast<double>(most(b.values.low, 1))
                          : op == operation::remainder || op == operation::shift_right || op == operation::step
                              ? a.magnitude
                              : unlimited;
    return result < unlimited && a.magnitude < unlimited && b.magnitude < unlimited ? result * rounding : unlimited;
  }

  // `h * w` and `m * n * h * w` have no node in common but the sizes. A bound on one still bounds the other.

  struct factor_list {
    int size;
    int nodes[max_factors];
  };

  constexpr bool is_of_sizes(const node& it) const {
    for (variable_set rest = it.variables; rest != 0; rest &= rest - 1)
      if (code->variables[COALESCE_DETAIL_CTZ(rest)].role != role::unknown) return false;
    return !it.varies;
  }

  constexpr void remember_product(int at) {
    for (int i = 0; i < product_count; ++i)
      if (products[i] == at) return;
    if (product_count < max_products) products[product_count++] = at;
  }

  /// False if there are too many, or one may be negative.
  constexpr bool add_factors(int at, factor_list& all) const {
    const node& it = code->nodes[at];
    if (it.op == operation::multiply) return add_factors(it.a, all) && add_factors(it.b, all);
    if (all.size == max_factors || entries[at].values.low < 0) return false;
    all.nodes[all.size++] = at;
    return true;
  }

  /// Bounds a node by a product with a known bound: divides that bound by the factors that the node lacks, and
  /// multiplies it by the factors that only the node has.
  constexpr integer bound_from_products(int at) const {
    integer bound = infinity;
    for (int i = 0; i < product_count; ++i) {
      factor_list own{};
      factor_list known{};
      if (!add_factors(at, own) || !add_factors(products[i], known)) continue;
      integer high = entries[products[i]].values.high;
      for (int j = 0; j < known.size && high != infinity; ++j) {
        int match = 0;
        while (match < own.size && own.nodes[match] != known.nodes[j]) ++match;
        const integer low = entries[known.nodes[j]].values.low;
        if (match == own.size) {
          high = low < 1 ? infinity : high / low;
        } else {
          const int last = own.nodes[--own.size];
          own.nodes[match] = last;
        }
      }
      for (int j = 0; j < own.size; ++j) high = times(high, most(entries[own.nodes[j]].values.high, 1));
      bound = least(bound, high);
    }
    return bound;
  }
};

}  // namespace coalescing::detail
