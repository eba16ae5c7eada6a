// From a job's type and a list of bindings to a job that can be enumerated.
#pragma once

#include <coalesce/analysis/bound_launch.hpp>
#include <coalesce/support/compiler.hpp>

#include <algorithm>
#include <memory>

namespace coalescing::detail {

inline bool is_ramp(const lane_source& index) {
  static constexpr integer ramp[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                     16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
  return index.scale == 1 && std::equal(std::begin(ramp), std::end(ramp), index.row);
}

template <class Symbol, class Element>
integer read_array(const void* context, const lane_source* arguments, lane_mask lanes, integer* results) {
  constexpr progression facts = run_time_value<Symbol>::facts;
  const auto* elements = static_cast<const Element*>(context);
  const lane_source index = *arguments;
  // Fast path: a whole warp reads consecutive elements, and the OR of their values shows that they satisfy the facts.
  if (lanes == first_lanes(32) && facts.step == 1 && facts.first <= 0 && is_ramp(index)) {
    const Element* const run = elements + index.offset;
    decltype(+Element{}) bits = 0;
    for (int lane = 0; lane < 32; ++lane) {
      results[lane] = static_cast<integer>(run[lane]);
      bits |= +run[lane];
    }
    if (contains({0, facts.span().high}, result_as_integer(bits))) return result_as_integer(bits);
  }
  integer reach = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const int lane = COALESCE_DETAIL_CTZ(lanes);
    const integer at = index.scale * index.row[lane] + index.offset;
    results[lane] = result_as_integer(elements[at]);
    if (!allows(facts, results[lane]))
      throw_broken_facts(trouble::bad_element, run_time_value<Symbol>::name, facts, results[lane], at);
    reach = most(reach, magnitude(results[lane]));
  }
  return reach;
}

template <class Symbols, class Value, class Symbol>
void give([[maybe_unused]] bound_job& to, [[maybe_unused]] expr<holding<Value>, Symbol> bound) {
  if constexpr (mp::mp_contains<Symbols, Symbol>::value)
    to.give(lower<Symbols, Symbol>(to), run_time_value<Symbol>::name, result_as_integer(bound.tag.value));
}

template <class Symbols, class Symbol, class Element, class Index>
void give([[maybe_unused]] bound_job& to, [[maybe_unused]] array_binding<Symbol, Element, Index> array) {
  if constexpr (mp::mp_contains<Symbols, Symbol>::value) {
    const int index = lower<Symbols, Index>(to);
    to.give_array(lower<Symbols, Symbol>(to), run_time_value<Symbol>::name, index,
                  {&read_array<Symbol, Element>, array.elements, any_integer, most(array.size, 0)},
                  lanes_sharing(run_time_value<Symbol>::shared));
  }
}

/// The length of an SoA that states none, in granules.
using soa_length = param_expr<hidden::granules, at_least<1>>;

/// Bindings of symbols that the job does not use are ignored.
template <class Job, class... Bindings>
std::unique_ptr<bound_job> bind_symbols(const job& described, integer soa_granules, const Bindings&... bindings) {
  using symbols = typename Job::symbols;
  auto task = std::make_unique<bound_job>(described);
  if constexpr (mp::mp_contains<symbols, soa_length>::value)
    task->give(lower<symbols, soa_length>(*task), 0, least(soa_granules, int_max));
  (give<symbols>(*task, bindings), ...);
  task->give_grid(launched_grid<typename Job::grid, symbols>(task->block, bindings...));
  return task;
}

template <class Job, class... Bindings>
std::unique_ptr<bound_job> bind_job(integer soa_granules, const Bindings&... bindings) {
  return bind_symbols<Job>(compiled<Job>, soa_granules, bindings...);
}

}  // namespace coalescing::detail
