// Shadow memory: for each line, the accesses that a later one might still race with.
#pragma once

#include <coalesce/audit/run/clocks.hpp>
#include <coalesce/audit/run/footprints.hpp>

#include <memory>
#include <mutex>
#include <unordered_map>

namespace coalescing::detail::auditing {

/// An access counts as atomic here only if it is so for the whole device.
enum touch_kind : char { plain_read, plain_write, atomic_read, atomic_write, touch_kinds };

inline bool is_write(touch_kind kind) { return kind == plain_write || kind == atomic_write; }

/// The bytes that conflict with an access of a kind, given those of each kind.
inline line_mask conflicting(const line_mask* bytes, touch_kind kind) {
  return bytes[plain_write] | (is_write(kind) ? bytes[plain_read] : 0) |
         (kind <= plain_write ? bytes[atomic_write] : 0) | (kind == plain_write ? bytes[atomic_read] : 0);
}

/// One request's part in one line.
struct touch {
  line_mask bytes = 0;
  const request_footprint* shape = nullptr;  // null if all bytes belong to each of the lanes, as for the copy engine
  long long line = 0;                        // in the footprint
  long long cluster = 0;
  lane_set lanes = 0, sure = 0;
  int access = 0;
  instant time = 0;
  int pending = -1;  // of an asynchronous access: the index of its `completion`, which replaces `time`
  short warp = 0;
  touch_kind kind = plain_read;
  bool changes : 1;      // it may write another value than was there
  bool is_repeated : 1;  // another thread has since stored the same value
  bool is_replaced : 1;  // a later store has changed its value

  touch() : changes(true), is_repeated(false), is_replaced(false) {}

  line_mask bytes_of(int lane) const { return shape == nullptr ? bytes : shape->bytes_of(lane, line) & bytes; }
};

/// A whole request, which has not been entered in its lines yet.
struct deferred_request {
  touch whole;
  long long base;  // of its footprint

  template <class Action>
  void for_each_touch(Action action) const {
    touch each = whole;
    for (const request_footprint::part& it : whole.shape->lines) {
      std::tie(each.bytes, each.line, each.lanes) = std::tie(it.bytes, it.line, it.lanes);
      action(base + it.line, each);
    }
  }
};

struct shadow_line {
  line_mask touched[touch_kinds] = {};
  line_mask initialized = 0;
  line_mask flags = 0;  // that an atomic read has decided something by
  std::vector<touch> reads, writes;
  instant floor = 0;  // its block's, when the touches below it were last dropped
  word crowded_at = least_crowd;
  long long address = 0;

  static constexpr word least_crowd = 128;

  void reset() {
    std::fill_n(touched, touch_kinds, 0);
    initialized = flags = 0;
    reads.clear();
    writes.clear();
    floor = 0;
    crowded_at = least_crowd;
  }

  void add(const touch& it) {
    touched[it.kind] |= it.bytes;
    std::vector<touch>& list = is_write(it.kind) ? writes : reads;
    list.push_back(it);
    if (list.size() < crowded_at) return;
    drop_repeats(list);
    crowded_at = std::max(least_crowd, 2 * static_cast<word>(std::max(reads.size(), writes.size())));
  }

 private:
  /// What races with an access also races with its later repetition by the same threads.
  static void drop_repeats(std::vector<touch>& list) {
    const auto key = [](const touch& it) {
      return std::tuple(it.cluster, it.warp, it.access, it.shape, it.line, it.lanes, it.sure, it.bytes,
                        bool{it.changes}, bool{it.is_replaced});
    };
    std::stable_sort(list.begin(), list.end(), [&](const touch& a, const touch& b) { return key(a) < key(b); });
    const auto kept =
        std::unique(list.rbegin(), list.rend(), [&](const touch& a, const touch& b) { return key(a) == key(b); });
    list.erase(list.begin(), kept.base());
  }
};

/// The lines of global memory that have been touched. A hash table with open addressing, which keeps its storage when
/// it is cleared, since that happens after each block.
class line_table {
 public:
  static constexpr std::size_t most_lines = 1 << 19;

  /// Null past the limit.
  shadow_line* at(long long address) {
    if (2 * count_ >= slots_.size()) grow();
    slot& it = slot_for(address);
    if (it.line != nullptr || count_ == most_lines) return it.line;
    if (count_ == lines_.size()) lines_.push_back(std::make_unique<shadow_line>());
    it = {address, lines_[count_++].get()};
    it.line->reset();
    it.line->address = address;
    return it.line;
  }

