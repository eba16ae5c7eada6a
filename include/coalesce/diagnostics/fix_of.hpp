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

template <class Subject, class... Budgets>
struct subject_fix {
  using sequence = sequence_from<Subject>;
  using budgeted = with_budgets<sequence, Budgets...>;
  static constexpr failing_step worst = gravest_step(typename budgeted::steps{});
  static constexpr bool is_lenient = asks_leniently<Budgets...>;

  /// `Changed` is the whole sequence with the change, or `void` if there is none. `End` holds the step's new buffer.
  template <class Change, class End, class Changed>
  static constexpr auto propose(int step) {
    using change = unless<std::is_void_v<Changed>, Change>;
    using whole = mp::mp_if_c<std::is_void_v<change>, sequence, Changed>;
    using fixed = mp::mp_if_c<is_sequence<Subject>, whole, mp::mp_first<accesses_of<whole>>>;
    constexpr bool found = !std::is_void_v<change>;
    constexpr bool changes_format = traits_of<End>::space == space::global && moves_elements(kind_of<change>);
    return proposed_fix<change, buffer_of<End>, fixed>{
        found, found && is_accepted<fixed, Budgets...>(), changes_format, step, {}};
  }

  template <class End, class Tag, class Fixed>
  static constexpr auto propose_for_step(rewrite<Tag, Fixed> fix) {
    return propose<Tag, Fixed, carried<sequence, worst.number, End, decltype(fix)>>(worst.number);
  }

  /// A step that is within its budgets may still need limits on its sizes.
  template <class Access, class... Own>
  static constexpr auto fix_step(step_item<Access, Own...> /*step*/) {
    if constexpr (gravity_of_check<Access, Own...>() == gravity::none || !is_fine<check_mistake<Access, Own...>>) {
      return propose<void, Access, void>(worst.number);
    } else if constexpr (!passes<Access, Own...>()) {
      using end = typename verdict_of<Access, Own...>::access;
      using context = mp::mp_if_c<is_sequence<Subject>, among<budgeted, worst.number>, no_demand>;
      return propose_for_step<end>(fix_for<end, context, Own...>{});
    } else if constexpr (is_fine<unstated_of<Access, Own...>>) {
      return propose_for_step<Access>(find_size_limits<Access, Own...>());
    } else {
      return propose<void, Access, void>(worst.number);
    }
  }

  /// Adds the barrier that a race lacks, if one fits there.
  static constexpr auto fix_race() {
    constexpr race it = race_in<sequence, is_lenient>;
    using guarded = mp::mp_insert_c<sequence, position_of_step(sequence{}, it.second.step), barrier_item<it.cure>>;
    return propose<typename decltype(describe_cure<sequence, is_lenient>())::type,
                   mp::mp_at_c<accesses_of<sequence>, it.second.step>,
                   unless<it.cure == barrier::none || !is_fine<sequence_mistake<guarded>>, guarded>>(it.second.step);
  }

  static constexpr auto find() {
    using step = mp::mp_at_c<typename budgeted::steps, worst.number>;
    if constexpr (!is_sequence<Subject> || worst.gravity == gravity::fault) {
      return fix_step(step{});
    } else if constexpr (race_in<sequence, is_lenient>.verdict == verdict::refuted) {
      return fix_race();
    } else {
      return fix_step(step{});
    }
  }
  static constexpr auto value = find();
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
