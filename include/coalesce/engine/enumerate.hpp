// Visits every request of a launch whose run-time values are known. It runs on the host, at run time.
#pragma once

#include <coalesce/engine/search/quick_evaluator.hpp>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace coalescing::detail {

inline constexpr integer max_enumerated = integer{1} << 32;

[[noreturn]] inline void refuse_values(const std::string& reason) {
  throw std::invalid_argument("coalesce: " + reason);
}

inline std::string quoted(integer name) {
  return name > ' ' && name <= '~' ? std::string{'\'', static_cast<char>(name), '\''} : "name " + std::to_string(name);
}

constexpr bool allows(progression facts, integer value) {
  if (!contains(facts.span(), value)) return false;
  return facts.step == 1 || (value - facts.first) % facts.step == 0;
}

[[noreturn]] inline void refuse_value(const std::string& what, const progression& facts, integer value) {
  refuse_values(what + " is " + (value >= infinity ? "2^61 or more" : std::to_string(value)) +
                ", but was described as from " + std::to_string(facts.first) + " to " +
                std::to_string(facts.span().high) + " in steps of " + std::to_string(facts.step));
}

[[noreturn]] inline void refuse_element(integer name, integer index, progression facts, integer value) {
  refuse_value(quoted(name) + " at index " + std::to_string(index), facts, value);
}

/// A job whose unknowns are being given values.
class enumerator {
 public:
  explicit enumerator(const job& described) : task_(described) {
    // Each block must be visited, even if the index does not tell them apart.
    for (int axis = 0; axis < 3 && task_.grid_is == grid_kind::any; ++axis) task_.node_of(along(builtin::bx, axis));
  }

  job& task() { return task_; }

  void give(int at, integer value, const std::string& what) {
    const node& leaf = task_.nodes[at];
    const progression facts =
        leaf.op == operation::number ? progression{leaf.value, 1, 1} : task_.variables[leaf.value].values;
    if (!allows(facts, value)) refuse_value(what, facts, value);
    if (leaf.op != operation::number) task_.variables[leaf.value].values = {value, 1, 1};
  }

  void give_grid(int axis, integer blocks) {
    const std::string what = std::string("grid_dim_") + "xyz"[axis];
    const int size = task_.existing(along(builtin::grid_dim_x, axis));
    const bool is_fixed = task_.grid_is != grid_kind::any;
    const progression facts{is_fixed ? along(task_.grid, axis) : 1, 1, is_fixed ? 1 : along(largest_grid, axis)};
    if (!allows(facts, blocks)) refuse_value(what, facts, blocks);
    if (is_fixed) return;
    if (size >= 0) give(size, blocks, what);
    task_.variables[task_.nodes[task_.existing(along(builtin::bx, axis))].value].values.count = blocks;
  }

  /// Makes a `data` node read an array. It keeps its variable, so that whatever uses it is computed anew each time.
  void give_array(int at, int index, const callee& array, integer name, bool same_in_warp) {
    if (task_.nodes[at].op == operation::number) return;
    if (task_.callee_count == max_callees) task_.full = true;
    const int arguments = task_.binary(operation::argument, index, task_.number(0));
    if (task_.full) return;
    node& leaf = task_.nodes[at];
    task_.variables[leaf.value].values.count = 1;
    from_arrays_ |= leaf.variables;
    for (int other = 0; other < task_.size; ++other)
      if ((task_.nodes[other].variables & leaf.variables) != 0)
        task_.nodes[other].varies = task_.nodes[other].may_fault = true;
    task_.callees[task_.callee_count] = array;
    leaf.op = operation::call;
    leaf.a = arguments;
    leaf.value = task_.callee_count++;
    if (same_in_warp) shared_reads_[shared_count_++] = {name, at, at, -1};
  }

  findings run() {
    if (from_arrays_ != 0) task_.finish(task_.stated_guard);  // a guard that reads an array stays inside its loop
    if (task_.full)
      refuse_values("the access and its array indices have more than " + std::to_string(max_nodes) + " operations");
    concrete_.code = &task_;
    concrete_.changed = ~0U;
    order_variables();
    find_usual_changes();
    // The base is still unknown: the totals cover every one, and are exact if all agree.
    const progression bases = task_.base < 0 ? progression{0, 0, 1} : task_.variables[task_.base].values;
    totals covered{};
    for (integer i = 0; i < bases.count; ++i) {
      if (task_.base >= 0) concrete_.set(task_.base, bases.first + i * bases.step);
      found_.total = {};
      visit(0);
      found_.totals_open = found_.totals_open || (i > 0 && !(covered == found_.total));
      covered.cover(found_.total);
    }
    found_.total = covered;
    found_.width = task_.costs ? task_.rule.width : 0;
    found_.upper_bound_unchecked = !task_.upper_bound_checked;
    return found_;
  }

 private:
  /// Blocks, then warps, then loops: arrays are then read in about the order of their indices.
  void order_variables() {
    variable_set left = 0;
    integer requests = 1;
    for (int i = 0; i < task_.variable_count; ++i) {
      const variable& it = task_.variables[i];
      concrete_.set(i, it.values.first);
      if (it.values.count == 1 || (task_.turns >> i & 1) != 0 ||
          (it.role != role::counted && (task_.costs || it.values.count > max_lanes)))
        continue;
      left |= 1U << i;
      requests = times(requests, it.values.count);
    }
    if (requests > max_enumerated) refuse_size();
    for (const builtin axis : {builtin::bz, builtin::by, builtin::bx}) {
      const variable_set block = task_.existing(axis) < 0 ? 0 : task_.nodes[task_.existing(axis)].variables & left;
      if (block != 0) order_[depth_++] = __builtin_ctz(block);
      left &= ~block;
    }
    for (; left != 0; left &= left - 1) order_[depth_++] = __builtin_ctz(left);
  }

