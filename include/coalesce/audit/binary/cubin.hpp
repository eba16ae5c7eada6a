// What a cubin says of its kernels, apart from their instructions.
#pragma once

#include <coalesce/audit/binary/architectures.hpp>
#include <coalesce/audit/binary/elf.hpp>
#include <coalesce/audit/binary/ptx.hpp>
#include <coalesce/audit/binary/signature.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <set>

namespace coalescing::detail::auditing {

/// Gives the name and the value of each record of a section such as `.nv.info`. A record is a format, a name, and two
/// bytes: the value, or in format 4 the size of the value that follows.
template <class Action>
void for_each_attribute(std::string_view records, Action action) {
  for (std::size_t at = 0; at < records.size(); at += 4) {
    const bool is_sized = record_at<char>(records, at) == 4;
    const std::size_t size = is_sized ? record_at<std::uint16_t>(records, at + 2) : 0;
    action(record_at<unsigned char>(records, at + 1),
           is_sized ? part_of(records, at + 4, size) : part_of(records, at + 2, 2));
    at += size;
  }
}

/// The machine code of one source file for one architecture.
struct cubin {
  const std::string bytes;
  const elf_file elf;

  explicit cubin(std::string image) : bytes(std::move(image)), elf(bytes) {}
  cubin(const cubin&) = delete;

  /// 90 for sm_90. The field moved with version 8 of the format.
  int architecture() const {
    return static_cast<int>(elf.header.e_flags >> (elf.header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff);
  }

  /// "sm_90", "sm_90a" or "sm_100f". The `a` is a flag of the header until CUDA 13, and the `f` stands only among the
  /// options that ptxas notes.
  std::string target() const {
    constexpr unsigned char accelerator_target = 0x09;  // EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET
    bool is_specific = (elf.header.e_flags & (elf.header.e_ident[EI_ABIVERSION] >= 8 ? 0x8 : 0x800)) != 0;
    for_each_attribute(elf.contents(elf.find(".nv.compat")), [&](unsigned char name, std::string_view value) {
      if (name == accelerator_target) is_specific = record_at<char>(value, 0) != 0;
    });
    const std::string name = sm_name(architecture());
    return name + (is_specific ? "a" : has(elf.contents(elf.find(".note.nv.tkinfo")), name + "f") ? "f" : "");
  }
  bool is_debug_build() const { return elf.find(".nv_debug_info_reg_sass") != nullptr; }
  bool is_linked() const { return elf.header.e_type != ET_REL; }
};

struct parameter {
  std::size_t offset = 0, size = 0;
  std::string type;           // empty if the binary does not say
  std::size_t alignment = 0;  // of a struct; 0 if the binary does not say
};

struct kernel {
  std::shared_ptr<const cubin> file;  // null if there is only PTX
  std::string origin;                 // the path that it was read from
  std::string obstacle;               // why it cannot be audited, such as "has no code for sm_90"; empty if it can
  std::size_t symbol_index = 0;
  std::string symbol;
  auditing::signature signature;
  std::string_view ptx;  // within `file`; empty without line information
  std::vector<parameter> parameters;
  std::size_t parameter_base = 0;   // in constant bank 0
  std::uint64_t static_shared = 0;  // with the bytes that the system reserves before it
  std::array<unsigned, 3> most_threads{}, required_block{}, cluster{1, 1, 1};
  unsigned registers = 0, most_cluster_blocks = 0;
  bool has_cluster_size = false, needs_cluster = false;
  bool grid_counts_clusters = false;      // as with __block_size__
  std::vector<unsigned> warp_syncs;       // offsets of the instructions that were __syncwarp or another _sync intrinsic
  std::vector<unsigned> warp_sync_masks;  // of each of those: 0x05000000 plus its register, if it has one
  std::map<unsigned, unsigned char> mbarrier_uses;  // by offset, the kind of each mbarrier instruction

  std::string_view code() const { return file->elf.contents(file->elf.find(".text." + symbol)); }

