// Each rule of the algebra on its own. It must prove its own statement for all sizes. With one constant off by one, it
// may prove only what trying every value confirms.
#include "jobs.hpp"

#include <functional>
#include <map>

namespace {

using plain::kind;

/// Lets the statements below be written as C++.
struct value {
  plain::expression tree;
  value(plain::expression it) : tree(std::move(it)) {}  // NOLINT(google-explicit-constructor)
  value(long long it) : tree(plain::number(it)) {}      // NOLINT(google-explicit-constructor)
};
// clang-format off
value operator+(const value& a, const value& b) { return node(kind::add, a.tree, b.tree); }
value operator-(const value& a, const value& b) { return node(kind::subtract, a.tree, b.tree); }
value operator*(const value& a, const value& b) { return node(kind::multiply, a.tree, b.tree); }
value operator/(const value& a, const value& b) { return node(kind::divide, a.tree, b.tree); }
value operator%(const value& a, const value& b) { return node(kind::remainder, a.tree, b.tree); }
value operator<<(const value& a, const value& b) { return node(kind::shift_left, a.tree, b.tree); }
value operator>>(const value& a, const value& b) { return node(kind::shift_right, a.tree, b.tree); }
value operator&(const value& a, const value& b) { return node(kind::bit_and, a.tree, b.tree); }
value operator^(const value& a, const value& b) { return node(kind::bit_xor, a.tree, b.tree); }
value operator<(const value& a, const value& b) { return node(kind::less, a.tree, b.tree); }
value operator<=(const value& a, const value& b) { return node(kind::less_equal, a.tree, b.tree); }
value operator==(const value& a, const value& b) { return node(kind::equal, a.tree, b.tree); }
value operator!=(const value& a, const value& b) { return node(kind::not_equal, a.tree, b.tree); }
value operator&&(const value& a, const value& b) { return node(kind::both, a.tree, b.tree); }
value operator||(const value& a, const value& b) { return node(kind::either, a.tree, b.tree); }
value min(const value& a, const value& b) { return node(kind::min, a.tree, b.tree); }
value max(const value& a, const value& b) { return node(kind::max, a.tree, b.tree); }
value select(const value& a, const value& b, const value& c) { return node(kind::select, a.tree, b.tree, c.tree); }
// clang-format on

struct statement {
  value given, claim;
};

/// Hands a statement its variables and constants.
struct terms {
  long long k;   // a constant from 2 to 7
  int mistaken;  // which call of `near` is off, if any
  int error;
  int calls = 0;
  std::vector<plain::symbol> symbols{};

  value index(long long count = 7) { return add({plain::sort::param, 0, 1, count, {}, {}, {}}); }
  value size() { return add({plain::sort::param, 1, 1, 4, {}, {}, {}}); }
  value size_in_steps_of_k() { return add({plain::sort::param, k, k, 4, {}, {}, {}}); }
  value any_sign() { return add({plain::sort::param, -20, 1, 41, {}, {}, {}}); }
  value data() { return add({plain::sort::data, 0, 1, 12, {}, {}, {}}); }
  value near(long long right) { return right + (calls++ == mistaken ? error : 0); }

