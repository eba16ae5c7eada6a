// Large grids, threads, and the observer.
#pragma once

#include "support.hpp"

namespace sampling {

__global__ void fill_rows(float* out, int width, int height) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x < width && y < height) out[1LL * y * width + x] = 0;
}

TEST_CASE("every block of a grid is in one box, once") {
  for (const co::dimensions grid : {co::dimensions(1), {2}, {7}, {12, 3}, {5, 1, 8}, {6, 9, 4}}) {
    std::multiset<long long> blocks;
    for (const inner::stratum& box : inner::strata_of(grid))
      for (long long i = 0; i < box.count(); ++i) blocks.insert(box.block(i));
    CHECK(static_cast<long long>(std::set(blocks.begin(), blocks.end()).size()) == grid.count());
    CHECK(static_cast<long long>(blocks.size()) == grid.count());
    CHECK(*blocks.rbegin() == grid.count() - 1);
  }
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
