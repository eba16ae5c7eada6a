// Compares an access with earlier ones to the same bytes, in shared or in global memory.
//
// Two of them race if neither happens before the other, one writes, and they are not both atomic. If they are ordered
// but go through different proxies, they need a proxy fence between them.
#pragma once

#include <coalesce/audit/run/contents.hpp>

namespace coalescing::detail::auditing {

/// What is known of the values that a store's lanes write.
struct written_values {
  lane_set unchanged = 0;  // write what is there already
  lane_set changed = 0;    // write something else
  bool is_uniform = false;
};

inline touch_kind kind_of_touch(const memory_access& it, memory_kind memory) {
  const bool is_atomic_for_all = it.scope == atomic_scope::device && it.is_atomic_by_itself();
  return it.writes(memory)   ? (is_atomic_for_all ? atomic_write : plain_write)
         : is_atomic_for_all ? atomic_read
                             : plain_read;
}

/// The part of `race_detector` that decides whether two accesses race. That class sets the current access and finds
/// earlier ones.
class conflict_judge {
 protected:
  conflict_judge(cluster_state& cluster, memory_contents& contents)
      : cluster_(cluster), order_(cluster.order), contents_(contents), around_(cluster.context.around) {}

  const memory_access& what() const { return request_->what(); }
  const memory_access& access_of(const touch& it) const { return cluster_.access_at(it.access); }

  completion completion_of(const touch& it) const {
    if (it.pending < 0) return {it.time};
    completion done = cluster_.kept.completions[it.pending];
    if (done.is_only_for_copies && !what().is_asynchronous_proxy()) done.slot = -1;
    return done;
  }

  /// The lanes of an earlier access that do not happen before threads with this clock. They may include those same
  /// threads.
  lane_set unordered(const touch& earlier, const completion& done, const vector_clock* clock) const {
    if (earlier.cluster != now_.cluster)
      return cluster_.kept.flags.unordered(clock, earlier.cluster, earlier.warp, earlier.lanes, done);
    return order_.is_below_floor(earlier.warp, done.time, now_.warp)
               ? 0
               : unknown_to(clock, earlier.warp, earlier.lanes, done);
  }

  bool is_unordered(const touch& earlier) const {
    const auto& groups = order_.groups_of(now_.warp);
    return earlier.lanes != 0 && std::any_of(groups.begin(), groups.end(), [&](const clocks::lane_group& it) {
             return (it.lanes & now_.lanes) != 0 && unordered(earlier, completion_of(earlier), it.clock.get()) != 0;
           });
  }

  /// A plain write replaces the accesses that it overwrites, since whatever races with them later also races with it.
  /// The exception is a later store of the same value, so the last store of a different value is kept too.
  void compare_with(std::vector<touch>& list, bool is_whole) {
    const bool replaces = now_.kind == plain_write && !what().is_atomic_by_itself() &&
                          !(what().is_volatile && is_flag_) && request_->sure == request_->lanes;
    line_mask changed = 0;
    const bool keeps_last =
        replaces && what().has_data && now_.shape != nullptr && !list.empty() && is_write(list[0].kind);
    for_each_lane(keeps_last ? now_.lanes & ~values_.unchanged : 0, [&](int lane) { changed |= now_.bytes_of(lane); });
    bool has_gaps = false;
    const std::size_t count = list.size();
    for (std::size_t i = is_whole || count < recent_atomics ? 0 : count - recent_atomics; i < count; ++i) {
      touch& earlier = list[i];
      if ((earlier.bytes & now_.bytes) == 0) continue;
      is_repeat_ = false;
      compare(earlier);
      if (is_repeat_) earlier.is_repeated = true;
      if (!replaces || (is_repeat_ && i < most_repeats)) continue;
      touch old = earlier;
      old.bytes &= earlier.is_replaced ? 0 : changed;
      old.is_replaced = true;
      earlier.bytes &= ~(earlier.is_replaced && values_.unchanged == now_.lanes ? 0 : now_.bytes);
      has_gaps = has_gaps || earlier.bytes == 0;
      if (old.bytes != 0) list.push_back(old);
    }
    if (has_gaps)
      list.erase(std::remove_if(list.begin(), list.end(), [](const touch& it) { return it.bytes == 0; }), list.end());
  }

  void compare(const touch& earlier) {
    const bool is_own_warp = earlier.warp == now_.warp && earlier.cluster == now_.cluster;
    const bool may_race =
        !are_atomic_together(earlier) && !((earlier.is_repeated || earlier.is_replaced) && !is_write(now_.kind));
    if (!may_race && (!guards_values_ || is_own_warp)) return;
    const completion done = completion_of(earlier);
    const bool has_same_lanes = is_own_warp && done.time != never && earlier.shape == now_.shape &&
                                earlier.line == now_.line && now_.shape != nullptr && !now_.shape->overlaps;
    bool has_raced = false;
    for (const clocks::lane_group& group : order_.groups_of(now_.warp)) {
      if (has_same_lanes || (group.lanes & now_.lanes) == 0) continue;
      const lane_set open = unordered(earlier, done, group.clock.get());
      if (open == 0) continue;
      if (guards_values_ && !is_own_warp) guard_values(earlier);
      if (may_race)
        has_raced =
            compare_lanes(earlier, open, group.lanes & now_.lanes, is_own_warp && done.time != never) || has_raced;
    }
    if (what().is_asynchronous_proxy() && !has_raced && may_race) check_proxy_fence(earlier, done);
  }

