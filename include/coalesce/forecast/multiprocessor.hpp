// Simulates one multiprocessor, instruction by instruction, as its warps follow paths that are known beforehand.
//
// Each of four schedulers issues one instruction a cycle, from the oldest of its warps that neither stalls, nor waits
// for a scoreboard or a barrier, nor needs a busy pipe. Every queue is first in, first out, so the time at which an
// instruction ends is known when it issues.
#pragma once

#include <coalesce/forecast/memory_queues.hpp>
#include <coalesce/forecast/paths.hpp>
#include <coalesce/support/compiler.hpp>

#include <limits>

namespace coalescing::detail::forecasting {

struct simulation {
  const launch_paths& paths;
  const std::vector<traced_site>& sites;
  core_rates core;
  memory_setting memory;
  std::size_t resident_blocks;
  double dispatch_cycles, block_latency;
  std::vector<bool> is_ideal;  // by stream: its requests take the cycles that they would without excess
  bool has_limits = true;      // if false, warps never contend, and only latencies remain
};

class multiprocessor {
 public:
  static constexpr std::size_t schedulers = 4;

  memory_queues memory;
  std::vector<double> starts;  // of each block, in cycles
  double end = 0;

  /// Runs this many blocks, which cycle through the sampled paths.
  multiprocessor(const simulation& on, std::size_t blocks)
      : memory(on.memory), on_(on), blocks_(std::min(blocks, on.resident_blocks)), wanted_(blocks) {
    for (block& it : blocks_) start(it, 0);
    for (;;) {
      std::size_t next = 0;
      double soonest = never;
      for (std::size_t i = 0; i < schedulers; ++i) {  // with no branch, since none could be predicted
        next = schedulers_[i].now < soonest ? i : next;
        soonest = std::min(soonest, schedulers_[i].now);
      }
      if (soonest == never) break;
      advance(schedulers_[next]);
    }
    end = std::max(end, memory.drained());
  }

 private:
  using role = timed_instruction::role;
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct block;
  struct scheduler;

  struct warp {
    block* owner;
    scheduler* issuer;
    const warp_path* path;
    double ready;  // `never` at a barrier
    const timed_instruction* next = nullptr;
    double* pipe_free = nullptr;  // of `next`
    double queue = 0;             // before that pipe
    std::size_t stretch = 0, next_request = 0;
    int instruction = 0;
    double copies_done = 0;
    std::array<std::array<double, 8>, timed_instruction::scoreboards> done{};  // the latest on each scoreboard, a ring
    std::array<unsigned, timed_instruction::scoreboards> counted{};

    void count(unsigned char board, double until) {
      until = std::max(until, released(board, 0));
      done[board][++counted[board] % 8] = until;
    }
    double released(unsigned char board, unsigned may_remain) const {
      return may_remain >= 8 ? 0 : done[board][(counted[board] - may_remain) % 8];
    }
  };

  struct block {
    const block_paths* paths = nullptr;
    std::uint64_t number = 0;
    std::vector<warp> warps;
    std::size_t live = 0, waiting = 0;
    double barrier_done = 0, done = 0;
  };

  struct scheduler {
    double now = never, free = 0;
    std::vector<warp*> warps;  // the oldest first
    std::array<double, pipe_count> pipes_free{};
  };

  void fetch(warp& it) {
    it.next = &on_.paths.code[static_cast<std::size_t>(it.instruction)];
    const pipe which = it.next->pipe;
    it.pipe_free =
        &(which >= pipe::load_store ? schedulers_[0] : *it.issuer).pipes_free[static_cast<std::size_t>(which)];
    it.queue = queue_before(which);
  }

  static void wake(warp& it, double ready) {
    it.ready = ready;
    it.issuer->now = std::min(it.issuer->now, std::max(ready, it.issuer->free));
  }

  void start(block& it, double earliest) {
    const double now = starts.empty() ? 0 : std::max(earliest, starts.back() + on_.dispatch_cycles);
    it = {&on_.paths.blocks[starts.size() % on_.paths.blocks.size()], starts.size(), std::move(it.warps), 0, 0, 0, now};
    starts.push_back(now);
    it.warps.clear();
    it.warps.reserve(it.paths->warps.size());
    for (const warp_path& path : it.paths->warps) {
      if (path.stretches.empty()) continue;
      scheduler& issuer = *std::min_element(schedulers_.begin(), schedulers_.end(), [](const auto& a, const auto& b) {
        return a.warps.size() < b.warps.size();
      });
      warp& added = it.warps.emplace_back(warp{&it, &issuer, &path, now});
      added.instruction = path.stretches[0].first;
      fetch(added);
      issuer.warps.push_back(&added);
      wake(added, now);
      ++it.live;
    }
    if (it.live == 0) finish(it);
  }

  void finish(block& it) {
    end = std::max(end, it.done);
    if (starts.size() < wanted_) start(it, it.done + on_.block_latency);
  }

