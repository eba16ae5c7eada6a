// What must hold of Hana's structs and tuples under each compiler. The offsets are held against `offsetof`.
#pragma once

#include <coalesce/check.hpp>
#include <coalesce/interop/hana.hpp>
#include <coalesce/layout/offset_of.hpp>

#include <cstddef>

namespace co = coalescing;
namespace hana = boost::hana;
using namespace co::symbols;

struct Body {
  BOOST_HANA_DEFINE_STRUCT(Body, (float, x), (float, y), (float, z), (float, vx), (float, vy), (float, vz));
};

struct Mixed {
  char flag;
  double mass;
  short parts[3];
  Body body;
  int* next;
};
BOOST_HANA_ADAPT_STRUCT(Mixed, next, flag, mass, body, parts);  // in any order

namespace {

struct alignas(16) Both {
  BOOST_HANA_DEFINE_STRUCT(Both, (short, a), (int, b));
};
COALESCE_RECORD(Both, a, b);

struct Hidden {
  BOOST_HANA_DEFINE_STRUCT(Hidden, (short, a), (int, b));
};

template <class Record, auto... Members>
constexpr long long place = co::offset_of<co::global<Record>>(0, co::field<Members>...);

static_assert(place<Mixed, &Mixed::flag> == offsetof(Mixed, flag));
static_assert(place<Mixed, &Mixed::mass> == offsetof(Mixed, mass));
static_assert(place<Mixed, &Mixed::parts> == offsetof(Mixed, parts));
static_assert(place<Mixed, &Mixed::next> == offsetof(Mixed, next));
static_assert(place<Mixed, &Mixed::body, &Body::vy> == offsetof(Mixed, body) + offsetof(Body, vy));
static_assert(place<Both, &Both::b> == offsetof(Both, b) && place<Hidden, &Hidden::b> == offsetof(Hidden, b));
static_assert(co::offset_of<co::global<Body, co::aosoa<32>>>(33, co::field<&Body::z>) == 768 + 2 * 128 + 4);

// One field of six takes 24 sectors, and 4 as a structure of arrays.
static_assert(co::analyze(co::load<co::global<Body>>(tx, co::field<&Body::y>).over(co::block<32>)).transactions == 24);
static_assert(co::coalesced(co::load<co::global<Body, co::soa<>>>(tx, co::field<&Body::y>).over(co::block<32>)));

inline constexpr auto shape = hana::tuple_c<int, 32, 33>;
using Tile = co::shared<float, decltype(shape)>;
inline constexpr auto column = co::load<Tile>(hana::make_tuple(tx, ty + hana::int_c<1>));
static_assert(co::size_in_bytes<Tile> == 32 * 33 * 4);
static_assert(std::is_same_v<decltype(column), const decltype(co::load<Tile>(tx, ty + 1_c))>);
static_assert(co::analyze(column.over(co::block_of(hana::tuple_c<int, 32, 8>),
                                      co::grid_of(hana::make_tuple(hana::size_c<3>))))
                  .transactions == 24);
static_assert(std::is_same_v<decltype(co::store<co::global<Body>>(hana::make_tuple(tx), co::field<&Body::y>)),
                             decltype(co::store<co::global<Body>>(tx, co::field<&Body::y>))>);

}  // namespace
