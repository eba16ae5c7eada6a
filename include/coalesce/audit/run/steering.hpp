// Carries out the steps that move a path or make it wait: jumps, exits, and the starts and ends of divergence.
#pragma once

#include <coalesce/audit/run/barriers.hpp>
#include <coalesce/audit/run/forks.hpp>

namespace coalescing::detail::auditing {

/// Each function acts on the warp's last path, whose `next` is already the instruction after the step.
class steering {
 public:
  int last_loop = 0;  // the last instruction that jumped back

  steering(const executable& code, memory_unit& memory, block_barriers& barriers)
      : code_(code), memory_(memory), barriers_(barriers) {}

  void steer(const step& it, const row* const* in, warp& owner) {
    path& current = owner.paths.back();
    const lane_set undecided = current.lanes & ~in[0]->known, sure = current.lanes & in[0]->known & true_lanes(*in[0]);
    if ((sure | undecided) == 0) return;
    switch (it.does) {
      case action::jump_if_diverged:
        if (((in[1]->lane[first_lane(current.lanes)] & owner.alive & ~current.lanes) == 0) != (it.setting != 0)) return;
        [[fallthrough]];
      case action::jump: return jump(it, in, owner, sure, undecided);
      case action::exit:
      case action::trap: return leave(it, *in[0], owner, sure, undecided);
      case action::open_convergence: {
        row together = filled_with(current.lanes);
        forget(together, (current.lanes & owner.doubts.loose) != 0 ? every_lane : 0, owner.doubts.origin);
        return assign(owner.rows[it.out[0]], together, sure | undecided);
      }
      case action::await_convergence:
        current.waits = path::waiting::for_convergence;
        current.barrier_row = it.out[0];
        return;
      case action::leave_convergence:
        if (undecided == 0) return owner.leave_barrier(it.out[0], sure);
        owner.doubts.origin = in[0]->origin;
        return forget(owner.rows[it.out[0]], owner.rows[it.out[0]].lane[first_lane(undecided)] | undecided,
                      in[0]->origin);
      case action::await_lanes: return owner.await_lanes(*in[1], it.out[0], it.setting != 0);
      case action::yield: current.waits = path::waiting::for_the_others; return;
      default:
        if (static_cast<barrier_kind>(it.setting) == barrier_kind::arrive)
          return barriers_.arrive(it, in, owner, current.lanes);
        current.waits = path::waiting::for_barrier;
    }
  }

 private:
  // Past these, a branch on unknown data is given up, since running both its sides might never end.
  static constexpr std::size_t deepest_fork = 16;
  static constexpr int most_open_ends = 256;

  void jump(const step& it, const row* const* in, warp& owner, lane_set sure, lane_set undecided) {
    lane_set lanes = sure | undecided;
    if (it.target < 0 && (lanes & ~in[1]->known) != 0) return give_up(it.instruction, in[1]->origin, owner);
    const auto target_of = [&](int lane) {
      return it.target >= 0 ? word(it.target) : in[1]->lane[lane] / instruction_bytes;
    };
    if (it.target < 0 &&
        (lanes & lanes_where([&](int lane) { return target_of(lane) >= word(code_.flow.size()); })) != 0)
      return give_up(it.instruction, {doubt::reason::call, it.instruction}, owner);
    if (it.target >= 0 && it.target <= it.instruction) last_loop = it.instruction;

    if (undecided != 0) {
      const auto is_this_branch = [&](const fork& open) { return open.branch == it.instruction; };
      const bool is_loop = std::any_of(owner.forks.begin(), owner.forks.end(), is_this_branch);
      if (is_loop || owner.forks.size() == deepest_fork || owner.open_ends > most_open_ends ||
          (it.target < 0 && !is_uniform(*in[1], lanes)))
        return give_up(it.instruction, in[0]->origin, owner);
      const row condition = *in[0];
      return open_fork(owner, it.instruction, code_.flow.nodes[it.instruction].join,
                       static_cast<int>(target_of(first_lane(lanes))), condition);
    }
    if ((owner.paths.back().lanes &= ~lanes) == 0) owner.paths.pop_back();
    while (lanes != 0) {
      const word target = target_of(first_lane(lanes));
      const lane_set alike =
          it.target >= 0 ? lanes : lanes & lanes_where([&](int lane) { return target_of(lane) == target; });
      owner.paths.push_back({static_cast<int>(target), alike});
      lanes &= ~alike;
    }
  }

