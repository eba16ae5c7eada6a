// The simulated memory system behind one multiprocessor's load-store pipe: L1, and its share of L2 and of DRAM.
//
// `demand` has found how long the launch keeps L2 and DRAM busy. This only spreads those times over the requests that
// leave L1, and queues them.
#pragma once

#include <coalesce/forecast/traffic.hpp>

#include <cmath>
#include <set>
#include <utility>

namespace coalescing::detail::forecasting {

/// For each sector of a stream that leaves L1.
struct sector_price {
  double l2_cycles = 0, dram_cycles = 0;
  double from_dram = 0;  // the chance that a read waits for DRAM
};

/// The relative queueing delay at a given utilization. It is 1 at two thirds.
inline double queue_growth(double use) { return use / (1 - use / 2); }

/// In cycles.
struct level_latency {
  double latency;
  double queue;  // the extra wait at a utilization of two thirds
};

struct memory_setting {
  std::vector<sector_price> prices;  // by stream
  std::set<integer> common_lines;    // that all blocks read; the others are each block's own
  double l1_bytes, l1_latency;
  double link_cycles;  // for a sector between this multiprocessor and L2
  level_latency l2, dram;
};

/// One multiprocessor's share of a level that all of them use. It may briefly exceed that share, since the others do
/// not all make requests at once. Their contention is modelled by assuming that they have the same utilization as this
/// one.
class level_share {
 public:
  double free = 0;

  explicit level_share(level_latency times) : times_(times) {}

  /// When the level starts on a request that needs it for this many cycles.
  double serve(double now, double cycles) {
    const double span = 4 * times_.latency, before = std::exchange(free, std::max(free, now) + cycles);
    use_ = std::min(1.0, use_ * std::exp((before - free) / span) + cycles / span);
    return std::max(now + times_.queue * queue_growth(use_), free - times_.latency / 2);
  }

 private:
  level_latency times_;
  double use_ = 0;  // a moving average
};

/// A four-way set-associative cache with LRU replacement.
class l1_cache {
 public:
  struct line {
    std::uint64_t key = 0;
    unsigned sectors = 0;
    double ready = 0, used = -1;
  };

  explicit l1_cache(double bytes) : sets_(std::max<std::size_t>(1, static_cast<std::size_t>(bytes) / line_bytes / 4)) {}

  line& find(std::uint64_t key, double now) {
    std::array<line, 4>& set = sets_[key % sets_.size()];
    line* found = set.data();
    for (line& it : set)
      if (found->key != key && (it.key == key || it.used < found->used)) found = &it;
    if (found->key != key) *found = {key};
    found->used = now;
    return *found;
  }

 private:
  std::vector<std::array<line, 4>> sets_;
};

class memory_queues {
 public:
  std::vector<double> sectors;  // of each stream, that have left L1

  explicit memory_queues(const memory_setting& on)
      : sectors(on.prices.size()), on_(on), l1_(on.l1_bytes), l2_(on.l2), dram_(on.dram) {}

  /// When the data arrives for a request that leaves the pipe at `now`. `block` distinguishes lines private to each
  /// block.
  double serve(const block_trace& trace, const traced_request& it, const traced_site& from, std::uint64_t block,
               double now) {
    const bool uses_l1 = !from.writes() && !from.bypasses_l1;
    filled_.clear();
    int missing = 0;
    double done = now + on_.l1_latency;
    for (std::size_t i = it.first_line; i < it.end_line; ++i) {
      unsigned wanted = trace.lines[i].bytes.touched();
      if (uses_l1) {
        const integer number = trace.lines[i].line;
        const std::uint64_t owner = on_.common_lines.count(number) != 0 ? 0 : block + 1;
        l1_cache::line& held = l1_.find(static_cast<std::uint64_t>(number) + owner * 0x9e3779b97f4a7c15, now);
        if ((wanted & held.sectors) != 0) done = std::max(done, held.ready);
        wanted &= ~held.sectors;
        held.sectors |= wanted;
        if (wanted != 0) filled_.push_back(&held);
      }
      missing += count_sectors(wanted);
    }
    if (missing == 0) return done;
    const double back = beyond_l1(stream_of(from.memory, from.writes()), missing, now);
    for (l1_cache::line* each : filled_) each->ready = back;
    return std::max(done, back);
  }

  /// When all that was sent has been served.
  double drained() const { return std::max({link_free_, l2_.free, dram_.free}); }

 private:
  double beyond_l1(std::size_t stream, int count, double now) {
    const sector_price& price = on_.prices[stream];
    sectors[stream] += count;
    link_free_ = std::max(link_free_, now) + count * on_.link_cycles;
    const double at_l2 = std::max(link_free_, l2_.serve(now, count * price.l2_cycles));
    const bool writes = stream % 2 == 1;
    if (writes) dram_.serve(now, count * price.dram_cycles);
    if (writes || chance() >= price.from_dram) return at_l2 + on_.l2.latency;
    return std::max(at_l2, dram_.serve(now, count * price.dram_cycles / price.from_dram)) + on_.dram.latency;
  }

  /// Evenly spread over [0, 1), and the same in every run.
  double chance() {
    draws_ += 0x9e3779b97f4a7c15;
    return std::ldexp(static_cast<double>(draws_ >> 11), -53);
  }

  const memory_setting& on_;
  l1_cache l1_;
  std::vector<l1_cache::line*> filled_;  // by the current request
  level_share l2_, dram_;
  double link_free_ = 0;
  std::uint64_t draws_ = 0;
};

}  // namespace coalescing::detail::forecasting
