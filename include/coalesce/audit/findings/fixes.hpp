// Names a fix only after costing the launch's own addresses with it, for every instruction that it would touch.
#pragma once

#include <coalesce/audit/driver.hpp>
#include <coalesce/audit/findings/ranking.hpp>
#include <coalesce/audit/findings/shared_arrays.hpp>
#include <coalesce/audit/findings/shared_proposals.hpp>
#include <coalesce/audit/findings/trials.hpp>

namespace coalescing::detail::auditing {

class fix_finder {
 public:
  explicit fix_finder(const launch_run& run) : run_(run), trials_(run), shared_(shared_arrays_of(run)) {}

  /// Empty if no proposal halves the instruction's excess and saves a seventh of the sectors, or a quarter of the
  /// wavefronts, of all the instructions that it touches.
  std::string fix_for(int site, const audited_instruction& it) {
    const std::optional<audited_array> whole = array_of(site, it);
    if (!whole || trials_.before[site].excess == 0) return "";
    if (it.memory == memory_kind::shared)
      return best_of(shared_proposals(it, *whole, spare_bytes(*whole)), site, it, *whole).words;

    std::set<long long> pitches = distances_between_requests(site);
    for (const long long size : sizes_among_arguments(run_.around)) pitches.insert(size * whole->widest);
    std::vector<fix_proposal> all = global_proposals(it, *whole, pitches, run_.around.launch.block);
    const choice best = best_of(all, site, it, *whole);
    if (!best.moves_data) return best.words;
    all.erase(std::remove_if(all.begin(), all.end(), [](const fix_proposal& each) { return each.move != nullptr; }),
              all.end());
    const std::string in_place = best_of(all, site, it, *whole).words;
    return best.words + (in_place.empty() ? "" : " Or, if the format is fixed: " + in_place);
  }

 private:
  struct choice {
    std::string words;
    bool moves_data = false;
  };

  /// The transactions of the whole launch, in the sites that a change touches.
  struct outcome {
    trials::figures after;
    double was = 0, is = 0, ideal = 0;
  };

  /// Later proposals are larger edits, so one must halve the excess that the best so far leaves, and gain a tenth
  /// overall.
  choice best_of(const std::vector<fix_proposal>& all, int site, const audited_instruction& it,
                 const audited_array& whole) {
    choice best;
    double least_share = 1, least_excess = 1;
    for (const fix_proposal& change : all) {
      if (change.is == fix_proposal::kind::layout && !trials_.helps(site, it.worst, whole, change)) continue;
      const outcome& found = outcome_of(site, whole, change);
      if (found.after.count(site) == 0 || 2 * found.after.at(site).excess > trials_.before[site].excess) continue;
      const double share = found.is / found.was, excess = (found.is - found.ideal) / (found.was - found.ideal);
      if (share > (it.memory == memory_kind::shared ? 0.75 : 0.85) ||
          (!best.words.empty() && (share > 0.9 * least_share || 2 * excess > least_excess)))
        continue;
      least_share = share;
      least_excess = excess;
      best = {change.sentence + " " + evidence(found.after, it.memory), change.move != nullptr};
      if (excess <= (it.memory == memory_kind::shared ? 0 : 0.25)) break;
    }
    return best;
  }

  const outcome& outcome_of(int site, const audited_array& whole, const fix_proposal& change) {
    const int scope = change.is == fix_proposal::kind::swap_x_and_y ? -1
                      : change.is == fix_proposal::kind::vector     ? site
                                                                    : whole.sites.front();
    const auto [entry, is_new] = tried_.try_emplace({scope, change.sentence});
    outcome& found = entry->second;
    if (!is_new) return found;
    found.after = trials_.attempt(site, whole, change);
    double in_global[2] = {}, in_shared[2] = {};
    for (const auto& [each, sum] : found.after) {
      const sums& before = trials_.before[each];
      double* const own = memory_of_site(each) == memory_kind::global ? in_global : in_shared;
      own[0] += weight(each) * static_cast<double>(before.transactions);
      own[1] += weight(each) * static_cast<double>(sum.transactions);
      if (memory_of_site(each) == memory_of_site(site))
        found.ideal += weight(each) * static_cast<double>(before.transactions - before.excess);
    }
    const double* const own = memory_of_site(site) == memory_kind::global ? in_global : in_shared;
    found.was = own[0];
    found.is = own[1];
    // A gain in one memory does not pay for a loss in the other. Nor does a swap help if it only moves the excess.
    const auto is_harmed = [&](const auto& it) {
      return it.second.transactions > 2 * trials_.before[it.first].transactions;
    };
    if (in_global[1] > in_global[0] || in_shared[1] > in_shared[0] ||
        (scope == -1 && found.is > found.was / 2 && std::any_of(found.after.begin(), found.after.end(), is_harmed)))
      found.after.clear();
    return found;
  }

  /// The launch's requests for each that was traced.
  double weight(int site) {
    return static_cast<double>(run_.totals->sites[site].total.requests) /
           static_cast<double>(trials_.before[site].requests);
  }

