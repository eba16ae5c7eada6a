// A lambda's expression against the same lambda run on CUDA's real types.
#include <coalesce/check.hpp>
#include <coalesce/index/evaluate.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace co = coalescing;
using namespace co::symbols;

#define TILE 32
#define AT(row, column, pitch) ((row) * (pitch) + (column))

namespace {

struct uint3 {
  unsigned x, y, z;
};
constexpr unsigned min(unsigned a, unsigned b) { return a < b ? a : b; }
constexpr unsigned max(unsigned a, unsigned b) { return a < b ? b : a; }

constexpr auto n = co::param<'n', co::at_least<-1000>, co::at_most<1000>>;

struct thread_values {
  uint3 thread, block;
  int n;

  template <co::detail::builtin Which>
  long long operator()(co::detail::builtin_tag<Which> /*tag*/) const {
    using enum co::detail::builtin;
    return Which == tx ? thread.x : Which == ty ? thread.y : Which == bx ? block.x : Which == by ? block.y : 0;
  }
  long long operator()(auto /*param*/) const { return n; }
};

template <class Expression>
constexpr bool has_a_call = false;
template <class Tag, class... Operands>
constexpr bool has_a_call<co::detail::expr<Tag, Operands...>> = (has_a_call<Operands> || ...);
template <class Callee, class Arguments>
constexpr bool has_a_call<co::detail::expr<co::detail::call_tag<Callee>, Arguments>> = true;

template <bool Traced, class Lambda>
void expect_same_values(Lambda lambda) {
  auto expression = co::formula(lambda, n);
  CHECK(has_a_call<decltype(expression)> == !Traced);
  std::mt19937 random(7);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % (random() % 2 ? limit : 4)); };
  int wrong = 0;
  for (int i = 0; i < 2000; ++i) {
    const thread_values at{
        {below(1024), below(32), 0}, {below(1U << 31), below(65535), 0}, int(below(2001)) - i % 2 * 1000};
    wrong += co::detail::evaluate(expression, at) != static_cast<long long>(lambda(at.thread, at.block, at.n));
  }
  CHECK(wrong == 0);
}

#define FORMULA(...) \
  []([[maybe_unused]] auto threadIdx, [[maybe_unused]] auto blockIdx, [[maybe_unused]] auto n) { __VA_ARGS__; }

TEST_CASE("a traced lambda keeps C++'s types, conversions and wrapping") {
  expect_same_values<true>(FORMULA(return AT(blockIdx.y * TILE + threadIdx.y, blockIdx.x * TILE + threadIdx.x, n)));
  expect_same_values<true>(FORMULA(return (threadIdx.x - 1) / 2 + (threadIdx.x - 5) % 7 + ((threadIdx.y - 3) >> 4)));
  expect_same_values<true>(FORMULA(return max(threadIdx.x - 1, 0) + min(threadIdx.y, 7)));
  expect_same_values<true>(FORMULA(return n / 3 + n % 5 + (n >> 1) - (n & 6)));
  expect_same_values<true>(FORMULA(return (~threadIdx.x ^ -threadIdx.y) | (blockIdx.x << 5 & n)));
  expect_same_values<true>(FORMULA(return threadIdx.x - 1 + 1LL + n));
  expect_same_values<true>(FORMULA(return (sizeof(float) * blockIdx.x + threadIdx.x) / 16));
  expect_same_values<true>(FORMULA(return (threadIdx.x - 8 < 16) + !threadIdx.y + (threadIdx.x + -1 >= 3U)));
  expect_same_values<true>(FORMULA(n = blockIdx.x * 3; n >>= 2; return n--));
  expect_same_values<true>(FORMULA(auto i = threadIdx.x; for (int s = 0; s < 3; ++s) i ^= i >> s << 4; return ++i));
  expect_same_values<true>(FORMULA(return 17));
}

TEST_CASE("a left shift wraps at the width of its type") {
  expect_same_values<true>(FORMULA(return (n << 24) >> 24));
  expect_same_values<true>(FORMULA(return (1 << threadIdx.y) / 2LL));
  expect_same_values<true>(FORMULA(return ((threadIdx.x > 2) << 31) + 0LL + ((n << 28 | 5) < 0)));
  expect_same_values<true>(FORMULA(n <<= 30; return (n & -4) % 7 + (n & 0x7fffffff)));
}

template <class Integer>
constexpr auto distance_from_zero(Integer a) {
  if constexpr (std::is_signed_v<Integer>) return a < 0 ? -a : a;
  return a;
}

TEST_CASE("a lambda that asks about its arguments' types gets the real ones") {
  expect_same_values<false>(FORMULA(return threadIdx.x * 16 / sizeof(threadIdx.x)));
  expect_same_values<false>(FORMULA(return threadIdx.x + sizeof(threadIdx) + alignof(decltype(n + 1LL))));
  expect_same_values<false>(FORMULA(if (blockIdx.x == 3 && sizeof(n) == 4) return threadIdx.y; return threadIdx.x));
  expect_same_values<false>(FORMULA(return distance_from_zero(n)));
}

