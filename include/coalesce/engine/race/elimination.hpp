// Solves linear equations and inequalities over the integers, as Pugh's Omega test does: equations by substitution,
// and inequalities by Fourier-Motzkin elimination with rounding.
//
// Each derived row follows from the given ones, so a contradiction is a proof, and a row that is too large can be
// dropped. For example, two threads write `tile[y][x]` with rows of 33:
//
//     x1 + 33 y1 = x2 + 33 y2    gives x1, whose bounds become  0 <= x2 + 33 (y2 - y1) <= 31
//     x2 is eliminated           -31 <= 33 (y2 - y1) <= 31, which rounds to y2 = y1, and so x2 = x1
#pragma once

#include <coalesce/engine/race/linear_form.hpp>

namespace coalescing::detail::races {

enum class answer { no, yes, unknown };

struct linear_system {
  static constexpr int max_rows = 160;

  struct row {
    linear_form form;  // is zero, or at least zero
    bool is_equation;
    column_set columns;
    int solves;  // the column whose elimination retired it; else -1
  };

  int column_count;
  interval bounds[max_columns];
  column_set prefer_one;  // a model has these as near to 1 as it can, and the rest to 0
  integer model[max_columns];
  integer work;

  bool contradiction;
  int row_count, live_count, eliminated_count;
  row rows[max_rows];
  int live[max_rows];
  int eliminated[max_columns];

  constexpr void add(linear_form form, bool is_equation) {
    work += 4 + 3 * form.size + live_count / 2;
    if (form.lost || contradiction) return;
    if (const integer divisor = form.content(); divisor > 1) {
      contradiction = is_equation && form.constant % divisor != 0;
      form.constant = floor_divide(form.constant, divisor);
      for (int i = 0; i < form.size; ++i) form.terms[i].factor /= static_cast<int>(divisor);
    }
    const interval range = form.range_within(bounds);
    contradiction = contradiction || range.high < 0 || (is_equation && range.low > 0);
    if (contradiction || (range.low >= 0 && (!is_equation || range.high == 0))) return;
    if (form.size > 1 || is_equation) return keep(form, is_equation);
    interval& bound = bounds[form.terms[0].column];
    bound = overlap(bound, as_bounds(form.terms[0].factor > 0 ? interval{-form.constant, infinity}
                                                              : interval{-infinity, form.constant}));
  }

  /// `yes` comes with a `model`. Elimination is exact over the reals only, so some systems stay `unknown`.
  constexpr answer solve(integer most_work) {
    while (!contradiction && live_count != 0) {
      if (work > most_work) return answer::unknown;
      int equation = live_count - 1;
      while (equation >= 0 && !rows[live[equation]].is_equation) --equation;
      if (equation < 0) {
        eliminate(cheapest_column());
      } else if (!substitute(rows[live[equation]].form)) {
        return answer::unknown;
      }
    }
    return contradiction ? answer::no : find_model() ? answer::yes : answer::unknown;
  }

 private:
  /// Of two parallel inequalities the weaker goes, and two opposite ones may meet in an equation.
  constexpr void keep(const linear_form& form, bool is_equation) {
    column_set columns = 0;
    for (int i = 0; i < form.size; ++i) columns |= column_set{1} << form.terms[i].column;
    for (int i = 0; i < live_count && !is_equation; ++i) {
      row& other = rows[live[i]];
      if (other.columns != columns || other.is_equation) continue;
      if (other.form.has_terms_of(form, -1)) {
        contradiction = form.constant + other.form.constant < 0;
        other.is_equation = form.constant + other.form.constant == 0;
        if (contradiction || other.is_equation) return;
      } else if (other.form.has_terms_of(form)) {
        if (other.form.constant <= form.constant) return;
        live[i--] = live[--live_count];
      }
    }
    if (row_count == max_rows) return;
    rows[row_count] = {form, is_equation, columns, -1};
    live[live_count++] = row_count++;
  }

  /// Takes the rows that have a column out of the live ones, and returns how many there are.
  constexpr int retire(int column, int (&taken)[max_rows]) {
    int count = 0;
    for (int i = 0; i < live_count; ++i) {
      if ((rows[live[i]].columns >> column & 1) == 0) continue;
      taken[count++] = live[i];
      live[i--] = live[--live_count];
    }
    work += live_count + count;
    eliminated[eliminated_count++] = column;
    return count;
  }

  constexpr integer width_of(int column) const { return bounds[column].high - bounds[column].low; }

