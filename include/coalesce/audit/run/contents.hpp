// Moves the data of loads, stores and atomics, where an address or a branch may come to depend on it.
#pragma once

#include <coalesce/audit/code/executable.hpp>
#include <coalesce/audit/run/assumptions.hpp>
#include <coalesce/audit/run/races.hpp>
#include <coalesce/audit/run/tracked_memory.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

class memory_contents {
 public:
  moment now;

  memory_contents(const environment& around, const executable& code, const assumptions& assumed, revisions& revised)
      : around_(around), assumed_(assumed), revised_(revised) {
    for (const memory_kind memory : {memory_kind::global, memory_kind::shared, memory_kind::local})
      cares_[static_cast<int>(memory)] = code.depends_on(memory);
    for (const buffer& it : around.buffers) {
      const bool is_watched = assumed.watched_buffers.count(static_cast<int>(buffers_.size())) != 0;
      const bool has_contents = !it.is_opaque && (around.launch.zero_memory || it.contents);
      buffers_.push_back(!has_contents ? state::unknown : is_watched ? state::watched : state::as_given);
    }
  }

  void start_block() {
    shared_.clear();
    local_.clear();
    shared_is_lost_ = {};
  }
  void start_request(int access_index) {
    ++request_;
    is_distrusted_ = assumed_.distrusted_accesses.count(access_index) != 0;
  }

  void want_store(int instruction) { revised_.want_store(instruction); }

  /// Whether any store to this memory has to be seen.
  bool cares_about(memory_kind memory) const { return cares_[static_cast<int>(memory)]; }

  /// For a request that is sound, and so in one buffer: unless that is watched, it is enough to note the write.
  bool can_skip_store(const placement& it, bool is_sound, long long address) {
    if (it.memory != memory_kind::global || !is_sound || state_at(address) == state::watched) return false;
    if (state_at(address) == state::as_given && !assumed_.global_is_lost)
      revised_.note(around_.buffer_near(address), revisions::written);
    return true;
  }

  /// Something unseen may have been written anywhere in a memory; `for_good` if more may be at any time.
  void lose(memory_kind memory, doubt why, bool for_good = false) {
    if (memory == memory_kind::global) {
      const bool has_contents =
          std::any_of(buffers_.begin(), buffers_.end(), [](state it) { return it != state::unknown; });
      if (cares_about(memory) && has_contents && !assumed_.global_is_lost) revised_.lose_global(why);
    }
    if (memory == memory_kind::shared && for_good) shared_is_lost_ = why;
    if (memory != memory_kind::global) (memory == memory_kind::shared ? shared_ : local_).clear();
  }

  /// The word at an address, or the bytes of it that `mask` has. `is_relied_on` unless the reader retries until the
  /// value is current.
  word_part load(const placement& it, int lane, long long address, word mask, bool is_relied_on = true) {
    const doubt here{doubt::reason::contents, it.what().instruction}, disorder{doubt::reason::order, here.instruction};
    if (it.memory == memory_kind::constant) {
      const int skipped = __builtin_ctz(mask) / 8;
      const auto bits = around_.banks[it.what().bank].read((address & -4) + skipped, __builtin_popcount(mask) / 8);
      return {bits.value_or(0) << 8 * skipped,
              mask,
              bits.has_value(),
              {environment::doubt_about(it.what().bank), here.instruction}};
    }
    if (it.memory == memory_kind::shared && shared_is_lost_) return {0, mask, false, shared_is_lost_};
    if (it.memory == memory_kind::global) {
      const state buffer = state_at(address);
      if (buffer == state::unknown) return {0, mask, false, here};
      if (it.what().is_read_only) return initial(address, mask, here);
      if (assumed_.global_is_lost) return {0, mask, false, assumed_.global_is_lost};
      if (buffer == state::as_given) {
        revised_.note(around_.buffer_near(address), revisions::read);
        return initial(address, mask, here);
      }
    }
    if (is_distrusted_ && is_relied_on) return {0, mask, false, disorder};
    tracked_word* cell = word_at(it, lane, address);
    if (cell == nullptr) return {0, mask, false, here};
    word_part found = cell->part(mask);
    if (found.origin.instruction < 0) found.origin = here;
    if (!found.is_known && found.origin.why == doubt::reason::not_computed)
      revised_.want_store(found.origin.instruction);
    if (!is_relied_on || it.memory == memory_kind::local) return found;
    if (cell->changed.is_concurrent_with(now)) revised_.distrust(it.index);
    if (!cell->read.is_concurrent_with(now)) cell->reader = it.index;
    cell->read.add(now);
    return found;
  }

