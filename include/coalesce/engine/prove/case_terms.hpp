// The state of one case, and the lane forms of a polynomial's terms in it. A case is the subset of requests in which
// each symbol lies in a restricted domain.
#pragma once

#include <coalesce/engine/prove/lane_form.hpp>
#include <coalesce/engine/prove/symbols.hpp>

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
    result.add_unknown(step, shared_by);
    if (!result.is_known()) result.unknown = sum(values, negated(shifted(result.table_range, result.constant)));
  }

  constexpr lane_classes equal_in_both(const lane_form& a, const lane_form& b, integer unit = 1) const {
    lane_classes equal = a.equal_values(warp_size, unit);
    equal.refine(b.equal_values(warp_size, unit));
    return equal;
  }

  constexpr void add_term(lane_form& total, const term& it) {
    has_several(it.counters) ? add_product(total, it)
                             : add_scaled(total, forms[COALESCE_DETAIL_CTZ(it.counters)], it.coefficient);
  }

 private:
  constexpr void add_scaled(lane_form& total, const lane_form& part, integer by) {
    const integer reach = magnitude(part.constant) + part.table_range.high - part.table_range.low;
    too_large = too_large || times(magnitude(by), reach) >= largest_known;
    if (too_large) return;
    total.constant += by * part.constant;
    if (part.has_table()) {
      ++work;
      for (int lane = 0; lane < warp_size; ++lane) total.table[lane] += by * part.table[lane];
      total.table_range = sum(total.table_range, scaled(part.table_range, by));
      total.table_factor = gcd(total.table_factor, by * part.table_factor);
    }
    if (part.is_known()) return;
    total.add_unknown(factor_of_product(by, part.step));
    if (part.class_step != 0) total.add_unknown(factor_of_product(by, part.class_step), part.classes, part.adrift);
    total.unknown = sum(total.unknown, scaled(part.unknown, by));
  }

  /// Expands the product of `known + unknown` over the factors. Every part but the product of the known parts is
  /// unknown, and so is that if two factors have tables.
  constexpr void add_product(lane_form& total, const term& it) {
    lane_form known{};
    known.constant = 1;
    integer scale = it.coefficient;  // the known parts of the factors without a table
    integer known_factor = it.coefficient;
    integer step = 0;
    interval values{it.coefficient, it.coefficient};
    bit_set by_lane = 0;
    int tables = 0;
    for (const int position : each_bit{it.counters}) {
      const lane_form& factor = forms[position % max_symbols];
      const integer own = gcd(factor.constant, factor.table_factor);
      const integer any = factor.any_step();
      step = gcd(factor_of_product(step, gcd(own, any)), factor_of_product(known_factor, any));
      known_factor = factor_of_product(known_factor, own);
      values = product(values, factor.range());
      if (!factor.is_uniform()) by_lane |= bit(position);
      if (!factor.has_table()) scale = times(scale, factor.constant);
      if (factor.has_table() && tables++ == 0) known = factor;
    }
    known.step = known.class_step = 0;
    if (tables > 1) return add_strided_part(total, it, by_lane, gcd(step, known_factor));
    add_scaled(total, known, scale);
    if (step == 0 || too_large) return;
    if (by_lane != 0) return add_strided_part(total, it, by_lane, step);
    total.add_unknown(step);
    total.unknown = sum(total.unknown, shifted(values, -scale));
  }

  /// A term such as `ty * w`, whose unknown part differs between lanes that differ in `ty`.
  constexpr void add_strided_part(lane_form& total, const term& it, bit_set by_lane, integer step) {
    lane_classes equal{};
    bool rises = it.coefficient > 0 && !has_several(by_lane);
    for (const int position : each_bit{it.counters}) {
      const lane_form& factor = forms[position % max_symbols];
      if (factor.is_uniform()) {
        rises = rises && factor.constant >= 0 && factor.unknown.low >= 0;
        if (!factor.is_known()) strides |= bit(position % max_symbols);
      } else {
        work += 2;
        equal.refine(factor.equal_values(warp_size));
        rises = rises && factor.never_falls(warp_size);
      }
    }
    const bool fell = total.unknown_may_fall;
    total.add_unknown(step, equal);
    total.unknown_may_fall = fell || !rises;
    total.unknown = any_integer;
  }
};

}  // namespace coalescing::detail
