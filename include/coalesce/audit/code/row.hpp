// One word for each lane of a warp, of which some may be unknown. Registers, predicates and constants are all rows.
#pragma once

#include <array>
#include <cstdint>

namespace coalescing::detail::auditing {

using word = std::uint32_t;
using lane_set = std::uint32_t;

inline constexpr int warp_size = 32;
inline constexpr lane_set every_lane = ~lane_set{0};

/// A predicate is all ones or all zeros, so the bitwise operations also serve as the logical ones.
inline constexpr word yes = ~word{0};

/// Where an unknown value began.
struct doubt {
  enum class reason : short {
    none,
    contents,       // a load from memory whose contents were not given
    order,          // a value that depends on which thread runs first
    opcode,         // an instruction that is not understood
    approximation,  // such as __expf, whose last bits are the hardware's own
    gpu_state,      // a clock, or a value that the driver provides
    idle_lane,      // a shuffle from a lane that does not take part
    call,           // a function that is not in the binary
    printing,       // printf, which is one too, but writes none of the kernel's memory
    yield,          // lanes that the GPU may let pass a BSYNC without the others
    placement,      // a cost that depends on where the buffer lies
    rule,           // a cost whose rule is only a bound, or that has no rule
    contention,     // a compare-and-swap loop that other warps prolong
    other_block,    // the shared memory of another block of the cluster
    engine,         // traffic that no lane's address describes: textures, bulk copies
    synchronisation,
    equal_values,  // a race, unless the threads write the same value
    trap,
    deadlock,
    unwritten,     // a load from shared or local memory that nobody wrote
    tensor_map,    // a tensor copy whose map was not given
    too_large,     // more memory is touched than the check for races can hold
    other_blocks,  // blocks touch the same global memory, and not all of them were examined
    not_computed,  // the slice dropped what a store writes; whoever needs it has the run start again
  };

  reason why = reason::none;
  int instruction = -1;

  explicit operator bool() const { return why != reason::none; }
};

/// An unknown lane may be plausible: it holds its value in one possible run, such as for one choice of the unknown
/// data. A plausible value never decides an address or a branch, but it can show that two unknown values may differ.
struct alignas(16) row {
  std::array<word, warp_size> lane{};
  lane_set known = every_lane;
  lane_set same = 0;  // lanes that are sure to hold one value, even if it is unknown
  doubt origin;       // of the unknown lanes
  lane_set plausible = 0;
  lane_set undefined = 0;  // of the unknown lanes, those that come from unwritten memory or from an idle lane

  lane_set with_values() const { return known | plausible; }
  lane_set undefined_among(lane_set lanes) const { return lanes & ~known & undefined; }
};

inline int first_lane(lane_set lanes) { return __builtin_ctz(lanes); }
inline lane_set lane_bit(int lane) { return lane_set{1} << lane; }

template <class Action>
void for_each_lane(lane_set lanes, Action action) {
  for (; lanes != 0; lanes &= lanes - 1) action(first_lane(lanes));
}

/// Loops read a lane's bit from here, since a shift that differs by lane would not become vector instructions.
inline constexpr std::array<word, warp_size> lane_bits = [] {
  std::array<word, warp_size> bits{};
  for (int lane = 0; lane < warp_size; ++lane) bits[lane] = word{1} << lane;
  return bits;
}();

template <class Test>
lane_set lanes_where(Test test) {
  lane_set found = 0;
  for (int lane = 0; lane < warp_size; ++lane) found |= lane_bits[lane] & (test(lane) ? yes : 0);
  return found;
}

/// These ignore whether a lane is known.
inline lane_set lanes_equal_to(const row& it, word value) {
  return lanes_where([&](int lane) { return it.lane[lane] == value; });
}
inline lane_set true_lanes(const row& predicate) {
  if ((predicate.same & predicate.known) == every_lane) return predicate.lane[0] != 0 ? every_lane : 0;  // a constant
  return ~lanes_equal_to(predicate, 0);
}
inline lane_set agreeing_lanes(const row& a, const row& b) {
  return lanes_where([&](int lane) { return a.lane[lane] == b.lane[lane]; });
}

/// Whether some lanes, of which there is at least one, are sure to hold the same value.
inline bool is_uniform(const row& it, lane_set lanes) {
  if ((lanes & ~it.same) == 0 || (lanes & (lanes - 1)) == 0) return true;
  return (lanes & ~(it.known & lanes_equal_to(it, it.lane[first_lane(lanes)]))) == 0;
}

inline row filled_with(word value) {
  row it;
  it.lane.fill(value);
  return it;
}

inline row unknown_row(doubt origin) { return {{}, 0, 0, origin}; }

/// Copies some lanes.
inline void assign(row& to, const row& from, lane_set lanes) {
  std::array<word, warp_size> mixed;
  for (int lane = 0; lane < warp_size; ++lane) {
    const word take = (lanes & lane_bits[lane]) != 0 ? yes : 0;
    mixed[lane] = (from.lane[lane] & take) | (to.lane[lane] & ~take);
  }
  to.lane = mixed;
  to.known = (to.known & ~lanes) | (from.known & lanes);
  to.same = (from.same & lanes) != 0 ? from.same & lanes : to.same & ~lanes;
  to.plausible = (to.plausible & ~lanes) | (from.plausible & lanes);
  if ((lanes & ~from.known) != 0 && to.undefined_among(~lanes) == 0) to.origin = from.origin;
  to.undefined = (to.undefined & ~lanes) | (from.undefined & lanes);
}

inline void forget(row& it, lane_set lanes, doubt origin) {
  if (lanes == 0) return;
  it.known &= ~lanes;
  it.same &= ~lanes;
  it.plausible &= ~lanes;
  it.undefined &= ~lanes;
  if (it.undefined_among(every_lane) == 0) it.origin = origin;
}

}  // namespace coalescing::detail::auditing
