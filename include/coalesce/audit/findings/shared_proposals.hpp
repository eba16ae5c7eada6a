// Other layouts for an array in shared memory. They are the candidates that advice tries on a description.
#pragma once

#include <coalesce/advice/candidates.hpp>
#include <coalesce/audit/findings/proposals.hpp>
#include <coalesce/diagnostics/layout_words.hpp>

namespace coalescing::detail::auditing {

/// The elements of a row; 0 if the array seems to have none. Lanes that conflict walk a column or a diagonal, so they
/// are a row apart, give or take an element. And rows divide the array's size: 17 x 17 has no rows of 16.
inline long long row_of(const audited_array& array, const request& worst) {
  const long long elements = array.span / array.narrowest;
  const auto fits = [&](long long row) {
    return row * array.narrowest >= 32 && row < elements && (!array.has_size || elements % row == 0);
  };
  const std::vector<long long> steps = steps_in(worst);
  for (const long long slant : {0, 1, -1})
    if (!steps.empty() && fits(steps[0] / array.narrowest + slant)) return steps[0] / array.narrowest + slant;
  // In a block that is narrower than a warp, the lanes that conflict may be a row of threads apart.
  for (int lane = 2; lane < warp_size; lane *= 2) {
    const long long step = std::llabs(worst.address[lane] - worst.address[0]);
    const bool jumps = step != lane * std::llabs(worst.address[1] - worst.address[0]);
    if ((worst.active >> lane & worst.active & 1) != 0 && jumps && fits(step / array.narrowest))
      return step / array.narrowest;
  }
  return 0;
}

inline tile_shape shape_of(const audited_array& array, long long row, long long spare_bytes) {
  const long long unit = array.narrowest, elements = array.span / unit;
  tile_shape shape{};
  shape.rank = row == 0 ? 1 : 2;
  shape.extents[0] = row == 0 ? elements : ceil_divide(elements, row);
  shape.extents[1] = row;
  shape.has_size = true;
  shape.block = 1;
  shape.block_bytes = unit;
  shape.most_bytes = shape.extents[0] * most(row, 1) * unit + spare_bytes;
  shape.families = array.has_size ? family::all : family::all & ~family::reorder;
  shape.has_vectors = array.widest > unit;
  shape.granule = array.widest / unit;
  shape.word = most(1, 4 / unit);
  shape.cycle = 128 / unit;
  for (int i = 0; i < shape.rank; ++i) shape.varying[i] = power_of_two_above(shape.extents[i] - 1) - 1;
  return shape;
}

inline std::string sentence_of(const candidate& it, const audited_array& array, long long row) {
  const long long unit = array.narrowest;
  fixed_string words;
  if (it.family == family::plain) words << "Exchange its two indices in every access, which needs no memory";
  if (it.family == family::padding)
    say_skew(say_padding(words, it.gap) << ", to " << (row + it.gap) * unit << " bytes: ", row, it.gap);
  if (it.family == family::swizzle) say_swizzle(words << "Swizzle it: ", it.bits, it.base, it.shift);
  if (it.family == family::skew) say_skew(words << "Skew it: ", it.every, it.gap);
  return "The array " + array.name + " has " + (row == 0 ? "" : "rows of " + counted(row * unit, "byte") + ", in ") +
         "elements of " + counted(unit, "byte") + ". " + words.data() + ".";
}

/// Where a swizzle or a skew moves an offset.
constexpr integer wrapped_offset(const candidate& it, integer at) {
  return (at ^ (at >> it.shift & ((integer{1} << it.bits) - 1) << it.base)) +
         (it.every == 0 ? 0 : at / it.every * it.gap);
}

/// The simplest edit comes first: the indices' order, then a declaration, and then a formula in every access.
inline std::vector<fix_proposal> shared_proposals(const audited_instruction& it, const audited_array& array,
                                                  long long spare_bytes) {
  const long long unit = array.narrowest, row = row_of(array, it.worst);
  const tile_shape shape = shape_of(array, row, spare_bytes);
  std::vector<candidate> candidates;
  spacing unpadded{};
  for (candidate next = before_first_candidate; next_candidate(shape, next, unpadded);)
    if ((next.order != 0) == (next.family == family::plain) &&
        storage_bytes(shape, next, spacing_of(shape, next)) <= shape.most_bytes)
      candidates.push_back(next);
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const candidate& a, const candidate& b) { return arithmetic_of(a) < arithmetic_of(b); });

  std::vector<fix_proposal> all;
  for (const candidate& each : candidates) {
    const auto move = [each, unit, row, spaced = spacing_of(shape, each)](long long byte) {
      const long long i = byte / unit, at = row == 0 ? i : i / row * spaced.strides[0] + i % row * spaced.strides[1];
      return wrapped_offset(each, at) * unit + byte % unit;
    };
    all.push_back({fix_proposal::kind::layout, sentence_of(each, array, row), move});
  }
  return all;
}

}  // namespace coalescing::detail::auditing
