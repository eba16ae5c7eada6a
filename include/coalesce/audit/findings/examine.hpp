// One launch of one kernel, from its listing to its findings.
#pragma once

#include <coalesce/audit/findings/fixes.hpp>
#include <coalesce/audit/findings/ranking.hpp>
#include <coalesce/audit/findings/time.hpp>
#include <coalesce/audit/fit/describe.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

/// The most shared memory that one block can have.
inline std::size_t most_shared_bytes(int architecture) {
  const bool is_large = architecture >= 90 && architecture < 120;
  return std::size_t{1024} * (is_large ? 227 : architecture == 80 || architecture == 87 ? 163 : 99);
}

/// Refuses a launch that the driver would refuse.
inline void check_launch(const environment& around) {
  const kernel& it = around.code;
  const dimensions grid = around.launch.grid, block = around.launch.block;
  const auto refuse = [&](const std::string& why) {
    throw audit_error(in_quotes(it.signature.name) + " cannot be launched with " + why);
  };
  const std::string blocks = "blocks of " + product_of(block) + " threads: ",
                    grids = "a grid of " + product_of(grid) + " blocks: ";
  if (block.x > 1024 || block.y > 1024 || block.z > 64 || block.count() == 0 || block.count() > 1024)
    refuse(blocks + "a block has 1 to 1024 threads, and at most 64 along z");
  if (grid.x > 0x7fffffff || grid.y > 0xffff || grid.z > 0xffff || grid.count() == 0)
    refuse(grids + "a grid has 1 to 2147483647 along x, and to 65535 along y and z");
  const dimensions most(it.most_threads[0], it.most_threads[1], it.most_threads[2]),
      required(it.required_block[0], it.required_block[1], it.required_block[2]);
  if (most.x != 0 && block.count() > most.count())
    refuse(blocks + "its __launch_bounds__ allow " + std::to_string(most.count()));
  if (required.x != 0 && product_of(block) != product_of(required))
    refuse(blocks + "it requires " + product_of(required));
  if (grid.x % it.cluster[0] != 0 || grid.y % it.cluster[1] != 0 || grid.z % it.cluster[2] != 0)
    refuse(grids + "its clusters have " + product_of({it.cluster[0], it.cluster[1], it.cluster[2]}));
  const std::size_t limit = most_shared_bytes(around.architecture);
  if (around.launch.dynamic_shared > limit || it.static_shared > 2 * limit ||
      around.shared_size() > static_cast<long long>(limit))
    refuse(std::to_string(around.launch.dynamic_shared) + " bytes of dynamic shared memory: a block of sm_" +
           std::to_string(around.architecture) + " has " + std::to_string(limit) + " in all");
  for (const buffer& each : around.buffers)
    if (each.size.value_or(0) >= largest_buffer)
      refuse(each.name + " of " + std::to_string(*each.size) + " bytes: an audit takes less than 2^39");
}

/// Names each buffer after the first parameter that points into it.
inline void name_buffers(environment& around, const std::vector<std::string>& arguments) {
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    for (std::size_t at = 0; at + 8 <= arguments[position].size(); at += 8) {
      const int index = around.buffer_near(record_at<std::uint64_t>(arguments[position], at));
      if (index < 0 || !around.buffers[index].name.empty()) continue;
      around.buffers[index].name =
          (arguments[position].size() == 8 ? "" : "the pointer at byte " + std::to_string(at) + " of ") + "argument " +
          std::to_string(position + 1);
    }
  }
  for (std::size_t index = 0; index < around.buffers.size(); ++index)
    if (around.buffers[index].name.empty()) around.buffers[index].name = "buffer " + std::to_string(index + 1);
}

/// `arguments` has the bytes of each parameter, and `as_written` is only repeated in the findings.
inline findings examine(const kernel& it, const listing& text, const audit_launch& launch,
                        const std::vector<std::string>& arguments, const std::string& as_written = "") try {
  environment around(it, launch, arguments);
  name_buffers(around, arguments);
  check_launch(around);
  const launch_run run(around, text);
  std::vector<int> sites;
  findings found = collect(run, sites);
  found.arguments = as_written;
  add_fixes(run, sites, found);
  if (launch.gpu) add_time(run, sites, *launch.gpu, found);
  if (launch.descriptions) add_descriptions(run, sites, found);
  if (launch.observer) {
    run.replay([&launch](int /*site*/, const audited_request& seen) {
      if (seen.memory != memory_kind::constant) launch.observer(seen);
    });
  }
  rank(found.instructions);
  return found;
} catch (const endless_loop& stuck) {
  throw audit_error("the loop at " + short_place(text.instructions[stuck.instruction]) + " in " +
                    in_quotes(it.signature.name) + " has not ended after " + std::to_string(launch.max_work) +
                    " warp instructions in one block. If it does end, raise that limit of work (--max-work)");
} catch (const damaged_file& problem) {
  throw audit_error("the code of " + in_quotes(it.signature.name) + " " + problem.what());
}

}  // namespace coalescing::detail::auditing
