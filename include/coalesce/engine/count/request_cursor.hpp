// A cursor over the requests of a bound job: set its block, warp and loops, and then call `locate`.
#pragma once

#include <coalesce/engine/count/bound_job.hpp>
#include <coalesce/engine/witness/evaluate_request.hpp>

#include <utility>

namespace coalescing::detail {

/// It is too large for a thread's stack. The job must outlive it.
class request_cursor {
 public:
  const bound_job& task;
  interpreter concrete{};
  findings found{};  // the first index out of bounds, the first misaligned lane, and whatever a visitor adds
  request_evaluator evaluator{task, concrete, found, {}};

  explicit request_cursor(const bound_job& given) : task(given) {
    concrete.code = &task;
    concrete.changed = ~0U;
    for (int i = 0; i < task.variable_count; ++i) set_turn(i, 0);
  }
  request_cursor(const request_cursor&) = delete;
  request_cursor& operator=(const request_cursor&) = delete;

  /// Sets a variable to its value in iteration `turn`, counted from 0.
  void set_turn(int variable, integer turn) {
    const progression& values = task.variables[variable].values;
    concrete.set(variable, values.first + turn * values.step);
  }

  /// A hint that makes `locate` faster: the variables that usually change between consecutive requests.
  void expect_changes(variable_set changing) {
    usually_changed_ = changing | task.from_arrays;
    usually_stale_.clear();
    for (int at = 0; at < task.size; ++at)
      if ((task.nodes[at].variables & usually_changed_) != 0) usually_stale_.push_back(at);
  }

  /// Whether any lane is still in the `range` that is `task.named[range]`, and in the ranges around it.
  bool is_running(int range) {
    concrete.changed |= task.from_arrays;
    concrete.restart();
    lane_mask running = concrete.test(task.before_loops, task.rule.lanes);
    for (int i = 0; i <= range; ++i)
      if (task.named[i].running >= 0) running = concrete.test(task.named[i].running, running);
    if (concrete.fault != fault::none) throw_fault();
    return running != 0;
  }

  /// Computes the request, and checks its lanes. False if none is active.
  bool locate() {
    forget_what_changed();
    const bool exists = evaluator.locate() && evaluator.inspect(watch_everything);
    if (concrete.fault != fault::none) throw_fault();
    if (found.flaw == flaw::partial_warp) throw_at(problem(trouble::partial_warp), found.outside);
    // Describing a witness may have restarted the lanes.
    if (exists) concrete.run(task.address, evaluator.asked.active);
    for (const bound_array& array : task.arrays)
      if (array.lanes > 1) require_sharing(array);
    return exists;
  }

  triple block() const {
    const auto index = [this](builtin axis) {
      const int variable = task.variable_of(task.existing(axis));
      return variable < 0 ? 0 : concrete.variables[variable].first;
    };
    return {index(builtin::bx), index(builtin::by), index(builtin::bz)};
  }

  /// The located request, with each active lane's address.
  request& addresses() {
    concrete.values(task.address, evaluator.asked.active, evaluator.asked.address);
    return evaluator.asked;
  }

 private:
  /// The fast path for the usual set of changed variables. The stale nodes are then known, and recomputing their sums
  /// and products in order is several times faster than evaluating them on demand.
  void forget_what_changed() {
    const variable_set changed = std::exchange(concrete.changed, 0) | task.from_arrays;
    if (changed != usually_changed_) {
      concrete.changed = changed;
      return;
    }
    for (const int at : usually_stale_) {
      const node& it = task.nodes[at];
      concrete.computed[at] = concrete.reached[at] = 0;
      if (it.op == operation::variable) {
        const integer value = concrete.variables[it.value].first;
        concrete.views[at] = {at, 0, value, magnitude(value)};
        concrete.computed[at] = ~lane_mask{0};
      } else if (class_of(it.op) == op_class::ring) {
        const lane_mask ready = concrete.computed[it.a] & concrete.computed[it.b];
        if (ready != 0 && concrete.run_affine(at, it)) concrete.computed[at] = ready;
      }
    }
  }

  /// Only the lanes that read the array count, so a guard may switch off part of a group.
  void require_sharing(const bound_array& array) {
    for (int first = 0; first < task.warp_size; first += array.lanes) {
      const lane_mask readers = concrete.computed[array.value] & first_lanes(array.lanes) << first;
      const interval values = readers == 0 ? interval{0, 0} : concrete.range(array.value, readers);
      if (values.low == values.high) continue;
      problem it(trouble::lanes_differ, array.name);
      it.size = array.lanes;
      it.value = values.low;
      it.other_value = values.high;
      throw problem(it);
    }
  }

  [[noreturn]] void throw_fault() {
    problem it(trouble::arithmetic);
    it.fault = concrete.fault;
    for (const bound_array& array : task.arrays) {
      if (it.fault != fault::outside_table || (concrete.computed[array.value] >> concrete.faulty_lane & 1) == 0)
        continue;
      const integer index = concrete.in_lane(array.index, concrete.faulty_lane);
      if (it.kind == trouble::outside_array || contains({0, array.size - 1}, index)) continue;
      it.kind = trouble::outside_array;
      it.name = array.name;
      it.index = index;
      it.size = array.size;
    }
    evaluator.record_fault();
    throw_at(it, found.outside);
  }

  [[noreturn]] static void throw_at(problem it, const witness& seen) {
    it.block = seen.block;
    it.warp = seen.warp;
    it.lane = seen.lane;
    throw problem(it);
  }

  variable_set usually_changed_ = 0;
  std::vector<int> usually_stale_;
};

}  // namespace coalescing::detail
