// A description of an access as a tree, and its analysis by visiting every lane of every request. Apart from
// `cost_of`, which is held against hardware elsewhere, it shares nothing with the library.
#pragma once

#include <coalesce/hardware/targets.hpp>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace plain {

// clang-format off
enum class kind {
  number, tx, ty, tz, lane, warp, bx, by, grid_x, symbol,
  add, subtract, multiply, divide, remainder, shift_left, shift_right, bit_and, bit_or, bit_xor,
  less, less_equal, equal, not_equal, both, either, min, max, select, hash, table, popcount
};
inline constexpr const char* kind_names[] = {
  "", "tx", "ty", "tz", "lane", "warp", "bx", "by", "grid_x", "s",
  "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", "==", "!=", "&&", "||", "min", "max", "select", "hash", "table",
  "popcount"
};
// clang-format on

struct tree;
using expression = std::shared_ptr<const tree>;
struct tree {
  kind is;
  long long value;
  expression a, b, c;
};

inline expression leaf(kind is, long long value = 0) { return std::make_shared<tree>(tree{is, value, {}, {}, {}}); }
inline expression number(long long value) { return leaf(kind::number, value); }
inline expression node(kind is, expression a, expression b = {}, expression c = {}) {
  return std::make_shared<tree>(tree{is, 0, std::move(a), std::move(b), std::move(c)});
}
inline expression operator+(const expression& a, const expression& b) { return node(kind::add, a, b); }
inline expression operator*(const expression& a, long long b) { return node(kind::multiply, a, number(b)); }

inline std::string text(const expression& e) {
  const std::string name = kind_names[static_cast<int>(e->is)];
  if (!e->a) return e->is == kind::number || e->is == kind::symbol ? name + std::to_string(e->value) : name;
  if (e->is < kind::min) return "(" + text(e->a) + " " + name + " " + text(e->b) + ")";
  return name + "(" + text(e->a) + (e->b ? ", " + text(e->b) : "") + (e->c ? ", " + text(e->c) : "") + ")";
}

constexpr int hash(long long a, long long b) {
  return static_cast<int>(((a % 1009) * 37 + (b % 1009) * (a % 7) + 100000) % 61);
}
inline constexpr long long table[] = {3, 0, 17, 8, 8, 40, 2, 33};
constexpr long long ones_in(long long a) { return a == 0 ? 0 : a % 2 + ones_in(a / 2); }

enum class sort { loop, range, param, data };
struct symbol {
  sort is;
  long long first, step, count;
  expression begin, end, by;  // of a range
  int group = 1;              // of data: the lanes that share a value
};

struct bound {
  expression index, extent;
};

struct access {
  const coalescing::architecture* gpu;
  coalescing::space space;
  coalescing::op op;
  int width;
  std::array<long long, 3> block;
  std::array<long long, 2> grid;
  std::vector<symbol> symbols;
  expression guard, address;
  std::vector<bound> bounds;
  expression facts = {};   // about the params; none if empty
  expression blocks = {};  // the grid's size along x, if params give it; `grid` then only limits the enumeration
};

/// One request. A range's value is its turn, and data has a value for each lane.
struct point {
  long long bx = 0, by = 0, warp = 0;
  std::vector<std::array<long long, 64>> values;
};

struct undefined {};
/// A value of 61 bits or more, of which the library promises nothing.
struct too_large {};

class thread {
 public:
  thread(const access& of, const point& at, int lane)
      : of_(of), at_(at), lane_(lane), rank_(at.warp * of.gpu->lanes + lane) {}

  /// The largest magnitude of a sum, difference, product or left shift so far. A shift by 32 or more counts as 2^60.
  mutable long long largest_step = 0;

  bool exists() const {
    const long long before = largest_step;  // the host computes these
    const bool is_launched = (!of_.facts || (*this)(of_.facts) != 0) && (!of_.blocks || at_.bx < (*this)(of_.blocks));
    largest_step = before;
    return is_launched && rank_ < of_.block[0] * of_.block[1] * of_.block[2];
  }

  bool runs() const {
    if (!exists()) return false;
    for (std::size_t i = 0; i < of_.symbols.size(); ++i)
      if (of_.symbols[i].is == sort::range && value_of(i) >= (*this)(of_.symbols[i].end)) return false;
    return true;
  }

