// Seeded chains of `slice`, `window` and `as`, against plain arithmetic on the coordinates.
#define COALESCE_VERIFY 0
#include <doctest/doctest.h>

#include <device/simulation.hpp>

#include <array>
#include <cstdint>
#include <random>

namespace co = coalescing;
using namespace co::symbols;

namespace {

using coordinates = std::array<long long, 3>;

struct Pair {
  short halves[2];
};

/// Its offsets pass 2^31, and one extent is far below the others.
struct huge {
  using buffer = co::global<short, co::row_major<100000, 4, 10000>, co::aligned_to<256>>;
  static constexpr coordinates extents{100000, 4, 10000};
  static long long offset(coordinates at) { return (at[0] * 4 + at[1]) * 10000 + at[2]; }
};
struct swizzled {
  using buffer = co::shared<short, co::swizzled<co::row_major<4, 64, 64>, 3, 3, 3>, co::aligned_to<16>>;
  static constexpr coordinates extents{4, 64, 64};
  static long long offset(coordinates at) { return at[0] * 4096 + at[1] * 64 + (at[2] ^ at[1] % 8 * 8); }
};
struct skewed {
  using buffer = co::shared<short, co::skewed<co::row_major<6, 12, 40>, 64, 2>, co::aligned_to<16>>;
  static constexpr coordinates extents{6, 12, 40};
  static long long offset(coordinates at) {
    const long long plain = (at[0] * 12 + at[1]) * 40 + at[2];
    return plain + plain / 64 * 2;
  }
};

constexpr unsigned next(unsigned seed) { return (seed + 1) * 2654435761U >> 5; }

/// Applies steps to a view, and the same to `at`. No step takes more than a quarter of an extent.
template <class Model, bool OnHost>
struct chain {
  std::mt19937 random;
  coordinates at{};

  /// An even index, so that a pair never straddles a row. Each step names a value of its own.
  template <unsigned Seed, int Axis, int Step>
  auto index() {
    constexpr int most = Model::extents[Axis] / 4 / (Axis == 2 ? 2 : 1) - 1, unit = Axis == 2 ? 2 : 1;
    const int drawn = static_cast<int>(random() % (most + 1));
    const auto value = co::bind(co::param<char{'a' + 3 * Step + Axis}, co::at_most<most>>, drawn);
    if constexpr (Seed % 3 == 0) {
      at[Axis] += most * unit;
      return co::c<most * unit>;
    } else if constexpr (OnHost) {
      at[Axis] += drawn * unit;
      return std::conditional_t<Seed % 3 == 1, int, std::size_t>(drawn) * unit;
    } else {
      at[Axis] += (Seed % 3 == 1 ? drawn : most - drawn) * unit;
      if constexpr (Seed % 3 == 1) return value * co::c<unit>;
      if constexpr (Seed % 3 == 2) return (co::c<most> - value) << co::c<unit - 1>;
    }
  }

  template <unsigned Seed, int Fixed, int Step, class View, int... Axes>
  const void* go(const View& view, std::integer_sequence<int, Axes...> /*open*/) {
    constexpr unsigned choice = Seed % 4;
    using same = std::integer_sequence<int, Axes...>;
    if constexpr (Step == 3) {
      return view.load_pointer(index<next(Seed + Axes), Fixed + Axes, Step>()...);
    } else if constexpr (choice == 0) {
      return go<next(Seed), Fixed, Step + 1>(co::as<Pair>(view), same{});
    } else if constexpr (choice == 1 || Fixed == 2) {
      return go<next(Seed), Fixed, Step + 1>(view.window(index<next(Seed + Axes), Fixed + Axes, Step>()...), same{});
    } else if constexpr (choice == 2 || Fixed == 1) {
      return go<next(Seed), Fixed + 1, Step + 1>(view.slice(index<next(Seed), Fixed, Step>()),
                                                 std::make_integer_sequence<int, 2 - Fixed>{});
    } else {
      return go<next(Seed), 2, Step + 1>(view.slice(index<next(Seed), 0, Step>(), index<Seed / 4, 1, Step>()),
                                         std::make_integer_sequence<int, 1>{});
    }
  }
};

template <class Model, bool OnHost, unsigned Seed>
void expect_same_addresses() {
  CAPTURE(Seed);
  alignas(256) static short base[1];  // never read
  void* const memory = base;
  become_thread({}, {1}, {0, 0, 0}, {0, 0, 0});
  for (unsigned turn = 0; turn < 100; ++turn) {
    chain<Model, OnHost> steps{std::mt19937(Seed + turn)};
    constexpr std::make_integer_sequence<int, 3> axes;
    const void* found = nullptr;
    if constexpr (OnHost)
      found = steps.template go<next(Seed), 0, 0>(co::host_view<typename Model::buffer>(memory), axes);
    else
      found = steps.template go<next(Seed), 0, 0>(co::view<typename Model::buffer>(memory, co::block<1>), axes);
    const auto bytes = reinterpret_cast<std::uintptr_t>(found) - reinterpret_cast<std::uintptr_t>(memory);
    REQUIRE(static_cast<long long>(bytes) == 2 * Model::offset(steps.at));
  }
}

template <class Model, bool OnHost, unsigned... Seeds>
void expect_for(std::integer_sequence<unsigned, Seeds...> /*seeds*/) {
  (expect_same_addresses<Model, OnHost, Seeds * 7 + Model::extents[0]>(), ...);
}

}  // namespace

TEST_CASE_TEMPLATE("a chain of views reaches the sum of its coordinates", Model, huge, swizzled, skewed) {
  expect_for<Model, true>(std::make_integer_sequence<unsigned, 6>{});
  expect_for<Model, false>(std::make_integer_sequence<unsigned, 3>{});
}

TEST_CASE("a slice of several plain integers past 2^31 elements") {
  static char base[1];
  const auto view = co::host_view<huge::buffer>(static_cast<void*>(base));
  const auto bytes =
      reinterpret_cast<std::uintptr_t>(view.slice(99999, 1).load_pointer(5)) - reinterpret_cast<std::uintptr_t>(base);
  CHECK(static_cast<long long>(bytes) == 2 * huge::offset({99999, 1, 5}));
}
