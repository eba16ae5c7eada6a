// The contents of memory that the kernel writes and then relies on, word by word.
//
// Warps run here in one order, and on a GPU in any. So each word remembers who touched it, and a value that another
// order could have changed is unknown.
#pragma once

#include <coalesce/audit/code/row.hpp>

#include <cstdint>
#include <unordered_map>

namespace coalescing::detail::auditing {

/// When a word was touched: by a warp of a block, between two of its barriers.
struct moment {
  static constexpr word nobody = 0, several = ~word{0};
  static constexpr word several_warps = 0xff;

  word block = nobody;  // from 1
  word epoch : 24;
  word warp : 8;

  moment(word its_block = nobody, word its_epoch = 0, word its_warp = 0)
      : block(its_block), epoch(its_epoch), warp(its_warp) {}

  /// Whether this earlier touch might as well have come after `now`.
  bool is_concurrent_with(moment now) const {
    return block != nobody && (block != now.block || (epoch == now.epoch && warp != now.warp));
  }
  void add(moment now) {
    *this = !is_concurrent_with(now) ? now : block != now.block ? moment(several) : moment(block, epoch, several_warps);
  }
};

/// Up to four bytes, in their places in a word.
struct word_part {
  word bits = 0;
  word mask = yes;  // 0xff for each byte
  bool is_known = false;
  doubt origin;
};

struct tracked_word {
  word bits = 0, known = 0;  // `known` is a mask, like a part's
  doubt origin{doubt::reason::contents};
  moment written, changed, read;
  int reader = -1;  // the access that set `read`

  word_part part(word mask) const { return {bits & mask, mask, (known & mask) == mask, origin}; }
  bool holds(const word_part& it) const { return it.is_known && part(it.mask).is_known && (bits & it.mask) == it.bits; }

  /// Two stores of different values leave an unknown one, if they have no order. Nor have the lanes of one `request`.
  /// An integer atomic `commutes`: its final value is the same in any order.
  void store(const word_part& it, moment now, word request, bool commutes, doubt disorder) {
    if (written.block == now.block && written.epoch != now.epoch) recent_bytes_ = 0;
    if (last_request_ != request) request_bytes_ = 0;
    const word rival_bytes = written.is_concurrent_with(now) ? recent_bytes_ : request_bytes_;
    written.add(now);
    recent_bytes_ |= it.mask;
    request_bytes_ |= it.mask;
    last_request_ = request;
    if (holds(it)) return;

    changed.add(now);
    const bool is_known = it.is_known && (commutes || (rival_bytes & it.mask) == 0);
    bits = (bits & ~it.mask) | it.bits;
    known = is_known ? known | it.mask : known & ~it.mask;
    if (!is_known) origin = it.is_known ? disorder : it.origin;
  }

 private:
  word recent_bytes_ = 0, request_bytes_ = 0, last_request_ = 0;
};

/// Words are made a page at a time, as they are touched.
class tracked_memory {
 public:
  static constexpr std::size_t most_words = 1 << 21;

  /// Null past the limit of size. `initial(index, word)` fills in a new word.
  template <class Initial>
  tracked_word* at(std::uint64_t index, Initial initial) {
    const std::uint64_t number = index / page_words;
    auto& [recent_number, recent] = recent_[(number ^ number >> 32) % recent_.size()];
    if (recent == nullptr || recent_number != number) {
      auto found = pages_.find(number);
      if (found == pages_.end()) {
        if (pages_.size() * page_words >= most_words) return nullptr;
        found = pages_.try_emplace(number).first;
        for (std::size_t i = 0; i < page_words; ++i) initial(number * page_words + i, found->second[i]);
      }
      recent = &found->second;
      recent_number = number;
    }
    return &(*recent)[index % page_words];
  }

  void clear() {
    if (!pages_.empty()) recent_ = {};
    pages_.clear();
  }

 private:
  static constexpr std::size_t page_words = 64;
  using page = std::array<tracked_word, page_words>;

  std::unordered_map<std::uint64_t, page> pages_;
  std::array<std::pair<std::uint64_t, page*>, 256> recent_{};
};

}  // namespace coalescing::detail::auditing
