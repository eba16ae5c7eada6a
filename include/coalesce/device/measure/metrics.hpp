// Which of the profiler's counters hold an instruction's cost.
#pragma once

#include <cmath>
#include <coalesce/hardware/request.hpp>
#include <cstddef>
#include <vector>

namespace coalescing::detail {

inline constexpr long long not_counted = -1;

struct reading {
  long long transactions = not_counted;
  long long conflicts = not_counted;  // counted only where the counter means the model's excess
};

/// A differential measurement: the cost is the difference in a sum of counters between two launches, one of which
/// issues each request once more. Everything else that the kernel does, such as reading an index array, cancels.
struct metric_plan {
  std::vector<const char*> names;
  std::vector<int> signs;  // of the leading names, which make up the transactions; a further name is the conflicts

  reading between(const std::vector<double>& fewer, const std::vector<double>& more) const {
    reading found{0, not_counted};
    for (std::size_t i = 0; i < signs.size(); ++i) found.transactions += signs[i] * std::llround(more[i] - fewer[i]);
    if (names.size() > signs.size()) found.conflicts = std::llround(more.back() - fewer.back());
    return found;
  }
};

inline constexpr const char* global_atomic_sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum";
inline constexpr const char* global_reduction_sectors = "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum";

inline metric_plan global_metrics(op operation) {
  if (operation == op::load) return {{"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"}, {1}};
  if (operation == op::store) return {{"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"}, {1}};
  if (operation == op::copy_async) return {{"l1tex__t_sectors_pipe_lsu.sum"}, {1}};
  if (operation == op::copy_async_past_l1) return {{"sm__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_ldgsts.sum"}, {1}};
  // An add of 2 bytes is a loop, which starts with a load.
  return {{global_atomic_sectors, global_reduction_sectors, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
          {1, 1, 1}};
}

inline metric_plan shared_metrics(op operation) {
  const char* const loads = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum";
  const char* const stores = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum";
  const char* const atomics = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum";
  switch (operation) {
    case op::load:
    case op::load_matrix: return {{loads, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"}, {1}};
    case op::store:
    case op::store_matrix: return {{stores, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"}, {1}};
    case op::float_atomic:
    case op::float_reduction: return {{loads, atomics}, {1, 1}};
    case op::copy_async:  // ptxas puts loads with no active lane before a copy, and each takes a wavefront
      return {{"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", "smsp__inst_executed_op_shared_ld_pred_off_all.sum"},
              {1, -1}};
    case op::copy_async_past_l1:  // no hardware counter sees these; the profiler derives them from the addresses
      return {{"sm__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_ldgsts.sum"}, {1}};
    default: return {{atomics, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_atom.sum"}, {1}};
  }
}

inline metric_plan metrics_for(space memory, op operation) {
  if (memory == space::constant) return {{"idc__requests.sum"}, {1}};
  return memory == space::global ? global_metrics(operation) : shared_metrics(operation);
}

}  // namespace coalescing::detail
