// Looks for a race by running both instructions for every warp and every sampled value, a batch of each at a time.
//
// Conjuncts of a guard that depend on values which are only sampled are dropped, which over-approximates the active
// lanes. Two lanes that touch the same byte are therefore only a candidate race, which the solver then checks.
#pragma once

#include <coalesce/engine/race/samples.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail::races {

/// How a meeting's requests are cut into batches. A task is one batch of each side, under one set of common values.
struct batches {
  samples chosen;
  integer requests[3];  // of each side, and the sets of common values
  integer size;

  constexpr integer of_side(int side) const { return ceil_divide(requests[side], size); }
  constexpr integer tasks() const { return times(times(of_side(0), of_side(1)), requests[both_sides]); }
};

inline constexpr int largest_batch = 64;

constexpr batches plan_batches(const meeting& pair, integer& work) {
  constexpr integer lane_loops_in_a_batch = 1100;  // about half of what one constant evaluation can take
  batches plan{choose_samples(pair, work), {1, 1, 1}, largest_batch};
  for (int i = 0; i < pair.unknown_count; ++i) {
    integer& requests = plan.requests[pair.unknowns[i].side];
    if (i != pair.lanes[0] && i != pair.lanes[1]) requests = times(requests, plan.chosen.counts[i]);
  }
  for (int side = 0; side < 2; ++side) {
    const job& task = *pair.views[side].task;
    integer lane_loops = 6;
    for (int at = 0; at < task.size; ++at)
      if (task.nodes[at].varies)
        lane_loops += task.nodes[at].op == operation::call ? 24 : class_of(task.nodes[at].op) > op_class::ring;
    plan.size = most(1, least(plan.size, lane_loops_in_a_batch * 32 / task.warp_size / lane_loops));
  }
  return plan;
}

class batch_search {
 public:
  integer work = 0;
  integer cleared;  // the suspects of this task that the solver has cleared, in this evaluation and earlier ones
  bool is_unfinished = false;

  constexpr batch_search(const meeting& pair, const batches& plan, integer cleared_before)
      : cleared(cleared_before), pair_(pair), plan_(plan) {
    unit_shift_ = larger(pair.views[0].task->rule.width_shift, pair.views[1].task->rule.width_shift);
  }

  /// The solver may take `most_work` for each suspect. After as much in all, the search stops and `is_unfinished`.
  constexpr answer run(integer task, integer most_work, finding& found) {
    most_work_ = most_work;
    found_ = &found;
    // Put the writer's side in the hash table: its lanes rarely share a byte, whereas a reader's often do.
    stored_ = pair_.sides[0]->writes ? 0 : 1;
    const integer numbers[] = {task % plan_.of_side(0), task / plan_.of_side(0) % plan_.of_side(1)};
    if (pair_.is_symmetric() && numbers[0] > numbers[1]) return answer::no;
    set_values(values_, both_sides, task / plan_.of_side(0) / plan_.of_side(1));
    is_one_batch_ = pair_.is_symmetric() && numbers[0] == numbers[1];
    visit_batch(stored_, numbers[stored_]);
    if (touch_count_ != 0 && !is_one_batch_) visit_batch(1 - stored_, numbers[1 - stored_]);
    return result_;
  }

 private:
  static constexpr int max_touches = largest_batch * max_lanes;
  static constexpr int buckets = 2039;  // a prime, so that rows of any pitch spread out
  static constexpr integer lane_loop_work = 24;

  struct touch {
    integer offset;
    integer request;
    int thread;
    int next;  // one more than the number of the next in its bucket
  };

  constexpr void set_values(integer* values, int side, integer number) const {
    for (int i = 0; i < pair_.unknown_count; ++i) {
      if (pair_.unknowns[i].side != side || i == pair_.lanes[0] || i == pair_.lanes[1]) continue;
      values[i] = number % plan_.chosen.counts[i];
      number /= plan_.chosen.counts[i];
    }
  }

  /// The lanes that pass those parts of a guard which use none of the `periodic` variables.
  static constexpr lane_mask may_pass(interpreter& concrete, int at, lane_mask lanes, variable_set periodic) {
    const node& it = concrete.code->nodes[at];
    if ((it.variables & periodic) == 0) return concrete.test(at, lanes);
    if (it.op != operation::logical_and) return lanes;
    return may_pass(concrete, it.b, may_pass(concrete, it.a, lanes, periodic), periodic);
  }

  /// A user's function must not be called with arguments that its guard excludes. So test the whole guard, with each
  /// size at its maximum. That usually lets all lanes pass; if not, some may be missed.
  constexpr lane_mask surely_pass(interpreter& concrete, int side, variable_set periodic) {
    const job& task = *pair_.views[side].task;
    for (variable_set rest = periodic; rest != 0; rest &= rest - 1) {
      const int variable = COALESCE_DETAIL_CTZ(rest);
      const int unknown = pair_.views[side].variables[variable].unknown;
      const integer period = plan_.chosen.counts[unknown];
      const integer further = (pair_.unknowns[unknown].count - 1 - values_[unknown]) / period * period;
      if (pair_.unknowns[unknown].is_param)
        concrete.set(variable, concrete.variables[variable].first + further * task.variables[variable].values.step);
    }
    concrete.restart();
    const lane_mask active = concrete.test(task.guard, task.rule.lanes);
    if (!covers(concrete, task.guard, task.rule.lanes, periodic)) doubt();
    return active;
  }

