// Finds the best layout among the searched families for all accesses to one buffer. The search proposes a layout from
// samples, and the analysis verifies it.
#pragma once

#include <coalesce/advice/constraints.hpp>
#include <coalesce/advice/score.hpp>

namespace coalescing::detail {

/// Not under a vector access: it covers adjacent fields under AoS, but adjacent records under SoA.
template <class Access>
inline constexpr bool may_be_rearranged = Access::stated_width == 0 && !is_matrix(Access::site::operation) &&
                                          !has_two_ends<Access> && is_record<typename traits_of<Access>::element>;

/// A `choice` of a buffer like `Own` with at most `MostBytes`. With `CuresOnly`, it is `Own` unless one has no excess.
template <class Own, class Accesses, family_set Families, integer MostBytes, bool CuresOnly>
struct buffer_search;
template <class Own, class... Accesses, family_set Families, integer MostBytes, bool CuresOnly>
struct buffer_search<Own, mp::mp_list<Accesses...>, Families, MostBytes, CuresOnly> {
  using traits = typename Own::traits;
  using layout = layout_of<Own>;
  using accesses = mp::mp_list<Accesses...>;

  /// A full analysis can take seconds, and a cure need not be compared with `Own`.
  static constexpr score own = score_of<Own, only_where<!CuresOnly, accesses>>;

  /// Sectors are not spread over banks, so there is nothing to swizzle or skew in global memory.
  static constexpr family_set families =
      traits::space == space::global ? Families & ~(family::swizzle | family::skew) : Families;

  /// The best layout of one arrangement, by counterexample-guided search. If the analysis refutes a proposal, the
  /// search runs again with the counterexample among its samples. If it only fails to prove it, that family is dropped.
  template <class Buffer, family_set Left = families, class... Refuted>
  static constexpr auto best_layout() {
    using jobs = mp::mp_copy_if<mp::mp_append<distinct_jobs<rebound<Buffer, Accesses>>...>, has_costs>;
    using best =
        proposal<search_of<Buffer, Left, MostBytes, CuresOnly, options_in<unless<CuresOnly, Own>, Refuted...>, jobs>>;
    if constexpr (best::state.found) {
      using buffer = decltype(buffer_for<Buffer, best>());
      using proposed = choice<buffer, best::state.done>;
      constexpr score verdict = score_of<buffer, accesses>;
      constexpr bool as_promised =
          (best::state.best_rating.excess != 0 || verdict.rating.excess == 0) && verdict.doubts <= own.doubts;
      if constexpr (as_promised || sizeof...(Refuted) == 4) {
        return proposed{};
      } else {
        constexpr family_set left = verdict.refuted ? Left : Left & ~best::state.best.family;
        using counterexample = mp::mp_if_c<(verdict.doubts < senseless), buffer, Own>;
        return better_choice<accesses, proposed, decltype(best_layout<Buffer, left, Refuted..., counterexample>())>{};
      }
    } else {
      return choice<Own, best::state.done>{};
    }
  }

  /// `Own`'s arrangement comes first. Once there is a cure, another is searched only if it could be smaller.
  template <class Best, class Buffer>
  static constexpr auto rearrange() {
    using so_far = typename Best::buffer;
    constexpr integer least_bytes = bytes_for<typename Buffer::traits, spacing_of(tile_shape_of<Own>(), 0, 0).size>;
    if constexpr (CuresOnly && std::is_same_v<so_far, Own>) {
      return best_layout<Buffer>();
    } else if constexpr (constexpr score it = score_of<so_far, accesses>;
                         !std::is_same_v<Buffer, Own> && it.is_cure() &&
                         (CuresOnly || it.rating.bytes <= least_bytes)) {
      return Best{};
    } else {
      return better_choice<accesses, Best, decltype(best_layout<Buffer>())>{};
    }
  }
  template <class Best, class Arrangement>
  using rearranged = decltype(rearrange<Best, mp::mp_if_c<std::is_same_v<Arrangement, typename traits::arrangement>,
                                                          Own, arranged_as<Own, Arrangement>>>());

  static constexpr auto find() {
    using others = only_where<(((Families & family::rearrange) != 0) && ... && may_be_rearranged<Accesses>),
                              aos<layout>, soa<layout>, aosoa<32, layout>, aosoa<16, layout>, aosoa<8, layout>>;
    constexpr bool may_change = traits::space != space::constant && !keeps_its_layout<Own> && !layout::in_bytes &&
                                own.rating.bytes <= integer{1} << 44 && !own.leaves_bounds;
    return mp::mp_fold<only_where<may_change, mp::mp_unique<options_in<typename traits::arrangement, others>>>,
                       choice<Own>, rearranged>{};
  }
  using buffer = typename decltype(find())::buffer;
  static constexpr bool complete = decltype(find())::complete;
};

}  // namespace coalescing::detail
