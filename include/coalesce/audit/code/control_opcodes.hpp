// Branches, calls and barriers.
#pragma once

#include <coalesce/audit/code/warp_opcodes.hpp>

namespace coalescing::detail::auditing {

inline int next_label(decoder& in) {
  const int target = in.label(in.next(operand::kind::symbol).text);
  expect(target >= 0);
  return target;
}

/// BRA [p,] label. BRA.DIV [mask,] label is taken if some lanes of the mask are elsewhere, and BRA.CONV if none are.
inline void translate_branch(decoder& in) {
  in.ignore("U");
  in.guard = in.guard & in.predicate_or(yes);
  // if any lane branches, all do
  if (in.take("ANY")) in.guard = folded(in, folding::bit_or, std::exchange(in.guard, yes));
  const std::string test = in.take_any("DIV CONV");
  const value mask = test.empty() || in.next_is(operand::kind::symbol) ? yes : in.integer();
  const int target = next_label(in);
  (test.empty() ? in.add(action::jump) : in.add(action::jump_if_diverged, {mask}, test == "CONV")).target = target;
}

/// BRX R4 -0x120 jumps by a register and a constant, from the next instruction.
inline void translate_table_jump(decoder& in) {
  value distance = in.integer();
  if (in.operands_left() > 0) distance = distance + in.integer();
  in.add(action::jump, {distance + (in.code.instruction + 1) * instruction_bytes});
}

/// A jump to a register's value, which with .REL counts from the label after it.
inline void jump_through_register(decoder& in, jump_kind kind = jump_kind::branch) {
  const bool is_relative = in.take_any("REL ABS") == "REL";
  const value high = kind == jump_kind::call ? in.bits(in.current().operands[0], 1) : 0;
  const value address = in.integer();
  const value base = in.operands_left() > 0 ? in.integer() : 0;
  in.add(action::jump, {is_relative ? address + base : address, is_relative ? 0 : high}, static_cast<word>(kind));
}

inline void translate_return(decoder& in) {
  in.ignore("NODEC");
  in.guard = in.guard & in.predicate_or(yes);
  jump_through_register(in);
}

/// The name of a function that the driver provides, such as vprintf; empty if the call stays in the program.
inline std::string external_callee(decoder& in) {
  expect(!in.current().operands.empty());
  const operand& callee = in.current().operands[0];
  if (callee.is == operand::kind::symbol) return in.label(callee.text) < 0 ? callee.text : "";
  if (callee.is != operand::kind::reg || !in.current().has("ABS") || !in.bits(callee, 1).is(external_window)) return "";
  const value index = in.bits(callee, 0);
  expect(index.is_constant() && index.constant < in.around.external_functions.size());
  return in.around.external_functions[index.constant];
}

inline doubt::reason reason_for_call(const std::string& external) {
  return external == "vprintf" ? doubt::reason::printing : doubt::reason::call;
}

/// The caller has put the return address in a register, so a call is a jump.
inline void translate_call(decoder& in) {
  const std::string external = external_callee(in);
  if (external.empty()) {
    in.ignore("NOINC");
    if (!in.next_is(operand::kind::symbol)) return jump_through_register(in, jump_kind::call);
    in.ignore("REL ABS");
    const int target = next_label(in);
    in.add(action::jump).target = target;
    return;
  }
  in.ignore_the_rest();
  if (external == "__assertfail") {
    in.add(action::trap);
    return;
  }
  in.leave_open(subject::counters, reason_for_call(external));
  for (int result = 4; result < 8; ++result) in.write(variables::general + result, in.unknown(doubt::reason::call));
}

/// LEPC gives the address of a label, or else its own.
inline void translate_own_address(decoder& in) {
  const int to = in.destination();
  in.write(to, wide{in.operands_left() > 0 ? in.integer() : in.code.instruction * instruction_bytes, 0});
}

inline void translate_exit(decoder& in) {
  in.ignore("KEEPREFCOUNT PREEMPTED NO_ATEXIT");
  in.guard = in.guard & in.predicate_or(yes);
  in.add(action::exit);
}

inline void translate_trap(decoder& in) {
  expect(in.take("TRAP"));
  in.ignore_the_rest();
  in.add(action::trap);
}

/// BSSY B0 notes the lanes that are together, BSYNC B0 waits for them, and BREAK B0 takes a lane out.
inline void translate_convergence(decoder& in) {
  in.ignore("RECONVERGENT RELIABLE");
  in.guard = in.guard & in.predicate_or(yes);
  const int barrier = in.destination();
  expect(variables::is_convergence_barrier(barrier));
  const std::string& name = in.current().opcode;
  if (name == "BSSY") in.next();  // where the lanes will meet, which BSYNC says too
  in.add(name == "BSSY"    ? action::open_convergence
         : name == "BREAK" ? action::leave_convergence
                           : action::await_convergence)
      .out = {barrier};
}

inline warp_function_kind kind_of_warp_function(const sass_instruction& it) {
  return it.opcode == "SHFL"                                     ? warp_function_kind::shuffle
         : is_one_of(it.opcode, "VOTE VOTEU MATCH REDUX CREDUX") ? warp_function_kind::other
                                                                 : warp_function_kind::sync;
}

/// The mask of an instruction that the cubin lists as __syncwarp or another _sync intrinsic. Where the warp is together
/// anyway, __syncwarp leaves only a NOP, and its mask is in a register that nothing reads.
inline std::optional<value> listed_mask(decoder& in) {
  const kernel& code = in.around.code;
  if (!in.is_in_kernel()) return in.current().opcode == "NOP" ? std::optional<value>(yes) : std::nullopt;
  const auto found = std::find(code.warp_syncs.begin(), code.warp_syncs.end(), in.current().offset);
  if (found == code.warp_syncs.end()) return {};
  const auto place = static_cast<std::size_t>(found - code.warp_syncs.begin());
  const unsigned holder = place < code.warp_sync_masks.size() ? code.warp_sync_masks[place] - 0x05000000 : yes;
  return holder < 255 ? in.read(variables::general + static_cast<int>(holder)) : yes;
}

/// With .EXCLUSIVE, lanes that have different masks continue separately.
inline void translate_warp_sync(decoder& in) {
  const value mask = in.take("ALL") ? yes : in.integer();
  if (in.take("COLLECTIVE")) in.next();
  const sass_instruction* next = in.nearby(1, [](const sass_instruction&) { return true; });
  step& wait = in.add(action::await_lanes, {mask}, in.take("EXCLUSIVE"));
  wait.out = {variables::warp_sync_mask};
  wait.target =
      static_cast<int>(next == nullptr || listed_mask(in) ? warp_function_kind::sync : kind_of_warp_function(*next));
}

/// BAR id [, threads] [, p]. A register that stands for both holds the id below the count.
inline void translate_barrier(decoder& in) {
  in.ignore("DEFER_BLOCKING");
  const std::string mode = in.take_any("SYNC ARV RED"), folding = in.take_any("POPC AND OR");
  expect(!mode.empty() && (mode == "RED") != folding.empty());
  const barrier_kind kind = mode == "SYNC"      ? barrier_kind::sync
                            : mode == "ARV"     ? barrier_kind::arrive
                            : folding == "POPC" ? barrier_kind::count
                            : folding == "AND"  ? barrier_kind::all
                                                : barrier_kind::any;
  const auto& operands = in.current().operands;
  const value id = in.integer();
  value threads = in.operands_left() == 0 || in.next_is(operand::kind::predicate) ? 0 : in.integer();
  if (operands.size() > 1 && operands[1].is == operand::kind::reg && operands[1].text == operands[0].text)
    threads = threads >> 16;
  const value vote = in.predicate_or(0);
  step& wait = in.add(action::barrier, {id & 15, threads, vote}, static_cast<word>(kind));
  if (mode == "RED") wait.out = {variables::barrier_result};
  wait.target = in.nearby(-2, [](const sass_instruction& it) { return it.has("COLLECTIVE"); }) != nullptr ? 1 : 0;
}

inline void translate_barrier_result(decoder& in) {
  expect(in.take("RESULT"));
  const value result = in.read(variables::barrier_result);
  in.write(in.destination(), result);
  in.write(in.predicate_destination(), less(0, result, false));
}

inline constexpr opcode_entry control_opcodes[] = {
    {"BRA", translate_branch},
    {"BRX BRXU", translate_table_jump},
    {"CALL", translate_call},
    {"RET", translate_return},
    {"LEPC", translate_own_address},
    {"EXIT", translate_exit},
    {"BPT", translate_trap},
    {"BSSY BSYNC BREAK", translate_convergence},
    {"YIELD", [](decoder& in) { in.add(action::yield); }},
    {"WARPSYNC", translate_warp_sync},
    {"BAR", translate_barrier},
    {"B2R", translate_barrier_result},
};

}  // namespace coalescing::detail::auditing
