// Seeded global accesses whose indices wrap, mirror, flip or clamp, and so cut a warp into a few runs of lanes.
#pragma once

#include <random>

#include "plain_model.hpp"

namespace plain {

class run_generator {
 public:
  explicit run_generator(unsigned seed) : random_(seed) {}

  access next() {
    namespace co = coalescing;
    const int width = 1 << below(5);
    const symbol lengths{sort::param, below(2) == 0 ? 30 + below(12) : 1 + below(40), 1 + below(2), 6, {}, {}, {}};
    const symbol pads{sort::param, below(30), 1, 7, {}, {}, {}};
    const expression i = leaf(kind::bx) * 32 + leaf(kind::lane);
    expression index = i * (below(8) == 0 ? 2 : below(8) == 0 ? -1 : 1) + number(below(3));
    for (long long folds = 1 + below(2); folds > 0; --folds) index = folded(index);
    const expression guards[] = {number(1),
                                 node(kind::less, i, number(84 + below(2))),
                                 node(kind::less, i, w_ + pad_),
                                 node(kind::less, pad_, i),
                                 node(kind::less, index, w_),
                                 node(kind::less, number(0), node(kind::remainder, i, w_))};
    const expression start = below(2) == 0 ? number(below(2)) : leaf(kind::by) * (1 << below(6));
    return {below(6) == 0 ? &co::sm_20.rules : &co::sm_90.rules,
            co::space::global,
            below(6) == 0 && width == 4 ? co::op::atomic : co::op::load,
            width,
            {32, 1, 1},
            {4, 8},
            {lengths, pads},
            guards[below(6)],
            (start + index) * width,
            {}};
  }

 private:
  long long below(long long end) { return static_cast<long long>(random_() % end); }
  static expression minus(const expression& a, const expression& b) { return node(kind::subtract, a, b); }

  /// A mirror that is off by one or two has a jump where its sides should meet.
  expression folded(const expression& i) {
    const expression by = below(3) == 0 ? number(2 + below(40)) : w_;
    const expression row = node(kind::divide, i, by);
    const expression column = node(kind::remainder, i, by);
    switch (below(11)) {
      case 0: return node(kind::remainder, i + pad_, by);
      case 1: return node(kind::multiply, row, by) + minus(by, column);
      case 2: return node(kind::multiply, row, by + number(below(9))) + column;
      case 3: return node(kind::min, node(kind::max, minus(i, pad_), number(0)), w_);
      case 4: return node(kind::select, node(kind::less, i, pad_), minus(pad_, i) + number(-below(3)), minus(i, pad_));
      case 5: return node(kind::select, node(kind::less, i, w_), i, minus(w_ * 2, i) + number(-below(4)));
      case 6: return row;
      case 7: return node(kind::multiply, row, by) + node(kind::remainder, column + by + number(below(5) - 2), by);
      case 8:
        return node(kind::multiply, node(kind::select, node(kind::less, row, pad_), row + number(1), number(0)), by) +
               column;
      case 9: return node(kind::select, node(kind::less, column, number(1 + below(3))), i + by * 3, i + number(-1));
      default: return node(kind::select, node(kind::less, i, w_), i, i + pad_);
    }
  }

  std::mt19937 random_;
  expression w_ = leaf(kind::symbol, 0), pad_ = leaf(kind::symbol, 1);
};

}  // namespace plain
