// Carries out a memory instruction for one path: finds its addresses, counts it, moves its data and logs it for races.
#pragma once

#include <coalesce/audit/code/executable.hpp>
#include <coalesce/audit/run/requests.hpp>
#include <coalesce/audit/run/transfers.hpp>

namespace coalescing::detail::auditing {

/// What the threads of one run share.
struct run_context {
  const environment& around;
  const executable& code;
  bool has_matrix_instructions;
  const assumptions& assumed;
  revisions& revised;
  const request_observer* observer;
};

class memory_unit {
 public:
  race_detector races;

  memory_unit(const run_context& context, tallies& results)
      : races(context.code.accesses, context.around.shared_size()),
        context_(context),
        results_(results),
        counter_(context.around, results, context.observer),
        contents_(context.around, context.code, context.assumed, context.revised) {}

  void start_block(long long number, dimensions place, word cluster_rank) {
    counter_.block = number;
    counter_.block_place = place;
    shared_start_ = (cluster_rank << 24) + context_.around.reserved_shared;
    contents_.start_block();
    contents_.now = {static_cast<word>(number % (moment::several - 1)) + 1};
    disorder_ = {};
    disorder_lasts_ = false;
  }

  void pass_barrier() {
    races.pass_barrier();
    judge_races();
    ++contents_.now.epoch;
  }

  void finish_block() {
    races.finish_block();
    judge_races();
  }

  void leave_open(subject what, int instruction, doubt why) {
    if (what == subject::shared_contents) return contents_.lose(memory_kind::shared, why, true);
    if (what == subject::ordering) {
      disorder_ = why;
      return;
    }
    if (what == subject::counters) contents_.lose(memory_kind::global, why);
    disorder_lasts_ = disorder_lasts_ || (what == subject::races && disorder_);
    results_.leave_open(what, instruction, why);
  }

  /// The access may have run any number of times, with any addresses.
  void lose_track_of(int index, doubt why) {
    const access& what = context_.code.accesses[index];
    for (const memory_kind memory : all_memories) {
      if (!what.may_touch(memory) || !what.is_counted || what.starts_spin) continue;
      results_.sites[site_of(index, memory)].weaken(certainty::unknown, true, why);
      if (memory != memory_kind::constant) results_.leave_open(subject::bounds, what.instruction, why);
      if (memory == memory_kind::shared) results_.leave_open(subject::races, what.instruction, why);
      if (what.writes() && !(is_copy(what.operation) && memory == memory_kind::global)) contents_.lose(memory, why);
    }
  }

  void run(const step& it, const row* const* in, warp& owner, lane_set lanes) {
    const access& what = context_.code.accesses[it.target];
    ++owner.turns[it.target];
    contents_.now.warp = owner.number;
    contents_.start_request(it.target);
    transfer moved{what.has_data ? in + access::data : nullptr, loaded_, {}};
    for (std::size_t i = 0; i < it.out.size(); ++i) {
      moved.is_needed[i] = it.out[i] >= 0;
      loaded_[i].known = every_lane;
      loaded_[i].same = 0;
    }

    place_.index = it.target;
    place_.instruction = &what;
    if (is_copy(what.operation)) {
      run_copy(in, owner, lanes);
    } else if (!what.is_generic) {
      run_in(what.memory, in, owner, lanes, moved);
    } else {
      run_generic(in, owner, lanes, moved);
    }
    for (std::size_t i = 0; i < it.out.size(); ++i)
      if (it.out[i] >= 0) assign(owner.rows[it.out[i]], loaded_[i], lanes);
  }

 private:
  static constexpr memory_kind all_memories[] = {memory_kind::global, memory_kind::shared, memory_kind::constant,
                                                 memory_kind::local};

  void run_generic(const row* const* in, warp& owner, lane_set lanes, const transfer& moved) {
    const row &high = *in[access::high], &is_done = *in[access::takes_effect];
    const lane_set effective = lanes & (true_lanes(is_done) | ~is_done.known);
    for (const memory_kind memory : {memory_kind::global, memory_kind::shared, memory_kind::local})
      run_in(memory, in, owner, effective, moved);
    if (!is_atomic(place_.what().operation)) return;
    find_lanes(place_, *in[access::guard], lanes, owner);
    counter_.count_generic_atomic(place_, owner, effective & high.known & lanes_equal_to(high, shared_window));
  }

  void run_in(memory_kind memory, const row* const* in, warp& owner, lane_set lanes, const transfer& moved) {
    placement& it = place_;
    const access& what = it.what();
    const row& high = *in[access::high];
    it.memory = memory;
    find_lanes(it, *in[access::guard], lanes, owner);
    if (what.matrices != 0) narrow(it, every_lane >> (warp_size - 8 * what.matrices));
    if (what.is_generic) narrow(it, lanes_in_window(high, memory));
    if (it.lanes == 0) return;
    find_addresses(it, *in[access::low], memory == memory_kind::global ? &high : nullptr, what.offset,
                   memory == memory_kind::shared ? shared_start_ : 0);
    if (what.is_generic && (it.lanes & ~high.known) != 0) {
      it.sure &= high.known;
      it.known &= high.known;
      it.lanes_doubt = it.address_doubt = high.origin;
      it.is_ragged = it.is_ragged || !is_uniform(high, it.lanes);
    }
    if (memory == memory_kind::shared && reaches_other_blocks(it)) {
      for (int i = 0; i < most_words_moved; ++i)
        forget(loaded_[i], it.lanes, {doubt::reason::other_block, what.instruction});
      leave_open(subject::counters, what.instruction, {doubt::reason::other_block, what.instruction});
      return lose_track_of(it.index, {doubt::reason::other_block, what.instruction});
    }
    const bool is_counted = what.is_counted && !(what.starts_spin && memory == memory_kind::shared);
    if (is_counted) counter_.count(it, owner, nullptr, *in[access::extra]);
    const written_values values = move_data(it, moved);
    if (is_counted && memory == memory_kind::shared) note_for_races(it, owner, values);
    if (what.may_part_lanes && (it.lanes & (it.lanes - 1)) != 0) {
      owner.doubts.loose |= lanes;
      owner.doubts.origin = {doubt::reason::order, what.instruction};
    }
  }

