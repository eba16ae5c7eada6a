#include <doctest/doctest.h>
#include <coalesce/engine/arith/lattice.hpp>

#include <random>

TEST_CASE("points under a plane, against counting them one by one") {
  std::mt19937 random(3);
  const auto between = [&](int low, int high) { return low + static_cast<long long>(random() % (high - low + 1)); };
  const auto slope = [&] { return between(1, 40) * (between(0, 1) * 2 - 1); };
  for (int trial = 0; trial < 2000; ++trial) {
    const long long rise[] = {slope(), slope(), slope()};
    const long long count[] = {between(1, 30), between(1, 4), between(1, 30)};
    const long long offset = between(-300, 300);
    const long long top = between(-500, 500);
    coalescing::detail::lattice points{0, offset, {}, {}};
    for (int axis = 0; axis < 3; ++axis) points.add_axis(rise[axis], count[axis]);
    long long expected = 0;
    for (long long x = 0; x < count[0]; ++x)
      for (long long y = 0; y < count[1]; ++y)
        for (long long z = 0; z < count[2]; ++z)
          expected += offset + rise[0] * x + rise[1] * y + rise[2] * z <= top ? 1 : 0;
    REQUIRE(points.points_up_to(top) == expected);
  }
}

TEST_CASE("a later sum never makes a saturated product finite again") {
  namespace detail = coalescing::detail;
  const long long saturated = detail::times(1LL << 31, 1LL << 31);
  CHECK_FALSE(detail::is_finite(detail::sum(saturated, -(1LL << 60))));
  CHECK_FALSE(detail::is_finite(detail::sum(-(1LL << 60), saturated)));

  // -2^60 + 2^62 and (-2^60 + 2^62) * x are too large. With 2^61 for 2^62 they would seem to be 2^60.
  detail::polynomial constant{-(1LL << 60), 0, false, {}};
  constant.add_constant(saturated);
  CHECK(constant.overflowed);
  detail::polynomial slope{0, 1, false, {{-(1LL << 60), 1, 0}}};
  slope.add_term(saturated, 1, 0);
  CHECK(slope.overflowed);
}
