// The few algorithms on `mp_list` that check.hpp needs. Mp11's own headers for them are a quarter of what check.hpp
// would cost nvcc to include, and they are built for lists of hundreds, where these hold two or three.
#pragma once

#include <coalesce/support/boost.hpp>

#include <type_traits>
#include <utility>

namespace coalescing::detail {

template <class Type>
struct identity {
  using type = Type;
};

template <class List>
inline constexpr int length_of = 0;
template <class... Types>
inline constexpr int length_of<mp::mp_list<Types...>> = sizeof...(Types);

/// Adds the types of some lists to the arguments of `Head`, which may be any template of types.
template <class Head, class... Lists>
struct concatenation {
  using type = Head;
};
template <template <class...> class Head, class... First, class... Second, class... Rest>
struct concatenation<Head<First...>, mp::mp_list<Second...>, Rest...>
    : concatenation<Head<First..., Second...>, Rest...> {};

template <class Head, class... Lists>
using appended = typename concatenation<Head, Lists...>::type;
template <class... Lists>
using joined = typename concatenation<mp::mp_list<>, Lists...>::type;

template <template <class...> class Function, class List>
struct application;
template <template <class...> class Function, class... Types>
struct application<Function, mp::mp_list<Types...>> {
  using type = Function<Types...>;
};

template <template <class...> class Function, class List>
using applied = typename application<Function, List>::type;

template <template <class...> class Function, class List>
struct transform;
template <template <class...> class Function, class... Types>
struct transform<Function, mp::mp_list<Types...>> {
  using type = mp::mp_list<Function<Types>...>;
};

template <template <class...> class Function, class List>
using transformed = typename transform<Function, List>::type;

template <class List, template <class...> class Predicate, bool Kept>
struct filter;
template <class... Types, template <class...> class Predicate, bool Kept>
struct filter<mp::mp_list<Types...>, Predicate, Kept>
    : concatenation<mp::mp_list<>,
                    std::conditional_t<Predicate<Types>::value == Kept, mp::mp_list<Types>, mp::mp_list<>>...> {};

template <class List, template <class...> class Predicate>
using kept_if = typename filter<List, Predicate, true>::type;
template <class List, template <class...> class Predicate>
using dropped_if = typename filter<List, Predicate, false>::type;

/// The first place of a type, or the list's size.
template <class List, class Wanted>
struct index_in;
template <class... Types, class Wanted>
struct index_in<mp::mp_list<Types...>, Wanted> {
 private:
  static constexpr std::size_t find() {
    const bool found[] = {std::is_same_v<Types, Wanted>..., true};
    std::size_t at = 0;
    while (!found[at]) ++at;
    return at;
  }

 public:
  static constexpr std::size_t value = find();
};

template <class List, class Wanted>
inline constexpr int count_in = 0;
template <class... Types, class Wanted>
inline constexpr int count_in<mp::mp_list<Types...>, Wanted> = (0 + ... + std::is_same_v<Types, Wanted>);

template <class Kept, class List>
struct deduplicate {
  using type = Kept;
};
template <class... Kept, class Next, class... Rest>
struct deduplicate<mp::mp_list<Kept...>, mp::mp_list<Next, Rest...>>
    : deduplicate<
          std::conditional_t<(std::is_same_v<Kept, Next> || ...), mp::mp_list<Kept...>, mp::mp_list<Kept..., Next>>,
          mp::mp_list<Rest...>> {};

template <class List>
using without_repeats = typename deduplicate<mp::mp_list<>, List>::type;

/// The first `Count` types, and the rest.
template <class List, std::size_t Count, class Front = mp::mp_list<>, bool = Count == 0>
struct cut {
  using front = Front;
  using back = List;
};
template <class Next, class... Rest, std::size_t Count, class... Front>
struct cut<mp::mp_list<Next, Rest...>, Count, mp::mp_list<Front...>, false>
    : cut<mp::mp_list<Rest...>, Count - 1, mp::mp_list<Front..., Next>> {};

template <class List, std::size_t Count>
using first_types = typename cut<List, Count>::front;
template <class List, std::size_t Count>
using types_after = typename cut<List, Count>::back;

template <class List>
struct front;
template <class First, class... Rest>
struct front<mp::mp_list<First, Rest...>> {
  using type = First;
};

template <class List>
using first_type = typename front<List>::type;
template <class List, std::size_t Index>
using type_at = first_type<types_after<List, Index>>;

}  // namespace coalescing::detail
