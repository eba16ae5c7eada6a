// Gets kernels' listings from nvdisasm.
#pragma once

#include <coalesce/audit/binary/attribution.hpp>
#include <coalesce/audit/binary/cubin.hpp>

namespace coalescing::detail::auditing {

/// nvdisasm takes a quarter of a second to start, so one call serves all the wanted kernels of a cubin.
class disassembler {
 public:
  explicit disassembler(std::vector<const kernel*> wanted) : wanted_(std::move(wanted)) {}

  /// The kernel's own section comes first.
  listing listing_of(const kernel& it, bool needs_lines) {
    it.require_code();
    const std::string name = in_quotes(it.signature.name);
    if (it.file->is_debug_build())
      throw audit_error(name + " was compiled with -G, whose code and costs are not those of a release. " +
                        "Use -lineinfo instead");

    if (functions_.count(it.file.get()) == 0) functions_[it.file.get()] = disassemble(*it.file);

    listing whole;
    for (const std::size_t function : functions_of(it))
      whole.append(functions_[it.file.get()][std::string(it.file->elf.symbols[function].name)]);
    if (whole.instructions.empty()) throw audit_error("nvdisasm printed no instructions for " + name);
    const auto has_lines = [](const sass_instruction& each) { return !each.lines->empty(); };
    if (needs_lines && std::none_of(whole.instructions.begin(), whole.instructions.end(), has_lines))
      throw audit_error(name + " has no line information. Compile it with -lineinfo, which leaves the code as it is, " +
                        "or ask for an audit without lines (--no-lines)");
    attribute_lines(whole);
    return whole;
  }

 private:
  std::map<std::string, listing> disassemble(const cubin& file) const {
    std::set<std::string> symbols;
    for (const kernel* it : wanted_)
      if (it->file.get() == &file)
        for (const std::size_t function : functions_of(*it)) symbols.insert(std::to_string(function));
    const temporary_folder folder;
    write_file(folder.path() / "input.cubin", file.bytes);
    const tool_result result = run_tool(
        {"nvdisasm", "-c", "-gi", "-fun", joined({symbols.begin(), symbols.end()}, ","), "input.cubin"}, folder.path());
    if (!result.succeeded)
      throw audit_error("nvdisasm cannot read the code, which is damaged or from a newer toolkit: " + result.errors);
    std::map<std::string, listing> functions = read_listings(result.output);
    drop_inherited_lines(file.elf, functions);
    return functions;
  }

  /// A function without line information that is linked after one with it would inherit that function's last line.
  static void drop_inherited_lines(const elf_file& elf, std::map<std::string, listing>& functions) {
    std::set<std::string_view> with_lines;
    for (const auto& it : elf.relocations(".debug_line")) with_lines.insert(elf.symbols[it.symbol].name);
    for (auto& [symbol, text] : functions) {
      std::vector<sass_instruction>& all = text.instructions;
      if (all.empty() || with_lines.count(symbol) != 0 || all.front().lines != all.back().lines) continue;
      for (sass_instruction& it : all) it.lines = std::make_shared<std::vector<source_line>>();
    }
  }

  std::vector<const kernel*> wanted_;
  std::map<const cubin*, std::map<std::string, listing>> functions_;
};

}  // namespace coalescing::detail::auditing
