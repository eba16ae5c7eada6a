// Compares each access with the earlier ones to the same bytes, in shared and in global memory.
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

inline touch_kind kind_of_touch(const access& it, memory_kind memory) {
  const bool is_atomic_for_all = it.scope == atomic_scope::device && it.is_atomic_by_itself();
  return it.writes(memory)   ? (is_atomic_for_all ? atomic_write : plain_write)
         : is_atomic_for_all ? atomic_read
                             : plain_read;
}

class race_detector {
 public:
  race_detector(cluster_state& cluster, memory_contents& contents)
      : cluster_(cluster),
        order_(cluster.order),
        contents_(contents),
        around_(cluster.context.around),
        lines_per_block_((around_.tensor_memory_start() + around_.reserved_shared +
                          (around_.architecture >= 100 ? tensor_memory_cells : 0)) /
                         line_bytes),
        shared_(cluster.context.code.touches_shared ? lines_per_block_ * cluster.blocks : 0),
        forgets_at_barriers_(cluster.blocks == 1 && !cluster.context.code.uses_asynchronous_proxy) {
    const assumptions& assumed = cluster.context.assumed;
    for (int index = 0; index < static_cast<int>(around_.buffers.size()); ++index) {
      const bool guards_values = assumed.watched_buffers.count(index) != 0 && !assumed.global_is_lost;
      const bool lasts = guards_values || assumed.contested_buffers.count(index) != 0;
      buffers_.push_back({lasts || assumed.logged_buffers.count(index) != 0, lasts});
    }
  }

  void start() {
    for (shadow_line& it : shared_) it.reset();
    own_lines_.clear();
    blind_reads_.clear();
    deferred_.clear();
    last_write_time_ = 0;
    last_writes_.assign(cluster_.context.code.touches_shared ? cluster_.warps() : 0, {});
    may_be_initialized_ = false;
  }

  /// Adds the cluster's accesses to those of the launch.
  void finish() {
    if (cluster_.context.touched == nullptr) return;
    cluster_.context.touched->add(own_lines_, [&](long long address) {
      cluster_.results.contested_buffers.insert(around_.buffer_near(address));
    });
  }

  /// Shared memory has been written at places that are not known.
  void assume_initialized() { may_be_initialized_ = true; }

  /// Starts on an access, whose bytes `add` then gives. False if they do not matter. `rank` is the block whose shared
  /// memory it touches, `buffer` the one in global memory, and `pending` its completion if it is asynchronous.
  bool begin(const placement& it, lane_set lanes, int buffer, const written_values& values = {}, int pending = -1) {
    const touch_kind kind = kind_of_touch(it.what(), it.memory);
    if (it.memory == memory_kind::global) {
      if (buffer >= 0) cluster_.context.revised.note(buffer, static_cast<revisions::use>(1 << kind));
      if (buffer >= 0 && kind != plain_write && !buffers_[buffer].is_logged) return false;
      table_ = buffer >= 0 && buffers_[buffer].lasts ? &cluster_.kept.lasting_lines : &own_lines_;
    }
    if (cluster_.context.purpose == purpose::results) return false;
    request_ = &it;
    values_ = values;
    now_.cluster = cluster_.number;
    now_.lanes = lanes;
    now_.sure = cluster_.disorder ? 0 : it.sure;
    now_.access = it.index;
    now_.time = order_.now();
    now_.pending = pending;
    now_.warp = static_cast<short>(it.warp);
    now_.kind = kind;
    now_.changes = (lanes & ~values.unchanged) != 0;
    guards_values_ = cluster_.is_counting() && it.what().agent != agent::mbarrier &&
                     (it.memory == memory_kind::global ? table_ != &own_lines_ : contents_.cares_about(it.memory));
    if (it.memory == memory_kind::shared && is_write(kind)) add_deferred_reads();
    if (it.memory == memory_kind::shared && is_write(kind) && it.what().agent != agent::mbarrier &&
        !it.what().is_in_tensor_memory)
      note_shared_write();
    return true;
  }

  /// A null footprint is one that there was no room for.
  void add(const footprint* shape, long long base) {
    if (shape == nullptr) return overflow();
    now_.shape = shape;
    if (can_defer()) return defer(base);
    for (const footprint::part& it : shape->lines) {
      now_.line = it.line;
      now_.lanes = it.lanes;
      visit(base + it.line, it.bytes);
    }
  }

