// Bounds the sectors of a global request by cutting its warp into runs, without looking at any single lane.
//
// Within a run, the value of each symbol changes from one lane to the next by a step that lies in a known interval.
// `i % w` has a step of 1, and cuts the warp once if w is at least 31. `min(i, n)` has a step of 0 or 1 and cuts
// nothing, since its two sides agree where they meet. A run of L floats with steps of at most 1 touches at most (L +
// 14) / 8 sectors, wherever it starts.
#pragma once

#include <coalesce/engine/ir/question.hpp>
#include <coalesce/engine/prove/case_forms.hpp>
#include <coalesce/engine/prove/normal_form.hpp>

namespace coalescing::detail {

struct run_bound {
  /// A division that would cut the warp more often is taken as a quotient with small steps, and an unknown remainder.
  static constexpr integer most_cuts_of_a_division = 3;

  normal_form& form;
  case_forms& cases;
  cost_bound bound;
  unsigned causes;
  bit_set analysed;
  interval steps[max_symbols];
  integer cuts[max_symbols];

  /// Sets `bound` and `causes`. False if this method does not apply.
  constexpr bool find() {
    const job& task = *form.task;
    const rule& under = task.rule;
    if (under.scheme != scheme::sectors || under.groups.count != 1 || task.counting == counting::partial_sectors ||
        form.address.content() % under.width != 0)
      return false;
    const integer unit = task.counting == counting::lines ? 1 << line_shift : under.bytes;
    const interval step = step_of(form.address);
    const integer stride = most(largest_magnitude(step), under.width);
    const integer runs = runs_in(form.uses(form.address));
    const bool is_dense = runs == 1 && step.low == step.high && magnitude(step.low) == under.width;
    if (stride >= unit || (under.atomic && !is_dense)) return false;

    const guard_shape guard = shape_of_guard();
    const progression start = in_lane_zero(form.address);
    // A run from the start of a sector that can lose only its last lanes has no excess.
    const bool starts_aligned = is_dense && step.low > 0 && gcd(start.first, start.step) % unit == 0;
    const auto units = [&](integer lanes, integer in_runs) {
      in_runs = least(in_runs, lanes);
      const integer slack = starts_aligned && in_runs == 1 ? 0 : unit - under.width;
      return least(lanes, ((lanes - in_runs) * stride + in_runs * slack) / unit + in_runs);
    };
    const auto most_units = static_cast<int>(units(task.warp_size, runs));
    const integer active_runs = runs_in(form.uses(form.address) | guard.symbols);
    integer excess = guard.is_monotone ? 0 : most_units - 1;
    if (active_runs == 1 && stride == under.width && guard.is_monotone) {
      excess = starts_aligned && guard.keeps_first_lanes ? 0 : 1;
    } else {
      for (integer lanes = guard.fewest_lanes; lanes <= task.warp_size; ++lanes) {
        const integer touched = least(most_units, units(lanes, most(active_runs, starts_aligned ? 2 : 1)));
        excess = most(excess, touched - ceil_divide(lanes * under.width, unit));
      }
    }
    bound = {most_units, static_cast<int>(excess), 1, under.width, static_cast<int>(most_units * unit)};
    causes = excess == 0 ? 0 : task.possible_causes();
    if (excess != 0 && stride == under.width && guard.is_monotone && !task.is_gather())
      causes = causes_of_runs(active_runs, ceil_divide(guard.fewest_lanes * under.width, unit), guard);
    return true;
  }

 private:
  struct guard_shape {
    bool is_monotone;  // so the active lanes of each run are consecutive
    bool keeps_first_lanes;
    integer fewest_lanes;
    bit_set symbols;
  };

  /// Follows `global_cause`. Addresses that change by one element at most, but for `runs - 1` jumps, have a stride or
  /// no pattern only if there are fewer than `2 * runs` of them.
  static constexpr unsigned causes_of_runs(integer runs, integer least_ideal, const guard_shape& guard) {
    unsigned all = cause_bit(cause::off_sector);
    if (runs > 1) all |= cause_bit(cause::short_rows) | (guard.keeps_first_lanes ? 0 : cause_bit(cause::idle_lanes));
    if (2 * runs - 1 > least_ideal)
      all |= cause_bit(cause::stride) | cause_bit(cause::record_gaps) | cause_bit(cause::scattered);
    return all;
  }