TEST_CASE("branches are followed both ways") {
  expect_same_values<true>(FORMULA(return threadIdx.x > 0 ? threadIdx.x - 1 : threadIdx.y));
  expect_same_values<true>(FORMULA(return (threadIdx.x > 1 && threadIdx.y % 2) || n == 2 || !(blockIdx.x & 1)));
  expect_same_values<true>(
      FORMULA(if (n) threadIdx.x += 100 / n; if (threadIdx.y < 2) return threadIdx.x; return blockIdx.y));
  expect_same_values<true>(FORMULA(const bool odd = threadIdx.x % 2 == 1; return odd ? 5 : n > 0 ? 1 : 0));
}

constexpr int order[4] = {3, 1, 0, 2};

TEST_CASE("what cannot be traced is called") {
  expect_same_values<false>(FORMULA(const int i = threadIdx.x - 1; return i / 2 + n));
  expect_same_values<false>(FORMULA(return order[threadIdx.x % 4]));
  expect_same_values<false>(FORMULA(auto i = threadIdx.x; while (i > 5) i /= 2; return i));
  expect_same_values<false>([](uint3 threadIdx, uint3 blockIdx, int n) { return threadIdx.x + blockIdx.y * n; });
}

using Floats = co::global<float>;
constexpr auto flat = [](auto threadIdx, auto blockIdx, auto blockDim) {
  return blockIdx.x * blockDim.x + threadIdx.x;
};

template <int Multiple>
constexpr auto pixel = co::load<Floats>(co::formula(
                                            [](auto threadIdx, auto blockIdx, auto pitch, auto j) {
                                              return AT(blockIdx.y * TILE + threadIdx.y + j,
                                                        blockIdx.x * TILE + threadIdx.x, pitch);
                                            },
                                            co::param<'p', co::multiple_of<Multiple>>, co::loop<'j', 0, TILE, 8>))
                           .over(co::block<TILE, 8>, co::any_grid);

TEST_CASE("a traced lambda is proved for every grid") {
  CHECK(co::coalesced(co::load<Floats>(flat).over(co::block<256>, co::any_grid)));
  CHECK(co::coalesced(co::load<Floats>(flat + 8_c).over(co::block<256>, co::any_grid)));
  CHECK(co::analyze(co::load<Floats>(flat).over(co::block<100>, co::any_grid)).cause == co::cause::off_sector);
  CHECK(co::coalesced(pixel<32>));
  CHECK_FALSE(co::coalesced(pixel<4>));
}

TEST_CASE("shifts that cannot wrap are proved as before, and those that can are refuted") {
  using Row = co::shared<float[256]>;
  constexpr auto block = co::block<32>;
  constexpr auto sign_extend = [](auto byte) { return (byte << 24) >> 24; };
  CHECK(co::in_bounds(co::load<Row>(co::formula(sign_extend, co::data<'d', co::at_most<127>>)).over(block)));
  CHECK_FALSE(co::in_bounds(co::load<Row>(co::formula(sign_extend, co::data<'d', co::at_most<128>>)).over(block)));
  constexpr auto rows = [](auto threadIdx, auto row, auto bits) { return (row << (bits + 5)) + 1LL * threadIdx.x; };
  constexpr auto bits = co::param<'b', co::at_most<3>>;
  CHECK(co::coalesced(co::load<Floats>(co::formula(rows, co::param<'r', co::at_most<(1 << 22)>>, bits)).over(block)));
  CHECK(co::analyze(co::load<Floats>(co::formula(rows, co::param<'r'>, bits)).over(block)).may_leave_bounds);
}

TEST_CASE("a variable that no int holds is wider") {
  constexpr auto past = co::formula([](auto threadIdx, auto start) { return start + threadIdx.x; },
                                    co::param<'s', co::at_most<(1LL << 32)>, co::multiple_of<32>>);
  CHECK_FALSE(co::in_bounds(co::load<co::global<char, co::row_major<(1LL << 32)>>>(past).over(co::block<32>)));
}

TEST_CASE("threadIdx is unsigned, so max does not clamp it") {
  using Row = co::shared<float[32]>;
  constexpr auto left = [](auto threadIdx) { return threadIdx.x - 1; };
  CHECK_FALSE(co::in_bounds(co::load<Row>([](auto threadIdx) { return max(threadIdx.x - 1, 0); }).over(co::block<32>)));
  CHECK(
      co::in_bounds(co::load<Row>(left).when([](auto threadIdx) { return threadIdx.x - 1 < 32; }).over(co::block<64>)));
}

TEST_CASE("min and max of one type are not taken for the standard library's") {
  constexpr auto j = co::loop<'j', 0, 4>;
  constexpr auto s = co::param<'s', co::at_most<8>>;
  constexpr auto larger = co::formula([](auto a, auto b) { return max(a, b); }, j, s);
  constexpr auto smaller = co::formula([](auto a, auto b) { return min(a, b); }, j, s);
  CHECK(co::in_bounds(co::load<co::shared<float[9]>>(larger).over(co::block<32>)));
  CHECK_FALSE(co::in_bounds(co::load<co::shared<float[8]>>(larger).over(co::block<32>)));
  CHECK(co::in_bounds(co::load<co::shared<float[4]>>(smaller).over(co::block<32>)));
}

TEST_CASE("a called lambda is analysed over a fixed grid") {
  constexpr auto strided = [](uint3 threadIdx, uint3 blockIdx) { return blockIdx.x * 64 + threadIdx.x * 2; };
  CHECK(co::analyze(co::load<Floats>(strided).over(co::block<32>, co::grid<10>)).transactions == 10 * 8);
}

}  // namespace
