// Keeps the shadow memory of a cluster, and shows each access the earlier ones to the same lines.
#pragma once

#include <coalesce/audit/run/conflicts.hpp>

namespace coalescing::detail::auditing {

class race_detector : conflict_judge {
 public:
  race_detector(cluster_state& cluster, memory_contents& contents)
      : conflict_judge(cluster, contents),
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
    deferred_reads_.clear();
    deferred_stores_.clear();
    last_write_time_ = 0;
    last_writes_.assign(cluster_.context.code.touches_shared ? cluster_.warps() : 0, {});
    may_be_initialized_ = false;
  }

  /// Adds the cluster's accesses to those of the launch.
  void finish() {
    if (cluster_.context.touched == nullptr) return;
    cluster_.context.touched->add(own_lines_, deferred_stores_, [&](long long address) {
      cluster_.results.contested_buffers.insert(around_.buffer_near(address));
    });
  }

  /// Shared memory has been written at places that are not known.
  void assume_initialized() { may_be_initialized_ = true; }

  /// Begins an access, whose bytes are then passed to `add`. Returns false if they do not matter. `buffer` is the one
  /// that it touches in global memory, and `pending` its completion if it is asynchronous.
  bool begin(const placement& it, lane_set lanes, int buffer, const written_values& values = {}, int pending = -1) {
    const touch_kind kind = kind_of_touch(it.what(), it.memory);
    if (it.memory == memory_kind::global) {
      if (buffer >= 0) cluster_.context.revised.note(buffer, static_cast<revisions::use>(1 << kind));
      if (buffer >= 0 && kind != plain_write && !buffers_[buffer].is_logged) return false;
      table_ = buffer >= 0 && buffers_[buffer].lasts ? &cluster_.kept.lasting_lines : &own_lines_;
    }
    if (cluster_.context.purpose == run_purpose::results) return false;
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
  void add(const request_footprint* shape, long long base) {
    if (shape == nullptr) return overflow();
    now_.shape = shape;
    if (can_defer_read()) return defer_read(base);
    if (can_defer_store(base)) return deferred_stores_.push_back({now_, base});
    for (const request_footprint::part& it : shape->lines) {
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

  static constexpr std::size_t most_deferred = 1 << 14;

  // Most intervals between two barriers only read shared memory. Such reads are recorded only if a write follows.

  bool can_defer_read() const {
    return forgets_at_barriers_ && request_->memory == memory_kind::shared && now_.kind == plain_read &&
           what().scope == atomic_scope::none && last_write_time_ <= order_.floor_of_block(0) &&
           (deferred_reads_.size() < most_deferred || deferred_reads_.back().whole.time <= order_.floor_of_block(0));
  }

  void defer_read(long long base) {
    if (!deferred_reads_.empty() && deferred_reads_.back().whole.time <= order_.floor_of_block(0))
      deferred_reads_.clear();
    deferred_reads_.push_back({now_, base});
    for (const request_footprint::part& it : now_.shape->lines) {
      shadow_line& line = shared_line(0, address_ = base + it.line);
      if (((now_.bytes = it.bytes) & ~line.initialized) != 0) note_uninitialized(line);
    }
  }

  void add_deferred_reads() {
    last_write_time_ = now_.pending >= 0 || last_write_time_ == never ? never : now_.time;
    for (const deferred_request& read : deferred_reads_) {
      if (read.whole.time <= order_.floor_of_block(0)) break;
      read.for_each_touch([&](long long address, const touch& it) { shared_line(0, address).add(it); });
    }
    deferred_reads_.clear();
  }

  // Stores to ascending lines of global memory cannot race with each other. They are recorded only if the cluster makes
  // another access that has to be.

  bool can_defer_store(long long base) const {
    if (request_->memory != memory_kind::global || table_ != &own_lines_ || !own_lines_.is_empty()) return false;
    if (now_.kind != plain_write || what().scope != atomic_scope::none || what().decides || now_.shape->overlaps)
      return false;
    if (deferred_stores_.empty()) return true;
    const deferred_request& last = deferred_stores_.back();
    return deferred_stores_.size() < most_deferred &&
           base + now_.shape->lowest_line > last.base + last.whole.shape->highest_line;
  }

  void add_deferred_stores() {
    static_assert(most_deferred * warp_size <= line_table::most_lines);
    for (const deferred_request& store : deferred_stores_)
      store.for_each_touch([&](long long address, const touch& it) { own_lines_.at(address)->add(it); });
    deferred_stores_.clear();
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
    if (!is_shared && !deferred_stores_.empty()) add_deferred_stores();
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

  /// Drops the accesses before the last block-wide barrier, since they are ordered before all later ones.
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

  const long long lines_per_block_;
  std::vector<shadow_line> shared_;
  line_table own_lines_;
  const bool forgets_at_barriers_;
  std::vector<buffer_state> buffers_;
  std::vector<std::pair<touch, doubt>> blind_reads_;  // the last of each warp that has made one
  std::vector<touch> last_writes_;                    // to shared memory, of each warp
  std::vector<deferred_request> deferred_reads_;      // of shared memory
  std::vector<deferred_request> deferred_stores_;     // to global memory; only while `own_lines_` is empty
  instant last_write_time_ = 0;                       // to shared memory; never, once one has been asynchronous
  bool may_be_initialized_ = false;

  line_table* table_ = nullptr;  // of the access that is being added
};

}  // namespace coalescing::detail::auditing
