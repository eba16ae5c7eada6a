// Runs the engine at compile time.
//
// Each instantiation of a variable template is a constant evaluation of its own, with a fresh limit, so a long analysis
// is a chain of them.
#pragma once

#include <coalesce/analysis/jobs.hpp>
#include <coalesce/engine/analyze.hpp>
#include <coalesce/engine/ir/facts.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

/// The loops over the lanes in one stage. clang has the tightest limit; this leaves room for a user's slow function.
inline constexpr integer stage_fuel = 1600;

// A question is a type with a `value`, and with `jobs_among`, which turns a list of kinds of job into those that it
// asks about.

struct about_every_job {
  template <class Kinds>
  using jobs_among = Kinds;
};

/// All that a report has.
struct asks_everything : about_every_job {
  static constexpr question value = everything;
};

/// A question that asks only for a verdict. The arguments are plain numbers, so that equivalent budgets share one
/// analysis.
template <bool Bounds, bool Alignment, integer Excess = infinity, integer Transactions = infinity,
          integer Degree = infinity, integer Percent = 0, unsigned Causes = 0, bool LittleWork = false>
struct asks : about_every_job {
  static constexpr question value{false,
                                  Bounds,
                                  Alignment,
                                  {Degree, Excess, Transactions, Percent, Causes},
                                  LittleWork ? work_limits{1024, 48, 100, 2, 8} : work_limits{}};
};

/// The job is built anew for each stage: that takes less than storing it as a constant would.
constexpr void advance_job(void (*build)(job&), const question& asked, analysis& state) {
  job task{};
  build(task);
  narrow_sizes(task);
  advance(task, asked, state, stage_fuel);
}

constexpr analysis next_stage(void (*build)(job&), const question& asked, analysis state) {
  if (!state.done) advance_job(build, asked, state);
  return state;
}

constexpr analysis first_stage(void (*build)(job&), const question& asked, base_demand of_base) {
  analysis state{};
  state.walk.found.demand(of_base);
  advance_job(build, asked, state);
  return state;
}

template <class Job, class Question, int Stage>
inline constexpr analysis after_stage = next_stage(&Job::build, Question::value, after_stage<Job, Question, Stage - 1>);
template <class Job, class Question>
inline constexpr analysis after_stage<Job, Question, 0> = first_stage(&Job::build, Question::value, Job::demand);

/// The stride between stages grows, to stay within the compilers' instantiation depth. A stage that fails to compile,
/// as when a user's function overflows, also ends the chain.
template <class Job, class Question, int Stage = 0, bool Done = after_stage<Job, Question, Stage>.done>
struct last_stage {
  static constexpr const findings& found = after_stage<Job, Question, Stage>.walk.found;
};
template <class Job, class Question, int Stage>
struct last_stage<Job, Question, Stage, false> : last_stage<Job, Question, Stage + 1 + least(Stage / 4, 15)> {};

/// Every question about figures has the same findings.
template <class Job, class Question>
using answer_to = last_stage<Job, mp::mp_if_c<Question::value.wants_figures, asks_everything, Question>>;

// A verdict needs only a ruling. Findings are large constants, so they are kept only for an error or a report.

/// What a job's findings say about a question, as a set of bits. The ruling on several jobs is the union of theirs.
using ruling = unsigned;
inline constexpr ruling any_failure = 0xfffe;  // a bit for each `failure`
inline constexpr ruling has_a_flaw = 1U << 16;
inline constexpr ruling may_have_requests = 1U << 17;
inline constexpr ruling meets_its_facts = 1U << 18;

constexpr ruling ruling_of(const findings& found, const question& asked) {
  return 1U << static_cast<int>(judge(found, asked).failure) | (found.flaw != flaw::none ? has_a_flaw : 0) |
         (found.bound.transactions != 0 || found.may_fault ? may_have_requests : 0) |
         (found.facts_are_met ? meets_its_facts : 0);
}

/// The gravest, as `judge` orders them.
constexpr failure failure_in_ruling(ruling all) {
  return (all & any_failure) == 0 ? failure::none : static_cast<failure>(COALESCE_DETAIL_CTZ(all & any_failure));
}

/// 0 if the job needs more than one stage.
constexpr ruling rule_in_one_stage(void (*build)(job&), const question& asked, base_demand of_base) {
  const analysis state = first_stage(build, asked, of_base);
  return state.done ? ruling_of(state.walk.found, asked) : 0;
}

template <class Job, class Question, std::enable_if_t<!Question::value.wants_figures, int> = 0,
          ruling First = rule_in_one_stage(&Job::build, Question::value, Job::demand),
          std::enable_if_t<First != 0, int> = 0>
constexpr ruling find_ruling(int /*preferred*/) {
  return First;
}
template <class Job, class Question>
constexpr ruling find_ruling(long /*otherwise*/) {
  return ruling_of(answer_to<Job, Question>::found, Question::value);
}

template <class Question, class Job>
inline constexpr ruling ruling_on_job = find_ruling<Job, Question>(0);

/// For a copy, covers one end.
template <class Access, class Question, class Kinds = typename Question::template jobs_among<distinct_kinds<Access>>>
inline constexpr ruling ruling_on = 0;
template <class Access, class Question, class... Kinds>
inline constexpr ruling ruling_on<Access, Question, mp::mp_list<Kinds...>> =
    (0U | ... | ruling_on_job<Question, job_with<Access, Kinds>>);

template <bool Instead, class... Parts>
struct merged {
  static constexpr findings make() {
    findings all{};
    (all.merge(Parts::found, Instead), ...);
    return all;
  }
  static constexpr findings found = make();
};
template <bool Instead, class Part>
struct merged<Instead, Part> : Part {};

template <class Access, class Question, class... Kinds>
merged<false, answer_to<job_with<Access, Kinds>, Question>...> answer_for_list(mp::mp_list<Kinds...>);
template <class Access, class Question, class... Lists>
merged<true, decltype(answer_for_list<Access, Question>(typename Question::template jobs_among<Lists>{}))...>
    answer_for_lists(mp::mp_list<Lists...>);

/// A class whose `found` merges the findings of all jobs. For a copy, covers one end.
template <class Access, class Question>
using answer_for = decltype(answer_for_lists<Access, Question>(typename plan_of<Access>::distinct::alternatives{}));

template <class Access, class Question = asks_everything>
inline constexpr const findings& findings_of = answer_for<Access, Question>::found;

}  // namespace coalescing::detail
