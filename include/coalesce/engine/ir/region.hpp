// A region is a set of requests: a box of counters, with every variable a polynomial in them. Regions are partitioned
// until a few representative requests cover each part.
//
// Why a split is exact: each point of the whole is one point of one part, with the same values of all variables.
//
//     ranges, singles  The parts are disjoint runs of k that cover it. Each is renumbered from 0: `k = first + k'`.
//     digits           With 21 values and a radix of 8, `8 * high + low` spells 0 to 15, each once. 16 to 20 are
//                      the second part.
//     shear            For each choice of the other counters, `t = k + shift` is one to one. The box of t is wider than
//                      what k allows, so a `limit` says that `t - shift` is still a value of k.
#pragma once

#include <coalesce/engine/arith/polynomial.hpp>
#include <coalesce/engine/ir/program.hpp>

namespace coalescing::detail {

inline constexpr int max_limits = 8;

/// The count of a counter whose last value is infinite.
inline constexpr integer endless = infinity + 1;

/// Only the points of the box where `0 <= value <= most` belong to the region.
struct region_limit {
  polynomial value;
  integer most;
};

enum class split_kind : unsigned char {
  none,
  ranges,   // k < first, first <= k < second, second <= k
  singles,  // each value of k alone
  digits,   // k = first * high + low, and what is left over
  shear,    // as `ranges`, on t = k + shift; it turns a diagonal, such as `i < n`, into an edge
};

inline constexpr int max_shift_terms = 6;

struct region_split {
  split_kind kind;
  int counter;
  integer first, second;
  int shift_size;
  term shift[max_shift_terms];

  constexpr explicit operator bool() const { return kind != split_kind::none; }
};

constexpr region_split singles_of(int k) { return {split_kind::singles, k, 0, 0, 0, {}}; }
constexpr region_split ranges_of(int k, integer first, integer second) {
  return {split_kind::ranges, k, first, second, 0, {}};
}

struct region {
  integer count[max_counters];
  bit_set used;     // counters with more than one value
  bit_set unknown;  // those that come from run-time values
  int variable_count;
  int limit_count;
  bool overflowed;
  polynomial variables[max_variables];
  region_limit limits[max_limits];

  constexpr interval range(const term& it) const {
    integer top = it.coefficient;
    for (bit_set rest = it.counters; rest != 0; rest &= rest - 1)
      top = times(top, count[COALESCE_DETAIL_CTZ(rest) % max_counters] - 1);
    return it.counters == 0 ? interval{top, top} : top < 0 ? interval{top, 0} : interval{0, top};
  }

  /// The range of a polynomial without atoms.
  constexpr interval range(const polynomial& value) const {
    interval all{value.constant, value.constant};
    for (int i = 0; i < value.size; ++i) all = sum(all, range(value.terms[i]));
    return all;
  }

  /// The number of combinations of these counters' values. Infinite if the set has any bit that is not a counter.
  constexpr integer points(bit_set counters) const {
    if (counters > every_counter) return infinity;
    integer all = 1;
    for (; counters != 0; counters &= counters - 1) all = times(all, count[COALESCE_DETAIL_CTZ(counters)]);
    return all;
  }

  constexpr int smallest(bit_set counters) const {
    int best = COALESCE_DETAIL_CTZ(counters);
    for (const int k : each_bit{counters})
      if (count[k] < count[best]) best = k;
    return best;
  }

  /// Splits the counter with the fewest values into single values.
  constexpr region_split singles(bit_set counters) const { return singles_of(smallest(counters)); }

  constexpr bool contains(const integer (&point)[max_counters]) const {
    for (int i = 0; i < limit_count; ++i) {
      const integer value = limits[i].value.at(point);
      if (value < 0 || value > limits[i].most || value == infinity) return false;
    }
    return true;
  }

  constexpr integer parts(const region_split& how) const {
    return how.kind == split_kind::singles ? count[how.counter] : how.kind == split_kind::digits ? 2 : 3;
  }

  /// Narrows this region to one part of a split. Returns false if that part is empty.
  constexpr bool narrow(const region_split& how, integer part) {
    const int k = how.counter;
    if (how.kind == split_kind::digits && part == 0) return take_digits(k, how.first);
    if (how.kind == split_kind::digits && count[k] == endless) return false;
    polynomial start{};
    interval whole{0, count[k] - 1};
    if (how.kind == split_kind::shear) {
      for (int i = 0; i < how.shift_size; ++i) {
        start.add_term(-how.shift[i].coefficient, how.shift[i].counters, 0);
        whole = sum(whole, range(how.shift[i]));
      }
      overflowed = overflowed || limit_count == max_limits;
      if (overflowed) return true;
      limits[limit_count] = {{}, count[k] - 1};
      limits[limit_count++].value.add_term(1, bit(k), 0);
    }
    const interval wanted = how.kind == split_kind::singles  ? interval{part, part}
                            : how.kind == split_kind::digits ? interval{count[k] / how.first * how.first, infinity}
                            : part == 0                      ? interval{-infinity, how.first - 1}
                            : part == 1                      ? interval{how.first, how.second - 1}
                                                             : interval{how.second, infinity};
    const interval kept = overlap(whole, wanted);
    if (is_empty(kept)) return false;
    // In the part below a shear's edge, count downwards, so that the origin lies on the edge.
    const bool downward = how.kind == split_kind::shear && part == 0;
    start.add_constant(downward ? kept.high : kept.low);
    count[k] = is_finite(kept) ? least(kept.high - kept.low + 1, endless) : endless;
    if (count[k] > 1) start.add_term(downward ? -1 : 1, bit(k), 0);
    return replace(k, start);
  }

 private:
  constexpr bool take_digits(int k, integer radix) {
    const int low = COALESCE_DETAIL_CTZ(~used);
    polynomial digits{};
    digits.add_term(1, bit(low), 0);
    used |= bit(low);
    unknown = has_bit(unknown, k) ? unknown | bit(low) : unknown & ~bit(low);
    count[low] = radix;
    if (count[k] != endless) count[k] /= radix;
    if (count[k] > 1) digits.add_term(radix, bit(k), 0);
    return replace(k, digits);
  }

  constexpr bool replace(int k, const polynomial& replacement) {
    if (count[k] == 1) used &= ~bit(k);
    for (int i = 0; i < variable_count; ++i) {
      variables[i].substitute(k, replacement);
      overflowed = overflowed || variables[i].overflowed;
    }
    for (int i = limit_count - 1; i >= 0; --i) {
      limits[i].value.substitute(k, replacement);
      overflowed = overflowed || limits[i].value.overflowed;
      if (overflowed) return true;
      const interval values = range(limits[i].value);
      if (values.high < 0 || values.low > limits[i].most) return false;
      if (values.low < 0 || values.high > limits[i].most) continue;
      const region_limit last = limits[--limit_count];
      limits[i] = last;
    }
    return true;
  }
};

/// All values of all variables: counter k counts variable k. Data stays at its first value, as it is not counted.
constexpr region whole_region(const program& code) {
  region all{};
  all.variable_count = code.variable_count;
  for (int k = 0; k < code.variable_count; ++k) {
    const variable& it = code.variables[k];
    all.variables[k].constant = it.values.first;
    if (it.role == role::data) continue;
    all.count[k] = it.values.count;
    all.used |= bit(k);
    if (it.role == role::unknown) all.unknown |= bit(k);
    all.variables[k].add_term(it.values.step, bit(k), 0);
  }
  return all;
}

}  // namespace coalescing::detail
