// Text that can be put together at compile time, and the names of types.
#pragma once

#include <coalesce/engine/arith/integer.hpp>
#include <coalesce/support/annotations.hpp>
#include <coalesce/support/compiler.hpp>

#include <cstddef>

namespace coalescing::detail {

/// Text beyond the capacity is truncated. The interface is the one that C++26 requires of a `static_assert` message.
class fixed_string {
 public:
  COALESCE_HOST_DEVICE constexpr const char* data() const { return text_; }
  constexpr std::size_t size() const { return size_; }

  constexpr fixed_string& operator<<(char letter) {
    if (size_ < capacity) text_[size_++] = letter;
    return *this;
  }
  constexpr fixed_string& operator<<(const char* text) {
    while (*text != '\0') *this << *text++;
    return *this;
  }
  constexpr fixed_string& operator<<(const fixed_string& other) { return *this << other.data(); }
  constexpr fixed_string& operator<<(integer number) {
    if (number < 0) *this << '-';
    if (magnitude(number) >= 10) *this << magnitude(number) / 10;
    return *this << static_cast<char>('0' + magnitude(number) % 10);
  }

 private:
  static constexpr std::size_t capacity = 1023;
  char text_[capacity + 1] = {};
  std::size_t size_ = 0;
};

/// The length of the prefix, if the text starts with it.
constexpr int prefix_length(const char* text, const char* prefix) {
  int length = 0;
  for (; prefix[length] != '\0'; ++length)
    if (text[length] != prefix[length]) return 0;
  return length;
}

/// The one template argument in a function's signature, without what differs between compilers. MSVC writes
/// `auto __cdecl name<ARGUMENT>(void)`, and the others `auto name() [with Type = ARGUMENT]`.
constexpr fixed_string argument_in(const char* signature) {
  const char* end = signature;
  while (end[1] != '\0') ++end;
  const bool is_msvc = *end == ')';
  while (is_msvc && *end != '>') --end;
  while (*signature != (is_msvc ? '<' : '=')) ++signature;
  fixed_string name;
  char previous = ' ';
  for (const char* at = signature + (is_msvc ? 1 : 2); at < end;) {
    int skipped = previous == '>' && prefix_length(at, " >") != 0 ? 1 : 0;
    if (previous >= '0' && previous <= '9' && prefix_length(at, "LL") != 0) skipped = 2;
    const char* const noise[] = {"coalescing::why::", "{anonymous}::", "(anonymous namespace)::", "<unnamed>::"};
    for (const char* prefix : noise) skipped += prefix_length(at, prefix);
    if (is_msvc && (previous == ' ' || previous == '<' || previous == ',')) {
      const char* const msvc_noise[] = {"struct ", "class ", "enum ",
                                        "`anonymous-namespace'::", "`anonymous namespace'::"};
      for (const char* prefix : msvc_noise) skipped += prefix_length(at, prefix);
    }
    if (const int length = prefix_length(at, "coalescing::"); skipped == 0 && length != 0) {
      name << "co::";
      skipped = length + prefix_length(at + length, "fixed::");
    }
    if (skipped == 0) name << (previous = *at++);
    at += skipped;
  }
  return name;
}

template <class Type>
constexpr auto type_name() {
  return argument_in(COALESCE_DETAIL_SIGNATURE);
}

}  // namespace coalescing::detail
