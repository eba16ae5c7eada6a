// Lets a kernel's run-time indices and guards into a `static_assert`.
#pragma once

#include <coalesce/device/view/snapshot.hpp>

namespace coalescing::detail::views {

/// An access is fully described by its type. So is an expression without its values, though a view cannot then use it.
template <class Type>
struct symbolic : mp::mp_identity<Type> {};
template <class... Parts>
struct symbolic<expr<Parts...>> : without_values<expr<Parts...>> {};
template <class Condition>
struct symbolic<guard<Condition>> : without_values<Condition> {};
template <class Condition>
struct symbolic<opposite<Condition>> : symbolic<typename opposite<Condition>::guard> {};

}  // namespace coalescing::detail::views

namespace coalescing {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define COALESCE_DETAIL_DESCRIPTION(name)                                              \
  template <class Location>                                                            \
  COALESCE_HOST_DEVICE constexpr typename Location::template described<op::name> name( \
      const detail::views::reading::snapshot<Location>& /*element*/) {                 \
    return {};                                                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// The description of an access to a view's element, with the view's guard, width and launch: `store(tile(y, x))`.
COALESCE_DETAIL_DESCRIPTION(load)
COALESCE_DETAIL_DESCRIPTION(store)
COALESCE_DETAIL_DESCRIPTION(atomic)
COALESCE_DETAIL_DESCRIPTION(reduction)
COALESCE_DETAIL_DESCRIPTION(increment)

#undef COALESCE_DETAIL_DESCRIPTION

}  // namespace coalescing

/// An index, a guard or a whole access as a constant, though it was written with run-time values:
/// `static_assert(check(COALESCE_SYMBOLIC(load<Tile>(ty + j, tx).over(block))))`. The argument is not evaluated.
#define COALESCE_SYMBOLIC(...) \
  (typename ::coalescing::detail::views::symbolic<::std::decay_t<decltype(__VA_ARGS__)>>::type{})
