// What an audit finds in one launch, as plain data. Each format is written from this alone.
#pragma once

#include <coalesce/forecast/estimate.hpp>
#include <coalesce/forecast/l2_contents.hpp>
#include <coalesce/hardware/request.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace coalescing {

/// How far a figure can be trusted, weakest last.
enum class certainty {
  exact,
  bound,     // never too low
  estimate,  // scaled up from sampled blocks
  unknown,   // the figure is only what was seen before the audit lost track
};

enum class memory_kind { global, shared, constant, local };

struct source_line {
  std::string file;  // empty without line information
  int line = 0;

  // If this line calls a small helper, the place inside it.
  std::string helper_file = {};
  int helper_line = 0;
};

/// The size of a grid or a block, or a place in one. A `dim3` converts to it.
struct dimensions {
  unsigned x, y, z;

  dimensions(unsigned size_x = 1, unsigned size_y = 1, unsigned size_z = 1) : x(size_x), y(size_y), z(size_z) {}
  template <class Dim3, class = decltype(Dim3::z)>
  dimensions(const Dim3& size) : x(size.x), y(size.y), z(size.z) {}

  long long count() const { return 1LL * x * y * z; }
};

/// One request of a launch. Shared addresses count from the block's first shared variable. Global ones are those that
/// the kernel computed, with each buffer far from the others.
struct audited_request : request {
  memory_kind memory = memory_kind::global;  // local memory is costed as the global request that it becomes
  unsigned offset = 0;                       // of the instruction
  dimensions block{0, 0, 0};
  int warp = 0;
  long long turn = 0;         // how many times this warp has already reached the instruction
  bool exact = true;          // false if the lanes or their addresses are placeholders for unknown ones
  bool has_addresses = true;  // false if the addresses are placeholders
  bool is_sure = true;        // some lane is sure to take part
};

/// One instruction's requests to one memory. A copy has an entry for each end.
struct audited_instruction {
  std::vector<source_line> lines;  // its own, and then each call that it was inlined into
  unsigned offset = 0;
  std::string sass;
  memory_kind memory = memory_kind::global;
  coalescing::op op = coalescing::op::load;
  int width = 0;
  std::string buffer;                // "argument 2", or a variable's name; empty if that is not known
  std::uint64_t buffer_address = 0;  // where that starts

  coalescing::certainty certainty = coalescing::certainty::exact;
  std::string reason;              // why it is not exact
  bool rests_on_unknowns = false;  // a bound or unknown; or an estimate, from blocks that gave only a bound
  coalescing::basis basis = coalescing::basis::measured;
  long long requests = 0, transactions = 0, ideal = 0;
  long long excess() const { return transactions - ideal; }
  std::optional<double> microseconds_at_stake;  // what that excess costs, if the launch has a `time`

  // The highest or the lowest of any request.
  int most_excess = 0, most_transactions = 0, degree = 0;
  double least_efficiency = 1;
  std::vector<cause> causes;

  audited_request worst;  // of those whose addresses are known, the one with the most excess; no lane if there is none
  cost worst_cost;

  std::string fix;          // a sentence; empty if none was found
  std::string description;  // C++; empty unless it was asked for and the addresses fit
};

/// Something that the GPU would do wrong in this launch, at the first thread that does it.
struct audited_fault {
  /// "misaligned", "out_of_bounds", "race", "uninitialized", "divergent_barrier", "deadlock", "missing_proxy_fence" or
  /// "trap".
  std::string kind;
  std::vector<source_line> lines;
  unsigned offset = 0;
  std::string sass;
  dimensions block, thread;
  long long address = 0;  // bytes from the start of its buffer
  std::string message;    // what happens, and the cure
  source_line other;      // the other side, such as the earlier access of a race; empty if there is none

  std::string buffer;                    // "argument 2", "shared memory" or a variable's name; empty for no access
  std::vector<source_line> other_lines;  // `other`, and then each call that it was inlined into
  unsigned other_offset = 0;
  std::string other_sass;
  dimensions other_block, other_thread;
};

namespace detail::auditing {

/// "32 x 8".
inline std::string product_of(dimensions it) {
  return std::to_string(it.x) + (it.y == 1 && it.z == 1 ? "" : " x " + std::to_string(it.y)) +
         (it.z == 1 ? "" : " x " + std::to_string(it.z));
}

/// Something that the audit could not count or check.
struct open_question {
  std::string subject;  // "counters", "traffic", "bounds" or "races"
  source_line at;
  std::string reason;
};

/// A buffer or a `__device__` variable after a launch that wrote it.
struct written_buffer {
  /// Values of `known`. A plausible byte comes from one order of the threads, or from an approximate function.
  static constexpr char unknown = 0, plausible = 1, exact = '\xff';

  /// Consecutive bytes that were written.
  struct span {
    std::uint64_t first = 0;  // from the start of the buffer
    std::string contents, known;
  };

  int index = -1;  // in `given_memory::buffers`; -1 for a variable that is not among them
  std::string name;
  std::vector<span> spans;  // in ascending order; empty if it is not known which bytes were written
};

struct counter {
  std::string name;  // as Nsight Compute has it
  long long value = 0;
  coalescing::certainty certainty = coalescing::certainty::exact;
};

struct launch_findings {
  std::string kernel;  // demangled, without its parameters
  std::string symbol, architecture;
  source_line definition;  // without line information, line 0 of the binary
  dimensions grid, block, cluster;
  std::size_t dynamic_shared = 0;
  std::string arguments;  // as they were written; empty from C++
  long long blocks_run = 0;
  long long warp_instructions = 0;  // in those blocks

  std::vector<audited_instruction> instructions;  // worst first
  std::vector<audited_fault> faults;
  std::vector<audited_fault> warnings;  // violations of the PTX ISA that are common in working code; never failures
  std::vector<open_question> not_checked;
  std::vector<std::string> unsized;  // buffers that were accessed, and whose ends are not known
  std::vector<std::string> assumptions;
  std::vector<counter> counters;
  std::optional<estimate> time;                   // empty if the audit lost track of the launch
  std::vector<forecasting::l2_region> footprint;  // what it leaves in L2, if it has a `time`

  std::vector<written_buffer> written;  // with no contents unless `given_memory::wants_results`
  bool writes_unknown_places = false;   // so any buffer may have changed

  /// Whether every counter is exact.
  bool exact() const {
    for (const counter& it : counters)
      if (it.certainty != certainty::exact) return false;
    return !counters.empty();
  }
};

}  // namespace detail::auditing
}  // namespace coalescing
