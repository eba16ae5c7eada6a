// The algebra of one thread: every value is a polynomial in symbols, and what is known is a list of inequalities.
//
// A symbol is a variable, the lane, or a non-polynomial value: a quotient, a remainder, a choice between two values, or
// an opaque result of which only the range is known. So `i / w * p + i % w` is `q * p + r`, together with the facts `i
// == w * q + r` and `r < w`.
//
// A polynomial keeps its symbols in the bits that a region uses for its counters, and has no atoms.
#pragma once

#include <coalesce/engine/arith/polynomial.hpp>
#include <coalesce/engine/ir/operation.hpp>

namespace coalescing::detail {

inline constexpr int max_symbols = max_counters;
inline constexpr int max_facts = 64;

enum class symbol_kind : unsigned char { lane, variable, quotient, remainder, choice, opaque };

/// The order in which a proof eliminates symbols, last first.
enum class elimination_rank : unsigned char { size, long_counter, quotient, short_counter, thread, derived };

struct symbol {
  symbol_kind kind;
  elimination_rank rank;
  interval values;  // in every lane, whether or not it passes the guard
  bit_set uses;     // itself, and all the symbols that it is made of
  int lanes;        // the size of the lane groups that share its value; 0 if warp-uniform
  int other;        // a variable's number, or a remainder's quotient
  operation op;     // of an opaque symbol
  /// `a / b` or `a % b`, rounded down; `a op b`; or, for a choice, `test >= 0 ? a : b`.
  polynomial a, b, test;
};

/// `value >= 0`.
struct fact {
  polynomial value;
  bit_set symbols;
  bit_set halves;  // itself and, if it is one half of an equation, the other half
  bool is_equation_of_division;
};

struct fact_list {
  int size;
  fact facts[max_facts];
};

constexpr polynomial symbol_polynomial(int which) { return {0, 1, false, {{1, bit(which), 0}}}; }

constexpr bool are_equal(const polynomial& a, const polynomial& b) {
  if (a.size != b.size || a.constant != b.constant || a.overflowed || b.overflowed) return false;
  for (const term& it : a)
    if (b.coefficient_of(it.counters) != it.coefficient) return false;
  return true;
}

/// The symbol that a polynomial is, or -1 if it is anything more.
constexpr int lone_symbol(const polynomial& value) {
  const int first = value.size == 1 ? COALESCE_DETAIL_CTZ(value.terms[0].counters) : 0;
  return are_equal(value, symbol_polynomial(first)) ? first : -1;
}

/// The multiple of `part` that cancels its first term in `value`, rounded towards zero. `part` has a term.
constexpr integer multiple_in(const polynomial& value, const polynomial& part) {
  return value.coefficient_of(part.terms[0].counters) / part.terms[0].coefficient;
}

/// Divides an inequality `value >= 0` by the common factor of its terms. Whole numbers make it tighter:
/// `4 * n - 4 * i - 1 >= 0` becomes `n - i - 1 >= 0`.
constexpr void divide_by_common_factor(polynomial& value) {
  if (const integer factor = value.common_factor(); factor > 1) value = in_units_of(factor, value);
}

/// A product of symbols, divided by some of them. None of those is squared.
constexpr bit_set without_factors(bit_set symbols, bit_set factors) {
  const bit_set squared = symbols >> max_symbols & factors;
  return symbols ^ squared << max_symbols ^ (factors & ~squared);
}

/// Writes the value as `divisor * high + low`. If the divisor is a single term, `high` gets every term that it divides.
constexpr division split_multiples(const polynomial& value, const polynomial& divisor) {
  if (divisor.overflowed) return {divisor, divisor};
  if (divisor.size == 0) return divide_terms(value, divisor.constant);
  const term& by = divisor.terms[0];
  if (divisor.size != 1 || divisor.constant != 0 || by.counters > every_counter) return {{}, value};
  division parts{{0, 0, value.overflowed, {}}, {value.constant, 0, value.overflowed, {}}};
  for (const term& it : value) {
    if ((by.counters & ~it.counters) == 0 && it.coefficient % by.coefficient == 0) {
      parts.high.add_term(it.coefficient / by.coefficient, without_factors(it.counters, by.counters), 0);
    } else {
      parts.low.add_term(it.coefficient, it.counters, 0);
    }
  }
  return parts;
}

struct algebra {
  int size;
  bool full;  // there were too many symbols or facts, so nothing can be proved
  symbol symbols[max_symbols];
  fact_list known;

