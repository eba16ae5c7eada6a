// A job whose run-time values are known: numbers for its params and its grid, and arrays for its data.
#pragma once

#include <coalesce/engine/count/problem.hpp>
#include <coalesce/engine/ir/job.hpp>

#include <vector>

namespace coalescing::detail {

struct bound_array {
  integer name;
  int value;  // the node that reads it
  int index;  // the node that says where
  integer size;
  int lanes;  // how many adjacent lanes are declared to read the same value
};

/// Throws unless a grid has the size that was stated for it, or under `any_grid`, one that CUDA can launch.
inline void require_grid(grid_kind kind, triple stated, triple blocks) {
  for (int axis = 0; axis < 3; ++axis) {
    const progression facts =
        kind == grid_kind::any ? progression{1, 1, along(largest_grid, axis)} : progression{along(stated, axis), 1, 1};
    if (!allows(facts, along(blocks, axis))) throw_broken_facts(trouble::bad_grid, 0, facts, along(blocks, axis), axis);
  }
}

/// Bind the values first and the grid last. Each call throws a `problem` if a value violates its declared facts.
struct bound_job : job {
  std::vector<bound_array> arrays;
  variable_set from_arrays = 0;

  explicit bound_job(const job& described) : job(described) {
    // Each block must be visited, even if the address does not use the block index.
    for (int axis = 0; axis < 3 && grid_is == grid_kind::any; ++axis) node_of(along(builtin::bx, axis));
  }

  void give(int leaf, integer name, integer value) {
    const int index = variable_of(leaf);
    const progression facts = index < 0 ? progression{nodes[leaf].value, 1, 1} : variables[index].values;
    if (!allows(facts, value)) throw_broken_facts(trouble::bad_value, name, facts, value);
    if (index >= 0) variables[index].values = {value, 1, 1};
  }

  /// Makes a `data` leaf read an array. It keeps its variable, so that whatever uses it is computed anew each time.
  void give_array(int at, integer name, int index, const callee& array, int sharing_lanes) {
    if (nodes[at].op == operation::number) return;
    const int arguments = binary(operation::argument, index, number(0));
    if (full || callee_count == max_callees) throw_past_limit(trouble::too_many_operations, max_nodes);
    node& leaf = nodes[at];
    variables[leaf.value].values.count = 1;
    from_arrays |= leaf.variables;
    for (int other = 0; other < size; ++other)
      if ((nodes[other].variables & leaf.variables) != 0) nodes[other].varies = nodes[other].may_fault = true;
    callees[callee_count] = array;
    leaf.op = operation::call;
    leaf.a = arguments;
    leaf.value = callee_count++;
    arrays.push_back({name, at, index, array.size, sharing_lanes});
  }

  void give_grid(triple blocks) {
    require_grid(grid_is, grid, blocks);
    grid = blocks;
    for (int axis = 0; axis < 3 && grid_is == grid_kind::any; ++axis) {
      if (const int count = existing(along(builtin::grid_dim_x, axis)); count != no_node && !has_grid_sizes)
        give(count, 0, along(blocks, axis));
      if (const int index = variable_of(existing(along(builtin::bx, axis))); index >= 0)
        variables[index].values.count = along(blocks, axis);
    }
    if (from_arrays != 0) finish(stated_guard);  // a guard that reads an array stays inside its loop
    if (full) throw_past_limit(trouble::too_many_operations, max_nodes);
  }
};

}  // namespace coalescing::detail
