// Chooses the blocks that stand for a grid which is too large to run.
//
// This is stratified sampling, with strata that adapt to the kernel. Where two samples behave differently, bisection
// finds the adjacent blocks between which the behaviour changes. Faults are most likely there, as at the ragged end of
// an array inside an oversized grid. If the change is a step along an axis, the strata are split there too.
#pragma once

#include <coalesce/audit/run/strata.hpp>
#include <coalesce/audit/run/tallies.hpp>

#include <cmath>
#include <functional>

namespace coalescing::detail::auditing {

/// What one block did.
struct behaviour {
  long long work = 0;
  std::size_t faults = 0;
  std::vector<std::pair<std::size_t, sums>> sites;  // those with requests, in order

  behaviour() = default;
  explicit behaviour(const tallies& seen) : work(seen.work), faults(seen.faults.size()) {
    for (std::size_t site = 0; site < seen.sites.size(); ++site)
      if (seen.sites[site].total.requests != 0) sites.emplace_back(site, seen.sites[site].total);
  }
};

/// Up to 1 for each site. Transactions count only if they differ by more than alignment explains.
inline double difference(const behaviour& a, const behaviour& b) {
  const auto relative = [](long long x, long long y) {
    return static_cast<double>(std::llabs(x - y)) / static_cast<double>(std::max(x + y, 1LL));
  };
  double sum = a.faults == b.faults ? 0 : 1;
  std::size_t shared = 0;
  auto other = b.sites.begin();
  for (const auto& [site, figures] : a.sites) {
    while (other != b.sites.end() && other->first < site) ++other;
    if (other == b.sites.end() || other->first != site) continue;
    const double in_cost = relative(figures.transactions, other->second.transactions);
    sum += std::max(relative(figures.requests, other->second.requests), in_cost > 0.34 ? in_cost : 0);
    ++shared;
  }
  return sum + static_cast<double>(a.sites.size() + b.sites.size() - 2 * shared);
}

/// In steps, so that the choice is the same on every machine. A core does about 100 million in a second.
inline constexpr double work_without_sampling = 200e6, work_of_a_sample = 20e6, work_of_a_search = 100e6;

class sampler {
 public:
  /// Runs the blocks with these numbers. It is never asked for one twice.
  using runner = std::function<std::vector<behaviour>(const std::vector<long long>&)>;

  sampler(dimensions grid, runner run) : sizes_(sizes_of(grid)), cuts_(cuts_at_edges(sizes_)), run_(std::move(run)) {
    divide();
    spread(first_samples, work_of_a_sample);
    wants_all_ =
        static_cast<double>(grid.count()) * static_cast<double>(at(busiest()).work + 1) <= work_without_sampling;
    if (wants_all_) return;
    const auto is_unlike_the_first = [&](const auto& it) { return difference(it.second, seen_.begin()->second) > 0; };
    if (std::any_of(seen_.begin(), seen_.end(), is_unlike_the_first)) {
      const grid_point through = busiest();
      const grid_cuts before = cuts_;
      for (int axis = 0; axis < 3; ++axis) cut_at_steps(axis, through);
      if (cuts_ != before) divide();
    }
    spread(most_samples, work_of_a_sample);
    if (std::any_of(groups_.begin(), groups_.end(), [&](const group& it) { return is_mixed(it); })) {
      spread(most_samples, work_of_a_search);
      search_mixed_strata();
    }
    if (spent_ < work_of_a_sample) try_other_diagonals();
    wants_all_ = estimated_work() <= work_without_sampling;
  }

  /// Whether the blocks that were not run are little enough work to run them all.
  bool wants_all() const { return wants_all_; }
  bool has_run(long long block) const { return seen_.count(block) != 0; }

  /// In order. Those that a search found are among them only if no stratum's samples are cut short.
  std::vector<long long> blocks(long long most_of_each) const {
    std::set<long long> all;
    for (const group& it : groups_)
      for (long long i = 0; i < std::min(it.size(), most_of_each); ++i) all.insert(number_in(sizes_, it.samples[i]));
    if (most_of_each >= static_cast<long long>(seen_.size()))
      for (const auto& it : seen_) all.insert(it.first);
    return {all.begin(), all.end()};
  }

