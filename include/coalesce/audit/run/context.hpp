// The state of a run, at three scopes: all host threads, one host thread, and one cluster.
#pragma once

#include <coalesce/audit/code/environment.hpp>
#include <coalesce/audit/code/executable.hpp>
#include <coalesce/audit/run/assumptions.hpp>
#include <coalesce/audit/run/costs.hpp>
#include <coalesce/audit/run/flags.hpp>
#include <coalesce/audit/run/shadow.hpp>
#include <coalesce/audit/run/tracked_memory.hpp>
#include <coalesce/audit/run/warp.hpp>

namespace coalescing::detail::auditing {

/// A launch is run for up to three purposes. See grid.hpp.
enum class run_purpose {
  counting,  // what depends on the order of threads is unknown, so the figures hold for any order
  checking,  // one possible order is followed, with the values that counting does not need
  results,   // the same, only for what is stored
};

using request_observer = std::function<void(int site, const audited_request&)>;
/// Instructions `first` to `end` were issued; `is_sure` unless that is one side of a branch on unknown data.
using path_observer = std::function<void(int warp, int first, int end, bool is_sure)>;
/// The copy engine or a tensor core touches consecutive bytes.
using engine_observer = std::function<void(int site, int warp, long long address, long long bytes)>;

struct observers {
  const request_observer* requests = nullptr;
  const path_observer* paths = nullptr;
  const engine_observer* engines = nullptr;
  long long block = -1;  // the only one of its cluster to report; -1 for all
};

struct run_context {
  const environment& around;
  const executable& code;
  auditing::run_purpose purpose;
  const assumptions& assumed;
  revisions& revised;
  touched_bytes* touched;  // null if no conflict between clusters is looked for
  observers watching = {};
};

/// The value that a store instruction has written so far, if it has always been the same known word.
struct sole_value {
  enum class state : char { none_yet, one, several } is = state::none_yet;
  word bits = 0;

  void add(const row& data, lane_set lanes) {
    if (is == state::several) return;
    const bool is_one = (lanes & ~data.known) == 0 && is_uniform(data, lanes);
    const word next = data.lane[first_lane(lanes)];
    is = is_one && (is == state::none_yet || next == bits) ? state::one : state::several;
    bits = next;
  }
  bool equals(const sole_value& other) const {
    return is == state::one && other.is == state::one && bits == other.bits;
  }
};

/// What one host thread keeps from cluster to cluster.
struct workspace {
  tallies results;
  cost_cache costs;
  footprint_table footprints;
  tracked_memory global;
  line_table lasting_lines;  // of the buffers in which accesses of different clusters are compared
  flag_table flags;
  std::vector<completion> completions;
  std::vector<sole_value> stored;  // by each access

  explicit workspace(const run_context& context)
      : results(context.code.accesses.size()),
        costs(context.around.architecture),
        stored(context.code.accesses.size()) {}
};

class cluster_state {
 public:
  const run_context& context;
  workspace& kept;
  tallies& results;
  const int blocks, warps_per_block;

  long long number = 0;
  std::vector<long long> block_numbers;  // in the grid, by rank
  clocks order;
  auditing::fences fences;
  long long events = 0;      // counts events that may unblock a waiting thread
  doubt disorder;            // if set, threads may be ordered in a way that the clocks do not show
  bool skips_waits = false;  // since it is not known what would end them

  cluster_state(const run_context& its_context, workspace& its_workspace)
      : context(its_context),
        kept(its_workspace),
        results(kept.results),
        blocks(static_cast<int>(context.around.cluster.count())),
        warps_per_block(static_cast<int>((context.around.launch.block.count() + warp_size - 1) / warp_size)),
        block_numbers(blocks) {}

  void start(long long cluster) {
    number = cluster;
    for (int rank = 0; rank < blocks; ++rank)
      block_numbers[rank] = blocks == 1 ? cluster : context.around.block_of(cluster, rank);
    order.start(blocks, warps_per_block);
    fences.start(warps());
    disorder = {};
    skips_waits = false;
  }

  std::size_t warps() const { return static_cast<std::size_t>(blocks) * warps_per_block; }
  bool is_counting() const { return context.purpose == run_purpose::counting; }
  bool is_observed(const warp& it) const {
    return context.watching.block < 0 || context.watching.block == block_numbers[it.rank];
  }
  const memory_access& access_at(int index) const { return context.code.accesses[index]; }

  fault_side side(int instruction, int access_index, const warp& owner, int lane) const {
    return {instruction, access_index, block_numbers[owner.rank], owner.number * warp_size + lane};
  }

  /// Some synchronisation cannot be followed, so neither a race nor its absence is certain.
  void lose_order(int instruction, doubt why) {
    if (!disorder) disorder = why;
    results.leave_open(subject::races, instruction, why);
  }

  /// Marks this cluster for the checking run. `detail` distinguishes different cases at one instruction.
  void look_closer(int instruction, std::uint64_t detail) {
    if (is_counting()) results.suspect({instruction, detail}, number);
  }

  /// Reports the first lane whose value came from unwritten memory or from an idle lane.
  void check_defined(const row& value, lane_set lanes, int instruction, const warp& owner, circumstance use) {
    const lane_set undefined = value.undefined_among(lanes & ~owner.doubts.maybe);
    if (undefined == 0 || disorder) return;
    const int lane = first_lane(undefined);
    results.add({fault_kind::uninitialized, side(instruction, -1, owner, lane),
                 side(value.origin.instruction, -1, owner, lane), use});
  }

  int add_completion(completion it) {
    kept.completions.push_back(it);
    return static_cast<int>(kept.completions.size()) - 1;
  }
};

/// A place in the cluster's shared memory.
struct shared_place {
  int rank;
  long long address;  // from the block's first variable
};

/// The top byte of a shared address is the block's rank.
inline shared_place shared_place_of(word address, const cluster_state& cluster, int own_rank) {
  const int rank = address >> 24 < static_cast<word>(cluster.blocks) ? static_cast<int>(address >> 24) : own_rank;
  return {rank, static_cast<int>(address - (static_cast<word>(rank) << 24) - cluster.context.around.reserved_shared)};
}

}  // namespace coalescing::detail::auditing
