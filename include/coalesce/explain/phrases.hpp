// The sentences that all formats share.
#pragma once

#include <coalesce/explain/names.hpp>
#include <coalesce/explain/profiler.hpp>
#include <coalesce/explain/time_phrases.hpp>
#include <coalesce/support/compiler.hpp>

namespace coalescing::detail {

inline std::string counted(integer count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

/// Under `any_grid`, or a loop with no known end, only single requests have figures.
inline bool has_totals(const report& all) { return is_finite(all.transactions); }

/// "32 wavefronts, ideal 1".
inline std::string cost_phrase(space memory, const cost& it) {
  return (it.exact ? "" : "at most ") + counted(it.transactions, unit_of(memory)) + ", ideal " +
         std::to_string(it.ideal);
}

inline std::string totals_phrase(space memory, const report& all) {
  if (!has_totals(all))
    return "any number of requests, each with " +
           (all.most_excess == 0 ? "no excess" : "an excess of up to " + std::to_string(all.most_excess));
  return (all.totals_exact ? "" : "at most ") + counted(all.requests, "request") + ", " +
         counted(all.transactions, unit_of(memory)) + ", ideal " + std::to_string(all.ideal) + ", excess " +
         std::to_string(all.excess());
}

/// "; the kernel then takes about 50 us", if that is known.
inline std::string time_with(const verified_fix& fix) {
  return fix.microseconds ? "; the kernel then takes about " + microseconds_phrase(*fix.microseconds) : "";
}

inline std::string headline(const end_explanation& it) {
  const report& all = it.now.figures;
  if (it.cause.empty())
    return it.memory == space::global ? "coalesced" : it.memory == space::shared ? "conflict-free" : "uniform";
  const witness& seen = it.now.seen;
  if (all.may_leave_bounds || !all.aligned) return all.verdict == verdict::refuted ? "faulty" : "not proved";
  if (!seen.found || seen.excess() == 0 || !seen.exact) return "not proved";
  if (seen.cause == cause::bank_conflict) return std::to_string(seen.degree) + "-way bank conflict";
  return seen.cause == cause::same_address ? "colliding atomics"
         : seen.cause == cause::split_copy ? "split copy"
         : it.memory == space::global      ? "uncoalesced"
                                           : "serialized";
}

inline std::string cause_or_proof(const end_explanation& it) {
  return it.cause.empty() ? "Proved for every request: aligned, in bounds and without excess." : it.cause;
}

/// What readers of these figures usually get wrong, where it applies.
inline std::vector<std::string> notes_on_reading(const end_explanation& it) {
  const scene& shown = it.now;
  const witness& seen = shown.seen;
  std::vector<std::string> notes;
  if (!seen.found) return notes;
  const std::vector<map_group>& groups = shown.map.groups;
  if (it.memory == space::shared && groups.size() > 1) {
    const std::string size = std::to_string(COALESCE_DETAIL_POPCOUNT(groups[0].lanes));
    if (shown.rule.scheme == scheme::banks)
      notes.push_back(counted(seen.ideal, "wavefront") + " are ideal here, not a conflict: " +
                      std::to_string(seen.width) + "-byte lanes are served " + size + " at a time.");
    notes.push_back("Conflicts arise only within a group of " + size +
                    " lanes; lanes of different groups never conflict.");
  }
  const integer lanes = 64 - COALESCE_DETAIL_CLZ(shown.rule.lanes) > 32 ? 64 : 32;
  if (seen.block_size.x < lanes && seen.block_size.y > 1)
    notes.push_back("The block is " + counted(seen.block_size.x, "thread") +
                    " wide, so one warp spans several of its rows, and one request has several values of ty.");
  if (it.memory == space::shared && seen.cause == cause::bank_conflict && has_totals(shown.figures))
    notes.push_back("The profiler's count of bank conflicts, here " + std::to_string(shown.figures.excess()) +
                    ", is a sum over all requests and not a degree. The degree is " +
                    std::to_string(shown.figures.degree) + ".");
  const bool one_address = seen.bytes_used == seen.width && (seen.active & (seen.active - 1)) != 0;
  if (one_address && it.operation == op::load)
    notes.push_back("All lanes read one address. " +
                    (it.memory == space::global
                         ? std::string("One sector a request is a broadcast, not a fault in coalescing.")
                         : "That is a broadcast, not a conflict."));
  if (it.memory == space::constant && seen.excess() > 0 && !it.fix)
    notes.emplace_back("No layout helps here. For a table that lanes index differently, use shared or global memory.");
  return notes;
}

/// The notes on reading, then the limits of what was shown.
inline std::vector<std::string> notes_on(const end_explanation& it) {
  const report& all = it.now.figures;
  std::vector<std::string> notes = notes_on_reading(it);
  if (!it.now.map.rows_are_transactions)
    notes.push_back("This instruction has costs that the lane map does not show, so the map's rows are not its " +
                    unit_of(it.memory) + "s.");
  if (!all.exact) notes.emplace_back("The totals and the degree are upper bounds.");
  if (all.basis != basis::measured)
    notes.push_back(std::string("The rule for this instruction and GPU is ") + name_of(all.basis) + ", not measured.");
  if (!all.upper_bound_checked)
    notes.emplace_back("The buffer has no extent, so the upper bound of its index is unchecked.");
  if (all.may_pass_32_bits) notes.emplace_back("An index may pass 32 bits.");
  if (all.sign_matters)
    notes.emplace_back(
        "A negative value may reach an operation that unsigned arithmetic, as on threadIdx, does differently.");
  if (it.fix && it.step < 0 && it.fix->after.layout != it.now.layout)
    notes.emplace_back(
        "The fix is verified for this access alone. Give co::advise all accesses to the buffer, or explain their "
        "sequence.");
  return notes;
}

}  // namespace coalescing::detail
