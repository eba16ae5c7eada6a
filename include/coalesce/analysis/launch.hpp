// The shape of a launch: blocks and grids.
#pragma once

#include <coalesce/engine/ir/launch_program.hpp>
#include <coalesce/support/annotations.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

namespace coalescing {
namespace detail {

inline constexpr integer max_threads = 1024;
inline constexpr integer max_block_depth = 64;

template <integer SizeX, integer SizeY, integer SizeZ>
struct block_shape {
  static constexpr triple size{SizeX, SizeY, SizeZ};
  static constexpr integer threads = times(times(saturate(SizeX), saturate(SizeY)), saturate(SizeZ));
  using mistake = first_mistake<
      unless<(SizeX > 0 && SizeY > 0 && SizeZ > 0), why::block_size_out_of_range>,
      unless<(threads <= max_threads), why::too_many_threads_in_a_block<why::given<threads>, why::limit<max_threads>>>,
      unless<(SizeZ <= max_block_depth), why::block_size_out_of_range>>;
};

/// The shapes that a block may have.
template <class... Shapes>
struct block_shapes {
  using mistake =
      first_mistake<unless<sizeof...(Shapes) != 0, why::no_block_add_over_block>, typename Shapes::mistake...>;
};

template <grid_kind Kind, integer SizeX = 1, integer SizeY = 1, integer SizeZ = 1>
struct grid_shape {
  static constexpr grid_kind kind = Kind;
  static constexpr triple size{SizeX, SizeY, SizeZ};
  using mistake = unless<(SizeX > 0 && SizeY > 0 && SizeZ > 0 && SizeX <= largest_grid.x && SizeY <= largest_grid.y &&
                          SizeZ <= largest_grid.z),
                         why::grid_size_out_of_range>;
};

using no_grid = grid_shape<grid_kind::unstated>;

}  // namespace detail

template <long long SizeX, long long SizeY = 1, long long SizeZ = 1>
inline constexpr detail::block_shapes<detail::block_shape<SizeX, SizeY, SizeZ>> block{};

/// A block of any of these shapes: `one_of(block<128>, block<256>)`.
template <class... Shapes>
COALESCE_HOST_DEVICE constexpr detail::block_shapes<Shapes...> one_of(detail::block_shapes<Shapes>... /*blocks*/) {
  return {};
}

template <long long SizeX, long long SizeY = 1, long long SizeZ = 1>
inline constexpr detail::grid_shape<detail::grid_kind::fixed, SizeX, SizeY, SizeZ> grid{};

/// Every grid that CUDA can launch.
inline constexpr detail::grid_shape<detail::grid_kind::any> any_grid{};

}  // namespace coalescing
