// Seeded indices of the thread and of loops, whose terms a view sorts, against the same index on plain integers.
// Checks are off, which must change no address, so the indices need not be good ones.
#define COALESCE_SKIP_CHECKS
#define COALESCE_VERIFY 0
#include <doctest/doctest.h>

#include <device/simulation.hpp>

#include <cstdint>

namespace co = coalescing;
using namespace co::symbols;

namespace {

struct swizzled {
  static constexpr unsigned seed = 100;
  using buffer = co::shared<short, co::swizzled<co::linear, 3, 3, 3>>;
  static long long offset(long long at) { return at ^ at / 64 % 8 * 8; }
};
struct skewed {
  static constexpr unsigned seed = 200;
  using buffer = co::shared<short, co::skewed<co::linear, 32, 2>>;
  static long long offset(long long at) { return at + at / 32 * 2; }
};
struct wide {
  static constexpr unsigned seed = 300;
  using buffer = co::global<short, co::strided<co::dim<1 << 30, 70000>>>;
  static long long offset(long long at) { return at * 70000; }
};

constexpr unsigned next(unsigned seed) { return (seed + 1) * 2654435761U >> 5; }

/// One of some constants: as a symbol beside symbols, and as an integer beside integers.
template <unsigned Seed, class Beside>
constexpr auto constant(Beside /*other*/) {
  constexpr long long values[] = {2, 3, 4, 8, 24, 32, 64, 512};
  if constexpr (std::is_integral_v<Beside>)
    return values[Seed / 16 % 8];
  else
    return co::c<values[Seed / 16 % 8]>;
}

/// Never negative, though a term within it may be.
template <unsigned Seed, int Depth, class Thread, class Loop, class Range>
auto index(Thread thread, Loop loop, Range range) {
  const auto by = constant<Seed>(thread);
  if constexpr (Depth == 0) {
    if constexpr (Seed % 3 == 0) return thread + loop * by;
    if constexpr (Seed % 3 == 1) return by * range + loop + thread;
    if constexpr (Seed % 3 == 2) return loop * by - thread + constant<6 * 16>(thread);
  } else {
    const auto left = index<next(Seed), Depth - 1>(thread, loop, range);
    if constexpr (Seed % 7 == 0) return left + index<next(Seed + 1), Depth - 1>(thread, loop, range);
    if constexpr (Seed % 7 == 1) return left / by;
    if constexpr (Seed % 7 == 2) return left % by + range * by;
    if constexpr (Seed % 7 == 3) return left ^ thread % by;
    if constexpr (Seed % 7 == 4) return left >> constant<Seed % 48>(thread);
    if constexpr (Seed % 7 == 5) return (left & by) + left;
    if constexpr (Seed % 7 == 6) return left << constant<0>(thread);
  }
}

template <class Model, unsigned Seed>
void expect_same_addresses() {
  CAPTURE(Seed);
  alignas(256) static short base[1];  // never read
  int wrong = 0;
  simulate({}, {64}, [&] {
    const auto view = co::view<typename Model::buffer>(static_cast<void*>(base), co::block<64>);
    const long long thread = co::value_of(tx);
    for (auto j : co::each(co::loop<'j', 0, 96, 16>))
      for (auto k : co::each(co::range<'k'>(0_c, co::bind(co::param<'n', co::at_most<64>>, 40), 8_c))) {
        const auto found = reinterpret_cast<std::uintptr_t>(view.load_pointer(index<Seed, 2>(tx, j, k)));
        const long long plain = index<Seed, 2>(thread, 1LL * co::value_of(j), 1LL * co::value_of(k));
        wrong += static_cast<long long>(found - reinterpret_cast<std::uintptr_t>(base)) != 2 * Model::offset(plain);
      }
  });
  CHECK(wrong == 0);
}

template <class Model, unsigned... Seeds>
void expect_for(std::integer_sequence<unsigned, Seeds...> /*seeds*/) {
  (expect_same_addresses<Model, next(Seeds + Model::seed)>(), ...);
}

/// Each round uses the one before twice, so ten of them are too large to stay an open tree.
template <int Rounds, class Index, class Shift>
auto hashed(Index index, Shift shift) {
  if constexpr (Rounds == 0)
    return index;
  else
    return hashed<Rounds - 1>(index ^ index >> shift, shift);
}

}  // namespace

TEST_CASE_TEMPLATE("sorting the terms of an offset keeps its value", Model, swizzled, skewed, wide) {
  expect_for<Model>(std::make_integer_sequence<unsigned, 12>{});
}

TEST_CASE("a sealed expression is computed like any other") {
  alignas(256) static int base[128];
  int wrong = 0;
  simulate({}, {64}, [&] {
    const auto view = co::view<co::shared<int[128]>>(base, co::block<64>);
    const int plain = hashed<10>(co::value_of(tx), 1);
    for (auto j : co::each(co::loop<'j', 0, 128, 64>))
      wrong += view.load_pointer(hashed<10>(tx, 1_c) + j) != base + plain + co::value_of(j);
  });
  CHECK(wrong == 0);
}
