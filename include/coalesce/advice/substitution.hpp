// Replaces parts of the type of an access: a symbol, an index, a layout.
#pragma once

#include <coalesce/advice/options.hpp>
#include <coalesce/analysis/mistakes.hpp>

namespace coalescing::detail {

template <class Type>
inline constexpr bool is_easy_to_rewrite = size_of<Type>.depth < max_nesting / 4 && !size_of<Type>.has_seals;
template <class... Parts>
inline constexpr bool is_easy_to_rewrite<mp::mp_list<Parts...>> = (is_easy_to_rewrite<Parts> && ...);

/// Fixes and remedies rewrite the type of an access, which for a huge expression would pass a compiler's limits.
template <class Access>
inline constexpr bool may_be_rewritten =
    is_easy_to_rewrite<mp::mp_list<expressions_of<Access>, expressions_of<far_end_of<Access>>>>;

template <class From, class To>
struct becomes {
  using from = From;
  using type = To;
};

/// Replaces the parts of a type.
template <class Type, class... Changes>
struct substitution {
  using type = Type;
};
template <class Type, class... Changes>
struct replacement : mp::mp_at<mp::mp_list<Changes..., substitution<Type, Changes...>>,
                               mp::mp_find<mp::mp_list<typename Changes::from...>, Type>> {};

/// Makes all changes at once, wherever they apply in a type.
template <class Type, class... Changes>
using replaced = typename replacement<Type, Changes...>::type;

template <template <class...> class Node, class... Parts, class... Changes>
struct substitution<Node<Parts...>, Changes...> {
  template <class Part>
  using part = replaced<Part, Changes...>;
  using type = Node<part<Parts>...>;
};
template <class Type, class... Changes>
struct substitution<const Type, Changes...> {  // as `decltype` gives a constexpr expression
  using type = const replaced<Type, Changes...>;
};
template <op Op, class Place, int Matrices, class OtherEnd, class Predicate, integer Width, class... Rest,
          class... Changes>
struct substitution<access<site<Op, Place, Matrices, OtherEnd, Predicate>, Width, Rest...>, Changes...> {
  template <class Part>
  using part = replaced<Part, Changes...>;
  using type = access<site<Op, part<Place>, Matrices, part<OtherEnd>, part<Predicate>>, Width, part<Rest>...>;
};

template <class Type, class... Symbols>
inline constexpr bool contains_any = !std::is_same_v<Type, replaced<Type, becomes<Symbols, number<0>>...>>;
template <class Type, builtin... Which>
inline constexpr bool mentions = contains_any<Type, builtin_expr<Which>...>;

template <class Symbol>
struct is_size : std::false_type {};
template <auto Name, integer First, integer Step, integer Count>
struct is_size<expr<value_tag<Name, sharing::launch, First, Step, Count>>>
    : mp::mp_bool<!std::is_same_v<decltype(Name), hidden>> {};

/// The params that the user named.
template <class Access>
using named_sizes = mp::mp_copy_if<named_symbols<Access>, is_size>;

/// This layout holds its pitch's facts, not the pitch. They stay as the user wrote them if a multiple is all that is
/// new.
template <auto Name, class... Facts, class From, integer First, integer Step, integer Count>
struct substitution<pitched_bytes<Name, Facts...>,
                    becomes<From, expr<value_tag<Name, sharing::launch, First, Step, Count>>>> {
  using multiple = multiple_of<Step, floor_remainder(First, Step)>;
  using type = mp::mp_if_c<
      std::is_same_v<param_expr<Name, Facts..., multiple>, expr<value_tag<Name, sharing::launch, First, Step, Count>>>,
      pitched_bytes<Name, Facts..., multiple>,
      pitched_bytes<Name, at_least<First>, at_most<First + Step*(Count - 1)>, multiple>>;
};

template <class Symbol, class... Facts>
struct narrowed;
template <auto Name, sharing Sharing, integer First, integer Step, integer Count, class... Facts>
struct narrowed<expr<value_tag<Name, Sharing, First, Step, Count>>, Facts...>
    : describe_value<Name, Sharing == sharing::launch ? Sharing : sharing::none, at_least<First>,
                     at_most<First + Step*(Count - 1)>, multiple_of<Step, floor_remainder(First, Step)>,
                     same_in_lanes<lanes_sharing(Sharing)>,
                     mp::mp_cond<mp::mp_bool<has_flag(Sharing, differs_in_grid)>, distinct_in_grid,
                                 mp::mp_bool<has_flag(Sharing, differs_in_block)>, distinct_in_block, mp::mp_true,
                                 same_in_lanes<1>>,
                     Facts...> {};

/// The access with more facts about one of its run-time values.
template <class Access, class Symbol, class... Facts>
using with_facts = replaced<Access, becomes<Symbol, typename narrowed<Symbol, Facts...>::type>>;

template <class Access, class Assumption>
using with_assumption = typename Assumption::template on<Access>;

/// The access under a list of assumptions, each of which rewrites it by its member `on`.
template <class Access, class Assumptions>
using assuming = mp::mp_fold<Assumptions, Access, with_assumption>;

}  // namespace coalescing::detail
