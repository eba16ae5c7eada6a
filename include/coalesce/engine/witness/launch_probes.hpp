// Chooses real requests to try: first at typical launch sizes, then at the edges of the guard and the bounds, and last
// at odd and tiny sizes. That order makes the first counterexample one that the user recognises.
#pragma once

#include <coalesce/engine/prove/normal_form.hpp>
#include <coalesce/engine/witness/data_patterns.hpp>

namespace coalescing::detail {

/// Every run-time size is the permitted value nearest to one of these.
inline constexpr integer probed_sizes[] = {1024, 1001, 1000, 1003, 1002, 1004, 1007, 1010, 1, 2, 3, 5, 17};
inline constexpr int probed_size_count = sizeof(probed_sizes) / sizeof(integer);
/// The same for a job that checks demands: sizes of which one, two or more make a product that overflows. A negative
/// entry gives that magnitude to each size in turn, and 1 to the others.
inline constexpr integer largest_size = infinity / 4;
inline constexpr integer sizes_for_demands[probed_size_count] = {
    1024, 1 << 16, largest_size, 0, -1024, -largest_size, 1 << 22, 1 << 11, 1 << 30, 1001, 1 << 13, 1 << 19, 1 << 26};

struct launch_probe {
  const normal_form& form;
  integer& work;
  integer point[max_symbols] = {};                 // of lane 0
  bit_set variables = 0, counters = 0, sizes = 0;  // symbols, once the probe has started

  /// Puts the sizes near `size`, and each counter `ahead` of its first value. The `small_sizes` stay near 1.
  constexpr void start(integer size, integer ahead, bit_set small_sizes = 0) {
    for (int i = 0; i < form.size; ++i) {
      if (form.symbols[i].kind != symbol_kind::variable) continue;
      const variable& it = form.task->variables[form.symbols[i].other];
      (it.role == role::counted ? counters : it.role == role::unknown ? sizes : variables) |= bit(i);
      const bool is_size = it.role == role::unknown && form.symbols[i].other != form.task->base;
      const integer wanted = is_size ? ceil_divide((small_sizes >> i & 1) != 0 ? 1 : size, magnitude(it.values.step))
                                     : form.symbols[i].values.low + ahead;
      // Make the sizes differ, to expose a width that was mistaken for a height.
      point[i] = nearest(i, is_size && ahead > 1 ? wanted + wanted / 2 * (i % 3) : wanted);
    }
    variables |= counters | sizes;
    derive();
    for (int round = 0; round < 5 && !passes_guard(); ++round) {
      for (int i = 0; i < form.conjunct_count; ++i) {
        if (round < 2) raise_a_size_for(form.guard[i].value);
        if (round >= 2 && form.uses_only_sizes(form.guard[i].value)) meet(form.guard[i], ahead + round - 2);
      }
    }
  }

  /// Whether lane 0 passes the guard. Opaque symbols are not evaluated, so with one in the guard this is a guess.
  constexpr bool passes_guard() const {
    for (int i = 0; i < form.conjunct_count; ++i)
      if (!holds(form.guard[i])) return false;
    return true;
  }

  /// Moves the counters out to the last values that pass the guard in lane 0, the longest counter first. Where an index
  /// leaves its bounds before that, they stop just past the bounds.
  constexpr void move_to_the_edge(bit_set moved, const polynomial* bounds, int bound_count) {
    while (moved != 0) {
      int which = COALESCE_DETAIL_CTZ(moved);
      for (const int other : each_bit{moved})
        if (form.symbols[other].values.high > form.symbols[which].values.high) which = other;
      moved ^= bit(which);
      integer steps = infinity;
      for (int i = 0; i < form.conjunct_count; ++i) steps = least(steps, room_in(form.guard[i].value, which));
      for (int i = 0; i < bound_count; ++i) steps = least(steps, room_in(bounds[i], which) + 1);
      point[which] = nearest(which, point[which] + least(steps, integer{1} << 31));
      derive();
    }
  }

  /// For `set`: all lanes have the point's own data.
  static constexpr int no_pattern = -1;

