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
#include <coalesce/support/compiler.hpp>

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

constexpr polynomial constant_polynomial(integer value) { return {value, 0, !is_finite(value), {}}; }
constexpr polynomial symbol_polynomial(int which) { return {0, 1, false, {{1, bit(which), 0}}}; }

/// `factor * value + constant`.
constexpr polynomial affine(const polynomial& value, integer factor, integer constant) {
  polynomial result = constant_polynomial(constant);
  result.add(value, factor);
  return result;
}

constexpr bool are_equal(const polynomial& a, const polynomial& b) {
  if (a.size != b.size || a.constant != b.constant || a.overflowed || b.overflowed) return false;
  for (int i = 0; i < a.size; ++i)
    if (b.coefficient_of(a.terms[i].counters) != a.terms[i].coefficient) return false;
  return true;
}

/// The symbol that a polynomial is, or -1 if it is anything more.
constexpr int lone_symbol(const polynomial& value) {
  const bit_set first = value.terms[0].counters;
  const bool is_lone = !value.overflowed && value.size == 1 && value.constant == 0 && value.terms[0].coefficient == 1 &&
                       (first & (first - 1)) == 0;
  return is_lone ? COALESCE_DETAIL_CTZ(first) : -1;
}

/// The value divided by a factor of all its terms, rounded down.
constexpr polynomial in_units_of(integer factor, polynomial value) {
  value.constant = floor_divide(value.constant, factor);
  for (int i = 0; i < value.size; ++i) value.terms[i].coefficient /= factor;
  return value;
}

