// Finds the smallest change that brings one access within its budgets and harms no other step of its sequence. The
// analysis verifies every candidate.
#pragma once

#include <coalesce/advice/attempts.hpp>
#include <coalesce/advice/harmless.hpp>

namespace coalescing::detail {

/// `Budgets` may start with an `among`.
template <class Access, class... Budgets>
struct fix_search {
  using access = Access;
  using traits = traits_of<Access>;
  using buffer = buffer_of<Access>;
  using others = typename neighbours<Access, Budgets...>::of_its_buffer;
  using failed = typename mp::mp_apply<gravest, verdicts_of<Access, Budgets...>>::type;
  static constexpr bool has_a_fault = gravity_of(failed::result) == gravity::fault;
  static constexpr bool is_wrapped = unwrapped<layout_of<buffer>>::arithmetic != 0;

  /// A fixed layout also fixes a global buffer's base, and the sizes that its offsets depend on.
  template <class Fixed>
  static constexpr bool respects_the_layout(fix_kind kind) {
    if (!keeps_its_layout<buffer>) return true;
    if (moves_elements(kind)) return false;
    if (traits::space != space::global) return true;
    if (kind == fix_kind::rounding) return std::is_same_v<typename Access::site::place, typename Fixed::site::place>;
    return (kind != fix_kind::base && kind != fix_kind::vectors) || std::is_same_v<buffer, buffer_of<Fixed>>;
  }

  template <class Tag, class Fixed>
  static constexpr bool accepts([[maybe_unused]] rewrite<Tag, Fixed> fix) {
    if constexpr (!std::is_void_v<Tag> && respects_the_layout<Fixed>(kind_of<Tag>)) {
      // With open sizes, it would take seconds to give up on a candidate that cannot be decided.
      using work = mp::mp_if_c<length_of<named_sizes<Access>> != 0, little_work, no_demand>;
      if constexpr (mp::mp_if_c<Tag::is_partial, passing<Fixed, no_cost_limit, work>,
                                passing<Fixed, Budgets..., work>>::value)
        return neighbours<Access, Budgets...>::are_spared_by(fix);
    }
    return false;
  }

  /// Prefer a layout that cures all the buffer's accesses to one that only leaves the others no worse.
  template <family_set... Families>
  using searching =
      mp::mp_list<layout_search<Access, others, Families>..., layout_search<Access, mp::mp_list<>, Families>...>;
  static constexpr family_set layouts = family::plain | family::padding | family::rearrange;
  static constexpr family_set wrapped = family::swizzle | family::skew | family::rearrange;
  static constexpr family_set reordered = family::plain | family::swizzle | family::padding | family::reorder;

  template <class Buffer>
  using to_layout = layout_rewrite<Access, Buffer>;
  template <class Buffer>
  using to_engine_layout = named_rewrite<why::use_engine_layout, Access, Buffer>;
  template <class Rewrite>
  using with_rounder_sizes =
      both_changes<Rewrite, weakest_facts<multiple_for_costs, typename Rewrite::access, Budgets...>>;
  template <class Rewrite>
  using with_a_layout =
      both_changes<Rewrite,
                   layout_search<typename Rewrite::access, others, family::swizzle | family::padding | family::skew>>;

  /// The fixes to try, in order of increasing risk to code that the analysis cannot see. Vectorizing comes first, since
  /// the compiler may have done it already. Reassigning elements to other threads comes last.
  static constexpr auto attempts() {
    using facts = weakest_facts<failed::result == failure::outside ? multiple_for_bounds : multiple_for_costs, Access,
                                Budgets...>;
    using narrowing = narrower_widths<Access, 16, 8, 4, 2, 1>;
    if constexpr (failed::result == failure::outside && !failed::found.is_torn()) {
      return options_in<facts>{};  // no layout or renumbering fixes an index that is out of bounds
    } else if constexpr (failed::result == failure::base) {
      // The error itself says to align the base, wherever that can be done.
      return only_where<mp::mp_contains<buffer, fixed_layout>::value, decltype(peeled<Access>()), narrowing>{};
    } else {
      using loops = rewrites_of_loops<Access>;
      using wider = options_in<typename loops::vectors, decltype(aligned_element<Access>())>;
      using base = decltype(moved_base<Access, failed>());
      using swapped = options_in<decltype(swapped_axes<Access>())>;
      using last = options_in<typename loops::apart, aligning_facts<Access>, only_where<has_a_fault, narrowing>>;
      if constexpr (traits::space == space::global) {
        // Scalars in rows of a run-time length, or in none, have no other layout to search for.
        constexpr bool has_other_layouts =
            (traits::rank > 1 && row_of<core_of<buffer>> != 0) || is_record<typename traits::element> || is_wrapped;
        using more = other_buffers<Access, length_of<others> != 0>;
        using as_soa =
            only_where<may_be_rearranged<Access> && !traits::arrangement::splits && !traits::layout::in_bytes,
                       arranged_as<buffer, soa<layout_of<buffer>>>>;
        using split = mp::mp_transform<to_layout, options_in<typename more::reordered, as_soa, typename more::split>>;
        return options_in<wider, facts, base, swapped,
                          only_where<!keeps_its_layout<buffer>, mp::mp_transform<with_rounder_sizes, swapped>>,
                          decltype(staged_columns<Access>()),
                          only_where<has_other_layouts, searching<layouts, reordered>>, split,
                          mp::mp_transform<with_rounder_sizes, split>, decltype(peeled<Access>()),
                          decltype(staged_runs<Access>()), decltype(staged_fields<Access>(others{})), last>{};
      } else {
        // If the buffer already has a swizzle or a skew, its parameters are probably wrong, so try those first.
        using searches = mp::mp_if_c<is_wrapped || prefers_swizzles<buffer>, searching<wrapped, layouts>,
                                     searching<layouts, wrapped>>;
        return options_in<
            wider, base, facts, decltype(without_padding<Access>(typename traits::arrangement{})), searches,
            only_where<neighbours<Access, Budgets...>::are_known && !keeps_its_layout<buffer>,
                       on_shorter_rows<Access, others>>,
            mp::mp_transform<with_a_layout, typename loops::vectors>,
            mp::mp_transform<to_engine_layout, typename engine_buffers<buffer>::type>, swapped, searching<reordered>,
            only_where<traits::space == space::constant && !has_a_fault, shared_copy<Access>>, last>{};
      }
    }
  }
};

template <class Access, class... Budgets, class... Steps>
constexpr auto find_fix(mp::mp_list<Steps...> /*steps*/) {
  using search = fix_search<Access, Budgets...>;
  if constexpr ((may_be_rewritten<Steps> && ...)) {
    return first_accepted<search, decltype(search::attempts())>();
  } else {
    return rewrite<void, Access>{};
  }
}

/// A `rewrite` of an access that fails its check; its tag is `void` if none was found.
template <class Access, class... Budgets>
using fix_for = decltype(find_fix<Access, Budgets...>(typename neighbours<Access, Budgets...>::all{}));

}  // namespace coalescing::detail
