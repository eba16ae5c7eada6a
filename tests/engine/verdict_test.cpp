// Verdicts against a plain enumeration, with each limit just at the truth and just below it.
#include "jobs.hpp"
#include "runs_of_lanes.hpp"

namespace {

using detail::failure;

detail::question asking(const detail::cost_limits& allowed, bool faults = false) {
  return {false, faults, faults, allowed, {}};
}

struct tight_limit {
  detail::cost_limits holds, breaks;
  bool can_break;
  detail::counting what = detail::counting::transactions;
};

std::vector<tight_limit> limits_for(const plain::access& it, const plain::summary& real) {
  const long long any = detail::infinity;
  const auto percent = static_cast<long long>(100 * real.efficiency + 1e-9);
  const unsigned all_but_one = (real.causes & (real.causes - 1)) | detail::cause_bit(co::cause::split_copy);
  std::vector<tight_limit> all{
      {{any, real.excess}, {any, real.excess - 1}, real.excess > 0},
      {{any, any, real.worst}, {any, any, real.worst - 1}, real.worst > 1},
      {{real.degree}, {real.degree - 1}, real.degree > 1},
      {{any, any, any, percent}, {any, any, any, percent + 1}, percent < 100},
      {{any, any, any, 0, real.causes | all_but_one}, {any, any, any, 0, all_but_one}, real.causes != 0}};
  if (it.space != co::space::global) return all;
  all.push_back({{any, any, real.lines}, {any, any, real.lines - 1}, real.lines > 1, detail::counting::lines});
  all.push_back({{any, real.partial_sectors},
                 {any, real.partial_sectors - 1},
                 real.partial_sectors > 0,
                 detail::counting::partial_sectors});
  return all;
}

/// The prover alone, so that no witness and no count hides an answer of its own.
detail::proof prove(const detail::job& task, const detail::question& asked, long long fuel) {
  detail::proof result{};
  for (bool is_first = true, is_done = false; !is_done; is_first = false) {
    const auto form = std::make_unique<detail::normal_form>();
    form->build(task);
    if (is_first) detail::prove_checks(*form, false, result);
    long long fuel_left = fuel;
    is_done = !result.is_defined || detail::prove_costs(*form, asked, result, fuel_left);
  }
  return result;
}

struct verdict_counts {
  int asked = 0, by_cases = 0, sound = 0, by_algebra = 0;
};

void check_faults(const plain::access& it, const detail::job& task, const plain::summary& real,
                  verdict_counts& so_far) {
  const detail::proof cases = prove(task, asking({}, true), detail::infinity);
  if (cases.is_defined) REQUIRE_FALSE(real.is_undefined);
  if (cases.is_defined && cases.proved_all_checks(task)) REQUIRE_FALSE(real.outside);
  if (cases.bound_holds) REQUIRE_FALSE(real.misaligned);
  so_far.sound += real.outside || real.is_undefined ? 0 : 1;
  so_far.by_algebra += cases.is_defined && cases.proved_all_checks(task) ? 1 : 0;

  const detail::findings found = detail::analyze_job(task, asking({}, true));
  if (real.outside || real.misaligned || real.is_undefined)
    REQUIRE(detail::judge(found, asking({}, true)).failure != failure::none);
  if (found.flaw == detail::flaw::none) check_witnesses(it, found);
  if (!real.outside) return;
  const auto wide = job_for(widened(it), detail::grid_kind::any);
  const detail::proof for_any_size = prove(*wide, asking({}, true), detail::infinity);
  REQUIRE_FALSE((for_any_size.is_defined && for_any_size.proved_all_checks(*wide)));
}

void check_limit(const plain::access& it, const tight_limit& limit, long long fuel, verdict_counts& so_far) {
  INFO("limits ", limit.holds.degree, " ", limit.holds.excess, " ", limit.holds.transactions, " ", limit.holds.percent,
       " ", limit.holds.causes, " counting ", static_cast<int>(limit.what));
  const auto task = job_for(it);
  task->count(limit.what);
  const detail::proof cases = prove(*task, asking(limit.holds), fuel);
  ++so_far.asked;
  so_far.by_cases += cases.bound_holds ? 1 : 0;
  if (!limit.can_break) return;
  REQUIRE_FALSE(prove(*task, asking(limit.breaks), fuel).bound_holds);

  const auto wide = job_for(widened(it), detail::grid_kind::any);
  wide->count(limit.what);
  REQUIRE_FALSE(prove(*wide, asking(limit.breaks), fuel).bound_holds);

  const detail::findings found = detail::analyze_job(*task, asking(limit.breaks), fuel);
  REQUIRE(detail::judge(found, asking(limit.breaks)).failure != failure::none);
  if (limit.what == detail::counting::transactions && found.flaw == detail::flaw::none) check_witnesses(it, found);
}

/// The bound that holds without any limit must cover every request and every cause.
void check_ceiling(const detail::job& task, const plain::summary& real) {
  const detail::proof proved = prove(task, asking({detail::infinity, 1000, 1000}), detail::infinity);
  if (!proved.has_ceiling) return;
  REQUIRE(proved.bound.transactions >= real.worst);
  REQUIRE(proved.bound.excess >= real.excess);
  REQUIRE((real.causes & ~proved.causes) == 0);
}

void check_access(const plain::access& it, plain::generator& generate, long long fuel, verdict_counts& so_far) {
  INFO(text(it));
  const plain::summary real = plain::enumerate(it, std::ref(generate));
  if (real.is_too_large) return;
  check_faults(it, *job_for(it), real, so_far);
  if (real.is_undefined || real.requests == 0) return;
  check_ceiling(*job_for(it), real);
  for (const tight_limit& limit : limits_for(it, real)) check_limit(it, limit, fuel, so_far);
}

void check_seed(unsigned seed, verdict_counts& so_far) {
  INFO("seed ", seed);
  plain::generator generate(seed);
  check_access(generate.next(), generate, seed % 4 == 0 ? 100 : 1600, so_far);
}

/// `array[first + (i + shift) % w]` in rows that are longer than a warp, so that a warp wraps once at most.
plain::access wrapping_row(std::mt19937& random) {
  using plain::kind, plain::leaf, plain::number;
  const auto below = [&](long long end) { return static_cast<long long>(random() % end); };
  const int width = 1 << below(5);
  const plain::symbol lengths{plain::sort::param, 64 + below(8), 1 << below(4), 9, {}, {}, {}};
  const plain::expression w = leaf(kind::symbol, 0);
  const plain::expression i = leaf(kind::bx) * 32 + leaf(kind::tx);
  const plain::expression column = node(kind::remainder, i * (1 + below(2)) + number(below(3)), w);
  const plain::expression first = below(2) == 0 ? number(below(3)) : leaf(kind::by) * (1 << below(4));
  const plain::expression guard = below(2) == 0 ? number(1) : node(kind::less, leaf(kind::tx), number(2 + below(30)));
  return {&co::sm_90.rules,
          co::space::global,
          co::op::load,
          width,
          {32, 1, 1},
          {24, 2},
          {lengths},
          guard,
          (first + column) * width,
          {}};
}

}  // namespace

