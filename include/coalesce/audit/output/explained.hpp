// An audited instruction in the words and pictures of `explain`. No other part of the audit includes those.
#pragma once

#include <coalesce/audit/findings/gate.hpp>
#include <coalesce/audit/launch.hpp>
#include <coalesce/diagnostics/message.hpp>
#include <coalesce/explain/html.hpp>
#include <coalesce/explain/json.hpp>
#include <coalesce/explain/text.hpp>
#include <coalesce/hardware/targets.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

inline const char* name_of(memory_kind it) {
  const char* const names[] = {"global", "shared", "constant", "local"};
  return names[static_cast<int>(it)];
}

inline const char* name_of(certainty it) {
  const char* const names[] = {"exact", "bound", "estimate", "unknown"};
  return names[static_cast<int>(it)];
}

using detail::name_of;

inline std::string verb_of(op it) {
  return is_copy(it) ? "copy" : is_atomic(it) ? "atomic" : it == op::load || it == op::load_matrix ? "load" : "store";
}

inline std::string unit_of(memory_kind it) {
  return detail::unit_of(it == memory_kind::shared     ? space::shared
                         : it == memory_kind::constant ? space::constant
                                                       : space::global);
}

/// The sentence that a failed `check` has for a request of this cost.
inline std::string cause_of(memory_kind memory, const cost& it) {
  if (it.excess() == 0) return "";
  const std::string taken = counted(it.transactions, unit_of(memory)), ideal = std::to_string(it.ideal) + " would do";
  const std::string lanes =
      it.lanes[0] < 0 ? "two lanes" : "lanes " + std::to_string(it.lanes[0]) + " and " + std::to_string(it.lanes[1]);
  if (memory == memory_kind::constant)
    return "A request takes " + taken + " where " + ideal + ": " + lanes +
           " differ, and constant memory serves one address at a time.";
  if (memory == memory_kind::shared) {
    const std::string ways = std::to_string(it.degree);
    if (it.cause == cause::same_address)
      return "Atomics take " + ways + " turns: " + lanes + " update one address, so no layout can help.";
    if (it.cause != cause::bank_conflict)
      return "The copy takes " + taken + " where " + ideal + ": its two ends do not line up.";
    return (is_one_of(ways, "8 11 18") ? "An " : "A ") + ways + "-way bank conflict: " + lanes +
           " want different words of bank " + std::to_string(it.bank) + ", which serves one at a time.";
  }
  fixed_string why;
  switch (it.cause) {
    case cause::off_sector: why = cause_sentence<why::off_sector>(); break;
    case cause::short_rows: why = cause_sentence<why::short_rows>(); break;
    case cause::idle_lanes: why = cause_sentence<why::idle_lanes>(); break;
    case cause::stride: why = cause_sentence<why::stride>(); break;
    case cause::same_address: why = cause_sentence<why::same_address>(); break;
    case cause::split_copy: why = cause_sentence<why::split_copy>(); break;
    default: why = cause_sentence<why::scattered>();
  }
  return "A request moves " + taken + " where " + ideal + ": " + why.data() + ".";
}

/// The worst request with addresses that a reader can place: from the start of their buffer, or of their first line.
inline request readable_request(const audited_instruction& it) {
  request asked = it.worst;
  if (asked.active == 0 || asked.space != space::global) return asked;
  const auto first = static_cast<std::uint64_t>(asked.address[__builtin_ctzll(asked.active)]);
  const std::uint64_t base = it.buffer.empty() ? first / 128 * 128 : it.buffer_address;
  for (lane_mask rest = asked.active; rest != 0; rest &= rest - 1) {
    long long& address = asked.address[__builtin_ctzll(rest)];
    address = static_cast<long long>(address - base);
  }
  return asked;
}

inline std::string place_of_request(const audited_request& it) {
  return "block (" +
         joined({std::to_string(it.block.x), std::to_string(it.block.y), std::to_string(it.block.z)}, ", ") +
         "), warp " + std::to_string(it.warp);
}

