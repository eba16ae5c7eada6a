// What a forecast assumes for the addresses and the branches that depend on unknown data.
#pragma once

#include <coalesce/audit/findings/collect.hpp>

namespace coalescing::detail::auditing {

/// | Guess    | Branches on unknowns            | Loads and stores                 | Atomics             |
/// | cheapest | Neither side runs               | Side by side, always in one line | Side by side        |
/// | likely   | Both sides, but for slow paths  | At random                        | At random           |
/// | dearest  | Both sides                      | At random; on chip, in one bank  | All on one address  |
enum class guess { cheapest, likely, dearest };

class guesser {
 public:
  mutable bool was_asked = false;  // about anything that is not known

  guesser(const launch_run& run, guess guessed)
      : guessed_(guessed), slow_paths_(static_cast<int>(run.text.instructions.size())) {
    for (const auto& [label, instruction] : run.text.labels)
      if (starts_with(label, "$__internal")) slow_paths_ = std::min(slow_paths_, instruction);
    for (const buffer& it : run.around.buffers) largest_ = std::max(largest_, it.size.value_or(unsized_bytes));
  }

  bool happens(bool is_sure, int instruction) const {
    was_asked = was_asked || !is_sure;
    return is_sure || guessed_ == guess::dearest || (guessed_ == guess::likely && instruction < slow_paths_);
  }

  /// Guesses a request's unknown addresses. Its placeholders are the worst case on chip, or one address for all lanes.
  audited_request with_addresses(int site, audited_request asked) const {
    was_asked = true;
    const bool is_global = asked.memory == memory_kind::global;
    const bool is_hot = guessed_ == guess::dearest && is_atomic(asked.op);
    if (!is_global && !is_hot && guessed_ == guess::dearest) return asked;
    const bool is_uniform = std::all_of(asked.address, asked.address + warp_size, [](integer it) { return it == 0; });
    const std::uint64_t elements = (is_global ? largest_ : 1 << 16) / static_cast<std::uint64_t>(asked.width) + 1;
    std::uint64_t state = 0;
    const auto next_random = [&state](std::uint64_t more) {  // SplitMix64's mixer
      state += more + 0x9e3779b97f4a7c15;
      state = (state ^ state >> 30) * 0xbf58476d1ce4e5b9;
      state = (state ^ state >> 27) * 0x94d049bb133111eb;
      return state ^= state >> 31;
    };
    for (const long long part :
         std::initializer_list<long long>{asked.block.x, asked.block.y, asked.block.z, asked.warp, site, asked.turn})
      next_random(static_cast<std::uint64_t>(part));
    const std::uint64_t first =
        is_hot || (guessed_ == guess::cheapest && !is_atomic(asked.op))
            ? 0
            : state % std::min(elements, guessed_ == guess::cheapest ? 1 << 16 : elements) / warp_size * warp_size;
    for_each_lane(static_cast<lane_set>(asked.active), [&](int lane) {
      const std::uint64_t element = is_hot || is_uniform          ? first
                                    : guessed_ == guess::cheapest ? first + lane
                                                                  : next_random(0) % elements;
      asked.address[lane] = static_cast<integer>(element) * asked.width;
      asked.source[lane] = integer{lane} * asked.width;
    });
    return asked;
  }

 private:
  static constexpr std::uint64_t unsized_bytes = 1 << 30;

  guess guessed_;
  int slow_paths_;  // where the compiler's subroutines start, such as that for a division of denormal numbers
  std::uint64_t largest_ = 0;  // the size of the largest buffer, since an unknown address may be in any of them
};

}  // namespace coalescing::detail::auditing
