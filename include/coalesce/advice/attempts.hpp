// The fixes that change a buffer. A fix that needs a search is only a tag, and the search runs when the fix is tried.
#pragma once

#include <coalesce/advice/best_buffer.hpp>
#include <coalesce/advice/carry.hpp>
#include <coalesce/advice/other_buffers.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <long long> struct pad_rows_by;
template <class> struct use_layout;
template <class> struct compose_with;
template <class> struct use_engine_layout;
template <class> struct copy_to_shared;
// clang-format on
}  // namespace why

namespace detail {

template <class Old, class New>
struct layout_change : mp::mp_identity<why::use_layout<New>> {};
template <class Old, long long Padding>
struct layout_change<Old, padded<Old, Padding>> : mp::mp_identity<why::pad_rows_by<Padding>> {};

template <class Buffer>
using layout_as_written = typename as_written<typename Buffer::traits::arrangement>::type;

/// An adapter specializes this, to name the fix in its own library's terms.
template <class Old, class New, class = void>
struct buffer_change : layout_change<layout_as_written<Old>, layout_as_written<New>> {};

/// Likewise, if its library's users would sooner swizzle than pad.
template <class Buffer, class = void>
inline constexpr bool prefers_swizzles = false;

/// A tag for a layout search, which runs only if earlier fixes fail.
template <family... Families>
struct layout_search {};

/// `float[16][17]` is sixteen columns, padded by hand. That padding may itself cause the conflict, so try removing it.
template <class Access, class Layout = typename buffer_of<Access>::traits::arrangement>
struct without_padding {
  using type = mp::mp_list<>;
};
template <class Access, long long Rows, long long Columns>
struct without_padding<Access, aos<row_major<Rows, Columns>>> {
  using narrower = row_major<Rows, power_of_two_above(Columns) / 2>;
  using moved = rebound<typename buffer_parts<buffer_of<Access>>::template with<aos<narrower>>, Access>;
  using type = std::conditional_t<Columns != narrower::row && Columns - narrower::row <= narrower::row / 8,
                                  mp::mp_list<rewrite<why::use_layout<narrower>, moved>>, mp::mp_list<>>;
};

/// A tag for the search for the weakest facts about the sizes.
template <class... Budgets>
struct facts_search {};

/// A tag for the search for facts that remove a misalignment, even if some excess remains.
struct aligning_facts {};

/// A search for a layout that also cures the other accesses in `Ends`.
template <class Search, class Ends>
struct jointly {};

/// The same, after dropping the trailing columns that no access uses.
template <class Search, class Ends>
struct on_shorter_rows {};

/// A rewrite, and then a search of one of the kinds above.
template <class Rewrite, class Search>
struct followed_by {};

/// A copy of a constant table in shared memory, in the layout that suits the access.
struct shared_copy {};

template <class Access, class Buffer>
using layout_rewrite = rewrite<typename buffer_change<buffer_of<Access>, Buffer>::type, rebound<Buffer, Access>>;

template <class Access>
struct rewrites_to {
  template <class Buffer>
  using layout = layout_rewrite<Access, Buffer>;
  template <class Buffer>
  using engine_layout = rewrite<why::use_engine_layout<layout_as_written<Buffer>>, rebound<Buffer, Access>>;
};

template <family_set Families, class... Ends>
using cure_for = typename decltype(best_buffer<Families, infinity, true, Ends...>())::buffer;

/// Has the `tag` and the `access` of a rewrite.
template <class Access, class Rewrite>
struct attempt : Rewrite {};
template <class Access, class... Budgets>
struct attempt<Access, facts_search<Budgets...>> : weakest_facts<Access, Budgets...> {};
template <class Access>
struct attempt<Access, aligning_facts> {
  using facts = mp::mp_eval_if_c<has_no_fault<Access>, rewrite<void, Access>, weakest_facts, Access, no_cost_limit>;
  using tag = why::to_align<typename facts::tag>;
  using access = typename facts::access;
};
template <class Access, family... Families, class... Ends>
struct attempt<Access, jointly<layout_search<Families...>, mp::mp_list<Ends...>>>
    : layout_rewrite<Access, cure_for<(family_bit(Families) | ...), Access, Ends...>> {};
template <class Access, family... Families, class... Ends>
struct attempt<Access, on_shorter_rows<layout_search<Families...>, mp::mp_list<Ends...>>> {
  using cut = without_unused_columns<buffer_of<Access>, Access, Ends...>;
  using buffer = cure_for<(family_bit(Families) | ...), rebound<cut, Access>, rebound<cut, Ends>...>;
  using tag = why::use_layout<layout_as_written<buffer>>;
  using access = rebound<buffer, Access>;
};
template <class Access, class Rewrite, class Search>
struct attempt<Access, followed_by<Rewrite, Search>> {
  using second = attempt<typename Rewrite::access, Search>;
  using tag = why::together<typename Rewrite::tag, typename second::tag>;
  using access = typename second::access;
};
template <class Access>
struct attempt<Access, shared_copy> {
  using table = mp::mp_rename<mp::mp_remove<mp::mp_rename<buffer_of<Access>, mp::mp_list>, fixed_layout>, shared>;
  using buffer = cure_for<every_family & ~family_bit(family::reorder), rebound<table, Access>>;
  using tag = why::copy_to_shared<layout_as_written<buffer>>;
  using access = rebound<buffer, Access>;
};

}  // namespace detail
}  // namespace coalescing
