// Why something is not known, and what is wrong in a fault, in English.
#pragma once

#include <coalesce/audit/binary/listing.hpp>
#include <coalesce/audit/code/environment.hpp>
#include <coalesce/audit/run/tallies.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

inline std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// "count.cu:18", or the instruction's offset where there are no lines.
inline std::string short_place(const instruction& it) {
  const source_line at = authors_lines(it).front();
  return at.file.empty() ? "offset " + hexadecimal(it.offset) : base_name(at.file) + ":" + std::to_string(at.line);
}

/// A clause that can follow "because".
inline std::string reason_for(doubt it, const listing& text) {
  if (it.instruction < 0) return "it depends on a value that is not known";
  const instruction& source = text.instructions[it.instruction];
  const std::string what = source.mnemonic() + " at " + short_place(source);
  switch (it.why) {
    case doubt::reason::order: return "what " + what + " gives depends on the order in which threads run";
    case doubt::reason::opcode: return what + " is not understood";
    case doubt::reason::approximation: return what + " is approximate, and only the GPU knows its last bits";
    case doubt::reason::gpu_state:
      return in_quotes(source.text) + " at " + short_place(source) + " reads a value of the GPU's or the driver's";
    case doubt::reason::idle_lane: return what + " reads a lane that does not take part";
    case doubt::reason::call: return what + " leaves for code that is not in the binary, such as printf";
    case doubt::reason::yield: return "after " + what + " the GPU need not rejoin lanes that have parted";
    case doubt::reason::placement:
      return "its lanes leave a line and come back to it, so its cost depends on where the buffer lies";
    case doubt::reason::rule: return "the hardware's rule for " + what + " is not known exactly at these addresses";
    case doubt::reason::contention: return "other warps change the words of " + what + ", which adds retries";
    case doubt::reason::other_block: return what + " reaches the shared memory of another block";
    case doubt::reason::engine: return what + " moves data without lane addresses";
    case doubt::reason::synchronisation: return what + " may order threads in a way that is not modelled";
    case doubt::reason::equal_values:
      return "threads store to one address at " + short_place(source) +
             ", which is a race unless their values, which are not known, are equal";
    case doubt::reason::trap:
      return "a thread reaches a trap or a failed assert at " + short_place(source) + ", which ends the launch";
    default: return "it depends on data that " + what + " loads, which was not given";
  }
}

inline std::string in_brackets(dimensions it) {
  return "(" + std::to_string(it.x) + ", " + std::to_string(it.y) + ", " + std::to_string(it.z) + ")";
}

inline std::string verb_for(const access& it, memory_kind memory) {
  if (is_atomic(it.operation)) return "updates";
  return it.writes() && !(is_copy(it.operation) && memory == memory_kind::global) ? "writes" : "reads";
}

/// A faulty address within its memory: "byte 4016", "argument 2", "which has 4008 bytes".
struct located {
  long long offset;
  std::string memory, extent;
};

inline located locate(const fault& it, const environment& around, int width) {
  if (it.memory == memory_kind::shared)
    return {it.address, "shared memory", "which has " + counted(around.shared_size(), "byte")};
  if (it.memory == memory_kind::local)
    return {it.address - stack_top, "the stack, counting from its top", "outside the thread's frames"};
  const int index = around.buffer_near(it.address);
  if (index < 0) return {it.address, "the address space", "in no buffer"};
  const buffer& near = around.buffers[index];
  const auto offset = static_cast<long long>(it.address - buffer_address(index));
  std::string extent = near.size ? "which has " + counted(static_cast<long long>(*near.size), "byte") : "outside it";

  // An index that wrapped lost 2^32, so adding that many elements back lands inside the buffer.
  for (long long element = 1; element <= width && offset < -(1LL << 24); element *= 2) {
    const long long meant = offset + (element << 32);
    if (meant >= 0 && static_cast<std::uint64_t>(meant) < near.size.value_or(largest_buffer))
      return {offset, near.name,
              extent + ". A 32-bit index has overflowed: in 64 bits it would give byte " + std::to_string(meant)};
  }
  return {offset, near.name, extent};
}

}  // namespace coalescing::detail::auditing
