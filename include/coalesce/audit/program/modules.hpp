// The code that a program has loaded. Each module is read and disassembled once, however many processes load it.
#pragma once

#include <coalesce/audit/binary/disassembler.hpp>
#include <coalesce/audit/binary/input.hpp>
#include <coalesce/audit/program/protocol.hpp>

namespace coalescing::detail::auditing::programs {

/// The cubin of a fatbin that a GPU would run: the newest that is compatible, or else one compiled from the newest PTX.
inline std::string cubin_for_gpu(std::string_view fatbin, int architecture) {
  const temporary_folder folder;
  write_file(folder.path() / "input", fatbin);
  std::set<std::string> present;
  // The files are named like input.1.sm_90a.cubin. A suffix ties the code to one architecture, or to one family.
  const auto newest = [&](const char* option, const std::string& extension) {
    run_tool({"cuobjdump", option, "all", "input"}, folder.path());
    std::map<std::pair<int, std::string>, fs::path> usable;
    for (const fs::path& file : fs::directory_iterator(folder.path())) {
      if (file.extension() != extension || file.stem().extension().string().size() < 2) continue;
      const std::string name = file.stem().extension().string().substr(1);
      const int own = architecture_in(name);
      const bool is_portable = extension == ".ptx" && std::isdigit(static_cast<unsigned char>(name.back())) != 0;
      present.insert(name);
      if (is_portable ? own <= architecture : suitability(name, sm_name(architecture)) != 0) usable[{own, name}] = file;
    }
    return usable.empty() ? std::pair<std::string, fs::path>()
                          : std::pair(usable.rbegin()->first.second, usable.rbegin()->second);
  };
  if (const auto [name, file] = newest("--extract-elf", ".cubin"); !file.empty()) return read_file(file);
  const auto [name, ptx] = newest("--extract-ptx", ".ptx");
  if (present.empty())
    throw audit_error("cuobjdump finds no code in a module of the program. It may be from a newer toolkit");
  if (ptx.empty())
    throw audit_error("the program has code for " + joined({present.begin(), present.end()}, ", ") +
                      ", and the stand-in is a GPU of " + sm_name(architecture) + ". Choose its GPU with --arch");
  const std::string target = ends_with(name, "a") ? name : sm_name(architecture);
  const tool_result ptxas =
      run_tool({"ptxas", "-lineinfo", "-arch=" + target, ptx.string(), "-o", "compiled"}, folder.path());
  if (!ptxas.succeeded)
    throw audit_error("ptxas cannot compile the program's PTX for " + target + ":\n" + ptxas.errors);
  return read_file(folder.path() / "compiled");
}

class loaded_module {
 public:
  const std::shared_ptr<const cubin> file;
  std::vector<const elf_file::symbol*> variables;  // `__device__` and `__constant__`

  explicit loaded_module(std::shared_ptr<const cubin> its_file) : file(std::move(its_file)) {
    for (std::size_t i = 0; i < elf().symbols.size(); ++i) {
      const elf_file::symbol& it = elf().symbols[i];
      const elf_file::section* const home = elf().section_of(it);
      if (home == nullptr) continue;
      if (it.type() == STT_FUNC && (it.header.st_other & entry_point) != 0) entries_.emplace(it.name, i);
      if (it.type() == STT_OBJECT && it.header.st_size != 0 &&
          (starts_with(home->name, ".nv.global") || is_constant(it)))
        variables.push_back(&it);
    }
  }

  const elf_file& elf() const { return file->elf; }
  bool is_constant(const elf_file::symbol& it) const { return elf().section_of(it)->name == ".nv.constant3"; }

  const kernel& kernel_named(const std::string& symbol) {
    if (const auto found = kernels_.find(symbol); found != kernels_.end()) return found->second;
    if (entries_.count(symbol) == 0) throw audit_error("its module has no code for " + in_quotes(symbol));
    return kernels_.emplace(symbol, read_kernel(file, entries_.at(symbol))).first->second;
  }

