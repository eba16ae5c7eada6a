// What each kind of memory instruction moves between a warp's registers and memory.
#pragma once

#include <coalesce/audit/code/number_formats.hpp>
#include <coalesce/audit/run/races.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

inline constexpr int most_words_moved = 8;

/// The registers of one access. `data` is null where the slice dropped what is stored.
struct transfer {
  const row* const* data;
  row* results;
  bool is_needed[most_words_moved];
};

inline word mask_of(long long address, int width) {
  return width >= 4 ? yes : ((1U << 8 * width) - 1) << 8 * (address & 3);
}

inline void put(row& to, int lane, const word_part& part) {
  to.lane[lane] = part.bits >> __builtin_ctz(part.mask);
  if (part.is_known) return;
  forget(to, lane_bit(lane), part.origin);
  if (part.is_plausible) to.plausible |= lane_bit(lane);
  if (part.is_undefined) to.undefined |= lane_bit(lane);
}

inline word_part not_computed(const placement& it, word mask = yes) {
  return {0, mask, false, {doubt::reason::not_computed, it.what().instruction}};
}

inline word_part part_of_register(const placement& it, const transfer& moved, int index, int lane, word mask = yes) {
  if (moved.data == nullptr) return not_computed(it, mask);
  const row& from = *moved.data[index];
  return {from.lane[lane] << __builtin_ctz(mask) & mask,
          mask,
          (from.known & lane_bit(lane)) != 0,
          from.origin,
          (from.plausible & lane_bit(lane)) != 0,
          from.undefined_among(lane_bit(lane)) != 0};
}

inline bool has_one_address(const placement& it) {
  if (it.known != it.lanes) return it.is_uniform;
  return (it.lanes & ~lanes_where([&](int lane) { return it.address[lane] == it.address[first_lane(it.lanes)]; })) == 0;
}

inline void load_words(memory_contents& memory, const placement& it, const transfer& moved) {
  const memory_access& what = it.what();
  for (int index = 0; index < (what.width + 3) / 4; ++index) {
    if (!moved.is_needed[index]) continue;
    row& to = moved.results[index];
    for_each_lane(it.known, [&](int lane) {
      put(to, lane,
          memory.load(it, lane, it.address[lane] + 4 * index, mask_of(it.address[lane], what.width),
                      !what.starts_spin));
    });
    for_each_lane(it.lanes & ~it.known, [&](int lane) {
      put(to, lane,
          memory.load_from_anywhere(it, lane, it.address[lane] + 4 * index,
                                    mask_of(it.address[lane] & -what.width, what.width)));
    });
    if ((it.lanes & ~to.known) != 0 && it.memory != memory_kind::local && has_one_address(it)) to.same = it.lanes;
  }
}

inline void note_outcome(written_values& values, int lane, memory_contents::outcome result) {
  if (result != memory_contents::outcome::same) values.unchanged &= ~lane_bit(lane);
  if (result == memory_contents::outcome::different) values.changed |= lane_bit(lane);
}

inline bool stores_one_value(const placement& it, const transfer& moved) {
  const auto agrees = [&](const row* data) { return is_uniform(*data, it.lanes); };
  return moved.data != nullptr && std::all_of(moved.data, moved.data + (it.what().width + 3) / 4, agrees);
}

inline written_values store_words(memory_contents& memory, const placement& it, const transfer& moved) {
  const memory_access& what = it.what();
  written_values values{it.known, 0, stores_one_value(it, moved)};
  for (int index = 0; index < (what.width + 3) / 4; ++index) {
    for_each_lane(it.known, [&](int lane) {
      const word_part value = part_of_register(it, moved, index, lane, mask_of(it.address[lane], what.width));
      note_outcome(values, lane, memory.store(it, lane, it.address[lane] + 4 * index, value));
    });
  }
  return values;
}

/// A copy is assumed to complete at once. A read before it really completes is reported as a race.
inline written_values copy_words(memory_contents& memory, const placement& from, const placement& to) {
  written_values values{to.known};
  for_each_lane(to.known, [&](int lane) {
    const int bytes = (from.lanes & lane_bit(lane)) == 0 ? 0 : to.what().width - from.unread[lane];
    for (int at = 0; at < to.what().width; at += 4) {
      word_part value{0, yes, bytes == 0, {doubt::reason::contents, to.what().instruction}};
      if (!to.what().has_data) {
        value = not_computed(to);
      } else if ((from.known & from.sure & lane_bit(lane)) != 0) {
        value = at >= bytes ? word_part{0, yes, true, {}}
                            : memory.load(from, lane, from.address[lane] + at, mask_of(0, bytes - at));
        value.mask = yes;
      }
      note_outcome(values, lane, memory.store(to, lane, to.address[lane] + at, value));
    }
  });
  return values;
}

/// Lanes 8m to 8m + 7 name the rows of matrix m, and lane l holds word l % 4 of row l / 4. Transposed matrices hold
/// halves, which are data and never addresses, so they stay unknown.
inline written_values move_matrices(memory_contents& memory, const placement& it, const transfer& moved) {
  const memory_access& what = it.what();
  const doubt here{doubt::reason::contents, what.instruction};
  written_values values{it.known};
  for (int index = 0; index < what.matrices; ++index) {
    for (int lane = 0; lane < warp_size; ++lane) {
      const int naming = 8 * index + lane / 4;
      const bool is_placed = (it.known & lane_bit(naming)) != 0;
      const long long address = it.address[naming] + 4 * (lane % 4);
      if (what.writes() && is_placed) {
        const word_part value =
            what.transposes ? word_part{0, yes, false, here} : part_of_register(it, moved, index, lane);
        note_outcome(values, naming, memory.store(it, naming, address, value));
      } else if (what.reads() && moved.is_needed[index]) {
        put(moved.results[index], lane,
            is_placed && !what.transposes ? memory.load(it, naming, address, yes) : word_part{0, yes, false, here});
      }
    }
  }
  return what.writes() ? values : written_values{};
}

