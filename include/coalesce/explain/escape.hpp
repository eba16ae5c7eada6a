// Keeps a user's text as text in each format.
#pragma once

#include <string>
#include <string_view>

namespace coalescing::detail {

/// The length of the printable UTF-8 character at the start; 0 for a control character or a broken sequence.
inline std::size_t printable_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first >= 0x20 && first != 0x7f ? 1 : 0;
  const std::size_t length = first >= 0xf8 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 0;
  if (length == 0 || length > text.size()) return 0;
  unsigned code = first & 0xffU >> (length + 1);
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  const unsigned shortest[] = {0xa0, 0x800, 0x10000};  // below 0xa0 are more control characters
  const bool allowed = code >= shortest[length - 2] && code <= 0x10ffff && code >> 11 != 0x1b && code >> 1 != 0x7fff;
  return allowed ? length : 0;
}

inline constexpr const char* replacement_character = "\xef\xbf\xbd";

/// `special` gives the spelling of a byte that needs one, or an empty string.
template <class Special>
std::string escaped(std::string_view text, Special special) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    const std::string spelt = special(text[0]);
    out += !spelt.empty() ? std::string_view(spelt) : length == 0 ? replacement_character : text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return out;
}

inline std::string for_terminal(std::string_view text) {
  return escaped(text, [](char) { return ""; });
}

/// For SVG and HTML, in text or in an attribute.
inline std::string for_markup(std::string_view text) {
  return escaped(text, [](char letter) {
    const bool is_special = std::string_view("<>&\"'\n").find(letter) != std::string_view::npos;
    return is_special ? "&#" + std::to_string(int{letter}) + ";" : "";
  });
}

/// With its quotes. It stays a string even inside a page's script element.
inline std::string for_json(std::string_view text) {
  const auto special = [](char letter) -> std::string {
    if (letter == '"' || letter == '\\') return {'\\', letter};
    const auto code = static_cast<unsigned char>(letter);
    if (code >= 0x20 && code != 0x7f && letter != '<') return "";
    return std::string("\\u00") + "0123456789abcdef"[code / 16] + "0123456789abcdef"[code % 16];
  };
  return '"' + escaped(text, special) + '"';
}

/// At most `limit` characters of printable text, ending in an ellipsis if there was more.
inline std::string shortened(const std::string& text, std::size_t limit) {
  std::size_t characters = 0;
  std::size_t cut = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xc0) == 0x80) continue;
    if (++characters == limit) cut = i;
    if (characters > limit) return text.substr(0, cut) + "\xe2\x80\xa6";
  }
  return text;
}

}  // namespace coalescing::detail
