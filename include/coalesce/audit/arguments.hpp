// A kernel's arguments, from text such as `ptr:4096, {ptr; 3; i64:7}, 0.5` to the bytes of each parameter.
#pragma once

#include <coalesce/audit/binary/cubin.hpp>
#include <coalesce/audit/binary/system.hpp>
#include <coalesce/audit/code/number_formats.hpp>
#include <coalesce/audit/launch.hpp>
#include <coalesce/audit/tensor_map_text.hpp>

#include <cstdint>

namespace coalescing::detail::auditing {

class argument_reader {
 public:
  /// Buffers are added to `memory`. Files are looked for from `folder`, and are noted in `files_read`.
  argument_reader(given_memory& memory, fs::path folder, std::vector<fs::path>* files_read = nullptr)
      : memory_(memory), folder_(std::move(folder)), files_read_(files_read) {}

  std::vector<std::string> read(const kernel& it, std::string_view text) {
    it.require_code();
    const std::vector<std::string_view> parts = split(text, ",", "{}");
    if (parts.size() != it.parameters.size()) throw wrong_count(it, parts.size());
    std::vector<std::string> all;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      try {
        const std::size_t buffers = memory_.buffers.size();
        all.push_back(starts_with(parts[i], "{") ? whole_struct(parts[i], it, i)
                                                 : argument(parts[i], it.parameters[i]));
        if (memory_.buffers.size() > buffers) first_buffers_[static_cast<long long>(i) + 1] = buffers;
      } catch (const audit_error& problem) {
        throw audit_error("argument " + described(it, i) + " of " + in_quotes(it.signature.name) + ": " +
                          problem.what());
      }
    }
    return all;
  }

  /// The bytes of `{1; 2; 3}`, of one number, or of `@file`.
  std::string contents(std::string_view text) { return consume(text, "@") ? file(text) : field(text, 0).bytes; }

  /// "2 (const float*)".
  static std::string described(const kernel& it, std::size_t position) {
    return std::to_string(position + 1) + " (" + type_of(it.parameters[position]) + ")";
  }

  static std::string type_of(const parameter& it) {
    const std::string size = counted(static_cast<long long>(it.size), "byte");
    return it.type.empty() ? size : is_one_of(it.type, "integer struct") ? it.type + " of " + size : it.type;
  }

 private:
  struct laid_out {
    std::string bytes;
    std::size_t alignment;
    std::vector<bool> is_padding = std::vector<bool>(bytes.size());

    void pad_to(std::size_t multiple) {
      bytes.resize((bytes.size() + multiple - 1) / multiple * multiple);
      is_padding.resize(bytes.size(), true);
    }
  };

  std::string file(std::string_view name) {
    if (files_read_ != nullptr) files_read_->push_back(folder_ / name);
    return read_file(folder_ / name);
  }

  static audit_error wrong_count(const kernel& it, std::size_t given) {
    const std::size_t wanted = it.parameters.size();
    std::vector<std::string> listed;
    for (std::size_t i = given < wanted ? given : 0; i < wanted; ++i) listed.push_back(described(it, i));
    const std::string counts =
        in_quotes(it.signature.name) + " takes " + counted(static_cast<long long>(wanted), "argument") + ", and " +
        (given == 0 ? "none" : std::to_string(given)) + (given == 1 ? " was" : " were") + " given";
    return audit_error(counts +
                       (wanted == 0 ? "" : (given < wanted ? ". Missing: " : ". They are: ") + joined(listed, ", ")));
  }

  static laid_out bytes_of_number(std::uint64_t bits, std::size_t size) {
    return {std::string(reinterpret_cast<const char*>(&bits), size), size};
  }

  /// A signed and an unsigned integer have the same bits, so either reading may fit.
  static laid_out number(std::string_view text, format type) {
    const int bits = bits_of(type);
    const auto whole = text == "true" ? 1 : text == "false" ? 0 : to_integer(text);
    const auto real = to_real(ends_with(text, "f") && !ends_with(text, "inf") ? text.substr(0, text.size() - 1) : text);
    if (!whole && !real)
      throw audit_error(in_quotes(text) + " is not a number, ptr, ptr:BYTES, ptr:@FILE or a {struct}");
    if (is_float(type)) return bytes_of_number(encode(type, real ? *real : static_cast<long double>(*whole)), bits / 8);
    if (!whole) throw audit_error(in_quotes(text) + " is not an integer" + (bits == 64 ? " of 64 bits" : ""));
    if (bits < 64 &&
        (*whole >= 1LL << bits || *whole < -(1LL << (bits - 1)) || (*whole < 0 && !starts_with(text, "-"))))
      throw audit_error(std::string(text) + " does not fit " + counted(bits / 8, "byte"));
    return bytes_of_number(static_cast<std::uint64_t>(*whole), bits / 8);
  }

