// The requirements of `check` besides bounds and costs: the grid can be launched, rows fit their pitch, and arithmetic
// does not overflow its type. Interval analysis settles most of them. The rest become jobs for the provers.
//
// Each step of the arithmetic is checked in the lanes that compute it. In `i = bx * 256 + tx` under the guard `i < n`,
// that is every lane: an i that wraps to below zero would pass the guard. Checks with the same lanes make one job.
#pragma once

#include <coalesce/engine/ir/job.hpp>
#include <coalesce/engine/ir/node_ranges.hpp>

namespace coalescing::detail {

/// The highest value of a 64-bit type, which the engine's integers cannot hold. It stands for that type's real limit.
inline constexpr integer end_of_64_bits = infinity - 1;
/// No address space holds a buffer with more elements.
inline constexpr integer most_elements_in_memory = integer{1} << 56;

struct demanded {
  interval fits = any_integer;  // the type of the arithmetic; `any_integer` if it has none
  int row_length = no_node, row_pitch = no_node;
  int elements = no_node;  // of the buffer
};

class demand_list {
 public:
  constexpr demand_list(job& task, const demanded& wanted) : task_(task), wanted_(wanted), open_{} {}

  /// Assumes that the job's indices are in bounds, which is proved separately, and `size <= limit` if a size is given.
  constexpr void gather(int size = no_node, integer limit = infinity) {
    lane_scope all{{&task_, 1, 0, {}, {}}, {}, 0, {}};
    for (int i = 0; i < task_.named_count; ++i) all.ranges.entries[task_.named[i].value].is_input = true;
    for (int axis = 0; axis < 3 && task_.has_grid_sizes; ++axis) all.ranges.entries[grid_size(axis)].is_input = true;
    enter(all, task_.given);
    if (size != no_node) all.ranges.restrict(size, {-infinity, limit});
    for (int axis = 0; axis < 3 && task_.has_grid_sizes; ++axis)
      demand(all, grid_size(axis), {1, along(largest_grid, axis)}, overrun::grid, axis);
    if (wanted_.fits.high == infinity && wanted_.row_length == no_node) return;

    const bool fits_in_memory = is_wide() && task_.upper_bound_checked;
    if (fits_in_memory && wanted_.elements != no_node)
      enter(all, task_.binary(operation::less, wanted_.elements, task_.number(most_elements_in_memory)));
    enter(all, task_.blocks_exist());
    enter(all, task_.in_block);
    const int guard = task_.condition(task_.stated_guard);
    pass_ahead_of_loops(all, guard);
    for (int i = 0; i < task_.named_count; ++i)
      if (task_.named[i].running != no_node) pass_loop(all, task_.named[i]);
    pass(all, guard);

    for (int i = 0; i < task_.check_count; ++i) all.ranges.assume(task_.checks[i].holds);
    for (int i = 0; i < task_.index_count && fits_in_memory; ++i)
      all.ranges.restrict(task_.indices[i], {0, most_elements_in_memory});
    if (wanted_.row_length != no_node) demand_pitch(all);
    for (int i = 0; i < task_.index_count; ++i) visit_index(all, task_.indices[i]);
  }

  /// The number of checks that intervals did not settle. Nonzero if the job exceeded a limit, so that this is reported.
  constexpr int size() const { return task_.full ? max_open : size_; }
  constexpr int group_count() const { return task_.full ? 1 : size_ == 0 ? 0 : open_[size_ - 1].group + 1; }

  /// Turns the job into one that computes no costs and makes only the checks of one group.
  constexpr void keep_group(int group) {
    task_.costs = task_.whole_warp = false;
    task_.rule.lanes = first_lanes(task_.warp_size);
    task_.address = task_.number(0);
    task_.other_end = no_node;
    task_.check_count = task_.index_count = task_.suspect_count = 0;
    for (int i = 0; i < size_; ++i) {
      if (open_[i].group != group) continue;
      task_.guard = open_[i].reached;
      task_.add_check(open_[i].check);
    }
  }

 private:
  static constexpr int max_open = 128;
  static constexpr int max_conditions = 64;
  static constexpr int checks_in_a_group = 8;

  struct open_check {
    lane_check check;
    int reached;  // the condition under which a lane must meet it
    int group;
  };

  /// The lanes that have met some conditions, and what is known of them.
  struct lane_scope {
    node_ranges ranges;
    bool visited[2][max_nodes];  // in the signed type, and under `as_unsigned`
    int condition_count;
    int conditions[max_conditions];
  };

  constexpr bool is_wide() const { return wanted_.fits.high == end_of_64_bits; }
  constexpr int grid_size(int axis) const { return task_.existing(along(builtin::grid_dim_x, axis)); }

  constexpr void enter(lane_scope& in, int condition) {
    if (task_.is_number(condition, 1)) return;
    task_.full = task_.full || in.condition_count == max_conditions;
    if (task_.full) return;
    in.conditions[in.condition_count++] = condition;
    in.ranges.assume(condition);
  }

  // Visits the guard and the loops in the order in which a thread evaluates them.

  constexpr void pass(lane_scope& in, int condition) {
    const node it = task_.nodes[condition];
    if (it.op == operation::logical_and) {
      pass(in, it.a);
      return pass(in, it.b);
    }
    for (int i = 0; i < in.condition_count; ++i)
      if (in.conditions[i] == condition && in.visited[0][condition]) return;
    visit(in, condition, false);
    in.visited[0][condition] = true;
    enter(in, condition);
  }