 private:
  value add(const plain::symbol& it) {
    symbols.push_back(it);
    return plain::leaf(kind::symbol, static_cast<long long>(symbols.size()) - 1);
  }
};

// NOLINTBEGIN(readability-isolate-declaration)
const std::map<std::string, std::function<statement(terms&)>> rules{
    {"a quotient and its remainder join",
     [](terms& t) {
       const value i = t.index(30), w = t.size();
       return statement{1, i / w * (w + t.near(0)) + i % w == i + t.near(0)};
     }},
    {"three coordinates join",
     [](terms& t) {
       const value i = t.index(60), w = t.size(), h = t.size();
       return statement{1, (i / (w * h) * h + i / w % (h + t.near(0))) * w + i % w == i + t.near(0)};
     }},
    {"nested quotients are one",
     [](terms& t) {
       const value i = t.index(60), w = t.size(), h = t.size();
       return statement{1, i / w / h == (i + t.near(0)) / (w * h + t.near(0))};
     }},
    {"a remainder is below its divisor",
     [](terms& t) {
       const value i = t.index(30), w = t.size();
       return statement{1, t.near(0) <= i % w && i % w < w + t.near(0)};
     }},
    {"multiples of the divisor leave a division",
     [](terms& t) {
       const value x = t.index(), y = t.index(), w = t.size();
       return statement{1, (y * (w + t.near(0)) + x) / w == y + x / w && (y * t.near(2 * t.k) + x) % t.k == x % t.k};
     }},
    {"coordinates within a rectangle",
     [](terms& t) {
       const value x = t.index(), y = t.index(), w = t.size(), h = t.size();
       return statement{x < w + t.near(0) && y < h + t.near(0), y * w + x < w * h + t.near(0)};
     }},
    {"coordinates within a volume",
     [](terms& t) {
       const value x = t.index(4), y = t.index(4), z = t.index(4), w = t.size(), h = t.size(), d = t.size();
       return statement{x < w && y < h + t.near(0) && z + t.near(1) < d, ((z + 1) * h + y) * w + x < w * h * d};
     }},
    {"a flat index bounds its row",
     [](terms& t) {
       const value i = t.index(30), w = t.size(), h = t.size();
       return statement{i < w * h + t.near(0), i / w < h + t.near(0)};
     }},
    {"a flat index bounds its plane",
     [](terms& t) {
       const value i = t.index(70), w = t.size(), h = t.size(), d = t.size();
       return statement{i < w * h * d + t.near(0), i / w / h < d + t.near(0)};
     }},
    {"a tile below the ceiling starts inside",
     [](terms& t) {
       const value b = t.index(), n = t.index(30);
       return statement{b < (n + t.near(t.k - 1)) / t.k, b * t.k < n + t.near(0)};
     }},
    {"a ceiling covers its size",
     [](terms& t) {
       const value n = t.index(30), w = t.size();
       return statement{1, n <= (n + w - t.near(1)) / w * w + t.near(0)};
     }},
    {"whole vectors end inside",
     [](terms& t) {
       const value i = t.index(), n = t.index(30);
       return statement{i < (n + t.near(0)) / t.k, i * t.k + t.near(t.k - 1) < n};
     }},
    {"a multiple leaves room for a vector",
     [](terms& t) {
       const value i = t.index(), n = t.size_in_steps_of_k();
       return statement{i * t.k < n + t.near(0), i * t.k + t.near(t.k - 1) < n};
     }},
    {"a guard on a product of run-time values",
     [](terms& t) {
       const value x = t.index(4), stride = t.size(), pad = t.index(3), y = t.index(4), w = t.size(), h = t.size();
       const value row = y * stride - pad;
       return statement{t.near(0) <= row && row < h + t.near(0) && x < w, 0 <= row * w + x && row * w + x < w * h};
     }},
    {"a remainder keeps a common factor",
     [](terms& t) {
       const value i = t.index(20), w = t.size();
       return statement{1, (i * t.near(t.k) + t.near(1)) % (w * (2 * t.k)) + t.near(t.k - 2) < w * (2 * t.k)};
     }},
    {"vectors after a peeled head end inside the row",
     [](terms& t) {
       const value row = t.index(5), w = t.index(14), j = t.data(), head = min((4 - row * w % 4) % 4, w);
       return statement{j < (w - head + t.near(0)) / 4, head + j * 4 + t.near(3) < w};
     }},
    {"a clamp",
     [](terms& t) {
       const value s = t.any_sign(), w = t.size(), at = min(max(s, t.near(0)), w - t.near(1));
       return statement{1, 0 <= at && at < w};
     }},
    {"a reflection",
     [](terms& t) {
       const value x = t.index(), w = t.size(), at = select(x + 1 < w + t.near(0), x + 1, w - t.near(2));
       return statement{x < w && t.near(1) < w, 0 <= at && at < w};
     }},
    {"a periodic boundary wraps once",
     [](terms& t) {
       const value x = t.index(), w = t.size();
       return statement{x < w + t.near(0), (x + t.near(1)) / w <= t.near(1) && (x + w) % w == x};
     }},
    {"half of a coordinate is within half of an even size",
     [](terms& t) {
       const value x = t.index(12), y = t.index(12), w = t.size(), h = t.size();
       return statement{x < w * 2 + t.near(0) && y < h * 2 + t.near(0), y / 2 * w + (x >> 1) < w * h + t.near(0)};
     }},
    {"a row of a flat index, in a wider array",
     [](terms& t) {
       const value i = t.index(20), w = t.size(), h = t.size(), left = t.size();
       return statement{i < w * h + t.near(0), i / w * (left + w) + left + i % w < h * (left + w) + t.near(0)};
     }},
    {"a negative value is divided towards zero",
     [](terms& t) {
       const value s = t.any_sign();
       return statement{s < t.near(0), s <= s / t.k * t.k + t.near(0) && s % t.k <= t.near(0)};
     }},
    {"a shift is a product or a quotient",
     [](terms& t) {
       const value s = t.any_sign();
       return statement{1, ((s >> t.k) << t.near(t.k)) <= s && s < (((s >> t.k) + t.near(1)) << t.k)};
     }},
    {"a mask is a remainder",
     [](terms& t) {
       const value i = t.index(80);
       return statement{1, (i & t.near(28)) == i / 4 % 8 * 4 && (i & t.near(-8)) == i / 8 * 8};
     }},
    {"an exclusive or keeps the high bits",
     [](terms& t) {
       const value i = t.index(40), b = t.index();
       return statement{i < b * 8 + t.near(0), (i ^ t.near(t.k)) < b * 8};
     }},
    {"a value that is not zero is positive",
     [](terms& t) {
       const value x = t.index();
       return statement{x != t.near(0), 0 <= x - t.near(1)};
     }},
    {"a value that is not its last is below it",
     [](terms& t) {
       const value x = t.index(), w = t.size();
       return statement{x < w + t.near(0) && x != w - t.near(1), x + t.near(1) < w};
     }},
    {"a clamp that tests for the last value",
     [](terms& t) {
       const value x = t.index(), w = t.size();
       return statement{x < w + t.near(0), select(x == w - t.near(1), x, x + t.near(1)) < w};
     }},
    {"a remainder by subtraction is below its divisor",
     [](terms& t) {
       const value i = t.index(60), w = t.size(), h = t.size(), in_plane = i - i / (w * h) * w * (h + t.near(0));
       return statement{1, in_plane < w * h + t.near(0) && in_plane - in_plane / w * (w + t.near(0)) < w};
     }},
    {"a size less its remainder is whole vectors",
     [](terms& t) {
       const value i = t.index(), n = t.index(30);
       return statement{i * t.k < n - n % t.k + t.near(0), i * t.k + t.near(t.k - 1) < n};
     }},
    {"a flat index that is not in the last row has one below",
     [](terms& t) {
       const value i = t.index(70), w = t.size(), h = t.size(), d = t.size();
       return statement{i < w * h * d + t.near(0) && i / w % h < h - t.near(1), i + w < w * h * d + t.near(0)};
     }},
    {"either of two guards on data",
     [](terms& t) {
       const value key = t.data(), n = t.index(12);
       return statement{key < n && (key % 2 == t.near(1) || key < n - t.near(1)), key / 2 * 2 + t.near(1) < n};
     }},
};
// NOLINTEND(readability-isolate-declaration)

plain::access access_for(const statement& it, const terms& with) {
  return {&co::sm_90.rules, co::space::global, co::op::load,     4, {1, 1, 1}, {1, 1},
          with.symbols,     it.given.tree,     plain::number(0), {}};
}

bool is_proved(const plain::access& it, const value& claim) {
  const auto task = job_for(it);
  const int condition = task->condition(lower(*task, claim.tree));
  const auto form = std::make_unique<detail::normal_form>();
  form->build(*task);
  return form->proves_condition(condition);
}

bool always_holds(const plain::access& it, const value& claim, plain::point& at, std::size_t next = 0) {
  if (next == it.symbols.size()) {
    const plain::thread in(it, at, 0);
    try {
      return in(it.guard) == 0 || in(claim.tree) != 0;
    } catch (const plain::undefined&) {
      return false;
    }
  }
  for (long long i = 0; i < it.symbols[next].count; ++i) {
    at.values[next][0] = it.symbols[next].first + i * it.symbols[next].step;
    if (!always_holds(it, claim, at, next + 1)) return false;
  }
  return true;
}

/// Returns whether the statement is true.
bool try_statement(const std::function<statement(terms&)>& rule, terms& with) {
  const statement it = rule(with);
  const plain::access small = access_for(it, with);
  INFO(text(it.given.tree), " gives ", text(it.claim.tree));
  plain::point at{0, 0, 0, std::vector<std::array<long long, 64>>(small.symbols.size())};
  const bool holds = always_holds(small, it.claim, at);
  if (with.mistaken < 0) CHECK((holds && is_proved(widened(small), it.claim)));
  if (!holds) CHECK_FALSE((is_proved(small, it.claim) || is_proved(widened(small), it.claim)));
  return holds;
}

}  // namespace

