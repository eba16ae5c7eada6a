// Seeded kernels of three everyday kinds, each sound or spoilt in a small way: accesses to global memory, tiles that
// are filled in part, and rings of copies. And a rewriting of any kernel with constants near 2^30.
#pragma once

#include "generator.hpp"

namespace plain {

class whole_generator : seeded {
 public:
  explicit whole_generator(unsigned seed) : seeded(seed) {}

  kernel on_global_memory() {
    begin();
    made_.blocks = pick({1, 2, 3, any_blocks, any_blocks, blocks_for_n});
    const int home = below(10);
    for (int left = 1 + below(3); left > 0; --left) {
      if (below(3) == 0) made_.body.push_back({sort::sync_threads});
      made_.body.push_back(global_access(below(12) == 0 ? below(10) : home));
    }
    if (below(5) == 0) made_.body = {loop(below(2) == 0, 2, made_.body)};
    return made_;
  }

  kernel with_a_tile() {
    begin();
    columns_ = pick({8, 16, 32, 34});
    rows_ = pick({2, 4, 8, 10});
    order_ = below(columns_ == 34 ? 2 : 6);
    made_.pitches[0] = columns_ + pick({0, 0, 4});
    const int limit = below(4);
    std::vector<statement> body = fill(limit);
    body.push_back({sort::sync_threads});
    for (int left = 1 + below(2); left > 0; --left) body.push_back(read(below(8) == 0 ? below(4) : limit));
    if (below(3) == 0) body.push_back({sort::sync_threads}), body = {loop(below(2) == 0, 2, body)};
    made_.body = body;
    return made_;
  }

  kernel with_a_ring() {
    begin();
    const int stages = 2 + below(4);
    const bool is_open = below(2) == 0;
    const formula tiles = is_open ? with(n_, "/", 32) : constant(stages + below(3));
    const int width = pick({4, 8, 16});
    const auto fetch = [&](const formula& tile) {
      statement copy = access(sort::copy, 0, with(with(with(tile, "%", stages), "*", made_.threads), "+", t_));
      copy.width = width;
      copy.source = with(with(tile, "*", made_.threads), "+", t_);
      statement branch{sort::branch};
      branch.guard = with(tile, "<", with(tiles, "-", slip(20)));
      branch.body = {copy, {sort::commit}};
      copy.guard = branch.guard;
      return slip(12) != 0 ? std::vector<statement>{branch} : std::vector<statement>{copy, {sort::commit}};
    };
    const int ahead = stages - 1 + slip(16) - slip(16);
    if (ahead > 0 && below(2) == 0) {
      made_.body = {loop(false, ahead, fetch(k_))};
    } else {
      for (int tile = 0; tile < ahead; ++tile) append(made_.body, fetch(constant(tile)));
    }
    const bool fetches_first = below(2) == 0;
    statement wait{sort::wait};
    wait.turns = std::max(0, stages - (fetches_first ? 1 : 2) + slip(6) - slip(6));
    const formula partner = below(4) == 0 ? t_ : with(t_, "^", pick({1, 31}));
    statement use = access(sort::load, 0, with(with(with(k_, "%", stages), "*", made_.threads), "+", partner));
    use.width = width;
    const std::vector<statement> next = fetch(with(k_, "+", stages - 1));
    std::vector<statement> turn = fetches_first ? next : std::vector<statement>{};
    append(turn, {wait, {slip(10) != 0 ? sort::sync_warp : sort::sync_threads}});
    if (slip(12) != 0) std::swap(turn.end()[-1], turn.end()[-2]);
    if (!fetches_first) append(turn, next);
    turn.push_back(use);
    if (fetches_first && slip(8) == 0) turn.push_back({sort::sync_threads});
    made_.body.push_back(loop(true, 0, turn));
    made_.body.back().end = tiles;
    return made_;
  }

  /// Values stay as they were in a small launch, but a proof about them multiplies large numbers.
  kernel enlarged(kernel it) {
    it.largest_n = std::min(it.largest_n, 4000LL);
    it.n_offset = below(3) == 0 ? 0 : large();
    enlarge(it.body);
    return it;
  }

 private:
  void begin() { made_ = {pick({32, 64, 64, 96}), pick({300, 0x7fffffff}), {}, 2}; }
  int slip(int odds) { return below(odds) == 0 ? 1 : 0; }
  static void append(std::vector<statement>& to, const std::vector<statement>& more) {
    to.insert(to.end(), more.begin(), more.end());
  }

  statement access(sort is, int buffer, const formula& index, const formula& guard = constant(1)) {
    statement it{is, steps_++, buffer, 4, index, guard};
    it.stride = constant(made_.threads);
    return it;
  }

  statement loop(bool is_open, int turns, const std::vector<statement>& body) const {
    statement it{is_open ? sort::range_loop : sort::fixed_loop};
    it.counter = 'k';
    it.turns = turns;
    it.end = with(n_, "/", 32);
    it.body = body;
    return it;
  }

