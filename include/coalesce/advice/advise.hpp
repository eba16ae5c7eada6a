// `advise`: the best layout for all accesses to one buffer. The search proposes, and the analysis decides.
#pragma once

#include <coalesce/advice/score.hpp>

namespace coalescing {
namespace why {
struct advise_takes_at_least_one_access;
template <class, class>
struct accesses_name_different_buffers;
}  // namespace why

template <class Buffer>
struct advice {
  using buffer = Buffer;  // the accesses' own, if nothing is better
  bool cured;             // `check` passes for every access on it
  bool complete;          // false if the search stopped at its limit of work
  advice_cost before, after;
  long long extra_bytes;  // for a buffer without a size, for each 1,024 elements
};

namespace detail {

template <family_set Families, integer MostExtraBytes>
struct restriction {};

template <class Type>
struct is_restriction : std::false_type {};
template <family_set Families, integer MostExtraBytes>
struct is_restriction<restriction<Families, MostExtraBytes>> : std::true_type {};

/// The best layout of one arrangement. If a proposed cure fails, the search runs again: with the counterexample among
/// its samples or, where the analysis could only not prove it, without that family.
template <class Own, class Buffer, family_set Families, integer MostBytes, bool CuresOnly, class... Accesses,
          class... Refuted>
constexpr auto best_layout(mp::mp_list<Accesses...> accesses, mp::mp_list<Refuted...> /*refuted*/) {
  using all = mp::mp_list<Accesses...>;
  using jobs = mp::mp_append<costed_jobs<rebound<Buffer, Accesses>>...>;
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

template <class Layout>
inline constexpr bool is_prescribed = Layout::in_bytes;
template <class Layout, int SpanBytes>
inline constexpr bool is_prescribed<tma_swizzled<Layout, SpanBytes>> = true;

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
  if constexpr (traits::space == space::constant || is_prescribed<layout> || bytes > integer{1} << 44 ||
                (findings_of<First>.outside.found && !findings_of<First>.is_torn()) ||
                ((findings_of<Rest>.outside.found && !findings_of<Rest>.is_torn()) || ...)) {
    return choice<own>{};
  } else {
    // Sectors are not spread over banks, so there is nothing to swizzle or skew in global memory.
    constexpr family_set families =
        Families & ~(traits::space == space::global ? family_bit(family::swizzle) | family_bit(family::skew) : 0);
    // A stated width covers other fields under AoS, and other records under SoA.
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

template <class Accesses, class Restrictions>
struct advised;
template <class... Accesses, family_set... Families, integer... MostExtraBytes>
struct advised<mp::mp_list<Accesses...>, mp::mp_list<restriction<Families, MostExtraBytes>...>> {
  static constexpr integer cap() {
    integer all = infinity;
    ((all = least(all, MostExtraBytes)), ...);
    return all;
  }
  using accesses = mp::mp_list<Accesses...>;
  using best = decltype(best_buffer<(every_family & ... & Families), cap(), false, Accesses...>());
  using type = advice<typename best::buffer>;
  static constexpr score before = score_of<buffer_of<mp::mp_first<accesses>>, accesses>;
  static constexpr score after = score_of<typename best::buffer, accesses>;
  static constexpr type value{after.is_cure(), best::complete, before.cost, after.cost,
                              after.rating.bytes - before.rating.bytes};
};

template <class... Arguments>
using advised_for = advised<mp::mp_remove_if<mp::mp_list<Arguments...>, is_restriction>,
                            mp::mp_copy_if<mp::mp_list<Arguments...>, is_restriction>>;

/// The same for every spelling of one buffer.
template <class Buffer, class Traits = typename Buffer::traits>
using storage_key = mp::mp_list<typename Traits::element, typename Traits::arrangement, typename Traits::extents,
                                numbers<static_cast<int>(Traits::space), Traits::base_alignment, Traits::base_offset>>;

template <class... Accesses>
constexpr auto find_advice_mistake(mp::mp_list<Accesses...> /*accesses*/) {
  if constexpr (sizeof...(Accesses) == 0 || !is_fine<first_mistake<mistake_in<Accesses>...>>) {
    return first_mistake_of<mistake_in<Accesses>..., why::advise_takes_at_least_one_access>{};
  } else {
    using own = buffer_of<mp::mp_first<mp::mp_list<Accesses...>>>;
    return first_mistake_of<unless<std::is_same_v<storage_key<own>, storage_key<buffer_of<Accesses>>>,
                                   why::accesses_name_different_buffers<own, buffer_of<Accesses>>>...>{};
  }
}

template <class... Arguments>
using advice_mistake =
    typename decltype(find_advice_mistake(mp::mp_remove_if<mp::mp_list<Arguments...>, is_restriction>{}))::type;

}  // namespace detail

/// Among the arguments of `advise`: keep the order of dimensions and fields, and only pad the rows.
inline constexpr detail::restriction<
    detail::family_bit(detail::family::plain) | detail::family_bit(detail::family::padding), detail::infinity>
    padding_only{};

/// Among the arguments of `advise`: the buffer may grow by at most this much.
template <long long Bytes>
inline constexpr detail::restriction<detail::every_family, detail::saturate(Bytes)> max_extra_bytes{};

/// The best buffer for all accesses to one: least excess, then least memory, then the cheapest address arithmetic.
template <class... Arguments, detail::if_fine<detail::advice_mistake<Arguments...>> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr auto advise(Arguments... /*accesses_and_restrictions*/) {
  constexpr auto answer = detail::advised_for<Arguments...>::value;
  return answer;
}
template <class... Arguments, class Why = detail::if_mistaken<detail::advice_mistake<Arguments...>>>
COALESCE_DETAIL_REFUSES(Why, advise(Arguments...))

}  // namespace coalescing
