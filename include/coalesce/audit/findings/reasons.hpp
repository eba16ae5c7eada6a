// Why something is not known, in English.
#pragma once

#include <coalesce/audit/binary/listing.hpp>
#include <coalesce/audit/code/environment.hpp>
#include <coalesce/audit/run/tallies.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

inline std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// "count.cu:18", or the instruction's offset where there are no lines.
inline std::string short_place(const sass_instruction& it) {
  const source_line at = authors_lines(it).front();
  return at.file.empty() ? "offset " + hexadecimal(it.offset) : base_name(at.file) + ":" + std::to_string(at.line);
}

/// A clause that can follow "because".
inline std::string reason_for(doubt it, const listing& text) {
  if (it.instruction < 0) return "it depends on a value that is not known";
  const sass_instruction& source = text.instructions[it.instruction];
  const std::string what = source.mnemonic() + " at " + short_place(source);
  switch (it.why) {
    case doubt::reason::order: return "what " + what + " gives depends on the order in which threads run";
    case doubt::reason::opcode: return what + " is not understood";
    case doubt::reason::approximation: return what + " is approximate, and only the GPU knows its last bits";
    case doubt::reason::gpu_state:
      return in_quotes(source.text) + " at " + short_place(source) + " reads a value of the GPU's or the driver's";
    case doubt::reason::idle_lane: return what + " reads a lane that does not take part";
    case doubt::reason::printing:
    case doubt::reason::call: return what + " calls code that is not in the binary, such as printf";
    case doubt::reason::yield: return "after " + what + " the GPU may not reconverge lanes that have diverged";
    case doubt::reason::placement:
      return "its lanes return to an earlier cache line, so its cost depends on the buffer's address";
    case doubt::reason::rule: return "the hardware's rule for " + what + " is not known exactly at these addresses";
    case doubt::reason::contention: return "other warps change the words of " + what + ", which adds retries";
    case doubt::reason::other_block:
      return what + " reaches the shared memory of another block, which is costed as if it were the block's own";
    case doubt::reason::engine: return what + " moves data without lane addresses";
    case doubt::reason::synchronisation: return what + " may order threads in a way that is not modelled";
    case doubt::reason::equal_values:
      return "threads store to one address at " + short_place(source) +
             ", which is a race unless their values, which are not known, are equal";
    case doubt::reason::trap:
      return "a thread reaches a trap or a failed assert at " + short_place(source) + ", which ends the launch";
    case doubt::reason::deadlock: return "threads wait for ever at " + short_place(source);
    case doubt::reason::unwritten: return what + " reads memory that nobody has written";
    case doubt::reason::tensor_map:
      return "the tensor map of " + what + " was not given, or is not that of a plain box";
    case doubt::reason::too_large: return "the launch touches more memory than the audit's limit for following it";
    case doubt::reason::other_blocks:
      return "blocks hand data to each other, as by " + what +
             ", and only some were followed together (--all-blocks follows all)";
    default: return "it depends on data that " + what + " loads, which was not given";
  }
}

inline std::string in_brackets(dimensions it) {
  return "(" + std::to_string(it.x) + ", " + std::to_string(it.y) + ", " + std::to_string(it.z) + ")";
}

}  // namespace coalescing::detail::auditing
