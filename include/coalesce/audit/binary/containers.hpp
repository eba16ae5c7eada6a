// The cubins within an object, an executable, a library or a fatbin, which cuobjdump takes out.
#pragma once

#include <coalesce/audit/binary/architectures.hpp>
#include <coalesce/audit/binary/elf.hpp>
#include <coalesce/audit/binary/ptx.hpp>
#include <coalesce/audit/binary/system.hpp>

#include <ar.h>

#include <cstdint>

namespace coalescing::detail::auditing {

/// A fatbin, one source file's code for all architectures, starts with this and then the 8 bytes of its size.
inline constexpr std::string_view fatbin_magic{"\x50\xed\x55\xba\x01\x00\x10\x00", 8};

inline bool is_container(std::string_view bytes) {
  return elf_file::has_magic(bytes) || starts_with(bytes, fatbin_magic) || starts_with(bytes, ARMAG);
}

inline constexpr const char* only_ptx =
    "holds PTX only, and the costs belong to the machine code. Compile it with -arch=sm_90, for example";

/// For each source file, the cubin that suits best, even if it does not suit; or else the names of its kernels.
struct device_code {
  std::vector<std::string> cubins, kernels_in_ptx;
};

/// cuobjdump silently skips the truncated part of an archive, so check the members' sizes.
inline void check_archive(std::string_view bytes) {
  for (std::size_t at = SARMAG; at < bytes.size(); at += at % 2) {
    const auto member = record_at<ar_hdr>(bytes, at);
    const auto size = to_integer(trimmed(std::string_view(member.ar_size, sizeof member.ar_size)));
    at += sizeof member + part_of(bytes, at + sizeof member, static_cast<std::uint64_t>(size.value_or(-1))).size();
  }
}

inline std::vector<std::string_view> fatbins_in(std::string_view bytes) {
  if (elf_file::has_magic(bytes)) {  // a program may also keep the relocatable code that it was linked from
    const elf_file file(bytes);
    if (const elf_file::section* it = file.find(".nv_fatbin")) bytes = file.contents(it);
  }
  std::vector<std::string_view> all;
  for (auto at = bytes.find(fatbin_magic); at != bytes.npos; at = bytes.find(fatbin_magic, at + all.back().size()))
    all.push_back(part_of(bytes, at, 16 + part_of(bytes, at + 16, record_at<std::uint64_t>(bytes, at + 8)).size()));
  return all;
}

/// The target of each cubin in the file "input" of a folder.
inline std::multiset<std::string> targets_in(const fs::path& folder) {
  const tool_result listing = run_tool({"cuobjdump", "--list-elf", "input"}, folder);
  if (!listing.succeeded && !has(listing.errors, "does not contain device code")) throw damaged_file();
  // A line is "ELF file    1: input.1.sm_90.cubin".
  std::multiset<std::string> present;
  for (const std::string_view line : split(listing.output, "\n"))
    if (const auto parts = split(line, "."); starts_with(line, "ELF file") && parts.size() > 2)
      present.emplace(parts[parts.size() - 2]);
  return present;
}

/// The cubins of one target, from the file "input" of a folder.
inline std::vector<std::string> extract(const fs::path& folder, const std::string& target) {
  run_tool({"cuobjdump", "--extract-elf", "." + target + ".cubin", "input"}, folder);
  std::vector<std::string> images;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {}))
    if (file.extension() == ".cubin") images.push_back(read_file(file));
  return images;
}

inline void add_fatbin(std::string_view fatbin, const std::string& wanted, device_code& into) {
  const temporary_folder folder;
  write_file(folder.path() / "input", fatbin);
  if (const std::multiset<std::string> present = targets_in(folder.path()); !present.empty()) {
    const std::vector<std::string> images = extract(folder.path(), best_target(present, wanted));
    if (images.empty()) throw damaged_file();
    into.cubins.insert(into.cubins.end(), images.begin(), images.end());
  } else {
    for (std::string& it : entries_in_ptx(run_tool({"cuobjdump", "--dump-ptx", "input"}, folder.path()).output))
      into.kernels_in_ptx.push_back(std::move(it));
  }
}

inline device_code extracted(const fs::path& path, std::string_view bytes, const std::string& wanted) {
  if (starts_with(bytes, ARMAG)) check_archive(bytes);
  const temporary_folder folder;
  fs::create_symlink(fs::absolute(path), folder.path() / "input");  // cuobjdump may name its files after this one
  const std::multiset<std::string> present = targets_in(folder.path());
  if (present.empty() && has(run_tool({"cuobjdump", "--list-ptx", "input"}, folder.path()).output, "PTX file"))
    throw audit_error(only_ptx);
  if (present.empty()) throw audit_error("holds no CUDA code");
  const std::string best = best_target(present, wanted);
  if (suitability(best, wanted) == 0) throw audit_error(why_unsuitable(present, wanted));

  const std::vector<std::string_view> fatbins = fatbins_in(bytes);
  device_code found{extract(folder.path(), best), {}};
  if (found.cubins.size() >= std::max(present.count(best), fatbins.size())) return found;

  // Either some source file has no code for that target, or the cubins of a/kernels.cu and b/kernels.cu got the same
  // name and one overwrote the other. So extract each fatbin separately.
  found.cubins.clear();
  for (const std::string_view fatbin : fatbins) add_fatbin(fatbin, wanted, found);
  if (found.cubins.size() < present.count(best)) throw damaged_file();
  return found;
}

}  // namespace coalescing::detail::auditing
