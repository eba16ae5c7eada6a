// Synchronization within a warp: what __syncwarp orders, and which kinds of divergence are faults.
#pragma once

#include <coalesce/audit/run/context.hpp>

namespace coalescing::detail::auditing {

class warp_synchronization {
 public:
  explicit warp_synchronization(cluster_state& cluster) : cluster_(cluster), code_(cluster.context.code) {}

  /// Resumes a group of lanes that wait for each other, if all have arrived or `by_force`. Returns false if there is
  /// none.
  bool resume_a_group(warp& owner, bool by_force) {
    if (owner.resume_a_group(lane_path::waiting::for_convergence, by_force)) return true;
    const std::vector<lane_path> before = by_force ? owner.paths : std::vector<lane_path>{};
    const bool was_sure = (owner.doubts.maybe | owner.doubts.loose) == 0;
    const std::optional<reconvergence> met = owner.resume_a_group(lane_path::waiting::for_lanes, by_force);
    if (!met) return false;
    const step &first = code_.last_step_before(met->first.next), &last = code_.last_step_before(met->last.next);
    owner.has_met_apart = &first != &last || met->missing != 0;
    if (first.target != last.target)
      report_divergence(owner, circumstance::absent_lanes, (first.target != 0 ? first : last).instruction,
                        (first.target != 0 ? met->first : met->last).lanes,
                        (first.target != 0 ? last : first).instruction,
                        (first.target != 0 ? met->last : met->first).lanes);
    for (const lane_path& other : before)
      if (was_sure && (other.lanes & met->missing) != 0)
        report_divergence(owner, circumstance::absent_lanes, first.instruction, met->lanes, other.next - 1,
                          other.lanes & met->missing);
    if (static_cast<warp_function_kind>(first.target) == warp_function_kind::sync)
      sync_by_masks(owner, met->lanes, owner.rows[met->first.barrier_row]);
    return true;
  }

  /// For a warp that has lanes at a barrier, and no lane that can move.
  void check_split_at_barrier(const warp& owner) {
    const auto waits = std::find_if(owner.paths.begin(), owner.paths.end(),
                                    [](const lane_path& it) { return it.waits == lane_path::waiting::for_barrier; });
    const bool must_be_together = code_.last_step_before(waits->next).target == 0;
    // Lanes may exit early. But those that ran the code after the barrier have skipped it.
    const auto [store, exited] = owner.last_store_of_exited;
    for (int at = waits->next - 1; must_be_together && store >= 0 && at >= 0; at = code_.flow.nodes[at].join) {
      if (at == store) report_divergence(owner, circumstance::split_warp, waits->next - 1, waits->lanes, -1, exited);
      if (code_.flow.nodes[at].join == at) break;
    }
    for (const lane_path& other : owner.paths) {
      const bool only_exits = code_.steps[code_.first_step[other.next]].does == action::exit;
      if (other.waits == lane_path::waiting::for_lanes && (owner.doubts.loose & other.lanes) == 0) {
        report_divergence(owner, circumstance::absent_lanes, other.next - 1, other.lanes, waits->next - 1,
                          waits->lanes);
      } else if (must_be_together && other.next != waits->next &&
                 (other.waits == lane_path::waiting::for_barrier || !only_exits)) {
        report_divergence(owner, circumstance::split_warp, waits->next - 1, waits->lanes, other.next - 1, other.lanes);
      }
    }
  }

  /// Shuffles and votes order no memory.
  void call_warp_function(const step& it, const row& masks, warp& owner, lane_set lanes) {
    const auto kind = static_cast<warp_function_kind>(it.setting);
    if (kind == warp_function_kind::shuffle && lanes != every_lane) {
      cluster_.look_closer(it.instruction, lanes);
      cluster_.results.reads_unwritten = true;
    }
    if (it.in[1] < 0 && masks.lane[0] == every_lane) {
      if (kind == warp_function_kind::sync) cluster_.order.sync_lanes(owner.index, lanes, owner.alive);
      return;
    }
    const lane_set outside =
        lanes & masks.known & lanes_where([&](int lane) { return (masks.lane[lane] & lane_bits[lane]) == 0; });
    if (outside != 0)
      report_divergence(owner, circumstance::outside_mask, it.instruction, outside, -1,
                        masks.lane[first_lane(outside)]);
    if (kind == warp_function_kind::sync) sync_by_masks(owner, lanes, masks);
  }

  /// What follows on a GPU is undefined, so no race or deadlock is certain from here on.
  void report_divergence(const warp& owner, circumstance how, int instruction, lane_set lanes, int other_instruction,
                         lane_set others) {
    if (owner.doubts.maybe != 0 || !owner.forks.empty() || cluster_.disorder) return;
    cluster_.results.add({fault_kind::divergent_barrier,
                          cluster_.side(instruction, -1, owner, first_lane(lanes)),
                          cluster_.side(other_instruction, -1, owner, others == 0 ? 0 : first_lane(others)),
                          how,
                          memory_kind::shared,
                          0,
                          {lanes, others}});
    cluster_.disorder = {doubt::reason::synchronisation, instruction};
  }

 private:
  /// Lanes whose masks are unknown are assumed to include each other.
  void sync_by_masks(const warp& owner, lane_set lanes, const row& masks) {
    if ((lanes & ~masks.known) != 0) return cluster_.order.sync_lanes(owner.index, lanes, owner.alive);
    while (lanes != 0) {
      const lane_set alike = lanes & lanes_equal_to(masks, masks.lane[first_lane(lanes)]);
      cluster_.order.sync_lanes(owner.index, alike, owner.alive);
      lanes &= ~alike;
    }
  }

  cluster_state& cluster_;
  const executable& code_;
};

}  // namespace coalescing::detail::auditing
