// Byte offsets are a stored format. They are held against C++'s own arrays and structs, and against plain formulas.
#include <doctest/doctest.h>
#include <coalesce/check.hpp>
#include <coalesce/layout/offset_of.hpp>

#include <set>

namespace co = coalescing;
using co::field;

namespace physics {
struct Part {
  short id;
  double weights[2];
};
COALESCE_RECORD(Part, weights, id);  // the order of the list does not matter

struct alignas(16) Particle {
  char tag;
  Part parts[2];
  alignas(8) float mass;
};
COALESCE_RECORD(Particle, tag, parts, mass);

struct Base {
  int key;
};
struct Derived : Base {};
COALESCE_RECORD(Derived, key);

class Constructed {
 public:
  explicit Constructed(float start) : x(start), y(start) {}
  float x, y;
};
COALESCE_RECORD(Constructed, x, y);
}  // namespace physics

namespace {

using physics::Part;
using physics::Particle;

long long distance(const void* from, const void* to) {
  return static_cast<const char*>(to) - static_cast<const char*>(from);
}

template <class Layout, int Rows, int Columns, class Plain>
void agrees(long long elements, Plain plain) {
  using buffer = co::shared<float, Layout>;
  CHECK(co::size_in_bytes<buffer> == 4 * elements);
  std::set<long long> seen;
  for (int y = 0; y < Rows; ++y) {
    for (int x = 0; x < Columns; ++x) {
      REQUIRE(co::offset_of<buffer>(y, x) == 4 * plain(y, x));
      seen.insert(co::offset_of<buffer>(y, x));
    }
  }
  CHECK(seen.size() == Rows * Columns);
  CHECK(*seen.rbegin() < 4 * elements);
}

constexpr int diagonal(int y, int x) { return y * 8 + (x + y) % 8; }

/// What a programmer would write by hand for `Count` particles at a time.
template <int Count>
struct Widened {
  char tag[Count];
  struct {
    short id[Count];
    double weights[2][Count];
  } parts[2];
  float mass[Count];
};

template <class Buffer, int Count>
void lies_as(const Widened<Count>* blocks, int particles) {
  for (int i = 0; i < particles; ++i) {
    const Widened<Count>& block = blocks[i / Count];
    REQUIRE(co::offset_of<Buffer>(i, field<&Particle::tag>) == distance(blocks, &block.tag[i % Count]));
    REQUIRE(co::offset_of<Buffer>(i, field<&Particle::mass>) == distance(blocks, &block.mass[i % Count]));
    for (int part = 0; part < 2; ++part) {
      REQUIRE(co::offset_of<Buffer>(i, field<&Particle::parts>, part, field<&Part::id>) ==
              distance(blocks, &block.parts[part].id[i % Count]));
      REQUIRE(co::offset_of<Buffer>(i, field<&Particle::parts>, part, field<&Part::weights>, 1) ==
              distance(blocks, &block.parts[part].weights[1][i % Count]));
    }
  }
}

}  // namespace

TEST_CASE("shapes") {
  agrees<co::row_major<5, 7>, 5, 7>(35, [](int y, int x) { return y * 7 + x; });
  agrees<co::col_major<5, 7>, 5, 7>(35, [](int y, int x) { return x * 5 + y; });
  agrees<co::strided<co::dim<3, 100>, co::dim<4, 2>>, 3, 4>(207, [](int y, int x) { return y * 100 + x * 2; });
  agrees<co::tiled<5, 7, 2, 4>, 5, 7>(48, [](int y, int x) { return (y / 2 * 2 + x / 4) * 8 + y % 2 * 4 + x % 4; });
  agrees<co::mapped<diagonal, 64, 8, 8>, 8, 8>(64, diagonal);
  static float cube[3][4][5];
  CHECK(co::offset_of<co::shared<decltype(cube)>>(2, 1, 3) == distance(cube, &cube[2][1][3]));
  CHECK(co::offset_of<co::shared<float[][4][5]>>(2, 1, 3) == distance(cube, &cube[2][1][3]));
  CHECK(co::offset_of<co::global<double>>(5000000000) == 40000000000);
}

