// Describes each fault in English: what happens, in which two accesses, and how to fix it.
#pragma once

#include <coalesce/audit/findings/reasons.hpp>
#include <coalesce/audit/run/grid.hpp>

namespace coalescing::detail::auditing {

/// A faulty address within its memory: "byte 4016", "argument 2", "which has 4008 bytes".
struct located {
  long long offset;
  std::string memory, extent;
};

/// An index that overflowed is short by 2^32 elements. Assume the smallest element size that makes it a negative int.
inline std::string overflow_note(long long offset, std::uint64_t size) {
  for (long long element = 1; element <= 1 << 14 && offset < -(1LL << 24); element *= 2) {
    const long long meant = offset + (element << 32);
    if (offset >= -(element << 31) && static_cast<std::uint64_t>(meant) < size)
      return ". A 32-bit index has overflowed: in 64 bits it would give byte " + std::to_string(meant);
  }
  return "";
}

inline located locate(const run_fault& it, const environment& around, int bank) {
  if (it.memory == memory_kind::shared)
    return {it.address, "shared memory", "which has " + counted(around.shared_size(), "byte")};
  if (it.memory == memory_kind::local)
    return {it.address - stack_top, "the stack, counting from its top", "outside the thread's frames"};
  if (it.memory == memory_kind::constant && bank == 0)
    return {it.address - static_cast<long long>(around.code.parameter_base), "the parameters",
            "which have " + counted(around.parameter_bytes(), "byte")};
  if (it.memory == memory_kind::constant)
    return {it.address, "constant memory", "which has " + counted(around.banks[bank].size(), "byte")};
  const int index = around.buffer_near(it.address);
  if (index < 0) return {it.address, "the address space", "in no buffer"};
  const buffer& near = around.buffers[index];
  const auto offset = static_cast<long long>(it.address - near.address);
  if (near.is_freed) return {offset, near.name, "which has been freed"};
  return {offset, near.name,
          (near.size ? "which has " + counted(static_cast<long long>(*near.size), "byte") : "outside it") +
              overflow_note(offset, near.size.value_or(largest_buffer))};
}

class fault_wording {
 public:
  fault_wording(const launch_run& run, const run_fault& it) : run_(run), it_(it) {
    // A race is placed at the later of its two lines.
    const auto order = [&](const fault_side& side) {
      return std::pair(authors_lines(source_of(side)).front().line, side.instruction);
    };
    is_swapped_ = it.kind == fault_kind::race && it.other.instruction >= 0 && order(it.other) > order(it.side);
    if (is_swapped_) std::swap(it_.side, it_.other);
  }

  audited_fault described() const {
    const audit_launch& launch = run_.around.launch;
    audited_fault found;
    found.kind = fault_names[static_cast<int>(it_.kind)];
    found.lines = authors_lines(source_of(it_.side));
    found.offset = static_cast<unsigned>(it_.side.instruction) * instruction_bytes;
    found.sass = source_of(it_.side).text;
    found.block = place_of(it_.side.block, launch.grid);
    found.thread = place_of(it_.side.thread, launch.block);
    if (it_.side.access >= 0 && it_.circumstance != circumstance::on_flag) {
      found.address = place().offset;
      found.buffer = place().memory;
    }
    if (it_.other.instruction >= 0) {
      found.other_lines = authors_lines(source_of(it_.other));
      found.other = found.other_lines.front();
      found.other_offset = static_cast<unsigned>(it_.other.instruction) * instruction_bytes;
      found.other_sass = source_of(it_.other).text;
      found.other_block = place_of(it_.other.block, launch.grid);
      found.other_thread = place_of(it_.other.thread, launch.block);
    }
    found.message = thread_of(it_.side) + " of block " + in_brackets(found.block) + " " + predicate();
    return found;
  }

 private:
  const sass_instruction& source_of(const fault_side& side) const { return run_.text.instructions[side.instruction]; }
  const memory_access& access_of(const fault_side& side) const { return run_.code().accesses[side.access]; }
  located place() const {
    if (!access_of(it_.side).is_in_tensor_memory) return locate(it_, run_.around, access_of(it_.side).bank);
    return {(it_.address - run_.around.tensor_memory_start()) % tensor_memory_columns, "tensor memory", ""};
  }
  std::string thread_of(const fault_side& side) const {
    return "thread " + in_brackets(place_of(side.thread, run_.around.launch.block));
  }
  std::string other_block() const { return "block " + in_brackets(place_of(it_.other.block, run_.around.launch.grid)); }
  std::string other_thread() const {
    return thread_of(it_.other) + (it_.other.block == it_.side.block ? "" : " of " + other_block());
  }
  std::string other_place() const { return " at " + short_place(source_of(it_.other)); }
  std::string byte() const {
    return (access_of(it_.side).is_in_tensor_memory ? "column " : "byte ") + std::to_string(place().offset) + " of " +
           place().memory;
  }

