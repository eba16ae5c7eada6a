// Finds the machine code of a `__global__` function in the running program. The CUDA runtime cannot say without a
// driver, but the function's address is that of a host stub whose symbol has the kernel's name.
#pragma once

#include <coalesce/audit/binary/disassembler.hpp>
#include <coalesce/audit/binary/input.hpp>

#include <link.h>

#include <cstdint>
#include <mutex>

namespace coalescing::detail::auditing {

/// The executable or library that holds an address, and the address as its symbols have it.
struct place_in_module {
  std::uintptr_t address;
  std::string path;
};

inline place_in_module module_at(std::uintptr_t address) {
  place_in_module found{address, ""};
  const auto visit = [](dl_phdr_info* module, std::size_t /*size*/, void* context) {
    auto& wanted = *static_cast<place_in_module*>(context);
    for (int i = 0; i < module->dlpi_phnum; ++i) {
      const auto& segment = module->dlpi_phdr[i];
      if (segment.p_type != PT_LOAD || wanted.address - module->dlpi_addr - segment.p_vaddr >= segment.p_memsz)
        continue;
      wanted = {wanted.address - module->dlpi_addr,
                *module->dlpi_name != '\0' ? module->dlpi_name : fs::read_symlink("/proc/self/exe").string()};
      return 1;
    }
    return 0;
  };
  if (dl_iterate_phdr(visit, &found) == 0) throw audit_error("the kernel to audit is not a function of this program");
  return found;
}

struct disassembled_kernel {
  kernel code;
  listing text;
};

/// Compares demangled names, since the stub of a `static` kernel is mangled as such and its code is not.
inline disassembled_kernel read_own_kernel(std::uintptr_t function, const std::string& architecture, bool needs_lines) {
  const place_in_module place = module_at(function);
  const std::string bytes = read_file(place.path);
  std::set<std::string> names;
  for (const elf_file::symbol& it : elf_file(bytes).symbols)
    if (it.type() == STT_FUNC && it.header.st_value == place.address)
      names.insert(demangled(std::string(it.name)).text());
  if (names.empty())
    throw audit_error(in_quotes(place.path) + " has no symbol for the kernel to audit. Do not strip it");

  const std::vector<kernel> kernels = kernels_in(place.path, architecture);
  std::vector<const kernel*> found;
  for (const kernel& it : kernels)
    if (names.count(it.signature.text()) != 0) found.push_back(&it);
  if (found.empty())
    throw audit_error(in_quotes(*names.begin()) + " is no kernel that " + in_quotes(place.path) + " has code for");
  if (found.size() > 1)
    throw audit_error("several source files have different code for a kernel " + in_quotes(*names.begin()) +
                      ". Rename one");
  return {*found[0], disassembler(found).listing_of(*found[0], needs_lines)};
}

/// A test usually audits one kernel many times, and reading it takes half a second.
inline const disassembled_kernel& own_kernel(std::uintptr_t function, const std::string& architecture,
                                             bool needs_lines) {
  static std::mutex mutex;
  static std::map<std::tuple<std::uintptr_t, std::string, bool>, disassembled_kernel> known;
  const std::lock_guard lock(mutex);
  const auto key = std::tuple(function, architecture, needs_lines);
  if (known.count(key) == 0) known.emplace(key, read_own_kernel(function, architecture, needs_lines));
  return known.at(key);
}

}  // namespace coalescing::detail::auditing
