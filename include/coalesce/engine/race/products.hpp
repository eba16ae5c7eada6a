// Linear lemmas about products of run-time values. The linearizer makes each such product a column of its own, so
// without these the solver would not know that rows of a run-time pitch lie apart.
#pragma once

#include <coalesce/engine/race/linearize.hpp>

namespace coalescing::detail::races {

/// Given `product == rows * pitch`: it is 0 for no rows, and otherwise at least one pitch away from 0. The case
/// of the `expected` sign comes first, for probing.
constexpr void require_whole_rows(linearizer& in, const linear_form& product, const linear_form& rows,
                                  const linear_form& pitch, int expected = 0) {
  if (rows.size == 0) return in.require(in.is_zero(weighted(product, 1, pitch, rows.lost ? infinity : -rows.constant)));
  const auto is_beyond = [&](int sign) {
    const int has_rows = in.not_negative(affine(rows, sign, -1));
    return in.both(has_rows, in.at_most(pitch, affine(product, sign)));
  };
  const int has_none = in.is_zero(rows);
  const int same = in.both(has_none, in.is_zero(product));
  const int cases[] = {is_beyond(-1), same, is_beyond(1)};
  const int others = in.either(cases[(expected + 2) % 3], cases[(expected + 3) % 3]);
  in.require(in.either(cases[expected + 1], others));
}

/// The constant `c` for which `form == c * unit`; else 0.
constexpr integer multiple_in(const linear_form& form, const linear_form& unit) {
  if (form.lost || form.size != unit.size || unit.size == 0) return 0;
  const integer times_over = form.terms[0].factor / unit.terms[0].factor;
  const linear_form multiple = affine(unit, times_over);
  return !multiple.lost && multiple.equals(form) ? times_over : 0;
}

/// Horner's rule on the difference of two addresses. In `(b * h) * w + y * w + x`, the terms that have the factor `w`
/// are `b * h + y` whole rows; the same then applies to that number of rows.
constexpr void factor_out_pitches(linearizer& in, const linear_form& form, int levels = 5) {
  linear_form best[3] = {};  // the terms, their rows, and the pitch
  for (int candidate = 0; candidate < 2 * in.result_count && !form.lost && levels > 0; ++candidate) {
    const linearizer::known_result& owner = in.results[candidate / 2];
    const amount& pitch = candidate % 2 == 0 ? owner.y : owner.x;
    if (!owner.is_product() || pitch.range.low < 0 || form.factor_of(owner.column()) == 0) continue;
    linear_form terms{}, rows{};
    for (int i = 0; i < in.result_count; ++i, in.work += 8) {
      const linearizer::known_result& it = in.results[i];
      const integer factor = it.is_product() ? form.factor_of(it.column()) : 0;
      const integer in_y = factor == 0 ? 0 : multiple_in(it.y.form, pitch.form);
      const integer in_x = factor == 0 || in_y != 0 ? 0 : multiple_in(it.x.form, pitch.form);
      if (in_x == 0 && in_y == 0) continue;
      terms = weighted(terms, 1, it.value.form, factor);
      rows = weighted(rows, 1, in_y != 0 ? it.x.form : it.y.form, times(factor, in_x + in_y));
    }
    if (terms.size <= best[0].size || terms.lost || rows.lost) continue;
    best[0] = terms;
    best[1] = rows;
    best[2] = pitch.form;
  }
  if (best[0].size < 2) return;
  if (const integer more = form.factor_of(best[2].terms[0].column) / best[2].terms[0].factor; best[2].size == 1) {
    best[0] = weighted(best[0], 1, best[2], more);
    best[1] = affine(best[1], 1, more);
  }
  if (best[1].lost) return;
  // Count in units of the common factor, which is usually the element's size.
  const integer unit = most(1, gcd(best[1].content(), best[1].constant));
  linear_form rows = best[1];
  rows.constant /= unit;
  for (int i = 0; i < rows.size; ++i) rows.terms[i].factor /= unit;
  require_whole_rows(in, best[0], rows, affine(best[2], unit));
  factor_out_pitches(in, rows, levels - 1);
  factor_out_pitches(in, difference(form, best[0]), levels - 1);
}

/// The operand of a product that is not `factor`, or none.
constexpr int cofactor_in(const linearizer::known_result& product, const amount& factor) {
  return !product.is_product()                ? -1
         : product.y.form.equals(factor.form) ? 0
         : product.x.form.equals(factor.form) ? 1
                                              : -1;
}

/// Adds `(a * b) * c == a * (b * c)` wherever `b * c` exists.
constexpr void relate_nested_products(linearizer& in) {
  for (int i = 0, count = in.result_count; i < count; ++i) {
    const linearizer::known_result& inner = in.results[i];
    for (int j = 0; j < count && inner.is_product(); ++j) {
      const linearizer::known_result& outer = in.results[j];
      const int outer_rest = cofactor_in(outer, inner.value);
      for (int k = 0; k < count && outer_rest >= 0; ++k, in.work += 4) {
        const int other_rest = k == j ? -1 : cofactor_in(in.results[k], outer.operand(outer_rest));
        if (const int rest = other_rest < 0 ? -1 : cofactor_in(inner, in.results[k].operand(other_rest)); rest >= 0)
          in.require(in.equal(in.multiply(in.results[k].value, inner.operand(rest)).form, outer.value.form));
      }
    }
  }
}

/// Incremental linearization. If the model gets `rows * pitch` wrong with `rows == c`, adds for each product with that
/// pitch the lemma that it compares with `c * pitch` as its rows compare with c. Returns whether any product was wrong.
constexpr bool refine_products(linearizer& in) {
  bool is_wrong = false;
  for (int i = 0; i < 2 * in.result_count; ++i) {
    const linearizer::known_result& it = in.results[i / 2];
    const amount& pitch = it.operand(1 - i % 2);
    if (!it.is_product() || pitch.range.low < 0) continue;
    const integer count = it.operand(i % 2).form.value_at(in.model);
    if (times(count, pitch.form.value_at(in.model)) == in.model[it.column()] || magnitude(count) > max_factor) continue;
    is_wrong = true;
    for (int j = 0; j < in.result_count; ++j)
      if (const int rest = cofactor_in(in.results[j], pitch); rest >= 0)
        require_whole_rows(in, weighted(in.results[j].value.form, 1, pitch.form, -count),
                           affine(in.results[j].operand(rest).form, 1, -count), pitch.form);
  }
  return is_wrong;
}

/// Relates every two products of one pitch. A thread's product is expected to stay below a product of sizes. The
/// likely pairs are those, and two threads' products of one kind.
constexpr void relate_products(linearizer& in, bool likely_pairs) {
  for (int i = 0; i < 2 * in.result_count; ++i) {
    const linearizer::known_result& it = in.results[i / 2];
    const amount& pitch = it.operand(1 - i % 2);
    const amount& row = it.operand(i % 2);
    if (!it.is_product() || pitch.range.low < 0) continue;
    for (int j = 0; j < i / 2; ++j, in.work += 4) {
      const int rest = cofactor_in(in.results[j], pitch);
      if (rest < 0) continue;
      const amount& other_row = in.results[j].operand(rest);
      const int origins = it.origin * in.results[j].origin;
      const bool is_likely =
          in.is_uniform(pitch) && (in.is_uniform(row) || in.is_uniform(other_row) || origins == 0 || origins == 2);
      if (is_likely != likely_pairs) continue;
      require_whole_rows(in, difference(it.value.form, in.results[j].value.form), difference(row.form, other_row.form),
                         pitch.form, int{in.is_uniform(row)} - int{in.is_uniform(other_row)});
    }
  }
}

/// Adds that `i < c * n` gives `i / n < c`, for a constant `c`.
constexpr void bound_quotients(linearizer& in) {
  for (int i = 0, clauses = in.clause_count; i < in.result_count; ++i) {
    const linearizer::known_result& it = in.results[i];
    for (int at = 0; at < clauses && it.op == operation::divide && it.y.range.low >= 0; ++at, in.work += 2) {
      const linear_form& slack = in.clauses[at].form;
      if (in.clauses[at].kind != formula::shape::not_negative || slack.size <= it.x.form.size) continue;
      const integer count = multiple_in(affine(weighted(slack, 1, it.x.form, 1), 1, 1), it.y.form);
      if (count <= 1) continue;
      const linear_form product = in.multiply(it.value, it.y).form;
      require_whole_rows(in, weighted(product, 1, it.y.form, -count), affine(it.value.form, 1, -count), it.y.form, -1);
    }
  }
}

/// Solves, and adds lemmas for as long as `is_real` rejects the model because of a wrong product. If probing pauses,
/// the answer is `unknown`, and a call with the same `progress` resumes it.
template <class IsReal>
constexpr answer solve_with_products(linearizer& in, integer most_work, formula::probing& progress, IsReal is_real) {
  bool has_products = false;
  for (int i = 0; i < in.result_count; ++i) has_products = has_products || in.results[i].is_product();
  if (has_products) {
    bound_quotients(in);
    relate_nested_products(in);
    relate_products(in, true);
    in.probe(most_work / 2, progress);
    if (progress.is_paused) return answer::unknown;
  }
  for (int round = 0;; ++round) {
    const answer result = in.satisfy(most_work);
    if (result == answer::no || (result == answer::yes && is_real())) return result;
    if (result == answer::unknown || round == 5 || !refine_products(in)) return answer::unknown;
    if (round == 0) relate_products(in, false);
    formula::probing again{};
    in.probe(most_work - most_work / 8, again);
  }
}

/// Whether the model has every product right.
constexpr bool has_exact_products(const linearizer& in) {
  for (int i = 0; i < in.result_count; ++i) {
    const linearizer::known_result& it = in.results[i];
    if (it.is_product() && times(it.x.form.value_at(in.model), it.y.form.value_at(in.model)) != in.model[it.column()])
      return false;
  }
  return true;
}

}  // namespace coalescing::detail::races
