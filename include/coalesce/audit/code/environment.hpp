// What a kernel finds when it starts: its constant banks, and the buffers and variables in global memory.
#pragma once

#include <coalesce/audit/binary/cubin.hpp>
#include <coalesce/audit/code/program.hpp>
#include <coalesce/audit/launch.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

/// A bank is at most 64 KiB.
class constant_bank {
 public:
  static constexpr std::size_t capacity = 1 << 16;

  void set(std::size_t offset, std::string_view bytes) {
    if (offset > capacity || bytes.size() > capacity - offset) throw audit_error("a constant bank is damaged");
    if (bytes_.size() < offset + bytes.size()) bytes_.resize(offset + bytes.size());
    for (const char byte : bytes) bytes_[offset++] = static_cast<unsigned char>(byte);
  }
  template <class Number>
  void set_number(std::size_t offset, Number number) {
    set(offset, {reinterpret_cast<const char*>(&number), sizeof number});
  }
  void forget(std::size_t offset, std::size_t size) {
    for (std::size_t at = offset; at < bytes_.size() && at - offset < size; ++at) bytes_[at].reset();
  }

  /// Up to four bytes, if all are known.
  std::optional<word> read(std::uint64_t offset, int size) const {
    word bits = 0;
    for (int i = 0; i < size; ++i) {
      if (offset >= bytes_.size() || offset + i >= bytes_.size() || !bytes_[offset + i]) return {};
      bits |= word{*bytes_[offset + i]} << 8 * i;
    }
    return bits;
  }

 private:
  std::vector<std::optional<unsigned char>> bytes_;
};

class environment {
 public:
  const kernel& code;
  const audit_launch& launch;
  const int architecture;
  const word reserved_shared;  // the system's bytes before the kernel's own
  std::array<constant_bank, 32> banks;
  std::vector<buffer> buffers;  // those of the launch, and then the `__device__` variables
  std::vector<std::string> external_functions;
  std::vector<std::string> initialised_constants;  // whose first values are taken to hold still

  /// `arguments` has the bytes of each parameter.
  environment(const kernel& it, const audit_launch& given, const std::vector<std::string>& arguments)
      : code(it),
        launch(given),
        architecture(it.file->architecture()),
        reserved_shared(architecture >= 90 ? 1024 : 0),
        buffers(given_to(given).buffers),
        unused_(given_to(given).variables) {
    set_launch(arguments);
    for (const elf_file::symbol& symbol : elf().symbols) add_device_variable(symbol);
    for (const int bank : {2, 3, 4})
      for (const std::string& owner : {std::string(), "." + it.symbol}) load_bank(bank, owner);
    if (!unused_.empty())
      throw audit_error("no __constant__ or __device__ variable is named " + in_quotes(unused_.begin()->first) +
                        " in the code of " + in_quotes(it.signature.name));
  }

  long long shared_size() const {
    return static_cast<long long>(std::max<std::uint64_t>(code.static_shared, reserved_shared) - reserved_shared +
                                  launch.dynamic_shared);
  }

  std::optional<std::uint64_t> address_of(const std::string& variable) const {
    const auto found = addresses_.find(variable);
    return found == addresses_.end() ? std::nullopt : std::optional(found->second);
  }

  /// The index of the nearest buffer; -1 for an address that is near none, such as a real device pointer.
  int buffer_near(std::uint64_t address) const {
    const std::uint64_t index = (address - first_buffer_address + largest_buffer) >> buffer_spacing_bits;
    return index < buffers.size() ? static_cast<int>(index) : -1;
  }

  /// Why a bank's byte is unknown: it is the driver's, or of a variable that the host fills.
  static doubt::reason doubt_about(int bank) { return bank == 3 ? doubt::reason::contents : doubt::reason::gpu_state; }

 private:
  const elf_file& elf() const { return code.file->elf; }

