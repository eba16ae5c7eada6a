// The mbarriers of a cluster. A phase ends when its pending arrivals and its transaction count are both zero.
//
// An asynchronous operation signals its barrier as soon as it is issued, which is one order that the GPU may choose.
// The vector clocks decide whether it is complete for a thread: the thread must have observed the end of its phase.
#pragma once

#include <coalesce/audit/run/memory_unit.hpp>

namespace coalescing::detail::auditing {

class mbarrier_table {
 public:
  mbarrier_table(cluster_state& cluster, memory_unit& memory)
      : cluster_(cluster), order_(cluster.order), memory_(memory) {}

  void start() { all_.clear(); }

  /// Writes each lane's result to `out`. Returns false if a wait has not passed; with `may_fail`, the lanes get false
  /// instead.
  bool run(const step& it, const row* const* in, warp& owner, lane_set lanes, bool may_fail, row& out) {
    const auto operation = static_cast<mbarrier_operation>(it.setting);
    placement& place = place_for(it.target, owner);
    find_lanes(place, *in[mbarrier_input::guard], lanes, owner);
    const bool only_reads = operation == mbarrier_operation::wait || operation == mbarrier_operation::read_phase;
    out = filled_with(truth(operation == mbarrier_operation::wait));
    if (place.lanes == 0 || (operation == mbarrier_operation::wait && it.out[0] < 0)) return true;
    if (place.sure != place.lanes && !only_reads) cluster_.lose_order(it.instruction, place.lanes_doubt);
    for (int input = mbarrier_input::address; input <= mbarrier_input::blocks; ++input) {
      if ((place.lanes & ~in[input]->known) == 0) continue;
      cluster_.check_defined(*in[input], place.sure, it.instruction, owner, circumstance::to_address);
      cluster_.lose_order(it.instruction, in[input]->origin);
      if (operation != mbarrier_operation::wait) out = unknown_row(in[input]->origin);
      return true;
    }
    // One instruction with a uniform address serves all lanes, any of which may be the elected thread in the source.
    if (operation == mbarrier_operation::initialize && cluster_.context.around.architecture >= 90)
      order_.sync_lanes(owner.index, place.lanes, owner.alive);

    const row& address = *in[mbarrier_input::address];
    for (lane_set rest = place.lanes; rest != 0;) {
      const int leader = first_lane(rest);
      const lane_set alike = rest & lanes_equal_to(address, address.lane[leader]);
      rest &= ~alike;
      const shared_place at = shared_place_of(address.lane[leader], cluster_, owner.rank);
      if (only_reads) {
        if (!read(operation, {owner.rank, at.address}, in, owner, alike, may_fail, out)) return false;
        continue;
      }
      const word blocks = in[mbarrier_input::blocks]->lane[leader];
      for_each_lane(blocks != 0 ? blocks & ((1U << cluster_.blocks) - 1) : lane_bit(at.rank), [&](int rank) {
        change(operation, {rank, at.address}, in, owner, alike, out);
      });
    }
    return true;
  }

  /// For the bytes that a copy delivers; `bytes` is empty if they are not known. Gives the copy's completion.
  completion deliver(int access_index, shared_place at, const warp& owner, lane_set lane,
                     std::optional<long long> bytes) {
    placement& place = place_for(access_index, owner);
    place.lanes = place.sure = lane;
    mbarrier* const it = touch(at, owner, lane, false, false);
    if (it == nullptr) return {};
    const completion done{never, it->slot, it->phases + 1};
    it->bytes -= bytes.value_or(0);
    it->ignores_bytes = it->ignores_bytes || !bytes;
    advance(*it);
    return done;
  }

  /// The deadlock to report for the last wait that did not pass.
  run_fault last_wait;

 private:
  struct mbarrier {
    long long expected = 0, pending = 0, bytes = 0;
    word parity = 0;
    instant phases = 0;  // that have ended, through all initialisations
    int slot = -1;
    bool is_valid = false, ignores_bytes = false;
    vector_clock gathered;
    shared_clock completed;
  };

  placement& place_for(int access_index, const warp& owner) {
    place_.index = access_index;
    place_.instruction = &cluster_.access_at(access_index);
    place_.memory = memory_kind::shared;
    place_.warp = owner.index;
    return place_;
  }

