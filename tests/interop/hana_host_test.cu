// Hana under nvcc: structs and tuples, and one map for each function that takes bound values.
#include <doctest/doctest.h>

#include <coalesce/tally.hpp>
#include <coalesce/verify.hpp>
#include <coalesce/view.hpp>
#include <vector>

#include "hana_cases.hpp"

TEST_CASE("one map gives every value") {
  constexpr auto n = co::param<'n', co::multiple_of<4>>;
  constexpr auto key = co::data<'k'>;
  constexpr auto i = bx * 32_c + tx;
  constexpr auto gather = co::load<co::global<float>>(key).when(i < n).over(co::block<32>, co::any_grid);
  std::vector<int> keys(64);
  for (int at = 0; at < 64; ++at) keys[at] = 8 * at;
  const auto values = hana::make_map(hana::make_pair(n, 40), hana::make_pair(co::grid_dim_x, hana::int_c<2>),
                                     hana::make_pair(key, co::read_from(key, keys, i)));
  CHECK(values[n] == 40);
  CHECK(co::tally(gather, values).transactions == 40);
  CHECK(co::tally(gather, co::read_from(key, keys, i), hana::make_map(hana::make_pair(n, 12)),
                  co::bind(co::grid_dim_x, 1))
            .transactions == 12);
  CHECK_NOTHROW(co::verify(gather, values));
  CHECK_THROWS(co::verify(gather, hana::make_map(hana::make_pair(n, 41))));
}

TEST_CASE("a view moves the members of a struct that only Hana knows") {
  using Arrays = co::global<Body, co::soa<co::row_major<8>>>;
  alignas(256) float memory[48] = {};
  auto bodies = co::host_view<Arrays>(static_cast<void*>(memory));
  bodies(3) = Body{1, 2, 3, 4, 5, 6};
  bodies(4, co::field<&Body::y>) = 7;
  CHECK((memory[3] == 1 && memory[8 + 3] == 2 && memory[40 + 3] == 6 && memory[8 + 4] == 7));
}