  long long operator()(const expression& e) const {
    switch (e->is) {
      case kind::number: return e->value;
      case kind::tx: return rank_ % of_.block[0];
      case kind::ty: return rank_ / of_.block[0] % of_.block[1];
      case kind::tz: return rank_ / (of_.block[0] * of_.block[1]);
      case kind::lane: return lane_;
      case kind::warp: return at_.warp;
      case kind::bx: return at_.bx;
      case kind::by: return at_.by;
      case kind::grid_x: return of_.blocks ? thread(of_, at_, lane_)(of_.blocks) : of_.grid[0];
      case kind::symbol: return value_of(static_cast<std::size_t>(e->value));
      case kind::both: return (*this)(e->a) != 0 && (*this)(e->b) != 0 ? 1 : 0;
      case kind::either: return (*this)(e->a) != 0 || (*this)(e->b) != 0 ? 1 : 0;
      case kind::select: return (*this)((*this)(e->a) != 0 ? e->b : e->c);
      default: break;
    }
    const long long a = (*this)(e->a);
    const long long b = e->b ? (*this)(e->b) : 0;
    const long long result = apply(e->is, a, b);
    if (std::llabs(result) >= 1LL << 61) throw too_large{};
    const bool shifts = e->is == kind::shift_left || e->is == kind::shift_right;
    const bool can_grow = e->is <= kind::multiply || e->is == kind::shift_left || (e->is == kind::divide && b < 0);
    const bool overflows_int =
        a == static_cast<int>(a) && b == static_cast<int>(b) && result != static_cast<int>(result);
    const bool changes_nothing = (result == a && has_one_value(e->b)) || (result == b && has_one_value(e->a));
    if (can_grow && !changes_nothing && (overflows_int || !has_one_value(e)))
      largest_step = std::max(largest_step, std::llabs(result));
    if (shifts && b > 31 && !has_one_value(e)) largest_step = 1LL << 60;
    return result;
  }

  /// Constants are folded in a wider type than the steps of an index.
  bool has_one_value(const expression& e) const {
    if (e && e->is == kind::select && has_one_value(e->a))
      return has_one_value(thread(of_, at_, lane_)(e->a) != 0 ? e->b : e->c);
    if (!e || e->a) return !e || (has_one_value(e->a) && has_one_value(e->b) && has_one_value(e->c));
    const long long threads = of_.block[0] * of_.block[1] * of_.block[2];
    switch (e->is) {
      case kind::ty: return of_.block[1] == 1;
      case kind::tz: return of_.block[2] == 1;
      case kind::warp: return threads <= of_.gpu->lanes;
      case kind::bx:
        return of_.grid[0] == 1 ||
               (of_.blocks && has_one_value(of_.blocks) && thread(of_, at_, lane_)(of_.blocks) == 1);
      case kind::by: return of_.grid[1] == 1;
      case kind::symbol: return of_.symbols[e->value].count == 1;
      default: return e->is == kind::number || e->is == kind::grid_x;
    }
  }

 private:
  long long value_of(std::size_t i) const {
    const symbol& it = of_.symbols[i];
    if (it.is == sort::range) return (*this)(it.begin) + at_.values[i][0] * (*this)(it.by);
    return at_.values[i][it.is == sort::data ? lane_ : 0];
  }

  static long long product(long long a, long long b) {
    long long result = 0;
    if (__builtin_mul_overflow(a, b, &result) || result == LLONG_MIN) throw too_large{};
    return result;
  }

  static long long apply(kind is, long long a, long long b) {
    if ((is == kind::divide || is == kind::remainder) && b == 0) throw undefined{};
    if ((is == kind::shift_left || is == kind::shift_right) && (b < 0 || b > 60)) throw undefined{};
    if (is == kind::table && (a < 0 || a > 7)) throw undefined{};
    if (is == kind::popcount && a < 0) throw undefined{};
    switch (is) {
      case kind::add: return a + b;
      case kind::subtract: return a - b;
      case kind::multiply: return product(a, b);
      case kind::divide: return a / b;
      case kind::remainder: return a % b;
      case kind::shift_left: return product(a, 1LL << b);
      case kind::shift_right: return a >> b;
      case kind::bit_and: return a & b;
      case kind::bit_or: return a | b;
      case kind::bit_xor: return a ^ b;
      case kind::less: return a < b ? 1 : 0;
      case kind::less_equal: return a <= b ? 1 : 0;
      case kind::equal: return a == b ? 1 : 0;
      case kind::not_equal: return a != b ? 1 : 0;
      case kind::min: return std::min(a, b);
      case kind::max: return std::max(a, b);
      case kind::hash: return hash(a, b);
      case kind::popcount: return ones_in(a);
      default: return table[a];
    }
  }

  const access& of_;
  const point& at_;
  int lane_;
  long long rank_;
};

