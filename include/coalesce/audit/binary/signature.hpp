// A kernel's name and the types of its parameters, as its author wrote them.
#pragma once

#include <coalesce/audit/strings.hpp>

// clang-format off
#include <coalesce/support/hide_macros.inc>
#include <boost/core/demangle.hpp>
#include <coalesce/support/restore_macros.inc>
// clang-format on

namespace coalescing::detail::auditing {

struct signature {
  std::string name;                // with its namespace and template arguments
  std::vector<std::string> types;  // empty for an extern "C" kernel

  std::string text() const { return types.empty() ? name : name + "(" + joined(types, ", ") + ")"; }
};

/// `_Z4fillIfEvPT_i` is named `fill<float>`, and takes `float*` and `int`.
inline signature demangled(const std::string& symbol) {
  // With -rdc, a static kernel's symbol has a prefix. And the demangler would take a C function `f` for `float`.
  const std::size_t start = starts_with(symbol, "__nv_static_") ? symbol.rfind("__Z") + 1 : 0;
  if (!starts_with(symbol.substr(start), "_Z")) return {symbol, {}};
  const std::string whole = boost::core::demangle(symbol.c_str() + start);
  if (!ends_with(whole, ")")) return {whole, {}};

  std::size_t open = whole.size();
  for (int depth = 0; open > 0 && (depth += (whole[open - 1] == ')') - (whole[open - 1] == '(')) > 0;) --open;
  if (open == 0) return {whole, {}};
  std::string_view name = std::string_view(whole).substr(0, open - 1);
  consume(name, "void ");
  signature found{std::string(name), {}};
  for (const std::string_view type : split(std::string_view(whole).substr(open, whole.size() - 1 - open), ",", "<>()"))
    found.types.emplace_back(type);
  return found;
}

/// What the PTX that -lineinfo embeds says of a parameter, for a kernel whose symbol has no types. It tells floats from
/// integers and structs, and from sm_100 on also pointers. Empty if it says nothing.
inline std::string type_in_ptx(std::string_view ptx, const std::string& symbol, std::size_t position) {
  const std::size_t name = ptx.find(" " + symbol + "_param_" + std::to_string(position));
  const std::size_t start = name == std::string_view::npos ? name : ptx.rfind(".param", name);
  if (start == std::string_view::npos) return "";
  const std::string_view declaration = ptx.substr(start, name - start);
  if (has(declaration, ".ptr")) return "pointer";
  if (has(declaration, ".align")) return "struct";
  if (has(declaration, ".f32")) return "float";
  if (has(declaration, ".f64")) return "double";
  if (has(declaration, ".u64")) return "pointer or integer";
  return has(declaration, ".u") ? "integer" : "";
}

}  // namespace coalescing::detail::auditing