TEST_CASE("padding and skew") {
  agrees<co::padded<co::row_major<5, 7>, 2>, 5, 7>(45, [](int y, int x) { return y * 9 + x; });
  agrees<co::padded<co::padded<co::col_major<5, 7>, 2>, 1>, 5, 7>(56, [](int y, int x) { return x * 8 + y; });
  agrees<co::padded<co::tiled<4, 8, 2, 4>, 1>, 4, 8>(
      40, [](int y, int x) { return (y / 2 * 2 + x / 4) * 10 + y % 2 * 5 + x % 4; });
  agrees<co::skewed<co::row_major<5, 7>, 8, 3>, 5, 7>(50, [](int y, int x) { return y * 7 + x + (y * 7 + x) / 8 * 3; });
}

TEST_CASE("swizzles") {
  agrees<co::swizzled<co::row_major<16, 64>, 3, 3, 3>, 16, 64>(
      1024, [](int y, int x) { return y * 64 + (x / 8 ^ y % 8) * 8 + x % 8; });
  agrees<co::swizzled<co::row_major<4, 4>, 2, 0, -2>, 4, 4>(16, [](int y, int x) { return (y ^ x) * 4 + x; });
  agrees<co::swizzled<co::row_major<3, 8>, 3, 0, 3>, 3, 8>(24, [](int y, int x) { return y * 8 + (x ^ y); });
  // 16-byte chunks, XORed with the number of their 128-byte line.
  agrees<co::tma_swizzled<co::row_major<16, 32>, 128>, 16, 32>(
      512, [](int y, int x) { return y * 32 + (x / 4 ^ y % 8) * 4 + x % 4; });
  agrees<co::tma_swizzled<co::row_major<16, 16>, 64>, 16, 16>(
      256, [](int y, int x) { return y * 16 + (x / 4 ^ y / 2 % 4) * 4 + x % 4; });
  agrees<co::tma_swizzled<co::row_major<16, 8>, 32>, 16, 8>(
      128, [](int y, int x) { return y * 8 + (x / 4 ^ y / 4 % 2) * 4 + x % 4; });
}

TEST_CASE("a swizzle is refused exactly when it leaves the buffer") {
  for (int size = 1; size < 80; ++size) {
    for (const int shift : {-3, -2, -1, 1, 2, 3}) {
      bool stays = true;
      for (int at = 0; at < size; ++at)
        stays = stays && (at ^ (shift > 0 ? at >> shift & 6 : (at & 6) << -shift)) < size;
      REQUIRE(co::detail::swizzle_stays_within(size, 2, 1, shift) == stays);
    }
  }
}

TEST_CASE("AoS is the user's own array") {
  static Particle particles[3];
  using buffer = co::global<Particle>;
  CHECK(co::offset_of<buffer>(2, field<&Particle::mass>) == distance(particles, &particles[2].mass));
  CHECK(co::offset_of<buffer>(1, field<&Particle::parts>, 1, field<&Part::weights>, 1) ==
        distance(particles, &particles[1].parts[1].weights[1]));
  CHECK(co::offset_of<co::global<physics::Derived>>(3, field<&physics::Derived::key>) == 12);
  CHECK(co::offset_of<co::global<physics::Constructed>>(3, field<&physics::Constructed::y>) == 28);
}

TEST_CASE("AoSoA is an array of the struct whose leaves are arrays") {
  static Widened<3> blocks[4];
  using buffer = co::global<Particle, co::aosoa<3, co::row_major<10>>>;
  lies_as<buffer>(blocks, 10);
  CHECK(co::size_in_bytes<buffer> == sizeof(blocks));
}

TEST_CASE("SoA rounds the count up until every array is whole sectors") {
  static Widened<64> arrays;
  using buffer = co::global<Particle, co::soa<co::row_major<33>>>;
  lies_as<buffer>(&arrays, 33);
  CHECK(co::size_in_bytes<buffer> == sizeof(arrays));
  CHECK(co::size_in_bytes<co::global<Part, co::soa<co::row_major<17>>>> == 32 * (2 + 8 + 8));
}
