// Carries out the steps that move a path or make it wait: jumps, exits, and the starts and ends of divergence.
#pragma once

#include <coalesce/audit/code/control_opcodes.hpp>
#include <coalesce/audit/run/barriers.hpp>
#include <coalesce/audit/run/engines.hpp>
#include <coalesce/audit/run/forks.hpp>
#include <coalesce/audit/run/warp_sync.hpp>

namespace coalescing::detail::auditing {

/// Each function acts on the warp's last path, whose `next` is already the instruction after the step.
class steering {
 public:
  warp_synchronization warp_sync;
  int last_loop = 0;  // the last instruction that jumped back

  steering(cluster_state& cluster, memory_unit& memory, engines& its_engines, std::vector<block_barriers>& barriers)
      : warp_sync(cluster),
        cluster_(cluster),
        code_(cluster.context.code),
        memory_(memory),
        engines_(its_engines),
        barriers_(barriers) {}

  void steer(const step& it, const row* const* in, warp& owner) {
    lane_path& current = owner.paths.back();
    const lane_set undecided = current.lanes & ~in[0]->known, sure = current.lanes & in[0]->known & true_lanes(*in[0]);
    if ((sure | undecided) == 0) return;
    if (undecided != 0 && !(it.does == action::jump && static_cast<jump_kind>(it.setting) == jump_kind::detour))
      cluster_.check_defined(*in[0], undecided, it.instruction, owner, circumstance::to_branch);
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
        current.waits = lane_path::waiting::for_convergence;
        current.barrier_row = it.out[0];
        return;
      case action::leave_convergence:
        if (undecided == 0) return owner.leave_barrier(it.out[0], sure);
        owner.doubts.origin = in[0]->origin;
        return forget(owner.rows[it.out[0]], owner.rows[it.out[0]].lane[first_lane(undecided)] | undecided,
                      in[0]->origin);
      case action::await_lanes: return owner.await_lanes(*in[1], it.out[0], it.setting != 0);
      case action::yield: current.waits = lane_path::waiting::for_the_others; return;
      default:
        if (const lane_set skipping = current.lanes & ~sure & ~undecided; skipping != 0 && it.target == 0)
          warp_sync.report_divergence(owner, circumstance::split_warp, it.instruction, sure | undecided, -1, skipping);
        if (static_cast<barrier_kind>(it.setting) == barrier_kind::arrive)
          return barriers_[owner.rank].arrive(it, in, owner, current.lanes);
        current.waits = lane_path::waiting::for_barrier;
    }
  }

  void fence(const step& it, const warp& owner, lane_set lanes) {
    const auto kind = static_cast<fence_kind>(it.setting);
    if (kind == fence_kind::proxy) return cluster_.fences.add_for_proxy(cluster_.order, owner.index, lanes);
    if (code_.has_flags) cluster_.fences.add(cluster_.order, owner.index, lanes, kind == fence_kind::device);
  }

 private:
  // Beyond these limits, stop following a branch on unknown data, since running both sides might never end.
  static constexpr std::size_t deepest_fork = 16;
  static constexpr int most_open_ends = 256;

