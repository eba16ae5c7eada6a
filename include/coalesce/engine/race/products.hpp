// Linear lemmas about products of run-time values. The linearizer makes each such product a column of its own, so
// without these the solver would not know that rows of a run-time pitch lie apart. A known product is read as `x` rows
// of the pitch `y`.
#pragma once

#include <coalesce/engine/race/linearize.hpp>

namespace coalescing::detail::races {

/// The constant `c` for which `form == c * unit`; else 0.
constexpr integer multiple_in(const linear_form& form, const linear_form& unit) {
  if (form.size != unit.size || unit.size == 0) return 0;
  const integer times_over = form.terms[0].factor / unit.terms[0].factor;
  return form.equals(unit * times_over) ? times_over : 0;
}

struct product_solver : linearizer {
  probing progress;

  /// Horner's rule on the difference of two addresses. In `(b * h) * w + y * w + x`, the terms that have the factor `w`
  /// are `b * h + y` whole rows; the same then applies to that number of rows.
  constexpr void factor_out_pitches(const linear_form& form, int levels = 5) {
    linear_form most_terms{}, their_rows{}, pitch{};
    for (int i = 0; i < result_count && !form.lost && levels > 0; ++i) {
      if (!has_pitch(results[i]) || form.factor_of(results[i].value.terms[0].column) == 0) continue;
      linear_form terms{}, rows{};
      for (int j = 0; j < result_count; ++j, work += 4) {
        const known_result& it = results[j];
        const int column = it.value.terms[0].column;
        if (it.op != operation::multiply || form.factor_of(column) == 0 || terms.factor_of(column) != 0) continue;
        const integer pitches = multiple_in(it.y, results[i].y);
        if (pitches == 0) continue;
        terms = weighted(terms, 1, it.value, form.factor_of(column));
        rows = weighted(rows, 1, it.x, times(form.factor_of(column), pitches));
      }
      if (terms.size <= most_terms.size || terms.lost || rows.lost) continue;
      most_terms = terms;
      their_rows = rows;
      pitch = results[i].y;
    }
    if (most_terms.size < 2) return;
    // Count in units of the common factor, which is usually the element's size.
    const integer unit = most(1, gcd(their_rows.content(), their_rows.constant));
    their_rows.divide_by(unit);
    require_whole_rows(most_terms, their_rows, pitch * unit);
    factor_out_pitches(their_rows, levels - 1);
  }

  /// Adds the first lemmas, and probes them. If that pauses, a solver with the same `progress` resumes it.
  constexpr bool begin_solving(integer most_work) {
    bool has_products = false;
    for (int i = 0; i < result_count; ++i) has_products = has_products || results[i].op == operation::multiply;
    if (!has_products) return true;
    bound_quotients();
    relate_nested_products();
    relate_products(true);
    probe(most_work / 2, progress);
    return !progress.is_paused;
  }

  /// Incremental linearization. If the model gets `rows * pitch` wrong with `rows == c`, adds for each product with
  /// that pitch the lemma that it compares with `c * pitch` as its rows compare with c. False if none is wrong.
  constexpr bool refine(int round, integer most_work) {
    bool is_wrong = false;
    for (int i = 0; i < result_count; ++i) {
      const known_result& it = results[i];
      if (!has_pitch(it)) continue;
      const integer rows = it.x.value_at(model);
      if (times(rows, it.y.value_at(model)) == it.value.value_at(model) || magnitude(rows) > max_factor) continue;
      is_wrong = true;
      for (int j = 0; j < result_count; ++j)
        if (is_product_with(results[j], it.y)) compare_rows(results[j].value, results[j].x, it.y, rows);
    }
    if (!is_wrong) return false;
    if (round == 0) relate_products(false);
    probing again{};
    probe(most_work - most_work / 8, again);
    return true;
  }

 private:
  static constexpr bool has_pitch(const known_result& it) {
    return it.op == operation::multiply && it.y.range.low >= 0;
  }
  static constexpr bool is_product_with(const known_result& it, const amount& factor) {
    return it.op == operation::multiply && it.y.equals(factor);
  }

  /// Given `product == rows * pitch`: it is 0 for no rows, and otherwise at least one pitch away from 0. The case
  /// of the `expected` sign comes first, for probing.
  constexpr void require_whole_rows(const linear_form& product, const linear_form& rows, const linear_form& pitch,
                                    int expected = 0) {
    if (rows.lost) return;
    if (rows.size == 0) return require(equal(product, pitch * rows.constant));
    const int cases[] = {both(less(rows, {}), at_most(pitch, product * -1)), both(is_zero(rows), is_zero(product)),
                         both(not_negative(rows + -1), at_most(pitch, product))};
    require(either(cases[expected + 1], either(cases[(expected + 2) % 3], cases[(expected + 3) % 3])));
  }

  /// The same for the rows beyond a constant `count`.
  constexpr void compare_rows(const amount& product, const amount& rows, const amount& pitch, integer count,
                              int expected = 0) {
    require_whole_rows(product - pitch * count, rows + -count, pitch, expected);
  }

  /// Adds `(a * b) * c == a * (b * c)` wherever `b * c` exists.
  constexpr void relate_nested_products() {
    for (int i = 0, count = result_count; i < count; ++i) {
      const known_result& inner = results[i];
      for (int j = 0; j < count && inner.op == operation::multiply; ++j) {
        const known_result& outer = results[j];
        for (int k = 0; k < count && is_product_with(outer, inner.value); ++k, work += 2)
          if (const known_result& other = results[k]; is_product_with(other, outer.x) && other.x.equals(inner.x))
            require(equal(multiply(other.value, inner.y), outer.value));
      }
    }
  }

  /// Relates every two products of one pitch. A thread's product is expected to stay below a product of sizes. The
  /// likely pairs are those, and two threads' products of one kind.
  constexpr void relate_products(bool likely_pairs) {
    for (int i = 0; i < result_count; ++i) {
      const known_result& it = results[i];
      for (int j = 0; j < i && has_pitch(it); ++j, work += 2) {
        const known_result& other = results[j];
        if (!is_product_with(other, it.y)) continue;
        const int origins = it.origin * other.origin;
        if (likely_pairs ==
            (is_uniform(it.y) && (is_uniform(it.x) || is_uniform(other.x) || origins == 0 || origins == 2)))
          require_whole_rows(it.value - other.value, it.x - other.x, it.y, is_uniform(it.x) - is_uniform(other.x));
      }
    }
  }

  /// Adds that `i < c * n` gives `i / n < c`, for a constant `c`.
  constexpr void bound_quotients() {
    for (int i = 0, given = clause_count; i < result_count; ++i) {
      const known_result& it = results[i];
      for (int at = 0; at < given && it.op == operation::divide && it.y.range.low >= 0; ++at, work += 2) {
        const linear_form& slack = clauses[at].form;
        if (clauses[at].kind != shape::not_negative || slack.size <= it.x.size) continue;
        if (const integer count = multiple_in(weighted(slack, 1, it.x, 1) + 1, it.y); count > 1)
          compare_rows(multiply(it.value, it.y), it.value, it.y, count, -1);
      }
    }
  }
};

}  // namespace coalescing::detail::races
