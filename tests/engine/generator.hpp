// Seeded accesses: a third with random parts of real kernels, a third in the whole shape of one, a third arbitrary.
#pragma once

#include "enlarger.hpp"
#include "plain_model.hpp"

#include <coalesce/hardware/amd.hpp>
#include <initializer_list>
#include <random>

namespace plain {

/// Seeds from here up give arbitrary accesses with `popcount`. Lower ones draw no number for it, so that the figures
/// in docs/figures.md keep their accesses.
inline constexpr unsigned first_popcount_seed = 4'000'000'000;
/// Seeds from here up to those give the shapes of real kernels, with some operations in their other usual spelling.
inline constexpr unsigned first_respelled_seed = 3'000'000'000;

/// Seeds from here up to those give any of the accesses, rewritten with constants near 2^30 and above.
inline constexpr unsigned first_large_seed = 2'000'000'000;
/// Seeds from here up to those add facts that relate the sizes, and a grid that follows from them.
inline constexpr unsigned first_seed_with_facts = 1'000'000'000;

class generator {
 public:
  explicit generator(unsigned seed)
      : random_(seed),
        counts_bits_(seed >= first_popcount_seed),
        respells_(seed >= first_respelled_seed && !counts_bits_),
        enlarges_(seed >= first_large_seed && seed < first_respelled_seed),
        states_facts_(seed >= first_seed_with_facts && seed < first_large_seed) {}

  access next() {
    namespace co = coalescing;
    made_ = {};
    made_.gpu = pick({&co::sm_90.rules, &co::sm_90.rules, &co::sm_90.rules, &co::sm_90.rules, &co::sm_13.rules,
                      &co::sm_10.rules, &co::sm_20.rules, &co::cdna3.rules});
    do {
      made_.space =
          pick({co::space::global, co::space::global, co::space::shared, co::space::shared, co::space::constant});
      made_.op = pick({co::op::load, co::op::load, co::op::store, co::op::atomic});
      made_.width = pick({1, 2, 4, 4, 4, 4, 8, 16});
    } while (!co::detail::rule_for(*made_.gpu, made_.space, made_.op, made_.width, 0).exists);
    made_.block = pick<std::array<long long, 3>>({{32, 1, 1},
                                                  {32, 1, 1},
                                                  {64, 1, 1},
                                                  {128, 1, 1},
                                                  {32, 4, 1},
                                                  {16, 4, 1},
                                                  {8, 8, 1},
                                                  {8, 2, 4},
                                                  {20, 1, 1},
                                                  {48, 2, 1},
                                                  {5, 7, 3}});
    room_ = 2400 / (1 + made_.block[0] * made_.block[1] * made_.block[2] / 32);
    made_.guard = number(1);
    element_bytes_ = chance(95) ? made_.width : std::max(1, made_.width / 2);
    made_.grid = {count({1, 1, 3, 9, 70, 130}), count({1, 1, 1, 2, 5})};
    const expression offset = counts_bits_                                   ? arbitrary()
                              : respells_ || chance(states_facts_ ? 60 : 33) ? everyday()
                              : chance(50)                                   ? kernel_like()
                                                                             : arbitrary();
    made_.address = offset * element_bytes_;
    if (respells_) respell_access();
    if (enlarges_) made_ = enlarger(random_()).rewritten(made_);
    if (states_facts_) state_facts();
    return made_;
  }

  /// Data that makes trouble: all alike, evenly spread, of two levels, or at random.
  void operator()(const symbol& of, std::array<long long, 64>& values) {
    const long long stride = pick({0, 1, 2, 8, 16, 32, -1, -2});
    const long long start = below(of.count);
    for (long long lane = 0; lane < 64; ++lane)
      values[lane] = of.first + of.step * (stride >= 0    ? (start + lane * stride) % of.count
                                           : stride == -1 ? below(of.count)
                                                          : below(2) * start);
    for (int lane = 63; lane >= 0; --lane) values[lane] = values[lane / of.group];
  }

