// Runs the warps of one cluster, each until it waits or its time slice ends. A block without a cluster is a cluster of
// one.
#pragma once

#include <coalesce/audit/run/effects.hpp>

namespace coalescing::detail::auditing {

/// A block has passed the limit of work, at this instruction.
struct endless_loop {
  int instruction;
};

class cluster_run {
 public:
  cluster_run(const run_context& context, workspace& kept)
      : state_(context, kept),
        code_(context.code),
        results_(kept.results),
        memory_(state_),
        mbarriers_(state_, memory_),
        engines_(state_, memory_, mbarriers_),
        steering_(state_, memory_, engines_, barriers_),
        effects_(state_, memory_, mbarriers_, engines_, steering_, warps_) {
    const dimensions size = context.around.launch.block;
    for (int rank = 0; rank < state_.blocks; ++rank) {
      barriers_.emplace_back(state_);
      for (int first = 0; first < size.count(); first += warp_size) add_warp(rank, first, size);
    }
  }

  void start(long long number) {
    state_.start(number);
    memory_.start();
    mbarriers_.start();
    engines_.start();
    warps_ = fresh_;
    for (int rank = 0; rank < state_.blocks; ++rank) {
      const dimensions place = place_of(state_.block_numbers[rank], state_.context.around.launch.grid);
      const word ids[] = {place.x, place.y, place.z};
      for (int number_in_block = 0; number_in_block < state_.warps_per_block; ++number_in_block)
        for (int axis = 0; axis < 3; ++axis)
          if (row* id = find(block_at(rank)[number_in_block], variables::block_id + axis)) id->lane.fill(ids[axis]);
      barriers_[rank].start();
    }
    instructions_ = 0;
    has_hung_ = false;
  }

  bool is_done() const {
    return has_hung_ ||
           std::all_of(barriers_.begin(), barriers_.end(), [](const block_barriers& it) { return it.live_warps == 0; });
  }

  /// Runs until it is done, or all its threads wait, or `should_stop()`. False if nothing has happened.
  template <class Test>
  bool advance(Test should_stop) {
    const long long at_start = state_.events;
    for (int idle_rounds = 0; idle_rounds <= rounds_before_yielding && !is_done();) {
      const long long before = state_.events;
      for (warp& it : warps_) {
        if ((barriers_[it.rank].moving_warps() & lane_bit(it.number)) == 0) continue;
        take_turn(it, idle_rounds);
        barriers_[it.rank].release(block_at(it.rank));
        if (should_stop()) return true;
        if (instructions_ > state_.context.around.launch.max_work * state_.blocks)
          throw endless_loop{steering_.last_loop};
      }
      idle_rounds = state_.events == before ? idle_rounds + 1 : 0;
    }
    return state_.events != at_start;
  }

  void finish() {
    if (!has_hung_) {
      memory_.peers.finish();
      memory_.groups.finish();
    }
    memory_.races.finish();
    results_.blocks += state_.blocks;
  }

  /// Whether a wait may still end by itself, as one with a limit on its tries does.
  bool may_time_out() const {
    return !state_.disorder && std::any_of(warps_.begin(), warps_.end(), [](const warp& it) {
      return it.lanes_that(lane_path::waiting::for_memory) != 0;
    });
  }

