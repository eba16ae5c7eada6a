// Models L1 for one block's requests: its cycles there, its requests to L2, and how often its warps must wait.
//
// L1 caches reads, so a sector that a block reads again is free if it has not been evicted. L1 is write-through: each
// store goes on to L2, unless the next store of its warp merges with it.
#pragma once

#include <coalesce/forecast/traffic.hpp>
#include <coalesce/support/compiler.hpp>

#include <memory_resource>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace coalescing::detail::forecasting {

/// All that a block does to one line.
struct line_use {
  integer line;
  double weight;
  line_bytes_mask read{}, written{};
  unsigned fetched = 0;    // the sectors that it needs from beyond L1
  unsigned left_open = 0;  // the sectors that its first write to them does not fill
  int opening_writes = 0;  // that leave any open
  bool is_reread = false;
  double last_used = 0;  // time is counted in lines that have entered L1
  int last_round = -1, last_written_round = -1;
};

struct block_summary {
  traffic load;
  std::vector<line_use> lines{};
  std::vector<integer> first_address{};         // of each site; `infinity` if it makes no request
  std::valarray<double> excess{};               // of each site
  std::map<integer, double> atomics{};          // on the sectors of each 512 bytes
  double waits = 0, waits_of_longest_warp = 0;  // rounds in which a load misses L1
  double open_lines = 0;                        // that it writes in one round
  double late_bytes = 0;                        // that it reads again after L2 has lost them
  double reread_lines = 0;                      // that it reads in more than one request, at a time
  integer size = 0;
};

class block_pass {
 public:
  block_pass(const launch_setting& on, block_trace trace)
      : on_(on), trace_(std::move(trace)), out_{traffic(on.streams)} {}

  block_summary run() && {
    out_.size = trace_.size();
    out_.first_address.assign(on_.launch.sites.size(), infinity);
    out_.excess.resize(on_.launch.sites.size());
    merge_stores();
    double lines[2] = {1, 0};
    for (const traced_request& it : trace_.requests)
      lines[site_of(it).writes() ? 1 : 0] += it.when.weight * static_cast<double>(it.end_line - it.first_line);
    lines_for_a_read_ += std::min(1.0, lines[1] / lines[0]);
    // The warps of a block advance side by side.
    std::sort(trace_.requests.begin(), trace_.requests.end(), [](const traced_request& a, const traced_request& b) {
      return std::tie(a.when.round, a.place, a.when.warp) < std::tie(b.when.round, b.place, b.when.warp);
    });
    for (const traced_request& it : trace_.requests) take(it);
    for (const auto& [warp, waited] : waits_) {
      out_.waits += waited.second;
      out_.waits_of_longest_warp = std::max(out_.waits_of_longest_warp, waited.second);
    }
    out_.open_lines /= std::max(1, rounds_with_writes_);
    out_.reread_lines /= std::max(1, rounds_with_fetches_);
    return std::move(out_);
  }

 private:
  const traced_site& site_of(const traced_request& it) const {
    return on_.launch.sites[static_cast<std::size_t>(it.site)];
  }

  /// When a warp writes the three floats of a struct one after another, L1 merges them and sends L2 whole sectors. With
  /// wider lanes or larger structs, other warps evict its lines from L1's small write buffer before the next store
  /// arrives.
  void merge_stores() {
    const auto may_merge = [this](const traced_request& it) {
      return site_of(it).op == op::store && it.when.is_unrolled && it.ideal_cycles == 1 &&
             it.end_line - it.first_line <= static_cast<std::size_t>(on_.gpu.merged_store_lines);
    };
    std::map<int, const traced_request*> previous;
    for (const traced_request& it : trace_.requests) {
      const traced_request* const before = std::exchange(previous[it.when.warp], may_merge(it) ? &it : nullptr);
      if (before == nullptr || !may_merge(it) || before->when.round != it.when.round) continue;
      for (std::size_t i = before->first_line; i < before->end_line; ++i)
        for (std::size_t j = it.first_line; j < it.end_line; ++j)
          if (trace_.lines[i].line == trace_.lines[j].line)
            trace_.lines[j].bytes |= std::exchange(trace_.lines[i].bytes, {});
    }
  }

  void take(const traced_request& it) {
    const traced_site& from = site_of(it);
    double* const load = out_.load[stream_of(from.memory, from.writes())];
    load[from.space == space::global   ? l1_cycles
         : from.space == space::shared ? shared_cycles
                                       : constant_cycles] += it.when.weight * it.cycles;
    load[ideal_cycles] += it.when.weight * it.ideal_cycles;
    out_.excess[static_cast<std::size_t>(it.site)] += it.when.weight * (it.transactions - it.ideal);
    if (from.is_local && from.writes()) {  // a line in each cycle goes through to L2
      load[l2_write_sectors] += 4 * it.when.weight * it.cycles;
      load[l2_sector_ps] += 4 * it.when.weight * it.cycles * on_.gpu.write_sector_ps;
    }
    if (it.first_line == it.end_line) return;
    bool misses = false;
    for (std::size_t i = it.first_line; i < it.end_line; ++i) {
      const line_touch& touch = trace_.lines[i];
      if (touch.bytes.touched() == 0) continue;
      const auto [entry, is_new] = numbers_.try_emplace(touch.line, out_.lines.size());
      if (is_new) out_.lines.push_back({touch.line, it.when.weight});
      line_use& use = out_.lines[entry->second];
      from.writes() ? write(it, touch.bytes, use, load) : void(misses |= read(it, touch.bytes, use, load));
    }
    note_first_address(it);
    if (is_atomic(from.op)) count_atomics(it, load);
    if (!misses && from.op != op::atomic && from.op != op::float_atomic) return;
    auto& [last_round, rounds] = waits_.try_emplace(it.when.warp, -1, 0).first->second;
    if (std::exchange(last_round, it.when.round) != it.when.round) rounds += it.when.weight;
  }

