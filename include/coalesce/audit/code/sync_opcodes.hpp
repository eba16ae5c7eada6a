// Fences, mbarriers, the cluster's barrier, and the groups of asynchronous copies.
#pragma once

#include <coalesce/audit/code/decoder.hpp>

namespace coalescing::detail::auditing {

inline value shared_address(decoder& in) {
  const operand& address = in.next(operand::kind::address);
  return in.sum_of_terms(address, false).low + word(address.offset);
}

/// Only initialising an mbarrier is an ordinary write. All else is atomic.
inline memory_access mbarrier_access(bool initializes) {
  memory_access it;
  it.memory = memory_kind::shared;
  it.operation = initializes ? op::store : op::load;
  it.width = 8;
  it.is_counted = false;
  it.agent = agent::mbarrier;
  it.scope = initializes ? atomic_scope::none : atomic_scope::device;
  return it;
}

/// Gives whether a wait has passed, or else the high word of the barrier's state before the operation.
inline value add_mbarrier(decoder& in, mbarrier_operation operation, value address, value count = 0, value bytes = 0,
                          value blocks = 0) {
  const value result = in.code.temporary();
  const int target = in.declare(mbarrier_access(operation == mbarrier_operation::initialize));
  step& it = in.add(action::mbarrier, {address, count, bytes, blocks}, static_cast<word>(operation));
  it.target = target;
  it.out = {result.variable};
  return result;
}

/// The count of arrivals, from the low word of a fresh barrier's state.
inline value arrivals_in(const decoder& in, value state) {
  return in.around.architecture >= 90 ? 0x100000 - (state >> 1 & 0xfffff) : 0x40000000 - state;
}

/// SYNCS.ARRIVE state, [barrier], r. A1T0 is one arrival and no bytes, and R stands for r. The default is A1TR.
inline void translate_arrive(decoder& in) {
  in.ignore("RED TMASK");
  const std::string form = in.take_any("A1T0 ART0 A0TR A0TX A0T1");
  const int state = in.destination();
  const value address = shared_address(in), given = in.integer();
  const value count = form == "ART0" ? given : word{!starts_with(form, "A0")};
  const value bytes = form == "A0TX" ? 0 - given : form == "A0T1" ? 1 : ends_with(form, "T0") ? 0 : given;
  const auto operation = in.take("OPTOUT") ? mbarrier_operation::arrive_and_drop : mbarrier_operation::arrive;
  in.write(state, wide{0, add_mbarrier(in, operation, address, count, bytes)});
}

inline void translate_mbarrier(decoder& in) {
  in.ignore("TRANS64 TRYWAIT 64");
  const std::string kind = in.take_any("EXCH ARRIVE PHASECHK CCTL");
  if (kind == "ARRIVE") return translate_arrive(in);
  if (kind == "PHASECHK") {
    const int passed = in.predicate_destination();
    const value address = shared_address(in), parity = in.integer() >> 31;
    return in.write(passed, add_mbarrier(in, mbarrier_operation::wait, address, parity));
  }
  if (kind == "EXCH") {
    expect(in.destination() == variables::zero);
    const value address = shared_address(in);
    add_mbarrier(in, mbarrier_operation::initialize, address, arrivals_in(in, in.integer()));
    return;
  }
  expect(kind == "CCTL");
  if (in.take("IV")) add_mbarrier(in, mbarrier_operation::invalidate, shared_address(in));
  in.ignore_the_rest();
}

/// cp.async.mbarrier.arrive. With TRANSCNT, each lane has announced its copies as one byte.
inline void translate_arrive_after_copies(decoder& in) {
  in.ignore("LDGSTSBAR 64 ARVCNT");
  const bool counts_bytes = in.take("TRANSCNT");
  add_mbarrier(in, mbarrier_operation::arrive_after_copies, shared_address(in), word{!counts_bytes},
               truth(counts_bytes));
}

/// sm_80 keeps an mbarrier with ordinary loads, stores and atomics, most of which the cubin lists. Later GPUs may
/// initialise one with a store. False if this is no such instruction.
inline bool translate_as_mbarrier(decoder& in) {
  enum listed_use { initialize, arrive, arrive_without_completing, arrive_and_drop, invalidate = 8, unlisted };
  const auto& uses = in.around.code.mbarrier_uses;
  const auto use_of = [&](const sass_instruction& it) -> int {
    const auto found = uses.find(it.offset);
    return found == uses.end() || !in.is_in_kernel() ? int{unlisted} : int{found->second};
  };
  const sass_instruction& it = in.current();
  const int use = use_of(it);
  if (use == unlisted && !it.has("ARRIVE")) {
    if (uses.empty() || it.opcode != "ATOMS" || in.around.architecture >= 90) return false;
    if (it.has("POPC") && in.nearby(6, [&](auto& next) { return use_of(next) == arrive_and_drop; })) {
      in.ignore_the_rest();  // the arrival that follows does the same
      return true;
    }
    if (!it.has("S32") || !in.nearby(8, [](auto& next) { return next.opcode == "ARRIVES"; })) return false;
  }
  if (!is_one_of(it.opcode, "STS LDS ATOMS")) return false;

  const int result = it.opcode == "STS" ? variables::zero : in.destination();
  const value address = shared_address(in);
  if (it.opcode == "STS") {
    add_mbarrier(in, use == invalidate ? mbarrier_operation::invalidate : mbarrier_operation::initialize, address,
                 arrivals_in(in, in.integer()));
  } else if (it.opcode == "LDS") {
    in.write(result, add_mbarrier(in, mbarrier_operation::read_phase, address & ~7U));
  } else if (it.has("ARRIVE")) {
    const auto operation = use == arrive_and_drop ? mbarrier_operation::arrive_and_drop : mbarrier_operation::arrive;
    in.write(result, wide{0, add_mbarrier(in, operation, address, 1)});
  } else {
    in.write(result, add_mbarrier(in, mbarrier_operation::arrive, address - 4, in.integer()));
  }
  in.ignore_the_rest();
  return true;
}

inline void translate_fence(decoder& in) {
  const sass_instruction& it = in.current();
  const fence_kind kind = it.opcode == "FENCE" ? fence_kind::proxy
                          : it.has("CTA")      ? fence_kind::block
                                               : fence_kind::device;
  if (!it.has("T")) in.add(action::fence, {}, static_cast<word>(kind));  // .T is for tensor memory
  in.ignore_the_rest();
}

/// A releasing arrival compiles to a fence followed by a relaxed arrival.
inline void translate_cluster_arrive(decoder& in) {
  const auto is_fence_or_access = [](const sass_instruction& it) {
    return is_one_of(it.opcode, "MEMBAR STS ST STG LDS LD ATOMS ATOM STSM LDSM UCGABAR_WAIT");
  };
  const sass_instruction* last = in.nearby(-32, is_fence_or_access);
  in.add(action::cluster_arrive, {}, word{last != nullptr && last->opcode == "MEMBAR"});
}

/// DEPBAR.LE SB0, n is wait_group, of cp.async and of bulk stores alike. Without .read, L1 is invalidated after it. The
/// other scoreboards only wait for registers.
inline void translate_wait(decoder& in) {
  const auto& operands = in.current().operands;
  in.ignore_the_rest();
  if (operands.size() < 2 || operands[0].text != "SB0") return;
  const sass_instruction* next = in.nearby(16, [](auto& it) { return is_one_of(it.opcode, "CCTL BRA BAR EXIT"); });
  in.add(action::await_copies, {}, word(to_integer(operands[1].text).value_or(0))).target =
      next != nullptr && next->opcode == "CCTL" ? 1 : 0;
}

inline constexpr opcode_entry sync_opcodes[] = {
    {"SYNCS", translate_mbarrier},
    {"ARRIVES", translate_arrive_after_copies},
    {"MEMBAR FENCE", translate_fence},
    {"UCGABAR_ARV", translate_cluster_arrive},
    {"UCGABAR_WAIT", [](decoder& in) { in.add(action::cluster_wait); }},
    {"LDGDEPBAR UTMACMDFLUSH", [](decoder& in) { in.add(action::commit_copies); }},
    {"DEPBAR", translate_wait},
};

}  // namespace coalescing::detail::auditing
