// The sizes and launches of the cases that open_sizes.py compiles.
//
// With -DWIDE the kernel computes in 64 bits, in any grid and with no limit on its sizes. Otherwise it computes in
// `int`, in the grid that its author launches, and its totals are at most 2^30.
#pragma once

#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

template <char Name, long long Multiple = 1>
constexpr auto size = co::param<Name, co::at_least<Multiple>, co::multiple_of<Multiple>>;
template <class Element, class Extent>
using array = co::global<Element, co::extent_of<Extent>, co::aligned_to<256>>;

/// A load from a flat array of `extent` elements.
template <class Element = float, class Index, class Extent>
constexpr auto read(Index index, Extent /*extent*/) {
  return co::load<array<Element, Extent>>(index);
}

inline constexpr auto n = size<'n'>;
inline constexpr auto m = size<'m'>;
inline constexpr auto k = size<'k'>;
inline constexpr auto w = size<'w'>;
inline constexpr auto h = size<'h'>;
inline constexpr auto d = size<'d'>;
inline constexpr auto batch = size<'b'>;
inline constexpr auto x = bx * co::block_dim_x + tx;
inline constexpr auto y = by * co::block_dim_y + ty;
inline constexpr auto z = bz * co::block_dim_z + tz;
inline constexpr auto all_threads = co::grid_dim_x * co::block_dim_x;
inline constexpr auto line = co::block<256>;
inline constexpr auto square = co::block<16, 16>;
inline constexpr auto wide = co::block<32, 8>;
inline constexpr auto limit = co::c<(1 << 30)>;
inline constexpr auto blocks = co::param<'B', co::at_least<1>, co::at_most<65535>>;
inline constexpr auto some_blocks = co::grid_of(blocks);

/// A thread for each item.
template <class Width, class Height, class Depth>
constexpr auto volume(Width width, Height height, Depth depth) {
  return co::grid_of(co::ceil_div(width, co::block_dim_x), co::ceil_div(height, co::block_dim_y),
                     co::ceil_div(depth, co::block_dim_z));
}
template <class Width, class Height>
constexpr auto area(Width width, Height height) {
  return volume(width, height, 1_c);
}
template <class Count>
constexpr auto flat(Count count) {
  return area(count, 1_c);
}

#ifdef WIDE
#define CHECK(...) co::check(__VA_ARGS__, co::strict_for<long long>)
template <class Grid>
constexpr auto its(Grid /*grid*/) {
  return co::any_grid;
}
template <class... Totals>
constexpr auto small(Totals... /*totals*/) {
  return 1_c;
}
#else
#define CHECK(...) co::check(__VA_ARGS__)
template <class Grid>
constexpr Grid its(Grid grid) {
  return grid;
}
template <class... Totals>
constexpr auto small(Totals... totals) {
  return ((totals <= limit) && ... && (co::grid_dim_y <= 65535_c && co::grid_dim_z <= 65535_c));
}
#endif

using co::max_excess;
using co::max_transactions;
using half = short;
