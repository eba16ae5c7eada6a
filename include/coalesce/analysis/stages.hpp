// Runs the engine at compile time.
//
// Each instantiation of a variable template is a constant evaluation of its own, with a fresh limit, so a long analysis
// is a chain of them.
#pragma once

#include <coalesce/analysis/jobs.hpp>
#include <coalesce/engine/analyze.hpp>
#include <coalesce/engine/ir/facts.hpp>

namespace coalescing::detail {

/// Loops over the lanes in one stage. clang's limit is the nearest; this leaves room for a user's slow function.
inline constexpr integer stage_fuel = 1600;

// A question is a type with a `value`, and with `jobs`, which turns each job of an access into those that it asks
// about.

struct about_every_job {
  template <class Job>
  using jobs = mp::mp_list<Job>;
};

/// All that a report has.
struct asks_everything : about_every_job {
  static constexpr question value = everything;
};

/// Only for a verdict. The arguments are plain numbers, so that budgets which come to the same share one analysis.
template <bool Bounds, bool Alignment, integer Excess = infinity, integer Transactions = infinity,
          integer Degree = infinity, integer Percent = 0, unsigned Causes = 0, bool LittleWork = false>
struct asks : about_every_job {
  static constexpr question value{false,
                                  Bounds,
                                  Alignment,
                                  {Degree, Excess, Transactions, Percent, Causes},
                                  LittleWork ? work_limits{1024, 48, 100} : work_limits{}};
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

/// Takes longer strides as it goes, to stay within the compilers' depth of instantiation. A stage that does not
/// compile, as when a user's function overflows, ends the chain too.
template <class Job, class Question, int Stage = 0, bool Done = after_stage<Job, Question, Stage>.done>
struct last_stage {
  static constexpr const findings& found = after_stage<Job, Question, Stage>.walk.found;
};
template <class Job, class Question, int Stage>
struct last_stage<Job, Question, Stage, false> : last_stage<Job, Question, Stage + 1 + least(Stage / 4, 15)> {};

/// A small launch without run-time values is analysed in full, once, whatever is asked of it.
template <class Job, class Question>
using answer_to = last_stage<
    Job, std::conditional_t<Job::is_small_and_closed || Question::value.wants_figures, asks_everything, Question>>;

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

template <class Question, class Jobs>
struct answer_for_list;
template <class Question, class... Jobs>
struct answer_for_list<Question, mp::mp_list<Jobs...>> : merged<false, answer_to<Jobs, Question>...> {};

template <class Question, class Alternatives>
struct answer_for_all;
template <class Question, class... Lists>
struct answer_for_all<Question, mp::mp_list<Lists...>>
    : merged<true, answer_for_list<Question, mp::mp_flatten<mp::mp_transform<Question::template jobs, Lists>>>...> {};

/// Of one end, for a copy. Naming this is what runs the engine.
template <class Access, class Question = asks_everything>
inline constexpr const findings& findings_of = answer_for_all<Question, distinct_alternatives_of<Access>>::found;

}  // namespace coalescing::detail
