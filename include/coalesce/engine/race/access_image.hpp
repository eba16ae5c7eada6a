// The set of bytes that an instruction touches, found by running it for every thread and iteration. This is the
// fallback for indices that cannot be inverted: hand-written XOR swizzles, skews, tables and functions.
#pragma once

#include <coalesce/engine/race/runner.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

/// `count` runs of `length` bytes, `period` apart, like the rows of a padded tile.
struct byte_runs {
  integer first, length, period, count;
};

/// An enumeration that can stop and resume.
struct access_image {
  static constexpr int words = 512;
  static constexpr integer max_requests = 1024;

  integer byte, width, origin;
  variable_set enumerated;
  assignment cursor;
  integer requests;
  bool is_done, is_whole, is_touched;
  assignment toucher;              // an instance that touches `byte`
  unsigned long long bits[words];  // one for each unit of `width` from `origin` on, in a window around `byte`

  /// Call on an empty image. The variables that are not enumerated keep their `values`.
  constexpr void begin(const mark& code, integer wanted, variable_set variables, const assignment& values) {
    byte = wanted;
    width = code.task->rule.width;
    origin = most(0, byte / width - 32 * words);
    enumerated = variables;
    cursor = values;
    for (; variables != 0; variables &= variables - 1) cursor.steps[code.uses[COALESCE_DETAIL_CTZ(variables)].id] = 0;
  }

  /// Returns the work done.
  constexpr integer go_on(const mark& code) {
    const job& task = *code.task;
    runner warp{};
    integer work = 0;
    for (; !is_done && work + lane_loop_work * warp.work < work_of_a_stage; work += task.size) {
      warp.move_to(code, cursor);
      lane_mask rest = warp.test(task.guard, task.rule.lanes);
      is_done = !warp.run_warp(rest) || ++requests > max_requests;
      for (; rest != 0 && !is_done; rest &= rest - 1, work += 3) {
        const int lane = COALESCE_DETAIL_CTZ(rest);
        const integer offset = warp.addresses[lane] - warp.base;
        const integer bit = offset / width - origin;
        if (offset % width == 0 && bit >= 0 && bit < 64 * words) bits[bit / 64] |= 1ULL << bit % 64;
        if (is_touched || byte < offset || byte >= offset + width) continue;
        is_touched = true;
        toucher = cursor;
        toucher.steps[lane_id] = lane;
      }
      if (!is_done) is_done = is_whole = !advance(warp, code);
    }
    return work + lane_loop_work * warp.work;
  }

  /// The runs around `byte` that are written. The count is 0 if that byte is not among the bits.
  constexpr byte_runs runs() const {
    const integer own = byte / width - origin;
    if (!is_set(own)) return {};
    integer first = end_of_run(own, -1) + 1;
    const integer length = end_of_run(own, 1) - first;
    const integer period = end_of_run(first + length, 1) - first;
    const auto is_a_run = [&](integer start) { return is_set(start) && end_of_run(start, 1) >= start + length; };
    integer count = 1;
    while (is_a_run(first + count * period)) ++count;
    for (; is_a_run(first - period); ++count) first -= period;
    return {(first + origin) * width, length * width, period * width, count};
  }

 private:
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
  constexpr bool advance(runner& warp, const mark& code) {
    const job& task = *code.task;
    for (int i = task.variable_count - 1; i >= 0; --i) {
      if ((enumerated >> i & 1) == 0) continue;
      lane_mask running = task.rule.lanes;
      for (int j = 0; j < task.named_count && (task.turns >> i & 1) != 0; ++j) {
        if (task.named[j].running >= 0) running = warp.test(task.named[j].running, running);
        if (task.variable_of(task.named[j].turn) == i) break;
      }
      integer& step = cursor.steps[code.uses[i].id];
      if (running != 0 && ++step < code.count_of(i)) return true;
      step = 0;
    }
    return false;
  }
};

}  // namespace coalescing::detail::races