  static bool is_pointer(std::string_view text) {
    return text == "null" || text == "ptr" || starts_with(text, "ptr:") || starts_with(text, "ptr+") ||
           starts_with(text, "same:");
  }

  /// ARGUMENT[+OFFSET]: into the first buffer of an earlier argument.
  laid_out same_buffer(std::string_view text) const {
    const std::vector<std::string_view> parts = split(text, "+");
    const auto found = first_buffers_.find(parts.empty() ? 0 : to_integer(parts[0]).value_or(0));
    if (found == first_buffers_.end() || parts.size() > 2)
      throw audit_error("'same:" + std::string(text) + "' does not name an earlier argument that has a buffer");
    const long long offset = parts.size() == 1 ? 0 : to_integer(parts[1]).value_or(-1);
    if (offset < 0 ||
        static_cast<std::uint64_t>(offset) > memory_.buffers[found->second].size.value_or(largest_buffer / 2))
      throw audit_error("'same:" + std::string(text) + "' does not point into its buffer");
    return bytes_of_number(buffer_address(found->second) + offset, 8);
  }

  /// ptr[+OFFSET][:BYTES | :@FILE | :{values}]
  laid_out pointer(std::string_view text) {
    if (text == "null") return bytes_of_number(0, 8);
    if (consume(text, "same:")) return same_buffer(text);
    const std::string_view head = text.substr(0, text.find(':')),
                           tail = text.substr(std::min(head.size() + 1, text.size()));
    const long long offset = head == "ptr" ? 0 : to_integer(head.substr(4)).value_or(-1);
    buffer it;
    if (starts_with(tail, "@") || starts_with(tail, "{")) {
      it.contents = std::make_shared<const std::string>(contents(tail));
      it.size = it.contents->size();
    } else if (head != text) {
      const long long size = to_integer(tail).value_or(-1);
      if (size < 0) throw audit_error(in_quotes(tail) + " is not a number of bytes");
      it.size = size;
    }
    if (offset < 0 || static_cast<std::uint64_t>(offset) > it.size.value_or(largest_buffer / 2))
      throw audit_error(in_quotes(head) + " does not point into its buffer");
    return bytes_of_number(memory_.add(std::move(it)) + offset, 8);
  }

  std::function<std::uint64_t(std::string_view)> address_reader() {
    return [this](std::string_view text) {
      if (!is_pointer(text)) throw audit_error("the address " + in_quotes(text) + " is not a pointer");
      return record_at<std::uint64_t>(pointer(text).bytes, 0);
    };
  }

  /// The type of `u8:3` or `f64:0.5`, which is then removed.
  static std::optional<format> stated_type(std::string_view& text) {
    const char* const names[] = {
        "f16:", "bf16:", "f32:", "f64:", "u8:", "i8:", "u16:", "i16:", "u32:", "i32:", "u64:", "i64:"};
    for (std::size_t i = 0; i < std::size(names); ++i)
      if (consume(text, names[i])) return static_cast<format>(i);
    return {};
  }

  static bool looks_whole(std::string_view text) {
    return text.find_first_of(".e") == std::string_view::npos ? !ends_with(text, "inf") && !ends_with(text, "nan")
                                                              : has(text, "0x") || is_one_of(text, "true false");
  }

  /// A member of a struct has four bytes unless it says otherwise, and is aligned as C aligns it.
  laid_out field(std::string_view text, int depth) {
    constexpr int deepest = 16;
    if (is_pointer(text)) return pointer(text);
    const bool is_tensor_map = consume(text, "tensormap");
    if (is_tensor_map) text = trimmed(text);
    if (is_tensor_map && !starts_with(text, "{")) throw audit_error("a tensor map is written tensormap{FIELDS}");
    if (!starts_with(text, "{")) {
      const std::optional<format> type = stated_type(text);
      return number(text, type.value_or(looks_whole(text) ? format::s32 : format::f32));
    }
    if (!ends_with(text, "}") || depth == deepest)
      throw audit_error(in_quotes(text.substr(0, 60)) +
                        (depth == deepest ? " is nested too deeply" : " has no closing brace"));
    text = text.substr(1, text.size() - 2);
    if (is_tensor_map) return {tensor_map_text(text).encoded(address_reader()).bytes(), tensor_map_alignment_};
    laid_out whole{"", 1};
    for (const std::string_view part : split(text, ";,", "{}")) {
      const laid_out member = field(part, depth + 1);
      whole.pad_to(member.alignment);
      whole.bytes += member.bytes;
      whole.is_padding.insert(whole.is_padding.end(), member.is_padding.begin(), member.is_padding.end());
      whole.alignment = std::max(whole.alignment, member.alignment);
    }
    whole.pad_to(whole.alignment);
    return whole;
  }

