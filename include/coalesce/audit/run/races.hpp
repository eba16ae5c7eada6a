// Finds two threads that touch a byte of shared memory with no barrier between them, at least one of them writing, and
// not both atomically. Lanes of one warp are also ordered by __syncwarp.
//
// Accesses are logged and examined at the barrier. Most stretches between barriers only read, or read other rows than
// they write, and then the reads cost nothing more.
#pragma once

#include <coalesce/audit/run/placement.hpp>

#include <deque>

namespace coalescing::detail::auditing {

/// What is known of the values that a store's lanes write.
struct written_values {
  lane_set unchanged = 0;  // write what is there already
  lane_set changed = 0;    // write something else
  bool is_uniform = false;
};

class race_detector {
 public:
  struct race {
    int access, thread, other_access, other_thread;
    long long address;
    bool is_in_flight;
    doubt unless;  // why it may not be one
  };

  std::map<std::pair<int, int>, race> found;  // since the last barrier, for each pair of accesses
  std::set<int> wanted_stores;                // that met another store, but whose values were not computed

  /// Memory is told apart in pieces of the narrowest access.
  race_detector(const std::vector<access>& accesses, long long bytes)
      : accesses_(accesses), row_epochs_(bytes / row_bytes + 2) {
    for (const access& it : accesses)
      while (it.may_touch(memory_kind::shared) && it.width < 1 << piece_shift_) --piece_shift_;
    cells_.resize((bytes >> piece_shift_) + 2);
  }

  /// The lanes, from `lowest` to `highest`, are all inside the block's memory.
  void note(const placement& it, lane_set lanes, int warp_number, std::pair<long long, long long> range,
            const written_values& values) {
    if (log_.size() == log_limit) examine(false);
    const op operation = it.what().operation;
    event& logged = log_.emplace_back();
    logged.kind = is_copy(operation) ? copy : is_atomic(operation) ? atomic : it.what().writes() ? write : read;
    logged.access = it.index;
    logged.warp = warp_number;
    logged.lanes = lanes;
    logged.sure = it.sure;
    logged.lanes_doubt = it.lanes_doubt;
    logged.values = values;
    logged.first_row = static_cast<int>(range.first / row_bytes);
    logged.last_row = static_cast<int>(range.second / row_bytes);
    for (int lane = 0; lane < warp_size; ++lane) logged.address[lane] = static_cast<int>(it.address[lane]);
    if (logged.kind != read) mark_rows(logged);
    if (logged.kind != copy) return;
    in_flight_[warp_number].push_back({logged, groups_[warp_number]});
    if (in_flight_[warp_number].size() > log_limit) land_oldest(warp_number);
  }

  void order_lanes(int warp_number, lane_set lanes, bool for_good = false) {
    if (log_.empty() && written_epoch_ != epoch_ && !has_examined_ && !for_good) return;
    if (log_.size() == log_limit) examine(false);
    event& logged = log_.emplace_back();
    logged.kind = for_good ? exit : sync;
    logged.warp = warp_number;
    logged.lanes = lanes;
  }

  void commit_copies(int warp_number) { ++groups_[warp_number]; }
  void await_copies(int warp_number, long long groups_left) {
    while (!in_flight_[warp_number].empty() &&
           in_flight_[warp_number].front().second < groups_[warp_number] - groups_left)
      land_oldest(warp_number);
  }

  /// A copy that is still in flight writes on into the next stretch.
  void pass_barrier() {
    examine(true);
    epoch_start_ = clock_;
    ++epoch_;
    has_examined_ = false;
    for (const auto& copies : in_flight_)
      for (const auto& [it, group] : copies) mark_rows(it);
  }

  void finish_block() {
    for (int warp_number = 0; warp_number < warp_size; ++warp_number)
      while (!in_flight_[warp_number].empty()) land_oldest(warp_number);
    pass_barrier();
    last_sync_.fill(0);
  }

 private:
  static constexpr std::size_t log_limit = 1 << 13;
  static constexpr long long row_bytes = 128, never = std::numeric_limits<long long>::max();

  enum event_kind : char { read, write, atomic, copy, landing, sync, exit };
  struct event {
    event_kind kind;
    int access, warp, first_row, last_row;
    lane_set lanes, sure;
    doubt lanes_doubt;
    written_values values;
    int address[warp_size];

    event() {}  // NOLINT: filling the addresses twice would be much of the cost of logging
  };

  struct touch {
    long long time = 0;  // `never` while a copy is in flight
    int access = 0;
    short thread = 0;
    bool is_sure = true;
  };

  /// Two readers are enough to find a race with any, if one of another warp is kept when there is one.
  struct cell {
    touch written, read[2], updated[2];
  };

  void mark_rows(const event& it) {
    std::fill(&row_epochs_[it.first_row], &row_epochs_[it.last_row + 1], epoch_);
    written_epoch_ = epoch_;
  }

