// Compares the profiler's totals for a real kernel with those of its description.
#pragma once

#include <coalesce/device/measure/sequence_measurement.hpp>

namespace coalescing::detail {

/// Instructions that the profiler counts together.
struct counted_kind {
  const char* instructions;
  coalescing::space space;
  std::vector<op> operations;
  std::vector<const char*> metrics;
  bool on_every_gpu;
  expectation expected{};
};

/// A sequence's prediction for each kind. The profiler derives these metrics from each instruction's addresses, so
/// unlike the hardware wavefront counters, they exclude stalls caused by other warps. Global atomics are the exception:
/// only the hardware counter sees the serialization of lanes that share an address.
class kernel_expectation {
 public:
  void add(space memory, op operation, long long width, expectation more) {
    // Some atomics are a compare-and-swap loop, which retries whenever another warp intervenes.
    const bool adds_floats = operation == op::float_atomic || operation == op::float_reduction;
    const bool is_loop = (is_atomic(operation) && width == 2) || (memory == space::shared && adds_floats);
    for (counted_kind& kind : kinds_) {
      if (kind.space != memory) continue;
      if (is_loop) {
        if (kind.operations[0] == op::load || kind.operations[0] == op::atomic) kind.expected.may_be_more = true;
      } else if (std::count(kind.operations.begin(), kind.operations.end(), operation) != 0) {
        kind.expected.add(more);
      }
    }
  }

  std::vector<const char*> metrics() const {
    std::vector<const char*> all;
    for (const counted_kind& kind : kinds_)
      if (is_counted(kind)) all.insert(all.end(), kind.metrics.begin(), kind.metrics.end());
    return all;
  }

  /// `counts` has a value for each of `metrics()`.
  kernel_measurement compare_with(const std::vector<double>& counts) const {
    kernel_measurement result;
    auto next = counts.begin();
    for (const counted_kind& kind : kinds_) {
      if (!is_counted(kind)) continue;
      long long measured = 0;
      for (std::size_t i = 0; i < kind.metrics.size(); ++i) measured += std::llround(*next++);
      if (measured == 0 && kind.expected.transactions == 0) continue;
      const agreement found = compare(kind.expected, {measured, not_counted});
      result.totals.push_back({kind.instructions, kind.space, found, kind.expected.transactions, measured});
      result.agreement = worse(result.agreement, found);
    }
    return result;
  }

 private:
  static bool is_counted(const counted_kind& kind) { return kind.on_every_gpu || kind.expected.transactions != 0; }

#define COALESCE_DETAIL_SECTORS(name) "sm__sass_l1tex_t_sectors_pipe_lsu_mem_global_op_" #name ".sum"
#define COALESCE_DETAIL_WAVEFRONTS(name) "sm__sass_l1tex_data_pipe_lsu_wavefronts_mem_shared_op_" #name ".sum"
  std::vector<counted_kind> kinds_{
      {"global loads", space::global, {op::load}, {COALESCE_DETAIL_SECTORS(ld)}, true},
      {"global stores", space::global, {op::store}, {COALESCE_DETAIL_SECTORS(st)}, true},
      {"global atomics",
       space::global,
       {op::atomic, op::reduction, op::increment, op::float_atomic, op::float_reduction},
       {global_atomic_sectors, global_reduction_sectors},
       true},
      {"sources of copies",
       space::global,
       {op::copy_async, op::copy_async_past_l1},
       {COALESCE_DETAIL_SECTORS(ldgsts)},
       false},
      {"shared loads", space::shared, {op::load}, {COALESCE_DETAIL_WAVEFRONTS(ld)}, true},
      {"shared stores", space::shared, {op::store}, {COALESCE_DETAIL_WAVEFRONTS(st)}, true},
      {"shared atomics",
       space::shared,
       {op::atomic, op::reduction, op::increment},
       {COALESCE_DETAIL_WAVEFRONTS(atom)},
       true},
      {"matrix loads", space::shared, {op::load_matrix}, {COALESCE_DETAIL_WAVEFRONTS(ldsm)}, false},
      {"matrix stores", space::shared, {op::store_matrix}, {COALESCE_DETAIL_WAVEFRONTS(stsm)}, false},
      {"destinations of copies",
       space::shared,
       {op::copy_async, op::copy_async_past_l1},
       {COALESCE_DETAIL_WAVEFRONTS(ldgsts)},
       false}};
#undef COALESCE_DETAIL_SECTORS
#undef COALESCE_DETAIL_WAVEFRONTS
};

}  // namespace coalescing::detail