  /// The array that a site accesses. Empty if a change cannot be tried on all its accesses, or the hardware fixes its
  /// layout.
  std::optional<audited_array> array_of(int site, const audited_instruction& it) const {
    const std::vector<tally>& all = run_.totals->sites;
    audited_array found{it.buffer.empty() ? "the buffer" : it.buffer, {site}, all[site].lowest, 0, false, 32, 1};
    long long end = all[site].highest + it.width;
    if (const int buffer = buffer_of_site(run_, site); buffer >= 0) {
      found.start = static_cast<long long>(run_.around.buffers[buffer].address);
      found.sites.clear();
      for (int other = 0; other < static_cast<int>(all.size()); ++other) {
        if (all[other].total.requests == 0 || buffer_of_site(run_, other) != buffer) continue;
        found.sites.push_back(other);
        end = std::max(end, all[other].highest + 1);
      }
    }
    for (const shared_array& each : shared_) {
      if (std::count(each.sites.begin(), each.sites.end(), site) == 0) continue;
      if (each.has_fixed_layout) return {};
      found.name =
          each.name.empty() ? "at byte " + std::to_string(each.start) + " of shared memory" : in_quotes(each.name);
      found.sites = each.sites;
      found.start = each.start;
      found.has_size = each.is_declared;
      end = each.end;
    }
    for (const int each : found.sites) {
      if (trials_.seen.has_unknown_addresses(each)) return {};
      found.narrowest = std::min<long long>(found.narrowest, access_of_site(run_, each).width);
      found.widest = std::max<long long>(found.widest, access_of_site(run_, each).width);
    }
    const auto is_untraced = [this](int each) { return trials_.seen.sites.count(each) == 0; };
    found.sites.erase(std::remove_if(found.sites.begin(), found.sites.end(), is_untraced), found.sites.end());
    if (is_untraced(site)) return {};
    found.start &= -found.widest;
    found.span = end - found.start;
    return found;
  }

  /// Static shared memory ends at 48 KiB.
  long long spare_bytes(const audited_array& whole) const {
    const long long declared = run_.around.shared_size() - static_cast<long long>(run_.around.launch.dynamic_shared);
    return whole.start < declared
               ? 48 * 1024 - declared
               : static_cast<long long>(most_shared_bytes(run_.around.architecture)) - run_.around.shared_size();
  }

  std::set<long long> distances_between_requests(int site) const {
    const std::vector<traced_lanes>& all = trials_.seen.sites.at(site);
    std::set<long long> found;
    for (std::size_t i = 1; i < all.size() && found.size() < 4; ++i)
      if ((all[i].lanes & all[i - 1].lanes & 1) != 0)
        found.insert(std::llabs(all[i].address[0] - all[i - 1].address[0]));
    return found;
  }

  std::string evidence(const trials::figures& after, memory_kind memory) {
    double was = 0, is = 0;
    long long tried = 0, in_launch = 0, instructions = 0;
    for (const auto& [site, sum] : after) {
      if (memory_of_site(site) != memory) continue;
      was += weight(site) * static_cast<double>(trials_.before[site].transactions);
      is += weight(site) * static_cast<double>(sum.transactions);
      tried += trials_.before[site].requests;
      in_launch += run_.totals->sites[site].total.requests;
      ++instructions;
    }
    const std::string all = in_launch == 1 ? "the " : "all ";
    return "Tried on " + (tried == in_launch ? all : std::to_string(tried) + " of the ") +
           counted(in_launch, "request") + " of " + counted(instructions, "instruction") +
           (tried == in_launch ? ": " : ": about ") +
           counted(std::llround(is), memory == memory_kind::shared ? "wavefront" : "sector") + " instead of " +
           std::to_string(std::llround(was)) + ".";
  }

  const launch_run& run_;
  trials trials_;
  const std::vector<shared_array> shared_;
  std::map<std::pair<int, std::string>, outcome> tried_;
};

/// The bytes by which the code moves the stack pointer down.
inline long long frame_bytes(const listing& text) {
  long long bytes = 0;
  for (const sass_instruction& it : text.instructions)
    if (it.operands.size() > 2 && it.operands[0].variable == variables::stack_pointer)
      for (const operand& each : it.operands)
        bytes += std::max(0LL, -1LL * static_cast<int>(to_integer(each.text).value_or(0)));
  return bytes;
}

/// Registers cannot be indexed, so an array goes to local memory if any index is not a literal. A loop's counter
/// becomes one by unrolling. Any other index costs two instructions for each element, which pays only in a short array.
inline std::string fix_for_local_memory(const launch_run& run, const launch_findings& found) {
  constexpr long long most_selected = 8, most_words = 64, most_registers = 255;
  const std::vector<memory_access>& accesses = run.code().accesses;
  bool may_be_counters = std::none_of(accesses.begin(), accesses.end(),
                                      [](const memory_access& it) { return it.needs_values && it.is_counted; });
  int narrowest = 0;
  for (const audited_instruction& it : found.instructions) {
    if (it.memory != memory_kind::local || has_fixed_place_in_frame(it)) continue;
    narrowest = narrowest == 0 ? it.width : std::min(narrowest, it.width);
    may_be_counters = may_be_counters && it.most_transactions <= warp_size * 4 / 32;
  }
  const long long bytes = frame_bytes(run.text);
  if (narrowest == 0 || bytes == 0 || bytes / 4 > most_words || bytes / 4 + run.around.code.registers > most_registers)
    return "";
  const std::string unroll =
      "Use only literal indices, so that the " + counted(bytes, "byte") +
      " of local arrays stay in registers: give each loop over them a fixed length, and unroll it";
  if (bytes / narrowest > most_selected) return may_be_counters ? unroll + "." : "";
  return unroll + ". For any other index, loop over all elements and select the one whose counter equals it.";
}

inline void add_fixes(const launch_run& run, const std::vector<int>& sites, launch_findings& found) {
  const std::string for_local = fix_for_local_memory(run, found);
  std::optional<fix_finder> finder;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    audited_instruction& it = found.instructions[i];
    if (it.memory == memory_kind::local) it.fix = for_local;
    if (it.worst_cost.excess() == 0 || it.memory > memory_kind::shared || it.worst_cost.cause == cause::same_address)
      continue;
    if (!finder) finder.emplace(run);
    it.fix = finder->fix_for(sites[i], it);
  }
}

}  // namespace coalescing::detail::auditing