  /// A conjunct of the guard that uses no loop variable protects the loop bounds, but not the arithmetic of an earlier
  /// conjunct. Returns false on reaching such arithmetic.
  constexpr bool pass_ahead_of_loops(lane_scope& in, int condition) {
    const node it = task_.nodes[condition];
    if (it.op == operation::logical_and) return pass_ahead_of_loops(in, it.a) && pass_ahead_of_loops(in, it.b);
    if ((it.variables & task_.turns) != 0) return !it.may_fault && contains({0, 0}, in.ranges.of(condition).steps);
    pass(in, condition);
    return true;
  }

  /// A loop computes its first value, and then the next value after every iteration, including the last.
  constexpr void pass_loop(lane_scope& in, const named_node& loop) {
    visit_index(in, loop.begin);
    visit(in, loop.end, false);
    visit(in, loop.step, false);
    enter(in, loop.running);
    demand(in, task_.plus(loop.value, loop.step), wanted_.fits, overrun::step);
  }

  // The arithmetic.

  /// An index must fit the type even if it involves no arithmetic.
  constexpr void visit_index(lane_scope& in, int at) {
    visit(in, at, false);
    const node& it = task_.nodes[at];
    if (class_of(it.op) == op_class::leaf || it.op == operation::select) demand(in, at, wanted_.fits, overrun::step);
  }

  constexpr void visit(lane_scope& in, int at, bool is_unsigned) {
    const interval fits = is_unsigned ? hull(wanted_.fits, unsigned_values) : wanted_.fits;
    if (task_.full || in.visited[0][at] || in.visited[is_unsigned ? 1 : 0][at] ||
        contains(fits, in.ranges.of(at).steps))
      return;
    in.visited[is_unsigned ? 1 : 0][at] = true;
    const node it = task_.nodes[at];
    if (it.op == operation::logical_and || it.op == operation::select) {
      // The test of `min` and `max` computes both sides, in the type that they have.
      visit(in, it.a, is_unsigned && it.op == operation::select && task_.minimum_or_maximum(at) != it.op);
      visit_branch(in, it.a, it.b, is_unsigned);
      if (it.op == operation::select) visit_branch(in, task_.negation(it.a), it.c, is_unsigned);
      return;
    }
    is_unsigned = is_unsigned || (it.op == operation::bit_and && task_.is_number(it.b, unsigned_values.high));
    visit(in, it.a, is_unsigned);
    visit(in, it.b, is_unsigned);
    if (class_of(it.op) == op_class::shift) demand(in, it.b, {-infinity, is_wide() ? 63 : 31}, overrun::step);
    // The least integer divided by -1 is the one quotient that overflows.
    if (can_overflow(it.op) || (it.op == operation::divide && in.ranges.of(it.b).values.low < 0))
      demand(in, at, fits, overrun::step);
  }

  constexpr void visit_branch(const lane_scope& outer, int condition, int at, bool is_unsigned) {
    if (outer.visited[0][at]) return;
    lane_scope inner = outer;
    enter(inner, condition);
    visit(inner, at, is_unsigned);
  }

  // The checks.

  constexpr void demand(lane_scope& in, int value, interval allowed, overrun kind, int axis = 0) {
    const node_ranges::node_bounds known = in.ranges.of(value);
    if (allowed.high == end_of_64_bits) {
      // The provers can show only that the value fits the engine's own integers, which is stronger than necessary.
      const bool fits = known.magnitude < 0x1p63;
      if (!fits && known.values.high == infinity)
        add(in, operation::less_equal, value, infinity / 2, overrun::wide_step, allowed.low == 0 ? 1 : 0);
      if (known.values.low < allowed.low && allowed.low == 0) add(in, operation::greater_equal, value, 0, kind, axis);
      if (known.values.low < allowed.low && allowed.low != 0 && !fits)
        add(in, operation::greater_equal, value, -infinity / 2, overrun::wide_step, 0);
      return;
    }
    if (known.values.high > allowed.high) add(in, operation::less_equal, value, allowed.high, kind, axis);
    if (known.values.low < allowed.low) add(in, operation::greater_equal, value, allowed.low, kind, axis);
    in.ranges.restrict(value, allowed);
  }

  constexpr void demand_pitch(lane_scope& in) {
    const int length = wanted_.row_length;
    const int pitch = wanted_.row_pitch;
    if (length == pitch || in.ranges.of(length).values.high <= in.ranges.of(pitch).values.low) return;
    add(in, {task_.binary(operation::less_equal, length, pitch), overrun::pitch, length, pitch, 0});
  }

  constexpr void add(const lane_scope& in, operation comparison, int value, integer limit, overrun kind,
                     int dimension) {
    const int bound = task_.number(limit);
    add(in, {task_.binary(comparison, value, bound), kind, value, bound, dimension});
  }

  constexpr void add(const lane_scope& in, const lane_check& check) {
    int reached = task_.number(1);
    for (int i = 0; i < in.condition_count; ++i) reached = task_.both(reached, in.conditions[i]);
    task_.full = task_.full || size_ == max_open;
    if (task_.full) return;
    const bool continues = size_ % checks_in_a_group != 0 && open_[size_ - 1].reached == reached;
    open_[size_] = {check, reached, size_ == 0 ? 0 : open_[size_ - 1].group + (continues ? 0 : 1)};
    ++size_;
  }

  job& task_;
  demanded wanted_;
  int size_ = 0;
  open_check open_[max_open];
};

}  // namespace coalescing::detail
