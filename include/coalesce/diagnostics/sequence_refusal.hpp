// `check` on a sequence: every step keeps to its budgets, and no two threads race.
#pragma once

#include <coalesce/analysis/races.hpp>
#include <coalesce/diagnostics/refusal.hpp>

namespace coalescing::detail {

/// A step with budgets of its own takes only the demands among the others.
template <class Step, class... Budgets>
struct budgeted_step {
  using type = Step;
};
template <class Access, class First, class... Own, class... Budgets>
struct budgeted_step<step_item<Access, First, Own...>, Budgets...> {
  using type = mp::mp_append<step_item<Access>, budgets_after<mp::mp_list<Budgets...>, mp::mp_list<First, Own...>>>;
};
template <class Access, class... Budgets>
struct budgeted_step<step_item<Access>, Budgets...> {
  using type = step_item<Access, Budgets...>;
};

template <class... Budgets>
struct budgeting {
  template <class Item>
  using fn = typename budgeted_step<Item, Budgets...>::type;
};
template <class Sequence, class... Budgets>
using with_budgets = mp::mp_transform_q<budgeting<Budgets...>, Sequence>;

template <class Access>
using is_rewritable = mp::mp_bool<may_be_rewritten<Access>>;
template <class Sequence, std::size_t Step>
using as_step_of =
    among<std::conditional_t<mp::mp_all_of<ends_in<Sequence>, is_rewritable>::value, Sequence, void>, Step>;

template <class Sequence, std::size_t Number, class Access, class... Budgets>
constexpr auto describe_step(step_item<Access, Budgets...> /*step*/) {
  return first_mistake_of<
      mistake_in_step<Number, typename refusal<Access, as_step_of<Sequence, Number>, Budgets...>::type>>{};
}

/// The values of one thread's loops and run-time values, as `why::value`s.
template <class Sequence, bool IsFirst>
struct racing_thread {
  static constexpr racer it = IsFirst ? race_in<Sequence>.first : race_in<Sequence>.second;
  template <class Symbol>
  using value = std::conditional_t<
      is_hidden<Symbol>, mp::mp_list<>,
      mp::mp_list<why::value<symbol_traits<Symbol>::name, it.value_of(symbol_traits<Symbol>::name)>>>;
  using values = mp::mp_transform<value, named_symbols<mp::mp_at_c<accesses_of<Sequence>, it.step>>>;
  using type =
      mp::mp_apply<mp::mp_append, mp::mp_push_front<values, why::by<why::step<it.step>, why::thread<it.thread>>>>;
};

template <class Sequence>
constexpr auto describe_race() {
  constexpr race it = race_in<Sequence>;
  using second = why::step<it.second.step>;
  if constexpr (it.verdict == verdict::proved) {
    return first_mistake_of<>{};
  } else if constexpr (it.verdict == verdict::undecided) {
    return first_mistake_of<why::not_proved<why::no_race_between<why::step<it.first.step>, second>>>{};
  } else {
    using cure = mp::mp_at_c<
        mp::mp_list<why::within_one_step, why::put_sync_warp_before<second>, why::put_sync_threads_before<second>>,
        static_cast<int>(it.cure)>;
    using figures = why::race<typename racing_thread<Sequence, true>::type,
                              typename racing_thread<Sequence, false>::type, why::byte_offset<it.byte>, cure>;
    constexpr bool has_grid = mp::mp_first<accesses_of<Sequence>>::grid::kind != grid_kind::unstated;
    return first_mistake_of<std::conditional_t<
        has_grid, mp::mp_push_back<figures, why::at<why::block<it.block.x, it.block.y, it.block.z>>>, figures>>{};
  }
}

template <class Access, class... Budgets>
constexpr gravity gravity_of_step(step_item<Access, Budgets...> /*step*/) {
  return gravity_of_check<Access, Budgets...>();
}

struct failing_step {
  std::size_t number;
  detail::gravity gravity;
};

/// The first of the gravest.
template <class... Steps>
constexpr failing_step gravest_step(mp::mp_list<Steps...> /*steps*/) {
  const gravity each[] = {gravity_of_step(Steps{})...};
  failing_step found{};
  for (std::size_t number = 0; number < sizeof...(Steps); ++number)
    if (each[number] > found.gravity) found = {number, each[number]};
  return found;
}

/// A fault comes first, since an index out of bounds can look like a race. Then a race, which is a wrong result, before
/// a cost, which is only a slow one.
template <class Sequence>
constexpr auto find_sequence_refusal() {
  if constexpr (!is_fine<sequence_mistake<Sequence>>) {
    return first_mistake_of<sequence_mistake<Sequence>>{};
  } else {
    constexpr failing_step step = gravest_step(typename Sequence::steps{});
    if constexpr (step.gravity == gravity::none ||
                  (step.gravity < gravity::fault && race_in<Sequence>.verdict == verdict::refuted)) {
      return describe_race<Sequence>();
    } else {
      return describe_step<Sequence, step.number>(mp::mp_at_c<typename Sequence::steps, step.number>{});
    }
  }
}

template <class... Items, class... Budgets>
struct refusal<sequence_of<Items...>, Budgets...>
    : std::conditional_t<is_fine<first_mistake<typename budget_mistake<Budgets>::type...>>,
                         decltype(find_sequence_refusal<with_budgets<sequence_of<Items...>, Budgets...>>()),
                         first_mistake_of<typename budget_mistake<Budgets>::type...>> {};

}  // namespace coalescing::detail
