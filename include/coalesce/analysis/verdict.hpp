// Decides whether an access meets its budgets, by translating them into questions for the engine.
#pragma once

#include <coalesce/analysis/budgets.hpp>
#include <coalesce/analysis/mistakes.hpp>

namespace coalescing::detail {

/// Asks about each instruction again, with its lines or its partly used sectors in the place of its cost.
template <duty Duty, integer Limit>
struct asks_footprint
    : asks<false, false, Duty == duty::lines ? infinity : Limit, Duty == duty::lines ? Limit : infinity> {
  template <class Kind>
  using jobs_for = kept_unless<!Kind::costs, typename Kind::template with_duty<Duty>>;
  template <class Kinds>
  using jobs_among = mp::mp_apply<mp::mp_append, mp::mp_transform<jobs_for, Kinds>>;
};

/// The answer to one question about one end of an access.
template <class Access, class Question>
struct verdict_on : answer_for<Access, Question> {
  using access = Access;
  using question = Question;
  static constexpr space memory = Access::site::place::traits::space;
  static constexpr failure result = judge(verdict_on::found, Question::value).failure;
  static constexpr const witness& seen = *judge(verdict_on::found, Question::value).seen;
};

/// The questions that a set of budgets implies in one memory space.
template <space Space, class... Budgets>
struct questions_in {
  static constexpr demands all = demands_of<Space, Budgets...>;
  using main = asks<true, true, all.cost.excess, all.cost.transactions, all.cost.degree, all.cost.percent,
                    all.cost.causes, all.has_little_work>;
  template <duty Duty, integer Limit>
  using ask_if_limited = mp::mp_if_c<is_finite(Limit), mp::mp_list<asks_footprint<Duty, Limit>>, mp::mp_list<>>;
  using list = mp::mp_append<mp::mp_list<main>, ask_if_limited<duty::lines, all.lines>,
                             ask_if_limited<duty::partial_sectors, all.partial_sectors>>;
};
template <class Access, class... Budgets>
using questions_for = questions_in<Access::site::place::traits::space, Budgets...>;

template <class Access, class... Budgets>
constexpr auto find_check_mistake() {
  if constexpr (!is_fine<first_mistake<typename budget_mistake<Budgets>::type..., static_mistake<Access>>>) {
    return first_mistake_of<typename budget_mistake<Budgets>::type..., static_mistake<Access>>{};
  } else {
    return find_mistake<Access, typename questions_for<Access, Budgets...>::main,
                        typename questions_for<far_end_of<Access>, Budgets...>::main>();
  }
}

/// `void` if the access and the budgets are valid; only then is there a verdict.
template <class Access, class... Budgets>
using check_mistake = typename decltype(find_check_mistake<Access, Budgets...>())::type;

/// The seriousness of a failure. Of several, the most serious is reported.
enum class gravity { none, doubt, unmet_demand, cost, fault };

constexpr gravity gravity_of(failure kind) {
  return kind == failure::none         ? gravity::none
         : kind <= failure::misaligned ? gravity::fault
         : is_refutation(kind)         ? gravity::cost
                                       : gravity::doubt;
}

template <class First, class... Rest>
struct gravest {
  using type = First;
};
template <class First, class Second, class... Rest>
struct gravest<First, Second, Rest...>
    : gravest<mp::mp_if_c<(gravity_of(First::result) >= gravity_of(Second::result)), First, Second>, Rest...> {};

template <class Access, class... Questions>
mp::mp_list<verdict_on<Access, Questions>...> verdicts_on(mp::mp_list<Questions...>);
template <class Access, class... Budgets>
using verdicts_of = decltype(verdicts_on<Access>(typename questions_for<Access, Budgets...>::list{}));

/// The `verdict_on` that a failed check reports: the most serious one over all questions and both ends.
template <class Access, class... Budgets>
using verdict_of = typename mp::mp_apply<
    gravest, mp::mp_append<verdicts_of<Access, Budgets...>, verdicts_of<far_end_of<Access>, Budgets...>>>::type;

template <class Access, class... Questions>
constexpr ruling ruling_on_each(mp::mp_list<Questions...> /*questions*/) {
  return (ruling_on<Access, Questions> | ...);
}

/// The gravest failure of all questions and both ends, for a description that is valid.
template <class Access, class... Budgets>
inline constexpr failure failure_under = failure_in_ruling(
    ruling_on_each<Access>(typename questions_for<Access, Budgets...>::list{}) |
    ruling_on_each<far_end_of<Access>>(typename questions_for<far_end_of<Access>, Budgets...>::list{}));

/// An invalid description counts as not proved.
template <class Access, class... Budgets>
constexpr failure failure_of() {
  if constexpr (is_fine<check_mistake<Access, Budgets...>>) {
    return failure_under<Access, Budgets...>;
  } else {
    return failure::unproved_arithmetic;
  }
}

/// Whether the access has no fault and meets its budgets. Unlike `check`, this ignores the demands.
template <class Access, class... Budgets>
constexpr bool passes() {
  return failure_of<Access, Budgets...>() == failure::none;
}

}  // namespace coalescing::detail
