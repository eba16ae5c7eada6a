// Finds a remedy for a check that is neither proved nor refuted. The engine reports the obstacle, and a remedy is
// suggested only after it has been verified.
#pragma once

#include <coalesce/advice/fix.hpp>

namespace coalescing::detail {

/// Whether the symbol occurs under a `%` or a mask. Such a kernel is meant to handle sizes that are not multiples.
template <class Symbol, class Type>
inline constexpr bool is_under_a_remainder = false;
template <class Symbol, template <class...> class Node, class... Parts>
inline constexpr bool is_under_a_remainder<Symbol, Node<Parts...>> = (is_under_a_remainder<Symbol, Parts> || ...);
template <class Symbol, operation Operation, class Left, class Right>
inline constexpr bool is_under_a_remainder<Symbol, expr<operation_tag<Operation>, Left, Right>> =
    is_under_a_remainder<Symbol, Left> || is_under_a_remainder<Symbol, Right> ||
    ((Operation == operation::remainder || Operation == operation::bit_and) && contains_any<Left, Symbol>);

template <class Verdict, class... Budgets>
struct remedy_search {
  using access = typename Verdict::access;
  static constexpr obstacle blamed = Verdict::found.in_the_way;

  /// A remedy need not make the check pass, only decide it.
  template <class Tag, class Changed>
  static constexpr bool accepts(rewrite<Tag, Changed> /*remedy*/) {
    return gravity_of(failure_of<Changed, Budgets..., little_work>()) != gravity::doubt;
  }

  template <class Symbol, template <auto, class> class Tag, class... Facts>
  using giving = mp::mp_list<rewrite<Tag<symbol_traits<Symbol>::name, Facts>, with_facts<access, Symbol, Facts>>...>;

  /// The facts to try, if this is the blamed symbol.
  template <class Symbol>
  static constexpr auto facts_about() {
    if constexpr (is_run_time_value<Symbol>::value && !is_hidden<Symbol> &&
                  static_cast<integer>(symbol_traits<Symbol>::name) == blamed.name) {
      constexpr progression values = narrowed<Symbol>::values;
      if constexpr (blamed.remedy == remedy::give_at_least) {
        return giving<Symbol, why::give_at_least_for, at_least<32>>{};
      } else if constexpr (blamed.remedy == remedy::share_it) {
        return giving<Symbol, why::give_same_in_warp_or_at_most_for, same_in_warp>{};
      } else if constexpr (blamed.remedy == remedy::give_multiple &&
                           !is_under_a_remainder<Symbol, typename access::site::place::coordinates>) {
        return giving<Symbol, why::give_multiple_of_for, multiple_of<16>>{};
      } else {
        return giving<Symbol, why::give_at_most_or_a_guard_for,
                      at_most<saturate(values.first + times(values.step, 255))>,
                      at_most<saturate(values.first + times(values.step, 31))>>{};
      }
    }
  }

  template <class... Symbols>
  static constexpr auto find(mp::mp_list<Symbols...> /*symbols*/) {
    if constexpr (blamed.remedy != remedy::none && may_be_rewritten<access>) {
      using own = typename access::grid;
      using smaller =
          rewrite<why::give_a_smaller_fixed_grid,
                  decltype(access{}.over(grid < own::kind == grid_kind::any ? 4 : least(own::size.x, 4) >))>;
      return first_accepted<remedy_search, options_in<decltype(facts_about<Symbols>())...,
                                                      unless<own::kind == grid_kind::unstated, smaller>>>();
    } else if constexpr (Verdict::result == failure::unproved_cost && has_two_ends<access>) {
      return fix_for<access, Budgets...>{};
    } else {
      return rewrite<void, access>{};
    }
  }
};

/// The first budget that is proved, from `Excess` by way of `Bound` up to `Most`. The steps are long, because an
/// undecided trial is slow.
template <class Access, integer Excess, integer Bound, integer Most = Bound>
constexpr auto find_budget() {
  if constexpr (passes<Access, budget<quantity::excess, Excess>, little_work>()) {
    return first_mistake_of<why::proved_with_max_excess<Excess>>{};
  } else if constexpr (Excess < Most) {
    return find_budget<Access, least(4 * Excess + 3, Excess < Bound ? Bound : Most), Bound, Most>();
  } else {
    return first_mistake_of<>{};
  }
}

/// The last resort for an unproved cost is to suggest its bound as a budget, unless the bound is trivial.
template <class Verdict, class... Budgets>
constexpr auto remove_obstacle() {
  using access = typename Verdict::access;
  using found = typename decltype(remedy_search<Verdict, Budgets...>::find(named_symbols<access>{}))::tag;
  constexpr cost_bound bound = Verdict::found.safe_bound();
  constexpr bool has_an_obstacle = Verdict::found.in_the_way.remedy != remedy::none;
  if constexpr (!std::is_void_v<found> || Verdict::result != failure::unproved_cost) {
    return first_mistake_of<found>{};
  } else if constexpr (has_an_obstacle && bound.transactions < 32) {
    return find_budget<access, bound.excess, bound.excess>();
  } else {
    return first_mistake_of<unless<has_an_obstacle, why::the_rule_of_this_gpu_is_only_a_bound>>{};
  }
}

/// Its `type` is `void` if nothing that was tried settles the check. Causes are harder to prove than amounts, so for a
/// check that allows causes a budget comes first, however high.
template <class Verdict, class... Budgets>
constexpr auto find_remedy() {
  if constexpr (Verdict::result == failure::unproved_cost && Verdict::question::value.allowed.causes != 0) {
    return find_budget<typename Verdict::access, Verdict::found.most_excess.excess(),
                       Verdict::found.safe_bound().excess, 2 * max_lanes>();
  } else {
    return remove_obstacle<Verdict, Budgets...>();
  }
}

}  // namespace coalescing::detail
