// The indices and sizes that CUDA gives a thread.
#pragma once

namespace coalescing::detail {

enum class builtin {
  tx,
  ty,
  tz,
  lane,
  warp,
  thread_index,
  block_dim_x,
  block_dim_y,
  block_dim_z,
  bx,
  by,
  bz,
  grid_dim_x,
  grid_dim_y,
  grid_dim_z,
};
inline constexpr int builtin_count = static_cast<int>(builtin::grid_dim_z) + 1;

}  // namespace coalescing::detail
