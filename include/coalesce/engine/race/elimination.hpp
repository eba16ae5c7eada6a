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
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

enum class answer { no, yes, unknown };

/// The choices that a constraint depends on, one bit for each.
using choice_set = unsigned long long;

struct linear_system {
  static constexpr int max_rows = 160;

  struct row {
    linear_form form;  // is zero, or at least zero
    bool is_equation;
    column_set columns;
    int solves;  // the column whose elimination retired it; else -1
    choice_set reasons;
  };

  int column_count;
  interval bounds[max_columns];
  column_set prefer_one;  // a model has these as near to 1 as it can, and the rest to 0
  integer model[max_columns];
  integer work;

  bool is_complete;  // the search for a model has left out no value
  bool contradiction;
  choice_set conflict;                       // the reasons of the contradiction
  choice_set bound_reasons[2][max_columns];  // of each low and high bound
  int row_count, live_count, eliminated_count;
  row rows[max_rows];
  int live[max_rows];
  int eliminated[max_columns];

  constexpr void add(linear_form form, bool is_equation, choice_set reasons) {
    work += 4 + 3 * form.size + live_count / 2;
    if (form.lost || contradiction) return;
    conflict = reasons;
    if (const integer divisor = form.content(); divisor > 1) {
      contradiction = is_equation && form.constant % divisor != 0;
      form.constant = floor_divide(form.constant, divisor);
      for (int i = 0; i < form.size; ++i) form.terms[i].factor /= divisor;
    }
    const interval range = form.range_within(bounds);
    if (!contradiction && (range.high < 0 || (is_equation && range.low > 0))) {
      contradiction = true;
      conflict |= reasons_for_end(form, range.high < 0);
    }
    if (contradiction || (range.low >= 0 && (!is_equation || range.high == 0))) return;
    if (form.size > 1 || is_equation) return keep(form, is_equation, reasons);
    const linear_term& only = form.terms[0];
    bounds[only.column] = overlap(bounds[only.column], as_bounds(only.factor > 0 ? interval{-form.constant, infinity}
                                                                                 : interval{-infinity, form.constant}));
    bound_reasons[only.factor > 0 ? 0 : 1][only.column] |= reasons;
  }

  /// `yes` comes with a `model`. Elimination is exact only over the reals, so the search for an integer model decides.
  constexpr answer solve(integer most_work, bool wants_model) {
    while (!contradiction && live_count != 0) {
      if (work > most_work) return answer::unknown;
      int equation = live_count - 1;
      while (equation >= 0 && !rows[live[equation]].is_equation) --equation;
      if (equation < 0) {
        eliminate(cheapest_column());
      } else if (!substitute(rows[live[equation]].form, rows[live[equation]].reasons)) {
        return answer::unknown;
      }
    }
    if (!contradiction) conflict = ~choice_set{0};
    return contradiction ? answer::no : wants_model ? find_model(least(most_work, work + 6000)) : answer::unknown;
  }

 private:
  /// The choices that the high or the low end of a form's range depends on.
  constexpr choice_set reasons_for_end(const linear_form& form, bool is_high) const {
    choice_set all = 0;
    for (int i = 0; i < form.size; ++i)
      all |= bound_reasons[(form.terms[i].factor > 0) == is_high ? 1 : 0][form.terms[i].column];
    return all;
  }

