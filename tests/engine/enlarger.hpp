// Rewrites an access with constants near 2^30 and above. Most values stay as they were, so that bounds and guards are
// as tight as before, but a proof about them multiplies large numbers.
#pragma once

#include <random>

#include "plain_model.hpp"

namespace plain {

class enlarger {
 public:
  explicit enlarger(unsigned long long seed) : random_(static_cast<unsigned>(seed)) {}

  access rewritten(access it) {
    for (symbol& each : it.symbols) {
      if (each.is == sort::range) each.end = rewritten(each.end);
      if (each.is == sort::range) each.begin = rewritten(each.begin);
      offsets_.push_back(each.is != sort::range && chance(60) ? (1LL << 30) + (chance(50) ? 0 : 1LL << 29) : 0);
      each.first += offsets_.back();
    }
    it.guard = rewritten(it.guard);
    it.address = rewritten(it.address);
    for (bound& each : it.bounds)
      each = {chance(10) ? almost_zero(each.index) : rewritten(each.index), rewritten(each.extent)};
    return it;
  }

 private:
  bool chance(unsigned percent) { return random_() % 100 < percent; }

  long long large() {
    const long long near[] = {1LL << 30, 1LL << 30, 1LL << 31, 1LL << 32, 3LL << 29, 1LL << 40};
    return near[random_() % 6] + (chance(70) ? 0 : static_cast<long long>(random_() % 65) - 32);
  }

  /// 0 in a small launch, but not in any.
  expression almost_zero(const expression& e) {
    return chance(50) ? node(kind::divide, e, number(large())) : node(kind::shift_right, e, number(29 + random_() % 5));
  }

  expression rewritten(const expression& e) {
    if (!e) return e;
    expression same = e->a ? node(e->is, rewritten(e->a), rewritten(e->b), rewritten(e->c)) : e;
    if (e->is == kind::symbol && offsets_[e->value] != 0) same = same + number(-offsets_[e->value]);
    if (rewrites_ == 3 || !chance(6)) return same;
    ++rewrites_;
    const long long by = large();
    switch (random_() % 5) {
      case 0: return node(kind::divide, same * by, number(by));
      case 1: return same + number(by) + number(-by);
      case 2: return node(kind::remainder, same, number(by));
      case 3: return node(kind::min, same, number(by));
      default: return same + almost_zero(leaf(kind::bx) * 256 + leaf(kind::tx));
    }
  }

  std::mt19937 random_;
  std::vector<long long> offsets_;
  int rewrites_ = 0;
};

}  // namespace plain
