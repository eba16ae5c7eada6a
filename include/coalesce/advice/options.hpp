// A rewrite of an access, and lists of them to try in order.
#pragma once

#include <coalesce/advice/fix_kinds.hpp>
#include <coalesce/support/mp11.hpp>

namespace coalescing::detail {

/// `Tag` names the change, and `Access` is what results. A class with these two members may stand in for it: a search
/// that computes them then runs only if that option is reached.
template <class Tag, class Access>
struct rewrite {
  using tag = Tag;
  using access = Access;
};

template <class Option>
struct listed {
  using type = mp::mp_list<Option>;
};
template <>
struct listed<void> {
  using type = mp::mp_list<>;
};
template <class... Options>
struct listed<mp::mp_list<Options...>> {
  using type = mp::mp_append<typename listed<Options>::type...>;
};

/// One flat `mp_list`, from single options, lists of them, and `void` for none.
template <class... Options>
using options_in = typename listed<mp::mp_list<Options...>>::type;

template <bool Wanted, class... Options>
using only_where = typename listed<unless<!Wanted, mp::mp_list<Options...>>>::type;

/// The first rewrite that `Search::accepts`, or else `Search::access` with `void` for a tag.
template <class Search, class Rewrites>
constexpr auto first_accepted() {
  if constexpr (length_of<Rewrites> == 0) {
    return rewrite<void, typename Search::access>{};
  } else {
    using next = rewrite<typename mp::mp_first<Rewrites>::tag, typename mp::mp_first<Rewrites>::access>;
    if constexpr (Search::accepts(next{})) {
      return next{};
    } else {
      return first_accepted<Search, mp::mp_rest<Rewrites>>();
    }
  }
}

}  // namespace coalescing::detail
