// Looks for a race by running both instructions for every warp and every sampled value, a batch of each at a time.
//
// Conjuncts of a guard that depend on periodic values are dropped, which over-approximates the active lanes. Two lanes
// that touch the same byte are therefore only a candidate race, which the solver then checks.
#pragma once

#include <coalesce/engine/race/samples.hpp>
#include <coalesce/engine/race/solve_meeting.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

inline constexpr int largest_batch = 64;

/// How a meeting's requests are cut into batches. A task is one batch of each side, under one set of common values.
struct batches : samples {
  integer requests[3];  // of each side, and the sets of common values
  integer size, of_side[2], tasks;

  /// Returns the work done.
  constexpr integer plan(const meeting& pair) {
    constexpr integer lane_loops_in_a_batch = 1100;  // about half of what one constant evaluation can take
    const integer work = choose(pair);
    for (integer& count : requests) count = 1;
    for (int i = 0; i < pair.unknown_count; ++i)
      requests[pair.unknowns[i].side] = times(requests[pair.unknowns[i].side], counts[i]);
    size = largest_batch;
    for (const mark* side : pair.sides) {
      integer lane_loops = 6;
      for (int at = 0; at < side->task->size; ++at)
        if (const node& it = side->task->nodes[at]; it.varies)
          lane_loops += it.op == operation::call ? 24 : class_of(it.op) > op_class::ring;
      size = most(1, least(size, lane_loops_in_a_batch * 32 / side->task->warp_size / lane_loops));
    }
    for (int side = 0; side < 2; ++side) of_side[side] = ceil_divide(requests[side], size);
    tasks = times(times(of_side[0], of_side[1]), requests[both_sides]);
    return work;
  }
};

/// Puts a batch of one side in a hash table, and looks up the other side's bytes there.
struct batch_search {
  static constexpr int buckets = 2039;  // a prime, so that rows of any pitch spread out

  struct touch {
    integer unit;  // two aligned accesses overlap exactly if they lie in the same unit of the larger width
    integer request;
    int thread;
    int next;  // one more than the number of the next in its bucket
  };

  const meeting* pair;
  const batches* plan;
  finding found;
  answer result;
  bool is_over;
  integer work, solver_work;
  int stored;  // the side in the table
  bool is_one_batch;
  assignment values;
  int touch_count, heads[buckets];
  touch touches[largest_batch * max_lanes];

  constexpr void run(integer task) {
    stored = pair->sides[0]->writes ? 0 : 1;  // a writer's lanes rarely share a byte, whereas a reader's often do
    const integer numbers[] = {task % plan->of_side[0], task / plan->of_side[0] % plan->of_side[1]};
    if (pair->is_symmetric() && numbers[0] > numbers[1]) return;
    set_values(values, both_sides, task / plan->of_side[0] / plan->of_side[1]);
    is_one_batch = pair->is_symmetric() && numbers[0] == numbers[1];
    visit_batch(stored, numbers[stored]);
    if (touch_count != 0 && !is_one_batch) visit_batch(1 - stored, numbers[1 - stored]);
  }

 private:
  constexpr void set_values(assignment& out, int side, integer number) const {
    for (int i = 0; i < pair->unknown_count; ++i) {
      if (pair->unknowns[i].side != side) continue;
      out.steps[i] = pair->unknowns[i].first + number % plan->counts[i];
      number /= plan->counts[i];
    }
  }

  /// The values of an unknown that one sample stands for.
  constexpr progression values_like(int id, integer sample) const {
    const meeting::unknown& it = pair->unknowns[id];
    const integer period = plan->counts[id];
    return {sample, period, (plan->periodic >> id & 1) != 0 ? ceil_divide(it.first + it.count - sample, period) : 1};
  }

