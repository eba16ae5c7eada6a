// A static assertion for each part of the prover. Compiling this file is the test.
#pragma once

#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

using Plain = co::shared<float[32][32]>;
using Padded = co::shared<float[32][33]>;
template <class Tile>
constexpr auto column = co::load<Tile>(tx, ty).over(co::block<32, 32>);
static_assert(co::check(column<Padded>));
static_assert(co::analyze(column<Plain>).worst.degree == 32);

// For all sizes, and refuted without the guard.
constexpr auto count = co::param<'n', co::at_most<(1 << 30)>>;
constexpr auto element = co::load<co::global<float, co::extent_of<decltype(count)>>>(bx * 256_c + tx);
constexpr auto covering = co::grid_of(co::ceil_div(count + 1_c, 256_c));
static_assert(co::check(element.when(bx * 256_c + tx < count).over(co::block<256>, covering)));
static_assert(!co::in_bounds(element.over(co::block<256>, covering)));

struct Point {
  float x, y;
};
COALESCE_RECORD(Point, x, y);
template <class Arrangement>
constexpr auto each_x = co::load<co::global<Point[32], Arrangement>>(tx, co::field<&Point::x>).over(co::block<32>);
static_assert(co::analyze(each_x<co::soa<>>).transactions == 4 && co::analyze(each_x<co::aos<>>).transactions == 8);

alignas(16) inline float cells[64];
using Cells = COALESCE_SHARED(cells);
constexpr auto own = co::store<Cells>(tx);
constexpr auto mirrored = co::load<Cells>(63_c - tx);
static_assert(co::check(co::load<Cells>(tx * 4_c).width(16_c).over(co::block<16>)));
static_assert(!co::race_free(co::sequence(own, mirrored).over(co::block<64>)));
static_assert(co::race_free(co::sequence(own, co::sync_threads, mirrored).over(co::block<64>)));
