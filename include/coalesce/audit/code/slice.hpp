// Keeps only the steps that can reach an address or a branch that matters. In a matrix product that drops every FFMA.
//
// This is a backward slice by strongly live variables: a step is needed if it has an effect, or if a needed step reads
// its result. What a store writes is needed only once a run has seen a needed load read it.
#pragma once

#include <coalesce/audit/code/flow.hpp>
#include <coalesce/audit/code/value.hpp>

#include <bitset>
#include <set>

namespace coalescing::detail::auditing {

class slicer {
 public:
  /// `wanted_stores` are the instructions whose data are needed. Only a forecast sets `keeps_detours`, to count their
  /// time.
  slicer(const listing& text, const control_flow& flow, step_program& code, const std::set<int>& wanted_stores,
         bool keeps_detours)
      : wanted_stores_(wanted_stores),
        flow_(flow),
        code_(code),
        live_(code.steps.size()),
        needed_(code.variable_count) {
    for (int at = 0; at < flow.size(); ++at)
      if (!keeps_detours && is_detour(text, at)) detours_.insert(at);
    for (const int at : detours_)
      for (const int inside : flow.region(at))
        for (step& it : code.steps[inside])
          if (it.does == action::jump) it.setting = static_cast<word>(jump_kind::detour);
    do {
      while (propagate()) {
      }
    } while (keep_detours_that_matter());
    prune();
  }

 private:
  using variable_set = std::bitset<variables::count>;

  /// A detour is a branch whose sides only compute and then reconverge, like the slow path of a division. Unless one of
  /// its results is needed, all lanes can go straight to the join, and the condition may be unknown.
  bool is_detour(const listing& text, int at) const {
    const control_flow::node& branch = flow_.nodes[at];
    if (text.instructions[at].opcode != "BRA" || branch.next.size() != 2 || branch.join <= at ||
        text.instructions[branch.join].opcode != "BSYNC")
      return false;
    std::set<int> opened, used;
    for (const int inside : flow_.region(at)) {
      for (const step& it : code_.steps[inside]) {
        const bool loops = it.does == action::jump && inside < branch.join && it.target >= 0 && it.target <= inside;
        const bool converges = it.does >= action::open_convergence && it.does <= action::await_convergence;
        const bool is_silent = it.does == action::access && !code_.accesses[it.target].is_counted;
        if (loops || (it.does > action::unknown && it.does != action::jump && !converges && !is_silent)) return false;
        for (const int out : it.out)
          if (variables::is_convergence_barrier(out)) (it.does == action::open_convergence ? opened : used).insert(out);
      }
    }
    return std::includes(opened.begin(), opened.end(), used.begin(), used.end());
  }

  bool keep_detours_that_matter() {
    const std::size_t before = detours_.size();
    for (auto at = detours_.begin(); at != detours_.end();) {
      bool matters = false;
      for (const int inside : flow_.region(*at))
        for (const step& it : code_.steps[inside])
          for (const int out : it.out)
            matters = matters || (out < variables::count && live_[flow_.nodes[*at].join][out]);
      at = matters ? detours_.erase(at) : std::next(at);
    }
    return detours_.size() != before;
  }

  variable_set live_after(int at) const {
    const control_flow::node& node = flow_.nodes[at];
    if (detours_.count(at) != 0) return live_[node.join];
    variable_set live;
    if (node.goes_anywhere) live.set();
    for (const auto* others : {&node.next, &node.callees, &node.callers})
      for (const int other : *others) live |= live_[other];
    return live;
  }

  /// A convergence barrier is always needed, since other lanes look at it.
  bool is_needed(int variable, const variable_set& live) const {
    return variable < variables::count ? live[variable] || variables::is_convergence_barrier(variable)
                                       : needed_[variable];
  }

  /// Moves `live` from after a step to before it, and says how many of the step's inputs are needed: -1 if the step
  /// itself is not.
  int step_back(int at, const step& it, variable_set& live) {
    const bool has_reader = std::any_of(it.out.begin(), it.out.end(), [&](int out) { return is_needed(out, live); });
    int inputs = static_cast<int>(it.in.size());
    if (it.does == action::access) {
      memory_access& memory = code_.accesses[it.target];
      if (!memory.is_counted && !has_reader) return -1;
      memory.has_data = wanted_stores_.count(at) != 0 || memory.atomic == atomic_kind::spin;
      memory.needs_values = has_reader || (is_copy(memory.operation) && memory.has_data);
      if (!memory.has_data) inputs = memory_access::data;
    } else if (it.does == action::bulk_copy) {
      memory_access &source = code_.accesses[it.target], &destination = code_.accesses[it.target + 1];
      source.needs_values = destination.has_data = wanted_stores_.count(at) != 0;
      if (!destination.has_data && static_cast<bulk_kind>(it.setting) == bulk_kind::registers)
        inputs = bulk_input::coordinates;
    } else if (it.does <= action::unknown && !has_reader) {
      return -1;
    } else if (it.does == action::jump && detours_.count(at) != 0) {
      inputs = 0;
    }
    for (const int out : it.out)
      if (out < variables::count && it.does != action::barrier) live.reset(out);
    for (int i = 0; i < inputs; ++i) {
      const int in = it.in[i];
      if (in >= 0 && in < variables::count && !variables::is_convergence_barrier(in)) live.set(in);
      if (in >= variables::count && !needed_[in]) needed_[in] = changed_ = true;
    }
    return inputs;
  }

  bool propagate() {
    changed_ = false;
    for (int at = flow_.size() - 1; at >= 0; --at) {
      variable_set live = live_after(at);
      for (auto it = code_.steps[at].rbegin(); it != code_.steps[at].rend(); ++it) step_back(at, *it, live);
      changed_ = changed_ || live != live_[at];
      live_[at] = live;
    }
    return changed_;
  }

  void prune() {
    code_.constants.push_back(filled_with(yes));
    for (int at = 0; at < flow_.size(); ++at) {
      variable_set live = live_after(at);
      std::vector<step> kept;
      for (auto it = code_.steps[at].rbegin(); it != code_.steps[at].rend(); ++it) {
        const variable_set after = live;
        const int inputs = step_back(at, *it, live);
        if (inputs < 0) continue;
        step& last = *kept.insert(kept.begin(), *it);
        last.in.resize(inputs);
        for (int& out : last.out) out = is_needed(out, after) ? out : -1;
        if (last.does != action::jump || detours_.count(at) == 0) continue;
        last.in = {-static_cast<int>(code_.constants.size())};
        last.target = flow_.nodes[at].join;
      }
      code_.steps[at] = std::move(kept);
    }
  }

  const std::set<int>& wanted_stores_;
  const control_flow& flow_;
  step_program& code_;
  std::vector<variable_set> live_;  // before each instruction
  std::vector<bool> needed_;        // of the temporaries, each of which is written once
  std::set<int> detours_;
  bool changed_ = false;
};

}  // namespace coalescing::detail::auditing
