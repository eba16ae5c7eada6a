// Proves that a polynomial is not negative, by Fourier-Motzkin elimination with coefficients that are polynomials too.
//
// Each step replaces one symbol of the goal by a bound on it, in the direction that makes the goal smaller. With the
// facts `x < w` and `y < h`, for `y * w + x < w * h`:
//
//     w * h - 1 - y * w - x    the goal
//     w * h - w - y * w        x is at most w - 1
//     h - 1 - y                w is not negative, so it is divided out
//     0                        y is at most h - 1
//
// Every step is an implication, so a poor choice can only lose a proof. The search backtracks within a budget of steps.
#pragma once

#include <coalesce/engine/prove/symbols.hpp>

namespace coalescing::detail {

struct inequalities : algebra {
  integer steps_taken;
  int steps_left;  // for the current goal

  /// In loops over the lanes.
  constexpr integer work() const { return 4 * steps_taken; }

  /// Whether `goal >= 0` follows from the facts.
  constexpr bool proves(const polynomial& goal) {
    if (range(goal).low >= 0) return true;
    if (full) return false;
    for (int i = 0; i < known.size && goal.constant >= huge; ++i)
      if (is_a_limit(known.facts[i].value) && search(below_a_limit(goal, known.facts[i].value))) return true;
    return search(goal);
  }

  constexpr bool proves_zero(const polynomial& value) { return proves(value) && proves(affine(value, -1, 0)); }

 private:
  static constexpr int steps_for_a_goal = 120;
  /// A bound above this comes from a type, such as `int`. It is useful only for a goal with a similarly large constant.
  static constexpr integer huge = integer{1} << 24;

  /// Whether a fact is like `w * h <= 2^30`.
  constexpr bool is_a_limit(const polynomial& value) const { return value.constant >= huge && uses_only_sizes(value); }

  /// With `w * h <= 2^30`, the goal `x < 2^31` follows from `x <= w * h + 2^24`, whose constant is small enough for the
  /// search.
  static constexpr polynomial below_a_limit(polynomial goal, const polynomial& limit) {
    goal.add(limit, -least(goal.constant / limit.constant, 1024));
    goal.constant = least(goal.constant, huge - 1);
    return goal;
  }

  constexpr bool search(const polynomial& goal) {
    steps_left = steps_for_a_goal;
    return follows_in_all_cases(goal, 0);
  }

  /// A guard such as `a || b` is a fact about a choice that may not occur in the goal. So also try a case split on it.
  constexpr bool follows_in_all_cases(const polynomial& goal, bit_set used) {
    if (follows(goal, used)) return true;
    for (int i = known.size - 1; i >= 0; --i) {
      const polynomial& value = known.facts[i].value;
      const int which = value.size == 1 ? COALESCE_DETAIL_CTZ(value.terms[0].counters) : -1;
      if (which >= 0 && symbols[which].kind == symbol_kind::choice) return follows_on_both_sides(goal, which, used);
    }
    return false;
  }

  /// Each fact is used at most once along a path, so the search terminates.
  constexpr bool follows(polynomial goal, bit_set used) {
    if (goal.overflowed || steps_left <= 0) return false;
    --steps_left;
    ++steps_taken;
    // With a lower constant this would strengthen the goal: `w * (y + 1) - 3` may hold only because w is at least 3.
    if (goal.constant >= -1) divide_out_common_symbols(goal);
    divide_by_common_factor(goal);
    const interval values = range(goal);
    if (values.low >= 0 || values.high < 0) return values.low >= 0;

    for (bit_set rest = goal.counters(); rest != 0;) {
      const int which = first_to_eliminate(rest);
      rest ^= bit(which);
      const polynomial slope = slope_in(goal, which);
      const interval slopes = range(slope);
      if (has_bit(squared(goal), which)) {
        if (follows_at_the_top(goal, which, slope, used)) return true;
        continue;
      }
      if (slopes.low >= 0 || slopes.high <= 0) return eliminate(goal, which, slope, slopes.low >= 0 ? 1 : -1, used);
    }
    return false;
  }

  /// The goal rises with the symbol if `sign` is 1, and so needs a lower bound on it; else an upper one.
  constexpr bool eliminate(const polynomial& goal, int which, const polynomial& slope, integer sign, bit_set used) {
    if (symbols[which].kind == symbol_kind::choice && follows_on_both_sides(goal, which, used)) return true;
    if (follows_by_a_fact(goal, which, slope, sign, used, false)) return true;
    const integer bound = sign > 0 ? symbols[which].values.low : symbols[which].values.high;
    if (magnitude(bound) < huge || (is_finite(bound) && goal.constant >= huge)) {
      polynomial at_the_bound = goal;
      at_the_bound.substitute(which, constant_polynomial(bound));
      if (follows(at_the_bound, used)) return true;
    }
    return follows_by_a_fact(goal, which, slope, sign, used, true);
  }