  statement global_access(int home) {
    const formula i = with(with(b_, "*", made_.threads - slip(24)), "+", t_);
    const formula y = with(with(b_, "*", made_.threads / 32), "+", with(t_, "/", 32));
    const formula x = with(t_, "%", 32);
    const formula width = with(n_, "+", 1);
    statement it = access(static_cast<sort>(pick({0, 1, 1, 2})), first_global, i);
    it.guard = with(i, "<", n_);
    if (home == 1) it.index = with(with(y, "*", with(n_, "-", slip(8))), "+", x), it.guard = with(x, "<", n_);
    if (home == 2) it.index = with(with(b_, "*", n_), "+", r_), it.end = with(n_, "+", slip(6)), it.guard = constant(1);
    if (home == 3)
      it.index = with(with(with(i, "/", width), "*", with(width, "+", 3 - 4 * slip(8))), "+", with(i, "%", width)),
      it.guard = constant(1);
    if (home == 4)
      it.index = with(with(with(i, "%", width), "*", 7), "+", with(i, "/", width)),
      it.guard = with(i, "<", with(width, "*", 7 + slip(6)));
    if (home == 5)
      it.index = r_, it.begin = i, it.guard = constant(1),
      it.stride = with(slip(8) != 0 ? constant(2) : symbol('g'), "*", made_.threads);
    if (home == 6) it.index = with(with(i, "*", 3 - slip(8)), "+", symbol('j'));
    if (home == 7) it.index = b_, it.guard = with(t_, "<", 1 + slip(6));
    if (home == 8) it.index = with(with(n_, "-", 1), "-", i);
    if (home == 9) it.index = with(with(b_, "*", made_.threads), "+", with(t_, "^", pick({0, 0, 1})));
    if (slip(12) != 0) it.index = with(it.index, "+", below(2) == 0 ? constant(1) : symbol('d'));
    return it;
  }

  /// Puts an access at a row and a column of the tile, in this kernel's order of columns.
  statement at(statement it, const formula& row, const formula& column, int limit) const {
    it.row = row;
    it.index = order_ == 2   ? with(column, "^", with(row, "&", 7))
               : order_ == 3 ? with(with(column, "+", row), "%", columns_)
               : order_ == 4 ? with(constant(columns_ - 1), "-", column)
                             : column;
    const formula flat = with(with(row, "*", columns_), "+", column);
    const formula inside = limit == 1 ? with(flat, "<", n_) : with(with(with(b_, "*", columns_), "+", column), "<", n_);
    if ((limit == 1 || limit == 2) && order_ != 2 && order_ != 3) it.guard = with(it.guard, "&&", inside);
    return it;
  }

  std::vector<statement> fill(int limit) {
    const int size = rows_ * columns_;
    const int style = below(4);
    const auto part = [&](int from, int to) {
      statement it = access(sort::store, 0, {});
      const formula flat = style == 0 ? r_ : with(with(with(symbol('j'), "*", made_.threads), "+", t_), "+", from);
      it.begin = with(t_, "+", from);
      it.end = constant(to);
      it.own_turns = (to - from + made_.threads - 1) / made_.threads;
      if (style != 0) it.guard = with(flat, "<", to);
      return style == 1 ? at(it, with(flat, "%", rows_), with(flat, "/", rows_), limit)
                        : at(it, with(flat, "/", columns_), with(flat, "%", columns_), limit);
    };
    const int cut = 1 + below(size - 3);
    if (below(2) == 0) return {part(slip(8), size - slip(8))};
    return {part(0, cut), part(cut + slip(6), size - slip(8))};
  }

  statement read(int limit) {
    statement it = access(below(8) == 0 ? sort::atomic : sort::load, 0, {});
    const int size = rows_ * columns_;
    it.end = constant(size);
    switch (below(4)) {
      case 0: return at(it, with(r_, "%", rows_), with(r_, "/", rows_), limit);
      case 1:
        return at(it, with(with(t_, "/", 8), "%", rows_), with(with(t_, "%", columns_ - 2), "+", symbol('j')), limit);
      case 2: return at(it, with(symbol('d'), "*", rows_ - 1), with(with(t_, "+", n_), "%", columns_), limit);
      default: return at(it, with(r_, "/", columns_), with(r_, "%", columns_), limit);
    }
  }

  long long large() {
    const long long near[] = {1LL << 30, 1LL << 30, 1LL << 31, 1LL << 32, 3LL << 29, 1LL << 40};
    const long long chosen = near[below(6)];
    return chosen + (below(3) != 0 ? 0 : below(65) - 32);
  }

  void enlarge(formula& it) {
    for (formula& operand : it.operands) enlarge(operand);
    if (it.op.empty() || rewrites_ == 3 || below(12) != 0) return;
    ++rewrites_;
    const long long by = large();
    switch (below(5)) {
      case 0: it = with(with(it, "*", by), "/", by); break;
      case 1: it = with(with(it, "+", by), "-", by); break;
      case 2: it = with(it, "%", by); break;
      case 3: it = with(it, "min", by); break;
      default:
        it = with(with(it, "+", with(with(n_, "+", by), "*", 1LL << 20)), "-", with(with(n_, "+", by), "*", 1LL << 20));
    }
  }

  void enlarge(std::vector<statement>& body) {
    for (statement& it : body) {
      if (it.is_access()) enlarge(it.index), enlarge(it.guard);
      enlarge(it.body);
    }
  }

  const formula t_ = symbol('t'), b_ = symbol('b'), n_ = symbol('n'), k_ = symbol('k'), r_ = symbol('r');
  kernel made_{};
  int steps_ = 0, rows_ = 0, columns_ = 0, order_ = 0, rewrites_ = 0;
};

inline bool has_large_constants(unsigned seed) { return seed / 5 % 4 == 3; }

/// Seeds take turns among five kinds of kernel.
inline kernel whole_kernel(unsigned seed) {
  whole_generator generator(seed);
  const kernel made = seed % 5 == 0   ? generator.on_global_memory()
                      : seed % 5 == 1 ? generator.with_a_tile()
                      : seed % 5 == 2 ? generator.with_a_ring()
                                      : kernel_generator(seed, seed % 5 == 3).generate();
  return has_large_constants(seed) ? generator.enlarged(made) : made;
}

}  // namespace plain