  bool reaches_other_blocks(const placement& it) const {
    const auto [x, y, z] = context_.around.code.cluster;
    if (x * y * z == 1 && !it.what().is_generic) return false;
    return (it.known & lanes_where([&](int lane) {
              const word rank = (static_cast<word>(it.address[lane]) + shared_start_) >> 24;
              return rank != shared_start_ >> 24 && rank < 16;
            })) != 0;
  }

  written_values move_data(const placement& it, const transfer& moved) {
    const access& what = it.what();
    if (!what.needs_values && !(what.writes() && contents_.cares_about(it.memory))) return {};
    if (what.writes() && !what.needs_values &&
        contents_.can_skip_store(it, counter_.last_was_sound(), counter_.last_range().first))
      return {};
    if (what.writes() && it.known != it.lanes) contents_.lose(it.memory, it.address_doubt);
    if (what.matrices != 0) return move_matrices(contents_, it, moved);
    if (!what.writes()) {
      load_words(contents_, it, moved);
      return {};
    }
    if (!is_atomic(what.operation)) return store_words(contents_, it, moved);

    // An atomic whose result decides something may be a lock.
    if (what.needs_values) disorder_ = {doubt::reason::synchronisation, what.instruction};
    const bool is_contended = update_words(contents_, it, moved);
    if (what.atomic != atomic_kind::spin) return {};
    const doubt contention{doubt::reason::contention, what.instruction};
    if ((is_contended || it.known != it.lanes) && context_.around.launch.block.count() > warp_size)
      results_.sites[site_of(it.index, it.memory)].weaken(certainty::unknown, false, contention);
    return {};
  }

  /// The two ends have the same lanes, but for those that only write zeros.
  void run_copy(const row* const* in, warp& owner, lane_set lanes) {
    placement &to = place_, &from = source_;
    const access& what = to.what();
    to.memory = memory_kind::shared;
    find_lanes(to, *in[access::guard], lanes, owner);
    if (to.lanes == 0) return;
    find_addresses(to, *in[access::extra], nullptr, 0, shared_start_);

    const row& reads = *in[access::takes_effect];
    from = to;
    from.memory = memory_kind::global;
    narrow(from, true_lanes(reads) | ~reads.known);
    if ((from.lanes & ~reads.known) != 0) {
      from.sure &= reads.known;
      from.lanes_doubt = reads.origin;
      from.is_ragged = true;
    }
    find_addresses(from, *in[access::low], in[access::high], what.offset, 0);
    for (int lane = 0; lane < warp_size; ++lane) {
      if (what.is_partial_copy) from.address[lane] &= -what.width;
      if ((from.lanes & lane_bit(lane)) == 0) from.address[lane] = to.address[lane];
    }
    if (from.lanes != 0) counter_.count(from, owner, &to, *in[access::extra]);
    counter_.count(to, owner, &from, *in[access::extra]);

    written_values values;
    if (contents_.cares_about(memory_kind::shared)) {
      if (to.known != to.lanes) contents_.lose(memory_kind::shared, to.address_doubt);
      values = copy_words(contents_, from, to, from.lanes);
    }
    note_for_races(to, owner, values);
  }

  /// Lanes that are outside the block's memory or misaligned have been reported as such.
  void note_for_races(const placement& it, const warp& owner, const written_values& values) {
    const long long last = context_.around.shared_size() - it.what().width;
    auto range = counter_.last_range();
    lane_set lanes = it.known;
    if (it.known != it.lanes) results_.leave_open(subject::races, it.what().instruction, it.address_doubt);
    if (!counter_.last_was_sound()) {
      lanes &= lanes_where([&](int lane) {
        return it.address[lane] >= 0 && it.address[lane] <= last && it.address[lane] % it.what().width == 0;
      });
      range = {0, last};
    }
    if (lanes != 0) races.note(it, lanes, owner.number, range, values);
  }

  /// A conflict is a fault only if nothing that is not modelled could have ordered it. The stores of wmma are for the
  /// whole warp, but leave no mark in the code.
  void judge_races() {
    for (const int instruction : races.wanted_stores) context_.revised.want_store(instruction);
    for (const auto& [accesses, it] : races.found) {
      const int instruction = context_.code.accesses[it.access].instruction;
      const bool may_be_wmma =
          context_.has_matrix_instructions && !it.is_in_flight && it.thread / warp_size == it.other_thread / warp_size;
      const doubt unless = disorder_     ? disorder_
                           : may_be_wmma ? doubt{doubt::reason::synchronisation, instruction}
                                         : it.unless;
      if (unless) {
        results_.leave_open(subject::races, instruction, unless);
      } else {
        results_.add({fault_kind::race, it.access, memory_kind::shared, counter_.block, it.thread, it.address,
                      it.other_access, it.other_thread, it.is_in_flight});
      }
    }
    races.found.clear();
    if (!disorder_lasts_) disorder_ = {};
  }

  const run_context& context_;
  tallies& results_;
  request_counter counter_;
  memory_contents contents_;
  placement place_, source_;
  row loaded_[most_words_moved];
  word shared_start_ = 0;
  doubt disorder_;  // since the last barrier
  bool disorder_lasts_ = false;
};

}  // namespace coalescing::detail::auditing
