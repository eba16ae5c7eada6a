// Finds the smallest change that brings one access within its budgets and harms no other step of its sequence. The
// analysis verifies every candidate.
#pragma once

#include <coalesce/advice/fix_kinds.hpp>
#include <coalesce/advice/harmless.hpp>
#include <coalesce/analysis/questions.hpp>

namespace coalescing::detail {

/// A fixed layout also fixes a global buffer's base, and the sizes that its offsets depend on.
template <class Access, fix_kind Kind, class Fixed>
constexpr bool respects_the_layout() {
  if (!keeps_its_layout<buffer_of<Access>>) return true;
  if (moves_elements(Kind)) return false;
  if (Access::site::place::traits::space != space::global) return true;
  if (Kind == fix_kind::rounding) return std::is_same_v<typename Access::site::place, typename Fixed::site::place>;
  return (Kind != fix_kind::base && Kind != fix_kind::vectors) || std::is_same_v<buffer_of<Access>, buffer_of<Fixed>>;
}

/// The other steps of the access's sequence, if its budgets include an `among`.
template <class Access, class... Budgets>
struct neighbours {
  static constexpr bool are_known = false;
  using ends = mp::mp_list<>;
  template <class Rewrite>
  static constexpr bool bear = true;
};
template <class Access, class Sequence, std::size_t Step, class... Budgets>
struct neighbours<Access, among<Sequence, Step>, Budgets...> {
  static constexpr bool are_known = true;
  using all = ends_at<Sequence, memory_at<Access>>;
  using ends = std::conditional_t<see_one_layout(all{}), mp::mp_remove<all, Access>, mp::mp_list<>>;
  template <class Rewrite>
  static constexpr bool bear = is_harmless<Sequence, carried<Sequence, Step, Access, Rewrite>,
                                           kind_of<typename Rewrite::tag> == fix_kind::threads>();
};

template <class Access, std::size_t Step, class... Budgets>
struct neighbours<Access, among<void, Step>, Budgets...> : neighbours<Access> {
  template <class Rewrite>
  static constexpr bool bear = false;
};

template <class Access, class Rewrite, class... Budgets>
constexpr bool is_a_fix() {
  if constexpr (!respects_the_layout<Access, kind_of<typename Rewrite::tag>, typename Rewrite::access>()) {
    return false;
  } else if constexpr (is_partial<typename Rewrite::tag>) {
    if constexpr (has_no_fault<typename Rewrite::access>) return neighbours<Access, Budgets...>::template bear<Rewrite>;
  } else if constexpr (passes<typename Rewrite::access, Budgets...>()) {
    return neighbours<Access, Budgets...>::template bear<Rewrite>;
  }
  return false;
}

template <class Access, class... Budgets>
constexpr rewrite<void, Access> first_fix(mp::mp_list<> /*attempts*/) {
  return {};
}
template <class Access, class... Budgets, class Next, class... Rest>
constexpr auto first_fix(mp::mp_list<Next, Rest...> /*attempts*/) {
  using next = rewrite<typename attempt<Access, Next>::tag, typename attempt<Access, Next>::access>;
  if constexpr (is_a_fix<Access, next, Budgets...>()) {
    return next{};
  } else {
    return first_fix<Access, Budgets...>(mp::mp_list<Rest...>{});
  }
}

/// The fixes to try, in order of increasing risk to code that the analysis cannot see. Vectorizing comes first, since
/// the compiler may have done it already. Reassigning elements to other threads comes last.
template <class Access, class Failed, class... Budgets>
struct attempts_for {
  using traits = typename Access::site::place::traits;
  using buffer = buffer_of<Access>;
  using others = typename neighbours<Access, Budgets...>::ends;
  static constexpr bool has_a_fault = gravity_of(Failed::result) == gravity::fault;

  /// Prefer a layout that cures all the buffer's accesses to one that only leaves the others no worse.
  template <class... Searches>
  using searching = mp::mp_unique<mp::mp_list<jointly<Searches, others>..., jointly<Searches, mp::mp_list<>>...>>;
  using layouts = layout_search<family::plain, family::padding, family::rearrange>;
  using wrapped = layout_search<family::swizzle, family::skew, family::rearrange>;
  using reordered = layout_search<family::plain, family::swizzle, family::padding, family::reorder>;

