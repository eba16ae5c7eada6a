// Budgets and demands, and their translation into questions for the engine. Each budget bounds every single request,
// and all given budgets must hold.
#pragma once

#include <coalesce/engine/ir/demands.hpp>
#include <coalesce/engine/witness/judge.hpp>
#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

namespace coalescing {
namespace detail {

enum class quantity { anything, degree, excess, transactions, efficiency, cause, lines, partial_sectors };

template <quantity What, integer Limit>
struct budget {};

// A demand applies unless it is waived. An explicit request overrides a waiver.
inline constexpr unsigned wants_extents = 1;
inline constexpr unsigned wants_layout = 2;   // rows that fit their pitch, and a stated alignment under a vector
inline constexpr unsigned waives_buffer = 4;  // both of those
inline constexpr unsigned waives_steps = 8;

/// `Integer` is the type that the arithmetic must fit, or `void` if this names none.
template <unsigned Flags, class Integer>
struct strictness {};

/// Whether a budget states demands that replace earlier ones.
template <class Budget>
struct is_strictness : std::false_type {};
template <unsigned Flags, class Integer>
struct is_strictness<strictness<Flags, Integer>> : std::true_type {};

template <class Budget>
using is_lenient = std::is_same<Budget, strictness<waives_buffer | waives_steps, void>>;

/// The budgets of one access replace those of its view or sequence. The old demands stay unless new ones are named, so
/// that allowing a cost does not change the demands.
template <class Old, class New>
using budgets_after =
    mp::mp_append<New, mp::mp_if_c<mp::mp_any_of<New, is_strictness>::value, mp::mp_copy_if<Old, is_lenient>,
                                   mp::mp_copy_if<Old, is_strictness>>>;

/// A pseudo-budget that lowers the limits of work, as when a remedy is being tried.
struct little_work {};

template <class Integer>
inline constexpr interval values_of_integer{
    std::is_signed_v<Integer> ? most(-end_of_64_bits, -(integer{1} << least(8 * sizeof(Integer) - 1, 61))) : 0,
    (integer{1} << least(8 * sizeof(Integer) - (std::is_signed_v<Integer> ? 1 : 0), 61)) - 1};

/// All that some budgets demand of an access to one memory.
struct demands {
  space memory;
  cost_limits cost{};
  bool excuses_excess = false;
  integer lines = infinity;
  integer partial_sectors = infinity;
  unsigned flags = 0;
  interval steps = any_integer;
  bool has_little_work = false;

  /// A budget excuses nothing in a memory that lacks its quantity: a global request has no degree, and no other has
  /// lines or sectors.
  template <quantity What, integer Limit>
  constexpr void add(budget<What, Limit> /*budget*/) {
    if (What >= quantity::lines ? memory != space::global : What == quantity::degree && memory == space::global) return;
    excuses_excess = true;
    if (What == quantity::degree) cost.degree = least(cost.degree, Limit);
    if (What == quantity::excess) cost.excess = least(cost.excess, Limit);
    if (What == quantity::transactions) cost.transactions = least(cost.transactions, Limit);
    if (What == quantity::efficiency) cost.percent = most(cost.percent, Limit);
    if (What == quantity::cause) cost.causes |= static_cast<unsigned>(Limit);
    if (What == quantity::lines) lines = least(lines, Limit);
    if (What == quantity::partial_sectors) partial_sectors = least(partial_sectors, Limit);
  }

  template <unsigned Flags, class Integer>
  constexpr void add(strictness<Flags, Integer> /*demand*/) {
    flags |= Flags;
    if constexpr (!std::is_void_v<Integer>) steps = overlap(steps, values_of_integer<Integer>);
  }

  constexpr void add(little_work /*limit*/) { has_little_work = true; }
};

template <space Space, class... Budgets>
constexpr demands gather_demands() {
  demands all{Space};
  (all.add(Budgets{}), ...);
  if (!all.excuses_excess) all.cost.excess = 0;
  if ((all.flags & waives_buffer) == 0) all.flags |= wants_extents | wants_layout;
  if ((all.flags & waives_steps) == 0 && all.steps.high == infinity) all.steps = int_values;
  return all;
}

template <space Space, class... Budgets>
inline constexpr demands demands_of = gather_demands<Space, Budgets...>();

template <class Type>
struct budget_mistake : first_mistake_of<why::not_a_budget<Type>> {};
template <quantity What, integer Limit>
struct budget_mistake<budget<What, Limit>>
    : first_mistake_of<unless<
          (Limit >= (What == quantity::degree || What == quantity::transactions || What == quantity::lines ? 1 : 0) &&
           (What != quantity::efficiency || Limit <= 100)),
          why::no_request_can_meet_the_budget<why::limit<Limit>>>> {};
template <unsigned Flags, class Integer>
struct budget_mistake<strictness<Flags, Integer>>
    : first_mistake_of<
          unless<std::is_void_v<Integer> || std::is_integral_v<Integer>, why::not_an_integer_type<Integer>>> {};
template <>
struct budget_mistake<little_work> : first_mistake_of<> {};

}  // namespace detail

/// At most this many wavefronts in one lane group, or addresses in one constant read.
template <long long Ways>
inline constexpr detail::budget<detail::quantity::degree, Ways> max_degree{};

/// At most this many transactions above the ideal. A stencil's `in[i + 1]` has an excess of 1; a stride of 2 has more.
template <long long Transactions>
inline constexpr detail::budget<detail::quantity::excess, Transactions> max_excess{};

template <long long Transactions>
inline constexpr detail::budget<detail::quantity::transactions, Transactions> max_transactions{};

/// Distinct bytes asked for, as a percentage of the bytes moved.
template <long long Percent>
inline constexpr detail::budget<detail::quantity::efficiency, Percent> min_efficiency{};

/// Excess is accepted if it has one of the allowed causes.
template <cause Cause, cause... More>
inline constexpr detail::budget<detail::quantity::cause, (detail::cause_bit(Cause) | ... | detail::cause_bit(More))>
    allow{};

/// At most this many 128-byte lines in a request to global memory. L1 spends about a cycle on each.
template <long long Lines>
inline constexpr detail::budget<detail::quantity::lines, Lines> max_lines{};

/// At most this many sectors that a request to global memory touches only in part. A store pays for each.
template <long long Sectors>
inline constexpr detail::budget<detail::quantity::partial_sectors, Sectors> max_partial_sectors{};

/// Asks only about faults: any cost will do.
inline constexpr detail::budget<detail::quantity::anything, 0> any_cost{};

/// Drops every demand that is not named beside it. Costs, alignment and the extents that are given are still proved.
inline constexpr detail::strictness<detail::waives_buffer | detail::waives_steps, void> lenient{};

/// Every dimension of the buffer must have an extent, so that no index goes unchecked.
inline constexpr detail::strictness<detail::wants_extents, void> require_extents{};

/// Each step of the index and of the guard must fit the type that the kernel computes it in.
template <class Integer>
inline constexpr detail::strictness<0, Integer> steps_fit{};

/// Every demand, for a kernel that computes in this type. `strict` is what `check` asks by default.
template <class Integer>
inline constexpr detail::strictness<detail::wants_extents | detail::wants_layout, Integer> strict_for{};
inline constexpr detail::strictness<detail::wants_extents | detail::wants_layout, int> strict{};

}  // namespace coalescing
