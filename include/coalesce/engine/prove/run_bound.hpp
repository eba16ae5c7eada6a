// Bounds the sectors of a global request by the runs of its warp, without looking at any single lane. A run of L floats
// with steps of at most 1 touches at most (L + 14) / 8 sectors, wherever it starts.
#pragma once

#include <coalesce/engine/ir/question.hpp>
#include <coalesce/engine/prove/lane_steps.hpp>

namespace coalescing::detail {

struct run_bound : lane_steps {
  cost_bound bound;
  unsigned causes;

  /// Sets `bound` and `causes`. False if this method does not apply.
  constexpr bool find() {
    const job& task = *form.task;
    const rule& under = task.rule;
    if (under.scheme != scheme::sectors || under.groups.count != 1 || task.counting == counting::partial_sectors ||
        form.address.content() % under.width != 0)
      return false;
    const integer unit = task.counting == counting::lines ? 1 << line_shift : under.bytes;
    const run_cover cover = cover_of(form.address, 2);
    const interval step = cover.step;
    const integer stride = cover.stride;
    const integer runs = cover.runs;
    const bool is_dense = cover.is_plain && runs == 1 && step.low == step.high && magnitude(step.low) == under.width;
    if (stride >= unit || (under.atomic && !is_dense)) return false;

    const guard_shape guard = shape_of_guard();
    const progression start = in_lane_zero(form.address);
    // A run from the start of a sector that can lose only its last lanes has no excess.
    const bool starts_aligned = is_dense && step.low > 0 && gcd(start.first, start.step) % unit == 0;
    const auto units = [&](integer lanes, integer in_runs) {
      in_runs = least(in_runs, lanes);
      const integer slack = starts_aligned && in_runs == 1 ? 0 : unit - under.width;
      return least(lanes, ((lanes - in_runs) * stride + in_runs * slack) / unit + in_runs + cover.strays);
    };
    const auto most_units = static_cast<int>(units(task.warp_size, runs));
    const integer active_runs =
        cover.is_plain ? runs_in(form.uses(form.address) | guard.symbols) : runs + runs_in(guard.symbols) - 1;
    integer excess = guard.is_monotone ? 0 : most_units - 1;
    if (cover.is_plain && active_runs == 1 && stride == under.width && guard.is_monotone) {
      excess = starts_aligned && guard.keeps_first_lanes ? 0 : 1;
    } else {
      for (integer lanes = guard.fewest_lanes; lanes <= task.warp_size; ++lanes) {
        const integer touched = least(most_units, units(lanes, most(active_runs, starts_aligned ? 2 : 1)));
        excess = most(excess, touched - ceil_divide(lanes * under.width, unit));
      }
    }
    bound = {most_units, static_cast<int>(excess), 1, under.width, static_cast<int>(most_units * unit)};
    causes = excess == 0 ? 0 : task.possible_causes();
    if (excess != 0 && cover.is_plain && stride == under.width && guard.is_monotone && !task.is_gather())
      causes = causes_of_runs(active_runs, ceil_divide(guard.fewest_lanes * under.width, unit), guard);
    return true;
  }

 private:
  /// A set of runs that covers the address of every active lane, except for `strays` lanes.
  struct run_cover {
    integer runs, stride, strays;
    bool is_plain;  // they are the address's own runs
    interval step;  // within those

    /// A run costs up to two sectors more than its lanes fill, and a stray lane one.
    constexpr bool operator<(const run_cover& other) const {
      return stride != other.stride ? stride < other.stride : 2 * runs + strays < 2 * other.runs + other.strays;
    }
  };

  /// Each side of a choice may be simpler than the whole: a periodic neighbour is `i + 1` except in one lane of each
  /// row.
  constexpr run_cover cover_of(const polynomial& address, int depth) {
    const interval step = step_of(address);
    const integer stride = most(largest_magnitude(step), form.task->rule.width);
    run_cover best{runs_in(form.uses(address)), address.overflowed ? infinity : stride, 0, true, step};
    if (depth == 0 || (best.runs == 1 && is_finite(stride))) return best;
    int choice = -1;
    for (const int which : each_bit{address.counters()})
      if (form.symbols[which].kind == symbol_kind::choice && form.symbols[which].lanes != 0) choice = which;
    if (choice < 0) return best;

    const symbol& it = form.symbols[choice];
    step_of(it.test);

    for (int side = 0; side < 2; ++side) {
      polynomial on_this_side = address;
      on_this_side.substitute(choice, side == 0 ? it.a : it.b);
      const run_cover own = cover_of(simplest_address(form, on_this_side), depth - 1);
      const integer others = lanes_where(side == 0 ? affine(it.test, -1, -1) : it.test);
      const run_cover alone{own.runs, own.stride, own.strays + others, false, {}};
      if (others < max_lanes && alone < best) best = alone;
    }
    return best;
  }

  struct guard_shape {
    bool is_monotone;  // so the active lanes of each run are consecutive
    bool keeps_first_lanes;
    integer fewest_lanes;
    bit_set symbols;
  };

  /// Must agree with `global_cause`. Addresses that step by at most one element, except for `runs - 1` jumps, are
  /// classed as strided or scattered only if there are fewer than `2 * runs` of them.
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
      if (form.symbols[COALESCE_DETAIL_CTZ(value.terms[i].counters)].kind != symbol_kind::lane)
        start.step = gcd(value.terms[i].coefficient, start.step);
    return start;
  }
};

}  // namespace coalescing::detail
