// Overflow against a plain enumeration, with a type that just fails to hold the largest step.
#include <doctest/doctest.h>
#include <coalesce/engine/ir/demands.hpp>

#include "jobs.hpp"

namespace {

struct step_counts {
  int too_narrow = 0, refuted = 0, wide_enough = 0, proved = 0;
};

/// The gravest failure of any group of checks. Each witness must be real.
detail::failure check_steps(const plain::access& it, long long limit) {
  const detail::question asked{false, true, false, {}, {}};
  const bool has_loops = job_for(it)->turns != 0;
  detail::failure gravest = detail::failure::none;
  for (int group = 0;; ++group) {
    const auto task = job_for(it);
    const auto open = std::make_unique<detail::demand_list>(*task, detail::demanded{{-limit, limit}});
    open->gather();
    if (group == open->group_count()) return gravest;
    open->keep_group(group);
    const detail::findings found = detail::analyze_job(*task, asked);
    const detail::failure result = detail::judge(found, asked).failure;
    if (result == detail::failure::outside && found.overrun.kind == detail::overrun::step) {
      // The plain model does not count a loop's own arithmetic, nor an index that is a bare value.
      const bool is_step = detail::can_overflow(task->nodes[task->checks[0].index].op) && task->check_count == 1;
      if (!has_loops && is_step) REQUIRE(replay(it, found.outside).largest_step > limit);
      return result;
    }
    if (result != detail::failure::none && found.overrun.kind != detail::overrun::grid) gravest = result;
  }
}

void check_steps_of_seed(unsigned seed, step_counts& so_far) {
  plain::generator generate(seed);
  plain::access it = generate.next();
  if (it.bounds.empty()) it.bounds = {{it.address, {}}};
  INFO("seed ", seed, ": ", text(it));
  const plain::summary real = plain::enumerate(it, std::ref(generate));
  // Small steps are also those that make a thread's index, and the bounds are taken as proved.
  if (real.is_undefined || real.is_too_large || real.outside || real.largest_step <= 128) return;
  const long long limit = std::min(real.largest_step, 1LL << 59);
  const detail::failure just_below = check_steps(it, limit - 1);
  REQUIRE(just_below != detail::failure::none);
  ++so_far.too_narrow;
  so_far.refuted += detail::is_refutation(just_below) ? 1 : 0;
  if (limit == 1LL << 59) return;
  ++so_far.wide_enough;
  so_far.proved += check_steps(it, 2 * limit) == detail::failure::none ? 1 : 0;
}

}  // namespace

TEST_CASE("no type passes that a step overflows, and every overflow that is shown is real") {
  const auto [first, count] = seeds_to_run(120);
  step_counts all;
  for (unsigned seed = first; seed < first + count; ++seed)
    for (const unsigned kind : {0U, plain::first_seed_with_facts, plain::first_large_seed})
      check_steps_of_seed(kind + seed % plain::first_seed_with_facts, all);
  std::printf("%d of %d types that are too narrow were refuted, and %d of %d that are twice as wide were proved\n",
              all.refuted, all.too_narrow, all.proved, all.wide_enough);
  CHECK(all.refuted * 100 >= all.too_narrow * 97);
  CHECK(all.proved * 100 >= all.wide_enough * 95);
}
