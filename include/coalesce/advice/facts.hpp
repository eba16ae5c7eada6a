// The weakest facts about an access's sizes under which its check passes.
//
// A check often fails only for sizes that are never launched: odd or tiny ones. So the strongest facts are tried first,
// all at once. If they cure it, each is then weakened as far as possible: a vector of 4 floats ends up with
// `multiple_of<4>` on its pitch, and no facts on the other sizes.
#pragma once

#include <coalesce/advice/substitution.hpp>
#include <coalesce/analysis/verdict.hpp>

namespace coalescing::detail {

/// A size below this is tiny.
inline constexpr integer ordinary_size = 64;

/// The largest constant by which a symbol is divided within an index; 0 if it does not occur.
template <class Symbol, class Type>
inline constexpr integer divisor_of = 0;
template <class Symbol, template <class...> class Node, class First, class... Rest>
inline constexpr integer divisor_of<Symbol, Node<First, Rest...>> =
    std::is_same_v<Symbol, Node<First, Rest...>>
        ? 1
        : most(divisor_of<Symbol, First>, divisor_of<Symbol, mp::mp_list<Rest...>>);
template <class Symbol, class Left, integer Right>
inline constexpr integer divisor_of<Symbol, expr<operation_tag<operation::divide>, Left, number<Right>>> =
    times(divisor_of<Symbol, Left>, Right);

/// The facts assumed of one size. A `Multiple` of 1, or a `Least` at its old minimum, assumes nothing.
template <class Size, integer Multiple, integer Least>
struct supposing {
  using size = Size;
  using name = typename symbol_traits<Size>::key;
  static constexpr integer multiple = Multiple, least_value = Least, old_least = narrowed<Size>::values.first;

  template <class Access>
  using on = with_facts<Access, Size, multiple_of<Multiple>, at_least<Least>>;
  using rounded = only_where<Multiple != 1, name, multiple_of<Multiple>>;
  using raised = only_where<Least != old_least, name, at_least<Least>>;
};

/// The largest useful multiple that still allows the size several values. It includes an odd divisor, as in `n / 3`.
constexpr integer strongest_multiple(progression values, integer divisor) {
  integer multiple = divisor < 1 || divisor > 1024 ? 1024 : 1024 * divisor / (divisor & -divisor);
  while (multiple > 1 &&
         (2 * multiple > values.span().high - values.first || values.first % gcd(multiple, values.step) != 0))
    multiple = multiple % 2 == 0 ? multiple / 2 : 1;
  return multiple;
}

template <class Access, class... Budgets>
struct facts_search {
  template <class Facts>
  static constexpr bool cure = passes<assuming<Access, Facts>, Budgets..., little_work>();

  /// Bisects for the first `New<N>` that cures in the place of `Old`, as `New<High>` does. `Low` is likeliest, and is
  /// tried first.
  template <class Facts, class Old, template <integer> class New, integer Low, integer High, integer Middle = Low>
  static constexpr auto weakest() {
    if constexpr (Low == High) {
      return New<Low>{};
    } else if constexpr (cure<mp::mp_replace<Facts, Old, New<Middle>>>) {
      return weakest<Facts, Old, New, Low, Middle, floor_divide(Low + Middle, 2)>();
    } else {
      return weakest<Facts, Old, New, Middle + 1, High, floor_divide(Middle + 1 + High, 2)>();
    }
  }

  /// Drops the multiple's odd factor, then lowers its power of two, and then the least value.
  template <class Facts, class Old, class Size = typename Old::size>
  struct weakened {
    static constexpr integer power = Old::multiple & -Old::multiple;
    static constexpr integer odd =
        cure<mp::mp_replace<Facts, Old, supposing<Size, power, Old::least_value>>> ? 1 : Old::multiple / power;
    template <integer Doublings>
    using with_power = supposing<Size, odd << Doublings, Old::least_value>;
    static constexpr integer multiple =
        decltype(weakest<Facts, Old, with_power, 0, COALESCE_DETAIL_CTZ(power)>())::multiple;
    template <integer Least>
    using with_least = supposing<Size, multiple, Least>;
    using type =
        mp::mp_replace<Facts, Old, decltype(weakest<Facts, Old, with_least, Old::old_least, Old::least_value>())>;
  };
  template <class Facts, class Old>
  using weaken = typename weakened<Facts, Old>::type;

  template <class Size, bool RaisesLeast, class Known = narrowed<Size>>
  using strongest =
      supposing<Size, strongest_multiple(Known::values, divisor_of<Size, typename Access::site::place::coordinates>),
                most(Known::values.first, RaisesLeast&& Known::values.span().high >= 4096 ? ordinary_size : -infinity)>;

  template <class... Facts>
  static constexpr auto name(mp::mp_list<Facts...> facts) {
    using rounded = options<typename Facts::rounded...>;
    using kind = std::conditional_t<length_of<rounded> == 0, why::only_tiny_sizes_fail<>, why::round_up<>>;
    return rewrite<mp::mp_append<kind, rounded, typename Facts::raised...>, assuming<Access, decltype(facts)>>{};
  }

  template <class... Sizes>
  static constexpr auto find(mp::mp_list<Sizes...> /*sizes*/) {
    using all = mp::mp_list<strongest<Sizes, true>...>;
    using rounded = mp::mp_list<strongest<Sizes, false>...>;
    if constexpr (cure<all>) {
      // Tiny sizes are rarely the cause, so first try dropping all the lower bounds at once.
      using start = std::conditional_t<cure<rounded>, rounded, all>;
      return name(mp::mp_fold<start, start, weaken>{});
    } else {
      return rewrite<void, Access>{};
    }
  }
};

/// A `rewrite` of an access that fails its check; its tag is `void` if no facts cure it.
template <class Access, class... Budgets>
struct weakest_facts : decltype(facts_search<Access, Budgets...>::find(named_sizes<Access>{})) {};

}  // namespace coalescing::detail
