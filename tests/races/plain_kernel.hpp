// A kernel as a plain tree, and a simulation that runs each thread and counts its barriers. It shares nothing with the
// library.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace plain {

// 't' is the thread, 'b' the block and 'n' a size. 'k' and 'l' count the loops around a step. A step may have a fixed
// loop 'j', a loop 'r' from the thread's index to 'n', and data 'd'.
using values = std::array<long long, 128>;

inline constexpr int table[8] = {5, 2, 7, 0, 3, 6, 1, 4};
inline constexpr int own_turns = 3;
inline constexpr int data_values = 2;

struct formula {
  std::string op;  // a C++ operator, "min", "table", a symbol, or empty for a constant
  long long constant = 0;
  std::vector<formula> operands{};

  long long at(const values& in) const {
    if (operands.empty()) return op.empty() ? constant : in[op[0]];
    const long long a = operands[0].at(in);
    if (op == "table") return table[a];
    if (op == "&&" || op == "||") return (a != 0) == (op == "||") ? a != 0 : operands[1].at(in) != 0;
    const long long b = operands[1].at(in);
    switch (op[0]) {
      case '+': return a + b;
      case '-': return a - b;
      case '*': return a * b;
      case '/': return a / b;
      case '%': return a % b;
      case '&': return a & b;
      case '|': return a | b;
      case '^': return a ^ b;
      case '=': return a == b;
      case '!': return a != b;
      case '>': return op.size() == 2 ? a >> b : a > b;
      case '<': return op.size() == 2 ? a << b : a < b;
      default: return std::min(a, b);
    }
  }

  bool uses(char symbol) const {
    return op == std::string(1, symbol) ||
           std::any_of(operands.begin(), operands.end(), [&](const formula& it) { return it.uses(symbol); });
  }
};

enum class sort { load, store, atomic, sync_warp, sync_threads, fixed_loop, loop_to_n, any_loop };

struct statement {
  sort is;
  int step = 0;  // of an access
  int buffer = 0;
  int width = 4;
  formula index{};  // in widths
  formula guard{"", 1};
  char counter = 0;  // of a loop
  int turns = 0;     // of a fixed one
  std::vector<statement> body{};

  bool uses(char symbol) const { return index.uses(symbol) || guard.uses(symbol); }
};

struct kernel {
  int threads;
  long long largest_n;
  std::vector<statement> body;
};

struct touch {
  int step, thread;
  sort is;
  int block_barriers, all_barriers;  // that the thread has passed

  bool races_with(const touch& other) const {
    const bool together =
        thread / 32 == other.thread / 32 ? all_barriers == other.all_barriers : block_barriers == other.block_barriers;
    return together && thread != other.thread && (is != other.is || is == sort::store);
  }
};

/// The touches of each word of each buffer, in one block.
struct simulation {
  std::map<std::pair<int, long long>, std::vector<touch>> words;

  /// Bits 2i and 2i + 1 of `free_turns` are the turns of the i-th loop that has no counter.
  simulation(const kernel& it, long long n, long long block, int free_turns) : threads_(it.threads) {
    now_['n'] = n;
    now_['b'] = block;
    for (now_['t'] = 0; now_['t'] < it.threads; ++now_['t']) {
      block_barriers_ = all_barriers_ = 0;
      free_turns_ = free_turns;
      run(it.body);
    }
  }

  template <class Wanted>
  bool has_race(Wanted wanted) const {
    for (const auto& [word, touches] : words)
      for (const touch& a : touches)
        if (a.is != sort::load)
          for (const touch& b : touches)
            if (a.races_with(b) && (wanted(word.second, a, b) || wanted(word.second, b, a))) return true;
    return false;
  }

 private:
  void run(const std::vector<statement>& body) {
    for (const statement& it : body) {
      if (it.is <= sort::atomic) access(it);
      block_barriers_ += it.is == sort::sync_threads ? 1 : 0;
      all_barriers_ += it.is == sort::sync_threads || it.is == sort::sync_warp ? 1 : 0;
      if (it.is < sort::fixed_loop) continue;
      const long long turns = it.is == sort::fixed_loop  ? it.turns
                              : it.is == sort::loop_to_n ? now_['n'] / 32
                                                         : free_turns_ & 3;
      if (it.is == sort::any_loop) free_turns_ >>= 2;
      for (now_[it.counter] = 0; now_[it.counter] < turns; ++now_[it.counter]) run(it.body);
    }
  }

  void access(const statement& it) {
    const long long end = it.uses('r') ? now_['n'] : now_['t'] + 1;
    const int turns = it.uses('j') ? own_turns : 1;
    const int choices = it.uses('d') ? data_values : 1;
    for (now_['r'] = now_['t']; now_['r'] < end; now_['r'] += threads_)
      for (now_['j'] = 0; now_['j'] < turns; ++now_['j'])
        for (now_['d'] = 0; now_['d'] < choices; ++now_['d'])
          for (int word = 0; word < it.width / 4 && it.guard.at(now_) != 0; ++word)
            words[{it.buffer, it.index.at(now_) * (it.width / 4) + word}].push_back(
                {it.step, static_cast<int>(now_['t']), it.is, block_barriers_, all_barriers_});
  }

  int threads_;
  values now_{};
  int block_barriers_ = 0, all_barriers_ = 0, free_turns_ = 0;
};

}  // namespace plain
