// The bytes of one of the stand-in's allocations, and which of them are known. An unknown byte holds zero.
#pragma once

#include <coalesce/audit/program/gpu_memory.hpp>

#include <cstdlib>

namespace coalescing::detail::auditing::programs {

class simulated_contents : public contents {
 public:
  /// Past these limits an allocation keeps no contents. Each kept byte takes two of the command's memory.
  static constexpr std::uint64_t most_in_one = 1ULL << 30, most_in_all = 4ULL << 30;

  long long lost_by = 0;   // the first launch whose writes to it were not computed; -1 if it is over the limits
  int pending_writes = 0;  // launches whose results are still to be computed
  int pending_uses = 0;    // likewise, and that may read or write it

  simulated_contents(const range& place, bool starts_as_zeros) : place_(place), starts_as_zeros_(starts_as_zeros) {}
  simulated_contents(const simulated_contents&) = delete;
  simulated_contents& operator=(const simulated_contents&) = delete;
  ~simulated_contents() override { drop(); }

  std::uint64_t version() const override {
    if (pending_writes != 0) throw stale_contents();
    return version_;
  }

  page_view page(std::uint64_t index) override {
    if (pending_writes != 0) throw stale_contents();
    if (starts_as_zeros_) keep();
    if (bytes_ == nullptr) return {};
    const std::uint64_t first = index * page_view::size, size = std::min(page_view::size, place_.size - first);
    const std::string_view known(known_ + first, size);
    if (is_all(known, written_buffer::unknown)) return {};
    return {bytes_ + first, is_all(known, written_buffer::exact) ? nullptr : known.data()};
  }

  /// An empty `known` means that all the bytes are.
  virtual void write(std::uint64_t offset, std::string_view bytes, std::string_view known = {}) {
    if (!keep()) return;
    const std::string_view known_before(known_ + offset, bytes.size());
    if (std::string_view(bytes_ + offset, bytes.size()) == bytes &&
        (known.empty() ? is_all(known_before, written_buffer::exact) : known_before == known))
      return;
    version_ = ++versions_;
    bytes.copy(bytes_ + offset, bytes.size());
    if (known.empty()) std::memset(known_ + offset, written_buffer::exact, bytes.size());
    known.copy(known_ + offset, known.size());
    for (std::size_t i = known.find(written_buffer::unknown); i < known.size(); ++i)
      if (known[i] == written_buffer::unknown) bytes_[offset + i] = 0;
  }

  /// The bytes, and then which of them are known.
  std::pair<std::string, std::string> read(std::uint64_t offset, std::uint64_t size) {
    if (starts_as_zeros_) keep();
    if (bytes_ == nullptr) return {std::string(size, '\0'), std::string(size, written_buffer::unknown)};
    return {std::string(bytes_ + offset, size), std::string(known_ + offset, size)};
  }

  /// Makes every byte unknown.
  virtual void forget() {
    if (bytes_ != nullptr || starts_as_zeros_) version_ = ++versions_;
    starts_as_zeros_ = false;
    drop();
  }

  /// Makes every byte a known zero.
  void clear() {
    forget();
    version_ = ++versions_;
    starts_as_zeros_ = true;
  }

 protected:
  static bool is_all(std::string_view bytes, char value) {
    return bytes.empty() || (bytes[0] == value && bytes.substr(1) == bytes.substr(0, bytes.size() - 1));
  }

  const range place_;

 private:
  /// `calloc` maps a large block lazily, so bytes that nobody writes cost nothing.
  bool keep() {
    if (bytes_ != nullptr) return true;
    const bool is_small = place_.size <= largest_piece;
    const std::uint64_t rounded = (place_.size + page_view::size - 1) / page_view::size * page_view::size;
    if (is_small || (place_.size <= most_in_one && kept_ + place_.size <= most_in_all))
      bytes_ = static_cast<char*>(std::calloc(2, rounded));
    if (bytes_ == nullptr) {
      lost_by = -1;
      starts_as_zeros_ = false;
      return false;
    }
    known_ = bytes_ + rounded;
    kept_ += place_.size;
    if (std::exchange(starts_as_zeros_, false)) std::memset(known_, written_buffer::exact, place_.size);
    return true;
  }

  void drop() {
    if (bytes_ != nullptr) kept_ -= place_.size;
    std::free(std::exchange(bytes_, nullptr));
  }

  static inline std::uint64_t versions_ = 0, kept_ = 0;
  std::uint64_t version_ = ++versions_;
  bool starts_as_zeros_;
  char *bytes_ = nullptr, *known_ = nullptr;
};

/// A mirror of pinned or managed memory, which lives in the program and which the host may write at any time. A word
/// that differs from the mirror was written by the host, and so becomes known again.
class mirrored_contents : public simulated_contents {
 public:
  /// `turn` changes whenever the program has been running.
  mirrored_contents(const range& place, channel& program, const std::uint64_t& turn)
      : simulated_contents(place, true), program_(program), turn_(turn) {}

  std::uint64_t version() const override { return 0; }

  page_view page(std::uint64_t index) override {
    refresh(index * page_view::size / piece_size);
    return simulated_contents::page(index);
  }

  void write(std::uint64_t offset, std::string_view bytes, std::string_view known) override {
    simulated_contents::write(offset, bytes, known);
    for (std::size_t done = 0; done < bytes.size(); done += largest_piece) {
      const std::string_view piece = bytes.substr(done, largest_piece);
      program_.send(topic::poke, place_.start + offset + done,
                    lost_by < 0 ? std::string(piece) : read(offset + done, piece.size()).first);
    }
  }

  void forget() override {
    simulated_contents::forget();
    program_.send(topic::wipe, place_);
  }

 private:
  static constexpr std::uint64_t piece_size = 16 * page_view::size;

  void refresh(std::uint64_t piece) {
    if (std::exchange(refreshed_[piece], turn_) == turn_) return;
    const std::uint64_t first = piece * piece_size, size = std::min(piece_size, place_.size - first);
    const auto now = ask(program_, topic::peek, place_.start + first, size).take<std::string>();
    auto [before, known] = read(first, size);
    if (now.size() != size) throw broken_channel();
    if (now == before) return;
    for (std::size_t at = 0; at < size; at += 8)
      if (now.compare(at, 8, before, at, 8) != 0)
        std::fill_n(&known[at], std::min<std::size_t>(8, size - at), written_buffer::exact);
    simulated_contents::write(first, now, known);
  }

  channel& program_;
  const std::uint64_t& turn_;
  std::unordered_map<std::uint64_t, std::uint64_t> refreshed_;  // the turn, by piece
};

inline simulated_contents& simulated(const allocation& it) { return static_cast<simulated_contents&>(*it.data); }

}  // namespace coalescing::detail::auditing::programs