  [[noreturn]] static void refuse_size() {
    refuse_values("the launch has more than " + std::to_string(max_enumerated) + " requests");
  }

  void visit(int level) {
    if (level == depth_) return visit_ranges(0);
    const progression& values = task_.variables[order_[level]].values;
    for (integer i = 0; i < values.count; ++i) {
      concrete_.set(order_[level], values.first + i * values.step);
      visit(level + 1);
    }
  }

  void visit_ranges(int next) {
    while (task_.turns != 0 && next < task_.named_count && task_.named[next].running < 0) ++next;
    if (task_.turns == 0 || next == task_.named_count) return observe();
    for (integer turn = 0;; ++turn) {
      concrete_.set(static_cast<int>(task_.nodes[task_.named[next].turn].value), turn);
      concrete_.changed |= from_arrays_;
      concrete_.restart();
      lane_mask running = concrete_.test(task_.before_loops, task_.rule.lanes);
      for (int i = 0; i <= next; ++i)
        if (task_.named[i].running >= 0) running = concrete_.test(task_.named[i].running, running);
      if (concrete_.fault != fault::none) refuse_fault();
      if (running == 0) return;
      visit_ranges(next + 1);
    }
  }

  /// Mostly the same variables change. The nodes that use them are then known, and in their order the plain sums and
  /// products among them take a fraction of the time that they would on demand.
  void move_to_next_request() {
    const variable_set changed = std::exchange(concrete_.changed, 0) | from_arrays_;
    if (changed != usually_changed_) {
      concrete_.changed = changed;
      return;
    }
    for (const int at : usually_stale_) {
      const node& it = task_.nodes[at];
      concrete_.computed[at] = concrete_.reached[at] = 0;
      if (it.op == operation::variable) {
        const integer value = concrete_.variables[it.value].first;
        concrete_.views[at] = {at, 0, value, magnitude(value)};
        concrete_.computed[at] = ~lane_mask{0};
      } else if (it.op >= operation::add && it.op <= operation::multiply) {
        const lane_mask ready = concrete_.computed[it.a] & concrete_.computed[it.b];
        if (ready != 0 && concrete_.run_affine(at, it)) concrete_.computed[at] = ready;
      }
    }
  }

  void find_usual_changes() {
    usually_changed_ = from_arrays_ | (task_.turns != 0 || depth_ == 0 ? 0 : 1U << order_[depth_ - 1]);
    for (int at = 0; at < task_.size; ++at)
      if ((task_.nodes[at].variables & usually_changed_) != 0) usually_stale_.push_back(at);
  }

  void observe() {
    if (++visited_ > max_enumerated) refuse_size();
    move_to_next_request();
    const cost& it = quickly_.observe();
    if (concrete_.fault != fault::none) refuse_fault();
    if (found_.flaw == flaw::partial_warp)
      refuse_values("a matrix instruction needs the whole warp" + place_of(found_.outside));
    for (int i = 0; i < shared_count_; ++i) {
      const int at = shared_reads_[i].value;
      const interval values =
          concrete_.computed[at] == 0 ? interval{0, 0} : concrete_.range(at, concrete_.computed[at]);
      if (values.low != values.high)
        refuse_values(quoted(shared_reads_[i].name) + " is same_in_warp, but one warp reads " +
                      std::to_string(values.low) + " and " + std::to_string(values.high));
    }
    if (it.transactions == 0 || !task_.costs) return;
    found_.totals_open = found_.totals_open || !it.exact;
    found_.total.add({1, it.transactions, it.ideal});
    found_.average.add({1, static_cast<double>(it.transactions), static_cast<double>(it.bytes_used),
                        static_cast<double>(it.bytes_moved)},
                       1);
  }

  static std::string place_of(const witness& seen) {
    return " in block (" + std::to_string(seen.block.x) + ", " + std::to_string(seen.block.y) + ", " +
           std::to_string(seen.block.z) + "), warp " + std::to_string(seen.warp) + ", lane " +
           std::to_string(seen.lane);
  }

  [[noreturn]] void refuse_fault() {
    constexpr const char* reasons[] = {"",
                                       "division by zero",
                                       "a shift overflows",
                                       "a read outside an array or a table",
                                       "a loop's step is zero",
                                       "a value passes 61 bits"};
    watching_.record_fault();
    refuse_values(reasons[static_cast<int>(found_.fault)] + place_of(found_.outside));
  }

  job task_;
  interpreter concrete_{};
  findings found_{};
  request_evaluator watching_{task_, concrete_, found_, {}};
  quick_evaluator quickly_{watching_};
  variable_set from_arrays_ = 0;
  variable_set usually_changed_ = 0;
  std::vector<int> usually_stale_;
  named_node shared_reads_[max_named] = {};
  int shared_count_ = 0;
  int order_[max_variables] = {};
  int depth_ = 0;
  integer visited_ = 0;
};

}  // namespace coalescing::detail
