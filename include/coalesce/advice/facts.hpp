// The weakest facts about an access's sizes under which its check passes.
//
// A check often fails only for sizes that are never launched: odd or tiny ones. So the strongest facts are tried first,
// all at once. If they cure it, each is then weakened as far as possible: a vector of 4 floats ends up with
// `multiple_of<4>` on its pitch, and no facts on the other sizes.
#pragma once

#include <coalesce/advice/substitution.hpp>
#include <coalesce/analysis/verdict.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <class...> struct round_up;
template <class> struct to_align;
template <class...> struct only_tiny_sizes_fail;
// clang-format on
}  // namespace why

namespace detail {

/// A size below this is tiny.
inline constexpr integer ordinary_size = 64;

/// The largest constant by which a symbol is divided within an index.
template <class Symbol, class Type>
inline constexpr integer divisor_of = std::is_same_v<Symbol, Type>;
template <class Symbol, template <class...> class Node, class First, class Second, class... Rest>
inline constexpr integer divisor_of<Symbol, Node<First, Second, Rest...>> =
    most(divisor_of<Symbol, First>, divisor_of<Symbol, mp::mp_list<Second, Rest...>>);
template <class Symbol, class Only>
inline constexpr integer divisor_of<Symbol, mp::mp_list<Only>> = divisor_of<Symbol, Only>;
template <class Symbol, operation Op, class Left, integer Right>
inline constexpr integer divisor_of<Symbol, expr<operation_tag<Op>, Left, number<Right>>> =
    times(divisor_of<Symbol, Left>, Op == operation::divide        ? Right
                                    : Op == operation::shift_right ? 1 << (Right & 15)
                                                                   : 1);

template <class Symbol>
struct is_size : std::false_type {};
template <auto Name, integer First, integer Step, integer Count>
struct is_size<expr<value_tag<Name, sharing::launch, First, Step, Count>>>
    : std::bool_constant<!std::is_same_v<decltype(Name), hidden>> {};

/// The facts assumed of one size. A `Multiple` of 1, or a `Least` at or below its old minimum, assumes nothing.
template <class Symbol, integer Multiple, integer Least>
struct supposing {
  static constexpr progression before = narrowed<Symbol>::values;
  static constexpr integer multiple = Multiple, least_value = Least;
  using name = typename symbol_traits<Symbol>::key;
  template <integer NewMultiple, integer NewLeast>
  using instead = supposing<Symbol, NewMultiple, NewLeast>;
  template <class Access>
  using in = with_facts<Access, Symbol, multiple_of<Multiple>, at_least<Least>>;
  using rounded = std::conditional_t<Multiple == 1, mp::mp_list<>, mp::mp_list<name, multiple_of<Multiple>>>;
  using raised = std::conditional_t<(Least <= before.first), mp::mp_list<>, mp::mp_list<name, at_least<Least>>>;
};

/// The largest useful multiple that still allows the size several values. It includes an odd divisor, as in `n / 3`.
constexpr integer strongest_multiple(progression values, integer divisor) {
  integer multiple = 1024 * (divisor / (divisor & -divisor));
  while (multiple > 1 &&
         (2 * multiple > values.span().high - values.first || values.first % gcd(multiple, values.step) != 0))
    multiple = multiple % 2 == 0 ? multiple / 2 : 1;
  return multiple;
}

template <class Access, class Symbol, class Values = narrowed<Symbol>>
using strongest = supposing < Symbol,
      strongest_multiple(Values::values,
                         most(1, least(divisor_of<Symbol, typename Access::site::place::coordinates>, 1024))),
      Values::values.span().high<4096 ? Values::values.first : most(Values::values.first, ordinary_size)>;

template <class Access, class Supposition>
using with_supposition = typename Supposition::template in<Access>;

/// Weakens the suppositions in `Rest`, one after another. Those in `Done` are as weak as they can be.
template <class Access, class Budgets, class Done, class... Rest>
struct weaken {
  using type = Done;
};
template <class Access, class... Budgets, class... Done, class Next, class... Rest>
struct weaken<Access, mp::mp_list<Budgets...>, mp::mp_list<Done...>, Next, Rest...> {
  template <integer Multiple, integer Least>
  static constexpr bool cures =
      passes<mp::mp_fold<mp::mp_list<Done..., typename Next::template instead<Multiple, Least>, Rest...>, Access,
                         with_supposition>,
             Budgets..., little_work>();

  /// Tries 1, 2, 4 and so on; then the same times the odd factor.
  template <integer Multiple = 1>
  static constexpr integer least_multiple() {
    constexpr integer power = Next::multiple & -Next::multiple;
    if constexpr (Multiple == Next::multiple) {
      return Multiple;
    } else if constexpr (cures<Multiple, Next::least_value>) {
      return Multiple;
    } else {
      return least_multiple < Multiple == power ? Next::multiple / power : 2 * Multiple > ();
    }
  }
  static constexpr integer multiple = least_multiple();

  /// Bisects between a value that may fail and one that cures.
  template <integer Low, integer High>
  static constexpr integer least_size() {
    constexpr integer middle = Low == Next::before.first ? Low : floor_divide(Low + High, 2);
    if constexpr (Low >= High) {
      return High;
    } else if constexpr (cures<multiple, middle>) {
      return least_size<Low, middle>();
    } else {
      return least_size<middle + 1, High>();
    }
  }

  using weakest = typename Next::template instead<multiple, least_size<Next::before.first, Next::least_value>()>;
  using type = typename weaken<Access, mp::mp_list<Budgets...>, mp::mp_list<Done..., weakest>, Rest...>::type;
};

template <class Access, class... Suppositions>
constexpr auto name_facts(mp::mp_list<Suppositions...> /*facts*/) {
  using rounded = mp::mp_append<why::round_up<>, typename Suppositions::rounded...>;
  using raised = mp::mp_append<why::only_tiny_sizes_fail<>, typename Suppositions::raised...>;
  using both = mp::mp_append<rounded, raised>;
  return rewrite<std::conditional_t<mp::mp_empty<rounded>::value, raised, both>,
                 mp::mp_fold<mp::mp_list<Suppositions...>, Access, with_supposition>>{};
}

template <class Access, class... Budgets, class... Sizes>
constexpr auto find_facts(mp::mp_list<Sizes...> /*sizes*/) {
  using all = mp::mp_list<strongest<Access, Sizes>...>;
  if constexpr (!passes<mp::mp_fold<all, Access, with_supposition>, Budgets..., little_work>()) {
    return rewrite<void, Access>{};
  } else {
    // Tiny sizes are rarely the cause, so first try dropping all the lower bounds at once.
    using rounded = mp::mp_list<typename strongest<Access, Sizes>::template instead<strongest<Access, Sizes>::multiple,
                                                                                    narrowed<Sizes>::values.first>...>;
    using start = std::conditional_t<passes<mp::mp_fold<rounded, Access, with_supposition>, Budgets..., little_work>(),
                                     rounded, all>;
    return name_facts<Access>(
        typename mp::mp_apply<weaken,
                              mp::mp_push_front<start, Access, mp::mp_list<Budgets...>, mp::mp_list<>>>::type{});
  }
}

/// A `rewrite` of an access that fails its check; its tag is `void` if no facts cure it.
template <class Access, class... Budgets>
using weakest_facts = decltype(find_facts<Access, Budgets...>(mp::mp_copy_if<named_symbols<Access>, is_size>{}));

}  // namespace detail
}  // namespace coalescing