  /// The lanes that pass a guard, but for its parts that use `periodic` variables. A user's function must not be called
  /// with arguments that its guard excludes, so `is_strict` tests those parts too. A lane that fails one may be missed.
  constexpr lane_mask may_pass(runner& warp, int at, lane_mask lanes, variable_set periodic, bool is_strict) {
    const node& it = warp.task->nodes[at];
    if ((it.variables & periodic) == 0) return warp.test(at, lanes);
    if (it.op == operation::logical_and)
      return may_pass(warp, it.b, may_pass(warp, it.a, lanes, periodic, is_strict), periodic, is_strict);
    const lane_mask passed = is_strict ? warp.test(at, lanes) : lanes;
    if (passed != lanes) doubt();
    return passed;
  }

  constexpr void visit_batch(int side, integer batch) {
    const thread_view& view = pair->views[side];
    const job& task = *view.task;
    const int unit_shift = larger(task.rule.width_shift, pair->views[1 - side].task->rule.width_shift);
    const variable_set periodic = variables_on(view, plan->periodic);
    bool is_strict = false;
    for (int i = 0; i < task.callee_count; ++i) is_strict = is_strict || task.callees[i].size < 0;
    runner warp{};
    const integer end = least(plan->requests[side], (batch + 1) * plan->size);
    for (integer request = batch * plan->size; request < end && !is_over; ++request) {
      set_values(values, side, request);
      // The largest sizes usually let all lanes pass.
      assignment at = values;
      for (int i = 0; i < pair->unknown_count && is_strict; ++i)
        if (pair->unknowns[i].is_param && (variables_on(view, 1ULL << i) & task.nodes[task.address].variables) == 0)
          at.steps[i] = values_like(i, at.steps[i]).span().high;
      warp.move_to(view, at);
      work += task.size + pair->unknown_count;
      lane_mask rest = may_pass(warp, task.guard, task.rule.lanes, periodic, is_strict);
      const bool is_defined = warp.run_warp(rest);
      if (!is_defined) doubt();
      for (; rest != 0 && is_defined; rest &= rest - 1, work += 4) {
        const int lane = COALESCE_DETAIL_CTZ(rest);
        const integer offset = warp.addresses[lane] - warp.base;
        offset < 0 || offset % task.rule.width != 0
            ? doubt()
            : visit(side, {offset >> unit_shift, request, warp.first_thread + lane, 0});
      }
    }
    work += lane_loop_work * warp.work;
  }

  constexpr void visit(int side, touch it) {
    int& head = heads[it.unit % buckets];
    for (int at = side != stored || is_one_batch ? head : 0; at != 0 && !is_over; at = touches[at - 1].next, ++work)
      if (touches[at - 1].unit == it.unit) examine(touches[at - 1], it);
    if (side != stored) return;
    it.next = head;
    touches[touch_count] = it;
    head = ++touch_count;
  }

  constexpr void examine(const touch& known, const touch& other) {
    is_over = work > 4 * work_of_a_question || solver_work > work_of_a_question;
    if (is_over) return doubt();
    const int lanes = pair->ordered_lanes();
    if (known.thread / lanes == other.thread / lanes && !pair->one_thread_can_race() && !pair->is_across_blocks())
      return;
    const bool known_is_first = pair->is_symmetric() ? known.thread < other.thread : stored == 0;
    assignment at = values;
    for (int side = 0; side < 2; ++side) {
      const touch& it = (side == 0) == known_is_first ? known : other;
      set_values(at, side, it.request);
      at.steps[pair->views[side].lane.id] = it.thread % pair->views[side].task->warp_size;
    }
    meeting_solver solver{};
    for (int i = 0; i < pair->unknown_count; ++i)
      solver.step_of(solver.unknowns, i, values_like(i, at.steps[i]), pair->unknowns[i].is_param);
    if (const answer said = solver.solve(*pair, work_of_a_question / 2, found); said != answer::no) result = said;
    is_over = result == answer::yes;
    solver_work += solver.work;
    work += solver.work;
  }

  constexpr void doubt() { result = result == answer::yes ? result : answer::unknown; }
};

}  // namespace coalescing::detail::races
