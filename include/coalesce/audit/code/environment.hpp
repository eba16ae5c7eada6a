// What a kernel finds when it starts: its constant banks, and the buffers and variables in global memory.
#pragma once

#include <coalesce/audit/binary/cubin.hpp>
#include <coalesce/audit/code/program.hpp>
#include <coalesce/audit/launch.hpp>

#include <cmath>
#include <cstdint>

namespace coalescing::detail::auditing {

inline dimensions place_of(long long number, dimensions size) {
  if (number >= 0 && number < size.x) return {static_cast<unsigned>(number), 0, 0};  // divisions are slow
  return {static_cast<unsigned>(number % size.x), static_cast<unsigned>(number / size.x % size.y),
          static_cast<unsigned>(number / size.x / size.y)};
}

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

  long long size() const { return static_cast<long long>(bytes_.size()); }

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
  const word reserved_shared;          // the system's bytes before the kernel's own
  const dimensions cluster, clusters;  // the blocks of one, and how many the grid has
  std::array<constant_bank, 32> banks;
  std::vector<buffer> buffers;  // those of the launch, the `__device__` variables, and then the driver's
  std::map<int, std::shared_ptr<const std::string>> initial_values;  // of those variables, by their buffers
  std::vector<std::string> external_functions;
  std::vector<std::string> initialised_constants;  // assumed to keep their initial values