  /// Called when no thread can make progress. `is_alone` is false if clusters that were not run might have released
  /// them.
  void resolve_standstill(bool is_alone) {
    std::vector<run_fault> waits;
    doubt unless = state_.disorder;
    for (const warp& it : warps_) {
      if (it.is_done()) continue;
      if (it.doubts.maybe != 0 || !it.forks.empty()) unless = it.doubts.origin;
      waits.push_back(wait_of(it));
      if (waits.back().circumstance != circumstance::on_flag) continue;
      // While counting, what such a loop reads is unknown, and the checking run follows it.
      if (state_.is_counting() && state_.context.assumed.distrusted_accesses.count(waits.back().side.access) == 0)
        return state_.context.revised.distrust(waits.back().side.access);
      if (!is_alone) unless = {doubt::reason::other_blocks, waits.back().side.instruction};
    }
    const auto urgency = [](const run_fault& it) {
      return it.circumstance == circumstance::on_mbarrier ? (it.figures[1] != 0 || it.figures[0] < 0 ? 0 : 1)
             : it.circumstance == circumstance::on_flag   ? 1
                                                          : 2;
    };
    run_fault found =
        *std::min_element(waits.begin(), waits.end(), [&](auto& a, auto& b) { return urgency(a) < urgency(b); });
    if (unless) {
      state_.lose_order(found.side.instruction, unless);
      has_hung_ = std::exchange(state_.skips_waits, true) && found.circumstance != circumstance::on_barrier;
      if (has_hung_) results_.leave_open(subject::counters, found.side.instruction, unless);
      for (int rank = 0; rank < state_.blocks; ++rank) barriers_[rank].release(block_at(rank), true);
      return;
    }
    const auto elsewhere = std::find_if(
        waits.begin(), waits.end(), [&](const run_fault& it) { return it.side.instruction != found.side.instruction; });
    if (elsewhere != waits.end()) found.other = elsewhere->side;
    results_.add(found);
    results_.leave_open(subject::counters, found.side.instruction, {doubt::reason::deadlock, found.side.instruction});
    has_hung_ = true;
  }

 private:
  static constexpr long long turn_length = 1 << 15;  // instructions, so that a warp that spins lets the others run

  // After a round without progress, a wait on an mbarrier returns false, since it may be only a probe. After this many
  // such rounds, waiting lanes continue without the spinning ones, as on a GPU.
  static constexpr int rounds_before_yielding = 3;

  warp* block_at(int rank) { return &warps_[static_cast<std::size_t>(rank) * state_.warps_per_block]; }
  row* find(warp& it, int variable) const {
    return code_.row_of[variable] < 0 ? nullptr : &it.rows[code_.row_of[variable]];
  }

  void add_warp(int rank, int first_thread, dimensions size) {
    warp& it = fresh_.emplace_back();
    it.index = static_cast<int>(fresh_.size()) - 1;
    it.rank = rank;
    it.number = first_thread / warp_size;
    it.rows.resize(code_.row_count);
    it.turns.resize(code_.accesses.size());
    for (int lane = 0; lane < warp_size && first_thread + lane < size.count(); ++lane) {
      const dimensions thread = place_of(first_thread + lane, size);
      const word ids[] = {thread.x, thread.y, thread.z};
      for (int axis = 0; axis < 3; ++axis)
        if (row* id = find(it, variables::thread_id + axis)) id->lane[lane] = ids[axis];
      if (row* id = find(it, variables::lane_id)) id->lane[lane] = lane;
      it.alive |= lane_bit(lane);
    }
    if (row* id = find(it, variables::cluster_rank)) id->lane.fill(rank);
    it.paths = {{0, it.alive}};
  }

  run_fault wait_of(const warp& it) const {
    if (it.lanes_that(lane_path::waiting::for_memory) != 0) return it.last_wait;
    const auto waits = std::find_if(it.paths.begin(), it.paths.end(), [](const lane_path& each) {
      return each.waits == lane_path::waiting::for_barrier;
    });
    return {fault_kind::deadlock,
            state_.side(waits->next - 1, -1, it, first_lane(waits->lanes)),
            {},
            circumstance::on_barrier,
            memory_kind::shared,
            0,
            barriers_[it.rank].threads_with(it)};
  }

  void take_turn(warp& it, int idle_rounds) {
    for (lane_path& each : it.paths) {
      if (each.waits != lane_path::waiting::for_memory) continue;
      each.waits = lane_path::waiting::no;
      each.is_retrying = true;
      each.may_fail = idle_rounds > 0;
    }
    for (const long long end = instructions_ + turn_length; instructions_ < end;) {
      const auto runnable = std::find_if(it.paths.rbegin(), it.paths.rend(),
                                         [](const lane_path& each) { return each.waits == lane_path::waiting::no; });
      if (runnable != it.paths.rend()) {
        std::swap(*runnable, it.paths.back());
        run_path(it);
      } else if (steering_.warp_sync.resume_a_group(it, false)) {
        continue;
      } else if (it.lanes_that(lane_path::waiting::for_the_others) != 0) {
        it.end_yield();
      } else if (it.lanes_that(lane_path::waiting::for_memory) != 0) {
        if (idle_rounds < rounds_before_yielding || !it.resume_a_group(lane_path::waiting::for_convergence, true))
          return;
        ++state_.events;
      } else if (it.lanes_that(lane_path::waiting::for_barrier) != 0) {
        return arrive_at_barriers(it);
      } else if (it.is_done()) {
        barriers_[it.rank].live_warps &= ~lane_bit(it.number);
        return void(++state_.events);
      } else if (!steering_.warp_sync.resume_a_group(it, true)) {
        advance_fork(it);
      }
    }
    ++state_.events;
    if (!steering_.warp_sync.resume_a_group(it, false) && it.has_yielded)
      it.resume_a_group(lane_path::waiting::for_convergence, true);
    if (!it.paths.empty()) std::rotate(it.paths.begin(), it.paths.end() - 1, it.paths.end());
  }