  constexpr interval range(const polynomial& value) const {
    if (value.overflowed) return any_integer;
    interval all{value.constant, value.constant};
    for (int i = 0; i < value.size; ++i) {
      bit_set rest = value.terms[i].counters;
      interval part = symbols[COALESCE_DETAIL_CTZ(rest)].values;
      while ((rest &= rest - 1) != 0) part = product(part, symbols[COALESCE_DETAIL_CTZ(rest) % max_symbols].values);
      all = sum(all, scaled(part, value.terms[i].coefficient));
    }
    return all;
  }

  constexpr bit_set uses(const polynomial& value) const {
    bit_set all = 0;
    for (bit_set rest = value.counters(); rest != 0; rest &= rest - 1) all |= symbols[COALESCE_DETAIL_CTZ(rest)].uses;
    return all;
  }

  constexpr bool varies(bit_set which) const {
    for (; which != 0; which &= which - 1)
      if (symbols[COALESCE_DETAIL_CTZ(which)].lanes != 0) return true;
    return false;
  }

  constexpr bool uses_only_sizes(const polynomial& value) const {
    for (const int which : each_bit{uses(value)})
      if (const symbol& it = symbols[which];
          it.lanes != 0 || (it.kind == symbol_kind::variable && it.rank != elimination_rank::size))
        return false;
    return true;
  }

  constexpr int add_symbol(const symbol& wanted) {
    full = full || size == max_symbols || wanted.a.overflowed || wanted.b.overflowed || wanted.test.overflowed;
    if (full) return 0;
    symbol& it = symbols[size];
    it = wanted;
    const bit_set parts = it.kind <= symbol_kind::variable ? 0 : uses(it.a) | uses(it.b) | uses(it.test);
    it.uses |= bit(size) | parts;
    if (varies(parts)) it.lanes = 1;
    // Eliminate a warp-uniform choice or remainder, such as a peeled head, after the per-lane symbols: substituting
    // their bounds often cancels it.
    if (it.lanes == 0 && (it.kind == symbol_kind::choice || (it.kind == symbol_kind::remainder && it.b.size == 0))) {
      it.rank = elimination_rank::quotient;
      for (const int which : each_bit{parts})
        if (const symbol& part = symbols[which]; part.kind == symbol_kind::variable && part.rank > it.rank)
          it.rank = part.rank;
    }
    return size++;
  }

  /// Takes `value >= 0` as known.
  constexpr void assume(polynomial value) {
    full = full || known.size == max_facts;
    if (full || value.overflowed) return;
    divide_by_common_factor(value);
    known.facts[known.size] = {value, value.counters(), bit(known.size), false};
    ++known.size;
  }

  constexpr void assume_zero(const polynomial& value, bool is_equation_of_division = false) {
    const int first = known.size;
    assume(value);
    assume(affine(value, -1, 0));
    if (known.size != first + 2) return;
    for (int i = first; i < known.size; ++i) {
      known.facts[i].halves = 3 * bit(first);
      known.facts[i].is_equation_of_division = is_equation_of_division;
    }
  }

  /// `test >= 0 ? a : b`.
  constexpr polynomial choose(polynomial test, const polynomial& a, const polynomial& b) {
    const interval tested = range(test);
    if (tested.low >= 0 || are_equal(a, b)) return a;
    if (tested.high < 0) return b;
    // A minimum is at most each of its sides, and a maximum at least each.
    const interval x = range(a);
    const interval y = range(b);
    const interval values = are_equal(test, added(b, a, -1, -1))   ? result_of(operation::min, x, y)
                            : are_equal(test, added(a, b, -1, -1)) ? result_of(operation::max, x, y)
                                                                   : hull(x, y);
    divide_by_common_factor(test);
    return symbol_polynomial(
        add_symbol({symbol_kind::choice, elimination_rank::derived, values, 0, 0, 0, {}, a, b, test}));
  }