  void add(long long line, line_mask bytes) {
    now_.shape = nullptr;
    now_.line = 0;
    visit(line, bytes);
  }

  /// A read of shared memory at unknown addresses, as of a table, may race only with a write that is not ordered.
  void add_blind_read(const placement& it) {
    if (!begin(it, it.lanes, -1)) return;
    const auto same = std::find_if(blind_reads_.begin(), blind_reads_.end(),
                                   [&](auto& each) { return each.first.warp == now_.warp; });
    if (same != blind_reads_.end()) now_.lanes |= same->first.lanes;
    (same == blind_reads_.end() ? blind_reads_.emplace_back() : *same) = {now_, it.address_doubt};
    if (std::any_of(last_writes_.begin(), last_writes_.end(), [&](const touch& write) { return is_unordered(write); }))
      cluster_.results.leave_open(subject::races, it.what().instruction, it.address_doubt);
  }

 private:
  struct buffer_state {
    bool is_logged;  // else only its plain writes are
    bool lasts;      // its lines are kept from cluster to cluster
  };

  static constexpr std::size_t recent_atomics = 64, most_repeats = 8, most_deferred = 1 << 14;

  const access& what() const { return request_->what(); }
  const access& access_of(const touch& it) const { return cluster_.access_at(it.access); }

  completion completion_of(const touch& it) const {
    if (it.pending < 0) return {it.time};
    completion done = cluster_.kept.completions[it.pending];
    if (done.is_only_for_copies && !what().is_asynchronous_proxy()) done.slot = -1;
    return done;
  }

  /// The lanes of an earlier access that do not precede what threads with a clock do now. That may include themselves.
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

  // Most stretches between two barriers only read shared memory. Such reads are entered only if a write follows.

  bool can_defer() const {
    return forgets_at_barriers_ && request_->memory == memory_kind::shared && now_.kind == plain_read &&
           what().scope == atomic_scope::none && last_write_time_ <= order_.floor_of_block(0) &&
           (deferred_.size() < most_deferred || deferred_.back().time <= order_.floor_of_block(0));
  }

  void defer(long long base) {
    if (!deferred_.empty() && deferred_.back().time <= order_.floor_of_block(0)) deferred_.clear();
    deferred_.emplace_back(now_).line = base;
    for (const footprint::part& it : now_.shape->lines) {
      shadow_line& line = shared_line(0, address_ = base + it.line);
      if (((now_.bytes = it.bytes) & ~line.initialized) != 0) note_uninitialized(line);
    }
  }

  void add_deferred_reads() {
    last_write_time_ = now_.pending >= 0 || last_write_time_ == never ? never : now_.time;
    for (touch& read : deferred_) {
      if (read.time <= order_.floor_of_block(0)) break;
      const long long base = read.line;
      for (const footprint::part& it : read.shape->lines) {
        std::tie(read.bytes, read.line, read.lanes) = std::tie(it.bytes, it.line, it.lanes);
        shared_line(0, base + it.line).add(read);
      }
    }
    deferred_.clear();
  }

  shadow_line& shared_line(int rank, long long address) {
    return shared_[rank * lines_per_block_ + (address + around_.reserved_shared) / line_bytes];
  }

  void note_shared_write() {
    touch& last = last_writes_[now_.warp];
    if (completion_of(last).time != never || completion_of(now_).time == never || !is_unordered(last)) {
      const lane_set earlier_lanes = order_.is_below_floor(last.warp, last.time, now_.warp) ? 0 : last.lanes;
      last = now_;
      last.lanes |= earlier_lanes;
    }
    for (const auto& [read, why] : blind_reads_)
      if (is_unordered(read)) cluster_.results.leave_open(subject::races, access_of(read).instruction, why);
  }

  void overflow() {
    const doubt why{doubt::reason::too_large, what().instruction};
    cluster_.results.leave_open(subject::races, why.instruction, why);
    if (guards_values_) contents_.lose(request_->memory, why, true);
  }

