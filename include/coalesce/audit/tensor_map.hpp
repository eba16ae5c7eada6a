// A tensor map in the terms of cuTensorMapEncodeTiled.
//
// The layout of a real CUtensorMap is private to the driver. So a kernel under audit gets 128 bytes in the layout
// below, which the copy engine's model reads wherever the kernel keeps them: in a parameter, a variable or a buffer.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

namespace coalescing::detail::auditing {

struct tensor_map {
  static constexpr int most_dimensions = 5;
  static constexpr std::size_t size = 128;

  // Dimension 0 is the contiguous one.
  std::uint64_t address = 0;                                                 // globalAddress
  std::uint64_t scratch = 0;                                                 // CUTLASS clears a bit here
  std::array<std::uint64_t, most_dimensions> extents{1, 1, 1, 1, 1};         // globalDim, in elements
  std::array<std::uint64_t, most_dimensions - 1> strides{};                  // globalStrides: bytes, from dimension 1
  std::array<std::uint16_t, most_dimensions> box{1, 1, 1, 1, 1};             // boxDim
  std::array<std::uint8_t, most_dimensions> element_strides{1, 1, 1, 1, 1};  // elementStrides
  std::uint8_t rank = 1;
  std::uint8_t element_bits = 32;   // of tensorDataType
  std::uint8_t interleave = 0;      // bytes: 0, 16 or 32
  std::uint8_t swizzle = 0;         // bytes: 0, 32, 64 or 128
  std::uint8_t fills_with_nan = 0;  // oobFill
  std::array<std::uint8_t, 12> unused{};
  std::uint64_t mark = 0;  // set by `bytes`

  /// What the kernel gets in place of a CUtensorMap.
  std::string bytes() const {
    tensor_map marked = *this;
    marked.mark = checksum();
    return {reinterpret_cast<const char*>(&marked), size};
  }

  /// Empty unless the 128 bytes came from `bytes`, and nothing but the address has been replaced since.
  static std::optional<tensor_map> from(const void* bytes) {
    tensor_map it;
    std::memcpy(&it, bytes, size);
    const bool is_valid = it.mark == it.checksum() && it.scratch == 0 && it.rank >= 1 && it.rank <= most_dimensions;
    return is_valid ? std::optional(it) : std::nullopt;
  }

 private:
  std::uint64_t checksum() const {
    std::array<std::uint64_t, size / 8> words{};
    std::memcpy(words.data(), this, size);
    std::uint64_t sum = 0x70616d5f6c616f63;
    for (std::size_t i = 2; i + 1 < words.size(); ++i) sum = (sum ^ words[i]) * 0x9e3779b97f4a7c15 + 1;
    return sum;
  }
};
static_assert(sizeof(tensor_map) == tensor_map::size);

}  // namespace coalescing::detail::auditing
