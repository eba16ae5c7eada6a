// Runs the warps of one block, each until it waits at a barrier or has had its turn.
#pragma once

#include <coalesce/audit/run/arithmetic.hpp>
#include <coalesce/audit/run/steering.hpp>

namespace coalescing::detail::auditing {

/// A block has passed the limit of work, at this instruction.
struct endless_loop {
  int instruction;
};

inline dimensions place_of(long long number, dimensions size) {
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

class block_runner {
 public:
  tallies results;

  explicit block_runner(const run_context& context)
      : results(context.code.accesses.size()),
        context_(context),
        code_(context.code),
        memory_(context, results),
        barriers_(memory_),
        steering_(code_, memory_, barriers_) {
    const dimensions size = context.around.launch.block;
    for (int first = 0; first < size.count(); first += warp_size) {
      warp& it = fresh_.emplace_back();
      it.number = first / warp_size;
      it.rows.resize(code_.row_count);
      it.turns.resize(code_.accesses.size());
      for (int lane = 0; lane < warp_size && first + lane < size.count(); ++lane) {
        const dimensions thread = place_of(first + lane, size);
        const word ids[] = {thread.x, thread.y, thread.z};
        for (int axis = 0; axis < 3; ++axis)
          if (row* id = find(it, variables::thread_id + axis)) id->lane[lane] = ids[axis];
        if (row* id = find(it, variables::lane_id)) id->lane[lane] = lane;
        it.alive |= lane_bit(lane);
      }
      it.paths = {{0, it.alive}};
    }
  }

  /// Stops early if an assumption proves wrong, or after `work_allowed` steps.
  void run(long long number, long long work_allowed = std::numeric_limits<long long>::max()) {
    start(number);
    const long long first_instruction = results.instructions, first_work = results.work;
    while (barriers_.live_warps != 0) {
      if (barriers_.moving_warps() == 0) barriers_.release(warps_, true);
      for (warp& it : warps_) {
        if ((barriers_.moving_warps() & lane_bit(it.number)) == 0) continue;
        take_turn(it);
        barriers_.release(warps_, false);
        if (context_.revised.are_needed() || results.work - first_work > work_allowed) return memory_.finish_block();
        if (results.instructions - first_instruction > context_.around.launch.max_work)
          throw endless_loop{steering_.last_loop};
      }
    }
    memory_.finish_block();
    ++results.blocks;
  }

 private:
  static constexpr long long turn_length = 1 << 15;  // instructions, so that a warp that spins lets the others run
  static constexpr int request_work = 8;             // steps that take as long as one request
  row* find(warp& it, int variable) const {
    return code_.row_of[variable] < 0 ? nullptr : &it.rows[code_.row_of[variable]];
  }

  void start(long long number) {
    const dimensions place = place_of(number, context_.around.launch.grid);
    const auto [x, y, z] = context_.around.code.cluster;
    const word rank = place.x % x + x * (place.y % y + y * (place.z % z));
    const std::pair<int, word> ids[] = {{variables::block_id, place.x},
                                        {variables::block_id + 1, place.y},
                                        {variables::block_id + 2, place.z},
                                        {variables::cluster_rank, rank}};
    warps_ = fresh_;
    for (warp& it : warps_)
      for (const auto& [variable, id] : ids)
        if (row* target = find(it, variable)) target->lane.fill(id);
    barriers_.start_block(warps_.size());
    memory_.start_block(number, place, rank);
  }

  void take_turn(warp& it) {
    for (const long long end = results.instructions + turn_length; results.instructions < end;) {
      const auto runnable = std::find_if(it.paths.rbegin(), it.paths.rend(),
                                         [](const path& each) { return each.waits == path::waiting::no; });
      if (runnable != it.paths.rend()) {
        std::swap(*runnable, it.paths.back());
        run_path(it);
      } else if (it.resume_a_group(false)) {
        continue;
      } else if (it.lanes_that(path::waiting::for_the_others) != 0) {
        it.end_yield();
      } else if (it.lanes_that(path::waiting::for_barrier) != 0) {
        return arrive_at_barriers(it);
      } else if (it.is_done()) {
        barriers_.live_warps &= ~lane_bit(it.number);
        return;
      } else if (!it.resume_a_group(true)) {
        advance_fork(it);
      }
    }
    it.resume_a_group(false);
    if (!it.paths.empty()) std::rotate(it.paths.begin(), it.paths.end() - 1, it.paths.end());
  }

  /// The warp counts as there once none of its lanes can move.
  void arrive_at_barriers(const warp& it) {
    for (const path& each : it.paths) {
      if (each.waits != path::waiting::for_barrier) continue;
      const step& wait = code_.steps[code_.first_step[each.next] - 1];
      barriers_.arrive(wait, inputs_of(wait, it), it, each.lanes);
    }
  }

  const row* const* inputs_of(const step& it, const warp& owner) {
    for (std::size_t i = 0; i < it.in.size(); ++i)
      inputs_[i] = it.in[i] < 0 ? &code_.constants[~it.in[i]] : &owner.rows[it.in[i]];
    return inputs_;
  }

  /// Runs the warp's last path up to its next branch or wait. This loop is where the time goes.
  void run_path(warp& owner) {
    const lane_set lanes = owner.paths.back().lanes;
    const int start = owner.paths.back().next, join = owner.forks.empty() ? -1 : owner.forks.back().join;
    const step* const first = &code_.steps[code_.first_step[start]];
    const step* const stop = join < 0 ? nullptr : &code_.steps[code_.first_step[join]];
    for (const step* it = first;; ++it) {
      if (it == stop) return arrive_at_join(owner);
      const row* const* in = inputs_of(*it, owner);
      if (it->does == action::compute) {
        lane_set known = lanes;
        for (std::size_t i = 0; i < it->in.size(); ++i) known &= in[i]->known;
        row& out = owner.rows[it->out[0]];
        if (known == owner.alive) {
          evaluate(*it, in, out.lane.data());
          out.known = every_lane;
          out.same = 0;
        } else {
          compute_some_lanes(*it, in, known, lanes, out);
        }
      } else if (it->does < action::jump) {
        run_effect(*it, in, owner, lanes);
      } else {
        results.instructions += std::max(it->instruction + 1 - start, 1);
        results.work += it - first + 1;
        owner.paths.back().next = it->instruction + 1;
        return steering_.steer(*it, in, owner);
      }
    }
  }

  void run_effect(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    if (it.does == action::access) {
      results.work += request_work;
      return memory_.run(it, in, owner, lanes);
    }
    if (it.does == action::unknown) return compute_some_lanes(it, in, 0, lanes, owner.rows[it.out[0]]);
    if (it.does == action::exchange) return exchange_among_lanes(it, in, owner.doubts, lanes, owner.rows[it.out[0]]);
    const lane_set active = lanes & (true_lanes(*in[0]) | ~in[0]->known);
    if (active == 0) return;
    if (it.does == action::open_question)
      memory_.leave_open(static_cast<subject>(it.setting), it.instruction, it.origin());
    if (it.does == action::order_lanes) memory_.races.order_lanes(owner.number, active);
    if (it.does == action::commit_copies) memory_.races.commit_copies(owner.number);
    if (it.does == action::await_copies) memory_.races.await_copies(owner.number, it.setting);
  }

  const run_context& context_;
  const executable& code_;
  memory_unit memory_;
  block_barriers barriers_;
  steering steering_;
  std::vector<warp> fresh_, warps_;
  const row* inputs_[access::data + most_words_moved] = {};
};

}  // namespace coalescing::detail::auditing
