// Small sets of counters, atoms, symbols or lanes, with a bit for each.
//
// In a constant evaluator a call costs several times an operator, so the loops that every analysis runs spell these
// out.
#pragma once

#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

using bit_set = unsigned long long;

constexpr bit_set bit(int index) { return bit_set{1} << index; }
constexpr bool has_bit(bit_set set, int index) { return (set >> index & 1) != 0; }
constexpr bool has_several(bit_set set) { return (set & (set - 1)) != 0; }

/// `for (const int k : each_bit{set})` visits the members in ascending order.
struct each_bit {
  bit_set rest;

  constexpr each_bit begin() const { return *this; }
  static constexpr bit_set end() { return 0; }
  constexpr bool operator!=(bit_set none) const { return rest != none; }
  constexpr int operator*() const { return COALESCE_DETAIL_CTZ(rest); }
  constexpr void operator++() { rest &= rest - 1; }
};

}  // namespace coalescing::detail
