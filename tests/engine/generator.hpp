// Seeded accesses: half in the shapes of real kernels, half arbitrary.
#pragma once

#include "plain_model.hpp"

#include <coalesce/hardware/amd.hpp>
#include <initializer_list>
#include <random>

namespace plain {

class generator {
 public:
  explicit generator(unsigned seed) : random_(seed) {}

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
    made_.grid = {count({1, 1, 3, 9, 70, 130}), count({1, 1, 1, 2, 5})};
    const expression offset = chance(50) ? kernel_like() : arbitrary();
    made_.address = chance(95) ? offset * made_.width : offset * std::max(1, made_.width / 2);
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
    return add_symbol({sort::data, pick({0, 0, 3}), pick({1, 1, 4}), pick({2, 8, 256, 5000}), {}, {}, {}});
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
  access made_;
  long long room_ = 0;
  std::vector<expression> pool_;
};

}  // namespace plain
