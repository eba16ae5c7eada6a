// Large grids, threads, and the observer.
#pragma once

#include <random>

#include "support.hpp"

namespace sampling {

__global__ void fill_rows(float* out, int width, int height) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x < width && y < height) out[1LL * y * width + x] = 0;
}

TEST_CASE("every block of a grid is in one stratum, once") {
  for (const co::dimensions grid : {co::dimensions(1), {2}, {7}, {2, 2}, {12, 3}, {5, 1, 8}, {6, 9, 4}}) {
    std::vector<long long> all(grid.count());
    std::iota(all.begin(), all.end(), 0);
    CHECK(inner::spread_over(grid, grid.count()) == all);
  }
}

/// Samples a made-up kernel whose block at a point has `requests(point)` requests, and `work` steps for each.
template <class Requests>
struct sampled_grid {
  std::set<inner::grid_point> run;
  long long estimate = 0, truth = 0, spent = 0;

  sampled_grid(co::dimensions grid, long long work, Requests requests) {
    inner::tallies totals(1);
    const inner::sampler chosen(grid, [&](const std::vector<long long>& blocks) {
      std::vector<inner::behaviour> seen;
      for (const long long block : blocks) {
        const inner::grid_point point = inner::point_in(inner::sizes_of(grid), block);
        REQUIRE(run.insert(point).second);
        inner::tallies own(1);
        own.sites[0].total.requests = requests(point);
        spent += own.work = 20 + work * requests(point);
        seen.emplace_back(own);
        totals.add(own);
      }
      return seen;
    });
    REQUIRE_FALSE(chosen.wants_all());
    chosen.scale(totals);
    estimate = totals.sites[0].total.requests;
    for (long long block = 0; block < grid.count(); ++block)
      truth += requests(inner::point_in(inner::sizes_of(grid), block));
  }

  double error() const { return std::fabs(static_cast<double>(estimate) / static_cast<double>(truth) - 1); }
};

TEST_CASE("sampling finds a ragged edge anywhere in an oversized grid, and counts it exactly") {
  using point = const inner::grid_point&;
  std::mt19937 engine(3);
  for (int round = 0; round < 12; ++round) {
    const long long end = round == 0 ? 40 : round == 1 ? 59998 : 40 + engine() % 59950;
    const sampled_grid line(60000, 800000, [&](point it) { return it[0] < end ? 8 : it[0] == end ? 3 : 0; });
    CHECK(line.run.count({end, 0, 0}) == 1);
    CHECK(line.estimate == line.truth);
    CHECK(line.spent < 400e6);

    const long long x = 20 + engine() % 280, y = 20 + engine() % 180;
    const sampled_grid plane({300, 200}, 50000, [&](point it) {
      return (it[0] < x ? 4 : it[0] == x ? 1 : 0) * (it[1] < y ? 4 : it[1] == y ? 3 : 0);
    });
    CHECK(plane.run.count({x, y, 0}) == 1);
    CHECK(plane.estimate == plane.truth);
  }
}

TEST_CASE("sampling follows diagonals, triangles, ramps and periods") {
  using point = const inner::grid_point&;
  const co::dimensions square(400, 400);
  CHECK(sampled_grid(square, 1000000, [](point it) { return it[0] == it[1] ? 2 : 0; }).error() == 0);
  CHECK(sampled_grid(square, 20000, [](point it) { return it[0] <= it[1] ? 2 : 0; }).error() < 0.02);
  CHECK(sampled_grid(100000, 1, [](point it) { return it[0]; }).error() < 0.02);
  CHECK(sampled_grid(100000, 10000, [](point it) { return it[0] % 4 == 0 ? 5 : 1; }).error() < 0.02);

  // The side of this triangle is no diagonal of the grid, and only its blocks have one request.
  const sampled_grid steep(square, 20000, [](point it) { return it[0] < it[1] / 3 ? 2 : it[0] == it[1] / 3 ? 1 : 0; });
  CHECK(steep.error() < 0.03);
  const auto is_on_the_side = [](point it) { return it[0] == it[1] / 3 && it[0] > 1 && it[1] < 398; };
  CHECK(std::any_of(steep.run.begin(), steep.run.end(), is_on_the_side));
}

TEST_CASE("the observer gets every request in order, and the number of threads changes nothing") {
  co::audit_launch launch({5, 9}, {32, 8});
  float* out = launch.buffer<float>(131 * 70);
  launch.threads = 1;
  const co::audit_report alone = co::audit(fill_rows, launch, out, 131, 70);

  long long sectors = 0, last_block = 0, most_done = 0;
  launch.threads = 3;
  launch.progress = [&](long long done, long long all) { most_done = all == 45 ? done : -1; };
  launch.observer = [&](const co::audited_request& it) {
    CHECK(it.offset == alone.instructions.at(0).offset);
    CHECK(std::exchange(last_block, it.block.y * 5 + it.block.x) <= it.block.y * 5 + it.block.x);
    CHECK(it.address[0] - reinterpret_cast<long long>(out) == 4 * ((it.block.y * 8 + it.warp) * 131 + it.block.x * 32));
    sectors += co::cost_of(it).transactions;
  };
  CHECK(co::audit(fill_rows, launch, out, 131, 70).json() == alone.json());
  CHECK(sectors == global_stores(alone).transactions);
  CHECK(most_done == 45);
}

}  // namespace sampling