  std::string verb_for(const fault_side& side) const {
    const memory_access& it = access_of(side);
    if (it.agent == agent::mbarrier && it.width == 8)
      return it.writes() ? "initialises an mbarrier over" : "uses an mbarrier at";
    const std::string verb =
        is_atomic(it.operation) || (it.agent != agent::thread && it.writes() && it.scope != atomic_scope::none)
            ? "update"
        : it.writes(it_.memory) ? "write"
                                : "read";
    return it.agent == agent::tensor_core   ? "has the tensor cores " + verb
           : it.agent == agent::copy_engine ? "has the copy engine " + verb
           : is_copy(it.operation)          ? "has cp.async " + verb
                                            : verb + "s";
  }

  std::string predicate() const {
    switch (it_.kind) {
      case fault_kind::out_of_bounds:
      case fault_kind::misaligned: return bad_address();
      case fault_kind::race: return verb_for(it_.side) + " " + byte() + race();
      case fault_kind::missing_proxy_fence:
        return verb_for(it_.side) + " " + byte() + ", after " + other_thread() + " " + verb_for(it_.other) + " it" +
               other_place() +
               ". Put fence.proxy.async after that access, in its thread, and before the barrier that hands the data "
               "over";
      case fault_kind::uninitialized: return uninitialized();
      case fault_kind::divergent_barrier: return divergence();
      case fault_kind::deadlock:
        return deadlock() +
               (it_.other.instruction < 0 ? "" : ". Meanwhile " + other_thread() + " waits" + other_place());
      case fault_kind::trap: break;
    }
    return it_.circumstance == circumstance::null_call ? "calls a null function pointer"
           : source_of(it_.side).opcode == "CALL"      ? "fails an assertion, which ends the launch"
                                                       : "reaches a trap, which ends the launch";
  }

  std::string bad_address() const {
    const bool is_mbarrier = access_of(it_.side).agent == agent::mbarrier && access_of(it_.side).width == 8;
    const std::string what =
        verb_for(it_.side) + " " + (is_mbarrier ? "" : counted(it_.figures[0], "byte") + " at ") + byte() + ", ";
    if (it_.circumstance == circumstance::wrapped)
      return what + "but a 32-bit product" + other_place() +
             " has overflowed and wrapped back into the buffer. Compute it in 64 bits";
    return what + (it_.kind == fault_kind::out_of_bounds ? place().extent
                                                         : "which is no multiple of " + std::to_string(it_.figures[1]));
  }

  std::string race() const {
    if (it_.circumstance == circumstance::unawaited_at_exit)
      return ", and its block may exit first. Call cp.async.bulk.wait_group.read before the end";
    if (it_.circumstance == circumstance::not_started)
      return " of " + other_block() + ", which may not have started. Call cluster.sync() before the first such access";
    if (it_.circumstance == circumstance::may_have_ended)
      return " of " + other_block() + ", which may have exited. Call cluster.sync() before the blocks exit";
    return ", and " + other_thread() + " " + verb_for(it_.other) + " it" + other_place() + cure_of_race();
  }

  /// What an asynchronous access lacks, if nothing has waited for it.
  std::string wait_for(const fault_side& side) const {
    const memory_access& it = access_of(side);
    const std::string& opcode = source_of(side).opcode;
    if (is_copy(it.operation)) return "the copy to finish. Commit it, and call cp.async.wait_group";
    if (it.agent == agent::tensor_core)
      return starts_with(opcode, "UTC") ? "the product to finish. Call tcgen05.commit, and wait on its mbarrier"
                                        : "the product to finish. Call wgmma.wait_group";
    if (it.agent == agent::thread || it.width == 8) return "";
    if (run_.code().accesses[side.access + (it.writes() ? 0 : 1)].memory == memory_kind::global)
      return std::string("the copy to finish. Commit it, and call cp.async.bulk.wait_group") +
             (it.writes() ? "" : ".read");
    return "the copy to finish. Wait on its mbarrier for the right phase";
  }

  std::string cure_of_race() const {
    const fault_side &earlier = is_swapped_ ? it_.side : it_.other, &later = is_swapped_ ? it_.other : it_.side;
    const memory_access &first = access_of(earlier), &second = access_of(later);
    const bool is_one_block = earlier.block == later.block;
    const bool is_one_warp = is_one_block && earlier.thread / warp_size == later.thread / warp_size;
    if (it_.circumstance == circumstance::in_flight)
      return ". Nothing has waited for " + wait_for(earlier) +
             (earlier.thread == later.thread || first.agent == agent::copy_engine ? ""
                                                                                  : " before the barrier between them");
    if (first.is_in_tensor_memory) return ". Nothing orders them: wait on the mbarrier that hands those columns over";
    if (first.is_atomic_by_itself() && second.is_atomic_by_itself())
      return ". Both are atomic, but only within a block. Give them the scope of the device";
    if (first.agent == agent::mbarrier && first.writes() && first.width == 8)
      return is_one_block ? ". Call __syncthreads() after initialising it"
                          : ". Call cluster.sync() after initialising it";
    if (second.agent == agent::copy_engine && second.writes() && it_.memory == memory_kind::shared)
      return ". Nothing orders them: the reader must wait on the copy's mbarrier, and the next copy must wait until "
             "the readers are done";
    if (!is_one_block && it_.memory == memory_kind::shared) return ", with no cluster.sync() between them";
    if (!is_one_block)
      return ". Nothing orders the two blocks. Give each its own bytes, use atomics, or hand the data over with "
             "__threadfence() and an atomic flag";
    if (earlier.instruction == later.instruction && first.writes(it_.memory) && first.agent == agent::thread)
      return " with another value. Let one thread store, or use an atomic";
    return std::string(", with no ") + (is_one_warp ? "__syncwarp()" : "__syncthreads()") +
           (run_.code().uses_asynchronous_proxy ? " or other barrier" : "") + " between them" +
           (wait_for(earlier).empty() ? "" : ", after the wait for the asynchronous one");
  }

