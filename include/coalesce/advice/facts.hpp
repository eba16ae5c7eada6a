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

/// The largest useful multiples. Bounds may need whole blocks. A cost needs at most whole warps of 8-element vectors:
/// more helps only by leaving few sizes under a limit on their product, which is no fix.
inline constexpr integer multiple_for_bounds = 1024, multiple_for_costs = 256;

/// The largest multiple that still allows the size several values. It includes an odd divisor, as in `n / 3`.
constexpr integer strongest_multiple(progression values, integer multiple, integer divisor) {
  if (divisor > 1 && divisor <= 1024) multiple *= divisor / (divisor & -divisor);
  while (multiple > 1 &&
         (2 * multiple > values.span().high - values.first || values.first % gcd(multiple, values.step) != 0))
    multiple = multiple % 2 == 0 ? multiple / 2 : 1;
  return multiple;
}

template <integer Largest, class Access, class... Budgets>
struct facts_search {
  template <class Facts>
  static constexpr failure result = failure_of<assuming<Access, Facts>, Budgets..., little_work>();
  template <class Facts>
  static constexpr bool cure = result<Facts> == failure::none;

  /// Bisects for the first `New<N>` that cures in the place of `Old`, as `New<High>` does. `Low` is likeliest, and is
  /// tried first. An undecided trial is slow, so the search ends after `Doubts` of them.
  template <class Facts, class Old, template <integer> class New, int Doubts, integer Low, integer High,
            integer Middle = Low>
  static constexpr auto weakest() {
    using tried = mp::mp_replace<Facts, Old, New<Middle>>;
    if constexpr (Low == High || Doubts == 0) {
      return New<High>{};
    } else if constexpr (cure<tried>) {
      return weakest<Facts, Old, New, Doubts, Low, Middle, floor_divide(Low + Middle, 2)>();
    } else {
      constexpr int left = is_refutation(result<tried>) ? Doubts : Doubts - 1;
      return weakest<Facts, Old, New, left, Middle + 1, High, floor_divide(Middle + 1 + High, 2)>();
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
        decltype(weakest<Facts, Old, with_power, 2, 0, COALESCE_DETAIL_CTZ(power)>())::multiple;
    template <integer Least>
    using with_least = supposing<Size, multiple, Least>;
    using type =
        mp::mp_replace<Facts, Old, decltype(weakest<Facts, Old, with_least, 8, Old::old_least, Old::least_value>())>;
  };
  template <class Facts, class Old>
  using weaken = typename weakened<Facts, Old>::type;

  template <class Size, bool RaisesLeast, class Known = narrowed<Size>>
  using strongest = supposing<
      Size, strongest_multiple(Known::values, Largest, divisor_of<Size, typename Access::site::place::coordinates>),
      most(Known::values.first, Known::values.span().high >= 4096 && RaisesLeast ? ordinary_size : -infinity)>;

  template <class... Facts>
  static constexpr auto name(mp::mp_list<Facts...> facts) {
    using rounded = options_in<typename Facts::rounded...>;
    using kind = mp::mp_if_c<length_of<rounded> == 0, why::only_tiny_sizes_fail<>, why::round_up<>>;
    return rewrite<mp::mp_append<kind, rounded, typename Facts::raised...>, assuming<Access, decltype(facts)>>{};
  }

  template <class... Sizes>
  static constexpr auto find(mp::mp_list<Sizes...> /*sizes*/) {
    using all = mp::mp_list<strongest<Sizes, true>...>;
    using rounded = mp::mp_list<strongest<Sizes, false>...>;
    if constexpr (cure<all>) {
      // Tiny sizes are rarely the cause, so first try dropping all the lower bounds at once.
      using start = mp::mp_if_c<cure<rounded>, rounded, all>;
      return name(mp::mp_fold<start, start, weaken>{});
    } else {
      return rewrite<void, Access>{};
    }
  }
};

/// A `rewrite` of an access that fails its check; its tag is `void` if no facts cure it.
template <integer Largest, class Access, class... Budgets>
struct weakest_facts : decltype(facts_search<Largest, Access, Budgets...>::find(named_sizes<Access>{})) {};

}  // namespace coalescing::detail