  /// In shared memory, the store that a polling load waits for is a plain STS. Any thread may initialise an mbarrier.
  bool are_atomic_together(const touch& earlier) const {
    const memory_access &a = access_of(earlier), &b = what();
    if (a.agent == agent::tensor_core && b.agent == agent::tensor_core) return true;  // products are made in order
    if (request_->memory == memory_kind::shared && (a.polls || b.polls ||
                                                    (a.agent == agent::mbarrier && b.agent == agent::mbarrier &&
                                                     earlier.kind == now_.kind && a.width == 8 && b.width == 8)))
      return true;
    if (a.scope == atomic_scope::none || b.scope == atomic_scope::none) return false;
    if (!is_flag_ && !(a.is_atomic_by_itself() && b.is_atomic_by_itself())) return false;
    return std::min(a.scope, b.scope) == atomic_scope::device || request_->memory == memory_kind::shared ||
           (earlier.cluster == now_.cluster && order_.rank_of(earlier.warp) == order_.rank_of(now_.warp));
  }

  /// In the counting run, marks as unknown the values that depend on the order of two accesses: a load's result, or
  /// what two stores leave.
  void guard_values(const touch& earlier) {
    for (const auto& [reader, writer] : {std::pair<const touch*, const touch*>(&earlier, &now_),
                                         std::pair<const touch*, const touch*>(&now_, &earlier)}) {
      const memory_access &load = access_of(*reader), &store = access_of(*writer);
      if (!is_write(writer->kind) || !writer->changes) continue;
      if (load.atomic == atomic_kind::spin && is_write(earlier.kind) && is_write(now_.kind))
        cluster_.results.sites[site_of(reader->access, request_->memory)].weaken(
            certainty::unknown, false, {doubt::reason::contention, load.instruction});
      if (!load.needs_values || load.starts_spin || (is_write(reader->kind) && !is_atomic(load.operation))) continue;
      store.has_data || store.agent == agent::mbarrier ? cluster_.context.revised.distrust(reader->access)
                                                       : contents_.want_store(store.instruction);
    }
    const auto commutes = [](const memory_access& it) {
      return is_atomic(it.operation) && it.atomic < atomic_kind::exchange;
    };
    if (is_write(earlier.kind) && is_write(now_.kind) && now_.changes &&
        !(commutes(access_of(earlier)) && commutes(what())))
      contents_.forget(request_->memory, request_->rank, address_, earlier.bytes & now_.bytes,
                       {doubt::reason::order, what().instruction});
  }

  /// Looks for two threads that touch the same byte, and returns whether it found any. With `is_in_program_order`, a
  /// thread's own accesses are ordered.
  bool compare_lanes(const touch& earlier, lane_set its_lanes, lane_set lanes, bool is_in_program_order) {
    const bool is_one_request = &earlier == &now_;
    const bool are_copies = is_copy(what().operation) && is_copy(access_of(earlier).operation) &&
                            earlier.warp == now_.warp && earlier.cluster == now_.cluster;
    std::array<line_mask, warp_size> theirs;
    cluster_.results.work += 2;
    lane_set present = 0;
    for_each_lane(its_lanes, [&](int lane) {
      present |= (theirs[lane] = earlier.bytes_of(lane) & now_.bytes) != 0 ? lane_bit(lane) : 0;
    });
    bool has_met = false;
    for (; lanes != 0 && present != 0; lanes &= lanes - 1) {
      const int lane = first_lane(lanes);
      const line_mask own = now_.bytes_of(lane);
      lane_set others = is_one_request                      ? present & (lane_bit(lane) - 1)
                        : is_in_program_order || are_copies ? present & ~lane_bit(lane)
                                                            : present;
      for (; own != 0 && others != 0; others &= others - 1) {
        const int other = first_lane(others);
        if ((own & theirs[other]) == 0) continue;
        has_met = true;
        if (judge(earlier, other, lane, first_byte(own & theirs[other]))) return true;
        break;
      }
    }
    return has_met;
  }

  run_fault fault_between(fault_kind kind, const touch& earlier, int other_lane, int lane, int byte) const {
    const auto side_of = [&](const touch& it, int its_lane) {
      return fault_side{access_of(it).instruction, it.access, around_.block_of(it.cluster, order_.rank_of(it.warp)),
                        it.warp % cluster_.warps_per_block * warp_size + its_lane};
    };
    return {kind,           side_of(now_, lane), side_of(earlier, other_lane), circumstance::none, request_->memory,
            address_ + byte};
  }