  /// A warp arrives at a barrier once none of its lanes can make progress.
  void arrive_at_barriers(const warp& it) {
    if (it.paths.size() > 1 || it.last_store_of_exited.first >= 0) steering_.warp_sync.check_split_at_barrier(it);
    for (const lane_path& each : it.paths) {
      if (each.waits != lane_path::waiting::for_barrier) continue;
      const step& wait = code_.last_step_before(each.next);
      barriers_[it.rank].arrive(wait, inputs_of(wait, it), it, each.lanes);
    }
  }

  const row* const* inputs_of(const step& it, const warp& owner) {
    for (std::size_t i = 0; i < it.in.size(); ++i)
      inputs_[i] = it.in[i] < 0 ? &code_.constants[~it.in[i]] : &owner.rows[it.in[i]];
    return inputs_;
  }

  void count(const warp& owner, int first, int end, long long steps) {
    instructions_ += std::max(end - first, 1);
    results_.instructions += end - first;
    results_.work += steps;
    const path_observer* observer = state_.context.watching.paths;
    if (observer != nullptr && first < end && state_.is_observed(owner))
      (*observer)(owner.number, first, end, owner.forks.empty());
  }

  /// Runs the warp's last path up to its next branch or wait. This loop is where the time goes.
  void run_path(warp& owner) {
    const lane_set lanes = owner.paths.back().lanes;
    const int start = owner.paths.back().next, join = owner.forks.empty() ? -1 : owner.forks.back().join;
    const step* const first = &code_.steps[code_.first_step[start]];
    const step* const stop = join < 0 ? nullptr : &code_.steps[code_.first_step[join]];
    const row* const constants = code_.constants.data();
    row* const rows = owner.rows.data();
    for (const step* it = first;; ++it) {
      if (it == stop) {
        count(owner, start, std::max(join, start), it - first);
        return arrive_at_join(owner);
      }
      const row** in = inputs_;
      lane_set known = lanes;
      for (const int index : it->in) known &= (*in++ = index < 0 ? constants + ~index : rows + index)->known;
      in = inputs_;
      if (it->does == action::compute) {
        row& out = rows[it->out[0]];
        if (known == owner.alive && it->shortcut != shortcut::approximates) {
          evaluate(*it, in, out.lane.data());
          out.known = every_lane;
          out.same = 0;
        } else {
          compute_some_lanes(*it, in, known, lanes, out);
        }
      } else if (it->does >= action::jump) {
        count(owner, start, std::max(it->instruction, start) + 1, it - first + 1);
        owner.paths.back().next = it->instruction + 1;
        owner.paths.back().is_retrying = owner.paths.back().may_fail = false;
        return steering_.steer(*it, in, owner);
      } else if (!effects_.run(*it, in, owner,
                               lanes)) {  // the instruction has written no register yet, and is repeated
        count(owner, start, it->instruction, it - first + 1);
        owner.paths.back().next = it->instruction;
        owner.paths.back().waits = lane_path::waiting::for_memory;
        return;
      }
    }
  }

  cluster_state state_;
  const executable& code_;
  tallies& results_;
  memory_unit memory_;
  mbarrier_table mbarriers_;
  engines engines_;
  std::vector<block_barriers> barriers_;  // of each block
  steering steering_;
  std::vector<warp> fresh_, warps_;
  effects effects_;
  const row* inputs_[memory_access::data + most_words_moved] = {};
  long long instructions_ = 0;
  bool has_hung_ = false;
};

}  // namespace coalescing::detail::auditing
