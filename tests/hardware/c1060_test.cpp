// The table in docs/figures.md: what a Tesla C1060's profiler showed when each thread writes some neighbours.
#include <doctest/doctest.h>

#include "hardware/examples.hpp"

using namespace testing;

TEST_CASE("transactions of a half-warp, against the number of neighbours") {
  const struct {
    int bytes, neighbours, transactions;
  } reported[] = {{4, 1, 1},  {4, 2, 1}, {4, 3, 2}, {4, 4, 2}, {4, 5, 3}, {4, 6, 3},
                  {4, 10, 5}, {8, 1, 1}, {8, 2, 2}, {8, 3, 3}, {8, 4, 4}, {8, 10, 10}};
  for (const auto& row : reported)
    for (int warp = 0; warp < 8; ++warp)
      for (int turn = 0; turn < row.neighbours; ++turn) {
        const auto index = stride(row.neighbours, 32 * warp * row.neighbours + turn);
        const co::cost cost = co::cost_of(lanes_at(co::space::global, co::op::store, row.bytes, index), co::sm_13);
        CHECK(cost.transactions == 2 * row.transactions);
      }
}

TEST_CASE("bytes show the waste that transactions hide") {
  const co::cost pairs = co::cost_of(lanes_at(co::space::global, co::op::store, 4, stride(2)), co::sm_13);
  CHECK((pairs.transactions == 2 && pairs.efficiency() == 0.5));
}
