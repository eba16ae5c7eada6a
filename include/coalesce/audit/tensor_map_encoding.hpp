// Makes a tensor map from the arguments of cuTensorMapEncodeTiled, and refuses those that its reference forbids.
#pragma once

#include <coalesce/audit/error.hpp>
#include <coalesce/audit/strings.hpp>
#include <coalesce/audit/tensor_map.hpp>

namespace coalescing::detail::auditing {

struct tensor_element {
  const char* name;
  int bits;
  bool is_float;
};

/// In the order of CUtensorMapDataType. Its last two, which are padded in shared memory, are not modelled.
inline constexpr tensor_element tensor_elements[] = {
    {"u8", 8, false},      {"u16", 16, false}, {"u32", 32, false},     {"i32", 32, false}, {"u64", 64, false},
    {"i64", 64, false},    {"f16", 16, true},  {"f32", 32, true},      {"f64", 64, true},  {"bf16", 16, true},
    {"f32_ftz", 32, true}, {"tf32", 32, true}, {"tf32_ftz", 32, true}, {"u4", 4, false}};

/// The arguments are the driver's, with its enumerators as numbers. `strides` has `rank - 1` entries.
inline tensor_map encode_tiled(unsigned type, std::size_t rank, std::uint64_t address, const std::uint64_t* dim,
                               const std::uint64_t* strides, const std::uint32_t* box,
                               const std::uint32_t* element_strides, unsigned interleave, unsigned swizzle,
                               unsigned oob_fill) {
  const auto require = [](bool holds, const std::string& rule) {
    if (!holds) throw audit_error("cuTensorMapEncodeTiled would refuse the tensor map: " + rule);
  };
  if (type >= std::size(tensor_elements))
    throw audit_error("tensor maps of data type " + std::to_string(type) + " are not modelled");
  require(interleave <= 2 && swizzle <= 6 && oob_fill <= 1, "an enumerator is out of range");
  require(rank >= (interleave == 0 ? 1 : 3) && rank <= tensor_map::most_dimensions,
          "it has 1 to 5 dimensions, and at least 3 if it is interleaved");
  require(oob_fill == 0 || tensor_elements[type].is_float, "only floating-point elements can be filled with NaN");
  require(interleave != 2 || swizzle == 1, "an interleave of 32 bytes needs a swizzle of 32 bytes");
  const unsigned unit = interleave == 2 ? 32 : 16;
  require(address % unit == 0, "its address must be a multiple of " + std::to_string(unit));

  tensor_map it;
  it.address = address;
  it.rank = static_cast<std::uint8_t>(rank);
  it.element_bits = static_cast<std::uint8_t>(tensor_elements[type].bits);
  it.interleave = static_cast<std::uint8_t>(16 * interleave);
  it.swizzle = static_cast<std::uint8_t>(swizzle == 0 ? 0 : swizzle >= 3 ? 128 : 16 << swizzle);
  it.fills_with_nan = static_cast<std::uint8_t>(oob_fill);
  for (std::size_t i = 0; i < rank; ++i) {
    require(dim[i] >= 1 && dim[i] <= 1ULL << 32, "a dimension has 1 to 2^32 elements, not " + std::to_string(dim[i]));
    require(box[i] >= 1 && box[i] <= 256, "a side of the box has 1 to 256 elements, not " + std::to_string(box[i]));
    require(element_strides[i] >= 1 && element_strides[i] <= 8, "an element stride is 1 to 8");
    it.extents[i] = dim[i];
    it.box[i] = static_cast<std::uint16_t>(box[i]);
    it.element_strides[i] = static_cast<std::uint8_t>(element_strides[i]);
    if (i == 0) continue;
    require(strides[i - 1] % unit == 0 && strides[i - 1] < 1ULL << 40,
            "a stride is a multiple of " + std::to_string(unit) + " bytes below 2^40, not " +
                std::to_string(strides[i - 1]));
    it.strides[i - 1] = strides[i - 1];
  }
  const unsigned row_bits = box[0] * it.element_bits;
  const std::string row = "a row of the box has " + counted(row_bits / 8, "byte");
  require(interleave != 0 || row_bits % 128 == 0, row + ", which is no multiple of 16");
  require(interleave != 0 || swizzle == 0 || row_bits / 8 <= it.swizzle, row + ", which is more than the swizzle");
  return it;
}

}  // namespace coalescing::detail::auditing
