// Fits a guard to the lanes that take part in an instruction.
//
// Each likely quantity, such as `128 * bx + tx`, gets the tightest limits that all active lanes satisfy. A greedy set
// cover then picks the condition that excludes the most inactive lanes, until all are excluded.
#pragma once

#include <coalesce/audit/code/row.hpp>
#include <coalesce/audit/fit/formula.hpp>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace coalescing::detail::auditing {

/// One turn of one warp, whether or not it made a request.
struct warp_turn {
  dimensions block;
  int warp;
  long long turn;
  lane_set active, idle;
};

/// The candidates: a thread coordinate, alone or modulo a small number, or plus multiples of the block index and the
/// iteration. `hints` are multipliers that the addresses suggest.
inline std::vector<index_term> likely_quantities(dimensions block, dimensions grid, bool has_turns,
                                                 const std::set<long long>& hints) {
  std::vector<index_term> all = {index_term::of(turn), index_term::of(block_x), index_term::of(block_y),
                                 index_term::of(block_z)};
  const unsigned sizes[] = {block.x, block.y, block.z, static_cast<unsigned>(block.count())},
                 counts[] = {grid.x, grid.y, grid.z};
  for (const coordinate own : {thread_x, thread_y, thread_z, thread}) {
    if (sizes[own] == 1 || (own == thread && block.count() == block.x)) continue;
    const index_term base = index_term::of(own);
    const long long size = sizes[own], whole = size * counts[own % 3];
    std::vector<long long> distances = {size, whole};  // the likeliest first, since the first wins a tie
    distances.insert(distances.end(), hints.begin(), hints.end());
    for (const long long factor : {4, 2, 8, 16, 1})
      for (const long long distance : {factor * size, factor * whole, factor * 8})
        if (std::count(distances.begin(), distances.end(), distance) == 0) distances.push_back(distance);
    std::vector<index_term> with_blocks = {base};
    for (const long long distance : distances)
      for (const int axis : {own % 3, (own + 1) % 3, (own + 2) % 3})
        if (counts[axis] > 1) with_blocks.push_back(base.plus(distance, coordinate(block_x + axis)));
    all.insert(all.end(), with_blocks.begin(), with_blocks.end());
    for (const long long modulus : {32, 2, 4, 8, 16, 3, 64})
      if (modulus < sizes[own]) all.push_back({base.weights, 0, 1, modulus});
    for (const index_term& it : with_blocks)
      for (const long long distance : distances)
        if (has_turns) all.push_back(it.plus(distance, turn));
  }
  return all;
}

class guard_fitter {
 public:
  guard_fitter(std::vector<warp_turn> turns, dimensions block) : turns_(std::move(turns)), block_(block) {}

  std::optional<std::vector<condition>> fit(const std::vector<index_term>& quantities) {
    constexpr std::size_t most_conditions = 6;
    std::vector<condition> chosen, all;
    for (auto open = first_open(); open != turns_.end(); open = first_open()) {
      for (std::size_t i = all.size() / 2; i < quantities.size(); ++i) add_limits(quantities[i], all);
      const point idle = at(*open, first_lane(open->idle));
      const condition* best = nullptr;
      long long most = 0;
      for (const condition& it : all)
        if (const long long count = it.holds(idle) ? 0 : shut_out(it, false); count > most) {
          most = count;
          best = &it;
        }
      if (best == nullptr || chosen.size() == most_conditions) return {};
      shut_out(chosen.emplace_back(*best), true);
    }
    return chosen;
  }

 private:
  point at(const warp_turn& it, int lane) const {
    return point_at(block_, it.warp * warp_size + lane, it.block, it.turn);
  }

  std::vector<warp_turn>::iterator first_open() {
    return std::find_if(turns_.begin(), turns_.end(), [](const warp_turn& it) { return it.idle != 0; });
  }

  /// A quantity is a part from the thread plus a part from the block and turn, so each is computed once.
  std::vector<long long> thread_parts(const index_term& it) const {
    std::vector<long long> parts(block_.count() + warp_size);
    for (long long number = 0; number < block_.count(); ++number)
      parts[number] = it(point_at(block_, number, {0, 0, 0}, 0));
    return parts;
  }
  static long long warp_part(const index_term& of, const warp_turn& it) {
    return of({0, 0, 0, 0, it.block.x, it.block.y, it.block.z, it.turn});
  }

  void add_limits(const index_term& of, std::vector<condition>& all) const {
    const std::vector<long long> parts = thread_parts(of);
    condition lower{of, 1LL << 62, false}, upper{of, 0, true};
    for (const warp_turn& it : turns_) {
      const long long shift = warp_part(of, it);
      for_each_lane(it.active, [&](int lane) {
        const long long value = shift + parts[it.warp * warp_size + lane];
        lower.limit = std::min(lower.limit, value);
        upper.limit = std::max(upper.limit, value);
      });
    }
    all.insert(all.end(), {upper, lower});
  }

  /// How many inactive lanes fail a condition. With `settles`, also removes them from those still to be explained.
  long long shut_out(const condition& test, bool settles) {
    const std::vector<long long> parts = thread_parts(test.of);
    long long count = 0;
    for (warp_turn& it : turns_) {
      if (it.idle == 0) continue;
      const long long limit = test.limit - warp_part(test.of, it), *own = &parts[it.warp * warp_size];
      const lane_set failing =
          it.idle & lanes_where([&](int lane) { return test.is_upper ? own[lane] > limit : own[lane] < limit; });
      count += __builtin_popcount(failing);
      if (settles) it.idle &= ~failing;
    }
    return count;
  }

  std::vector<warp_turn> turns_;
  dimensions block_;
};

}  // namespace coalescing::detail::auditing
