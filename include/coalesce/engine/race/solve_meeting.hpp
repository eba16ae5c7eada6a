// Asks the linear solver whether two threads of a meeting can touch one byte. This is the two-thread reduction of
// GPUVerify: the threads are unknowns like any other, so one answer covers all of them, and all run-time values.
#pragma once

#include <coalesce/engine/race/confirm.hpp>
#include <coalesce/engine/race/linearize.hpp>

namespace coalescing::detail::races {

/// The values that each unknown may take in one question.
struct domains {
  progression of[max_unknowns];
};

constexpr domains whole_domains(const meeting& pair) {
  domains all{};
  for (int i = 0; i < pair.unknown_count; ++i) all.of[i] = {0, 1, pair.unknowns[i].count};
  return all;
}

class meeting_solver {
 public:
  bool has_model = false;  // which the interpreter may have rejected
  integer model[max_unknowns] = {};

  constexpr meeting_solver(const meeting& pair, const domains& allowed) : pair_(pair), allowed_(allowed) {}

  constexpr integer work() const { return arithmetic_.work; }

  /// `yes` only once the interpreter has confirmed the race, which is then in `found`.
  constexpr answer solve(integer most_work, finding& found) {
    const linear_form first = offset(0);
    const linear_form second = offset(1);
    arithmetic_.require(arithmetic_.not_negative(difference(first, second, pair_.views[0].task->rule.width - 1)));
    arithmetic_.require(arithmetic_.not_negative(difference(second, first, pair_.views[1].task->rule.width - 1)));
    if (arithmetic_.is_false) return answer::no;
    require_two_threads();
    if (pair_.turns[0] != no_unknown)
      arithmetic_.require(arithmetic_.less(unknown(pair_.turns[0]).form, unknown(pair_.turns[1]).form));
    for (int view = 0; view < pair_.view_count; ++view)
      arithmetic_.require(
          holds(view, view < 2 ? pair_.views[view].task->guard : running_of(pair_.views[view]), view < 2));
    require_shared_data();

    const answer result = arithmetic_.satisfy(most_work);
    if (result != answer::yes) return result;
    for (int i = 0; i < pair_.unknown_count; ++i)
      model[i] = (has_column_ >> i & 1) != 0 ? unknowns_[i].form.value_at(arithmetic_.model) : allowed_.of[i].first;
    arithmetic_.work += confirm_work;
    has_model = true;
    return confirm(pair_, model, found) ? answer::yes : answer::unknown;
  }

  /// Whether intervals alone show that a condition never holds.
  constexpr bool never_holds(int view, int at) { return holds(view, at, true) == formula::nothing; }

 private:
  static constexpr integer confirm_work = 4000;
  static constexpr int max_amounts = 224;
  static constexpr int max_depth = 48;  // nvcc allows calls 200 deep

  /// For each node of a view, one more than the number of its amount, and of its two clauses; 0 until they are made.
  struct translated {
    short amounts[max_nodes];
    short clauses[2][max_nodes];
  };

  constexpr const amount& unknown(int index) {
    if ((has_column_ >> index & 1) != 0) return unknowns_[index];
    has_column_ |= 1ULL << index;
    const progression& values = allowed_.of[index];
    const amount steps = arithmetic_.any_within({0, values.count > max_bound ? infinity : values.count - 1});
    if (pair_.unknowns[index].is_param && steps.form.size == 1)
      arithmetic_.prefer_one |= column_set{1} << steps.form.terms[0].column;  // 0 is a poor divisor
    return unknowns_[index] = stepped(steps, values.first, values.step);
  }

  constexpr amount stepped(const amount& steps, integer first, integer step) {
    const amount value{affine(steps.form, step, first), sum(scaled(steps.range, step), {first, first})};
    return value.form.lost ? arithmetic_.any_within(value.range) : value;
  }

  constexpr amount variable(int view, int index) {
    const step_number number = pair_.views[view].variables[index];
    const progression& values = pair_.views[view].task->variables[index].values;
    const integer first = values.first + number.plus * values.step;
    return number.unknown == no_unknown ? exactly(first) : stepped(unknown(number.unknown), first, values.step);
  }

  constexpr amount value(int view, int at) {
    const node& it = pair_.views[view].task->nodes[at];
    if (it.op == operation::number) return exactly(it.value);
    if (const int known = done_[view].amounts[at]; known != 0) return amounts_[known - 1];
    if (amount_count_ == max_amounts || depth_ == max_depth) return arithmetic_.any_within(any_integer);
    const int slot = amount_count_++;
    ++depth_;
    amounts_[slot] = compute_value(view, at, it);
    --depth_;
    done_[view].amounts[at] = static_cast<short>(slot + 1);
    return amounts_[slot];
  }

