// The weakest limits on sizes under which an access meets its demands: the facts that cure an overflow.
//
// All sizes first get tight limits. If that cures the overflow, each unnecessary limit is dropped, and the rest are
// raised by bisection. So `by * n + x` in a matrix ends with `m * n <= 2147483647`, and no limit on m or n alone.
#pragma once

#include <coalesce/advice/constraints.hpp>
#include <coalesce/advice/facts.hpp>
#include <coalesce/analysis/demands.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class, long long> struct is_at_most;
template <long long, long long, long long> struct grid;
template <class, char, class> struct of;
template <long long> struct constant;
template <char> struct grid_dim;
template <char> struct block_dim;
// clang-format on
}  // namespace why

namespace detail {

/// A size as the error shows it; `void` if it is more than sums, products and quotients.
template <class Size>
struct shown_size : mp::mp_identity<void> {};
template <integer Value>
struct shown_size<number<Value>> : mp::mp_identity<why::constant<Value>> {};
template <auto Name, integer First, integer Step, integer Count>
struct shown_size<expr<value_tag<Name, sharing::launch, First, Step, Count>>>
    : std::conditional<std::is_same_v<decltype(Name), hidden>, void, why::name<Name>> {};
template <builtin Which>
struct shown_size<builtin_expr<Which>> {
  static constexpr char axis = 'x' + static_cast<int>(Which) % 3;
  using type = mp::mp_cond<mp::mp_bool<!is_of_sizes<builtin_expr<Which>, builtin::grid_dim_z>>, void,
                           mp::mp_bool<(Which < builtin::bx)>, why::block_dim<axis>, mp::mp_true, why::grid_dim<axis>>;
};
template <operation Op, class Left, class Right>
struct shown_size<expr<operation_tag<Op>, Left, Right>> {
  using left = typename shown_size<Left>::type;
  using right = typename shown_size<Right>::type;
  static constexpr bool is_arithmetic = Op >= operation::add && Op <= operation::divide;
  static constexpr char sign = "+-*/"[is_arithmetic ? static_cast<int>(Op) - static_cast<int>(operation::add) : 0];
  using type = std::conditional_t<is_arithmetic && !std::is_void_v<left> && !std::is_void_v<right>,
                                  why::of<left, sign, right>, void>;
};

template <class Size>
inline constexpr bool can_be_limited =
    !std::is_void_v<typename shown_size<Size>::type> && !mp::mp_empty<symbols_of<Size>>::value;

/// The largest products of sizes in an expression, as an `mp_list`.
template <class Expression, class = void>
struct products_in : mp::mp_identity<mp::mp_list<>> {};
template <class Tag, class... Operands>
struct products_in<expr<Tag, Operands...>>
    : std::conditional<std::is_same_v<Tag, operation_tag<operation::multiply>> &&
                           can_be_limited<expr<Tag, Operands...>>,
                       mp::mp_list<expr<Tag, Operands...>>, mp::mp_append<typename products_in<Operands>::type...>> {};

/// `Size <= Limit`, as a fact.
template <class Size, integer Limit, class = void>
struct size_limit {
  using size = Size;
  static constexpr integer limit = Limit;
  using shown = mp::mp_list<why::is_at_most<typename shown_size<Size>::type, Limit>>;
  template <class Access>
  using on = decltype(Access{}.given(Size{} <= number<Limit>{}));
};
/// A limit on a block index makes a fixed grid smaller.
template <builtin Which, integer Limit>
struct size_limit<builtin_expr<Which>, Limit, std::enable_if_t<(Which >= builtin::bx && Which <= builtin::bz)>> {
  using size = builtin_expr<Which>;
  static constexpr integer limit = Limit;
  using shown = mp::mp_list<>;
  static constexpr integer blocks(builtin axis, integer stated) {
    return axis == Which ? least(stated, Limit + 1) : stated;
  }
  template <class Access, class Grid = typename Access::grid>
  using on = decltype(Access{}.over(
      grid<blocks(builtin::bx, Grid::size.x), blocks(builtin::by, Grid::size.y), blocks(builtin::bz, Grid::size.z)>));
};

template <class Access, class Limit>
using within_limit = typename Limit::template on<Access>;

template <class Access, class Limits>
using within_limits = mp::mp_fold<Limits, Access, within_limit>;

template <class Size>
struct tight_limit : mp::mp_identity<size_limit<Size, 1 << 24>> {};
template <auto Name, integer First, integer Step, integer Count>
struct tight_limit<expr<value_tag<Name, sharing::launch, First, Step, Count>>>
    : mp::mp_identity<
          size_limit<expr<value_tag<Name, sharing::launch, First, Step, Count>>, most(1024, First + Step)>> {};
template <builtin Which>
struct tight_limit<builtin_expr<Which>> : mp::mp_identity<size_limit<builtin_expr<Which>, 64>> {};

template <class Size>
using tightly = typename tight_limit<Size>::type;

template <class Access, builtin Index, builtin Size = along(builtin::grid_dim_x, static_cast<int>(Index) % 3)>
using open_axis = mp::mp_cond<mp::mp_bool<!mentions<Access, Index, Size>>, mp::mp_list<>,
                              std::is_same<typename Access::grid, every_grid>, mp::mp_list<builtin_expr<Size>>,
                              mp::mp_bool<Access::grid::kind == grid_kind::fixed>, mp::mp_list<builtin_expr<Index>>,
                              mp::mp_true, mp::mp_list<>>;

template <class Traits>
using elements_in = typename buffer_sizes<Traits>::elements;

/// What may be limited, in the order in which limits are dropped: single sizes first, and the buffer's size last.
template <class Access, class... Expressions>
constexpr auto sizes_to_limit(mp::mp_list<Expressions...> /*expressions*/) {
  using traits = typename Access::site::place::traits;
  using elements = mp::mp_eval_if_c<!has_every_extent<traits>, number<0>, elements_in, traits>;
  using all = mp::mp_append<std::conditional_t<can_be_limited<elements>, mp::mp_list<elements>, mp::mp_list<>>,
                            typename products_in<typename without_values<Expressions>::type>::type...,
                            open_axis<Access, builtin::bx>, open_axis<Access, builtin::by>,
                            open_axis<Access, builtin::bz>, mp::mp_copy_if<named_symbols<Access>, is_size>>;
  return mp::mp_reverse<mp::mp_transform<tightly, mp::mp_unique<all>>>{};
}

/// Bisects a few times for the highest limit under which intervals leave no more checks open than under the lowest.
constexpr interval narrow_limit(demanded (*build)(job&), int (*lower_size)(named_program&), integer tight,
                                interval limits) {
  job task{};
  const demanded wanted = build(task);
  const int size = lower_size(task);
  const auto open_under = [&](integer limit) {
    demand_list open(task, wanted);
    open.gather(size, limit);
    return open.size();
  };
  const int allowed = open_under(tight);
  if (open_under(limits.high) <= allowed) return {limits.high, limits.high};
  for (int turn = 0; turn < 3 && limits.low < limits.high; ++turn) {
    const integer middle = limits.high - (limits.high - limits.low) / 2;
    open_under(middle) <= allowed ? limits.low = middle : limits.high = middle - 1;
  }
  return limits;
}

/// Each instantiation is a constant evaluation of its own, which keeps within the compilers' limits.
template <class Job, class Question, class Limit, integer Low, integer High>
constexpr integer highest_limit() {
  if constexpr (Low >= High) {
    return Low;
  } else {
    constexpr interval next = narrow_limit(
        &Question::template build<Job>, &lower<typename Job::symbols, typename Limit::size>, Limit::limit, {Low, High});
    return highest_limit<Job, Question, Limit, next.low, next.high>();
  }
}

template <class Question, class Limit, class... Jobs>
constexpr integer highest_limit_in(mp::mp_list<Jobs...> /*jobs*/) {
  integer highest = infinity;
  constexpr integer top = least(Question::fits.high, most_elements_in_memory);
  ((highest = least(highest, highest_limit<Jobs, Question, Limit, Limit::limit, top>())), ...);
  return highest;
}

template <class Access, class Question, class Limits>
inline constexpr bool limits_cure = std::is_void_v<unmet_in<within_limits<Access, Limits>, Question>>;

template <class Access, class Question, class... Kept>
constexpr auto drop_limits(mp::mp_list<Kept...> kept, mp::mp_list<> /*rest*/) {
  return kept;
}
template <class Access, class Question, class... Kept, class Next, class... Rest>
constexpr auto drop_limits(mp::mp_list<Kept...> /*kept*/, mp::mp_list<Next, Rest...> /*rest*/) {
  using kept = std::conditional_t<limits_cure<Access, Question, mp::mp_list<Kept..., Rest...>>, mp::mp_list<Kept...>,
                                  mp::mp_list<Next, Kept...>>;
  return drop_limits<Access, Question>(kept{}, mp::mp_list<Rest...>{});
}

/// Intervals only suggest a limit. Where the provers then fail, the highest power of two that they prove is taken.
template <class Access, class Question, class Others, class Limit, integer Suggested>
constexpr auto proved_limit() {
  using raised = size_limit<typename Limit::size, Suggested>;
  if constexpr (Suggested <= Limit::limit) {
    return Limit{};
  } else if constexpr (limits_cure<Access, Question, mp::mp_push_back<Others, raised>>) {
    return raised{};
  } else {
    return proved_limit<Access, Question, Others, Limit,
                        power_of_two_above(Suggested - 1) / (Suggested > 1 << 28 ? 2 : 16)>();
  }
}

template <class Access, class Question, class... Done>
constexpr auto raise_limits(mp::mp_list<Done...> done, mp::mp_list<> /*rest*/) {
  return done;
}
template <class Access, class Question, class... Done, class Next, class... Rest>
constexpr auto raise_limits(mp::mp_list<Done...> /*done*/, mp::mp_list<Next, Rest...> /*rest*/) {
  using others = mp::mp_list<Done..., Rest...>;
  constexpr integer suggested = highest_limit_in<Question, Next>(jobs_with_demands<within_limits<Access, others>>{});
  using raised = decltype(proved_limit<Access, Question, others, Next, suggested>());
  return raise_limits<Access, Question>(mp::mp_list<Done..., raised>{}, mp::mp_list<Rest...>{});
}

/// `Unmet` is the `verdict_on_demands` that the access fails.
template <class Access, class Unmet, class... Budgets>
constexpr auto find_size_limits() {
  using end = typename Unmet::access;
  using question = typename Unmet::question;
  using all = decltype(sizes_to_limit<end>(expressions_of<end>{}));
  if constexpr (!limits_cure<end, question, all>) {
    return mp::mp_list<>{};
  } else {
    using weakest =
        decltype(raise_limits<end, question>(mp::mp_list<>{}, drop_limits<end, question>(mp::mp_list<>{}, all{})));
    return std::conditional_t<is_fine<check_mistake<within_limits<Access, weakest>, Budgets...>>, weakest,
                              mp::mp_list<>>{};
  }
}

/// A list of `size_limit`s, which is empty if none were found that cure it.
template <class Access, class Unmet, class... Budgets>
using size_limits_for = decltype(find_size_limits<Access, Unmet, Budgets...>());

/// The cure as the error names it; `void` if there is none.
template <class Access, class Limits, class Grid = typename within_limits<Access, Limits>::grid>
struct shown_limits;
template <class Access, class... Limits, class Grid>
struct shown_limits<Access, mp::mp_list<Limits...>, Grid> {
  using smaller_grid = only_where<!std::is_same_v<Grid, typename Access::grid>,
                                  mp::mp_list<why::grid<Grid::size.x, Grid::size.y, Grid::size.z>>>;
  using type =
      unless<sizeof...(Limits) == 0, mp::mp_append<why::limit_the_sizes<>, smaller_grid, typename Limits::shown...>>;
};

}  // namespace detail
}  // namespace coalescing