  /// A bare number takes the parameter's type, so `2` is right for a float.
  static format format_for(const parameter& it, std::string_view text) {
    if (has(it.type, "bfloat16") && it.size == 2) return format::bf16;
    const bool is_integer = is_one_of(it.type.substr(it.type.rfind(' ') + 1), "int long short char bool integer");
    const bool is_real =
        is_one_of(it.type, "float double __half") || (!is_integer && !looks_whole(text) && it.size > 1);
    if (is_real) return it.size == 2 ? format::f16 : it.size == 4 ? format::f32 : format::f64;
    return it.size == 1 ? format::s8 : it.size == 2 ? format::s16 : it.size == 4 ? format::s32 : format::s64;
  }

  static bool wants_pointer(const parameter& it) { return ends_with(it.type, "*") || it.type == "pointer"; }

  std::string argument(std::string_view text, const parameter& wanted) {
    const bool wants_number =
        wanted.type != "pointer or integer" &&
        is_one_of(wanted.type.substr(wanted.type.rfind(' ') + 1), "int long short char bool integer float double");
    if (wants_pointer(wanted) && !is_pointer(text) && text != "0")
      throw audit_error(in_quotes(text) + " is not a pointer. Write ptr, ptr:BYTES, ptr:@FILE or null");
    if (wants_number && is_pointer(text))
      throw audit_error(in_quotes(text) + " is a pointer, and the parameter is not");
    if (consume(text, "@")) return exactly(file(text), text, wanted.size);
    if (is_pointer(text) || has(text, ":") || starts_with(text, "tensormap"))
      return exactly(field(text, 0).bytes, text, wanted.size);
    if (has(wanted.type, "CUtensorMap") && wanted.size == tensor_map::size)
      throw audit_error(in_quotes(text) + " is not a tensor map. Write one like tensormap{type=f32;dim=1000;box=32}");
    if (wanted.size > 8 || (wanted.size & (wanted.size - 1)) != 0)
      throw audit_error(in_quotes(text) + " is not a struct. Write one like {ptr; 3; 0.5}");
    return exactly(number(text, format_for(wanted, text)).bytes, text, wanted.size);
  }

  /// Rejects a struct with a missing member, which would otherwise be mistaken for padding and become zero.
  std::string whole_struct(std::string_view text, const kernel& owner, std::size_t position) {
    const parameter& wanted = owner.parameters[position];
    if (wants_pointer(wanted)) return argument(text, wanted);    // which refuses it
    tensor_map_alignment_ = wanted.alignment >= 128 ? 128 : 64;  // CUDA 13 raised it
    laid_out it = field(text, 0);
    if (wanted.alignment != 0 && wanted.alignment <= wanted.size) it.pad_to(wanted.alignment);
    if (it.bytes.empty() && wanted.size == 1) it.bytes.resize(1);  // an empty struct
    std::string bytes = exactly(std::move(it.bytes), text, wanted.size);
    if (const auto offset = member_in_padding(owner.ptx, parameter_name(owner.symbol, position), it.is_padding))
      throw audit_error(in_quotes(text) + " has no member at byte " + std::to_string(*offset) +
                        ", where the kernel reads one");
    return bytes;
  }

  static std::string exactly(std::string bytes, std::string_view text, std::size_t size) {
    if (bytes.size() == size) return bytes;
    throw audit_error(
        in_quotes(text) + " has " + counted(static_cast<long long>(bytes.size()), "byte") + ", and the parameter " +
        std::to_string(size) +
        (starts_with(text, "{") ? ". A member has 4 bytes unless it is a pointer or is written like i64:7" : ""));
  }

  given_memory& memory_;
  fs::path folder_;
  std::vector<fs::path>* files_read_;
  std::map<long long, std::size_t> first_buffers_;  // by the number of their argument
  std::size_t tensor_map_alignment_ = 64;
};

}  // namespace coalescing::detail::auditing
