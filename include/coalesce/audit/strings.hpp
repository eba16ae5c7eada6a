// The string helpers that C++17 lacks.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coalescing::detail::auditing {

inline bool starts_with(std::string_view text, std::string_view start) { return text.substr(0, start.size()) == start; }
inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}
inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Removes `start`, if the text begins with it.
inline bool consume(std::string_view& text, std::string_view start) {
  if (!starts_with(text, start)) return false;
  text.remove_prefix(start.size());
  return true;
}

inline std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

/// The trimmed parts between any of the `separators`. Those inside `brackets`, given in pairs such as "{}", do not
/// separate. A blank text has no parts.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators,
                                           std::string_view brackets = {}) {
  std::vector<std::string_view> parts;
  if (trimmed(text).empty()) return parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t bracket = brackets.find(text[at]);
    if (bracket != std::string_view::npos) depth += bracket % 2 == 0 ? 1 : -1;
    if (depth > 0 || separators.find(text[at]) == std::string_view::npos) continue;
    parts.push_back(trimmed(text.substr(start, at - start)));
    start = at + 1;
  }
  parts.push_back(trimmed(text.substr(start)));
  return parts;
}

/// Whether `name` is one of the words of `list`, which has a space between them.
inline bool is_one_of(std::string_view name, std::string_view list) {
  for (std::size_t at = 0; !name.empty() && (at = list.find(name, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + name.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

inline std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text += (&part == parts.data() ? "" : std::string(separator)) + part;
  return text;
}

/// A whole text as a decimal or `0x` number. One above 2^63 keeps its bits, and so comes back negative.
inline std::optional<long long> to_integer(std::string_view text) {
  const bool negative = consume(text, "-");
  if (!negative) consume(text, "+");
  const int base = consume(text, "0x") ? 16 : 10;
  unsigned long long size = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), size, base);
  if (problem != std::errc{} || end != text.data() + text.size() || (negative && size > 1ULL << 63)) return {};
  return static_cast<long long>(negative ? 0 - size : size);
}

/// A whole text as a real number, `inf` or `nan`, whatever the locale.
inline std::optional<double> to_real(std::string_view text) {
  consume(text, "+");
  double number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc{} || end != text.data() + text.size()) return {};
  return number;
}

inline std::string hexadecimal(unsigned long long number) {
  char digits[16];
  return "0x" + std::string(digits, std::to_chars(digits, digits + sizeof digits, number, 16).ptr);
}

inline std::string counted(long long count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

inline std::string counted_launches(long long count) {
  return std::to_string(count) + (count == 1 ? " launch" : " launches");
}

inline std::string in_quotes(std::string_view text) { return "'" + std::string(text) + "'"; }

}  // namespace coalescing::detail::auditing