  constexpr guard_shape shape_of_guard() {
    guard_shape shape{true, true, form.task->warp_size, 0};
    for (int i = 0; i < form.conjunct_count; ++i) {
      const conjunct& it = form.guard[i];
      if (!it.varies) continue;
      const interval step = step_of(it.value);
      const bool falls = step.high <= 0 && !it.is_equation && runs_in(form.uses(it.value)) == 1;
      const progression start = in_lane_zero(it.value);
      const integer in_first_lane = start.step == 0 ? most(start.first, 0) : floor_remainder(start.first, start.step);
      shape.is_monotone = shape.is_monotone && (step.low >= 0 || step.high <= 0);
      shape.keeps_first_lanes = shape.keeps_first_lanes && falls;
      shape.fewest_lanes = least(shape.fewest_lanes, falls && step.low == -1 ? in_first_lane + 1 : 1);
      shape.symbols |= form.uses(it.value);
    }
    return shape;
  }

  /// Lane 0 has `first` plus a multiple of `step`.
  constexpr progression in_lane_zero(const polynomial& value) const {
    progression start{value.constant, 0, infinity};
    for (int i = 0; i < value.size; ++i)
      if (form.symbols[__builtin_ctzll(value.terms[i].counters)].kind != symbol_kind::lane)
        start.step = gcd(value.terms[i].coefficient, start.step);
    return start;
  }

  constexpr integer runs_in(bit_set symbols) const {
    integer runs = 1;
    for (; symbols != 0; symbols &= symbols - 1) runs += cuts[__builtin_ctzll(symbols)];
    return least(runs, max_lanes);
  }

  constexpr interval step_of(const polynomial& value) {
    interval total{0, 0};
    for (int i = 0; i < value.size; ++i) {
      const term& it = value.terms[i];
      int moving = -1;
      for (bit_set rest = it.counters; rest != 0; rest &= rest - 1) {
        const int which = __builtin_ctzll(rest) % max_symbols;
        if (form.symbols[which].lanes == 0) continue;
        analyse(which);
        if (steps[which].low == 0 && steps[which].high == 0) continue;
        if (moving >= 0) return any_integer;
        moving = which;
      }
      if (moving < 0) continue;
      interval step = scaled(steps[moving], it.coefficient);
      for (bit_set rest = it.counters ^ bit(moving); rest != 0; rest &= rest - 1)
        step = product(step, form.symbols[__builtin_ctzll(rest) % max_symbols].values);
      total = sum(total, step);
    }
    return total;
  }

  constexpr void analyse(int which) {
    if ((analysed >> which & 1) != 0) return;
    analysed |= bit(which);
    ++cases.work;
    const symbol& it = form.symbols[which];
    if (it.kind == symbol_kind::lane) {
      steps[which] = {1, 1};
    } else if (it.kind == symbol_kind::variable) {
      cuts[which] = form.task->warp_size / it.lanes - 1;
    } else if (it.kind == symbol_kind::choice) {
      analyse_choice(which, it);
    } else {
      const interval left = step_of(it.a);
      const bool is_call = it.kind == symbol_kind::opaque && it.op == operation::call;
      if (is_call || largest_magnitude(step_of(it.b)) != 0 || largest_magnitude(left) != 0) steps[which] = any_integer;
      if (it.kind != symbol_kind::opaque && largest_magnitude(step_of(it.b)) == 0) analyse_division(which, it, left);
    }
  }

  constexpr void analyse_division(int which, const symbol& it, interval step) {
    if (largest_magnitude(step) == 0 || !is_finite(step)) return;
    const bool is_quotient = it.kind == symbol_kind::quotient;
    const integer divisor = most(1, it.b.size == 0 ? it.b.constant : cases.form_of(it.b).range().low);
    const integer runs = runs_in(form.uses(it.a) | form.uses(it.b));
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
    steps[which] = hull(step_of(it.a), step_of(it.b));
    if (largest_magnitude(test) == 0 || !is_finite(steps[which])) return;
    if (largest_magnitude(test) == 1 && (form.sides_meet(it, 0) || form.sides_meet(it, -1))) return;
    if (test.low < 0 && test.high > 0) steps[which] = any_integer;
    cuts[which] = runs_in(form.uses(it.test));
  }
};

}  // namespace coalescing::detail
