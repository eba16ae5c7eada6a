// Carries out a memory instruction for one path: finds its addresses, counts it, moves its data and checks it for
// races.
#pragma once

#include <coalesce/audit/run/flag_accesses.hpp>
#include <coalesce/audit/run/groups.hpp>
#include <coalesce/audit/run/peers.hpp>
#include <coalesce/audit/run/requests.hpp>
#include <coalesce/audit/run/transfers.hpp>

namespace coalescing::detail::auditing {

class memory_unit {
 public:
  request_counter counter;
  memory_contents contents;
  race_detector races;
  asynchronous_groups groups;
  cluster_peers peers;

  explicit memory_unit(cluster_state& cluster)
      : counter(cluster),
        contents(cluster),
        races(cluster, contents),
        groups(cluster),
        peers(cluster),
        cluster_(cluster),
        around_(cluster.context.around),
        results_(cluster.results),
        flags_(cluster) {}

  void start() {
    contents.start();
    races.start();
    groups.start();
    peers.start();
    written_stack_.resize(cluster_.warps());
    for (std::vector<lane_set>& it : written_stack_) it.clear();
    stack_may_be_written_ = false;
  }

  void leave_open(subject what, int instruction, doubt why) {
    if (what == subject::shared_contents) return lose(memory_kind::shared, why, true);
    if (what == subject::ordering) return void(cluster_.disorder = cluster_.disorder ? cluster_.disorder : why);
    if (what == subject::counters && why.why != doubt::reason::printing) lose(memory_kind::global, why);
    results_.leave_open(what, instruction, why);
  }

  /// Records that an untracked write may have hit any address of a memory; `for_good` if more may follow at any time.
  void lose(memory_kind memory, doubt why, bool for_good = false) {
    if (memory == memory_kind::shared) races.assume_initialized();
    if (memory == memory_kind::local) stack_may_be_written_ = true;
    contents.lose(memory, why, for_good);
  }

  /// The access may have run any number of times, with any addresses.
  void lose_track_of(int index, doubt why) {
    const memory_access& what = cluster_.access_at(index);
    for (const memory_kind memory : all_memories) {
      if (!what.may_touch(memory) || !what.is_counted || what.starts_spin) continue;
      results_.sites[site_of(index, memory)].weaken(certainty::unknown, true, why);
      if (memory != memory_kind::constant) results_.leave_open(subject::bounds, what.instruction, why);
      if (what.writes(memory)) lose(memory, why);
      if (memory == memory_kind::constant || memory == memory_kind::local || what.is_read_only || what.polls) continue;
      results_.leave_open(subject::races, what.instruction, why);
    }
  }

  /// For an access that no lane's address describes. False if it is faulty.
  bool check_range(const placement& it, const warp& owner, int lane, long long address, long long bytes,
                   int alignment) {
    return counter.check(it, owner, lane, address, bytes, alignment, counter.is_inside(it, address, address + bytes));
  }

  void run(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    const memory_access& what = cluster_.access_at(it.target);
    ++owner.turns[it.target];
    if (what.writes()) owner.last_store = {it.instruction, lanes};
    cluster_.events += what.polls ? 0 : 1;
    if (what.needs_values || what.has_data) contents.start_request(it.target);
    transfer moved{what.has_data ? in + memory_access::data : nullptr, loaded_, {}};
    for (std::size_t i = 0; i < it.out.size(); ++i) {
      moved.is_needed[i] = it.out[i] >= 0;
      loaded_[i].known = every_lane;
      loaded_[i].same = loaded_[i].plausible = loaded_[i].undefined = 0;
    }

    place_.index = it.target;
    place_.instruction = &what;
    place_.warp = owner.index;
    place_.rank = owner.rank;
    if (is_copy(what.operation)) {
      run_copy(in, owner, lanes);
    } else if (!what.is_generic) {
      run_in(what.memory, in, owner, lanes, moved);
    } else {
      run_generic(in, owner, lanes, moved);
    }
    if (!cluster_.is_counting()) check_defined(it, in, owner, lanes);
    for (std::size_t i = 0; i < it.out.size(); ++i)
      if (it.out[i] >= 0) assign(owner.rows[it.out[i]], loaded_[i], lanes);
  }

