// The sections, symbols and relocations of a 64-bit ELF file, through the system's <elf.h>. It serves for cubins and
// for the host programs that hold them. Every read is checked against the file's size.
#pragma once

#include <coalesce/audit/error.hpp>
#include <coalesce/audit/strings.hpp>

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <map>

namespace coalescing::detail::auditing {

/// Thrown without the file's name, which the caller adds.
struct damaged_file : audit_error {
  damaged_file() : audit_error("is truncated or damaged") {}
};

inline std::string_view part_of(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw damaged_file();
  return bytes.substr(offset, size);
}

template <class Record>
Record record_at(std::string_view bytes, std::uint64_t offset) {
  Record record;
  std::memcpy(&record, part_of(bytes, offset, sizeof record).data(), sizeof record);
  return record;
}

/// Refers to the bytes that it is given.
class elf_file {
 public:
  struct section {
    std::string_view name;
    Elf64_Shdr header;
  };
  struct symbol {
    std::string_view name;
    Elf64_Sym header;
    int type() const { return ELF64_ST_TYPE(header.st_info); }
  };
  struct relocation {
    std::uint64_t offset;
    std::size_t symbol;  // an index into `symbols`
    long long addend;
  };

  Elf64_Ehdr header;
  std::vector<section> sections;
  std::vector<symbol> symbols;

  static bool has_magic(std::string_view bytes) { return starts_with(bytes, ELFMAG); }

  explicit elf_file(std::string_view bytes) : header(record_at<Elf64_Ehdr>(bytes, 0)), bytes_(bytes) {
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) throw damaged_file();
    part_of(bytes, header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize);
    if (header.e_shoff != 0) read_sections();
    for (const section& it : sections)
      if (it.header.sh_type == SHT_SYMTAB || it.header.sh_type == SHT_DYNSYM) read_symbols(it);
  }

  const section* find(std::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &sections[found->second];
  }

  /// Null for a symbol that is defined elsewhere.
  const section* section_of(const symbol& it) const {
    const std::size_t index = it.header.st_shndx;
    return index == SHN_UNDEF || index >= SHN_LORESERVE || index >= sections.size() ? nullptr : &sections[index];
  }

  /// Empty if there is no such section.
  std::string_view contents(const section* it) const {
    if (it == nullptr || it->header.sh_type == SHT_NOBITS) return {};
    return part_of(bytes_, it->header.sh_offset, it->header.sh_size);
  }

  std::vector<relocation> relocations(std::string_view section_name) const {
    std::vector<relocation> found;
    for (const bool with_addend : {false, true}) {
      const std::string_view table = contents(find((with_addend ? ".rela" : ".rel") + std::string(section_name)));
      for (std::size_t at = 0; at < table.size(); at += with_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
        const auto entry = record_at<Elf64_Rel>(table, at);
        if (ELF64_R_SYM(entry.r_info) >= symbols.size()) throw damaged_file();
        const long long addend = with_addend ? record_at<Elf64_Rela>(table, at).r_addend : 0;
        found.push_back({entry.r_offset, ELF64_R_SYM(entry.r_info), addend});
      }
    }
    return found;
  }

 private:
  std::string_view string_at(std::size_t table, std::size_t offset) const {
    if (table >= sections.size()) throw damaged_file();
    const std::string_view strings = contents(&sections[table]);
    const std::size_t end = strings.find('\0', offset);
    if (end == std::string_view::npos) throw damaged_file();
    return strings.substr(offset, end - offset);
  }

  void read_sections() {
    // Counts that do not fit the file's header stand in the first section's.
    const auto first = record_at<Elf64_Shdr>(bytes_, header.e_shoff);
    const std::uint64_t count = header.e_shnum != 0 ? header.e_shnum : first.sh_size;
    for (std::uint64_t i = 0; i < count; ++i)
      sections.push_back({{}, record_at<Elf64_Shdr>(bytes_, header.e_shoff + i * sizeof(Elf64_Shdr))});
    for (std::size_t i = 0; i < sections.size(); ++i) {
      sections[i].name =
          string_at(header.e_shstrndx != SHN_XINDEX ? header.e_shstrndx : first.sh_link, sections[i].header.sh_name);
      by_name_.emplace(sections[i].name, i);
    }
  }

  void read_symbols(const section& table) {
    const std::string_view entries = contents(&table);
    for (std::size_t at = 0; at < entries.size(); at += sizeof(Elf64_Sym)) {
      const auto entry = record_at<Elf64_Sym>(entries, at);
      symbols.push_back({string_at(table.header.sh_link, entry.st_name), entry});
    }
  }

  std::string_view bytes_;
  std::map<std::string_view, std::size_t> by_name_;
};

}  // namespace coalescing::detail::auditing
