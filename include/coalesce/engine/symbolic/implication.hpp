// Proves a bounds check from what the guard says, and from what `min`, `max`, `%` and `/` guarantee.
//
// algebra/ proves more, but only for a whole job. This works in one region, where a split may have fixed a counter, and
// where the lanes' own values are known.
#pragma once

#include <coalesce/engine/symbolic/symbolic.hpp>

namespace coalescing::detail {

struct implication {
  symbolic& abstract;
  int guard;
  lane_mask lanes;

  /// Whether a value is at most `top` in every lane that passes the guard.
  constexpr bool is_at_most(polynomial value, integer top) const {
    value.add_constant(-top - 1);
    return is_negative(value);
  }

  /// Whether a comparison `a < b`, or its negation, holds in every lane that passes the guard.
  constexpr bool proves(int condition) const {
    const bool negated = abstract.code->nodes[condition].op == operation::logical_not;
    const node& it = abstract.code->nodes[negated ? abstract.code->nodes[condition].a : condition];
    if (it.op != operation::less) return false;
    if (!negated) return is_below(it.a, it.b);
    abstract.run(it.a, lanes);
    abstract.run(it.b, lanes);
    return is_at_most(difference(abstract.forms[it.b], abstract.forms[it.a]), 0);
  }

 private:
  constexpr bool is_negative(const polynomial& value) const {
    if (abstract.range(value, lanes).high < 0 || follows_from(guard, true, value)) return true;
    for (bit_set rest = value.atoms(); rest != 0; rest &= rest - 1)
      if (follows_from_operation(abstract.atoms[__builtin_ctzll(rest)].node, value)) return true;
    return false;
  }

  constexpr bool is_below(int a, int b) const {
    if (lanes == 0) return true;
    abstract.run(a, lanes);
    abstract.run(b, lanes);
    if (abstract.ranges[a].high < abstract.ranges[b].low ||
        is_negative(difference(abstract.forms[a], abstract.forms[b])))
      return true;
    const node& left = abstract.code->nodes[a];
    const node& right = abstract.code->nodes[b];
    if (left.op == operation::select) {
      const truth taken = abstract.test(left.a, lanes);
      return implication{abstract, guard, taken.may}.is_below(left.b, b) &&
             implication{abstract, guard, lanes & ~taken.must}.is_below(left.c, b);
    }
    if (right.op == operation::multiply &&
        (is_within_rows(a, a, right.a, right.b) || is_within_rows(a, a, right.b, right.a)))
      return true;
    return quotient_is_below(a, b);
  }

  /// `row * pitch + column < rows * pitch`, where `part` is searched for the first term.
  constexpr bool is_within_rows(int index, int part, int rows, int pitch) const {
    const node& it = abstract.code->nodes[part];
    if (it.op == operation::add || it.op == operation::subtract)
      return is_within_rows(index, it.a, rows, pitch) || is_within_rows(index, it.b, rows, pitch);
    if (it.op != operation::multiply || (it.a != pitch && it.b != pitch) || !holds_here(part, pitch) ||
        abstract.ranges[pitch].low < 0)
      return false;
    const polynomial column = difference(abstract.forms[index], abstract.forms[part]);
    return is_negative(difference(column, abstract.forms[pitch])) && is_below(it.a == pitch ? it.b : it.a, rows);
  }

  /// `a / d < b` if `a < b * d`, for a positive d.
  constexpr bool quotient_is_below(int a, int b) const {
    const node& it = abstract.code->nodes[a];
    if (it.op != operation::divide || !holds_here(it.a, it.b) || abstract.ranges[it.a].low < 0 ||
        abstract.range_of_node(it.b, lanes).low <= 0)
      return false;
    polynomial limit{};
    limit.add_product(abstract.forms[b], abstract.forms[it.b]);
    return is_negative(difference(abstract.forms[it.a], limit));
  }

  constexpr bool holds_here(int a, int b) const { return (lanes & ~(abstract.valid[a] & abstract.valid[b])) == 0; }

  /// Given that `a - b` lies in `allowed`.
  constexpr bool follows(int a, int b, interval allowed, const polynomial& value) const {
    if (!holds_here(a, b)) return false;
    if (abstract.range_given(value, difference(abstract.forms[a], abstract.forms[b]), allowed).high < 0) return true;
    // The value may be `a` itself, which is then no more than the most that `b` can be.
    return abstract.range_given(value, abstract.forms[a], sum(allowed, abstract.ranges[b])).high < 0;
  }

  constexpr bool follows_from(int condition, bool holds, const polynomial& value) const {
    const node& it = abstract.code->nodes[condition];
    switch (it.op) {
      case operation::logical_not: return follows_from(it.a, !holds, value);
      case operation::logical_and: return holds && (follows_from(it.a, true, value) || follows_from(it.b, true, value));
      case operation::less: return follows(it.a, it.b, holds ? interval{-infinity, -1} : interval{0, infinity}, value);
      case operation::equal: return holds && follows(it.a, it.b, {0, 0}, value);
      default: return false;
    }
  }

  constexpr bool follows_from_operation(int at, const polynomial& value) const {
    const node& it = abstract.code->nodes[at];
    if (it.op == operation::remainder)
      return holds_here(at, it.b) && abstract.range_of_node(it.b, lanes).low > 0 &&
             follows(at, it.b, {-infinity, -1}, value);
    const node& test = abstract.code->nodes[it.a];
    if (it.op != operation::select || test.op != operation::less) return false;
    const bool is_min = test.a == it.b && test.b == it.c;
    if (!is_min && !(test.a == it.c && test.b == it.b)) return false;
    const interval allowed = is_min ? interval{-infinity, 0} : interval{0, infinity};
    return follows(at, it.b, allowed, value) || follows(at, it.c, allowed, value);
  }
};

}  // namespace coalescing::detail
