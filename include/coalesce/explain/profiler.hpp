// An access in the words of the tools: its instruction as SASS has it, and its figures as Nsight Compute names them.
#pragma once

#include <coalesce/explain/explanation.hpp>

#include <cstdlib>

namespace coalescing::detail {

/// 90 for sm_90; 0 for a GPU that is not NVIDIA's.
inline int sm_version(const scene& shown) {
  const std::string target = shown.figures.worst.found ? shown.figures.worst.target : "sm_90";
  return target.rfind("sm_", 0) == 0 ? std::atoi(target.c_str() + 3) : 0;
}

/// As from Volta on. Which operation an integer atomic does is not part of a description, so it is left out.
inline std::string instruction_of(const end_explanation& it) {
  const int width = it.now.rule.width;
  const std::string bits = std::to_string(8 * width);
  const bool loads = it.operation == op::load;
  if (sm_version(it.now) == 0 && it.memory == space::shared && it.operation <= op::store)
    return (loads ? "ds_read_" : "ds_write_") + ((loads && width < 4 ? "u" : "b") + bits);
  const std::string size = width == 4 ? "" : (width < 4 ? ".U" : width == 32 ? ".ENL2." : ".") + bits;
  if (is_matrix(it.operation))
    return (it.operation == op::load_matrix ? "LDSM.16.M88" : "STSM.16.M88") +
           (it.matrices == 1 ? "" : "." + std::to_string(it.matrices));
  if (is_copy(it.operation)) return (it.operation == op::copy_async ? "LDGSTS.E" : "LDGSTS.E.BYPASS") + size;
  if (it.memory == space::constant) return "LDC" + size;
  const bool floating = it.operation == op::float_atomic || it.operation == op::float_reduction;
  if (it.memory == space::shared) {
    if (it.operation <= op::store) return (loads ? "LDS" : "STS") + size;
    if (it.operation == op::increment && !it.now.rule.atomic) return "ATOMS.POPC.INC.32";
    return (floating ? "ATOMS.CAST.SPIN" : "ATOMS") + size;
  }
  if (it.operation <= op::store) return (loads ? "LDG.E" : "STG.E") + size;
  const bool returns = it.operation == op::atomic || it.operation == op::float_atomic;
  return (returns                    ? "ATOMG.E"
          : sm_version(it.now) >= 90 ? "REDG.E"
                                     : "RED.E") +
         (floating && width <= 8 ? ".ADD.F" + bits : size);
}

struct metric {
  std::string name;
  integer value;
};

/// The counters that hold this access's totals. Empty if no fixed set of counters isolates the instruction.
inline std::vector<metric> metrics_of(const end_explanation& it) {
  const report& all = it.now.figures;
  if (sm_version(it.now) < 70) return {};
  if (it.memory == space::constant) return {{"idc__requests.sum", all.transactions}};
  const bool is_shared = it.memory == space::shared;
  if (it.operation == op::copy_async_past_l1)
    return {{is_shared ? "sm__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ldgsts.sum"
                       : "sm__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ldgsts.sum",
             all.transactions}};
  if (is_copy(it.operation) || it.now.rule.scheme == scheme::retried_swaps) return {};
  const bool returns = it.operation == op::atomic || it.operation == op::float_atomic;
  const std::string kind = is_atomic(it.operation) ? (is_shared || returns ? "atom.sum" : "red.sum")
                           : it.operation == op::load || it.operation == op::load_matrix ? "ld.sum"
                                                                                         : "st.sum";
  if (!is_shared)
    return {{"l1tex__t_requests_pipe_lsu_mem_global_op_" + kind, all.requests},
            {"l1tex__t_sectors_pipe_lsu_mem_global_op_" + kind, all.transactions}};
  std::vector<metric> found = {{"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_" + kind, all.transactions},
                               {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_" + kind, all.excess()}};
  if (it.operation <= op::store) found.insert(found.begin(), {"smsp__inst_executed_op_shared_" + kind, all.requests});
  return found;
}

}  // namespace coalescing::detail
