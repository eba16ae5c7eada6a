// Whether an access keeps to its budgets: the questions that they come to, and their answers.
#pragma once

#include <coalesce/analysis/budgets.hpp>
#include <coalesce/analysis/mistakes.hpp>

namespace coalescing::detail {

/// Asks about each instruction again, with its lines or its partly used sectors in the place of its cost.
template <duty Duty, integer Limit>
struct asks_footprint
    : asks<false, false, Duty == duty::lines ? infinity : Limit, Duty == duty::lines ? Limit : infinity> {
  template <class Job>
  using jobs = job_if<Job::costs, typename Job::template with_duty<Duty>>;
};

/// The answer to one question about one end of an access.
template <class Access, class Question>
struct verdict_on : answer_for_all<Question, distinct_alternatives_of<Access>> {
  using access = Access;
  using question = Question;
  static constexpr space memory = Access::site::place::traits::space;
  static constexpr failure result = judge(verdict_on::found, Question::value).failure;
  static constexpr const witness& seen = *judge(verdict_on::found, Question::value).seen;
};

template <class Access, class... Budgets>
struct questions_for {
  static constexpr demands all = demands_of<Access::site::place::traits::space, Budgets...>;
  using main = asks<true, true, all.cost.excess, all.cost.transactions, all.cost.degree, all.cost.percent,
                    all.cost.causes, all.has_little_work>;
  template <bool Needed, class Question>
  using ask_if = std::conditional_t<Needed, mp::mp_list<verdict_on<Access, Question>>, mp::mp_list<>>;
  using verdicts =
      mp::mp_append<ask_if<true, main>, ask_if<is_finite(all.lines), asks_footprint<duty::lines, all.lines>>,
                    ask_if<is_finite(all.partial_sectors), asks_footprint<duty::partial_sectors, all.partial_sectors>>>;
};

/// The far end of a copy, and any other access itself.
template <class Access>
using far_end_of = mp::mp_eval_if_c<!has_two_ends<Access>, Access, other_end_of, Access>;

template <class Access, class... Budgets>
constexpr auto find_check_mistake() {
  if constexpr (!is_fine<first_mistake<typename budget_mistake<Budgets>::type..., static_mistake<Access>>>) {
    return first_mistake_of<typename budget_mistake<Budgets>::type..., static_mistake<Access>>{};
  } else {
    return find_mistake<Access, typename questions_for<Access, Budgets...>::main,
                        typename questions_for<far_end_of<Access>, Budgets...>::main>();
  }
}

/// `void` if the access and the budgets make sense; only then is there a verdict.
template <class Access, class... Budgets>
using check_mistake = typename decltype(find_check_mistake<Access, Budgets...>())::type;

/// Of several failures, the gravest is shown.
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
    : gravest<std::conditional_t<(gravity_of(First::result) >= gravity_of(Second::result)), First, Second>, Rest...> {};

/// Of all questions and both ends, the `verdict_on` that a failed check shows.
template <class Access, class... Budgets>
using verdict_of =
    typename mp::mp_apply<gravest,
                          mp::mp_append<typename questions_for<Access, Budgets...>::verdicts,
                                        typename questions_for<far_end_of<Access>, Budgets...>::verdicts>>::type;

/// A description that makes no sense counts as not proved.
template <class Access, class... Budgets>
constexpr failure failure_of() {
  if constexpr (is_fine<check_mistake<Access, Budgets...>>) {
    return verdict_of<Access, Budgets...>::result;
  } else {
    return failure::unproved_arithmetic;
  }
}

/// Whether the access has no fault, and keeps to its budgets. `check` also makes its demands.
template <class Access, class... Budgets>
constexpr bool passes() {
  return failure_of<Access, Budgets...>() == failure::none;
}

}  // namespace coalescing::detail
