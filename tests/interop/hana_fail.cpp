#include <coalesce/interop/hana/structs.hpp>
#include <coalesce/layout/offset_of.hpp>

namespace co = coalescing;

struct alignas(16) Point {
  float x, y, z, w;
};
#ifdef FAIL_member_in_the_padding
// error: list leaves bytes of this record unexplained
// raised in a header
BOOST_HANA_ADAPT_STRUCT(Point, x, y, z);
static_assert(co::offset_of<co::global<Point>>(0, co::field<&Point::z>) == 8);
#else
BOOST_HANA_ADAPT_STRUCT(Point, x, y, z, w);
static_assert(co::offset_of<co::global<Point>>(0, co::field<&Point::z>) == 8);
#endif
