// Seeded formulas, run as real C++ on CUDA's types and as the expressions that they are traced into.
#define COALESCE_VERIFY 0
#include <doctest/doctest.h>

#include <device/simulation.hpp>

#include <random>

namespace co = coalescing;

namespace {

struct uint3 {
  unsigned x, y, z;
};

constexpr unsigned next(unsigned seed, unsigned turn) { return (seed * 4 + turn) * 2654435761U >> 7; }

template <unsigned Seed>
constexpr auto leaf(auto threadIdx, auto blockIdx, auto n) {
  if constexpr (Seed % 5 == 0) return threadIdx.x;
  if constexpr (Seed % 5 == 1) return blockIdx.x;
  if constexpr (Seed % 5 == 2) return n;
  if constexpr (Seed % 5 == 3) return n * 3LL;
  if constexpr (Seed % 5 == 4) return threadIdx.y % 2 == 1U;
}

/// Operands are cut down wherever C++ would leave the result undefined. The types follow from the leaves.
template <unsigned Seed, int Depth>
constexpr auto formula(auto threadIdx, auto blockIdx, auto n) {
  if constexpr (Depth == 0) {
    return leaf<Seed>(threadIdx, blockIdx, n);
  } else {
    auto a = formula<next(Seed, 1), Depth - 1>(threadIdx, blockIdx, n);
    auto b = +formula<next(Seed, 2), Depth - 1>(threadIdx, blockIdx, n);
    constexpr unsigned choice = Seed % 13;
    if constexpr (choice == 0) return +a / 2 + b / 2;
    if constexpr (choice == 1) return +a / 2 - b / 2;
    if constexpr (choice == 2) return (+a % 9973) * (b % 97);
    if constexpr (choice == 3) return +a / ((b & 7) + 1);
    if constexpr (choice == 4) return +a % 4099 << (b & 31);
    if constexpr (choice == 5) return +a % 4099 << (20 + Seed % 12);
    if constexpr (choice == 6) return +a >> (b & 31);
    if constexpr (choice == 7) return +a & (b ^ short{-5});
    if constexpr (choice == 8) return +a | b;
    if constexpr (choice == 9) return +a ^ b;
    if constexpr (choice == 10) return +a + 0 * b < b + 0 * +a;
    if constexpr (choice == 11) return a = b;
    if constexpr (choice == 12) return a ? b : b / 3;
  }
}

template <unsigned Seed>
void expect_same_values() {
  CAPTURE(Seed);
  constexpr auto lambda = [](auto threadIdx, auto blockIdx, auto n) {
    return formula<Seed, 2>(threadIdx, blockIdx, n);
  };
  std::mt19937 random(Seed);
  for (int turn = 0; turn < 500; ++turn) {
    const int x = int(random() % 1024 >> random() % 10), y = int(random() % 4),
              block = int(random() >> (1 + turn % 31));
    const int n = int(random()) >> (1 + random() % 31);
    become_thread({}, {}, {block, 0, 0}, {x, y, 0});
    const auto traced = co::formula(lambda, co::bind(co::param<'n', co::at_least<-(1 << 30)>>, n));
    const long long real = lambda(uint3{unsigned(x), unsigned(y), 0}, uint3{unsigned(block), 0, 0}, n);
    REQUIRE(co::value_of(traced) == real);
  }
}

}  // namespace

TEST_CASE("a generated lambda has the value that C++ gives it") {
  []<unsigned... Seeds>(std::integer_sequence<unsigned, Seeds...>) { (expect_same_values<Seeds>(), ...); }
  (std::make_integer_sequence<unsigned, 39>{});
}
