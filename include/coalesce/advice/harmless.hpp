// Whether the fix of one step spares all other steps of its sequence.
#pragma once

#include <coalesce/advice/carry.hpp>
#include <coalesce/analysis/races.hpp>

namespace coalescing::detail {

/// A pseudo-budget that marks the access as a step of a sequence. It demands nothing.
template <class Sequence, std::size_t Step>
struct among : no_demand {};
template <class Sequence, std::size_t Step>
struct budget_mistake<among<Sequence, Step>> : first_mistake_of<> {};

template <class Before, class After>
inline constexpr bool has_no_more_excess = findings_of<After>.safe_bound().excess
                                           <= findings_of<Before>.safe_bound().excess;

/// A step that passed must still pass. One that did not must keep its fault, lose it, or cost no more.
template <class Before, class After, class... Budgets>
constexpr bool is_no_worse(step_item<Before, Budgets...> /*before*/, step_item<After, Budgets...> /*after*/) {
  constexpr failure was = failure_of<Before, Budgets...>();
  constexpr failure now = failure_of<After, Budgets...>();
  if constexpr (std::is_same_v<Before, After> || now == failure::none || was == failure::none) {
    return now == was || now == failure::none;
  } else if constexpr (has_no_fault<Before> && has_no_fault<After>) {
    return has_no_more_excess<Before, After> && has_no_more_excess<far_end_of<Before>, far_end_of<After>>;
  } else {
    return !has_no_fault<Before> && (has_no_fault<After> || now == was);
  }
}

template <class Before, class After, bool Lenient>
inline constexpr bool adds_no_race =
    race_in<After, Lenient>.verdict == verdict::proved || race_in<Before, Lenient>.verdict == verdict::refuted;

template <class... Before, class... After>
constexpr bool no_step_is_worse(mp::mp_list<Before...> /*before*/, mp::mp_list<After...> /*after*/) {
  return (is_no_worse(Before{}, After{}) && ...);
}

/// The other steps of the access's sequence, if its budgets start with an `among`.
template <class Access, class... Budgets>
struct neighbours {
  static constexpr bool are_known = false;
  using all = mp::mp_list<Access>;
  using of_its_buffer = mp::mp_list<>;
  static constexpr bool are_spared_by(...) { return true; }
};
template <class Access, class Sequence, std::size_t Step, class... Budgets>
struct neighbours<Access, among<Sequence, Step>, Budgets...> {
  static constexpr bool are_known = true;
  using all = accesses_of<Sequence>;
  using memory = memory_in<Sequence, memory_at<Access>>;
  using of_its_buffer = only_where<memory::has_one_layout, mp::mp_remove<typename memory::ends, Access>>;

  template <class Fix, class After = carried<Sequence, Step, Access, Fix>>
  static constexpr bool are_spared_by(Fix /*fix*/) {
    if constexpr (!std::is_void_v<After>) {
      if constexpr (is_fine<sequence_mistake<After>>) {
        // Only renumbering can introduce a race, as when a `sync_warp` no longer covers the same threads.
        if constexpr (Fix::tag::kind == fix_kind::threads)
          if (!adds_no_race<Sequence, After, true> || !adds_no_race<Sequence, After, false>) return false;
        return no_step_is_worse(typename Sequence::steps{}, typename After::steps{});
      }
    }
    return false;
  }
};

}  // namespace coalescing::detail