/// Explains an instruction that has a worst request. sm_100 has every instruction of the other GPUs, at the same cost.
inline end_explanation explained(const audited_instruction& it) {
  end_explanation out{};
  const request asked = readable_request(it);
  out.memory = asked.space;
  out.operation = asked.op;
  out.matrices = asked.matrices;
  out.cause = cause_of(it.memory, it.worst_cost);
  scene& shown = out.now;
  shown.figures.aligned = shown.figures.in_bounds = true;
  static_cast<cost&>(shown.seen) = it.worst_cost;
  shown.seen.found = shown.seen.exact = true;
  shown.where = place_of_request(it.worst);
  shown.asked = asked;
  shown.rule = rule_for(sm_100.rules, asked.space, asked.op, asked.width, asked.matrices);
  shown.map = map_lanes(asked.space, shown.rule, asked);
  return out;
}

inline bool has_picture(const audited_instruction& it) { return it.worst_cost.excess() > 0; }
inline std::string text_map_of(const audited_instruction& it) { return map_as_text(explained(it).now.map); }
inline std::string picture_of(const audited_instruction& it) { return lane_picture(explained(it)); }

/// "32-way bank conflict", "uncoalesced", "coalesced".
inline std::string verdict_of(const audited_instruction& it) {
  if (it.memory == memory_kind::local) return "local memory";
  if (!is_seen_to_waste(it) && (it.certainty == certainty::unknown || it.excess() > 0 || it.worst.active == 0))
    return it.certainty == certainty::unknown || it.excess() > 0 ? "cost not known" : "no excess";
  return headline(explained(it));
}

inline std::string cause_of(const audited_instruction& it) {
  if (it.memory != memory_kind::local) return cause_of(it.memory, it.worst_cost);
  return has_fixed_place_in_frame(it)
             ? "Values have left the registers: a spill, or an array that is indexed at run time elsewhere."
             : "An array is indexed at run time, so it cannot stay in registers.";
}

/// "3750 wavefronts in 150 requests, ideal 150", with words for what is not exact.
inline std::string figures_of(const audited_instruction& it) {
  if (it.certainty == certainty::unknown)
    return "unknown " + unit_of(it.memory) + "s" +
           (it.requests == 0 ? "" : " (" + std::to_string(it.transactions) + " were seen)");
  const std::string hedge =
      std::string(it.certainty == certainty::estimate ? "about " : "") + (it.rests_on_unknowns ? "at most " : "");
  return hedge + counted(it.transactions, unit_of(it.memory)) + " in " + counted(it.requests, "request") +
         (it.rests_on_unknowns ? ", excess at most " + std::to_string(it.excess())
                               : ", ideal " + std::to_string(it.ideal));
}

/// "uncoalesced: global store, 3750 sectors in 150 requests, ideal 469".
inline std::string summary_of(const audited_instruction& it) {
  return verdict_of(it) + ": " + name_of(it.memory) + " " + verb_of(it.op) + ", " + figures_of(it);
}

inline const char* severity_of(const audited_instruction& it) {
  return is_seen_to_waste(it) || it.certainty == certainty::unknown ? "warning" : "note";
}

inline std::string size_of_launch(const launch_findings& it) {
  return product_of(it.grid) + (it.grid.count() == 1 ? " block of " : " blocks of ") + product_of(it.block) +
         " threads";
}

inline std::string shape_of(const launch_findings& it) {
  return it.architecture + ", " + size_of_launch(it) +
         (it.cluster.count() == 1 ? "" : ", in clusters of " + product_of(it.cluster));
}

/// Empty if there is no forecast, or no waste.
inline std::string stake_of(const audited_instruction& it, const launch_findings& launch) {
  return launch.time && is_seen_to_waste(it) ? stake_sentence(*launch.time, it.microseconds_at_stake.value_or(0)) : "";
}

inline std::string time_of(const launch_findings& launch) { return launch.time ? time_sentence(*launch.time) : ""; }

/// A summary of how exact the figures are, and what was not checked.
inline std::string standing_of(const launch_findings& it) {
  if (it.counters.empty()) return "The launch was not audited.";
  certainty weakest = certainty::exact;
  for (const counter& each : it.counters) weakest = std::max(weakest, each.certainty);
  const std::string sampled = it.blocks_run == it.grid.count()
                                  ? ""
                                  : " Only " + std::to_string(it.blocks_run) + " of " +
                                        counted(it.grid.count(), "block") + " were run, and checked for faults.";
  const char* const standings[] = {"The counters are exact.", "Some counters are upper bounds.",
                                   "The counters are estimates.", "Some counters are unknown."};
  return standings[static_cast<int>(weakest)] + sampled + " This is one launch, not a proof for all." +
         not_checked_sentence(it);
}

}  // namespace coalescing::detail::auditing
