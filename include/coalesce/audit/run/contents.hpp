// Moves the data of loads, stores and atomics, where an address, a branch or a verdict may come to depend on it.
//
// Warps run here in one order, and on a GPU in any. races.hpp finds the values that another order could have changed.
#pragma once

#include <coalesce/audit/run/placement.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

/// A plausible value for a word of unknown data: an ordinary number, whether read as floats of any width or as
/// integers.
inline word stand_in_for(std::uint64_t address) {
  std::uint64_t mixed = (address >> 2) * 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
  return (static_cast<word>(mixed >> 32) & 0x83ff83ff) | 0x3c013c01;
}

class memory_contents {
 public:
  explicit memory_contents(cluster_state& cluster)
      : cluster_(cluster),
        around_(cluster.context.around),
        assumed_(cluster.context.assumed),
        revised_(cluster.context.revised) {
    const bool wants_results = cluster.context.purpose == run_purpose::results;
    for (const memory_kind memory : {memory_kind::global, memory_kind::shared, memory_kind::local})
      cares_[static_cast<int>(memory)] = cluster.context.code.depends_on(memory) || wants_results;
    cares_[static_cast<int>(memory_kind::global)] |= !assumed_.watched_buffers.empty();
    for (int index = 0; index < static_cast<int>(around_.buffers.size()); ++index) {
      const buffer& it = around_.buffers[index];
      const bool is_fresh = !it.contents && !it.pages && assumed_.fresh_variables.count(index) != 0;
      buffers_.push_back({is_fresh ? around_.initial_values.at(index).get() : it.contents.get(),
                          !it.is_opaque && assumed_.unread_buffers.count(index) == 0 &&
                              (around_.launch.zero_memory || it.contents || it.pages || is_fresh),
                          wants_results || assumed_.watched_buffers.count(index) != 0});
    }
  }

  void start() {
    shared_.clear();
    local_.clear();
    shared_is_lost_ = {};
    std::fill_n(may_be_written_, memory_kinds, cluster_.context.purpose != run_purpose::checking);
  }

  void start_request(int access_index) {
    is_distrusted_ = assumed_.distrusted_accesses.count(access_index) != 0 ||
                     (cluster_.skips_waits && cluster_.access_at(access_index).polls);
  }
  bool is_distrusted() const { return is_distrusted_; }
  bool follows_one_order() const { return !cluster_.is_counting(); }

  void want_store(int instruction) { revised_.want_store(instruction); }

  /// Whether any store to this memory has to be seen.
  bool cares_about(memory_kind memory) const { return cares_[static_cast<int>(memory)]; }

  /// Whether a store to this address is kept.
  bool tracks(memory_kind memory, long long address) const {
    if (memory != memory_kind::global) return cares_about(memory);
    const int buffer = around_.buffer_near(address);
    return buffer >= 0 && buffers_[buffer].is_watched && !assumed_.global_is_lost;
  }

  /// Records that an untracked write may have hit any address of a memory; `for_good` if more may follow at any time.
  void lose(memory_kind memory, doubt why, bool for_good = false) {
    if (memory == memory_kind::global) {
      const auto matters = [this](const buffer_state& it) {
        const auto index = static_cast<int>(&it - buffers_.data());
        return it.is_watched || (it.has_contents && !around_.is_drivers(index));
      };
      cluster_.results.writes_unknown_places = true;
      if (cares_about(memory) && !assumed_.global_is_lost && std::any_of(buffers_.begin(), buffers_.end(), matters))
        revised_.lose_global(why);
      return;
    }
    if (memory == memory_kind::shared && for_good) shared_is_lost_ = why;
    may_be_written_[static_cast<int>(memory)] = true;
    (memory == memory_kind::shared ? shared_ : local_).clear();
  }

  /// Makes some bytes of a line unknown.
  void forget(memory_kind memory, int rank, long long line, line_mask bytes, doubt why) {
    for (long long address = line; bytes != 0; bytes >>= 4, address += 4) {
      const word mask = (static_cast<word>(bytes & 15) * 0x204081 & 0x01010101) * 0xff;
      if (mask == 0) continue;
      if (tracked_word* cell = memory_of(memory).at(index_of(memory, rank, 0, address)))
        cell->store({0, mask, false, why});
    }
  }

