// One launch of a program: its kernel, shape and arguments, and the allocations that those point to.
#pragma once

#include <coalesce/audit/driver.hpp>
#include <coalesce/audit/program/memory.hpp>
#include <coalesce/audit/program/modules.hpp>

#include <cstdio>

namespace coalescing::detail::auditing::programs {

struct launch_request {
  loaded_module* module = nullptr;
  const kernel* code = nullptr;
  launch_shape shape;
  std::vector<std::string> arguments;

  /// The module's variables, then what the arguments point to, then what the kernel finds through pointers in those.
  std::vector<allocation> buffers;

  audit_launch with_shape(audit_launch settings) const {
    settings.grid = dimensions_of(shape.grid);
    settings.block = dimensions_of(shape.block);
    settings.dynamic_shared = shape.dynamic_shared;
    settings.cooperative = shape.is_cooperative != 0;
    if (shape.cluster[0] != 0) settings.cluster = dimensions_of(shape.cluster);
    return settings;
  }

  /// The position of the buffer that holds an address, or else of one that ends there; -1 if there is none.
  int buffer_at(address word) const {
    int found = -1;
    for (int i = 0; i < static_cast<int>(buffers.size()); ++i) {
      if (buffers[i].holds(word)) return i;
      if (buffers[i].start + buffers[i].size == word) found = i;
    }
    return found;
  }

  /// Whether any was new. On a GPU, the driver has all variables of a module in one allocation, which is left out.
  bool add(const std::vector<allocation>& more) {
    const std::size_t before = buffers.size();
    for (const allocation& it : more) {
      const auto overlaps = [&](const allocation& other) { return it.holds(other.start) || other.holds(it.start); };
      if (std::none_of(buffers.begin(), buffers.end(), overlaps)) buffers.push_back(it);
    }
    return buffers.size() != before;
  }

  /// Pointers are found by their values, so those in structs and in a lambda's captures are too.
  void add_argument_buffers(process_memory& memory) {
    std::vector<address> words, ends;
    for (const std::string& it : arguments)
      for_each_pointer(it, [&](std::size_t, address word) { words.push_back(word); });
    add(memory.find(words));
    if (memory.is_simulated()) return add_host_pointers();
    for (const address word : words)
      if (buffer_at(word) < 0) ends.push_back(word - 1);
    add(memory.find(ends));
  }

  /// Equal for launches that differ only in which allocations of the same sizes they use.
  std::string key() const {
    message it = message::of(code, shape);
    for (const std::string& argument : arguments) {
      std::string bytes = argument;
      for_each_pointer(argument, [&](std::size_t at, address word) {
        const int position = buffer_at(word);
        if (position < 0) return;
        it.put(std::array<std::uint64_t, 3>{it.bytes.size() + at, 1ULL * position, word - buffers[position].start});
        std::fill_n(&bytes[at], sizeof word, '\0');
      });
      it.put(bytes);
    }
    for (const allocation& each : buffers)
      it.put(
          std::array<std::uint64_t, 3>{each.size, each.start % 256, (each.is_freed ? 1U : 0U) + (each.data ? 2U : 0U)});
    return std::move(it.bytes);
  }

  /// Like --arguments, but a struct shows only its pointers: its padding differs from run to run, as addresses do.
  std::string arguments_as_text() const {
    std::vector<std::string> all;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::string& type = code->parameters[i].type;
      std::vector<std::string> pointers;
      for_each_pointer(arguments[i], [&](std::size_t, address word) {
        if (buffer_at(word) >= 0) pointers.push_back(pointer_as_text(buffers[buffer_at(word)], word));
      });
      const bool is_pointer = ends_with(type, "*") || starts_with(type, "pointer") || type.empty();
      if (is_pointer && pointers.size() == 1 && arguments[i].size() == sizeof(address)) {
        all.push_back(pointers[0]);
      } else if (const std::string number = number_as_text(arguments[i], type); !number.empty()) {
        all.push_back(number);
      } else {
        pointers.emplace_back("...");
        all.push_back("{" + joined(pointers, ";") + "}");
      }
    }
    return joined(all, ",");
  }

  /// Whether the kernel gets the buffer only through pointers to `const`.
  bool is_read_only(std::size_t position) const {
    bool is_given = false, is_writable = false;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      for_each_pointer(arguments[i], [&](std::size_t, address word) {
        if (buffer_at(word) != static_cast<int>(position)) return;
        (ends_with(code->parameters[i].type, " const*") ? is_given : is_writable) = true;
      });
    }
    return is_given && !is_writable;
  }

 private:
  /// The stand-in's GPU cannot reach the host's ordinary memory, so such a pointer gets a buffer of no bytes.
  void add_host_pointers() {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      for_each_pointer(arguments[i], [&](std::size_t, address word) {
        if (ends_with(code->parameters[i].type, "*") && word < first_device_address && buffer_at(word) < 0)
          buffers.push_back({range{word}, {}, nullptr});
      });
    }
  }

  static std::string pointer_as_text(const allocation& in, address word) {
    return "ptr" + (word == in.start ? "" : "+" + std::to_string(word - in.start)) + ":" + std::to_string(in.size);
  }

  /// Empty if the type is no number's.
  static std::string number_as_text(const std::string& bytes, const std::string& type) {
    long long whole = 0;
    if (bytes.empty() || bytes.size() > sizeof whole) return "";
    bytes.copy(reinterpret_cast<char*>(&whole), bytes.size());
    if (ends_with(type, "*") || type == "pointer") return whole == 0 ? "null" : "ptr";
    if (is_one_of(type, "float double")) {
      char text[32];
      const double real = bytes.size() == sizeof(float) ? record_at<float>(bytes, 0) : record_at<double>(bytes, 0);
      std::snprintf(text, sizeof text, "%g", real);
      return text;
    }
    if (!type.empty() && !is_one_of(type.substr(type.rfind(' ') + 1), "int long short char bool integer")) return "";
    return std::to_string(bytes.size() == sizeof(int) && !has(type, "unsigned") ? record_at<int>(bytes, 0) : whole);
  }
};

}  // namespace coalescing::detail::auditing::programs
