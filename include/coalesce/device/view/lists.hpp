// Joining lists of types. nvcc is slow on `mp_append`, which matches 111 lists at a time, and an access joins dozens.
#pragma once

#include <coalesce/support/mp11.hpp>

namespace coalescing::detail::views {

template <class First = mp::mp_list<>, class... Rest>
struct concatenation {
  using type = First;
};
template <template <class...> class List, class... Left, class... Right, class... Rest>
struct concatenation<List<Left...>, mp::mp_list<Right...>, Rest...> : concatenation<List<Left..., Right...>, Rest...> {
};

/// All but the first must be `mp_list`s.
template <class... Lists>
using concatenated = typename concatenation<Lists...>::type;

template <bool Drops, class Type>
using kept_unless = std::conditional_t<Drops, mp::mp_list<>, mp::mp_list<Type>>;

}  // namespace coalescing::detail::views