  /// A trap ends the launch on a GPU. One that depends on unknown data, as an assert may, is taken not to happen.
  void leave(const step& it, const row& condition, warp& owner, lane_set sure, lane_set undecided) {
    if (it.does == action::trap) {
      if ((sure & ~owner.doubts.maybe) != 0)
        memory_.leave_open(subject::counters, it.instruction, {doubt::reason::trap, it.instruction});
      for (fork& open : owner.forks) open.trapped |= sure;
    } else if (undecided != 0) {
      if (owner.open_ends > most_open_ends) return give_up(it.instruction, condition.origin, owner, true);
      doubt_lanes(owner, undecided, is_uniform(condition, undecided), condition.origin);
      note_possible_exit(owner, undecided);
    }
    retire(owner, sure);
  }

  void retire(warp& owner, lane_set lanes) {
    owner.alive &= ~lanes;
    if (lanes != 0 && (owner.alive != 0 || !owner.forks.empty()))
      memory_.races.order_lanes(owner.number, lanes, owner.forks.empty());
    if ((owner.paths.back().lanes &= ~lanes) == 0) owner.paths.pop_back();
  }

  /// For a loop whose end depends on unknown data: all that the path could do before the join becomes unknown.
  void give_up(int branch, doubt why, warp& owner, bool to_the_end = false) {
    const int join = to_the_end ? -1 : code_.flow.nodes[branch].join;
    const lane_set lanes = owner.paths.back().lanes;
    auto [place, is_new] = regions_.try_emplace({branch, join});
    if (is_new) place->second = code_.flow.region(branch, join);
    bool may_exit = false;
    for (const int instruction : place->second) {
      for (int at = code_.first_step[instruction]; at < code_.first_step[instruction + 1]; ++at) {
        skip(code_.steps[at], why, owner, lanes);
        may_exit = may_exit || code_.steps[at].does == action::exit;
      }
    }
    // A loop that waits for another thread's store is itself a way to synchronise.
    if (why.why == doubt::reason::order) memory_.leave_open(subject::ordering, branch, why);
    if (join < 0) return retire(owner, lanes);
    owner.paths.back().next = join;
    owner.doubts.loose |= lanes;
    owner.doubts.origin = why;
    if (may_exit) {
      doubt_lanes(owner, lanes, false, why);
      note_possible_exit(owner, lanes);
    }
  }

  /// Allows for whatever a step might have done, any number of times.
  void skip(const step& it, doubt why, warp& owner, lane_set lanes) {
    for (const int out : it.out)
      if (out >= 0) forget(owner.rows[out], lanes, why);
    switch (it.does) {
      case action::access: return memory_.lose_track_of(it.target, why);
      case action::open_question:
        return memory_.leave_open(static_cast<subject>(it.setting), it.instruction, it.origin());
      case action::order_lanes: return memory_.races.order_lanes(owner.number, lanes);
      case action::yield: owner.has_yielded = {doubt::reason::yield, it.instruction}; return;
      case action::barrier:
      case action::await_copies:
        for (const subject open : {subject::ordering, subject::races, subject::shared_contents})
          memory_.leave_open(open, it.instruction, why);
        return;
      default: return;
    }
  }

  const executable& code_;
  memory_unit& memory_;
  block_barriers& barriers_;
  std::map<std::pair<int, int>, std::vector<int>> regions_;
};

}  // namespace coalescing::detail::auditing
