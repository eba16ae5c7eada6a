// Rewrites an address or a guard with the identity `a == b * (a / b) + a % b`, to expose its warp-uniform part. The
// value is unchanged, so a poor choice can only lose a proof.
#pragma once

#include <coalesce/engine/prove/symbols.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

constexpr bool is_of_lane_alone(const algebra& of, int which) {
  for (bit_set rest = of.symbols[which].uses; rest != 0; rest &= rest - 1)
    if (of.symbols[COALESCE_DETAIL_CTZ(rest)].kind == symbol_kind::variable) return false;
  return true;
}

/// Counts the quotients and remainders whose cuts within a warp may change from request to request.
constexpr int divisions_in(const algebra& of, const polynomial& value) {
  int count = 0;
  for (bit_set rest = value.counters(); rest != 0; rest &= rest - 1) {
    const symbol& it = of.symbols[COALESCE_DETAIL_CTZ(rest)];
    if (it.lanes != 0 && (it.kind == symbol_kind::quotient || it.kind == symbol_kind::remainder) &&
        !is_of_lane_alone(of, COALESCE_DETAIL_CTZ(rest)))
      ++count;
  }
  return count;
}

/// Kernels write a remainder as `i - i / w * w`, and whole vectors as `n - n % 4`. The shorter forms, `i % w` and
/// `n / 4 * 4`, show that the one is below w and the other a multiple of 4.
constexpr polynomial shortened_by_divisions(const algebra& of, polynomial value) {
  for (int i = of.size - 1; i >= 0; --i) {
    const symbol& it = of.symbols[i];
    if (it.kind != symbol_kind::remainder || (value.counters() & (bit(i) | bit(it.other))) == 0) continue;
    const term divisor = it.b.size == 0 ? term{it.b.constant, 0, 0} : it.b.terms[0];
    const integer whole_parts = value.coefficient_of(divisor.counters | bit(it.other)) / divisor.coefficient;
    polynomial shorter = value;
    shorter.add(of.equation_of(i), whole_parts != 0 ? whole_parts : value.coefficient_of(bit(i)));
    if (!shorter.overflowed && shorter.size < value.size) value = shorter;
  }
  return value;
}

constexpr polynomial simplest_address(const algebra& of, polynomial value) {
  // Recombine `q * w + r` into `i`, which shows that adjacent lanes access adjacent elements.
  polynomial joined = value;
  for (int i = of.size - 1; i >= 0; --i) {
    if (of.symbols[i].kind != symbol_kind::remainder || of.symbols[i].lanes == 0 || is_of_lane_alone(of, i)) continue;
    polynomial rest = of.equation_of(i);
    rest.add_term(1, bit(i), 0);
    joined.substitute(i, rest);
    if (!joined.overflowed && divisions_in(of, joined) < divisions_in(of, value)) value = joined;
    // A flipped row, `q * w - r`, is `i - 2 * r`. That keeps the alignment of i, which the product would hide.
    const symbol& it = of.symbols[i];
    if (it.b.size != 1) continue;
    polynomial by_remainder = value;
    const term& divisor = it.b.terms[0];
    by_remainder.add(of.equation_of(i), value.coefficient_of(divisor.counters | bit(it.other)) / divisor.coefficient);
    if (!by_remainder.overflowed && (by_remainder.counters() & bit(it.other)) == 0 &&
        divisions_in(of, by_remainder) == divisions_in(of, value))
      value = by_remainder;
  }
  // `x + (4 - x % 4)` is `4 * q + 4`, which shows that it is aligned.
  for (bit_set rest = of.uses(value); rest != 0; rest &= rest - 1) {
    const symbol& it = of.symbols[COALESCE_DETAIL_CTZ(rest)];
    if (it.kind != symbol_kind::remainder || it.lanes != 0 || it.b.size != 0 || it.a.size == 0) continue;
    const integer factor = value.coefficient_of(it.a.terms[0].counters) / it.a.terms[0].coefficient;
    polynomial without = value;
    without.add(it.a, -factor);
    if (without.size != value.size - it.a.size) continue;
    without = value;
    without.add(of.equation_of(COALESCE_DETAIL_CTZ(rest)), -factor);
    if (!without.overflowed) value = without;
  }
  return value;
}

/// Removes quotients from an inequality. `i / w < h` becomes `i < w * h`, which enables a prefix of the warp, as `i <
/// n` does.
constexpr polynomial without_quotients(const algebra& of, polynomial value) {
  for (int i = of.size - 1; i >= 0; --i) {
    const symbol& it = of.symbols[i];
    const integer slope = value.coefficient_of(bit(i));
    if (it.kind != symbol_kind::quotient || it.lanes == 0 || magnitude(slope) != 1 || is_of_lane_alone(of, i)) continue;
    polynomial rest = value;
    rest.add_term(-slope, bit(i), 0);
    if (of.varies(rest.counters() | it.b.counters())) continue;
    // `q + rest >= 0` is `a + rest * b >= 0`, and `rest - q >= 0` is `(rest + 1) * b - 1 - a >= 0`.
    polynomial same = affine(it.a, slope, slope < 0 ? -1 : 0);
    same.add_product(affine(rest, 1, slope < 0 ? 1 : 0), it.b);
    if (!same.overflowed) value = same;
  }
  return value;
}

}  // namespace coalescing::detail
