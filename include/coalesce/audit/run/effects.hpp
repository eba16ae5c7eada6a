// Carries out the steps that neither only compute nor move a path, by handing each to its unit.
#pragma once

#include <coalesce/audit/run/arithmetic.hpp>
#include <coalesce/audit/run/steering.hpp>

namespace coalescing::detail::auditing {

class effects {
 public:
  effects(cluster_state& cluster, memory_unit& memory, mbarrier_table& mbarriers, engines& its_engines,
          steering& its_steering, const std::vector<warp>& warps)
      : state_(cluster),
        results_(cluster.results),
        memory_(memory),
        mbarriers_(mbarriers),
        engines_(its_engines),
        steering_(its_steering),
        warps_(warps) {}

  /// False if the path has to wait.
  bool run(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    if (it.does == action::access) {
      const memory_access& what = state_.access_at(it.target);
      if (what.polls && what.needs_values && gives_way(it, owner)) return false;
      results_.work += request_work;
      memory_.run(it, in, owner, lanes);
    } else if (it.does == action::unknown) {
      compute_some_lanes(it, in, 0, lanes, owner.rows[it.out[0]]);
    } else if (it.does == action::exchange) {
      exchange_among_lanes(it, in, owner, lanes, owner.rows[it.out[0]]);
    } else if (it.does == action::mbarrier) {
      return run_mbarrier(it, in, owner, lanes);
    } else if (const lane_set active = lanes & (true_lanes(*in[0]) | ~in[0]->known); active != 0) {
      if (synchronize(it, in, owner, active)) return true;
      owner.last_wait = {fault_kind::deadlock,
                         state_.side(it.instruction, -1, owner, first_lane(active)),
                         {},
                         circumstance::on_others};
      return false;
    }
    return true;
  }

 private:
  static constexpr int request_work = 8;  // steps that take as long as one request

  /// A polling load yields to the other warps before each retry.
  bool gives_way(const step& it, warp& owner) {
    lane_path& current = owner.paths.back();
    if (std::exchange(current.is_retrying, false) || std::exchange(owner.last_poll, it.instruction) < it.instruction)
      return false;
    owner.last_poll = it.instruction;
    owner.last_wait = {fault_kind::deadlock,
                       state_.side(it.instruction, it.target, owner, first_lane(current.lanes)),
                       {},
                       circumstance::on_flag};
    return true;
  }

  bool run_mbarrier(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    const bool polls = static_cast<mbarrier_operation>(it.setting) == mbarrier_operation::read_phase;
    row result;
    results_.work += request_work;
    if ((polls && gives_way(it, owner)) ||
        !mbarriers_.run(it, in, owner, lanes, std::exchange(owner.paths.back().may_fail, false), result)) {
      if (polls) mbarriers_.run(it, in, owner, lanes, false, result);  // for the state of the barrier
      owner.last_wait = mbarriers_.last_wait;
      return false;
    }
    if (it.out[0] >= 0) assign(owner.rows[it.out[0]], result, lanes);
    return true;
  }

  bool synchronize(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    switch (it.does) {
      case action::open_question:
        memory_.leave_open(static_cast<subject>(it.setting), it.instruction, it.origin());
        break;
      case action::warp_function: steering_.warp_sync.call_warp_function(it, *in[1], owner, lanes); break;
      case action::watch_product:
        if ((lanes & true_lanes(*in[1])) != 0 || owner.overflows.count(it.instruction) != 0)
          assign(owner.overflows[it.instruction], *in[1], lanes);
        break;
      case action::commit_copies: memory_.groups.commit_copies(owner); break;
      case action::await_copies: memory_.groups.await_copies(owner, it.setting, it.target == 1); break;
      case action::fence: steering_.fence(it, owner, lanes); break;
      case action::bulk_copy:
        // st.async is a lane's own. All other copies are issued once for the warp.
        if (static_cast<bulk_kind>(it.setting) != bulk_kind::registers) {
          engines_.copy(it, in, owner, lanes);
        } else {
          for_each_lane(lanes, [&](int lane) { engines_.copy(it, in, owner, lane_bit(lane)); });
        }
        break;
      case action::matrix_read: engines_.read_matrix(it, in, owner, lanes); break;
      case action::tensor_memory_access: engines_.touch_tensor_memory(it, in, owner, lanes); break;
      case action::commit_products: memory_.groups.commit_products(owner, lanes); break;
      case action::await_products: return memory_.groups.await_products(warps_, owner, lanes, it.setting);
      case action::cluster_arrive:
        if (!owner.forks.empty()) state_.lose_order(it.instruction, owner.forks.back().origin);
        memory_.peers.arrive(owner, lanes, it.setting != 0);
        break;
      case action::cluster_wait: return memory_.peers.wait(warps_, owner, lanes);
      default: manage_tensor_memory(it, in[1]->lane[first_lane(lanes)], owner, lanes);
    }
    return true;
  }

  void manage_tensor_memory(const step& it, word operand, warp& owner, lane_set lanes) {
    if (it.setting == 0) return engines_.keep_columns(owner, operand);
    const word first = engines_.allocate_columns(owner, std::max(operand, 1U));
    if (it.out[0] >= 0) assign(owner.rows[it.out[0]], filled_with(first), lanes);
  }

  cluster_state& state_;
  tallies& results_;
  memory_unit& memory_;
  mbarrier_table& mbarriers_;
  engines& engines_;
  steering& steering_;
  const std::vector<warp>& warps_;
};

}  // namespace coalescing::detail::auditing
