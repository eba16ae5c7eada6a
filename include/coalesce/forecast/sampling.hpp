// The traffic of an average block, from a few small boxes of blocks, so that the work does not grow with the grid.
//
// Blocks share lines with their neighbours along some directions: the next block, the next row of the grid, the next
// plane. A box is a few blocks deep in each. Its first layers only warm the cache, and its later layers are counted.
// Reuse along a direction counts only as far as L2 can hold the data of the blocks in between.
#pragma once

#include <coalesce/forecast/l2_pass.hpp>

#include <cmath>
#include <set>

namespace coalescing::detail::forecasting {

inline constexpr integer requests_of_a_block = 2048;
inline constexpr integer work_of_a_forecast = 240'000;  // in the units of `block_trace::size`

/// A low-discrepancy sequence of blocks: any prefix covers the grid evenly, starting from the middle.
inline integer spot(triple grid, int number) {
  const auto along_axis = [number](integer size, double step) {
    return static_cast<integer>(std::fmod(0.5 + number * step, 1) * static_cast<double>(size));
  };
  return along_axis(grid.x, 0.618034) + grid.x * (along_axis(grid.y, 0.754878) + grid.y * along_axis(grid.z, 0.569840));
}

struct average_block {
  traffic load;
  double l2_bytes = 0;  // the room that it takes there
  double waits = 0, waits_of_longest_warp = 0, open_lines = 0;

  void add(const average_block& more, double share) {
    load.all += share * more.load.all;
    l2_bytes += share * more.l2_bytes;
    waits += share * more.waits;
    waits_of_longest_warp += share * more.waits_of_longest_warp;
    open_lines += share * more.open_lines;
  }
};

class block_sampler {
 public:
  std::map<int, interval> reach;  // the addresses of each memory, in all blocks that were traced
  std::valarray<double> excess;   // of each site, likewise
  bool saw_late_reuse = false;    // of lines that L2 has lost by then

  explicit block_sampler(const launch_setting& on) : excess(on.launch.sites.size()), on_(on), grid_(on.launch.grid) {}

  const block_summary& block(integer number) {
    if (const auto known = blocks_.find(number); known != blocks_.end()) return known->second;
    block_trace trace = on_.launch.trace(number, true, requests_of_a_block);
    for (const auto& [memory, seen] : trace.reach)
      reach[memory] = hull(reach.try_emplace(memory, seen).first->second, seen);
    work_ += trace.size() + 200;
    const block_summary& added = blocks_.emplace(number, block_pass(on_, std::move(trace)).run()).first->second;
    excess += added.excess;
    // Ignore a little late reuse: a gather rereads a few lines by chance, whereas a second pass rereads most of them.
    saw_late_reuse |= 4 * added.late_bytes > added.load.total(l2_read_sectors) * sector_bytes;
    return added;
  }

  average_block average() {
    const integer blocks = on_.launch.blocks();
    const integer size = std::max({block(0).size, block(blocks - 1).size, block(spot(grid_, 0)).size}) + 200;
    if (times(size, blocks) <= work_of_a_forecast / 2) return count_box({{1, blocks, blocks, 0}}, 0);
    average_block sum{traffic(on_.streams)};
    int spots = 0;
    for (integer last = 0; spots == 0 || (spots < 16 && work_ + last < work_of_a_forecast); ++spots) {
      last = work_;
      sum.add(around(spot(grid_, spots)), 1);
      last = work_ - last;
    }
    average_block mean{traffic(on_.streams)};
    mean.add(sum, 1.0 / spots);
    return mean;
  }

 private:
  struct direction {
    integer stride;            // in blocks
    integer length;            // of the grid along it
    integer counted, earlier;  // the layers of a box
  };

  /// The least distance by which any instruction's addresses move from one block to another; `infinity` if none do.
  static integer shift_between(const block_summary& a, const block_summary& b) {
    integer shift = infinity;
    for (std::size_t i = 0; i < a.first_address.size(); ++i)
      if (a.first_address[i] != b.first_address[i] && a.first_address[i] != infinity && b.first_address[i] != infinity)
        shift = least(shift, magnitude(a.first_address[i] - b.first_address[i]));
    return shift;
  }

  static std::vector<integer> sorted_lines(const block_summary& it) {
    std::vector<integer> lines;
    for (const line_use& use : it.lines) lines.push_back(use.line);
    std::sort(lines.begin(), lines.end());
    return lines;
  }

  /// A grid of one dimension may still cover an image. If a block reads rows that lie a pitch apart, the block that
  /// shares them is as many blocks back as it takes to move by that pitch.
  std::set<integer> strides_in_a_flat_grid(const std::vector<integer>& lines, integer shift) const {
    std::set<integer> strides;
    for (std::size_t i = 1, start = 0; i < lines.size() && strides.size() < 3; ++i) {
      if (lines[i] == lines[i - 1] + 1) continue;
      const integer stride = (lines[i] - lines[std::exchange(start, i)] + 1) * line_bytes / shift;
      if (stride > 2 && stride < grid_.x && strides.lower_bound(stride - 2) == strides.upper_bound(stride + 2))
        strides.insert(stride);
    }
    return strides;
  }

