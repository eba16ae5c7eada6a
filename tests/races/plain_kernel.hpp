// A kernel as a plain tree. It shares nothing with the library.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace plain {

// 't' is the thread, 'b' the block, 'g' the grid's size and 'n' a size. 'k' and 'l' count the loops around a step. A
// step may have a fixed loop 'j', a loop 'r' with bounds of its own, and data 'd'.
using values = std::array<long long, 128>;

inline constexpr int table[8] = {5, 2, 7, 0, 3, 6, 1, 4};
inline constexpr int data_values = 2;

struct formula {
  std::string op;  // a C++ operator, "min", "table", a symbol, or empty for a constant
  long long constant = 0;
  std::vector<formula> operands{};

  long long at(const values& in) const {
    if (operands.empty()) return op.empty() ? constant : in[op[0]];
    const long long a = operands[0].at(in);
    if (operands.size() == 1) return table[a];
    if (op.size() == 2 && (op[1] == '&' || op[1] == '|'))
      return (a != 0) == (op[1] == '|') ? a != 0 : operands[1].at(in) != 0;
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

  /// As C++ for a kernel, or `described` as an expression of the library.
  std::string text(bool described = false) const {
    if (op.empty()) return described ? "co::c<" + std::to_string(constant) + ">" : std::to_string(constant);
    if (operands.empty()) return op;
    const std::string first = operands[0].text(described);
    if (op == "table") return described ? "co::lookup<table>(" + first + ")" : "entries[" + first + "]";
    const std::string second = operands[1].text(described);
    return op == "min" ? "min(" + first + ", " + second + ")" : "(" + first + " " + op + " " + second + ")";
  }

  bool uses(char symbol) const {
    return (op.size() == 1 && op[0] == symbol) ||
           std::any_of(operands.begin(), operands.end(), [&](const formula& it) { return it.uses(symbol); });
  }
};

inline formula symbol(char name) { return {std::string(1, name)}; }
inline formula constant(long long value) { return {"", value}; }
inline formula with(const formula& a, const char* op, const formula& b) { return {op, 0, {a, b}}; }
inline formula with(const formula& a, const char* op, long long b) { return with(a, op, constant(b)); }

enum class sort {
  load,
  store,
  atomic,
  copy,
  commit,
  wait,
  sync_warp,
  sync_threads,
  fixed_loop,
  range_loop,
  any_loop,
  branch
};

/// Buffers from this one on are in global memory. A copy reads the last of them.
inline constexpr int first_global = 2;
inline constexpr int copied_buffer = 3;

struct statement {
  sort is;
  int step = 0;  // of an access
  int buffer = 0;
  int width = 4;
  formula index{};                         // in widths
  formula guard{"", 1};                    // of an access or a branch
  formula row{};                           // if the buffer has a pitch
  formula source{};                        // of a copy
  int own_turns = 3;                       // of 'j'
  formula begin{"t"}, end{"n"}, stride{};  // of 'r'; a `range_loop` counts from 0 to `end`
  char counter = 0;                        // of a loop
  int turns = 0;                           // of a fixed loop; of a wait, the groups that it leaves
  std::vector<statement> body{};

  bool is_access() const { return is <= sort::copy; }
  bool uses(char symbol) const {
    return index.uses(symbol) || guard.uses(symbol) || row.uses(symbol) || source.uses(symbol);
  }
};

inline constexpr int any_blocks = 0;
inline constexpr int blocks_for_n = -1;  // one thread for each of 'n'

struct kernel {
  int threads;
  long long largest_n;
  std::vector<statement> body;
  int blocks = any_blocks;
  int pitches[4] = {};     // in words
  long long n_offset = 0;  // the library is given 'n' as a param from here up, less this

  long long blocks_for(long long n, long long if_any) const {
    return blocks == blocks_for_n ? (n + threads - 1) / threads : blocks == any_blocks ? if_any : blocks;
  }

  long long first_word(const statement& it, const values& in) const {
    return it.row.at(in) * pitches[it.buffer] + it.index.at(in) * (it.width / 4);
  }
};

}  // namespace plain