TEST_CASE("each rule proves its statement, and no false neighbour of it") {
  for (const auto& named_rule : rules) {
    INFO(named_rule.first);
    int false_neighbours = 0;
    for (long long k = 2; k < 8; ++k) {
      terms right{k, -1, 0};
      try_statement(named_rule.second, right);
      for (int call = 0; call < right.calls; ++call) {
        for (const int error : {-1, 1}) {
          terms wrong{k, call, error};
          false_neighbours += try_statement(named_rule.second, wrong) ? 0 : 1;
        }
      }
    }
    CHECK(false_neighbours > 0);
  }
}

TEST_CASE("a peeled head is aligned through select, min and max, and only the right one") {
  const std::function<value(terms&, const value&)> heads[] = {
      [](terms& t, const value& past) { return select(t.near(0) < past, t.near(4) - past, t.near(0)); },
      [](terms& t, const value& past) { return (t.near(4) - past) & t.near(3); },
      [](terms& t, const value& past) { return min(t.near(4) - past, t.near(4) - past + t.index(2) * t.near(4)); },
      [](terms& t, const value& past) { return max(t.near(4) - past, t.index(3) * t.near(4) - past + t.near(0)); }};
  for (const auto& head : heads) {
    for (int mistaken = -1; mistaken < 3; ++mistaken) {
      terms with{4, mistaken, 1};
      const value start = with.index(9) * with.size();
      const value first = start + head(with, start % 4);
      plain::access it = access_for({1, 1}, with);
      it.width = 16;
      it.address = (first * 4).tree;
      INFO(text(it.address));
      plain::point at{0, 0, 0, std::vector<std::array<long long, 64>>(it.symbols.size())};
      const bool is_aligned = always_holds(it, first % 4 == 0, at);
      const detail::question asked{false, false, true, {}, {}};
      const bool passes =
          detail::judge(detail::analyze_job(*job_for(widened(it)), asked), asked).failure == detail::failure::none;
      CHECK(passes == is_aligned);
      if (mistaken < 0) CHECK(is_aligned);
    }
  }
}