  void land_oldest(int warp_number) {
    if (log_.size() == log_limit) examine(false);
    log_.push_back(in_flight_[warp_number].front().first);
    log_.back().kind = landing;
    in_flight_[warp_number].pop_front();
  }

  /// A read of rows that nothing wrote can be skipped only once the stretch is over.
  void examine(bool is_complete) {
    for (const event& it : log_) {
      ++clock_;
      if (it.kind >= sync) {
        for_each_lane(it.lanes,
                      [&](int lane) { last_sync_[it.warp * warp_size + lane] = it.kind == exit ? never : clock_; });
      } else if (it.kind != read || !is_complete ||
                 (written_epoch_ == epoch_ &&
                  std::count(&row_epochs_[it.first_row], &row_epochs_[it.last_row + 1], epoch_) != 0)) {
        const int pieces = accesses_[it.access].width >> piece_shift_;
        for_each_lane(it.lanes, [&](int lane) {
          for (int piece = 0; piece < pieces; ++piece)
            visit(it, lane, cells_[(it.address[lane] >> piece_shift_) + piece]);
        });
      }
    }
    log_.clear();
    has_examined_ = true;
  }

  bool races_with(const touch& earlier, int thread) const {
    if (earlier.time <= epoch_start_) return false;
    if (earlier.time == never || earlier.thread / warp_size != thread / warp_size) return true;
    return earlier.thread != thread && std::min(last_sync_[earlier.thread], last_sync_[thread]) < earlier.time;
  }

  void visit(const event& it, int lane, cell& at) {
    const touch now{it.kind == copy ? never : clock_, it.access, static_cast<short>(it.warp * warp_size + lane),
                    (it.sure & lane_bit(lane)) != 0};
    if (it.kind == landing) {
      if (at.written.time == never) at.written.time = clock_;
      return;
    }
    if (races_with(at.written, now.thread))
      it.kind == read || it.kind == atomic ? report(it, lane, at.written) : report_two_stores(it, lane, at.written);
    for (int i = 0; i < 2; ++i) {
      if (it.kind != read && races_with(at.read[i], now.thread)) report(it, lane, at.read[i]);
      if (it.kind != atomic && races_with(at.updated[i], now.thread)) report(it, lane, at.updated[i]);
    }
    if (it.kind == write || it.kind == copy) {
      at.written = now;
      return;
    }
    touch(&last)[2] = it.kind == read ? at.read : at.updated;
    const bool keeps_other_warp =
        last[0].thread / warp_size == it.warp && last[1].time > epoch_start_ && last[1].thread / warp_size != it.warp;
    if (last[0].thread != now.thread && !keeps_other_warp) last[1] = last[0];
    last[0] = now;
  }

  /// Threads that write one value do no harm, as in `if (done) flag = 1`.
  void report_two_stores(const event& it, int lane, const touch& earlier) {
    const bool is_one_request = earlier.time == clock_;
    if ((it.values.unchanged & lane_bit(lane)) != 0 || (is_one_request && it.values.is_uniform)) return;
    if (it.kind == copy && earlier.thread == it.warp * warp_size + lane) return;
    for (const int index : {it.access, earlier.access})
      if (!accesses_[index].has_data) wanted_stores.insert(accesses_[index].instruction);
    const bool may_be_equal = earlier.access == it.access && (it.values.changed & lane_bit(lane)) == 0;
    report(it, lane, earlier,
           may_be_equal ? doubt{doubt::reason::equal_values, accesses_[it.access].instruction} : doubt{});
  }

  void report(const event& it, int lane, const touch& earlier, doubt unless = {}) {
    if ((it.sure & lane_bit(lane)) == 0) unless = it.lanes_doubt;
    if (!earlier.is_sure && !unless) unless = {doubt::reason::contents, accesses_[earlier.access].instruction};
    const race seen{it.access,        it.warp * warp_size + lane, earlier.access, earlier.thread,
                    it.address[lane], earlier.time == never,      unless};
    race& kept = found.emplace(std::pair(it.access, earlier.access), seen).first->second;
    const auto weight = [](const race& each) {
      return each.unless ? 0 : each.thread / warp_size == each.other_thread / warp_size ? 1 : 2;
    };
    if (weight(seen) > weight(kept)) kept = seen;
  }

  const std::vector<access>& accesses_;
  int piece_shift_ = 4;
  std::vector<cell> cells_;
  std::vector<event> log_;
  std::vector<long long> row_epochs_;  // the last stretch in which each row was written
  std::array<long long, warp_size * warp_size> last_sync_{};
  std::array<std::deque<std::pair<event, long long>>, warp_size> in_flight_;  // with the number of its group
  std::array<long long, warp_size> groups_{};
  long long clock_ = 0, epoch_start_ = 0, epoch_ = 1, written_epoch_ = 0;
  bool has_examined_ = false;
};

}  // namespace coalescing::detail::auditing
