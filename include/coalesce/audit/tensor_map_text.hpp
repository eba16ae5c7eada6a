// A tensor map as an argument: `tensormap{type=f16; dim={512;1024}; box={64;128}; swizzle=128}`.
#pragma once

#include <coalesce/audit/launch.hpp>
#include <coalesce/audit/tensor_map_encoding.hpp>

#include <algorithm>

namespace coalescing::detail::auditing {

class tensor_map_text {
 public:
  /// `fields` is the text between the braces.
  explicit tensor_map_text(std::string_view fields) {
    constexpr const char* keys = "type address dim strides box element_strides interleave swizzle oob_fill";
    for (const std::string_view field : split(fields, ";,", "{}")) {
      const std::string_view key = trimmed(field.substr(0, field.find('=')));
      if (!has(field, "=") || !is_one_of(key, keys))
        throw audit_error(in_quotes(field) + " is no field of a tensor map. Write NAME=VALUE, with one of: " + keys);
      if (!values_.emplace(key, trimmed(field.substr(field.find('=') + 1))).second)
        throw audit_error("the tensor map has two fields " + in_quotes(key));
    }
    for (const char* key : {"type", "dim", "box"})
      if (values_.count(key) == 0) throw audit_error("the tensor map needs a field " + in_quotes(key));
  }

  /// `pointer` makes a buffer from a text such as `ptr:4096`, and returns its address. By default the tensor is dense,
  /// and has a buffer of just its size.
  tensor_map encoded(const std::function<std::uint64_t(std::string_view)>& pointer) const {
    std::string types;
    for (const tensor_element& it : tensor_elements) types += (types.empty() ? "" : " ") + std::string(it.name);
    const unsigned type = choice("type", types);
    const std::size_t rank = entries("dim").size();
    const auto dim = numbers<std::uint64_t>("dim", rank, {});
    const std::uint64_t row = (dim.at(0) * tensor_elements[type].bits + 7) / 8;
    std::vector<std::uint64_t> dense;
    for (std::size_t i = 1; i < rank; ++i) dense.push_back(i == 1 ? row : dense.back() * dim[i - 1]);
    const auto strides = numbers("strides", rank - 1, dense);
    auto size = static_cast<long double>(row);
    for (std::size_t i = 1; i < rank; ++i) size += static_cast<long double>(dim[i] - 1) * strides[i - 1];
    const auto bytes = static_cast<std::uint64_t>(std::min<long double>(size, largest_buffer));

    const auto address = values_.find("address");
    return encode_tiled(
        type, rank, pointer(address != values_.end() ? address->second : "ptr:" + std::to_string(bytes)), dim.data(),
        strides.data(), numbers<std::uint32_t>("box", rank, {}).data(),
        numbers("element_strides", rank, std::vector<std::uint32_t>(rank, 1)).data(), choice("interleave", "0 16 32"),
        choice("swizzle", "0 32 64 128"), choice("oob_fill", "zero nan"));
  }

 private:
  /// The position of a field's value among `choices`. The first is the default.
  unsigned choice(const char* key, const std::string& choices) const {
    if (values_.count(key) == 0) return 0;
    const std::vector<std::string_view> all = split(choices, " ");
    const auto found = std::find(all.begin(), all.end(), values_.at(key));
    if (found == all.end())
      throw audit_error(std::string(key) + " is " + in_quotes(values_.at(key)) + ", and not one of: " + choices);
    return static_cast<unsigned>(found - all.begin());
  }

  /// The entries of a field written as `{1;2}`, or as a single `1`.
  std::vector<std::string_view> entries(const char* key) const {
    std::string_view text = values_.at(key);
    if (ends_with(text, "}") && consume(text, "{")) text.remove_suffix(1);
    if (trimmed(text).empty() && key != std::string_view("strides")) throw audit_error(std::string(key) + " is empty");
    return split(text, ";,");
  }

  template <class Number>
  std::vector<Number> numbers(const char* key, std::size_t count, std::vector<Number> by_default) const {
    if (values_.count(key) == 0) return by_default;
    std::vector<Number> all;
    for (const std::string_view text : entries(key)) {
      const long long number = to_integer(text).value_or(-1);
      if (number < 0 || static_cast<long long>(all.emplace_back(static_cast<Number>(number))) != number)
        throw audit_error(in_quotes(text) + " in " + key + " is not a size");
    }
    if (all.size() != count)
      throw audit_error(std::string(key) + " needs " + counted(static_cast<long long>(count), "number") + ", and has " +
                        std::to_string(all.size()));
    return all;
  }

  std::map<std::string, std::string> values_;
};

}  // namespace coalescing::detail::auditing