  void visit(long long address, line_mask bytes) {
    const bool is_shared = request_->memory == memory_kind::shared;
    shadow_line* const line = is_shared ? &shared_line(request_->rank, address) : table_->at(address);
    if (line == nullptr) return overflow();
    if (forgets_at_barriers_ && line->floor != order_.floor_of_block(0) && (is_shared || table_ == &own_lines_))
      forget_old(*line);
    address_ = address;
    now_.bytes = bytes;
    if (is_shared && (bytes & ~line->initialized) != 0) note_uninitialized(*line);

    if (what().decides) line->flags |= bytes;
    is_flag_ = (bytes & line->flags) != 0;
    const bool conflicts = (bytes & conflicting(line->touched, now_.kind)) != 0;
    if (conflicts || (guards_values_ && now_.kind >= atomic_read)) {
      compare_with(line->writes, conflicts);
      if (is_write(now_.kind)) compare_with(line->reads, conflicts);
    }
    if (now_.shape != nullptr && now_.shape->overlaps && is_write(now_.kind) && !what().is_atomic_by_itself())
      compare_lanes(now_, now_.lanes, now_.lanes, true);
    line->add(now_);
  }

  /// All that precedes a barrier of the whole block is ordered before all that is still to come.
  void forget_old(shadow_line& line) const {
    line.floor = order_.floor_of_block(0);
    const auto is_old = [&](const touch& it) {
      return (it.pending < 0 ? it.time : cluster_.kept.completions[it.pending].time) <= line.floor;
    };
    for (std::vector<touch>* list : {&line.reads, &line.writes})
      list->erase(std::remove_if(list->begin(), list->end(), is_old), list->end());
  }

  /// Whether an unwritten value is used is left to the checking run.
  void note_uninitialized(shadow_line& line) {
    if (is_write(now_.kind) && (!is_atomic(what().operation) || what().atomic == atomic_kind::exchange)) {
      line.initialized |= now_.bytes;
    } else if (address_ >= 0 && !may_be_initialized_ && what().agent != agent::tensor_core &&
               what().agent != agent::mbarrier && !what().is_in_tensor_memory) {
      cluster_.look_closer(what().instruction, std::uint64_t{now_.lanes} << 16 | static_cast<word>(now_.warp));
      cluster_.results.reads_unwritten = true;
    }
  }

  /// A plain write takes the place of what it overwrites: whatever races with that later also races with the write.
  /// But a store of the new value does not, so the last store of another value is kept too.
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
    const access &a = access_of(earlier), &b = what();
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

  /// For counting: what a load gives, or what two stores leave, depends on their order.
  void guard_values(const touch& earlier) {
    for (const auto& [reader, writer] : {std::pair<const touch*, const touch*>(&earlier, &now_),
                                         std::pair<const touch*, const touch*>(&now_, &earlier)}) {
      const access &load = access_of(*reader), &store = access_of(*writer);
      if (!is_write(writer->kind) || !writer->changes) continue;
      if (load.atomic == atomic_kind::spin && is_write(earlier.kind) && is_write(now_.kind))
        cluster_.results.sites[site_of(reader->access, request_->memory)].weaken(
            certainty::unknown, false, {doubt::reason::contention, load.instruction});
      if (!load.needs_values || load.starts_spin || (is_write(reader->kind) && !is_atomic(load.operation))) continue;
      store.has_data || store.agent == agent::mbarrier ? cluster_.context.revised.distrust(reader->access)
                                                       : contents_.want_store(store.instruction);
    }
    const auto commutes = [](const access& it) { return is_atomic(it.operation) && it.atomic < atomic_kind::exchange; };
    if (is_write(earlier.kind) && is_write(now_.kind) && now_.changes &&
        !(commutes(access_of(earlier)) && commutes(what())))
      contents_.forget(request_->memory, request_->rank, address_, earlier.bytes & now_.bytes,
                       {doubt::reason::order, what().instruction});
  }

  /// Looks for two threads on one byte, and says whether it found any. With `is_in_program_order`, a thread is ordered
  /// with itself.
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

