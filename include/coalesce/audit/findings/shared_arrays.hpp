// The arrays in a block's shared memory, and the instructions that reach each.
#pragma once

#include <coalesce/audit/findings/collect.hpp>

namespace coalescing::detail::auditing {

struct shared_array {
  std::string name;  // empty if the binary has none
  long long start, end;
  bool is_declared;  // if not, it is only as large as its accesses reach
  std::vector<int> sites{};
  bool has_fixed_layout = false;  // the copy engine or a tensor core accesses it, and needs this layout
};

/// `_ZZ6kernelPfE4tile` is `tile`.
inline std::string variable_name(const std::string& symbol) {
  const std::string whole = starts_with(symbol, "_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
  return whole.substr(whole.rfind(':') + 1);
}

/// The cubin has no symbols for `__shared__` variables, but -lineinfo embeds the PTX, with lines such as
/// `.shared .align 4 .b8 _ZZ6kernelPfE4tile[4096];`. ptxas lays out a kernel's own variables in that order, and then
/// those that it shares with other kernels. Empty unless that gives the size that the cubin states.
inline std::vector<shared_array> declared_arrays(const environment& around) {
  const elf_file& elf = around.code.file->elf;
  const std::string_view ptx = elf.contents(elf.find(".nv_debug_ptx_txt"));
  const std::size_t entry = ptx.find(".entry " + around.code.symbol + "(");
  if (entry == std::string_view::npos) return {};
  const std::string_view body =
      ptx.substr(entry, std::min(ptx.find(".entry ", entry + 1), ptx.find(".func ", entry)) - entry);

  std::vector<shared_array> all;
  long long end = 0;
  const auto add_from = [&](std::string_view text, bool is_own) {
    const std::string marker = std::string(1, '\0') + ".shared .align ";
    for (std::size_t at = 0; (at = text.find(marker, at)) != std::string_view::npos;) {
      at += marker.size();
      const std::vector<std::string_view> words = split(text.substr(at, text.find(';', at) - at), " []");
      if (words.size() < 3 || words[1].size() < 3) continue;
      if (!is_own && !has(body, " " + std::string(words[2]) + ";") && !has(body, "[" + std::string(words[2]))) continue;
      const long long start = round_up(end, std::max(to_integer(words[0]).value_or(1), 1LL));
      end = start +
            to_integer(words[1].substr(2)).value_or(8) / 8 * (words.size() > 3 ? to_integer(words[3]).value_or(1) : 1);
      all.push_back({variable_name(std::string(words[2])), start, end, true});
    }
  };
  add_from(body, true);
  add_from(ptx.substr(0, entry), false);
  // Dynamic shared memory follows, and its alignment rounds the static part up.
  const long long stated = around.shared_size() - static_cast<long long>(around.launch.dynamic_shared);
  for (long long alignment = 1; alignment <= 1024; alignment *= 2)
    if (round_up(end, alignment) == stated) return all;
  return {};
}

/// Instructions access the same array if they overlap the same declared array, or if their address ranges overlap.
inline std::vector<shared_array> shared_arrays_of(const launch_run& run) {
  std::vector<shared_array> parts = declared_arrays(run.around);
  for (int site = 0; site < static_cast<int>(run.totals->sites.size()); ++site) {
    const tally& seen = run.totals->sites[site];
    if (memory_of_site(site) == memory_kind::shared && seen.lowest <= seen.highest)
      parts.push_back({"",
                       seen.lowest,
                       seen.highest + access_of_site(run, site).width,
                       false,
                       {site},
                       access_of_site(run, site).is_asynchronous_proxy()});
  }
  std::stable_sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  std::vector<shared_array> all;
  for (shared_array& it : parts) {
    if (all.empty() || it.start >= all.back().end) {
      all.push_back(std::move(it));
      continue;
    }
    shared_array& whole = all.back();
    if (it.is_declared) whole.name += (whole.name.empty() ? "" : " and ") + it.name;
    whole.is_declared = whole.is_declared && it.end <= whole.end;
    whole.has_fixed_layout = whole.has_fixed_layout || it.has_fixed_layout;
    whole.end = std::max(whole.end, it.end);
    whole.sites.insert(whole.sites.end(), it.sites.begin(), it.sites.end());
  }
  return all;
}

}  // namespace coalescing::detail::auditing
