// Seeded kernels. Each buffer has a way of giving threads their own elements, and most steps keep to it, so that about
// half of the kernels have no race.
#pragma once

#include <random>

#include "plain_kernel.hpp"

namespace plain {

class seeded {
 protected:
  explicit seeded(unsigned seed) : random_(seed) {}
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }
  int pick(std::initializer_list<int> choices) { return choices.begin()[below(static_cast<int>(choices.size()))]; }

 private:
  std::mt19937 random_;
};

/// With `has_waits`, it also makes copies, commits, waits, guards around barriers, triangular loops and
/// butterflies.
class kernel_generator : seeded {
 public:
  explicit kernel_generator(unsigned seed, bool has_waits = false) : seeded(seed), has_waits_(has_waits) {}

  kernel generate() {
    threads_ = pick({32, 40, 64, 64, 96});
    for (int buffer = 0; buffer < 2; ++buffer) {
      homes_[buffer] = below(7);
      widths_[buffer] = pick({4, 4, 8, 16});
    }
    kernel made{threads_, pick({70, 0x7fffffff}), statements("")};
    made.body.push_back(access(""));
    return made;
  }

 private:
  /// `counters` are those of the loops around, with '-' for one that has none.
  std::vector<statement> statements(const std::string& counters) {
    std::vector<statement> all;
    for (int left = 1 + below(4); left > 0; --left) {
      if (has_waits_ && below(2) == 0) add_ordering(counters, all);
      const int choice = below(counters.size() < 2 ? 12 : 9);
      if (choice < 5) {
        all.push_back(access(counters));
      } else if (choice < 9) {
        all.push_back({choice == 5 ? sort::sync_warp : sort::sync_threads});
      } else {
        const bool is_free = choice == 11 && counters.empty() && free_loops_++ < 2;
        statement loop{is_free ? sort::any_loop : choice == 9 ? sort::fixed_loop : sort::range_loop};
        loop.counter = is_free ? '-' : counters.empty() ? 'k' : 'l';
        loop.turns = 1 + below(4);
        loop.end = has_waits_ && counters == "k" && below(2) == 0 ? with(symbol('k'), "+", below(2))
                                                                  : with(symbol('n'), "/", 32);
        loop.body = statements(counters + loop.counter);
        if (!has_waits_ || below(4) != 0) loop.body.push_back(access(counters + loop.counter));
        all.push_back(loop);
      }
    }
    return all;
  }

  void add_ordering(const std::string& counters, std::vector<statement>& all) {
    statement wait{sort::wait};
    wait.turns = pick({0, 0, 0, 1, 2});
    statement branch{sort::branch};
    switch (below(6)) {
      case 0: return all.push_back({sort::commit});
      case 1: return all.push_back(wait);
      case 2:
        branch.guard = condition(counters);
        branch.body = {below(2) == 0 ? wait : statement{sort::commit}};
        return all.push_back(branch);
      case 3:
        branch.guard = below(2) == 0 ? with(turn(counters), "!=", 0) : with(symbol('n'), ">", 33);
        branch.body = {access(counters), {sort::sync_threads}, access(counters)};
        return all.push_back(branch);
      default: all.insert(all.end(), {{sort::commit}, wait, {sort::sync_threads}});
    }
  }

  /// A small value that is the same in all threads.
  formula turn(const std::string& counters) {
    const char counter =
        counters.empty() ? '-' : counters[static_cast<std::size_t>(below(static_cast<int>(counters.size())))];
    return with(with(counter == '-' ? symbol(below(2) == 0 ? 'n' : 'b') : symbol(counter), "+", below(2)), "%",
                pick({2, 2, 3}));
  }

  formula partner(const std::string& counters) {
    const formula t = symbol('t');
    if (has_waits_ && below(6) == 0) {
      const formula bits = turn(counters);
      const formula stride = with(constant(1), "<<", bits);
      const formula low = with(with(t, "*", 2), "-", with(t, "&", with(stride, "-", 1)));
      const formula choices[] = {with(t, "^", stride), low, with(low, "+", stride), with(t, ">>", bits)};
      return choices[below(4)];
    }
    switch (below(28)) {
      case 0: return with(t, "^", pick({1, 16, 32}));
      case 1: return with(t, "+", 1);
      case 2: return with(t, "/", 2);
      case 3: return with(constant(threads_ - 1), "-", t);
      case 4: return with(t, "+", with(constant(32), ">>", turn(counters)));
      case 5: return with(with(t, "+", symbol('n')), "%", threads_);
      case 6: return with(t, "min", symbol('n'));
      case 7: return with(t, "|", turn(counters));
      case 8: return with(with(with(t, "-", 5), "/", 3), "+", 2);
      case 9: return with(with(t, "*", 2), "+", symbol('d'));
      case 10:
      case 11: return symbol('r');
      default: return t;
    }
  }

  formula home(int buffer, const formula& t) const {
    switch (homes_[buffer]) {
      case 0: return with(with(with(t, "%", 32), "*", 33), "+", with(t, "/", 32));
      case 1: return with(t, "^", with(with(t, ">>", 3), "&", 7));
      case 2: return with(t, "+", with(t, "/", 8));
      case 3: return with(with(t, "&", -8), "+", formula{"table", 0, {with(t, "&", 7)}});
      case 4: return with(with(with(t, "/", 8), "*", with(symbol('n'), "+", 8)), "+", with(t, "%", 8));
      default: return t;
    }
  }

  formula condition(const std::string& counters) {
    const formula t = symbol('t');
    const formula i = with(with(symbol('b'), "*", threads_), "+", t);
    switch (below(9)) {
      case 0: return with(t, "<", pick({1, 16, 32}));
      case 1: return with(i, "<", symbol('n'));
      case 2: return with(i, "==", with(symbol('n'), "-", 1));
      case 3: return with(with(t, "%", 2), "==", turn(counters));
      case 4: return with(t, "<", with(constant(32), ">>", turn(counters)));
      case 5: return with(symbol('n'), pick({0, 1}) == 0 ? "<" : ">", 33);
      case 6: return with(turn(counters), "!=", 0);
      default: {
        const formula first = condition(counters);
        return with(first, below(2) == 0 ? "&&" : "||", with(t, "==", below(threads_)));
      }
    }
  }

  statement access(const std::string& counters) {
    statement it{static_cast<sort>(pick({0, 0, 1, 1, 1, 2})), steps_++, below(3) / 2};
    it.width = it.is == sort::atomic || below(12) == 0 ? 4 : widths_[it.buffer];
    it.index = home(it.buffer, partner(counters));
    if (below(3) == 0) it.index = with(it.index, "+", with(turn(counters), "*", 1500));
    if (below(6) == 0) it.index = with(it.index, "+", with(symbol('j'), "*", pick({32, 400, 400})));
    if (below(2) == 0) it.guard = condition(counters);
    it.stride = constant(threads_);
    it.source = with(symbol('t'), "+", 128 * it.step);
    if (has_waits_ && it.is == sort::store && !it.uses('d') && below(2) == 0) it.is = sort::copy;
    if (has_waits_ && it.uses('d')) it.index = home(it.buffer, symbol('t'));
    return it;
  }

  bool has_waits_;
  int threads_ = 0, steps_ = 0, free_loops_ = 0;
  int homes_[2] = {}, widths_[2] = {};
};

}  // namespace plain