 private:
  static constexpr memory_kind all_memories[] = {memory_kind::global, memory_kind::shared, memory_kind::constant,
                                                 memory_kind::local};

  /// An undefined value may pass through shared and local memory, as spills and partial tiles do.
  void check_defined(const step& it, const row* const* in, const warp& owner, lane_set lanes) {
    const memory_access& what = place_.what();
    cluster_.check_defined(*in[memory_access::guard], lanes, it.instruction, owner, circumstance::to_branch);
    lanes &= in[memory_access::guard]->known & true_lanes(*in[memory_access::guard]);
    if (what.matrices != 0) lanes &= every_lane >> (warp_size - 8 * what.matrices);
    for (const int slot : {memory_access::low, memory_access::high})
      cluster_.check_defined(*in[slot], lanes, it.instruction, owner, circumstance::to_address);
    if (what.memory != memory_kind::global) return;
    if (what.is_generic)
      lanes &= in[memory_access::high]->known & lanes_in_window(*in[memory_access::high], memory_kind::global);
    for (std::size_t slot = memory_access::data; slot < it.in.size(); ++slot)
      cluster_.check_defined(*in[slot], lanes, it.instruction, owner, circumstance::to_store);
  }

  void run_generic(const row* const* in, warp& owner, lane_set lanes, const transfer& moved) {
    const row &high = *in[memory_access::high], &is_done = *in[memory_access::takes_effect];
    const lane_set effective = lanes & (true_lanes(is_done) | ~is_done.known);
    for (const memory_kind memory : {memory_kind::global, memory_kind::shared, memory_kind::local})
      run_in(memory, in, owner, effective, moved);
    if (!is_atomic(place_.what().operation)) return;
    find_lanes(place_, *in[memory_access::guard], lanes, owner);
    counter.count_generic_atomic(place_, owner, effective & high.known & lanes_equal_to(high, shared_window));
  }

  word shared_start(int rank) const { return (static_cast<word>(rank) << 24) + around_.reserved_shared; }

  void run_in(memory_kind memory, const row* const* in, warp& owner, lane_set lanes, const transfer& moved) {
    placement& it = place_;
    const memory_access& what = it.what();
    const row& high = *in[memory_access::high];
    it.memory = memory;
    find_lanes(it, *in[memory_access::guard], lanes, owner);
    if (what.matrices != 0) narrow(it, every_lane >> (warp_size - 8 * what.matrices));
    if (what.is_generic) narrow(it, lanes_in_window(high, memory));
    if (it.lanes == 0) return;
    find_addresses(it, *in[memory_access::low], memory == memory_kind::global ? &high : nullptr, what.offset,
                   memory == memory_kind::shared ? shared_start(owner.rank) : 0);
    if (what.is_generic && (it.lanes & ~high.known) != 0) {
      it.sure &= high.known;
      it.known &= high.known;
      it.lanes_doubt = it.address_doubt = high.origin;
      it.is_ragged = it.is_ragged || !is_uniform(high, it.lanes);
    }
    if (memory == memory_kind::global && !owner.overflows.empty()) counter.check_overflow(it, owner);
    if (memory == memory_kind::shared && cluster_.blocks > 1) {
      run_in_cluster(owner, *in[memory_access::extra], moved);
    } else {
      carry_out(it, owner, *in[memory_access::extra], moved);
    }
    if (what.may_part_lanes && (it.lanes & (it.lanes - 1)) != 0) {
      owner.doubts.loose |= lanes;
      owner.doubts.origin = {doubt::reason::order, what.instruction};
    }
  }