/// The side of a `select` that is never taken does not count.
inline bool uses_data(const access& of, const point& at, const expression& e) {
  if (!e) return false;
  if (e->is == kind::select && thread(of, at, 0).has_one_value(e->a))
    return uses_data(of, at, thread(of, at, 0)(e->a) != 0 ? e->b : e->c);
  if (e->is != kind::symbol) return uses_data(of, at, e->a) || uses_data(of, at, e->b) || uses_data(of, at, e->c);
  const symbol& it = of.symbols[e->value];
  return it.is == sort::data || uses_data(of, at, it.begin) || uses_data(of, at, it.by);
}

struct outcome {
  coalescing::cost cost;
  bool running = false, misaligned = false, outside = false, is_undefined = false, is_too_large = false;
  long long largest_step = 0;  // of the guard and the indices
};

inline outcome run(const access& of, const point& at) {
  outcome result;
  coalescing::request asked{of.space, of.op, of.width};
  try {
    for (int lane = 0; lane < of.gpu->lanes; ++lane) {
      const thread in(of, at, lane);
      if (!in.runs()) continue;
      result.running = true;
      in.largest_step = 0;
      const bool passes = in(of.guard) != 0;
      result.largest_step = std::max(result.largest_step, in.largest_step);
      if (!passes) continue;
      for (const bound& it : of.bounds) in(it.index);
      result.largest_step = std::max(result.largest_step, in.largest_step);
      asked.set(lane, in(of.address));
      result.misaligned = result.misaligned || asked.address[lane] % of.width != 0;
      for (const bound& it : of.bounds)
        result.outside = result.outside || in(it.index) < 0 || (it.extent && in(it.index) >= in(it.extent));
    }
    result.cost = coalescing::detail::checked_cost(*of.gpu, asked);
    // The manual: whatever pattern indices from memory have is chance.
    const auto cause = result.cost.cause;
    if (cause >= coalescing::cause::off_sector && cause <= coalescing::cause::stride && uses_data(of, at, of.address))
      result.cost.cause = coalescing::cause::scattered;
  } catch (const undefined&) {
    result.is_undefined = true;
  } catch (const too_large&) {
    result.is_too_large = true;
  }
  return result;
}

struct summary {
  long long requests = 0, transactions = 0, ideal = 0;  // over all choices of the run-time values
  int best = 1 << 20, worst = 0, excess = 0, degree = 0, lines = 0, partial_sectors = 0;
  double efficiency = 1;
  unsigned causes = 0;
  bool misaligned = false, outside = false, is_undefined = false, is_too_large = false;
  long long largest_step = 0;

  void add(const outcome& it) {
    misaligned = misaligned || it.misaligned;
    outside = outside || it.outside;
    is_undefined = is_undefined || it.is_undefined;
    is_too_large = is_too_large || it.is_too_large;
    largest_step = std::max(largest_step, it.largest_step);
    if (it.cost.transactions == 0) return;
    ++requests;
    transactions += it.cost.transactions;
    ideal += it.cost.ideal;
    best = std::min(best, it.cost.transactions);
    worst = std::max(worst, it.cost.transactions);
    excess = std::max(excess, it.cost.excess());
    degree = std::max(degree, it.cost.degree);
    lines = std::max(lines, it.cost.lines);
    partial_sectors = std::max(partial_sectors, it.cost.partial_sectors);
    efficiency = std::min(efficiency, it.cost.efficiency());
    if (it.cost.excess() != 0) causes |= 1U << static_cast<int>(it.cost.cause);
  }
};

/// Returns whether any lane's loops were still running. `fill` chooses the data of one request.
template <class Fill>
bool enumerate_symbols(const access& of, point& at, std::size_t next, summary& all, Fill& fill) {
  if (next == of.symbols.size()) {
    const outcome it = run(of, at);
    all.add(it);
    return it.running;
  }
  const symbol& it = of.symbols[next];
  bool running = false;
  for (long long i = 0; it.is == sort::range || i < (it.is == sort::data ? 2 : it.count); ++i) {
    at.values[next][0] = it.is == sort::range ? i : it.first + i * it.step;
    if (it.is == sort::data) fill(it, at.values[next]);
    const bool now = enumerate_symbols(of, at, next + 1, all, fill);
    if (it.is == sort::range && !now) break;
    running = running || now;
  }
  return running;
}

template <class Fill>
summary enumerate(const access& of, Fill fill) {
  summary all;
  point at;
  at.values.resize(of.symbols.size());
  for (at.by = 0; at.by < of.grid[1]; ++at.by)
    for (at.bx = 0; at.bx < of.grid[0]; ++at.bx)
      for (at.warp = 0; at.warp * of.gpu->lanes < of.block[0] * of.block[1] * of.block[2]; ++at.warp)
        enumerate_symbols(of, at, 0, all, fill);
  return all;
}

}  // namespace plain
