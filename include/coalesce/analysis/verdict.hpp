// Whether an access keeps to its budgets: the questions that they come to, and their answers.
#pragma once

#include <coalesce/analysis/budgets.hpp>
#include <coalesce/analysis/mistakes.hpp>
#include <coalesce/engine/ir/steps.hpp>

namespace coalescing::detail {

/// Asks about each instruction again, with its lines or its partly used sectors in the place of its cost.
template <duty Duty, integer Limit>
struct asks_footprint
    : asks<false, false, Duty == duty::lines ? infinity : Limit, Duty == duty::lines ? Limit : infinity> {
  template <class Job>
  using jobs = job_if<Job::costs, typename Job::template with_duty<Duty>>;
};

/// One group of the steps of a job's arithmetic.
template <class Job, integer Low, integer High, int Group>
struct job_of_steps {
  static constexpr bool is_small_and_closed = false;
  static constexpr base_demand demand{};
  static constexpr void build(job& out) {
    Job::build(out);
    arithmetic_steps(out, {Low, High}).keep_group(Group);
  }
};

constexpr int count_step_groups(void (*build)(job&), interval fits) {
  job task = built_by(build);
  return arithmetic_steps(task, fits).group_count();
}

template <integer Low, integer High>
struct asks_steps : asks<true, false> {
  template <class Job, int... Groups>
  static mp::mp_list<job_of_steps<Job, Low, High, Groups>...> listed(std::integer_sequence<int, Groups...>);
  template <class Job>
  static constexpr int groups = Job::costs ? count_step_groups(&Job::build, {Low, High}) : 0;
  template <class Job>
  using jobs = decltype(listed<Job>(std::make_integer_sequence<int, groups<Job>>{}));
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
      mp::mp_append<ask_if<true, main>, ask_if<is_finite(all.steps.high), asks_steps<all.steps.low, all.steps.high>>,
                    ask_if<is_finite(all.lines), asks_footprint<duty::lines, all.lines>>,
                    ask_if<is_finite(all.partial_sectors), asks_footprint<duty::partial_sectors, all.partial_sectors>>>;

  using extents = typename Access::site::place::traits::extents;
  static constexpr int unbounded_dimension = mp::mp_find<extents, number<unbounded>>::value;
  using mistake =
      unless<!all.needs_extents || unbounded_dimension == length_of<extents>,
             why::dimension_has_no_extent<why::dimension<unbounded_dimension>, why::give_the_buffer_an_extent>>;
};

/// The far end of a copy, and any other access itself.
template <class Access>
using far_end_of = mp::mp_eval_if_c<!has_two_ends<Access>, Access, other_end_of, Access>;

template <class Access, class... Budgets>
constexpr auto find_check_mistake() {
  if constexpr (!is_fine<first_mistake<typename budget_mistake<Budgets>::type..., static_mistake<Access>>>) {
    return first_mistake_of<typename budget_mistake<Budgets>::type..., static_mistake<Access>>{};
  } else {
    using own = questions_for<Access, Budgets...>;
    using far = questions_for<far_end_of<Access>, Budgets...>;
    if constexpr (!is_fine<first_mistake<typename own::mistake, typename far::mistake>>) {
      return first_mistake_of<typename own::mistake, typename far::mistake>{};
    } else {
      return find_mistake<Access, typename own::main, typename far::main>();
    }
  }
}

/// `void` if the access and the budgets make sense; only then is there a verdict.
template <class Access, class... Budgets>
using check_mistake = typename decltype(find_check_mistake<Access, Budgets...>())::type;

/// A fault, then a refuted cost, then a doubt.
constexpr int gravity_of(failure kind) {
  return kind == failure::none ? 0 : kind <= failure::misaligned ? 3 : is_refutation(kind) ? 2 : 1;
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

/// Whether `check` accepts the access.
template <class Access, class... Budgets>
constexpr bool passes() {
  return failure_of<Access, Budgets...>() == failure::none;
}

}  // namespace coalescing::detail
