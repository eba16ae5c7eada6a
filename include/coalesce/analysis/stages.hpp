// Runs jobs at compile time, and turns what evaluation alone can find wrong with a description into a mistake.
//
// Each instantiation of a variable template is a constant evaluation of its own, with a fresh limit, so a long analysis
// is a chain of them.
#pragma once

#include <coalesce/analysis/job_of.hpp>
#include <coalesce/engine/search/explorer.hpp>

namespace coalescing::detail {

/// Loops over the lanes in one stage. clang's limit is the nearest; this leaves room for a user's slow function.
inline constexpr integer stage_fuel = 1600;

constexpr flaw flaw_in(const job& task) {
  return task.full                                                   ? flaw::too_many_operations
         : task.needed_a_grid && task.grid_is == grid_kind::unstated ? flaw::no_grid
                                                                     : flaw::none;
}

/// The job is built anew for each stage: that takes less than storing it as a constant would.
constexpr progress first_stage(void (*build)(job&), base_demand of_base) {
  const job task = built_by(build);
  progress state{};
  state.found.demand(of_base);
  state.found.flaw = flaw_in(task);
  state.done = state.found.flaw != flaw::none;
  advance(task, state, stage_fuel);
  return state;
}

constexpr progress next_stage(void (*build)(job&), progress state) {
  if (!state.done) advance(built_by(build), state, stage_fuel);
  return state;
}

template <class Job, int Stage>
inline constexpr progress after_stage = next_stage(&Job::build, after_stage<Job, Stage - 1>);
template <class Job>
inline constexpr progress after_stage<Job, 0> = first_stage(&Job::build, Job::demand);

/// Takes longer strides as it goes, to stay within the compilers' depth of instantiation. A stage that does not
/// compile, as when a user's function overflows, ends the chain too.
template <class Job, int Stage = 0, bool Done = after_stage<Job, Stage>.done>
struct last_stage {
  static constexpr const findings& found = after_stage<Job, Stage>.found;
};
template <class Job, int Stage>
struct last_stage<Job, Stage, false> : last_stage<Job, Stage + 1 + least(Stage / 4, 15)> {};

template <bool Instead, class... Parts>
struct merged {
  static constexpr findings make() {
    findings all{};
    (all.merge(Parts::found, Instead), ...);
    return all;
  }
  static constexpr findings found = make();
};
template <bool Instead, class Part>
struct merged<Instead, Part> : Part {};

template <class... Jobs>
using in_sequence = merged<false, last_stage<Jobs>...>;
template <class... Lists>
using either = merged<true, mp::mp_apply<in_sequence, Lists>...>;

/// Of one end, for a copy.
template <class Access>
inline constexpr const findings& findings_of = mp::mp_apply<either, alternatives_of<Access>>::found;

template <class Access>
using all_jobs = mp::mp_apply<mp::mp_append, alternatives_of<Access>>;

/// The loops and run-time values that the user named.
template <class Access>
using named_symbols = mp::mp_copy_if<typename mp::mp_first<all_jobs<Access>>::symbols, is_named>;

template <class Symbol>
inline constexpr bool is_hidden = std::is_same_v<std::remove_const_t<decltype(symbol_traits<Symbol>::name)>, hidden>;

/// `why::at<...>` for a witness, given as a type with `static constexpr const witness& seen`.
template <class Access, class Seen, class Symbols = named_symbols<Access>>
struct whereabouts;
template <class Access, class Seen, class... Symbols>
struct whereabouts<Access, Seen, mp::mp_list<Symbols...>> {
  template <class Symbol>
  using value =
      std::conditional_t<is_hidden<Symbol>, mp::mp_list<>,
                         mp::mp_list<why::value<symbol_traits<Symbol>::name,
                                                Seen::seen.value_of(symbol_traits<Symbol>::name, Seen::seen.lane)>>>;
  using block = std::conditional_t<Access::grid::kind == grid_kind::unstated, mp::mp_list<>,
                                   mp::mp_list<why::block<Seen::seen.block.x, Seen::seen.block.y, Seen::seen.block.z>>>;
  using type = mp::mp_append<why::at<>, block, mp::mp_list<why::warp<Seen::seen.warp>>, value<Symbols>...>;
  using with_lane = mp::mp_append<why::at<>, block, mp::mp_list<why::warp<Seen::seen.warp>, why::lane<Seen::seen.lane>>,
                                  value<Symbols>...>;
};

template <class Access>
struct faulty_request {
  static constexpr const witness& seen = findings_of<Access>.outside;
};

/// For the flaws that have no place.
template <flaw Kind>
using mistake_for =
    first_mistake<unless<Kind != flaw::too_much_work,
                         why::too_many_distinct_requests_describe_the_index_as_data<why::limit<max_requests>>>,
                  unless<Kind != flaw::too_many_operations, why::too_many_operations<why::limit<max_nodes>>>,
                  unless<Kind != flaw::no_grid, why::block_index_needs_a_grid_or_any_grid>>;

template <class Access>
constexpr auto find_flaw() {
  constexpr flaw kind = findings_of<Access>.flaw;
  if constexpr (kind == flaw::none) {
    return first_mistake_of<unless<findings_of<Access>.bound.transactions != 0 || findings_of<Access>.may_fault,
                                   why::no_lane_ever_passes_the_guard>>{};
  } else if constexpr (kind >= flaw::too_much_work) {
    return first_mistake_of<mistake_for<kind>>{};
  } else {
    using at = typename whereabouts<Access, faulty_request<Access>>::with_lane;
    using by_fault = mp::mp_list<why::matrix_instruction_needs_the_whole_warp<at>, why::division_by_zero<at>,
                                 why::shift_overflows<at>, why::lookup_outside_its_table<at>, why::zero_step<at>,
                                 why::value_passes_61_bits<at>>;
    return first_mistake_of<
        mp::mp_at_c<by_fault, kind == flaw::partial_warp ? 0 : static_cast<int>(findings_of<Access>.fault)>>{};
  }
}

template <class... Jobs>
using mistake_of_jobs = first_mistake_of<typename Jobs::mistake...>;
template <class... Jobs>
using flaw_of_jobs = first_mistake_of<mistake_for<flaw_in(compiled<Jobs>)>...>;

template <class Access, bool = has_two_ends<Access>>
struct both_ends {
  using jobs = all_jobs<Access>;
};
template <class Access>
struct both_ends<Access, true> {
  using jobs = mp::mp_append<all_jobs<Access>, all_jobs<other_end_of<Access>>>;
};

/// With `Analyse` false, only what can be told without looking at any request.
template <class Access, bool Analyse>
constexpr auto find_mistake() {
  if constexpr (!is_access<Access>) {
    return first_mistake_of<why::not_an_access<Access>>{};
  } else if constexpr (!is_fine<first_mistake<typename Access::blocks::mistake, typename Access::grid::mistake>>) {
    return first_mistake_of<typename Access::blocks::mistake, typename Access::grid::mistake>{};
  } else if constexpr (!is_fine<typename mp::mp_apply<mistake_of_jobs, typename both_ends<Access>::jobs>::type>) {
    return mp::mp_apply<mistake_of_jobs, typename both_ends<Access>::jobs>{};
  } else if constexpr (!Analyse) {
    return mp::mp_apply<flaw_of_jobs, typename both_ends<Access>::jobs>{};
  } else if constexpr (has_two_ends<Access>) {
    return first_mistake_of<typename decltype(find_flaw<Access>())::type,
                            typename decltype(find_flaw<other_end_of<Access>>())::type>{};
  } else {
    return find_flaw<Access>();
  }
}

template <class Access>
using description_mistake = typename decltype(find_mistake<Access, false>())::type;

/// `void` if the description makes sense; only then does `findings_of` exist.
template <class Access>
using mistake_in = typename decltype(find_mistake<Access, true>())::type;

}  // namespace coalescing::detail