  bool is_empty() const { return count_ == 0; }

  template <class Action>
  void for_each(Action action) const {
    for (std::size_t i = 0; i < count_; ++i) action(*lines_[i]);
  }

  void clear() {
    if (count_ != 0) slots_.assign(slots_.size() > 16 * count_ + 64 ? slots_.size() / 2 : slots_.size(), {});
    count_ = 0;
  }

 private:
  struct slot {
    long long address = 0;
    shadow_line* line = nullptr;
  };

  slot& slot_for(long long address) {
    std::size_t index = static_cast<std::uint64_t>(address) * 0x9e3779b97f4a7c15 >> 40;
    while (slots_[index &= slots_.size() - 1].line != nullptr && slots_[index].address != address) ++index;
    return slots_[index];
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(2 * slots_.size(), 32), {});
    for (std::size_t i = 0; i < count_; ++i) slot_for(lines_[i]->address) = {lines_[i]->address, lines_[i].get()};
  }

  std::vector<slot> slots_;
  std::vector<std::unique_ptr<shadow_line>> lines_;
  std::size_t count_ = 0;
};

/// Which bytes of global memory the finished clusters have touched, and how: a bit for each byte and kind. That is
/// enough to see that two clusters conflict, which few launches have, but not who they are or whether they are ordered.
class touched_bytes {
 public:
  static constexpr std::size_t most_bytes = std::size_t{256} << 20;

  /// To be asked once all clusters have finished.
  bool is_full() const { return is_full_; }

  /// Adds a cluster's lines and plain stores, and calls `conflicts(address)` for each line that conflicts with an
  /// earlier cluster's.
  template <class Action>
  void add(const line_table& lines, const std::vector<deferred_request>& stores, Action conflicts) {
    const std::lock_guard lock(mutex_);
    if (is_full_) return;
    lines.for_each([&](const shadow_line& it) {
      const auto [home, index] = place_of_line(it.address);
      for (int earlier = 0; earlier < touch_kinds; ++earlier)
        if (home[earlier].is_used() &&
            (home[earlier].at(index) & conflicting(it.touched, static_cast<touch_kind>(earlier))) != 0)
          conflicts(it.address);
      for (int kind = 0; kind < touch_kinds; ++kind) add(home[kind], index, it.touched[kind]);
    });
    for (const deferred_request& store : stores)
      for (const request_footprint::part& it : store.whole.shape->lines) {
        const auto [home, index] = place_of_line(store.base + it.line);
        for (const plane& earlier : home)
          if (earlier.is_used() && (earlier.at(index) & it.bytes) != 0) conflicts(store.base + it.line);
        add(home[plain_write], index, it.bytes);
      }
    is_full_ = bitmaps_ * sizeof(bitmap) + pages_.size() * 2 * sizeof(page) > most_bytes;
  }

 private:
  static constexpr long long page_lines = 128;
  using bitmap = std::array<line_mask, page_lines>;

  /// A page that is touched in full needs no bitmap.
  struct plane {
    std::unique_ptr<bitmap> bits;
    int full_lines = 0;

    bool is_used() const { return bits || full_lines != 0; }
    line_mask at(long long index) const { return bits ? (*bits)[index] : full_lines != 0 ? ~line_mask{0} : 0; }
  };
  using page = std::array<plane, touch_kinds>;

  /// Its page, and its index there.
  std::pair<page&, long long> place_of_line(long long address) {
    const std::uint64_t line = static_cast<std::uint64_t>(address) / line_bytes, number = line / page_lines;
    auto& [its_number, it] = recent_[(number ^ number >> 16 ^ number >> 24) % recent_.size()];
    if (it == nullptr || its_number != number) it = &pages_[its_number = number];
    return {*it, static_cast<long long>(line % page_lines)};
  }

  void add(plane& to, long long index, line_mask bytes) {
    if (bytes == 0 || (bytes & ~to.at(index)) == 0) return;
    if (!to.bits) {
      to.bits = std::make_unique<bitmap>();
      ++bitmaps_;
    }
    if (((*to.bits)[index] |= bytes) != ~line_mask{0} || ++to.full_lines < page_lines) return;
    to.bits.reset();
    --bitmaps_;
  }

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, page> pages_;
  std::array<std::pair<std::uint64_t, page*>, 256> recent_{};
  std::size_t bitmaps_ = 0;
  bool is_full_ = false;
};

}  // namespace coalescing::detail::auditing
