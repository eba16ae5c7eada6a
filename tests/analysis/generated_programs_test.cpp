// Seeded descriptions, through the whole front end, against a visit of every thread under every base.
// -DFIRST_SEED=40 compiles the next ones.
#include <doctest/doctest.h>

#include "generated_programs.hpp"

#include <set>

#ifndef FIRST_SEED
#define FIRST_SEED 0
#endif

namespace {

namespace co = coalescing;

struct truth {
  bool in_bounds = true, aligned = true, exact = true;
  int worst = 0, most_excess = 0;
  std::set<long long> totals;  // one for each base and block
};

/// Puts one thread's address into the request, and notes its faults.
template <class Program>
void add_lane(co::request& asked, int thread, int block_x, int turn, int base, truth& real) {
  const int x = thread % block_x;
  if (x >= Program::threads_in_x) return;
  const int fast = Program::along(x);
  const int slow = Program::across(x, thread / block_x, turn);
  if (fast + Program::length > Program::along_extent || slow >= Program::across_extent) {
    real.in_bounds = false;
    return;
  }
  const auto address = [&](int along) {
    using shape = typename Program::wrapped;
    return base + Program::stored::byte_offset(shape::rows_are_fastest ? shape::offset(along, slow)
                                                                       : shape::offset(slow, along));
  };
  real.aligned = real.aligned && address(fast) % Program::width == 0;
  for (int i = 1; i < Program::length; ++i)
    real.aligned = real.aligned && address(fast + i) == address(fast) + i * Program::stored::bytes;
  asked.set(thread % 32, address(fast), thread * Program::width);
}

template <class Program>
void add_launch(std::array<int, 2> block, int base, truth& real) {
  long long total = 0;
  for (int turn = 0; turn < 3; ++turn) {
    for (int first = 0; first < block[0] * block[1]; first += 32) {
      co::request asked{Program::is_shared ? co::space::shared : co::space::global, Program::op, Program::width,
                        Program::is_matrix ? 4 : 0};
      for (int thread = first; thread < std::min(first + 32, block[0] * block[1]); ++thread)
        add_lane<Program>(asked, thread, block[0], turn, base, real);
      if (asked.active == 0 || !real.in_bounds) continue;
      const co::cost it = co::cost_of(asked);
      total += it.transactions;
      real.worst = std::max(real.worst, it.transactions);
      real.most_excess = std::max(real.most_excess, it.excess());
      real.exact = real.exact && it.exact;
    }
  }
  real.totals.insert(total);
}

struct answers {
  co::report report;
  bool in_bounds, aligned, has_no_excess;
};

struct counts {
  int outside = 0, misaligned = 0, costly = 0, clean = 0;
};

void compare(const answers& said, const truth& real, bool is_one_turn, counts& seen) {
  REQUIRE(said.in_bounds == real.in_bounds);
  REQUIRE(said.report.in_bounds == real.in_bounds);
  if (!real.in_bounds) {
    ++seen.outside;
    return;
  }
  REQUIRE(said.aligned == real.aligned);
  REQUIRE(said.report.aligned == real.aligned);
  if (!real.aligned) {
    ++seen.misaligned;
    return;
  }
  ++(real.most_excess == 0 ? seen.clean : seen.costly);
  REQUIRE(said.has_no_excess == (real.most_excess == 0));
  REQUIRE((said.report.verdict == co::verdict::proved) == (real.most_excess == 0));
  if (!real.exact) return;
  REQUIRE(said.report.worst.transactions == real.worst);
  REQUIRE(said.report.most_excess == real.most_excess);
  if (said.report.totals_exact && !is_one_turn) REQUIRE(real.totals == std::set{said.report.transactions});
}

template <unsigned Seed>
void try_seed(counts& seen) {
  INFO("seed ", Seed);
  using program = generated::program<Seed>;
  truth real;
  for (int base = program::past; base < 128; base += program::alignment)
    for (const auto block : {program::first_block, program::second_block}) add_launch<program>(block, base, real);
  constexpr auto access = program::described();
  constexpr answers said{co::analyze(access), co::in_bounds(access), co::aligned(access),
                         program::is_shared ? co::conflict_free(access) : co::coalesced(access)};
  compare(said, real, program::turn_is_unknown, seen);
}

template <unsigned... Seeds>
counts try_seeds(std::integer_sequence<unsigned, Seeds...> /*seeds*/) {
  counts seen;
  (try_seed<FIRST_SEED + Seeds>(seen), ...);
  return seen;
}

}  // namespace

TEST_CASE("generated descriptions get the answers of a plain model") {
  const counts seen = try_seeds(std::make_integer_sequence<unsigned, 40>{});
  MESSAGE(seen.outside, " out of bounds, ", seen.misaligned, " misaligned, ", seen.costly, " with excess, ", seen.clean,
          " clean");
  CHECK(seen.outside > 0);
  CHECK(seen.misaligned > 0);
  CHECK(seen.costly > 0);
  CHECK(seen.clean > 0);
}
