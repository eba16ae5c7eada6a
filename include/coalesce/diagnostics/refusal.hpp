// The type that the one error of a failed `check` shows.
#pragma once

#include <coalesce/advice/remedy.hpp>
#include <coalesce/diagnostics/demand_refusal.hpp>

namespace coalescing::detail {

/// In the order of `cause`. Those that global memory never has are not shown.
template <cause Cause>
using cause_tag =
    mp::mp_at_c<mp::mp_list<void, why::off_sector, why::short_rows, why::idle_lanes, why::stride, why::record_gaps,
                            why::scattered, void, why::same_address, void, why::split_copy>,
                static_cast<int>(Cause)>;

template <class Verdict, integer Count>
using transactions_tag =
    mp::mp_if_c<Verdict::memory == space::shared, why::wavefronts<Count>,
                mp::mp_if_c<Verdict::memory == space::global, why::sectors<Count>, why::reads<Count>>>;

template <class Question>
inline constexpr duty duty_in = duty::costs;
template <duty Duty, integer Limit>
inline constexpr duty duty_in<asks_footprint<Duty, Limit>> = Duty;

/// A count of lines or of partly used sectors, which the engine keeps as transactions and as excess.
template <duty Duty, integer Transactions, integer Excess>
using footprint_tag = mp::mp_if_c<Duty == duty::lines, why::lines<Transactions>, why::partial_sectors<Excess>>;

/// What was not proved.
template <class Verdict>
constexpr auto describe_doubt() {
  constexpr duty counted = duty_in<typename Verdict::question>;
  constexpr cost_bound bound = Verdict::found.safe_bound();
  using count = transactions_tag<Verdict, bound.transactions>;
  return first_mistake_of<
      unless<Verdict::result != failure::unproved_arithmetic, why::arithmetic_is_defined>,
      unless<Verdict::result != failure::unproved_bounds, why::in_bounds>,
      unless<Verdict::result != failure::unproved_alignment, why::aligned>,
      unless<counted == duty::costs, why::up_to<footprint_tag<counted, bound.transactions, bound.excess>>>,
      unless<Verdict::memory != space::shared, why::up_to<why::ways<bound.degree>, count>>,
      why::up_to<count, why::excess<bound.excess>>>{};
}

/// The figures of a request that faults: the first that apply.
template <class Verdict>
constexpr auto describe_fault() {
  constexpr overrun_seen it = Verdict::found.overrun;
  using width = why::width<Verdict::seen.width>;
  using index = why::index<it.index>;
  using extent = mp::mp_if_c<(it.index < 0), why::is_negative, why::extent<it.extent>>;
  return first_mistake_of<
      unless<Verdict::result != failure::base, why::base_must_promise<aligned_to<Verdict::found.base_must_promise>>>,
      unless<Verdict::result != failure::misaligned, why::misaligned<why::byte_offset<Verdict::seen.address>, width>>,
      unless<it.kind != overrun::torn, why::vector_torn_by_the_layout<index, width>>,
      unless<it.kind != overrun::row_end, why::vector_crosses_the_end_of_a_row<index, extent, width>>,
      why::out_of_bounds<index, extent, why::dimension<it.dimension>>>{};
}

/// The figures of a request that costs too much: the first that apply.
template <class Verdict>
constexpr auto describe_cost() {
  constexpr duty counted = duty_in<typename Verdict::question>;
  constexpr cost it = Verdict::seen;
  constexpr cost_limits allowed = Verdict::question::value.allowed;
  using count = transactions_tag<Verdict, it.transactions>;
  using ideal = why::ideal<it.ideal>;
  using ways = why::ways<it.degree>;
  using lanes = why::lanes<it.lanes[0], it.lanes[1]>;
  using width = why::width<Verdict::seen.width>;
  return first_mistake_of<
      unless<counted == duty::costs,
             why::too_many_transactions<footprint_tag<counted, it.lines, it.partial_sectors>,
                                        why::limit<least(allowed.transactions, allowed.excess)>, width>>,
      unless<Verdict::result != failure::transactions,
             why::too_many_transactions<count, why::limit<allowed.transactions>, width>>,
      unless<Verdict::result != failure::efficiency,
             why::efficiency_too_low<why::percent<100 * it.bytes_used / most(it.bytes_moved, 1)>,
                                     why::limit<allowed.percent>, width>>,
      unless<Verdict::memory != space::global, why::uncoalesced<count, ideal, cause_tag<it.cause>, width>>,
      unless<Verdict::memory != space::constant, why::constant_reads_serialize<count, ideal, lanes>>,
      unless<it.cause != cause::split_copy, why::copy_is_split<count, ideal, width>>,
      unless<it.cause != cause::same_address, why::atomics_collide<ways, lanes, why::bank<it.bank>, width>>,
      why::bank_conflict<ways, lanes, why::bank<it.bank>, width>>{};
}

/// The reason for a failed `verdict_on` of a valid description: the figures, then any fix, then the place.
template <class Verdict, class... Budgets>
constexpr auto describe_failure() {
  using access = typename Verdict::access;
  using where = whereabouts<access, Verdict>;
  if constexpr (Verdict::result == failure::none) {
    return first_mistake_of<>{};
  } else if constexpr (!is_refutation(Verdict::result)) {
    return followed_by<why::not_proved<>, typename decltype(describe_doubt<Verdict>())::type,
                       typename decltype(find_remedy<Verdict, Budgets...>())::type>{};
  } else if constexpr (Verdict::result > failure::misaligned) {
    return followed_by<typename decltype(describe_cost<Verdict>())::type, typename fix_for<access, Budgets...>::tag,
                       typename where::type>{};
  } else {
    return followed_by<typename decltype(describe_fault<Verdict>())::type, typename fix_for<access, Budgets...>::tag,
                       unless<Verdict::result == failure::base, typename where::with_lane>>{};
  }
}

template <class Access, class... Budgets>
constexpr auto find_refusal() {
  if constexpr (!is_fine<check_mistake<Access, Budgets...>>) {
    return first_mistake_of<check_mistake<Access, Budgets...>>{};
  } else if constexpr (constexpr gravity worst = gravity_of_check<Access, Budgets...>(); worst == gravity::none) {
    return first_mistake_of<>{};
  } else if constexpr (worst == gravity_of(failure_under<Access, Budgets...>)) {
    static_assert(verdict_of<Access, Budgets...>::result != failure::none, "coalesce: the findings lack the failure");
    return describe_failure<verdict_of<Access, Budgets...>, Budgets...>();
  } else {
    return describe_demand<Access, Budgets...>();
  }
}

/// Its `type` is `void` if `check` passes. Whatever else can be checked specializes this.
template <class Subject, class... Budgets>
struct refusal : decltype(find_refusal<Subject, Budgets...>()) {};
template <class... Budgets>
struct refusal<refused_already, Budgets...> : first_mistake_of<> {};

#ifdef COALESCE_SKIP_CHECKS
template <class Subject, class... Budgets>
using refusal_of = mp::mp_void<Subject, Budgets...>;
#else
template <class Subject, class... Budgets>
using refusal_of = typename refusal<Subject, Budgets...>::type;
#endif

}  // namespace coalescing::detail