 private:
  long long below(long long end) { return static_cast<long long>(random_() % end); }
  bool chance(int percent) { return below(100) < percent; }
  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(static_cast<long long>(values.size()))];
  }

  /// A number of values that the plain enumeration can still afford.
  long long count(std::initializer_list<long long> wanted) {
    const long long chosen = std::max(1LL, std::min(pick(wanted), room_));
    room_ /= chosen;
    return chosen;
  }

  expression add_symbol(const symbol& it) {
    made_.symbols.push_back(it);
    return leaf(kind::symbol, static_cast<long long>(made_.symbols.size()) - 1);
  }
  expression loop() {
    return add_symbol(
        {sort::loop, pick({0, 0, 1, -2}), pick({1, 1, 2, 8, 32, -1}), count({2, 4, 7, 33, 100}), {}, {}, {}});
  }
  expression param() {
    const long long step = pick({1, 1, 1, 2, 4, 8, 32});
    return add_symbol({sort::param,
                       step * pick({0, 0, 1, 4, 32}) + (chance(10) ? 1 : 0),
                       step,
                       count({3, 40, 70, 100, 300}),
                       {},
                       {},
                       {}});
  }
  expression data() {
    return add_symbol(
        {sort::data, pick({0, 0, 3}), pick({1, 1, 4}), pick({2, 8, 256, 5000}), {}, {}, {}, pick({1, 1, 1, 2, 8, 16})});
  }
  expression size() { return chance(60) ? param() : number(pick({17, 64, 100, 340, 1000, 2051})); }

  void require(const expression& condition) { made_.guard = node(kind::both, made_.guard, condition); }

  expression kernel_like() {
    expression x = leaf(kind::bx) * made_.block[0] + leaf(kind::tx);
    expression y = leaf(kind::by) * made_.block[1] + leaf(kind::ty);
    const expression columns = size();
    if (chance(12) && room_ > 8) {  // a grid-stride loop, after the size that it runs to
      room_ /= 8;
      x = add_symbol({sort::range, 0, 0, 0, x, columns, leaf(kind::grid_x) * made_.block[0]});
    } else if (chance(15)) {
      x = x + loop();
    } else if (chance(8)) {  // a flat index taken apart
      y = node(kind::divide, x, node(kind::max, columns, number(1)));
      x = node(kind::remainder, x, node(kind::max, columns, number(1)));
    }
    if (chance(25)) x = x + number(pick({-1, 1, -2, 32}));
    if (chance(30)) require(node(kind::less_equal, number(0), x));
    if (chance(60)) require(node(kind::less, x, columns));
    if (chance(10)) x = node(kind::min, node(kind::max, x, number(0)), columns + number(-1));
    if (chance(6)) x = node(kind::remainder, x + (chance(50) ? number(1) : columns + number(-1)), columns);
    if (chance(6)) x = node(kind::select, node(kind::equal, x, number(0)), columns + number(-1), x + number(-1));
    if (chance(6))
      x = node(pick({kind::bit_xor, kind::bit_and, kind::bit_or}), x, number(pick({32, 96, 256, 1023, -64, -65})));
    if (chance(12))
      require(node(pick({kind::less, kind::less_equal}), chance(50) ? loop() : param(), chance(50) ? x : y));
    if (chance(8)) require(node(kind::not_equal, data(), number(0)));
    if (chance(8)) x = chance(50) ? data() * 32 + leaf(kind::lane) : x + data();
    const expression rows = chance(30) ? (chance(40) ? columns : size()) : expression{};
    if (rows && chance(75)) require(node(kind::less, y, rows));
    if (chance(15)) std::swap(x, y);
    const expression pitch = chance(40) ? columns : size();
    expression offset =
        chance(35) ? x + y * 0 : node(kind::multiply, chance(15) ? y + leaf(kind::tz) * 5 : y, pitch) + x;
    if (rows && chance(30)) {
      made_.bounds = {{offset, node(kind::multiply, rows, pitch)}};
    } else {
      made_.bounds = {{x, chance(50) ? columns : expression{}}, {y, rows}};
    }
    return layout(offset);
  }

  expression small_size(long long count_wanted) {
    const long long step = pick({1, 1, 1, 2, 4});
    return add_symbol({sort::param, step * pick({1, 1, 3, 15, 33}), step, count({count_wanted}), {}, {}, {}});
  }
  void require_less(const expression& a, const expression& b) { require(node(kind::less, a, b)); }
  /// Mostly the number, and sometimes one that is off by one, as a fault would be.
  expression about(long long value) { return number(value + (chance(88) ? 0 : pick({-1, 1}))); }

  /// The kernels whose sizes are open: they need products, quotients and remainders of run-time values.
  expression everyday() {
    room_ = 2400 * 6 / (1 + made_.block[0] * made_.block[1] * made_.block[2] / 32);
    made_.grid = {count({1, 2, 4}), count({1, 2})};
    const expression w = small_size(pick({9, 40}));
    const expression h = chance(70) ? small_size(5) : number(pick({3, 7, 57}));
    const expression area = node(kind::multiply, w, h);
    expression offset;
    switch (below(8)) {
      case 0: offset = stencil(w, h); break;
      case 1: offset = flat_index(w, h); break;
      case 2: offset = tiles(w, h); break;
      case 3: offset = peeled_row(w, h); break;
      case 4: offset = halo(w, h); break;
      case 5: offset = filter(w, h); break;
      case 6: offset = partners(w, area); break;
      default: offset = shared_rows(w, area);
    }
    if (made_.bounds.empty()) made_.bounds = {{offset, area}};
    return offset;
  }

  void state_facts() {
    std::vector<std::size_t> params;
    for (std::size_t i = 0; i < made_.symbols.size(); ++i)
      if (made_.symbols[i].is == sort::param) params.push_back(i);
    if (params.empty()) return;
    const std::size_t first = params[below(static_cast<long long>(params.size()))];
    const std::size_t second = params[below(static_cast<long long>(params.size()))];
    const auto some_value = [&](std::size_t of) {
      return made_.symbols[of].first + made_.symbols[of].step * below(made_.symbols[of].count);
    };
    const expression a = leaf(kind::symbol, static_cast<long long>(first));
    const expression b = leaf(kind::symbol, static_cast<long long>(second));
    const long long typical = some_value(first);
    const expression facts[] = {
        node(kind::less_equal, node(kind::multiply, a, b), number(typical * some_value(second))),
        node(kind::less_equal, a, b + about(0)),
        node(kind::equal, node(kind::remainder, a, number(pick({2, 3, 8}))), about(0)),
        node(kind::equal, node(kind::bit_and, a, number(pick({1, 3, 6}))), about(0)),
        node(kind::equal, a, b * pick({1, 2}) + about(0)),
        node(kind::less, number(typical), a + b)};
    made_.facts = facts[below(6)];
    if (chance(40)) made_.facts = node(pick({kind::both, kind::both, kind::either}), made_.facts, facts[below(6)]);
    if (chance(50)) return;
    const expression items = chance(50) ? a : node(kind::multiply, a, b);
    const expression needed = node(kind::divide, items + about(made_.block[0] - 1), number(made_.block[0]));
    made_.blocks = node(kind::min, needed, number(made_.grid[0]));
  }

  void respell_access() {
    made_.guard = respelled(made_.guard);
    made_.address = respelled(made_.address);
    for (bound& it : made_.bounds) it.index = respelled(it.index);
  }

  expression respelled(const expression& e) {
    if (!e || !e->a) return e;
    const expression a = respelled(e->a);
    const expression b = respelled(e->b);
    if (chance(50)) return node(e->is, a, b, respelled(e->c));
    switch (e->is) {
      case kind::remainder: return node(kind::subtract, a, node(kind::multiply, node(kind::divide, a, b), b));
      case kind::divide: return node(kind::divide, node(kind::subtract, a, node(kind::remainder, a, b)), b);
      case kind::less: return node(kind::both, node(kind::less_equal, a, b + about(0)), node(kind::not_equal, a, b));
      case kind::min: return node(kind::select, node(kind::equal, a, b + about(1)), b, a);
      default: return node(e->is, a, b, respelled(e->c));
    }
  }

  expression stencil(const expression& w, const expression& h) {
    const auto neighbour = [&](const expression& at, const expression& extent) {
      const expression next = at + number(pick({-1, 0, 1}));
      if (chance(30)) {
        require_less(at, extent);
        return chance(60) ? node(kind::min, node(kind::max, next, number(0)), extent + about(-1))
                          : node(kind::remainder, chance(85) ? next + extent : next, extent);
      }
      require_less(about(0), at);
      require_less(at, extent + about(-1));
      return next;
    };
    const expression x = neighbour(leaf(kind::bx) * made_.block[0] + leaf(kind::tx), w);
    expression y = neighbour(leaf(kind::by) * made_.block[1] + leaf(kind::ty), h);
    if (made_.block[2] == 1) return node(kind::multiply, y, w) + x;
    const expression depth = small_size(3);
    const expression offset =
        node(kind::multiply, node(kind::multiply, neighbour(leaf(kind::tz), depth), h) + y, w) + x;
    made_.bounds = {{offset, node(kind::multiply, node(kind::multiply, w, h), depth)}};
    return offset;
  }

  expression flat_index(expression w, const expression& h) {
    if (chance(30)) w = number(pick({5, 18, 48, 57}));
    const expression i = leaf(kind::bx) * made_.block[0] + leaf(kind::tx);
    const expression depth = number(pick({1, 2, 9}));
    const expression area = node(kind::multiply, w, h);
    if (chance(70)) {
      require_less(i, node(kind::multiply, area, depth) + about(0));
    } else {
      require_less(node(kind::divide, i, w), node(kind::multiply, h, depth) + about(0));
      if (chance(30)) require_less(about(0), node(kind::divide, i, w));
    }
    const expression plane = chance(50) ? node(kind::divide, i, area) : node(kind::divide, node(kind::divide, i, w), h);
    const auto shifted = [&](const expression& at, const expression& extent) {
      if (chance(50)) return at;
      const expression moved = at + add_symbol({sort::loop, -1, 1, 3, {}, {}, {}});
      require_less(about(-1), moved);
      require_less(moved, extent + about(0));
      return moved;
    };
    const expression row = shifted(node(kind::remainder, node(kind::divide, i, w), h), h);
    const expression column = shifted(node(kind::remainder, i, w), w);
    const expression pitch = chance(60) ? w : w + number(pick({1, 8}));
    const expression offset = chance(85) ? node(kind::multiply, node(kind::multiply, plane, h) + row, pitch) + column
                                         : node(kind::multiply, node(kind::multiply, plane, pitch) + column, h) + row;
    made_.bounds = {{offset, node(kind::multiply, node(kind::multiply, pitch, h), depth)}};
    return offset;
  }

  expression tiles(const expression& w, const expression& h) {
    const long long side = pick({4, 8, 16});
    const expression across = node(kind::divide, w + about(side - 1), number(side));
    const expression tile = leaf(kind::bx) * 2 + leaf(kind::by);
    const expression x =
        node(kind::remainder, tile, across) * side + node(kind::remainder, leaf(kind::tx), number(side));
    const expression y = node(kind::divide, tile, across) * side + node(kind::divide, leaf(kind::tx), number(side));
    if (chance(90)) require_less(x, w);
    if (chance(90)) require_less(y, h);
    return node(kind::multiply, y, w) + x;
  }

  expression peeled_row(const expression& w, const expression& h) {
    const expression start = node(kind::multiply, leaf(kind::bx), w);
    const expression past = node(kind::remainder, start, number(4));
    const expression rest = node(kind::subtract, about(4), past);
    expression head = chance(50) ? node(kind::select, node(kind::less, number(0), past), rest, number(0))
                                 : node(kind::bit_and, rest, number(3));
    if (chance(30)) head = node(kind::min, head, w);
    const expression vectors = node(kind::divide, node(kind::subtract, w, head), number(4));
    const expression first =
        start + head + add_symbol({sort::range, 0, 0, 0, leaf(kind::tx), vectors, number(made_.block[0])}) * 4;
    require_less(leaf(kind::bx), h);
    made_.bounds = {{first + about(3), node(kind::multiply, w, h)}};
    element_bytes_ = std::max(1, made_.width / 4);
    return first;
  }

  expression halo(const expression& w, const expression& h) {
    const long long side = pick({6, 10, 18, 34});
    const expression k = leaf(kind::warp) * 32 + leaf(kind::lane);
    const expression x = leaf(kind::bx) * (side - 2) + node(kind::remainder, k, number(side)) + number(-1);
    const expression y = leaf(kind::by) * 2 + node(kind::divide, k, number(side)) + number(-1);
    for (const auto& [at, extent] : {std::pair(x, w), std::pair(y, h)}) {
      require_less(about(-1), at);
      require_less(at, extent + about(0));
    }
    return node(kind::multiply, y, w) + x;
  }

  /// A filter whose radius is open, so that the guard can cut a warp at both ends.
  expression filter(const expression& w, const expression& h) {
    const expression own = leaf(kind::bx) * made_.block[0] + leaf(kind::tx);
    const expression x = node(kind::subtract, own * pick({1, 1, 2, -1}), param()) + number(pick({0, 0, 40}));
    if (chance(50)) require_less(own, w);
    require_less(about(-1), x);
    require_less(x, w + about(0));
    require_less(leaf(kind::by), h);
    return node(kind::multiply, leaf(kind::by), w) + (chance(80) ? x : node(kind::remainder, x * 5, number(16)));
  }

  expression partners(const expression& w, const expression& area) {
    const expression i = leaf(kind::bx) * made_.block[0] + leaf(kind::tx);
    if (chance(70)) require_less(i, area);
    if (chance(40))
      return node(kind::remainder, i * pick({1, 1, 3, 4}) + about(0), w * pick({1, 1, 2, 8})) * pick({1, 1, 2});
    const expression distance =
        node(kind::shift_left, number(pick({1, 3})), add_symbol({sort::param, 0, 1, count({7}), {}, {}, {}}));
    const expression partner =
        node(pick({kind::bit_xor, kind::bit_or, kind::bit_and}), i, chance(60) ? distance : w + leaf(kind::ty));
    require_less(partner, area + about(0));
    return partner;
  }

  expression shared_rows(const expression& w, const expression& area) {
    const expression key = data();
    const expression within = node(kind::remainder, leaf(kind::lane), number(made_.symbols.back().group));
    if (chance(50)) {
      require_less(within, w);
      return (chance(50) ? key * pick({8, 12, 32}) : node(kind::multiply, key, w)) + within;
    }
    require_less(key, area);
    require(node(kind::either, node(kind::equal, node(kind::remainder, key, number(2)), number(1)),
                 node(kind::less, key, area + about(-1))));
    return node(kind::divide, key, number(2)) * 2 + number(1);
  }

  expression layout(const expression& offset) {
    if (chance(70)) return offset;
    if (chance(30)) return offset + node(kind::divide, offset, number(pick({32, 24, 128}))) * pick({1, 4});
    if (chance(30)) return node(kind::divide, offset, number(8)) * 48 + node(kind::remainder, offset, number(8));
    return node(kind::bit_xor, offset,
                node(kind::bit_and, node(kind::shift_right, offset, number(pick({3, 5}))), number(pick({7, 31, 56}))));
  }

  expression arbitrary() {
    pool_ = {leaf(kind::tx),   leaf(kind::tx),   leaf(kind::tx), leaf(kind::ty), leaf(kind::tz),
             leaf(kind::lane), leaf(kind::warp), leaf(kind::bx), leaf(kind::bx), leaf(kind::by)};
    for (long long i = below(3); i > 0; --i)
      pool_.insert(pool_.end(), 3, chance(45) ? loop() : chance(80) ? param() : data());
    if (chance(50)) require(condition(2));
    expression offset = value(static_cast<int>(2 + below(3)));
    if (chance(60)) made_.bounds = {{offset, chance(50) ? size() : expression{}}};
    return offset;
  }

  expression constant() { return number(pick({1, 2, 3, 4, 5, 7, 8, 16, 24, 31, 32, 33, 64, 100, -1, -4, -8, -13})); }

  expression condition(int depth) {
    if (depth > 0 && chance(25))
      return node(pick({kind::both, kind::either}), condition(depth - 1), condition(depth - 1));
    const expression left = value(depth);
    return node(pick({kind::less, kind::less, kind::less_equal, kind::equal, kind::not_equal}), left,
                chance(50) ? constant() : value(1));
  }

  expression value(int depth) {
    if (depth == 0 || chance(12)) return chance(15) ? constant() : pool_[below(static_cast<long long>(pool_.size()))];
    const expression a = value(depth - 1);
    if (counts_bits_ && chance(30)) return node(kind::popcount, chance(70) ? a : a + constant());
    const long long which = below(100);
    if (which < 32) return node(pick({kind::add, kind::add, kind::subtract}), a, value(depth - 1));
    if (which < 48) return node(kind::multiply, a, chance(75) ? constant() : value(0));
    if (which < 62)
      return node(pick({kind::divide, kind::remainder}), a, chance(80) ? constant() : value(0) + constant());
    if (which < 68)
      return node(pick({kind::shift_left, kind::shift_right}), a,
                  chance(75) ? number(below(6)) : node(kind::remainder, value(0), number(5)));
    if (which < 82)
      return node(pick({kind::bit_and, kind::bit_or, kind::bit_xor}), a, chance(60) ? constant() : value(depth - 1));
    if (which < 88) return node(pick({kind::min, kind::max}), a, value(depth - 1));
    if (which < 91) return node(kind::hash, a, value(0));
    if (which < 93) return node(kind::table, chance(80) ? node(kind::bit_and, a, number(7)) : a);
    const expression test = condition(1);
    return which < 95 ? test : node(kind::select, test, a, value(depth - 1));
  }

  std::mt19937 random_;
  bool counts_bits_, respells_, enlarges_, states_facts_;
  access made_;
  long long room_ = 0;
  long long element_bytes_ = 0;
  std::vector<expression> pool_;
};

}  // namespace plain
