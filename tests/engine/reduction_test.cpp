// The reduced analysis against a plain enumeration.
#include <coalesce/analysis/report.hpp>
#include <coalesce/engine/count/tally_job.hpp>
#include <tuple>
#include <utility>

#include "jobs.hpp"

namespace {

void check_bounds(const plain::summary& real, const detail::findings& found) {
  REQUIRE(found.bound.transactions >= real.worst);
  REQUIRE(found.bound.excess >= real.excess);
  REQUIRE(found.bound.degree >= real.degree);
  REQUIRE(found.bound.bytes_used <= real.efficiency * found.bound.bytes_moved + 1e-9);
  REQUIRE((real.causes & ~found.causes) == 0);
  REQUIRE_FALSE((real.misaligned && found.is_aligned()));
  REQUIRE_FALSE((real.outside && found.is_in_bounds()));
}

void check_widened(plain::access it, const plain::summary& real) {
  it = widened(it);
  const detail::findings found = detail::analyze_job(*job_for(it, detail::grid_kind::any), detail::everything);
  if (found.flaw != detail::flaw::none) return;
  check_bounds(real, found);
  for (const co::witness* seen : {&found.most_excess, &found.outside}) {
    if (!seen->found) continue;
    it.grid = {seen->grid_size.x, seen->grid_size.y};
    const plain::outcome outcome = replay(it, *seen);
    REQUIRE((seen == &found.outside ? outcome.outside : outcome.cost.excess() == seen->excess()));
  }
}

long long element_of(const plain::symbol& array, long long index) {
  return array.first + array.step * (index * index * 7919 % 1031 % array.count);
}

long long read_elements(const void* array, const detail::lane_source* index, co::lane_mask lanes, long long* results) {
  const auto& symbol = *static_cast<const plain::symbol*>(array);
  for (int lane = 0; lane < co::max_lanes; ++lane)
    if ((lanes >> lane & 1) != 0) results[lane] = element_of(symbol, index->scale * index->row[lane] + index->offset);
  return std::llabs(symbol.first) + symbol.step * symbol.count;
}

/// The run-time census, with each param at its last value and each lane's data read from an array.
void check_enumerator(plain::access it) {
  const auto task = std::make_unique<detail::bound_job>(*job_for(it));
  long long repeats = 1;
  for (std::size_t i = 0; i < it.symbols.size(); ++i) {
    plain::symbol& symbol = it.symbols[i];
    const int at = task->named[i].value;
    if (symbol.is == plain::sort::param) {
      symbol.first += symbol.step * (std::exchange(symbol.count, 1) - 1);
      task->give(at, 0, symbol.first);
    } else if (symbol.is == plain::sort::data) {
      const int group = task->binary(detail::operation::divide, task->lane(), task->number(symbol.group));
      task->give_array(at, 0, group, {&read_elements, &symbol, detail::any_integer, 64}, symbol.group);
      repeats *= 2;
    }
  }
  task->give_grid(task->grid);
  const plain::summary real = plain::enumerate(it, [](const plain::symbol& array, auto& values) {
    for (int lane = 0; lane < co::max_lanes; ++lane) values[lane] = element_of(array, lane / array.group);
  });
  if (real.is_undefined) return;
  const detail::findings found = detail::tally_job(*task);
  REQUIRE(std::tuple(found.total.requests * repeats, found.total.transactions * repeats, found.total.ideal * repeats) ==
          std::tuple(real.requests, real.transactions, real.ideal));
  REQUIRE(std::tuple(found.bound.transactions, found.bound.excess, found.bound.degree) ==
          std::tuple(real.worst, real.excess, real.degree));
  REQUIRE(found.bound.bytes_used == doctest::Approx(real.efficiency * found.bound.bytes_moved));
  REQUIRE(std::tuple(found.misaligned.found, found.outside.found) == std::tuple(real.misaligned, real.outside));
}

struct counts {
  int analysed = 0, proved = 0, undecided = 0, fixed = 0;
};

void check_seed(unsigned seed, counts& so_far) {
  plain::generator generate(seed);
  const plain::access it = generate.next();
  INFO("seed ", seed, ": ", text(it));
  const auto task = job_for(it);
  REQUIRE_FALSE(task->full);
  // Little fuel makes the analysis stop and resume, as it does at compile time.
  const detail::findings found = detail::analyze_job(*task, detail::everything,
                                                     seed % 4 == 0   ? 150
                                                     : seed % 4 == 1 ? 1600
                                                                     : detail::infinity);
  const plain::summary real = plain::enumerate(it, std::ref(generate));
  if (real.is_too_large) return;
  if (found.flaw == detail::flaw::too_much_work) {
    REQUIRE(real.requests > 4096);  // about the limit for the longest expressions here
    return;
  }
  if (found.flaw == detail::flaw::arithmetic) {
    REQUIRE(replay(it, found.outside).is_undefined);
    return;
  }
  REQUIRE((found.may_fault || !real.is_undefined));
  check_witnesses(it, found);
  check_bounds(real, found);
  if (seed % 3 == 0) check_widened(it, real);
  if (it.facts) return;  // the totals are then those of sizes that meet them
  check_enumerator(it);
  if (found.bound.transactions == 0) return;

  const co::report report = detail::report_of(found);
  long long choices = 1;
  bool has_data = false;
  for (const plain::symbol& symbol : it.symbols) {
    has_data = has_data || symbol.is == plain::sort::data;
    choices *= symbol.is == plain::sort::param ? symbol.count : symbol.is == plain::sort::data ? 2 : 1;
  }
  if (report.totals_exact) {
    REQUIRE(report.requests * choices == real.requests);
    REQUIRE(report.transactions * choices == real.transactions);
    REQUIRE(report.ideal * choices == real.ideal);
  } else if (detail::is_finite(report.transactions)) {
    REQUIRE(report.transactions >= real.transactions / choices);
    REQUIRE(report.excess() >= (real.transactions - real.ideal) / choices);
  }
  if (report.exact && !has_data) REQUIRE(report.worst.transactions == real.worst);
  const bool exact_rules = found.costliest.exact && it.gpu == &co::sm_90.rules;
  if (choices == 1 && exact_rules) REQUIRE(report.totals_exact);
  if (!exact_rules) return;
  ++so_far.analysed;
  so_far.fixed += choices == 1 ? 1 : 0;
  so_far.proved += report.verdict == co::verdict::proved ? 1 : 0;
  so_far.undecided += report.verdict == co::verdict::undecided ? 1 : 0;
  if (report.verdict == co::verdict::undecided && std::getenv("COALESCE_SEEDS") != nullptr) MESSAGE("not proved");
}

}  // namespace

TEST_CASE("equal totals, no false pass, and every counterexample real") {
  const auto [first, count] = seeds_to_run(3000);
  counts all;
  for (unsigned seed = first; seed < first + count; ++seed) check_seed(seed, all);
  std::printf("%u accesses; of the %d on sm_90 that make sense, %d are fixed launches, %d proved and %d not proved\n",
              count, all.analysed, all.fixed, all.proved, all.undecided);
  // As docs/figures.md has it. The share among fewer seeds varies too much.
  if (count >= 3000) CHECK(all.undecided * 1000 <= all.analysed * 7);
}

TEST_CASE("the same with large constants, and under facts") {
  counts all;
  for (unsigned i = 0; i < 200; ++i) {
    check_seed(plain::first_large_seed + i, all);
    check_seed(plain::first_seed_with_facts + i, all);
  }
  CHECK(all.proved >= 10);
}

TEST_CASE("the same with popcount, whose operand may be negative") {
  counts all;
  for (unsigned i = 0; i < 500; ++i) check_seed(plain::first_popcount_seed + i, all);
  CHECK(all.proved >= 100);
}
