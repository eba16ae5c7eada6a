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

/// Mp11, with the algorithms that join lists replaced. Boost's `mp_append` matches 11 or 111 lists at a time, which
/// took a quarter of nvcc's time for a check. Nearly all joins here are of two or three short lists.
namespace mp {
using namespace boost::mp11;

template <class... Lists>
struct joined : mp_defer<boost::mp11::mp_append, Lists...> {};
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
    : std::conditional_t<(sizeof...(Rest) < 32), joined<List<First..., Second..., Third..., Fourth...>, Rest...>,
                         mp_defer<boost::mp11::mp_append, List<First..., Second..., Third..., Fourth...>, Rest...>> {};

template <class... Lists>
using mp_append = typename joined<Lists...>::type;

template <class List, template <class...> class Test>
struct filtered;
template <template <class...> class List, class... Types, template <class...> class Test>
struct filtered<List<Types...>, Test>
    : joined<List<>, std::conditional_t<static_cast<bool>(Test<Types>::value), mp_list<Types>, mp_list<>>...> {};

template <class List, template <class...> class Test>
using mp_copy_if = typename filtered<List, Test>::type;

}  // namespace mp

template <bool Drops, class Type>
using kept_unless = std::conditional_t<Drops, mp::mp_list<>, mp::mp_list<Type>>;

/// `mp_size` as an `int`, which is how ranks and dimensions are counted.
template <class List>
inline constexpr int length_of = mp::mp_size<List>::value;

}  // namespace coalescing::detail
