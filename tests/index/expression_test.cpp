// Each expression's value, by both evaluators, against the same formula on plain integers.
#include <doctest/doctest.h>
#include <boost/hana/integral_constant.hpp>
#include <boost/mp11/integral.hpp>
#include <coalesce/check.hpp>
#include <coalesce/index/evaluate.hpp>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>

namespace co = coalescing;
namespace detail = coalescing::detail;
using namespace co::symbols;

namespace {

constexpr int block_x = 12;
constexpr int block_y = 5;

struct one_thread {
  int rank;
  template <detail::builtin Which>
  constexpr int operator()(detail::builtin_tag<Which> /*tag*/) const {
    return Which == detail::builtin::tx ? rank % block_x : rank / block_x;
  }
};

template <class Expression>
void agrees(Expression expression, const std::function<long long(long long, long long)>& plain) {
  using symbols = detail::symbols_of<Expression>;
  const auto code = std::make_unique<detail::named_program>();
  code->begin(32, {block_x, block_y, 1}, detail::grid_kind::unstated, {1, 1, 1});
  detail::declare_symbols(*code, symbols{});
  const int root = detail::lower<symbols, Expression>(*code);
  const auto lanes = std::make_unique<detail::interpreter>();
  lanes->code = code.get();
  for (int rank = 0; rank < block_x * block_y; ++rank) {
    lanes->set(0, rank / 32);
    lanes->restart();
    const long long expected = plain(rank % block_x, rank / block_x);
    REQUIRE(lanes->value(root, rank % 32) == expected);
    REQUIRE(lanes->fault == detail::fault::none);
    REQUIRE(detail::evaluate(expression, one_thread{rank}) == expected);
  }
}

#define SKEW(row, column) ((row)*33 + ((column) ^ (row)))
constexpr int skew(int row, int column) { return SKEW(row, column); }
constexpr unsigned wraps(unsigned value) noexcept { return value - 1; }
constexpr int primes[] = {2, 3, 5, 7, 11};
constexpr std::array<short, 2> signs{-1, 1};
enum class tile_size { rows = 8 };

template <class Expression>
constexpr long long constant_of(Expression /*expression*/) {
  static_assert(detail::is_number<Expression>);
  return detail::value_of<Expression>;
}

static_assert(constant_of(0x1F_c) == 31 && constant_of(0b101_c) == 5 && constant_of(017_c) == 15 &&
              constant_of(1'000_c) == 1000);
static_assert(constant_of(-(2_c * 8_c)) == -16 && constant_of(co::c<tile_size::rows>) == 8 &&
              constant_of(5000000000_c) == 5000000000);

// Facts are a set: their order and repetition do not make another variable.
static_assert(std::is_same_v<decltype(co::param<'n', co::multiple_of<4>, co::at_least<3>, co::multiple_of<6>>),
                             decltype(co::param<'n', co::at_least<12>, co::multiple_of<12>>)>);
static_assert(std::is_same_v<decltype(co::param<'n', co::multiple_of<3, 2>, co::multiple_of<5, -2>>),
                             decltype(co::param<'n', co::multiple_of<15, 8>>)>);

}  // namespace

TEST_CASE("arithmetic rounds as C++ does, also below zero") {
  agrees((tx - 7_c) / 3_c * 100_c + (tx - 7_c) % 3_c, [](auto x, auto) { return (x - 7) / 3 * 100 + (x - 7) % 3; });
  agrees((tx - ty) / -4_c + (tx - ty) % -4_c * 10_c, [](auto x, auto y) { return (x - y) / -4 + (x - y) % -4 * 10; });
  agrees((3_c - tx) >> ty, [](auto x, auto y) { return (3 - x) >> y; });
  agrees((~tx & 0xF0_c) | (-ty ^ +tx), [](auto x, auto y) { return (~x & 0xF0) | (-y ^ x); });
}

TEST_CASE("values pass 32 bits") {
  agrees(tx * 3000000000_c + (ty << 40_c), [](auto x, auto y) { return x * 3000000000 + (y << 40); });
}

TEST_CASE("as_unsigned wraps as threadIdx does") {
  agrees(co::max(tx - 1_c, 0_c), [](auto x, auto) { return std::max(x - 1, 0LL); });
  agrees(co::max(co::as_unsigned(tx - 1_c), 0_c),
         [](auto x, auto) { return std::max(static_cast<unsigned>(x) - 1, 0U); });
  agrees(co::apply<wraps>(tx), [](auto x, auto) { return static_cast<unsigned>(x) - 1; });
}

TEST_CASE("conditions are 0 or 1, and skip what they do not need") {
  agrees((tx < ty) + 2_c * (tx <= ty) + 4_c * (tx > ty) + 8_c * (tx >= ty) + 16_c * (tx == ty) + 32_c * (tx != ty) +
             64_c * !tx,
         [](auto x, auto y) {
           return (x < y ? 35 : x == y ? 26 : 44) + (x == 0 ? 64 : 0);
         });
  agrees(tx && 12_c / tx > 2_c, [](auto x, auto) { return x != 0 && 12 / x > 2; });
  agrees(!tx || 12_c % tx, [](auto x, auto) { return x == 0 || 12 % x != 0; });
  agrees(co::select(ty, tx / ty, min(tx, 5_c)), [](auto x, auto y) { return y != 0 ? x / y : std::min(x, 5LL); });
}

TEST_CASE("functions, tables and other libraries' constants") {
  agrees(co::apply<skew>(ty, tx), [](auto x, auto y) { return SKEW(y, x); });
  agrees(co::lookup<primes>(ty) * co::lookup<signs>(tx % 2_c), [](auto x, auto y) { return primes[y] * signs[x % 2]; });
  agrees(boost::hana::int_c<3> * tx + ty * std::integral_constant<unsigned, 7>{} - boost::mp11::mp_int<2>{},
         [](auto x, auto y) { return 3 * x + y * 7 - 2; });
}
