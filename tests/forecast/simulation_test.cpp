// The simulated multiprocessor on code that is written by hand, against cycles that are counted by hand.
#include <doctest/doctest.h>

#include <coalesce/forecast/multiprocessor.hpp>
#include <random>

namespace {

using namespace coalescing::detail::forecasting;

using unit = coalescing::detail::forecasting::pipe;  // <unistd.h> has a function of that name

constexpr int turns = 500;

timed_instruction in_pipe(unit which, int stall) {
  timed_instruction it;
  it.pipe = which;
  it.stall = static_cast<unsigned char>(stall);
  return it;
}

/// Each warp runs the code so many times, with no branch between.
launch_paths repeated(const std::vector<timed_instruction>& body, std::size_t warps) {
  launch_paths all{{}, {{}}};
  for (int turn = 0; turn < turns; ++turn) all.code.insert(all.code.end(), body.begin(), body.end());
  all.blocks[0].warps.assign(warps, {{{0, static_cast<int>(all.code.size()), 0}}, {}});
  return all;
}

double cycles_of(const launch_paths& paths, std::size_t blocks = 1, std::size_t resident = 1) {
  const std::vector<traced_site> sites;
  const simulation on{paths, sites, {}, {{}, {}, 1024, 30, 0.5, {250, 0}, {700, 0}}, resident, 0, 0, {}};
  return multiprocessor(on, blocks).end;
}

doctest::Approx each_turn(double cycles) { return doctest::Approx(cycles * turns).epsilon(0.02); }

}  // namespace

TEST_CASE("warps hide each other's stalls until a pipe or the scheduler is full") {
  CHECK(cycles_of(repeated({in_pipe(unit::floats, 4)}, 4)) == each_turn(4));
  CHECK(cycles_of(repeated({in_pipe(unit::floats, 4)}, 16)) == each_turn(4));
  CHECK(cycles_of(repeated({in_pipe(unit::floats, 4)}, 32)) == each_turn(8));
  // The CUDA guide: 64 results a cycle of doubles and of integers, and 16 of special functions.
  CHECK(cycles_of(repeated({in_pipe(unit::doubles, 1)}, 32)) == each_turn(32.0 * 32 / 64));
  CHECK(cycles_of(repeated({in_pipe(unit::special, 1)}, 32)) == each_turn(32.0 * 32 / 16));
  CHECK(cycles_of(repeated({in_pipe(unit::doubles, 1), in_pipe(unit::integers, 1)}, 32)) == each_turn(32.0 * 32 / 64));
}

TEST_CASE("a dependent chain waits on its scoreboard, and resident blocks wait side by side") {
  timed_instruction shuffle = in_pipe(unit::load_store, 1);
  shuffle.result = 2;
  shuffle.waits = 1 << 2;
  const launch_paths chain = repeated({shuffle}, 1);
  CHECK(cycles_of(chain) == each_turn(23));
  CHECK(cycles_of(chain, 6, 1) == each_turn(6 * 23));
  CHECK(cycles_of(chain, 6, 3) == each_turn(2 * 23));
}

TEST_CASE("a barrier waits for the slowest warp, and not for one that has ended") {
  timed_instruction barrier = in_pipe(unit::address, 1);
  barrier.does = timed_instruction::role::block_barrier;
  launch_paths all{{in_pipe(unit::floats, 15), barrier}, {{std::vector<warp_path>(3), {}}}};
  // The two warps take turns at being 150 cycles late.
  for (int turn = 0; turn < turns; ++turn)
    for (std::size_t warp = 0; warp < 2; ++warp) {
      std::vector<stretch>& path = all.blocks[0].warps[warp].stretches;
      if (static_cast<std::size_t>(turn) % 2 == warp) path.insert(path.end(), 5, {0, 1, 0});
      path.push_back({1, 2, 0});
    }
  all.blocks[0].warps[2].stretches = {{0, 1, 0}};
  CHECK(cycles_of(all) == each_turn(4 * 30 + 15 + 14));  // four taken branches, and a barrier of 14 cycles
}

TEST_CASE("thinning keeps its share of a block, and each barrier in all warps or in none") {
  std::vector<timed_instruction> code(64);
  code.back().does = timed_instruction::role::block_barrier;
  std::mt19937 random(1);
  block_paths block{std::vector<warp_path>(5), {}};
  for (int phase = 0; phase < 3000; ++phase)
    for (warp_path& warp : block.warps) {
      for (auto more = random() % 4; more > 0; --more)
        warp.stretches.push_back({0, 1 + static_cast<int>(random() % 60), 0});
      warp.stretches.push_back({60, 64, 0});
    }
  const std::vector<std::vector<bool>> kept = thinned(block, code, 0.2);
  std::vector<std::vector<bool>> barriers(kept.size());
  double instructions = 0;
  for (std::size_t warp = 0; warp < kept.size(); ++warp)
    for (std::size_t i = 0; i < kept[warp].size(); ++i) {
      const stretch& it = block.warps[warp].stretches[i];
      instructions += kept[warp][i] ? it.end - it.first : 0;
      if (it.end == 64) barriers[warp].push_back(kept[warp][i]);
    }
  CHECK(instructions / block.instructions() == doctest::Approx(0.2).epsilon(0.02));
  for (const std::vector<bool>& it : barriers) CHECK(it == barriers[0]);
}

TEST_CASE("L2's contents give each region its reuse distance") {
  l2_contents l2;
  l2.use({0, 1000, 1000});
  l2.use({5000, 8000, 3000});
  CHECK(l2.reuses_of({1000, 5000, 4000}).empty());
  const std::vector<l2_contents::reuse> half = l2.reuses_of({500, 1500, 1000});
  REQUIRE(half.size() == 1);
  CHECK(half[0].share == 0.5);
  CHECK(half[0].bytes_between == 4000);
  l2.use({0, 1000, 1000});
  CHECK(l2.reuses_of({0, 1000, 1000}).at(0).bytes_between == 1000);
}