  /// Gives the interpreter this point, with the data in one of its patterns.
  constexpr void set(interpreter& concrete, int pattern) const {
    const job& task = *form.task;
    for (int i = 0; i < task.variable_count; ++i) concrete.set(i, task.variables[i].values.first);
    for (const int i : each_bit{variables}) {
      const progression& values = task.variables[form.symbols[i].other].values;
      const integer step = magnitude(values.step);
      concrete.set(form.symbols[i].other, point[i] * step + floor_remainder(values.first, step));
    }
    if (pattern != no_pattern) set_data(concrete, task, pattern);
  }

 private:
  // Facts that relate sizes, such as `w <= pitch` or `w * h <= limit`.

  /// A value that is too large to compute counts as far below zero, since the sizes must then be lowered.
  constexpr integer margin_of(const conjunct& fact) const {
    const integer value = fact.value.at(point);
    return value == infinity ? -infinity : value;
  }

  constexpr bool holds(const conjunct& fact) const {
    return fact.is_equation ? margin_of(fact) == 0 : margin_of(fact) >= 0;
  }

  constexpr integer margin_at(const conjunct& fact, int which, integer value) {
    point[which] = value;
    derive(form.uses(fact.value));
    return margin_of(fact);
  }

  /// Moves one size after another until the fact holds. `first` says which goes first.
  constexpr void meet(const conjunct& fact, integer first) {
    const bit_set movable = form.uses(fact.value) & sizes;
    const int count = COALESCE_DETAIL_POPCOUNT(movable);
    for (int turn = 0; turn < count && !holds(fact); ++turn) {
      bit_set rest = movable;
      for (integer skipped = (first + turn) % count; skipped > 0; --skipped) rest &= rest - 1;
      move_towards(fact, COALESCE_DETAIL_CTZ(rest));
    }
  }

  /// Bisects for the nearest value at which the margin reaches zero. If there is none, takes the endpoint closer to
  /// that.
  constexpr void move_towards(const conjunct& fact, int which) {
    const integer sign = margin_of(fact) < 0 ? 1 : -1;
    integer inner = point[which];
    const interval ends = form.symbols[which].values;
    const integer at_low = sign * margin_at(fact, which, ends.low);
    integer outer = at_low >= 0 || at_low >= sign * margin_at(fact, which, ends.high) ? ends.low : ends.high;
    const bool reaches_zero = sign * margin_at(fact, which, outer) >= 0;
    while (reaches_zero && magnitude(outer - inner) > 1) {
      const integer middle = inner + (outer - inner) / 2;
      (sign * margin_at(fact, which, middle) >= 0 ? outer : inner) = middle;
    }
    point[which] = outer;
    derive();
  }

  constexpr integer nearest(int which, integer wanted) const {
    return least(most(wanted, form.symbols[which].values.low), form.symbols[which].values.high);
  }

  /// If all run-time values are equal, no lane passes `row < rows`. This raises `rows` by enough for a whole warp to
  /// pass.
  constexpr void raise_a_size_for(const polynomial& condition) {
    const integer here = condition.at(point);
    const bit_set others = condition.counters() & ~counters;
    if (here >= 0 || !has_several(others)) return;
    for (const int which : each_bit{others}) {
      const integer slope = condition.coefficient_of(bit(which));
      if (form.symbols[which].rank != elimination_rank::size || slope <= 0) continue;
      point[which] = nearest(which, point[which] + ceil_divide(max_lanes - here, slope));
      return derive();
    }
  }

  /// How many steps a counter can take before `value >= 0` fails, assuming that the value decreases linearly with it.
  constexpr integer room_in(const polynomial& value, int which) {
    if (!has_bit(value.counters(), which)) return infinity;
    const integer here = value.at(point);
    ++point[which];
    const integer fall = here - value.at(point);
    --point[which];
    return fall <= 0 || here == infinity ? infinity : most(here, 0) / fall;
  }

  constexpr void derive(bit_set among = every_counter) {
    ++work;
    for (const int i : each_bit{among & ~variables & (bit(form.size) - 1)}) {
      const symbol& it = form.symbols[i];
      if (it.kind == symbol_kind::choice) point[i] = (it.test.at(point) >= 0 ? it.a : it.b).at(point);
      if (it.kind == symbol_kind::quotient) point[i] = floor_divide(it.a.at(point), most(it.b.at(point), 1));
      if (it.kind == symbol_kind::remainder) point[i] = floor_remainder(it.a.at(point), most(it.b.at(point), 1));
    }
  }
};

}  // namespace coalescing::detail