  void jump(const step& it, const row* const* in, warp& owner, lane_set sure, lane_set undecided) {
    if (undecided != 0 && it.target >= 0) {  // assume that an assertion on unknown data holds
      const auto only_traps = [this](int at) { return at < code_.flow.size() && code_.flow.nodes[at].only_traps; };
      if (only_traps(it.target) != only_traps(it.instruction + 1))
        sure |= std::exchange(undecided, 0) & truth(!only_traps(it.target));
      if ((sure | undecided) == 0) return;
    }
    lane_set lanes = sure | undecided;
    if (it.target < 0 && static_cast<jump_kind>(it.setting) == jump_kind::call && leaves_the_code(it, in, owner, sure))
      return;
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

  /// A call through a register may be to null, or to a function of the driver's.
  bool leaves_the_code(const step& it, const row* const* in, warp& owner, lane_set sure) {
    const row &low = *in[1], &high = *in[2];
    const lane_set lanes = sure & low.known & high.known,
                   null = lanes & lanes_equal_to(low, 0) & lanes_equal_to(high, 0);
    const std::vector<std::string>& externals = cluster_.context.around.external_functions;
    const bool is_external = lanes != 0 && (lanes & ~lanes_equal_to(high, external_window)) == 0 &&
                             low.lane[first_lane(lanes)] < externals.size();
    if (null == 0 && !is_external) return false;
    if (null != 0 || externals[low.lane[first_lane(lanes)]] == "__assertfail") {
      trap(it, owner, null != 0 ? null : lanes, null != 0 ? circumstance::null_call : circumstance::none);
      retire(owner, null != 0 ? owner.paths.back().lanes : lanes);
      return true;
    }
    const doubt why{reason_for_call(externals[low.lane[first_lane(lanes)]]), it.instruction};
    memory_.leave_open(subject::counters, it.instruction, why);
    for (int result = 4; result < 8; ++result)
      if (const int place = code_.row_of[variables::general + result]; place >= 0)
        forget(owner.rows[place], lanes, why);
    return true;
  }

  void trap(const step& it, warp& owner, lane_set lanes, circumstance how) {
    for (fork& open : owner.forks) open.trapped |= lanes;
    const lane_set sure = lanes & ~owner.doubts.maybe;
    if (sure == 0) return;
    const doubt why{doubt::reason::trap, it.instruction};
    if (!cluster_.skips_waits)
      cluster_.results.add({fault_kind::trap, cluster_.side(it.instruction, -1, owner, first_lane(sure)), {}, how});
    memory_.leave_open(subject::counters, it.instruction, why);
    memory_.leave_open(subject::ordering, it.instruction, why);
  }

  /// A trap ends the launch on a GPU. One that depends on unknown data, as an assert may, is taken not to happen.
  void leave(const step& it, const row& condition, warp& owner, lane_set sure, lane_set undecided) {
    if (it.does == action::trap) {
      trap(it, owner, sure, circumstance::none);
    } else if (undecided != 0) {
      if (owner.open_ends > most_open_ends) return give_up(it.instruction, condition.origin, owner, true);
      doubt_lanes(owner, undecided, is_uniform(condition, undecided), condition.origin);
      note_possible_exit(owner, undecided);
    }
    retire(owner, sure);
  }

  void retire(warp& owner, lane_set lanes) {
    owner.alive &= ~lanes;
    if (lanes != 0 && (owner.last_store.second & ~lanes) == 0) owner.last_store_of_exited = owner.last_store;
    if (lanes != 0) memory_.peers.note_exit(owner, lanes);
    if ((owner.paths.back().lanes &= ~lanes) == 0) owner.paths.pop_back();
  }

  /// For a loop whose exit depends on unknown data: everything that the path could change before the join becomes
  /// unknown.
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
      case action::access:
        // A loop that waits for another thread's store is itself a way to synchronise.
        if (code_.accesses[it.target].decides) memory_.leave_open(subject::ordering, it.instruction, why);
        return memory_.lose_track_of(it.target, why);
      case action::open_question:
        return memory_.leave_open(static_cast<subject>(it.setting), it.instruction, it.origin());
      case action::warp_function:
        if (static_cast<warp_function_kind>(it.setting) == warp_function_kind::sync)
          cluster_.order.sync_lanes(owner.index, lanes, owner.alive);
        return;
      case action::fence: return fence(it, owner, lanes);
      case action::bulk_copy: return engines_.lose_track_of_copy(it, why);
      case action::yield: owner.has_yielded = {doubt::reason::yield, it.instruction}; return;
      case action::barrier:
      case action::mbarrier:
      case action::matrix_read:
      case action::tensor_memory_access:
      case action::await_products:
      case action::cluster_arrive:
      case action::cluster_wait:
      case action::await_copies:
        for (const subject open : {subject::ordering, subject::races, subject::shared_contents})
          memory_.leave_open(open, it.instruction, why);
        return;
      default: return;
    }
  }

  cluster_state& cluster_;
  const executable& code_;
  memory_unit& memory_;
  engines& engines_;
  std::vector<block_barriers>& barriers_;  // of each block
  std::map<std::pair<int, int>, std::vector<int>> regions_;
};

}  // namespace coalescing::detail::auditing
