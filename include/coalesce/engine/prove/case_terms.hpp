// The state of one case, and the lane forms of a polynomial's terms in it. A case is the subset of requests in which
// each symbol lies in a restricted domain.
#pragma once

#include <coalesce/engine/prove/lane_form.hpp>
#include <coalesce/engine/prove/symbols.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// What a domain restricts depends on the symbol: for a variable, its value; for a choice, its test in lane 0; for a
/// remainder, the distance from lane 0 to the next multiple of the divisor, which determines the lane at which it
/// wraps.
struct domain {
  interval values;
  integer modulus, residue;  // for a variable
};

inline constexpr domain whole_domain{any_integer, 1, 0};

/// The values of a domain that each get their own case: `first` to `last`, `step` apart.
struct edge_values {
  integer first, last, step;
};

struct case_terms {
  const algebra* of;
  int warp_size;
  integer work;        // in loops over the lanes
  bool is_empty_case;  // the domains contradict one another
  bool too_large;      // a known part overflowed 61 bits, so the forms are invalid
  bit_set current;     // symbols whose cached form is up to date
  bit_set strides;     // symbols that multiply a per-lane value in the latest polynomial
  domain domains[max_symbols];
  edge_values edges[max_symbols];  // the step is 0 if splitting the domain would not help
  lane_form forms[max_symbols];

 protected:
  static constexpr integer largest_known = infinity / 256;
  /// More cases than this for one symbol would take longer than a search of its requests.
  static constexpr integer most_edge_cases = 66;

  /// Adds an unknown that keeps the value within its symbol's range.
  constexpr void leave_unknown(lane_form& result, integer step, const lane_classes& shared_by, interval values) const {
    result.add_unknown(step, shared_by, warp_size);
    if (!result.is_known())
      result.unknown = sum(values, negated(sum(result.table_range, {result.constant, result.constant})));
  }

  constexpr lane_classes equal_in_both(const lane_form& a, const lane_form& b) const {
    lane_classes equal = a.equal_values(warp_size);
    equal.refine(b.equal_values(warp_size), warp_size);
    return equal;
  }

  /// Expands the product of `known + unknown` over the factors. Every part but the product of the known parts is
  /// unknown.
  constexpr void add_term(lane_form& total, const term& it) {
    integer scale = it.coefficient;  // the known parts of the factors without a table
    integer known_factor = it.coefficient;
    integer step = 0;
    interval values{it.coefficient, it.coefficient};
    bit_set by_lane = 0;
    for (bit_set rest = it.counters; rest != 0; rest &= rest - 1) {
      const lane_form& factor = forms[COALESCE_DETAIL_CTZ(rest) % max_symbols];
      const integer own = factor.has_table() ? gcd(factor.constant, factor.table_factor) : factor.constant;
      const integer any = factor.any_step();
      step = step == 0 ? factor_of_product(known_factor, any)
                       : gcd(factor_of_product(step, gcd(own, any)), factor_of_product(known_factor, any));
      known_factor = factor_of_product(known_factor, own);
      if (!factor.is_uniform()) by_lane |= rest & (0 - rest);
      if (!factor.has_table()) scale = times(scale, factor.constant);
      if (it.counters != (rest & (0 - rest))) values = product(values, factor.range());
    }
    too_large = too_large || magnitude(scale) >= largest_known;
    if (too_large) return;
    add_known_part(total, scale, by_lane);
    if (step == 0) return;

    if ((it.counters & (it.counters - 1)) == 0) {
      const lane_form& only = forms[COALESCE_DETAIL_CTZ(it.counters)];
      total.add_unknown(factor_of_product(it.coefficient, only.step), {}, warp_size);
      total.add_unknown(factor_of_product(it.coefficient, only.class_step), only.classes, warp_size, only.adrift);
      total.unknown = sum(total.unknown, scaled(only.unknown, it.coefficient));
    } else if (by_lane == 0) {
      total.add_unknown(step, {}, warp_size);
      total.unknown = sum(total.unknown, sum(values, {-scale, -scale}));
    } else {
      add_strided_part(total, it, by_lane, step);
    }
  }

 private:
  constexpr void add_known_part(lane_form& total, integer scale, bit_set by_lane) {
    bit_set tables = 0;
    integer reach = magnitude(scale);
    for (; by_lane != 0; by_lane &= by_lane - 1) {
      const lane_form& factor = forms[COALESCE_DETAIL_CTZ(by_lane) % max_symbols];
      if (!factor.has_table()) continue;
      tables |= by_lane & (0 - by_lane);
      reach = times(reach, magnitude(factor.constant) + factor.table_range.high - factor.table_range.low);
    }
    too_large = too_large || reach >= largest_known;
    if (too_large || scale == 0) return;
    if (tables == 0) {
      total.constant += scale;
      return;
    }
    ++work;
    if ((tables & (tables - 1)) == 0) {
      const lane_form& only = forms[COALESCE_DETAIL_CTZ(tables) % max_symbols];
      for (int lane = 0; lane < warp_size; ++lane) total.table[lane] += scale * only.table[lane];
      total.constant += scale * only.constant;
      total.table_range = sum(total.table_range, scaled(only.table_range, scale));
      total.table_factor = gcd(total.table_factor, scale * only.table_factor);
      return;
    }
    for (int lane = 0; lane < warp_size; ++lane) {
      integer known = scale;
      for (bit_set rest = tables; rest != 0; rest &= rest - 1) {
        const lane_form& factor = forms[COALESCE_DETAIL_CTZ(rest) % max_symbols];
        known *= factor.constant + factor.table[lane];
      }
      total.table[lane] += known;
    }
    total.finish_table(warp_size);
  }

  /// A term such as `ty * w`, whose unknown part differs between lanes that differ in `ty`.
  constexpr void add_strided_part(lane_form& total, const term& it, bit_set by_lane, integer step) {
    lane_classes equal{};
    bool rises = it.coefficient > 0 && (by_lane & (by_lane - 1)) == 0;
    for (bit_set rest = it.counters; rest != 0; rest &= rest - 1) {
      const lane_form& factor = forms[COALESCE_DETAIL_CTZ(rest) % max_symbols];
      if (factor.is_uniform()) {
        rises = rises && factor.constant >= 0 && factor.unknown.low >= 0;
        if (!factor.is_known()) strides |= bit(COALESCE_DETAIL_CTZ(rest) % max_symbols);
      } else {
        work += 2;
        equal.refine(factor.equal_values(warp_size), warp_size);
        rises = rises && factor.never_falls(warp_size);
      }
    }
    const bool fell = total.unknown_may_fall;
    total.add_unknown(step, equal, warp_size);
    total.unknown_may_fall = fell || !rises;
    total.unknown = any_integer;
  }
};

}  // namespace coalescing::detail
