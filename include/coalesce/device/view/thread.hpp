// Where the running thread is, and what a stated launch says about that beforehand.
#pragma once

#include <coalesce/analysis/launch.hpp>
#include <coalesce/device/view/pack.hpp>

namespace coalescing::detail::views {

struct thread_place {
  int thread[3];
  int block_size[3];
  int block[3];
  int grid_size[3];
};

#ifndef __CUDACC_RTC__
/// Stands in for CUDA's built-in variables on the host, so that a kernel's body can be tested without a GPU.
inline thread_local thread_place simulated_thread{};
#endif

COALESCE_DETAIL_INLINE thread_place this_thread() {
#ifdef __CUDA_ARCH__
  return {{int(threadIdx.x), int(threadIdx.y), int(threadIdx.z)},
          {int(blockDim.x), int(blockDim.y), int(blockDim.z)},
          {int(blockIdx.x), int(blockIdx.y), int(blockIdx.z)},
          {int(gridDim.x), int(gridDim.y), int(gridDim.z)}};
#else
  return simulated_thread;
#endif
}

/// The axis of a builtin, counted from the first of its three; outside 0 to 2 if it is none of them.
template <builtin Which, builtin First>
inline constexpr int axis_of = static_cast<int>(Which) - static_cast<int>(First);
template <builtin Which, builtin First>
inline constexpr bool is_among = axis_of<Which, First> >= 0 && axis_of<Which, First> < 3;

/// Without shapes, the block may be any that CUDA allows. A fixed grid is an upper bound on the real one.
template <class Blocks = block_shapes<>, class Grid = every_grid>
struct launch;
template <class... Shapes, class Grid>
struct launch<block_shapes<Shapes...>, Grid> {
  using blocks = block_shapes<Shapes...>;
  using grid = Grid;
  static constexpr int warp_lanes = 32;

  static constexpr interval block_size([[maybe_unused]] int axis) {
    if (sizeof...(Shapes) == 0) return {1, axis == 2 ? max_block_depth : max_threads};
    interval all{infinity, 0};
    ((all = hull(all, {along(Shapes::size, axis), along(Shapes::size, axis)})), ...);
    return all;
  }

  static constexpr integer most_threads() {
    integer threads = sizeof...(Shapes) == 0 ? max_threads : 1;
    ((threads = most(threads, Shapes::threads)), ...);
    return threads;
  }

  static constexpr integer most_blocks(int axis) {
    return Grid::kind == grid_kind::fixed ? along(Grid::size, axis) : along(largest_grid, axis);
  }

  template <builtin Which>
  static constexpr interval values_of() {
    if (is_among<Which, builtin::tx>) return {0, block_size(axis_of<Which, builtin::tx>).high - 1};
    if (is_among<Which, builtin::block_dim_x>) return block_size(axis_of<Which, builtin::block_dim_x>);
    if (is_among<Which, builtin::bx>) return {0, most_blocks(axis_of<Which, builtin::bx>) - 1};
    if (is_among<Which, builtin::grid_dim_x>) return {1, most_blocks(axis_of<Which, builtin::grid_dim_x>)};
    if (Which == builtin::lane) return {0, least(most_threads(), warp_lanes) - 1};
    return {0, (most_threads() - 1) / (Which == builtin::warp ? warp_lanes : 1)};
  }

  template <builtin Which>
  static constexpr interval values = values_of<Which>();
  static constexpr bool rows_are_whole_warps = sizeof...(Shapes) != 0 && ((Shapes::size.x % warp_lanes == 0) && ...);

  template <builtin Which>
  COALESCE_DETAIL_INLINE static int read() {
    constexpr interval known = values<Which>;
    if constexpr (known.low == known.high) {
      return static_cast<int>(known.low);
    } else if constexpr (is_among<Which, builtin::tx>) {
      return this_thread().thread[axis_of<Which, builtin::tx>];
    } else if constexpr (is_among<Which, builtin::block_dim_x>) {
      return this_thread().block_size[axis_of<Which, builtin::block_dim_x>];
    } else if constexpr (is_among<Which, builtin::bx>) {
      return this_thread().block[axis_of<Which, builtin::bx>];
    } else if constexpr (is_among<Which, builtin::grid_dim_x>) {
      return this_thread().grid_size[axis_of<Which, builtin::grid_dim_x>];
    } else if constexpr (Which == builtin::thread_index) {
      return read<builtin::tx>() +
             read<builtin::block_dim_x>() * (read<builtin::ty>() + read<builtin::block_dim_y>() * read<builtin::tz>());
    } else if constexpr (Which == builtin::lane) {
      constexpr builtin counted = rows_are_whole_warps ? builtin::tx : builtin::thread_index;
      return static_cast<int>(static_cast<unsigned>(read<counted>()) % warp_lanes);
    } else {
      return static_cast<int>(static_cast<unsigned>(read<builtin::thread_index>()) / warp_lanes);
    }
  }
};

}  // namespace coalescing::detail::views
