// The steps of a job's arithmetic that might not fit an integer type, as checks.
//
// Each step is checked in the lanes that compute it. In `i = bx * 256 + tx` under the guard `i < n`, that is every
// lane: an i that wraps to below zero would pass the guard. Steps with the same lanes make one job.
#pragma once

#include <coalesce/engine/ir/job.hpp>

namespace coalescing::detail {

class arithmetic_steps {
 public:
  /// Gathers the steps of the guard and of the indices, which must lie within `fits`.
  constexpr arithmetic_steps(job& task, interval fits) : task_(task), fits_(fits) {
    visit(task.guard, task.number(1), fits, false);
    for (int i = 0; i < task.index_count; ++i) visit(task.indices[i], task.guard, fits, true);
  }

  constexpr int group_count() const { return size_ == 0 ? 0 : steps_[size_ - 1].group + 1; }

  /// Makes the job one without costs, which checks one group.
  constexpr void keep_group(int group) {
    task_.costs = task_.whole_warp = false;
    task_.rule.lanes = first_lanes(task_.warp_size);
    task_.address = task_.number(0);
    task_.other_end = no_node;
    task_.check_count = task_.index_count = task_.suspect_count = 0;
    for (int i = 0; i < size_; ++i) {
      const step& it = steps_[i];
      if (it.group != group) continue;
      task_.guard = task_.both(task_.both(task_.blocks_exist(), task_.in_block), it.reached);
      check(operation::less_equal, it.value, it.fits.high);
      if (!task_.nodes[it.value].never_negative) check(operation::greater_equal, it.value, it.fits.low);
    }
  }

 private:
  static constexpr int max_steps = 96;
  static constexpr int steps_in_a_group = max_checks / 2;

  struct step {
    int value;
    int reached;  // the condition under which a lane computes it
    interval fits;
    int group;
  };

  constexpr void check(operation comparison, int value, integer limit) {
    const int bound = task_.number(limit);
    task_.add_check({task_.binary(comparison, value, bound), overrun::step, value, bound, 0});
  }

  constexpr void add(int value, int reached, interval fits) {
    task_.full = task_.full || size_ == max_steps;
    if (task_.full) return;
    const bool continues = size_ != 0 && steps_[size_ - 1].reached == reached && size_ % steps_in_a_group != 0;
    steps_[size_] = {value, reached, fits, size_ == 0 ? 0 : steps_[size_ - 1].group + (continues ? 0 : 1)};
    ++size_;
  }

  /// Conditions grow as `a && b`, so one implies another that stands on its left edge.
  constexpr bool implies(int condition, int earlier) const {
    while (condition != earlier && task_.nodes[condition].op == operation::logical_and)
      condition = task_.nodes[condition].a;
    return condition == earlier || task_.is_number(earlier, 1);
  }

  /// `covered` says that a sum of values that are never negative is checked, which checks this part of it too.
  constexpr void visit(int at, int reached, interval fits, bool is_index, bool covered = false) {
    const node it = task_.nodes[at];
    if (task_.full ||
        (visited_under_[at] != 0 && implies(reached, visited_under_[at] - 1) && (!is_index || is_step(it.op))))
      return;
    visited_under_[at] = reached + 1;
    if (visit_range(at, reached)) return;
    const bool grows = it.op == operation::add && it.never_negative;
    if (it.op == operation::logical_and || it.op == operation::select) {
      visit(it.a, reached, fits_, false);
      visit(it.b, task_.both(reached, it.a), fits, is_index);
      if (it.op == operation::select) visit(it.c, task_.both(reached, task_.negation(it.a)), fits, is_index);
      return;
    }
    if (it.op == operation::bit_and && task_.is_number(it.b, unsigned_max))  // `as_unsigned` has 32 bits, and no sign
      return visit(it.a, reached, hull(fits, {0, unsigned_max}), false);
    if (it.op > operation::data) {
      visit(it.a, reached, fits, false, grows);
      visit(it.b, reached, fits, false, grows);
    }
    if (!covered && (is_step(it.op) || (is_index && it.op <= operation::data))) add(at, reached, fits);
  }

  /// No other operation has a result larger than its operands.
  static constexpr bool is_step(operation op) {
    return (op >= operation::add && op <= operation::multiply) || op == operation::shift_left;
  }

  /// A loop computes its first value, and after each turn the next one, even after the last.
  constexpr bool visit_range(int at, int reached) {
    for (int i = 0; i < task_.named_count; ++i) {
      const named_node it = task_.named[i];
      if (it.running != at) continue;
      visit(it.begin, reached, fits_, true);
      visit(it.end, reached, fits_, false);
      visit(it.step, reached, fits_, false);
      visited_under_[it.value] = reached + 1;
      add(task_.plus(it.value, it.step), task_.both(reached, at), fits_);
      return true;
    }
    return false;
  }

  static constexpr integer unsigned_max = 0xffffffff;

  job& task_;
  interval fits_;
  int size_ = 0;
  step steps_[max_steps] = {};
  int visited_under_[max_nodes] = {};  // a condition plus one
};

}  // namespace coalescing::detail
