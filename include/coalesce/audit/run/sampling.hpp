// Chooses the blocks that stand for a grid which is too large to run.
//
// A grid's edges differ from its inside, since that is where guards cut in. So each axis is cut into its first block,
// its last, and those between, which gives up to 27 boxes. Each box is sampled, and scaled up, on its own.
#pragma once

#include <coalesce/audit/report.hpp>

#include <array>
#include <numeric>

namespace coalescing::detail::auditing {

class stratum {
 public:
  stratum(dimensions grid, dimensions first, dimensions size) : grid_(grid), first_(first), size_(size) {
    const unsigned sizes[] = {size.x, size.y, size.z};
    // Steps near these fractions of each axis spread any number of samples evenly, and not along a diagonal.
    const double fractions[] = {0.6180339887, 0.4142135624, 0.7320508076};
    long long unit = 1;
    for (int axis = 0; axis < 3; unit *= sizes[axis++])
      step_ += static_cast<long long>(fractions[axis] * sizes[axis]) * unit;
    while (std::gcd(step_, count()) != 1) ++step_;
  }

  long long count() const { return size_.count(); }

  /// The number in the grid of sample `index`. The first `count()` samples are all of the box's blocks.
  long long block(long long index) const {
    __extension__ using product = unsigned __int128;
    const auto inside = static_cast<long long>((product(index) * step_ + count() / 2) % count());
    const long long x = first_.x + inside % size_.x, y = first_.y + inside / size_.x % size_.y;
    return x + grid_.x * (y + grid_.y * (first_.z + inside / size_.x / size_.y));
  }

 private:
  dimensions grid_, first_, size_;
  long long step_ = 0;
};

inline std::vector<stratum> strata_of(dimensions grid) {
  const auto parts = [](unsigned size) {
    std::vector<std::pair<unsigned, unsigned>> found = {{0, 1}};
    if (size > 2) found.emplace_back(1, size - 2);
    if (size > 1) found.emplace_back(size - 1, 1);
    return found;
  };
  std::vector<stratum> all;
  for (const auto& z : parts(grid.z))
    for (const auto& y : parts(grid.y))
      for (const auto& x : parts(grid.x))
        all.emplace_back(grid, dimensions(x.first, y.first, z.first), dimensions(x.second, y.second, z.second));
  return all;
}

/// In steps, so that the choice is the same on every machine. A core does about 100 million in a second.
inline constexpr double work_without_sampling = 200e6, work_of_a_sample = 20e6;

/// How many blocks to run of each box, given the work of one of them. A larger box gets more samples.
inline std::vector<long long> sample_sizes(const std::vector<stratum>& strata,
                                           const std::vector<long long>& work_of_one, bool wants_all) {
  double whole = 0;
  for (std::size_t i = 0; i < strata.size(); ++i)
    whole += static_cast<double>(strata[i].count()) * static_cast<double>(work_of_one[i] + 1);
  std::vector<long long> sizes;
  for (const stratum& it : strata) {
    const auto share = static_cast<long long>(static_cast<double>(it.count()) * work_of_a_sample / whole);
    sizes.push_back(wants_all || whole <= work_without_sampling ? it.count() : std::max(share, 1LL));
  }
  return sizes;
}

}  // namespace coalescing::detail::auditing
