// Thread and block indices as nodes of a program.
//
// The warp is a variable like any loop, so that warps which repeat one another are analysed once.
#pragma once

#include <coalesce/engine/ir/builtin.hpp>
#include <coalesce/engine/ir/program.hpp>

namespace coalescing {

/// Sizes or coordinates along three axes.
struct triple {
  long long x, y, z;
};

namespace detail {

inline constexpr triple largest_grid{int_max, 65535, 65535};

constexpr builtin along(builtin x, int axis) { return static_cast<builtin>(static_cast<int>(x) + axis); }
constexpr integer along(triple sizes, int axis) { return axis == 0 ? sizes.x : axis == 1 ? sizes.y : sizes.z; }

enum class grid_kind { unstated, fixed, any };

struct launch_program : program {
  triple block;
  triple grid;
  grid_kind grid_is;
  bool needed_a_grid;
  bool has_grid_sizes;          // the grid's kind is `any`, and its dimensions are expressions of run-time sizes
  int given;                    // the condition that the sizes meet the stated facts
  int in_block;                 // the condition that a lane is a thread of the block
  int builtins[builtin_count];  // each a node plus one, or 0 until it is asked for
  int warp_digits[3];

  constexpr void begin(int warp_lanes, triple block_size, grid_kind kind, triple grid_size) {
    warp_size = warp_lanes;
    block = block_size;
    grid = grid_size;
    grid_is = kind;

    given = number(1);
    const integer plane = block.x * block.y;
    const integer threads = plane * block.z;
    const triple counts = block.x % warp_size == 0 ? triple{block.x / warp_size, block.y, block.z}
                          : is_regular()           ? triple{1, plane / warp_size, block.z}
                                                   : triple{ceil_divide(threads, warp_size), 1, 1};
    warp_digits[0] = declare({0, 1, counts.x}, role::counted);
    warp_digits[1] = declare({0, 1, counts.y}, role::counted);
    warp_digits[2] = declare({0, 1, counts.z}, role::counted);
    node_of(builtin::warp);
    in_block =
        threads % warp_size == 0 ? number(1) : binary(operation::less, node_of(builtin::thread_index), number(threads));
    // Every block of a fixed grid counts towards the totals, even if the address does not use the block index.
    if (kind != grid_kind::fixed) return;
    node_of(builtin::bx);
    node_of(builtin::by);
    node_of(builtin::bz);
  }

  constexpr int node_of(builtin which) {
    int& slot = builtins[static_cast<int>(which)];
    if (slot == 0) slot = build(which) + 1;
    return slot - 1;
  }

  /// Call before any block index is requested. The host computes these sizes, so each gets its own node and is not
  /// merged with an equal expression in the kernel.
  constexpr void set_grid_size(int axis, int size) {
    has_grid_sizes = true;
    const int own = nodes[size].op == operation::number ? size : verbatim(operation::add, size, number(0));
    builtins[static_cast<int>(along(builtin::grid_dim_x, axis))] = own + 1;
  }

  /// The builtin's node, or -1 if it has not been used.
  constexpr int existing(builtin which) const { return builtins[static_cast<int>(which)] - 1; }

  /// The condition that each block index is below the grid's run-time size. Call after all expressions have been added.
  constexpr int blocks_exist() {
    int all = number(1);
    for (int axis = 0; axis < 3 && grid_is == grid_kind::any; ++axis) {
      const int index = existing(along(builtin::bx, axis));
      const int blocks = existing(along(builtin::grid_dim_x, axis));
      if (blocks < 0 || (index < 0 && !has_grid_sizes)) continue;
      const int last = index < 0 || nodes[blocks].op == operation::number ? number(0) : index;
      all = both(all, binary(operation::less, last, blocks));
    }
    return all;
  }

 private:
  /// Whether a row is a whole number of warps, or a warp is whole rows and an xy plane is whole warps.
  constexpr bool is_regular() const {
    return block.x % warp_size == 0 || (warp_size % block.x == 0 && block.x * block.y % warp_size == 0);
  }

  constexpr int build(builtin which) {
    const int axis = static_cast<int>(which) % 3;
    if (which <= builtin::tz) return thread_coordinate(axis);
    if (which == builtin::lane) return lane();
    if (which == builtin::thread_index) return plus(scale(node_of(builtin::warp), warp_size), lane());
    if (which == builtin::warp) {
      if (!is_regular()) return warp_digits[0];
      const int rows = plus(warp_digits[0], scale(warp_digits[1], most(1, block.x / warp_size)));
      return plus(rows, scale(warp_digits[2], block.x * block.y / warp_size));
    }
    if (which <= builtin::block_dim_z) return number(along(block, axis));
    needed_a_grid = true;
    integer blocks = along(grid_is == grid_kind::any ? largest_grid : grid, axis);
    if (const int size = existing(along(builtin::grid_dim_x, axis));
        has_grid_sizes && nodes[size].op == operation::number)
      blocks = most(1, least(blocks, nodes[size].value));
    if (which <= builtin::bz) return declare({0, 1, blocks}, role::counted);
    return grid_is == grid_kind::any ? declare({1, 1, blocks}, role::unknown) : number(blocks);
  }

  constexpr int thread_coordinate(int axis) {
    if (along(block, axis) == 1) return number(0);
    if (block.x % warp_size == 0) return axis == 0 ? plus(scale(warp_digits[0], warp_size), lane()) : warp_digits[axis];
    if (is_regular()) {
      if (axis == 0) return binary(operation::remainder, lane(), number(block.x));
      if (axis == 2) return warp_digits[2];
      return plus(binary(operation::divide, lane(), number(block.x)), scale(warp_digits[1], warp_size / block.x));
    }
    const integer below = axis == 0 ? 1 : axis == 1 ? block.x : block.x * block.y;
    const int rows = binary(operation::divide, node_of(builtin::thread_index), number(below));
    const bool outermost = below * along(block, axis) == block.x * block.y * block.z;
    return outermost ? rows : binary(operation::remainder, rows, number(along(block, axis)));
  }
};

}  // namespace detail
}  // namespace coalescing