  /// Whether no lane fails the parts of a guard that use the `periodic` variables.
  static constexpr bool covers(interpreter& concrete, int at, lane_mask lanes, variable_set periodic) {
    const node& it = concrete.code->nodes[at];
    if ((it.variables & periodic) == 0) return true;
    if (it.op != operation::logical_and) return concrete.test(at, lanes) == lanes;
    return covers(concrete, it.a, lanes, periodic) && covers(concrete, it.b, concrete.test(it.a, lanes), periodic);
  }

  constexpr void visit_batch(int side, integer batch) {
    const job& task = *pair_.views[side].task;
    variable_set periodic = 0;
    for (int i = 0; i < pair_.unknown_count; ++i)
      if (plan_.chosen.covers[i] == coverage::periodic) periodic |= variables_on(pair_.views[side], i);
    bool calls_a_function = false;
    for (int i = 0; i < task.callee_count; ++i) calls_a_function = calls_a_function || task.callees[i].size < 0;
    interpreter concrete{};
    integer addresses[max_lanes] = {};
    const integer end = least(plan_.requests[side], (batch + 1) * plan_.size);
    for (integer request = batch * plan_.size; request < end && !is_over(); ++request) {
      set_values(values_, side, request);
      move_to(concrete, pair_.views[side], values_);
      work += task.size + pair_.unknown_count;
      const lane_mask active = calls_a_function && (task.nodes[task.guard].variables & periodic) != 0
                                   ? surely_pass(concrete, side, periodic)
                                   : may_pass(concrete, task.guard, task.rule.lanes, periodic);
      if (active != 0) concrete.values(task.address, active, addresses);
      if (concrete.fault != fault::none) doubt();
      if (active == 0 || concrete.fault != fault::none) continue;
      const integer base = concrete.value(task.base_address, 0);
      const int first_thread = static_cast<int>(concrete.value(task.existing(builtin::warp), 0)) * task.warp_size;
      for (lane_mask rest = active; rest != 0; rest &= rest - 1) {
        const int lane = COALESCE_DETAIL_CTZ(rest);
        visit(side, {addresses[lane] - base, request, first_thread + lane, 0}, task.rule.width);
      }
    }
    work += lane_loop_work * concrete.work;
  }

  /// Two aligned accesses overlap exactly if they lie in the same unit of the larger width.
  constexpr void visit(int side, const touch& it, integer width) {
    work += 4;
    if (it.offset < 0 || (it.offset & (width - 1)) != 0) return doubt();
    const integer unit = it.offset >> unit_shift_;
    int& head = heads_[unit % buckets];
    for (int at = side != stored_ || is_one_batch_ ? head : 0; at != 0 && !is_over(); at = touches_[at - 1].next) {
      ++work;
      if (touches_[at - 1].offset >> unit_shift_ == unit) examine(touches_[at - 1], it);
    }
    if (side != stored_) return;
    touches_[touch_count_] = {it.offset, it.request, it.thread, head};
    head = ++touch_count_;
  }

  constexpr void examine(const touch& stored, const touch& other) {
    if (work > 4 * most_work_) is_given_up_ = true;
    if (is_given_up_) return doubt();
    const int warp_size = pair_.views[0].task->warp_size;
    const int lanes = pair_.way.key.scope == scope::warps ? warp_size : 1;
    if (stored.thread / lanes == other.thread / lanes && !pair_.one_thread_can_race() && !pair_.is_across_blocks())
      return;
    if (++suspects_ <= cleared) return;
    if (solver_work_ > most_work_ / 2) return void(is_unfinished = true);
    const bool stored_is_first = pair_.is_symmetric() ? stored.thread < other.thread : stored_ == 0;
    integer values[max_unknowns] = {};
    for (int i = 0; i < pair_.unknown_count; ++i) values[i] = values_[i];
    for (int side = 0; side < 2; ++side) {
      const touch& it = (side == 0) == stored_is_first ? stored : other;
      set_values(values, side, it.request);
      values[pair_.lanes[side]] = it.thread % warp_size;
    }
    domains allowed{};
    for (int i = 0; i < pair_.unknown_count; ++i) {
      const integer period = plan_.chosen.counts[i];
      const bool repeats = plan_.chosen.covers[i] == coverage::periodic && i != pair_.lanes[0] && i != pair_.lanes[1];
      allowed.of[i] = {values[i], period, repeats ? ceil_divide(pair_.unknowns[i].count - values[i], period) : 1};
    }
    meeting_solver solver{{}, &pair_, &allowed};
    const answer said = solver.solve(most_work_ / 2, *found_);
    if (said != answer::no) result_ = said == answer::yes || confirm(pair_, values, *found_) ? answer::yes : said;
    solver_work_ += solver.work;
    work += solver.work;
    cleared = suspects_;
  }

  constexpr void doubt() { result_ = result_ == answer::yes ? result_ : answer::unknown; }
  constexpr bool is_over() const { return result_ == answer::yes || is_unfinished || is_given_up_; }

  const meeting& pair_;
  const batches& plan_;
  finding* found_ = nullptr;
  integer most_work_ = 0, solver_work_ = 0, suspects_ = 0;
  int unit_shift_ = 0, stored_ = 0, touch_count_ = 0;
  bool is_one_batch_ = false, is_given_up_ = false;
  answer result_ = answer::no;
  integer values_[max_unknowns] = {};
  int heads_[buckets] = {};
  touch touches_[max_touches] = {};
};

}  // namespace coalescing::detail::races
