// What is known of one run of a program. All of its processes share it.
#pragma once

#include <coalesce/audit/program/results.hpp>

namespace coalescing::detail::auditing::programs {

/// Records that the host read zeros instead of results that were not computed. Launches count from 1.
struct misleading {
  long long lost_by;      // the launch whose results they were; -1 for an allocation that is too large to keep
  long long from_launch;  // the first that came afterwards
};

struct program_end {
  int status = 0;       // as `waitpid` gives it
  std::string stopped;  // why the command ended the program, if it did
};

struct program_state {
  bool has_gpu = false;
  int architecture = measured_architecture;
  std::string gpu_name;
  std::function<bool(const std::string& symbol)> is_picked;

  module_cache modules;
  launch_log log;
  results_budget budget;

  std::string current_kernel;  // for progress
  std::optional<misleading> misled;
  long long blind_turns = 0;  // times that the host has read such zeros since the last new, distinct launch
  std::map<std::pair<std::string, std::string>, long long> skipped;  // launches, by symbol and reason
  std::string failure;                                               // why a process could not go on
  std::optional<program_end> end;                                    // empty for a recording

  explicit program_state(const audit_launch& settings) : log(settings) {}
};

}  // namespace coalescing::detail::auditing::programs
