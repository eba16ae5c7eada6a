// The smallest change that makes one access keep to its budgets, verified by the analysis.
#pragma once

#include <coalesce/advice/advise.hpp>
#include <coalesce/advice/facts.hpp>
#include <coalesce/advice/rewrites.hpp>
#include <coalesce/analysis/questions.hpp>

namespace coalescing {
namespace why {
// clang-format off
template <long long> struct pad_rows_by;
template <class> struct use_layout;
template <class> struct compose_with;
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

/// Stands for a search, which runs only if its turn comes.
template <family... Families>
struct layout_search {};

/// `float[16][17]` is sixteen columns, padded by hand. That padding may itself be the trouble.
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

/// Likewise, for the weakest facts about the sizes.
template <class... Budgets>
struct facts_search {};

template <class Access, class Rewrite>
struct attempt : Rewrite {};
template <class Access, class... Budgets>
struct attempt<Access, facts_search<Budgets...>> : weakest_facts<Access, Budgets...> {};
template <class Access, family... Families>
struct attempt<Access, layout_search<Families...>> {
  using buffer = typename decltype(best_buffer<(family_bit(Families) | ...), infinity, true, Access>())::buffer;
  using tag = typename buffer_change<buffer_of<Access>, buffer>::type;
  using access = rebound<buffer, Access>;
};

template <class Access, class... Budgets>
constexpr rewrite<void, Access> first_that_passes(mp::mp_list<> /*rewrites*/) {
  return {};
}
template <class Access, class... Budgets, class Next, class... Rest>
constexpr auto first_that_passes(mp::mp_list<Next, Rest...> /*rewrites*/) {
  using next = attempt<Access, Next>;
  if constexpr (passes<typename next::access, Budgets...>()) {
    return rewrite<typename next::tag, typename next::access>{};
  } else {
    return first_that_passes<Access, Budgets...>(mp::mp_list<Rest...>{});
  }
}

/// One access is all that is known here, so what is least likely to harm the buffer's other accesses comes first, and
/// another order of dimensions last. Vectors lead, since the compiler may have made them already.
template <class Access, class... Budgets>
constexpr auto find_fix() {
  using by_symbol = rewrites_by_symbol<Access>;
  using wider = mp::mp_append<typename by_symbol::vectors, decltype(aligned_element<Access>())>;
  using renumbered =
      mp::mp_append<decltype(swapped_axes<Access>(typename Access::blocks{})), typename by_symbol::apart>;
  using failed = verdict_on<Access, typename questions_for<Access, Budgets...>::main>;
  using facts = mp::mp_list<facts_search<Budgets...>>;
  using layouts = mp::mp_list<layout_search<family::plain, family::padding, family::rearrange>>;
  using reordered = mp::mp_list<layout_search<family::plain, family::swizzle, family::padding, family::reorder>>;
  if constexpr (failed::result == failure::outside && !failed::found.is_torn()) {
    return first_that_passes<Access, Budgets...>(facts{});  // no layout or numbering brings an index back in bounds
  } else if constexpr (Access::site::place::traits::space == space::global) {
    // One row of plain elements has no other layout in global memory, and a search would ask for all its figures.
    using traits = typename Access::site::place::traits;
    constexpr bool has_other_layouts = traits::rank > 1 || is_record<typename traits::element> ||
                                       unwrapped<typename traits::arrangement::layout>::arithmetic != 0;
    using searches = std::conditional_t<has_other_layouts, mp::mp_append<layouts, reordered>, mp::mp_list<>>;
    return first_that_passes<Access, Budgets...>(
        mp::mp_append<wider, facts, decltype(moved_base<Access, failed>()), renumbered, searches>{});
  } else {
    using wrapped = mp::mp_list<layout_search<family::swizzle, family::skew, family::rearrange>>;
    // Whoever has a swizzle or a skew already most likely has the wrong one.
    constexpr bool is_wrapped = unwrapped<typename buffer_of<Access>::traits::arrangement::layout>::arithmetic != 0;
    using searches = std::conditional_t<is_wrapped, mp::mp_append<wrapped, layouts>, mp::mp_append<layouts, wrapped>>;
    return first_that_passes<Access, Budgets...>(
        mp::mp_append<wider, decltype(moved_base<Access, failed>()), facts, typename without_padding<Access>::type,
                      searches, renumbered, reordered>{});
  }
}

/// A `rewrite` of an access that fails its check; its tag is `void` if none was found.
template <class Access, class... Budgets>
using fix_for = decltype(find_fix<Access, Budgets...>());

}  // namespace detail
}  // namespace coalescing
