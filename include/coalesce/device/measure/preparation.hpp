// All that can be settled about a measurement without a GPU.
#pragma once

#include <coalesce/device/measure/dry_run.hpp>
#include <coalesce/device/measure/launch.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

struct preparation {
  launch_inputs inputs;  // points into the caller's arrays, as do the parts
  coalescing::method method = coalescing::method::automatic;
  std::vector<dry_part> parts;  // in the order of the launch's
  dry_totals seen;
};

template <class Launch>
void take_argument(preparation& prepared, method chosen) {
  prepared.method = chosen;
}

template <class Launch, class Value, class Symbol>
void take_argument([[maybe_unused]] preparation& prepared, [[maybe_unused]] expr<holding<Value>, Symbol> bound) {
  if constexpr (mp::mp_contains<typename Launch::symbols, Symbol>::value)
    prepared.inputs.numbers[Launch::template value_slot<Symbol>] = result_as_integer(bound.tag.value);
}

template <class Launch, class Symbol, class Element, class Index>
void take_argument([[maybe_unused]] preparation& prepared,
                   [[maybe_unused]] array_binding<Symbol, Element, Index> array) {
  if constexpr (mp::mp_contains<typename Launch::symbols, Symbol>::value)
    prepared.inputs.arrays[Launch::template value_slot<Symbol>] = array.elements;
}

/// The grid as stated or as bound. A size that is both must agree.
template <class Launch, class... Arguments>
triple grid_to_launch(const Arguments&... arguments) {
  using stated = typename Launch::access::grid;
  if (!fits_bound_block(Launch::block::size, arguments...) ||
      (stated::kind != grid_kind::any &&
       !same_sizes(bound_sizes<builtin::grid_dim_x>(stated::size, arguments...), stated::size)))
    refuse_argument("a bound size is not that of the access's grid, or of its first block");
  return launched_grid<stated, mp::mp_list<>>(Launch::block::size, arguments...);
}

template <class Job, class... Arguments>
dry_part bind_part(integer soa_granules, const Arguments&... arguments) {
  if (!Job::base_suffices)
    throw measure_error(measure_error::reason::would_fault, "the buffer's base must promise aligned_to<" +
                                                                std::to_string(Job::needed_alignment) +
                                                                ">; nothing was launched");
  std::unique_ptr<bound_job> task = bind_job<Job>(soa_granules, arguments...);
  // The measuring kernel computes a range's bounds in all its threads, whatever the guard.
  task->before_loops = task->in_block;
  const int matrices = is_matrix(Job::how::operation) ? COALESCE_DETAIL_POPCOUNT(task->rule.lanes) / 8 : 0;
  const request kind{Job::traits::space, Job::how::operation, task->rule.width, matrices};
  return {std::move(task), kind};
}

template <class... Jobs, class... Arguments>
std::vector<dry_part> bind_parts(mp::mp_list<Jobs...> /*parts*/, integer soa_granules, const Arguments&... arguments) {
  return {bind_part<Jobs>(soa_granules, arguments...)...};
}

template <class Launch, class... Arguments>
void run_dry(preparation& prepared, const Arguments&... arguments) {
  const launch_inputs& inputs = prepared.inputs;
  const integer blocks = times(times(inputs.grid.x, inputs.grid.y), inputs.grid.z);
  prepared.parts = bind_parts(typename Launch::parts{}, inputs.granules, arguments...);
  prepared.seen = dry_run(prepared.parts, blocks);
  if constexpr (has_two_ends<typename Launch::access>)  // for its faults alone
    dry_run(
        bind_parts(typename launch_of<other_end_of<typename Launch::access>>::parts{}, inputs.granules, arguments...),
        blocks);
}

/// If `analyze` has exact totals for this launch, use them as the prediction, so that the measurement tests the
/// analysis.
template <class Launch>
void prefer_the_analysis([[maybe_unused]] preparation& prepared) {
  using access = typename Launch::access;
  constexpr bool is_static = mp::mp_empty<typename Launch::bindings>::value && access::grid::kind != grid_kind::any &&
                             mp::mp_size<typename plan_of<access>::every::alternatives>::value == 1;
  if constexpr (is_static) {
    if constexpr (is_fine<mistake_after_analysis<access>>) {
      constexpr const report& analysed = report_for<access>;
      if (!analysed.totals_exact) return;
      prepared.seen.expected.transactions = analysed.transactions;
      prepared.seen.expected.excess = analysed.excess();
    }
  }
}

/// A step of a sequence may have no request.
template <class Launch, class... Arguments>
preparation prepare_step(const Arguments&... arguments) {
  preparation prepared;
  (take_argument<Launch>(prepared, arguments), ...);
  try {
    prepared.inputs.grid = grid_to_launch<Launch>(arguments...);
    run_dry<Launch>(prepared, arguments...);
    if constexpr (Launch::sizes_an_soa) {
      // A granule holds at least a sector of every array, so this many granules keep the arrays from overlapping.
      prepared.inputs.granules = most(1, ceil_divide(most(prepared.seen.reach, prepared.seen.other_reach), 32));
      run_dry<Launch>(prepared, arguments...);
    }
  } catch (const problem& it) {
    refuse_launch(it);
  }
  prefer_the_analysis<Launch>(prepared);
  return prepared;
}

template <class Launch, class... Arguments>
preparation prepare(const Arguments&... arguments) {
  preparation prepared = prepare_step<Launch>(arguments...);
  if (prepared.seen.requests == 0) refuse_argument("no lane ever passes the guard, so there is nothing to measure");
  return prepared;
}

/// Calls `work` with each access, and says in an error which step it was.
template <class... Accesses, class Work>
void for_each_step(mp::mp_list<Accesses...> /*steps*/, Work work) {
  int step = 0;
  try {
    ((work(Accesses{}), ++step), ...);
  } catch (const measure_error& error) {
    const std::string reason = error.what();
    throw measure_error(error.why(), in_step(step) + reason.substr(reason.find(' ') + 1));
  }
}

}  // namespace coalescing::detail
