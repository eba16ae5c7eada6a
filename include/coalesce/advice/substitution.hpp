// Replaces parts of the type of an access: a symbol, an index, a layout.
#pragma once

#include <coalesce/analysis/access.hpp>

namespace coalescing::detail {

/// `Tag` names the change, and `Access` is what results.
template <class Tag, class Access>
struct rewrite {
  using tag = Tag;
  using access = Access;
};

template <class Type>
inline constexpr bool is_easy_to_rewrite = size_of<Type>.depth < max_nesting / 4 && !size_of<Type>.has_seals;
template <class... Parts>
inline constexpr bool is_easy_to_rewrite<mp::mp_list<Parts...>> = (is_easy_to_rewrite<Parts> && ...);

/// Fixes and remedies rewrite the type of an access, which for a huge expression would pass a compiler's limits.
template <class Access>
inline constexpr bool may_be_rewritten = is_easy_to_rewrite<expressions_of<Access>>;

template <class From, class To>
struct becomes {};

/// Replaces all at once, wherever they occur in a type.
template <class Type, class... Changes>
struct substitution {
  using type = Type;
};
template <class Type, class... Changes>
struct replacement : substitution<Type, Changes...> {};
template <class Type, class... From, class... To>
struct replacement<Type, becomes<From, To>...> {
  using type = typename mp::mp_at_c<mp::mp_list<mp::mp_identity<To>..., substitution<Type, becomes<From, To>...>>,
                                    mp::mp_find<mp::mp_list<From...>, Type>::value>::type;
};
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
  using old = access<site<Op, Place, Matrices, OtherEnd, Predicate>, Width, Rest...>;
  using type = access<
      site<Op, replaced<Place, Changes...>, Matrices, replaced<OtherEnd, Changes...>, replaced<Predicate, Changes...>>,
      Width, replaced<typename old::guard, Changes...>, typename old::blocks, replaced<typename old::grid, Changes...>,
      typename old::targets>;
};

template <class Type, builtin... Which>
inline constexpr bool mentions = !std::is_same_v<Type, replaced<Type, becomes<builtin_expr<Which>, number<0>>...>>;

/// This layout holds its pitch's facts, not the pitch.
template <auto Name, class... Facts, class From, integer First, integer Step, integer Count>
struct substitution<pitched_bytes<Name, Facts...>,
                    becomes<From, expr<value_tag<Name, sharing::launch, First, Step, Count>>>> {
  using rounded = pitched_bytes<Name, Facts..., multiple_of<Step, floor_remainder(First, Step)>>;
  using type =
      std::conditional_t<std::is_same_v<param_expr<Name, Facts..., multiple_of<Step, floor_remainder(First, Step)>>,
                                        expr<value_tag<Name, sharing::launch, First, Step, Count>>>,
                         rounded,
                         pitched_bytes<Name, at_least<First>, at_most<First + Step*(Count - 1)>,
                                       multiple_of<Step, floor_remainder(First, Step)>>>;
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

}  // namespace coalescing::detail