TEST_CASE("partly used sectors are not bounded by transactions that are larger than a sector") {
  verdict_counts ignored;
  check_seed(30299, ignored);  // a gather of bytes on sm_20
}

TEST_CASE("data on the side of a select that is never taken scatters nothing") {
  verdict_counts ignored;
  check_seed(35742, ignored);
  check_seed(400729, ignored);  // The condition is constant only because the grid is one block wide.
}

TEST_CASE("a fault in the arithmetic of a check is found, though the check holds by its ranges") {
  verdict_counts ignored;
  check_seed(2000001064, ignored);
}

TEST_CASE("the limit on cases also counts those that are empty or bounded by runs") {
  const auto task = job_for(plain::generator(10582).next());  // three coordinates of a flat index, with open sizes
  const detail::question asked = asking({detail::infinity, 2});
  const auto state = std::make_unique<detail::analysis>();
  for (int call = 0; call < 500 && !state->done; ++call) detail::advance(*task, asked, *state, 1600);
  CHECK(state->done);
}

TEST_CASE("no limit below the truth passes where an index counts bits") {
  verdict_counts ignored;
  for (unsigned seed = 0; seed < 100; ++seed) check_seed(plain::first_popcount_seed + seed, ignored);
}

TEST_CASE("no limit below the truth passes in other spellings of remainders, guards and clamps") {
  verdict_counts ignored;
  for (unsigned seed = 0; seed < 200; ++seed) check_seed(plain::first_respelled_seed + seed, ignored);
}

TEST_CASE("no limit below the truth passes with large constants, or under facts") {
  verdict_counts all;
  for (unsigned seed = 0; seed < 120; ++seed) {
    check_seed(plain::first_large_seed + seed, all);
    check_seed(plain::first_seed_with_facts + seed, all);
  }
  CHECK(all.by_algebra * 2 >= all.sound);
}

TEST_CASE("no limit below the truth passes where the lanes after a wrap have known places") {
  std::mt19937 random(1);
  plain::generator no_data(1);
  verdict_counts all;
  for (int i = 0; i < 150; ++i) check_access(wrapping_row(random), no_data, 1600, all);
  CHECK(all.by_cases * 2 >= all.asked);
}

TEST_CASE("no limit below the truth passes where an index cuts the warp into runs") {
  const auto [first, count] = seeds_to_run(120);
  plain::generator no_data(1);
  verdict_counts all;
  for (unsigned seed = first; seed < first + count; ++seed) {
    INFO("seed ", seed);
    check_access(plain::run_generator(seed).next(), no_data, 1600, all);
  }
  CHECK(all.by_cases * 3 >= all.asked);
}

TEST_CASE("no limit below the truth passes, and every counterexample is real") {
  const auto [first, count] = seeds_to_run(700);
  verdict_counts all;
  for (unsigned seed = first; seed < first + count; ++seed) check_seed(seed, all);
  std::printf("%u accesses; without visiting requests, %d of %d tightest limits were proved, and %d of %d bounds\n",
              count, all.by_cases, all.asked, all.by_algebra, all.sound);
  CHECK(all.by_cases * 2 >= all.asked);
  CHECK(all.by_algebra * 4 >= all.sound * 3);
}
