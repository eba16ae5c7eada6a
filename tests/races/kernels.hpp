// The shared-memory accesses of everyday kernels. Each has a flag that takes out a barrier or spoils an index.
#pragma once

#include <coalesce/check.hpp>

namespace race_kernels {

namespace co = coalescing;
using namespace co::symbols;

constexpr auto n = co::param<'n'>;

template <bool Present, class Barrier = decltype(co::sync_threads)>
constexpr auto barrier_if() {
  if constexpr (Present) {
    return std::remove_const_t<Barrier>{};
  } else {
    return co::sequence();
  }
}

/// 128 x 128 x 8 tiles, 8 x 8 results a thread. A is stored transposed, and B by vectors.
template <bool Sound>
constexpr auto sgemm() {
  using As = co::shared<float[8][128], co::aligned_to<16>, co::named<'A'>>;
  using Bs = co::shared<float[8][128], co::aligned_to<16>, co::named<'B'>>;
  constexpr auto k = co::range<'k'>(0_c, n, 8_c);
  constexpr auto dot = co::loop<'d', 0, 8>;
  constexpr auto column = tx % 2_c * 4_c;
  return co::sequence(co::store<As>(column, tx / 2_c), co::store<As>(column + 1_c, tx / 2_c),
                      co::store<As>(column + 2_c, tx / 2_c), co::store<As>(column + 3_c, tx / 2_c),
                      co::store<Bs>(tx / 32_c, tx % 32_c * 4_c).width(16_c), co::sync_threads,
                      co::sequence(co::load<As>(dot, tx / 16_c * 8_c + co::loop<'i', 0, 8>),
                                   co::load<Bs>(dot, tx % 16_c * 8_c + co::loop<'i', 0, 8>))
                          .repeated(dot),
                      barrier_if<Sound>())
      .repeated(k)
      .over(co::block<256>, co::any_grid);
}

/// A tree whose last five levels are left to one warp.
template <bool Sound>
constexpr auto reduction() {
  using Sums = co::shared<float[1024]>;
  constexpr auto level = co::loop<'s', 0, 5>;
  constexpr auto add = [](auto half) {
    return co::sequence(co::load<Sums>(tx), co::load<Sums>(tx + half), co::store<Sums>(tx)).when(tx < half);
  };
  return co::sequence(co::store<Sums>(tx), co::sync_threads,
                      co::sequence(add(512_c >> level), co::sync_threads).repeated(level),
                      co::sequence(add(16_c >> level), barrier_if<Sound, decltype(co::sync_warp)>()).repeated(level),
                      co::load<Sums>(0_c).when(tx == 0_c))
      .over(co::block<1024>);
}

/// Blelloch's up-sweep, with a word of padding after every 32.
template <bool Sound>
constexpr auto scan() {
  using Tree = co::shared<int, co::skewed<co::row_major<512>, 32, 1>>;
  constexpr auto level = co::loop<'d', 0, 9>;
  constexpr auto left = (1_c << level) * (2_c * tx + 1_c) - 1_c;
  constexpr auto right = (1_c << level) * (2_c * tx + 2_c) - 1_c;
  constexpr auto sweep =
      co::sequence(co::load<Tree>(left), co::load<Tree>(right), co::store<Tree>(right)).when(tx < (256_c >> level));
  return co::sequence(co::store<Tree>(tx), co::store<Tree>(tx + 256_c),
                      co::sequence(barrier_if<Sound>(), sweep).repeated(level))
      .over(co::block<256>);
}

/// Hillis and Steele's scan, between two halves of a buffer.
template <bool Sound>
constexpr auto ping_pong_scan() {
  using Halves = co::shared<int[2][1024]>;
  constexpr auto level = co::loop<'d', 0, 10>;
  constexpr auto from = level % 2_c;
  return co::sequence(co::store<Halves>(0_c, tx), co::sync_threads,
                      co::sequence(co::load<Halves>(from, tx),
                                   co::load<Halves>(from, tx - (1_c << level)).when(tx >= (1_c << level)),
                                   co::store<Halves>(from ^ co::c<int{Sound}>, tx), co::sync_threads)
                          .repeated(level))
      .over(co::block<1024>);
}

/// The thread at the image's edge fills the halo, in the place of a neighbour that is switched off.
template <bool Sound>
constexpr auto stencil() {
  using Tile = co::shared<float[10][34]>;
  constexpr auto width = co::param<'w'>;
  constexpr auto x = bx * 32_c + tx;
  constexpr auto y = by * 8_c + ty;
  constexpr auto at_the_edge = x == width - std::integral_constant < int, Sound ? 1 : 2 > {};
  constexpr auto inside = x < width && y < n;
  constexpr auto fill =
      co::sequence(co::store<Tile>(ty + 1_c, tx + 1_c), co::store<Tile>(ty + 1_c, 0_c).when(tx == 0_c),
                   co::store<Tile>(ty + 1_c, tx + 2_c).when(tx == 31_c || at_the_edge),
                   co::store<Tile>(0_c, tx + 1_c).when(ty == 0_c),
                   co::store<Tile>(ty + 2_c, tx + 1_c).when(ty == 7_c || y == n - 1_c));
  constexpr auto read = co::load<Tile>(ty + co::loop<'j', 0, 3>, tx + co::loop<'i', 0, 3>);
  return co::sequence(fill.when(inside), co::sync_threads, read.when(inside)).over(co::block<32, 8>, co::any_grid);
}

/// Each turn fills the next stage while it reads this one, with one barrier. The stages are swizzled.
template <bool Sound>
constexpr auto double_buffer() {
  using Stages = co::shared<unsigned short, co::swizzled<co::row_major<2, 64, 64>, 3, 3, 3>, co::aligned_to<16>>;
  constexpr auto k = co::range<'k'>(0_c, n);
  constexpr auto fill = [](auto stage) {
    return co::store<Stages>(stage, tx / 8_c + co::loop<'r', 0, 64, 16>, tx % 8_c * 8_c).width(16_c);
  };
  constexpr auto read =
      co::load_matrix<Stages, 4>(k % 2_c, warp * 16_c + lane % 16_c, co::loop<'c', 0, 64, 16> + lane / 16_c * 8_c);
  return co::sequence(fill(0_c), co::sync_threads,
                      co::sequence(fill((k + 1_c) % 2_c).when(k + 1_c < n), read, barrier_if<Sound>()).repeated(k))
      .over(co::block<128>);
}

/// A tile in dynamic shared memory, whose width is known only at run time.
template <bool Sound>
constexpr auto dynamic_rows() {
  using Floats = co::shared<float>;
  constexpr auto column = co::range<'j'>(tx, n + co::c<int{!Sound}>, 32_c);
  return co::sequence(co::store<Floats>(ty * n + column), co::store<Floats>(8_c * n + co::thread_index),
                      co::sync_threads, co::load<Floats>(co::range<'i'>(0_c, 8_c * n)))
      .over(co::block<32, 8>);
}

/// Any number of bins, cleared, counted into and read out.
template <bool Sound>
constexpr auto histogram() {
  using Bins = co::shared<int>;
  constexpr auto bin = co::range<'b'>(tx, n, 256_c);
  return co::sequence(co::store<Bins>(bin), co::sync_threads, co::increment<Bins>(co::data<'d'>), barrier_if<Sound>(),
                      co::load<Bins>(bin))
      .over(co::block<256>);
}

}  // namespace race_kernels