  /// Stores one value in each word of a range of shared memory.
  void fill(const placement& it, long long address, long long bytes, const word_part& value) {
    tracked_word* cell = nullptr;
    for (const long long end = address + bytes; address < end; address += 4) {
      const std::uint64_t index = index_of(it, 0, address);
      cell = cell == nullptr || index % tracked_memory::page_words == 0 ? shared_.at(index) : cell + 1;
      if (cell != nullptr) cell->store(value);
    }
  }

  /// The word at an address, or the bytes of it that `mask` has. `is_relied_on` unless the reader retries until the
  /// value is current.
  word_part load(const placement& it, int lane, long long address, word mask, bool is_relied_on = true) {
    const doubt here{doubt::reason::contents, it.what().instruction};
    if (it.memory == memory_kind::constant) {
      const int skipped = __builtin_ctz(mask) / 8;
      const auto bits = around_.banks[it.what().bank].read((address & -4) + skipped, __builtin_popcount(mask) / 8);
      return {bits.value_or(stand_in_for(address)) << 8 * skipped & mask,
              mask,
              bits.has_value(),
              {environment::doubt_about(it.what().bank), here.instruction},
              makes_stand_ins()};
    }
    if (is_distrusted_ && is_relied_on) return {0, mask, false, {doubt::reason::order, here.instruction}};
    if (it.memory == memory_kind::shared && shared_is_lost_) return {0, mask, false, shared_is_lost_};
    if (it.memory == memory_kind::global) {
      const int buffer = around_.buffer_near(address);
      // Launches count as repeats only if the pages that they read are equal, so a forecast must not read further
      // pages.
      if (buffer < 0 || (it.what().is_only_for_time && around_.buffers[buffer].pages)) return {0, mask, false, here};
      if (it.what().is_read_only || around_.is_parameters(buffer) ||
          (!buffers_[buffer].has_contents && cluster_.is_counting()))
        return initial(buffer, address, mask, here);
      if (assumed_.global_is_lost) return {0, mask, false, assumed_.global_is_lost};
      if (!buffers_[buffer].is_watched) {
        revised_.note(buffer, revisions::relied_on);
        return initial(buffer, address, mask, here);
      }
    }

    const word_part found = held(it, lane, address, mask);
    if (!found.is_known && found.origin.why == doubt::reason::not_computed)
      revised_.want_store(found.origin.instruction);
    return found;
  }

  /// What a load from an unknown address may give. Equal addresses give equal values.
  word_part load_from_anywhere(const placement& it, int lane, long long address, word mask) const {
    const bool is_plausible =
        it.memory == memory_kind::global && (it.plausible & lane_bit(lane)) != 0 && makes_stand_ins();
    return {stand_in_for(address) & mask, mask, false, it.address_doubt, is_plausible};
  }

  /// How a stored value compares with the one that was there.
  enum class outcome { same, different, undecided };

  outcome store(const placement& it, int lane, long long address, word_part value) {
    if (!tracks(it.memory, address)) return outcome::undecided;
    tracked_word* cell = memory_of(it.memory).at(index_of(it, lane, address));
    if (cell == nullptr) {
      lose(it.memory, {doubt::reason::too_large, it.what().instruction});
      return outcome::undecided;
    }
    const outcome result = value.has_value() ? compare(held(it, lane, address, value.mask), value) : outcome::undecided;
    if ((it.sure & lane_bit(lane)) == 0 && !(result == outcome::same && value.is_known))
      value = {0, value.mask, false, it.lanes_doubt};
    cell->store(value);
    return result;
  }

 private:
  struct buffer_state {
    const std::string* contents;
    bool has_contents, is_watched;
  };

  bool makes_stand_ins() const { return cluster_.context.purpose != run_purpose::results; }

  /// Equal plausible values prove little if they are common ones, such as the result of a comparison or a clamp.
  static outcome compare(const word_part& a, const word_part& b) {
    if (!a.has_value()) return outcome::undecided;
    if (a.bits != b.bits) return outcome::different;
    const word bits = b.bits >> __builtin_ctz(b.mask);
    return (a.is_known && b.is_known) || ((bits & 0xffff) != 0 && bits + 256 >= 512) ? outcome::same
                                                                                     : outcome::undecided;
  }