  /// Adds a row. Drops the weaker of two parallel inequalities, and merges two opposite ones that imply an equation.
  constexpr void keep(const linear_form& form, bool is_equation, choice_set reasons) {
    const column_set columns = form.columns();
    for (int i = 0; i < live_count && !is_equation; ++i) {
      row& other = rows[live[i]];
      if (other.columns != columns || other.is_equation) continue;
      if (other.form.has_terms_of(form, -1)) {
        contradiction = form.constant + other.form.constant < 0;
        other.is_equation = form.constant + other.form.constant == 0;
        if (contradiction || other.is_equation) return void(conflict = other.reasons |= reasons);
      } else if (other.form.has_terms_of(form)) {
        if (other.form.constant <= form.constant) return;
        live[i--] = live[--live_count];
      }
    }
    if (row_count == max_rows) return;
    rows[row_count] = {form, is_equation, columns, -1, reasons};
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
  constexpr bool substitute(linear_form equation, choice_set reasons) {
    linear_term pivot = equation.terms[0];
    for (int i = 1; i < equation.size; ++i) {
      const linear_term it = equation.terms[i];
      const integer larger = magnitude(it.factor) - magnitude(pivot.factor);
      if (larger < 0 || (larger == 0 && width_of(it.column) >= width_of(pivot.column))) pivot = it;
    }
    if (pivot.factor < 0) equation = affine(equation, -1);
    if (const integer divisor = magnitude(pivot.factor); divisor != 1) {
      if (column_count == max_columns) return false;
      for (int i = 0; i < equation.size; ++i) equation.terms[i].factor /= divisor;
      equation = affine(equation, 1, -equation.constant);  // and without the factors that are now 0
      bounds[column_count] = as_bounds(equation.range_within(bounds));
      bound_reasons[0][column_count] = reasons_for_end(equation, false);
      bound_reasons[1][column_count] = reasons_for_end(equation, true);
      equation = difference(equation, column_form(column_count++));
      reasons = 0;  // this is only the new column's definition
    }
    if (equation.lost || row_count == max_rows) return false;
    rows[row_count++] = {equation, true, equation.columns(), pivot.column, reasons};
    int taken[max_rows] = {};
    const int count = retire(pivot.column, taken);
    for (int i = 0; i < count; ++i) {
      const row& it = rows[taken[i]];
      add(weighted(it.form, 1, equation, -it.form.factor_of(pivot.column)), it.is_equation, it.reasons | reasons);
    }
    const linear_form value = difference(column_form(pivot.column), equation);
    const interval bound = bounds[pivot.column];
    if (bound.low != -infinity) add(affine(value, 1, -bound.low), false, reasons | bound_reasons[0][pivot.column]);
    if (bound.high != infinity) add(affine(value, -1, bound.high), false, reasons | bound_reasons[1][pivot.column]);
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
        const linear_term& it = form.terms[j];
        ++(it.factor > 0 ? lower : upper)[it.column];
        if (it.factor > 1 || it.factor < -1)
          (it.factor > 0 ? coarse_below : coarse_above) |= column_set{1} << it.column;
      }
    }
    int best = -1;
    for (int least_price = 0; used != 0; used &= used - 1, ++work) {
      const int column = COALESCE_DETAIL_CTZ(used);
      const int below = lower[column] + (is_finite(bounds[column].low) ? 1 : 0);
      const int above = upper[column] + (is_finite(bounds[column].high) ? 1 : 0);
      const int price = below * above - below - above + ((coarse_below & coarse_above) >> column & 1 ? 1 << 20 : 0);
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
        add(weighted(form, 1, {-limit, 1, false, {{column, 1}}}, -factor), false,
            rows[taken[i]].reasons | bound_reasons[factor > 0 ? 1 : 0][column]);
      for (int j = 0; j < count && factor > 0; ++j)
        if (const integer other = rows[taken[j]].form.factor_of(column); other < 0)
          add(weighted(form, -other, rows[taken[j]].form, factor), false,
              rows[taken[i]].reasons | rows[taken[j]].reasons);
    }
  }

  /// The values that a column's rows allow it, once all their other columns have values.
  constexpr interval allowed_for(int column, const int* first_row, const int* next_row, column_set& blamed) {
    interval allowed = bounds[column];
    model[column] = 0;
    for (int i = first_row[column] - 1; i >= 0; i = next_row[i] - 1, work += 6) {
      const integer factor = rows[i].form.factor_of(column);
      const integer rest = rows[i].form.value_at(model);
      const interval before = allowed;
      is_complete = is_complete && is_finite(rest);
      if (factor > 0) allowed.low = most(allowed.low, ceil_divide(-rest, factor));
      if (factor < 0) allowed.high = least(allowed.high, floor_divide(rest, -factor));
      if (rows[i].is_equation) allowed.high = least(allowed.high, -rest);
      if (allowed.low != before.low || allowed.high != before.high) blamed |= rows[i].columns;
    }
    return allowed;
  }

  /// Gives the columns values in the reverse order of their elimination. Where no integer fits, it goes back to the
  /// latest column that is to blame (conflict-directed backjumping). Running out of values is a proof.
  constexpr answer find_model(integer most_work) {
    constexpr int most_tries = 40;
    int first_row[max_columns] = {};  // one more than a row's number, as is `next_row`
    int next_row[max_rows] = {};
    for (int i = 0; i < row_count; ++i) {
      if (rows[i].solves < 0) continue;
      next_row[i] = first_row[rows[i].solves];
      first_row[rows[i].solves] = i + 1;
    }
    column_set is_eliminated = 0;
    for (int i = 0; i < eliminated_count; ++i) is_eliminated |= column_set{1} << eliminated[i];
    for (int column = 0; column < column_count; ++column)
      if ((is_eliminated >> column & 1) == 0) eliminated[eliminated_count++] = column;
    work += row_count + column_count;

    struct level {
      interval allowed, tried;
      column_set blamed;
    } levels[max_columns] = {};
    is_complete = true;
    for (int at = eliminated_count - 1, is_fresh = 1; at >= 0; work += 4) {
      const int column = eliminated[at];
      level& it = levels[at];
      if (is_fresh != 0) {
        it.blamed = 0;
        it.allowed = allowed_for(column, first_row, next_row, it.blamed);
        const integer start =
            most(it.allowed.low, least(it.allowed.high, static_cast<integer>(prefer_one >> column & 1)));
        it.tried = {start, start - 1};
      }
      const bool goes_up = it.tried.high < it.allowed.high &&
                           (it.tried.low == it.allowed.low || it.tried.high - it.tried.low < most_tries / 2);
      const bool has_value = goes_up || it.tried.low > it.allowed.low;
      model[column] = goes_up ? ++it.tried.high : --it.tried.low;
      is_fresh = has_value && it.tried.high - it.tried.low < most_tries && magnitude(model[column]) <= max_bound;
      is_complete = is_complete && has_value == (is_fresh != 0);
      if (is_fresh != 0) {
        --at;
        continue;
      }
      do ++at;
      while (at < eliminated_count && (it.blamed >> eliminated[at] & 1) == 0);
      if (at == eliminated_count || work > most_work)
        return at == eliminated_count && is_complete ? answer::no : answer::unknown;
      levels[at].blamed |= it.blamed;
    }
    return answer::yes;
  }
};

}  // namespace coalescing::detail::races
