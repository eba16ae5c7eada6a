// A job that is built by hand past a capacity is refused. It must not get an answer about what happened to fit.
#include "jobs.hpp"

namespace {

std::unique_ptr<detail::job> one_warp() {
  auto task = std::make_unique<detail::job>();
  const co::architecture& gpu = co::sm_90.rules;
  detail::begin_job(*task, detail::rule_for(gpu, co::space::global, co::op::load, 4, 0), gpu.name, gpu.lanes,
                    {32, 1, 1}, detail::grid_kind::fixed, {1, 1, 1});
  return task;
}

/// Gives each lane a sector of its own, after whatever the job holds already.
detail::findings finish(detail::job& task) {
  task.address = task.scale(task.lane(), 4096);
  task.finish(task.number(1));
  return detail::analyze_job(task, detail::everything);
}

template <class Add>
void is_refused_past(int fits, int too_many, Add add_one) {
  for (const int count : {fits, too_many}) {
    const auto task = one_warp();
    for (int i = 0; i < count; ++i) add_one(*task, i);
    const detail::findings found = finish(*task);
    CHECK(found.flaw == (count == fits ? detail::flaw::none : detail::flaw::too_many_operations));
    if (count == fits) CHECK(found.costliest.transactions == 32);
  }
}

}  // namespace

TEST_CASE("nodes") {
  is_refused_past(200, 300, [](detail::job& task, int i) { task.number(1000 + i); });
}

TEST_CASE("named variables") {
  is_refused_past(12, 14, [](detail::job& task, int i) { task.add_variable(i, {0, 1, 2}, detail::role::unknown, 1); });
}

TEST_CASE("variables") {
  is_refused_past(20, 30, [](detail::job& task, int /*i*/) { task.declare({0, 1, 2}, detail::role::unknown); });
}

TEST_CASE("bounds") {
  is_refused_past(30, 40, [](detail::job& task, int i) {
    task.add_bounds(task.lane(), task.number(100 + i), 0, 1, detail::overrun::bounds);
  });
}