  /// Checks and logs the access to the barrier's eight bytes. Null if there is no barrier.
  mbarrier* touch(shared_place at, const warp& owner, lane_set lanes, bool may_be_invalid, bool visits = true) {
    place_.rank = at.rank;
    if (!memory_.check_range(place_, owner, first_lane(lanes), at.address, 8, 8)) {
      if (!cluster_.disorder) cluster_.disorder = {doubt::reason::synchronisation, place_.what().instruction};
      return nullptr;
    }
    const bool initializes = place_.what().writes();
    const lane_set logged = initializes ? lane_bit(first_lane(lanes)) : lanes;
    const int pending = initializes ? cluster_.add_completion(memory_.peers.by_next_barrier(owner.index, lanes)) : -1;
    if (memory_.races.begin(place_, logged, -1, {}, pending))
      for_each_line(at.address, 8, [&](long long line, line_mask bytes) { memory_.races.add(line, bytes); });
    if (at.rank != owner.rank && visits) memory_.peers.visit(place_, owner, lanes, at.address);

    mbarrier& it = all_[{at.rank, at.address}];
    if (it.slot < 0) it.slot = order_.new_slot();
    if (at.address < 0 && !it.is_valid) {  // tcgen05.alloc's own, on which the first block of a pair does not wait
      initialize(it, 1);
      it.parity = at.rank % 2 == 0 ? 1 : 0;
    }
    if (it.is_valid || initializes) return &it;
    if (may_be_invalid) return nullptr;
    if (!cluster_.disorder) {
      const fault_side side = cluster_.side(place_.what().instruction, place_.index, owner, first_lane(lanes));
      cluster_.results.add(
          {fault_kind::uninitialized, side, side, circumstance::to_mbarrier, memory_kind::shared, at.address});
    }
    cluster_.skips_waits = true;
    return nullptr;
  }

  static void initialize(mbarrier& it, long long arrivals) {
    it.expected = it.pending = arrivals;
    it.bytes = it.parity = 0;
    it.is_valid = true;
    it.completed = nullptr;
  }

  void advance(mbarrier& it) {
    ++cluster_.events;
    if (it.pending != 0 || (it.bytes != 0 && !it.ignores_bytes)) return;
    it.gathered.raise(it.slot, 1, ++it.phases);
    it.completed = std::make_shared<const vector_clock>(it.gathered);
    it.pending = it.expected;
    it.bytes = 0;
    it.parity ^= 1;
  }

  bool read(mbarrier_operation operation, shared_place at, const row* const* in, warp& owner, lane_set lanes,
            bool may_fail, row& out) {
    const row& parity = *in[mbarrier_input::count];
    // A wait that is repeated is logged once more when it passes.
    const auto found = all_.find({at.rank, at.address});
    const bool is_open = found != all_.end() && found->second.is_valid && operation == mbarrier_operation::wait &&
                         (lanes & lanes_equal_to(parity, found->second.parity)) != 0;
    const mbarrier* const it = is_open ? &found->second : touch(at, owner, lanes, true);
    last_wait = {fault_kind::deadlock,
                 cluster_.side(place_.what().instruction, place_.index, owner, first_lane(lanes)),
                 {},
                 circumstance::on_mbarrier,
                 memory_kind::shared,
                 at.address,
                 {it != nullptr ? it->pending : -1, it != nullptr ? it->bytes : 0}};
    lane_set passed = lanes;
    if (operation == mbarrier_operation::read_phase) {
      assign(out,
             cluster_.skips_waits ? unknown_row({doubt::reason::synchronisation, place_.what().instruction})
                                  : filled_with(it != nullptr ? it->parity << 31 : 0),
             lanes);
    } else if (!cluster_.skips_waits) {
      passed = it == nullptr ? 0 : lanes & ~lanes_equal_to(parity, it->parity);
      if (passed != lanes && !may_fail) return false;
      assign(out, filled_with(0), lanes & ~passed);
    }
    if (it != nullptr) order_.acquire(owner.index, passed, it->completed);
    return true;
  }

  void change(mbarrier_operation operation, shared_place at, const row* const* in, warp& owner, lane_set lanes,
              row& out) {
    const bool is_for_products = operation == mbarrier_operation::arrive_after_products;
    if (is_for_products) {
      order_.sync_lanes(owner.index, lanes, owner.alive);
      lanes = lane_bit(first_lane(lanes));
    }
    mbarrier* const it = touch(at, owner, lanes, operation == mbarrier_operation::invalidate, !is_for_products);
    if (it == nullptr) return;
    ++cluster_.events;
    if (operation == mbarrier_operation::initialize)
      return initialize(*it, in[mbarrier_input::count]->lane[first_lane(lanes)]);
    if (operation == mbarrier_operation::invalidate) return void(it->is_valid = false);

    if (is_for_products) it->gathered.raise(memory_.groups.tensor_core_slot(owner), 1, order_.now());
    if (operation == mbarrier_operation::arrive_after_copies) {
      memory_.groups.signal_copies(owner, lanes, it->slot, it->phases + 1);
    } else {
      order_.publish(owner.index, lanes, it->gathered);
    }
    for_each_lane(lanes, [&](int lane) {
      const int count = static_cast<int>(in[mbarrier_input::count]->lane[lane]);
      out.lane[lane] = state_of(*it);
      it->bytes += static_cast<int>(in[mbarrier_input::bytes]->lane[lane]);
      if (operation == mbarrier_operation::arrive_and_drop) it->expected -= count;
      it->pending -= count;
      advance(*it);
    });
  }

  /// The high word, which has the phase and the pending count.
  word state_of(const mbarrier& it) const {
    const auto pending = static_cast<word>(it.pending);
    return it.parity << 31 | ((0 - pending) << (cluster_.context.around.architecture >= 90 ? 11 : 0) & 0x7fffffff);
  }

  cluster_state& cluster_;
  clocks& order_;
  memory_unit& memory_;
  std::map<std::pair<int, long long>, mbarrier> all_;  // by block and address
  placement place_;
};

}  // namespace coalescing::detail::auditing