  /// Issues one instruction, or else moves on to the time when one can issue.
  void advance(scheduler& it) {
    double soonest = never;
    for (warp* each : it.warps) {
      const double now = it.now;
      const double ready = std::max(each->ready, *each->pipe_free - each->queue);
      if (ready <= now) {
        it.now = it.free = now + (on_.has_limits ? issue_cycles(*each->next) : 0);
        return issue(*each, now);
      }
      soonest = std::min(soonest, ready);
    }
    it.now = soonest;
  }

  /// The depth of a pipe's queue, in cycles. A fixed-latency pipe has no queue, and its value only absorbs rounding.
  double queue_before(pipe it) const {
    if (it == pipe::wgmma) return never;
    return it >= pipe::special && it != pipe::mma ? 2 * on_.core.shared_latency : 0.9;
  }

  void issue(warp& it, double now) {
    const timed_instruction& what = *it.next;
    double& free = *it.pipe_free;
    const double begin = std::max(free, now);
    double busy = busy_cycles(what, on_.core);
    double done = begin + (what.does == role::fence     ? on_.memory.l2.latency
                           : what.pipe == pipe::special ? on_.core.special_latency
                                                        : on_.core.shared_latency);
    if (what.pipe == pipe::wgmma) done += busy;
    take_requests(it, begin, busy, done);
    if (on_.has_limits) free = begin + busy;

    if (what.does == role::copy) it.copies_done = std::max(it.copies_done, done);
    if (what.sources != timed_instruction::no_scoreboard) it.count(what.sources, begin + on_.core.shared_latency / 2);
    if (what.result != timed_instruction::no_scoreboard)
      it.count(what.result, what.does == role::commit ? it.copies_done : done);
    it.ready = std::max(now + what.stall, it.released(what.awaited, what.may_remain));
    block& owner = *it.owner;
    if (!step(it)) return retire(it);
    if (what.does != role::block_barrier) return;
    it.ready = never;
    owner.barrier_done = std::max(owner.barrier_done, begin + busy + on_.core.barrier_latency);
    ++owner.waiting;
    release_barrier(owner);
  }

  /// An instruction has no request if no lane takes part, and may have several.
  void take_requests(warp& it, double begin, double& busy, double& done) {
    const block_trace& trace = it.owner->paths->trace;
    double cycles = 0;
    for (const std::size_t last = it.path->stretches[it.stretch].end_request;
         it.next_request < last && it.path->requests[it.next_request].instruction <= it.instruction;
         ++it.next_request) {
      const traced_request& asked = trace.requests[it.path->requests[it.next_request].request];
      const traced_site& from = on_.sites[static_cast<std::size_t>(asked.site)];
      const int own = on_.is_ideal[stream_of(from.memory, from.writes())] ? asked.ideal_cycles : asked.cycles;
      // The two ends of a copy pass together.
      cycles = is_copy(from.op) ? std::max<double>(cycles, own) : cycles + own;
      busy = from.space == space::constant ? cycles * on_.core.address_cycles : cycles;
      const double served = begin + std::max(cycles - 1, 0.0);
      done = std::max(done, from.space == space::global ? memory.serve(trace, asked, from, it.owner->number, served)
                                                        : served + on_.core.shared_latency);
      // Stores stall the pipe only when the queues before L2 and DRAM are full.
      if (from.space == space::global && from.writes())
        busy = std::max(busy, memory.drained() - begin - 3 * on_.memory.dram.latency);
    }
  }

  /// Moves a warp to its next instruction, if it has one.
  bool step(warp& it) {
    if (++it.instruction == it.path->stretches[it.stretch].end) {
      if (++it.stretch == it.path->stretches.size()) return false;
      const int target = it.path->stretches[it.stretch].first;
      if (std::exchange(it.instruction, target) != target) it.ready += it.next->stall;  // a taken branch stalls twice
    }
    fetch(it);
    it.ready = std::max(it.ready, awaited_by_next(it));
    return true;
  }

  static double awaited_by_next(const warp& it) {
    double until = 0;
    for (unsigned rest = it.next->waits; rest != 0; rest &= rest - 1)
      until = std::max(until, it.released(static_cast<unsigned char>(COALESCE_DETAIL_CTZ(rest)), 0));
    return until;
  }

  /// A barrier does not wait for warps that have ended.
  static void release_barrier(block& it) {
    if (it.waiting != it.live) return;
    it.waiting = 0;
    for (warp& each : it.warps)
      if (each.next != nullptr) wake(each, std::max(it.barrier_done, awaited_by_next(each)));
  }

  void retire(warp& it) {
    block& owner = *it.owner;
    std::vector<warp*>& others = it.issuer->warps;
    others.erase(std::find(others.begin(), others.end(), &it));
    it.next = nullptr;
    for (unsigned char board = 0; board < timed_instruction::scoreboards; ++board)
      it.ready = std::max(it.ready, it.released(board, 0));
    owner.done = std::max(owner.done, it.ready);
    if (--owner.live == 0) return finish(owner);
    owner.barrier_done = std::max(owner.barrier_done, it.ready);
    release_barrier(owner);
  }

  const simulation& on_;
  std::array<scheduler, schedulers> schedulers_;
  std::vector<block> blocks_;
  std::size_t wanted_;
};

}  // namespace coalescing::detail::forecasting
