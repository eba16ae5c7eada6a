// Boost.Mp11, which does the library's type lists.
#pragma once

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/mp11/algorithm.hpp>
#include <boost/mp11/integer_sequence.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

#include <type_traits>
#include <utility>

namespace coalescing::detail {

/// Mp11, with the algorithms that a check uses most replaced by ones that instantiate fewer classes. For example,
/// Boost's `mp_append` matches 11 or 111 lists at a time, and nearly all joins here are of two or three short lists.
namespace mp {
using namespace boost::mp11;

template <bool Condition>
struct selector {
  template <class Then, class Else>
  using type = Then;
};
template <>
struct selector<false> {
  template <class Then, class Else>
  using type = Else;
};

template <bool Condition, class Then, class Else>
using mp_if_c = typename selector<Condition>::template type<Then, Else>;

template <class... Lists>
struct joined_by_boost {
  using type = boost::mp11::mp_append<Lists...>;
};

template <class... Lists>
struct joined : joined_by_boost<Lists...> {};
template <>
struct joined<> : mp_identity<mp_list<>> {};
template <class List>
struct joined<List> {
  using type = List;
};
template <template <class...> class List, class... First, class... Second>
struct joined<List<First...>, mp_list<Second...>> {
  using type = List<First..., Second...>;
};
template <template <class...> class List, class... First, class... Second, class... Third>
struct joined<List<First...>, mp_list<Second...>, mp_list<Third...>> {
  using type = List<First..., Second..., Third...>;
};
template <template <class...> class List, class... First, class... Second, class... Third, class... Fourth,
          class... Rest>
struct joined<List<First...>, mp_list<Second...>, mp_list<Third...>, mp_list<Fourth...>, Rest...>
    : mp_if_c<(sizeof...(Rest) < 32), joined<List<First..., Second..., Third..., Fourth...>, Rest...>,
              joined_by_boost<List<First..., Second..., Third..., Fourth...>, Rest...>> {};

template <class... Lists>
using mp_append = typename joined<Lists...>::type;

template <class List, template <class...> class Test>
struct filtered;
template <template <class...> class List, class... Types, template <class...> class Test>
struct filtered<List<Types...>, Test>
    : joined<List<>, mp_if_c<static_cast<bool>(Test<Types>::value), mp_list<Types>, mp_list<>>...> {};

template <class List, template <class...> class Test>
using mp_copy_if = typename filtered<List, Test>::type;

/// Appends to a list without duplicates the items of other such lists that it lacks.
template <class Set = mp_list<>, class... Others>
struct united {
  using type = Set;
};
template <class Set, class... Others>
struct united<Set, mp_list<>, Others...> : united<Set, Others...> {};
template <class... Old, class New, class... More, class... Others>
struct united<mp_list<Old...>, mp_list<New, More...>, Others...>
    : united<mp_if_c<(std::is_same_v<New, Old> || ...), mp_list<Old...>, mp_list<Old..., New>>, mp_list<More...>,
             Others...> {};

template <class... Sets>
using mp_set_union = typename united<Sets...>::type;

}  // namespace mp

template <bool Drops, class Type>
using kept_unless = mp::mp_if_c<Drops, mp::mp_list<>, mp::mp_list<Type>>;

/// `mp_size` as an `int`, which is how ranks and dimensions are counted.
template <class List>
inline constexpr int length_of = mp::mp_size<List>::value;

}  // namespace coalescing::detail
