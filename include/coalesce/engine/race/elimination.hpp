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

/// What a formula and the linear systems that relax it have in common.
struct column_table {
  int column_count;
  interval bounds[max_columns];
  column_set prefer_one;  // a model has these as near to 1 as it can, and the rest to 0
  integer model[max_columns];
  integer work;
  choice_set conflict;  // the reasons of the latest contradiction
};

struct linear_system : column_table {
  static constexpr int max_rows = 160;

  /// A form that is zero, or at least zero.
  struct row : linear_form {
    bool is_equation;
    choice_set reasons;
    column_set used;  // its columns
    int next;         // one more than the number of another row that the same column's elimination retired
  };

  bool contradiction;
  choice_set bound_reasons[2][max_columns];  // of each low and high bound
  int row_count, live_count, eliminated_count;
  row rows[max_rows];
  int live[max_rows];
  int eliminated[max_columns];
  int retired[max_columns];  // one more than the number of the first row that decides the column's value

  constexpr void add(linear_form form, bool is_equation, choice_set reasons) {
    work += 4 + 3 * form.size + live_count / 2;
    if (form.lost || contradiction) return;
    conflict = reasons;
    if (const integer divisor = form.content(); divisor > 1) {
      contradiction = is_equation && form.constant % divisor != 0;
      form.divide_by(divisor);
    }
    const interval range = form.range_within(bounds);
    if (!contradiction && (range.high < 0 || (is_equation && range.low > 0))) {
      contradiction = true;
      conflict |= reasons_for_end(form, range.high < 0);
    }
    if (contradiction || (range.low >= 0 && (!is_equation || range.high == 0))) return;
    if (form.size > 1 || is_equation) return keep(form, is_equation, reasons);
    const auto [column, factor] = form.terms[0];
    bounds[column] = overlap(bounds[column], as_bounds(scaled({-form.constant, infinity}, factor)));
    bound_reasons[factor < 0][column] |= reasons;
  }

  /// `yes` comes with a `model`. Elimination is exact only over the reals, so the search for an integer model decides.
  constexpr answer solve(integer most_work, bool wants_model) {
    while (!contradiction && live_count != 0) {
      int equation = live_count - 1;
      while (equation >= 0 && !rows[live[equation]].is_equation) --equation;
      if (work > most_work || (equation >= 0 && !substitute(rows[live[equation]]))) return answer::unknown;
      if (equation < 0) eliminate(cheapest_column());
    }
    if (contradiction) return answer::no;
    conflict = ~0ULL;
    return wants_model ? find_model(least(most_work, work + 6000)) : answer::unknown;
  }

 private:
  /// The choices that the high or the low end of a form's range depends on.
  constexpr choice_set reasons_for_end(const linear_form& form, bool is_high) const {
    choice_set all = 0;
    for (int i = 0; i < form.size; ++i)
      all |= bound_reasons[(form.terms[i].factor > 0) == is_high][form.terms[i].column];
    return all;
  }

  /// Adds a row. Drops the weaker of two parallel inequalities, and merges two opposite ones that imply an equation.
  constexpr void keep(const linear_form& form, bool is_equation, choice_set reasons) {
    const column_set columns = form.columns();
    for (int i = 0; i < live_count && !is_equation; ++i) {
      row& other = rows[live[i]];
      if (other.used != columns || other.is_equation) continue;
      if (other.has_terms_of(form, -1)) {
        contradiction = form.constant + other.constant < 0;
        other.is_equation = form.constant + other.constant == 0;
        if (contradiction || other.is_equation) return void(conflict = other.reasons |= reasons);
      } else if (other.has_terms_of(form)) {
        if (other.constant <= form.constant) return;
        live[i--] = live[--live_count];
      }
    }
    if (row_count == max_rows) return;
    rows[row_count] = {form, is_equation, reasons, columns, 0};
    live[live_count++] = row_count++;
  }

  /// Takes the rows that have a column out of the live ones, and lists them in `retired`.
  constexpr void retire(int column) {
    int* last = &retired[column];
    for (int i = 0; i < live_count; ++i, ++work) {
      if ((rows[live[i]].used >> column & 1) == 0) continue;
      *last = live[i] + 1;
      last = &rows[live[i]].next;
      live[i--] = live[--live_count];
    }
    eliminated[eliminated_count++] = column;
  }

  constexpr integer width_of(int column) const { return bounds[column].high - bounds[column].low; }

  /// Combines a row with the bound of a column that opposes it. `sign` turns an equation around.
  constexpr void add_at_bound(const row& it, int column, int sign) {
    const integer factor = sign * it.factor_of(column);
    if (const integer limit = factor > 0 ? bounds[column].high : bounds[column].low; is_finite(limit))
      add(weighted(it, sign, {-limit, 1, false, {{column, 1}}}, -factor), false,
          it.reasons | bound_reasons[factor > 0][column]);
  }

