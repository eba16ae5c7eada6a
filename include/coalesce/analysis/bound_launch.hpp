// The grid that real values give a description, and whether they meet its facts.
#pragma once

#include <coalesce/analysis/bindings.hpp>
#include <coalesce/engine/count/bound_job.hpp>
#include <coalesce/index/evaluate.hpp>

namespace coalescing::detail {

/// Gives each size in an expression its value.
template <class... Bindings>
struct size_values {
  triple block, grid;
  integer values[sizeof...(Bindings) + 1];

  template <builtin Which>
  COALESCE_HOST_DEVICE integer operator()(builtin_tag<Which> /*tag*/) const {
    const triple& sizes = Which < builtin::bx ? block : grid;
    return static_cast<int>(Which) % 3 == 0 ? sizes.x : static_cast<int>(Which) % 3 == 1 ? sizes.y : sizes.z;
  }

  template <class Param>
  COALESCE_HOST_DEVICE integer operator()(Param /*tag*/) const {
    return values[mp::mp_find<mp::mp_list<symbol_bound_by<Bindings>...>, expr<Param>>::value];
  }
};

template <class Value, class Symbol>
integer bound_number(expr<holding<Value>, Symbol> bound) {
  return result_as_integer(bound.tag.value);
}
template <class Other>
integer bound_number(const Other& /*array_or_base*/) {
  return 0;
}

template <class Sizes, grid_kind Kind, integer... Stated>
triple stated_grid(grid_shape<Kind, Stated...> grid, const Sizes& /*sizes*/) {
  return grid.size;
}
template <class Sizes, class... Expressions>
triple stated_grid(sized_grid<Expressions...> /*grid*/, const Sizes& sizes) {
  const triple blocks{evaluate_or(-infinity, Expressions{}, sizes)...};
  if (least(least(blocks.x, blocks.y), blocks.z) == -infinity) throw problem(trouble::undefined_grid);
  return blocks;
}

template <class Sizes, class... Conditions>
bool meets_facts(mp::mp_list<given_tag<Conditions>...> /*facts*/, [[maybe_unused]] const Sizes& sizes) {
  return ((evaluate_or(0, Conditions{}, sizes) != 0) && ...);
}

/// The grid as it is stated or bound. Throws a `problem` if those disagree, if no GPU can launch it, or if the values
/// break a fact among `Symbols`. A description without a grid uses no block index, so it holds in any grid.
template <class Grid, class Symbols, class... Bindings>
triple launched_grid(triple block, const Bindings&... bindings) {
  size_values<Bindings...> sizes{block, {}, {bound_number(bindings)...}};
  const triple stated = stated_grid(Grid{}, sizes);
  sizes.grid = bound_sizes<builtin::grid_dim_x>(stated, bindings...);
  if (!std::is_same_v<Grid, every_grid> && !std::is_same_v<Grid, no_grid>)
    require_grid(grid_kind::fixed, stated, sizes.grid);
  require_grid(grid_kind::any, stated, sizes.grid);
  if (!meets_facts(mp::mp_copy_if<Symbols, is_fact>{}, sizes)) throw problem(trouble::broken_fact);
  return sizes.grid;
}

}  // namespace coalescing::detail