/// Divides an inequality `value >= 0` by the common factor of its terms. Whole numbers make it tighter:
/// `4 * n - 4 * i - 1 >= 0` becomes `n - i - 1 >= 0`.
constexpr void divide_by_common_factor(polynomial& value) {
  integer factor = 0;
  for (int i = 0; i < value.size && factor != 1; ++i) factor = gcd(value.terms[i].coefficient, factor);
  if (factor > 1) value = in_units_of(factor, value);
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
  for (int i = 0; i < value.size; ++i) {
    const term& it = value.terms[i];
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
      interval part{value.terms[i].coefficient, value.terms[i].coefficient};
      for (bit_set rest = value.terms[i].counters; rest != 0; rest &= rest - 1)
        part = product(part, symbols[COALESCE_DETAIL_CTZ(rest) % max_symbols].values);
      all = sum(all, part);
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
    for (bit_set rest = uses(value); rest != 0; rest &= rest - 1)
      if (const symbol& it = symbols[COALESCE_DETAIL_CTZ(rest)];
          it.lanes != 0 || (it.kind == symbol_kind::variable && it.rank != elimination_rank::size))
        return false;
    return true;
  }

  constexpr int add_symbol(const symbol& wanted) {
    full = full || size == max_symbols || wanted.a.overflowed || wanted.b.overflowed || wanted.test.overflowed;
    if (full) return 0;
    symbol& it = symbols[size];
    it = wanted;
    const bit_set parts = uses(it.a) | uses(it.b) | uses(it.test);
    it.uses |= bit(size) | parts;
    if (varies(parts)) it.lanes = 1;
    // Eliminate a warp-uniform choice or remainder, such as a peeled head, after the per-lane symbols: substituting
    // their bounds often cancels it.
    if (it.lanes == 0 && (it.kind == symbol_kind::choice || (it.kind == symbol_kind::remainder && it.b.size == 0))) {
      it.rank = elimination_rank::quotient;
      for (bit_set rest = parts; rest != 0; rest &= rest - 1)
        if (const symbol& part = symbols[COALESCE_DETAIL_CTZ(rest)];
            part.kind == symbol_kind::variable && part.rank > it.rank)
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

  /// `test >= 0 ? a : b`, whose value is within `values`.
  constexpr polynomial choose(polynomial test, const polynomial& a, const polynomial& b,
                              interval values = any_integer) {
    divide_by_common_factor(test);
    const interval tested = range(test);
    if (tested.low >= 0 || are_equal(a, b)) return a;
    if (tested.high < 0) return b;
    values = overlap(values, hull(range(a), range(b)));
    return symbol_polynomial(
        add_symbol({symbol_kind::choice, elimination_rank::derived, values, 0, 0, 0, {}, a, b, test}));
  }

  /// `value / divisor` or `value % divisor`, rounded down. The divisor is positive wherever the result is used.
  ///
  /// Terms that are multiples of the divisor are divided directly: `(256 * b + t) / 16` is `16 * b + t / 16`.
  constexpr polynomial divide(const polynomial& value, const polynomial& divisor, bool wants_remainder) {
    // `4 * i % (4 * n)` is `4 * (i % n)`, which shows that it is a multiple of 4.
    integer factor = value.size == 0 ? 1 : divisor.content();
    for (int i = 0; i < value.size && factor > 1; ++i) factor = gcd(factor, value.terms[i].coefficient);
    if (factor > 1 && !value.overflowed && !divisor.overflowed) {
      const polynomial result = divide(in_units_of(factor, value), in_units_of(factor, divisor), wants_remainder);
      return wants_remainder ? affine(result, factor, floor_remainder(value.constant, factor)) : result;
    }
    division parts = split_multiples(value, divisor);
    const interval rest = range(parts.low);
    const integer least_divisor = most(1, range(divisor).low);
    const interval quotients = quotient(rest, least_divisor);
    if (quotients.low == quotients.high && is_finite(quotients.low) && (divisor.size == 0 || quotients.low == 0)) {
      parts.high.add_constant(quotients.low);
      parts.low.add(divisor, -quotients.low);
      return wants_remainder ? parts.low : parts.high;
    }
    const int remainder =
        remainder_of(parts.low, divisor, divisor.size == 0 ? quotients : hull(quotients, {rest.low < 0 ? -1 : 0, 0}));
    if (wants_remainder) return symbol_polynomial(remainder);
    parts.high.add_term(1, bit(symbols[remainder].other), 0);
    return parts.high;
  }

  /// A quotient that is rounded down, with the bound on it that a fact gives directly: `i < w * h` puts `i / w` at most
  /// at `h - 1`. Elimination can find that too, but only through products that soon grow too large.
  constexpr polynomial quotient_of(const polynomial& value, const polynomial& divisor) {
    const polynomial whole = divide(value, divisor, false);
    for (int i = known.size - 1; i >= 0 && whole.size != 0; --i) {
      if (known.facts[i].is_equation_of_division || (known.facts[i].symbols & value.counters()) == 0) continue;
      polynomial at_most = known.facts[i].value;
      at_most.add(value, 1);
      if (at_most.overflowed || (at_most.counters() & value.counters()) != 0) continue;
      at_most.add_constant(1);
      // One step of long division, for a divisor such as `w + 2 * pad`.
      division parts =
          split_multiples(at_most, divisor.size == 0 ? divisor : polynomial{0, 1, false, {divisor.terms[0]}});
      parts.low = at_most;
      parts.low.add_product(parts.high, affine(divisor, -1, 0));
      if (parts.low.overflowed || parts.low.size != 0 || parts.low.constant > 0) continue;
      assume(affine(difference(parts.high, whole), 1, -1));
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
      polynomial both{};
      both.add_product(divisor, symbols[inner].b);
      divisor = both;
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
    if (whole < 0)
      whole = add_symbol({symbol_kind::quotient, rank, quotients, bit(size + 1), 0, 0, {}, value, divisor, {}});
    const interval rest = range(value);
    const integer largest = least(sum(range(divisor), {-1, -1}).high, rest.low < 0 ? infinity : rest.high);
    const int remainder = add_symbol({symbol_kind::remainder,
                                      elimination_rank::derived,
                                      {0, largest},
                                      whole == size - 1 ? bit(whole) : 0,
                                      0,
                                      whole,
                                      {},
                                      value,
                                      divisor,
                                      {}});
    if (full) return 0;
    assume_zero(equation_of(remainder), true);
    if (divisor.size != 0) assume(affine(difference(divisor, symbol_polynomial(remainder)), 1, -1));
    return remainder;
  }
};

}  // namespace coalescing::detail
