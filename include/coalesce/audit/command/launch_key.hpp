// What makes two launches the same for a baseline, however each was written.
#pragma once

#include <coalesce/audit/binary/architectures.hpp>
#include <coalesce/audit/binary/signature.hpp>
#include <coalesce/audit/binary/system.hpp>
#include <coalesce/audit/output/explained.hpp>

namespace coalescing::detail::auditing {

/// One spelling of a word of the arguments: `0x200` is `512`, and `2.0f` is `2`.
inline std::string canonical_word(std::string_view word) {
  if (is_one_of(word, "null false true")) return word == "true" ? "1" : "0";
  if (consume(word, "@")) return "@" + fs::path(word).lexically_normal().string();
  if (consume(word, "ptr+")) return to_integer(word) == 0 ? "ptr" : "ptr+" + canonical_word(word);
  if (const auto whole = to_integer(word)) return std::to_string(*whole);
  const auto real = to_real(ends_with(word, "f") && !ends_with(word, "inf") ? word.substr(0, word.size() - 1) : word);
  if (!real) return std::string(word);
  if (std::fabs(*real) < 1e18 && *real == std::floor(*real)) return std::to_string(static_cast<long long>(*real));
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, *real).ptr};
}

/// Without blanks, and without the types of numbers, since the kernel's signature already fixes the layout.
inline std::string canonical_arguments(std::string_view text) {
  std::string out;
  for (int depth = 0; !text.empty();) {
    const std::size_t end =
        std::min(text.find_first_of(starts_with(trimmed(text), "@") ? ",;}" : ",;{}:="), text.size());
    const std::string_view word = trimmed(text.substr(0, end)), mark = text.substr(end, 1);
    text.remove_prefix(end + mark.size());
    if (mark == ":" && is_one_of(word, "f16 bf16 f32 f64 u8 i8 u16 i16 u32 i32 u64 i64")) continue;
    depth += mark == "{" ? 1 : mark == "}" ? -1 : 0;
    out += canonical_word(word) + std::string(mark == "," && depth > 0 ? ";" : mark);
  }
  return out;
}

struct launch_key {
  std::string kernel;  // with the types of its parameters
  std::string arguments, shape;

  bool operator==(const launch_key& other) const {
    return kernel == other.kernel && arguments == other.arguments && shape == other.shape;
  }
};

/// Version 1 knew a kernel by its name alone, and had no clusters. Code for sm_90a counts as code for sm_90.
inline launch_key key_of(const launch_findings& launch, int version) {
  const std::string shape = sm_name(architecture_in(launch.architecture)) + ", " + size_of_launch(launch);
  const bool has_clusters = version > 1 && launch.cluster.count() > 1;
  return {for_terminal(version == 1 ? launch.kernel : demangled(launch.symbol).text()),
          for_terminal(canonical_arguments(launch.arguments)),
          shape + (has_clusters ? ", clusters of " + product_of(launch.cluster) : "") +
              (launch.dynamic_shared == 0 ? "" : ", " + std::to_string(launch.dynamic_shared) + " bytes shared")};
}

/// From version 1's "k(ptr, 3), sm_90, 1 block of 32 threads".
inline launch_key read_key_of_version_1(const std::string& text) {
  const std::size_t close = text.rfind("), sm_");
  std::size_t open = close;
  for (int depth = 0; open != std::string::npos && (depth += (text[open] == ')') - (text[open] == '(')) > 0;) --open;
  if (open == std::string::npos) return {text, "", ""};
  return {without_internal_namespaces(text.substr(0, open)),
          canonical_arguments(text.substr(open + 1, close - open - 1)), text.substr(close + 3)};
}

}  // namespace coalescing::detail::auditing
