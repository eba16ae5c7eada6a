// What each kind of memory instruction moves between a warp's registers and memory.
#pragma once

#include <coalesce/audit/run/contents.hpp>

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
  if (!part.is_known) forget(to, lane_bit(lane), part.origin);
}

inline word_part not_computed(const placement& it, word mask = yes) {
  return {0, mask, false, {doubt::reason::not_computed, it.what().instruction}};
}

inline word_part part_of_register(const placement& it, const transfer& moved, int index, int lane, word mask = yes) {
  if (moved.data == nullptr) return not_computed(it, mask);
  const row& from = *moved.data[index];
  return {from.lane[lane] << __builtin_ctz(mask) & mask, mask, (from.known & lane_bit(lane)) != 0, from.origin};
}

inline bool has_one_address(const placement& it) {
  if (it.known != it.lanes) return it.is_uniform;
  return (it.lanes & ~lanes_where([&](int lane) { return it.address[lane] == it.address[first_lane(it.lanes)]; })) == 0;
}

inline void load_words(memory_contents& memory, const placement& it, const transfer& moved) {
  const access& what = it.what();
  for (int index = 0; index < (what.width + 3) / 4; ++index) {
    if (!moved.is_needed[index]) continue;
    row& to = moved.results[index];
    for_each_lane(it.known, [&](int lane) {
      put(to, lane,
          memory.load(it, lane, it.address[lane] + 4 * index, mask_of(it.address[lane], what.width),
                      !what.starts_spin));
    });
    forget(to, it.lanes & ~it.known, it.address_doubt);
    if ((it.lanes & ~to.known) != 0 && it.memory != memory_kind::local && has_one_address(it)) to.same = it.lanes;
  }
}

inline void note_outcome(written_values& values, int lane, memory_contents::outcome result) {
  if (!result.was_there) values.unchanged &= ~lane_bit(lane);
  if (result.differs) values.changed |= lane_bit(lane);
}

inline written_values store_words(memory_contents& memory, const placement& it, const transfer& moved) {
  const access& what = it.what();
  written_values values{it.known, 0, moved.data != nullptr};
  for (int index = 0; index < (what.width + 3) / 4; ++index) {
    values.is_uniform = values.is_uniform && is_uniform(*moved.data[index], it.lanes);
    for_each_lane(it.known, [&](int lane) {
      const word_part value = part_of_register(it, moved, index, lane, mask_of(it.address[lane], what.width));
      note_outcome(values, lane, memory.store(it, lane, it.address[lane] + 4 * index, value));
    });
  }
  return values;
}

/// A copy is taken to land at once. Whoever reads it sooner is in a race.
inline written_values copy_words(memory_contents& memory, const placement& from, const placement& to,
                                 lane_set may_read) {
  written_values values{to.known};
  for_each_lane(to.known, [&](int lane) {
    for (int at = 0; at < to.what().width; at += 4) {
      word_part value{0, yes, (may_read & lane_bit(lane)) == 0, {doubt::reason::contents, to.what().instruction}};
      if (!to.what().has_data) {
        value = not_computed(to);
      } else if ((from.known & from.sure & lane_bit(lane)) != 0 && !to.what().is_partial_copy) {
        value = memory.load(from, lane, from.address[lane] + at, yes);
      }
      note_outcome(values, lane, memory.store(to, lane, to.address[lane] + at, value));
    }
  });
  return values;
}

/// Lanes 8m to 8m + 7 name the rows of matrix m, and lane l holds word l % 4 of row l / 4. Transposed matrices hold
/// halves, which are data and never addresses, so they stay unknown.
inline written_values move_matrices(memory_contents& memory, const placement& it, const transfer& moved) {
  const access& what = it.what();
  const doubt here{doubt::reason::contents, what.instruction};
  for (int index = 0; index < what.matrices; ++index) {
    for (int lane = 0; lane < warp_size; ++lane) {
      const int naming = 8 * index + lane / 4;
      const bool is_placed = (it.known & lane_bit(naming)) != 0;
      const long long address = it.address[naming] + 4 * (lane % 4);
      if (what.writes() && is_placed) {
        memory.store(it, naming, address,
                     what.transposes ? word_part{0, yes, false, here} : part_of_register(it, moved, index, lane));
      } else if (what.reads() && moved.is_needed[index]) {
        put(moved.results[index], lane,
            is_placed && !what.transposes ? memory.load(it, naming, address, yes) : word_part{0, yes, false, here});
      }
    }
  }
  return {};
}

/// What an atomic leaves. Of a float add that is known only if the operand is zero.
inline std::optional<std::uint64_t> updated(const access& it, std::uint64_t old, std::uint64_t operand,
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

/// Returns whether another warp contends for a word. The old values are known only if no lane or warp could have come
/// between, so one lane's change to another's word makes all of them unknown.
inline bool update_words(memory_contents& memory, const placement& it, const transfer& moved) {
  const access& what = it.what();
  const int words = what.width / 4;
  const bool compares = what.atomic == atomic_kind::swap || what.atomic == atomic_kind::spin;
  const doubt disorder{doubt::reason::order, what.instruction};
  if (what.needs_values) load_words(memory, it, moved);
  if (what.needs_values && !what.has_data && (it.lanes & moved.results[0].known) != 0)
    memory.want_store(what.instruction);

  bool is_contended = false, collides = false;
  for_each_lane(it.known, [&](int lane) {
    std::uint64_t old = 0, operand = 0, replacement = 0;
    word_part unknown = moved.data == nullptr ? not_computed(it) : word_part{0, yes, false, disorder};
    bool is_known = moved.data != nullptr && words <= 2;
    for (int index = 0; index < words && is_known; ++index) {
      const word_part parts[] = {memory.load(it, lane, it.address[lane] + 4 * index, yes, false),
                                 part_of_register(it, moved, index, lane),
                                 part_of_register(it, moved, compares ? words + index : index, lane)};
      for (const word_part& part : parts)
        if (!part.is_known) {
          is_known = false;
          unknown = part;
        }
      old |= std::uint64_t{parts[0].bits} << 32 * index;
      operand |= std::uint64_t{parts[1].bits} << 32 * index;
      replacement |= std::uint64_t{parts[2].bits} << 32 * index;
    }
    const auto result = is_known ? updated(what, old, operand, replacement) : std::nullopt;
    for (int index = 0; index < words; ++index) {
      const word_part value = result ? word_part{word(*result >> 32 * index), yes, true, {}} : unknown;
      const auto outcome =
          memory.store(it, lane, it.address[lane] + 4 * index, value, what.atomic < atomic_kind::exchange);
      is_contended = is_contended || outcome.is_contended;
      if (what.needs_values && !outcome.was_there)
        collides = collides || (it.known & ~lane_bit(lane) &
                                lanes_where([&](int other) { return it.address[other] == it.address[lane]; })) != 0;
    }
  });
  for (int index = 0; index < words && what.needs_values; ++index) {
    moved.results[index].same = 0;
    if (collides) forget(moved.results[index], it.lanes, disorder);
  }
  return is_contended;
}

}  // namespace coalescing::detail::auditing
