// A request that can really happen, as the engine hands it to a user.
#pragma once

#include <coalesce/engine/ir/interpreter.hpp>
#include <coalesce/engine/ir/named_program.hpp>

namespace coalescing {
namespace detail {

struct named_value {
  integer name;
  lane_values values;
  integer turn;  // of a `range`
};

}  // namespace detail

/// One request that can really happen: its cost, and the values that reproduce it.
struct witness : cost {
  bool found;
  const char* target;
  triple block_size;
  triple grid_size;  // for `any_grid`, a grid that has this block
  triple block;
  int warp;
  int lane;  // the first faulty lane, or else the first active one
  lane_mask active;
  long long address;      // that lane's, in bytes from an aligned address
  long long base_offset;  // where the buffer's base lay, past that aligned address
  long long piece;        // the instruction's byte offset within the element
  int width;
  int value_count;
  detail::named_value values[detail::max_named];

  /// The value of a loop variable or a run-time value. Only `data` differs by lane; a `range` gives its value in
  /// `lane`.
  template <class Name>
  COALESCE_HOST_DEVICE constexpr long long value_of(Name name, int in_lane = 0) const {
    for (int i = 0; i < value_count; ++i)
      if (values[i].name == static_cast<long long>(name)) return values[i].values.in_lane(in_lane);
    return 0;
  }
};

}  // namespace coalescing
