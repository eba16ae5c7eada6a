// How each symbol changes from one lane to the next.
//
// The warp is divided into runs of lanes, and a cut is the boundary between two runs. Within a run, a symbol's step
// between adjacent lanes lies in a known interval. `i % w` has a step of 1, and at most one cut if w is at least 31.
// `min(i, n)` has a step of 0 or 1 and no cut, since it is continuous. The guard is not assumed, so this also holds in
// inactive lanes.
#pragma once

#include <coalesce/engine/prove/case_forms.hpp>
#include <coalesce/engine/prove/normal_form.hpp>

namespace coalescing::detail {

struct lane_steps {
  /// A division with more cuts than this is treated as a quotient with small steps and an unknown remainder.
  static constexpr integer most_cuts_of_a_division = 3;

  normal_form& form;
  case_forms& cases;
  bit_set analysed;

  interval steps[max_symbols];
  integer cuts[max_symbols];
  integer periods[max_symbols];  // lanes closer than this never share a value; 0 if that is not known

  constexpr integer runs_in(bit_set symbols) const {
    integer runs = 1;
    for (; symbols != 0; symbols &= symbols - 1) runs += cuts[COALESCE_DETAIL_CTZ(symbols)];
    return least(runs, max_lanes);
  }

  constexpr interval step_of(const polynomial& value) {
    interval total{0, 0};
    for (int i = 0; i < value.size; ++i) {
      const term& it = value.terms[i];
      int moving = -1;
      for (bit_set rest = it.counters; rest != 0; rest &= rest - 1) {
        const int which = COALESCE_DETAIL_CTZ(rest) % max_symbols;
        if (form.symbols[which].lanes == 0) continue;
        analyse(which);
        if (steps[which].low == 0 && steps[which].high == 0) continue;
        if (moving >= 0) return any_integer;
        moving = which;
      }
      if (moving < 0) continue;
      interval step = scaled(steps[moving], it.coefficient);
      for (bit_set rest = it.counters ^ bit(moving); rest != 0; rest &= rest - 1)
        step = product(step, form.symbols[COALESCE_DETAIL_CTZ(rest) % max_symbols].values);
      total = sum(total, step);
    }
    return total;
  }

  /// An upper bound on the active lanes in which `value >= 0`. It is small only for a test such as `i % w == w - 1`.
  constexpr integer lanes_where(const polynomial& value) {
    constexpr integer most_values = 4;
    const int only = only_varying_symbol(value);
    if (only < 0 || periods[only] == 0) return max_lanes;
    integer values = most_values + 1;
    while (values > 1 && form.proves(affine(value, -1, values - 2))) --values;
    return values > most_values ? max_lanes : values * ceil_divide(form.task->warp_size, periods[only]);
  }

 private:
  /// The symbol in the only term that varies by lane. -1 if there are several such terms, or the term is not linear.
  constexpr int only_varying_symbol(const polynomial& value) const {
    int only = -1;
    for (const term& it : value) {
      if (!form.varies(it.counters & every_counter)) continue;
      if (only >= 0 || has_several(it.counters)) return -1;
      only = COALESCE_DETAIL_CTZ(it.counters);
    }
    return only;
  }

  constexpr void analyse(int which) {
    if ((analysed >> which & 1) != 0) return;
    analysed |= bit(which);
    ++cases.work;
    const symbol& it = form.symbols[which];
    if (it.kind == symbol_kind::lane) {
      steps[which] = {1, 1};
      periods[which] = max_lanes;
    } else if (it.kind == symbol_kind::variable) {
      cuts[which] = form.task->warp_size / it.lanes - 1;
    } else if (it.kind == symbol_kind::choice) {
      analyse_choice(which, it);
    } else {
      const interval left = step_of(it.a);
      const bool right_moves = largest_magnitude(step_of(it.b)) != 0;
      const bool is_call = it.kind == symbol_kind::opaque && it.op == operation::call;
      if (is_call || right_moves || largest_magnitude(left) != 0) steps[which] = any_integer;
      if (it.kind != symbol_kind::opaque && !right_moves) analyse_division(which, it, left);
    }
  }

  constexpr void analyse_division(int which, const symbol& it, interval step) {
    if (largest_magnitude(step) == 0 || !is_finite(step)) return;
    const bool is_quotient = it.kind == symbol_kind::quotient;
    const integer divisor = most(1, it.b.size == 0 ? it.b.constant : cases.form_of(it.b).range().low);
    const integer runs = runs_in(form.uses(it.a) | form.uses(it.b));

    if (runs == 1 && !is_quotient && step.low == step.high && magnitude(step.low) == 1) periods[which] = divisor;
    const interval quotients = form.symbols[is_quotient ? which : it.other].values;
    const integer reach = sum(times(form.task->warp_size - 1, largest_magnitude(step)), times(runs, divisor - 1));
    const integer crossings =
        least(is_finite(reach) ? reach / divisor : infinity, times(runs, sum(quotients, negated(quotients)).high));
    if (crossings > most_cuts_of_a_division || (step.low < 0 && step.high > 0)) {
      if (is_quotient) steps[which] = hull({0, 0}, {floor_divide(step.low, divisor), ceil_divide(step.high, divisor)});
      return;
    }
    steps[which] = is_quotient ? interval{0, 0} : step;
    // A remainder that follows its quotient cuts the warp in the same places.
    cuts[is_quotient || it.other != which - 1 ? which : it.other] = crossings;
  }

  constexpr void analyse_choice(int which, const symbol& it) {
    const interval test = step_of(it.test);
    const interval of_a = step_of(it.a);
    const interval of_b = step_of(it.b);
    steps[which] = hull(of_a, of_b);
    if (largest_magnitude(test) == 0 || !is_finite(steps[which])) return;
    if (largest_magnitude(test) == 1) {
      // Where the test passes between 0 and -1, the value changes by one side's step plus the gap between the sides.
      constexpr integer gaps[] = {0, 1, -1};
      const interval directions{test.low < 0 ? -1 : 1, test.high > 0 ? 1 : -1};
      for (const integer gap : gaps)
        for (integer tested = -1; tested <= 0; ++tested)
          if (contains(steps[which], sum(tested == 0 ? of_b : of_a, scaled(directions, gap))) &&
              form.sides_differ_by(it, tested, gap))
            return;
    }
    if (test.low < 0 && test.high > 0) steps[which] = any_integer;
    cuts[which] = runs_in(form.uses(it.test));
  }
};

}  // namespace coalescing::detail
