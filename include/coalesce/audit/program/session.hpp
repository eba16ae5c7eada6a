// Runs a program, and serves its processes until they have ended or must be stopped.
#pragma once

#include <coalesce/audit/program/child.hpp>
#include <coalesce/audit/program/connection.hpp>
#include <coalesce/audit/program/totals.hpp>
#include <coalesce/explain/text.hpp>

#include <poll.h>

#include <list>
#include <ostream>
#include <random>

namespace coalescing::detail::auditing::programs {

inline double seconds_since(steady_clock::time_point it) {
  return std::chrono::duration<double>(steady_clock::now() - it).count();
}

/// Says nothing for the first seconds. It prints whole lines, since the program writes to the same terminal.
class progress_printer {
 public:
  progress_printer(const program_state& state, std::ostream& errors) : state_(state), errors_(errors) {}

  /// The blocks of the current launch; zeros between launches.
  void operator()(long long done, long long all) {
    constexpr double interval = 5;
    if (seconds_since(last_) < interval || state_.current_kernel.empty()) return;
    last_ = steady_clock::now();
    errors_ << "coalesce-audit: " << counted_launches(state_.log.launches) << " so far, at "
            << for_terminal(short_name(demangled(state_.current_kernel).name))
            << (all == 0 ? "" : ": " + std::to_string(done) + " of " + std::to_string(all) + " blocks") << std::endl;
  }

 private:
  const program_state& state_;
  std::ostream& errors_;
  steady_clock::time_point last_ = steady_clock::now();
};

class session {
 public:
  /// `seconds` is the time limit, or 0. Progress goes to `errors`.
  session(program_state& state, double seconds, std::ostream& errors)
      : state_(state),
        progress_(state, errors),
        seconds_(seconds),
        name_("coalesce-audit-" + std::to_string(getpid()) + "-" + std::to_string(std::random_device()())),
        listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const sockaddr_un place = socket_address(name_);
    if (::bind(listener_.socket(), reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0 ||
        listen(listener_.socket(), SOMAXCONN) != 0)
      throw audit_error(std::string("cannot open a local socket: ") + std::strerror(errno));
    state_.log.settings.progress = [this](long long done, long long all) { on_progress(done, all); };
  }
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session() { state_.log.settings.progress = nullptr; }

  program_end run(const std::vector<std::string>& command, environment_variables variables, bool writes_to_errors) {
    variables[socket_variable] = name_;
    child_process child(command, variables, writes_to_errors);
    while (!must_stop()) {
      const bool has_ended = child.status().has_value();
      if (!serve_ready(has_ended && connections_.empty() ? 0 : 10) && has_ended && connections_.empty()) break;
    }
    if (must_stop()) {
      child.end();
      // The launches that it had already sent.
      while (!is_out_of_time() && serve_ready(0)) {
      }
    }
    return {*child.status(), stopped_};
  }

 private:
  struct abandoned : std::exception {};

  /// Whether there was anything to do.
  bool serve_ready(int milliseconds) {
    std::vector<pollfd> sockets;
    for (const connection& it : connections_) sockets.push_back({it.line.socket(), POLLIN, 0});
    sockets.push_back({listener_.socket(), POLLIN, 0});
    if (poll(sockets.data(), sockets.size(), milliseconds) <= 0) return false;
    auto ready = sockets.begin();
    for (auto it = connections_.begin(); it != connections_.end(); ++ready)
      it = ready->revents == 0 || serve(*it) ? std::next(it) : connections_.erase(it);
    if (sockets.back().revents != 0) accept_process();
    return true;
  }

  /// Anyone on the machine can reach an abstract socket, so only this user's processes are served.
  void accept_process() {
    const int socket = accept4(listener_.socket(), nullptr, nullptr, SOCK_CLOEXEC);
    if (socket < 0) return;
    connection& it = connections_.emplace_back(socket, state_);
    const timeval tick{0, 100'000};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(socket, SOL_SOCKET, option, &tick, sizeof tick);
    it.line.gives_up = [this] { return is_out_of_time(); };
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
      connections_.pop_back();
  }

  /// Whether the connection is still open.
  bool serve(connection& it) try {
    it.serve();
    on_progress(0, 0);
    return true;
  } catch (const broken_channel&) {
    return false;
  } catch (const abandoned&) {
    return false;
  } catch (const audit_error& problem) {
    if (state_.failure.empty() && interruptions::count() == 0) state_.failure = problem.what();
    must_stop();
    return true;
  }

  bool must_stop() {
    constexpr long long most_blind_turns = 100'000;
    if (!stopped_.empty()) return true;
    if (!state_.failure.empty()) stopped_ = "it could not go on";
    if (state_.blind_turns > most_blind_turns) stopped_ = "it seemed to wait for a result that was not computed";
    if (seconds_ > 0 && seconds_since(start_) > seconds_) stopped_ = "it ran past --timeout";
    if (interruptions::count() > 0) stopped_ = "the audit was interrupted";
    stop_time_ = steady_clock::now();
    return !stopped_.empty();
  }

  /// Audits that are under way get a few more seconds, or until a second interruption.
  bool is_out_of_time() {
    constexpr double grace = 3;
    return must_stop() && seconds_since(stop_time_) > (interruptions::count() > 1 ? 0.5 : grace);
  }

  void on_progress(long long done, long long all) {
    if (is_out_of_time()) throw abandoned();
    progress_(done, all);
  }

  program_state& state_;
  progress_printer progress_;
  const double seconds_;
  const std::string name_;
  const channel listener_;
  std::list<connection> connections_;
  std::string stopped_;
  const steady_clock::time_point start_ = steady_clock::now();
  steady_clock::time_point stop_time_ = start_;
};

}  // namespace coalescing::detail::auditing::programs
