// The forecast for each timed kernel, from a description written as its author would write it.
#pragma once

#include <coalesce/forecast.hpp>

#include "affine_table.hpp"
#include "cases.hpp"

namespace timed {

namespace co = coalescing;
using namespace co::symbols;

using In = co::global<const float>;
using Out = co::global<float>;
using Keys = co::global<const int>;

constexpr auto size = co::param<'n'>;
constexpr auto x = bx * co::block_dim_x + tx;
constexpr auto y = by * co::block_dim_y + ty;
constexpr auto row_of_threads = co::block<256>;
constexpr auto square = co::block<32, 32>;
constexpr auto any_shape = co::one_of(co::block<256>, co::block<64, 4>, co::block<32, 8>, co::block<16, 16>,
                                      co::block<8, 32>, co::block<4, 64>, co::block<1, 256>);

template <class Kernel, class Blocks, class... Values>
co::estimate forecast_in(const kernel_case& it, const co::gpu_rates& gpu, Kernel kernel, Blocks blocks,
                         const Values&... values) {
  const grid_size grid = grid_of(it);
  return co::forecast(kernel.over(blocks, co::any_grid), gpu, co::bind(size, it.size),
                      co::bind(co::param<'o'>, it.other), co::bind(co::block_dim_x, it.block_x),
                      co::bind(co::block_dim_y, it.block_y), co::bind(co::grid_dim_x, grid.x),
                      co::bind(co::grid_dim_y, grid.y), co::bind(co::grid_dim_z, grid.z), values...);
}

inline co::estimate forecast_stencil(const kernel_case& it, const co::gpu_rates& gpu) {
  constexpr auto inside = x >= 1_c && y >= 1_c && x < size - 1_c && y < size - 1_c;
  constexpr auto at = (bz * size + y) * size + x;
  constexpr auto along = co::loop<'i', -1, 2>;
  constexpr auto cross = co::sequence(co::load<In>(at + co::loop<'j', -1, 2, 2> * size), co::load<In>(at + along));
  constexpr auto result = co::store<Out>(at);
  if (it.kind == kind::stencil_2d) return forecast_in(it, gpu, co::sequence(cross, result).when(inside), any_shape);
  if (it.kind == kind::box_2d)
    return forecast_in(
        it, gpu, co::sequence(co::load<In>(at + co::loop<'j', -1, 2> * size + along), result).when(inside), any_shape);
  constexpr auto planes = co::load<In>(at + co::loop<'j', -1, 2, 2> * size * size);
  return forecast_in(it, gpu, co::sequence(planes, cross, result).when(inside && bz >= 1_c && bz < size - 1_c),
                     any_shape);
}

inline co::estimate forecast_gather(const kernel_case& it, const co::gpu_rates& gpu, const std::vector<int>& keys) {
  constexpr auto key = co::data<'k'>;
  const auto own_key = co::read_from(key, keys, x);
  if (it.kind == kind::gather)
    return forecast_in(it, gpu, co::sequence(co::load<Keys>(x), co::load<In>(key), co::store<Out>(x)), row_of_threads,
                       own_key);
  if (it.kind == kind::scatter)
    return forecast_in(it, gpu, co::sequence(co::load<Keys>(x), co::load<In>(x), co::store<Out>(key)), row_of_threads,
                       own_key);
  if (it.kind == kind::histogram)
    return forecast_in(it, gpu, co::sequence(co::load<Keys>(x), co::reduction<co::global<int>>(key)), row_of_threads,
                       own_key);
  return forecast_in(it, gpu,
                     co::sequence(co::load<Keys>(x / 128_c), co::load<In>(key * 128_c + x % 128_c), co::store<Out>(x)),
                     row_of_threads, co::read_from(key, keys, x / 128_c));
}

inline co::estimate forecast_product(const kernel_case& it, const co::gpu_rates& gpu) {
  using Second = co::global<const float, co::named<'B'>>;
  constexpr auto k = co::range<'k'>(0_c, size);
  constexpr auto flag = co::param<'o'> == 1_c;
  if (it.kind == kind::matrix_vector) {
    constexpr auto turn = co::sequence(co::load<In>(co::select(flag, k * size + x, x * size + k)), co::load<Second>(k));
    return forecast_in(it, gpu, co::sequence(turn.repeated(k), co::store<Out>(x)), row_of_threads);
  }
  if (it.kind == kind::sgemm) {
    constexpr auto row = co::select(flag, x, y);
    constexpr auto column = co::select(flag, y, x);
    constexpr auto turn = co::sequence(co::load<In>(row * size + k), co::load<Second>(k * size + column));
    return forecast_in(it, gpu, co::sequence(turn.repeated(k), co::store<Out>(row * size + column)), square);
  }
  using Left = co::shared<float[32][32], co::aligned_to<16>, co::named<'L'>>;
  using Right = co::shared<float[32][32]>;
  constexpr auto tile = co::range<'k'>(0_c, size, 32_c);
  // The compiler reads a row of the left tile as vectors.
  constexpr auto turn = co::sequence(co::load<In>(y * size + tile + tx), co::load<Second>((tile + ty) * size + x),
                                     co::store<Left>(ty, tx), co::store<Right>(ty, tx), co::sync_threads,
                                     co::load<Left>(ty, co::loop<'i', 0, 32, 4>).width(16_c),
                                     co::load<Right>(co::loop<'i', 0, 32>, tx), co::sync_threads);
  return forecast_in(it, gpu, co::sequence(turn.repeated(tile), co::store<Out>(y * size + x)), square);
}

inline co::estimate forecast_reduction(const kernel_case& it, const co::gpu_rates& gpu) {
  using Sums = co::shared<float[256]>;
  constexpr auto level = co::loop<'s', 0, 8>;
  constexpr auto doubling = co::param<'o'> == 1_c;
  constexpr auto at = co::select(doubling, tx << (level + 1_c), tx);
  constexpr auto add = co::sequence(
      co::load<Sums>(at), co::load<Sums>(at + co::select(doubling, 1_c << level, 128_c >> level)), co::store<Sums>(at));
  return forecast_in(it, gpu,
                     co::sequence(co::load<In>(x), co::store<Sums>(tx), co::sync_threads,
                                  co::sequence(add.when(tx < (128_c >> level)), co::sync_threads).repeated(level),
                                  co::store<Out>(bx).when(tx == 0_c)),
                     row_of_threads);
}

/// A fixed loop is unrolled. It runs to the largest count, under a guard.
inline co::estimate forecast_of(const kernel_case& it, const co::gpu_rates& gpu, const std::vector<int>& keys) {
  constexpr auto other = co::param<'o'>;
  constexpr auto j = co::loop<'j', 0, 20>;
  constexpr auto apart = (bx * other + j) * co::block_dim_x + tx;
  constexpr auto i = co::range<'i'>(x, size, other * 256_c);
  switch (it.kind) {
    case kind::copy:
      return forecast_in(it, gpu, co::sequence(co::load<In>(apart), co::store<Out>(apart)).when(j < other),
                         co::one_of(co::block<64>, co::block<256>, co::block<1024>));
    case kind::strided_loop:
      return forecast_in(it, gpu, co::sequence(co::load<In>(i), co::store<Out>(i)).repeated(i), row_of_threads);
    case kind::transpose:
      return forecast_in(it, gpu, co::sequence(co::load<In>(y * size + x), co::store<Out>(x * size + y)), any_shape);
    case kind::reduction: return forecast_reduction(it, gpu);
    case kind::read_record:
      return forecast_in(it, gpu, co::sequence(co::load<In>(x * other + j).when(j < other), co::store<Out>(x)),
                         row_of_threads);
    case kind::write_record: return forecast_in(it, gpu, co::store<Out>(x * other + j).when(j < other), row_of_threads);
    default:
      return it.kind <= kind::stencil_3d ? forecast_stencil(it, gpu)
             : has_keys(it)              ? forecast_gather(it, gpu, keys)
                                         : forecast_product(it, gpu);
  }
}

// The load's run-time values are named 'a' to 'g', and the store's 'A' to 'G'.
template <char First, int Number>
constexpr auto value = co::param<static_cast<char>(First + Number)>;

template <char First>
constexpr auto place = value<First, 0>* tx + value<First, 1>* ty + value<First, 2>* bx + value<First, 3>* by +
                       value<First, 4>* co::range<'t'>(0_c, value<First, 5>) + value<First, 6>;

template <char First>
auto values_of(const affine_side& it) {
  return std::tuple(co::bind(value<First, 0>, it.x), co::bind(value<First, 1>, it.y), co::bind(value<First, 2>, it.bx),
                    co::bind(value<First, 3>, it.by), co::bind(value<First, 4>, it.j),
                    co::bind(value<First, 5>, it.turns), co::bind(value<First, 6>, it.start));
}

template <int Bytes>
co::estimate forecast_affine(const affine_kernel& it, const co::gpu_rates& gpu) {
  constexpr auto kernel = co::sequence(co::load<co::global<const element<Bytes>>>(place<'a'>),
                                       co::store<co::global<element<Bytes>>>(place<'A'>));
  const auto run = [&](const auto&... values) {
    return co::forecast(kernel.over(any_shape, co::any_grid), gpu, values..., co::bind(co::block_dim_x, it.block_x),
                        co::bind(co::block_dim_y, it.block_y), co::bind(co::grid_dim_x, it.grid_x),
                        co::bind(co::grid_dim_y, it.grid_y));
  };
  return std::apply(run, std::tuple_cat(values_of<'a'>(it.load), values_of<'A'>(it.store)));
}

inline co::estimate forecast_of(const affine_kernel& it, const co::gpu_rates& gpu) {
  return it.width == 4   ? forecast_affine<4>(it, gpu)
         : it.width == 8 ? forecast_affine<8>(it, gpu)
                         : forecast_affine<16>(it, gpu);
}

}  // namespace timed
