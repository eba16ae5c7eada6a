// Polynomials in counters and atoms: how a value changes across many requests.
//
// A counter is warp-uniform and runs from 0. An atom stands for the lane index or for a non-polynomial subexpression.
#pragma once

#include <coalesce/engine/arith/interval.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

inline constexpr int max_counters = 32;
inline constexpr int max_terms = 48;

/// One bit for each counter or atom.
using bit_set = unsigned long long;
inline constexpr bit_set every_counter = 0xffffffff;

constexpr bit_set bit(int index) { return bit_set{1} << index; }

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

  // All numbers enter through these two functions, which treat a saturated value as an overflow.
  constexpr void add_constant(integer value) {
    constant += value;
    if (value > -infinity && value < infinity && constant > -infinity && constant < infinity) return;
    overflowed = true;
    constant = 0;
  }

  constexpr void add_term(integer coefficient, bit_set counters, bit_set atoms) {
    if (coefficient == 0) return;
    if (coefficient <= -infinity || coefficient >= infinity) overflowed = true;
    if ((counters | atoms) == 0) return add_constant(coefficient);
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
    for (int i = 0; i < other.size; ++i) {
      const term& it = other.terms[i];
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
    for (int i = 0; i < size; ++i)
      if (terms[i].atoms != 0 || (terms[i].counters & (terms[i].counters - 1)) != 0) all |= terms[i].counters;
    return all & every_counter;
  }

  constexpr integer coefficient_of(bit_set of_counters, bit_set of_atoms = 0) const {
    for (int i = 0; i < size; ++i)
      if (terms[i].counters == of_counters && terms[i].atoms == of_atoms) return terms[i].coefficient;
    return 0;
  }

  /// The greatest number that divides the constant and every coefficient.
  constexpr integer content() const {
    integer divisor = magnitude(constant);
    for (int i = 0; i < size; ++i) divisor = gcd(divisor, terms[i].coefficient);
    return divisor;
  }

  constexpr void substitute(int counter, const polynomial& replacement) {
    if (overflowed || (counters() & bit(counter)) == 0) return;
    const polynomial old = *this;
    size = 0;
    for (int i = 0; i < old.size; ++i) {
      const term& it = old.terms[i];
      const term others{it.coefficient, it.counters & ~(bit(counter) | bit(max_counters + counter)), it.atoms};
      if ((it.counters & bit(counter)) == 0) {
        add_term(it.coefficient, it.counters, it.atoms);
      } else if ((it.counters & bit(max_counters + counter)) == 0) {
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

constexpr polynomial difference(const polynomial& a, const polynomial& b) {
  polynomial result = a;
  result.add(b, -1);
  return result;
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
  for (int i = 0; i < value.size; ++i) {
    const term& it = value.terms[i];
    if (it.coefficient % divisor == 0) {
      parts.high.terms[parts.high.size++] = {it.coefficient / divisor, it.counters, it.atoms};
    } else {
      parts.low.terms[parts.low.size++] = it;
    }
  }
  return parts;
}

}  // namespace coalescing::detail
