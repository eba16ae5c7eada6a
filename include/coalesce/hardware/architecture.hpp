// A GPU's memory rules, as data. Every size is a power of two.
#pragma once

#include <coalesce/hardware/request.hpp>

namespace coalescing {

/// The sets of lanes that are served together.
struct lane_groups {
  int count = 0;
  lane_mask lanes[8] = {};

  /// Groups of `size` consecutive lanes, out of the first `total`.
  static constexpr lane_groups of(int size, int total) {
    if (size <= 0 || total < size || total > max_lanes || total > 8 * size) detail::lane_groups_must_be_1_to_8();
    lane_groups groups{};
    for (int first = 0; first < total; first += size) groups.lanes[groups.count++] = detail::first_lanes(size) << first;
    return groups;
  }
};

struct global_rules {
  enum class coalescer {
    sectors,    // every distinct sector of a group is moved whole
    shrinking,  // 1.2 and 1.3: a segment is halved while a half is unused
    in_order,   // 1.0 and 1.1: lane k takes word k of a segment, or nothing is merged
  };
  coalescer scheme = coalescer::sectors;
  int load_bytes = 32;   // the transaction of a load
  int store_bytes = 32;  // the transaction of a store or an atomic
  int group_bytes = 0;   // the bytes that one lane group requests; 0 if the whole warp is one group
};

/// Banks and groups belong to the instruction: a GPU may read and write differently.
struct bank_rules {
  lane_groups groups;
  int banks = 32;     // at most 64
  int surcharge = 0;  // wavefronts that a group may cost beyond its conflicts
};

struct shared_rules {
  bank_rules load[3];  // for lanes of up to 4, of 8 and of 16 bytes
  bank_rules store[3];
  int bank_bytes = 4;          // the address step from one bank to the next
  int words_at_once = 1;       // 3.x with 4-byte banks: words i and i + 32 of an aligned 64 come out together
  bool pairs_loads = false;    // wide loads merge neighbouring groups when lanes share addresses in pairs
  bool one_broadcast = false;  // 1.x: only one word in each step serves several lanes, and wide lanes split into words
  bool merges_increments = false;        // from 8.0: lanes that add 1 to the same word merge into one add
  bool adds_by_swapping = true;          // a floating-point add is a loop of a load and a compare-and-swap
  bool reads_every_row_address = false;  // 7.5: ldmatrix needs a valid address even in lanes that supply no row
};

/// The widths at which an atomic can add each floating-point format, as the OR of their bytes. A width above the
/// format's size adds a vector.
struct float_adds {
  int halves = 0, bfloats = 0, floats = 4, doubles = 8;
};

struct architecture {
  /// The widths of one instruction, grouped by the basis of their rule. Each set is the OR of its widths in bytes.
  struct widths {
    int measured = 0, published = 0, assumed = 0;
    constexpr int all() const { return measured | published | assumed; }
  };

  const char* name = "";
  int lanes = 32;
  int issue_lanes = 32;  // 16 where global and constant requests go by half-warp
  global_rules global;
  shared_rules shared;
  widths instructions[detail::space_count][detail::op_count] = {};
  float_adds global_adds;
  float_adds shared_adds;
  int shared_bytes = 0;    // the most that a block can have, with all that it may opt in to; 0 if that is not known
  int constant_bytes = 0;  // likewise, for a program

  /// Adds an instruction at the widths in `bytes`, such as `4 | 8`, or restates how their rule is known.
  constexpr void add(space memory, op operation, int bytes, basis source) {
    widths& has = instructions[static_cast<int>(memory)][static_cast<int>(operation)];
    has = {has.measured & ~bytes, has.published & ~bytes, has.assumed & ~bytes};
    (source == basis::measured ? has.measured : source == basis::published ? has.published : has.assumed) |= bytes;
  }

  /// A copy under a new name, as the starting point for another GPU. All its rules get the basis `assumed`.
  constexpr architecture assumed_for(const char* new_name) const {
    architecture copy = *this;
    copy.name = new_name;
    for (auto& memory : copy.instructions)
      for (widths& has : memory) has = {0, 0, has.all()};
    return copy;
  }
};

}  // namespace coalescing