  tracked_memory& memory_of(memory_kind memory) {
    return memory == memory_kind::global ? cluster_.kept.global : memory == memory_kind::shared ? shared_ : local_;
  }

  /// `owner` is a block's rank for shared memory, and a warp for local memory.
  static std::uint64_t index_of(memory_kind memory, int owner, int lane, long long address) {
    if (memory == memory_kind::global) return static_cast<std::uint64_t>(address) / 4;
    const std::uint64_t index = static_cast<std::uint64_t>(owner) << 32 | static_cast<word>(address) / 4;
    return memory == memory_kind::shared ? index : index * warp_size + lane;
  }
  static std::uint64_t index_of(const placement& it, int lane, long long address) {
    return index_of(it.memory, it.memory == memory_kind::shared ? it.rank : it.warp, lane, address);
  }

  /// What the kernel has written there, and else what was there at first.
  word_part held(const placement& it, int lane, long long address, word mask) {
    const tracked_word* cell = memory_of(it.memory).find(index_of(it, lane, address));
    const word written = cell == nullptr ? 0 : cell->written_bytes() & mask;
    if (written == mask) return cell->part(mask);

    const doubt here{doubt::reason::contents, it.what().instruction};
    word_part first{0, mask & ~written, false, here};
    if (it.memory == memory_kind::global) {
      first = initial(around_.buffer_near(address), address, first.mask, here);
    } else if (it.memory == memory_kind::shared && address < 0) {
      first.is_known = !shared_is_lost_;  // the system clears its own part
    } else if (!may_be_written_[static_cast<int>(it.memory)]) {
      first = {0, first.mask, false, {doubt::reason::unwritten, here.instruction}, false, true};
    }
    if (written == 0) return first;
    const word_part rest = cell->part(written);
    return {first.bits | rest.bits, mask, first.is_known && rest.is_known, rest.is_known ? here : rest.origin,
            first.has_value() && rest.has_value()};
  }

  /// What a buffer holds at the launch.
  word_part initial(int index, long long address, word mask, doubt otherwise) {
    const buffer& it = around_.buffers[index];
    const std::uint64_t offset = (address & -4) - it.address, size = it.size.value_or(largest_buffer);
    const word_part unknown{stand_in_for(address) & mask, mask, false, otherwise, makes_stand_ins()};
    if (!buffers_[index].has_contents || offset >= size) return unknown;
    word bits = 0;
    if (it.pages) {
      if (page_of_ != std::pair(index, offset / page_view::size)) page_ = it.pages(offset / page_view::size);
      page_of_ = {index, offset / page_view::size};
      const std::size_t inside = offset % page_view::size;
      if (page_.bytes == nullptr) return unknown;
      for (std::size_t byte = 0; byte < 4; ++byte) {
        if ((mask >> 8 * byte & 1) == 0) continue;
        if (offset + byte >= size || inside + byte >= page_view::size ||
            (page_.known != nullptr && page_.known[inside + byte] == 0))
          return unknown;
        bits |= word{static_cast<unsigned char>(page_.bytes[inside + byte])} << 8 * byte;
      }
    } else if (const std::string* contents = buffers_[index].contents;
               contents != nullptr && offset < contents->size()) {
      std::memcpy(&bits, contents->data() + offset, std::min<std::size_t>(4, contents->size() - offset));
    }
    return {bits & mask, mask, true, otherwise};
  }

  cluster_state& cluster_;
  const environment& around_;
  const assumptions& assumed_;
  revisions& revised_;
  tracked_memory shared_, local_;
  doubt shared_is_lost_;
  bool cares_[memory_kinds] = {};
  bool may_be_written_[memory_kinds] = {};  // in a way that was not seen, so that no word is sure to be unwritten
  std::vector<buffer_state> buffers_;
  std::pair<int, std::uint64_t> page_of_{-1, 0};
  page_view page_;
  bool is_distrusted_ = false;
};

}  // namespace coalescing::detail::auditing
