// A kernel as steps that are simple enough to run quickly. One SASS instruction becomes a few of them, or none:
//
//     @P0 LEA R2, R0, UR4, 0x2      t1 = R0 << 2;  t2 = t1 + UR4;  R2 = select(P0, t2, R2)
#pragma once

#include <coalesce/audit/code/row.hpp>
#include <coalesce/audit/report.hpp>

#include <algorithm>
#include <cfenv>

namespace coalescing::detail::auditing {

enum class action : char {
  compute,        // out = function(in), lane by lane
  exchange,       // the same across lanes, such as a shuffle. The first input is the guard, as for all that follow
  unknown,        // out is unknown
  access,         // memory; `target` is an index into the program's accesses
  open_question,  // something that the audit cannot follow; `setting` is a `subject`
  warp_function,  // __syncwarp, a shuffle or a vote, with its mask; `setting` is a `warp_function_kind`
  commit_copies,
  await_copies,          // all but `setting` groups; with a `target` of 1, the writes of bulk stores too
  fence,                 // `setting` is a `fence_kind`
  mbarrier,              // `setting` is an `mbarrier_operation`, and `target` an access
  bulk_copy,             // `target` is the first of its accesses: see engine_opcodes.hpp
  matrix_read,           // wgmma or tcgen05 reads an operand in shared memory; `target` is an access
  tensor_memory_access,  // at an address, to a number of columns; `setting` is a `matrix_reader`
  commit_products,
  await_products,  // all but `setting` groups of wgmma
  cluster_arrive,  // `setting` is 1 unless it is relaxed
  cluster_wait,
  tensor_memory,  // tcgen05.alloc with a `setting` of 1, and dealloc with 0
  watch_product,  // see overflow.hpp
  // The rest may stop a path or move it.
  jump,  // to `target`, or else to the address in the second input; `setting` is a `jump_kind`
  jump_if_diverged,
  exit,
  trap,
  open_convergence,   // BSSY
  leave_convergence,  // BREAK
  await_convergence,  // BSYNC
  yield,
  await_lanes,  // WARPSYNC; `target` is the `warp_function_kind` that it leads to
  barrier,      // BAR; `setting` is a `barrier_kind`. With a `target` of 1, lanes may arrive diverged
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
enum class warp_function_kind : word { sync, shuffle, other };
enum class fence_kind : word { block, device, proxy };
enum class jump_kind : word { branch, call, detour };  // for a detour, see slice.hpp

enum class mbarrier_operation : word {
  initialize,
  invalidate,
  arrive,
  arrive_and_drop,
  arrive_after_copies,    // cp.async.mbarrier.arrive
  arrive_after_products,  // tcgen05.commit
  wait,
  read_phase,  // test_wait of sm_80
};

/// The inputs of an mbarrier step.
struct mbarrier_input {
  enum slot { guard, address, count, bytes, blocks };  // `count` is the parity of a wait; `blocks` a multicast mask
};

/// The inputs of a bulk copy's step. `low` and `high` give the address in global memory, or that of the tensor map.
struct bulk_input {
  enum slot { guard, shared, barrier, blocks, low, high, bytes, coordinates };
};

/// The `setting` of a bulk copy's step.
enum class bulk_kind : word {
  load,
  paired_load,  // .cta_group::2, whose barrier may be in the other block of a pair
  store,
  between_blocks,  // `low` is the source in shared memory
  registers,       // st.async: `coordinates` are the words
  zeros,           // st.bulk, and the answer to clusterlaunchcontrol.try_cancel
};

/// The inputs of a matrix instruction's read. `rows` is the operand's extent along M or N.
struct matrix_input {
  enum slot { guard, low, high, rows, is_transposed, element_bytes };
};

/// The `setting` of that step: who reads which rows.
enum class matrix_reader : word { each_warp_a_quarter, each_warp, block, pair_of_blocks };

/// When a result is known although an input is not. A step that `approximates` gives at best a plausible value.
enum class shortcut : char { none, zero_decides, ones_decide, selection, approximates };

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

/// The threads with which an access is atomic, in the sense of the PTX memory model.
enum class atomic_scope : char { none, block, device };

/// Who makes an access.
enum class agent : char { thread, mbarrier, copy_engine, tensor_core };

/// A memory instruction. Its step's inputs are the `slot`s, and then the words that it writes.
struct memory_access {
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
  int float_bytes = 0;  // of each number that a float atomic adds, unless that is a half
  bool transposes = false;
  bool is_read_only = false;     // LDG.CONSTANT, whose data no thread may change
  bool is_partial_copy = false;  // the low bits of the address count bytes that are not read
  bool starts_spin = false;      // the load of a compare-and-swap loop, which is costed with the swap
  bool may_part_lanes = false;   // a spin loop with no reconvergence after it
  bool is_counted = true;
  bool may_use_reserved = false;  // the toolkit's own code may touch the system's part of shared memory
  auditing::agent agent = auditing::agent::thread;
  atomic_scope scope = atomic_scope::none;
  bool is_in_tensor_memory = false;  // although its `memory` is shared
  bool is_volatile = false;          // counts as atomic only against a deciding read, such as that of a flag
  bool polls = false;                // it is repeated until another thread changes the word
  bool may_be_narrower = false;  // part of a compare-and-swap loop, which may stand for an atomic on half of its word
  word unused_bytes = 0;         // a bit for each byte of a load that the compiler widened, and that nothing reads
  std::vector<std::pair<int, bool>>
      products;  // watched instructions that its address depends on, and whether they shift
  // Set by slicing.
  bool needs_values = false;      // what it reads can reach an address or a branch
  bool decides = false;           // it is an atomic read that can reach an address or a branch
  bool has_data = false;          // what it writes is computed
  bool is_only_for_time = false;  // its value decides only branches that have no memory effects

  bool may_touch(memory_kind kind) const {
    if (is_generic) return kind != memory_kind::constant;
    return kind == memory || (is_copy(operation) && kind == memory_kind::shared);
  }
  bool reads() const { return operation != op::store && operation != op::store_matrix; }
  bool writes() const { return operation != op::load && operation != op::load_matrix; }
  bool writes(memory_kind kind) const { return writes() && !(is_copy(operation) && kind == memory_kind::global); }
  bool is_atomic_by_itself() const { return scope != atomic_scope::none && (!is_volatile || decides); }
  bool is_asynchronous_proxy() const { return agent >= auditing::agent::copy_engine; }
  word used_bytes() const { return yes >> (32 - std::min(width, 32)) & ~unused_bytes; }
};

struct step_program {
  std::vector<std::vector<step>> steps;  // of each instruction
  std::vector<memory_access> accesses;
  std::vector<row> constants;
  std::vector<bool> is_opaque;  // whether an instruction may read registers that its steps do not
  int variable_count = 0;
};

/// The high words of generic addresses in shared and local memory, and of the addresses of functions elsewhere.
inline constexpr word shared_window = 0xfe000000, local_window = 0xff000000, external_window = 0xfd000000;
/// Tensor memory is checked for races in cells of a column and a warp's 32 lanes.
inline constexpr int tensor_memory_columns = 512, tensor_memory_cells = 4 * tensor_memory_columns;
inline constexpr word stack_top = 0xfffdc0;

}  // namespace coalescing::detail::auditing
