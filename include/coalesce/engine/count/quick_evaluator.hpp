// Costs requests at run time, where millions of them have only a few distinct costs. Every request takes the fast path,
// and only one with new figures is costed in full and recorded. No other part of the engine uses the quick count.
#pragma once

#include <coalesce/engine/witness/evaluate_request.hpp>
#include <coalesce/hardware/quick_count.hpp>

#include <utility>

namespace coalescing::detail {

class quick_evaluator {
 public:
  explicit quick_evaluator(request_evaluator& full) : full_(full) {}

  /// The cost of the evaluator's current request. The cause may be unset. The result is valid until the next call.
  const cost& located_cost() {
    const job& task = full_.task;
    const lane_view& view = full_.concrete.views[task.address];
    if (task.other_end >= 0 || (view.scale != 0 && task.nodes[view.row].variables != 0)) return count(view, latest_);
    pattern& seen = patterns_[view.offset & (task.rule.shift_period - 1) & (max_patterns - 1)];
    if (repeats(seen, view)) return seen.it;
    seen.active = full_.asked.active;
    seen.view = view;
    return count(view, seen.it);
  }

 private:
  static constexpr int max_patterns = 128;

  /// A cached request whose offsets between lanes depend on no variable.
  struct pattern {
    lane_mask active;
    lane_view view;
    cost it;
  };

  bool repeats(const pattern& seen, const lane_view& view) const {
    return seen.active == full_.asked.active && seen.view.row == view.row && seen.view.scale == view.scale &&
           ((seen.view.offset ^ view.offset) & (full_.task.rule.shift_period - 1)) == 0;
  }

  const cost& count(const lane_view& view, cost& it) {
    if (count_quickly(view, it) && !is_new(it)) return it;
    it = full_.explained_cost();
    full_.weigh(it);
    return it;
  }

  bool count_quickly(const lane_view& view, cost& it) {
    const rule& under = full_.task.rule;
    if (!quick_counter::knows(under)) return false;
    request& asked = full_.asked;
    // One atomic that returns to a line marks the whole report, so each must be inspected until one is found.
    const bool may_cross = under.atomic && under.scheme == scheme::sectors && full_.found.feared.excess == 0;
    const integer reach = (view.reach >> under.width_shift) + 1;
    if (view.scale == under.width && !may_cross)
      return counter_.count(under,
                            {asked.active, full_.concrete.rows[view.row], view.offset >> under.width_shift, reach}, it);
    full_.concrete.values(full_.task.address, asked.active, asked.address);
    if (may_cross && lines_may_cross(asked.address, asked.active, true)) return false;
    for (int lane = 0, end = full_.task.warp_size, shift = under.width_shift; lane < end; ++lane)
      asked.address[lane] >>= shift;
    return counter_.count(under, {asked.active, asked.address, 0, reach}, it);
  }

  /// Whether no request before had these figures.
  bool is_new(const cost& it) {
    lane_mask& by_elements = figures_seen_[it.transactions - 1][it.ideal - 1];
    const lane_mask own = lane_mask{1} << ((it.bytes_used >> full_.task.rule.width_shift) - 1);
    return (std::exchange(by_elements, by_elements | own) & own) == 0;
  }

  request_evaluator& full_;
  cost latest_;
  quick_counter counter_;
  pattern patterns_[max_patterns] = {};
  lane_mask figures_seen_[max_lanes][max_lanes] = {};
};

}  // namespace coalescing::detail