  /// `value / divisor` or `value % divisor`, rounded down. The divisor is positive wherever the result is used.
  ///
  /// Terms that are multiples of the divisor are divided directly: `(256 * b + t) / 16` is `16 * b + t / 16`.
  constexpr polynomial divide(const polynomial& value, const polynomial& divisor, bool wants_remainder) {
    // `4 * i % (4 * n)` is `4 * (i % n)`, which shows that it is a multiple of 4.
    const integer factor = value.size == 0 ? 1 : value.common_factor(divisor.content());
    if (factor > 1 && !value.overflowed && !divisor.overflowed) {
      const polynomial result = divide(in_units_of(factor, value), in_units_of(factor, divisor), wants_remainder);
      return wants_remainder ? affine(result, factor, floor_remainder(value.constant, factor)) : result;
    }
    const division parts = split_multiples(value, divisor);
    const interval rest = range(parts.low);
    const integer least_divisor = most(1, range(divisor).low);
    const interval quotients = quotient(rest, least_divisor);
    if (is_one_value(quotients) && (divisor.size == 0 || quotients.low == 0)) {
      return wants_remainder ? added(parts.low, divisor, -quotients.low) : affine(parts.high, 1, quotients.low);
    }
    const int remainder =
        remainder_of(parts.low, divisor, divisor.size == 0 ? quotients : hull(quotients, {rest.low < 0 ? -1 : 0, 0}));
    if (wants_remainder) return symbol_polynomial(remainder);
    return added(parts.high, symbol_polynomial(symbols[remainder].other));
  }

  /// A quotient that is rounded down, with the bound on it that a fact gives directly: `i < w * h` puts `i / w` at most
  /// at `h - 1`. Elimination can find that too, but only through products that soon grow too large.
  constexpr polynomial quotient_of(const polynomial& value, const polynomial& divisor) {
    const polynomial whole = divide(value, divisor, false);
    for (int i = known.size - 1; i >= 0 && whole.size != 0; --i) {
      if (known.facts[i].is_equation_of_division || (known.facts[i].symbols & value.counters()) == 0) continue;
      const polynomial above = added(known.facts[i].value, value, 1, 1);
      if (above.overflowed || (above.counters() & value.counters()) != 0) continue;
      // One step of long division, for a divisor such as `w + 2 * pad`.
      const polynomial high =
          split_multiples(above, divisor.size == 0 ? divisor : polynomial{0, 1, false, {divisor.terms[0]}}).high;
      const polynomial low = difference(above, multiplied(high, divisor));
      if (!low.is_constant() || low.constant > 0) continue;
      assume(added(high, whole, -1, -1));
      break;
    }
    return whole;
  }

  /// `a - b * quotient - remainder`, which is zero.
  constexpr polynomial equation_of(int remainder) const {
    polynomial zero = symbols[remainder].a;
    zero.add_multiple(symbols[remainder].b, {-1, bit(symbols[remainder].other), 0});
    zero.add_term(-1, bit(remainder), 0);
    return zero;
  }

 private:
  /// Merges nested quotients, since `i / w / h` is `i / (w * h)`. Returns the dividend in `high` and the divisor in
  /// `low`.
  constexpr division flattened(polynomial value, polynomial divisor) const {
    for (int inner = lone_symbol(value); inner >= 0 && symbols[inner].kind == symbol_kind::quotient;
         inner = lone_symbol(value)) {
      divisor = multiplied(divisor, symbols[inner].b);
      value = symbols[inner].a;
    }
    return {value, divisor};
  }

  /// Finds or adds the remainder and its quotient. A new quotient is followed at once by its remainder.
  constexpr int remainder_of(const polynomial& value, const polynomial& divisor, interval quotients) {
    const division wanted = flattened(value, divisor);
    int whole = -1;
    for (int i = 0; i < size; ++i) {
      const symbol& it = symbols[i];
      if (it.kind == symbol_kind::remainder && are_equal(it.a, value) && are_equal(it.b, divisor)) return i;
      if (it.kind != symbol_kind::quotient) continue;
      const division own = flattened(it.a, it.b);
      if (are_equal(own.high, wanted.high) && are_equal(own.low, wanted.low)) whole = i;
    }
    const elimination_rank rank = is_finite(quotients.high) && quotients.high - quotients.low < 64
                                      ? elimination_rank::thread
                                      : elimination_rank::quotient;
    symbol fresh{symbol_kind::quotient, rank, quotients, bit(size + 1), 0, 0, {}, value, divisor, {}};
    if (whole < 0) whole = add_symbol(fresh);
    const interval rest = range(value);
    fresh.kind = symbol_kind::remainder;
    fresh.rank = elimination_rank::derived;
    fresh.values = {0, least(shifted(range(divisor), -1).high, rest.low < 0 ? infinity : rest.high)};
    fresh.uses = whole == size - 1 ? bit(whole) : 0;
    fresh.other = whole;
    const int remainder = add_symbol(fresh);
    if (full) return 0;
    assume_zero(equation_of(remainder), true);
    if (divisor.size != 0) assume(added(divisor, symbol_polynomial(remainder), -1, -1));
    return remainder;
  }
};

}  // namespace coalescing::detail
