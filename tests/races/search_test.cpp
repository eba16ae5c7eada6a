// Holds the searches for races and for unwritten memory against a plain simulation, on generated kernels.
// COALESCE_SEEDS=first:count runs others.
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>

#include "outliner.hpp"
#include "simulation.hpp"
#include "whole_generator.hpp"

namespace {

using namespace race_tests;
using plain::touch;

// Nested loops make a simulation cubic in `n`.
constexpr long long largest_simulated_n = 2000;
unsigned unsimulated_witnesses = 0;

/// Under some numbers of turns for the loops that have no counter: a few, or all up to 5.
template <class Test>
bool with_any_turns(const plain::kernel& kernel, plain::launch how, bool all_turns, Test test) {
  const auto free_loops = std::count_if(kernel.body.begin(), kernel.body.end(),
                                        [](const plain::statement& it) { return it.is == plain::sort::any_loop; });
  const auto is_tried = [&](int turns) { return all_turns ? turns <= 5 : turns == 0 || turns == 3; };
  for (how.free_turns = 0; how.free_turns < 1 << 3 * free_loops; ++how.free_turns)
    if (is_tried(how.free_turns % 8) && is_tried(how.free_turns / 8) && test(plain::simulation(kernel, how)))
      return true;
  return false;
}

template <class Test>
bool in_any_launch(const plain::kernel& kernel, bool runs_all_blocks, int data, Test test) {
  for (const long long n : {0, 7, 32, 65, 70, 134, 231}) {
    plain::launch how{n, kernel.blocks_for(n, 3), {}, 0, data};
    for (long long block = 0; block < how.grid; ++block)
      if (runs_all_blocks || block == n / 65 % how.grid) how.blocks.push_back(block);
    if (n <= kernel.largest_n && with_any_turns(kernel, how, false, test)) return true;
  }
  return false;
}

/// A witness does not say how large an open grid is.
template <class Test>
bool in_launch_of(const plain::kernel& kernel, const races::racer& a, const races::racer& b, long long byte, int data,
                  Test test) {
  const long long n = a.value_of('n') - kernel.n_offset;
  if (n > largest_simulated_n) return ++unsimulated_witnesses, true;
  const long long blocks = std::max(a.block.x, b.block.x) + 1;
  for (long long more = 0; more < (kernel.blocks == plain::any_blocks ? 64 : 1); ++more) {
    plain::launch how{n, kernel.blocks_for(n, blocks + more), {a.block.x}, 0, data, byte >> 2};
    if (b.block.x != a.block.x) how.blocks.push_back(b.block.x);
    if (blocks <= how.grid && with_any_turns(kernel, how, true, test)) return true;
  }
  return false;
}

bool is_by(const touch& it, const races::racer& who) {
  return it.step == who.step && it.thread == who.thread && it.block == who.block.x;
}

races::answer check_races(const plain::kernel& kernel, const races::outline& outline) {
  const races::finding found = search<races::search_state>(outline);
  const bool has_global = std::any_of(outline.marks, outline.marks + outline.size,
                                      [](const races::mark& it) { return it.is_global && it.writes; });
  const auto races_where = [](auto wanted) {
    return [=](const plain::simulation& run) { return run.has_race(wanted); };
  };
  if (found.has_fault == races::answer::no)
    CHECK_FALSE(in_any_launch(kernel, has_global, plain::all_data, races_where([](auto&&...) { return true; })));
  if (found.has_fault != races::answer::yes) return found.has_fault;
  CHECK(in_launch_of(kernel, found.first, found.second, found.byte, plain::all_data,
                     races_where([&](long long word, const touch& a, const touch& b) {
                       return word == found.byte / 4 && ((is_by(a, found.first) && is_by(b, found.second)) ||
                                                         (is_by(b, found.first) && is_by(a, found.second)));
                     })));
  if (found.within_a_warp)
    CHECK_FALSE(
        in_any_launch(kernel, has_global, plain::all_data, races_where([](long long, const touch& a, const touch& b) {
                        return a.thread / 32 != b.thread / 32 || a.block != b.block;
                      })));
  return found.has_fault;
}

races::answer check_writes(const plain::kernel& kernel, const races::outline& outline) {
  const races::unwritten_finding found = search<races::unwritten_state>(outline);
  const races::racer& reader = found.read.reader;
  const bool has_data =
      std::any_of(outline.marks, outline.marks + outline.size, [](const races::mark& it) { return it.data != 0; });
  bool is_seen = false;
  for (int data = 0; data <= (has_data ? plain::mixed_data : 0) && found.has_fault != races::answer::unknown; ++data) {
    const auto has_it = [&](const plain::simulation& run) {
      return run.reads_unwritten([&](long long word, const touch& it) {
        return found.has_fault == races::answer::no || (word == found.read.byte >> 2 && is_by(it, reader));
      });
    };
    is_seen = is_seen || (found.has_fault == races::answer::no
                              ? in_any_launch(kernel, false, data, has_it)
                              : in_launch_of(kernel, reader, reader, found.read.byte, data, has_it));
  }
  CHECK(is_seen == (found.has_fault == races::answer::yes));
  return found.has_fault;
}

}  // namespace

TEST_CASE("no fault is missed, and each that is reported happens") {
  unsigned first = 0;
  unsigned count = 400;
  const char* const chosen = std::getenv("COALESCE_SEEDS");
  if (chosen != nullptr) REQUIRE(std::sscanf(chosen, "%u:%u", &first, &count) == 2);
  unsigned on_races[3] = {};
  unsigned on_writes[3] = {};
  unsigned undecided = 0;
  for (unsigned seed = first; seed < first + count; ++seed) {
    INFO("seed ", seed);
    const plain::kernel kernel = plain::whole_kernel(seed);
    const outliner made(kernel, seed % 2 == 0);
    const races::answer race = check_races(kernel, made.outline());
    const races::answer write = check_writes(kernel, made.outline());
    ++on_races[static_cast<int>(race)];
    ++on_writes[static_cast<int>(write)];
    if (race != races::answer::unknown && write != races::answer::unknown) continue;
    ++undecided;
    if (chosen != nullptr)
      std::printf("not proved: %u, %s\n", seed, race == races::answer::unknown ? "races" : "writes");
  }
  std::printf("%u kernels, %u with a question undecided; %u witnesses too large to simulate\n", count, undecided,
              unsimulated_witnesses);
  std::printf("races: %u proved, %u refuted, %u undecided\n", on_races[0], on_races[1], on_races[2]);
  std::printf("writes: %u proved, %u refuted, %u undecided\n", on_writes[0], on_writes[1], on_writes[2]);
  CHECK(unsimulated_witnesses <= count / 100 + 1);
  if (chosen == nullptr)
    CHECK((std::min({on_races[0], on_races[1], on_writes[0], on_writes[1]}) > count / 5 && undecided <= count / 20));
}
