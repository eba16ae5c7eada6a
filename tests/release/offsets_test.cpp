// Users store data in these layouts, so no byte of one may ever move. The figures are from the releases: a buffer's
// size, and a digest of the offsets of all its places.
#include <doctest/doctest.h>
#include <coalesce/check.hpp>
#include <coalesce/layout/offset_of.hpp>

#include <string>

namespace co = coalescing;

namespace {

struct Part {
  short id;
  double weights[2];
};
COALESCE_RECORD(Part, id, weights);

struct Particle {
  char tag;
  Part parts[2];
  float mass;
};
COALESCE_RECORD(Particle, tag, parts, mass);

constexpr int diagonal(int y, int x) { return y * 32 + (x + y) % 32; }

template <class Buffer, class... Path>
std::string frozen(Path... path) {
  unsigned digest = 0;
  for (int y = 0; y < 16; ++y)
    for (int x = 0; x < 32; ++x)
      digest = digest * 1000003 + static_cast<unsigned>(co::offset_of<Buffer>(y, x, path...)) % 1000003;
  return std::to_string(co::size_in_bytes<Buffer>) + " " + std::to_string(digest);
}

template <class Layout>
std::string of_floats() {
  return frozen<co::shared<float, Layout>>();
}

template <class Arrangement>
std::string of_particles() {
  using buffer = co::global<Particle, Arrangement>;
  return frozen<buffer>(co::field<&Particle::tag>) + ", " + frozen<buffer>(co::field<&Particle::mass>) + ", " +
         frozen<buffer>(co::field<&Particle::parts>, 1, co::field<&Part::weights>, 1);
}

using dense = co::row_major<16, 32>;
using ragged = co::row_major<17, 33>;

}  // namespace

TEST_CASE("layouts") {
  CHECK(of_floats<ragged>() == "2244 810286080");
  CHECK(of_floats<co::col_major<17, 33>>() == "2244 624376832");
  CHECK(of_floats<co::strided<co::dim<16, 3>, co::dim<32, 50>>>() == "6384 2497368064");
  CHECK(of_floats<co::tiled<17, 33, 4, 8>>() == "3200 508093440");
  CHECK(of_floats<co::mapped<diagonal, 512, 16, 32>>() == "2048 2043877376");
  CHECK(of_floats<co::padded<dense, 3>>() == "2240 1808280576");
  CHECK(of_floats<co::padded<co::col_major<16, 32>, 3>>() == "2432 3670868992");
  CHECK(of_floats<co::padded<co::tiled<16, 32, 4, 8>, 1>>() == "2304 2459532288");
  CHECK(of_floats<co::skewed<ragged, 32, 3>>() == "2460 4204894560");
  CHECK(of_floats<co::swizzled<dense, 3, 2, 3>>() == "2048 4270515200");
  CHECK(of_floats<co::swizzled<dense, 2, 0, -3>>() == "2048 2555372544");
  CHECK(of_floats<co::skewed<co::swizzled<dense, 2, 1, 4>, 64, 1>>() == "2080 1472068608");
  CHECK(of_floats<co::flat_aosoa<3, 8, ragged>>() == "2304 685166272");
  CHECK(of_floats<co::tma_swizzled<dense, 128>>() == "2048 4270515200");
  CHECK(frozen<co::shared<short, co::tma_swizzled<dense, 64>>>() == "1024 958460416");
  CHECK(frozen<co::shared<char, co::tma_swizzled<dense, 32>>>() == "512 566720768");
}

TEST_CASE("arrangements of records") {
  CHECK(of_particles<co::aos<ragged>>() == "35904 79675392, 35904 668147712, 35904 3038347264");
  CHECK(of_particles<co::soa<ragged>>() == "23616 1276313344, 23616 200604672, 23616 446232576");
  CHECK(of_particles<co::aosoa<3, ragged>>() == "25432 3298752080, 25432 2116179904, 25432 651087616");
  CHECK(of_particles<co::aosoa<32, co::padded<dense, 1>>>() == "22304 2590631680, 22304 2135324928, 22304 3928133888");
}
