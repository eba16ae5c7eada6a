// The program as a child process, and the signals and the time limit that end it early.
#pragma once

#include <coalesce/audit/binary/system.hpp>

#include <sys/prctl.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <map>
#include <thread>

namespace coalescing::detail::auditing::programs {

using steady_clock = std::chrono::steady_clock;

/// While one exists, SIGINT, SIGTERM and SIGHUP are counted instead of ending the command.
class interruptions {
 public:
  interruptions() {
    count_ = 0;
    struct sigaction counting {};
    counting.sa_handler = [](int) { ++count_; };
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      sigaction(signal, nullptr, &before_[signal]);
      if (before_[signal].sa_handler != SIG_IGN) sigaction(signal, &counting, nullptr);  // as under nohup
    }
  }
  interruptions(const interruptions&) = delete;
  interruptions& operator=(const interruptions&) = delete;
  ~interruptions() {
    for (const auto& [signal, action] : before_) sigaction(signal, &action, nullptr);
  }

  static int count() { return count_; }

 private:
  static inline std::atomic<int> count_{0};
  std::map<int, struct sigaction> before_;
};

using environment_variables = std::map<std::string, std::string>;

inline environment_variables own_environment() {
  environment_variables all;
  for (char** it = environ; *it != nullptr; ++it)
    if (const char* const equals = std::strchr(*it, '=')) all.emplace(std::string(*it, equals - *it), equals + 1);
  return all;
}

/// It shares the command's terminal and process group, so it can read input and gets Ctrl-C.
class child_process {
 public:
  child_process(std::vector<std::string> command, const environment_variables& variables, bool writes_to_errors) {
    std::vector<std::string> assignments;
    for (const auto& [name, value] : variables) assignments.push_back(name + "=" + value);
    prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that `end` finds the processes whose parents are gone
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (writes_to_errors) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int problem = posix_spawnp(&id_, command[0].c_str(), &actions, nullptr, pointers(command).data(),
                                     pointers(assignments).data());
    posix_spawn_file_actions_destroy(&actions);
    if (problem == 0) return;
    const bool is_here = problem == ENOENT && !has(command[0], "/") && fs::exists(command[0]);
    throw audit_error("cannot run " + in_quotes(command[0]) + ": " + std::strerror(problem) +
                      (is_here ? ". Write ./" + command[0] + " for the one in this folder" : ""));
  }
  child_process(const child_process&) = delete;
  child_process& operator=(const child_process&) = delete;
  ~child_process() {
    if (!status()) end();
  }

  /// As `waitpid` gives it; empty while the process runs.
  std::optional<int> status() {
    if (int found = 0; !status_ && waitpid(id_, &found, WNOHANG) == id_) status_ = found;
    return status_;
  }

  /// Asks the process to end, gives it a moment, and then kills it and all that it has started. No tool may be running.
  void end() {
    if (!status()) kill(id_, SIGTERM);
    for (int i = 0; i < 50 && !status(); ++i) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (int found = 0; !status() && kill(id_, SIGKILL) == 0 && waitpid(id_, &found, 0) == id_) status_ = found;
    const std::string orphans = "/proc/self/task/" + std::to_string(getpid()) + "/children";
    for (pid_t orphan = 0; std::ifstream(orphans) >> orphan && kill(orphan, SIGKILL) == 0;) waitpid(orphan, nullptr, 0);
  }

 private:
  static std::vector<char*> pointers(std::vector<std::string>& words) {
    std::vector<char*> all;
    for (std::string& it : words) all.push_back(it.data());
    all.push_back(nullptr);
    return all;
  }

  pid_t id_ = 0;
  std::optional<int> status_;
};

}  // namespace coalescing::detail::auditing::programs
