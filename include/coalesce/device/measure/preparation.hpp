// All that can be settled about a measurement without a GPU.
#pragma once

#include <coalesce/device/measure/rehearsal.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail {

struct preparation {
  launch_inputs inputs;  // points into the caller's arrays
  coalescing::method method = coalescing::method::automatic;
  rehearsal rehearsed;
};

template <class Launch>
void take_argument(preparation& prepared, method chosen) {
  prepared.method = chosen;
}

template <class Launch, class Value, class Symbol>
void take_argument([[maybe_unused]] preparation& prepared, [[maybe_unused]] expr<holding<Value>, Symbol> bound) {
  if constexpr (mp::mp_contains<typename Launch::symbols, Symbol>::value)
    prepared.inputs.numbers[Launch::template value_slot<Symbol>] =
        within_facts<Symbol>(result_as_integer(bound.tag.value));
}

template <class Launch, class Symbol, class Element, class Index>
void take_argument([[maybe_unused]] preparation& prepared,
                   [[maybe_unused]] array_binding<Symbol, Element, Index> array) {
  if constexpr (mp::mp_contains<typename Launch::symbols, Symbol>::value) {
    prepared.inputs.numbers[Launch::template value_slot<Symbol>] = array.size;
    prepared.inputs.arrays[Launch::template value_slot<Symbol>] = array.elements;
  }
}

/// The grid as stated or as bound. A size that is both must agree.
template <class Launch, class... Arguments>
triple grid_to_launch(const Arguments&... arguments) {
  const auto same = [](triple a, triple b) { return a.x == b.x && a.y == b.y && a.z == b.z; };
  const triple shape = Launch::block::size;
  const triple block{bound_size<builtin::block_dim_x>(shape.x, arguments...),
                     bound_size<builtin::block_dim_y>(shape.y, arguments...),
                     bound_size<builtin::block_dim_z>(shape.z, arguments...)};
  const triple stated = Launch::access::grid::size;
  const triple grid{bound_size<builtin::grid_dim_x>(stated.x, arguments...),
                    bound_size<builtin::grid_dim_y>(stated.y, arguments...),
                    bound_size<builtin::grid_dim_z>(stated.z, arguments...)};
  if (!same(block, shape) || (Launch::access::grid::kind != grid_kind::any && !same(grid, stated)))
    throw measure_error(measure_error::reason::bad_argument,
                        "a bound size is not that of the access's grid, or of its first block");
  if (least(least(grid.x, grid.y), grid.z) < 1 || grid.x > largest_grid.x || grid.y > largest_grid.y ||
      grid.z > largest_grid.z)
    throw measure_error(measure_error::reason::bad_argument, "a grid is from 1 x 1 x 1 to 2147483647 x 65535 x 65535");
  return grid;
}

/// Where `analyze` knows the totals of this very launch, they are the prediction, so that it is what gets tested.
template <class Launch>
void prefer_the_analysis([[maybe_unused]] preparation& prepared) {
  using access = typename Launch::access;
  constexpr bool is_static = mp::mp_empty<typename Launch::bindings>::value && access::grid::kind != grid_kind::any &&
                             mp::mp_size<alternatives_of<access>>::value == 1;
  if constexpr (is_static) {
    if constexpr (is_fine<mistake_in<access>>) {
      constexpr const report& analysed = report_for<access>;
      if (!analysed.totals_exact) return;
      prepared.rehearsed.expected.transactions = analysed.transactions;
      prepared.rehearsed.expected.excess = analysed.excess();
    }
  }
}

template <class Launch, class... Arguments>
preparation prepare(const Arguments&... arguments) {
  preparation prepared;
  prepared.inputs.grid = grid_to_launch<Launch>(arguments...);
  (take_argument<Launch>(prepared, arguments), ...);
  prepared.rehearsed = rehearse<Launch>(prepared.inputs);
  if constexpr (Launch::sizes_an_soa) {
    // A granule is at least a sector of every array, so with this many no array runs into the next.
    prepared.inputs.granules = ceil_divide(most(prepared.rehearsed.reach, prepared.rehearsed.other_reach), 32);
    prepared.rehearsed = rehearse<Launch>(prepared.inputs);
  }
  if (prepared.rehearsed.requests == 0)
    throw measure_error(measure_error::reason::bad_argument,
                        "no lane ever passes the guard, so there is nothing to measure");
  prefer_the_analysis<Launch>(prepared);
  return prepared;
}

}  // namespace coalescing::detail
