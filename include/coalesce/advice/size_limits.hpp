// The weakest limits on sizes under which an access meets its demands: the facts that cure an overflow.
//
// All sizes first get tight limits. If that cures the overflow, each unnecessary limit is dropped, and the rest are
// raised by bisection. So `by * n + x` in a matrix ends with `m * n <= 2147483647`, and no limit on m or n alone.
#pragma once

#include <coalesce/advice/rebind.hpp>
#include <coalesce/advice/substitution.hpp>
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
  using type = unless<!is_of_sizes<builtin_expr<Which>, builtin::grid_dim_z>,
                      mp::mp_if_c<(Which < builtin::bx), why::block_dim<axis>, why::grid_dim<axis>>>;
};

constexpr char sign_of(operation op) {
  return op == operation::add        ? '+'
         : op == operation::subtract ? '-'
         : op == operation::multiply ? '*'
         : op == operation::divide   ? '/'
                                     : '\0';
}
template <operation Op, class Left, class Right>
struct shown_size<expr<operation_tag<Op>, Left, Right>> {
  using left = typename shown_size<Left>::type;
  using right = typename shown_size<Right>::type;
  using type =
      unless<sign_of(Op) == '\0' || std::is_void_v<left> || std::is_void_v<right>, why::of<left, sign_of(Op), right>>;
};

template <class Size>
inline constexpr bool can_be_limited =
    !std::is_void_v<typename shown_size<Size>::type> && length_of<symbols_of<Size>> != 0;

/// The largest products of sizes in an expression, as `options`.
template <class Expression>
struct products_in : mp::mp_identity<void> {};
template <class Tag, class... Operands>
struct products_in<expr<Tag, Operands...>>
    : std::conditional<std::is_same_v<Tag, operation_tag<operation::multiply>> &&
                           can_be_limited<expr<Tag, Operands...>>,
                       expr<Tag, Operands...>, mp::mp_list<typename products_in<Operands>::type...>> {};

/// The limit that is tried first.
template <class Size>
inline constexpr integer tight_limit = 1 << 24;
template <auto Name, integer First, integer Step, integer Count>
inline constexpr integer tight_limit<expr<value_tag<Name, sharing::launch, First, Step, Count>>> = most(1024,
                                                                                                        First + Step);
template <builtin Which>
inline constexpr integer tight_limit<builtin_expr<Which>> = 64;

/// `Size <= Limit`, as a fact. A limit on a block index makes a fixed grid smaller instead.
template <class Size, integer Limit = tight_limit<Size>>
struct size_limit {
  using size = Size;
  static constexpr integer limit = Limit;
  using shown =
      unless<std::is_void_v<typename shown_size<Size>::type>, why::is_at_most<typename shown_size<Size>::type, Limit>>;

  template <builtin Index>
  static constexpr integer blocks(integer stated) {
    return std::is_same_v<Size, builtin_expr<Index>> ? least(stated, Limit + 1) : stated;
  }
  template <class Access>
  static constexpr auto apply(Access access) {
    constexpr triple old = Access::grid::size;
    if constexpr (std::is_void_v<shown>) {
      return access.over(grid<blocks<builtin::bx>(old.x), blocks<builtin::by>(old.y), blocks<builtin::bz>(old.z)>);
    } else {
      return access.given(Size{} <= number<Limit>{});
    }
  }
  template <class Access>
  using on = decltype(apply(Access{}));
};

template <class Size>
using tightly = size_limit<Size>;

/// The grid's size along an axis of `any_grid`, or the block index of a fixed grid.
template <class Access, builtin Index, builtin Size>
using open_axis = only_where<mentions<Access, Index, Size>,
                             unless<!std::is_same_v<typename Access::grid, every_grid>, builtin_expr<Size>>,
                             unless<Access::grid::kind != grid_kind::fixed, builtin_expr<Index>>>;

template <class Traits>
using elements_in = typename buffer_sizes<Traits>::elements;

