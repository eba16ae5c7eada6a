// The fix that a failed `check` names, as a value.
#pragma once

#include <coalesce/diagnostics/sequence_refusal.hpp>

namespace coalescing {

template <class Change, class Buffer, class Fixed>
struct proposed_fix {
  using change = Change;  // as the error names it, such as `why::pad_rows_by<1>`; `void` if none was found
  using buffer = Buffer;  // that of the failing step, with the change
  bool found;
  bool cures;  // `check` passes for `fixed`; in a sequence, another step may have a fault of its own
  bool changes_stored_format;
  int step;
  Fixed fixed;  // the access or the sequence, with the change; as it was if there is none
};

namespace detail {

/// Whether `check` passes. Unlike `refusal`, this does not search for a fix.
template <class Subject, class... Budgets>
constexpr bool is_accepted() {
  using sequence = with_budgets<sequence_from<Subject>, Budgets...>;
  if constexpr (gravest_step(typename sequence::steps{}).gravity == gravity::none && is_sequence<Subject>)
    return verdict_on_ordering<sequence, asks_leniently<Budgets...>>() == verdict::proved;
  return gravest_step(typename sequence::steps{}).gravity == gravity::none;
}

/// A `rewrite` that adds the limits on sizes which satisfy the demands, for an access that is within its budgets.
template <class Access, class... Budgets>
constexpr auto find_limits_fix() {
  if constexpr (is_fine<unstated_of<Access, Budgets...>> && !std::is_void_v<unmet_of<Access, Budgets...>>) {
    using limits = curing_limits<Access, Budgets...>;
    return rewrite<typename shown_limits<Access, limits>::type, within_limits<Access, limits>>{};
  } else {
    return rewrite<void, Access>{};
  }
}

/// A sequence with the fix of one of its steps. With `InContext` false, it is a lone access.
template <class Sequence, std::size_t Step, bool InContext, class... Budgets>
struct step_fix {
  template <class Access, class... Own>
  static constexpr auto find(step_item<Access, Own...> /*step*/) {
    if constexpr (!is_fine<check_mistake<Access, Own...>> || !may_be_rewritten<Access> ||
                  !may_be_rewritten<far_end_of<Access>>) {
      return mp::mp_list<Access, rewrite<void, Access>>{};
    } else if constexpr (passes<Access, Own...>()) {
      return mp::mp_list<Access, decltype(find_limits_fix<Access, Own...>())>{};
    } else {
      using end = typename verdict_of<Access, Own...>::access;
      if constexpr (InContext) {
        return mp::mp_list<end, fix_for<end, as_step_of<with_budgets<Sequence, Budgets...>, Step>, Own...>>{};
      } else {
        return mp::mp_list<end, fix_for<end, Own...>>{};
      }
    }
  }
  using found = decltype(find(mp::mp_at_c<typename with_budgets<Sequence, Budgets...>::steps, Step>{}));
  using end = mp::mp_first<found>;
  using fix = mp::mp_at_c<found, 1>;
  using whole = carried<Sequence, Step, end, fix>;

  using change = std::conditional_t<std::is_void_v<whole>, void, typename fix::tag>;
  using buffer = buffer_of<typename fix::access>;
  using sequence = std::conditional_t<std::is_void_v<whole>, Sequence, whole>;
  static constexpr int step = Step;
  static constexpr bool changes_format =
      end::site::place::traits::space == space::global && moves_elements(kind_of<change>);
};

/// A sequence with the barrier that its race lacks, if one fits there.
template <class Sequence, bool Lenient>
struct race_fix {
  static constexpr race it = race_in<Sequence, Lenient>;
  static constexpr int step = it.second.step;
  static constexpr std::size_t position = position_of_step(Sequence{}, step);
  using guarded = mp::mp_append<mp::mp_take_c<Sequence, position>, sequence_of<barrier_item<it.cure>>,
                                mp::mp_drop_c<Sequence, position>>;
  static constexpr bool fits = it.cure != barrier::none && is_fine<sequence_mistake<guarded>>;

  using change =
      std::conditional_t<!fits, void,
                         std::conditional_t<it.cure == barrier::warp, why::put_sync_warp_before<why::step<step>>,
                                            why::put_sync_threads_before<why::step<step>>>>;
  using buffer = buffer_of<mp::mp_at_c<accesses_of<Sequence>, step>>;
  using sequence = std::conditional_t<fits, guarded, Sequence>;
  static constexpr bool changes_format = false;
};

template <class Subject, class... Budgets>
constexpr auto find_subject_fix() {
  using sequence = sequence_from<Subject>;
  if constexpr (!is_sequence<Subject>) {
    return step_fix<sequence, 0, false, Budgets...>{};
  } else if constexpr (constexpr failing_step worst =
                           gravest_step(typename with_budgets<sequence, Budgets...>::steps{});
                       worst.gravity < gravity::fault &&
                       race_in<sequence, asks_leniently<Budgets...>>.verdict == verdict::refuted) {
    return race_fix<sequence, asks_leniently<Budgets...>>{};
  } else {
    return step_fix<sequence, worst.number, true, Budgets...>{};
  }
}

template <class Subject, class... Budgets>
struct subject_fix {
  using it = decltype(find_subject_fix<Subject, Budgets...>());
  using fixed =
      std::conditional_t<is_sequence<Subject>, typename it::sequence, mp::mp_first<accesses_of<typename it::sequence>>>;
  static constexpr bool found = !std::is_void_v<typename it::change>;
  static constexpr proposed_fix<typename it::change, typename it::buffer, fixed> value{
      found, found&& is_accepted<fixed, Budgets...>(), it::changes_format, it::step, {}};
};

template <class Subject, class... Budgets>
struct fix_mistake : first_mistake_of<check_mistake<Subject, Budgets...>> {};
template <class... Items, class... Budgets>
struct fix_mistake<sequence_of<Items...>, Budgets...>
    : first_mistake_of<typename budget_mistake<Budgets>::type..., sequence_mistake<sequence_of<Items...>>> {};

}  // namespace detail

/// Takes what `check` takes, and never fails for a cost, a fault or a race.
template <class Subject, class... Budgets, detail::if_fine<typename detail::fix_mistake<Subject, Budgets...>::type> = 0>
[[nodiscard]] COALESCE_HOST_DEVICE constexpr auto fix_of(Subject /*access_or_sequence*/, Budgets... /*budgets*/) {
  constexpr auto answer = detail::subject_fix<Subject, Budgets...>::value;
  return answer;
}
template <class Subject, class... Budgets,
          class Why = detail::if_mistaken<typename detail::fix_mistake<Subject, Budgets...>::type>>
COALESCE_DETAIL_REFUSES(Why, fix_of(Subject, Budgets...))

}  // namespace coalescing