  /// One call of nvdisasm disassembles a whole module. But a library's module may have hundreds of unused kernels, and
  /// one unreadable kernel fails the call. In those cases each kernel is disassembled separately.
  const listing& listing_of(const kernel& it) {
    if (const auto found = listings_.find(&it); found != listings_.end()) return found->second;
    std::optional<listing> text;
    if (reads_whole_ && is_worth_reading_whole()) {
      try {
        if (!whole_) whole_.emplace(all_kernels());
        text = whole_->listing_of(it, false);
      } catch (const audit_error&) {
        reads_whole_ = !listings_.empty();
      }
    }
    return listings_.emplace(&it, text ? std::move(*text) : disassembler({&it}).listing_of(it, false)).first->second;
  }

  kernel_facts facts_of(const kernel& it) const {
    kernel_facts facts;
    facts.architecture = file->architecture();
    facts.virtual_architecture = virtual_architecture();
    facts.most_threads = static_cast<int>(it.most_threads[0] * it.most_threads[1] * it.most_threads[2]);
    if (it.has_cluster_size && !it.grid_counts_clusters) facts.cluster = it.cluster;
    const std::uint64_t reserved = facts.architecture >= 90 ? 1024 : 0;
    facts.shared_bytes = std::max(it.static_shared, reserved) - reserved;
    facts.constant_bytes = elf().contents(elf().find(".nv.constant3")).size();

    facts.registers = static_cast<int>(it.registers);

    constexpr unsigned char frame_size = 0x11, num_barriers = 0x4c;  // after EIATTR_
    for_each_attribute(elf().contents(elf().find(".nv.info")), [&](unsigned char name, std::string_view value) {
      if (name == frame_size && record_at<unsigned>(value, 0) == it.symbol_index)
        facts.local_bytes = record_at<unsigned>(value, 4);
    });
    for_each_attribute(elf().contents(elf().find(".nv.info." + it.symbol)),
                       [&](unsigned char name, std::string_view value) {
                         if (name == num_barriers) facts.barriers = record_at<unsigned char>(value, 0);
                       });
    return facts;
  }

 private:
  static constexpr unsigned char entry_point = 0x10;  // STO_CUDA_ENTRY

  /// The PTX's target, by which CUB picks its tuning. It moved from the header to a note with version 8 of the format.
  int virtual_architecture() const {
    if (elf().header.e_ident[EI_ABIVERSION] < 8) return static_cast<int>(elf().header.e_flags >> 16 & 0xff);
    const std::string_view note = elf().contents(elf().find(".note.nv.cuinfo"));
    return note.size() >= 28 ? record_at<std::uint16_t>(note, 26) : file->architecture();
  }

  /// Code with line information is the user's own, and likely to be launched.
  bool is_worth_reading_whole() const {
    std::uint64_t bytes = 0;
    for (const elf_file::section& it : elf().sections) bytes += starts_with(it.name, ".text.") ? it.header.sh_size : 0;
    return entries_.size() > 1 && bytes <= (elf().find(".debug_line") != nullptr ? 4096U : 128U) << 10;
  }

  std::vector<const kernel*> all_kernels() {
    std::vector<const kernel*> all;
    for (const auto& [symbol, index] : entries_) all.push_back(&kernel_named(symbol));
    return all;
  }

  std::map<std::string, std::size_t> entries_;
  std::map<std::string, kernel> kernels_;
  std::optional<disassembler> whole_;
  bool reads_whole_ = true;
  std::map<const kernel*, listing> listings_;
};

class module_cache {
 public:
  /// `image` is a cubin, or a fatbin to run on a GPU of that architecture.
  loaded_module& load(std::string_view image, int architecture) {
    std::unique_ptr<loaded_module>& it = modules_[{std::hash<std::string_view>()(image), image.size()}];
    if (!it)
      it = std::make_unique<loaded_module>(std::make_shared<const cubin>(
          elf_file::has_magic(image) ? std::string(image) : cubin_for_gpu(image, architecture)));
    return *it;
  }

 private:
  std::map<std::pair<std::size_t, std::size_t>, std::unique_ptr<loaded_module>> modules_;
};

}  // namespace coalescing::detail::auditing::programs
