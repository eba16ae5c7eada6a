// Polynomials in counters and atoms: how a value changes across many requests.
//
// A counter is warp-uniform and runs from 0. An atom stands for the lane index or for a non-polynomial subexpression.
#pragma once

#include <coalesce/engine/arith/bit_set.hpp>
#include <coalesce/engine/arith/interval.hpp>

namespace coalescing::detail {

inline constexpr int max_counters = 32;
inline constexpr int max_terms = 48;

inline constexpr bit_set every_counter = 0xffffffff;

struct term {
  integer coefficient;
  bit_set counters;  // bit k for counter k, and also bit 32 + k for its square
  bit_set atoms;

  /// The value where the counters are `point`, without the atoms.
  constexpr integer at(const integer (&point)[max_counters]) const {
    integer value = coefficient;
    for (bit_set rest = counters; rest != 0 && value != 0; rest &= rest - 1)
      value = times(value, point[COALESCE_DETAIL_CTZ(rest) % max_counters]);
    return value;
  }
};

struct polynomial {
  integer constant;
  int size;
  bool overflowed;  // too many terms, too high a power or too large a number: the rest is meaningless
  term terms[max_terms];

  constexpr const term* begin() const { return terms; }
  constexpr const term* end() const { return terms + size; }
  constexpr bool is_constant() const { return size == 0 && !overflowed; }

  // All numbers enter through these two functions, which treat a saturated value as an overflow.
  constexpr void add_constant(integer value) {
    constant += value;
    if (value > -infinity && value < infinity && constant > -infinity && constant < infinity) return;
    overflowed = true;
    constant = 0;
  }

  constexpr void add_term(integer coefficient, bit_set counters, bit_set atoms) {
    if (coefficient == 0) return;
    if ((counters | atoms) == 0) return add_constant(coefficient);
    if (coefficient <= -infinity || coefficient >= infinity) overflowed = true;
    int at = 0;
    while (at < size && (terms[at].counters != counters || terms[at].atoms != atoms)) ++at;
    if (at < size) coefficient += terms[at].coefficient;
    if (at == max_terms || coefficient <= -infinity || coefficient >= infinity) {
      overflowed = true;
    } else if (coefficient == 0) {
      remove(at);
    } else {
      terms[at] = {coefficient, counters, atoms};
      if (at == size) ++size;
    }
  }

  constexpr void remove(int at) {
    const term last = terms[--size];
    terms[at] = last;
  }

  constexpr void add(const polynomial& other, integer factor) {
    if (other.overflowed) overflowed = true;
    const bool unit = factor == 1 || factor == -1;
    if (other.constant != 0) add_constant(unit ? other.constant * factor : times(other.constant, factor));
    for (int i = 0; i < other.size; ++i) {
      const term& it = other.terms[i];
      add_term(unit ? it.coefficient * factor : times(it.coefficient, factor), it.counters, it.atoms);
    }
  }

  /// Adds `other * by`.
  constexpr void add_multiple(const polynomial& other, const term by) {
    if (other.overflowed) overflowed = true;
    add_term(times(other.constant, by.coefficient), by.counters, by.atoms);
    for (const term& it : other) {
      const bit_set common = it.counters & by.counters & every_counter;
      if ((it.atoms & by.atoms) != 0 || ((it.counters | by.counters) >> max_counters & common) != 0) overflowed = true;
      add_term(times(it.coefficient, by.coefficient), it.counters | by.counters | common << max_counters,
               it.atoms | by.atoms);
    }
  }

  constexpr void add_product(const polynomial& a, const polynomial& b) {
    if (a.overflowed || b.overflowed) overflowed = true;
    if (b.constant != 0) add(a, b.constant);
    for (int i = 0; i < b.size; ++i) add_multiple(a, b.terms[i]);
  }

  constexpr bit_set counters() const {
    bit_set all = 0;
    for (int i = 0; i < size; ++i) all |= terms[i].counters;
    return all & every_counter;
  }