  /// Only a generic access can reach another block. It is costed as a request of its own for each block.
  void run_in_cluster(warp& owner, const row& stack, const transfer& moved) {
    const memory_access& what = place_.what();
    std::array<int, warp_size> ranks{};
    for (int lane = 0; lane < warp_size; ++lane) {
      const shared_place at =
          shared_place_of(static_cast<word>(place_.address[lane]) + shared_start(owner.rank), cluster_, owner.rank);
      place_.address[lane] = at.address;
      ranks[lane] = what.is_generic && at.address >= 0 && (place_.known & lane_bit(lane)) != 0 ? at.rank : owner.rank;
    }
    for (lane_set rest = place_.lanes; rest != 0;) {
      placement part = place_;
      part.rank = ranks[first_lane(rest)];
      narrow(part, lanes_where([&](int lane) { return ranks[lane] == part.rank; }));
      part.known &= part.lanes;
      rest &= ~part.lanes;
      carry_out(part, owner, stack, moved);
      if (part.rank == owner.rank) continue;
      results_.sites[site_of(part.index, memory_kind::shared)].weaken(certainty::bound, false,
                                                                      {doubt::reason::other_block, what.instruction});
      peers.visit(part, owner, part.lanes, part.address[first_lane(part.lanes)]);
    }
  }

  void carry_out(const placement& it, warp& owner, const row& stack, const transfer& moved) {
    const memory_access& what = it.what();
    const bool is_counted = what.is_counted && !(what.starts_spin && it.memory == memory_kind::shared);
    if (is_counted) counter.count(it, owner, nullptr, stack);
    const bool may_be_flag = cluster_.context.code.has_flags && it.memory <= memory_kind::shared;
    if (may_be_flag && what.needs_values && what.scope != atomic_scope::none) flags_.acquire(it);
    const written_values values = move_data(it, moved);
    if (is_counted && it.memory == memory_kind::local) check_stack(it);
    if (!is_counted || it.memory > memory_kind::shared) return;
    const bool releases = may_be_flag && flags_.releases(it);
    check_races(it, values, releases ? flags_.completion_of(it) : -1);
    if (releases) flags_.release(it);
  }

  written_values move_data(const placement& it, const transfer& moved) {
    const memory_access& what = it.what();
    if (what.operation == op::store && what.width <= 4 && moved.data != nullptr)
      cluster_.kept.stored[it.index].add(*moved.data[0], it.lanes);
    if (what.writes() && it.known != it.lanes) lose(it.memory, it.address_doubt);
    if (!what.needs_values && !(what.writes() && contents.cares_about(it.memory))) return {};
    if (!what.needs_values && counter.last().is_sound && !contents.tracks(it.memory, counter.last().lowest))
      return {0, 0, stores_one_value(it, moved)};
    if (what.matrices != 0) return move_matrices(contents, it, moved);
    if (!what.writes()) {
      load_words(contents, it, moved);
      return {};
    }
    if (!is_atomic(what.operation)) return store_words(contents, it, moved);
    if (what.atomic == atomic_kind::spin && it.known != it.lanes && around_.launch.block.count() > warp_size)
      results_.sites[site_of(it.index, it.memory)].weaken(certainty::unknown, false,
                                                          {doubt::reason::contention, what.instruction});
    return update_words(contents, it, moved);
  }

  /// The two ends have the same lanes, but for those that only write zeros.
  void run_copy(const row* const* in, warp& owner, lane_set lanes) {
    placement &to = place_, &from = source_;
    const memory_access& what = to.what();
    to.memory = memory_kind::shared;
    find_lanes(to, *in[memory_access::guard], lanes, owner);
    if (to.lanes == 0) return;
    find_addresses(to, *in[memory_access::extra], nullptr, 0, shared_start(owner.rank));

    const row& reads = *in[memory_access::takes_effect];
    from = to;
    from.memory = memory_kind::global;
    narrow(from, true_lanes(reads) | ~reads.known);
    if ((from.lanes & ~reads.known) != 0) {
      from.sure &= reads.known;
      from.lanes_doubt = reads.origin;
      from.is_ragged = true;
    }
    find_addresses(from, *in[memory_access::low], in[memory_access::high], what.offset, 0);
    for (int lane = 0; lane < warp_size; ++lane) {
      from.unread[lane] = static_cast<char>(what.is_partial_copy ? from.address[lane] & (what.width - 1) : 0);
      from.address[lane] -= from.unread[lane];
      if ((from.lanes & lane_bit(lane)) == 0) from.address[lane] = to.address[lane];
    }
    const int pending = groups.add_copy(owner, to.lanes);
    if (from.lanes != 0) {
      counter.count(from, owner, &to, *in[memory_access::extra]);
      check_races(from, {}, pending);
    }
    counter.count(to, owner, &from, *in[memory_access::extra]);
    if (to.known != to.lanes) lose(memory_kind::shared, to.address_doubt);
    check_races(to, contents.cares_about(memory_kind::shared) ? copy_words(contents, from, to) : written_values{},
                pending);
  }

