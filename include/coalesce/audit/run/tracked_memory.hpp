// What the kernel has written to a memory, word by word.
#pragma once

#include <coalesce/audit/code/row.hpp>

#include <cstdint>
#include <unordered_map>

namespace coalescing::detail::auditing {

/// Up to four bytes, in their places in a word. For the last two members, see `row`.
struct word_part {
  word bits = 0;
  word mask = yes;  // 0xff for each byte
  bool is_known = false;
  doubt origin;
  bool is_plausible = false, is_undefined = false;

  bool has_value() const { return is_known || is_plausible; }
};

class tracked_word {
 public:
  word written_bytes() const { return (state_ & written) * 0xff; }

  /// The value of some bytes, which must have been written.
  word_part part(word mask) const {
    const auto all = [&](word flag) { return (~state_ & flag & mask) == 0; };
    return {bits_ & mask, mask, all(known), origin_, all(has_value), all(undefined)};
  }

  void store(const word_part& it) {
    const word flags = written |
                       (it.is_known       ? known
                        : it.is_undefined ? undefined
                                          : 0) |
                       (it.has_value() ? has_value : 0);
    bits_ = (bits_ & ~it.mask) | (it.bits & it.mask);
    state_ = (state_ & ~it.mask) | (flags & it.mask);
    if (!it.is_known) origin_ = it.origin;
  }

 private:
  static constexpr word written = 0x01010101, has_value = written << 1, known = written << 2, undefined = written << 3;

  word bits_ = 0, state_ = 0;  // each byte of `state_` has the flags of that byte
  doubt origin_;
};

/// Words are made a page at a time, as they are written.
class tracked_memory {
 public:
  static constexpr std::size_t page_words = 64;
  using page = std::array<tracked_word, page_words>;

  std::size_t most_words = 1 << 22;

  /// Null if nothing near it has been written.
  tracked_word* find(std::uint64_t index) {
    const std::uint64_t number = index / page_words;
    auto& [recent_number, recent] = recent_[(number ^ number >> 16 ^ number >> 32) % recent_.size()];
    if (recent == nullptr || recent_number != number) {
      const auto found = pages_.find(number);
      if (found == pages_.end()) return nullptr;
      recent = &found->second;
      recent_number = number;
    }
    return &(*recent)[index % page_words];
  }

  /// Null past the limit of size.
  tracked_word* at(std::uint64_t index) {
    if (tracked_word* it = find(index)) return it;
    return pages_.size() * page_words >= most_words ? nullptr : &pages_[index / page_words][index % page_words];
  }

  const std::unordered_map<std::uint64_t, page>& pages() const { return pages_; }

  void clear() {
    if (pages_.empty()) return;
    recent_ = {};
    pages_.clear();
  }

 private:
  std::unordered_map<std::uint64_t, page> pages_;
  std::array<std::pair<std::uint64_t, page*>, 256> recent_{};
};

}  // namespace coalescing::detail::auditing
