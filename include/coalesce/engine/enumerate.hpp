// The engine's second entry: visits every request of a job whose run-time values are known. It runs on the host, at
// run time, and throws a `problem` if it cannot go on.
#pragma once

#include <coalesce/engine/count/request_cursor.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// Which requests to visit. Host threads can share a launch: each takes one of `shares` slices of its outermost axis.
struct enumeration_scope {
  integer most_requests = integer{1} << 32;
  integer share = 0;
  integer shares = 1;
};

template <class Visitor>
class enumerator {
 public:
  enumerator(request_cursor& at, const enumeration_scope& scope, Visitor& visit)
      : at_(at), task_(at.task), scope_(scope), visit_(visit) {
    order_variables();
    at_.expect_changes(task_.turns != 0 || depth_ == 0 ? 0 : 1U << order_[depth_ - 1]);
  }

  void run() {
    const integer count = depth_ == 0 ? 1 : task_.variables[order_[0]].values.count;
    for (integer turn = count * scope_.share / scope_.shares; turn < count * (scope_.share + 1) / scope_.shares;
         ++turn) {
      if (depth_ != 0) at_.set_turn(order_[0], turn);
      visit_variables(1);
    }
  }

 private:
  /// Blocks, then warps, then loops: arrays are then read in about the order of their indices. A job that only makes
  /// checks also goes through its small unknowns, such as the elements of a vector.
  void order_variables() {
    variable_set left = 0;
    integer requests = 1;
    for (int i = 0; i < task_.variable_count; ++i) {
      const variable& it = task_.variables[i];
      if (it.values.count == 1 || (task_.turns >> i & 1) != 0 ||
          (it.role != role::counted && (task_.costs || it.values.count > max_lanes)))
        continue;
      left |= 1U << i;
      requests = times(requests, it.values.count);
    }
    if (requests > scope_.most_requests) throw_past_limit(trouble::too_many_requests, scope_.most_requests);
    for (const builtin axis : {builtin::bz, builtin::by, builtin::bx}) {
      const int block = task_.variable_of(task_.existing(axis));
      if (block < 0 || (left >> block & 1) == 0) continue;
      order_[depth_++] = block;
      left &= ~(1U << block);
    }
    for (; left != 0; left &= left - 1) order_[depth_++] = COALESCE_DETAIL_CTZ(left);
  }

  void visit_variables(int level) {
    if (level >= depth_) return visit_ranges(0);
    for (integer turn = 0, count = task_.variables[order_[level]].values.count; turn < count; ++turn) {
      at_.set_turn(order_[level], turn);
      visit_variables(level + 1);
    }
  }

  void visit_ranges(int next) {
    while (task_.turns != 0 && next < task_.named_count && task_.named[next].running < 0) ++next;
    if (task_.turns == 0 || next == task_.named_count) return visit_request();
    for (integer turn = 0;; ++turn) {
      at_.set_turn(task_.variable_of(task_.named[next].turn), turn);
      if (!at_.is_running(next)) return;
      visit_ranges(next + 1);
    }
  }

  void visit_request() {
    if (++visited_ > scope_.most_requests) throw_past_limit(trouble::too_many_requests, scope_.most_requests);
    if (at_.locate()) visit_();
  }

  request_cursor& at_;
  const bound_job& task_;
  enumeration_scope scope_;
  Visitor& visit_;
  int order_[max_variables] = {};
  int depth_ = 0;
  integer visited_ = 0;
};

/// Calls `visit()` with the cursor at each request that has an active lane. Does not change the cursor's buffer base.
template <class Visitor>
void enumerate(request_cursor& at, const enumeration_scope& scope, Visitor visit) {
  enumerator<Visitor>(at, scope, visit).run();
}

}  // namespace coalescing::detail