  struct outcome {
    bool was_there = false, differs = false;
    bool is_contended = false;  // another warp changes the word meanwhile, or this one does under another
  };

  outcome store(const placement& it, int lane, long long address, word_part value, bool commutes = false) {
    if (it.memory == memory_kind::global) {
      if (state_at(address) == state::unknown || assumed_.global_is_lost || can_skip_store(it, true, address))
        return {};
    }
    tracked_word* cell = word_at(it, lane, address);
    if (cell == nullptr) return {};
    const bool was_there = cell->holds(value);
    const outcome result{was_there, !was_there && value.is_known && cell->part(value.mask).is_known,
                         (was_there ? cell->changed : cell->written).is_concurrent_with(now)};
    if (!was_there && cell->read.is_concurrent_with(now))
      it.what().has_data ? revised_.distrust(cell->reader) : revised_.want_store(it.what().instruction);
    if (!was_there && (it.sure & lane_bit(lane)) == 0) value = {0, value.mask, false, it.lanes_doubt};
    cell->store(value, now, request_, commutes, {doubt::reason::order, it.what().instruction});
    return result;
  }

 private:
  enum class state : char { unknown, as_given, watched };

  state state_at(long long address) const {
    const int buffer = around_.buffer_near(address);
    return buffer < 0 ? state::unknown : buffers_[buffer];
  }

  /// What a buffer with contents holds at the launch.
  word_part initial(long long address, word mask, doubt otherwise) const {
    const int index = around_.buffer_near(address);
    if (index < 0) return {0, mask, false, otherwise};
    const buffer& it = around_.buffers[index];
    const std::uint64_t offset = (address & -4) - buffer_address(index), size = it.size.value_or(largest_buffer);
    word bits = 0;
    if (it.contents && offset < it.contents->size())
      std::memcpy(&bits, it.contents->data() + offset, std::min<std::size_t>(4, it.contents->size() - offset));
    return {bits & mask, mask, offset < size, otherwise};
  }

  tracked_word* word_at(const placement& it, int lane, long long address) {
    const std::uint64_t index = static_cast<std::uint64_t>(address) / 4;
    const auto unknown = [](std::uint64_t /*index*/, tracked_word& /*cell*/) {};
    if (it.memory == memory_kind::shared) return shared_.at(index, unknown);
    if (it.memory == memory_kind::local)
      return local_.at((std::uint64_t{now.warp} << 32 | word(index)) * warp_size + lane, unknown);
    tracked_word* cell = global_.at(index, [this](std::uint64_t at, tracked_word& fresh) {
      const word_part first = initial(static_cast<long long>(at) * 4, yes, {});
      fresh.bits = first.bits;
      fresh.known = truth(first.is_known);
    });
    if (cell == nullptr) lose(memory_kind::global, {doubt::reason::order, it.what().instruction});
    return cell;
  }

  const environment& around_;
  const assumptions& assumed_;
  revisions& revised_;
  tracked_memory shared_, local_, global_;
  doubt shared_is_lost_;
  bool cares_[memory_kinds] = {};
  std::vector<state> buffers_;
  word request_ = 0;
  bool is_distrusted_ = false;
};

}  // namespace coalescing::detail::auditing
