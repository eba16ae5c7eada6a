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

/// nvcc puts what is `static` into a namespace such as `_INTERNAL_993a8dfb_4_c_cu_e401c97c`, which changes with the
/// path and from one compilation to the next.
inline std::string without_internal_namespaces(std::string name) {
  for (std::size_t at = 0; (at = name.find("_INTERNAL_", at)) != std::string::npos;) {
    const std::size_t end = name.find_first_of(":<>(), ", at);
    const bool is_namespace = end != std::string::npos && name.compare(end, 2, "::") == 0 &&
                              (at == 0 || has(":<(& ", name.substr(at - 1, 1)));
    if (is_namespace) name.erase(at, end + 2 - at);
    at += is_namespace ? 0 : 1;
  }
  return name;
}

/// `_Z4fillIfEvPT_i` is named `fill<float>`, and takes `float*` and `int`.
inline signature demangled(const std::string& symbol) {
  // With -rdc, a static kernel's symbol has a prefix. And the demangler would take a C function `f` for `float`.
  const std::size_t start = starts_with(symbol, "__nv_static_") ? symbol.rfind("__Z") + 1 : 0;
  if (!starts_with(symbol.substr(start), "_Z")) return {symbol, {}};
  const std::string whole = without_internal_namespaces(boost::core::demangle(symbol.c_str() + start));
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

}  // namespace coalescing::detail::auditing
