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

struct ptx_parameter {
  std::string type;                  // tells floats from integers and structs, and from sm_100 on also pointers
  std::size_t alignment = 0;         // of a struct; 0 if it is not known
  std::vector<std::size_t> members;  // the offsets at which the kernel loads a member
};

/// From `.param .align 8 .b8 ` or `.param .u32 `.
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

/// Reads the declaration of a parameter, and loads such as `ld.param.v2.u32 {%r1, %r2}, [k_param_0+8]`.
inline ptx_parameter parameter_in_ptx(std::string_view ptx, const std::string& symbol, std::size_t position) {
  const std::string name = symbol + "_param_" + std::to_string(position);
  const auto from_directive = [&](std::size_t end) {
    const std::size_t start = ptx.rfind(".param", end);
    return start == std::string_view::npos ? std::string_view() : ptx.substr(start, end - start);
  };
  ptx_parameter it;
  std::size_t at = ptx.find(" " + name);
  if (at == std::string_view::npos) return it;
  it.type = type_in_ptx(from_directive(at));
  if (it.type != "struct") return it;
  it.alignment = number_after(from_directive(at), ".align ");

  std::vector<std::size_t> bytes;
  bool loads_padding = false;  // as a copy of the whole struct does, in vectors of bytes
  ptx = ptx.substr(0, ptx.find(".entry ", at));
  while ((at = ptx.find("[" + name + "+", at + 1)) != std::string_view::npos) {
    const std::string_view load = from_directive(at).substr(0, from_directive(at).find_first_of(" \t"));
    const std::size_t offset = number_after(ptx.substr(at), "+");
    const std::size_t count = std::clamp<std::size_t>(number_after(load, ".v"), 1, 8);
    const std::size_t width = ends_with(load, "64") ? 8 : ends_with(load, "32") ? 4 : ends_with(load, "16") ? 2 : 1;
    loads_padding = loads_padding || (width == 1 && count > 1);
    for (std::size_t i = 0; i < count; ++i) (width == 1 ? bytes : it.members).push_back(offset + i * width);
  }
  if (!loads_padding) it.members.insert(it.members.end(), bytes.begin(), bytes.end());
  return it;
}

}  // namespace coalescing::detail::auditing
