// The cubins within an object, an executable, a library or a fatbin, which cuobjdump takes out.
#pragma once

#include <coalesce/audit/binary/architectures.hpp>
#include <coalesce/audit/binary/elf.hpp>
#include <coalesce/audit/binary/system.hpp>

#include <ar.h>

#include <cstdint>

namespace coalescing::detail::auditing {

/// A fatbin, one source file's code for all architectures, starts with this and then the 8 bytes of its size.
inline constexpr std::string_view fatbin_magic{"\x50\xed\x55\xba\x01\x00\x10\x00", 8};

inline bool is_container(std::string_view bytes) {
  return elf_file::has_magic(bytes) || starts_with(bytes, fatbin_magic) || starts_with(bytes, ARMAG);
}

inline audit_error only_ptx() {
  return audit_error(
      "holds PTX only, and the costs belong to the machine code. Compile it with -arch=sm_90, for example");
}

/// cuobjdump passes over the part of an archive that is cut off.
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

/// Adds the cubins whose names have `suffix`, from the file "input" of a folder.
inline void extract(const fs::path& folder, const std::string& suffix, std::vector<std::string>& images) {
  run_tool({"cuobjdump", "--extract-elf", suffix, "input"}, folder);  // which fails if there is none
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {}))
    if (file.extension() == ".cubin") images.push_back(read_file(file));
}

/// The cubins of one architecture.
inline std::vector<std::string> extracted(const fs::path& path, std::string_view bytes, int wanted) {
  if (starts_with(bytes, ARMAG)) check_archive(bytes);
  const temporary_folder folder;
  fs::create_symlink(fs::absolute(path), folder.path() / "input");  // cuobjdump may name its files after this one
  const tool_result listing = run_tool({"cuobjdump", "--list-elf", "input"}, folder.path());
  if (!listing.succeeded && !has(listing.errors, "does not contain device code")) throw damaged_file();

  // A line is "ELF file    1: input.1.sm_90.cubin".
  std::multiset<int> present;
  for (const std::string_view line : split(listing.output, "\n"))
    if (const auto parts = split(line, "."); starts_with(line, "ELF file") && parts.size() > 2)
      present.insert(architecture_in(parts[parts.size() - 2]));
  if (present.empty() && has(run_tool({"cuobjdump", "--list-ptx", "input"}, folder.path()).output, "PTX file"))
    throw only_ptx();
  if (present.empty()) throw audit_error("holds no CUDA code");

  const int chosen = choose_architecture({present.begin(), present.end()}, wanted);
  std::vector<std::string> images;
  extract(folder.path(), "." + sm_name(chosen), images);
  if (images.size() >= present.count(chosen)) return images;

  // The cubins of a/kernels.cu and b/kernels.cu get one name, and one overwrites the other. So each goes by itself.
  images.clear();
  for (const std::string_view fatbin : fatbins_in(bytes)) {
    const temporary_folder own;
    write_file(own.path() / "input", fatbin);
    extract(own.path(), "." + sm_name(chosen), images);
  }
  if (images.size() < present.count(chosen)) throw damaged_file();
  return images;
}

}  // namespace coalescing::detail::auditing
