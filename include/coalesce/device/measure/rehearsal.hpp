// Runs a launch on the host first: to refuse one that would fault, to size its memory, and to predict its cost.
#pragma once

#include <coalesce/device/measure/host_warp.hpp>
#include <coalesce/support/mp11.hpp>
#include <future>
#include <thread>

namespace coalescing::detail {

template <class... Parts>
void require_bases(mp::mp_list<Parts...> /*parts*/) {
  for (const integer needed : {(Parts::base_suffices ? 0 : Parts::needed_alignment)...})
    if (needed != 0)
      throw measure_error(measure_error::reason::would_fault, "the buffer's base must promise aligned_to<" +
                                                                  std::to_string(needed) + ">; nothing was launched");
}

template <class... Loops>
constexpr integer fixed_turns(mp::mp_list<Loops...> /*loops*/) {
  integer turns = 1;
  ((turns = times(turns, symbol_traits<Loops>::count)), ...);
  return turns;
}

template <class Launch>
rehearsal rehearse_blocks(const launch_inputs& inputs, const request_watcher& watcher, integer first, integer end) {
  host_warp<Launch> warp{inputs, watcher};
  for (integer number = first; number < end; ++number) {
    const triple block = block_numbered(number, inputs.grid);
    for (int thread = 0; thread < 32 * Launch::warps; ++thread) {
      place_lane<Launch>(warp.lanes[thread % 32], block, thread);
      if (thread % 32 == 31) walker<typename Launch::loops>::run(warp);
    }
  }
  return warp.found;
}

/// A large launch is shared among the host's cores, unless it is watched. The error is always that of the first block.
template <class Launch>
rehearsal rehearse(const launch_inputs& inputs, const request_watcher& watcher = {}) {
  require_bases(typename Launch::parts{});
  if constexpr (has_two_ends<typename Launch::access>)
    require_bases(typename launch_of<other_end_of<typename Launch::access>>::parts{});
  const integer blocks = times(times(inputs.grid.x, inputs.grid.y), inputs.grid.z);
  constexpr integer turns = fixed_turns(mp::mp_copy_if<typename Launch::loops, is_fixed_loop>{});
  if (times(times(blocks, Launch::warps), turns) > max_measured_turns) refuse_length();

  const integer shares = watcher ? 1 : most(1, least(blocks / 64, std::thread::hardware_concurrency()));
  std::vector<std::future<rehearsal>> others;
  for (integer share = 1; share < shares; ++share)
    others.push_back(
        std::async(rehearse_blocks<Launch>, inputs, watcher, blocks * share / shares, blocks * (share + 1) / shares));
  rehearsal all = rehearse_blocks<Launch>(inputs, watcher, 0, blocks / shares);
  for (std::future<rehearsal>& other : others) all.add(other.get());
  return all;
}

}  // namespace coalescing::detail
