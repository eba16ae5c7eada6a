// What PTX says of a kernel. -lineinfo embeds it in the cubin, with a zero byte after each line.
#pragma once

#include <coalesce/audit/strings.hpp>

#include <algorithm>

namespace coalescing::detail::auditing {

/// The symbols of the kernels.
inline std::vector<std::string> entries_in_ptx(std::string_view ptx) {
  constexpr std::string_view directive = ".entry ";
  std::vector<std::string> symbols;
  for (std::size_t at = 0; (at = ptx.find(directive, at)) != std::string_view::npos;) {
    at += directive.size();
    symbols.emplace_back(trimmed(ptx.substr(at, ptx.find_first_of("(\n", at) - at)));
  }
  return symbols;
}

/// A declaration tells floats from integers and structs, and from sm_100 on also pointers.
inline std::string type_in_ptx(std::string_view declaration) {
  if (has(declaration, ".ptr")) return "pointer";
  if (has(declaration, ".align")) return "struct";
  if (has(declaration, ".f32")) return "float";
  if (has(declaration, ".f64")) return "double";
  if (has(declaration, ".u64")) return "pointer or integer";
  return has(declaration, ".u") ? "integer" : "";
}

/// The digits that follow `mark`; 0 if there are none.
inline std::size_t number_after(std::string_view text, std::string_view mark) {
  std::size_t number = 0;
  if (const std::size_t at = text.find(mark); at != std::string_view::npos)
    std::from_chars(text.data() + at + mark.size(), text.data() + text.size(), number);
  return number;
}

/// The text of one kernel; empty if there is none.
inline std::string_view kernel_in_ptx(std::string_view ptx, const std::string& symbol) {
  ptx.remove_prefix(std::min(ptx.find(".entry " + symbol + "("), ptx.size()));
  return ptx.substr(0, ptx.find(".entry ", 1));
}

/// The line that holds a position, without its indentation.
inline std::string_view line_around(std::string_view ptx, std::size_t at) {
  constexpr std::string_view ends{"\0\n", 2};
  const std::size_t start = ptx.find_last_of(ends, at) + 1;
  return trimmed(ptx.substr(start, ptx.find_first_of(ends, at) - start));
}

inline std::string parameter_name(const std::string& symbol, std::size_t position) {
  return symbol + "_param_" + std::to_string(position);
}

/// Such as `.param .align 8 .b8`; empty if there is none.
inline std::string_view declaration_in_ptx(std::string_view kernel, const std::string& name) {
  const std::size_t at = kernel.find(" " + name);
  if (at == std::string_view::npos) return {};
  const std::string_view line = line_around(kernel, at);
  return line.substr(0, line.find(name));
}

/// Whether an instruction does more with a register than load, pack or store it.
inline bool computes_with(std::string_view kernel, std::string_view name) {
  for (std::size_t at = 0; !name.empty() && (at = kernel.find(name, at + 1)) != std::string_view::npos;) {
    if (kernel.find_first_of(",;}]+", at) != at + name.size()) continue;
    const std::string_view line = line_around(kernel, at);
    if (!is_one_of(line.substr(0, line.find('.')), "st mov prmt") && !starts_with(line, "ld.param")) return true;
  }
  return false;
}

/// The offset of a byte of a struct that is marked as padding, but that the kernel loads as a member and computes with.
/// A copy of the whole struct loads its padding too. A load is like `ld.param.v2.u32 {%r1, %r2}, [k_param_0+8];`.
inline std::optional<std::size_t> member_in_padding(std::string_view kernel, const std::string& name,
                                                    const std::vector<bool>& is_padding) {
  for (std::size_t at = 0; (at = kernel.find("[" + name + "+", at + 1)) != std::string_view::npos;) {
    const std::vector<std::string_view> words = split(line_around(kernel, at), " \t,{}");
    const std::size_t width = ends_with(words[0], "64")   ? 8
                              : ends_with(words[0], "32") ? 4
                              : ends_with(words[0], "16") ? 2
                                                          : 1;
    std::size_t offset = number_after(kernel.substr(at), "+");
    for (const std::string_view word : words) {
      if (!starts_with(word, "%")) continue;
      if (offset < is_padding.size() && is_padding[offset] && computes_with(kernel, word)) return offset;
      offset += width;
    }
  }
  return {};
}

}  // namespace coalescing::detail::auditing