  using wider = mp::mp_append<typename rewrites_by_symbol<Access>::vectors, decltype(aligned_element<Access>())>;
  using facts = mp::mp_list<facts_search<Budgets...>>;
  using base = decltype(moved_base<Access, Failed>());
  using swapped = decltype(swapped_axes<Access>());
  using last = mp::mp_append<typename rewrites_by_symbol<Access>::apart, mp::mp_list<aligning_facts>,
                             only_where<has_a_fault, narrower_widths<Access>>>;

  template <class Rewrite>
  using with_rounder_sizes = followed_by<Rewrite, facts_search<Budgets...>>;
  template <class Rewrite>
  using with_a_layout =
      followed_by<Rewrite, jointly<layout_search<family::swizzle, family::padding, family::skew>, others>>;

  static constexpr auto in_global() {
    // Skip the search for a flat global array of scalars: it has no other layout, and a search would need a full
    // analysis.
    constexpr bool has_other_layouts = traits::rank > 1 || is_record<typename traits::element> ||
                                       unwrapped<typename traits::arrangement::layout>::arithmetic != 0;
    using as_soa = typename buffer_parts<buffer>::template with<soa<typename traits::arrangement::layout>>;
    constexpr bool has_fields = is_record<typename traits::element> && !traits::arrangement::splits &&
                                !traits::layout::in_bytes && moves_single_values<Access>;
    using split =
        mp::mp_transform<rewrites_to<Access>::template layout,
                         mp::mp_append<typename other_order<buffer>::type, only_where<has_fields, mp::mp_list<as_soa>>,
                                       with_records_split<Access, !mp::mp_empty<others>::value>>>;
    return mp::mp_append<wider, facts, base, swapped,
                         only_where<!keeps_its_layout<buffer>, mp::mp_transform<with_rounder_sizes, swapped>>,
                         decltype(staged_columns<Access>()),
                         only_where<has_other_layouts, searching<layouts, reordered>>, split,
                         mp::mp_transform<with_rounder_sizes, split>, decltype(peeled<Access>()),
                         decltype(staged_runs<Access>()), decltype(staged_fields<Access>(others{})), last>{};
  }

  static constexpr auto on_chip() {
    // If the buffer already has a swizzle or a skew, its parameters are probably wrong, so try those families first.
    constexpr bool wraps_first =
        unwrapped<typename traits::arrangement::layout>::arithmetic != 0 || prefers_swizzles<buffer>;
    using searches = std::conditional_t<wraps_first, searching<wrapped, layouts>, searching<layouts, wrapped>>;
    using shorter =
        mp::mp_list<on_shorter_rows<layout_search<family::plain, family::swizzle, family::padding>, others>>;
    return mp::mp_append<
        wider, base, facts, typename without_padding<Access>::type, searches,
        only_where<neighbours<Access, Budgets...>::are_known && !keeps_its_layout<buffer>, shorter>,
        mp::mp_transform<with_a_layout, typename rewrites_by_symbol<Access>::vectors>,
        mp::mp_transform<rewrites_to<Access>::template engine_layout, typename engine_buffers<buffer>::type>, swapped,
        searching<reordered>, only_where<traits::space == space::constant && !has_a_fault, mp::mp_list<shared_copy>>,
        last>{};
  }
};

template <class Access, class... Budgets>
constexpr auto find_fix() {
  using failed = verdict_on<Access, typename questions_for<Access, Budgets...>::main>;
  if constexpr (failed::result == failure::outside && !failed::found.is_torn()) {
    // No layout or renumbering fixes an index that is out of bounds.
    return first_fix<Access, Budgets...>(mp::mp_list<facts_search<Budgets...>>{});
  } else if constexpr (failed::result == failure::base) {
    // The error itself says to align the base, wherever that can be done.
    return first_fix<Access, Budgets...>(only_where<mp::mp_contains<buffer_of<Access>, fixed_layout>::value,
                                                    decltype(peeled<Access>()), narrower_widths<Access>>{});
  } else if constexpr (Access::site::place::traits::space == space::global) {
    return first_fix<Access, Budgets...>(attempts_for<Access, failed, Budgets...>::in_global());
  } else {
    return first_fix<Access, Budgets...>(attempts_for<Access, failed, Budgets...>::on_chip());
  }
}

/// A `rewrite` of an access that fails its check; its tag is `void` if none was found.
template <class Access, class... Budgets>
using fix_for = decltype(find_fix<Access, Budgets...>());

}  // namespace coalescing::detail
