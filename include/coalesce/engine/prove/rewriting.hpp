// Rewrites an address or a guard with the identity `a == b * (a / b) + a % b`, to expose its warp-uniform part. The
// value is unchanged, so a poor choice can only lose a proof.
#pragma once

#include <coalesce/engine/prove/symbols.hpp>

namespace coalescing::detail {

/// Whether a symbol is a quotient or a remainder whose cuts within a warp may change from request to request.
constexpr bool has_moving_cuts(const algebra& of, int which) {
  const symbol& it = of.symbols[which];
  if (it.lanes == 0 || (it.kind != symbol_kind::quotient && it.kind != symbol_kind::remainder)) return false;
  for (const int part : each_bit{it.uses})
    if (of.symbols[part].kind == symbol_kind::variable) return true;
  return false;
}

constexpr int divisions_in(const algebra& of, const polynomial& value) {
  int count = 0;
  for (const int which : each_bit{value.counters()}) count += has_moving_cuts(of, which) ? 1 : 0;
  return count;
}

/// How many times `b * (a / b)` occurs in a value, for the remainder `a % b`.
constexpr integer whole_parts_in(const polynomial& value, const symbol& remainder) {
  const term divisor = remainder.b.size == 0 ? term{remainder.b.constant, 0, 0} : remainder.b.terms[0];
  return value.coefficient_of(divisor.counters | bit(remainder.other)) / divisor.coefficient;
}

/// Kernels write a remainder as `i - i / w * w`, and whole vectors as `n - n % 4`. The shorter forms, `i % w` and
/// `n / 4 * 4`, show that the one is below w and the other a multiple of 4.
constexpr polynomial shortened_by_divisions(const algebra& of, polynomial value) {
  for (int i = of.size - 1; i >= 0; --i) {
    const symbol& it = of.symbols[i];
    if (it.kind != symbol_kind::remainder || (value.counters() & (bit(i) | bit(it.other))) == 0) continue;
    const integer wholes = whole_parts_in(value, it);
    const polynomial shorter = added(value, of.equation_of(i), wholes != 0 ? wholes : value.coefficient_of(bit(i)));
    if (!shorter.overflowed && shorter.size < value.size) value = shorter;
  }
  return value;
}

constexpr polynomial simplest_address(const algebra& of, polynomial value) {
  // Recombine `q * w + r` into `i`, which shows that adjacent lanes access adjacent elements.
  polynomial joined = value;
  for (int i = of.size - 1; i >= 0; --i) {
    const symbol& it = of.symbols[i];
    if (it.kind != symbol_kind::remainder || !has_moving_cuts(of, i)) continue;
    joined.substitute(i, added(of.equation_of(i), symbol_polynomial(i)));
    if (!joined.overflowed && divisions_in(of, joined) < divisions_in(of, value)) value = joined;
    // A flipped row, `q * w - r`, is `i - 2 * r`. That keeps the alignment of i, which the product would hide.
    if (it.b.size != 1) continue;
    const polynomial by_remainder = added(value, of.equation_of(i), whole_parts_in(value, it));
    if (!by_remainder.overflowed && !has_bit(by_remainder.counters(), it.other) &&
        divisions_in(of, by_remainder) == divisions_in(of, value))
      value = by_remainder;
  }
  // `x + (4 - x % 4)` is `4 * q + 4`, which shows that it is aligned.
  for (const int which : each_bit{of.uses(value)}) {
    const symbol& it = of.symbols[which];
    if (it.kind != symbol_kind::remainder || it.lanes != 0 || it.b.size != 0 || it.a.size == 0) continue;
    const integer factor = multiple_in(value, it.a);
    if (added(value, it.a, -factor).size != value.size - it.a.size) continue;
    const polynomial without = added(value, of.equation_of(which), -factor);
    if (!without.overflowed) value = without;
  }
  return value;
}

/// Removes quotients from an inequality. `i / w < h` becomes `i < w * h`, which enables a prefix of the warp, as
/// `i < n` does.
constexpr polynomial without_quotients(const algebra& of, polynomial value) {
  for (int i = of.size - 1; i >= 0; --i) {
    const symbol& it = of.symbols[i];
    if (it.kind != symbol_kind::quotient || !has_moving_cuts(of, i)) continue;
    const integer slope = value.coefficient_of(bit(i));
    const polynomial rest = added(value, symbol_polynomial(i), -slope, slope < 0 ? 1 : 0);
    if (magnitude(slope) != 1 || of.varies(rest.counters() | it.b.counters())) continue;
    // `q + rest >= 0` is `a + rest * b >= 0`, and `rest - q >= 0` is `(rest + 1) * b - 1 - a >= 0`.
    const polynomial same = multiplied(rest, it.b, affine(it.a, slope, slope < 0 ? -1 : 0));
    if (!same.overflowed) value = same;
  }
  return value;
}

}  // namespace coalescing::detail