  void require_code() const {
    if (!obstacle.empty()) throw audit_error(in_quotes(signature.name) + " " + obstacle);
  }
};

/// The records of the sections `.nv.info` and `.nv.info.KERNEL` that matter here. `nvdisasm` prints their names, which
/// start with EIATTR_.
enum attribute : unsigned char {
  max_threads = 0x05,
  param_cbank = 0x0a,
  reqntid = 0x10,
  kparam_info = 0x17,
  coop_group_instr_offsets = 0x28,
  coop_group_mask_regids = 0x29,
  mbarrier_instr_offsets = 0x39,
  regcount = 0x2f,
  cta_per_cluster = 0x3d,
  explicit_cluster = 0x3e,
  max_cluster_rank = 0x3f,
  kparam_info_v2 = 0x45,  // for parameters of more than 4 KiB in all
  blocks_are_clusters = 0x5b,
};

inline void read_attribute(unsigned char name, std::string_view value, kernel& into) {
  using triple = std::array<unsigned, 3>;
  if (name == max_threads) into.most_threads = record_at<triple>(value, 0);
  if (name == reqntid) into.required_block = record_at<triple>(value, 0);
  if (name == cta_per_cluster) into.cluster = record_at<triple>(value, 0);
  if (name == cta_per_cluster) into.has_cluster_size = true;
  if (name == explicit_cluster) into.needs_cluster = true;
  if (name == blocks_are_clusters) into.grid_counts_clusters = true;
  if (name == max_cluster_rank) into.most_cluster_blocks = record_at<unsigned>(value, 0);
  if (name == param_cbank) into.parameter_base = record_at<std::uint16_t>(value, 4);
  if (name == coop_group_instr_offsets)
    for (std::size_t at = 0; at < value.size(); at += 4) into.warp_syncs.push_back(record_at<unsigned>(value, at));
  if (name == coop_group_mask_regids)
    for (std::size_t at = 0; at < value.size(); at += 4) into.warp_sync_masks.push_back(record_at<unsigned>(value, at));
  if (name == mbarrier_instr_offsets)
    for (std::size_t at = 0; at + 16 <= value.size(); at += 16)
      into.mbarrier_uses[record_at<unsigned>(value, at)] = record_at<unsigned char>(value, at + 12);
  if (name == kparam_info || name == kparam_info_v2) {
    const std::size_t position = record_at<std::uint16_t>(value, 4);
    const auto packed = record_at<unsigned>(value, 8);
    if (into.parameters.size() <= position) into.parameters.resize(position + 1);
    into.parameters[position].offset = record_at<std::uint16_t>(value, 6);
    into.parameters[position].size = name == kparam_info ? packed >> 18 : packed & 0xffff;
  }
}

inline kernel read_kernel(const std::shared_ptr<const cubin>& file, std::size_t symbol_index) {
  const elf_file& elf = file->elf;
  kernel it;
  it.file = file;
  it.symbol_index = symbol_index;
  it.symbol = elf.symbols[symbol_index].name;
  it.signature = demangled(it.symbol);
  if (const auto* shared = elf.find(".nv.shared." + it.symbol)) it.static_shared = shared->header.sh_size;

  for_each_attribute(elf.contents(elf.find(".nv.info." + it.symbol)),
                     [&](unsigned char name, std::string_view value) { read_attribute(name, value, it); });
  for_each_attribute(elf.contents(elf.find(".nv.info")), [&](unsigned char name, std::string_view value) {
    if (name == regcount && record_at<unsigned>(value, 0) == symbol_index) it.registers = record_at<unsigned>(value, 4);
  });
  if (it.code().empty() || std::count(it.cluster.begin(), it.cluster.end(), 0) != 0) throw damaged_file();

  const bool has_types = it.signature.types.size() == it.parameters.size();
  it.ptx = kernel_in_ptx(elf.contents(elf.find(".nv_debug_ptx_txt")), it.symbol);
  for (std::size_t i = 0; i < it.parameters.size(); ++i) {
    const std::string_view declaration = declaration_in_ptx(it.ptx, parameter_name(it.symbol, i));
    it.parameters[i].type = has_types ? it.signature.types[i] : type_in_ptx(declaration);
    it.parameters[i].alignment = has(declaration, ".ptr") ? 0 : number_after(declaration, ".align ");
  }
  return it;
}

inline std::vector<kernel> kernels_of(const std::shared_ptr<const cubin>& file) {
  constexpr unsigned char entry_point = 0x10;  // STO_CUDA_ENTRY
  std::vector<kernel> found;
  for (std::size_t i = 0; i < file->elf.symbols.size(); ++i) {
    const elf_file::symbol& it = file->elf.symbols[i];
    if (it.type() == STT_FUNC && (it.header.st_other & entry_point) != 0 && it.header.st_shndx != SHN_UNDEF)
      found.push_back(read_kernel(file, i));
  }
  return found;
}

/// The symbols of a kernel and of the functions that it reaches in other sections, as it does after linking with -rdc.
inline std::vector<std::size_t> functions_of(const kernel& it) {
  const elf_file& elf = it.file->elf;
  std::vector<std::size_t> functions = {it.symbol_index};
  for (std::size_t next = 0; next < functions.size(); ++next) {
    for (const auto& use : elf.relocations(".text." + std::string(elf.symbols[functions[next]].name))) {
      const elf_file::symbol& callee = elf.symbols[use.symbol];
      if (callee.type() == STT_FUNC && elf.find(".text." + std::string(callee.name)) != nullptr &&
          std::count(functions.begin(), functions.end(), use.symbol) == 0)
        functions.push_back(use.symbol);
    }
  }
  return functions;
}

}  // namespace coalescing::detail::auditing