  std::string uninitialized() const {
    if (it_.circumstance == circumstance::to_mbarrier)
      return "uses an mbarrier at " + byte() + " that nobody has initialised";
    const std::string use = it_.circumstance == circumstance::to_store     ? "stores a value"
                            : it_.circumstance == circumstance::to_address ? "takes an address from a value"
                                                                           : "branches on a value";
    const std::string& opcode = source_of(it_.other).opcode;
    if (opcode == "SHFL")
      return use + " that the shuffle" + other_place() +
             " took from a lane that takes no part. Keep that lane in, or do not use its value";
    return use + " that it read" + other_place() + " from " +
           (opcode == "LDL"  ? "local"
            : opcode == "LD" ? "shared or local"
                             : "shared") +
           " memory that nobody has written. Write it first, with zeros where there is no data";
  }

  std::string divergence() const {
    const std::string lanes = hexadecimal(it_.figures[0]), others = hexadecimal(it_.figures[1]);
    if (it_.circumstance == circumstance::outside_mask)
      return "calls a warp function with the mask " + others + ", which lacks its own lane";
    const std::string rest = " with the lanes " + lanes + ", while the lanes " + others +
                             (it_.other.instruction < 0 ? " skip it" : " wait" + other_place());
    if (it_.circumstance == circumstance::split_warp)
      return "comes to __syncthreads()" + rest + ". Move the barrier out of the condition";
    return "comes to a warp function or a barrier" + rest +
           ". Move it out of the condition, or name only the lanes that come";
  }

  std::string deadlock() const {
    const auto [first, second] = it_.figures;
    if (it_.circumstance == circumstance::on_barrier)
      return "waits for ever at a barrier for " + counted(second, "thread") + ", to which " + std::to_string(first) +
             " have come. Check its count, and that all of them reach it";
    if (it_.circumstance == circumstance::on_flag) return "waits for ever on a word that no thread is left to change";
    if (it_.circumstance == circumstance::on_others)
      return "waits for ever for threads of its cluster or warpgroup that do not come";
    const std::string start = "waits for ever on the mbarrier at " + byte();
    if (first < 0 && second == 0) return start + ", which nobody has initialised, or which has had too many arrivals";
    if (second != 0)
      return start + ", whose phase has had " + counted(std::llabs(second), "byte") +
             (second > 0 ? " fewer" : " more") + " than it expects. Make expect_tx equal the bytes that are copied";
    return start + ", whose phase lacks " + counted(first, "arrival") + ". Check its count, and the parity of the wait";
  }

  const launch_run& run_;
  run_fault it_;
  bool is_swapped_ = false;
};

/// A load that is out of bounds, or that races with the store that should precede it, may also have read unwritten
/// memory in this run. Report only the original fault.
inline bool follows_from_another(const run_fault& it, const std::vector<run_fault>& all) {
  return it.kind == fault_kind::uninitialized && std::any_of(all.begin(), all.end(), [&](const run_fault& cause) {
           return cause.kind <= fault_kind::race &&
                  (cause.side.instruction == it.other.instruction || cause.other.instruction == it.other.instruction);
         });
}

/// An unrolled loop repeats a fault in many instructions, so each line keeps only the one in the first block and
/// thread.
inline void add_faults(const launch_run& run, launch_findings& found) {
  std::vector<run_fault> seen;
  for (const auto& [key, it] : run.totals->faults) seen.push_back(it);
  const auto order = [](const run_fault& it) {
    return std::tuple(it.kind, it.circumstance != circumstance::in_flight,
                      it.kind == fault_kind::race && it.side.thread / warp_size == it.other.thread / warp_size,
                      it.side.block, it.side.thread);
  };
  std::stable_sort(seen.begin(), seen.end(),
                   [&](const run_fault& a, const run_fault& b) { return order(a) < order(b); });
  std::set<std::tuple<std::string, std::string, int, int, std::string, bool, bool>> places;
  for (const run_fault& it : seen) {
    if (follows_from_another(it, seen)) continue;
    audited_fault described = fault_wording(run, it).described();
    const source_line& at = described.lines.front();

    const bool writes = it.kind <= fault_kind::misaligned && run.code().accesses[it.side.access].writes(it.memory);
    if (places
            .emplace(described.kind, at.file, at.line != 0 ? at.line : static_cast<int>(described.offset),
                     described.other.line, described.buffer, writes, it.is_warning)
            .second)
      (it.is_warning ? found.warnings : found.faults).push_back(std::move(described));
  }
}

}  // namespace coalescing::detail::auditing
