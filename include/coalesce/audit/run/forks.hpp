// Branches on unknown data. The undecided lanes run both sides, each from the same registers, up to the join:
//
//     if (x[i] > 0) { k = 4; y[i] = 1; } else { k = 4; j = 2; }
//
// The store is counted as if all of them made it, which is a bound. After the join k is known to be 4, and j unknown.
#pragma once

#include <coalesce/audit/run/warp.hpp>

#include <utility>

namespace coalescing::detail::auditing {

/// Marks lanes that may not be executing. They are all-or-none only if a warp-uniform condition decides for the whole
/// warp.
inline void doubt_lanes(warp& it, lane_set lanes, bool together, doubt origin) {
  it.doubts.maybe |= lanes;
  if (!together || lanes != it.alive) it.doubts.ragged |= lanes;
  it.doubts.origin = origin;
}

/// Replaces the warp's last path, which is at the branch, by the side that jumps.
inline void open_fork(warp& it, int branch, int join, int target, const row& condition) {
  const lane_set lanes = it.paths.back().lanes, undecided = lanes & ~condition.known;
  const lane_set jumping = lanes & condition.known & true_lanes(condition);
  it.paths.pop_back();
  it.forks.push_back({branch,
                      join,
                      undecided,
                      is_uniform(condition, lanes),
                      condition.origin,
                      {branch + 1, lanes & ~jumping},
                      std::move(it.paths),
                      it.rows,
                      it.doubts});
  it.forks.back().plausible = condition.plausible;
  it.forks.back().would_jump = true_lanes(condition);
  it.paths = {{target, jumping | undecided}};
  doubt_lanes(it, undecided, it.forks.back().is_uniform, condition.origin);
}

/// Takes the warp's last path, which has reached the join.
inline void arrive_at_join(warp& it) {
  fork& open = it.forks.back();
  const lane_set lanes = it.paths.back().lanes;
  open.arrived[open.side] |= lanes;
  open.loose_at_join |= it.doubts.loose & lanes;
  ++open.arrivals;
  it.paths.pop_back();
}

/// Notes that some lanes of the current side may have left for good, before the join.
inline void note_possible_exit(warp& it, lane_set lanes) {
  if (!it.forks.empty()) it.forks.back().maybe_at_join |= lanes;
  ++it.open_ends;
}

inline void start_second_side(warp& it, fork& open) {
  for (std::size_t i = 0; i < it.rows.size(); ++i) {
    const row after_first = it.rows[i];
    assign(it.rows[i], open.other_rows[i], open.undecided);
    open.other_rows[i] = after_first;
  }
  open.side = 1;
  it.alive |= open.undecided;
  it.doubts.loose = (it.doubts.loose & ~open.undecided) | (open.before.loose & open.undecided);
  it.paths = {open.second_side};
}

/// For a lane that ran both sides, a register stays known only if both sides give the same value.
inline void merge_rows(warp& it, const fork& open) {
  const lane_set first = open.arrived[0] & open.undecided, both = first & open.arrived[1];
  for (std::size_t i = 0; i < it.rows.size(); ++i) {
    row& now = it.rows[i];
    const row& other = open.other_rows[i];
    if (first != both) assign(now, other, first & ~both);
    const lane_set differing = both & ~(now.known & other.known & agreeing_lanes(now, other));
    if (differing == 0) continue;
    const bool stays_uniform = open.is_uniform && is_uniform(now, both) && is_uniform(other, both);
    const lane_set undefined = now.undefined_among(differing) & other.undefined_among(differing);
    const doubt origin = (both & ~now.known) != 0 ? now.origin : open.origin;
    assign(now, other, differing & open.would_jump);
    const lane_set plausible = differing & open.plausible & now.with_values();
    forget(now, differing, origin);
    now.plausible |= plausible;
    now.undefined |= undefined;
    if (stays_uniform) now.same = both;
  }
}

/// The lanes continue as one path. The GPU reconverges them only at a BSYNC, so until then they are marked loose
/// (possibly diverged), unless they must have taken the same side.
inline void close_fork(warp& it) {
  fork open = std::move(it.forks.back());
  it.forks.pop_back();
  merge_rows(it, open);
  const lane_set arrived = open.arrived[0] | open.arrived[1];
  const lane_set came_once = open.undecided & (open.arrived[0] ^ open.arrived[1]) & ~open.trapped;
  const int sides = (open.arrived[0] != 0) + (open.arrived[1] != 0);
  const bool is_one_path = open.arrivals <= (open.is_uniform ? sides : 1);

  const lane_doubts inside = it.doubts;
  it.alive |= arrived;
  it.doubts = open.before;
  it.doubts.loose = (inside.loose & ~arrived) | (is_one_path ? open.loose_at_join : arrived);
  if (it.doubts.loose != open.before.loose) it.doubts.origin = inside.origin;
  if (const lane_set doubted = (came_once | open.maybe_at_join) & arrived; doubted != 0) {
    doubt_lanes(it, doubted, (inside.ragged & doubted) == 0, inside.origin);
    note_possible_exit(it, doubted);
  } else if ((open.undecided & ~arrived) != 0) {
    ++it.open_ends;
  }
  it.paths = std::move(open.outside);
  if (arrived != 0) it.paths.push_back({open.join, arrived});
}

/// When the current side has no path left.
inline void advance_fork(warp& it) {
  it.forks.back().side == 0 ? start_second_side(it, it.forks.back()) : close_fork(it);
}

}  // namespace coalescing::detail::auditing
