// One Hana map in the place of the bound values of host views and conversions.
#include <doctest/doctest.h>

#include <coalesce/interop/hana.hpp>
#include <coalesce/view.hpp>

namespace co = coalescing;
namespace hana = boost::hana;

TEST_CASE("a map gives a pitch and extents, alone or among other values") {
  using Dense = co::global<int, co::pitched<'w'>, co::extent<'h'>, co::extent<'w'>>;
  using Wide = co::global<int, co::pitched<'p'>, co::extent<'h'>, co::extent<'w'>>;
  const auto sizes =
      hana::make_map(hana::make_pair(co::param<'h'>, 2), hana::make_pair(co::param<'w'>, hana::int_c<3>));
  const auto pitch = co::bind(co::param<'p'>, 8);
  alignas(256) int dense[6] = {1, 2, 3, 4, 5, 6};
  alignas(256) int wide[16] = {};

  CHECK(co::bytes_needed<Dense>(sizes) == sizeof dense);
  CHECK(int{co::host_view<Dense>(dense, sizes)(1, 2)} == 6);
  co::convert<Wide, Dense>(wide, dense, pitch, sizes);
  CHECK((wide[2] == 3 && wide[3] == 0 && wide[8] == 4));
  co::host_view<Wide>(wide, sizes, pitch)(1, 1) = 50;
  CHECK(wide[9] == 50);

  using Scratch = co::dynamic_shared<co::shared<float, co::extent<'w'>>, co::shared<double, co::extent<'h'>>>;
  CHECK(co::region_offset<Scratch, 1>(sizes) == 16);
  CHECK(co::bytes_needed<Scratch>(sizes) == 32);
}