  /// Extrapolates the sums to the whole grid. Each block that was run counts once, and the others are assumed to be
  /// like the samples of their stratum.
  void scale(tallies& totals) const {
    constexpr std::array figures = {&sums::requests, &sums::transactions, &sums::excess, &sums::in_counter};
    constexpr long double largest_figure = 1e16L;  // so that no sum of them overflows
    for (const group& it : groups_) {
      const auto is_inside = [&](const auto& each) { return it.box.contains(point_in(sizes_, each.first)); };
      const long double weight =
          static_cast<long double>(it.box.count() - std::count_if(seen_.begin(), seen_.end(), is_inside)) / it.size();
      std::map<std::size_t, sums> sampled;
      for (const grid_point& sample : it.samples)
        for (const auto& [site, seen] : at(sample).sites) sampled[site].add(seen);
      for (const auto& [site, seen] : sampled)
        for (const auto figure : figures) {
          long long& total = totals.sites[site].total.*figure;
          total = std::llround(std::min(total + seen.*figure * weight, largest_figure));
        }
    }
  }

 private:
  static constexpr long long first_samples = 1 << 10, most_samples = 1 << 15;
  static constexpr int most_searches = 4;  // along an axis, or within a stratum

  struct group {
    stratum box;
    std::vector<grid_point> samples;
    double work = 0;  // of the samples

    long long size() const { return static_cast<long long>(samples.size()); }
    double estimated_work() const {
      return samples.empty() ? 0 : work / static_cast<double>(size()) * static_cast<double>(box.count());
    }
  };
  using point_pair = std::pair<grid_point, grid_point>;

  const behaviour& at(const grid_point& it) const { return seen_.at(number_in(sizes_, it)); }
  double between(const grid_point& a, const grid_point& b) const { return difference(at(a), at(b)); }

  void visit(const std::vector<grid_point>& points) {
    std::vector<long long> fresh;
    for (const grid_point& it : points)
      if (seen_.try_emplace(number_in(sizes_, it)).second) fresh.push_back(number_in(sizes_, it));
    if (fresh.empty()) return;
    std::sort(fresh.begin(), fresh.end());
    std::vector<behaviour> found = run_(fresh);
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      spent_ += static_cast<double>(found[i].work);
      seen_[fresh[i]] = std::move(found[i]);
    }
  }

  void divide() {
    groups_.clear();
    for (const stratum& it : strata_of(cuts_)) groups_.push_back({it, {}});
  }

  double estimated_work() const {
    double sum = 0;
    for (const group& it : groups_) sum += it.estimated_work();
    return sum;
  }

  grid_point busiest() const {
    const auto does_less = [](const auto& a, const auto& b) { return a.second.work < b.second.work; };
    return point_in(sizes_, std::max_element(seen_.begin(), seen_.end(), does_less)->first);
  }

  bool is_mixed(const group& it) const {
    const auto differs = [&](const grid_point& each) { return between(each, it.samples.front()) > 0; };
    return std::any_of(it.samples.begin(), it.samples.end(), differs);
  }

  /// Doubles the samples until there are `most`, or the next round would exceed the budget. Half are allocated in
  /// proportion to the strata's sizes and half to their work, so that a large idle stratum does not starve a small busy
  /// one.
  void spread(long long most, double budget) {
    const auto all_blocks = static_cast<double>(sizes_[0] * sizes_[1] * sizes_[2]);
    double work = 0;
    for (long long total = 1; total <= most && 2 * work <= budget; total *= 2) {
      const double whole = std::max(estimated_work(), 1.0);
      std::vector<grid_point> points;
      std::vector<group*> owners;
      for (group& it : groups_) {
        const double share = (static_cast<double>(it.box.count()) / all_blocks + it.estimated_work() / whole) / 2;
        const auto wanted = std::clamp(std::llround(share * static_cast<double>(total)), 1LL, it.box.count());
        while (it.size() < wanted) {
          points.push_back(it.samples.emplace_back(it.box.next()));
          owners.push_back(&it);
        }
      }
      visit(points);
      for (std::size_t i = 0; i < points.size(); ++i) owners[i]->work += static_cast<double>(at(points[i]).work + 1);
      work = 0;
      for (const group& it : groups_) work += it.work;
    }
  }

