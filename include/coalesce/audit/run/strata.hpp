// Divides a grid into boxes of blocks, each of which is sampled and scaled up on its own.
#pragma once

#include <coalesce/audit/report.hpp>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

namespace coalescing::detail::auditing {

using grid_point = std::array<long long, 3>;

inline grid_point sizes_of(dimensions grid) { return {grid.x, grid.y, grid.z}; }
inline long long number_in(const grid_point& sizes, const grid_point& it) {
  return it[0] + sizes[0] * (it[1] + sizes[1] * it[2]);
}
inline grid_point point_in(const grid_point& sizes, long long number) {
  return {number % sizes[0], number / sizes[0] % sizes[1], number / sizes[0] / sizes[1]};
}

/// A box without its blocks on the diagonal x = y, or those blocks alone.
class stratum {
 public:
  enum class part { whole, off_diagonal, diagonal };

  stratum(const grid_point& first, const grid_point& end, part which) : first_(first), which_(which) {
    for (int axis = 0; axis < 3; ++axis) size_[axis] = end[axis] - first[axis];
    const long long start = std::max(first[0], first[1]), length = std::max(std::min(end[0], end[1]) - start, 0LL);
    if (which == part::diagonal) {
      first_[0] = start;
      size_ = {length, 1, size_[2]};
    }
    count_ = box_count() - (which == part::off_diagonal ? length * size_[2] : 0);
    if (count_ == 0) return;

    // Golden-ratio-like steps along each axis spread any number of samples evenly, and not along a diagonal.
    const double fractions[] = {0.6180339887, 0.4142135624, 0.7320508076};
    long long unit = 1;
    for (int axis = 0; axis < 3; unit *= size_[axis++])
      step_ += static_cast<long long>(fractions[axis] * static_cast<double>(size_[axis])) * unit;
    while (std::gcd(step_, box_count()) != 1) ++step_;
    cursor_ = box_count() / 2;
  }

  long long count() const { return count_; }

  bool contains(const grid_point& it) const {
    const auto spans = [&](int axis) { return it[axis] >= first_[axis] && it[axis] < first_[axis] + size_[axis]; };
    if (which_ == part::diagonal) return it[0] == it[1] && spans(0) && spans(2);
    return spans(0) && spans(1) && spans(2) && (which_ == part::whole || it[0] != it[1]);
  }

  /// The first `count()` calls give each of its blocks once.
  grid_point next() {
    for (;;) {
      grid_point it = point_in(size_, cursor_);
      cursor_ -= box_count() - step_ % box_count();  // a step forward, modulo the box, that cannot overflow
      cursor_ += cursor_ < 0 ? box_count() : 0;
      for (int axis = 0; axis < 3; ++axis) it[axis] += first_[axis];
      if (which_ == part::diagonal) it[1] = it[0];
      if (contains(it)) return it;
    }
  }

 private:
  long long box_count() const { return size_[0] * size_[1] * size_[2]; }

  grid_point first_, size_{};
  part which_;
  long long count_ = 0, step_ = 0, cursor_ = 0;
};

/// For each axis, where its boxes start, and its size.
using grid_cuts = std::array<std::set<long long>, 3>;

/// Blocks on a grid's edges get their own strata, since guards usually take effect there.
inline grid_cuts cuts_at_edges(const grid_point& sizes) {
  grid_cuts cuts;
  for (int axis = 0; axis < 3; ++axis) cuts[axis] = {0, 1, sizes[axis] - 1, sizes[axis]};
  return cuts;
}

inline std::vector<stratum> strata_of(const grid_cuts& cuts) {
  using part = stratum::part;
  const bool has_diagonal = *cuts[0].rbegin() > 1 && *cuts[1].rbegin() > 1;
  std::vector<stratum> all;
  for (auto z = cuts[2].begin(); std::next(z) != cuts[2].end(); ++z)
    for (auto y = cuts[1].begin(); std::next(y) != cuts[1].end(); ++y)
      for (auto x = cuts[0].begin(); std::next(x) != cuts[0].end(); ++x)
        for (const part which : {part::whole, part::off_diagonal, part::diagonal}) {
          const stratum it({*x, *y, *z}, {*std::next(x), *std::next(y), *std::next(z)}, which);
          if (it.count() != 0 && has_diagonal == (which != part::whole)) all.push_back(it);
        }
  return all;
}

/// The numbers of at most `most_of_each` blocks from each edge of a grid and from its inside, in order.
inline std::vector<long long> spread_over(dimensions grid, long long most_of_each) {
  std::vector<long long> blocks;
  for (stratum& it : strata_of(cuts_at_edges(sizes_of(grid))))
    for (long long i = 0; i < std::min(it.count(), most_of_each); ++i)
      blocks.push_back(number_in(sizes_of(grid), it.next()));
  std::sort(blocks.begin(), blocks.end());
  return blocks;
}

}  // namespace coalescing::detail::auditing