  /// Call after counting the same request. Lanes that are out of bounds or misaligned have already been reported.
  void check_races(const placement& it, const written_values& values, int pending = -1) {
    const request_counter::outcome& last = counter.last();
    const bool is_global = it.memory == memory_kind::global;
    if (last.is_sound) {
      if (races.begin(it, it.lanes, is_global ? around_.buffer_near(last.lowest) : -1, values, pending))
        races.add(counter.footprint_of(it), last.base);
      return;
    }
    if (it.known != it.lanes) note_unknown_addresses(it);
    for (lane_set rest = last.sound_lanes; rest != 0;) {
      const auto buffer_of = [&](int lane) { return is_global ? around_.buffer_near(it.address[lane]) : -1; };
      const int buffer = buffer_of(first_lane(rest));
      const long long base = it.address[first_lane(rest)] & -line_bytes;
      const lane_set lanes = rest & lanes_where([&](int lane) { return buffer_of(lane) == buffer; });
      rest &= ~lanes;
      if (races.begin(it, lanes, buffer, values, pending))
        races.add(cluster_.kept.footprints.find(it.address, base, lanes, it.what().used_bytes()), base);
    }
  }

  /// In global memory, a plausible address shows which buffer a gather reads. Whether that may race is known at the
  /// end.
  void note_unknown_addresses(const placement& it) {
    const touch_kind kind = kind_of_touch(it.what(), it.memory);
    if (it.memory == memory_kind::shared && !is_write(kind)) return races.add_blind_read(it);
    if (it.memory == memory_kind::shared || kind == plain_write)
      return results_.leave_open(subject::races, it.what().instruction, it.address_doubt);
    if (it.what().is_read_only) return;
    int last = -2;
    for_each_lane(it.lanes & ~it.known, [&](int lane) {
      const int buffer = (it.plausible & lane_bit(lane)) != 0 ? around_.made_up_buffer_near(it.address[lane]) : -1;
      if (std::exchange(last, buffer) == buffer) return;
      results_.scattered.try_emplace({buffer, kind}, it.what().instruction, it.address_doubt);
    });
  }

  /// Whether an unwritten value is used is left to the checking run.
  void check_stack(const placement& it) {
    std::vector<lane_set>& written = written_stack_[it.warp];
    const memory_access& what = it.what();
    for (lane_set rest = counter.last().sound_lanes; rest != 0 && !stack_may_be_written_;) {
      const long long address = it.address[first_lane(rest)];
      const lane_set alike = rest & lanes_where([&](int lane) { return it.address[lane] == address; });
      rest &= ~alike;
      for (int at = 0; at < what.width; at += 4) {
        const auto depth = static_cast<std::size_t>(stack_top - 1 - address - at) / 4;
        if (written.size() <= depth) written.resize(depth + 1);
        if (what.writes()) written[depth] |= alike;
        if ((alike & ~written[depth]) == 0 || (what.unused_bytes >> at & 1) != 0) continue;
        cluster_.look_closer(what.instruction, static_cast<word>(it.warp));
        results_.reads_unwritten = true;
      }
    }
  }

  cluster_state& cluster_;
  const environment& around_;
  tallies& results_;
  flag_accesses flags_;
  placement place_, source_;
  row loaded_[most_words_moved];
  std::vector<std::vector<lane_set>> written_stack_;  // of each warp and word, from the top
  bool stack_may_be_written_ = false;
};

}  // namespace coalescing::detail::auditing
