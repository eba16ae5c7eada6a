// Lets a kernel's run-time indices and guards into a `static_assert`.
#pragma once

#include <coalesce/device/view/settings.hpp>

namespace coalescing::detail::views {

/// An access is all in its type. An expression is too, once its values are left out; a view then refuses to use it.
template <class Type>
struct symbolic : mp::mp_identity<Type> {};
template <class... Parts>
struct symbolic<expr<Parts...>> : without_values<expr<Parts...>> {};
template <class Condition>
struct symbolic<guard<Condition>> : without_values<Condition> {};
template <class Condition>
struct symbolic<opposite<Condition>> : symbolic<typename opposite<Condition>::guard> {};

}  // namespace coalescing::detail::views

/// An index, a guard or a whole access as a constant, though it was written with run-time values:
/// `static_assert(check(COALESCE_SYMBOLIC(load<Tile>(ty + j, tx).over(block))))`. The argument is not evaluated.
#define COALESCE_SYMBOLIC(...) \
  (typename ::coalescing::detail::views::symbolic<::std::decay_t<decltype(__VA_ARGS__)>>::type{})