  /// Solves an equation for the column with the least factor. If that is not 1, a new column takes its place and makes
  /// the other factors smaller, as in Euclid's algorithm: with x = t - 2 y, the sum 3 x + 7 y becomes 3 t + y.
  constexpr bool substitute(const row& given) {
    linear_term pivot = given.terms[0];
    for (int i = 1; i < given.size; ++i) {
      const linear_term it = given.terms[i];
      const integer larger = magnitude(it.factor) - magnitude(pivot.factor);
      if (larger < 0 || (larger == 0 && width_of(it.column) >= width_of(pivot.column))) pivot = it;
    }
    linear_form form = given;
    choice_set reasons = given.reasons;
    if (pivot.factor < 0) form = form * -1;
    if (const integer divisor = magnitude(pivot.factor); divisor != 1) {
      if (column_count == max_columns) return false;
      form.constant = 0;
      form.divide_by(divisor);
      form = form * 1;  // drops the factors that are now 0
      bounds[column_count] = as_bounds(form.range_within(bounds));
      for (int end = 0; end < 2; ++end) bound_reasons[end][column_count] = reasons_for_end(form, end == 1);
      form = form - column_form(column_count++);
      reasons = 0;  // this is only the new column's definition
    }
    if (form.lost || row_count == max_rows) return false;
    const row& equation = rows[row_count++] = {form, true, reasons, form.columns(), 0};
    retire(pivot.column);
    int next = retired[pivot.column];
    for (retired[pivot.column] = row_count; next != 0; next = rows[next - 1].next) {
      const row& it = rows[next - 1];
      add(weighted(it, 1, equation, -it.factor_of(pivot.column)), it.is_equation, it.reasons | reasons);
    }
    add_at_bound(equation, pivot.column, -1);
    add_at_bound(equation, pivot.column, 1);
    return true;
  }

  /// Elimination loses nothing where all lower or all upper bounds have the factor 1, so such columns go first.
  constexpr int cheapest_column() {
    int counts[2][max_columns] = {};  // of upper and of lower bounds
    column_set used = 0, coarse[2] = {};
    for (int i = 0; i < live_count; ++i) {
      const row& it = rows[live[i]];
      used |= it.used;
      for (int j = 0; j < it.size; ++j, ++work) {
        const linear_term& term = it.terms[j];
        ++counts[term.factor > 0][term.column];
        if (term.factor > 1 || term.factor < -1) coarse[term.factor > 0] |= 1ULL << term.column;
      }
    }
    int best = -1;
    for (int least_price = 0; used != 0; used &= used - 1, ++work) {
      const int column = COALESCE_DETAIL_CTZ(used);
      const int below = counts[1][column] + (bounds[column].low != -infinity);
      const int above = counts[0][column] + (bounds[column].high != infinity);
      const int price = below * above - below - above + ((coarse[0] & coarse[1]) >> column & 1 ? 1 << 20 : 0);
      if (best >= 0 && price >= least_price) continue;
      best = column;
      least_price = price;
    }
    return best;
  }

  /// Combines each lower bound on the column with each upper bound.
  constexpr void eliminate(int column) {
    retire(column);
    for (int i = retired[column]; i != 0; i = rows[i - 1].next) {
      const row& it = rows[i - 1];
      const integer factor = it.factor_of(column);
      add_at_bound(it, column, 1);
      for (int j = retired[column]; j != 0 && factor > 0; j = rows[j - 1].next)
        if (const integer other = rows[j - 1].factor_of(column); other < 0)
          add(weighted(it, -other, rows[j - 1], factor), false, it.reasons | rows[j - 1].reasons);
    }
  }

  /// A column's place in the search for a model.
  struct level {
    interval allowed, tried;
    column_set blamed;  // the columns whose values narrowed `allowed`, here or at a later level that failed
  };

  /// The values that a column's rows allow it, once all their other columns have values.
  constexpr level level_for(int column, bool& is_complete) {
    interval allowed = bounds[column];
    column_set blamed = 0;
    model[column] = 0;
    for (int i = retired[column]; i != 0; i = rows[i - 1].next, work += 6) {
      const row& it = rows[i - 1];
      const integer factor = it.factor_of(column);
      const integer rest = it.value_at(model);
      const interval by_row{factor > 0 ? ceil_divide(-rest, factor) : -infinity, factor < 0
                                                                                     ? floor_divide(rest, -factor)
                                                                                 : it.is_equation ? -rest
                                                                                                  : infinity};
      is_complete = is_complete && is_finite(rest);
      if (!contains(by_row, allowed)) blamed |= it.used;
      allowed = overlap(allowed, by_row);
    }
    const integer start = most(allowed.low, least(allowed.high, static_cast<integer>(prefer_one >> column & 1)));
    return {allowed, {start, start - 1}, blamed};
  }

  /// Gives the columns values in the reverse order of their elimination. Where no integer fits, it goes back to the
  /// latest column that is to blame (conflict-directed backjumping). Running out of values is a proof.
  constexpr answer find_model(integer most_work) {
    constexpr int most_tries = 40;
    for (int column = 0; column < column_count; ++column)
      if (retired[column] == 0) eliminated[eliminated_count++] = column;
    work += row_count + column_count;

    level levels[max_columns] = {};
    bool is_complete = true;  // no value has been left out
    bool is_fresh = true;
    for (int at = column_count - 1; at >= 0; work += 4) {
      const int column = eliminated[at];
      if (is_fresh) levels[at] = level_for(column, is_complete);
      auto& [allowed, tried, blamed] = levels[at];
      const bool goes_up =
          tried.high < allowed.high && (tried.low == allowed.low || tried.high - tried.low < most_tries / 2);
      const bool has_value = goes_up || tried.low > allowed.low;
      model[column] = goes_up ? ++tried.high : --tried.low;
      is_fresh = has_value && tried.high - tried.low < most_tries && magnitude(model[column]) <= max_bound;
      is_complete = is_complete && has_value == is_fresh;
      if (is_fresh) {
        --at;
        continue;
      }
      do ++at;
      while (at < column_count && (blamed >> eliminated[at] & 1) == 0);
      if (at == column_count && is_complete) return answer::no;
      if (at == column_count || work > most_work) return answer::unknown;
      levels[at].blamed |= blamed;
    }
    return answer::yes;
  }
};

}  // namespace coalescing::detail::races