  /// Handles two unordered accesses to one byte. Returns false if the conflict is benign, or may not happen.
  bool judge(const touch& earlier, int other_lane, int lane, int byte) {
    const memory_access &first = access_of(earlier), &second = what();
    doubt unless;
    if (request_->memory == memory_kind::shared && address_ < 0) return true;  // the toolkit's own records
    if (is_write(earlier.kind) && is_write(now_.kind) && now_.shape != nullptr && earlier.shape != nullptr &&
        !is_atomic(first.operation) && !is_atomic(second.operation)) {
      // Threads that write the same value are a benign race, as in `if (done) flag = 1`.
      const bool is_one_request = &earlier == &now_;
      const std::vector<sole_value>& stored = cluster_.kept.stored;
      if ((first.width == second.width && stored[earlier.access].equals(stored[now_.access])) ||
          (!earlier.is_replaced &&
           ((values_.unchanged & lane_bit(lane)) != 0 || (is_one_request && values_.is_uniform)))) {
        is_repeat_ = true;
        return false;
      }
      if (is_one_request && guards_values_)
        contents_.forget(request_->memory, request_->rank, address_, now_.bytes_of(lane),
                         {doubt::reason::order, second.instruction});
      if ((earlier.is_replaced || (values_.changed & lane_bit(lane)) == 0) &&
          (want_values(first) || earlier.access == now_.access))
        unless = {doubt::reason::equal_values, second.instruction};
    }
    if (earlier.cluster != now_.cluster && cluster_.is_counting()) {
      cluster_.results.contested_buffers.insert(around_.buffer_near(address_));
      return true;
    }
    if ((earlier.sure & lane_bit(other_lane)) == 0) unless = {doubt::reason::contents, first.instruction};
    if ((request_->sure & lane_bit(lane)) == 0) unless = request_->lanes_doubt;
    if (cluster_.context.code.hides_wmma && earlier.warp == now_.warp && earlier.cluster == now_.cluster &&
        earlier.pending < 0)
      unless = {doubt::reason::synchronisation, second.instruction};
    if (cluster_.disorder) unless = cluster_.disorder;
    if (unless) {
      cluster_.results.leave_open(subject::races, second.instruction, unless);
      return unless.why != doubt::reason::equal_values || cluster_.is_counting();
    }
    run_fault found = fault_between(fault_kind::race, earlier, other_lane, lane, byte);
    if (completion_of(earlier).time == never) found.circumstance = circumstance::in_flight;
    cluster_.results.add(found);
    return true;
  }

  /// Requests that the values of two stores be computed. Returns false if they already are.
  bool want_values(const memory_access& first) {
    if (first.has_data && what().has_data && contents_.tracks(request_->memory, address_) && !cluster_.is_counting())
      return false;
    cluster_.look_closer(what().instruction, static_cast<std::uint64_t>(first.instruction));
    if (cluster_.is_counting()) return true;
    for (const memory_access* it : {&first, &what()}) contents_.want_store(it->instruction);
    const int buffer = request_->memory == memory_kind::global ? around_.buffer_near(address_) : -1;
    if (buffer >= 0) cluster_.context.revised.watch(buffer);
    return true;
  }

  /// The PTX ISA requires the fence after any ordinary access. Much working code omits it after a read or after
  /// cp.async.
  void check_proxy_fence(const touch& earlier, const completion& done) {
    const memory_access& first = access_of(earlier);
    if (first.agent != agent::thread || first.is_in_tensor_memory || earlier.cluster != now_.cluster ||
        done.time == never || cluster_.disorder)
      return;
    const int lane = first_lane(now_.lanes);
    const lane_set unfenced = cluster_.fences.without_proxy_fence(order_, earlier.warp, earlier.sure & earlier.lanes,
                                                                  done.time, now_.warp, lane);
    for (lane_set rest = (now_.sure & lane_bit(lane)) != 0 ? unfenced : 0; rest != 0; rest &= rest - 1) {
      const line_mask shared = earlier.bytes_of(first_lane(rest)) & now_.bytes;
      if (shared == 0) continue;
      run_fault found =
          fault_between(fault_kind::missing_proxy_fence, earlier, first_lane(rest), lane, first_byte(shared));
      found.is_warning = !is_write(earlier.kind) || is_copy(first.operation);
      if (found.is_warning && cluster_.fences.has_proxy_fence(now_.warp, done.time))
        return;  // after the barrier, as Triton has it
      return cluster_.results.add(found);
    }
  }

  static constexpr std::size_t recent_atomics = 64, most_repeats = 8;

  cluster_state& cluster_;
  const clocks& order_;
  memory_contents& contents_;
  const environment& around_;

  // The current access.
  const placement* request_ = nullptr;
  touch now_;
  written_values values_;
  long long address_ = 0;       // of its current line
  bool guards_values_ = false;  // its memory's contents decide what is counted
  bool is_flag_ = false;        // an atomic read of these bytes has decided something
  bool is_repeat_ = false;      // it stores the same value as the access that it was last compared with
};

}  // namespace coalescing::detail::auditing