/// A sum of floats, which depends on the order of its terms.
inline std::uint64_t float_sum(const memory_access& it, std::uint64_t a, std::uint64_t b) {
  if (it.float_bytes == 8) return same_bits<std::uint64_t>(same_bits<double>(a) + same_bits<double>(b));
  const auto sum = [&](int shift) {
    return same_bits<word>(same_bits<float>(word(a >> shift)) + same_bits<float>(word(b >> shift)));
  };
  return std::uint64_t{sum(32)} << 32 | sum(0);
}

/// The value that an atomic stores. For a float add, it is known only if the operand is zero.
inline std::optional<std::uint64_t> updated(const memory_access& it, std::uint64_t old, std::uint64_t operand,
                                            std::uint64_t replacement) {
  const std::uint64_t flip = it.is_signed ? 1ULL << (8 * it.width - 1) : 0;
  if (it.atomic == atomic_kind::spin) return replacement;
  if (it.operation == op::float_atomic || it.operation == op::float_reduction)
    return it.atomic == atomic_kind::add && operand == 0 ? std::optional(old) : std::nullopt;
  switch (it.atomic) {
    case atomic_kind::add: return old + operand;
    case atomic_kind::min: return (operand ^ flip) < (old ^ flip) ? operand : old;
    case atomic_kind::max: return (operand ^ flip) > (old ^ flip) ? operand : old;
    case atomic_kind::increment: return old >= operand ? 0 : old + 1;
    case atomic_kind::decrement: return old == 0 || old > operand ? operand : old - 1;
    case atomic_kind::bit_and: return old & operand;
    case atomic_kind::bit_or: return old | operand;
    case atomic_kind::bit_xor: return old ^ operand;
    case atomic_kind::exchange: return operand;
    case atomic_kind::swap: return old == operand ? replacement : old;
    default: return {};
  }
}

/// Applies the lanes' atomics in lane order. In the counting run, old values are known only if no order could change
/// them, so if one lane changes another's word, all of them become unknown.
inline written_values update_words(memory_contents& memory, const placement& it, const transfer& moved) {
  const memory_access& what = it.what();
  const int words = what.width / 4;
  const bool compares = what.atomic == atomic_kind::swap || what.atomic == atomic_kind::spin;
  const doubt disorder{doubt::reason::order, what.instruction};
  if (what.needs_values) load_words(memory, it, moved);
  if (what.needs_values && !what.has_data && (it.lanes & moved.results[0].known) != 0)
    memory.want_store(what.instruction);

  written_values values{it.known};
  bool collides = false;
  for_each_lane(it.known, [&](int lane) {
    std::uint64_t old = 0, operand = 0, replacement = 0;
    word_part left = moved.data == nullptr ? not_computed(it) : word_part{0, yes, words <= 2, disorder, words <= 2};
    for (int index = 0; index < words && moved.data != nullptr; ++index) {
      const word_part parts[] = {memory.load(it, lane, it.address[lane] + 4 * index, yes, false),
                                 part_of_register(it, moved, index, lane),
                                 part_of_register(it, moved, compares ? words + index : index, lane)};
      const bool replaces = what.atomic == atomic_kind::exchange || what.atomic == atomic_kind::spin;
      for (const word_part& part : parts) {
        if (part.is_known || (replaces && &part != &parts[2])) continue;
        if (!left.is_undefined) left.origin = part.origin;
        left = {
            0, yes, false, left.origin, left.is_plausible && part.is_plausible, left.is_undefined || part.is_undefined};
      }
      if (memory.follows_one_order() && moved.is_needed[index] && !memory.is_distrusted()) {
        moved.results[index].known |= lane_bit(lane);
        put(moved.results[index], lane, parts[0]);
      }
      old |= std::uint64_t{parts[0].bits} << 32 * (index % 2);
      operand |= std::uint64_t{parts[1].bits} << 32 * (index % 2);
      replacement |= std::uint64_t{parts[2].bits} << 32 * (index % 2);
    }
    const std::optional<std::uint64_t> exact = updated(what, old, operand, replacement);
    const std::uint64_t result = exact ? *exact : float_sum(what, old, operand);
    left.is_known = left.is_known && exact;
    left.is_plausible = left.is_plausible && (exact || (what.float_bytes != 0 && what.atomic == atomic_kind::add));
    for (int index = 0; index < words; ++index) {
      left.bits = word(result >> 32 * (index % 2));
      note_outcome(values, lane, memory.store(it, lane, it.address[lane] + 4 * index, left));
    }
    if ((values.unchanged & lane_bit(lane)) != 0 || memory.follows_one_order() ||
        (!what.needs_values && what.atomic < atomic_kind::exchange))
      return;
    if ((it.known & ~lane_bit(lane) & lanes_where([&](int other) { return it.address[other] == it.address[lane]; })) ==
        0)
      return;
    collides = true;
    for (int index = 0; index < words && what.atomic >= atomic_kind::exchange; ++index)
      memory.store(it, lane, it.address[lane] + 4 * index, {0, yes, false, disorder});
  });
  for (int index = 0; index < words && what.needs_values; ++index) {
    moved.results[index].same = 0;
    if (collides) forget(moved.results[index], it.lanes, disorder);
  }
  return values;
}

}  // namespace coalescing::detail::auditing