  constexpr bit_set atoms() const {
    bit_set all = 0;
    for (int i = 0; i < size; ++i) all |= terms[i].atoms;
    return all;
  }

  /// The counters that appear in a product, with another counter, an atom or themselves.
  constexpr bit_set counters_in_products() const {
    bit_set all = 0;
    for (const term& it : *this)
      if (it.atoms != 0 || has_several(it.counters)) all |= it.counters;
    return all & every_counter;
  }

  constexpr integer coefficient_of(bit_set of_counters, bit_set of_atoms = 0) const {
    for (int i = 0; i < size; ++i)
      if (terms[i].counters == of_counters && terms[i].atoms == of_atoms) return terms[i].coefficient;
    return 0;
  }

  /// The greatest number that divides `start` and every coefficient.
  constexpr integer common_factor(integer start = 0) const {
    for (int i = 0; i < size && start != 1; ++i) start = gcd(terms[i].coefficient, start);
    return start < 0 ? -start : start;
  }

  /// The greatest number that divides every value.
  constexpr integer content() const { return common_factor(constant); }

  constexpr void substitute(int counter, const polynomial& replacement) {
    const bit_set itself = bit(counter);
    const bit_set squared = itself << max_counters;
    if (overflowed || (counters() & itself) == 0) return;
    const polynomial old = *this;
    size = 0;
    for (const term& it : old) {
      const term others{it.coefficient, it.counters & ~(itself | squared), it.atoms};
      if ((it.counters & itself) == 0) {
        add_term(it.coefficient, it.counters, it.atoms);
      } else if ((it.counters & squared) == 0) {
        add_multiple(replacement, others);
      } else {
        polynomial square{};
        square.add_product(replacement, replacement);
        add_multiple(square, others);
      }
    }
  }

  /// The value where the counters are `point`, for a polynomial without atoms; infinite if any part of it is.
  constexpr integer at(const integer (&point)[max_counters]) const {
    if (overflowed) return infinity;
    integer total = constant;
    for (int i = 0; i < size; ++i) {
      const integer value = terms[i].at(point);
      total += value;
      if (value <= -infinity || value >= infinity || total <= -infinity || total >= infinity) return infinity;
    }
    return total;
  }
};

constexpr polynomial constant_polynomial(integer value) { return {value, 0, !is_finite(value), {}}; }

/// `a + factor * b + constant`.
constexpr polynomial added(polynomial a, const polynomial& b, integer factor = 1, integer constant = 0) {
  a.add(b, factor);
  if (constant != 0) a.add_constant(constant);
  return a;
}

/// `factor * value + constant`.
constexpr polynomial affine(const polynomial& value, integer factor, integer constant) {
  polynomial result{constant, 0, constant <= -infinity || constant >= infinity, {}};
  result.add(value, factor);
  return result;
}

constexpr polynomial difference(const polynomial& a, const polynomial& b) { return added(a, b, -1); }

/// `a * b + rest`.
constexpr polynomial multiplied(const polynomial& a, const polynomial& b, polynomial rest = {}) {
  rest.add_product(a, b);
  return rest;
}

/// The value divided by a factor of all its terms, rounded down.
constexpr polynomial in_units_of(integer factor, polynomial value) {
  value.constant = floor_divide(value.constant, factor);
  for (int i = 0; i < value.size; ++i) value.terms[i].coefficient /= factor;
  return value;
}

/// A value as `divisor * high + low`.
struct division {
  polynomial high;
  polynomial low;
};

constexpr division divide_terms(const polynomial& value, integer divisor) {
  division parts{};
  parts.low.constant = value.constant;
  parts.low.overflowed = parts.high.overflowed = value.overflowed;
  for (const term& it : value) {
    if (it.coefficient % divisor == 0) {
      parts.high.terms[parts.high.size++] = {it.coefficient / divisor, it.counters, it.atoms};
    } else {
      parts.low.terms[parts.low.size++] = it;
    }
  }
  return parts;
}

}  // namespace coalescing::detail
