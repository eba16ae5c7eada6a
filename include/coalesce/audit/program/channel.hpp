// Messages over a local socket, between coalesce-audit and the library that it loads into a program.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace coalescing::detail::auditing::programs {

/// The other end has exited, or has sent something that is no message.
struct broken_channel : std::runtime_error {
  broken_channel() : std::runtime_error("the connection between the audit and the program was lost") {}
};

/// A sequence of values: plain data, strings and vectors, which are taken in the order in which they were put.
class message {
 public:
  std::string bytes;

  template <class... Values>
  static message of(const Values&... values) {
    message it;
    (it.put(values), ...);
    return it;
  }

  template <class Value>
  void put(const Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void put(std::string_view text) {
    put(text.size());
    bytes += text;
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const Item& it : items) put(it);
  }

  /// A `string_view` refers to this message.
  template <class Value>
  Value take() {
    Value value{};
    take_into(value);
    return value;
  }

 private:
  std::string_view next(std::size_t size) {
    if (size > bytes.size() - taken_) throw broken_channel();
    taken_ += size;
    return std::string_view(bytes).substr(taken_ - size, size);
  }

  template <class Value>
  void take_into(Value& value) {
    std::memcpy(static_cast<void*>(&value), next(sizeof value).data(), sizeof value);
  }
  void take_into(std::string_view& text) { text = next(take<std::size_t>()); }
  void take_into(std::string& text) { text = take<std::string_view>(); }
  template <class Item>
  void take_into(std::vector<Item>& items) {
    for (auto count = take<std::size_t>(); count > 0; --count) items.push_back(take<Item>());
  }

  std::size_t taken_ = 0;
};

/// An address in Linux's abstract namespace, so the socket is no file and cannot be left behind.
inline sockaddr_un socket_address(std::string_view name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

/// Owns a connected socket.
class channel {
 public:
  explicit channel(int socket) : socket_(socket) {}
  channel(const channel&) = delete;
  channel& operator=(const channel&) = delete;
  ~channel() { close(socket_); }

  int socket() const { return socket_; }

  template <class... Values>
  void send(const Values&... values) {
    message it = message::of(std::uint64_t{}, values...);
    const std::uint64_t size = it.bytes.size() - sizeof size;
    std::memcpy(it.bytes.data(), &size, sizeof size);
    transfer(it.bytes.data(), it.bytes.size(),
             [this](char* at, std::size_t rest) { return ::send(socket_, at, rest, MSG_NOSIGNAL); });
  }

  message receive() {
    constexpr std::uint64_t largest = 1ULL << 32;
    const auto read = [this](char* at, std::size_t rest) { return recv(socket_, at, rest, 0); };
    std::uint64_t size = 0;
    transfer(reinterpret_cast<char*>(&size), sizeof size, read);
    if (size > largest) throw broken_channel();
    message it;
    it.bytes.resize(size);
    transfer(it.bytes.data(), size, read);
    return it;
  }

  /// Asked whenever a signal or the socket's timeout interrupts a transfer. By default the transfer goes on.
  std::function<bool()> gives_up;

 private:
  template <class Move>
  void transfer(char* at, std::size_t size, Move move) const {
    for (std::size_t done = 0; done < size;) {
      const ssize_t moved = move(at + done, size - done);
      if (moved < 0 && (errno == EINTR || errno == EAGAIN) && (gives_up == nullptr || !gives_up())) continue;
      if (moved <= 0) throw broken_channel();
      done += static_cast<std::size_t>(moved);
    }
  }

  int socket_;
};

}  // namespace coalescing::detail::auditing::programs
