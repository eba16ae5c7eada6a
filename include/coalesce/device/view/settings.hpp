// The arguments that follow a view's memory, in any order: a block, a grid, budgets, targets, guards and bound values.
#pragma once

#include <coalesce/analysis/access.hpp>
#include <coalesce/analysis/budgets.hpp>
#include <coalesce/device/view/compute.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

template <class Condition>
struct opposite;

/// A condition that the analysis sees, and whether this thread meets it.
template <class Condition>
struct guard {
  Condition condition;
  bool passes;

  COALESCE_DETAIL_INLINE constexpr explicit operator bool() const { return passes; }
  COALESCE_DETAIL_INLINE constexpr opposite<Condition> operator!() const { return {{{{}, condition}, !passes}}; }
};

/// `!guard`, for an `else`. It also converts to `bool` without a cast, as the result of any other `!` does.
template <class Condition>
struct opposite : guard<expr<operation_tag<operation::logical_not>, Condition>> {
  COALESCE_DETAIL_INLINE constexpr operator bool() const { return this->passes; }
};

enum class setting { block, grid, budget, target, guard, value, unknown };

template <class Type>
inline constexpr setting setting_of = is_fine<typename target_list<Type>::mistake> ? setting::target : setting::unknown;
template <class... Shapes>
inline constexpr setting setting_of<block_shapes<Shapes...>> = setting::block;
template <grid_kind Kind, integer... Sizes>
inline constexpr setting setting_of<grid_shape<Kind, Sizes...>> = setting::grid;
template <class... Sizes>
inline constexpr setting setting_of<sized_grid<Sizes...>> = setting::grid;
template <auto What, integer Limit>
inline constexpr setting setting_of<budget<What, Limit>> = setting::budget;
template <unsigned Flags, class Integer>
inline constexpr setting setting_of<strictness<Flags, Integer>> = setting::budget;
template <class Condition>
inline constexpr setting setting_of<guard<Condition>> = setting::guard;
template <class Condition>
inline constexpr setting setting_of<opposite<Condition>> = setting::guard;
template <class Value, class Symbol>
inline constexpr setting setting_of<expr<holding<Value>, Symbol>> = setting::value;

template <setting Kind, class... Arguments>
using all_that_are = mp::mp_append<kept_unless<setting_of<Arguments> != Kind, Arguments>...>;

/// Added to each access's budgets. A view widens to 64 bits where needed, so by default the arithmetic need not fit any
/// type.
using widens = strictness<waives_steps, void>;

template <class... Sizes, class Given>
struct missing_value<sized_grid<Sizes...>, Given> : first_mistake_of<missing_values<Given, Sizes...>> {};

template <class List>
using at_most_one = unless<(mp::mp_size<List>::value <= 1), why::given_twice<List>>;

template <class... Arguments>
struct settings {
 private:
  using blocks = all_that_are<setting::block, Arguments...>;
  using grids = all_that_are<setting::grid, Arguments...>;
  using stated_targets = all_that_are<setting::target, Arguments...>;

 public:
  using launch = views::launch<mp::mp_front<mp::mp_push_back<blocks, block_shapes<>>>,
                               typename without_values<mp::mp_front<mp::mp_push_back<grids, every_grid>>>::type>;
  using budgets = all_that_are<setting::budget, Arguments...>;
  using targets = std::conditional_t<mp::mp_empty<stated_targets>::value, default_targets,
                                     typename mp::mp_rename<stated_targets, target_list>::type>;
  using mistake = first_mistake<unless<setting_of<Arguments> != setting::unknown,
                                       why::not_a_launch_a_budget_a_target_a_guard_or_a_bound_value<Arguments>>...,
                                at_most_one<blocks>, at_most_one<grids>,
                                unless<mp::mp_empty<blocks>::value, typename launch::blocks::mistake>,
                                typename launch::grid::mistake, missing_values<pack<Arguments...>, Arguments...>>;
};

/// For functions that accept only a block, a grid and bound values.
template <class... Arguments>
using view_launch_mistake =
    first_mistake<unless<setting_of<Arguments> <= setting::grid || setting_of<Arguments> == setting::value,
                         why::not_a_block_a_grid_or_a_loop<Arguments>>...,
                  typename settings<Arguments...>::mistake>;

}  // namespace coalescing::detail::views
