// CuTe's types have names of thousands of characters, which would bury an error's reason.
#pragma once

#include <coalesce/support/mp11.hpp>
#include <coalesce/support/why.hpp>

#include <cute/tensor.hpp>

namespace coalescing {
namespace why {
struct a_type_with_a_long_name;
}

namespace detail {

/// The types in a type's name, itself included.
template <class Type>
inline constexpr int parts_in_name = 1;
template <template <class...> class Template, class... Arguments>
inline constexpr int parts_in_name<Template<Arguments...>> = (1 + ... + parts_in_name<Arguments>);

template <class Type>
using if_short = std::conditional_t<(parts_in_name<Type> <= 16), Type, why::a_type_with_a_long_name>;

/// The same mistake, with its long arguments left out.
template <class Mistake>
struct with_short_names : mp::mp_identity<Mistake> {};
template <template <class...> class Reason, class... Arguments>
struct with_short_names<Reason<Arguments...>> : mp::mp_identity<Reason<if_short<Arguments>...>> {};

}  // namespace detail
}  // namespace coalescing
