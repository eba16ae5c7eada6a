// Records through views, and conversion between their arrangements, against structs written out in plain C++.
#include <doctest/doctest.h>

#include <device/simulation.hpp>

#include <cstring>
#include <random>
#include <vector>

namespace co = coalescing;
using namespace co::symbols;

namespace {

struct Point {
  float x, y;
};
COALESCE_RECORD(Point, x, y);

// Some names are those of a reference's own members.
struct Particle {
  Point at;
  double value;
  short exchange[3];
  unsigned char frame;
};
COALESCE_RECORD(Particle, at, value, exchange, frame);

template <int Count>
struct Widened {
  float x[Count], y[Count];
  double value[Count];
  short exchange[3][Count];
  unsigned char frame[Count];
};

template <class Arrangement>
using Particles = co::global<Particle, Arrangement, co::extent<'n'>>;

struct alignas(256) Memory {
  unsigned char bytes[8192] = {};
};

template <class Type>
bool same_bits(const Type& a, const Type& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

bool same(const Particle& a, const Particle& b) {
  return same_bits(a.at, b.at) && same_bits(a.value, b.value) && same_bits(a.exchange, b.exchange) &&
         a.frame == b.frame;
}

/// Random bits, so NaNs with payloads too.
std::vector<Particle> random_particles(int count) {
  std::mt19937 random(count);
  std::vector<Particle> all(count);
  for (std::size_t i = 0; i < all.size() * sizeof(Particle); ++i)
    reinterpret_cast<unsigned char*>(all.data())[i] = random() % 3 == 0 ? 0xff : random();
  return all;
}

}  // namespace

TEST_CASE_TEMPLATE("one kernel serves every arrangement", Arrangement, co::aos<>, co::soa<>, co::aosoa<8>) {
  const auto n = co::bind(co::param<'n'>, 50);
  Memory memory;
  const auto host = co::host_view<Particles<Arrangement>>(memory.bytes, n);
  for (int i = 0; i < 50; ++i) host(i) = {{1.0F * i, 2}, 0.5, {1, 2, 3}, 9};

  simulate({2}, {32}, [&] {
    const auto i = bx * 32_c + tx;
    const auto particles =
        co::view<Particles<Arrangement>>(memory.bytes, co::block<32>, n, co::max_transactions<32>).when(i < n);
    const auto before = particles(i);
    particles(i).at.x += particles(i).at.y * 2;
    particles(i).exchange[1_c] = before.at.x;
  });
  for (int i = 0; i < 50; ++i) {
    CHECK(same(host(i), {{i + 4.0F, 2}, 0.5, {1, static_cast<short>(i), 3}, 9}));
    CHECK(host(i).exchange[2] == 3);
    CHECK(Point(host(i).at).y == 2);
  }
}

TEST_CASE("conversion puts each leaf where the plain struct has it, and loses no bit") {
  for (const int count : {0, 1, 33, 63, 64}) {
    const auto n = co::bind(co::param<'n'>, count);
    const std::vector<Particle> original = random_particles(count);
    Memory soa, aosoa;
    std::vector<Particle> back(count);
    co::convert<Particles<co::soa<>>, Particles<co::aos<>>>(soa.bytes, original.data(), n);
    co::convert<Particles<co::aosoa<8>>, Particles<co::soa<>>>(aosoa.bytes, soa.bytes, n);
    co::convert<Particles<co::aos<>>, Particles<co::aosoa<8>>>(back.data(), aosoa.bytes, n);

    CHECK(co::bytes_needed<Particles<co::aosoa<8>>>(n) == (count + 7) / 8 * sizeof(Widened<8>));
    Widened<8> blocks[8];
    Widened<64> arrays;
    std::memcpy(blocks, aosoa.bytes, sizeof blocks);
    std::memcpy(&arrays, soa.bytes, sizeof arrays);
    for (int i = 0; i < count; ++i) {
      CHECK(same(back[i], original[i]));
      CHECK(same_bits(blocks[i / 8].value[i % 8], original[i].value));
      CHECK(blocks[i / 8].exchange[2][i % 8] == original[i].exchange[2]);
      if (count > 32) CHECK((same_bits(arrays.y[i], original[i].at.y) && arrays.frame[i] == original[i].frame));
    }
  }
}

TEST_CASE("an SoA from one pointer for each field") {
  const auto n = co::bind(co::param<'n'>, 256);
  alignas(256) Widened<256> plain{};
  const auto arrays =
      co::arrays(plain.x, plain.y, plain.value, plain.exchange[0], plain.exchange[1], plain.exchange[2], plain.frame);
  const std::vector<Particle> original = random_particles(256);
  co::convert<Particles<co::soa<>>, Particles<co::aos<>>>(arrays, original.data(), n);
  simulate({}, {256}, [&] {
    const auto particles = co::view<co::global<Particle, co::soa<co::row_major<256>>>>(arrays, co::block<256>);
    for (auto k : co::each(co::loop<'k', 1, 3>)) particles(tx).exchange[k] ^= particles(tx).frame;
  });
  for (int i = 0; i < 256; ++i) {
    CHECK((same_bits(plain.x[i], original[i].at.x) && plain.exchange[0][i] == original[i].exchange[0]));
    CHECK(plain.exchange[2][i] == (original[i].exchange[2] ^ original[i].frame));
  }
}

TEST_CASE("conversion between shapes") {
  int plain[5][7];
  for (int i = 0; i < 35; ++i) plain[i / 7][i % 7] = i;
  int transposed[7][5];
  co::convert<co::global<int, co::col_major<5, 7>>, co::global<int[5][7]>>(transposed, plain);
  for (int i = 0; i < 35; ++i) CHECK(transposed[i % 7][i / 7] == i);

  using Rows = co::extent_of<decltype(5_c)>;
  using Columns = co::extent_of<decltype(7_c)>;
  int pitched[5][16] = {};
  co::convert<co::global<int, co::pitched_bytes<'p'>, Rows, Columns>, co::global<int[5][7]>>(
      pitched, plain, co::bind(co::param<'p'>, 64));
  for (int i = 0; i < 80; ++i) CHECK(pitched[i / 16][i % 16] == (i % 16 < 7 ? plain[i / 16][i % 16] : 0));

  const auto too_narrow = [&] {
    co::convert<co::global<int, co::pitched<'p'>, Rows, Columns>, co::global<int[5][7]>>(pitched, plain,
                                                                                         co::bind(co::param<'p'>, 6));
  };
  CHECK_THROWS_WITH_AS(too_narrow(), doctest::Contains("fewer places"), co::invalid_conversion);
  const auto in_place = [&] { co::convert<co::global<int, co::col_major<5, 7>>, co::global<int[5][7]>>(plain, plain); };
  CHECK_THROWS_WITH_AS(in_place(), doctest::Contains("overlaps"), co::invalid_conversion);
  CHECK((plain[0][1] == 1 && pitched[0][7] == 0));
}

TEST_CASE("a skewed or swizzled buffer of a run-time size has room for every element") {
  using Skewed = co::global<char, co::skewed<co::linear, 32, 1>, co::extent<'n'>>;
  using Swizzled = co::global<char, co::swizzled<co::linear, 5, 0, 5>, co::extent<'n'>>;
  using Upward = co::global<char, co::swizzled<co::linear, 2, 1, -3>, co::extent<'n'>>;
  const auto size = co::bind(co::param<'n'>, 1000);
  CHECK(co::bytes_needed<Skewed>(size) == 1000 + 32);
  CHECK(co::bytes_needed<Swizzled>(size) == 1024);                     // element 992 lies at 992 ^ 31
  CHECK(co::bytes_needed<Upward>(co::bind(co::param<'n'>, 7)) == 64);  // element 6 lies at 6 ^ 48
}

TEST_CASE("a host view is sliced and moved by plain integers") {
  int cells[4][4] = {};
  const auto view = co::host_view<co::global<int[4][4]>>(cells);
  view.slice(1)(2) = 5;
  view.window(1, 1)(2, 0) = 7;
  CHECK((cells[1][2] == 5 && cells[3][1] == 7));
}
