// A kernel as steps that are simple enough to run quickly. One SASS instruction becomes a few of them, or none:
//
//     @P0 LEA R2, R0, UR4, 0x2      t1 = R0 << 2;  t2 = t1 + UR4;  R2 = select(P0, t2, R2)
#pragma once

#include <coalesce/audit/code/row.hpp>
#include <coalesce/audit/report.hpp>

#include <cfenv>

namespace coalescing::detail::auditing {

enum class action : char {
  compute,        // out = function(in), lane by lane
  exchange,       // the same across lanes, such as a shuffle. The first input is the guard, as for all that follow
  unknown,        // out is unknown
  access,         // memory; `target` is an index into the program's accesses
  open_question,  // something that the audit cannot follow; `setting` is a `subject`
  order_lanes,    // __syncwarp
  commit_copies,
  await_copies,  // all but `setting` groups
  // The rest may stop a path or move it.
  jump,  // to `target`, or else to the address in the second input
  jump_if_diverged,
  exit,
  trap,
  open_convergence,   // BSSY
  leave_convergence,  // BREAK
  await_convergence,  // BSYNC
  yield,
  await_lanes,  // WARPSYNC
  barrier,      // BAR; `setting` is a `barrier_kind`
};

/// What an open question leaves open.
enum class subject : word {
  counters,
  traffic,
  bounds,
  races,
  ordering,  // threads may be ordered in a way that is not modelled, so what looks like a race need not be one
  shared_contents,
};

enum class barrier_kind : word { sync, arrive, count, all, any };

/// When a result is known although an input is not.
enum class shortcut : char { none, zero_decides, ones_decide, selection };

using lane_function = void (*)(const row* const* in, word setting, word* out);
using warp_function = void (*)(const row* const* in, word setting, lane_set active, row& out);

inline constexpr std::size_t most_computed_inputs = 6;

struct step {
  action does = action::compute;
  auditing::shortcut shortcut = auditing::shortcut::none;
  bool counts_lanes = false;  // the result depends on which lanes take part, as a vote's does
  doubt::reason why = doubt::reason::none;
  int instruction = 0;
  word setting = 0;
  int rounding = FE_TONEAREST;
  int target = -1;
  lane_function function = nullptr;
  warp_function across_lanes = nullptr;
  std::vector<int> in;   // variables; a negative one is the constant `~in`
  std::vector<int> out;  // -1 for a result that nothing needs

  doubt origin() const { return {why, instruction}; }
};

/// Computes all lanes, known or not.
inline void evaluate(const step& it, const row* const* in, word* out) {
  if (it.rounding == FE_TONEAREST) return it.function(in, it.setting, out);
  std::fesetround(it.rounding);
  it.function(in, it.setting, out);
  std::fesetround(FE_TONEAREST);
}

enum class atomic_kind { add, min, max, increment, decrement, bit_and, bit_or, bit_xor, exchange, swap, spin, other };

/// A memory instruction. Its step's inputs are the `slot`s, and then the words that it writes.
struct access {
  enum slot {
    guard,
    low,
    high,
    extra,         // the stack pointer, or a copy's address in shared memory
    takes_effect,  // false where a copy only writes zeros, or a generic atomic does not exist in that memory
    data,
  };

  int instruction = 0;
  memory_kind memory = memory_kind::global;
  bool is_generic = false;  // the address decides the memory
  op operation = op::load;
  int width = 4;
  int matrices = 0;
  long long offset = 0;
  int bank = 0;  // of constant memory
  atomic_kind atomic = atomic_kind::other;
  bool is_signed = false;
  bool transposes = false;
  bool is_read_only = false;     // LDG.CONSTANT, whose data no thread may change
  bool is_partial_copy = false;  // the low bits of the address count bytes that are not read
  bool starts_spin = false;      // the load of a compare-and-swap loop, which is costed with the swap
  bool may_part_lanes = false;   // a spin loop that no reconvergence follows
  bool is_counted = true;
  bool may_use_reserved = false;  // the toolkit's own code may touch the system's part of shared memory
  // Set by slicing.
  bool needs_values = false;  // what it reads can reach an address or a branch
  bool has_data = false;      // what it writes is computed

  bool may_touch(memory_kind kind) const {
    if (is_generic) return kind != memory_kind::constant;
    return kind == memory || (is_copy(operation) && kind == memory_kind::shared);
  }
  bool reads() const { return operation != op::store && operation != op::store_matrix; }
  bool writes() const { return operation != op::load && operation != op::load_matrix; }
};

struct program {
  std::vector<std::vector<step>> steps;  // of each instruction
  std::vector<access> accesses;
  std::vector<row> constants;
  int variable_count = 0;
};

/// The high words of generic addresses in shared and local memory, and of the addresses of functions elsewhere.
inline constexpr word shared_window = 0xfe000000, local_window = 0xff000000, external_window = 0xfd000000;
inline constexpr word stack_top = 0xfffdc0;

}  // namespace coalescing::detail::auditing