  std::vector<direction> directions_at(integer centre) {
    const block_summary& own = block(centre);
    const std::vector<integer> lines = sorted_lines(own);
    std::vector<direction> found;
    const auto consider = [&](integer stride, integer length) {
      if (length < 2) return infinity;
      const block_summary& other =
          block(centre / stride % length == 0 ? least(centre + stride, on_.launch.blocks() - 1) : centre - stride);
      const integer shift = shift_between(own, other);
      const bool shares = std::any_of(other.lines.begin(), other.lines.end(), [&](const line_use& it) {
        return std::binary_search(lines.begin(), lines.end(), it.line);
      });
      // With a shift of 4 bytes per block, it takes 64 blocks to cross a page, and 8 to fill a sector.
      if (stride == 1 || shares || shift < 2 * line_bytes)
        found.push_back({stride, length, least(64, power_of_two_above((2 * line_bytes - 1) / shift)),
                         least(8, ceil_divide(sector_bytes, shift))});
      return shift;
    };
    const integer shift = consider(1, grid_.x);
    if (grid_.y * grid_.z == 1 && shift != infinity)
      for (const integer stride : strides_in_a_flat_grid(lines, shift)) consider(stride, ceil_divide(grid_.x, stride));
    consider(grid_.x, grid_.y);
    consider(grid_.x * grid_.y, grid_.z);
    fit_to_budget(found, own.size + 200);
    return found;
  }

  /// Makes a box as large as one forecast can afford, and no larger than the grid. Spare work goes into a longer run of
  /// blocks, since they may differ in their alignment.
  static void fit_to_budget(std::vector<direction>& box, integer block_size) {
    const auto work = [&] {
      integer all = block_size;
      for (const direction& it : box) all *= least(it.counted + it.earlier, it.length);
      return all;
    };
    while (work() > work_of_a_forecast * 3 / 4) {
      direction& longest = *std::max_element(
          box.begin(), box.end(), [](const direction& a, const direction& b) { return a.counted < b.counted; });
      if (longest.counted == 1) break;
      longest.counted /= 2;
      longest.earlier = least(longest.earlier, longest.counted);
    }
    while (!box.empty() && box[0].counted < 16 && work() < work_of_a_forecast / 8) box[0].counted *= 2;
    for (direction& it : box)
      if (it.counted + it.earlier >= it.length) it = {it.stride, it.length, it.length, 0};
  }

  /// The mean of the counted blocks of a box.
  average_block count_box(const std::vector<direction>& box, integer centre) {
    std::map<integer, bool> members{{centre, true}};
    for (const direction& it : box) {
      const integer own = centre / it.stride % it.length;
      const integer first = std::clamp(own - it.counted + 1, it.earlier, it.length - it.counted) - own;
      std::map<integer, bool> wider;
      for (const auto& [number, is_counted] : members)
        for (integer layer = -it.earlier; layer < it.counted; ++layer)
          wider[std::clamp<integer>(number + (first + layer) * it.stride, 0, on_.launch.blocks() - 1)] |=
              is_counted && layer >= 0;
      members = std::move(wider);
    }
    l2_pass cache(on_);
    average_block sum{traffic(on_.streams)};
    int counted = 0;
    // Run all the uncounted layers first, so that a counted block finds its neighbours' lines in every direction.
    for (const bool counts : {false, true})
      for (const auto& [number, is_counted] : members) {
        if (is_counted != counts) continue;
        const block_summary& it = block(number);
        cache.add(it, counts);
        work_ += static_cast<integer>(it.lines.size()) / 2;
        if (!counts) continue;
        ++counted;
        sum.waits += it.waits;
        sum.waits_of_longest_warp += it.waits_of_longest_warp;
        sum.open_lines += it.open_lines;
      }
    sum.load = cache.load;
    sum.l2_bytes = cache.bytes_of_new_lines;
    average_block mean{traffic(on_.streams)};
    mean.add(sum, 1.0 / counted);
    return mean;
  }

  /// Extends the box by one direction after another, nearest first.
  average_block around(integer centre) {
    const std::vector<direction> all = directions_at(centre);
    std::vector<direction> box;
    if (!all.empty() && all[0].stride == 1) box.push_back(all[0]);
    average_block mean = count_box(box, centre);
    for (std::size_t i = box.size(); i < all.size(); ++i) {
      const double has_neighbour = all[i].earlier == 0 ? 1 : 1 - 1.0 / static_cast<double>(all[i].length);
      const double kept = on_.l2_hit_share(static_cast<double>(all[i].stride) * mean.l2_bytes);
      const double hits = has_neighbour * kept;
      saw_late_reuse |= kept < 1;
      if (hits == 0) break;
      box.push_back(all[i]);
      average_block blend{traffic(on_.streams)};
      blend.add(mean, 1 - hits);
      blend.add(count_box(box, centre), hits);
      mean = std::move(blend);
    }
    return mean;
  }

  const launch_setting& on_;
  triple grid_;
  std::map<integer, block_summary> blocks_;
  integer work_ = 0;
};

}  // namespace coalescing::detail::forecasting
