// A program's control-flow graph, with one node per instruction, and the reconvergence point of each branch.
#pragma once

#include <coalesce/audit/binary/listing.hpp>
#include <coalesce/audit/code/program.hpp>

namespace coalescing::detail::auditing {

class control_flow {
 public:
  struct node {
    std::vector<int> next;     // within its function; after a call, the instruction that the call returns to
    std::vector<int> callees;  // the first instruction of each function that it may call
    std::vector<int> callers;  // of a return: each instruction that it may return to
    bool ends = false;         // it may exit, or return
    bool goes_anywhere = false;
    bool always_calls = false;
    bool only_traps = false;  // every way from here ends in a trap or a failed assertion
    int join = -1;            // the first instruction that all ways from here reach; -1 if there is none
  };

  std::vector<node> nodes;

  control_flow(const listing& text, const step_program& code) : nodes(text.instructions.size()) {
    std::vector<int> functions;
    for (const auto& [name, index] : text.labels)
      if (!starts_with(name, ".L")) functions.push_back(index);
    std::sort(functions.begin(), functions.end());
    for (int at = 0; at < size(); ++at) connect(at, text, code, functions);

    const auto function_of = [&](int at) { return std::upper_bound(functions.begin(), functions.end(), at); };
    for (int at = 0; at < size(); ++at) {
      if (text.instructions[at].opcode != "RET") continue;
      for (int call = 0; call + 1 < size(); ++call)
        for (const int callee : nodes[call].callees)
          if (function_of(callee) == function_of(at)) nodes[at].callers.push_back(call + 1);
    }
    find_joins();
    find_ways_to_traps();
  }

  int size() const { return static_cast<int>(nodes.size()); }

  /// Every instruction that can run between a branch and a join, those of called functions too.
  std::vector<int> region(int branch) const { return region(branch, nodes[branch].join); }
  std::vector<int> region(int branch, int join) const {
    enum : char { unseen, in_callee, at_own_level };
    std::vector<char> seen(nodes.size(), unseen);
    std::vector<int> found;
    std::vector<std::pair<int, char>> waiting = {{branch, at_own_level}};
    while (!waiting.empty()) {
      const auto [at, level] = waiting.back();
      waiting.pop_back();
      if (seen[at] >= level || (at == join && level == at_own_level)) continue;
      if (seen[at] == unseen) found.push_back(at);
      seen[at] = level;
      for (const int next : nodes[at].next) waiting.emplace_back(next, level);
      for (const int callee : nodes[at].callees) waiting.emplace_back(callee, in_callee);
      for (const int caller : nodes[at].callers)
        if (level == at_own_level) waiting.emplace_back(caller, level);
      for (int any = 0; nodes[at].goes_anywhere && any < size(); ++any) waiting.emplace_back(any, at_own_level);
    }
    return found;
  }

 private:
  void connect(int at, const listing& text, const step_program& code, const std::vector<int>& functions) {
    const sass_instruction& it = text.instructions[at];
    node& here = nodes[at];
    bool falls_through = true;
    for (const step& each : code.steps[at]) {
      if (each.does < action::jump || each.does > action::trap) continue;
      const bool is_sure = each.in[0] < 0 && code.constants[~each.in[0]].lane[0] == yes;
      falls_through = !is_sure || each.does == action::jump_if_diverged || it.opcode == "CALL";
      if (it.opcode == "CALL" && each.does == action::jump) {
        here.callees = each.target >= 0 ? std::vector<int>{each.target} : functions;
        here.always_calls = is_sure;
      } else if (each.does >= action::exit || it.opcode == "RET") {
        here.ends = true;
        here.only_traps = each.does == action::trap && is_sure;
      } else if (each.target >= 0) {
        here.next.push_back(each.target);
      } else {
        for (const std::string& label : it.branch_targets)
          if (text.labels.count(label) != 0) here.next.push_back(text.labels.at(label));
        here.goes_anywhere = here.next.empty();
      }
    }
    if (falls_through && at + 1 < size()) here.next.push_back(at + 1);
  }

  void find_ways_to_traps() {
    const auto all_trap = [this](const std::vector<int>& some) {
      return !some.empty() && std::all_of(some.begin(), some.end(), [this](int at) { return nodes[at].only_traps; });
    };
    for (bool changed = true; changed;) {
      changed = false;
      for (auto it = nodes.rbegin(); it != nodes.rend(); ++it)
        if (!it->only_traps && !it->ends && (all_trap(it->next) || (it->always_calls && all_trap(it->callees))))
          it->only_traps = changed = true;
    }
  }

  /// The instructions that can reach `end` without passing a claimed one, in reverse postorder of the reversed graph.
  std::vector<int> reaching(int end, const std::vector<std::vector<int>>& previous, std::vector<bool> claimed) const {
    std::vector<int> order;
    std::vector<std::pair<int, std::size_t>> stack = {{end, 0}};
    claimed[end] = true;
    while (!stack.empty()) {
      auto& [at, tried] = stack.back();
      if (tried == previous[at].size()) {
        order.push_back(at);
        stack.pop_back();
      } else if (const int before = previous[at][tried++]; !claimed[before]) {
        claimed[before] = true;
        stack.emplace_back(before, 0);
      }
    }
    std::reverse(order.begin(), order.end());
    return order;
  }

  /// A join is an immediate post-dominator. If all exits counted, `if (a) { if (b) return; } rest` would have none,
  /// though the remaining lanes do reconverge at `rest`. So the exit that most instructions reach claims them as its
  /// own graph, without the edges to other exits. The next exit then claims what is left.
  void find_joins() {
    std::vector<std::vector<int>> previous(nodes.size());
    for (int at = 0; at < size(); ++at)
      for (const int next : nodes[at].next) previous[next].push_back(at);
    std::vector<bool> claimed(nodes.size());
    std::multimap<std::size_t, int, std::greater<>> ends;
    for (int at = size() - 1; at >= 0; --at)
      if (nodes[at].ends) ends.emplace(reaching(at, previous, claimed).size(), at);
    for (const auto& [reach, end] : ends) {
      if (claimed[end]) continue;
      const std::vector<int> graph = reaching(end, previous, claimed);
      for (const int at : graph) claimed[at] = true;
      find_post_dominators(graph);
    }
  }

  /// Cooper, Harvey and Kennedy's iteration, on the reversed graph. Its exit comes first.
  void find_post_dominators(const std::vector<int>& graph) {
    std::vector<int> place(nodes.size(), -1), parent(graph.size(), -1);
    for (std::size_t i = 0; i < graph.size(); ++i) place[graph[i]] = static_cast<int>(i);
    parent[0] = 0;
    for (bool changed = true; changed;) {
      changed = false;
      for (std::size_t i = 1; i < graph.size(); ++i) {
        int common = -1;
        for (const int next : nodes[graph[i]].next) {
          int other = place[next];
          if (other < 0 || parent[other] < 0) continue;
          while (common >= 0 && common != other) common > other ? common = parent[common] : other = parent[other];
          common = other;
        }
        changed = changed || parent[i] != common;
        parent[i] = common;
      }
    }
    for (std::size_t i = 1; i < graph.size(); ++i) nodes[graph[i]].join = graph[parent[i]];
  }
};

}  // namespace coalescing::detail::auditing
