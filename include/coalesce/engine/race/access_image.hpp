// The set of bytes that an instruction touches, found by running it for every thread and iteration. This is the
// fallback for indices that cannot be inverted: hand-written XOR swizzles, skews, tables and functions.
#pragma once

#include <coalesce/engine/race/confirm.hpp>
#include <coalesce/engine/race/instances.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

/// Sets a job's variables from their steps.
constexpr void move_to(interpreter& concrete, const named_job& code, const assignment& values) {
  thread_view view{code.task, {}};
  for (int i = 0; i < code.task->variable_count; ++i)
    view.variables[i] = {no_unknown, is_fixed(code.uses[i].kind) ? code.fixed_step(i) : values.steps[code.uses[i].id]};
  move_to(concrete, view, nullptr);
}

/// `count` runs of `length` bytes, `period` apart, like the rows of a padded tile.
struct byte_runs {
  integer first, length, period, count;
};

/// An enumeration that can stop and resume.
struct access_image {
  static constexpr int words = 512;
  static constexpr integer max_requests = 1024;

  integer byte;
  variable_set enumerated;
  assignment cursor;
  integer requests;
  bool is_done, is_whole, is_touched;
  assignment toucher;              // an instance that touches `byte`
  unsigned long long bits[words];  // one for each unit of the instruction's width, in a window around `byte`

  /// Returns the work done.
  constexpr integer go_on(const named_job& code) {
    const job& task = *code.task;
    const integer width = task.rule.width;
    interpreter concrete{};
    integer addresses[max_lanes] = {};
    integer work = 0;
    for (; !is_done && work + 24 * concrete.work < work_of_a_stage; work += task.size) {
      move_to(concrete, code, cursor);
      const lane_mask active = concrete.test(task.guard, task.rule.lanes);
      if (active != 0) concrete.values(task.address, active, addresses);
      const integer base = concrete.value(task.base_address, 0);
      is_done = concrete.fault != fault::none || ++requests > max_requests;
      for (lane_mask rest = active; rest != 0 && !is_done; rest &= rest - 1, work += 3) {
        const integer offset = addresses[COALESCE_DETAIL_CTZ(rest)] - base;
        const integer bit = offset / width - origin(width);
        if (offset % width == 0 && bit >= 0 && bit < 64 * words) bits[bit / 64] |= 1ULL << bit % 64;
        if (is_touched || byte < offset || byte >= offset + width) continue;
        is_touched = true;
        toucher = cursor;
        toucher.steps[lane_id] = COALESCE_DETAIL_CTZ(rest);
      }
      if (!is_done) is_done = is_whole = !advance(concrete, code);
    }
    return work + 24 * concrete.work;
  }

  /// The runs around `byte` that are written. The count is 0 if that byte is not among the bits.
  constexpr byte_runs runs(integer width) const {
    const integer own = byte / width - origin(width);
    if (!is_set(own)) return {};
    integer first = end_of_run(own, -1) + 1;
    const integer length = end_of_run(own, 1) - first;
    integer period = end_of_run(first + length, 1) - first;
    if (!is_set(first + period)) period = first + length - 1 - end_of_run(first - 1, -1);
    const auto is_a_run = [&](integer start) { return is_set(start) && end_of_run(start, 1) >= start + length; };
    integer count = 1;
    while (is_a_run(first + count * period)) ++count;
    for (; is_a_run(first - period); ++count) first -= period;
    return {(first + origin(width)) * width, length * width, period * width, count};
  }

 private:
  constexpr integer origin(integer width) const { return most(0, byte / width - 32 * words); }
  constexpr bool is_set(integer bit) const {
    return bit >= 0 && bit < 64 * words && (bits[bit / 64] >> bit % 64 & 1) != 0;
  }

  /// The first bit in a direction that differs from this one, or that lies outside the window.
  constexpr integer end_of_run(integer bit, int direction) const {
    const bool value = is_set(bit);
    while (bit >= 0 && bit < 64 * words && is_set(bit) == value)
      bit += bits[bit / 64] != (value ? ~0ULL : 0) ? direction : direction > 0 ? 64 - bit % 64 : -1 - bit % 64;
    return bit;
  }

  /// An odometer with the innermost loop fastest. A `range` ends once it runs in no lane.
  constexpr bool advance(interpreter& concrete, const named_job& code) {
    const job& task = *code.task;
    for (int i = task.variable_count - 1; i >= 0; --i) {
      if ((enumerated >> i & 1) == 0) continue;
      lane_mask running = task.rule.lanes;
      for (int j = 0; j < task.named_count && (task.turns >> i & 1) != 0; ++j) {
        if (task.named[j].running >= 0) running = concrete.test(task.named[j].running, running);
        if (task.variable_of(task.named[j].turn) == i) break;
      }
      integer& step = cursor.steps[code.uses[i].id];
      if (running != 0 && ++step < task.variables[i].values.count) return true;
      step = 0;
    }
    return false;
  }
};

}  // namespace coalescing::detail::races