  /// The driver's part of bank 0 moved with sm_100.
  void set_launch(const std::vector<std::string>& arguments) {
    constant_bank& bank = banks[0];
    const bool is_new = architecture >= 100;
    const dimensions block = launch.block, grid = launch.grid;
    bank.set_number(is_new ? 0x360 : 0x0, std::array{block.x, block.y, block.z});
    bank.set_number(is_new ? 0x370 : 0xc, std::array{grid.x, grid.y, grid.z});
    if (!is_new) bank.set_number(0x18, std::uint64_t{shared_window} << 32);
    bank.set_number(is_new ? 0x2f8 : 0x20, std::uint64_t{local_window} << 32);
    bank.set_number(is_new ? 0x37c : 0x28, stack_top);
    bank.set_number(is_new ? 0x2ac : 0x2c, static_cast<word>(launch.dynamic_shared));
    for (std::size_t i = 0; i < arguments.size(); ++i)  // with padding, since a `short` is read as four bytes
      bank.set(code.parameter_base + code.parameters[i].offset, arguments[i] + std::string(3, '\0'));
  }

  /// Whether the user gave a variable's first bytes, which then replace those in `bytes`.
  bool take_given(const elf_file::symbol& symbol, std::string& bytes) {
    const std::string name = demangled(std::string(symbol.name)).name;
    for (const auto& [given_name, contents] : given_to(launch).variables) {
      if (given_name != name && !ends_with(name, "::" + given_name)) continue;
      if (contents->size() > symbol.header.st_size)
        throw audit_error(in_quotes(name) + " has " + counted(static_cast<long long>(symbol.header.st_size), "byte") +
                          ", and " + std::to_string(contents->size()) + " were given for it");
      bytes.replace(0, contents->size(), *contents);
      unused_.erase(given_name);
      return true;
    }
    return false;
  }

  void add_device_variable(const elf_file::symbol& symbol) {
    const elf_file::section* home = elf().section_of(symbol);
    if (symbol.type() != STT_OBJECT || home == nullptr || !starts_with(home->name, ".nv.global")) return;
    const std::string_view image = elf().contents(home);
    std::string bytes(image.empty() ? image : part_of(image, symbol.header.st_value, symbol.header.st_size));
    bool holds_addresses = false;
    for (const auto& entry : elf().relocations(home->name))
      holds_addresses = holds_addresses || entry.offset - symbol.header.st_value < symbol.header.st_size;

    buffer it{demangled(std::string(symbol.name)).name, symbol.header.st_size, nullptr};
    if (take_given(symbol, bytes) || (launch.zero_memory && !image.empty()))
      it.contents = std::make_shared<const std::string>(std::move(bytes));
    it.is_opaque = holds_addresses;
    addresses_[std::string(symbol.name)] = buffer_address(buffers.size());
    buffers.push_back(std::move(it));
  }

  /// Bank 2 holds jump tables, 3 the `__constant__` variables, and 4 the addresses of variables and functions.
  void load_bank(int number, const std::string& owner) {
    const std::string name = ".nv.constant" + std::to_string(number) + owner;
    const elf_file::section* section = elf().find(name);
    if (section == nullptr) return;
    constant_bank& bank = banks[number];
    const std::string_view image = elf().contents(section);
    bank.set(0, image);
    for (const elf_file::symbol& symbol : elf().symbols) {
      if (number != 3 || symbol.type() != STT_OBJECT || elf().section_of(symbol) != section) continue;
      std::string bytes(part_of(image, symbol.header.st_value, symbol.header.st_size));
      if (take_given(symbol, bytes)) {
        bank.set(symbol.header.st_value, bytes);
      } else if (bytes.find_first_not_of('\0') != std::string::npos) {
        initialised_constants.push_back(demangled(std::string(symbol.name)).name);
      } else if (!launch.zero_memory) {  // one without an initialiser is there for the host to fill
        bank.forget(symbol.header.st_value, bytes.size());
      }
    }
    for (const auto& entry : elf().relocations(name)) {
      const elf_file::symbol& symbol = elf().symbols[entry.symbol];
      bank.forget(entry.offset, 8);
      if (const auto address = address_of(std::string(symbol.name))) {
        bank.set_number(entry.offset, *address + entry.addend);
      } else if (symbol.type() == STT_FUNC && symbol.header.st_shndx == SHN_UNDEF) {
        bank.set_number(entry.offset, std::uint64_t{external_window} << 32 | external_functions.size());
        external_functions.emplace_back(symbol.name);
      }
    }
  }

  std::map<std::string, std::uint64_t> addresses_;
  std::map<std::string, std::shared_ptr<const std::string>> unused_;
};

}  // namespace coalescing::detail::auditing
