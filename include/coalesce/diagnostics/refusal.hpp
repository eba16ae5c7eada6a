// The type that the one error of a failed `check` shows.
#pragma once

#include <coalesce/advice/fix.hpp>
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
    std::conditional_t<Verdict::memory == space::shared, why::wavefronts<Count>,
                       std::conditional_t<Verdict::memory == space::global, why::sectors<Count>, why::reads<Count>>>;

/// The figures of a request that costs too much, without its place.
template <class Verdict>
struct excess_figures {
  static constexpr cost it = Verdict::seen;
  using count = transactions_tag<Verdict, it.transactions>;
  using ways = why::ways<it.degree>;
  using lanes = why::lanes<it.lanes[0], it.lanes[1]>;
  using width = why::width<Verdict::seen.width>;
  using in_shared = std::conditional_t<
      it.cause == cause::split_copy, why::copy_is_split<count, why::ideal<it.ideal>, width>,
      std::conditional_t<it.cause == cause::same_address, why::atomics_collide<ways, lanes, why::bank<it.bank>, width>,
                         why::bank_conflict<ways, lanes, why::bank<it.bank>, width>>>;
  using type =
      std::conditional_t<Verdict::memory == space::shared, in_shared,
                         std::conditional_t<Verdict::memory == space::global,
                                            why::uncoalesced<count, why::ideal<it.ideal>, cause_tag<it.cause>, width>,
                                            why::constant_reads_serialize<count, why::ideal<it.ideal>, lanes>>>;
};

template <class Access, class... Budgets>
constexpr auto find_fix_tag() {
  if constexpr (may_be_rewritten<Access>) {
    return first_mistake_of<typename fix_for<Access, Budgets...>::tag>{};
  } else {
    return first_mistake_of<>{};
  }
}

/// `void` if there is none.
template <class Access, class... Budgets>
using fix_tag = typename decltype(find_fix_tag<Access, Budgets...>())::type;

/// The figures, then the fix if there is one, then the place.
template <class Figures, class Fix, class At>
using with_fix = followed_by_any<Figures, Fix, At>;

template <class Question>
inline constexpr duty duty_in = duty::costs;
template <duty Duty, integer Limit>
inline constexpr duty duty_in<asks_footprint<Duty, Limit>> = Duty;

/// A count of lines or of partly used sectors, which the engine keeps as transactions and as excess.
template <class Question, integer Transactions, integer Excess>
using footprint_tag =
    std::conditional_t<duty_in<Question> == duty::lines, why::lines<Transactions>, why::partial_sectors<Excess>>;

template <class Verdict, class... Budgets>
constexpr auto describe_doubt() {
  using question = typename Verdict::question;
  constexpr failure kind = Verdict::result;
  constexpr cost_bound bound = Verdict::found.safe_bound();
  using count = transactions_tag<Verdict, bound.transactions>;
  using figures = mp::mp_cond<mp::mp_bool<duty_in<question> != duty::costs>,
                              why::up_to<footprint_tag<question, bound.transactions, bound.excess>>,
                              mp::mp_bool<Verdict::memory == space::shared>, why::up_to<why::ways<bound.degree>, count>,
                              mp::mp_true, why::up_to<count, why::excess<bound.excess>>>;
  using what = mp::mp_cond<mp::mp_bool<kind == failure::unproved_arithmetic>, why::arithmetic_is_defined,
                           mp::mp_bool<kind == failure::unproved_bounds>, why::in_bounds,
                           mp::mp_bool<kind == failure::unproved_alignment>, why::aligned, mp::mp_true, figures>;
  if constexpr (may_be_rewritten<typename Verdict::access>) {
    return with_fix<why::not_proved<what>, remedy_for<Verdict, Budgets...>, void>{};
  } else {
    return first_mistake_of<why::not_proved<what>>{};
  }
}

template <class Verdict, class... Budgets>
constexpr auto describe_fault() {
  using access = typename Verdict::access;
  using at = typename whereabouts<access, Verdict>::with_lane;
  using width = why::width<Verdict::seen.width>;
  constexpr overrun_seen it = Verdict::found.overrun;
  using index = why::index<it.index>;
  using extent = std::conditional_t<(it.index < 0), why::is_negative, why::extent<it.extent>>;
  if constexpr (Verdict::result == failure::base) {
    return with_fix<why::base_must_promise<aligned_to<Verdict::found.base_must_promise>>, fix_tag<access, Budgets...>,
                    void>{};
  } else if constexpr (Verdict::result == failure::misaligned) {
    return with_fix<why::misaligned<why::byte_offset<Verdict::seen.address>, width>, fix_tag<access, Budgets...>, at>{};
  } else if constexpr (it.kind == overrun::torn) {
    return first_mistake_of<why::vector_torn_by_the_layout<index, width, at>>{};
  } else {
    using figures =
        std::conditional_t<it.kind == overrun::row_end, why::vector_crosses_the_end_of_a_row<index, extent, width>,
                           why::out_of_bounds<index, extent, why::dimension<it.dimension>>>;
    return with_fix<figures, fix_tag<access, Budgets...>, at>{};
  }
}

template <class Verdict, class... Budgets>
constexpr auto describe_cost() {
  using question = typename Verdict::question;
  using at = typename whereabouts<typename Verdict::access, Verdict>::type;
  using fix = fix_tag<typename Verdict::access, Budgets...>;
  using width = why::width<Verdict::seen.width>;
  constexpr cost it = Verdict::seen;
  constexpr cost_limits allowed = question::value.allowed;
  if constexpr (duty_in<question> != duty::costs) {
    return with_fix<why::too_many_transactions<footprint_tag<question, it.lines, it.partial_sectors>,
                                               why::limit<least(allowed.transactions, allowed.excess)>, width>,
                    fix, at>{};
  } else if constexpr (Verdict::result == failure::transactions) {
    return with_fix<
        why::too_many_transactions<transactions_tag<Verdict, it.transactions>, why::limit<allowed.transactions>, width>,
        fix, at>{};
  } else if constexpr (Verdict::result == failure::efficiency) {
    return with_fix<
        why::efficiency_too_low<why::percent<100 * it.bytes_used / it.bytes_moved>, why::limit<allowed.percent>, width>,
        fix, at>{};
  } else {
    return with_fix<typename excess_figures<Verdict>::type, fix, at>{};
  }
}

/// The reason for a failed `verdict_on` of a valid description.
template <class Verdict, class... Budgets>
constexpr auto describe_failure() {
  if constexpr (Verdict::result == failure::none) {
    return first_mistake_of<>{};
  } else if constexpr (Verdict::result <= failure::misaligned) {
    return describe_fault<Verdict, Budgets...>();
  } else if constexpr (is_refutation(Verdict::result)) {
    return describe_cost<Verdict, Budgets...>();
  } else {
    return describe_doubt<Verdict, Budgets...>();
  }
}

/// The question that `explain` asks: all figures, with no excess allowed, so that its sentence matches its picture.
struct asks_explanation : about_every_job {
  static constexpr question value{true, true, true, {infinity, 0}, {}};
};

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