  /// Eliminates a squared symbol. If it is not negative and every term with it is decreasing, the goal is least at the
  /// symbol's maximum: `y < n` bounds `y * y` by `(n - 1) * (n - 1)`.
  constexpr bool follows_at_the_top(const polynomial& goal, int which, const polynomial& slope, bit_set used) {
    const symbol& it = symbols[which];
    if (it.values.low < 0 || it.values.high == 0 || it.rank == elimination_rank::size || slope.constant > 0)
      return false;
    for (const term& part : slope)
      if (range({0, 1, false, {part}}).high > 0) return false;
    for (int i = known.size - 1; i >= 0; --i) {
      const polynomial top = added(known.facts[i].value, symbol_polynomial(which));
      if (has_bit(top.counters(), which) || has_bit(used, i)) continue;
      polynomial next = goal;
      next.substitute(which, top);
      if (follows(next, used | known.facts[i].halves)) return true;
    }
    return false;
  }

  /// Let the goal be `A * s + B` and the fact `a * s + b`, where A and a have one sign. For whole numbers the goal is
  /// `goal + 1 > 0`, and that follows from `|a| * (goal + 1) - |A| * fact > 0`, which has no s. So with `w * q <= i`,
  /// the goal `h - 1 - q >= 0` becomes `w * h - i > 0`.
  constexpr bool follows_by_a_fact(const polynomial& goal, int which, const polynomial& slope, integer sign,
                                   bit_set used, bool by_division) {
    for (int i = known.size - 1; i >= 0 && steps_left > 0; --i) {
      const fact& it = known.facts[i];
      if ((it.symbols >> which & 1) == 0 || (used >> i & 1) != 0 || it.is_equation_of_division != by_division ||
          has_bit(squared(it.value), which) || (goal.constant < huge && is_a_limit(it.value)))
        continue;
      const polynomial own = slope_in(it.value, which);
      if (scaled(range(own), sign).low < 1) continue;
      const polynomial size = affine(own, sign, 0);
      const polynomial next =
          multiplied(it.value, affine(slope, -sign, 0), multiplied(goal, size, affine(size, 1, -1)));
      if (follows(next, used | it.halves)) return true;
    }
    return false;
  }

  constexpr bool follows_on_both_sides(const polynomial& goal, int which, bit_set used) {
    const symbol& it = symbols[which];
    return follows_on_one_side(goal, which, it.a, it.test, used) &&
           follows_on_one_side(goal, which, it.b, affine(it.test, -1, -1), used);
  }

  /// A side that contradicts the facts is unreachable, so the goal holds vacuously.
  constexpr bool follows_on_one_side(polynomial goal, int which, const polynomial& value, const polynomial& condition,
                                     bit_set used) {
    if (known.size == max_facts || steps_left <= 0) return false;
    const fact_list before = known;
    steps_taken += 2;
    bool is_impossible = false;
    for (int i = 0; i < known.size; ++i) {
      fact& it = known.facts[i];
      if (!has_bit(it.symbols, which)) continue;
      it.value.substitute(which, value);
      if (it.value.overflowed) it.value = {};
      it.symbols = it.value.counters();
      is_impossible = is_impossible || range(it.value).high < 0;
    }
    assume(condition);
    goal.substitute(which, value);
    const bool holds = is_impossible || follows_in_all_cases(goal, used) || follows(affine(condition, -1, -1), 0);
    known = before;
    return holds;
  }

  /// `w * h - w * y` is not negative if `h - y` is not. With a negative constant, w must also be 1 or more.
  constexpr void divide_out_common_symbols(polynomial& goal) const {
    bit_set common = goal.size < 2 ? 0 : every_counter;
    for (int i = 0; i < goal.size; ++i) common &= goal.terms[i].counters;
    for (; common != 0; common &= common - 1) {
      const int which = COALESCE_DETAIL_CTZ(common);
      if (symbols[which].values.low < (goal.constant < 0 ? 1 : 0) || goal.constant >= huge) continue;
      goal = affine(slope_in(goal, which), 1, least(goal.constant, 0));
    }
  }

  /// Eliminate derived symbols before their operands, and sizes last, because sizes bound everything else.
  constexpr int first_to_eliminate(bit_set candidates) const {
    int best = -1;
    for (; candidates != 0; candidates &= candidates - 1) {
      const int next = COALESCE_DETAIL_CTZ(candidates);
      if (best < 0 || symbols[next].rank >= symbols[best].rank) best = next;
    }
    return best;
  }

  static constexpr bit_set squared(const polynomial& value) {
    bit_set all = 0;
    for (int i = 0; i < value.size; ++i) all |= value.terms[i].counters;
    return all >> max_symbols;
  }

  /// The terms that have a symbol, divided by it.
  static constexpr polynomial slope_in(const polynomial& value, int which) {
    const bit_set itself = bit(which);
    polynomial slope{0, 0, value.overflowed, {}};
    for (int i = 0; i < value.size; ++i) {
      const term& it = value.terms[i];
      if (it.counters == itself) {
        slope.constant = it.coefficient;
      } else if ((it.counters & itself) != 0) {
        slope.terms[slope.size++] = {it.coefficient, without_factors(it.counters, itself), 0};
      }
    }
    return slope;
  }
};

}  // namespace coalescing::detail
