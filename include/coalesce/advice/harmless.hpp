// Whether a fix that was carried through a sequence spares all its other steps.
#pragma once

#include <coalesce/advice/other_buffers.hpp>
#include <coalesce/analysis/races.hpp>

namespace coalescing::detail {

/// A step that passed must still pass, and one that did not must cost no more.
template <class Before, class After, class... Budgets>
constexpr bool is_no_worse(step_item<Before, Budgets...> /*before*/, step_item<After, Budgets...> /*after*/) {
  if constexpr (std::is_same_v<Before, After>) {
    return true;
  } else if constexpr (passes<After, Budgets...>() || passes<Before, Budgets...>() || !has_no_fault<After>) {
    return passes<After, Budgets...>() ||
           (!has_no_fault<Before> && failure_of<After, Budgets...>() == failure_of<Before, Budgets...>());
  } else if constexpr (!has_no_fault<Before>) {
    return true;
  } else {
    return (findings_of<After>.safe_bound().excess <= findings_of<Before>.safe_bound().excess &&
            findings_of<far_end_of<After>>.safe_bound().excess <= findings_of<far_end_of<Before>>.safe_bound().excess);
  }
}

template <class... Before, class... After>
constexpr bool no_step_is_worse(mp::mp_list<Before...> /*before*/, mp::mp_list<After...> /*after*/) {
  return (is_no_worse(Before{}, After{}) && ...);
}

template <class Before, class After, bool Lenient>
inline constexpr bool adds_no_race =
    race_in<After, Lenient>.verdict == verdict::proved || race_in<Before, Lenient>.verdict == verdict::refuted;

/// Only a fix that renumbers threads can introduce a race, as when a `sync_warp` no longer covers the same threads.
template <class Before, class After, bool Renumbers>
constexpr bool is_harmless() {
  if constexpr (std::is_void_v<After>) {
    return false;
  } else if constexpr (!is_fine<sequence_mistake<After>>) {
    return false;
  } else if constexpr (Renumbers) {
    return is_harmless<Before, After, false>() && adds_no_race<Before, After, true> &&
           adds_no_race<Before, After, false>;
  } else {
    return no_step_is_worse(typename Before::steps{}, typename After::steps{});
  }
}

}  // namespace coalescing::detail
