// The allocations of a process that runs on the stand-in. No address is used twice, so a use after free is always seen.
#pragma once

#include <coalesce/audit/program/modules.hpp>
#include <coalesce/audit/program/simulated_contents.hpp>

namespace coalescing::detail::auditing::programs {

class simulated_memory : public process_memory {
 public:
  std::uint64_t turn = 1;  // advanced for each message of the program

  simulated_memory(channel& program, bool starts_as_zeros) : program_(program), starts_as_zeros_(starts_as_zeros) {}

  bool is_simulated() const override { return true; }

  /// Empty if there is no room, or if host memory is registered twice.
  allocation allocate(range place, std::string_view symbol = {}) {
    std::shared_ptr<contents> data;
    if (place.is_on_host()) {
      const auto next = all_.lower_bound(place.start);
      if (locate(place.start, 1) != nullptr || (next != all_.end() && place.holds(next->first))) return {};
      data = std::make_shared<mirrored_contents>(place, program_, turn);
    } else {
      // The first few thousand lie so far apart that an index which overflows 32 bits stays nearest to its own.
      const std::uint64_t gap = all_.size() < 4096 ? 4 * reach : largest_piece;
      if (!is_device_address(next_ + place.size + 2 * gap)) return {};
      place.start = std::exchange(next_, next_ + (place.size / largest_piece + 1) * largest_piece + gap);
      data = std::make_shared<simulated_contents>(place, starts_as_zeros_);
    }
    return all_[place.start] = {place, symbol, std::move(data)};
  }

  /// Empty unless a live allocation starts there.
  range release(address start) {
    const auto found = all_.find(start);
    if (found == all_.end() || found->second.is_freed || !found->second.symbol.empty()) return {};
    const range before = found->second;
    found->second.is_freed = true;
    found->second.data = nullptr;
    if (before.kind == residence::registered) all_.erase(found);
    return before;
  }

  /// As `cudaDeviceReset` does. The variables are set anew by `initialise`.
  void release_device_memory() {
    for (auto& [start, it] : all_)
      if (it.kind == residence::device) release(start);
  }

  /// Null unless all the bytes are in one live allocation.
  const allocation* locate(address start, std::uint64_t size) const {
    const auto after = all_.upper_bound(start);
    const allocation* const it = after != all_.begin() ? &std::prev(after)->second : nullptr;
    return it != nullptr && !it->is_freed && it->holds(start, size) ? it : nullptr;
  }

  /// A pointer into device memory may lie some way outside its allocation.
  std::vector<allocation> find(const std::vector<address>& words) override {
    std::vector<allocation> found;
    for (const address word : words) {
      if (all_.empty() || word + reach < all_.begin()->first || word > next_) continue;
      const allocation* nearest = nullptr;
      std::uint64_t least = is_device_address(word) ? reach : 1;
      const auto consider = [&](const allocation& it) {
        const std::uint64_t distance = word < it.start ? it.start - word : word - std::min(word, it.start + it.size);
        if (distance >= least) return;
        least = distance;
        nearest = &it;
      };
      const auto after = all_.upper_bound(word);
      if (after != all_.begin()) consider(std::prev(after)->second);
      if (after != all_.end()) consider(after->second);
      if (nearest != nullptr && (found.empty() || found.back().start != nearest->start)) found.push_back(*nearest);
    }
    return found;
  }

  /// `managed` has the addresses of those that the host can reach.
  std::vector<allocation> allocate_variables(const loaded_module& code, const std::map<std::string, address>& managed) {
    std::vector<allocation> variables;
    for (const elf_file::symbol* it : code.variables) {
      const auto place = managed.find(std::string(it->name));
      variables.push_back(allocate(place != managed.end() ? range{place->second, it->header.st_size, residence::managed}
                                                          : range{0, it->header.st_size, residence::variable},
                                   it->name));
      if (!variables.back().data) throw audit_error("the stand-in has no room for the variable " + in_quotes(it->name));
    }
    initialise(code, variables);
    return variables;
  }

  /// As the loader does. The address of a function stays unknown.
  static void initialise(const loaded_module& code, const std::vector<allocation>& variables) {
    const elf_file& elf = code.elf();
    for (std::size_t i = 0; i < variables.size(); ++i) {
      const Elf64_Sym& own = code.variables[i]->header;
      const elf_file::section* const home = elf.section_of(*code.variables[i]);
      simulated_contents& data = simulated(variables[i]);
      if (elf.contents(home).empty()) {
        data.clear();
        continue;
      }
      data.write(0, part_of(elf.contents(home), own.st_value, own.st_size), {});
      for (const elf_file::relocation& it : elf.relocations(home->name)) {
        if (it.offset < own.st_value || it.offset + 8 > own.st_value + own.st_size) continue;
        const auto target = std::find(code.variables.begin(), code.variables.end(), &elf.symbols[it.symbol]);
        const bool is_known = target != code.variables.end();
        const address value = is_known ? variables[target - code.variables.begin()].start + it.addend : 0;
        data.write(it.offset - own.st_value, message::of(value).bytes,
                   std::string(8, is_known ? written_buffer::exact : written_buffer::unknown));
      }
    }
  }

 private:
  static constexpr std::uint64_t reach = 1ULL << 32;

  channel& program_;
  const bool starts_as_zeros_;
  std::map<address, allocation> all_;
  address next_ = first_device_address + 4 * reach;
};

}  // namespace coalescing::detail::auditing::programs
