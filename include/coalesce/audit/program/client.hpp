// A program's connection to coalesce-audit. The stand-in and the recorder share it.
#pragma once

#include <coalesce/audit/program/protocol.hpp>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <mutex>

namespace coalescing::detail::auditing::programs {

/// One object for the process that is never destroyed, since programs call CUDA from their static destructors.
template <class Type>
Type& the() {
  static Type& it = *new Type;
  return it;
}

/// Locks all state of the library, which serializes the program's threads.
inline std::unique_lock<std::recursive_mutex> take_turn() { return std::unique_lock(the<std::recursive_mutex>()); }

class client {
 public:
  /// Answers a question of the command.
  using responder = std::function<void(topic, message&)>;

  /// Connects on first use, so that a process which never calls CUDA is not disturbed.
  message greeting() {
    const auto turn = take_turn();
    connection();
    return greeting_;
  }

  template <class... Values>
  void tell(topic what, const Values&... values) {
    const auto turn = take_turn();
    or_exit([&] { connection().send(what, values...); });
  }

  template <class... Values>
  message ask(const responder& respond, topic what, const Values&... values) {
    const auto turn = take_turn();
    tell(what, values...);
    for (message it;;) {
      or_exit([&] { it = connection().receive(); });
      const auto kind = it.take<topic>();
      if (kind == topic::reply) return it;
      respond(kind, it);
    }
  }

  /// Ends the program. The command prints the reason.
  [[noreturn]] void give_up(const std::string& reason) {
    std::fflush(nullptr);
    tell(topic::give_up, reason);
    _exit(2);
  }

 private:
  [[noreturn]] static void exit_with(const char* reason) {
    std::fprintf(stderr, "coalesce-audit: error: %s\n", reason);
    std::fflush(nullptr);
    _exit(2);
  }

  /// No exception may pass into the program, or into the driver.
  template <class Action>
  static void or_exit(Action action) try {
    action();
  } catch (const broken_channel& problem) {
    exit_with(problem.what());
  }

  channel& connection() {
    if (channel_ && owner_ != getpid()) exit_with("the program used CUDA both before and after a fork");
    if (channel_) return *channel_;
    const char* const name = std::getenv(socket_variable);
    const sockaddr_un place = socket_address(name != nullptr ? name : "");
    channel_ = std::make_unique<channel>(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    owner_ = getpid();
    if (name == nullptr || connect(channel_->socket(), reinterpret_cast<const sockaddr*>(&place), sizeof place) != 0)
      exit_with("this process has the library of coalesce-audit --run, but cannot reach that command");
    or_exit([&] {
      channel_->send(topic::hello, protocol_version);
      greeting_ = channel_->receive();
      greeting_.take<topic>();
    });
    return *channel_;
  }

  std::unique_ptr<channel> channel_;
  pid_t owner_ = 0;
  message greeting_;
};

inline address address_of(const void* pointer) { return reinterpret_cast<address>(pointer); }
inline char* pointer_to(address it) { return reinterpret_cast<char*>(it); }

}  // namespace coalescing::detail::auditing::programs