  void note_first_address(const traced_request& it) {
    integer& first = out_.first_address[static_cast<std::size_t>(it.site)];
    const line_touch& touch = trace_.lines[it.first_line];
    if (first != infinity || touch.bytes.touched() == 0) return;
    const int sector = COALESCE_DETAIL_CTZ(touch.bytes.touched());
    first = touch.line * line_bytes + sector * sector_bytes +
            COALESCE_DETAIL_CTZ(touch.bytes.sectors[static_cast<std::size_t>(sector)]);
  }

  /// True if L1 lacks some of the bytes.
  bool read(const traced_request& it, const line_bytes_mask& bytes, line_use& use, double* load) {
    const double weight = it.when.weight;
    // Assume that the other blocks on the multiprocessor load as many lines as this one. Reuse in the next round always
    // hits.
    const double between =
        it.when.round <= use.last_round + 1 ? 0 : (clock_ - use.last_used) * line_bytes * lines_for_a_read_;
    const bool is_evicted = use.last_round < 0 || site_of(it).bypasses_l1 || between * on_.blocks_on_one > on_.l1_bytes;
    const unsigned missing = bytes.touched() & ~(is_evicted ? 0 : use.read.touched());
    const int known_bytes = use.read.count();
    if (use.last_round >= 0 && is_evicted) {
      const double refetched = weight * count_sectors(missing) * sector_bytes;
      const double from_dram = refetched * (1 - on_.l2_hit_share(between * on_.blocks_at_once));
      out_.late_bytes += from_dram;
      load[ideal_l2_bytes] += weight * bytes.count();
      load[dram_read_bytes] += from_dram;
      load[ideal_dram_bytes] += from_dram;
      load[dram_read_ps] += from_dram * 1000 / on_.gpu.dram_gb_per_s;
    }
    if (use.last_round >= 0 && !std::exchange(use.is_reread, true)) ++out_.reread_lines;
    if (use.last_round < 0 && std::exchange(last_fetch_round_, it.when.round) != it.when.round) ++rounds_with_fetches_;
    if (is_evicted) clock_ += weight;
    use.last_used = clock_;
    use.last_round = it.when.round;
    use.fetched |= missing & ~use.written.whole();
    use.read |= bytes;
    load[ideal_l2_bytes] += weight * (use.read.count() - known_bytes);
    if (missing == 0) return false;
    load[l2_read_sectors] += weight * count_sectors(missing);
    load[l2_read_cycles] += weight * std::max(2, count_sectors(missing));  // a reply has room for two
    return true;
  }

  void write(const traced_request& it, const line_bytes_mask& bytes, line_use& use, double* load) {
    const gpu_rates& gpu = on_.gpu;
    const double weight = it.when.weight;
    const bool is_plain = !is_atomic(site_of(it).op);
    const unsigned partial = bytes.touched() & ~bytes.whole();
    if (is_plain) {
      const double sector_ps = partial != 0 ? gpu.partial_sector_ps : gpu.write_sector_ps;
      load[l2_write_sectors] += weight * count_sectors(bytes.touched());
      load[l2_sector_ps] += weight * count_sectors(bytes.touched()) * sector_ps;
      load[l2_line_ps] += weight * gpu.write_line_ps * sector_ps / gpu.write_sector_ps;
      const unsigned opened = partial & ~use.written.touched() & ~use.fetched;
      use.left_open |= opened;
      use.opening_writes += opened != 0 ? 1 : 0;
    } else {
      use.fetched |= bytes.touched() & ~use.written.whole();
    }
    load[ideal_l2_bytes] += weight * bytes.count();
    use.written |= bytes;
    if (std::exchange(use.last_written_round, it.when.round) != it.when.round) ++out_.open_lines;
    if (std::exchange(last_written_round_, it.when.round) != it.when.round) ++rounds_with_writes_;
  }

  /// L2 does the atomics, and visits a sector once for each lane that shares an address there.
  void count_atomics(const traced_request& it, double* load) {
    const double visits = it.when.weight * it.transactions;
    load[l2_write_sectors] += visits;
    load[l2_sector_ps] += visits * on_.gpu.partial_sector_ps;
    for (std::size_t i = it.first_line; i < it.end_line; ++i)
      out_.atomics[trace_.lines[i].line >> 2] += visits / static_cast<double>(it.end_line - it.first_line);
  }

  const launch_setting& on_;
  block_trace trace_;
  block_summary out_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<integer, std::size_t> numbers_{trace_.lines.size(), &arena_};
  std::map<int, std::pair<int, double>> waits_;  // per warp: the last round in which it waited, and its total of waits
  double clock_ = 0;
  double lines_for_a_read_ = 1;  // lines that pass through the caches per line read, counting the written ones
  int last_written_round_ = -1, rounds_with_writes_ = 0, last_fetch_round_ = -1, rounds_with_fetches_ = 0;
};

}  // namespace coalescing::detail::forecasting