  /// `arguments` has the bytes of each parameter.
  environment(const kernel& it, const audit_launch& given, const std::vector<std::string>& arguments)
      : code(it),
        launch(given),
        architecture(it.file->architecture()),
        reserved_shared(architecture >= 90 ? 1024 : 0),
        cluster(given.cluster.value_or(dimensions(it.cluster[0], it.cluster[1], it.cluster[2]))),
        clusters(given.grid.x / cluster.x, given.grid.y / cluster.y, given.grid.z / cluster.z),
        buffers(given_to(given).buffers),
        unused_(given_to(given).variables) {
    for (std::size_t index = 0; index < buffers.size(); ++index) {
      if (buffers[index].address != 0) real_buffers_[buffers[index].address] = static_cast<int>(index);
      if (buffers[index].address == 0) buffers[index].address = buffer_address(index);
    }
    for (const elf_file::symbol& symbol : elf().symbols) add_device_variable(symbol);
    set_launch(arguments);
    if (architecture >= 90) set_cluster();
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

  /// The check for races places tensor memory after shared memory.
  long long tensor_memory_start() const { return (shared_size() / 128 + 1) * 128; }

  std::optional<std::uint64_t> address_of(const std::string& variable) const {
    const auto found = addresses_.find(variable);
    return found == addresses_.end() ? std::nullopt : std::optional(found->second);
  }

  /// The index of the nearest buffer; -1 for an address that is near none, such as a real pointer that was not given.
  int buffer_near(std::uint64_t address) const {
    const int index = made_up_buffer_near(address);
    return index >= 0 || real_buffers_.empty() ? index : real_buffer_near(address);
  }

  /// The same among the buffers whose addresses the audit chose, which no index of 32 bits can leave.
  int made_up_buffer_near(std::uint64_t address) const {
    const std::uint64_t index = (address - first_buffer_address + buffer_reach) >> buffer_spacing_bits;
    return index < buffers.size() ? static_cast<int>(index) : -1;
  }

  /// The last two buffers are the parameters and the workspace of grid.sync().
  bool is_drivers(int index) const { return index >= static_cast<int>(buffers.size()) - 2; }
  bool is_parameters(int index) const { return index == static_cast<int>(buffers.size()) - 2; }

  /// The number in the grid of a cluster's block.
  long long block_of(long long cluster_number, int rank) const {
    const dimensions outer = place_of(cluster_number, clusters), inner = place_of(rank, cluster);
    return 1LL * outer.x * cluster.x + inner.x +
           launch.grid.x *
               (1LL * outer.y * cluster.y + inner.y + 1LL * launch.grid.y * (outer.z * cluster.z + inner.z));
  }

  long long cluster_of(long long block) const {
    const dimensions place = place_of(block, launch.grid);
    return place.x / cluster.x + clusters.x * (place.y / cluster.y + 1LL * clusters.y * (place.z / cluster.z));
  }

  /// Whether an indexed load stays among the `__constant__` variables, or among the parameters if it starts there.
  bool holds_constant(int bank, long long start, long long address, int width) const {
    const auto base = static_cast<long long>(code.parameter_base);
    if (bank == 0 && start >= base) return address >= base && address + width <= base + (parameter_bytes() + 3) / 4 * 4;
    return bank != 3 || (address >= 0 && address + width <= (banks[3].size() + 3) / 4 * 4);
  }

  long long parameter_bytes() const {
    return code.parameters.empty()
               ? 0
               : static_cast<long long>(code.parameters.back().offset + code.parameters.back().size);
  }

  /// Why a bank's byte is unknown: it is the driver's, or of a variable that the host fills.
  static doubt::reason doubt_about(int bank) { return bank == 3 ? doubt::reason::contents : doubt::reason::gpu_state; }

 private:
  static constexpr std::uint64_t buffer_reach = 1ULL << (buffer_spacing_bits - 1), real_buffer_reach = 1ULL << 33;

  const elf_file& elf() const { return code.file->elf; }

  int real_buffer_near(std::uint64_t address) const {
    const auto above = real_buffers_.upper_bound(address);
    const std::uint64_t to_above = above == real_buffers_.end() ? real_buffer_reach : above->first - address;
    if (above != real_buffers_.begin()) {
      const auto& [start, index] = *std::prev(above);
      const std::uint64_t end = start + buffers[index].size.value_or(0);
      if (address < end || address - end < std::min(to_above, real_buffer_reach)) return index;
    }
    return to_above < real_buffer_reach ? above->second : -1;
  }

  std::uint64_t add_buffer(buffer it) {
    it.address = buffer_address(buffers.size());
    return buffers.emplace_back(std::move(it)).address;
  }

  /// The code divides a block's index by the cluster's size as a product with a float, which it then truncates.
  void set_cluster() {
    const bool is_new = architecture >= 100;
    const auto reciprocal = [](unsigned size) {
      const float nearest = 1.0F / static_cast<float>(size);
      return double{nearest} * size < 1 ? std::nextafter(nearest, 1.0F) : nearest;
    };
    constant_bank& bank = banks[0];
    bank.set_number(is_new ? 0x36c : 0x140, word{cluster.count() > 1});
    bank.set_number(is_new ? 0x2a0 : 0x144, std::array{cluster.x, cluster.y, cluster.z});
    bank.set_number(is_new ? 0x2b0 : 0x150,
                    std::array{reciprocal(cluster.x), reciprocal(cluster.y), reciprocal(cluster.z)});
    bank.set_number(is_new ? 0x2c0 : 0x15c, std::array{clusters.x, clusters.y, clusters.z});
    bank.set_number(is_new ? 0x2cc : 0x188, static_cast<word>(cluster.count()));
    bank.set_number(is_new ? 0x27c : 0x6c, word{0x100});  // cooperative groups' part of the reserved shared memory
    bank.set_number(is_new ? 0x16c : 0x114, reserved_shared);
  }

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

    // A __grid_constant__ parameter also has a generic address.
    std::string all(parameter_bytes(), '\0');
    for (std::size_t i = 0; i < arguments.size(); ++i)
      all.replace(code.parameters[i].offset, arguments[i].size(), arguments[i]);
    const std::size_t misalignment = code.parameter_base % 256;
    all.insert(0, misalignment, '\0');
    const std::uint64_t parameters = add_buffer({"the parameters", all.size(), bytes_of(all)}) + misalignment;
    if (architecture >= 90) bank.set_number(is_new ? 0x348 : 0x198, parameters);

    // grid.sync() counts blocks in a word of the driver's, whose address has its high half first.
    const std::uint64_t workspace = add_buffer({"the workspace of grid.sync()", 8, bytes_of(std::string(8, '\0'))});
    bank.set_number(is_new               ? 0x254
                    : architecture >= 90 ? 0x44
                                         : 0x8c,
                    std::array{word(workspace >> 32), word(workspace)});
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

  const buffer* buffer_for(const elf_file::symbol& symbol) const {
    const auto found = std::find_if(buffers.begin(), buffers.end(), [&](auto& it) { return it.symbol == symbol.name; });
    return found == buffers.end() || symbol.name.empty() ? nullptr : &*found;
  }

  /// Fills a `__constant__` variable from the buffer that stands for it.
  static void copy_to_bank(const buffer& given, const elf_file::symbol& symbol, constant_bank& bank) {
    for (std::uint64_t at = 0; at < symbol.header.st_size; ++at) {
      const page_view page = given.pages ? given.pages(at / page_view::size) : page_view{};
      const std::size_t inside = at % page_view::size;
      if (page.bytes != nullptr && (page.known == nullptr || page.known[inside] != 0)) {
        bank.set_number(symbol.header.st_value + at, page.bytes[inside]);
      } else {
        bank.forget(symbol.header.st_value + at, 1);
      }
    }
  }

  void add_device_variable(const elf_file::symbol& symbol) {
    const elf_file::section* home = elf().section_of(symbol);
    if (symbol.type() != STT_OBJECT || home == nullptr || !starts_with(home->name, ".nv.global")) return;
    if (const buffer* given = buffer_for(symbol)) {
      addresses_[std::string(symbol.name)] = given->address;
      return;
    }
    const std::string_view image = elf().contents(home);
    std::string bytes(image.empty() ? image : part_of(image, symbol.header.st_value, symbol.header.st_size));
    bool holds_addresses = false;
    for (const auto& entry : elf().relocations(home->name))
      holds_addresses = holds_addresses || entry.offset - symbol.header.st_value < symbol.header.st_size;

    buffer it{demangled(std::string(symbol.name)).name, symbol.header.st_size, nullptr};
    initial_values[static_cast<int>(buffers.size())] = bytes_of(bytes);
    if (take_given(symbol, bytes) || (launch.zero_memory && !image.empty()))
      it.contents = std::make_shared<const std::string>(std::move(bytes));
    it.is_opaque = holds_addresses;
    addresses_[std::string(symbol.name)] = add_buffer(std::move(it));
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
      if (const buffer* given = buffer_for(symbol)) {
        copy_to_bank(*given, symbol, bank);
      } else if (take_given(symbol, bytes)) {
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

  std::map<std::uint64_t, int> real_buffers_;  // by address
  std::map<std::string, std::uint64_t> addresses_;
  std::map<std::string, std::shared_ptr<const std::string>> unused_;
};

}  // namespace coalescing::detail::auditing
