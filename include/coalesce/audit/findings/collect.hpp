// From a run's tallies to its findings.
#pragma once

#include <coalesce/audit/findings/faults.hpp>
#include <coalesce/audit/run/results.hpp>

namespace coalescing::detail::auditing {

inline std::string sampling_reason(const launch_run& run) {
  return "only " + std::to_string(run.totals->blocks) + " of " + counted(run.around.launch.grid.count(), "block") +
         " were run";
}

inline certainty with_sampling(const launch_run& run, certainty it) {
  return run.is_sampled() ? std::max(it, certainty::estimate) : it;
}

inline memory_kind memory_of_site(int site) { return static_cast<memory_kind>(site % memory_kinds); }
inline const memory_access& access_of_site(const launch_run& run, int site) {
  return run.code().accesses[site / memory_kinds];
}

/// The buffer of a site whose addresses all lie near one; else -1.
inline int buffer_of_site(const launch_run& run, int site) {
  const tally& seen = run.totals->sites[site];
  const int buffer = run.around.buffer_near(seen.lowest);
  return memory_of_site(site) == memory_kind::global && buffer == run.around.buffer_near(seen.highest) ? buffer : -1;
}

inline audited_instruction instruction_at(const launch_run& run, int site) {
  const tally& seen = run.totals->sites[site];
  const memory_access& what = access_of_site(run, site);
  const sass_instruction& source = run.text.instructions[what.instruction];
  audited_instruction it;
  it.lines = authors_lines(source);
  it.offset = static_cast<unsigned>(what.instruction) * instruction_bytes;
  it.sass = source.text;
  it.memory = memory_of_site(site);
  it.op = what.operation;
  it.width = what.width;
  if (const int buffer = buffer_of_site(run, site); buffer >= 0) {
    it.buffer = run.around.buffers[buffer].name;
    it.buffer_address = run.around.buffers[buffer].address;
  }

  it.certainty = with_sampling(run, seen.of_transactions);
  if (it.certainty == certainty::estimate) it.reason = sampling_reason(run);
  it.rests_on_unknowns = seen.of_transactions != certainty::exact;
  if (it.rests_on_unknowns)
    it.reason += (it.reason.empty() ? "" : ", and gave only a bound, since ") + reason_for(seen.reason, run.text);
  it.requests = seen.total.requests;
  it.transactions = seen.total.transactions;
  it.ideal = it.transactions - seen.total.excess;
  it.most_excess = seen.most.excess;
  it.most_transactions = seen.most.transactions;
  it.degree = seen.most.degree;
  it.least_efficiency = seen.most.efficiency;
  it.basis = seen.most.basis;
  for_each_lane(seen.most.causes, [&](int bit) { it.causes.push_back(static_cast<cause>(bit)); });
  if (seen.worst && rule_of(run.around.architecture, *seen.worst).exists) {
    it.worst = *seen.worst;
    it.worst_cost = cost_on(run.around.architecture, what, it.worst);
  }
  return it;
}

/// The profiler's counters. cp.async counts as a global load, and no counter has its shared end. Bulk copies pass L1
/// by.
inline std::vector<counter> counters_of(const launch_run& run) {
  const std::string requests = "l1tex__t_requests_pipe_lsu_mem_", sectors = "l1tex__t_sectors_pipe_lsu_mem_";
  const std::string wavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_";
  certainty at_best = with_sampling(run, certainty::exact);
  for (const auto& [key, question] : run.totals->questions)
    if (std::get<subject>(key) == subject::counters) at_best = certainty::unknown;
  std::vector<counter> all;
  for (const std::string& unit : {requests, sectors})
    for (const char* kind :
         {"global_op_ld", "global_op_st", "global_op_atom", "global_op_red", "local_op_ld", "local_op_st"})
      all.push_back({unit + kind + ".sum", 0, at_best});
  for (const char* kind : {"shared_op_ld", "shared_op_st", "shared_op_atom"})
    all.push_back({wavefronts + kind + ".sum", 0, at_best});

  const auto add = [&all](const std::string& name, long long amount, certainty how) {
    for (counter& it : all)
      if (it.name == name + ".sum") {
        it.value += amount;
        it.certainty = std::max(it.certainty, how);
      }
  };
  for (int site = 0; site < static_cast<int>(run.totals->sites.size()); ++site) {
    const tally& seen = run.totals->sites[site];
    const memory_access& what = access_of_site(run, site);
    const memory_kind memory = memory_of_site(site);
    if (what.agent != agent::thread) continue;
    const bool returns =
        what.operation == op::atomic || what.operation == op::float_atomic || memory == memory_kind::shared;
    const std::string kind = is_atomic(what.operation) ? (returns ? "atom" : "red") : what.reads() ? "ld" : "st";
    if (memory == memory_kind::global || memory == memory_kind::local) {
      const std::string name = (memory == memory_kind::global ? "global_op_" : "local_op_") + kind;
      add(requests + name, seen.total.requests, seen.of_requests);
      add(sectors + name, seen.total.in_counter, seen.of_transactions);
    } else if (memory == memory_kind::shared && !is_copy(what.operation)) {
      add(wavefronts + "shared_op_" + kind, seen.total.in_counter, seen.of_transactions);
      if (what.atomic == atomic_kind::spin)
        add(wavefronts + "shared_op_ld", seen.total.transactions - seen.total.in_counter, seen.of_transactions);
    }
  }
  return all;
}

inline std::vector<std::string> unsized_buffers(const launch_run& run) {
  std::set<std::string> unsized;
  bool has_foreign = false;
  for (int site = 0; site < static_cast<int>(run.totals->sites.size()); ++site) {
    const tally& seen = run.totals->sites[site];
    if (memory_of_site(site) != memory_kind::global || seen.lowest > seen.highest) continue;
    for (const long long address : {seen.lowest, seen.highest}) {
      const int buffer = run.around.buffer_near(address);
      has_foreign = has_foreign ||
                    (buffer < 0 && address >= 1LL << 32 && address < static_cast<long long>(first_buffer_address / 2));
      if (buffer >= 0 && !run.around.buffers[buffer].size) unsized.insert(run.around.buffers[buffer].name);
    }
  }
  if (has_foreign) unsized.insert("what a real pointer points to");
  return {unsized.begin(), unsized.end()};
}

inline std::vector<std::string> assumptions_of(const launch_run& run) {
  std::vector<std::string> all;
  if (const std::vector<std::string> unsized = unsized_buffers(run); !unsized.empty())
    all.push_back("These have no size, so their ends are not checked: " + joined(unsized, ", ") + ".");
  const auto reads_constants = [](const sass_instruction& it) { return has(it.text, "c[0x3]"); };
  if (!run.around.initialised_constants.empty() &&
      std::any_of(run.text.instructions.begin(), run.text.instructions.end(), reads_constants))
    all.push_back("These __constant__ variables are taken to keep their initial values: " +
                  joined(run.around.initialised_constants, ", ") + ".");
  if (run.checked.follows_one_order)
    all.emplace_back(
        "Where atomics or flags decide what threads do, faults were looked for in one of the possible orders.");
  std::vector<std::string> fresh;
  for (const int buffer : run.checked.fresh_variables) fresh.push_back(run.around.buffers[buffer].name);
  if (!fresh.empty())
    all.push_back("These counters or flags are taken to start at their initial values: " + joined(fresh, ", ") + ".");
  if (run.checked.blocks != 0 && run.checked.blocks < run.totals->blocks)
    all.push_back("Values were followed to their uses in " + counted(run.checked.blocks, "block") +
                  ", which stand for the others that read unwritten memory or store to one address.");
  if (run.around.launch.zero_memory) all.emplace_back("Memory whose contents were not given is taken to hold zeros.");
  if (run.around.architecture != 90)
    all.push_back("The rules of sm_" + std::to_string(run.around.architecture) +
                  " are published or assumed, not measured.");
  return all;
}

/// The instructions are in the order of the code, and `sites` gets the site of each.
inline launch_findings collect(const launch_run& run, std::vector<int>& sites) {
  const audit_launch& launch = run.around.launch;
  launch_findings all;
  all.kernel = run.around.code.signature.name;
  all.symbol = run.around.code.symbol;
  all.architecture = run.around.code.file->target();
  all.grid = launch.grid;
  all.block = launch.block;
  all.cluster = launch.cluster.value_or(dimensions());
  all.dynamic_shared = launch.dynamic_shared;
  all.blocks_run = run.totals->blocks;
  all.warp_instructions = run.totals->instructions;
  for (int site = 0; site < static_cast<int>(run.totals->sites.size()); ++site) {
    const tally& seen = run.totals->sites[site];
    if (seen.total.requests == 0 && seen.of_transactions != certainty::unknown) continue;
    all.instructions.push_back(instruction_at(run, site));
    sites.push_back(site);
  }
  const char* const subjects[] = {"counters", "traffic", "bounds", "races"};
  for (const auto& [key, question] : run.totals->questions)
    all.not_checked.push_back({subjects[static_cast<int>(std::get<subject>(key))],
                               authors_lines(run.text.instructions[question.first]).front(),
                               reason_for(question.second, run.text)});
  add_faults(run, all);
  all.written = written_buffers(run.around, run.buffer_uses());
  all.writes_unknown_places = run.totals->writes_unknown_places;
  all.unsized = unsized_buffers(run);
  all.assumptions = assumptions_of(run);
  all.counters = counters_of(run);
  return all;
}

}  // namespace coalescing::detail::auditing
