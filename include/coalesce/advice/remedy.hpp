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
    ((Operation == operation::remainder || Operation == operation::bit_and) &&
     !std::is_same_v<Left, replaced<Left, becomes<Symbol, number<0>>>>);

template <class Access, remedy Kind, class Symbol>
struct remedies_with {
  static constexpr auto name = symbol_traits<Symbol>::name;
  static constexpr progression values = narrowed<Symbol>::values;
  template <template <auto, class> class Tag, class Fact>
  using giving = rewrite<Tag<name, Fact>, with_facts<Access, Symbol, Fact>>;
  template <integer Count>
  using with_values =
      giving<why::give_at_most_or_a_guard_for, at_most<saturate(values.first + times(values.step, Count - 1))>>;

  using type =
      mp::mp_cond<mp::mp_bool<Kind == remedy::give_at_least>, mp::mp_list<giving<why::give_at_least_for, at_least<32>>>,
                  mp::mp_bool<Kind == remedy::share_it>,
                  mp::mp_list<giving<why::give_same_in_warp_or_at_most_for, same_in_warp>>,
                  mp::mp_bool<Kind == remedy::give_multiple &&
                              !is_under_a_remainder<Symbol, typename Access::site::place::coordinates>>,
                  mp::mp_list<giving<why::give_multiple_of_for, multiple_of<16>>>, mp::mp_true,
                  mp::mp_list<with_values<256>, with_values<32>>>;
};

template <class Access, class... Budgets, class... Remedies>
constexpr auto first_that_settles(mp::mp_list<Remedies...> /*remedies*/) {
  if constexpr (sizeof...(Remedies) == 0) {
    return first_mistake_of<>{};
  } else {
    using next = mp::mp_first<mp::mp_list<Remedies...>>;
    constexpr failure result = failure_of<typename next::access, Budgets..., little_work>();
    if constexpr (result == failure::none || is_refutation(result)) {
      return first_mistake_of<typename next::tag>{};
    } else {
      return first_that_settles<Access, Budgets...>(mp::mp_rest<mp::mp_list<Remedies...>>{});
    }
  }
}

template <class Verdict>
struct blamed_in {
  template <class Symbol>
  using fn = mp::mp_bool<static_cast<integer>(symbol_traits<Symbol>::name) == Verdict::found.in_the_way.name &&
                         !is_hidden<Symbol>>;
  template <class Symbol>
  using remedies = typename remedies_with<typename Verdict::access, Verdict::found.in_the_way.remedy, Symbol>::type;
};

template <class Verdict, class... Budgets>
constexpr auto find_remedy() {
  using access = typename Verdict::access;
  if constexpr (Verdict::found.in_the_way.remedy != remedy::none) {
    using blamed = mp::mp_copy_if_q<mp::mp_copy_if<named_symbols<access>, is_run_time_value>, blamed_in<Verdict>>;
    using smaller =
        rewrite<why::give_a_smaller_fixed_grid,
                decltype(access{}.over(
                    grid<least(Verdict::access::grid::kind == grid_kind::any ? 4 : access::grid::size.x, 4)>))>;
    return first_that_settles<access, Budgets...>(
        mp::mp_append<
            mp::mp_flatten<mp::mp_transform<blamed_in<Verdict>::template remedies, blamed>>,
            std::conditional_t<access::grid::kind == grid_kind::unstated, mp::mp_list<>, mp::mp_list<smaller>>>{});
  } else if constexpr (Verdict::result != failure::unproved_cost) {
    return first_mistake_of<>{};
  } else if constexpr (has_two_ends<access>) {
    return first_mistake_of<typename fix_for<access, Budgets...>::tag, why::the_rule_of_this_gpu_is_only_a_bound>{};
  } else {
    return first_mistake_of<why::the_rule_of_this_gpu_is_only_a_bound>{};
  }
}

/// The last resort for an unproved cost is to suggest its bound as a budget, unless the bound is trivial.
template <class Verdict, class... Budgets>
constexpr auto find_remedy_or_budget() {
  using remedy = decltype(find_remedy<Verdict, Budgets...>());
  constexpr cost_bound bound = Verdict::found.safe_bound();
  if constexpr (!is_fine<typename remedy::type> || Verdict::result != failure::unproved_cost ||
                bound.transactions >= 32) {
    return remedy{};
  } else {
    constexpr bool holds = passes<typename Verdict::access, budget<quantity::excess, bound.excess>, little_work>();
    return first_mistake_of<unless<!holds, why::proved_with_max_excess<bound.excess>>>{};
  }
}

/// `void` if nothing that was tried settles it.
template <class Verdict, class... Budgets>
using remedy_for = typename decltype(find_remedy_or_budget<Verdict, Budgets...>())::type;

}  // namespace coalescing::detail
