// The type that the one error of a failed `check` shows.
#pragma once

#include <coalesce/advice/fix.hpp>
#include <coalesce/analysis/budgets.hpp>
#include <coalesce/analysis/stages.hpp>

namespace coalescing::detail {

template <class Access, class... Budgets>
struct checked {
  template <class Same = Access>  // a template, so that nothing is searched unless the check fails
  using fix = typename fix_for<Same, Budgets...>::tag;
  static constexpr space memory = Access::site::place::traits::space;
  static constexpr limits allowed = limits_of<memory, Budgets...>();
  static constexpr judgement result = judge(findings_of<Access>, allowed);
  static constexpr const witness& seen = result.seen;
};

/// In the order of `cause`. Those that global memory never has are not shown.
template <cause Cause>
using cause_tag =
    mp::mp_at_c<mp::mp_list<void, why::off_sector, why::short_rows, why::idle_lanes, why::stride, why::record_gaps,
                            why::scattered, void, why::same_address, void, why::split_copy>,
                static_cast<int>(Cause)>;

template <class Check, integer Count>
using transactions_tag =
    std::conditional_t<Check::memory == space::shared, why::wavefronts<Count>,
                       std::conditional_t<Check::memory == space::global, why::sectors<Count>, why::reads<Count>>>;

/// The figures of a request that costs too much, without its place.
template <class Check>
struct excess_figures {
  static constexpr cost it = Check::seen;
  using count = transactions_tag<Check, it.transactions>;
  using ways = why::ways<it.degree>;
  using lanes = why::lanes<it.lanes[0], it.lanes[1]>;
  using width = why::width<Check::seen.width>;
  using in_shared = std::conditional_t<
      it.cause == cause::split_copy, why::copy_is_split<count, why::ideal<it.ideal>, width>,
      std::conditional_t<it.cause == cause::same_address, why::atomics_collide<ways, lanes, why::bank<it.bank>, width>,
                         why::bank_conflict<ways, lanes, why::bank<it.bank>, width>>>;
  using type =
      std::conditional_t<Check::memory == space::shared, in_shared,
                         std::conditional_t<Check::memory == space::global,
                                            why::uncoalesced<count, why::ideal<it.ideal>, cause_tag<it.cause>, width>,
                                            why::constant_reads_serialize<count, why::ideal<it.ideal>, lanes>>>;
};

template <class Access, class Symbols = named_symbols<Access>>
struct advice_to_settle;
template <class Access, class... Symbols>
struct advice_to_settle<Access, mp::mp_list<Symbols...>> {
  static constexpr obstacle it = findings_of<Access>.in_the_way;
  template <auto Name>
  using about =
      unless<it.name != static_cast<integer>(Name) || it.remedy == remedy::none || it.remedy == remedy::fix_the_grid,
             std::conditional_t<it.remedy == remedy::share_it, why::give_same_in_warp_or_at_most_for<Name>,
                                std::conditional_t<it.remedy == remedy::give_multiple, why::give_multiple_of_for<Name>,
                                                   why::give_at_most_or_a_guard_for<Name>>>>;
  using type = first_mistake<about<symbol_traits<Symbols>::name>...,
                             std::conditional_t<it.remedy == remedy::none, why::the_rule_of_this_gpu_is_only_a_bound,
                                                why::give_a_smaller_fixed_grid>>;
};

/// The figures, then the fix if there is one, then the place.
template <class Figures, class Check, class At, class Fix = typename Check::template fix<>>
using with_fix = first_mistake_of<
    mp::mp_append<Figures, std::conditional_t<std::is_void_v<Fix>, mp::mp_list<At>, mp::mp_list<Fix, At>>>>;

template <class Access, class Check>
constexpr auto describe_doubt() {
  constexpr failure kind = Check::result.failure;
  constexpr cost_bound bound = findings_of<Access>.safe_bound();
  using count = transactions_tag<Check, bound.transactions>;
  using figures = std::conditional_t<Check::memory == space::shared, why::up_to<why::ways<bound.degree>, count>,
                                     why::up_to<count, why::excess<bound.excess>>>;
  using what = std::conditional_t<
      kind == failure::unproved_arithmetic, why::arithmetic_is_defined,
      std::conditional_t<kind == failure::unproved_bounds, why::in_bounds,
                         std::conditional_t<kind == failure::unproved_alignment, why::aligned, figures>>>;
  using remedy = typename advice_to_settle<Access>::type;
  if constexpr (std::is_same_v<remedy, why::the_rule_of_this_gpu_is_only_a_bound> && has_two_ends<Access>) {
    return first_mistake_of<why::not_proved<what, first_mistake<typename Check::template fix<>, remedy>>>{};
  } else {
    return first_mistake_of<why::not_proved<what, remedy>>{};
  }
}

template <class Access, class Check>
constexpr auto describe_fault() {
  constexpr failure kind = Check::result.failure;
  using at = typename whereabouts<Access, Check>::with_lane;
  using width = why::width<Check::seen.width>;
  if constexpr (kind == failure::base) {
    return first_mistake_of<why::base_must_promise<aligned_to<findings_of<Access>.base_must_promise>>>{};
  } else if constexpr (kind == failure::misaligned) {
    return with_fix<why::misaligned<why::byte_offset<Check::seen.address>, width>, Check, at>{};
  } else {
    constexpr overrun_seen it = findings_of<Access>.overrun;
    using index = why::index<it.index>;
    using extent = std::conditional_t<(it.index < 0), why::is_negative, why::extent<it.extent>>;
    return first_mistake_of<std::conditional_t<
        it.kind == overrun::torn, why::vector_torn_by_the_layout<index, width, at>,
        std::conditional_t<it.kind == overrun::row_end, why::vector_crosses_the_end_of_a_row<index, extent, width, at>,
                           why::out_of_bounds<index, extent, why::dimension<it.dimension>, at>>>>{};
  }
}

template <class Access, class Check>
constexpr auto describe_cost() {
  constexpr failure kind = Check::result.failure;
  using at = typename whereabouts<Access, Check>::type;
  using width = why::width<Check::seen.width>;
  if constexpr (kind == failure::transactions) {
    return with_fix<why::too_many_transactions<transactions_tag<Check, Check::seen.transactions>,
                                               why::limit<Check::allowed.transactions>, width>,
                    Check, at>{};
  } else if constexpr (kind == failure::efficiency) {
    return with_fix<why::efficiency_too_low<why::percent<100 * Check::seen.bytes_used / Check::seen.bytes_moved>,
                                            why::limit<Check::allowed.percent>, width>,
                    Check, at>{};
  } else {
    return with_fix<typename excess_figures<Check>::type, Check, at>{};
  }
}

/// Why one end of a sound description fails its budgets.
template <class Access, class... Budgets>
constexpr auto find_failure() {
  using check = checked<Access, Budgets...>;
  constexpr failure kind = check::result.failure;
  if constexpr (kind == failure::none) {
    return first_mistake_of<>{};
  } else if constexpr (kind <= failure::misaligned) {
    return describe_fault<Access, check>();
  } else if constexpr (kind <= failure::efficiency) {
    return describe_cost<Access, check>();
  } else {
    return describe_doubt<Access, check>();
  }
}

/// A fault, then a refuted cost, then a doubt.
constexpr int gravity_of(failure kind) {
  return kind == failure::none ? 0 : kind <= failure::misaligned ? 3 : kind <= failure::efficiency ? 2 : 1;
}

template <class Access, class... Budgets>
constexpr auto find_refusal() {
  if constexpr (!is_fine<first_mistake<typename budget_mistake<Budgets>::type..., mistake_in<Access>>>) {
    return first_mistake_of<typename budget_mistake<Budgets>::type..., mistake_in<Access>>{};
  } else if constexpr (has_two_ends<Access>) {
    constexpr int own = gravity_of(checked<Access, Budgets...>::result.failure);
    constexpr int other = gravity_of(checked<other_end_of<Access>, Budgets...>::result.failure);
    return find_failure<std::conditional_t<(own >= other), Access, other_end_of<Access>>, Budgets...>();
  } else {
    return find_failure<Access, Budgets...>();
  }
}

/// `void` if `check` passes.
template <class Access, class... Budgets>
using refusal_of = typename decltype(find_refusal<Access, Budgets...>())::type;

}  // namespace coalescing::detail