  /// Narrows two blocks down to neighbours, keeping the half that holds more of their difference.
  point_pair bisect(grid_point a, grid_point b) {
    for (;;) {
      const grid_point gaps = {std::llabs(a[0] - b[0]), std::llabs(a[1] - b[1]), std::llabs(a[2] - b[2])};
      if (gaps[0] + gaps[1] + gaps[2] <= 1) return {a, b};
      const auto axis = std::max_element(gaps.begin(), gaps.end()) - gaps.begin();
      grid_point middle = a;
      middle[axis] = gaps[axis] == 1 ? b[axis] : (a[axis] + b[axis]) / 2;
      visit({middle});
      (between(a, middle) >= between(middle, b) ? b : a) = middle;
    }
  }

  /// Looks along one line of blocks. A gradual change, as of a loop's length, is no step and gets no cut.
  void cut_at_steps(int axis, const grid_point& through) {
    const long long size = sizes_[axis];
    if (size <= 3) return;
    std::vector<grid_point> ends;
    for (const long long position : {0LL, 1LL, size / 2, size - 2, size - 1})
      ends.emplace_back(through)[axis] = position;
    visit(ends);
    for (int search = 0; search < most_searches && (search == 0 || spent_ < work_of_a_search); ++search) {
      const auto [left, right] = largest_change(axis, through);
      if (left == right) return;
      const auto [a, b] = bisect(left, right);
      if (3 * between(a, b) < between(left, right)) return;
      cuts_[axis].insert(b[axis]);
      if (between(left, a) > 0) cuts_[axis].insert(a[axis]);
      if (between(b, right) > 0) cuts_[axis].insert(b[axis] + 1);
    }
  }

  /// Between successive blocks of a line that were run, and that no cut lies between. Equal points if there is none.
  point_pair largest_change(int axis, const grid_point& through) const {
    point_pair best{through, through};
    std::optional<grid_point> last;
    for (const auto& each : seen_) {
      const grid_point point = point_in(sizes_, each.first);
      grid_point moved = through;
      moved[axis] = point[axis];
      if (moved != point) continue;
      const bool is_cut = last && (*last)[axis] + 1 == point[axis] && cuts_[axis].count(point[axis]) != 0;
      if (last && !is_cut && between(*last, point) > between(best.first, best.second)) best = {*last, point};
      last = point;
    }
    return best;
  }

  /// Finds blocks on borders that follow no axis, such as the side of a triangle.
  void search_mixed_strata() {
    const double before = spent_;
    for (const group& it : groups_) {
      int searches = 0;
      for (long long i = 1; i < it.size() && searches < most_searches && spent_ - before < work_of_a_sample; ++i) {
        if (between(it.samples[i - 1], it.samples[i]) == 0) continue;
        bisect(it.samples[i - 1], it.samples[i]);
        ++searches;
      }
    }
  }

  /// Samples blocks next to the main diagonal, on the antidiagonal, and on the diagonal of a grid that is not square.
  void try_other_diagonals() {
    const long long y = std::min(sizes_[0], sizes_[1]) * 2 / 5;
    if (y == 0) return;
    const long long scaled = y * sizes_[0] / sizes_[1], z = sizes_[2] / 2;
    visit({{y - 1, y, z}, {y + 1, y, z}, {sizes_[0] - 1 - y, y, z}, {scaled, y, z}});
  }

  const grid_point sizes_;
  grid_cuts cuts_;
  runner run_;
  std::vector<group> groups_;
  std::map<long long, behaviour> seen_;
  double spent_ = 0;
  bool wants_all_ = false;
};

}  // namespace coalescing::detail::auditing
