// The timing properties of a launch's machine code, and the paths that the warps of a few blocks take through it.
#pragma once

#include <coalesce/forecast/rates.hpp>
#include <coalesce/forecast/trace.hpp>

#include <cmath>
#include <numeric>

namespace coalescing::detail::forecasting {

/// Each scheduler has its own pipes up to `wgmma`, and the multiprocessor has one of each of the others.
enum class pipe : unsigned char {
  none,
  floats,
  integers,
  products,  // of integers
  halves,
  doubles,
  special,
  mma,
  wgmma,
  load_store,
  address,  // for constants, special registers and barriers
};
inline constexpr std::size_t pipe_count = 11;

/// The compiler encodes fixed latencies as stall counts. A variable-latency instruction increments a scoreboard until
/// it completes, and later instructions name the scoreboards that they wait for.
struct timed_instruction {
  static constexpr unsigned char scoreboards = 8, wgmma_scoreboard = 6, no_scoreboard = 7;

  enum class role : unsigned char {
    plain,
    block_barrier,
    copy,    // asynchronous: the next `commit` counts for it
    commit,  // of such copies

    fence,  // a round trip to L2
  };

  forecasting::pipe pipe = pipe::none;
  role does = role::plain;
  unsigned char stall = 1;                                // cycles until the warp's next instruction
  unsigned char result = no_scoreboard;                   // counts until the result is written
  unsigned char sources = no_scoreboard;                  // counts until the operands are read
  unsigned char waits = 0;                                // a bit for each scoreboard
  unsigned char awaited = no_scoreboard, may_remain = 0;  // DEPBAR waits until at most `may_remain` are pending
  float work = 1;  // in the pipe's usual instructions; for a tensor core, in multiply-adds
};

/// A uniform or a control instruction keeps the scheduler for two cycles.
inline double issue_cycles(const timed_instruction& it) { return it.pipe == pipe::none ? 2 : 1; }

/// The cycles for which an instruction holds its pipe, unless a request sets them.
inline double busy_cycles(const timed_instruction& it, const core_rates& core) {
  switch (it.pipe) {
    case pipe::none: return 0;
    case pipe::floats: return it.work * core.float_cycles;
    case pipe::integers:
    case pipe::products: return it.work * core.integer_cycles;
    case pipe::halves: return it.work * core.half_cycles;
    case pipe::doubles: return it.work * core.double_cycles;
    case pipe::special: return it.work * core.special_cycles;
    case pipe::mma: return it.work / core.mma_products;
    case pipe::wgmma: return it.work / core.wgmma_products;
    case pipe::load_store: return it.work;
    case pipe::address: return it.work * core.address_cycles;
  }
  return 0;
}

/// Instructions that a warp issues with no branch between.
struct stretch {
  int first, end;
  std::size_t end_request;  // in `warp_path::requests`
};

struct warp_path {
  struct use {
    int instruction;
    std::size_t request;  // in the block's trace
  };

  std::vector<stretch> stretches;
  std::vector<use> requests;
};

struct block_paths {
  std::vector<warp_path> warps;
  block_trace trace;

  double instructions() const {
    double sum = 0;
    for (const warp_path& warp : warps)
      for (const stretch& it : warp.stretches) sum += it.end - it.first;
    return sum;
  }
};

struct launch_paths {
  std::vector<timed_instruction> code;
  std::vector<block_paths> blocks;  // a sample
  double kept = 1;                  // the share of their instructions that is left, if long paths were thinned
};

/// Thins a block that is too long to simulate, by keeping the stretches in evenly spaced windows of its progress. All
/// warps have equal progress at a barrier, so each barrier is kept in all paths or in none.
inline std::vector<std::vector<bool>> thinned(const block_paths& block, const std::vector<timed_instruction>& code,
                                              double share) {
  constexpr double windows = 32;
  const auto ends_phase = [&](const stretch& it) {
    return code[static_cast<std::size_t>(it.end - 1)].does == timed_instruction::role::block_barrier;
  };
  std::vector<std::vector<double>> lengths;  // of each warp, from barrier to barrier
  std::vector<double> longest;
  for (const warp_path& warp : block.warps) {
    std::vector<double>& own = lengths.emplace_back(1);
    for (const stretch& it : warp.stretches) {
      own.back() += it.end - it.first;
      if (ends_phase(it)) own.push_back(0);
    }
    longest.resize(std::max(longest.size(), own.size()));
    for (std::size_t phase = 0; phase < own.size(); ++phase) longest[phase] = std::max(longest[phase], own[phase]);
  }
  const double window = std::accumulate(longest.begin(), longest.end(), 0.0) / windows;

  std::vector<std::vector<bool>> kept(block.warps.size());
  for (std::size_t warp = 0; warp < kept.size(); ++warp) {
    std::size_t phase = 0;
    double start = 0, done = 0;
    for (const stretch& it : block.warps[warp].stretches) {
      done += it.end - it.first;
      const double progress = start + done / lengths[warp][phase] * longest[phase];
      kept[warp].push_back(std::abs(std::fmod(progress / window, 1) - 0.5) <= share / 2);
      if (!ends_phase(it)) continue;
      start += longest[phase++];
      done = 0;
    }
  }
  return kept;
}

}  // namespace coalescing::detail::forecasting