  fault fault_between(fault_kind kind, const touch& earlier, int other_lane, int lane, int byte) const {
    const auto side_of = [&](const touch& it, int its_lane) {
      return fault_side{access_of(it).instruction, it.access, around_.block_of(it.cluster, order_.rank_of(it.warp)),
                        it.warp % cluster_.warps_per_block * warp_size + its_lane};
    };
    return {kind,           side_of(now_, lane), side_of(earlier, other_lane), circumstance::none, request_->memory,
            address_ + byte};
  }

  /// Two threads touch a byte in no order. False if that does no harm, or may not happen.
  bool judge(const touch& earlier, int other_lane, int lane, int byte) {
    const access &first = access_of(earlier), &second = what();
    doubt unless;
    if (request_->memory == memory_kind::shared && address_ < 0) return true;  // the toolkit's own records
    if (is_write(earlier.kind) && is_write(now_.kind) && now_.shape != nullptr && earlier.shape != nullptr &&
        !is_atomic(first.operation) && !is_atomic(second.operation)) {
      // Threads that write one value do no harm, as in `if (done) flag = 1`.
      const bool is_one_request = &earlier == &now_;
      if (!earlier.is_replaced &&
          ((values_.unchanged & lane_bit(lane)) != 0 || (is_one_request && values_.is_uniform))) {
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
    fault found = fault_between(fault_kind::race, earlier, other_lane, lane, byte);
    if (completion_of(earlier).time == never) found.circumstance = circumstance::in_flight;
    cluster_.results.add(found);
    return true;
  }

  /// Has the values of two stores computed. False if they are already.
  bool want_values(const access& first) {
    if (first.has_data && what().has_data && contents_.tracks(request_->memory, address_) && !cluster_.is_counting())
      return false;
    cluster_.look_closer(what().instruction, static_cast<std::uint64_t>(first.instruction));
    if (cluster_.is_counting()) return true;
    for (const access* it : {&first, &what()}) contents_.want_store(it->instruction);
    const int buffer = request_->memory == memory_kind::global ? around_.buffer_near(address_) : -1;
    if (buffer >= 0) cluster_.context.revised.watch(buffer);
    return true;
  }

  /// By the letter, any ordinary access needs the fence. Much working code omits it after a read or after cp.async.
  void check_proxy_fence(const touch& earlier, const completion& done) {
    const access& first = access_of(earlier);
    if (first.agent != agent::thread || first.is_in_tensor_memory || earlier.cluster != now_.cluster ||
        done.time == never || cluster_.disorder)
      return;
    const int lane = first_lane(now_.lanes);
    const lane_set unfenced = cluster_.fences.without_proxy_fence(order_, earlier.warp, earlier.sure & earlier.lanes,
                                                                  done.time, now_.warp, lane);
    for (lane_set rest = (now_.sure & lane_bit(lane)) != 0 ? unfenced : 0; rest != 0; rest &= rest - 1) {
      const line_mask shared = earlier.bytes_of(first_lane(rest)) & now_.bytes;
      if (shared == 0) continue;
      fault found = fault_between(fault_kind::missing_proxy_fence, earlier, first_lane(rest), lane, first_byte(shared));
      found.is_warning = !is_write(earlier.kind) || is_copy(first.operation);
      if (found.is_warning && cluster_.fences.has_proxy_fence(now_.warp, done.time))
        return;  // after the barrier, as Triton has it
      return cluster_.results.add(found);
    }
  }

  cluster_state& cluster_;
  const clocks& order_;
  memory_contents& contents_;
  const environment& around_;
  const long long lines_per_block_;
  std::vector<shadow_line> shared_;
  line_table own_lines_;
  const bool forgets_at_barriers_;
  std::vector<buffer_state> buffers_;
  std::vector<std::pair<touch, doubt>> blind_reads_;  // the last of each warp that has made one
  std::vector<touch> last_writes_;                    // to shared memory, of each warp
  std::vector<touch> deferred_;                       // whose `line` is the base of the footprint
  instant last_write_time_ = 0;                       // to shared memory; never, once one has been asynchronous
  bool may_be_initialized_ = false;

  // The access that is being added.
  const placement* request_ = nullptr;
  line_table* table_ = nullptr;
  touch now_;
  written_values values_;
  long long address_ = 0;  // of its current line
  bool guards_values_ = false, is_repeat_ = false, is_flag_ = false;
};

}  // namespace coalescing::detail::auditing
