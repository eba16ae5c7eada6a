// With the switch, `check` accepts what it would refuse. Questions still get their answers.
#define COALESCE_SKIP_CHECKS
#include <doctest/doctest.h>

#include <coalesce/check.hpp>

namespace co = coalescing;
using namespace co::symbols;

TEST_CASE("checks are skipped, and nothing else changes") {
  constexpr auto column = co::load<co::shared<float[32][32]>>(tx, ty).over(co::block<32, 32>);
  static_assert(co::check(column, co::strict));
  CHECK(co::conflict_degree(column) == 32);
}