  /// Solves an equation for the column with the least factor. If that is not 1, a new column takes its place and makes
  /// the other factors smaller, as in Euclid's algorithm: with x = t - 2 y, the sum 3 x + 7 y becomes 3 t + y.
  constexpr bool substitute(linear_form equation) {
    term pivot = equation.terms[0];
    for (int i = 1; i < equation.size; ++i) {
      const term it = equation.terms[i];
      const integer larger = magnitude(it.factor) - magnitude(pivot.factor);
      if (larger < 0 || (larger == 0 && width_of(it.column) >= width_of(pivot.column))) pivot = it;
    }
    if (pivot.factor < 0) equation = affine(equation, -1);
    if (const int divisor = pivot.factor < 0 ? -pivot.factor : pivot.factor; divisor != 1) {
      if (column_count == max_columns) return false;
      for (int i = 0; i < equation.size; ++i) equation.terms[i].factor /= divisor;
      equation = affine(equation, 1, -equation.constant);  // and without the factors that are now 0
      bounds[column_count] = as_bounds(equation.range_within(bounds));
      equation = difference(equation, column_form(column_count++));
    }
    if (equation.lost || row_count == max_rows) return false;
    rows[row_count++] = {equation, true, 0, pivot.column};
    int taken[max_rows] = {};
    const int count = retire(pivot.column, taken);
    for (int i = 0; i < count; ++i) {
      const row& it = rows[taken[i]];
      add(weighted(it.form, 1, equation, -it.form.factor_of(pivot.column)), it.is_equation);
    }
    const linear_form value = difference(column_form(pivot.column), equation);
    const interval bound = bounds[pivot.column];
    if (bound.low != -infinity) add(affine(value, 1, -bound.low), false);
    if (bound.high != infinity) add(affine(value, -1, bound.high), false);
    return true;
  }

  /// Elimination loses nothing where all lower or all upper bounds have the factor 1, so such columns go first.
  constexpr int cheapest_column() {
    int lower[max_columns] = {};
    int upper[max_columns] = {};
    column_set used = 0, coarse_below = 0, coarse_above = 0;
    for (int i = 0; i < live_count; ++i) {
      const linear_form& form = rows[live[i]].form;
      used |= rows[live[i]].columns;
      work += form.size;
      for (int j = 0; j < form.size; ++j) {
        const term& it = form.terms[j];
        ++(it.factor > 0 ? lower : upper)[it.column];
        if (it.factor > 1 || it.factor < -1)
          (it.factor > 0 ? coarse_below : coarse_above) |= column_set{1} << it.column;
      }
    }
    int best = -1;
    for (int least_price = 0; used != 0; used &= used - 1, ++work) {
      const int column = __builtin_ctzll(used);
      const int price = lower[column] * upper[column] + ((coarse_below & coarse_above) >> column & 1 ? 1 << 20 : 0);
      if (best >= 0 && price >= least_price) continue;
      best = column;
      least_price = price;
    }
    return best;
  }

  /// Combines each lower bound on the column with each upper bound.
  constexpr void eliminate(int column) {
    int taken[max_rows] = {};
    const int count = retire(column, taken);
    for (int i = 0; i < count; ++i) {
      rows[taken[i]].solves = column;
      const linear_form& form = rows[taken[i]].form;
      const integer factor = form.factor_of(column);
      if (const integer limit = factor > 0 ? bounds[column].high : bounds[column].low; is_finite(limit))
        add(weighted(form, 1, {-limit, 1, false, {{column, 1}}}, -factor), false);
      for (int j = 0; j < count && factor > 0; ++j)
        if (const integer other = rows[taken[j]].form.factor_of(column); other < 0)
          add(weighted(form, -other, rows[taken[j]].form, factor), false);
    }
  }

  constexpr bool choose(int column, interval allowed) {
    model[column] = most(allowed.low, least(allowed.high, static_cast<integer>(prefer_one >> column & 1)));
    return allowed.low <= allowed.high && magnitude(model[column]) <= max_bound;
  }

  /// Goes back through the eliminations. Each column's rows then hold no other column without a value.
  constexpr bool find_model() {
    for (int column = 0; column < column_count; ++column) choose(column, bounds[column]);
    work += column_count + eliminated_count * (row_count / 2 + 8);
    for (int turn = eliminated_count - 1; turn >= 0; --turn) {
      const int column = eliminated[turn];
      interval allowed = bounds[column];
      model[column] = 0;
      for (int i = 0; i < row_count; ++i) {
        if (rows[i].solves != column) continue;
        const integer factor = rows[i].form.factor_of(column);
        const integer rest = rows[i].form.value_at(model);
        if (factor > 0) allowed.low = most(allowed.low, ceil_divide(-rest, factor));
        if (factor < 0) allowed.high = least(allowed.high, floor_divide(rest, -factor));
        if (rows[i].is_equation) allowed.high = least(allowed.high, -rest);
      }
      if (!choose(column, allowed)) return false;
    }
    return true;
  }
};

}  // namespace coalescing::detail::races
