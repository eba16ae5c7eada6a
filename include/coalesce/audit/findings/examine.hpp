// One launch of one kernel, from its listing to its findings.
#pragma once

#include <coalesce/audit/driver.hpp>
#include <coalesce/audit/findings/fixes.hpp>
#include <coalesce/audit/findings/ranking.hpp>
#include <coalesce/audit/findings/time.hpp>
#include <coalesce/audit/fit/describe.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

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
inline launch_findings examine(const kernel& it, const listing& text, const audit_launch& given,
                               const std::vector<std::string>& arguments, const std::string& as_written = "") try {
  const audit_launch launch = as_launched(it, given);
  environment around(it, launch, arguments);
  name_buffers(around, arguments);
  check_memory(around);
  if (given_to(launch).wants_results) return results_of(translated_kernel(around, text));
  const launch_run run(around, text);
  std::vector<int> sites;
  launch_findings found = collect(run, sites);
  found.arguments = as_written;
  found.definition = authors_lines(text.instructions.front()).back();
  if (found.definition.file.empty()) found.definition = {it.origin, 0};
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
                    in_quotes(it.signature.name) + " has not ended after " + std::to_string(given.max_work) +
                    " warp instructions in one block. If it does end, raise that limit of work (--max-work)");
} catch (const damaged_file& problem) {
  throw audit_error("the code of " + in_quotes(it.signature.name) + " " + problem.what());
}

}  // namespace coalescing::detail::auditing
