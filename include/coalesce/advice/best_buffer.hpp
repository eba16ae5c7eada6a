// Finds the best layout among the searched families for all accesses to one buffer. The search proposes a layout from
// samples, and the analysis verifies it.
#pragma once

#include <coalesce/advice/constraints.hpp>
#include <coalesce/advice/score.hpp>

namespace coalescing::detail {

/// The best layout of one arrangement, by counterexample-guided search. If the analysis refutes a proposal, the search
/// runs again with the counterexample among its samples. If it only fails to prove it, that family is dropped.
template <class Own, class Buffer, family_set Families, integer MostBytes, bool CuresOnly, class... Accesses,
          class... Refuted>
constexpr auto best_layout(mp::mp_list<Accesses...> accesses, mp::mp_list<Refuted...> /*refuted*/) {
  using all = mp::mp_list<Accesses...>;
  using jobs = mp::mp_append<
      mp::mp_eval_if_c<CuresOnly, jobs_to_cure<rebound<Buffer, Accesses>>, costed_jobs, rebound<Buffer, Accesses>>...>;
  using best = proposal<search_of<Buffer, Families, MostBytes, CuresOnly, mp::mp_list<Refuted...>, jobs>>;
  if constexpr (!best::state.found) {
    return choice<Own, best::state.done>{};
  } else {
    using proposed = choice<buffer_for<Buffer, best>, best::state.done>;
    constexpr score verdict = score_of<typename proposed::buffer, all>;
    constexpr bool as_promised = (best::state.best_rating.excess != 0 || verdict.rating.excess == 0) &&
                                 verdict.doubts <= score_of<Own, all>.doubts;
    if constexpr (as_promised || sizeof...(Refuted) > 4) {
      return proposed{};
    } else {
      constexpr family_set left = verdict.refuted ? Families : Families & ~family_bit(best::it.family);
      using counterexamples = std::conditional_t<(verdict.doubts < senseless), typename proposed::buffer, Own>;
      using again = decltype(best_layout<Own, Buffer, left, MostBytes, CuresOnly>(
          accesses, mp::mp_list<Refuted..., counterexamples>{}));
      return better_choice<all, proposed, again>{};
    }
  }
}

/// Tries arrangements in turn, until one cures and none of the rest could be smaller.
template <class Own, class Best, family_set Families, integer MostBytes, bool CuresOnly, class Accesses, class Next,
          class... Rest>
constexpr auto best_arrangement(mp::mp_list<Next, Rest...> /*arrangements*/) {
  using traits = typename Own::traits;
  using buffer = std::conditional_t<std::is_same_v<Next, typename traits::arrangement>, Own,
                                    typename buffer_parts<Own>::template with<Next>>;
  using best =
      better_choice<Accesses, Best,
                    decltype(best_layout<Own, buffer, Families, MostBytes, CuresOnly>(Accesses{}, mp::mp_list<Own>{}))>;
  if constexpr (sizeof...(Rest) == 0) {
    return best{};
  } else {
    constexpr score so_far = score_of<typename best::buffer, Accesses>;
    constexpr integer size = spacing_of(core_of<traits>::shape(), 0, 0).size;
    constexpr bool unbeatable =
        ((so_far.rating.bytes <= bytes_for<typename buffer_parts<Own>::template with<Rest>::traits, size>)&&...);
    if constexpr (so_far.is_cure() && (CuresOnly || unbeatable)) {
      return best{};
    } else {
      return best_arrangement<Own, best, Families, MostBytes, CuresOnly, Accesses>(mp::mp_list<Rest...>{});
    }
  }
}

template <class Access>
inline constexpr bool moves_single_values =
    Access::stated_width == 0 && !is_matrix(Access::site::operation) && !has_two_ends<Access>;

template <family_set Families, integer MostExtraBytes, bool CuresOnly, class First, class... Rest>
constexpr auto best_buffer() {
  using accesses = mp::mp_list<First, Rest...>;
  using own = buffer_of<First>;
  using traits = typename own::traits;
  using layout = typename traits::arrangement::layout;
  constexpr integer bytes = score_of<own, accesses>.rating.bytes;
  if constexpr (traits::space == space::constant || keeps_its_layout<own> || layout::in_bytes ||
                bytes > integer{1} << 44 || (findings_of<First>.outside.found && !findings_of<First>.is_torn()) ||
                ((findings_of<Rest>.outside.found && !findings_of<Rest>.is_torn()) || ...)) {
    return choice<own>{};
  } else {
    // Sectors are not spread over banks, so there is nothing to swizzle or skew in global memory.
    constexpr family_set families =
        Families & ~(traits::space == space::global ? family_bit(family::swizzle) | family_bit(family::skew) : 0);
    // Do not rearrange under a vector access: it covers adjacent fields under AoS, but adjacent records under SoA.
    constexpr bool may_rearrange = (Families & family_bit(family::rearrange)) != 0 &&
                                   is_record<typename traits::element> && moves_single_values<First> &&
                                   (moves_single_values<Rest> && ...);
    using others = mp::mp_list<aos<layout>, soa<layout>, aosoa<32, layout>, aosoa<16, layout>, aosoa<8, layout>>;
    using arrangements = mp::mp_unique<mp::mp_append<mp::mp_list<typename traits::arrangement>,
                                                     std::conditional_t<may_rearrange, others, mp::mp_list<>>>>;
    return best_arrangement<own, choice<own>, families, saturate(bytes + MostExtraBytes), CuresOnly, accesses>(
        arrangements{});
  }
}

}  // namespace coalescing::detail
