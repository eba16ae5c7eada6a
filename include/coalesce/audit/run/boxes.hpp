// The bytes behind a descriptor: the box of a tensor map, and an operand of wgmma or tcgen05.mma in shared memory.
#pragma once

#include <coalesce/audit/run/footprints.hpp>
#include <coalesce/audit/tensor_map.hpp>

#include <map>

namespace coalescing::detail::auditing {

/// A swizzle over rows of `span` bytes permutes their pieces of 16 bytes by the address's bits from 7 on.
inline long long swizzled(long long address, int span) {
  return span == 0 ? address : address ^ (address >> 3 & (span - 16));
}

/// Consecutive bytes of a copy in global memory, and their offset in its shared side.
struct copied_piece {
  long long address, offset, bytes;
};

/// Appends the parts of a box that lie inside its tensor, and gives the size of the whole box.
inline long long pieces_of_box(const tensor_map& map, const std::array<int, tensor_map::most_dimensions>& corner,
                               std::vector<copied_piece>& pieces) {
  const long long element = map.element_bits / 8, row_bytes = map.box[0] * element;
  const long long first = std::max(corner[0], 0),
                  end = std::min<long long>(1LL * corner[0] + map.box[0], static_cast<long long>(map.extents[0]));
  std::array<long long, tensor_map::most_dimensions> counts{};
  long long rows = 1;
  for (int axis = 1; axis < map.rank; ++axis)
    rows *= counts[axis] = (map.box[axis] - 1) / std::max<int>(map.element_strides[axis], 1) + 1;
  for (long long index = 0; index < rows && first < end; ++index) {
    std::uint64_t address = map.address + first * element;
    bool is_inside = true;
    long long rest = index;
    for (int axis = 1; axis < map.rank; rest /= counts[axis++]) {
      const long long at = corner[axis] + rest % counts[axis] * map.element_strides[axis];
      is_inside = is_inside && at >= 0 && static_cast<std::uint64_t>(at) < map.extents[axis];
      address += at * map.strides[axis - 1];
    }
    if (is_inside)
      pieces.push_back({static_cast<long long>(address), index * row_bytes + (first - corner[0]) * element,
                        (end - first) * element});
  }
  return rows * row_bytes;
}

/// Some rows of a matrix operand, each 32 bytes along K, in one of the PTX ISA's canonical layouts.
struct matrix_operand {
  word low, high;  // of its descriptor
  int first_row, rows;
  bool is_transposed;  // M or N is contiguous, and not K
  int element_bytes;

  bool operator<(const matrix_operand& other) const {
    return std::tie(low, high, first_row, rows, is_transposed, element_bytes) <
           std::tie(other.low, other.high, other.first_row, other.rows, other.is_transposed, other.element_bytes);
  }

  /// The other layouts, of tcgen05, swizzle pieces of 32 bytes.
  bool is_modelled() const { return (high >> 29) % 2 == 0; }

  /// By the address of each line, with the system's part of shared memory.
  std::vector<std::pair<long long, line_mask>> lines() const {
    const long long start = (low & 0x3fff) * 16LL, leading = (low >> 16 & 0x3fff) * 16LL,
                    stride = (high & 0x3fff) * 16LL;
    const int span = high >> 30 == 0 ? 0 : 256 >> (high >> 30), pitch = std::max(span, 16);
    std::map<long long, line_mask> all;
    const auto add = [&](long long offset) {
      const long long address = swizzled(start + offset, span);
      all[address & -line_bytes] |= line_mask{0xffff} << (address & (line_bytes - 1));
    };
    if (is_transposed) {
      for (int piece = first_row * element_bytes / 16; piece < (first_row + rows) * element_bytes / 16; ++piece)
        for (int k = 0; k < 32 / element_bytes; ++k)
          add(k % 8 * pitch + (span == 0 ? piece * stride + k / 8 * leading
                                         : piece * 16 % span + piece * 16 / span * leading + k / 8 * stride));
    } else {
      for (int row_number = first_row; row_number < first_row + rows; ++row_number)
        for (int half = 0; half < 2; ++half)
          add(row_number % 8 * pitch + row_number / 8 * stride + half * (span == 0 ? leading : 16));
    }
    return {all.begin(), all.end()};
  }
};

}  // namespace coalescing::detail::auditing