  constexpr amount compute_value(int view, int at, const node& it) {
    if (it.op == operation::lane) return unknown(pair_.lanes[pair_.views[view].side]);
    if (it.op == operation::variable || it.op == operation::data) return variable(view, static_cast<int>(it.value));
    if (it.op == operation::step) return value(view, it.a);
    if (it.op == operation::call) return call(view, it);
    if (it.op >= operation::add && it.op <= operation::bit_xor) {
      const amount left = value(view, it.a);
      return arithmetic_.apply(it.op, left, value(view, it.b));
    }
    const bool selects = it.op == operation::select;
    if (!selects && !is_condition(it.op)) return arithmetic_.any_within(any_integer);
    const int taken = holds(view, selects ? it.a : at, true);
    const int not_taken = holds(view, selects ? it.a : at, false);
    if (taken == formula::nothing) return selects ? value(view, it.c) : exactly(0);
    const amount then = selects ? value(view, it.b) : exactly(1);
    if (not_taken == formula::nothing) return then;
    return arithmetic_.choose(taken, then, not_taken, selects ? value(view, it.c) : exactly(0));
  }

  /// A function may be undefined where a guard keeps it from being called, so it is known only by its range. A table
  /// is safe to read.
  constexpr amount call(int view, const node& it) {
    const job& task = *pair_.views[view].task;
    const callee& function = task.callees[it.value];
    const amount index = function.size > 0 ? value(view, task.nodes[it.a].a) : exactly(-1);
    if (!index.is_constant() || !contains({0, function.size - 1}, index.range.low))
      return arithmetic_.any_within(function.values);
    integer entry[1] = {};
    const lane_source argument{entry, 0, index.range.low};
    return function.call(function.context, &argument, 1, entry) < infinity ? exactly(entry[0])
                                                                           : arithmetic_.any_within(function.values);
  }

  /// The clause that a condition is true, or that it is false.
  constexpr int holds(int view, int at, bool wanted) {
    short& known = done_[view].clauses[wanted ? 1 : 0][at];
    constexpr int offset = 1 - formula::nothing;
    if (depth_ == max_depth) return formula::anything;
    ++depth_;
    if (known == 0) known = static_cast<short>(make_clause(view, pair_.views[view].task->nodes[at], wanted) + offset);
    --depth_;
    return known - offset;
  }

  constexpr int make_clause(int view, const node& it, bool wanted) {
    if (it.op == operation::number) return (it.value != 0) == wanted ? formula::anything : formula::nothing;
    if (it.op == operation::logical_not) return holds(view, it.a, !wanted);
    if (it.op == operation::logical_and) {
      const int first = holds(view, it.a, wanted);
      const int second = holds(view, it.b, wanted);
      return wanted ? arithmetic_.both(first, second) : arithmetic_.either(first, second);
    }
    if (it.op != operation::less && it.op != operation::equal) return formula::anything;
    const linear_form a = value(view, it.a).form;
    const linear_form b = value(view, it.b).form;
    if (it.op == operation::less) return wanted ? arithmetic_.less(a, b) : arithmetic_.at_most(b, a);
    return wanted ? arithmetic_.equal(a, b) : arithmetic_.differ(a, b);
  }

  /// In bytes from the buffer's base.
  constexpr linear_form offset(int side) {
    const job& task = *pair_.views[side].task;
    const linear_form address = value(side, task.address).form;
    return difference(address, value(side, task.base_address).form);
  }

  constexpr amount warp(int side) { return value(side, pair_.views[side].task->existing(builtin::warp)); }

  constexpr amount thread(int side) {
    const amount first = stepped(warp(side), 0, pair_.views[side].task->warp_size);
    return arithmetic_.apply(operation::add, first, unknown(pair_.lanes[side]));
  }

  constexpr void require_two_threads() {
    if (!pair_.key.across_warps && one_thread_can_race(pair_)) return;
    const linear_form first = (pair_.key.across_warps ? warp(0) : thread(0)).form;
    const linear_form second = (pair_.key.across_warps ? warp(1) : thread(1)).form;
    arithmetic_.require(is_symmetric(pair_) ? arithmetic_.less(first, second) : arithmetic_.differ(first, second));
  }

  /// Lanes that share data have one value of it, unless they are in different turns.
  constexpr void require_shared_data() {
    for_each_shared_data(pair_, [this](int first, int second, int lanes) {
      const amount group = arithmetic_.apply(operation::divide, thread(0), exactly(lanes));
      const amount other_group = arithmetic_.apply(operation::divide, thread(1), exactly(lanes));
      int excuse = arithmetic_.differ(group.form, other_group.form);
      for_each_own_loop(pair_, [&](int turn, int other_turn) {
        const linear_form mine = unknown(turn).form;
        excuse = arithmetic_.either(excuse, arithmetic_.differ(mine, unknown(other_turn).form));
      });
      const linear_form mine = unknown(first).form;
      arithmetic_.require(arithmetic_.either(arithmetic_.equal(mine, unknown(second).form), excuse));
    });
  }

  const meeting& pair_;
  const domains& allowed_;
  linearizer arithmetic_{};
  unsigned long long has_column_ = 0;
  amount unknowns_[max_unknowns] = {};
  int amount_count_ = 0, depth_ = 0;
  amount amounts_[max_amounts] = {};
  translated done_[2 + max_loop_depth] = {};
};

}  // namespace coalescing::detail::races