/// What may be limited: the buffer's size first, and single sizes last.
template <class Access, class... Expressions>
constexpr auto sizes_to_limit(mp::mp_list<Expressions...> /*expressions*/) {
  using elements = mp::mp_eval_if_c<!has_every_extent<traits_of<Access>>, number<0>, elements_in, traits_of<Access>>;
  using all = options_in<unless<!can_be_limited<elements>, elements>,
                         typename products_in<typename without_values<Expressions>::type>::type...,
                         open_axis<Access, builtin::bx, builtin::grid_dim_x>,
                         open_axis<Access, builtin::by, builtin::grid_dim_y>,
                         open_axis<Access, builtin::bz, builtin::grid_dim_z>, named_sizes<Access>>;
  return mp::mp_transform<tightly, mp::mp_unique<all>>{};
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

/// `Unmet` is the `verdict_on_demands` that an end of the access fails.
template <class Unmet>
struct limits_search {
  using end = typename Unmet::access;
  using question = typename Unmet::question;

  template <class Limits>
  static constexpr bool cure = std::is_void_v<unmet_in<assuming<end, Limits>, question>>;

  /// Each instantiation is a constant evaluation of its own, which keeps within the compilers' limits.
  template <class Job, class Limit, integer Low = Limit::limit,
            integer High = least(question::fits.high, most_elements_in_memory)>
  static constexpr integer suggested_limit() {
    if constexpr (Low >= High) {
      return Low;
    } else {
      constexpr interval next =
          narrow_limit(&question::template build<Job>, &lower<typename Job::symbols, typename Limit::size>,
                       Limit::limit, {Low, High});
      return suggested_limit<Job, Limit, next.low, next.high>();
    }
  }

  template <class Limit, class... Jobs>
  static constexpr integer suggested_for_all(mp::mp_list<Jobs...> /*jobs*/) {
    integer highest = infinity;
    ((highest = least(highest, suggested_limit<Jobs, Limit>())), ...);
    return highest;
  }

  /// Intervals only suggest a limit. Where the provers then fail, the highest power of two that they prove is taken.
  template <class Limits, class Old,
            integer Tried = suggested_for_all<Old>(jobs_with_demands<assuming<end, mp::mp_remove<Limits, Old>>>{})>
  static constexpr auto raise_limit() {
    using higher = mp::mp_replace<Limits, Old, size_limit<typename Old::size, Tried>>;
    if constexpr (Tried <= Old::limit) {
      return Limits{};
    } else if constexpr (cure<higher>) {
      return higher{};
    } else {
      return raise_limit<Limits, Old, power_of_two_above(Tried - 1) / (Tried > 1 << 28 ? 2 : 16)>();
    }
  }
  template <class Limits, class Old>
  using raised = decltype(raise_limit<Limits, Old>());

  template <class Limits, class Old, class Fewer = mp::mp_remove<Limits, Old>>
  struct without : std::conditional<cure<Fewer>, Fewer, Limits> {};
  template <class Limits, class Old>
  using dropped = typename without<Limits, Old>::type;

  /// An empty list if no limits cure it.
  static constexpr auto find() {
    using all = decltype(sizes_to_limit<end>(expressions_of<end>{}));
    if constexpr (cure<all>) {
      using needed = mp::mp_fold<mp::mp_reverse<all>, all, dropped>;
      return mp::mp_fold<needed, needed, raised>{};
    } else {
      return mp::mp_list<>{};
    }
  }
};

/// The limits must also leave the description valid: some sizes must still meet all its facts.
template <class Access, class... Budgets, class... Limits>
constexpr auto name_limits(mp::mp_list<Limits...> limits) {
  using limited = assuming<Access, decltype(limits)>;
  using grid = typename limited::grid;
  using smaller_grid =
      unless<std::is_same_v<grid, typename Access::grid>, why::grid<grid::size.x, grid::size.y, grid::size.z>>;
  using tag = mp::mp_rename<options_in<smaller_grid, typename Limits::shown...>, why::limit_the_sizes>;
  constexpr bool is_a_cure = sizeof...(Limits) != 0 && is_fine<check_mistake<limited, Budgets...>>;
  return mp::mp_if_c<is_a_cure, rewrite<tag, limited>, rewrite<void, Access>>{};
}

/// A `rewrite` that adds the limits, for an access that fails a demand; its tag is `void` if none cure it.
template <class Access, class... Budgets>
constexpr auto find_size_limits() {
  using unmet = unmet_of<Access, Budgets...>;
  if constexpr (may_be_rewritten<Access> && unmet::found.overrun.kind != overrun::pitch &&
                unmet::found.flaw == flaw::none) {
    return name_limits<Access, Budgets...>(limits_search<unmet>::find());
  } else {
    return rewrite<void, Access>{};
  }
}

}  // namespace detail
}  // namespace coalescing
